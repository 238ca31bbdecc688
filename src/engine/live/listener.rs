//! Passes on what a server says unasked, during a try and between tries.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::Value;
use tokio::sync::Notify;
use tokio::sync::broadcast::Receiver;
use tokio::sync::broadcast::error::{RecvError, TryRecvError};

use super::news::{News, Progress};
use super::outlet::Outlet;
use crate::evidence::List;
use crate::model::Behaviour;
use crate::model::json::{Loose, abridge};
use crate::model::plumbing::lock;
use crate::model::text::clip;
use crate::session::{Asking, Session};

/// How often standard error is read, and what belongs to no request is let go of.
const GLANCE: Duration = Duration::from_millis(200);
const LONGEST_LINE: usize = 2_000;

/// The lists that have to be read again.
#[derive(Default)]
pub struct Stale {
    lists: Mutex<HashSet<List>>,
    wake: Notify,
}

impl Stale {
    pub fn add(&self, lists: impl IntoIterator<Item = List>) {
        lock(&self.lists).extend(lists);
        self.wake.notify_one();
    }

    pub async fn next(&self) -> HashSet<List> {
        self.wake.notified().await;
        std::mem::take(&mut lock(&self.lists))
    }
}

pub struct Listener<'l> {
    pub session: &'l Session,
    pub outlet: &'l Outlet,
    stale: &'l Stale,
    notifications: Receiver<Value>,
    /// How much of standard error has been passed on.
    logged: usize,
    /// What the sandbox has seen, and whether the user has been told all of it.
    seen: Option<Arc<Mutex<(Behaviour, bool)>>>,
}

impl<'l> Listener<'l> {
    pub fn new(
        session: &'l Session,
        outlet: &'l Outlet,
        stale: &'l Stale,
        seen: Option<Arc<Mutex<(Behaviour, bool)>>>,
    ) -> Self {
        Self {
            notifications: session.notifications(),
            logged: 0,
            session,
            outlet,
            stale,
            seen,
        }
    }

    pub fn behaviour(&self) -> Option<Behaviour> {
        self.seen.as_ref().map(|seen| lock(seen).0.clone())
    }

    /// Listens for as long as some work takes. Progress counts only if it is of `asking`.
    pub async fn during<T>(
        &mut self,
        work: impl Future<Output = T>,
        asking: Option<&Asking<'_>>,
    ) -> T {
        let mut glances = tokio::time::interval(GLANCE);
        tokio::pin!(work);
        let done = loop {
            tokio::select! {
                done = &mut work => break done,
                heard = self.notifications.recv() => match heard {
                    Ok(notification) => self.pass_on(&notification, asking),
                    Err(RecvError::Lagged(count)) => self.fell_behind(count),
                    Err(RecvError::Closed) => break work.await,
                },
                _ = glances.tick() => self.glance(),
            }
        };
        // What came just before an answer is shown before it.
        for _ in 0..self.notifications.len() {
            match self.notifications.try_recv() {
                Ok(notification) => self.pass_on(&notification, asking),
                Err(TryRecvError::Lagged(count)) => self.fell_behind(count),
                Err(_) => break,
            }
        }
        self.glance();
        done
    }

    fn pass_on(&self, notification: &Value, asking: Option<&Asking<'_>>) {
        let params = &notification["params"];
        match notification["method"].text() {
            "notifications/progress"
                if asking.is_some_and(|it| it.gave(&params["progressToken"])) =>
            {
                self.outlet.tell(News::Progress(Progress {
                    done: params["progress"].as_f64().unwrap_or_default(),
                    total: params["total"].as_f64(),
                    message: self.shown(params["message"].text()),
                }))
            }
            "notifications/message" => {
                let data = &params["data"];
                let text = data
                    .string()
                    .unwrap_or_else(|| abridge(data, LONGEST_LINE).to_string());
                self.log(params["level"].text(), &text);
            }
            "notifications/resources/updated" => self
                .outlet
                .tell(News::Updated(self.shown(params["uri"].text()))),
            "notifications/tools/list_changed" => self.stale.add([List::Tools]),
            "notifications/prompts/list_changed" => self.stale.add([List::Prompts]),
            "notifications/resources/list_changed" => {
                self.stale.add([List::Resources, List::Templates])
            }
            _ => {}
        }
    }

    fn fell_behind(&self, count: u64) {
        self.log(
            "note",
            &format!("{count} notifications came too fast to be shown"),
        );
        // One of them may have been about a list.
        self.stale.add(List::ALL);
    }

    fn glance(&mut self) {
        let connection = &self.session.connection;
        let total = connection.logged_bytes();
        let written = connection.logged_since(self.logged);
        // A line that is still being written may end in half of a secret.
        let whole = written.rfind('\n').map_or("", |end| &written[..=end]);
        if connection.logged_bytes() == total {
            self.logged = total.saturating_sub(written.len() - whole.len());
            let masked = connection.wire.masker.text(whole);
            let lines = masked.lines().filter(|line| !line.trim().is_empty());
            lines.for_each(|line| self.log("stderr", line));
        }
        if let Some((behaviour, was_told @ false)) = self.seen.as_deref().map(lock).as_deref_mut() {
            let mut shown = behaviour.clone();
            connection.wire.masker.mask(&mut shown);
            self.outlet.tell(News::Behaved(shown));
            *was_told = true;
        }
        connection.take_strays();
        connection.forget();
    }

    fn log(&self, level: &str, text: &str) {
        self.outlet.tell(News::Log {
            level: self.shown(&clip(level, 12)),
            text: self.shown(text),
        });
    }

    fn shown(&self, text: &str) -> String {
        let masker = &self.session.connection.wire.masker;
        masker.text(&clip(text, LONGEST_LINE))
    }
}
