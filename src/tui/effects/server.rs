//! The live session, the conversation and the cases of the server on screen.

use std::sync::Arc;

use tokio::sync::Mutex;
use tokio::sync::mpsc::UnboundedSender;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use crate::auth::with_login;
use crate::engine::Audit;
use crate::engine::live::{Live, News, Outlet};
use crate::model::{InputError, Report};
use crate::setup::{Settings, Target};
use crate::tui::result::Document;
use crate::tui::state::{Errand, Input};

pub struct Server {
    inputs: UnboundedSender<Input>,
    leaving: CancellationToken,
    /// Held by whatever runs a command, which may not tolerate a second copy of itself.
    turn: Arc<Mutex<()>>,
    live: Option<Live>,
    talk: CancellationToken,
    cases: CancellationToken,
    tasks: JoinSet<()>,
}

impl Server {
    pub fn new(inputs: UnboundedSender<Input>, leaving: CancellationToken) -> Self {
        Self {
            inputs,
            leaving,
            turn: Arc::default(),
            live: None,
            talk: CancellationToken::new(),
            cases: CancellationToken::new(),
            tasks: JoinSet::new(),
        }
    }

    pub fn run(&mut self, errand: Errand, settings: Settings) {
        while self.tasks.try_join_next().is_some() {}
        match (errand, &mut self.live) {
            (
                Errand::Open {
                    number,
                    target,
                    served,
                },
                _,
            ) => {
                let (live, runner) = Live::new(self.outlet(number), self.leaving.child_token());
                self.live.replace(live).inspect(Live::end);
                let turn = self.turn_of(&target);
                self.tasks.spawn(async move {
                    let _turn = turn.lock().await;
                    runner
                        .run(with_login(target, &settings).await, settings, served)
                        .await;
                });
            }
            (Errand::Talk(number, target, talk), _) => {
                self.talk = self.leaving.child_token();
                let (outlet, cancel) = (self.outlet(number), self.talk.clone());
                self.tasks.spawn(async move {
                    talk.run(
                        with_login(target, &settings).await,
                        settings,
                        outlet,
                        cancel,
                    )
                    .await
                });
            }
            (Errand::RunCases(number, target), _) => {
                self.cases = self.leaving.child_token();
                let (inputs, cancel, turn) = (
                    self.inputs.clone(),
                    self.cases.clone(),
                    self.turn_of(&target),
                );
                self.tasks.spawn(async move {
                    let _turn = turn.lock().await;
                    let target = target.with_its_cases_read_again();
                    let listed = target.as_ref().ok().and_then(|target| target.cases.clone());
                    let run = async { run_cases(target?, settings, &cancel).await };
                    _ = inputs.send(Input::CasesRun(number, run.await, listed));
                });
            }
            (Errand::StopTalking, _) => self.talk.cancel(),
            (Errand::StopCases, _) => self.cases.cancel(),
            (Errand::End, live) => _ = live.take().inspect(Live::end),
            (
                Errand::Send {
                    id,
                    request,
                    is_watched,
                },
                Some(live),
            ) => live.send(id, request, is_watched),
            (Errand::Cancel, Some(live)) => live.cancel(),
            (Errand::Reply(id, reply), Some(live)) => live.reply(id, reply),
            (Errand::Complete(incomplete), Some(live)) => live.complete(incomplete),
            (Errand::Subscribe(uris), Some(live)) => live.subscribe(uris),
            (_, None) => {}
        }
    }

    /// A server at a URL takes any number of clients.
    pub fn turn_of(&self, target: &Target) -> Arc<Mutex<()>> {
        match target.is_command() {
            true => self.turn.clone(),
            false => Arc::default(),
        }
    }

    fn outlet(&self, number: u64) -> Outlet {
        let inputs = self.inputs.clone();
        Outlet::new(number, move |news| {
            _ = inputs.send(match news {
                News::Finished(id, outcome) => Input::Tried {
                    session: number,
                    id,
                    document: Box::new(Document::of(&outcome)),
                    outcome,
                },
                other => Input::Live(number, other),
            })
        })
    }

    pub async fn finish(mut self) {
        while self.tasks.join_next().await.is_some() {}
    }
}

async fn run_cases(
    target: Target,
    settings: Settings,
    cancel: &CancellationToken,
) -> Result<Box<Report>, InputError> {
    let audit = Audit::of_cases(with_login(target, &settings).await, settings)?;
    Ok(Box::new(audit.finish_unless(cancel).await))
}
