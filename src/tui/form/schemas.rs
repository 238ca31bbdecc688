//! Prompts and resource templates have no schema, so a form is given one made from what they have.

use iri_string::spec::UriSpec;
use iri_string::template::UriTemplateStr;
use iri_string::template::simple_context::SimpleContext;
use serde_json::{Map, Value, json};

use crate::model::json::Loose;

/// The one field of a template that is not well formed, which the user makes into a URI.
const WHOLE_URI: &str = "uri";

pub fn of_prompt(prompt: &Value) -> Value {
    let arguments = prompt["arguments"].items().iter();
    of_texts(arguments.map(|argument| {
        (
            argument["name"].text(),
            argument["description"].text(),
            argument["required"] == true,
        )
    }))
}

pub fn of_template(template: &str) -> Value {
    let Ok(parsed) = UriTemplateStr::new(template) else {
        return of_texts([(WHOLE_URI, "Its template is not well formed.", true)].into_iter());
    };
    // A query can be left out, and the rest is still a URI.
    let queries = template
        .split('{')
        .filter(|expression| expression.starts_with(['?', '&']));
    let optional = Vec::from_iter(
        queries
            .flat_map(|query| query.split('}').next())
            .flat_map(|names| names.split(|c: char| !c.is_alphanumeric() && !"_.%".contains(c))),
    );
    let names = parsed.variables().map(|name| name.as_str());
    of_texts(names.map(|name| (name, "", !optional.contains(&name))))
}

/// The URI that a template gives with these values, by RFC 6570.
pub fn expand(template: &str, values: &Value) -> String {
    let mut context = SimpleContext::new();
    for (name, value) in values.members() {
        context.insert(name, value.string().unwrap_or_else(|| value.to_string()));
    }
    let expanded = UriTemplateStr::new(template)
        .ok()
        .and_then(|parsed| Some(parsed.expand::<UriSpec, _>(&context).ok()?.to_string()));
    expanded.unwrap_or_else(|| values[WHOLE_URI].text().to_owned())
}

/// From each field's name, description, and whether it is required.
fn of_texts<'t>(fields: impl Iterator<Item = (&'t str, &'t str, bool)>) -> Value {
    let (mut properties, mut required) = (Map::new(), Vec::new());
    for (name, description, is_required) in fields {
        let is_new = !properties.contains_key(name);
        properties.insert(
            name.to_owned(),
            json!({"type": "string", "description": description}),
        );
        required.extend((is_required && is_new).then_some(name));
    }
    json!({"type": "object", "properties": properties, "required": required})
}

/// The defaults of a server's own form. Nothing is made up, as it would be sent as the user's word.
pub fn defaults(schema: &Value) -> Value {
    let properties = schema["properties"].members();
    let given =
        properties.filter_map(|(name, field)| Some((name.clone(), field.get("default")?.clone())));
    given.collect::<Map<_, _>>().into()
}
