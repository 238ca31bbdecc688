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
