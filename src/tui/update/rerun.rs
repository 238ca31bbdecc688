//! Auditing again, with the config as it is now.

use super::live;
use crate::model::InputError;
use crate::tui::state::{App, Confirmed, Dialog, Effect, Reloaded};
use crate::tui::text::plain;

pub fn start(app: &App) -> Vec<Effect> {
    let reload = app.session.as_ref().and_then(|session| {
        Some(Effect::Reload(
            session.run,
            session.target.clone()?,
            session.origin.clone(),
        ))
    });
    Vec::from_iter(reload)
}

pub fn reloaded(
    app: &mut App,
    run: u64,
    reloaded: Result<Box<Reloaded>, InputError>,
) -> Vec<Effect> {
    if app
        .session
        .as_ref()
        .is_none_or(|session| session.run != run)
    {
        return Vec::new();
    }
    let is_accepted = |risk: &String| {
        app.home.accepted.contains(risk) || app.risk_on_screen.as_ref() == Some(risk)
    };
    let dialog = match reloaded {
        Ok(reloaded) => match reloaded.risk.clone().filter(|risk| !is_accepted(risk)) {
            None => return with(app, *reloaded),
            Some(risk) => Dialog::confirm(
                "Its config has changed. Audit it?",
                vec![format!("It now {risk}")],
                Confirmed::Rerun(reloaded),
            ),
        },
        Err(error) => Dialog::Text {
            title: "The config cannot be read".into(),
            lines: vec![plain(&error.to_string()).into()],
            scroll: 0,
        },
    };
    app.dialog.get_or_insert(dialog);
    live::watch_again(app)
}

pub fn with(app: &mut App, reloaded: Reloaded) -> Vec<Effect> {
    let Reloaded {
        mut target,
        risk,
        settings,
        named,
    } = reloaded;
    // No edit of a file lets out a command that was confined.
    target.is_sandboxed |= app.confines_all;
    // A command has to start afresh. A server at a URL runs on, and so may its session.
    let is_the_same = app
        .target()
        .is_some_and(|shown| shown.is_reached_as(&target));
    let mut effects = match target.is_command() || !is_the_same || app.cases.running.is_some() {
        true => live::leave(app),
        false => Vec::new(),
    };
    app.dialog
        .take_if(|dialog| matches!(dialog, Dialog::Text { .. }));
    (app.risk_on_screen, app.confines_all) = (risk, settings.sandbox.is_on);
    effects.push(Effect::Configure(Box::new(settings), named));
    let origin = app.session.as_ref().map(|session| session.origin.clone());
    effects.extend(app.audit(target, origin.unwrap_or_default()));
    effects
}
