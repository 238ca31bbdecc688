//! Snapshots in the user's data directory: a folder for each target, a JSON file for each audit.
//!
//! A file's name holds its time and figures, so a history is listed without opening any.

pub mod cases;
mod import;
pub mod private;
mod snapshot;
pub mod staged;
mod transfer;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

pub use snapshot::{Snapshot, read_report};

use crate::model::input::io_cause;
use crate::model::{InputError, Report};
use crate::setup::{Target, remasked};

/// The file in each folder that names its target.
const TARGET_FILE: &str = "target.txt";

#[derive(Debug, Clone)]
pub struct Store {
    root: PathBuf,
    /// The name that a target has now, by one that it was stored under.
    renamed: HashMap<String, String>,
}

/// A target and its snapshots, newest first.
#[derive(Debug, Clone, Default)]
pub struct History {
    pub target: String,
    pub snapshots: Vec<Snapshot>,
    /// JSON files in the folder that are not named like snapshots.
    pub strangers: Vec<PathBuf>,
}

pub fn data_directory() -> Result<PathBuf, InputError> {
    let chosen = std::env::var_os("MCP_ASSAY_DATA_DIR")
        .filter(|path| !path.is_empty())
        .map(PathBuf::from);
    let usual = || {
        directories::ProjectDirs::from("", "", "mcp-assay")
            .map(|directories| directories.data_dir().to_owned())
    };
    chosen.or_else(usual).ok_or_else(|| {
        InputError::new("there is no home directory to keep snapshots in; set MCP_ASSAY_DATA_DIR")
    })
}

fn failed(action: &str, path: &Path, error: &std::io::Error) -> InputError {
    InputError::new(format!(
        "cannot {action} {}: {}",
        path.display(),
        io_cause(error)
    ))
}

/// The first `length` hex digits of a SHA-256.
pub fn digest(bytes: &[u8], length: usize) -> String {
    let mut hex = alloy::hex::encode(ring::digest::digest(&ring::digest::SHA256, bytes));
    hex.truncate(length);
    hex
}

/// A target's name, fit for a file.
pub fn slug(target: &str) -> String {
    let words =
        crate::model::text::words(target.split_once("://").map_or(target, |(_, rest)| rest));
    format!(
        "{}-{}",
        words
            .join("-")
            .chars()
            .filter(char::is_ascii)
            .take(48)
            .collect::<String>(),
        digest(target.as_bytes(), 12)
    )
}

impl Store {
    pub fn open() -> Result<Self, InputError> {
        Ok(Self::at(&data_directory()?))
    }

    pub fn at(data_directory: &Path) -> Self {
        Self {
            root: data_directory.join("snapshots"),
            renamed: HashMap::new(),
        }
    }

    /// Lets it find these targets' snapshots under a name that shows the value of a variable.
    pub fn knowing<'t>(mut self, targets: impl IntoIterator<Item = &'t Target>) -> Self {
        let configured = targets
            .into_iter()
            .filter(|target| !target.expanded.is_empty());
        self.renamed.extend(configured.map(|target| {
            (
                remasked(&target.former_history_name()),
                target.history_name(),
            )
        }));
        self
    }

    /// The name to list a history under. Folders are never moved, so several may have the same.
    fn current_name(&self, stored: &str) -> String {
        let name = remasked(stored);
        self.renamed
            .get(&name)
            .map_or(name, |renamed| remasked(renamed))
    }

    /// Each folder, by the current name of its target.
    fn folders(&self) -> Result<BTreeMap<String, Vec<PathBuf>>, InputError> {
        let mut folders = BTreeMap::<String, Vec<PathBuf>>::new();
        for folder in names_in(&self.root)?
            .into_iter()
            .map(|name| self.root.join(name))
            .filter(|path| path.is_dir())
        {
            let stored = fs::read_to_string(folder.join(TARGET_FILE)).unwrap_or_default();
            folders
                .entry(self.current_name(&stored))
                .or_default()
                .push(folder);
        }
        Ok(folders)
    }

    fn folder(&self, target: &str) -> PathBuf {
        self.root.join(slug(target))
    }

    /// Saves a report whole or not at all. Saving the same report again changes nothing.
    pub fn save(&self, report: &Report) -> Result<Snapshot, InputError> {
        self.save_as(report, report)
    }

    /// `contents` is the report, with whatever a later release put in it.
    fn save_as(
        &self,
        report: &Report,
        contents: &impl serde::Serialize,
    ) -> Result<Snapshot, InputError> {
        let name = self.current_name(&report.entries.history_name());
        let folder = self.folder(&name);
        let mut bytes =
            serde_json::to_vec(contents).map_err(|error| InputError::new(error.to_string()))?;
        bytes.push(b'\n');
        let snapshot = Snapshot::describing(report, snapshot::id_of(&bytes), &folder);
        let write = || {
            private::create_directory(&folder)?;
            private::write_new(&folder.join(TARGET_FILE), name.as_bytes())?;
            private::write_new(&snapshot.path, &bytes)
        };
        write().map_err(|error| failed("save the snapshot in", &self.root, &error))?;
        Ok(snapshot)
    }

    pub fn history(&self, target: &str) -> Result<History, InputError> {
        let name = self.current_name(target);
        let folders = self
            .folders()?
            .remove(&name)
            .unwrap_or_else(|| vec![self.folder(&name)]);
        read_history(target.to_owned(), &folders)
    }

    /// Every target that has a snapshot, the most recently audited first.
    pub fn histories(&self) -> Result<Vec<History>, InputError> {
        let histories = self
            .folders()?
            .into_iter()
            .map(|(target, folders)| read_history(target, &folders));
        let mut histories = histories.collect::<Result<Vec<_>, _>>()?;
        histories.retain(|history| !history.snapshots.is_empty() || !history.strangers.is_empty());
        histories.sort_by_key(|history| {
            std::cmp::Reverse(history.snapshots.first().map(|newest| newest.taken))
        });
        Ok(histories)
    }

    /// The temporary files that killed processes left among the snapshots and logins.
    pub fn leftovers(&self) -> Result<Vec<PathBuf>, InputError> {
        let mut leftovers = Vec::new();
        for parent in [self.root.clone(), self.root.with_file_name("logins")] {
            for folder in names_in(&parent)?
                .into_iter()
                .map(|name| parent.join(name))
                .filter(|path| path.is_dir())
            {
                let files = names_in(&folder)?.into_iter().map(|name| folder.join(name));
                leftovers.extend(files.filter(|path| private::is_leftover(path)));
            }
        }
        Ok(leftovers)
    }

    /// The snapshot with this label, or whose id starts so.
    pub fn find(&self, name: &str) -> Result<Snapshot, InputError> {
        let mut found: Vec<Snapshot> = self
            .histories()?
            .into_iter()
            .flat_map(|history| history.snapshots)
            .filter(|snapshot| snapshot.answers_to(name))
            .collect();
        match found.len() {
            0 | 1 => found.pop().ok_or_else(|| {
                InputError::new(format!(
                    "no snapshot is named \"{name}\"; `mcp-assay history` lists them"
                ))
            }),
            many => Err(InputError::new(format!(
                "{many} snapshots are named \"{name}\"; give a whole id"
            ))),
        }
    }
}

fn names_in(folder: &Path) -> Result<Vec<String>, InputError> {
    match fs::read_dir(folder) {
        Ok(entries) => Ok(entries
            .flatten()
            .filter_map(|entry| entry.file_name().into_string().ok())
            .collect()),
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(Vec::new()),
        Err(error) => Err(failed("read", folder, &error)),
    }
}

fn read_history(target: String, folders: &[PathBuf]) -> Result<History, InputError> {
    let mut history = History {
        target,
        ..History::default()
    };
    for folder in folders {
        let names = names_in(folder)?;
        let labelled: HashSet<&str> = names
            .iter()
            .filter_map(|name| name.strip_suffix(".label"))
            .collect();
        for stem in names.iter().filter_map(|name| name.strip_suffix(".json")) {
            match Snapshot::named(stem, folder, labelled.contains(stem)) {
                Some(snapshot) => history.snapshots.push(snapshot),
                None => history.strangers.push(folder.join(format!("{stem}.json"))),
            }
        }
    }
    history
        .snapshots
        .sort_by(|a, b| (b.taken, &b.id).cmp(&(a.taken, &a.id)));
    Ok(history)
}
