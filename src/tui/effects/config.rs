//! What the configs say now: Home's entries, and the target on screen.

use std::path::Path;
use std::sync::Arc;

use crate::model::InputError;
use crate::setup::{Settings, Target, clients};
use crate::store::Store;
use crate::tui::state::{Entry, Input, Origin, Reloaded};

/// What the flags and our own config files come to.
#[derive(Clone)]
pub struct Configured {
    /// Audited at once. Without one the explorer opens on Home.
    pub target: Option<Target>,
    /// Why the user has to agree to that target, if they have to.
    pub risk: Option<String>,
    pub settings: Settings,
    /// Servers for Home beside those in the history and in client configs.
    pub named: Vec<Entry>,
}

/// Reads the files again. It asks nothing and prints nothing.
pub type Reader = Arc<dyn Fn() -> Result<Configured, InputError> + Send + Sync>;

pub fn reload(shown: Target, origin: Origin, now: Configured) -> Result<Reloaded, InputError> {
    let (written, risk) = match origin {
        Origin::Flags => (now.target, now.risk),
        Origin::Listed { name, source } => {
            let mut same = with_the_clients(now.named.clone());
            same.retain(|entry| entry.name == name && entry.source == source);
            // One client may have the name in several files.
            same.sort_by_key(|entry| entry.address != shown.history_name());
            let gone = || {
                InputError::new(format!(
                    "{name} is no longer in a config of {source} that can be read"
                ))
            };
            let entry = same.first().ok_or_else(gone)?;
            (Some(entry.target.clone()?), entry.risk())
        }
        Origin::Nowhere => (None, None),
    };
    let written = written.unwrap_or_else(|| shown.clone());
    // What was chosen in the explorer is in no file.
    let target = Target {
        is_sandboxed: shown.is_sandboxed,
        typed_secrets: shown.typed_secrets,
        cases_file: shown
            .cases_file
            .filter(|_| shown.has_chosen_cases)
            .or(written.cases_file.clone()),
        has_chosen_cases: shown.has_chosen_cases,
        ..written
    };
    Ok(Reloaded {
        target: target.with_its_cases_read_again()?,
        risk,
        settings: now.settings,
        named: now.named,
    })
}

fn with_the_clients(mut entries: Vec<Entry>) -> Vec<Entry> {
    for (client, path) in clients::known_files(Path::new(".")) {
        match clients::read(&path) {
            Ok(servers) => entries.extend(
                servers
                    .into_iter()
                    .map(|server| Entry::configured(client, server)),
            ),
            Err(error) => entries.push(Entry::new(path.display().to_string(), client, Err(error))),
        }
    }
    entries
}

/// Configured servers, each joined to its history, and then the other recent targets. Nothing is
/// started.
pub fn home(named: Vec<Entry>, store: Result<Store, InputError>) -> Input {
    let mut entries = with_the_clients(named);
    let store = store.map(|store| store.knowing(entries.iter().flat_map(|entry| &entry.target)));
    for history in store
        .and_then(|store| store.histories())
        .unwrap_or_default()
    {
        let mut same = entries
            .iter_mut()
            .filter(|entry| entry.address == history.target)
            .peekable();
        if same.peek().is_some() {
            same.for_each(|entry| {
                entry.snapshots = history.snapshots.iter().take(20).cloned().collect()
            });
        } else {
            entries.push(Entry::recent(history));
        }
    }
    entries
        .sort_by_key(|entry| std::cmp::Reverse(entry.snapshots.first().map(|newest| newest.taken)));
    Input::Home(entries)
}
