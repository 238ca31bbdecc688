//! The rows of a form, from a schema and the value so far.

use serde_json::Value;

use crate::model::json::{Loose, child, equivalent};
use crate::model::text::clip;
use crate::protocol::arguments::Flat;

/// Past these, a part of the value is edited as JSON.
const DEEPEST: usize = 8;
const MOST_ROWS: usize = 500;
const MOST_ITEMS: usize = 50;
const MOST_OPTIONS: usize = 500;

pub struct Field {
    /// Of its value. For a [`Kind::Tick`], of the list that it is an option of.
    pub pointer: String,
    pub label: String,
    pub depth: usize,
    pub is_required: bool,
    pub is_an_item: bool,
    pub kind: Kind,
    pub about: String,
    /// What it takes, such as "1 to 14".
    pub hint: String,
    pub problem: Option<String>,
}

#[derive(Clone, PartialEq)]
pub enum Kind {
    Text,
    Number,
    /// JSON, and text where it is not JSON.
    Json,
    /// Each with its label.
    Choice(Vec<(String, Value)>),
    /// The heading of a choice of several, and one of its options.
    Several,
    Tick(Value),
    /// An object in one of several shapes.
    Group {
        shape: usize,
        shapes: usize,
    },
    List,
}

impl Kind {
    pub fn is_typed(&self) -> bool {
        matches!(self, Self::Text | Self::Number | Self::Json)
    }
}

pub fn of(schema: &Value, value: &Value) -> Vec<Field> {
    let (mut rows, root) = (Rows(Vec::new()), Flat::of(schema));
    let (shape, fitting) = shape_of(&root, value);
    let shapes = root.branches().count();
    if shapes > 1 {
        rows.0.push(Field {
            is_required: true,
            ..blank("", "shape", 0, Kind::Group { shape, shapes })
        });
    }
    rows.members(&fitting, value, "", 0);
    rows.0
}

/// The schema of the part of a value at a pointer, with all its shapes.
pub fn schema_at<'s>(schema: &'s Value, value: &Value, pointer: &str) -> Flat<'s> {
    let (mut flat, mut part) = (Flat::of(schema), value);
    for key in crate::model::json::segments(pointer) {
        let fitting = shape_of(&flat, part).1;
        (flat, part) = match key.parse::<usize>().ok().filter(|_| part.is_array()) {
            Some(index) => (fitting.item(index), &part[index]),
            None => (fitting.property(&key), &part[&key]),
        };
    }
    flat
}

/// The branch of a choice that a value is nearest to, and its place among them.
fn shape_of<'s>(schema: &Flat<'s>, value: &Value) -> (usize, Flat<'s>) {
    let misfits = |branch: &Flat<'_>| {
        let known = branch.properties();
        let contradicts = |(key, member): &(&String, &Value)| {
            let choices = branch.property(key).choices();
            !known.contains(&key.as_str()) || choices.len() == 1 && !equivalent(&choices[0], member)
        };
        let lacks = branch.required().into_iter().filter(|key| !value.has(key));
        2 * value.members().filter(contradicts).count() + lacks.count()
    };
    let branches = schema.branches().enumerate();
    branches
        .min_by_key(|(_, branch)| misfits(branch))
        .unwrap_or((0, schema.clone()))
}

fn blank(pointer: &str, label: &str, depth: usize, kind: Kind) -> Field {
    Field {
        pointer: pointer.to_owned(),
        label: label.to_owned(),
        depth,
        is_required: false,
        is_an_item: false,
        kind,
        about: String::new(),
        hint: String::new(),
        problem: None,
    }
}

struct Rows(Vec<Field>);

impl Rows {
    fn members(&mut self, schema: &Flat<'_>, value: &Value, pointer: &str, depth: usize) {
        let (mut keys, required) = (schema.properties(), schema.required());
        let others = required
            .iter()
            .copied()
            .chain(value.members().map(|(key, _)| key.as_str()));
        for key in others.take(MOST_ROWS) {
            if !keys.contains(&key) {
                keys.push(key);
            }
        }
        for key in keys {
            let field = Field {
                is_required: required.contains(&key),
                ..blank(&child(pointer, key), key, depth, Kind::Json)
            };
            self.add(field, &schema.property(key), value.get(key));
        }
    }

    fn add(&mut self, mut field: Field, schema: &Flat<'_>, value: Option<&Value>) {
        if self.0.len() >= MOST_ROWS {
            return;
        }
        let present = value.unwrap_or(&Value::Null);
        let about = ["description", "title"].map(|key| schema.get(key).text());
        let is_telling = |text: &&str| {
            !text.is_empty() && !text.replace(' ', "_").eq_ignore_ascii_case(&field.label)
        };
        field.about = clip(
            about.into_iter().find(is_telling).unwrap_or_default(),
            2_000,
        )
        .into();
        field.kind = kind_of(schema, present, field.depth);
        field.hint = hint(schema, &field.kind, value.is_none());
        let (pointer, depth, kind) = (field.pointer.clone(), field.depth + 1, field.kind.clone());
        self.0.push(field);
        match kind {
            Kind::Group { .. } if present.is_object() => {
                self.members(&shape_of(schema, present).1, present, &pointer, depth)
            }
            Kind::Several => {
                let ticks = options(&schema.item(0)).into_iter();
                self.0.extend(
                    ticks.map(|(label, option)| blank(&pointer, &label, depth, Kind::Tick(option))),
                );
            }
            Kind::List => {
                for (index, item) in present.items().iter().enumerate() {
                    let field = Field {
                        is_an_item: true,
                        ..blank(
                            &format!("{pointer}/{index}"),
                            &format!("{}.", index + 1),
                            depth,
                            Kind::Json,
                        )
                    };
                    self.add(field, &schema.item(index), Some(item));
                }
            }
            _ => {}
        }
    }
}

fn kind_of(schema: &Flat<'_>, value: &Value, depth: usize) -> Kind {
    let options = options(schema);
    if !options.is_empty() {
        return Kind::Choice(options);
    }
    let kinds = Vec::from_iter(schema.branches().map(|branch| branch.kind()));
    let names_several = schema
        .get("type")
        .items()
        .iter()
        .filter(|name| **name != "null")
        .count()
        > 1;
    let is_untyped = schema.get("type").is_null() && schema.kind() == "string";
    if kinds.iter().any(|kind| *kind != schema.kind()) || names_several || is_untyped {
        return Kind::Json;
    }
    let can_unfold = depth < DEEPEST && (value.is_null() || schema.has_type_of(value));
    match schema.kind() {
        "string" => Kind::Text,
        "integer" | "number" => Kind::Number,
        "object" if can_unfold && !schema.properties().is_empty() => Kind::Group {
            shape: shape_of(schema, value).0,
            shapes: kinds.len(),
        },
        "array" if can_unfold && is_a_choice_of_several(schema) => Kind::Several,
        "array" if can_unfold && value.items().len() <= MOST_ITEMS => Kind::List,
        _ => Kind::Json,
    }
}

fn is_a_choice_of_several(list: &Flat<'_>) -> bool {
    let item = list.item(0);
    item.kind() != "boolean" && (1..=MOST_ITEMS).contains(&options(&item).len())
}

/// The values that a schema allows, each with its label, if it lists them.
fn options(schema: &Flat<'_>) -> Vec<(String, Value)> {
    let labelled = |value: &Value, title: &Value| {
        let label = title
            .string()
            .or(value.string())
            .unwrap_or_else(|| value.to_string());
        (label, value.clone())
    };
    // This is how an elicitation gives its options titles.
    let branches = schema
        .get("oneOf")
        .items()
        .iter()
        .chain(schema.get("anyOf").items());
    let branches = Vec::from_iter(
        branches
            .filter(|branch| branch["type"] != "null")
            .take(MOST_OPTIONS),
    );
    if !branches.is_empty() && branches.iter().all(|branch| branch.has("const")) {
        return branches
            .iter()
            .map(|branch| labelled(&branch["const"], &branch["title"]))
            .collect();
    }
    if schema.branches().count() > 1 {
        return Vec::new();
    }
    if schema.kind() == "boolean" && schema.choices().is_empty() {
        return vec![("no".into(), false.into()), ("yes".into(), true.into())];
    }
    let titles = schema.get("enumNames");
    let listed = schema.choices().iter().take(MOST_OPTIONS).enumerate();
    listed
        .map(|(index, value)| labelled(value, &titles[index]))
        .collect()
}

fn hint(schema: &Flat<'_>, kind: &Kind, is_left_out: bool) -> String {
    let range = |low: &str, high: &str, unit: &str| match (schema.get(low), schema.get(high)) {
        (Value::Null, Value::Null) => String::new(),
        (low, Value::Null) => format!("at least {low}{unit}"),
        (Value::Null, high) => format!("at most {high}{unit}"),
        (low, high) => format!("{low} to {high}{unit}"),
    };
    let after = |word: &str, keyword: &str| match schema.get(keyword) {
        Value::Null => String::new(),
        value => format!(
            "{word} {}",
            clip(&value.string().unwrap_or_else(|| value.to_string()), 60)
        ),
    };
    // Zod bounds every integer by what JavaScript can hold.
    let is_real = |keyword: &'static str| match schema.get(keyword).as_f64() {
        Some(bound) if bound.abs() >= 9e15 => "",
        _ => keyword,
    };
    let mut parts = match kind {
        Kind::Number => vec![
            range(is_real("minimum"), is_real("maximum"), ""),
            after("above", "exclusiveMinimum"),
            after("below", "exclusiveMaximum"),
            after("in steps of", "multipleOf"),
        ],
        Kind::Text => vec![
            schema.get("format").text().to_owned(),
            // The star says as much as "at least 1".
            range(
                if *schema.get("minLength") == 1 {
                    ""
                } else {
                    "minLength"
                },
                "maxLength",
                " characters",
            ),
            after(
                "like",
                if schema.get("format").is_null() {
                    "pattern"
                } else {
                    ""
                },
            ),
        ],
        Kind::List | Kind::Several => vec![range("minItems", "maxItems", " of them")],
        Kind::Json => vec!["JSON".into()],
        _ => Vec::new(),
    };
    parts.retain(|part| !part.is_empty());
    if parts.is_empty() && *kind == Kind::Number {
        parts.push(
            if schema.kind() == "integer" {
                "a whole number"
            } else {
                "a number"
            }
            .into(),
        );
    }
    if is_left_out && *schema.get("default") != "" {
        parts.push(after("default", "default"));
    }
    parts.retain(|part| !part.is_empty());
    parts.join(", ")
}
