//! A conversation with an A2A agent, and each state that its task went through.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Margin, Rect};
use ratatui::text::Line;

use super::frames;
use crate::engine::live::Utterance;
use crate::model::{Report, Severity};
use crate::protocol::a2a::message::waits;
use crate::tui::state::{App, Turn};
use crate::tui::text::{self, ACCENT, BAD, GOOD, QUIET, STRONG, paragraphs, plain, quiet, styled};

pub fn draw(frame: &mut Frame<'_>, area: Rect, app: &mut App, report: &Report) {
    let chat = &mut app.agent.chat;
    let [above, below] = Layout::vertical([Constraint::Fill(1), Constraint::Length(4)]).areas(area);
    let corner = match chat.waiting_since {
        Some(since) => {
            let seconds = app.now.duration_since(since).as_secs_f64().max(0.0);
            styled(
                &format!(" {} {seconds:.1} s ", text::spinner(app.ticks)),
                ACCENT,
            )
        }
        None if chat.thread.task.is_some() => styled(
            " its task waits for you ",
            text::of_severity(Severity::Warning),
        ),
        None => plain(""),
    };
    let name = report
        .entries
        .a2a
        .as_ref()
        .and_then(|agent| agent.agent_name.as_deref());
    let title = format!("Conversation with {}", name.unwrap_or("the agent"));
    let inner = frames::boxed(frame, above, &title, corner.into(), false).inner(Margin::new(1, 0));
    chat.pane.detail_area = inner;

    // From the end, and only as far back as is in view.
    let (height, mut lines) = (usize::from(inner.height), Vec::new());
    for turn in chat.turns.iter().rev() {
        if lines.len() >= height.saturating_add(chat.pane.detail_scroll) {
            break;
        }
        let wrapped = of_turn(turn)
            .into_iter()
            .flat_map(|line| text::wrap(line, inner.width.into()));
        lines.extend(Vec::from_iter(wrapped).into_iter().rev());
    }
    chat.pane.detail_scroll = chat
        .pane
        .detail_scroll
        .min(lines.len().saturating_sub(height));
    let in_view = Vec::from_iter(lines.into_iter().skip(chat.pane.detail_scroll).take(height));
    for (line, place) in in_view.into_iter().rev().zip(inner.rows()) {
        frame.render_widget(line, place);
    }
    if chat.turns.is_empty() {
        frame.render_widget(quiet("Type a message. It may start real work."), inner);
    }
    frames::more_below(
        frame,
        above,
        if chat.pane.detail_scroll > 0 {
            " ↓ more "
        } else {
            ""
        },
    );

    let inner =
        frames::boxed(frame, below, "Message", Line::default(), true).inner(Margin::new(1, 0));
    let typed = frames::field(&chat.input, usize::from(inner.width) * 5 / 4);
    frames::scrolled(frame, inner, vec![typed], &mut 0);
}

fn of_turn(turn: &Turn) -> Vec<Line<'static>> {
    let under = |label: Line<'static>, said: &str| {
        let indented =
            paragraphs(said).map(|line| [plain("  ")].into_iter().chain(line.spans).collect());
        [label].into_iter().chain(indented).collect()
    };
    match turn {
        Turn::Ours(said) => under(styled("You", ACCENT.patch(STRONG)).into(), said),
        Turn::Theirs(Utterance::Said(said)) => under(styled("Agent", STRONG).into(), said),
        Turn::Theirs(Utterance::Artifact { name, text, .. }) => under(
            Line::from_iter([styled("Artifact ", STRONG), plain(name)]),
            text,
        ),
        Turn::Theirs(Utterance::State(state)) => {
            let style = match state.as_str() {
                "completed" => GOOD,
                "failed" | "rejected" => BAD,
                state if waits(state) => text::of_severity(Severity::Warning),
                _ => QUIET,
            };
            vec![styled(&format!("● task {state}"), style).into()]
        }
        Turn::Theirs(Utterance::Failed(cause)) => vec![styled(&format!("✖ {cause}"), BAD).into()],
        Turn::Theirs(Utterance::Thread(_) | Utterance::Done) => Vec::new(),
    }
}
