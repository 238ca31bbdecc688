//! Who gets a key: a dialog, the filter, a field, or else the table of bindings.

use crossterm::event::{Event as Terminal, KeyCode, KeyEventKind};

use super::forms::{self, Handled};
use super::{actions, bench, dialogs, navigation};
use crate::tui::field;
use crate::tui::form::LONGEST_VALUE;
use crate::tui::keys::{self, Action};
use crate::tui::palette::{self, Does};
use crate::tui::state::{App, Dialog, Effect, Place};

const LONGEST_FILTER: usize = 1_000;

pub fn handle(app: &mut App, event: &Terminal) -> Vec<Effect> {
    let key = match event {
        Terminal::Key(key) if key.kind != KeyEventKind::Release => Some(*key),
        Terminal::Paste(_) => None,
        Terminal::Mouse(mouse) => return navigation::mouse(app, *mouse),
        _ => return Vec::new(),
    };
    let name = key.map(keys::name).unwrap_or_default();
    app.notice = None;
    if name == "ctrl-c" {
        return actions::perform(app, Action::Quit, "");
    }
    match app.dialog.take() {
        Some(Dialog::Palette { input, selected }) if name == "enter" => {
            let chosen = palette::commands(app, input.value())
                .into_iter()
                .nth(selected);
            return chosen.map_or_else(Vec::new, |command| obey(app, command.does));
        }
        Some(dialog) => return dialogs::handle(app, dialog, event, &name),
        None => {}
    }
    if app.is_filtering
        && !matches!(
            key.map(|key| key.code),
            Some(KeyCode::Up | KeyCode::Down | KeyCode::Esc)
        )
    {
        app.is_filtering = name != "enter";
        if let Err(problem) = field::edit(&mut app.pane().filter, event, LONGEST_FILTER) {
            app.notice = Some((problem, true));
            return Vec::new();
        }
        if app.is_filtering {
            app.pane().select(0);
            app.filter_changed();
        }
        return Vec::new();
    }
    if let (Place::Form, Some(open)) = (app.place, &mut app.workbench.bench) {
        return match forms::key(&mut open.form, event, &name) {
            Handled::Done(effects) => effects.into_iter().chain(bench::complete(app)).collect(),
            Handled::Left(action) => actions::perform(app, action, &name),
        };
    }
    match keys::action(app.place, &name) {
        Some(action) => return actions::perform(app, action, &name),
        None if app.place == Place::Conversation => {
            let typed = field::edit_lines(&mut app.agent.chat.input, event, LONGEST_VALUE, true);
            app.notice = typed.err().map(|problem| (problem, true));
        }
        None => {}
    }
    Vec::new()
}

/// Does what was chosen in the palette.
fn obey(app: &mut App, does: Does) -> Vec<Effect> {
    match does {
        Does::Go(tab) => {
            app.place = tab;
            Vec::new()
        }
        Does::Perform(action, place) => {
            let mut effects = match place == Place::Home && app.place != Place::Home {
                true => actions::perform(app, Action::GoHome, ""),
                false => Vec::new(),
            };
            app.place = place;
            effects.extend(actions::perform(app, action, ""));
            effects
        }
        Does::Try(item) => {
            if let Some(session) = &app.session {
                app.tools.pane.filter.reset();
                app.tools.rows = None;
                app.tools.select(&session.report, &item);
            }
            app.place = Place::Tools;
            actions::perform(app, Action::Try, "")
        }
    }
}
