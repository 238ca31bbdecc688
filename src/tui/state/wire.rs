//! The Wire tab.

use std::collections::HashMap;

use super::Pane;
use crate::engine::live::IDS_PER_SESSION;
use crate::model::{ExchangeRecord, Report};

/// Of those that were made since the audit. The oldest give way.
pub const MOST_TRIES: usize = 500;

#[derive(Default)]
pub struct WireTab {
    pub pane: Pane,
    /// All that each exchange holds, in lower case, so that typing does not write it out again.
    searched: HashMap<u32, String>,
}

#[derive(Clone, Copy)]
pub enum WireRow<'r> {
    Exchange(&'r ExchangeRecord),
    /// What the audit's command wrote to standard error.
    Stderr,
    /// What the live session has logged.
    Log,
}

impl<'r> WireRow<'r> {
    pub fn exchange(self) -> Option<&'r ExchangeRecord> {
        match self {
            Self::Exchange(exchange) => Some(exchange),
            _ => None,
        }
    }
}

pub fn is_of_a_try(exchange: &ExchangeRecord) -> bool {
    exchange.id >= IDS_PER_SESSION
}

impl WireTab {
    /// The ids of one audit mean other exchanges in the next.
    pub fn forget(&mut self) {
        self.searched.clear();
    }

    pub fn rows<'r>(&mut self, report: &'r Report, has_a_log: bool) -> Vec<WireRow<'r>> {
        let filter = self.pane.filter.value();
        let wanted = filter.trim_start_matches('!').to_lowercase();
        let finder = memchr::memmem::Finder::new(&wanted);
        let passes = |text: &str| finder.find(text.as_bytes()).is_some() != filter.starts_with('!');
        if self.searched.len() > 2 * report.exchanges.len() {
            self.searched.clear();
        }
        let mut rows = Vec::new();
        for exchange in &report.exchanges {
            if wanted.is_empty()
                || passes(
                    self.searched
                        .entry(exchange.id)
                        .or_insert_with(|| text_of(exchange)),
                )
            {
                rows.push(WireRow::Exchange(exchange));
            }
        }
        let stderr = || format!("stderr standard error\n{}", report.stderr.to_lowercase());
        if !report.stderr.is_empty() && (wanted.is_empty() || passes(&stderr())) {
            rows.push(WireRow::Stderr);
        }
        if has_a_log && (wanted.is_empty() || passes("the session's log")) {
            rows.push(WireRow::Log);
        }
        rows
    }
}

fn text_of(exchange: &ExchangeRecord) -> String {
    let (request, response) = (&exchange.request, &exchange.response);
    let mut parts = vec![
        exchange.purpose.clone(),
        request.body.to_string(),
        response.text.clone(),
    ];
    parts.extend(is_of_a_try(exchange).then(|| "(a try)".into()));
    parts.extend(response.status.map(|status| status.to_string()));
    parts.extend(response.failure.clone());
    parts.extend(response.messages.iter().map(ToString::to_string));
    parts.join("\n").to_lowercase()
}
