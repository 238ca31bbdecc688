//! Puts a server's questions to the person at the keyboard.

use std::collections::HashMap;
use std::sync::Mutex;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use futures_util::future::BoxFuture;
use serde_json::{Value, json};
use tokio::sync::oneshot;

use super::news::{Asks, Link, News, Question};
use super::outlet::Outlet;
use crate::evidence;
use crate::model::json::{Loose, abridge};
use crate::model::plumbing::lock;
use crate::protocol::mcp::TASKS_EXTENSION;
use crate::secrets::Masker;
use crate::secrets::argument::learn_secrets;
use crate::setup::cases::Answers;
use crate::wire::{Handler, Unattended};

/// Any more at once are dismissed unseen.
const MOST_OPEN: usize = 8;
const MOST_KEPT: usize = 50;
const SHOWN_BYTES: usize = 64 * 1024;

pub enum Reply {
    /// With a form's content. For an address that is to be visited, null.
    Accept(Value),
    /// What a model would have said.
    Text(String),
    Decline,
    Dismiss,
    /// Its try ended first.
    Withdrawn,
}

pub struct Person {
    outlet: Outlet,
    pub masker: OnceLock<Masker>,
    last_id: AtomicU64,
    open: Mutex<HashMap<u64, oneshot::Sender<Reply>>>,
    so_far: Mutex<Interview>,
}

/// What was asked during one try, and what was answered.
#[derive(Default)]
pub struct Interview {
    pub questions: Vec<evidence::Question>,
    pub answers: Answers,
    /// The time that the person took, which is not the server's.
    pub waited: Duration,
}

impl Person {
    pub fn new(outlet: Outlet) -> Self {
        Self {
            outlet,
            masker: OnceLock::new(),
            last_id: 0.into(),
            open: Mutex::default(),
            so_far: Mutex::default(),
        }
    }

    pub fn reply(&self, id: u64, reply: Reply) {
        if let Some(waiting) = lock(&self.open).remove(&id) {
            _ = waiting.send(reply);
        }
    }

    /// Dismisses whatever is still open, and returns all that was asked and answered.
    pub fn end_the_try(&self) -> Interview {
        for (id, _) in lock(&self.open).drain() {
            self.outlet.tell(News::Withdrawn(id));
        }
        std::mem::take(&mut lock(&self.so_far))
    }

    async fn ask(&self, method: &str, params: &Value) -> Option<Reply> {
        let masker = self.masker.get()?;
        let mut shown = abridge(params, SHOWN_BYTES);
        masker.mask(&mut shown);
        let message = shown["message"].text().to_owned();
        let asks = match method {
            "elicitation/create" if params["mode"] == "url" => Asks::Visit {
                message,
                link: Link::parse(params["url"].text(), masker),
            },
            "elicitation/create" => Asks::Form {
                message,
                schema: shown["requestedSchema"].clone(),
            },
            "sampling/createMessage" => Asks::Sampling(shown),
            _ => return None,
        };
        // The rules take an address for a mode that was not declared, as an audit declares none.
        if !matches!(asks, Asks::Visit { .. }) {
            let asked = &mut lock(&self.so_far).questions;
            asked.truncate(MOST_KEPT - 1);
            asked.push(evidence::Question {
                method: method.to_owned(),
                params: params.clone(),
                asked: Instant::now(),
            });
        }
        let (id, (sender, reply)) = (
            self.last_id.fetch_add(1, Ordering::Relaxed),
            oneshot::channel(),
        );
        {
            let mut open = lock(&self.open);
            if open.len() >= MOST_OPEN {
                return Some(Reply::Dismiss);
            }
            open.insert(id, sender);
        }
        self.outlet.tell(News::Asked(Question { id, asks }));
        let asked = Instant::now();
        // A question that outlives its try must leave no trace in the next.
        let Ok(reply) = reply.await else {
            return Some(Reply::Withdrawn);
        };
        lock(&self.so_far).waited += asked.elapsed();
        Some(reply)
    }

    fn response(&self, method: &str, reply: Reply) -> Value {
        let answers = &mut lock(&self.so_far).answers;
        match reply {
            Reply::Text(text) => {
                answers.sampling = Some(text.clone());
                crate::session::sampled(&text)
            }
            _ if method == "sampling/createMessage" => crate::wire::refusal(),
            Reply::Accept(Value::Null) => json!({"action": "accept"}),
            Reply::Accept(content) => {
                self.masker
                    .get()
                    .inspect(|masker| learn_secrets(masker, &content));
                answers.elicitation = content.clone();
                json!({"action": "accept", "content": content})
            }
            Reply::Withdrawn => json!({"action": "cancel"}),
            Reply::Decline => json!({"action": "decline"}),
            Reply::Dismiss => {
                answers.elicitation = "cancel".into();
                json!({"action": "cancel"})
            }
        }
    }
}

impl Handler for Person {
    /// No roots are offered, since a server may put them in place of its own folders.
    fn capabilities(&self) -> Value {
        let mut capabilities = Unattended.capabilities();
        capabilities["extensions"][TASKS_EXTENSION] = json!({});
        capabilities["elicitation"] = json!({"form": {}, "url": {}});
        capabilities["sampling"] = json!({});
        capabilities
    }

    fn answer<'a>(&'a self, method: &'a str, params: &'a Value) -> BoxFuture<'a, Option<Value>> {
        Box::pin(async move { Some(self.response(method, self.ask(method, params).await?)) })
    }
}
