//! A line of text that the user types.

use crossterm::event::{Event as Terminal, KeyCode, KeyEvent, KeyModifiers};
use tui_input::InputRequest;
use tui_input::backend::crossterm::to_input_request;

/// Types or pastes into a field. What would take it past `most` characters is refused whole, and
/// the error says so.
pub fn edit(field: &mut tui_input::Input, event: &Terminal, most: usize) -> Result<(), String> {
    edit_lines(field, event, most, false)
}

/// Whether an event takes the place of a text that is selected.
pub fn replaces_a_selection(event: &Terminal) -> bool {
    use InputRequest::{DeleteNextChar, DeletePrevChar, InsertChar};
    matches!(event, Terminal::Paste(_))
        || matches!(
            to_input_request(event),
            Some(InsertChar(_) | DeletePrevChar | DeleteNextChar)
        )
}

/// As [`edit`]. With `keeps_lines`, a paste is taken as it is, and ctrl-j starts a line.
pub fn edit_lines(
    field: &mut tui_input::Input,
    event: &Terminal,
    most: usize,
    keeps_lines: bool,
) -> Result<(), String> {
    let new_line = KeyEvent::new(KeyCode::Char('j'), KeyModifiers::CONTROL);
    let added: String = match event {
        Terminal::Key(key) if keeps_lines && *key == new_line => "\n".into(),
        // Terminals paste a line break as a carriage return.
        Terminal::Paste(text) if keeps_lines && text.trim().contains(['\r', '\n']) => {
            text.replace("\r\n", "\n").replace('\r', "\n")
        }
        Terminal::Paste(text) => text
            .trim()
            .chars()
            .map(|c| if c.is_control() { ' ' } else { c })
            .collect(),
        _ => match to_input_request(event) {
            Some(InputRequest::InsertChar(c)) => c.into(),
            other => {
                other.and_then(|request| field.handle(request));
                return Ok(());
            }
        },
    };
    let (value, cursor, count) = (field.value(), field.cursor(), added.chars().count());
    let length = value.chars().count();
    if length + count > most {
        return Err(format!(
            "That is too long: the limit here is {most} characters."
        ));
    }
    // One character at a time would take time in proportion to the square of a paste's length.
    let at = if cursor == length {
        value.len()
    } else {
        value.chars().take(cursor).map(char::len_utf8).sum()
    };
    *field = tui_input::Input::new([&value[..at], &added, &value[at..]].concat())
        .with_cursor(cursor + count);
    Ok(())
}
