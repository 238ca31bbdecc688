//! The boxes that every screen is built from.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::Line;
use ratatui::widgets::{Block, BorderType, Paragraph};

use crate::tui::state::Pane;
use crate::tui::text::{self, ACCENT, QUIET, SELECTED, STRONG, plain, quiet, styled};

/// From this width a list and its detail sit side by side.
pub const WIDE: u16 = 110;

/// Draws a titled box, and returns the room inside it.
pub fn boxed(
    frame: &mut Frame<'_>,
    area: Rect,
    title: &str,
    corner: Line<'static>,
    is_focused: bool,
) -> Rect {
    let room = usize::from(area.width).saturating_sub(corner.width() + 6);
    let title = text::cut(styled(&format!(" {title} "), STRONG).into(), room);
    let block = Block::bordered()
        .border_type(BorderType::Rounded)
        .border_style(if is_focused { ACCENT } else { QUIET });
    let block = block
        .title_style(
            text::PLAIN
                .remove_modifier(QUIET.add_modifier)
                .fg(ratatui::style::Color::Reset),
        )
        .title(title)
        .title(corner.right_aligned());
    let inner = block.inner(area);
    frame.render_widget(block, area);
    inner
}

/// The areas of a list and of its detail. On a narrow screen, a detail that has the keys has all
/// the room.
pub fn split(area: Rect, pane: &mut Pane, list_share: u16) -> (Rect, Rect) {
    split_from(area, pane, list_share, WIDE)
}

/// The same, for a list that is narrow enough to sit beside its detail from `wide` columns on.
pub fn split_from(area: Rect, pane: &mut Pane, list_share: u16, wide: u16) -> (Rect, Rect) {
    (pane.list_area, pane.detail_area) = (Rect::ZERO, Rect::ZERO);
    let [list, detail] = match () {
        () if pane.is_in_detail && area.width < WIDE => [Rect::ZERO, area],
        () if area.width >= wide => {
            Layout::horizontal([Constraint::Percentage(list_share), Constraint::Fill(1)])
                .areas(area)
        }
        () => Layout::vertical([Constraint::Percentage(50), Constraint::Fill(1)]).areas(area),
    };
    (list, detail)
}

/// Makes only the rows in view, so a list of any length costs the same.
pub fn rows(
    frame: &mut Frame<'_>,
    area: Rect,
    pane: &mut Pane,
    count: usize,
    when_empty: &str,
    row: impl Fn(usize) -> Line<'static>,
) {
    if count == 0 {
        pane.window(0, area);
        return note(frame, area, when_empty);
    }
    if area.is_empty() {
        return;
    }
    let window = pane.window(count, area);
    if window.end < count {
        // On the box's lower edge.
        let edge = Rect {
            x: area.x + 1,
            y: area.bottom(),
            width: area.width - 1,
            height: 1,
        };
        frame.render_widget(
            quiet(&format!(" ↓ {} more ", count - window.end)),
            edge.intersection(frame.area()),
        );
    }
    for (index, place) in window.zip(area.rows()) {
        frame.render_widget(text::cut(row(index), area.width.into()), place);
        if index == pane.selected {
            frame.buffer_mut().set_style(place, selection());
        }
    }
}

/// One plain bar, whatever colours the row had.
pub fn selection() -> ratatui::style::Style {
    SELECTED
        .fg(ratatui::style::Color::Reset)
        .remove_modifier(QUIET.add_modifier)
}

pub fn note(frame: &mut Frame<'_>, area: Rect, note: &str) {
    scrolled(
        frame,
        area,
        vec![text::quiet(&format!(" {note}")).into()],
        &mut 0,
    );
}

/// Wraps and draws lines from `scroll` on, and says whether more follow.
pub fn scrolled(
    frame: &mut Frame<'_>,
    area: Rect,
    lines: Vec<Line<'static>>,
    scroll: &mut usize,
) -> bool {
    let wrapped: Vec<Line<'static>> = lines
        .into_iter()
        .flat_map(|line| text::wrap(line, area.width.into()))
        .collect();
    let last_scroll = wrapped.len().saturating_sub(area.height.into());
    *scroll = (*scroll).min(last_scroll);
    frame.render_widget(
        Paragraph::new(
            wrapped
                .into_iter()
                .skip(*scroll)
                .take(area.height.into())
                .collect::<Vec<_>>(),
        ),
        area,
    );
    *scroll < last_scroll
}

pub fn detail(
    frame: &mut Frame<'_>,
    area: Rect,
    pane: &mut Pane,
    title: &str,
    lines: Vec<Line<'static>>,
) {
    pane.detail_area = boxed(frame, area, title, Line::default(), pane.is_in_detail)
        .inner(ratatui::layout::Margin::new(1, 0));
    if scrolled(frame, pane.detail_area, lines, &mut pane.detail_scroll) {
        more_below(
            frame,
            area,
            if pane.is_in_detail {
                " ↓ more "
            } else {
                " tab for more "
            },
        );
    }
}

pub fn more_below(frame: &mut Frame<'_>, area: Rect, label: &str) {
    if let Some(edge) = area
        .inner(ratatui::layout::Margin::new(2, 0))
        .rows()
        .next_back()
    {
        frame.render_widget(Line::from(text::quiet(label)).right_aligned(), edge);
    }
}

/// A list's count for its corner: "12", or "/tide 3 of 12" under a filter.
pub fn tally(pane: &Pane, shown: usize, total: usize) -> Line<'static> {
    match pane.filter.value() {
        "" if shown == total => text::quiet(&format!(" {total} ")).into(),
        "" => text::quiet(&format!(" {shown} of {total} ")).into(),
        filter => styled(
            &format!(
                " /{} {shown} of {total} ",
                crate::model::text::clip(filter, 16)
            ),
            ACCENT,
        )
        .into(),
    }
}

/// `right` always shows, and `left` gets what remains.
pub fn both_ends(frame: &mut Frame<'_>, area: Rect, left: Line<'static>, right: Line<'static>) {
    let right = text::cut(right, area.width.into());
    let room = usize::from(area.width).saturating_sub(right.width() + 1);
    frame.render_widget(text::cut(left, room), area);
    frame.render_widget(right.right_aligned(), area);
}

/// Wrapped to at most `most` lines. Where that leaves some out, the last ones are cut instead.
pub fn fitted(lines: Vec<Line<'static>>, width: usize, most: usize) -> Vec<Line<'static>> {
    let (count, mut kept) = (lines.len(), Vec::new());
    for (index, line) in lines.into_iter().take(most).enumerate() {
        // Each of the later ones is owed a line.
        let room = most.saturating_sub(kept.len() + count - index - 1).max(1);
        let mut wrapped = text::wrap(line, width);
        let rest = wrapped.split_off(wrapped.len().min(room) - 1);
        let last = text::cut(
            rest.into_iter().flat_map(|line| line.spans).collect(),
            width,
        );
        kept.extend(wrapped.into_iter().chain([last]));
    }
    kept
}

/// At most `room` characters around the cursor. The cursor is drawn as a cell, so that a long value
/// can wrap.
pub fn field(input: &tui_input::Input, room: usize) -> Line<'static> {
    let (cursor, length) = (input.cursor(), input.value().chars().count());
    let first = cursor
        .saturating_sub(room / 2)
        .min(length.saturating_sub(room));
    let mut characters = input.value().chars().skip(first).take(room);
    let before: String = characters.by_ref().take(cursor - first).collect();
    let under = characters.next().unwrap_or(' ').to_string();
    let left_out = |count: usize| {
        quiet(&if count == 0 {
            String::new()
        } else {
            format!("({count} more)")
        })
    };
    Line::from_iter([
        styled("› ", ACCENT),
        left_out(first),
        plain(&before),
        styled(&under, SELECTED),
        plain(&characters.collect::<String>()),
        left_out(length.saturating_sub(first + room)),
    ])
}
