//! The live session: opening and ending it, sending tries in turn, and taking in its news.

use std::sync::Arc;

use serde_json::Value;

use crate::engine::live::{self, Ending, News, Outcome};
use crate::evidence::List;
use crate::model::text::plural;
use crate::model::{ExchangeRecord, Report, Revision};
use crate::session::Request;
use crate::tui::form::Form;
use crate::tui::result::{Document, Kind, Viewer};
use crate::tui::state::{
    App, Cause, Dialog, Effect, Errand, Item, MOST_TRIES, Place, SessionState, Try, is_of_a_try,
    items,
};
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
    (workbench.number, workbench.state, workbench.tries_made) = (number, SessionState::Opening, 0);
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
fn closed(app: &mut App, cause: Option<String>) {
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

fn forget_the_session(app: &mut App, cause: Option<String>) {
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
    app.workbench.tries_made += 1;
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

pub fn hear(app: &mut App, number: u64, news: News) -> Vec<Effect> {
    let is_of_the_talk = number == app.agent.chat.number;
    let workbench = &mut app.workbench;
    match news {
        _ if number != workbench.number && !is_of_the_talk => {}
        News::Agent(utterance) => app.agent.chat.hear(utterance),
        News::Exchange(record) => add_exchange(app, *record),
        News::Opened => {
            workbench.state = SessionState::Open;
            return watch_again(app);
        }
        News::Ended(cause) => {
            closed(app, cause);
            return watch_again(app);
        }
        News::Listed(list, listed) => take_list(app, list, listed),
        News::Behaved(seen) => {
            let known = app
                .report_mut()
                .and_then(|report| report.entries.behaviour.as_mut());
            for known in known.into_iter() {
                let new = Vec::from_iter(
                    seen.events
                        .iter()
                        .filter(|deed| !known.events.contains(deed))
                        .cloned(),
                );
                known.events.extend(new);
            }
        }
        News::Progress(progress) => workbench
            .in_flight()
            .into_iter()
            .for_each(|it| it.progress = Some(progress.clone())),
        News::Task { status, message } => {
            if let Some(running) = workbench.in_flight() {
                running.task = Some((status, message));
            }
        }
        News::Log { level, text } => {
            let is_open = workbench.state == SessionState::Open;
            if let Some(running) = workbench.in_flight().filter(|_| is_open) {
                running.log.add(level.clone(), text.clone());
            }
            workbench.log.add(level, text);
        }
        News::Asked(question) => workbench.questions.push_back(question),
        News::Withdrawn(id) => {
            workbench.questions.retain(|question| question.id != id);
            app.dialog
                .take_if(|dialog: &mut Dialog| dialog.question() == Some(id));
        }
        News::Updated(uri) => return read_again(app, uri),
        News::NotSubscribed { uri, cause } => {
            workbench.subscriptions.remove(&uri);
            app.notice = Some((cause, true));
            return vec![Effect::Live(Errand::Subscribe(
                app.workbench.subscriptions.keys().cloned().collect(),
            ))];
        }
        News::Completed {
            argument,
            typed,
            values,
        } => {
            let is_awaited = |bench: &&mut crate::tui::state::Bench| {
                bench
                    .completing
                    .as_ref()
                    .is_some_and(|it| it.argument == argument && it.typed == typed)
            };
            if let Some(bench) = workbench.bench.as_mut().filter(is_awaited) {
                bench.form.suggestions = values;
            }
        }
        // It comes as `Input::Tried`, once its result has been laid out.
        News::Finished(..) => {}
    }
    Vec::new()
}

pub fn tried(
    app: &mut App,
    id: u64,
    outcome: Box<Outcome>,
    document: Box<Document>,
) -> Vec<Effect> {
    let Some(done) = app.workbench.in_flight().filter(|it| it.id == id) else {
        return Vec::new();
    };
    let (item, cause) = (done.item.clone(), done.cause);
    let shown = Outcome {
        findings: outcome.findings.clone(),
        health: outcome.health.clone(),
        ..Outcome::default()
    };
    let (end, exchange) = (outcome.end_of_the_session.clone(), outcome.exchange);
    finish(done, outcome, document);
    app.workbench.make_room(id, &item);
    // The tries that wait get a new one.
    if end.is_some() {
        forget_the_session(app, end);
    }
    if app.place != Place::Wire && app.wire.pane.filter.value().is_empty() {
        let all = app.report().map_or(&[][..], |report| &report.exchanges);
        let row = all
            .iter()
            .rposition(|it| exchange.is_none_or(|id| it.id == id));
        (app.wire.pane.selected, app.wire.pane.detail_scroll) = (row.unwrap_or(0), 0);
    }
    if let Some(report) = app.report_mut() {
        live::take_in(
            report,
            (item.list == List::Tools).then_some(&item.name),
            &shown,
        );
    }
    app.report_changed();
    if cause == Cause::InTurn && !app.workbench.is_busy() {
        let works = app
            .report()
            .map(|report| crate::render::verdicts::works(report).text);
        app.say(&works.unwrap_or_default());
    }
    send_next(app)
}

fn finish(done: &mut Try, outcome: Box<Outcome>, mut document: Box<Document>) {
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

fn read_again(app: &mut App, uri: String) -> Vec<Effect> {
    let Some((item, changes)) = app.workbench.subscriptions.get_mut(&uri) else {
        return Vec::new();
    };
    *changes += 1;
    let (item, request) = (item.clone(), Request::Read { uri });
    match app
        .workbench
        .tries
        .iter()
        .any(|it| it.sent.is_none() && it.request == request)
    {
        true => Vec::new(),
        false => enqueue(app, item, request, Cause::Updated),
    }
}

fn add_exchange(app: &mut App, record: ExchangeRecord) {
    let Some(exchanges) = app.report_mut().map(|report| &mut report.exchanges) else {
        return;
    };
    if exchanges.iter().filter(|it| is_of_a_try(it)).count() >= MOST_TRIES {
        exchanges
            .iter()
            .position(is_of_a_try)
            .map(|oldest| exchanges.remove(oldest));
    }
    exchanges.push(record);
}

fn take_list(app: &mut App, list: List, listed: Arc<Vec<Value>>) {
    app.workbench.lists.insert(list, listed.clone());
    let Some(before) = app
        .session
        .as_ref()
        .filter(|it| !it.is_running)
        .map(|it| it.report.clone())
    else {
        return;
    };
    let known = items(&before, list);
    if *known == listed[..] {
        return;
    }
    let noun = crate::model::text::words(list.key()).join(" ");
    app.say(&match listed.len().cmp(&known.len()) {
        std::cmp::Ordering::Equal => format!("the list of {noun} has changed"),
        _ => format!(
            "the server now lists {} {noun}, where it had {}",
            listed.len(),
            known.len()
        ),
    });
    let selected = app
        .tools
        .selected(&before)
        .and_then(|row| row.item(&before));
    drop(before);
    show_the_sessions_lists(app);
    if let (Some(item), Some(session)) = (selected, &app.session) {
        app.tools.select(&session.report, &item);
    }
}

/// Lays the session's lists over the audit's, and gives the open form its newest schema.
pub fn show_the_sessions_lists(app: &mut App) {
    for (list, listed) in app.workbench.lists.clone() {
        app.report_mut()
            .into_iter()
            .for_each(|report| live::take_in_list(report, list, &listed));
    }
    app.report_changed();
    let (Some(session), Some(bench)) = (&app.session, &mut app.workbench.bench) else {
        return;
    };
    let (report, item): (&Report, _) = (&session.report, &mut bench.item);
    let is_it = |listed: &&Value| listed[item.list.identity()] == *item.name;
    if let Some(newer) = items(report, item.list)
        .iter()
        .find(is_it)
        .filter(|it| **it != *item.definition)
    {
        item.definition = Arc::new(newer.clone());
        bench.form = Form::new(item.as_a_tool(), bench.form.value.clone());
    }
}
