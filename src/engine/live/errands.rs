//! What a live session does beside the tries: lists, completions and subscriptions.

use std::collections::BTreeSet;
use std::time::Duration;

use futures_util::future::join_all;
use serde_json::{Value, json};
use tokio::sync::watch::Receiver;
use tokio_util::sync::CancellationToken;

use super::listener::Stale;
use super::news::News;
use super::outlet::Outlet;
use crate::evidence::{List, ListEnd};
use crate::model::json::Loose;
use crate::model::text::clip;
use crate::probe::read_list;
use crate::session::Session;

/// Between two requests of one kind, so that neither typing nor a restless server makes a flood.
const PAUSE: Duration = Duration::from_millis(120);
/// The specification's own limit.
const MOST_COMPLETIONS: usize = 100;

/// An argument of a prompt or a template, as far as it has been typed.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Incomplete {
    /// The `ref` of the request.
    pub reference: Value,
    pub argument: String,
    pub typed: String,
    /// The other arguments.
    pub context: Value,
}

pub struct Errands<'e> {
    pub session: &'e Session,
    pub outlet: &'e Outlet,
}

impl Errands<'_> {
    pub async fn list(&self, lists: impl IntoIterator<Item = List>) {
        let profile = self.session.profile();
        let declared = lists
            .into_iter()
            .filter(|list| profile.declares(list.capability()));
        let read = async |list: List| {
            let mut listing = read_list(self.session, list).await;
            if listing.end == ListEnd::Complete {
                self.session.connection.wire.masker.mask(&mut listing.items);
                self.outlet.tell(News::Listed(list, listing.items));
            }
        };
        join_all(declared.map(read)).await;
    }

    pub async fn follow_lists(&self, stale: &Stale) {
        loop {
            self.list(stale.next().await).await;
            tokio::time::sleep(PAUSE).await;
        }
    }

    pub async fn complete(&self, mut wanted: Receiver<Incomplete>) {
        while wanted.changed().await.is_ok() {
            let Incomplete {
                reference,
                argument,
                typed,
                context,
            } = wanted.borrow_and_update().clone();
            let params = json!({
                "ref": reference,
                "argument": {"name": argument, "value": typed},
                "context": {"arguments": context},
            });
            let request = self
                .session
                .composer()
                .request("completion/complete", params);
            let reply = self.session.send(request).await;
            let offered = reply
                .result()
                .map_or(&[][..], |result| result["completion"]["values"].items());
            let masker = &self.session.connection.wire.masker;
            let values = offered
                .iter()
                .filter_map(Value::as_str)
                .take(MOST_COMPLETIONS);
            let values = values
                .map(|value| masker.text(&clip(value, 2_000)))
                .collect();
            self.outlet.tell(News::Completed {
                argument,
                typed,
                values,
            });
            tokio::time::sleep(PAUSE).await;
        }
    }

    /// Hears announcements, and keeps the server told of which resources are wanted.
    pub async fn subscribe(&self, mut wanted: Receiver<BTreeSet<String>>) {
        if !self.session.is_modern() {
            let (none, never) = (BTreeSet::new(), CancellationToken::new());
            tokio::join!(self.session.hear(&none, &never), self.one_by_one(wanted));
            return;
        }
        loop {
            let (uris, outdated) = (wanted.borrow_and_update().clone(), CancellationToken::new());
            let changed = async {
                let changed = wanted.changed().await;
                outdated.cancel();
                changed
            };
            if tokio::join!(self.session.hear(&uris, &outdated), changed)
                .1
                .is_err()
            {
                return;
            }
        }
    }

    async fn one_by_one(&self, mut wanted: Receiver<BTreeSet<String>>) {
        let mut known = BTreeSet::new();
        while wanted.changed().await.is_ok() {
            let uris = wanted.borrow_and_update().clone();
            for uri in uris.symmetric_difference(&known) {
                let is_wanted = uris.contains(uri);
                if let (Err(cause), true) =
                    (self.session.subscribe(uri, is_wanted).await, is_wanted)
                {
                    let cause = self.session.connection.wire.masker.text(&cause);
                    self.outlet.tell(News::NotSubscribed {
                        uri: uri.clone(),
                        cause,
                    });
                }
            }
            known = uris;
        }
    }
}
