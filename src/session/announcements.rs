//! What a session that stays open asks to be told: logs, changed lists and updated resources.

use std::collections::BTreeSet;
use std::time::Duration;

use http::Method;
use serde_json::{Map, Value, json};
use tokio_util::sync::CancellationToken;

use super::Session;
use crate::model::Transport;
use crate::protocol::limits;
use crate::protocol::outgoing::{Outgoing, Wait};

/// Before a stream that has ended is opened again.
const PAUSE: Duration = Duration::from_secs(1);

impl Session {
    /// Before 2026-07-28 a level is set for the whole session.
    pub async fn ask_for_logs(&self) {
        if !self.is_modern() && self.profile().declares("logging") {
            let level = json!({"level": "debug"});
            self.send(self.composer().request("logging/setLevel", level))
                .await;
        }
    }

    /// Keeps open whatever announcements come on. `uris` counts only from 2026-07-28.
    pub async fn hear(&self, uris: &BTreeSet<String>, until: &CancellationToken) {
        let composer = self.composer();
        let is_http = self.connection.transport() == Transport::Http;
        if !self.is_modern() {
            if is_http {
                let get = || composer.bare(Method::GET, "open the GET stream");
                self.hold_open(get, until).await;
            }
            return;
        }
        let Some(filter) = self.filter(uris) else {
            return;
        };
        let listen = || composer.request("subscriptions/listen", json!({"notifications": filter}));
        if is_http {
            return self.hold_open(listen, until).await;
        }
        let sent = self.send(listen().wait(Wait::Nothing)).await;
        until.cancelled().await;
        if let Some(cancellation) = self.cancellation_of(&sent.sent.body["id"]) {
            self.send(cancellation).await;
        }
    }

    /// Before 2026-07-28 each subscription is a request. The error says why it was refused.
    pub async fn subscribe(&self, uri: &str, is_wanted: bool) -> Result<(), String> {
        let method = match is_wanted {
            true => "resources/subscribe",
            false => "resources/unsubscribe",
        };
        let request = self.composer().request(method, json!({"uri": uri}));
        let reply = self.send(request).await;
        match reply.result() {
            Some(_) => Ok(()),
            None => Err(format!("{method} got {}", reply.outcome())),
        }
    }

    /// `None` if the server declares nothing to listen for.
    fn filter(&self, uris: &BTreeSet<String>) -> Option<Value> {
        let profile = self.profile();
        let mut filter: Map<String, Value> = ["tools", "resources", "prompts"]
            .into_iter()
            .filter(|list| profile.declares(&format!("{list}/listChanged")))
            .map(|list| (format!("{list}ListChanged"), true.into()))
            .collect();
        if !uris.is_empty() {
            filter.insert("resourceSubscriptions".into(), json!(uris));
        }
        (!filter.is_empty()).then(|| filter.into())
    }

    /// Proxies end a quiet stream, so it is opened again for as long as the server serves one.
    async fn hold_open(&self, request: impl Fn() -> Outgoing, until: &CancellationToken) {
        let again_and_again = async {
            loop {
                // Some servers hold back the headers until they have an event to send.
                let patient = Outgoing {
                    timeout: Some(limits::ATTENDED),
                    ..request()
                };
                let stream = self.connection.hold_open(patient, until).await;
                if !stream.is_some_and(|stream| stream.is_success() && stream.is_stream()) {
                    return;
                }
                tokio::time::sleep(PAUSE).await;
            }
        };
        until.run_until_cancelled(again_and_again).await;
    }
}
