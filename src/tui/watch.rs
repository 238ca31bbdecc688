//! When to audit again in watch mode.
//!
//! Files are polled. That also works on network and container mounts, and needs no limit on watches
//! to be raised.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use crate::model::plumbing::lock;
use crate::setup::Target;

const INTERVAL: Duration = Duration::from_secs(30);
const POLL: Duration = Duration::from_millis(400);
const MOST_FILES: usize = 20_000;
/// Audits in a row that a change during the one before may start. A server may write a new file on
/// every run.
const MOST_RERUNS: usize = 2;

/// The size and the time of each file.
type Files = BTreeMap<PathBuf, (u64, Option<SystemTime>)>;

#[derive(Debug, Clone, Default)]
pub struct Watch {
    pub is_on: bool,
    interval: Option<Duration>,
    paths: Vec<PathBuf>,
    memory: Arc<Mutex<Memory>>,
}

/// What it takes to tell an edit during an audit from what the server itself writes.
#[derive(Debug, Default)]
struct Memory {
    audit_started: Option<SystemTime>,
    /// The files that changed during the audit before the last, and during the last.
    changed: [HashSet<PathBuf>; 2],
    reruns: usize,
}

impl Memory {
    /// Whether the audit that has just ended may have missed an edit.
    fn missed_an_edit(&mut self, files: &Files) -> bool {
        let Some(started) = self.audit_started.take() else {
            return false;
        };
        let changed = files
            .iter()
            .filter(|(_, (_, modified))| *modified >= Some(started));
        let changed: HashSet<PathBuf> = changed.map(|(path, _)| path.clone()).collect();
        // What changes during every audit is the server's own log or database.
        let is_the_servers =
            |path: &PathBuf| self.changed.iter().all(|earlier| earlier.contains(path));
        let was_missed = !changed.iter().all(is_the_servers) && self.reruns < MOST_RERUNS;
        self.reruns = if was_missed { self.reruns + 1 } else { 0 };
        self.changed = [std::mem::take(&mut self.changed[1]), changed];
        was_missed
    }
}

impl Watch {
    pub fn new(is_on: bool, interval: Option<Duration>, paths: Vec<PathBuf>) -> Self {
        Self {
            is_on: is_on || interval.is_some() || !paths.is_empty(),
            interval,
            paths,
            memory: Arc::default(),
        }
    }

    pub fn audit_starts(&self) {
        lock(&self.memory).audit_started = Some(SystemTime::now());
    }

    /// Resolves when another audit is due. Unless told otherwise, a command's folder is watched,
    /// and a URL is timed.
    pub async fn due(mut self, target: Target) {
        if self.paths.is_empty() && self.interval.is_none() && target.is_command() {
            self.paths = vec![target.cwd.clone().unwrap_or_else(|| ".".into())];
        }
        let interval = self.interval.or(self.paths.is_empty().then_some(INTERVAL));
        self.paths.extend(target.cases_file);
        tokio::select! {
            () = tokio::time::sleep(interval.unwrap_or_default()), if interval.is_some() => {}
            () = self.changed(), if !self.paths.is_empty() => {}
        }
    }

    /// Waits for a change, and then for the files to hold still, as a build writes many.
    async fn changed(&self) {
        let look = async || {
            let paths = self.paths.clone();
            tokio::task::spawn_blocking(move || files_under(paths))
                .await
                .unwrap_or_default()
        };
        let mut last = look().await;
        let mut has_changed = lock(&self.memory).missed_an_edit(&last);
        loop {
            tokio::time::sleep(POLL).await;
            let now = look().await;
            if now == last && has_changed {
                return;
            }
            has_changed |= now != last;
            last = now;
        }
    }
}

fn files_under(mut pending: Vec<PathBuf>) -> Files {
    let is_noise = |path: &Path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        name.starts_with('.') || ["node_modules", "target", "venv", "__pycache__"].contains(&&*name)
    };
    let mut files = Files::new();
    for _ in 0..MOST_FILES {
        let Some(path) = pending.pop() else { break };
        let Ok(about) = path.symlink_metadata() else {
            continue;
        };
        if about.is_dir() {
            let inside = path
                .read_dir()
                .into_iter()
                .flatten()
                .flatten()
                .map(|entry| entry.path());
            pending.extend(inside.filter(|path| !is_noise(path)));
        } else {
            files.insert(path, (about.len(), about.modified().ok()));
        }
    }
    files
}

#[cfg(test)]
mod tests {
    use super::*;

    /// For each audit, given the file that changed during it, whether it is run again.
    fn reruns<const N: usize>(changed: [&str; N]) -> [bool; N] {
        let (mut memory, now) = (Memory::default(), SystemTime::now());
        changed.map(|path| {
            memory.audit_started = Some(now);
            memory.missed_an_edit(&Files::from([(path.into(), (0, Some(now)))]))
        })
    }

    #[test]
    fn what_a_server_writes_by_itself_does_not_keep_it_running() {
        assert_eq!(
            reruns(["log", "log", "log", "log", "server.js"]),
            [true, true, false, false, true]
        );
        assert_eq!(reruns(["1.log", "2.log", "3.log"]), [true, true, false]);
    }
}
