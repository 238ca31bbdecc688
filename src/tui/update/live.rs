//! The live session: opening and ending it, and sending tries in turn.

use crate::engine::live::{Ending, Outcome};
use crate::model::Revision;
use crate::model::text::plural;
use crate::session::Request;
use crate::tui::result::{Document, Kind, Viewer};
use crate::tui::state::{App, Cause, Effect, Errand, Item, SessionState, Try};
use crate::tui::text::severity_of_level;

/// Does nothing if there is a session already.
pub fn open(app: &mut App) -> Vec<Effect> {
    let Some(target) = app
        .target()
        .filter(|_| !app.workbench.has_a_session())
        .cloned()
    else {
        return Vec::new();
    };
    let mcp = app.report().and_then(|report| report.entries.mcp.as_ref());
    let served =
        mcp.and_then(|mcp| Some((Revision::parse(mcp.revisions.first()?)?, mcp.transport?)));
    let number = app.next_number();
    let workbench = &mut app.workbench;
    (workbench.number, workbench.state) = (number, SessionState::Opening);
    // What a server writes as it starts is no edit, so the watch waits for it.
    vec![
        Effect::Watch(None),
        Effect::Live(Errand::Open {
            number,
            target,
            served,
        }),
    ]
}

/// Ends the session, and whatever else is being done with the server.
pub fn leave(app: &mut App) -> Vec<Effect> {
    let is_talking = app.agent.chat.waiting_since.is_some();
    let errands = [
        app.workbench.has_a_session().then_some(Errand::End),
        is_talking.then_some(Errand::StopTalking),
        app.cases.running.take().map(|_| Errand::StopCases),
    ];
    closed(app, None);
    errands.into_iter().flatten().map(Effect::Live).collect()
}

/// With a cause, it ended by itself.
pub fn closed(app: &mut App, cause: Option<String>) {
    let workbench = &mut app.workbench;
    for unfinished in workbench.tries.iter_mut().filter(|it| it.done.is_none()) {
        let said = cause
            .clone()
            .unwrap_or_else(|| "The session was ended first.".into());
        let outcome = Box::new(Outcome {
            ending: Ending::Unanswered(said),
            ..Outcome::default()
        });
        let document = Box::new(Document::of(&outcome));
        finish(unfinished, outcome, document);
    }
    forget_the_session(app, cause);
}

pub fn forget_the_session(app: &mut App, cause: Option<String>) {
    if let Some(cause) = &cause {
        app.notice = Some((format!("the session ended: {cause}"), true));
    }
    let workbench = &mut app.workbench;
    (workbench.number, workbench.state) =
        (0, cause.map_or(SessionState::Closed, SessionState::Lost));
    (workbench.subscriptions, workbench.questions) = Default::default();
    (workbench.allowed, workbench.lists) = Default::default();
    app.dialog.take_if(|dialog| dialog.question().is_some());
}

pub fn enqueue(app: &mut App, item: Item, request: Request, cause: Cause) -> Vec<Effect> {
    let id = app.next_number();
    app.workbench.tries.push(Try {
        id,
        item,
        request,
        cause,
        sent: None,
        progress: None,
        task: None,
        log: Default::default(),
        done: None,
    });
    send_next(app)
}

/// A try waits for the one before it. It also waits for an audit or the cases, since a command may
/// not tolerate a second copy of itself.
pub fn send_next(app: &mut App) -> Vec<Effect> {
    if app.is_running() || app.cases.running.is_some() || app.workbench.in_flight().is_some() {
        return Vec::new();
    }
    let Some(at) = app.workbench.tries.iter().position(|it| it.done.is_none()) else {
        return watch_again(app);
    };
    // What a tool writes is no edit either.
    let mut effects = vec![Effect::Watch(None)];
    effects.extend(open(app));
    let next = &mut app.workbench.tries[at];
    next.sent = Some(app.now);
    effects.push(Effect::Live(Errand::Send {
        id: next.id,
        request: next.request.clone(),
        is_watched: next.cause == Cause::Asked,
    }));
    effects
}

pub fn watch_again(app: &App) -> Vec<Effect> {
    let is_idle = !app.is_running() && !app.workbench.is_busy() && app.cases.running.is_none();
    vec![Effect::Watch(
        app.target().filter(|_| app.is_watching && is_idle).cloned(),
    )]
}

/// Cancels the try in flight, and forgets those that wait.
pub fn cancel(app: &mut App) -> Vec<Effect> {
    app.workbench
        .tries
        .retain(|it| it.sent.is_some() || it.done.is_some());
    if app.workbench.state == SessionState::Opening {
        return [leave(app), watch_again(app)]
            .into_iter()
            .flatten()
            .collect();
    }
    Vec::from_iter(
        app.workbench
            .in_flight()
            .map(|_| Effect::Live(Errand::Cancel)),
    )
}

pub fn finish(done: &mut Try, outcome: Box<Outcome>, mut document: Box<Document>) {
    if let Some(progress) = done.progress.as_ref().filter(|_| outcome.reply.is_null()) {
        let total = progress
            .total
            .map(|total| format!(" of {total}"))
            .unwrap_or_default();
        document.lines(
            Kind::Quiet,
            &format!(
                "It had got to {}{total}. {}",
                progress.done, progress.message
            ),
        );
    }
    if !done.log.0.is_empty() {
        let title = format!("Log, {}", plural(done.log.0.len(), "line"));
        document.section(&title, false, |document| {
            for (level, text) in &done.log.0 {
                let kind = severity_of_level(level).map_or(Kind::Quiet, Kind::Remark);
                document.lines(kind, &format!("{level}  {text}"));
            }
        });
    }
    done.done = Some((outcome, Viewer::new(document)));
}
