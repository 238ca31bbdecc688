//! A stranger's JSON Schemas: walked, checked and applied within bounds. No `$ref` is ever fetched.

use jsonschema::error::ValidationErrorKind;
use jsonschema::{Draft, PatternOptions};
use percent_encoding::percent_decode_str;
use serde_json::Value;

use crate::model::json::{Loose, child, push_key};
use crate::model::text::{clip, quote, quoted};

/// Steps that one validation may take. `$ref`s can make a small schema take longer than the
/// universe has.
const FUEL: usize = 200_000;
const DEEPEST: usize = 200;
const LONGEST_PATTERN: usize = 2_000;

const NAMED: [&str; 6] = [
    "properties",
    "patternProperties",
    "$defs",
    "definitions",
    "dependentSchemas",
    "dependencies",
];
/// Keywords whose schemas apply to the same value as their parent.
const IN_PLACE: [&str; 7] = ["allOf", "anyOf", "oneOf", "not", "if", "then", "else"];
/// Keywords whose schemas may apply to any item or member.
const BELOW: [&str; 8] = [
    "items",
    "prefixItems",
    "additionalItems",
    "unevaluatedItems",
    "contains",
    "additionalProperties",
    "unevaluatedProperties",
    "propertyNames",
];

/// Visits a schema and each schema inside it, with its pointer. Data under `default` or `enum` is
/// not a schema.
pub fn subschemas<'s>(root: &'s Value, visit: &mut impl FnMut(&str, &'s Value)) {
    fn descend<'s>(
        schema: &'s Value,
        pointer: &mut String,
        visit: &mut impl FnMut(&str, &'s Value),
    ) {
        if !schema.is_object() {
            return;
        }
        visit(pointer, schema);
        let length = pointer.len();
        for (keyword, value) in schema.members() {
            let mut enter = |key: Option<&str>, inner: &'s Value| {
                push_key(pointer, keyword);
                key.inspect(|key| push_key(pointer, key));
                descend(inner, pointer, visit);
                pointer.truncate(length);
            };
            if NAMED.contains(&keyword.as_str()) {
                value
                    .members()
                    .for_each(|(name, inner)| enter(Some(name), inner));
            } else if IN_PLACE.contains(&keyword.as_str()) || BELOW.contains(&keyword.as_str()) {
                value
                    .items()
                    .iter()
                    .enumerate()
                    .for_each(|(index, inner)| enter(Some(&index.to_string()), inner));
                enter(None, value);
            }
        }
    }
    descend(root, &mut String::new(), visit);
}

/// What a `#/…` reference points at.
pub fn resolve<'s>(root: &'s Value, reference: &str) -> Option<&'s Value> {
    root.pointer(&percent_decode_str(reference.strip_prefix('#')?).decode_utf8_lossy())
}

/// The dialect that a schema names, or else `default`. `None` is one that we do not know, which is
/// legal.
pub fn dialect(schema: &Value, default: Draft) -> Option<Draft> {
    let Some(uri) = schema["$schema"].as_str() else {
        return Some(default);
    };
    let known = [
        ("2020-12", Draft::Draft202012),
        ("2019-09", Draft::Draft201909),
        ("draft-07", Draft::Draft7),
        ("draft-06", Draft::Draft6),
        ("draft-04", Draft::Draft4),
    ];
    known
        .into_iter()
        .find(|(mark, _)| uri.contains("json-schema.org") && uri.contains(mark))
        .map(|(_, draft)| draft)
}

/// Why a schema is not one that a validator of its dialect would accept: a pointer and a cause for
/// each.
pub fn defects(schema: &Value, draft: Draft) -> Vec<(String, String)> {
    let meta = match draft {
        Draft::Draft4 => jsonschema::draft4::meta::validator(),
        Draft::Draft6 => jsonschema::draft6::meta::validator(),
        Draft::Draft7 => jsonschema::draft7::meta::validator(),
        Draft::Draft201909 => jsonschema::draft201909::meta::validator(),
        _ => jsonschema::draft202012::meta::validator(),
    };
    let mut found: Vec<(String, String)> = Vec::new();
    if !meta.is_valid(schema) {
        // Patterns are judged below, by ECMAScript's grammar and not by Rust's.
        for error in meta
            .iter_errors(schema)
            .filter(|error| !matches!(error.kind(), ValidationErrorKind::Format { .. }))
            .take(50)
        {
            let pointer = error.instance_path().to_string();
            if !found.iter().any(|(known, _)| *known == pointer) {
                let value = schema.pointer(&pointer).unwrap_or(&Value::Null);
                found.push((
                    pointer,
                    format!(
                        "is {}, which the dialect does not allow there",
                        quote(value)
                    ),
                ));
            }
        }
    }
    let (mut has_inner_ids, mut anchors, mut references) = (false, Vec::new(), Vec::new());
    subschemas(schema, &mut |pointer, inner| {
        has_inner_ids |= !pointer.is_empty() && inner["$id"].is_string();
        anchors.extend(
            inner["$anchor"]
                .as_str()
                .or(inner["$dynamicAnchor"].as_str()),
        );
        references.extend(
            inner["$ref"]
                .as_str()
                .map(|reference| (child(pointer, "$ref"), reference)),
        );
        let patterns = inner["pattern"]
            .as_str()
            .map(|pattern| ("pattern", pattern))
            .into_iter();
        for (keyword, pattern) in patterns.chain(
            inner["patternProperties"]
                .members()
                .map(|(pattern, _)| ("patternProperties", pattern.as_str())),
        ) {
            found.extend(pattern_defect(pattern).map(|cause| (child(pointer, keyword), cause)));
        }
    });
    // An inner `$id` moves the base that a reference is read against.
    for (pointer, reference) in references.into_iter().filter(|_| !has_inner_ids) {
        if reference
            .strip_prefix('#')
            .is_some_and(|name| !anchors.contains(&name))
            && resolve(schema, reference).is_none()
        {
            found.push((
                pointer,
                format!("is {}, which points at nothing", quoted(reference)),
            ));
        }
    }
    found
}

fn pattern_defect(pattern: &str) -> Option<String> {
    if pattern.len() > LONGEST_PATTERN || pattern.matches('(').count() > 100 {
        return None;
    }
    let flags = |unicode| regress::Flags {
        unicode,
        no_opt: true,
        ..regress::Flags::default()
    };
    let error = regress::Regex::with_flags(pattern, flags(false))
        .or_else(|_| regress::Regex::with_flags(pattern, flags(true)))
        .err()?;
    Some(format!(
        "is {}, which is not an ECMAScript pattern ({error})",
        quoted(pattern)
    ))
}

/// Where a value breaks a schema: a pointer and a cause for each. The error says why that could not
/// be told.
pub fn violations(schema: &Value, value: &Value) -> Result<Vec<(String, String)>, &'static str> {
    violations_with(schema, value, false)
}

/// The same. In JSON Schema a format is only a note, unless it is asked to be checked.
pub fn violations_with(
    schema: &Value,
    value: &Value,
    checks_formats: bool,
) -> Result<Vec<(String, String)>, &'static str> {
    let draft = dialect(schema, Draft::Draft202012)
        .ok_or("its schema is in a dialect that we do not know")?;
    let mut patterns = 0;
    subschemas(schema, &mut |_, inner| {
        patterns += usize::from(inner.has("pattern")) + inner["patternProperties"].members().count()
    });
    let mut fuel = FUEL;
    if patterns > 100 || !affordable(schema, schema, value, 0, &mut fuel) {
        return Err("its schema is too costly to apply, or refers outside itself");
    }
    let validator = jsonschema::options()
        .with_draft(draft)
        .offline()
        .should_validate_formats(checks_formats)
        .with_pattern_options(
            PatternOptions::fancy_regex()
                .backtrack_limit(10_000)
                .size_limit(500_000),
        )
        .build(schema)
        .map_err(|_| "its schema does not compile")?;
    if validator.is_valid(value) {
        return Ok(Vec::new());
    }
    let errors: Vec<_> = validator.iter_errors(value).take(10).collect();
    if errors.iter().any(|error| {
        matches!(
            error.kind(),
            ValidationErrorKind::BacktrackLimitExceeded { .. }
        )
    }) {
        return Err("a pattern in its schema is too costly to apply");
    }
    let cause = |error: &jsonschema::ValidationError<'_>| {
        let shown = error.instance();
        let shown = if shown.is_object() || shown.is_array() {
            "the value".into()
        } else {
            quote(shown)
        };
        clip(&error.masked_with(shown).to_string(), 200).into_owned()
    };
    Ok(errors
        .iter()
        .map(|error| (error.instance_path().to_string(), cause(error)))
        .collect())
}

/// Takes every branch that a validator might, and says whether that fits in the fuel.
fn affordable(root: &Value, schema: &Value, value: &Value, depth: usize, fuel: &mut usize) -> bool {
    if *fuel == 0
        || depth > DEEPEST
        || schema.has("$dynamicRef")
        || schema.has("$recursiveRef")
        || depth > 0 && schema["$id"].is_string()
    {
        return false;
    }
    *fuel -= 1;
    // `unevaluated…` makes a validator go over the branches beside it again.
    let passes = if schema.has("unevaluatedProperties") || schema.has("unevaluatedItems") {
        3
    } else {
        1
    };
    let mut step = |inner: &Value, value: &Value| {
        (0..passes).all(|_| affordable(root, inner, value, depth + 1, fuel))
    };
    let inside = || {
        value
            .items()
            .iter()
            .chain(value.members().map(|(_, member)| member))
    };
    schema.members().all(|(keyword, inner)| {
        let mut listed = inner
            .items()
            .iter()
            .chain(inner.is_object().then_some(inner));
        match keyword.as_str() {
            "$ref" => resolve(root, inner.text()).is_some_and(|target| step(target, value)),
            "properties" => inner
                .members()
                .all(|(name, inner)| value.get(name).is_none_or(|member| step(inner, member))),
            "patternProperties" => inner
                .members()
                .all(|(_, inner)| inside().all(|member| step(inner, member))),
            "dependentSchemas" | "dependencies" => {
                inner.members().all(|(_, inner)| step(inner, value))
            }
            keyword if IN_PLACE.contains(&keyword) => listed.all(|inner| step(inner, value)),
            keyword if BELOW.contains(&keyword) => {
                listed.all(|inner| inside().all(|member| step(inner, member)))
            }
            _ => true,
        }
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn patterns_are_judged_as_ecmascript() {
        for legal in [r"^[\w-.]+$", "[^]", r"(?<!a)\1", r"\p{L}{1,5000}"] {
            assert_eq!(
                defects(&json!({"pattern": legal}), Draft::Draft7),
                [],
                "{legal}"
            );
        }
        assert_eq!(
            defects(&json!({"pattern": "(?P<a>x)"}), Draft::Draft202012)[0].0,
            "/pattern"
        );
    }

    #[test]
    fn data_is_not_taken_for_a_schema() {
        let schema = json!({
            "properties": {
                "$ref": {"default": {"$ref": "#/nowhere"}},
                "pattern": {"enum": [{"pattern": "("}]},
            },
        });
        assert_eq!(defects(&schema, Draft::Draft202012), []);
    }

    #[test]
    fn a_schema_that_doubles_at_each_reference_is_not_applied() {
        let mut schema = json!({"$ref": "#/$defs/0", "$defs": {"60": {}}});
        for level in 0..60 {
            let next = json!({"$ref": format!("#/$defs/{}", level + 1)});
            schema["$defs"][level.to_string()] = json!({"allOf": [next, next]});
        }
        assert_eq!(defects(&schema, Draft::Draft202012), []);
        assert!(violations(&schema, &json!({})).is_err());
        assert!(violations(&json!({"$ref": "#"}), &json!({})).is_err());
    }

    #[test]
    fn a_recursive_schema_is_applied() {
        let tree = json!({
            "type": "object",
            "properties": {"n": {"type": "number"}, "next": {"$ref": "#"}},
        });
        let found = violations(&tree, &json!({"next": {"n": "high"}})).unwrap();
        assert_eq!(
            found,
            [(
                "/next/n".to_owned(),
                "\"high\" is not of type \"number\"".to_owned()
            )]
        );
    }
}
