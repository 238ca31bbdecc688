//! Turns exchanges into records: abridged, and without credentials or the user's data. The engine
//! masks their echoes.

use std::collections::BTreeMap;
use std::sync::Mutex;

use serde_json::Value;

use crate::evidence::Unanswered;
use crate::model::json::{abridge, abridge_within};
use crate::model::plumbing::lock;
use crate::model::text::clip;
use crate::model::{ExchangeRecord, RequestRecord, ResponseRecord};
use crate::protocol::exchange::{Exchange, Failure};
use crate::protocol::limits;
use crate::secrets::locate::shown_url;
use crate::secrets::shape::names_a_secret;
use crate::secrets::{REDACTED, hide, leaked};

const RECORD_BYTES: usize = 32 * 1024;
/// Once this much is recorded, later records are kept short.
const TRANSCRIPT_BYTES: usize = 1024 * 1024;
const SHORT_RECORD_BYTES: usize = 400;
const MESSAGES_PER_RECORD: usize = 50;
const ERROR_CHARACTERS: usize = 500;

pub struct Transcript {
    /// The records are only shown, to the person whose data they hold.
    keeps_content: bool,
    on_record: Box<dyn Fn(ExchangeRecord) + Send + Sync>,
    written: Mutex<usize>,
    limits_hit: Mutex<Vec<(u32, String, String)>>,
    unanswered: Mutex<Vec<Unanswered>>,
}

impl Transcript {
    pub fn new(
        keeps_content: bool,
        on_record: impl Fn(ExchangeRecord) + Send + Sync + 'static,
    ) -> Self {
        Self {
            keeps_content,
            on_record: Box::new(on_record),
            written: Mutex::default(),
            limits_hit: Mutex::default(),
            unanswered: Mutex::default(),
        }
    }

    pub fn limits_hit(&self) -> Vec<(u32, String, String)> {
        lock(&self.limits_hit).clone()
    }

    pub fn unanswered(&self) -> Vec<Unanswered> {
        lock(&self.unanswered).clone()
    }

    pub fn record(&self, exchange: &Exchange) {
        let limit = match &exchange.failure {
            Some(Failure::Limit(cause)) => Some(cause.clone()),
            _ => exchange
                .pruned
                .then(|| format!("JSON deeper than {} levels was left unread", limits::DEPTH)),
        };
        // A plain fetch that is cut short is reported by the rule that wanted it.
        let is_mcp = exchange.sent.is_mcp;
        lock(&self.limits_hit).extend(
            limit
                .filter(|_| is_mcp)
                .map(|cause| (exchange.id, exchange.purpose.clone(), cause)),
        );
        let sent = &exchange.sent;
        // A stream may stay silent for as long as it has nothing to say.
        let is_listening = is_mcp
            && sent
                .http
                .as_ref()
                .is_some_and(|(method, _)| method == http::Method::GET);
        if let Some(Failure::Timeout(waited_ms)) = exchange.failure
            && exchange.answer().is_none()
            && !is_listening
        {
            let (purpose, is_owed) = (
                clip(&exchange.purpose, 120).into_owned(),
                is_mcp && !sent.provoking,
            );
            lock(&self.unanswered).push(Unanswered {
                id: exchange.id,
                purpose,
                method: exchange.method().into(),
                waited_ms,
                is_owed,
            });
        }
        let received = exchange
            .headers
            .iter()
            .map(|(name, value)| (name.as_str(), String::from_utf8_lossy(value.as_bytes())));
        let record = ExchangeRecord {
            id: exchange.id,
            purpose: clip(&exchange.purpose, 120).into_owned(),
            provoking: sent.provoking,
            follows: sent.follows,
            started_ms: exchange.started_ms,
            elapsed_ms: exchange.elapsed_ms,
            request: RequestRecord {
                method: sent.http.as_ref().map(|(method, _)| method.to_string()),
                url: sent.http.as_ref().map(|(_, url)| shown_url(url)),
                headers: headers(
                    sent.headers
                        .iter()
                        .map(|(name, value)| (name.as_str(), value)),
                ),
                body: abridge(&sent.body, 4000),
            },
            response: ResponseRecord {
                status: exchange.status,
                headers: headers(received.take(60)),
                messages: self.messages(exchange),
                text: if holds_content(exchange) && exchange.is_success() && !self.keeps_content {
                    shape_of(&exchange.text)
                } else {
                    clip(&exchange.text, 1000).into_owned()
                },
                failure: exchange.failure.as_ref().map(Failure::to_string),
            },
        };
        (self.on_record)(record);
    }

    fn messages(&self, exchange: &Exchange) -> Vec<Value> {
        let mut written = lock(&self.written);
        let allowance = if *written < TRANSCRIPT_BYTES || self.keeps_content {
            RECORD_BYTES
        } else {
            SHORT_RECORD_BYTES
        };
        let mut left = allowance;
        // After a long run of progress it is the answer that matters.
        let late_answer = exchange
            .answer()
            .filter(|_| exchange.answer_at >= Some(MESSAGES_PER_RECORD) && self.keeps_content);
        let kept = exchange
            .messages
            .iter()
            .take(MESSAGES_PER_RECORD)
            .chain(late_answer)
            .map(|message| {
                let private = holds_content(exchange)
                    || exchange.method().is_empty() && crate::protocol::mcp::is_response(message);
                match message
                    .get("result")
                    .filter(|_| private && !self.keeps_content)
                {
                    Some(result) => {
                        let mut copy = abridge(message, 200);
                        copy["result"] = abridge_within(&without_data(result), &mut left);
                        copy.as_object_mut()
                            .map(|members| members.shift_remove("…"));
                        copy
                    }
                    None => abridge_within(message, &mut left),
                }
            });
        let kept = kept.collect();
        *written += allowance - left;
        kept
    }
}

/// Whether the reply may hold the user's own data.
fn holds_content(exchange: &Exchange) -> bool {
    matches!(
        exchange.method(),
        "tools/call"
            | "resources/read"
            | "prompts/get"
            | "tasks/list"
            | "tasks/get"
            | "tasks/result"
            | "completion/complete"
    )
}

fn shape_of(text: &str) -> String {
    if text.is_empty() {
        String::new()
    } else {
        format!("<{} characters>", text.chars().count())
    }
}

/// The text of an error is no data. It says what was wrong with our request.
fn without_data(result: &Value) -> Value {
    let mut kept = shape(result, 0);
    let said = result["content"][0]["text"].as_str();
    if let Some(said) = said.filter(|_| result["isError"] == true) {
        let start = clip(said, 2 * ERROR_CHARACTERS);
        let masked = hide(&start, leaked::keys_in(&start));
        kept["content"][0]["text"] = clip(&masked, ERROR_CHARACTERS).into();
    }
    kept
}

/// A result with its data taken out. What the protocol itself says, near the top, stays.
fn shape(value: &Value, depth: usize) -> Value {
    const PROTOCOL_KEYS: [&str; 10] = [
        "status",
        "type",
        "mimeType",
        "role",
        "resultType",
        "cacheScope",
        "ttlMs",
        "isError",
        "uri",
        "method",
    ];
    match value {
        Value::String(text) => shape_of(text).into(),
        Value::Number(_) => "<number>".into(),
        Value::Array(items) => items
            .iter()
            .take(20)
            .map(|item| shape(item, depth + 1))
            .collect(),
        Value::Object(members) => (members.iter().take(50))
            .map(|(key, member)| {
                let is_protocol = depth < 5
                    && PROTOCOL_KEYS.contains(&key.as_str())
                    && !member.is_object()
                    && !member.is_array();
                let depth = if key == "structuredContent" {
                    5
                } else {
                    depth + 1
                };
                (
                    key.clone(),
                    if is_protocol {
                        abridge(member, 200)
                    } else {
                        shape(member, depth)
                    },
                )
            })
            .collect(),
        other => other.clone(),
    }
}

fn headers<'h>(
    pairs: impl Iterator<Item = (&'h str, impl AsRef<str>)>,
) -> BTreeMap<String, String> {
    let mut shown = BTreeMap::<String, String>::new();
    for (name, value) in pairs {
        let value = if names_a_secret(name) {
            REDACTED.into()
        } else {
            clip(value.as_ref(), 2000)
        };
        let joined = shown.entry(name.to_lowercase()).or_default();
        joined.push_str(if joined.is_empty() { "" } else { ", " });
        joined.push_str(&value);
    }
    shown
}
