//! The explorer's live session, in a pseudo-terminal.

mod agents;
mod sdks;
mod session;

use crate::support::terminal::Terminal;

const ESCAPE: &str = "\x1b";

/// Opens an item by its name, through the palette.
fn open(terminal: &mut Terminal, name: &str, then: &str) {
    terminal.press(&format!("\x10try {name}"), &format!("Try {name}"));
    terminal.press("\r", then);
}

/// Calls a tool that may write, with its form as it is filled in.
fn call(terminal: &mut Terminal, name: &str, then: &str) {
    open(terminal, name, "enter send");
    terminal.press("\r", "Call it?");
    terminal.press("y", then);
}
