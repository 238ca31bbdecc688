//! The Cases tab.

use std::path::PathBuf;
use std::sync::Arc;

use super::Pane;
use crate::setup::cases::Case;

#[derive(Default)]
pub struct CasesTab {
    pub pane: Pane,
    /// A file that a try was saved to, and that had cases which the user has not yet agreed to run.
    pub unapproved: Option<(PathBuf, Arc<Vec<Case>>)>,
    /// The number of the run that is under way.
    pub running: Option<u64>,
}
