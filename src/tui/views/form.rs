//! A form: a row for each field, and below them all that there is to say of the one in focus.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};
use serde_json::Value;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::frames;
use crate::model::json::{Loose, equivalent};
use crate::model::text::{clip, plural};
use crate::secrets::argument::is_secret;
use crate::tui::form::{Field, Form, Kind};
use crate::tui::text::{
    self, ACCENT, BAD, PLAIN, QUIET, SELECTED, STRONG, column, plain, quiet, styled,
};

/// Of the lines about the field in focus.
const MOST_BELOW: usize = 3;

/// The rows that it would like.
pub fn height(form: &Form, width: u16, has_the_keys: bool) -> usize {
    let rows = match form.is_json {
        true => (form.input.value().len() + 3).div_ceil(usize::from(width).max(1)) + 1,
        false => form.fields.len().max(1),
    };
    // The room below is kept whether it is used or not, so that nothing jumps.
    rows + if has_the_keys { MOST_BELOW } else { 0 }
}

/// Returns where the rows are.
pub fn draw(frame: &mut Frame<'_>, area: Rect, form: &mut Form, has_the_keys: bool) -> Rect {
    let width = usize::from(area.width);
    let room_below = if has_the_keys {
        MOST_BELOW.min(usize::from(area.height) / 2)
    } else {
        0
    };
    let room_below =
        room_below.max(usize::from(area.height).saturating_sub(height(form, area.width, false)));
    let [rows, below] =
        Layout::vertical([Constraint::Fill(1), Constraint::Length(room_below as u16)]).areas(area);
    let mut is_cut = false;
    if form.is_json {
        let whole = frames::field(&form.input, width * usize::from(rows.height) * 3 / 4);
        frames::scrolled(frame, rows, vec![whole], &mut 0);
    } else if form.fields.is_empty() {
        frame.render_widget(quiet("It takes no arguments."), rows);
    } else {
        let height = usize::from(rows.height).max(1);
        let lowest = form.fields.len().saturating_sub(height);
        form.scroll = form
            .scroll
            .min(lowest)
            .clamp((form.focus + 1).saturating_sub(height), form.focus);
        if !has_the_keys {
            form.scroll = 0;
        }
        let labelled = form
            .fields
            .iter()
            .filter(|field| !matches!(field.kind, Kind::Tick(_)));
        let labels = labelled
            .map(|field| 2 * field.depth + field.label.width() + 3)
            .max()
            .unwrap_or(0);
        for (index, place) in (form.scroll..form.fields.len()).zip(rows.rows()) {
            let is_focused = has_the_keys && index == form.focus;
            let mut line = row(
                form,
                &form.fields[index],
                is_focused,
                labels.min(width * 2 / 5),
                width,
            );
            is_cut |= is_focused && line.width() > width;
            let hidden = form.fields.len() - index - 1;
            if place.bottom() == rows.bottom() && hidden > 0 && !is_focused {
                line = quiet(&format!("↓ {} more", hidden + 1)).into();
            }
            frame.render_widget(text::cut(line, width), place);
        }
    }
    if has_the_keys {
        let mut lines = Vec::from_iter(
            about(form, is_cut, width)
                .into_iter()
                .flat_map(|line| text::wrap(line, width)),
        );
        if lines.len() < room_below {
            lines.insert(0, Line::default());
        }
        frames::scrolled(frame, below, lines, &mut 0);
    }
    rows
}

fn row(form: &Form, field: &Field, is_focused: bool, labels: usize, width: usize) -> Line<'static> {
    let value = form.value.pointer(&field.pointer);
    let (indent, style) = (
        "  ".repeat(field.depth),
        if is_focused {
            ACCENT.patch(STRONG)
        } else {
            PLAIN
        },
    );
    if let Kind::Tick(option) = &field.kind {
        let is_ticked = value.is_some_and(|list| list.items().contains(option));
        let mark = styled(
            if is_ticked { "[x]" } else { "[ ]" },
            if is_focused { SELECTED } else { PLAIN },
        );
        return Line::from_iter([
            plain(&indent),
            mark,
            styled(&format!(" {}", clip(&field.label, 200)), style),
        ]);
    }
    let star = if field.is_required { "*" } else { "" };
    let label = column(
        &format!("{indent}{}{star}", field.label),
        labels.saturating_sub(1),
        style,
    );
    let mut line = Line::from_iter([label, plain(" ")]);
    let room = width.saturating_sub(labels);
    let heading = |text: &str| vec![styled(text, if is_focused { SELECTED } else { QUIET })];
    line.extend(match &field.kind {
        _ if is_focused && field.kind.is_typed() => typed(form, field, room),
        Kind::Choice(options) => choice(options, value, is_focused, room),
        Kind::Group { .. } | Kind::List if value.is_none_or(Value::is_null) => heading("left out"),
        Kind::Group { shapes: 1, .. } => heading("{…}"),
        Kind::Group { shape, shapes } => heading(&format!("‹ shape {} of {shapes} ›", shape + 1)),
        Kind::List => heading(&plural(value.map_or(0, |list| list.items().len()), "item")),
        Kind::Several => heading(&format!(
            "{} ticked",
            value.map_or(0, |list| list.items().len())
        )),
        _ if value.is_none() => vec![quiet("–")],
        _ if is_secret(&field.label, value.map_or("", Loose::text)) => vec![plain("••••••••")],
        _ => vec![plain(&clip(&form.text_of(field), room))],
    });
    // What is said of the fields lines up, unless a value is in the way.
    let gap = (labels + room.min(60) * 2 / 5)
        .saturating_sub(line.width())
        .max(2);
    let beside = match (&field.problem, field.hint.as_str()) {
        (Some(problem), _) => styled(&format!("✖ {problem}"), BAD),
        (None, "") => quiet(&clip(field.about.lines().next().unwrap_or_default(), width)),
        (None, hint) if field.about.is_empty() => quiet(hint),
        (None, hint) => quiet(&format!(
            "{hint}. {}",
            clip(field.about.lines().next().unwrap_or_default(), width)
        )),
    };
    let has_room = line.width() + gap + 6 <= width;
    if !beside.content.is_empty() && (has_room || is_focused) {
        let gap = if field.problem.is_some() { 2 } else { gap };
        line.extend([plain(&" ".repeat(gap)), beside]);
    } else if field.problem.is_some() {
        line = text::cut(line, width.saturating_sub(2)) + styled(" ✖", BAD);
    }
    line
}

/// As much of the text around the cursor as fits.
fn typed(form: &Form, field: &Field, room: usize) -> Vec<Span<'static>> {
    let (text, cursor) = (form.input.value(), form.input.cursor());
    let hidden = is_secret(&field.label, text).then(|| "•".repeat(text.chars().count()));
    let text = hidden.as_deref().unwrap_or(text);
    if form.is_selected {
        return vec![styled(&clip(text, room), SELECTED)];
    }
    let at = text
        .char_indices()
        .nth(cursor)
        .map_or(text.len(), |(at, _)| at);
    let mut left = room.saturating_sub(4);
    // A hidden character is spelled out, and so is wide.
    let fits = |(_, c): &(usize, char)| {
        left.checked_sub(c.width().unwrap_or(2))
            .map(|rest| left = rest)
            .is_some()
    };
    let start = text[..at]
        .char_indices()
        .rev()
        .take_while(fits)
        .last()
        .map_or(at, |(start, _)| start);
    let mut after = text[at..].chars();
    let under = after.next().unwrap_or(' ').to_string();
    vec![
        quiet(if start > 0 { "…" } else { "" }),
        plain(&text[start..at]),
        styled(&under, SELECTED),
        plain(&clip(after.as_str(), room)),
    ]
}

fn choice(
    options: &[(String, Value)],
    value: Option<&Value>,
    is_focused: bool,
    room: usize,
) -> Vec<Span<'static>> {
    let chosen = options
        .iter()
        .position(|(_, option)| value.is_some_and(|it| equivalent(it, option)));
    let label = match (chosen, value) {
        (Some(at), _) => clip(&options[at].0, room).into_owned(),
        (None, Some(other)) => clip(&other.to_string(), room).into_owned(),
        (None, None) => "–".into(),
    };
    if !is_focused {
        return vec![styled(&label, if value.is_some() { PLAIN } else { QUIET })];
    }
    let all_fit = options
        .iter()
        .map(|(label, _)| label.width() + 2)
        .sum::<usize>()
        + 6
        <= room;
    let mut spans = vec![styled("‹ ", ACCENT)];
    if chosen.is_none() || !all_fit {
        spans.extend([styled(&label, SELECTED), plain("  ")]);
    }
    for (at, (label, _)) in options.iter().enumerate().filter(|_| all_fit) {
        spans.extend([
            styled(label, if chosen == Some(at) { SELECTED } else { PLAIN }),
            plain("  "),
        ]);
    }
    spans.pop();
    spans.push(styled(" ›", ACCENT));
    spans.extend((!all_fit).then(|| quiet(&format!(" of {}", options.len()))));
    spans
}

/// `is_cut` if its own row could not hold all of it.
fn about(form: &Form, is_cut: bool, width: usize) -> Vec<Line<'static>> {
    let mut lines = Vec::from_iter(
        form.problem
            .iter()
            .map(|problem| styled(&format!("✖ {problem}"), BAD).into()),
    );
    let Some(field) = form.focused() else {
        return lines;
    };
    if let Some(problem) = field.problem.as_ref().filter(|_| is_cut) {
        lines.push(styled(&format!("✖ {problem}"), BAD).into());
    }
    if !form.suggestions.is_empty() {
        let at = form
            .suggestions
            .iter()
            .position(|known| known == form.input.value());
        let mut line = Line::from(styled("tab ", ACCENT.patch(STRONG)));
        for (index, suggestion) in form
            .suggestions
            .iter()
            .enumerate()
            .skip(at.unwrap_or(0).saturating_sub(1))
        {
            let style = if at == Some(index) { SELECTED } else { PLAIN };
            line.extend([styled(&clip(suggestion, 80), style), plain("  ")]);
        }
        lines.push(text::cut(line, width));
    }
    if is_cut || field.problem.is_some() || field.about.contains('\n') {
        let said = [field.hint.as_str(), &field.about]
            .into_iter()
            .filter(|part| !part.is_empty());
        let words = Vec::from_iter(said).join(". ");
        lines.push(quiet(&Vec::from_iter(words.split_whitespace()).join(" ")).into());
    }
    lines
}
