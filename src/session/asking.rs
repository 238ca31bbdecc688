//! Requests as a client makes them: what the server wants to know first is answered, and a task is
//! followed to its end.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde_json::{Map, Value, json};
use tokio_util::sync::CancellationToken;

use super::Session;
use crate::model::Transport;
use crate::model::json::Loose;
use crate::model::plumbing::{lock, millis};
use crate::model::text::{duration, quoted};
use crate::protocol::answer::Answer;
use crate::protocol::composer::Composer;
use crate::protocol::exchange::Exchange;
use crate::protocol::mcp::meta;
use crate::protocol::outgoing::{Outgoing, Wait};
use crate::protocol::{limits, tool};
use crate::wire::{Handler, refusal};

/// How often a server may come back for more input before it has to answer.
const MOST_ROUNDS: usize = 10;
/// A task is polled as often as it asks, within these bounds in milliseconds.
const POLLS: (u64, u64) = (50, 1_000);
/// A task is to be kept for as long as we wait, within these bounds.
const TASK_TTL_MS: (u64, u64) = (60_000, 3_600_000);

/// What a user can ask of a server.
#[derive(Debug, Clone, PartialEq)]
pub enum Request {
    Call { tool: Value, arguments: Value },
    Read { uri: String },
    Prompt { name: String, arguments: Value },
}

impl Request {
    fn written_by(&self, composer: &Composer) -> Outgoing {
        match self {
            Self::Call { tool, arguments } => composer.call(tool, arguments.clone()),
            Self::Read { uri } => composer.request("resources/read", json!({"uri": uri})),
            Self::Prompt { name, arguments } => {
                composer.request("prompts/get", json!({"name": name, "arguments": arguments}))
            }
        }
    }
}

/// One request on its way.
pub struct Asking<'a> {
    session: &'a Session,
    /// From 2026-07-28 each request says what its client can do.
    client: Arc<dyn Handler>,
    /// `None` is the usual one, after which a silent server is checked for life.
    pub timeout: Option<Duration>,
    /// Run a tool as a task also where it merely allows that.
    pub prefers_a_task: bool,
    /// From 2026-07-28 a server logs only for a request that says so.
    pub wants_logs: bool,
    /// Is shown each state of a task that is followed.
    pub on_task: &'a (dyn Fn(&Value) + Sync),
    /// What to cancel, if it comes to that.
    open: Mutex<Option<Open>>,
    progress_tokens: Mutex<Vec<Value>>,
}

enum Open {
    /// With the time at which it was sent.
    Request(Box<Outgoing>, u64),
    Task(Value),
}

impl Session {
    pub fn asking(&self, client: Arc<dyn Handler>) -> Asking<'_> {
        Asking {
            session: self,
            client,
            timeout: None,
            prefers_a_task: false,
            wants_logs: false,
            on_task: &|_| (),
            open: Mutex::default(),
            progress_tokens: Mutex::default(),
        }
    }
}

impl Asking<'_> {
    /// `None` once the server has been told of the cancellation.
    pub async fn unless_cancelled(
        &self,
        request: &Request,
        cancel: &CancellationToken,
    ) -> Option<Answer> {
        let answer = cancel.run_until_cancelled(self.follow(request)).await;
        if answer.is_none() {
            self.cancel().await;
        }
        answer
    }

    pub async fn follow(&self, request: &Request) -> Answer {
        let mut first = request.written_by(&self.composer());
        let as_a_task = self.runs_as_a_task(request);
        if as_a_task {
            let wait = self.timeout.map_or(0, millis);
            first.body["params"]["task"] = json!({"ttl": wait.clamp(TASK_TTL_MS.0, TASK_TTL_MS.1)});
            first.purpose += " as a task";
        }
        let mut answer = Answer::of(self.send(first).await);
        let followed = async {
            self.give_input(request, &mut answer).await?;
            let result = answer.result().cloned().unwrap_or_default();
            match () {
                () if as_a_task && result["task"]["taskId"].is_string() => {
                    self.follow_task(&result["task"], &mut answer).await
                }
                () if result["resultType"] == "task" => {
                    self.follow_task(&result, &mut answer).await
                }
                () => Ok(()),
            }
        };
        answer.gave_up = followed.await.err();
        answer
    }

    fn composer(&self) -> Composer {
        Composer {
            capabilities: self.client.capabilities(),
            ..self.session.composer()
        }
    }

    /// Whether progress under this token is about this request, and not one that came before.
    pub fn gave(&self, progress_token: &Value) -> bool {
        lock(&self.progress_tokens).contains(progress_token)
    }

    async fn send(&self, mut outgoing: Outgoing) -> Arc<Exchange> {
        if !outgoing.body["method"].text().starts_with("tasks/") {
            if self.wants_logs && self.session.is_modern() {
                outgoing.body["params"]["_meta"][meta::LOG_LEVEL] = "debug".into();
            }
            let token = outgoing.body["params"]["_meta"].get("progressToken");
            lock(&self.progress_tokens).extend(token.cloned());
            let now = self.session.connection.wire.elapsed_ms();
            *lock(&self.open) = Some(Open::Request(Box::new(outgoing.clone()), now));
        }
        self.session
            .send(Outgoing {
                timeout: self.timeout,
                ..outgoing
            })
            .await
    }

    fn declares(&self, pointer: &str) -> bool {
        let capabilities = self
            .session
            .opening
            .result()
            .map(|result| &result["capabilities"]);
        capabilities.is_some_and(|capabilities| capabilities.pointer(pointer).is_some())
    }

    /// In 2025-11-25 it is the client that asks for a task.
    fn runs_as_a_task(&self, request: &Request) -> bool {
        let Request::Call { tool, .. } = request else {
            return false;
        };
        let is_wanted =
            tool::needs_a_task(tool) || self.prefers_a_task && tool::allows_a_task(tool);
        is_wanted && !self.session.is_modern() && self.declares("/tasks/requests/tools/call")
    }

    /// From 2026-07-28 a server sends no requests. It puts its questions in a result, and is asked
    /// again with the answers.
    async fn give_input(&self, request: &Request, answer: &mut Answer) -> Result<(), String> {
        for _ in 1..MOST_ROUNDS {
            let Some(result) = answer
                .result()
                .filter(|result| result["resultType"] == "input_required")
            else {
                return Ok(());
            };
            let mut again = request.written_by(&self.composer());
            let responses = self
                .responses_to(result["inputRequests"].members().collect())
                .await?;
            if !responses.is_empty() {
                again.body["params"]["inputResponses"] = responses.into();
            }
            if let Some(state) = result.get("requestState") {
                again.body["params"]["requestState"] = state.clone();
            }
            answer.later.push(self.send(again).await);
        }
        match answer.result() {
            Some(result) if result["resultType"] == "input_required" => Err(format!(
                "the server still wanted input after {MOST_ROUNDS} rounds"
            )),
            _ => Ok(()),
        }
    }

    async fn responses_to(
        &self,
        questions: Vec<(&String, &Value)>,
    ) -> Result<Map<String, Value>, String> {
        let mut responses = Map::new();
        for (key, question) in questions {
            let method = question["method"].text();
            let response = self.client.answer(method, &question["params"]).await;
            let unoffered =
                || format!("the server wants {}, which we do not offer", quoted(method));
            let response = response.ok_or_else(unoffered)?;
            // These answers have no form for an error, so the request is simply not sent again.
            if response == refusal() {
                return Err("its request for sampling was declined".into());
            }
            responses.insert(key.clone(), response);
        }
        Ok(responses)
    }

    async fn follow_task(&self, created: &Value, answer: &mut Answer) -> Result<(), String> {
        let (id, is_modern) = (&created["taskId"], self.session.is_modern());
        *lock(&self.open) = Some(Open::Task(id.clone()));
        (self.on_task)(created);
        let about_it = |method: &str| self.composer().request(method, json!({"taskId": id}));
        let patience = self
            .timeout
            .unwrap_or(self.session.connection.wire.settings.timeout);
        let (started, mut answered) = (Instant::now(), HashSet::new());
        while started.elapsed() < patience {
            let poll = self.send(about_it("tasks/get")).await;
            answer.later.push(poll.clone());
            let Some(task) = poll.result() else {
                return Ok(());
            };
            (self.on_task)(task);
            match task["status"].text() {
                "working" => {}
                "input_required" if is_modern => {
                    let is_new = |(key, _): &(&String, &Value)| answered.insert((*key).clone());
                    let responses = self
                        .responses_to(task["inputRequests"].members().filter(is_new).collect())
                        .await?;
                    if !responses.is_empty() {
                        let update = about_it("tasks/update")
                            .edit(|body| body["params"]["inputResponses"] = responses.into());
                        answer.later.push(self.send(update).await);
                    }
                }
                "completed" | "failed" if is_modern => return Ok(()),
                // In 2025-11-25 a task asks its questions while this request waits.
                "completed" | "failed" | "input_required" => {
                    answer.later.push(self.send(about_it("tasks/result")).await);
                    return Ok(());
                }
                status => return Err(format!("its task ended as {}", quoted(status))),
            }
            let asked = task["pollInterval"]
                .as_u64()
                .or(task["pollIntervalMs"].as_u64());
            tokio::time::sleep(Duration::from_millis(
                asked.unwrap_or(0).clamp(POLLS.0, POLLS.1),
            ))
            .await;
        }
        answer.later.extend(self.cancel().await);
        Err(format!(
            "its task was still at work after {}",
            duration(millis(patience))
        ))
    }

    async fn cancel(&self) -> Option<Arc<Exchange>> {
        let (open, is_modern) = (lock(&self.open).take()?, self.session.is_modern());
        let notice = match open {
            Open::Task(id) if is_modern || self.declares("/tasks/cancel") => self
                .composer()
                .request("tasks/cancel", json!({"taskId": id})),
            Open::Task(_) => return None,
            Open::Request(request, sent_at) => {
                self.session.connection.give_up(&request, sent_at);
                self.session.cancellation_of(&request.body["id"])?
            }
        };
        Some(
            self.session
                .send(Outgoing {
                    timeout: Some(limits::CLEANUP),
                    ..notice
                })
                .await,
        )
    }
}

impl Session {
    /// `None` where hanging up is the way to cancel.
    pub fn cancellation_of(&self, id: &Value) -> Option<Outgoing> {
        let hangs_up = self.is_modern() && self.connection.transport() == Transport::Http;
        let notice = self
            .composer()
            .notification("notifications/cancelled", json!({"requestId": id}));
        (!hangs_up).then(|| notice.wait(Wait::Nothing))
    }
}
