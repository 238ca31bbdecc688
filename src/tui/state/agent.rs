//! The Agent tab: the A2A card and a conversation with it, then its identity and ratings.

use super::Pane;
use crate::engine::live::Utterance;
use crate::model::Report;
use crate::model::json::Loose;
use crate::protocol::a2a::message::Thread;

const MOST_ENTRIES: usize = 500;
const LONGEST_ARTIFACT: usize = 20_000;

#[derive(Clone, Copy, PartialEq)]
pub enum AgentRow {
    Card,
    Conversation,
    Signature,
    /// By its place on the card.
    Skill(usize),
    Identity,
    Condition(usize),
    Ratings,
}

pub fn agent_rows(report: &Report) -> Vec<AgentRow> {
    let (entries, mut rows) = (&report.entries, Vec::new());
    if let Some(agent) = &entries.a2a {
        rows.extend([AgentRow::Card, AgentRow::Conversation, AgentRow::Signature]);
        let skills = report
            .card()
            .map_or(agent.skills.len(), |card| card["skills"].items().len());
        rows.extend((0..skills).map(AgentRow::Skill));
    }
    if let Some(identity) = &entries.erc8004 {
        rows.push(AgentRow::Identity);
        rows.extend((0..identity.conditions.len()).map(AgentRow::Condition));
    }
    rows.extend(entries.reputation.as_ref().map(|_| AgentRow::Ratings));
    rows
}

#[derive(Default)]
pub struct AgentTab {
    pub pane: Pane,
    pub chat: Chat,
}

pub enum Turn {
    Ours(String),
    Theirs(Utterance),
}

#[derive(Default)]
pub struct Chat {
    /// Of the message that was sent last.
    pub number: u64,
    pub turns: Vec<Turn>,
    pub thread: Thread,
    /// Since when the agent has been at work.
    pub waiting_since: Option<jiff::Timestamp>,
    pub input: tui_input::Input,
    /// Its scroll is counted from the end.
    pub pane: Pane,
}

impl Chat {
    pub fn hear(&mut self, utterance: Utterance) {
        match (utterance, self.turns.last_mut()) {
            (Utterance::Thread(thread), _) => self.thread = thread,
            (Utterance::Done, _) => self.waiting_since = None,
            (
                Utterance::Artifact {
                    text: more,
                    goes_on: true,
                    ..
                },
                Some(Turn::Theirs(Utterance::Artifact { text, .. })),
            ) if text.len() < LONGEST_ARTIFACT => text.push_str(&more),
            (other, _) => self.turns.push(Turn::Theirs(other)),
        }
        self.turns
            .drain(..self.turns.len().saturating_sub(MOST_ENTRIES));
    }
}
