//! One legal call of a tool, and what the server asked of us on the way.

use std::time::Instant;

use serde_json::Value;

use crate::protocol::answer::{Answer, Kind, Reading};

/// Why a call was made.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Occasion {
    /// The tool's first, with what it requires.
    First,
    /// Another guess.
    Retry,
    Variation,
    /// As a task, in 2025-11-25.
    Task,
    /// By a client that offers elicitation, sampling, roots and tasks.
    Capable,
    Case,
    Fuzz,
    /// A person made it in the explorer.
    Try,
}

#[derive(Debug, Clone)]
pub struct Call {
    pub tool: String,
    pub occasion: Occasion,
    /// What sets it apart, such as "with nights = 14". It may be empty.
    pub how: String,
    pub answer: Answer,
    pub reading: Reading,
    /// How a ping fared that was sent because the call was slow.
    pub ping: Option<Ping>,
    pub started: Instant,
    pub ended: Instant,
    pub questions: Vec<Question>,
}

#[derive(Debug, Clone, Copy)]
pub struct Ping {
    /// Beyond the usual round trip, until it or the call was answered.
    pub waited_ms: u64,
    pub was_answered: bool,
}

/// An elicitation, a request for sampling or one for roots.
#[derive(Debug, Clone)]
pub struct Question {
    pub method: String,
    pub params: Value,
    pub asked: Instant,
}

/// What `--fuzz` found.
#[derive(Debug, Default)]
pub struct Fuzzing {
    pub seed: u64,
    pub calls: usize,
    /// Each is shrunk, and comes with whether the schema allows its arguments.
    pub crashes: Vec<(Call, bool)>,
}

impl Call {
    pub fn arguments(&self) -> &Value {
        &self.answer.first.params()["arguments"]
    }

    pub fn kind(&self) -> Kind {
        self.reading.kind
    }

    /// What happened, as it reads after the tool's name.
    pub fn story(&self) -> String {
        self.story_of(&self.how)
    }

    pub fn story_of(&self, how: &str) -> String {
        let excerpt = self.reading.excerpt();
        let (what, is_quoted) = match self.kind() {
            Kind::Answered => ("answered".into(), false),
            Kind::Crashed => ("crashes".into(), true),
            Kind::Hung => ("hangs".into(), false),
            Kind::Lost => ("loses its request".into(), false),
            Kind::Killed => ("kills the server".into(), false),
            Kind::Missing => ("is listed, but the server does not know it".into(), true),
            Kind::Lacks(what) => (format!("lacks {what}"), true),
            Kind::Blocked => ("was stopped by the sandbox".into(), false),
            Kind::Limited => ("is rate limited".into(), true),
            Kind::Refused => ("turned down our call".into(), true),
            Kind::Unclear => ("gave no clear answer".into(), false),
            Kind::NotSent => ("was not reached".into(), false),
        };
        let what: String = what;
        let what = format!("{what} {how}").trim_end().to_owned();
        match () {
            () if excerpt.is_empty() => what,
            () if is_quoted => format!("{what}: \"{excerpt}\""),
            () => format!("{what}: {excerpt}"),
        }
    }
}

/// A call that may be made again.
#[derive(Clone)]
pub struct Repeat {
    pub tool: Value,
    pub arguments: Value,
    /// How it went.
    pub kind: Kind,
    pub elapsed_ms: u64,
}
