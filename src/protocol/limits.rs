//! Every bound on what a server may send. `docs/safety.md` lists them.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use super::exchange::Failure;

const MB: usize = 1024 * 1024;

/// One HTTP reply or one stdio line.
pub const REPLY_BYTES: usize = 24 * MB;
/// A card, key set or metadata document.
pub const DOCUMENT_BYTES: usize = MB;
/// Replies that are being read, and parsed JSON that is kept, over the whole audit.
pub const MEMORY_BYTES: usize = 140 * MB;
/// Deeper JSON is pruned, which keeps every recursive function and every snapshot within bounds.
pub const DEPTH: usize = 100;
/// Messages or events on one stream.
pub const MESSAGES: usize = 10_000;
pub const PAGES: usize = 2_000;
/// Places at which one rule reports a fault.
pub const PLACES: usize = 30_000;
pub const REDIRECTS: usize = 10;
/// Kept of a reply that is not JSON, and of the end of standard error.
pub const TEXT_BYTES: usize = 16 * 1024;
/// Tries of a request that is answered with 429.
pub const TRIES: u32 = 6;
/// How long a request that opens or ends a session may outlive a cancelled audit.
pub const CLEANUP: Duration = Duration::from_millis(1500);

/// The wait for a request that a person watches, and can cancel.
pub const ATTENDED: Duration = Duration::from_secs(24 * 3600);

/// The audit's allowance of memory.
#[derive(Default)]
pub struct Budget(AtomicUsize);

impl Budget {
    /// Takes `bytes`, unless that would overdraw the allowance.
    pub fn take(&self, bytes: usize) -> bool {
        let add = |used: usize| {
            used.checked_add(bytes)
                .filter(|total| *total <= MEMORY_BYTES)
        };
        self.0
            .fetch_update(Ordering::Relaxed, Ordering::Relaxed, add)
            .is_ok()
    }

    pub fn give_back(&self, bytes: usize) {
        _ = self
            .0
            .fetch_update(Ordering::Relaxed, Ordering::Relaxed, |used| {
                Some(used.saturating_sub(bytes))
            });
    }

    pub fn left(&self) -> usize {
        MEMORY_BYTES - self.0.load(Ordering::Relaxed)
    }
}

pub fn too_large(limit: usize) -> Failure {
    Failure::Limit(format!("the reply is larger than {} MB", limit / MB))
}

pub fn out_of_memory() -> Failure {
    Failure::Limit(format!(
        "the server's replies would take more than {} MB of memory",
        MEMORY_BYTES / MB
    ))
}

pub fn too_many_messages() -> Failure {
    Failure::Limit(format!("the stream sent more than {MESSAGES} messages"))
}
