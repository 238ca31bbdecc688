//! One open conversation with a server, in either era and on any transport.
//!
//! An audit's probes [`send`](Session::send) messages and look at whatever comes back. The explorer
//! is [`asking`](Session::asking), as a client is: it can cancel, and what the server wants to
//! know first is answered.

mod announcements;
mod asking;
mod canned;
mod opening;
mod start;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use serde_json::{Value, json};
use tokio::sync::broadcast;
use tokio_util::sync::CancellationToken;

pub use asking::{Asking, Request};
pub use canned::{Canned, sampled};
pub use opening::{connect, handshake, try_both_eras};
pub use start::Served;

use crate::evidence::Profile;
use crate::model::Transport;
use crate::protocol::composer::Composer;
use crate::protocol::exchange::Exchange;
use crate::protocol::mcp::{is_discovery, is_handshake};
use crate::protocol::outgoing::{Outgoing, Wait};
use crate::wire::{Connection, Ending};

pub struct Session {
    pub connection: Arc<Connection>,
    /// `initialize` or `server/discover`, which the server may have refused.
    pub opening: Arc<Exchange>,
    /// Ends the listening on the GET stream.
    closed: CancellationToken,
}

impl Session {
    /// Takes up what an opening settled.
    pub fn new(connection: Connection, opening: Arc<Exchange>) -> Self {
        connection.adopt(&opening);
        Self {
            connection: Arc::new(connection),
            opening,
            closed: CancellationToken::new(),
        }
    }

    /// Whether the server accepted the opening.
    pub fn is_open(&self) -> bool {
        if self.is_modern() {
            is_discovery(&self.opening)
        } else {
            is_handshake(&self.opening)
        }
    }

    pub fn is_modern(&self) -> bool {
        self.connection.revision().is_modern()
    }

    /// What the server claims.
    pub fn profile(&self) -> Profile {
        let greeting = self.opening.result().unwrap_or(&Value::Null);
        Profile {
            revision: self.connection.revision(),
            transport: self.connection.transport(),
            capabilities: greeting["capabilities"].clone(),
        }
    }

    pub fn composer(&self) -> Composer {
        self.connection.composer()
    }

    /// Finishes a handshake. A modern conversation has none.
    pub async fn confirm(&self) -> Option<Arc<Exchange>> {
        if self.is_modern() {
            return None;
        }
        let initialized = self
            .composer()
            .notification("notifications/initialized", json!({}));
        Some(self.send(initialized.wait(Wait::Nothing)).await)
    }

    pub async fn send(&self, outgoing: Outgoing) -> Arc<Exchange> {
        self.connection.send(outgoing).await
    }

    /// The server's notifications from now on.
    pub fn notifications(&self) -> broadcast::Receiver<Value> {
        self.connection.inbox.notifications()
    }

    /// Opens the GET stream, which is where Streamable HTTP sent what belonged to no request before
    /// 2026-07-28.
    pub fn listen(&self) {
        if !self.is_modern() && self.connection.transport() == Transport::Http {
            let (connection, closed) = (self.connection.clone(), self.closed.clone());
            tokio::spawn(async move { connection.listen(&closed).await });
        }
    }

    /// Ends the server's session, and then its process or stream.
    pub async fn end(&self) -> Ending {
        self.closed.cancel();
        self.connection.end_session().await;
        self.connection.close().await
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.closed.cancel();
    }
}
