//! A form for a JSON object. The value is the truth, and the rows are made from it anew after each
//! change.

mod fields;
pub mod schemas;
#[cfg(test)]
mod tests;

use crossterm::event::{Event, KeyCode};
use serde_json::{Value, json};
use tui_input::Input;

pub use fields::{Field, Kind};

use super::field;
use crate::model::input::parse_json;
use crate::model::json::{Loose, dotted, equivalent, segments};
use crate::protocol::arguments::Guesser;
use crate::protocol::schema;

pub const LONGEST_VALUE: usize = 1_000_000;

pub struct Form {
    /// A tool's definition, or one made up around another schema.
    tool: Value,
    checks_formats: bool,
    pub value: Value,
    pub fields: Vec<Field>,
    pub focus: usize,
    /// The text of the field in focus, or of the whole value as JSON.
    pub input: Input,
    /// The text is selected, as in a field that was just tabbed into, so typing replaces it.
    pub is_selected: bool,
    pub is_json: bool,
    /// What is wrong that belongs to no one field.
    pub problem: Option<String>,
    /// It has been sent in vain, so an empty field is no longer just one that is still to fill.
    was_refused: bool,
    pub suggestions: Vec<String>,
    /// The first row in view.
    pub scroll: usize,
}

impl Form {
    pub fn new(tool: Value, value: Value) -> Self {
        let mut form = Self {
            tool,
            checks_formats: false,
            value: json!({}),
            fields: Vec::new(),
            focus: 0,
            input: Input::default(),
            is_selected: false,
            is_json: false,
            problem: None,
            was_refused: false,
            suggestions: Vec::new(),
            scroll: 0,
        };
        form.set(value);
        // A heading has nothing to type into.
        let first = form.fields.iter().position(|field| {
            !matches!(
                field.kind,
                Kind::List | Kind::Several | Kind::Group { shapes: 1, .. }
            )
        });
        form.move_to(first.unwrap_or(0));
        form
    }

    /// A form that is not a tool's, whose formats, such as `email`, are binding.
    pub fn of_schema(schema: Value, value: Value) -> Self {
        Self {
            checks_formats: true,
            ..Self::new(json!({"inputSchema": schema}), value)
        }
    }

    pub fn set(&mut self, value: Value) {
        self.value = if value.is_object() { value } else { json!({}) };
        self.changed();
        self.move_to(self.focus);
    }

    pub fn focused(&self) -> Option<&Field> {
        self.fields.get(self.focus).filter(|_| !self.is_json)
    }

    /// The text that a field shows.
    pub fn text_of(&self, field: &Field) -> String {
        match self.value.pointer(&field.pointer) {
            None => String::new(),
            Some(Value::String(text)) if field.kind != Kind::Json || parse_json(text).is_err() => {
                text.clone()
            }
            Some(other) => other.to_string(),
        }
    }

    pub fn step(&mut self, by: isize) {
        if !self.is_json {
            self.move_to(self.focus.saturating_add_signed(by));
        }
    }

    pub fn move_to(&mut self, row: usize) {
        self.focus = row.min(self.fields.len().saturating_sub(1));
        self.suggestions.clear();
        let typed = self.focused().filter(|field| field.kind.is_typed());
        let text = match self.is_json {
            true => self.value.to_string(),
            false => typed.map(|field| self.text_of(field)).unwrap_or_default(),
        };
        self.is_selected = !self.is_json && !text.is_empty();
        self.input = Input::new(text);
    }

    /// JSON that does not parse stays as it is, so that nothing typed is lost.
    pub fn switch_view(&mut self) {
        if !self.is_json || self.json().is_ok() {
            self.is_json ^= true;
            self.move_to(self.focus);
        }
    }

    /// Takes the text that an editor left.
    pub fn set_json(&mut self, text: &str) {
        let was_json = std::mem::replace(&mut self.is_json, true);
        self.is_selected = false;
        self.input = Input::new(Vec::from_iter(text.lines().map(str::trim)).join(" "));
        self.take_text();
        if self.json().is_ok() {
            self.is_json = was_json;
            self.move_to(self.focus);
        }
    }

    pub fn json(&self) -> Result<Value, String> {
        let value = parse_json(self.input.value()).map_err(|error| error.message)?;
        match value.is_object() {
            true => Ok(value),
            false => Err("it must be a JSON object".into()),
        }
    }

    /// The value, if it passes. If not, the focus goes to the first field that is wrong.
    pub fn finish(&mut self, is_checked: bool) -> Option<Value> {
        if self.is_json && self.json().is_err() {
            return None;
        }
        self.was_refused = true;
        self.changed();
        let wrong = self.fields.iter().position(|field| field.problem.is_some());
        if let Some(row) = wrong.filter(|_| is_checked && !self.is_json) {
            self.move_to(row);
            // It is to be corrected, and not replaced.
            self.is_selected = false;
        }
        (!is_checked || wrong.is_none() && self.problem.is_none()).then(|| self.value.clone())
    }

    /// Types, pastes or chooses.
    pub fn edit(&mut self, event: &Event) {
        let code = event.as_key_event().map(|key| key.code);
        let Some(kind) = self.focused().map(|field| field.kind.clone()) else {
            return if self.is_json {
                self.type_in(event)
            };
        };
        let by = match code {
            _ if kind.is_typed() => return self.type_in(event),
            Some(KeyCode::Left) => -1,
            Some(KeyCode::Right | KeyCode::Char(' ')) => 1,
            Some(KeyCode::Backspace | KeyCode::Delete) => return self.remove(),
            Some(KeyCode::Char(letter)) => return self.choose_by(letter),
            _ => return,
        };
        match kind {
            Kind::Choice(options) => self.choose(&options, by),
            Kind::Tick(option) => self.tick(option),
            Kind::Group { shape, shapes } => self.reshape(shape, shapes, by),
            Kind::List if by > 0 => self.add_item(),
            _ => {}
        }
    }

    fn type_in(&mut self, event: &Event) {
        let mut input = self.input.clone();
        if self.is_selected && field::replaces_a_selection(event) {
            input.reset();
        }
        let keeps_lines = self.focused().is_some_and(|field| field.kind == Kind::Text);
        match field::edit_lines(&mut input, event, LONGEST_VALUE, keeps_lines) {
            Err(problem) => self.problem = Some(problem),
            Ok(()) => {
                let has_changed = input.value() != self.input.value();
                (self.input, self.is_selected) = (input, false);
                if has_changed {
                    self.take_text();
                }
            }
        }
    }

    /// Puts the next suggestion in the field. False if there is none to put.
    pub fn suggest(&mut self) -> bool {
        let at = self
            .suggestions
            .iter()
            .position(|known| known == self.input.value());
        let next = at.map_or(0, |at| (at + 1) % self.suggestions.len());
        let Some(text) = self.suggestions.get(next).filter(|_| at != Some(next)) else {
            return false;
        };
        (self.input, self.is_selected) = (Input::new(text.clone()), false);
        self.take_text();
        true
    }

    fn take_text(&mut self) {
        if self.is_json {
            match self.json() {
                Ok(value) => self.value = value,
                Err(problem) => return self.problem = Some(problem),
            }
            return self.changed();
        }
        let Some(field) = self.focused() else { return };
        let text = self.input.value();
        let value = match &field.kind {
            Kind::Text if text.is_empty() && field.is_required => Some("".into()),
            _ if text.is_empty() && !field.is_an_item => None,
            Kind::Text => Some(text.into()),
            // What is not a number stays text, for the schema to refuse.
            _ => Some(parse_json(text).unwrap_or_else(|_| text.into())),
        };
        // An object that is being typed must not unfold under the cursor, nor a row vanish.
        let (pointer, kind, count) = (field.pointer.clone(), field.kind.clone(), self.fields.len());
        self.put(&pointer, value);
        if self.fields.len() != count || self.focused().is_none_or(|field| field.kind != kind) {
            self.move_to(self.focus);
        }
    }

    fn choose(&mut self, options: &[(String, Value)], by: isize) {
        let Some(field) = self.focused() else { return };
        // One step past the last option leaves an optional field out.
        let stops = options.len() + usize::from(!field.is_required && !field.is_an_item);
        let value = self.value.pointer(&field.pointer);
        let at = options
            .iter()
            .position(|(_, option)| value.is_some_and(|it| equivalent(it, option)));
        let next = match at {
            Some(at) => (at + stops).saturating_add_signed(by) % stops,
            None if by > 0 => 0,
            None => options.len() - 1,
        };
        self.put(
            &field.pointer.clone(),
            options.get(next).map(|(_, option)| option.clone()),
        );
    }

    /// Goes to the next option that starts with a letter.
    fn choose_by(&mut self, letter: char) {
        let Some(
            field @ Field {
                kind: Kind::Choice(options),
                ..
            },
        ) = self.focused()
        else {
            return;
        };
        let value = self.value.pointer(&field.pointer);
        let after = options
            .iter()
            .position(|(_, option)| Some(option) == value)
            .map_or(0, |at| at + 1);
        let start = letter.to_lowercase().to_string();
        let mut in_turn = options.iter().cycle().skip(after).take(options.len());
        if let Some((_, option)) =
            in_turn.find(|(label, _)| label.to_lowercase().starts_with(&start))
        {
            self.put(&field.pointer.clone(), Some(option.clone()));
        }
    }

    fn tick(&mut self, option: Value) {
        let Some(pointer) = self.focused().map(|field| field.pointer.clone()) else {
            return;
        };
        let mut ticked = self
            .value
            .pointer(&pointer)
            .map_or(Vec::new(), |list| list.items().to_vec());
        match ticked.iter().position(|known| *known == option) {
            Some(at) => _ = ticked.remove(at),
            None => ticked.push(option),
        }
        self.put(&pointer, Some(ticked.into()));
    }

    /// Fills in an object that was left out, or gives it another of its shapes.
    fn reshape(&mut self, shape: usize, shapes: usize, by: isize) {
        let Some(field) = self.focused() else { return };
        let next = match self.value.pointer(&field.pointer) {
            Some(Value::Object(_)) if shapes == 1 => return,
            Some(Value::Object(_)) => (shape + shapes).saturating_add_signed(by) % shapes,
            _ => 0,
        };
        let schema = fields::schema_at(&self.tool["inputSchema"], &self.value, &field.pointer);
        let guesser = Guesser::uninformed(&self.tool);
        let members = schema.branches().nth(next).map(|branch| {
            let member = |key: &str| (key.to_owned(), guesser.value_of(&branch.property(key), key));
            branch.required().into_iter().map(member).collect()
        });
        self.put(&field.pointer.clone(), members);
    }

    /// The row of the list that the focus is on or in.
    pub fn list_in_focus(&self) -> Option<usize> {
        let inner = &self.focused()?.pointer;
        let holds_it = |field: &Field| field.kind == Kind::List && is_within(inner, &field.pointer);
        self.fields[..=self.focus].iter().rposition(holds_it)
    }

    pub fn add_item(&mut self) {
        let Some(list) = self.list_in_focus().map(|row| &self.fields[row]) else {
            return;
        };
        let pointer = list.pointer.clone();
        let mut items = self
            .value
            .pointer(&pointer)
            .map_or(Vec::new(), |list| list.items().to_vec());
        let schema = fields::schema_at(&self.tool["inputSchema"], &self.value, &pointer);
        let item = Guesser::uninformed(&self.tool).value_of(&schema.item(items.len()), &list.label);
        let added = format!("{pointer}/{}", items.len());
        items.push(item);
        self.put(&pointer, Some(items.into()));
        let is_to_fill = |field: &Field| {
            is_within(&field.pointer, &added)
                && !matches!(field.kind, Kind::Group { shapes: 1, .. })
        };
        self.move_to(
            self.fields
                .iter()
                .position(is_to_fill)
                .unwrap_or(self.focus),
        );
    }

    /// What [`Self::remove`] would take out: the value in focus, or else the item that needs it.
    pub fn removable(&self) -> Option<&Field> {
        let inner = &self.focused()?.pointer;
        self.fields[..=self.focus].iter().rfind(|field| {
            !field.is_required
                && !matches!(field.kind, Kind::Tick(_))
                && is_within(inner, &field.pointer)
                && self.value.pointer(&field.pointer).is_some()
        })
    }

    pub fn remove(&mut self) {
        let Some(pointer) = self.removable().map(|field| field.pointer.clone()) else {
            return;
        };
        let row = self
            .fields
            .iter()
            .position(|field| field.pointer == pointer);
        self.put(&pointer, None);
        self.move_to(row.unwrap_or(0));
    }

    /// `None` leaves it out.
    fn put(&mut self, pointer: &str, value: Option<Value>) {
        let (parent, key) = (
            pointer.rsplit_once('/').map(|(parent, _)| parent),
            segments(pointer).last(),
        );
        let holder = parent.and_then(|parent| self.value.pointer_mut(parent));
        match (holder, key, value) {
            (Some(Value::Object(members)), Some(key), Some(value)) => {
                _ = members.insert(key, value)
            }
            (Some(Value::Object(members)), Some(key), None) => _ = members.shift_remove(&key),
            (Some(Value::Array(items)), Some(key), value) => {
                if let Some(at) = key.parse::<usize>().ok().filter(|at| *at < items.len()) {
                    items.splice(at..=at, value);
                }
            }
            (_, None, Some(whole)) => self.value = whole,
            _ => {}
        }
        self.changed();
    }

    /// Makes the rows again, and puts each of the schema's complaints beside its own.
    fn changed(&mut self) {
        let schema = &self.tool["inputSchema"];
        (self.fields, self.problem) = (fields::of(schema, &self.value), None);
        self.focus = self.focus.min(self.fields.len().saturating_sub(1));
        for (pointer, problem) in
            schema::violations_with(schema, &self.value, self.checks_formats).unwrap_or_default()
        {
            if self.is_json && self.problem.is_none() {
                self.problem = Some(format!("{} {problem}", dotted(&pointer)).trim().to_owned());
            }
            let is_missing = |field: &Field| {
                field.pointer == crate::model::json::child(&pointer, &field.label)
                    && problem == format!("{} is a required property", json!(field.label))
            };
            let holds_it = |field: &Field| {
                !matches!(field.kind, Kind::Tick(_)) && is_within(&pointer, &field.pointer)
            };
            match (
                self.fields.iter().position(is_missing),
                self.fields.iter().rposition(holds_it),
            ) {
                (Some(_), _) if !self.was_refused => {}
                (Some(row), _) => self.fields[row].problem = Some("it is required".into()),
                (_, Some(row)) => {
                    let field = &mut self.fields[row];
                    let says_little = problem.contains("of the schemas") && !field.hint.is_empty();
                    let problem = if says_little {
                        format!("it must be {}", field.hint)
                    } else {
                        problem
                    };
                    field.problem.get_or_insert(problem);
                }
                _ => _ = self.problem.get_or_insert(problem),
            }
        }
    }
}

fn is_within(pointer: &str, outer: &str) -> bool {
    pointer
        .strip_prefix(outer)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}
