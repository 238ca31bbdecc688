//! Home: a row for each known server.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::Line;

use super::frames;
use crate::render::history::{age, trend};
use crate::rules::catalogue;
use crate::tui::state::{App, Entry, Progress};
use crate::tui::text::{self, ACCENT, BAD, PLAIN, QUIET, STRONG, column, plain, quiet, styled};

pub fn draw(frame: &mut Frame<'_>, area: Rect, app: &mut App) {
    let [list, below] = Layout::vertical([
        Constraint::Fill(1),
        Constraint::Length(if app.home.entries.is_empty() { 0 } else { 4 }),
    ])
    .areas(area);
    let filter = app.home.pane.filter.value().to_owned();
    let shown: Vec<&Entry> = app
        .home
        .entries
        .iter()
        .filter(|entry| entry.passes(&filter))
        .collect();
    let inner = frames::boxed(
        frame,
        list,
        "Servers",
        frames::tally(&app.home.pane, shown.len(), app.home.entries.len()),
        true,
    );
    let when_empty = match (app.home.is_loaded, app.home.entries.is_empty()) {
        (false, _) => "Looking for servers…",
        (_, true) => {
            "No server was found in your history or in your MCP clients' configs. Press n to enter \
             a URL or command, or quit and try `mcp-assay demo`."
        }
        _ => "No server matches the filter.",
    };
    let name_width = usize::from(inner.width).saturating_sub(48).clamp(12, 60);
    frames::rows(
        frame,
        inner,
        &mut app.home.pane,
        shown.len(),
        when_empty,
        |index| {
            let entry = shown[index];
            let mut line = Line::from_iter([
                plain(" "),
                column(
                    &entry.name,
                    name_width,
                    if entry.is_disabled { QUIET } else { PLAIN },
                ),
                plain(" "),
                column(entry.source, 15, QUIET),
            ]);
            line.extend(
                match (entry.progress, entry.snapshots.first(), &entry.target) {
                    (Progress::Running { judged, .. }, ..) => vec![styled(
                        &format!(
                            "{} {}",
                            text::spinner(app.ticks),
                            text::bar(judged, catalogue().len(), 20)
                        ),
                        ACCENT,
                    )],
                    (Progress::Queued, ..) => vec![quiet("queued")],
                    (_, Some(last), _) => {
                        let score = last.score.map_or("-".into(), |score| score.to_string());
                        let grade =
                            format!("{}{}", last.grade, if last.is_whole() { " " } else { "?" });
                        vec![
                            styled(
                                &grade,
                                text::of_grade(last.grade.parse().ok()).patch(STRONG),
                            ),
                            plain(&format!("{score:>4} ")),
                            column(&trend(&entry.snapshots, 10), 11, ACCENT),
                            quiet(&age(last.taken, app.now)),
                        ]
                    }
                    (_, _, Err(_)) => vec![styled("cannot be audited", BAD)],
                    _ => vec![quiet(if entry.is_disabled {
                        "disabled"
                    } else {
                        "not audited yet"
                    })],
                },
            );
            line
        },
    );
    if let Some(entry) = shown.get(app.home.pane.selected) {
        let inner = frames::boxed(
            frame,
            below,
            if entry.name == entry.address {
                "Address"
            } else {
                &entry.name
            },
            Line::default(),
            false,
        );
        let address = (!entry.address.is_empty()).then(|| plain(&format!(" {}", entry.address)));
        let lines = address.into_iter().chain(
            entry
                .target
                .as_ref()
                .err()
                .map(|error| styled(&format!(" {error}"), BAD)),
        );
        frames::scrolled(frame, inner, lines.map(Line::from).collect(), &mut 0);
    }
}
