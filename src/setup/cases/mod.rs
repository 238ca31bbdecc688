//! The user's saved cases: requests, and what their answers must be.

mod captures;
mod case;
mod draft;
mod file;
mod written;

pub use captures::Captures;
pub use case::{Answers, Case, Subject};
pub use draft::{Draft, Expectation};
pub use file::{parse, read};
pub use written::written;

/// Where the explorer saves cases unless it is told otherwise.
pub const USUAL_FILE: &str = "cases.toml";
