//! JSON, schemas and exchanges as highlighted lines, with one place marked.

use ratatui::text::{Line, Span};
use serde_json::Value;

use crate::model::ExchangeRecord;
use crate::model::json::{Loose, abridge, child};
use crate::model::text::{clip, duration};
use crate::tui::text::{ACCENT, BAD, GOOD, NUMBER, PLAIN, STRONG, plain, quiet, styled};

/// With a mark, whatever is off the way to it is folded, so that the mark is on screen.
pub fn lines(value: &Value, mark: Option<&str>) -> Vec<Line<'static>> {
    let mut lines = Vec::new();
    write(&mut lines, None, value, "", 0, mark);
    lines
}

fn gutter(is_marked: bool, depth: usize) -> Span<'static> {
    styled(
        &format!(
            "{}{}",
            if is_marked { "▶ " } else { "  " },
            "  ".repeat(depth.min(20))
        ),
        BAD,
    )
}

fn write(
    lines: &mut Vec<Line<'static>>,
    key: Option<&str>,
    value: &Value,
    pointer: &str,
    depth: usize,
    mark: Option<&str>,
) {
    let leads_to_mark = |pointer: &str| {
        mark.is_some_and(|mark| {
            mark.strip_prefix(pointer)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        })
    };
    let is_marked = mark == Some(pointer) && !pointer.is_empty();
    let mut line =
        Line::from(gutter(is_marked, depth)).style(if is_marked { STRONG } else { PLAIN });
    line.extend(key.map(|key| styled(&format!("{}: ", Value::from(key)), ACCENT)));
    let inside: Vec<(Option<&str>, String, &Value)> = match value {
        Value::Array(items) => items
            .iter()
            .enumerate()
            .map(|(index, item)| (None, format!("{pointer}/{index}"), item))
            .collect(),
        _ => value
            .members()
            .map(|(key, member)| (Some(key.as_str()), child(pointer, key), member))
            .collect(),
    };
    let is_folded = mark.is_some() && !leads_to_mark(pointer);
    if inside.is_empty() || is_folded {
        let style = if value.is_string() {
            GOOD
        } else if inside.is_empty() {
            NUMBER
        } else {
            crate::tui::text::QUIET
        };
        line.push_span(styled(
            &if is_folded {
                clip(&abridge(value, 100).to_string(), 48).into_owned()
            } else {
                value.to_string()
            },
            style,
        ));
        return lines.push(line);
    }
    line.push_span(plain(if value.is_array() { "[" } else { "{" }));
    lines.push(line);
    let mark = mark.filter(|mark| *mark != pointer);
    let is_on_the_way = inside
        .iter()
        .any(|(_, pointer, _)| leads_to_mark(pointer) && mark != Some(pointer));
    let skips_others = mark.is_some() && (is_on_the_way || inside.len() > 6);
    let shown: Vec<_> = inside
        .iter()
        .filter(|(key, pointer, _)| !skips_others || leads_to_mark(pointer) || *key == Some("name"))
        .collect();
    for (at, (key, pointer, inner)) in shown.iter().enumerate() {
        write(lines, *key, inner, pointer, depth + 1, mark);
        lines
            .last_mut()
            .filter(|_| at + 1 < shown.len())
            .into_iter()
            .for_each(|line| line.push_span(quiet(",")));
    }
    if let Some(rest) = mark
        .and_then(|mark| mark.strip_prefix(pointer))
        .filter(|_| !inside.iter().any(|(_, pointer, _)| leads_to_mark(pointer)))
    {
        let why = if value.is_array() || value.has("…") {
            "is beyond what was recorded"
        } else {
            "is absent"
        };
        lines.push(Line::from_iter([
            gutter(true, depth + 1),
            styled(
                &format!("{} {why}", crate::model::json::dotted(rest)),
                STRONG,
            ),
        ]));
    }

    lines.push(Line::from_iter([
        gutter(false, depth),
        quiet(if shown.len() < inside.len() {
            "… "
        } else {
            ""
        }),
        plain(if value.is_array() { "]" } else { "}" }),
    ]));
}

/// With a mark, only the headers that bear on it are shown.
pub fn exchange(exchange: &ExchangeRecord, mark: Option<&str>) -> Vec<Line<'static>> {
    let (request, response) = (&exchange.request, &exchange.response);
    let row = |pointer: &str, spans: Vec<Span<'static>>| {
        Line::from_iter([gutter(mark == Some(pointer), 0)].into_iter().chain(spans))
    };
    let header = |side: &str, (name, value): (&String, &String)| {
        row(
            &format!("/{side}/headers/{name}"),
            vec![quiet(&format!("{name}: ")), plain(value)],
        )
    };
    let mut lines = vec![row(
        "/request/url",
        vec![
            styled("→ ", ACCENT),
            styled(
                &format!(
                    "{} {}",
                    request.method.as_deref().unwrap_or("stdin"),
                    request.url.as_deref().unwrap_or_default()
                ),
                STRONG,
            ),
        ],
    )];
    let is_about_http = mark.is_none_or(|mark| !mark.starts_with("/response/messages"));
    lines.extend(
        request
            .headers
            .iter()
            .filter(|_| is_about_http)
            .map(|each| header("request", each)),
    );
    match mark {
        _ if request.body.is_null() => {}
        Some(_) => lines.push(row(
            "",
            vec![quiet(&clip(
                &without_metadata(&request.body).to_string(),
                300,
            ))],
        )),
        None => lines.extend(self::lines(&request.body, None)),
    }
    let status = response.status.map_or(
        if request.method.is_some() {
            "no reply"
        } else {
            "stdout"
        }
        .into(),
        |status| format!("HTTP {status}"),
    );
    lines.push(row(
        "/response/status",
        vec![
            styled("← ", ACCENT),
            styled(&status, STRONG),
            quiet(&format!(" in {}", duration(exchange.elapsed_ms))),
        ],
    ));
    let about_headers = mark.is_none_or(|mark| mark.starts_with("/response/headers"));
    lines.extend(
        response
            .headers
            .iter()
            .filter(|_| about_headers)
            .map(|each| header("response", each)),
    );
    if let Some(name) = mark
        .and_then(|mark| mark.strip_prefix("/response/headers/"))
        .filter(|name| !response.headers.contains_key(*name))
    {
        lines.push(Line::from_iter([
            gutter(true, 0),
            styled(&format!("{name} is absent"), STRONG),
        ]));
    }
    for (index, message) in response.messages.iter().enumerate() {
        let own = mark.map(|mark| {
            mark.strip_prefix(&format!("/response/messages/{index}"))
                .filter(|rest| rest.is_empty() || rest.starts_with('/'))
        });
        match own {
            Some(None) => lines.push(row(
                "",
                vec![quiet(&clip(&abridge(message, 300).to_string(), 200))],
            )),
            _ => lines.extend(self::lines(message, own.flatten())),
        }
    }
    lines.extend(
        response
            .text
            .lines()
            .map(|line| row("/response/text", vec![plain(line)])),
    );
    lines.extend(
        response
            .failure
            .iter()
            .map(|failure| row("/response", vec![styled(failure, BAD)])),
    );
    lines
}

/// Our own `_meta` is the same on every request, and crowds out what is not.
fn without_metadata(body: &Value) -> Value {
    let mut body = body.clone();
    if let Some(meta) = body.pointer_mut("/params/_meta") {
        *meta = "…".into();
    }
    body
}

/// A schema's properties as a tree. A required one has a star.
pub fn schema_tree(schema: &Value) -> Vec<Line<'static>> {
    fn branch(lines: &mut Vec<Line<'static>>, schema: &Value, prefix: &str) {
        let holder = if schema["items"].is_object() {
            &schema["items"]
        } else {
            schema
        };
        let mut properties = holder["properties"].members().take(200).peekable();
        while let Some((name, property)) = properties.next().filter(|_| lines.len() < 1000) {
            let is_last = properties.peek().is_none();
            let star = if holder["required"]
                .items()
                .iter()
                .any(|required| required == name)
            {
                "*"
            } else {
                ""
            };
            let mut line = Line::from_iter([
                quiet(&format!("{prefix}{}", if is_last { "└ " } else { "├ " })),
                styled(&format!("{name}{star} "), STRONG),
                styled(&type_name(property), ACCENT),
            ]);
            line.extend(
                property["description"]
                    .as_str()
                    .map(|description| plain(&format!("  {description}"))),
            );
            lines.push(line);
            branch(
                lines,
                property,
                &format!("{prefix}{}", if is_last { "  " } else { "│ " }),
            );
        }
    }
    let mut lines = Vec::new();
    branch(&mut lines, schema, "");
    if lines.is_empty() {
        vec![quiet("no properties").into()]
    } else {
        lines
    }
}

fn type_name(schema: &Value) -> String {
    let joined = |names: Vec<String>| clip(&names.join(" | "), 120).into_owned();
    let branches = || {
        schema["anyOf"]
            .items()
            .iter()
            .chain(schema["oneOf"].items())
    };
    match &schema["type"] {
        _ if schema.has("enum") => joined(
            schema["enum"]
                .items()
                .iter()
                .take(30)
                .map(Value::to_string)
                .collect(),
        ),
        Value::String(name) if name == "array" => format!("[{}]", type_name(&schema["items"])),
        Value::String(name) => name.clone(),
        Value::Array(_) => joined(schema["type"].strings()),
        _ if branches().next().is_some() => joined(branches().take(10).map(type_name).collect()),
        _ => schema["$ref"]
            .as_str()
            .and_then(|reference| reference.rsplit('/').next())
            .unwrap_or("any")
            .to_owned(),
    }
}
