//! Results that a model would be misled by, or that a client or a model's API cannot take.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::tools::of_call;
use crate::evidence::{Call, Occasion};
use crate::model::Category::Health;
use crate::protocol::answer::Kind;
use crate::protocol::arguments::Name;
use crate::rules::prelude::*;

/// Claude Code's default for one result.
const MOST_TOKENS: usize = 25_000;
/// Anthropic's API takes these, each with the bytes that it starts with, and up to this many of
/// base64.
const IMAGES: [(&str, &[u8]); 4] = [
    ("image/png", b"\x89PNG"),
    ("image/jpeg", b"\xff\xd8\xff"),
    ("image/gif", b"GIF8"),
    ("image/webp", b"RIFF"),
];
const LARGEST_IMAGE: usize = 5 * 1024 * 1024;

const fn result(name: &'static str, code: &'static str, severity: crate::model::Severity) -> Rule {
    rule(Health, name, code, severity).given("tools")
}

pub const RULES: &[Rule] = &[
    result("health-error-flag", "HLT-005", Warning)
        .confidence(Likely)
        .spec("server/tools")
        .title("A failure is marked with isError")
        .why("Without the mark, a client and its model carry on as if they had data.")
        .fix("Set isError: true on a result that reports a failure.")
        .check(&[probes::CALLS], |conversation| {
            conversation.each_call(|call| {
                skip_if(call.answer.result().is_none(), "no call got a result")?;
                require(!call.reading.is_unflagged, || {
                    of_call(
                        call,
                        &format!(
                            "reports a failure without isError: \"{}\"",
                            call.reading.excerpt()
                        ),
                    )
                })
            })
        }),
    result("health-result-size", "HLT-006", Warning)
        .title("A call that sets no limit returns at most 25,000 tokens")
        .why(
            "One such call fills a model's context, and Claude Code refuses the result. Tokens \
             are taken as a quarter of its bytes.",
        )
        .fix("Return one page by default, with a cursor or an offset for more.")
        .check(&[probes::CALLS], |conversation| {
            conversation.each_call(|call| {
                let is_unasked = matches!(
                    call.occasion,
                    Occasion::First | Occasion::Retry | Occasion::Try
                );
                skip_if(!is_unasked || call.kind() != Kind::Answered, NO_ANSWER)?;
                let tokens = call.answer.text().len() / 4;
                require(tokens <= MOST_TOKENS, || {
                    of_call(
                        call,
                        &format!("returns about {},000 tokens in one call", tokens / 1_000),
                    )
                })
            })
        }),
    result("health-limit", "HLT-007", Info)
        .confidence(Likely)
        .title("A tool returns no more rows than its limit asks for")
        .why("A model that asks for a few rows to save its context gets them all.")
        .fix("Apply the limit before returning.")
        .check(&[probes::CALLS], |conversation| {
            conversation.each_call(keeps_its_limit)
        }),
    result("health-images", "HLT-008", Warning)
        .title("An image is one that a model's API takes")
        .why(
            "Anthropic's API takes PNG, JPEG, GIF and WebP of up to 5 MB, under their true type. \
             Any other fails the whole request.",
        )
        .fix("Convert or shrink the image, and give its true mimeType. Send SVG as text.")
        .check(&[probes::CALLS], |conversation| {
            conversation.each_call(|call| {
                let blocks = call
                    .answer
                    .result()
                    .map_or(&[][..], |result| result["content"].items());
                let images: Vec<&Value> = blocks
                    .iter()
                    .filter(|block| block["type"] == "image")
                    .collect();
                skip_if(images.is_empty(), "no image was returned")?;
                none_of(
                    images
                        .into_iter()
                        .filter_map(image_problem)
                        .map(|problem| of_call(call, &problem)),
                )
            })
        }),
    result("health-whole-characters", "HLT-009", Warning)
        .title("A result holds no half of a character")
        .why(
            "Cutting JavaScript text inside an emoji leaves a lone surrogate, which model APIs \
             refuse as invalid JSON.",
        )
        .fix("Cut text by code points, or pass it through toWellFormed().")
        .check(&[probes::CALLS], |conversation| {
            conversation.each_call(|call| {
                skip_if(call.answer.result().is_none(), "no call got a result")?;
                require(!call.answer.last().has_lone_surrogate, || {
                    of_call(
                        call,
                        format!("returns half of a character {}", call.how).trim_end(),
                    )
                })
            })
        }),
];

const NO_ANSWER: &str = "no tool gave a real answer";

fn keeps_its_limit(call: &Call) -> Verdict {
    const NO_LIMIT: &str = "no tool that answered takes a limit on a list of rows";
    let limit = call
        .arguments()
        .members()
        .find(|(name, _)| Name::new(name).is_a_limit());
    // Zero often means "no limit".
    let limit =
        limit.and_then(|(name, limit)| Some((name, limit.as_u64().filter(|limit| *limit > 0)?)));
    let (name, limit) = or_skip(limit.filter(|_| call.kind() == Kind::Answered), NO_LIMIT)?;
    let data = call.answer.data();
    let lists: Vec<&Value> = std::iter::once(&data)
        .chain(data.members().map(|(_, member)| member))
        .filter(|value| value.is_array())
        .collect();
    // Of several lists, any one may be the rows.
    let rows = or_skip(lists.iter().map(|list| list.items().len()).min(), NO_LIMIT)?;
    require(rows as u64 <= limit, || {
        of_call(
            call,
            &format!("returns more rows than {name} = {limit} asks for"),
        )
    })
}

fn image_problem(image: &Value) -> Option<String> {
    let (data, claimed) = (image["data"].as_str()?, image["mimeType"].as_str()?);
    if IMAGES.iter().all(|(known, _)| *known != claimed) {
        return Some(format!("returns an image of the type {}", quoted(claimed)));
    }
    if data.len() > LARGEST_IMAGE {
        return Some("returns an image of more than 5 MB".into());
    }
    let start = STANDARD.decode(data.get(..8)?).ok()?;
    let (real, _) = IMAGES.iter().find(|(_, magic)| start.starts_with(magic))?;
    (*real != claimed).then(|| format!("returns {real} under the type {claimed}"))
}
