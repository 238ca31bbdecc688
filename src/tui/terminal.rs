//! Takes over the terminal, and gives it back however we leave.

use std::io::{self, BufWriter, Stdout, stdout};
use std::time::Duration;

use crossterm::event::{
    self, DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste, EnableMouseCapture,
    Event,
};
use crossterm::terminal::{
    EnterAlternateScreen, LeaveAlternateScreen, disable_raw_mode, enable_raw_mode,
};
use crossterm::{cursor, execute};
use ratatui::Terminal;
use ratatui::backend::CrosstermBackend;
use ratatui::style::Color;
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};
use tokio::sync::oneshot;

use super::state::App;

pub struct Screen {
    terminal: Terminal<CrosstermBackend<BufWriter<Stdout>>>,
}

pub fn has_colour() -> bool {
    std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

impl Screen {
    pub fn enter(mouse: bool) -> io::Result<Self> {
        let (print_the_panic, drawing_thread) =
            (std::panic::take_hook(), std::thread::current().id());
        std::panic::set_hook(Box::new(move |panic| {
            // A layer's panic is caught, and the explorer carries on. Printing it would spoil the
            // screen.
            if std::thread::current().id() == drawing_thread {
                restore();
                print_the_panic(panic);
            }
        }));
        let terminal = Terminal::new(CrosstermBackend::new(BufWriter::with_capacity(
            1 << 16,
            stdout(),
        )))?;
        let screen = Self { terminal };
        crate::signals::before_a_forced_exit(restore);
        take_over(mouse)?;
        Ok(screen)
    }

    /// Gives the terminal back for a while, to another program.
    pub fn leave(&self) {
        restore();
    }

    pub fn resume(&mut self, mouse: bool) -> io::Result<()> {
        take_over(mouse)?;
        // This makes it forget the last frame, and draw all of the next.
        let size = self.terminal.size()?;
        self.terminal.resize(size.into())
    }

    pub fn draw(&mut self, app: &mut App) -> io::Result<()> {
        let drawn = self.terminal.draw(|frame| {
            super::views::draw(frame, app);
            frame
                .buffer_mut()
                .content
                .iter_mut()
                .filter(|_| !app.has_colour)
                .for_each(|cell| (cell.fg, cell.bg) = (Color::Reset, Color::Reset));
        });
        drawn.map(drop)
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        restore();
    }
}

/// Keys, pastes and the mouse, until the terminal fails or this is dropped.
pub struct Keyboard {
    pub events: UnboundedReceiver<Event>,
    /// Closes when the reader has let go of the terminal.
    reading: oneshot::Receiver<()>,
}

impl Keyboard {
    pub fn read() -> Self {
        /// How soon the reader notices that it is no longer wanted.
        const PATIENCE: Duration = Duration::from_millis(100);
        let ((sender, events), (is_reading, reading)) = (unbounded_channel(), oneshot::channel());
        std::thread::spawn(move || -> io::Result<()> {
            let _is_reading = is_reading;
            while !sender.is_closed() {
                if event::poll(PATIENCE)? {
                    _ = sender.send(event::read()?);
                }
            }
            Ok(())
        });
        Self { events, reading }
    }

    /// Returns once no key can be taken from another program.
    pub async fn stop(&mut self) {
        self.events.close();
        _ = (&mut self.reading).await;
    }
}

fn take_over(mouse: bool) -> io::Result<()> {
    enable_raw_mode()?;
    execute!(stdout(), EnterAlternateScreen, EnableBracketedPaste)?;
    capture_mouse(mouse)
}

pub fn capture_mouse(on: bool) -> io::Result<()> {
    if on {
        execute!(stdout(), EnableMouseCapture)
    } else {
        execute!(stdout(), DisableMouseCapture)
    }
}

/// OSC 52, which crosses SSH. The terminal does not say whether it took the text.
pub fn copy(text: &str) -> io::Result<()> {
    execute!(
        stdout(),
        crossterm::clipboard::CopyToClipboard::to_clipboard_from(text)
    )
}

fn restore() {
    if crossterm::terminal::is_raw_mode_enabled().unwrap_or(true) {
        _ = execute!(
            stdout(),
            DisableMouseCapture,
            DisableBracketedPaste,
            LeaveAlternateScreen,
            cursor::Show
        );
        _ = disable_raw_mode();
    }
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use std::io::Read;

    use portable_pty::{CommandBuilder, PtySize, native_pty_system};

    /// It runs itself again in a pseudo-terminal, and panics there.
    #[test]
    fn a_panic_restores_the_terminal_and_is_then_readable() {
        if std::env::var_os("PANIC_ON_SCREEN").is_some() {
            let _screen = super::Screen::enter(true).unwrap();
            panic!("the planted panic");
        }
        let pair = native_pty_system().openpty(PtySize::default()).unwrap();
        let modes = || format!("{:?}", pair.master.get_termios().unwrap().local_flags);
        let (before, mut command) = (
            modes(),
            CommandBuilder::new(std::env::current_exe().unwrap()),
        );
        command.args([
            "--exact",
            "--nocapture",
            std::thread::current().name().unwrap(),
        ]);
        command.env("PANIC_ON_SCREEN", "1");
        command.env("RUST_BACKTRACE", "0");
        let mut child = pair.slave.spawn_command(command).unwrap();
        drop(pair.slave);
        let (mut output, mut parser) = (Vec::new(), vt100::Parser::default());
        _ = pair
            .master
            .try_clone_reader()
            .unwrap()
            .read_to_end(&mut output);
        parser.process(&output);
        let screen = parser.screen();
        assert!(
            String::from_utf8_lossy(&output).contains("\x1b[?1049h")
                && !child.wait().unwrap().success()
        );
        assert!(
            !screen.alternate_screen() && screen.contents().contains("the planted panic"),
            "{}",
            screen.contents()
        );
        assert_eq!(
            (screen.mouse_protocol_mode(), modes()),
            (vt100::MouseProtocolMode::None, before)
        );
    }
}
