//! Opens a session for a user's own requests, in whichever era and transport the server has.

use std::sync::Arc;

use super::Session;
use super::opening::{connect, try_both_eras};
use crate::model::{Revision, Transport};
use crate::protocol::mcp::{is_discovery, is_handshake};
use crate::protocol::outgoing::Outgoing;
use crate::wire::{Connection, Handler, Wire};

/// How a server wants to be spoken to.
pub type Served = (Revision, Transport);

impl Session {
    /// A session that is ready for requests, or why there is none. `served` saves finding that out.
    pub async fn start(
        wire: &Arc<Wire>,
        client: Arc<dyn Handler>,
        served: Option<Served>,
    ) -> Result<Self, String> {
        let session = Self::reach(wire, client, served).await?;
        session.begin().await;
        Ok(session)
    }

    /// The same, but the caller is to listen and to confirm.
    pub async fn reach(
        wire: &Arc<Wire>,
        client: Arc<dyn Handler>,
        served: Option<Served>,
    ) -> Result<Self, String> {
        let opener = Opener { wire, client };
        let session = match served {
            Some(served) => opener.open(served).await?,
            None if wire.target.is_command() => opener.open_a_command().await?,
            None => opener.open_a_url().await?,
        };
        if !session.is_open() {
            session.end().await;
            return Err(format!(
                "{} got {}",
                session.opening.purpose,
                session.opening.outcome()
            ));
        }
        Ok(session)
    }

    /// Finishes the opening. The stream comes first, since a server drops what it asks while there
    /// is none.
    pub async fn begin(&self) {
        self.listen();
        self.confirm().await;
    }
}

struct Opener<'w> {
    wire: &'w Arc<Wire>,
    client: Arc<dyn Handler>,
}

impl Opener<'_> {
    async fn connect(&self, (revision, transport): Served) -> Result<Connection, String> {
        let connection = connect(self.wire, transport, revision)
            .await
            .map_err(|failed| failed.cause)?;
        connection.answer_with(self.client.clone());
        Ok(connection)
    }

    async fn open(&self, served: Served) -> Result<Session, String> {
        let timeout = self
            .wire
            .target
            .is_command()
            .then(|| self.wire.settings.startup());
        let patiently = |outgoing: Outgoing| Outgoing {
            timeout,
            ..outgoing
        };
        Ok(Session::open(self.connect(served).await?, served.0, patiently).await)
    }

    async fn open_a_command(&self) -> Result<Session, String> {
        let connection = self.connect((Revision::NEWEST, Transport::Stdio)).await?;
        let (discover, initialize) = try_both_eras(&connection).await;
        let accepted = initialize
            .clone()
            .filter(|reply| is_handshake(reply))
            .or(discover.clone().filter(|reply| is_discovery(reply)));
        if accepted.is_none() && connection.is_dead() && !self.wire.cancel.is_cancelled() {
            // Older servers exit when their first message is not `initialize`.
            connection.close().await;
            return self.open((Revision::NEWEST_LEGACY, Transport::Stdio)).await;
        }
        Ok(Session::new(
            connection,
            accepted.or(initialize).or(discover).unwrap_or_default(),
        ))
    }

    async fn open_a_url(&self) -> Result<Session, String> {
        let modern = self.open((Revision::NEWEST, Transport::Http)).await?;
        if modern.is_open() {
            return Ok(modern);
        }
        let legacy = self
            .open((Revision::NEWEST_LEGACY, Transport::Http))
            .await?;
        if legacy.is_open() || !matches!(legacy.opening.status, Some(200 | 400 | 404..=428)) {
            return Ok(legacy);
        }
        Ok(self
            .open((Revision::NEWEST_LEGACY, Transport::Sse))
            .await
            .unwrap_or(legacy))
    }
}
