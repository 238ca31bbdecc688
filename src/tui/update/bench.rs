//! An item that is open in Tools: its form, and sending it.

use serde_json::{Value, json};

use super::live;
use crate::engine::live::Incomplete;
use crate::evidence::List;
use crate::model::Report;
use crate::model::json::Loose;
use crate::model::text::{clip, plural};
use crate::protocol::{arguments, powers, schema, tool};
use crate::secrets::argument::learn_secrets;
use crate::secrets::{Masker, REDACTED};
use crate::session::Request;
use crate::tui::form::{Form, Kind, schemas};
use crate::tui::state::{
    App, Bench, Cause, Confirmed, Dialog, Effect, Errand, Item, Place, items, untried,
};

/// Opens an item's form. A resource has none, and is read at once.
pub fn open(app: &mut App, report: &Report, item: Item) -> Vec<Effect> {
    put_on_the_bench(app, report, &item);
    if item.list == List::Resources {
        return send(app, item, json!({}));
    }
    // A result that the user has not seen comes first.
    let is_unseen = app
        .workbench
        .shown()
        .is_some_and(|it| it.cause == Cause::InTurn || it.done.is_none());
    app.place = if is_unseen {
        Place::Result
    } else {
        Place::Form
    };
    complete(app)
}

pub fn put_on_the_bench(app: &mut App, report: &Report, item: &Item) {
    let workbench = &mut app.workbench;
    if workbench
        .bench
        .as_ref()
        .is_some_and(|bench| bench.item.is(item))
    {
        return;
    }
    let last = workbench
        .earlier
        .get(&(item.list, item.name.clone()))
        .and_then(|all| all.first());
    let value = last
        .cloned()
        .unwrap_or_else(|| likely_to_pass(report, item));
    workbench.bench = Some(Bench {
        form: Form::new(item.as_a_tool(), value),
        item: item.clone(),
        recalled: 0,
        completing: None,
    });
    workbench.pane.filter.reset();
}

/// The arguments of the audit's first call that was answered, or else a guess.
fn likely_to_pass(report: &Report, item: &Item) -> Value {
    let tool = item.as_a_tool();
    let answered = report.exchanges.iter().filter(|exchange| {
        let (body, reply) = (&exchange.request.body, exchange.response.messages.last());
        let is_answered =
            reply.is_some_and(|reply| reply.has("result") && reply["result"]["isError"] != true);
        item.list == List::Tools
            && body["method"] == "tools/call"
            && body["params"]["name"] == *item.name
            && is_answered
            && !exchange.provoking
    });
    let is_whole = |sent: &&Value| {
        let text = sent.to_string();
        let is_legal =
            schema::violations(&tool["inputSchema"], sent).is_ok_and(|found| found.is_empty());
        is_legal && !text.contains(REDACTED) && !text.contains('…')
    };
    let mut sent = answered
        .map(|exchange| &exchange.request.body["params"]["arguments"])
        .take(1);
    sent.find(is_whole)
        .cloned()
        .unwrap_or_else(|| arguments::least(&tool))
}

pub fn submit(app: &mut App, is_checked: bool) -> Vec<Effect> {
    let Some(bench) = &mut app.workbench.bench else {
        return Vec::new();
    };
    let item = bench.item.clone();
    let Some(arguments) = bench.form.finish(is_checked) else {
        let advice = match bench.form.is_json && bench.form.json().is_err() {
            true => "that is not a JSON object yet",
            false => "the schema forbids that; ctrl-g sends it all the same",
        };
        app.notice = Some((advice.into(), true));
        return Vec::new();
    };
    if item.list != List::Tools
        || is_safe(app, &item.name)
        || app.workbench.allowed.contains(&item.name)
    {
        return send(app, item, arguments);
    }
    let (masker, mut shown) = (Masker::default(), arguments.clone());
    learn_secrets(&masker, &arguments);
    masker.mask(&mut shown);
    let each = shown
        .members()
        .take(50)
        .map(|(name, value)| format!("  {name}: {}", clip(&value.to_string(), 1_000)));
    let details = std::iter::once(item.name.clone()).chain(each).collect();
    let question = "This tool may change or destroy something. Call it?";
    app.dialog = Some(Dialog::confirm(
        question,
        details,
        Confirmed::Try(item, arguments),
    ));
    Vec::new()
}

/// Where two tools share a name, a call could reach either.
fn is_safe(app: &App, name: &str) -> bool {
    let tools = app
        .report()
        .map_or(&[][..], |report| items(report, List::Tools));
    let mut named = tools
        .iter()
        .filter(|listed| tool::name(listed) == name)
        .peekable();
    named.peek().is_some() && named.all(powers::is_read_only)
}

pub fn send(app: &mut App, item: Item, arguments: Value) -> Vec<Effect> {
    app.workbench.remember(&item, &arguments);
    if let Some(bench) = &mut app.workbench.bench {
        bench.recalled = 0;
    }
    app.workbench.pane.filter.reset();
    app.place = Place::Result;
    let request = request(&item, arguments);
    live::enqueue(app, item, request, Cause::Asked)
}

fn request(item: &Item, arguments: Value) -> Request {
    let name = item.name.clone();
    match item.list {
        List::Tools => Request::Call {
            tool: Value::clone(&item.definition),
            arguments,
        },
        List::Prompts => Request::Prompt { name, arguments },
        List::Resources => Request::Read { uri: name },
        List::Templates => Request::Read {
            uri: schemas::expand(&name, &arguments),
        },
    }
}

/// Goes one further back among the item's earlier arguments, and then round to the newest.
pub fn recall(app: &mut App) {
    let workbench = &mut app.workbench;
    let Some(bench) = &mut workbench.bench else {
        return;
    };
    let Some(earlier) = workbench
        .earlier
        .get(&(bench.item.list, bench.item.name.clone()))
    else {
        return app.say("nothing was sent to it yet");
    };
    let is_shown = earlier.get(bench.recalled) == Some(&bench.form.value);
    bench.recalled = (bench.recalled + usize::from(is_shown)) % earlier.len();
    bench.form.set(earlier[bench.recalled].clone());
    let notice = format!(
        "earlier arguments, {} of {}",
        bench.recalled + 1,
        earlier.len()
    );
    app.say(&notice);
}

/// Asks the server to complete the field in focus, if it offers that and has not been asked the
/// same.
pub fn complete(app: &mut App) -> Vec<Effect> {
    let mcp = app.report().and_then(|report| report.entries.mcp.as_ref());
    let is_offered = mcp.is_some_and(|mcp| mcp.capabilities.has("completions"));
    let is_free = app.place == Place::Form && !app.is_running() && app.cases.running.is_none();
    let Some(bench) = app
        .workbench
        .bench
        .as_mut()
        .filter(|_| is_offered && is_free)
    else {
        return Vec::new();
    };
    let (form, name) = (&bench.form, &bench.item.name);
    let reference = match bench.item.list {
        List::Prompts => json!({"type": "ref/prompt", "name": name}),
        List::Templates => json!({"type": "ref/resource", "uri": name}),
        List::Tools | List::Resources => return Vec::new(),
    };
    let Some(field) = form.focused().filter(|field| field.kind == Kind::Text) else {
        return Vec::new();
    };
    let others = form
        .value
        .members()
        .filter(|(name, value)| **name != field.label && value.is_string());
    let incomplete = Incomplete {
        reference,
        argument: field.label.clone(),
        // A text that is selected is about to be replaced.
        typed: if form.is_selected {
            ""
        } else {
            form.input.value()
        }
        .to_owned(),
        context: others
            .map(|(name, value)| (name.clone(), value.clone()))
            .collect(),
    };
    let is_suggested = form.suggestions.contains(&incomplete.typed);
    if is_suggested || bench.completing.as_ref() == Some(&incomplete) {
        return Vec::new();
    }
    bench.completing = Some(incomplete.clone());
    let mut effects = live::open(app);
    effects.push(Effect::Live(Errand::Complete(incomplete)));
    effects
}

pub fn try_the_rest(app: &mut App, report: &Report) -> Vec<Effect> {
    let is_waiting = |name: &str| {
        app.workbench
            .last_of(List::Tools, name)
            .is_some_and(|it| it.done.is_none())
    };
    let tools = items(report, List::Tools);
    let writers: std::collections::HashSet<&str> = tools
        .iter()
        .filter(|listed| !powers::is_read_only(listed))
        .map(tool::name)
        .collect();
    let rest =
        Vec::from_iter(untried(report).filter(|listed| {
            !writers.contains(tool::name(listed)) && !is_waiting(tool::name(listed))
        }));
    app.say(&match rest.len() {
        0 => "every read-only tool has been tried".into(),
        count => format!("trying {}", plural(count, "read-only tool")),
    });
    let mut effects = Vec::new();
    for listed in rest {
        let item = Item {
            list: List::Tools,
            name: tool::name(listed).to_owned(),
            definition: listed.clone().into(),
        };
        let arguments = arguments::least(listed);
        app.workbench.remember(&item, &arguments);
        let request = request(&item, arguments);
        effects.extend(live::enqueue(app, item, request, Cause::InTurn));
    }
    effects
}
