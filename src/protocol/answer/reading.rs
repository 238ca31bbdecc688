//! What one call says of its tool. When in doubt, it says nothing.

use serde_json::{Value, json};

use super::{Answer, signs};
use crate::model::Deed;
use crate::model::json::{Loose, walk};
use crate::model::sentence::sentence;
use crate::model::text::{clip, duration};
use crate::protocol::arguments::{Name, WORD};
use crate::protocol::exchange::Failure;
use crate::protocol::{tool, x402};
use crate::secrets::{hide, leaked};

/// A runtime names its failure at the start or at the end of a long text.
const READ_OF_EACH_END: usize = 2_000;
const SHOWN: usize = 200;
/// A longer text is an answer, even if it starts like an error.
const LONGEST_UNFLAGGED_ERROR: usize = 600;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Answered,
    Crashed,
    Hung,
    /// The request was dropped, and the server lived on.
    Lost,
    Killed,
    /// The server does not know the tool that it lists.
    Missing,
    Lacks(&'static str),
    /// It failed, and the sandbox had stopped something that it tried.
    Blocked,
    Limited,
    /// It failed in words of its own, most likely for our arguments.
    Refused,
    Unclear,
    NotSent,
}

impl Kind {
    pub fn is_broken(self) -> bool {
        matches!(
            self,
            Self::Crashed | Self::Hung | Self::Lost | Self::Killed | Self::Missing
        )
    }
}

#[derive(Debug, Clone)]
pub struct Reading {
    pub kind: Kind,
    /// The failure's text, or else what happened.
    pub text: String,
    /// It is a failure that the server passed off as a result.
    pub is_unflagged: bool,
}

impl Reading {
    /// `log` is what the server wrote to standard error meanwhile, if that is known.
    pub fn of(tool: &Value, answer: &Answer, log: &str) -> Self {
        let (name, last) = (tool::name(tool), answer.last());
        let reading = |kind: Kind, text: String| Self {
            kind,
            text,
            is_unflagged: false,
        };
        if x402::demand(last).is_some() {
            return reading(Kind::Lacks("payment"), String::new());
        }
        if let Some(cause) = &answer.gave_up {
            return reading(Kind::Unclear, cause.clone());
        }
        if answer.result().is_none() && answer.error().is_none() {
            return unanswered(tool, answer);
        }
        let result = answer.result().unwrap_or(&Value::Null);
        if matches!(result["resultType"].text(), "input_required" | "task") {
            return reading(Kind::Unclear, "it asked for more input".into());
        }
        let text = both_ends(&answer.text());
        let is_unflagged = !answer.is_error() && is_an_error_in_disguise(tool, answer, &text);
        if !answer.is_error() && !is_unflagged {
            return reading(Kind::Answered, String::new());
        }
        let (kind, text) = match last.code() {
            Some(-32601 | -32600) if tool::needs_a_task(tool) => (Kind::Unclear, text),
            Some(-32601) if !is_about_the_client(&text) && answer.later.is_empty() => {
                (Kind::Missing, text)
            }
            Some(-32021 | -32042) => (Kind::Lacks("something of its client"), text),
            _ if let Some(kind) = by_status(last.status) => (kind, text),
            _ if signs::is_withheld(&text, name) => withheld(tool, answer, text, log),
            _ => {
                let words = signs::own_words(&text, name);
                (by_words(tool, answer, words), words.to_owned())
            }
        };
        Self {
            kind,
            text,
            is_unflagged,
        }
    }

    /// A call that failed while the sandbox stopped something says nothing against its tool.
    pub fn allow_for(&mut self, blocked: &[Deed]) {
        let has_failed = !matches!(self.kind, Kind::Answered | Kind::NotSent | Kind::Missing);
        // A look-up is followed by the connection, whose flag is narrower.
        let telling = blocked
            .iter()
            .rev()
            .max_by_key(|deed| deed.is_to_a_host() && deed.host() != deed.subject);
        if let Some(deed) = telling.filter(|_| has_failed) {
            self.kind = Kind::Blocked;
            self.text = match &deed.flag {
                Some(flag) => format!("{flag} would allow it"),
                None => format!("it {}", deed.phrase()),
            };
        }
    }

    /// The start of its text, on one line and without the keys that the server let out.
    pub fn excerpt(&self) -> String {
        let masked = hide(&self.text, leaked::keys_in(&self.text));
        let masked = sentence(&masked);
        // Python names the exception last.
        let last_line = masked
            .starts_with("Traceback")
            .then(|| masked.lines().next_back());
        let words: Vec<&str> = last_line
            .flatten()
            .unwrap_or(&masked)
            .split_whitespace()
            .collect();
        clip(&words.join(" "), SHOWN).into_owned()
    }
}

fn both_ends(text: &str) -> String {
    if text.len() <= 2 * READ_OF_EACH_END {
        return text.trim().to_owned();
    }
    let start = &text[..text.floor_char_boundary(READ_OF_EACH_END)];
    let end = &text[text.ceil_char_boundary(text.len() - READ_OF_EACH_END)..];
    format!("{start}…{end}").trim().to_owned()
}

/// A server passes on the error that our own refusal of its request gave it.
fn is_about_the_client(text: &str) -> bool {
    text.starts_with("MCP error -32601") && text.contains("Method not found")
        || signs::lack(text) == Some("something of its client")
}

/// What stands between a client and any tool.
fn by_status(status: Option<u16>) -> Option<Kind> {
    Some(match status? {
        401 | 403 => Kind::Lacks("a key or a login"),
        402 => Kind::Lacks("payment"),
        429 => Kind::Limited,
        404 | 502..=504 => Kind::Unclear,
        _ => return None,
    })
}

fn unanswered(tool: &Value, answer: &Answer) -> Reading {
    let last = answer.last();
    let reports_progress = last
        .messages
        .iter()
        .any(|message| message["method"] == "notifications/progress");
    let is_slow_by_design =
        reports_progress || tool::sounds_slow(tool::name(tool)) || !answer.later.is_empty();
    let (kind, text) = match &last.failure {
        Some(Failure::Timeout(waited)) if is_slow_by_design => (
            Kind::Unclear,
            format!("it was still at work after {}", duration(*waited)),
        ),
        Some(Failure::Timeout(waited)) => (
            Kind::Hung,
            format!("no answer within {}", duration(*waited)),
        ),
        Some(Failure::Lost(cause)) if last.was_last => (Kind::Killed, cause.clone()),
        Some(Failure::Lost(cause)) if last.ignored => (Kind::Lost, cause.clone()),
        Some(cause @ (Failure::Gone | Failure::Refused)) => (Kind::NotSent, cause.to_string()),
        Some(Failure::Cancelled) if last.id == 0 => (Kind::NotSent, Failure::Cancelled.to_string()),
        Some(cause) => (Kind::Unclear, cause.to_string()),
        None => match last.status {
            Some(500) => (Kind::Crashed, "HTTP 500".into()),
            Some(200 | 202) if last.text.is_empty() => {
                (Kind::Lost, "the reply ended with no answer".into())
            }
            status => (by_status(status).unwrap_or(Kind::Unclear), last.outcome()),
        },
    };
    Reading {
        kind,
        text,
        is_unflagged: false,
    }
}

fn by_words(tool: &Value, answer: &Answer, words: &str) -> Kind {
    let arguments = &answer.first.params()["arguments"];
    // A property's name is no sign: "Cannot read properties of undefined (reading 'timeout')".
    let runtime_at_fault = words.contains("(reading '") || words.contains("has no attribute");
    match () {
        () if signs::is_unknown_tool(words, tool::name(tool)) => Kind::Missing,
        () if !runtime_at_fault && signs::is_rate_limit(words) => Kind::Limited,
        () if let Some(what) = signs::lack(words).filter(|_| !runtime_at_fault) => {
            Kind::Lacks(what)
        }
        () if signs::is_internal_error(words) => Kind::Crashed,
        () if signs::is_crash(words) && !may_be_about(arguments, words) => Kind::Crashed,
        () => Kind::Refused,
    }
}

/// Whether a runtime's words may be about what we sent: code that it ran, or a key that it looked
/// up.
fn may_be_about(arguments: &Value, words: &str) -> bool {
    let mut is_quoted = false;
    walk(arguments, &mut |_, value| {
        let text = value.text();
        is_quoted |= text == WORD && words.contains(WORD)
            || !text.is_empty() && words.ends_with(&format!("'{text}'"));
        true
    });
    is_quoted
        || arguments
            .members()
            .any(|(name, _)| Name::new(name).is_code())
}

/// The log tells a bug from an exception that was raised to refuse, or for want of a network.
fn withheld(tool: &Value, answer: &Answer, text: String, log: &str) -> (Kind, String) {
    let exceptions = signs::exceptions_in(log);
    let judged = exceptions
        .into_iter()
        .map(|exception| (by_words(tool, answer, &exception), exception));
    let most_telling =
        judged.max_by_key(|(kind, _)| matches!(kind, Kind::Lacks(_) | Kind::Limited));
    let may_lack_a_network = tool["annotations"]["openWorldHint"] == true;
    most_telling.unwrap_or((
        if may_lack_a_network {
            Kind::Refused
        } else {
            Kind::Crashed
        },
        text,
    ))
}

fn is_an_error_in_disguise(tool: &Value, answer: &Answer, text: &str) -> bool {
    let arguments = &answer.first.params()["arguments"];
    let asked = arguments.to_string().to_lowercase();
    let shows_errors =
        Name::new(tool::name(tool)).has("error log exception echo file") || asked.contains("error");
    let is_traceback = text.starts_with("Traceback (most");
    if shows_errors || text.len() > LONGEST_UNFLAGGED_ERROR && !is_traceback {
        return false;
    }
    if signs::is_a_network_failure(text) && !signs::is_a_network_failure(&asked) {
        return true;
    }
    let Ok(Value::Object(members)) = serde_json::from_str(text) else {
        return !text.is_empty() && signs::reads_as_an_error(text);
    };
    let error = members.get("error").unwrap_or(&Value::Null);
    let says_so = !error.text().is_empty() || error.has("message") || *error == true;
    // Beside data of its own, an error may be data too, as in the record of a failed job.
    let is_no_data = |(key, value): (&String, &Value)| {
        const ABOUT_IT: [&str; 8] = [
            "error", "message", "code", "status", "success", "ok", "details", "type",
        ];
        let is_empty = [
            json!(null),
            json!(false),
            json!(""),
            json!([]),
            json!({}),
            json!(0),
        ]
        .contains(value);
        ABOUT_IT.contains(&key.as_str()) || is_empty || arguments.get(key) == Some(value)
    };
    says_so && members.iter().all(is_no_data)
}
