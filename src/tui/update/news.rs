//! What a live session tells: its state, its lists, and how each try goes.

use std::sync::Arc;

use serde_json::Value;

use super::live::{closed, enqueue, finish, forget_the_session, send_next, watch_again};
use crate::engine::live::{self, News, Outcome};
use crate::evidence::List;
use crate::model::{ExchangeRecord, Report};
use crate::session::Request;
use crate::tui::form::Form;
use crate::tui::result::Document;
use crate::tui::state::{
    App, Bench, Cause, Dialog, Effect, Errand, MOST_TRIES, Place, SessionState, is_of_a_try, items,
};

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
            if let Some(known) = known {
                let new = Vec::from_iter(
                    seen.events
                        .iter()
                        .filter(|deed| !known.events.contains(deed))
                        .cloned(),
                );
                known.events.extend(new);
            }
        }
        News::Progress(progress) => {
            if let Some(running) = workbench.in_flight() {
                running.progress = Some(progress);
            }
        }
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
            let is_awaited = |bench: &&mut Bench| {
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
        if let Some(report) = app.report_mut() {
            live::take_in_list(report, list, &listed);
        }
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
