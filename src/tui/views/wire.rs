//! Wire: every exchange with its place in time, the tries since, and what the server logged.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::{frames, json};
use crate::model::json::Loose;
use crate::model::text::duration;
use crate::model::{ExchangeRecord, Report};
use crate::tui::state::{App, WireRow, is_of_a_try};
use crate::tui::text::{ACCENT, BAD, GOOD, PLAIN, QUIET, column, paragraphs, plain, quiet, styled};

pub fn draw(frame: &mut Frame<'_>, area: Rect, app: &mut App, report: &Report) {
    let when_empty = match () {
        () if !app.wire.pane.filter.value().is_empty() => "No exchange matches the filter.",
        () if app.is_running() => "Waiting for the first reply…",
        () => "Nothing was sent.",
    };
    let rows = app.wire_rows(report);
    let (pane, log) = (&mut app.wire.pane, &app.workbench.log.0);
    let (list, detail) = frames::split(area, pane, 52);
    let corner = frames::tally(
        pane,
        rows.len(),
        report.exchanges.len()
            + usize::from(!report.stderr.is_empty())
            + usize::from(!log.is_empty()),
    );
    let inner = frames::boxed(frame, list, "Exchanges", corner, !pane.is_in_detail);
    let end = report
        .exchanges
        .iter()
        .filter(|exchange| !is_of_a_try(exchange))
        .map(|exchange| exchange.started_ms.saturating_add(exchange.elapsed_ms))
        .max()
        .unwrap_or(0)
        .max(1);
    let bar_width = usize::from(inner.width) / 4;
    let purpose_width = usize::from(inner.width).saturating_sub(bar_width + 18);
    frames::rows(frame, inner, pane, rows.len(), when_empty, |index| {
        let exchange = match rows[index] {
            WireRow::Exchange(exchange) => exchange,
            WireRow::Stderr => return plain(" standard error").into(),
            WireRow::Log => return plain(" the session's log").into(),
        };
        let scaled = |millis: u64| (millis as f64 / end as f64 * bar_width as f64) as usize;
        let start = scaled(exchange.started_ms).min(bar_width.saturating_sub(1));
        let bar = format!(
            "{}{}",
            " ".repeat(start),
            "━".repeat(scaled(exchange.elapsed_ms).clamp(1, (bar_width - start).max(1)))
        );
        // What came unasked is known by its own method.
        let first = exchange
            .response
            .messages
            .first()
            .filter(|_| is_of_a_try(exchange) && exchange.request.body.is_null());
        let purpose = column(
            &first
                .and_then(|it| it["method"].as_str())
                .map_or(exchange.purpose.clone(), |method| format!("← {method}")),
            purpose_width,
            if exchange.provoking { QUIET } else { PLAIN },
        );
        Line::from_iter([
            plain(" "),
            purpose,
            plain(" "),
            outcome(exchange),
            quiet(&format!("{:>7} ", duration(exchange.elapsed_ms))),
            match &exchange.response.failure {
                Some(failure) => styled(failure, BAD),
                // It has no place in the audit's time.
                None if is_of_a_try(exchange) => styled("(a try)", ACCENT),
                None => styled(&bar, ACCENT),
            },
        ])
    });
    let (title, lines) = match rows.get(pane.selected) {
        Some(WireRow::Exchange(exchange)) => (
            format!(
                "{}{}",
                exchange.purpose,
                if exchange.provoking {
                    " (wrong on purpose)"
                } else {
                    ""
                }
            ),
            json::exchange(exchange, None),
        ),
        Some(WireRow::Log) => (
            "What the live session has logged".into(),
            log.iter()
                .map(|(level, said)| Line::from_iter([quiet(&format!("{level}  ")), plain(said)]))
                .collect(),
        ),
        Some(WireRow::Stderr) => (
            "The end of standard error".into(),
            paragraphs(&report.stderr).collect(),
        ),
        None => ("Detail".into(), Vec::new()),
    };
    frames::detail(frame, detail, pane, &title, lines);
}

fn outcome(exchange: &ExchangeRecord) -> Span<'static> {
    let response = &exchange.response;
    let code = response
        .messages
        .iter()
        .find_map(|message| message["error"]["code"].as_i64());
    let refused = if exchange.provoking { QUIET } else { PLAIN };
    match (code, response.status) {
        _ if response.failure.is_some() && is_of_a_try(exchange) => column("none", 7, BAD),
        _ if response.failure.is_some() => column("failed", 7, BAD),
        _ if response
            .messages
            .iter()
            .any(|message| message["result"]["structuredContent"].has("x402Version")) =>
        {
            column("price", 7, PLAIN)
        }
        _ if response
            .messages
            .iter()
            .any(|message| message["result"]["isError"] == true) =>
        {
            column("error", 7, refused)
        }
        (Some(code), _) => column(&code.to_string(), 7, refused),
        (_, Some(status)) => column(
            &status.to_string(),
            7,
            if status < 300 { GOOD } else { refused },
        ),
        _ if response.messages.is_empty() => column("-", 7, QUIET),
        _ => column("ok", 7, GOOD),
    }
}
