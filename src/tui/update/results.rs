//! Keys in a result.

use super::bench;
use crate::engine::live::Link;
use crate::evidence::List;
use crate::model::Report;
use crate::model::text::{size, words};
use crate::session::Request;
use crate::tui::keys::Action;
use crate::tui::result::Content;
use crate::tui::state::{App, Dialog, Effect, Errand, Place, Question, offers_subscriptions};

/// Terminals drop a longer text without a word.
const LONGEST_COPY: usize = 100_000;

/// `None` if the action is not about the result.
pub fn perform(app: &mut App, action: Action, report: &Report) -> Option<Vec<Effect>> {
    let workbench = &mut app.workbench;
    match action {
        Action::Try | Action::AsJson => {
            let bench = workbench.bench.as_mut()?;
            if bench.item.list == List::Resources {
                return Some(bench::submit(app, true));
            }
            if bench.form.is_json != (action == Action::AsJson) {
                bench.form.switch_view();
            }
            bench.form.move_to(bench.form.focus);
            (app.place, workbench.is_zoomed, bench.completing) = (Place::Form, false, None);
            return Some(bench::complete(app));
        }
        Action::Again if workbench.outcome().is_none() => app.say("it is still running; x cancels"),
        Action::Again => return Some(bench::submit(app, true)),
        Action::Zoom => workbench.is_zoomed ^= true,
        Action::Open => workbench.viewer()?.fold(None),
        Action::Fold | Action::Unfold => workbench.viewer()?.fold(Some(action == Action::Fold)),
        Action::Next => workbench.viewer()?.next_match(1),
        Action::Previous => workbench.viewer()?.next_match(-1),
        Action::Copy => return Some(copy(app)),
        Action::SaveResult => {
            let name = words(&workbench.bench.as_ref()?.item.name).join("-");
            let viewer = workbench.viewer()?;
            let (reply, content) = (viewer.document.reply.clone(), viewer.content());
            let time = app.now.strftime("%H%M%S");
            let file = format!("{name:.40}-{time}.{}", content.ending(&reply));
            app.dialog = Some(Dialog::ask(Question::SaveResult(reply, content), file));
        }
        Action::Visit => {
            let address = workbench.viewer().and_then(|viewer| viewer.address());
            match address.and_then(|address| Link::parse(address, &Default::default())) {
                None => app.say("there is no web address at the cursor"),
                link => {
                    app.dialog = Some(Dialog::Visit {
                        question: None,
                        message: "This address is from the server.".into(),
                        link,
                        scroll: 0,
                    })
                }
            }
        }
        Action::Subscribe => return Some(subscribe(app, report)),
        _ => return None,
    }
    Some(Vec::new())
}

fn copy(app: &mut App) -> Vec<Effect> {
    let viewer = app
        .workbench
        .viewer()
        .filter(|viewer| !viewer.document.reply.is_null());
    let Some((content, reply)) =
        viewer.map(|viewer| (viewer.content(), viewer.document.reply.clone()))
    else {
        app.say("there is nothing to copy here");
        return Vec::new();
    };
    let is_text = !matches!(content, Content::Encoded(..));
    let is_small = |length: usize| length <= LONGEST_COPY;
    let may_fit = content
        .length(&reply)
        .or(app.workbench.outcome().map(|it| it.bytes))
        .is_some_and(is_small);
    match (is_text && may_fit)
        .then(|| content.bytes(&reply))
        .flatten()
    {
        Some(bytes) => {
            app.say(&format!(
                "copied {}, if the terminal allows copying",
                size(bytes.len())
            ));
            vec![Effect::Copy(String::from_utf8_lossy(&bytes).into_owned())]
        }
        None => {
            app.say(&format!(
                "only text of up to {} can be copied; s saves this",
                size(LONGEST_COPY)
            ));
            Vec::new()
        }
    }
}

fn subscribe(app: &mut App, report: &Report) -> Vec<Effect> {
    let shown = app
        .workbench
        .shown()
        .map(|it| (it.item.clone(), it.request.clone()));
    let Some((item, Request::Read { uri })) = shown else {
        app.say("only a resource can be followed");
        return Vec::new();
    };
    if !offers_subscriptions(report) {
        app.say("this server does not declare subscriptions");
        return Vec::new();
    }
    let mut effects = super::live::open(app);
    let subscriptions = &mut app.workbench.subscriptions;
    let is_new = subscriptions.remove(&uri).is_none();
    subscriptions.extend(is_new.then_some((uri, (item, 0))));
    effects.push(Effect::Live(Errand::Subscribe(
        subscriptions.keys().cloned().collect(),
    )));
    app.say(if is_new {
        "it is read again whenever the server says that it changed"
    } else {
        "it is no longer followed"
    });
    effects
}
