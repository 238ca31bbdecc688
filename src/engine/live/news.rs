//! What a live session tells its user. All of it is masked.

use std::sync::Arc;

use serde_json::Value;
use url::Url;

use crate::evidence::List;
use crate::model::{Behaviour, ExchangeRecord, Finding, ToolHealth};
use crate::secrets::Masker;
use crate::setup::cases::{Draft, Expectation};

/// The ids of a live session's exchanges are above this, so that they can stand
/// beside an audit's.
pub const IDS_PER_SESSION: u32 = 1 << 20;

/// Where the ids of the session with this number start.
pub fn first_id(number: u64) -> u32 {
    let sessions = u64::from(u32::MAX / IDS_PER_SESSION) - 1;
    (number % sessions + 1) as u32 * IDS_PER_SESSION
}

pub enum News {
    Opened,
    /// With the cause, unless it was the user's wish.
    Ended(Option<String>),
    Exchange(Box<ExchangeRecord>),
    Listed(List, Arc<Vec<Value>>),
    /// All that the sandbox has seen in this session.
    Behaved(Behaviour),
    /// Of the try in flight.
    Progress(Progress),
    Task {
        status: String,
        message: String,
    },
    /// With its level, or `stderr`.
    Log {
        level: String,
        text: String,
    },
    Asked(Question),
    /// The question with this id needs no answer any more.
    Withdrawn(u64),
    Finished(u64, Box<Outcome>),
    /// A resource that is subscribed to has changed.
    Updated(String),
    /// The server would not take a subscription, for this reason.
    NotSubscribed {
        uri: String,
        cause: String,
    },
    /// The values that complete what was typed for an argument.
    Completed {
        argument: String,
        typed: String,
        values: Vec<String>,
    },
    Agent(Utterance),
}

#[derive(Clone, Default)]
pub struct Progress {
    pub done: f64,
    pub total: Option<f64>,
    pub message: String,
}

#[derive(Clone)]
pub struct Question {
    pub id: u64,
    pub asks: Asks,
}

#[derive(Clone)]
pub enum Asks {
    Form {
        message: String,
        schema: Value,
    },
    /// `link` is `None` for what is no web address.
    Visit {
        message: String,
        link: Option<Link>,
    },
    /// The request's parameters.
    Sampling(Value),
}

/// A web address that the server offers.
#[derive(Clone)]
pub struct Link {
    pub url: Url,
    /// As a browser would read it, so that a lookalike host is spelled out.
    pub shown: String,
}

impl Link {
    pub fn parse(text: &str, masker: &Masker) -> Option<Self> {
        let url = Url::parse(text).ok()?;
        let shown = masker.text(url.as_str());
        matches!(url.scheme(), "http" | "https").then_some(Self { url, shown })
    }
}

/// How a try ended.
#[derive(Clone, Default, PartialEq)]
pub enum Ending {
    #[default]
    Answered,
    /// The server said that it failed, in these words.
    Error(String),
    /// There was no answer, for this reason.
    Unanswered(String),
    /// It wants this price, and nothing was paid.
    Price(String),
    Cancelled,
}

#[derive(Clone, Default)]
pub struct Outcome {
    pub ending: Ending,
    /// The result, or `{"error": …}`, or null.
    pub reply: Arc<Value>,
    pub elapsed_ms: u64,
    pub bytes: usize,
    /// A quarter of the bytes of its text.
    pub tokens: usize,
    /// `None` where the tool has no output schema.
    pub fits_its_schema: Option<bool>,
    pub findings: Vec<Finding>,
    /// What it shows of its tool, if anything.
    pub health: Option<ToolHealth>,
    /// Why no other try can follow it in this session, if none can.
    pub end_of_the_session: Option<String>,
    /// The id of its last exchange.
    pub exchange: Option<u32>,
    /// The try as a case, and what that might expect. `None` without an answer.
    pub case: Option<(Draft, Vec<Expectation>)>,
}

/// One step of a conversation with an A2A agent.
#[derive(Debug, Clone, PartialEq)]
pub enum Utterance {
    /// The ids that carry the conversation on. There is a task's only while it waits for the user.
    Thread(crate::protocol::a2a::message::Thread),
    State(String),
    Said(String),
    /// `goes_on` if this is more of the one before.
    Artifact {
        name: String,
        text: String,
        goes_on: bool,
    },
    Failed(String),
    /// The agent's turn is over.
    Done,
}
