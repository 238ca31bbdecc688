//! Keys in a form, wherever it is.

use crossterm::event::Event;

use crate::tui::form::Form;
use crate::tui::keys::{self, Action};
use crate::tui::state::{Effect, Place};

pub enum Handled {
    Done(Vec<Effect>),
    /// It is for whoever shows the form.
    Left(Action),
}

pub fn key(form: &mut Form, event: &Event, key: &str) -> Handled {
    match keys::action(Place::Form, key) {
        None | Some(Action::Choose) => form.edit(event),
        Some(Action::NextField) if key == "tab" && form.suggest() => {}
        Some(action) => return perform(form, action),
    }
    Handled::Done(Vec::new())
}

pub fn perform(form: &mut Form, action: Action) -> Handled {
    match action {
        Action::NextField => form.step(1),
        Action::PreviousField => form.step(-1),
        Action::AddItem => form.add_item(),
        Action::RemoveItem => form.remove(),
        Action::AsJson => form.switch_view(),
        Action::Editor => {
            // JSON that does not parse goes as it was typed.
            let text = match form.is_json && form.json().is_err() {
                true => form.input.value().to_owned(),
                false => crate::render::json(&form.value),
            };
            return Handled::Done(vec![Effect::Edit(text)]);
        }
        other => return Handled::Left(other),
    }
    Handled::Done(Vec::new())
}
