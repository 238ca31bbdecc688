//! Tools: the card's skills beside the server's tools, then its resources and prompts.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};
use serde_json::Value;

use super::marks::Located;
use super::{findings, frames, json, marks};
use crate::evidence::List;
use crate::model::json::Loose;
use crate::model::text::clip;
use crate::model::{Report, ToolHealth, ToolState};
use crate::protocol::coverage::declared_name;
use crate::protocol::tool;
use crate::render::summary;
use crate::tui::state::{App, Row};
use crate::tui::text::{
    ACCENT, BAD, GOOD, PLAIN, QUIET, STRONG, column, heading, paragraphs, plain, quiet, styled,
};

pub fn draw(frame: &mut Frame<'_>, area: Rect, app: &mut App, report: &Report) {
    let when_empty = match () {
        () if !app.tools.pane.filter.value().is_empty() => "Nothing matches the filter.",
        () if app.is_running() => "Waiting for the lists…",
        () if !report.has_mcp() && report.entries.a2a.is_some() => {
            "This agent serves no MCP here. 8 shows its skills, and talks to it."
        }
        () => "No tool, resource or prompt was listed.",
    };
    let is_snapshot = app
        .session
        .as_ref()
        .is_some_and(|session| session.is_snapshot);
    let (workbench, ticks) = (&app.workbench, app.ticks);
    let (tab, located) = (&mut app.tools, Located::in_report(report));
    tab.rows(report);
    let rows = tab.rows.as_deref().unwrap_or_default();
    let (list, detail) = frames::split(area, &mut tab.pane, 48);
    let coverage = report
        .entries
        .coverage
        .as_ref()
        .filter(|coverage| coverage.source.is_some());
    let total = report.entries.mcp.as_ref().map_or(0, |mcp| {
        mcp.tools.len() + mcp.resources.len() + mcp.resource_templates.len() + mcp.prompts.len()
    });
    let corner = frames::tally(
        &tab.pane,
        rows.len(),
        total + coverage.map_or(0, |coverage| coverage.missing.len()),
    );
    let inner = frames::boxed(
        frame,
        list,
        "Tools, resources and prompts",
        corner,
        !tab.pane.is_in_detail,
    );
    let has_prices = report
        .entries
        .mcp
        .as_ref()
        .is_some_and(|mcp| mcp.x402.is_some());
    let room = usize::from(inner.width).saturating_sub(if has_prices { 28 } else { 26 });
    let (skill_width, name_width) = if coverage.is_some() {
        ((room / 2).saturating_sub(1), (room / 2).saturating_sub(1))
    } else {
        (0, room)
    };
    let [header, inner] = Layout::vertical([
        Constraint::Length(u16::from(coverage.is_some())),
        Constraint::Fill(1),
    ])
    .areas(inner);
    frame.render_widget(
        Line::from_iter([
            plain(" "),
            column("On the card", skill_width + 3, QUIET),
            quiet("Served"),
        ]),
        header,
    );
    frames::rows(
        frame,
        inner,
        &mut tab.pane,
        rows.len(),
        when_empty,
        |index| {
            let row = rows[index];
            let (skill, link) = match row {
                Row::Item {
                    pair: Some(pair), ..
                } => (
                    coverage
                        .and_then(|coverage| coverage.matched.get(pair))
                        .map_or("", |pair| declared_name(&pair.declared)),
                    styled(" = ", GOOD),
                ),
                Row::Item {
                    list: List::Tools, ..
                } => ("", styled(" + ", ACCENT)),
                Row::Item { .. } => ("", plain("   ")),
                Row::Missing(_) => (row.name(report), styled(" ✖ ", BAD)),
            };
            let mut line = Line::from(plain(" "));
            line.extend(
                [column(skill, skill_width, PLAIN), link]
                    .into_iter()
                    .filter(|_| coverage.is_some()),
            );
            let Row::Item { list, .. } = row else {
                return line + styled("missing", BAD);
            };
            // URIs tend to differ only at the end, where they would be cut.
            let name = row.value(report)["name"]
                .as_str()
                .unwrap_or(row.name(report));
            line.extend([column(name, name_width, PLAIN), plain(" ")]);
            let last = workbench.last_of(list, row.name(report));
            line.push_span(marks::state(report, &located, row, last, ticks));
            let status = payment(report, row.name(report)).filter(|_| list == List::Tools);
            line.push_span(kind(list, row.value(report)));
            line.extend(marks::of_try(last).or(status.map(|(status, _)| quiet(status))));
            line
        },
    );
    // Some servers keep the tools that ask things from a client that cannot answer.
    let may_list_more = report
        .entries
        .mcp
        .as_ref()
        .is_some_and(|mcp| mcp.capabilities["tools"]["listChanged"] == true);
    if may_list_more && workbench.lists.is_empty() && !is_snapshot {
        frames::more_below(frame, list, " R opens a live session, which may list more ");
    }
    let chosen = rows.get(tab.pane.selected);
    frames::detail(
        frame,
        detail,
        &mut tab.pane,
        chosen.map_or("Detail", |row| row.name(report)),
        chosen
            .map(|row| describe(report, &located, *row))
            .unwrap_or_default(),
    );
}

fn health<'r>(report: &'r Report, tool: &str) -> Option<&'r ToolHealth> {
    report.entries.health.as_ref()?.tools.get(tool)
}

/// A line for each thing that a tool can do, with the reason.
fn powers_of(report: &Report, tool: &str) -> Vec<Line<'static>> {
    let known = report
        .entries
        .risk
        .as_ref()
        .and_then(|risk| risk.powers.get(tool).zip(risk.power_reasons.get(tool)));
    let each = known
        .into_iter()
        .flat_map(|(powers, reasons)| powers.iter().zip(reasons));
    each.map(|(power, reason)| {
        Line::from_iter([plain(&power.to_string()), quiet(&format!(": {reason}"))])
    })
    .collect()
}

fn kind(list: List, definition: &Value) -> Span<'static> {
    let (word, style) = marks::kind(list, definition);
    column(word, 12, style)
}

/// A tool's status and price, where there is any sign of x402.
fn payment(report: &Report, name: &str) -> Option<(&'static str, Option<String>)> {
    let x402 = report.entries.mcp.as_ref()?.x402.as_ref()?;
    Some((
        summary::payment_status(*x402.tool_status.get(name)?),
        x402.per_tool.get(name).map(summary::price),
    ))
}

fn describe(report: &Report, located: &Located<'_>, row: Row) -> Vec<Line<'static>> {
    let (item, mut lines) = (row.value(report), Vec::new());
    if let Row::Item {
        list: List::Tools,
        pair,
        ..
    } = row
    {
        let price = payment(report, row.name(report))
            .map(|(status, price)| plain(&format!("{}  ", price.unwrap_or(status.into()))));
        lines.push(
            [kind(List::Tools, item)]
                .into_iter()
                .chain(price)
                .chain([quiet(&format!("about {} tokens", tool::tokens(item)))])
                .collect(),
        );
        lines.extend(health(report, row.name(report)).map(|health| {
            let style = match health.state {
                ToolState::Working => GOOD,
                ToolState::Broken => BAD,
                _ => QUIET,
            };
            Line::from(styled(
                &format!("{}: it {}", health.state, health.reason),
                style,
            ))
        }));
        lines.extend(powers_of(report, row.name(report)));
        lines.extend(
            report
                .entries
                .coverage
                .as_ref()
                .filter(|coverage| coverage.source.is_some())
                .map(
                    |coverage| match pair.and_then(|pair| coverage.matched.get(pair)) {
                        Some(pair) => quiet(&format!(
                            "on the card as {}, paired by {}",
                            declared_name(&pair.declared),
                            pair.by
                        ))
                        .into(),
                        None => quiet("undeclared: it is not on the card").into(),
                    },
                ),
        );
    }
    lines.extend(
        tool::title(item)
            .or(item["name"].as_str())
            .filter(|title| *title != row.name(report))
            .map(|title| styled(title, STRONG).into()),
    );
    lines.extend(paragraphs(&clip(
        item["description"]
            .as_str()
            .unwrap_or("It has no description."),
        20_000,
    )));
    lines.extend(item["mimeType"].as_str().map(|media| quiet(media).into()));
    lines.extend(located.of(report, row).take(50).map(findings::line));
    for (key, title) in [("inputSchema", "Input"), ("outputSchema", "Output")]
        .into_iter()
        .filter(|(key, _)| item.has(key))
    {
        lines.extend(heading(title));
        lines.extend(json::schema_tree(&item[key]));
    }
    lines.extend(
        heading("Arguments")
            .into_iter()
            .filter(|_| !item["arguments"].items().is_empty()),
    );
    for argument in item["arguments"].items().iter().take(200) {
        lines.push(Line::from_iter([
            styled(
                &format!(
                    "{}{}  ",
                    argument["name"].text(),
                    if argument["required"] == true {
                        "*"
                    } else {
                        ""
                    }
                ),
                STRONG,
            ),
            plain(argument["description"].text()),
        ]));
    }
    lines
}
