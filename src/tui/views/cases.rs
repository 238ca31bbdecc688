//! Cases: the saved ones, and how each went last.

use std::collections::HashMap;

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Line;

use super::{frames, json};
use crate::model::json::{Loose, abridge};
use crate::model::text::{duration, some_of};
use crate::model::{CaseResult, Outcome, Report};
use crate::render::verdicts;
use crate::setup::cases::{Case, Expectation};
use crate::tui::state::App;
use crate::tui::text::{
    self, ACCENT, BAD, GOOD, PLAIN, column, fact, heading, plain, quiet, styled,
};

const NONE: &str = "There is no case yet. Try something in Tools, and S saves it as one. \
                    --cases FILE opens a file of them.";

pub fn draw(frame: &mut Frame<'_>, area: Rect, app: &mut App, report: &Report) {
    let listed = app
        .listed_cases()
        .map(|(file, cases)| (file.display().to_string(), cases.clone()));
    let ran = report.entries.cases.as_deref().unwrap_or_default();
    let (file, cases) = listed.unwrap_or_default();
    // A snapshot has the outcomes alone.
    let names: Vec<&str> = match cases.is_empty() {
        true => ran.iter().map(|result| result.name.as_str()).collect(),
        false => cases.iter().map(|case| case.name.as_str()).collect(),
    };
    if names.is_empty() {
        app.cases.pane.rows = 0;
        let inner = frames::boxed(frame, area, "Cases", Line::default(), true);
        return frames::note(frame, inner, NONE);
    }
    let results: HashMap<&str, &CaseResult> = ran
        .iter()
        .map(|result| (result.name.as_str(), result))
        .collect();
    let corner = match verdicts::cases(report) {
        _ if app.cases.running.is_some() || app.is_running() => {
            styled(&format!(" {} running ", text::spinner(app.ticks)), ACCENT)
        }
        Some(verdict) => styled(
            &format!(" {} ", verdict.text),
            verdict.severity.map_or(GOOD, text::of_severity),
        ),
        None => quiet(" not run yet "),
    };
    let pane = &mut app.cases.pane;
    let (list, detail) = frames::split(area, pane, 48);
    let title = if file.is_empty() {
        "Cases".into()
    } else {
        format!("Cases in {}", file.rsplit('/').next().unwrap_or_default())
    };
    let inner = frames::boxed(frame, list, &title, corner.into(), !pane.is_in_detail);
    let room = usize::from(inner.width).saturating_sub(13);
    frames::rows(frame, inner, pane, names.len(), "", |index| {
        let (mark, note) = match results.get(names[index]) {
            Some(result) if result.outcome == Outcome::Passed => {
                (styled(" ✔ ", GOOD), duration(result.duration_ms))
            }
            Some(result) if result.outcome == Outcome::Failed => {
                (styled(" ✖ ", BAD), duration(result.duration_ms))
            }
            _ => (quiet(" · "), "not run".into()),
        };
        Line::from_iter([
            mark,
            column(names[index], room, PLAIN),
            quiet(&format!("{note:>9}")),
        ])
    });

    let name = names.get(pane.selected).copied().unwrap_or_default();
    let mut lines = Vec::new();
    for wrong in results
        .get(name)
        .into_iter()
        .flat_map(|result| &result.mismatches)
    {
        lines.extend(fact("Expected", &wrong.expected));
        lines.extend([
            Line::from_iter([column("Got", 10, BAD), plain(&wrong.got)]),
            Line::default(),
        ]);
    }
    lines.extend(cases.get(pane.selected).into_iter().flat_map(describe));
    if let Some(file) = shlex::try_quote(&file).ok().filter(|_| !file.is_empty()) {
        let before = if report.entries.http.is_some() {
            ""
        } else {
            "-- "
        };
        lines.extend(fact(
            "In CI",
            &format!(
                "mcp-assay test --cases {file} {before}{}",
                report.entries.endpoint
            ),
        ));
    }
    frames::detail(frame, detail, pane, name, lines);
}

fn describe(case: &Case) -> Vec<Line<'static>> {
    let expect = &case.expect;
    let mut expected = vec![match expect.error {
        Some(true) => Expectation::Error.to_string(),
        Some(false) => "it is no error".into(),
        None => "it does not crash".into(),
    }];
    expected.extend(
        expect
            .contains
            .iter()
            .map(|text| Expectation::Contains(text.clone()).to_string()),
    );
    expected.extend(
        expect
            .matches
            .iter()
            .map(|pattern| format!("its text matches /{pattern}/")),
    );
    expected.extend(
        expect
            .json
            .iter()
            .map(|(pointer, value)| format!("{pointer} is {}", abridge(value, 300))),
    );
    expected.extend(
        expect
            .within_ms
            .map(|most| format!("it takes at most {}", duration(most))),
    );

    let mut lines = vec![plain(&format!("It {}.", case.subject)).into()];
    if case.arguments.members().next().is_some() {
        lines.extend(json::lines(&abridge(&case.arguments, 4_000), None));
    }
    lines.extend(heading("It passes if"));
    lines.extend(
        expected
            .iter()
            .take(100)
            .map(|said| plain(&format!("  {said}")).into()),
    );
    lines.push(Line::default());
    lines.extend(fact("Needs", &some_of(&case.variables, 10)));
    lines
}
