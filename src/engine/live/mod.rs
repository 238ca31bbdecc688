//! A session that a person keeps open, to try a server's tools, resources and prompts one by one.

mod attempt;
mod errands;
mod judging;
mod listener;
mod news;
mod outlet;
mod person;
mod proposals;
mod talk;

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::{mpsc, watch};
use tokio_util::sync::CancellationToken;

pub use errands::Incomplete;
pub use judging::{take_in, take_in_cases, take_in_list};
pub use news::{Asks, Ending, IDS_PER_SESSION, Link, News, Outcome, Progress, Question, Utterance};
pub use outlet::Outlet;
pub use person::Reply;
pub use talk::Talk;

use crate::evidence::List;
use crate::model::Behaviour;
use crate::model::plumbing::lock;
use crate::protocol::limits;
use crate::session::{Request, Served, Session};
use crate::setup::{Settings, Target};
use crate::wire::Wire;
use errands::Errands;
use listener::{Listener, Stale};
use person::Person;

/// How soon it is noticed that a command has exited.
const PULSE: Duration = Duration::from_millis(200);

/// The user's end of a session.
pub struct Live {
    tries: mpsc::UnboundedSender<Order>,
    /// Cancels the try that was sent last.
    in_flight: CancellationToken,
    incomplete: watch::Sender<Incomplete>,
    subscriptions: watch::Sender<BTreeSet<String>>,
    person: Arc<Person>,
    ended: CancellationToken,
}

/// The other end, which does nothing until it is run.
pub struct Runner {
    tries: mpsc::UnboundedReceiver<Order>,
    incomplete: watch::Receiver<Incomplete>,
    subscriptions: watch::Receiver<BTreeSet<String>>,
    person: Arc<Person>,
    outlet: Outlet,
    ended: CancellationToken,
}

struct Order {
    id: u64,
    request: Request,
    is_watched: bool,
    cancel: CancellationToken,
}

impl Live {
    pub fn new(outlet: Outlet, ended: CancellationToken) -> (Self, Runner) {
        let (tries, orders) = mpsc::unbounded_channel();
        let live = Self {
            tries,
            in_flight: ended.child_token(),
            incomplete: watch::Sender::default(),
            subscriptions: watch::Sender::default(),
            person: Arc::new(Person::new(outlet.clone())),
            ended: ended.clone(),
        };
        let runner = Runner {
            tries: orders,
            incomplete: live.incomplete.subscribe(),
            subscriptions: live.subscriptions.subscribe(),
            person: live.person.clone(),
            outlet,
            ended,
        };
        (live, runner)
    }

    /// Tries run one at a time, so that each log line and question belongs to one.
    /// One that `is_watched` takes as long as it likes, and any other has the usual timeout.
    pub fn send(&mut self, id: u64, request: Request, is_watched: bool) {
        self.in_flight = self.ended.child_token();
        let cancel = self.in_flight.clone();
        _ = self.tries.send(Order {
            id,
            request,
            is_watched,
            cancel,
        });
    }

    pub fn cancel(&self) {
        self.in_flight.cancel();
    }

    pub fn reply(&self, question: u64, reply: Reply) {
        self.person.reply(question, reply);
    }

    pub fn complete(&self, incomplete: Incomplete) {
        self.incomplete.send_replace(incomplete);
    }

    pub fn subscribe(&self, uris: BTreeSet<String>) {
        self.subscriptions.send_replace(uris);
    }

    pub fn end(&self) {
        self.ended.cancel();
    }
}

impl Runner {
    /// Returns once the session is over, and leaves no process behind.
    pub async fn run(self, target: Target, settings: Settings, served: Option<Served>) {
        let outlet = self.outlet.clone();
        let cause = match outlet.wire(target, settings) {
            Ok(wire) => self
                .on(&wire, served)
                .await
                .map(|cause| wire.masker.text(&cause)),
            Err(error) => Some(error.to_string()),
        };
        outlet.tell(News::Ended(cause));
    }

    /// Why the session ended, unless it was the user's wish.
    async fn on(mut self, wire: &Arc<Wire>, served: Option<Served>) -> Option<String> {
        self.person.masker.get_or_init(|| wire.masker.clone());
        let seen = wire.sandbox.as_ref().map(|sandbox| {
            let seen: Arc<Mutex<(Behaviour, bool)>> = Arc::default();
            let shared = seen.clone();
            sandbox.report_to(move |entry| {
                let (behaviour, was_told) = &mut *lock(&shared);
                entry.apply_to(behaviour);
                *was_told = false;
            });
            seen
        });
        let opening = Session::reach(wire, self.person.clone(), served);
        tokio::pin!(opening);
        let session = match self.ended.run_until_cancelled(&mut opening).await {
            Some(Ok(session)) => session,
            Some(Err(cause)) => return Some(cause),
            None => {
                wire.cancel.cancel();
                opening.await.ok()?
            }
        };

        let (outlet, stale, ended) = (self.outlet.clone(), Stale::default(), self.ended.clone());
        let errands = Errands {
            session: &session,
            outlet: &outlet,
        };
        let (subscriptions, incomplete) = (self.subscriptions.clone(), self.incomplete.clone());
        let is_ready = CancellationToken::new();
        let beside = async {
            let once_ready = async {
                is_ready.cancelled().await;
                tokio::join!(errands.follow_lists(&stale), errands.complete(incomplete));
            };
            tokio::join!(errands.subscribe(subscriptions), once_ready);
            std::future::pending().await
        };
        let mut listener = Listener::new(&session, &outlet, &stale, seen);
        let serving = async {
            session.confirm().await;
            // A server may list more for this client, which can be asked things, than for an audit.
            let preparing = async { tokio::join!(session.ask_for_logs(), errands.list(List::ALL)) };
            ended
                .run_until_cancelled(listener.during(preparing, None))
                .await?;
            is_ready.cancel();
            outlet.tell(News::Opened);
            self.serve(&mut listener).await
        };
        let overdue = async {
            ended.cancelled().await;
            tokio::time::sleep(limits::CLEANUP).await;
        };
        let cause = tokio::select! {
            // The stream comes first, since a server drops what it asks while there is none.
            biased;
            never = beside => never,
            cause = serving => cause,
            () = overdue => None,
        };
        self.person.end_the_try();
        // A command gets its usual time to exit. A DELETE that hangs gets only a moment.
        if !wire.target.is_command() {
            wire.cancel.cancel();
        }
        session.end().await;
        wire.cancel.cancel();
        cause
    }

    async fn serve(&mut self, listener: &mut Listener<'_>) -> Option<String> {
        let connection = &listener.session.connection;
        loop {
            let waiting = async {
                while !connection.is_dead() {
                    tokio::time::sleep(PULSE).await;
                }
            };
            let next = async {
                tokio::select! {
                    biased;
                    () = self.ended.cancelled() => Err(None),
                    () = waiting => Err(Some(connection.last_words())),
                    order = self.tries.recv() => order.ok_or(None),
                }
            };
            let Order {
                id,
                request,
                is_watched,
                cancel,
            } = match listener.during(next, None).await {
                Ok(order) => order,
                Err(cause) => return cause,
            };
            let timeout = is_watched.then_some(limits::ATTENDED);
            let outcome = attempt::run(listener, &self.person, &request, timeout, &cancel).await;
            let end = outcome.end_of_the_session.clone();
            self.outlet.tell(News::Finished(id, Box::new(outcome)));
            if end.is_some() {
                return end;
            }
        }
    }
}
