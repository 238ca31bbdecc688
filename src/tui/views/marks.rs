//! The marks and short words that stand beside a tool, resource or prompt.

use ratatui::style::Style;
use ratatui::text::Span;
use serde_json::Value;

use crate::engine::live::Ending;
use crate::evidence::List;
use crate::model::text::duration;
use crate::model::{Finding, Report, Severity, ToolState};
use crate::protocol::powers;
use crate::render::summary;
use crate::tui::state::{Row, Try};
use crate::tui::text::{self, ACCENT, BAD, GOOD, QUIET, plain, quiet, styled};

/// What it is, and for a tool what it does to the world.
pub fn kind(list: List, definition: &Value) -> (&'static str, Style) {
    let hints = &definition["annotations"];
    match list {
        List::Resources => ("resource", QUIET),
        List::Templates => ("template", QUIET),
        List::Prompts => ("prompt", QUIET),
        List::Tools if powers::is_read_only(definition) => ("read-only", GOOD),
        List::Tools if hints["destructiveHint"] == true || hints["readOnlyHint"] == true => {
            ("destructive", BAD)
        }
        List::Tools if hints["readOnlyHint"] == false => {
            ("writes", text::of_severity(Severity::Warning))
        }
        List::Tools => ("unmarked", QUIET),
    }
}

pub fn price(report: &Report, tool: &str) -> Option<String> {
    report
        .entries
        .mcp
        .as_ref()?
        .x402
        .as_ref()?
        .per_tool
        .get(tool)
        .map(summary::price)
}

/// Two columns: its gravest finding, or else whether it works.
pub fn state(
    report: &Report,
    located: &Located<'_>,
    row: Row,
    last: Option<&Try>,
    ticks: usize,
) -> Span<'static> {
    let gravest = located
        .of(report, row)
        .map(|finding| finding.severity)
        .min();
    let is_a_tool = matches!(
        row,
        Row::Item {
            list: List::Tools,
            ..
        }
    );
    let health = report.entries.health.as_ref().filter(|_| is_a_tool);
    let known = health
        .and_then(|health| health.tools.get(row.name(report)))
        .map(|tool| tool.state);
    match (
        known,
        last.map(|it| it.done.as_ref().map(|(outcome, _)| &outcome.ending)),
    ) {
        (_, Some(None)) => styled(&format!("{} ", text::spinner(ticks)), ACCENT),
        (Some(ToolState::Broken), _) => styled("✖ ", BAD),
        _ if let Some(severity) = gravest.filter(|severity| *severity < Severity::Info) => styled(
            &format!("{} ", severity.symbol()),
            text::of_severity(severity),
        ),
        (Some(ToolState::Working), _) | (None, Some(Some(Ending::Answered))) => styled("✔ ", GOOD),
        _ => plain("  "),
    }
}

/// How its last try went.
pub fn of_try(last: Option<&Try>) -> Option<Span<'static>> {
    let (outcome, _) = last?.done.as_ref()?;
    Some(match outcome.ending {
        Ending::Answered => quiet(&duration(outcome.elapsed_ms)),
        Ending::Error(_) => styled("error", BAD),
        Ending::Unanswered(_) => styled("no answer", BAD),
        Ending::Price(_) => quiet("paid"),
        Ending::Cancelled => quiet("cancelled"),
    })
}

/// The findings that have a location, in its order, so that a row's are found without reading them
/// all.
pub struct Located<'r>(Vec<(&'r str, &'r Finding)>);

impl<'r> Located<'r> {
    pub fn in_report(report: &'r Report) -> Self {
        let located = report
            .messages
            .iter()
            .filter_map(|finding| Some((finding.location.as_deref()?, finding)));
        let mut located: Vec<_> = located.collect();
        located.sort_by_key(|(location, _)| *location);
        Self(located)
    }

    pub fn of(&self, report: &Report, row: Row) -> impl Iterator<Item = &'r Finding> {
        let place = match row {
            Row::Item { list, .. } => format!("{}.{}", list.key(), row.name(report)),
            Row::Missing(_) => format!("card.skills.{}", row.name(report)),
        };
        let from = self
            .0
            .partition_point(|(location, _)| *location < place.as_str());
        let near = self.0[from..]
            .iter()
            .map_while(move |(location, finding)| Some((location.strip_prefix(&place)?, *finding)));
        near.filter(|(rest, _)| rest.is_empty() || rest.starts_with('.'))
            .map(|(_, finding)| finding)
    }
}
