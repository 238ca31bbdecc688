//! What a server said, where it said it in JSON.

use std::borrow::Cow;

use serde_json::Value;

use super::json::{Loose, walk};

/// The keys under which APIs and validators put their words, the most telling first.
const SAYING: [&str; 7] = [
    "message",
    "msg",
    "error_description",
    "detail",
    "error",
    "reason",
    "title",
];
const MOST_SENTENCES: usize = 3;
const LONGEST_READ: usize = 64 * 1024;
/// Brackets in the words before the JSON that are tried in vain, as in "[ERROR] …".
const MOST_STARTS: usize = 4;

/// The text, with the words of the JSON in it in place of that JSON.
pub fn sentence(text: &str) -> Cow<'_, str> {
    if text.len() > LONGEST_READ {
        return Cow::Borrowed(text);
    }
    let reworded = |(start, _): (usize, &str)| {
        let mut values = serde_json::Deserializer::from_str(&text[start..]).into_iter::<Value>();
        let said = words_of(&values.next()?.ok()?)?;
        let (before, after) = (&text[..start], &text[start + values.byte_offset()..]);
        Some(format!("{before}{said}{after}"))
    };
    let mut starts = text.match_indices(['{', '[']).take(MOST_STARTS);
    starts
        .find_map(reworded)
        .map_or(Cow::Borrowed(text), Cow::Owned)
}

fn words_of(json: &Value) -> Option<String> {
    let mut sentences = Vec::new();
    walk(json, &mut |_, value| {
        let mut said = SAYING.iter().map(|key| value[key].text());
        let Some(said) = said.find(|said| !said.is_empty()) else {
            return true;
        };
        // Zod and Pydantic say which argument they mean.
        let path = value["path"].items().iter().chain(value["loc"].items());
        let path = Vec::from_iter(path.map(|key| key.string().unwrap_or_else(|| key.to_string())));
        sentences.push(match path.is_empty() {
            true => said.to_owned(),
            false => format!("{}: {said}", path.join(".")),
        });
        false
    });
    sentences.truncate(MOST_SENTENCES);
    (!sentences.is_empty()).then(|| sentences.join("; "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn json_gives_way_to_its_words() {
        for (sent, said) in [
            (
                r#"{"error": {"code": 404, "message": "No such port"}}"#,
                "No such port",
            ),
            (
                r#"[ERROR] 401 {"error": "Bad key"} (retried)"#,
                "[ERROR] 401 Bad key (retried)",
            ),
            (
                r#"Invalid: [{"code": "type", "path": ["a", 0], "message": "Required"}, {"msg": "Too long"}]"#,
                "Invalid: a.0: Required; Too long",
            ),
            (
                r#"cannot use {"a": 1} or [2"#,
                r#"cannot use {"a": 1} or [2"#,
            ),
        ] {
            assert_eq!(sentence(sent), said);
        }
    }
}
