//! What a server sends unasked: notifications, which anyone may listen to, and requests, which a
//! handler answers.

use std::sync::{Arc, Mutex};

use futures_util::future::BoxFuture;
use serde_json::{Value, json};
use tokio::sync::broadcast;

use crate::model::json::{Loose, abridge};
use crate::model::plumbing::lock;
use crate::protocol::mcp::{APPS_EXTENSION, APPS_MIME_TYPE};

/// Notifications that a slow listener may fall behind by. It then loses the oldest.
const BACKLOG: usize = 64;

/// Answers what a server asks of its client: elicitation, sampling and roots, in the form of either
/// era.
pub trait Handler: Send + Sync {
    /// The client capabilities that it stands for.
    fn capabilities(&self) -> Value;

    /// The result, or `None` for a method that it does not serve.
    fn answer<'a>(&'a self, method: &'a str, params: &'a Value) -> BoxFuture<'a, Option<Value>>;
}

/// What a handler answers when its user will not have a model asked. It is sent as an error.
pub fn refusal() -> Value {
    json!({"error": {"code": -1, "message": "User rejected sampling request"}})
}

/// Offers nothing, and answers at once so that a server never waits on it.
pub struct Unattended;

impl Handler for Unattended {
    /// MCP Apps is declared, as servers may otherwise hide their UI.
    fn capabilities(&self) -> Value {
        json!({"extensions": {APPS_EXTENSION: {"mimeTypes": [APPS_MIME_TYPE]}}})
    }

    fn answer<'a>(&'a self, method: &'a str, _: &'a Value) -> BoxFuture<'a, Option<Value>> {
        Box::pin(std::future::ready(
            (method == "roots/list").then(|| json!({"roots": []})),
        ))
    }
}

pub struct Inbox {
    handler: Mutex<Arc<dyn Handler>>,
    notifications: broadcast::Sender<Value>,
}

impl Inbox {
    pub fn new(handler: &Arc<dyn Handler>) -> Arc<Self> {
        Arc::new(Self {
            handler: Mutex::new(handler.clone()),
            notifications: broadcast::Sender::new(BACKLOG),
        })
    }

    pub fn handler(&self) -> Arc<dyn Handler> {
        lock(&self.handler).clone()
    }

    pub(super) fn set_handler(&self, handler: Arc<dyn Handler>) {
        *lock(&self.handler) = handler;
    }

    pub fn notifications(&self) -> broadcast::Receiver<Value> {
        self.notifications.subscribe()
    }

    /// Passes a message on to the listeners, if it is a notification.
    pub fn announce(&self, message: &Value) {
        if message.has("method") && !message.has("id") && self.notifications.receiver_count() > 0 {
            _ = self.notifications.send(message.clone());
        }
    }

    /// The response to a request from the server.
    pub async fn respond_to(&self, request: &Value) -> Value {
        let result = match request["method"].text() {
            "ping" => Some(json!({})),
            method => self.handler().answer(method, &request["params"]).await,
        };
        let id = abridge(&request["id"], 200);
        match result {
            Some(refused) if refused == refusal() => {
                json!({"jsonrpc": "2.0", "id": id, "error": refused["error"]})
            }
            Some(result) => json!({"jsonrpc": "2.0", "id": id, "result": result}),
            None => {
                json!({
                    "jsonrpc": "2.0",
                    "id": id,
                    "error": {"code": -32601, "message": "Method not found"},
                })
            }
        }
    }
}
