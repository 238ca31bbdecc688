//! Runs each rule once its evidence is in, and merges its verdicts over the conversations.

use std::collections::HashSet;

use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::evidence::{Conversation, Evidence, Milestone, probes};
use crate::model::{Check, Code, Event, Finding, Ignored, Outcome, Report, Severity};
use crate::rules::{self, Excuse, Fault, Rule, Selection, Stop, Verdict};
use crate::setup::Settings;

const SDKS_FIX: &str = "Nothing: it is the SDK that does this. A later release of it may not.";

pub struct Judge {
    selection: Selection,
    settings: Settings,
    cases: Vec<Case>,
    /// The exchanges that findings point to.
    pub cited: HashSet<u32>,
    /// A sentence for each rule that panicked.
    pub failures: Vec<String>,
}

/// One rule, and what is known of its outcome so far.
struct Case {
    rule: &'static Rule,
    /// The conversations that were judged, by index. A rule of the whole audit uses 0.
    judged: HashSet<usize>,
    /// How many conversations had called their tools when its findings were last shown early.
    previewed: usize,
    /// The outcome that says the most, of those of its conversations.
    standing: Option<Standing>,
    findings: Vec<Finding>,
}

/// The lowest is the one that is reported, so the order in which conversations end does not show.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Standing {
    outcome: Outcome,
    /// The rule is for another transport or revision, which says less than any other reason.
    is_for_others: bool,
    reason: Option<String>,
}

impl Case {
    fn new(rule: &'static Rule) -> Self {
        Self {
            rule,
            judged: HashSet::new(),
            previewed: 0,
            standing: None,
            findings: Vec::new(),
        }
    }

    fn check(&self) -> Option<Check> {
        let Standing {
            outcome, reason, ..
        } = self.standing.as_ref()?;
        Some(Check {
            rule: self.rule.name.into(),
            category: self.rule.category,
            outcome: *outcome,
            reason: reason.clone(),
        })
    }

    fn stand(&mut self, standing: Standing) {
        self.standing = self.standing.take().into_iter().chain([standing]).min();
    }
}

impl Judge {
    pub fn new(rules: &[&'static Rule], selection: Selection, settings: Settings) -> Self {
        let cases = rules.iter().map(|rule| Case::new(rule)).collect();
        Self {
            selection,
            settings,
            cases,
            cited: HashSet::new(),
            failures: Vec::new(),
        }
    }

    /// Judges whatever has become ready.
    pub fn advance(&mut self, evidence: &Evidence, mut emit: impl FnMut(Event)) {
        let mut cases = std::mem::take(&mut self.cases);
        for case in &mut cases {
            let judged_before = case.judged.len();
            self.judge_what_is_ready(case, evidence);
            if case.judged.len() > judged_before {
                self.event(case).into_iter().for_each(&mut emit);
            } else if let Some(preview) = self.preview(case, evidence) {
                self.event(&preview).into_iter().for_each(&mut emit);
            }
        }
        self.cases = cases;
    }

    fn event(&self, case: &Case) -> Option<Event> {
        let shown = case
            .findings
            .iter()
            .filter(|finding| self.settings.reason_to_ignore(finding).is_none());
        Some(Event::Checked {
            check: case.check()?,
            findings: shown.cloned().collect(),
        })
    }

    fn judge_what_is_ready(&mut self, case: &mut Case, evidence: &Evidence) {
        let rule = case.rule;
        let is_over = evidence.settled.contains(&Milestone::Everything);
        let is_wanted = self.selection.has(rule)
            || rule
                .codes()
                .any(|code| self.selection.insists_on(rule, code));
        match rule.judge {
            _ if !is_wanted => {
                if case.judged.insert(0) {
                    self.merge(case, None, Err(not_selected()));
                }
            }
            rules::Judge::Audit(check) => {
                // A layer that failed has reached none of its milestones.
                let is_reached = |milestone: &Milestone| {
                    evidence.settled.contains(milestone)
                        || is_over && *milestone != Milestone::Verdicts
                };
                if rule.awaits.iter().all(is_reached) && case.judged.insert(0) {
                    let applies = evidence
                        .conversations
                        .iter()
                        .any(|each| rule.applies_in(each.profile.revision));
                    let excuse = if applies {
                        None
                    } else {
                        evidence
                            .newest()
                            .and_then(|newest| rule.excuse(&newest.profile))
                    };
                    self.judge_unless(excuse, case, None, || check(evidence));
                }
            }
            rules::Judge::Conversation(_) if evidence.conversations.is_empty() => {
                if is_over && case.judged.insert(0) {
                    self.merge(case, None, Err(without_conversation(evidence)));
                }
            }
            rules::Judge::Conversation(check) => {
                for (index, conversation) in evidence.conversations.iter().enumerate() {
                    if case.judged.contains(&index) {
                        continue;
                    }
                    let excuse = rule.excuse(&conversation.profile);
                    let is_ready = is_over
                        || rule
                            .needs
                            .iter()
                            .all(|probe| conversation.seen.contains_key(probe));
                    if excuse.is_some() || is_ready {
                        case.judged.insert(index);
                        self.judge_unless(excuse, case, Some(conversation), || check(conversation));
                    }
                }
            }
            rules::Judge::Elsewhere(_) => {}
        }
    }

    /// The findings so far of a rule that is shown early, whenever another conversation has called
    /// its tools.
    fn preview(&mut self, case: &mut Case, evidence: &Evidence) -> Option<Case> {
        let (rules::Judge::Audit(check), true) = (
            case.rule.judge,
            case.rule.is_shown_early && case.judged.is_empty(),
        ) else {
            return None;
        };
        let have_called = evidence
            .conversations
            .iter()
            .filter(|each| each.seen.contains_key(&probes::CALLS))
            .count();
        if std::mem::replace(&mut case.previewed, have_called) == have_called {
            return None;
        }
        let mut preview = Case::new(case.rule);
        self.judge_unless(None, &mut preview, None, || check(evidence));
        (!preview.findings.is_empty()).then_some(preview)
    }

    fn judge_unless(
        &mut self,
        excuse: Option<Excuse>,
        case: &mut Case,
        conversation: Option<&Conversation>,
        check: impl FnOnce() -> Verdict,
    ) {
        let rule = case.rule;
        match excuse {
            Some(_) if !self.selection.has(rule) => {
                self.merge(case, conversation, Err(not_selected()))
            }
            Some(excuse) => case.stand(Standing {
                outcome: Outcome::Skipped,
                is_for_others: !matches!(excuse, Excuse::Capability(_)),
                reason: Some(excuse.to_string()),
            }),
            None => {
                // A bug in one rule costs that rule's verdict, and the audit says so.
                let verdict = catch_unwind(AssertUnwindSafe(check)).unwrap_or_else(|_| {
                    self.failures
                        .push(format!("an internal error ended the rule {}", rule.name));
                    Err(Stop::Inconclusive("an internal error ended it".into()))
                });
                self.merge(case, conversation, verdict);
            }
        }
    }

    fn merge(&mut self, case: &mut Case, conversation: Option<&Conversation>, verdict: Verdict) {
        let rule = case.rule;
        let left_out = (Outcome::Skipped, Some(Check::NOT_SELECTED.into()));
        let (outcome, reason) = match verdict {
            Err(Stop::Failed(faults)) => {
                let is_shown = |fault: &Fault| {
                    let code = code_of(rule, fault);
                    self.selection.has_code(rule, code) || self.selection.insists_on(rule, code)
                };
                let found: Vec<Finding> = faults
                    .into_iter()
                    .filter(is_shown)
                    .map(|fault| self.finding(rule, conversation, fault))
                    .collect();
                self.cited.extend(
                    found
                        .iter()
                        .filter_map(|finding| finding.evidence.as_ref()?.exchange),
                );
                let outcome = if found.is_empty() {
                    left_out
                } else {
                    (Outcome::Failed, None)
                };
                add_findings(&mut case.findings, found);
                outcome
            }
            _ if !self.selection.has(rule) => left_out,
            Ok(()) => (Outcome::Passed, None),
            Err(Stop::Skipped(reason)) => (Outcome::Skipped, Some(reason)),
            Err(Stop::Inconclusive(reason)) => (Outcome::Inconclusive, Some(reason)),
        };
        case.stand(Standing {
            outcome,
            is_for_others: false,
            reason,
        });
    }

    fn finding(&self, rule: &Rule, conversation: Option<&Conversation>, fault: Fault) -> Finding {
        let code = code_of(rule, &fault);
        let exchange = fault.proof.as_ref().and_then(|proof| proof.exchange);
        // What an official SDK does by itself says nothing about the server's author.
        let (severity, message, fix) =
            match conversation.and_then(|each| each.sdk_to_blame(code, exchange)) {
                Some(sdk) => (
                    Severity::Info,
                    format!("{} (the default of {sdk})", fault.message),
                    SDKS_FIX,
                ),
                None => (
                    rule.severity_of(code),
                    fault.message,
                    fault.fix.unwrap_or(rule.fix),
                ),
            };
        Finding {
            code: code.into(),
            rule: rule.name.into(),
            severity: self
                .settings
                .severity_of(rule.name, code)
                .unwrap_or(severity),
            confidence: Some(rule.confidence),
            tags: rule.tags.iter().map(ToString::to_string).collect(),
            layer: rule.layer(),
            location: fault.location,
            message,
            fix: fix.into(),
            spec: conversation.map_or_else(
                || rule.link(),
                |conversation| {
                    rule.link_for(
                        conversation.profile.revision,
                        conversation.profile.transport,
                    )
                },
            ),
            revisions: conversation
                .iter()
                .map(|conversation| conversation.profile.revision.to_string())
                .collect(),
            evidence: fault.proof,
            case: fault.case,
        }
    }

    /// Takes the faults of a rule that has no check of its own.
    pub fn take_verdict(&mut self, rule: &'static Rule, verdict: Verdict) {
        let mut case = Case::new(rule);
        self.merge(&mut case, None, verdict);
        self.cases.push(case);
    }

    /// Adds the checks and findings to a report, and sets aside those that the config ignores.
    pub fn write_into(self, report: &mut Report) {
        let mut findings = Vec::new();
        for case in self.cases {
            report.checks.extend(case.check());
            findings.extend(case.findings);
        }
        findings.sort_by(|a, b| order(a).cmp(&order(b)));
        let (earlier, settings) = (std::mem::take(&mut report.messages), &self.settings);
        for finding in findings {
            match settings.reason_to_ignore(&finding) {
                Some(reason) => report.ignored.push(Ignored {
                    reason: reason.into(),
                    finding,
                }),
                None => report.messages.push(finding),
            }
        }
        report.messages.extend(earlier);
        report.messages.sort_by_key(|finding| finding.severity);
    }
}

fn code_of(rule: &Rule, fault: &Fault) -> &'static str {
    fault.code.map_or(rule.code, Code::as_str)
}

fn order(finding: &Finding) -> impl Ord {
    (
        finding.severity,
        finding.layer,
        &finding.code,
        &finding.location,
        &finding.message,
    )
}

fn not_selected() -> Stop {
    Stop::Skipped(Check::NOT_SELECTED.into())
}

fn without_conversation(evidence: &Evidence) -> Stop {
    if rules::is_agent_only(evidence) {
        Stop::Skipped("the agent serves no MCP".into())
    } else {
        Stop::Inconclusive("no MCP conversation could be held".into())
    }
}

/// One fault in one place is one finding, however many revisions or requests show it. The newest
/// revision words it.
fn add_findings(findings: &mut Vec<Finding>, more: Vec<Finding>) {
    findings.extend(more);
    findings.sort_by(|a, b| {
        (&a.code, &a.location, &b.revisions, &a.message).cmp(&(
            &b.code,
            &b.location,
            &a.revisions,
            &b.message,
        ))
    });
    findings.dedup_by(|later, kept| {
        let is_same = later.code == kept.code && later.location == kept.location;
        if is_same {
            kept.revisions.append(&mut later.revisions);
            kept.revisions.sort_by(|a, b| b.cmp(a));
            kept.revisions.dedup();
        }
        is_same
    });
}
