//! Keeps secrets out of whatever leaves the engine.
//!
//! Rules judge what the server really sent, and only the finished text is masked:
//!
//! 1. [`locate`] finds the secrets in what the user gave, by their place and their [`shape`].
//! 2. A [`Masker`] learns them, and hides their echoes however they are spelled.
//! 3. A [`seal`] stands in for each masked string, so that a comparison still sees when it changes.

pub mod argument;
mod echo;
mod escapes;
pub mod leaked;
pub mod locate;
mod masker;
pub mod seal;
pub mod shape;
mod unsealed;

use std::fmt;
use std::ops::Range;

pub(crate) use masker::{Issued, Masker};

pub(crate) const REDACTED: &str = "[redacted]";

/// A header or environment value. It has no `Display` or `Serialize`, and `Debug` hides it.
#[derive(Clone, PartialEq, Eq)]
pub struct Secret(String);

impl Secret {
    pub(crate) fn expose(&self) -> &str {
        &self.0
    }
}

impl<T: Into<String>> From<T> for Secret {
    fn from(value: T) -> Self {
        Self(value.into())
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(REDACTED)
    }
}

/// The ranges in order, with those that touch or overlap joined.
pub(crate) fn merged(mut ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
    ranges.retain(|range| !range.is_empty());
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|later, kept| {
        let touches = later.start <= kept.end;
        if touches {
            kept.end = kept.end.max(later.end);
        }
        touches
    });
    ranges
}

/// The text with a mark in place of each range.
pub(crate) fn hide(text: &str, ranges: Vec<Range<usize>>) -> String {
    let whole_characters = |range: Range<usize>| {
        text.floor_char_boundary(range.start)..text.ceil_char_boundary(range.end)
    };
    let (mut shown, mut copied_to) = (String::new(), 0);
    for range in merged(ranges.into_iter().map(whole_characters).collect()) {
        shown.push_str(&text[copied_to..range.start]);
        shown.push_str(REDACTED);
        copied_to = range.end;
    }
    shown + &text[copied_to..]
}

/// The stretches of a text between its separators.
fn stretches(text: &str, is_separator: impl Fn(char) -> bool) -> Vec<Range<usize>> {
    let (mut found, mut start) = (Vec::new(), 0);
    for (at, separator) in text.match_indices(is_separator).chain([(text.len(), "")]) {
        if start < at {
            found.push(start..at);
        }
        start = at + separator.len();
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn debug_hides_a_secret() {
        assert_eq!(format!("{:?}", Secret::from("hunter2hunter2")), REDACTED);
    }

    #[test]
    fn overlapping_ranges_get_one_mark() {
        assert_eq!(
            hide("abcdéfg", vec![2..3, 0..1, 1..2, 5..6]),
            "[redacted]d[redacted]fg"
        );
    }
}
