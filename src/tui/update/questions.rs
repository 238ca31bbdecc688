//! What a server asks of the user: a form, a reply in a model's place, or a visit to an address.

use ratatui::text::Line;
use serde_json::{Value, json};

use crate::engine::live::{Asks, Link, Reply};
use crate::model::json::Loose;
use crate::tui::form::{Form, schemas};
use crate::tui::state::{App, Dialog, Effect, Errand, Purpose};
use crate::tui::text::{STRONG, paragraphs, quiet, styled};

/// Shows the next question, once nothing else is being asked or typed.
pub fn show_next(app: &mut App) {
    if app.dialog.is_some() || app.is_filtering {
        return;
    }
    let Some(question) = app.workbench.questions.pop_front() else {
        return;
    };
    let form = |purpose: Purpose, lines: Vec<Line<'static>>, schema: Value| Dialog::Form {
        purpose,
        lines,
        scroll: 0,
        form: Box::new(Form::of_schema(schema.clone(), schemas::defaults(&schema))),
    };
    app.dialog = Some(match question.asks {
        Asks::Form { message, schema } => form(
            Purpose::Elicitation(question.id),
            paragraphs(&message).collect(),
            schema,
        ),
        Asks::Sampling(params) => {
            let reply = json!({"type": "string", "description": "What the model would say."});
            let schema = json!({"properties": {"reply": reply}, "required": ["reply"]});
            form(Purpose::Sampling(question.id), prompt_of(&params), schema)
        }
        Asks::Visit { message, link } => Dialog::Visit {
            question: Some(question.id),
            message,
            link,
            scroll: 0,
        },
    });
}

/// All that a model would be shown.
fn prompt_of(params: &Value) -> Vec<Line<'static>> {
    let mut lines = Vec::new();
    let mut add = |role: &str, text: &str| {
        lines.push(styled(role, STRONG).into());
        lines.extend(paragraphs(text));
    };
    params["systemPrompt"]
        .as_str()
        .into_iter()
        .for_each(|text| add("system", text));
    for message in params["messages"].items() {
        let content = &message["content"];
        let blocks = content
            .as_array()
            .map_or(std::slice::from_ref(content), Vec::as_slice);
        for block in blocks {
            let other = format!("[{} {}]", block["type"].text(), block["mimeType"].text());
            add(
                message["role"].text(),
                block["text"].as_str().unwrap_or(&other),
            );
        }
    }
    lines.extend(
        params
            .get("maxTokens")
            .map(|most| quiet(&format!("at most {most} tokens")).into()),
    );
    lines
}

pub fn reply(id: u64, reply: Reply) -> Vec<Effect> {
    vec![Effect::Live(Errand::Reply(id, reply))]
}

/// `None` if the key leaves the dialog open.
pub fn visit(
    app: &mut App,
    question: Option<u64>,
    link: Option<&Link>,
    key: &str,
) -> Option<Vec<Effect>> {
    let (effect, answer) = match (key, link) {
        ("o", Some(link)) => (
            Some(Effect::Visit(link.url.clone())),
            Reply::Accept(Value::Null),
        ),
        ("y", Some(link)) => {
            app.say("copied the address, if the terminal allows copying");
            (
                Some(Effect::Copy(link.url.to_string())),
                Reply::Accept(Value::Null),
            )
        }
        ("n", _) => (None, Reply::Decline),
        ("esc", _) => (None, Reply::Dismiss),
        _ => return None,
    };
    let answered = question.map(|id| reply(id, answer)).unwrap_or_default();
    Some(effect.into_iter().chain(answered).collect())
}
