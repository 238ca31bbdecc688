//! The report's types, and the small pure helpers that every other module shares.

mod agent;
mod behaviour;
pub(crate) mod chains;
mod code;
mod entries;
mod error;
mod finding;
mod health;
pub(crate) mod input;
pub(crate) mod json;
pub(crate) mod plumbing;
mod record;
mod report;
mod revision;
mod risk;
pub(crate) mod sentence;
pub(crate) mod strings;
pub(crate) mod text;
mod typed;

pub use agent::*;
pub use behaviour::*;
pub use code::Code;
pub use entries::*;
pub use error::InputError;
pub use finding::{Category, Check, Confidence, Finding, Layer, Outcome, Proof, Severity};
pub use health::*;
pub use record::{ExchangeRecord, RequestRecord, ResponseRecord};
pub(crate) use report::SCHEMA_VERSION;
pub use report::{Event, Ignored, Report, Stage, StageState, Weakening};
pub use revision::{Revision, Transport};
pub use risk::*;
pub(crate) use typed::Subject;
pub use typed::{AgentClaim, Grade};
