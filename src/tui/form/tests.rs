use crossterm::event::{Event, KeyCode, KeyEvent};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use super::{Form, Kind, schemas};
use crate::protocol::arguments::least;

fn form(schema: Value) -> Form {
    let tool = json!({"name": "book", "inputSchema": schema});
    Form::new(tool.clone(), least(&tool))
}

fn go_to(form: &mut Form, label: &str) {
    let row = form.fields.iter().position(|field| field.label == label);
    form.move_to(row.unwrap());
}

fn press(form: &mut Form, code: KeyCode) {
    form.edit(&Event::Key(KeyEvent::from(code)));
}

fn fill(form: &mut Form, label: &str, text: &str) {
    go_to(form, label);
    text.chars().for_each(|c| press(form, KeyCode::Char(c)));
}

fn booking() -> Form {
    form(json!({
        "type": "object",
        "properties": {
            "port": {"type": "string"},
            "nights": {"type": "integer", "minimum": 1, "maximum": 14},
            "size": {"enum": ["small", "large"]},
            "power": {"type": "boolean"},
            "extras": {"type": "array", "items": {"anyOf": [{"const": "w", "title": "Water"}, {"const": "f", "title": "Fuel"}]}},
            "crew": {"type": "array", "items": {"$ref": "#/$defs/sailor"}},
            "skipper": {"anyOf": [{"$ref": "#/$defs/sailor"}, {"type": "null"}]},
            "notes": {"type": "object"},
        },
        "required": ["port", "nights"],
        "$defs": {"sailor": {
            "type": "object",
            "properties": {"name": {"type": "string"}, "mate": {"$ref": "#/$defs/sailor"}},
            "required": ["name"],
        }},
    }))
}

#[test]
fn every_kind_of_field_gives_a_value_of_its_type() {
    let mut form = booking();
    assert!(form.finish(true).is_some());
    fill(&mut form, "port", "42");
    fill(&mut form, "nights", "12");
    fill(&mut form, "size", "l");
    fill(&mut form, "power", "y");
    fill(&mut form, "Fuel", " ");
    fill(&mut form, "notes", r#"{"a": [1]}"#);
    fill(&mut form, "crew", " Ann");
    form.add_item();
    "Bo".chars()
        .for_each(|c| press(&mut form, KeyCode::Char(c)));
    fill(&mut form, "1.", "");
    form.remove();
    fill(&mut form, "skipper", " ");
    form.step(1);
    press(&mut form, KeyCode::Backspace);
    assert_eq!(
        form.finish(true).unwrap(),
        json!({
            "port": "42", "nights": 12, "size": "large", "power": true, "extras": ["f"],
            "notes": {"a": [1]}, "crew": [{"name": "Bo"}], "skipper": {"name": ""},
        })
    );
}

#[test]
fn a_problem_stands_beside_its_field_and_takes_the_focus() {
    let mut form = booking();
    for (typed, problem) in [
        ("15", "maximum of 14"),
        ("two", "integer"),
        ("", "it is required"),
    ] {
        go_to(&mut form, "nights");
        press(&mut form, KeyCode::Backspace);
        fill(&mut form, "nights", typed);
        go_to(&mut form, "port");
        assert_eq!(form.finish(true), None);
        let field = form.focused().unwrap();
        assert_eq!(
            (field.label.as_str(), field.hint.as_str()),
            ("nights", "1 to 14")
        );
        assert!(
            field.problem.as_ref().unwrap().contains(problem),
            "{:?}",
            field.problem
        );
    }
    assert!(form.finish(false).is_some());
}

#[test]
fn an_optional_choice_can_be_left_out_again() {
    let mut form = booking();
    go_to(&mut form, "size");
    let sizes = [KeyCode::Right; 3].map(|code| {
        press(&mut form, code);
        form.value.get("size").cloned()
    });
    assert_eq!(sizes, [Some(json!("small")), Some(json!("large")), None]);
}

#[test]
fn an_object_of_several_shapes_takes_each_in_turn() {
    let shape = |kind: &str, key: &str| json!({"type": "object", "properties": {"kind": {"const": kind}, key: {"type": "integer"}}, "required": ["kind", key]});
    let mut form = form(json!({
        "properties": {"area": {"oneOf": [shape("circle", "radius"), shape("square", "side")]}},
        "required": ["area"],
    }));
    fill(&mut form, "area", " ");
    fill(&mut form, "side", "3");
    assert_eq!(
        form.finish(true).unwrap(),
        json!({"area": {"kind": "square", "side": 3}})
    );
    assert!(
        form.fields[0].kind
            == Kind::Group {
                shape: 1,
                shapes: 2
            }
    );
}

#[test]
fn json_that_does_not_parse_is_kept_until_it_does() {
    let mut form = booking();
    form.set_json("{\n  \"port\": \"Dover\",\n  \"nights\": 2,\n");
    form.switch_view();
    assert!(form.is_json && form.input.value().contains("Dover") && form.finish(false).is_none());
    fill_json(&mut form, r#" "other": null}"#);
    form.switch_view();
    assert!(!form.is_json && form.fields.iter().any(|field| field.label == "other"));
    assert_eq!(
        form.finish(true).unwrap(),
        json!({"port": "Dover", "nights": 2, "other": null})
    );
}

fn fill_json(form: &mut Form, text: &str) {
    form.edit(&Event::Paste(text.into()));
}

#[test]
fn a_template_is_expanded_by_rfc_6570() {
    let template = "tides://{port}/{+path}{?from,to}";
    assert_eq!(
        schemas::of_template(template)["required"],
        json!(["port", "path"])
    );
    let values = json!({"port": "Le Havre", "path": "a/b", "to": "x&y"});
    assert_eq!(
        schemas::expand(template, &values),
        "tides://Le%20Havre/a/b?to=x%26y"
    );
    assert_eq!(schemas::of_template("a://{")["required"], json!(["uri"]));
    assert_eq!(schemas::expand("a://{", &json!({"uri": "a://b"})), "a://b");
}

/// Keywords and values thrown together, so that most are no proper schema.
fn any_schema() -> impl Strategy<Value = Value> {
    let words = [
        "object", "array", "string", "integer", "boolean", "null", "#", "a", "0", "~/",
    ];
    let keys = [
        "type",
        "properties",
        "items",
        "required",
        "enum",
        "const",
        "oneOf",
        "anyOf",
        "$ref",
        "default",
        "minimum",
        "a",
        "0",
        "~/",
    ];
    let leaf = prop_oneof![
        select(words.to_vec()).prop_map(Value::from),
        (-2..3).prop_map(Value::from),
        Just(Value::Null)
    ];
    leaf.prop_recursive(5, 60, 5, move |inner| {
        let members = vec((select(keys.to_vec()).prop_map(String::from), inner.clone()), 0..5);
        prop_oneof![1 => vec(inner, 0..3).prop_map(Value::from), 3 => members.prop_map(Value::from_iter)]
    })
}

proptest! {
    #![proptest_config(Config { cases: 400, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_schema_and_no_keys_make_the_value_anything_but_an_object(
        [a, b, given] in [any_schema(), any_schema(), any_schema()],
        steps in vec(0..11usize, 40),
    ) {
        let mut form = Form::of_schema(json!({"properties": {"a": a, "0": {"type": "array", "items": b}}}), given);
        for step in steps {
            match step {
                0 | 1 => form.step(1),
                2 => form.step(-1),
                3 => form.add_item(),
                4 => form.remove(),
                5 => form.switch_view(),
                6 => fill_json(&mut form, "[{}]"),
                other => press(&mut form, [KeyCode::Char(' '), KeyCode::Left, KeyCode::Char('1'), KeyCode::Backspace][other - 7]),
            }
            prop_assert!(form.value.is_object() && form.focus <= form.fields.len());
        }
    }
}
