//! Home's keys, and the audits that run behind its rows.

use crate::model::text::plural;
use crate::model::{Event, Subject};
use crate::setup::Target;
use crate::store::Snapshot;
use crate::tui::keys::Action;
use crate::tui::state::{App, Confirmed, Dialog, Effect, Entry, Origin, Progress, Question};

const AUDITS_AT_ONCE: usize = 4;
const OFFER: &str = "In the sandbox it is watched, offline, and sees only the paths named here.";

pub fn perform(app: &mut App, action: Action) -> Vec<Effect> {
    let chosen = app.home.selected().cloned();
    let unaccepted = |entry: &Entry| {
        entry
            .risk()
            .filter(|risk| !app.home.accepted.contains(risk))
            .map(|risk| format!("{} ({}) {risk}", entry.name, entry.source))
    };
    match (action, chosen) {
        (Action::NewTarget, _) | (Action::Open, None) => {
            app.dialog = Some(Dialog::ask(Question::NewTarget, ""))
        }
        (Action::Open, Some(entry)) if entry.progress != Progress::Idle => {
            app.say("it is being audited")
        }
        (Action::Open, Some(entry)) => match (entry.target.clone(), unaccepted(&entry)) {
            (Ok(target), None) => return audit_the_selected(app, target),
            (Ok(target), Some(risk)) => {
                let offers_the_sandbox = may_confine(app, &target);
                let offer = offers_the_sandbox.then(|| OFFER.to_owned());
                app.dialog = Some(Dialog::Confirm {
                    question: "Audit this server?".into(),
                    details: [risk].into_iter().chain(offer).collect(),
                    scroll: 0,
                    then: Confirmed::Audit(Box::new(target)),
                    offers_the_sandbox,
                })
            }
            (Err(_), _) if matches!(Subject::named(&entry.address), Subject::File(_)) => {
                return perform(app, Action::ShowLast);
            }
            (Err(_), _) if entry.is_recent => {
                app.dialog = Some(Dialog::ask(Question::NewTarget, entry.address))
            }
            (Err(error), _) => app.notice = Some((error.to_string(), true)),
        },
        (Action::ShowLast, Some(entry)) => match entry.snapshots.first() {
            Some(last) => return vec![Effect::Open(last.clone())],
            None => app.say("it has not been audited yet"),
        },
        (Action::AuditAll, _) => {
            let due: Vec<&Entry> = app.home.shown().filter(|entry| is_due(entry)).collect();
            let details: Vec<String> = due.iter().copied().filter_map(unaccepted).collect();
            if details.is_empty() {
                return audit_all(app);
            }
            let mut targets = due.iter().filter_map(|entry| entry.target.as_ref().ok());
            let offers_the_sandbox = targets.any(|target| may_confine(app, target));
            app.dialog = Some(Dialog::Confirm {
                offers_the_sandbox,
                question: format!("Audit {}?", plural(due.len(), "server")),
                details,
                scroll: 0,
                then: Confirmed::AuditAll,
            });
        }
        (Action::Cancel, _) => {
            app.home.scheduler = Default::default();
            let cancel = |entry: &mut Entry| match std::mem::take(&mut entry.progress) {
                Progress::Running { run, .. } => Some(Effect::Cancel(run)),
                _ => None,
            };
            return app
                .home
                .entries
                .iter_mut()
                .filter_map(cancel)
                .chain(
                    app.session
                        .iter()
                        .map(|session| Effect::Cancel(session.run)),
                )
                .collect();
        }
        _ => {}
    }
    Vec::new()
}

/// `target` is the selected entry's, as it is to be run.
pub fn audit_the_selected(app: &mut App, target: Target) -> Vec<Effect> {
    let entry = app.home.selected().filter(|entry| !entry.is_recent);
    let origin = entry.map(|entry| Origin::Listed {
        name: entry.name.clone(),
        source: entry.source,
    });
    app.risk_on_screen = entry.and_then(Entry::risk);
    app.audit(target, origin.unwrap_or_default())
}

fn may_confine(app: &App, target: &Target) -> bool {
    cfg!(target_os = "linux") && target.is_command() && !target.is_sandboxed && !app.confines_all
}

/// The risk of running with the user's rights is not accepted by this, so Home asks again.
pub fn in_the_sandbox(app: &mut App, then: Confirmed) -> Vec<Effect> {
    let confined = |target: &Target| Target {
        is_sandboxed: true,
        ..target.clone()
    };
    match then {
        Confirmed::Audit(target) => audit_the_selected(app, confined(&target)),
        _ => {
            queue_all(app, confined);
            start_more(app)
        }
    }
}

fn is_due(entry: &Entry) -> bool {
    entry.target.is_ok() && !entry.is_disabled && entry.progress == Progress::Idle
}

pub fn audit_all(app: &mut App) -> Vec<Effect> {
    let risks = app
        .home
        .shown()
        .filter(|entry| is_due(entry))
        .filter_map(Entry::risk);
    app.home.accepted.extend(Vec::from_iter(risks));
    queue_all(app, Target::clone);
    start_more(app)
}

fn queue_all(app: &mut App, as_run: impl Fn(&Target) -> Target) {
    let filter = app.home.pane.filter.value();
    let due = app
        .home
        .entries
        .iter_mut()
        .enumerate()
        .filter(|(_, entry)| entry.passes(filter) && is_due(entry));
    for (place, entry) in due {
        entry.progress = Progress::Queued;
        entry
            .target
            .iter()
            .for_each(|target| app.home.scheduler.add(place, as_run(target)));
    }
}

fn start_more(app: &mut App) -> Vec<Effect> {
    let mut effects = Vec::new();
    while let Some((place, target)) = app.home.scheduler.start_next(AUDITS_AT_ONCE) {
        app.last_run += 1;
        if let Some(entry) = app.home.entries.get_mut(place) {
            entry.progress = Progress::Running {
                run: app.last_run,
                judged: 0,
            };
        }
        effects.push(Effect::Audit {
            run: app.last_run,
            target,
            replaces: None,
        });
    }
    effects
}

/// The entry that a run is auditing, and its place.
fn entry_of(app: &mut App, wanted: u64) -> Option<(usize, &mut Entry)> {
    let is_running_it =
        |entry: &Entry| matches!(entry.progress, Progress::Running { run, .. } if run == wanted);
    app.home
        .entries
        .iter_mut()
        .enumerate()
        .find(|(_, entry)| is_running_it(entry))
}

pub fn advance(app: &mut App, run: u64, event: &Event) {
    if let (
        Some((
            _,
            Entry {
                progress: Progress::Running { judged, .. },
                ..
            },
        )),
        Event::Checked { .. },
    ) = (entry_of(app, run), event)
    {
        *judged += 1;
    }
}

pub fn finished(app: &mut App, run: u64, snapshot: Option<Snapshot>) -> Vec<Effect> {
    if let Some((place, entry)) = entry_of(app, run) {
        entry.progress = Progress::Idle;
        entry.snapshots.splice(0..0, snapshot);
        app.home.scheduler.finished(&place);
    }
    start_more(app)
}
