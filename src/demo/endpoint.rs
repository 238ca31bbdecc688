//! The demo's MCP endpoint, in both eras.

use serde_json::{Value, json};
use tokio::sync::mpsc;

use super::marina::{self, Marina};
use super::{agent, library};
use crate::host::http::{self, Request, Response};
use crate::host::{self, Offer, Step};
use crate::model::Revision;
use crate::model::json::Loose;
use crate::protocol::mcp::{TASKS_EXTENSION, meta};

pub fn reply(step: Step) -> Response {
    match step {
        Step::Reply(status, message) => http::json(status, &message),
        _ => http::response(202, "text/plain", ""),
    }
}

/// It never looks at `Origin`, which is one of its faults.
pub fn serve(marina: &Marina, request: &Request, origin: &str, is_earlier: bool) -> Response {
    let Ok(message) = serde_json::from_slice::<Value>(request.body()) else {
        return reply(host::error(&Value::Null, 400, -32700, "Parse error"));
    };
    if let Some(refusal) = wrong_headers(request, &message) {
        return reply(refusal);
    }
    let (params, is_modern) = (&message["params"], host::is_modern(&message));
    let offer = agent::offer(is_earlier, is_modern, marina.tools());
    let result = match offer.step(&message, false) {
        Step::Call { .. } | Step::Other | Step::Reply(200, _)
            if let Some(refusal) = wrong_wishes(&message) =>
        {
            return reply(refusal);
        }
        Step::Call { tool, .. } if tool == "watch_tide" => return watch(offer, message),
        Step::Call { tool, arguments } => marina
            .call(params, origin)
            .unwrap_or_else(|| agent::call(&tool, arguments["station"].text(), is_earlier)),
        Step::Other if message["method"] == "subscriptions/listen" => {
            return listen(marina, message);
        }
        Step::Other => match library::answer(marina, message["method"].text(), params, is_modern) {
            Ok(result) => result,
            Err((code, said)) => return reply(host::error(&message, 200, code, said)),
        },
        step => return reply(step),
    };
    http::json(200, &offer.finish(&message, result))
}

fn wrong_headers(request: &Request, message: &Value) -> Option<Step> {
    let header = |name: &str| {
        request
            .headers()
            .get(name)
            .and_then(|value| value.to_str().ok())
    };
    // In either of the two ways that it may be written.
    let carries = |name: &str, value: &str| {
        let encoded = base64::Engine::encode(&base64::engine::general_purpose::STANDARD, value);
        header(name).is_some_and(|sent| sent == value || sent == format!("=?base64?{encoded}?="))
    };
    let params = &message["params"];
    let mirrored = [
        ("mcp-protocol-version", &params["_meta"][meta::VERSION]),
        ("mcp-method", &message["method"]),
        ("mcp-name", params.get("name").unwrap_or(&params["uri"])),
    ];
    let differs =
        |(name, value): &(&str, &Value)| value.as_str().is_some_and(|value| !carries(name, value));
    let is_unknown = header("mcp-protocol-version").is_some_and(|it| Revision::parse(it).is_none());
    let (status, code, said) = match host::is_modern(message) {
        _ if header("content-type") != Some("application/json") => {
            (415, -32600, "Send application/json")
        }
        true if mirrored.iter().any(differs) => (400, -32020, "Header mismatch"),
        false if is_unknown => (400, -32600, "Unsupported protocol version"),
        _ => return None,
    };
    Some(host::error(message, status, code, said))
}

/// What is wrong with what a modern request says of its client.
fn wrong_wishes(message: &Value) -> Option<Step> {
    const LEVELS: &str = "debug info notice warning error critical alert emergency";
    let wishes = &message["params"]["_meta"];
    let level = wishes.get(meta::LOG_LEVEL);
    if level.is_some_and(|level| LEVELS.split(' ').all(|known| level != known)) {
        return Some(host::error(message, 400, -32602, "Unknown log level"));
    }
    let is_about_a_task =
        host::is_modern(message) && message["method"].text().starts_with("tasks/");
    if !is_about_a_task || wishes[meta::CAPABILITIES]["extensions"].has(TASKS_EXTENSION) {
        return None;
    }
    let data = json!({"requiredCapabilities": {"extensions": {TASKS_EXTENSION: {}}}});
    let error = json!({"code": -32021, "message": "Declare the tasks extension", "data": data});
    Some(Step::Reply(
        400,
        json!({"jsonrpc": "2.0", "id": message["id"], "error": error}),
    ))
}

fn watch(offer: Offer, message: Value) -> Response {
    let (events, stream) = mpsc::channel(1);
    tokio::spawn(async move {
        let result = marina::watch_tide(&message["params"], &events).await?;
        events.send(offer.finish(&message, result)).await.ok()
    });
    http::events(stream)
}

fn listen(marina: &Marina, message: Value) -> Response {
    let ((events, stream), mut announcements) =
        (mpsc::channel(1), marina.announcements.subscribe());
    tokio::spawn(async move {
        let wanted = &message["params"]["notifications"];
        let mut next = json!({
            "jsonrpc": "2.0",
            "method": "notifications/subscriptions/acknowledged",
            "params": {"notifications": wanted},
        });
        let is_wanted = |news: &Value| match news["params"].get("uri") {
            Some(uri) => wanted["resourceSubscriptions"].items().contains(uri),
            None => wanted["toolsListChanged"] == true,
        };
        loop {
            next["params"]["_meta"] = json!({meta::SUBSCRIPTION: message["id"]});
            events.send(next).await.ok()?;
            next = loop {
                tokio::select! {
                    () = events.closed() => return Some(()),
                    news = announcements.recv() => if is_wanted(news.as_ref().ok()?) {
                        break news.ok()?;
                    },
                }
            };
        }
    });
    http::events(stream)
}
