//! `call`: one request to a server of which nothing is known yet. All that it returns is masked.

use serde_json::{Map, Value};
use tokio_util::sync::CancellationToken;

use crate::evidence::List;
use crate::model::InputError;
use crate::model::input::parse_json;
use crate::model::text::{nearest, quoted};
use crate::probe;
use crate::protocol::arguments::Flat;
use crate::protocol::{tool, x402};
use crate::session::{Canned, Request, Session};
use crate::setup::cases::Subject;
use crate::setup::{Settings, Target};
use crate::wire::Wire;

pub struct Single {
    pub subject: Subject,
    pub arguments: Map<String, Value>,
    /// Names and values as they were typed. They take their types from the tool's schema.
    pub typed: Vec<(String, String)>,
}

#[derive(Default)]
pub struct Outcome {
    pub result: Option<Value>,
    /// Why there is no result, or no good one.
    pub failure: Option<String>,
    pub notes: Vec<String>,
}

impl Single {
    /// It leaves no session or process behind.
    pub async fn run(
        self,
        target: Target,
        mut settings: Settings,
        cancel: &CancellationToken,
    ) -> Result<Outcome, InputError> {
        settings.settle_timeouts();
        // Once the wire is stopped nothing more is sent, so that has to wait until the server is
        // told of a cancellation.
        let (stop, deadline) = (CancellationToken::new(), settings.deadline);
        let wire = Wire::for_errand(target, settings, stop.clone())?;
        let asking = async {
            let session = match Session::start(&wire, Canned::new(false), None).await {
                Ok(session) => session,
                Err(cause) => {
                    return Ok(Outcome {
                        failure: Some(cause),
                        ..Outcome::default()
                    });
                }
            };
            let outcome = self.ask(&session, cancel).await;
            session.end().await;
            outcome
        };
        let stopping = async {
            _ = tokio::time::timeout(deadline, cancel.cancelled()).await;
            cancel.cancel();
            tokio::time::sleep(std::time::Duration::from_millis(200)).await;
            stop.cancel();
            std::future::pending().await
        };
        let mut outcome = tokio::select! {
            outcome = asking => outcome.map_err(|error: InputError| InputError::new(wire.masker.text(&error.message)))?,
            never = stopping => never,
        };
        wire.masker.mask(&mut outcome.result);
        wire.masker.mask(&mut outcome.failure);
        wire.masker.mask(&mut outcome.notes);
        Ok(outcome)
    }

    async fn ask(
        self,
        session: &Session,
        cancel: &CancellationToken,
    ) -> Result<Outcome, InputError> {
        let mut notes = Vec::new();
        let request = self.request(session, &mut notes).await?;
        let asking = session.asking(session.connection.inbox.handler());
        let Some(answer) = asking.unless_cancelled(&request, cancel).await else {
            return Ok(Outcome {
                failure: Some("it was cancelled".into()),
                notes,
                ..Outcome::default()
            });
        };
        let failure = match answer.result() {
            _ if x402::demand(answer.last()).is_some() => {
                Some("the tool wants payment, which is never sent".into())
            }
            Some(_) => answer
                .is_error()
                .then(|| "the result is marked isError".into()),
            None => Some(answer.failure()),
        };
        Ok(Outcome {
            result: answer.result().cloned(),
            failure,
            notes,
        })
    }

    async fn request(
        self,
        session: &Session,
        notes: &mut Vec<String>,
    ) -> Result<Request, InputError> {
        let Self {
            subject,
            mut arguments,
            typed,
        } = self;
        let name = match subject {
            Subject::Resource(uri) => return Ok(Request::Read { uri }),
            Subject::Prompt(name) => {
                arguments.extend(typed.into_iter().map(|(name, text)| (name, text.into())));
                return Ok(Request::Prompt {
                    name,
                    arguments: arguments.into(),
                });
            }
            Subject::Tool(name) => name,
        };
        let tools = probe::read_list(session, List::Tools).await.items;
        let listed = tools.iter().find(|listed| tool::name(listed) == name);
        if let Some(near) =
            nearest(&name, tools.iter().map(tool::name)).filter(|_| listed.is_none())
        {
            notes.push(format!(
                "the server lists no tool {}; did you mean {}?",
                quoted(&name),
                quoted(near)
            ));
        }
        let tool = listed
            .cloned()
            .unwrap_or_else(|| serde_json::json!({"name": name}));
        let input = Flat::of(&tool["inputSchema"]);
        for (name, text) in typed {
            let known = input.properties();
            if let Some(near) = nearest(&name, &known).filter(|_| !known.contains(&name.as_str())) {
                notes.push(format!(
                    "the tool lists no argument {}; did you mean {}?",
                    quoted(&name),
                    quoted(near)
                ));
            }
            let value = typed_by(&input.property(&name), &name, text, arguments.get(&name))?;
            arguments.insert(name, value);
        }
        Ok(Request::Call {
            tool,
            arguments: arguments.into(),
        })
    }
}

/// A list is JSON, or else gains one item each time that its name is given.
fn typed_by(
    schema: &Flat<'_>,
    name: &str,
    text: String,
    earlier: Option<&Value>,
) -> Result<Value, InputError> {
    let parsed = parse_json(&text).ok();
    if schema.choices().iter().any(|choice| *choice == *text) {
        return Ok(text.into());
    }
    let takes_text = schema
        .branches()
        .any(|branch| branch.kind() == "string" && branch.choices().is_empty());
    let has_its_type = |value: &Value| schema.branches().any(|branch| branch.has_type_of(value));
    match parsed {
        Some(Value::Null) if schema.is_nullable() => Ok(Value::Null),
        Some(value)
            if !value.is_string()
                && (has_its_type(&value) || schema.choices().contains(&value)) =>
        {
            Ok(value)
        }
        _ if takes_text || schema.kind() == "string" => Ok(text.into()),
        _ if schema.kind() == "array" => {
            let mut items = earlier
                .and_then(Value::as_array)
                .cloned()
                .unwrap_or_default();
            items.push(typed_by(&schema.item(items.len()), name, text, None)?);
            Ok(items.into())
        }
        _ => Err(InputError::new(format!(
            "the argument {} takes a value of the type {}",
            quoted(name),
            schema.kind()
        ))),
    }
}
