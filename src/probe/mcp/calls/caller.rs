//! Makes calls at a pace at which a failure can be blamed on one of them, and a server is not
//! flooded.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use serde_json::Value;
use tokio::sync::{Semaphore, SemaphorePermit};

use crate::evidence::{Call, Occasion, Ping};
use crate::model::Transport;
use crate::model::plumbing::{lock, millis};
use crate::protocol::answer::{Answer, Kind, Reading, is_withheld};
use crate::protocol::outgoing::Outgoing;
use crate::protocol::tool;
use crate::session::{Request, Session};
use crate::wire::Handler;

/// After this long, a ping finds out whether the server can do anything else meanwhile.
const SLOW: Duration = Duration::from_millis(400);
/// A tool whose variations have taken this long gets no more.
const VARIATIONS_MS: u64 = 3_000;

pub struct Plan<'t> {
    pub tool: &'t Value,
    pub arguments: Value,
    pub occasion: Occasion,
    pub how: String,
}

impl<'t> Plan<'t> {
    pub fn new(tool: &'t Value, arguments: Value, occasion: Occasion) -> Self {
        Self {
            tool,
            arguments,
            occasion,
            how: String::new(),
        }
    }
}

pub struct Caller<'s> {
    session: &'s Session,
    /// With one, a request is followed through the server's questions and tasks.
    client: Option<Arc<dyn Handler>>,
    /// On a shared channel there is one turn. A slow call gives it up once a ping has been
    /// answered.
    turns: Semaphore,
    spent_ms: Mutex<HashMap<String, u64>>,
    is_limited: AtomicBool,
    round_trip_ms: u64,
}

impl<'s> Caller<'s> {
    pub fn new(session: &'s Session, client: Option<Arc<dyn Handler>>) -> Self {
        let turns = match session.connection.transport() {
            Transport::Http => session.connection.wire.settings.concurrency,
            _ => 1,
        };
        Self {
            session,
            client,
            turns: Semaphore::new(turns),
            spent_ms: Mutex::default(),
            is_limited: false.into(),
            round_trip_ms: session.connection.round_trip_ms(),
        }
    }

    /// Whether calls that an audit can do without should stop.
    fn should_ease_off(&self) -> bool {
        let wire = &self.session.connection.wire;
        let is_late = wire.elapsed_ms() > millis(wire.settings.deadline) / 2;
        self.is_limited.load(Ordering::Relaxed)
            || wire.was_throttled()
            || is_late
            || self.session.connection.is_dead()
    }

    /// The calls that were made, in order.
    pub async fn call_all(&self, plans: Vec<Plan<'_>>) -> Vec<Call> {
        // Behind many calls, a ping would wait for our own limit.
        let wire = &self.session.connection.wire;
        let has_room = self.session.connection.transport() != Transport::Http
            || plans.len() <= wire.settings.concurrency / 3;
        let calls = join_all(
            plans
                .into_iter()
                .map(|plan| self.call_in_turn(plan, has_room)),
        )
        .await;
        let mut calls: Vec<Call> = calls.into_iter().flatten().collect();
        withhold_blame_in_doubt(&mut calls);
        calls
    }

    /// A call that is alone in its session.
    pub async fn call_one(&self, plan: Plan<'_>) -> Call {
        self.call(plan, None, false).await
    }

    /// `None` if the audit can do without it, and should.
    async fn call_in_turn(&self, plan: Plan<'_>, may_ping: bool) -> Option<Call> {
        let turn = self.turns.acquire().await.ok();
        let has_had_enough = lock(&self.spent_ms).get(tool::name(plan.tool)) > Some(&VARIATIONS_MS);
        let is_optional = matches!(plan.occasion, Occasion::Retry | Occasion::Variation);
        if is_optional && (has_had_enough || self.should_ease_off()) {
            return None;
        }
        let call = self.call(plan, turn, may_ping).await;
        self.is_limited
            .fetch_or(call.kind() == Kind::Limited, Ordering::Relaxed);
        if is_optional {
            *lock(&self.spent_ms).entry(call.tool.clone()).or_default() += call.answer.elapsed_ms();
        }
        Some(call)
    }

    async fn call(
        &self,
        plan: Plan<'_>,
        mut turn: Option<SemaphorePermit<'_>>,
        may_ping: bool,
    ) -> Call {
        let (name, connection) = (tool::name(plan.tool), &self.session.connection);
        let (started, logged, mut ping) = (Instant::now(), connection.logged_bytes(), None);
        let answer = tokio::select! {
            biased;
            answer = self.ask(&plan) => answer,
            never = self.watch(&mut turn, &mut ping), if may_ping => never,
        };
        let ended = Instant::now();
        let mut log = String::new();
        if answer.is_error()
            && connection.transport() == Transport::Stdio
            && is_withheld(&answer.text(), name)
        {
            // By the next answer, what was logged before this one has been written.
            self.ping().await;
            connection.wait_for_the_log().await;
            log = connection.logged_since(logged);
        }
        let mut reading = Reading::of(plan.tool, &answer, &log);
        if let Some(watch) = connection.watch() {
            reading.allow_for(&watch.blocked());
        }
        let ping = ping.map(|(sent, answered): (Instant, Option<Instant>)| Ping {
            waited_ms: millis(answered.unwrap_or(ended) - sent).saturating_sub(self.round_trip_ms),
            was_answered: answered.is_some(),
        });
        let Plan { occasion, how, .. } = plan;
        Call {
            tool: name.to_owned(),
            occasion,
            how,
            answer,
            reading,
            ping,
            started,
            ended,
            questions: Vec::new(),
        }
    }

    async fn ask(&self, plan: &Plan<'_>) -> Answer {
        let is_a_task = plan.occasion == Occasion::Task;
        let client = self
            .client
            .clone()
            .or(is_a_task.then(|| self.session.connection.inbox.handler()));
        let Some(client) = client else {
            let call = self
                .session
                .composer()
                .call(plan.tool, plan.arguments.clone());
            let purpose = format!("{} {}", call.purpose, plan.how);
            return Answer::of(self.session.send(call.purpose(purpose.trim_end())).await);
        };
        let mut asking = self.session.asking(client);
        asking.prefers_a_task = is_a_task;
        asking
            .follow(&Request::Call {
                tool: plan.tool.clone(),
                arguments: plan.arguments.clone(),
            })
            .await
    }

    /// Notes when a ping was sent and answered. It never ends.
    async fn watch(
        &self,
        turn: &mut Option<SemaphorePermit<'_>>,
        ping: &mut Option<(Instant, Option<Instant>)>,
    ) -> Answer {
        tokio::time::sleep(SLOW + Duration::from_millis(self.round_trip_ms)).await;
        let sent = Instant::now();
        *ping = Some((sent, None));
        if self.ping().await {
            *ping = Some((sent, Some(Instant::now())));
            // In the sandbox, calls never overlap.
            turn.take_if(|_| self.session.connection.watch().is_none());
        }
        std::future::pending().await
    }

    /// It waits longer than any call, so that its silence is never a finding of its own.
    async fn ping(&self) -> bool {
        let timeout = Some(self.session.connection.wire.settings.timeout * 2);
        self.session
            .send(Outgoing {
                timeout,
                ..self.session.composer().ping()
            })
            .await
            .answer()
            .is_some()
    }
}

/// Where the server stopped while several tools ran, any of them may have done it.
fn withhold_blame_in_doubt(calls: &mut [Call]) {
    let is_suspect = |call: &Call| match call.kind() {
        Kind::Killed => true,
        Kind::Hung => !call.ping.is_some_and(|ping| ping.was_answered),
        _ => false,
    };
    let suspects: Vec<(String, Instant, Instant)> = calls
        .iter()
        .filter(|call| is_suspect(call))
        .map(|call| (call.tool.clone(), call.started, call.ended))
        .collect();
    for call in calls.iter_mut().filter(|call| is_suspect(call)) {
        let beside = suspects
            .iter()
            .filter(|(_, started, ended)| *started < call.ended && call.started < *ended);
        if beside.map(|(tool, ..)| tool).collect::<HashSet<_>>().len() > 1 {
            call.reading.kind = Kind::Unclear;
            call.reading.text += ", while other tools ran too";
        }
    }
}
