//! Two reports side by side, or stacked on a narrow screen, with the changed words picked out.

use std::time::Duration;

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Margin, Rect};
use ratatui::style::Modifier;
use ratatui::text::{Line, Span};
use similar::{ChangeTag, TextDiff};

use super::frames;
use crate::compare::Change;
use crate::model::text::plural;
use crate::render::comparison::{headline, severity_of, side};
use crate::tui::state::{App, CompareScreen};
use crate::tui::text::{self, BAD, GOOD, QUIET, STRONG, column, plain, quiet, styled};

const SIDE_BY_SIDE: u16 = 90;
const CHANGES_SHOWN: usize = 2000;

pub fn draw(frame: &mut Frame<'_>, area: Rect, app: &mut App) {
    let Some(screen) = &mut app.compare else {
        return;
    };
    let count = screen.compared.comparison.changes.len();
    let position = if count == 0 {
        Line::default()
    } else {
        quiet(&format!(" {} of {count} ", screen.pane.selected + 1)).into()
    };
    let inner = frames::boxed(
        frame,
        area,
        &headline(&screen.compared.comparison),
        position,
        true,
    )
    .inner(Margin::new(1, 0));
    let [header, body] =
        Layout::vertical([Constraint::Length(1), Constraint::Fill(1)]).areas(inner);
    let [before, after] = &screen.compared.times;
    frame.render_widget(
        Line::from_iter([
            column(
                &format!("- before, {before}"),
                usize::from(inner.width) / 2 + 1,
                QUIET,
            ),
            quiet(&format!("+ after, {after}")),
        ]),
        header,
    );
    let kept = screen
        .layout
        .take()
        .filter(|(width, ..)| *width == body.width);
    let is_new = kept.is_none();
    let layout = kept.unwrap_or_else(|| lay_out(screen, body.width));
    let (pane, (_, lines, starts)) = (&mut screen.pane, &layout);
    if std::mem::take(&mut screen.shows_the_fold) {
        let unchanged = screen.compared.comparison.unchanged.values();
        pane.detail_scroll = lines
            .len()
            .saturating_sub(unchanged.map(|names| names.len() + 1).sum());
    } else if is_new {
        // The lines have moved, so it is the chosen change that is kept in view.
        pane.detail_scroll = starts
            .get(pane.selected)
            .copied()
            .filter(|_| pane.selected > 0)
            .unwrap_or(0);
    }
    let last_scroll = lines.len().saturating_sub(body.height.into());
    (pane.detail_area, pane.detail_scroll) = (body, pane.detail_scroll.min(last_scroll));
    for ((index, line), row) in lines
        .iter()
        .enumerate()
        .skip(pane.detail_scroll)
        .zip(body.rows())
    {
        frame.render_widget(line, row);
        if starts.get(pane.selected) == Some(&index) {
            frame.buffer_mut().set_style(row, frames::selection());
        }
    }
    if pane.detail_scroll < last_scroll {
        frames::more_below(frame, area, " ↓ more ");
    }
    screen.layout = Some(layout);
}

fn lay_out(screen: &CompareScreen, width: u16) -> (u16, Vec<Line<'static>>, Vec<usize>) {
    let (comparison, columns) = (&screen.compared.comparison, usize::from(width));
    let mut lines: Vec<Line<'static>> = comparison
        .messages
        .iter()
        .flat_map(|note| text::wrap(quiet(&note.message).into(), columns))
        .collect();
    let mut starts = Vec::new();
    for change in comparison.changes.iter().take(CHANGES_SHOWN) {
        let severity = severity_of(change.kind);
        starts.push(lines.len());
        let kind = styled(
            &format!("{} {:<9}", severity.symbol(), change.kind),
            text::of_severity(severity),
        );
        lines.push(text::cut(
            Line::from_iter([
                kind,
                styled(&place_of(change), STRONG),
                quiet(&format!(" {}", change.verb())),
            ]),
            columns,
        ));
        let [before, after] = highlighted(change);
        if width < SIDE_BY_SIDE {
            lines.extend(
                [before, after]
                    .into_iter()
                    .flatten()
                    .flat_map(|line| text::wrap(line, columns)),
            );
            continue;
        }
        let half = columns / 2 - 1;
        let [left, right] =
            [before, after].map(|line| line.map(|line| text::wrap(line, half)).unwrap_or_default());
        for row in 0..left.len().max(right.len()) {
            let mut line = text::cut(
                left.get(row).cloned().map(trim_end).unwrap_or_default(),
                half,
            );
            line.push_span(quiet(&format!(
                "{:>pad$}",
                "│",
                pad = half + 1 - line.width()
            )));
            line.extend(right.get(row).cloned().unwrap_or_default().spans);
            lines.push(line);
        }
    }
    lines.extend((comparison.changes.len() > CHANGES_SHOWN).then(|| {
        quiet(&format!(
            "and {} more; `mcp-assay compare` prints them all",
            comparison.changes.len() - CHANGES_SHOWN
        ))
        .into()
    }));
    for (list, names) in &comparison.unchanged {
        lines.push(
            quiet(&format!(
                "{} {} unchanged",
                if screen.shows_unchanged { "▾" } else { "▸" },
                plural(names.len(), in_words(list).trim_end_matches('s'))
            ))
            .into(),
        );
        lines.extend(
            names
                .iter()
                .filter(|_| screen.shows_unchanged)
                .map(|name| text::cut(plain(&format!("    {name}")).into(), columns)),
        );
    }
    (width, lines, starts)
}

/// Its path, with our own keys in words. Names and keys that the server chose stay as they are.
fn place_of(change: &Change) -> String {
    let is_ours = |depth: usize| match change.keys.first().map(String::as_str) {
        Some("oauth" | "signature" | "reputation" | "erc8004") => depth <= 1,
        _ => depth == 0,
    };
    let key = |(depth, key): (usize, &String)| {
        if is_ours(depth) {
            in_words(key)
        } else {
            key.clone()
        }
    };
    Vec::from_iter(change.keys.iter().enumerate().map(key)).join(" › ")
}

fn in_words(key: &str) -> String {
    crate::model::text::words(key).join(" ")
}

fn trim_end(mut line: Line<'static>) -> Line<'static> {
    if let Some(last) = line.spans.last_mut() {
        last.content = last.content.trim_end().to_owned().into();
    }
    line
}

/// Each side's line. Changed words are underlined as well as coloured, so that they show without
/// colour.
fn highlighted(change: &Change) -> [Option<Line<'static>>; 2] {
    let (before, after) = (side(&change.before), side(&change.after));
    let (old, new) = (words(&before), words(&after));
    let diff = TextDiff::configure()
        .timeout(Duration::from_millis(20))
        .diff_slices(&old, &new);
    let is_replacement = !change.before.is_null() && !change.after.is_null();
    [
        ("  - ", ChangeTag::Delete, BAD, &change.before),
        ("  + ", ChangeTag::Insert, GOOD, &change.after),
    ]
    .map(|(sign, own, colour, value)| {
        let marked = if is_replacement {
            colour.add_modifier(Modifier::BOLD | Modifier::UNDERLINED)
        } else {
            colour
        };
        let words: Vec<_> = diff
            .iter_all_changes()
            .filter(|word| word.tag() == own || word.tag() == ChangeTag::Equal)
            .collect();
        let runs = words.chunk_by(|a, b| a.tag() == b.tag());
        let spans = runs.map(|run| {
            styled(
                &run.iter().map(|word| word.value()).collect::<String>(),
                if run[0].tag() == own {
                    marked
                } else {
                    text::PLAIN
                },
            )
        });
        (!value.is_null()).then(|| {
            [plain(&sign[..2]), styled(&sign[2..], colour)]
                .into_iter()
                .chain(spans)
                .collect::<Vec<Span<'static>>>()
                .into()
        })
    })
}

fn words(text: &str) -> Vec<&str> {
    unicode_segmentation::UnicodeSegmentation::split_word_bounds(text).collect()
}
