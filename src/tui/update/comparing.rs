//! Compare. It keeps its place when it is left and opened again, and when a rerun changes it.

use crate::tui::keys::Action;
use crate::tui::state::{App, CompareScreen, Compared, Pane, Place};

pub fn show(app: &mut App, compared: Compared, is_since_last: bool) {
    let returns_to = match &app.compare {
        Some(open) if app.place == Place::Compare => open.returns_to,
        _ => app.place,
    };
    let is_the_same = |open: &&mut CompareScreen| {
        open.is_since_last == is_since_last
            && (is_since_last || open.compared.times == compared.times)
    };
    match app.compare.as_mut().filter(is_the_same) {
        Some(open) => {
            open.returns_to = returns_to;
            refresh(open, compared);
        }
        None => {
            app.compare = Some(CompareScreen {
                compared,
                shows_unchanged: false,
                returns_to,
                is_since_last,
                shows_the_fold: false,
                layout: None,
                pane: Pane {
                    is_in_detail: true,
                    ..Pane::default()
                },
            })
        }
    }
    app.place = Place::Compare;
}

/// Stays on the same change, if the newer comparison has it.
pub fn refresh(open: &mut CompareScreen, newer: Compared) {
    if open.compared.times == newer.times {
        return;
    }
    let chosen = open.compared.comparison.changes.get(open.pane.selected);
    let mut changes = newer.comparison.changes.iter();
    let same = changes.position(|change| chosen.is_some_and(|chosen| chosen.path == change.path));
    (open.pane.selected, open.layout, open.compared) = (same.unwrap_or(0), None, newer);
}

pub fn perform(app: &mut App, action: Action) {
    let Some(compare) = &mut app.compare else {
        return;
    };
    if action == Action::Unchanged {
        compare.shows_unchanged ^= true;
        // The fold is below the last change, which may be out of sight.
        (compare.layout, compare.shows_the_fold) = (None, compare.shows_unchanged);
        return;
    }
    let starts = compare
        .layout
        .as_ref()
        .map_or(&[][..], |(_, _, starts)| starts);
    let next = compare
        .pane
        .selected
        .saturating_add_signed(if action == Action::Next { 1 } else { -1 })
        .min(starts.len().saturating_sub(1));
    (compare.pane.selected, compare.pane.detail_scroll) = (
        next,
        starts.get(next).copied().filter(|_| next > 0).unwrap_or(0),
    );
}
