//! Saving a try as a case, and running the cases.

use std::path::PathBuf;
use std::sync::Arc;

use serde_json::{Value, json};

use super::live;
use crate::evidence::List;
use crate::model::json::Loose;
use crate::model::text::{plural, some_of};
use crate::model::{InputError, Report};
use crate::setup::cases::{Case, Draft, Expectation, Subject, USUAL_FILE};
use crate::tui::form::Form;
use crate::tui::state::{App, Confirmed, Dialog, Effect, Errand, Purpose, SavedCase, items};
use crate::tui::text::plain;

/// Offers the try that the open item shows.
pub fn offer(app: &mut App) {
    let shown = app.workbench.shown().map(|it| it.item.name.clone());
    let drafted = app
        .workbench
        .outcome()
        .and_then(|outcome| outcome.case.clone());
    let (Some(subject), Some((draft, proposed))) = (shown, drafted) else {
        return app.say("only a try that was answered can be saved; enter tries it");
    };
    let (file, known) = match app.listed_cases() {
        Some((file, cases)) => (file.display().to_string(), &cases[..]),
        None => (USUAL_FILE.into(), &[][..]),
    };
    let mut names =
        std::iter::once(subject.clone()).chain((2..).map(|count| format!("{subject} {count}")));
    let name = names.find(|name| known.iter().all(|case| case.name != *name));

    let labels = Vec::from_iter(proposed.iter().map(ToString::to_string));
    let mut schema = json!({
        "properties": {"name": {"type": "string", "minLength": 1}, "file": {"type": "string", "minLength": 1}},
        "required": ["name", "file"],
    });
    let mut value = json!({"name": name, "file": file});
    if !labels.is_empty() {
        schema["properties"]["expect"] = json!({"type": "array", "items": {"enum": labels}});
        value["expect"] = labels.into();
    }
    let variables = Vec::from_iter(draft.variables.iter().map(|(name, _)| name));
    let mut lines =
        vec![plain("Untick what will differ next time. With no tick, any result passes.").into()];
    if !known.is_empty() {
        let said = format!(
            "{file} has {} already. Name another file for another server.",
            plural(known.len(), "case")
        );
        lines.push(plain(&said).into());
    }
    if !variables.is_empty() {
        let said = format!(
            "Secrets are left out. Set {} when you run it.",
            some_of(&variables, 6)
        );
        lines.push(plain(&said).into());
    }
    app.dialog = Some(Dialog::Form {
        purpose: Purpose::Case(Box::new(draft), proposed),
        lines,
        scroll: 0,
        form: Box::new(Form::of_schema(schema, value)),
    });
}

pub fn save(draft: &Draft, proposed: &[Expectation], filled: &Value) -> Vec<Effect> {
    let is_ticked = |it: &&Expectation| filled["expect"].strings().contains(&it.to_string());
    let chosen = Vec::from_iter(proposed.iter().filter(is_ticked).cloned());
    let text = draft.text(filled["name"].text(), &chosen);
    let file = PathBuf::from(filled["file"].text().trim());
    // Our own writing is no edit.
    vec![
        Effect::Watch(None),
        Effect::SaveCase(file, text, draft.variables.clone()),
    ]
}

/// The dialog stays open until now, so that nothing is lost where the file cannot be written.
pub fn saved(app: &mut App, saved: Result<SavedCase, InputError>) -> Vec<Effect> {
    let is_ours = |dialog: &mut Dialog| {
        matches!(
            dialog,
            Dialog::Form {
                purpose: Purpose::Case(..),
                ..
            }
        )
    };
    match (saved, &mut app.dialog) {
        (
            Err(error),
            Some(Dialog::Form {
                purpose: Purpose::Case(..),
                form,
                ..
            }),
        ) => form.problem = Some(error.to_string()),
        (Err(error), _) => app.notice = Some((error.to_string(), true)),
        (
            Ok(SavedCase {
                file,
                cases,
                secrets,
            }),
            _,
        ) => {
            app.dialog.take_if(is_ours);
            app.say(&format!(
                "saved to {}, which has {}; 7 runs them, and shows the command for CI",
                file.display(),
                plural(cases.len(), "case")
            ));
            app.cases.pane.selected = cases.len() - 1;
            let is_agreed = cases.len() == 1
                || app
                    .target()
                    .is_some_and(|it| it.cases_file.as_ref() == Some(&file));
            app.cases.unapproved = Some((file, Arc::new(cases)));
            if let Some(target) = app
                .session
                .as_mut()
                .and_then(|session| session.target.as_mut())
            {
                target.typed_secrets.extend(secrets);
            }
            if is_agreed {
                approve(app);
            }
        }
    }
    live::watch_again(app)
}

/// A file in the working folder is listed, and is not run unasked.
pub fn found(app: &mut App, cases: Vec<Case>) {
    if app.target().is_some() && app.listed_cases().is_none() {
        app.cases.unapproved = Some((USUAL_FILE.into(), Arc::new(cases)));
    }
}

/// From now on they are the target's, and each audit runs them.
fn approve(app: &mut App) {
    let target = app
        .session
        .as_mut()
        .and_then(|session| session.target.as_mut());
    if let Some((target, (file, cases))) = target.zip(app.cases.unapproved.take()) {
        target.has_chosen_cases |= target.cases_file.as_ref() != Some(&file);
        (target.cases_file, target.cases) = (Some(file), Some(cases));
    }
}

pub fn run(app: &mut App) -> Vec<Effect> {
    match (&app.cases.unapproved, app.listed_cases()) {
        _ if app.is_running() || app.cases.running.is_some() => app.say("it is still running"),
        (_, None) => app.say("there is no case yet; S saves a try as one"),
        (Some((file, cases)), _) => {
            let question = format!(
                "{} has cases that may call any tool. Run them?",
                file.display()
            );
            let details = cases.iter().map(|case| describe(app, case));
            app.dialog = Some(Dialog::confirm(
                &question,
                details.collect(),
                Confirmed::RunCases,
            ));
        }
        _ => return run_approved(app),
    }
    Vec::new()
}

pub fn run_approved(app: &mut App) -> Vec<Effect> {
    approve(app);
    let Some(target) = app.target().cloned() else {
        return Vec::new();
    };
    let mut effects = vec![Effect::Watch(None)];
    // They have a session of their own, as under `test`, and a command may not tolerate two.
    if target.is_command() {
        effects.extend(live::leave(app));
    }
    let number = app.next_number();
    app.cases.running = Some(number);
    effects.push(Effect::Live(Errand::RunCases(number, target)));
    effects
}

pub fn ran(
    app: &mut App,
    number: u64,
    run: Result<Box<Report>, InputError>,
    cases: Option<Arc<Vec<Case>>>,
) -> Vec<Effect> {
    if app
        .cases
        .running
        .take_if(|running| *running == number)
        .is_none()
    {
        return Vec::new();
    }
    match (run, &mut app.session) {
        (Err(error), _) => app.notice = Some((error.to_string(), true)),
        (Ok(run), Some(session)) => {
            // The file was read again for this run.
            session
                .target
                .iter_mut()
                .for_each(|target| target.cases.clone_from(&cases));
            crate::engine::live::take_in_cases(Arc::make_mut(&mut session.report), *run, number);
            app.report_changed();
        }
        _ => {}
    }
    live::send_next(app)
}

/// It may have been written for another server.
fn describe(app: &App, case: &Case) -> String {
    let tools = app
        .report()
        .map_or(&[][..], |report| items(report, List::Tools));
    let is_unlisted = matches!(&case.subject, Subject::Tool(name) if tools.iter().all(|tool| tool["name"] != **name));
    let caveat = if is_unlisted {
        ", which this server does not list"
    } else {
        ""
    };
    let reads = match case.variables.is_empty() {
        true => String::new(),
        false => format!(", with {} from your environment", case.variables.join(", ")),
    };
    format!("{}: {}{caveat}{reads}", case.name, case.subject)
}
