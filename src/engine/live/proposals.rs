//! What a case might expect of an answer: the parts that are likely to be the same next time.

use serde_json::Value;

use crate::model::json::{segments, walk};
use crate::model::text::words;
use crate::protocol::answer::Answer;
use crate::secrets::{Masker, REDACTED, leaked};
use crate::setup::cases::Expectation;

const MOST_VALUES: usize = 6;
const LONGEST_TEXT: usize = 80;
const LONGEST_PARSED: usize = 1 << 20;
/// Values that are looked at. What matters is near the start.
const MOST_VISITED: usize = 500;

pub fn expectations(answer: &Answer, masker: &Masker) -> Vec<Expectation> {
    let is_public = |text: &str| {
        masker.echoes(text).is_empty()
            && leaked::keys_in(text).is_empty()
            && !text.contains(REDACTED)
    };
    let text = answer.text();
    let mut proposed = match answer.is_error() {
        true => vec![Expectation::Error],
        false if text.len() > LONGEST_PARSED => Vec::new(),
        false => steady_values(&answer.data(), &is_public),
    };
    if answer.is_error() || proposed.is_empty() {
        let start = masker.text(&text[..text.floor_char_boundary(20 * LONGEST_TEXT)]);
        let words = steady_words(&start).filter(|words| is_public(words));
        proposed.extend(words.map(|words| Expectation::Contains(words.to_owned())));
    }
    proposed
}

fn steady_values(data: &Value, is_public: &dyn Fn(&str) -> bool) -> Vec<Expectation> {
    let (mut found, mut visited) = (Vec::new(), 0);
    walk(data, &mut |pointer, value| {
        visited += 1;
        if found.len() >= MOST_VALUES || visited > MOST_VISITED {
            return false;
        }
        let key = segments(pointer).last().unwrap_or_default();
        let is_steady = match value {
            Value::Bool(_) => true,
            // A larger one is a time.
            Value::Number(number) => number.as_f64().is_some_and(|number| number.abs() < 1e9),
            Value::String(text) => {
                text.len() <= LONGEST_TEXT
                    && !text.split_whitespace().any(changes)
                    && !crate::secrets::argument::is_secret(&key, text)
                    && is_public(text)
            }
            _ => false,
        };
        if is_steady && !pointer.is_empty() && !names_what_changes(&key) && is_public(pointer) {
            found.push(Expectation::Json(pointer.to_owned(), value.clone()));
        }
        true
    });
    found
}

fn names_what_changes(key: &str) -> bool {
    const WORDS: &str = "id uuid at time timestamp date datetime now created updated modified \
                         elapsed duration took ms latency uptime cursor etag nonce random";
    words(key)
        .iter()
        .any(|word| WORDS.split(' ').any(|known| known == word))
}

/// An id, a date or a time of day.
fn changes(word: &str) -> bool {
    let digits = word.chars().filter(char::is_ascii_digit).count();
    let word = word.trim_end_matches(|c: char| c.is_ascii_punctuation());
    digits >= 6 || digits > 0 && word.len() >= 16 || digits >= 3 && word.contains([':', '/'])
}

/// The longest stretch of the first line with nothing in it that changes.
fn steady_words(text: &str) -> Option<&str> {
    let line = text
        .lines()
        .find(|line| line.contains(char::is_alphanumeric))?;
    let (mut stretches, mut start, mut end) = (Vec::new(), 0, 0);
    for word in line.split_inclusive(' ') {
        let ends_one = changes(word.trim_end())
            || word.contains(REDACTED)
            || ["AM", "PM"].contains(&word.trim_end());
        if ends_one {
            stretches.push(line[start..end].trim());
            start = end + word.len();
        }
        end += word.len();
    }
    stretches.push(line[start..].trim());
    let longest = stretches.into_iter().max_by_key(|stretch| stretch.len())?;
    Some(longest[..longest.floor_char_boundary(LONGEST_TEXT)].trim_end())
        .filter(|words| !words.is_empty())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn ids_times_and_secrets_are_not_expected_again() {
        let data = json!({
            "id": 7,
            "berth": {"name": "C4", "isFree": false, "bookedAt": "noon"},
            "reference": "9f86d081-884c-7d65-9a2f-eaa0c55ad015",
            "until": "2027-01-03",
            "password": "hunter",
            "nights": 2,
        });
        let proposed = steady_values(&data, &|_| true);
        assert_eq!(
            Vec::from_iter(proposed.iter().map(ToString::to_string)),
            [
                "/berth/name is \"C4\"",
                "/berth/isFree is false",
                "/nights is 2"
            ]
        );
        assert_eq!(
            steady_words("\nAt 10:42:07 the sum of 1 and 2 is 3.\nBye"),
            Some("the sum of 1 and 2 is 3.")
        );
    }
}
