use crossterm::event::{Event, KeyCode, KeyEvent};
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
