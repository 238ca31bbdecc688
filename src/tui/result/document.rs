//! A result as rows over one text. It is built away from the keyboard, so that a key costs the same
//! whatever its size.

use std::ops::Range;
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;

use super::picture::Picture;
use crate::engine::live::{Ending, Outcome};
use crate::model::Severity;
use crate::model::input::Limit;
use crate::model::json::Loose;
use crate::model::text::{clip, size};

/// A longer line is several rows, as each frame wraps the rows that it shows.
const LONGEST_ROW: usize = 2_000;
/// JSON of more rows than this starts with its inner parts folded.
const SHORT_JSON: usize = 40;
const MOST_ROWS: usize = 2_000_000;
const MOST_PICTURES: usize = 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Text,
    Heading,
    Quiet,
    /// What went wrong, or was found.
    Remark(Severity),
    /// With the length of its key.
    Json(u16),
    /// A row of its part's picture.
    Picture(u16),
}

pub struct Row {
    pub text: Range<u32>,
    pub kind: Kind,
    pub depth: u8,
    pub starts_folded: bool,
    pub part: u32,
    /// The row that folds it away.
    pub parent: Option<u32>,
    /// The last row that it folds away, or itself.
    pub last: u32,
}

/// What is copied or saved as one.
#[derive(Default)]
pub struct Part {
    pub content: Content,
    pub picture: Option<Picture>,
}

#[derive(Clone, Default)]
pub enum Content {
    /// The value at a pointer into the reply: a string as it is, and anything else as JSON.
    At(String),
    /// Base64 at a pointer, with the ending that its file should have.
    Encoded(String, String),
    #[default]
    Whole,
}

#[derive(Default)]
pub struct Document {
    pub text: String,
    /// The same in lower case, byte for byte, which is several times quicker to search.
    pub lowered: String,
    pub rows: Vec<Row>,
    pub parts: Vec<Part>,
    pub reply: Arc<Value>,
    /// The stretch of the text that only says again what is above it.
    pub repeated: Range<usize>,
    /// The rows that are still being filled, the innermost last.
    open: Vec<u32>,
}

impl Document {
    pub fn of(outcome: &Outcome) -> Self {
        let mut document = Self {
            reply: outcome.reply.clone(),
            parts: vec![Part::default()],
            ..Self::default()
        };
        let (reply, error) = (&*outcome.reply, Kind::Remark(Severity::Error));
        let blocks = blocks(reply);
        let mut shows_blocks = true;
        match &outcome.ending {
            Ending::Answered if blocks.is_empty() && !reply.has("structuredContent") => {
                document.lines(Kind::Quiet, "It returned nothing.")
            }
            Ending::Answered => {}
            Ending::Cancelled => {
                document.lines(Kind::Quiet, "It was cancelled, and the server was told.")
            }
            Ending::Unanswered(cause) => document.lines(error, cause),
            Ending::Error(said) => {
                document.lines(error, said);
                shows_blocks =
                    !matches!(&blocks[..], [(_, only)] if said.starts_with(only["text"].text()));
            }
            Ending::Price(price) => {
                document.lines(Kind::Heading, &format!("It costs {price}."));
                document.lines(
                    Kind::Quiet,
                    "Nothing was paid, so it did not run. Its terms are in the reply.",
                );
                shows_blocks = false;
            }
        }
        // An error can ask that the user first visits an address.
        for visit in reply["error"]["data"]["elicitations"]
            .items()
            .iter()
            .take(20)
        {
            document.lines(Kind::Text, visit["message"].text());
            document.lines(Kind::Text, visit["url"].text());
        }
        for finding in outcome.findings.iter().take(20) {
            let said = format!(
                "{} {} {}",
                finding.severity.symbol(),
                finding.code,
                finding.message
            );
            document.lines(Kind::Remark(finding.severity), &said);
        }
        if shows_blocks {
            document.content(reply, &blocks);
        }
        if !reply.is_null() {
            let start = document.text.len();
            document.parts.push(Part::default());
            document.section("The reply as JSON", true, |document| {
                document.json("", &crate::model::json::abridge(reply, 200_000), true)
            });
            if shows_blocks && outcome.ending == Ending::Answered {
                document.repeated = start..document.text.len();
            }
        }
        document
    }

    /// Adds rows under a heading that folds them.
    pub fn section(&mut self, title: &str, starts_folded: bool, fill: impl FnOnce(&mut Self)) {
        let heading = self.push(Kind::Heading, title);
        self.open.push(heading);
        fill(self);
        self.close(starts_folded);
    }

    pub fn lines(&mut self, kind: Kind, text: &str) {
        // Past the limit, all that is left is one long line.
        let room = MOST_ROWS.saturating_sub(self.rows.len()).max(1);
        let lines = text.strip_suffix('\n').unwrap_or(text).splitn(room, '\n');
        for line in lines.filter(|_| !text.is_empty()) {
            self.push(kind, line.strip_suffix('\r').unwrap_or(line));
        }
    }

    fn content(&mut self, reply: &Value, blocks: &[(String, &Value)]) {
        let structured = reply.get("structuredContent");
        let mut is_repeated = false;
        for (pointer, block) in blocks {
            let role = pointer
                .strip_suffix("/content")
                .and_then(|message| reply.pointer(message));
            let about = [
                role.map_or("", |message| message["role"].text()),
                block["name"].text(),
                // The title already names the one resource that was read.
                if blocks.len() == 1 && reply.has("contents") {
                    ""
                } else {
                    block["uri"].text()
                },
            ];
            let about =
                Vec::from_iter(about.into_iter().filter(|said| !said.is_empty())).join("  ");
            let encoded = ["data", "blob"]
                .into_iter()
                .find(|key| block[key].is_string());
            let content = match encoded {
                Some(key) => Content::Encoded(
                    format!("{pointer}/{key}"),
                    ending_of(block["mimeType"].text()),
                ),
                None if block.has("text") => Content::At(format!("{pointer}/text")),
                None => Content::At(pointer.clone()),
            };
            self.parts.push(Part {
                content,
                picture: None,
            });
            self.lines(
                if role.is_some() {
                    Kind::Heading
                } else {
                    Kind::Quiet
                },
                &about,
            );
            match (block["text"].as_str(), encoded) {
                (Some(text), _) => {
                    let parsed = as_json(text);
                    // Python's SDK wraps a plain value as {"result": …}, and others do likewise.
                    let said = parsed.clone().unwrap_or_else(|| text.into());
                    is_repeated |= structured.is_some_and(|structured| {
                        *structured == said
                            || structured.members().map(|(_, member)| member).eq([&said])
                    });
                    match parsed {
                        Some(json) => self.json("", &json, true),
                        None => self.lines(Kind::Text, text),
                    }
                }
                (_, Some(key)) => self.binary(block[key].text(), block["mimeType"].text()),
                _ if block["type"] == "resource_link" => {
                    self.lines(Kind::Text, block["description"].text())
                }
                _ => self.json("", block, true),
            }
        }
        if let Some(structured) = structured.filter(|_| !is_repeated) {
            let content = Content::At("/structuredContent".into());
            self.parts.push(Part {
                content,
                picture: None,
            });
            self.section("Structured content", false, |document| {
                document.json("", structured, true)
            });
        }
    }

    fn binary(&mut self, encoded: &str, media_type: &str) {
        let media_type = clip(media_type, 80);
        let Ok(bytes) = STANDARD.decode(encoded) else {
            return self.lines(
                Kind::Remark(Severity::Warning),
                &format!("{media_type}, which is not base64"),
            );
        };
        let has_room = self
            .parts
            .iter()
            .filter(|part| part.picture.is_some())
            .count()
            < MOST_PICTURES;
        let picture = has_room.then(|| Picture::decode(&bytes)).flatten();
        let across = picture
            .as_ref()
            .map(|picture| format!(", {}x{}", picture.size.0, picture.size.1));
        self.lines(
            Kind::Quiet,
            &format!(
                "{media_type}{}, {}; s saves it",
                across.unwrap_or_default(),
                size(bytes.len())
            ),
        );
        for row in 0..picture.as_ref().map_or(0, Picture::rows) {
            self.push(Kind::Picture(row as u16), "");
        }
        if let Some(part) = self.parts.last_mut() {
            part.picture = picture;
        }
    }

    /// `key` is written as it is to be shown, with its colon.
    fn json(&mut self, key: &str, value: &Value, is_last: bool) {
        let (kind, comma) = (Kind::Json(key.len() as u16), if is_last { "" } else { "," });
        let count = value.items().len() + value.members().count();
        if count == 0 || self.rows.len() >= MOST_ROWS {
            self.push(kind, &format!("{key}{value}{comma}"));
            return;
        }
        let (opening, closing) = if value.is_array() {
            ("[", "]")
        } else {
            ("{", "}")
        };
        let first = self.push(kind, &format!("{key}{opening}"));
        let is_outermost = self
            .open
            .last()
            .is_none_or(|row| self.rows[*row as usize].kind == Kind::Heading);
        self.open.push(first);
        for (index, item) in value.items().iter().enumerate() {
            self.json("", item, index + 1 == count);
        }
        for (index, (key, member)) in value.members().enumerate() {
            self.json(
                &format!("{}: ", Value::from(clip(key, 200))),
                member,
                index + 1 == count,
            );
        }
        let last = self.push(Kind::Json(0), &format!("{closing}{comma}"));
        self.rows[last as usize].depth = self.rows[first as usize].depth;
        self.close(false);
        if is_outermost {
            self.fold_what_is_long(first as usize);
        }
    }

    /// In long JSON, only the top and one list or object below it start open.
    fn fold_what_is_long(&mut self, top: usize) {
        let (rows, depth) = (&mut self.rows[top..], self.open.len() as u8);
        let inner = rows
            .iter()
            .filter(|row| row.parent == Some(top as u32))
            .count();
        let open_levels = if inner <= 3 { 2 } else { 1 };
        if rows.len() > SHORT_JSON {
            rows.iter_mut()
                .for_each(|row| row.starts_folded = row.depth >= depth + open_levels);
        }
    }

    fn close(&mut self, starts_folded: bool) {
        let last = self.rows.len() as u32 - 1;
        if let Some(row) = self.open.pop().map(|row| &mut self.rows[row as usize]) {
            (row.last, row.starts_folded) = (last, starts_folded);
        }
    }

    /// Adds a line, and returns its first row.
    fn push(&mut self, mut kind: Kind, line: &str) -> u32 {
        let (first, mut start) = (self.rows.len() as u32, self.text.len());
        self.text.push_str(line);
        loop {
            let rest = &self.text[start..];
            let fits = &rest[..rest.floor_char_boundary(LONGEST_ROW)];
            let between_words = fits
                .rfind(' ')
                .filter(|at| fits.len() < rest.len() && *at > LONGEST_ROW / 2);
            let end = start + between_words.map_or(fits.len(), |at| at + 1);
            self.rows.push(Row {
                text: start as u32..end as u32,
                kind,
                depth: self.open.len() as u8,
                starts_folded: false,
                part: self.parts.len() as u32 - 1,
                parent: self.open.last().copied(),
                last: self.rows.len() as u32,
            });
            if end == self.text.len() {
                break;
            }
            start = end;
            if let Kind::Json(key) = &mut kind {
                *key = 0;
            }
        }
        self.text.push('\n');
        self.lowered += &lowered(line);
        self.lowered.push('\n');
        first
    }

    pub fn text_of(&self, row: &Row) -> &str {
        &self.text[row.text.start as usize..row.text.end as usize]
    }
}

impl Content {
    /// What a file of it holds. `None` for base64 that does not decode.
    pub fn bytes(&self, reply: &Value) -> Option<Vec<u8>> {
        let value = match self {
            Self::Encoded(pointer, _) => {
                return STANDARD.decode(reply.pointer(pointer)?.text()).ok();
            }
            Self::At(pointer) => reply.pointer(pointer)?,
            Self::Whole => reply,
        };
        Some(
            value
                .string()
                .unwrap_or_else(|| crate::render::json(value))
                .into_bytes(),
        )
    }

    /// Its length, where that is known without writing it out.
    pub fn length(&self, reply: &Value) -> Option<usize> {
        match self {
            Self::At(pointer) => reply.pointer(pointer)?.as_str().map(str::len),
            _ => None,
        }
    }

    /// What its file's name should end in.
    pub fn ending(&self, reply: &Value) -> &str {
        match self {
            Self::Encoded(_, ending) => ending,
            Self::At(pointer) => match reply.pointer(pointer).and_then(Value::as_str) {
                Some(text) if !text.trim_start().starts_with(['{', '[']) => "txt",
                _ => "json",
            },
            Self::Whole => "json",
        }
    }
}

/// Each character stays where it was, so the few whose lower case is longer or shorter are kept.
pub fn lowered(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let lower = |c: char| {
        c.to_lowercase()
            .next()
            .filter(|lower| lower.len_utf8() == c.len_utf8())
    };
    text.chars().map(|c| lower(c).unwrap_or(c)).collect()
}

/// A text that is an object or a list, unless it would swell too much in memory.
fn as_json(text: &str) -> Option<Value> {
    let may_be = text.trim_start().starts_with(['{', '[']) && Limit::LIST.admit_json(text).is_ok();
    may_be.then(|| serde_json::from_str(text).ok())?
}

/// Only endings that no system runs, as the server chooses the type.
fn ending_of(media_type: &str) -> String {
    const KNOWN: [&str; 10] = [
        "png", "jpeg", "gif", "webp", "wav", "ogg", "flac", "pdf", "zip", "gzip",
    ];
    let subtype = media_type.rsplit('/').next().unwrap_or_default();
    KNOWN
        .into_iter()
        .find(|known| *known == subtype)
        .unwrap_or("bin")
        .to_owned()
}

/// The content blocks of a result, each with its pointer. An embedded resource stands for its
/// block.
fn blocks(reply: &Value) -> Vec<(String, &Value)> {
    let mut found = Vec::new();
    for (list, inner) in [("content", ""), ("contents", ""), ("messages", "/content")] {
        for (index, item) in reply[list].items().iter().enumerate() {
            let (pointer, block) = (
                format!("/{list}/{index}{inner}"),
                item.pointer(inner).unwrap_or(item),
            );
            found.push(match block.get("resource") {
                Some(resource) => (pointer + "/resource", resource),
                None => (pointer, block),
            });
        }
    }
    found
}
