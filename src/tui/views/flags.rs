//! A report's flags, in words.

use ratatui::text::Line;

use crate::model::Report;
use crate::tui::text::{self, ACCENT, styled};

/// Those that every report has. The grade stands for `overallHealthy`.
const FLAGS: [(&str, &str); 21] = [
    ("isReachable", "reachable"),
    ("supportsMcp", "MCP"),
    ("hasTools", "tools"),
    ("hasResources", "resources"),
    ("hasPrompts", "prompts"),
    ("supportsTasks", "tasks"),
    ("supportsMcpApps", "MCP Apps"),
    ("supportsX402", "x402"),
    ("hasValidPaymentRequirements", "valid payment terms"),
    ("supportsExactScheme", "the exact scheme"),
    ("supportsEvm", "pays on an EVM"),
    ("supportsSolana", "pays on Solana"),
    ("hasA2aCard", "A2A card"),
    ("hasA2aValidStructure", "a valid card"),
    ("hasA2aSkills", "skills"),
    ("supportsA2aStreaming", "A2A streaming"),
    ("hasWellKnownRegistration", "registration file"),
    ("hasErc8004Registration", "ERC-8004 token"),
    ("isErc8004OnChainVerified", "verified on chain"),
    ("isErc8004SpecCompliant", "a valid registration"),
    ("hasOnChainReputation", "reputation"),
];

pub fn lines(report: &Report) -> impl Iterator<Item = Line<'static>> {
    let line = |(label, holds): (&str, bool)| {
        let flags = FLAGS.iter().filter(|(name, _)| report.flag(name) == holds);
        let words = Vec::from_iter(flags.map(|(_, words)| words.replace(' ', "\u{a0}"))).join(", ");
        let said = styled(&words, if holds { text::PLAIN } else { text::QUIET });
        (!words.is_empty()).then(|| Line::from_iter([text::column(label, 5, ACCENT), said]))
    };
    [("Yes", true), ("No", false)].into_iter().filter_map(line)
}
