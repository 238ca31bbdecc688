//! A result on screen: where the cursor is, what is folded, and what a search found. Only the rows
//! in view are ever wrapped.

mod document;
mod picture;
#[cfg(test)]
mod tests;

use std::collections::HashSet;

use memchr::memmem::find_iter;
use ratatui::style::{Modifier, Style};
use ratatui::text::{Line, Span};

pub use document::{Content, Document, Kind};

use super::text::{self, ACCENT, GOOD, NUMBER, PLAIN, QUIET, STRONG, plain, quiet, styled};
use document::lowered;

/// A search stops counting here.
pub const MOST_MATCHES: usize = 5_000;
const MATCH: Style = Style::new().add_modifier(Modifier::REVERSED);

/// A row, and one of the lines that it is wrapped to.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Spot {
    row: usize,
    line: usize,
}

pub struct Viewer {
    pub document: Box<Document>,
    cursor: Spot,
    top: Spot,
    /// That of the last frame.
    width: usize,
    /// The rows that are not folded as they started.
    toggled: HashSet<usize>,
    /// In lower case.
    wanted: Option<String>,
    /// Where in the text each match starts, and which of them the cursor was last put on.
    pub matches: Vec<usize>,
    pub at_match: usize,
}

impl Viewer {
    pub fn new(document: Box<Document>) -> Self {
        Self {
            document,
            cursor: Spot::default(),
            top: Spot::default(),
            width: 80,
            toggled: HashSet::new(),
            wanted: None,
            matches: Vec::new(),
            at_match: 0,
        }
    }

    /// The lines in view, which of them has the cursor, and whether more follow.
    pub fn window(
        &mut self,
        width: usize,
        height: usize,
        has_colour: bool,
    ) -> (Vec<Line<'static>>, usize, bool) {
        self.width = width.max(8);
        let Some(last) = self.document.rows.len().checked_sub(1) else {
            return (Vec::new(), 0, false);
        };
        // A fold or another width may have taken their lines away.
        [self.cursor, self.top] =
            [self.cursor, self.top].map(|spot| self.nearest(spot.row.min(last), spot.line));
        let highest = self.moved(self.cursor, 1 - height.max(1) as isize);
        self.top = self.top.clamp(highest, self.cursor);

        let (mut lines, mut cursor, mut row) = (Vec::new(), 0, Some(self.top.row));
        while let Some(at) = row.filter(|_| lines.len() <= height) {
            let skipped = if at == self.top.row { self.top.line } else { 0 };
            if at == self.cursor.row {
                cursor = lines.len() + self.cursor.line - skipped;
            }
            lines.extend(self.wrapped(at, has_colour).into_iter().skip(skipped));
            row = self.next(at);
        }
        let has_more = lines.len() > height;
        lines.truncate(height);
        (lines, cursor, has_more)
    }

    pub fn step(&mut self, by: isize) {
        let Some(last) = self.document.rows.len().checked_sub(1) else {
            return;
        };
        self.cursor = match by {
            isize::MIN => Spot::default(),
            isize::MAX => self.nearest(last, usize::MAX),
            _ => self.moved(self.nearest(self.cursor.row, self.cursor.line), by),
        };
    }

    /// `None` switches. To fold what holds nothing folds what it is in.
    pub fn fold(&mut self, is_folded: Option<bool>) {
        let Some(row) = self.document.rows.get(self.cursor.row) else {
            return;
        };
        let mut at = self.cursor.row;
        let is_shut = row.last as usize == at || self.is_folded(at) && is_folded == Some(true);
        match row.parent {
            Some(parent) if is_shut && is_folded != Some(false) => at = parent as usize,
            _ if is_shut => return,
            _ => {}
        }
        self.set_folded(at, is_folded.unwrap_or(!self.is_folded(at)));
        self.cursor = Spot { row: at, line: 0 };
    }

    /// Finds a text, in any case, and goes to its first match.
    pub fn search(&mut self, wanted: &str) {
        self.wanted = (!wanted.is_empty()).then(|| lowered(wanted));
        let text = self.document.lowered.as_bytes();
        let places = self
            .wanted
            .iter()
            .flat_map(|wanted| find_iter(text, wanted));
        let is_new = |place: &usize| !self.document.repeated.contains(place);
        self.matches = places.filter(is_new).take(MOST_MATCHES).collect();
        self.at_match = 0;
        self.next_match(0);
    }

    pub fn next_match(&mut self, by: isize) {
        let count = self.matches.len();
        if count == 0 {
            return;
        }
        self.at_match = (self.at_match + count).saturating_add_signed(by) % count;
        let (place, rows) = (self.matches[self.at_match], &self.document.rows);
        let row = rows
            .partition_point(|row| row.text.start as usize <= place)
            .saturating_sub(1);
        let before = &self.document.text[rows[row].text.start as usize..place];
        // The line on which the text up to its first letter ends.
        let start = Line::from_iter([self.gutter(row), plain(before), plain("x")]);
        let line = text::wrap(start, self.width).len() - 1;
        for outer in Vec::from_iter(self.ancestors(row)) {
            self.set_folded(outer, false);
        }
        self.cursor = Spot { row, line };
    }

    /// The part that the cursor is in. On a remark above it, the result's first.
    pub fn content(&self) -> Content {
        let part = self
            .document
            .rows
            .get(self.cursor.row)
            .map_or(0, |row| row.part as usize);
        let parts = &self.document.parts;
        parts
            .get(part.max(1))
            .map(|part| part.content.clone())
            .unwrap_or_default()
    }

    /// The web address in the cursor's row, or else the first in the rows just below it.
    pub fn address(&self) -> Option<&str> {
        let near = self.document.rows.iter().skip(self.cursor.row).take(8);
        // The reply as JSON counts only once the cursor is in it.
        let is_repeated =
            |row: &&document::Row| self.document.repeated.contains(&(row.text.start as usize));
        let is_inside = near.clone().next().is_some_and(|row| is_repeated(&row));
        near.filter(|row| is_inside || !is_repeated(row))
            .find_map(|row| {
                let text = self.document.text_of(row);
                let start = ["https://", "http://"]
                    .iter()
                    .filter_map(|scheme| text.find(scheme))
                    .min()?;
                // It may go on in the next row.
                let rest = &self.document.text[row.text.start as usize + start..];
                let rest = &rest[..rest.floor_char_boundary(8_192)];
                let address = rest
                    .split(|c: char| c.is_whitespace() || "\"<>\\".contains(c))
                    .next()?;
                Some(address.trim_end_matches(['.', ',', ')', '\'']))
            })
    }

    fn is_folded(&self, at: usize) -> bool {
        let row = &self.document.rows[at];
        row.last as usize > at && row.starts_folded != self.toggled.contains(&at)
    }

    fn set_folded(&mut self, at: usize, is_folded: bool) {
        if self.is_folded(at) != is_folded && !self.toggled.remove(&at) {
            self.toggled.insert(at);
        }
    }

    fn ancestors(&self, row: usize) -> impl Iterator<Item = usize> {
        let parent = |row: &usize| {
            self.document.rows[*row]
                .parent
                .map(|parent| parent as usize)
        };
        std::iter::successors(parent(&row), parent)
    }

    /// The row itself, or the one that folds it away.
    fn standing_for(&self, row: usize) -> usize {
        self.ancestors(row)
            .filter(|outer| self.is_folded(*outer))
            .last()
            .unwrap_or(row)
    }

    fn nearest(&self, row: usize, line: usize) -> Spot {
        let row = self.standing_for(row);
        Spot {
            row,
            line: line.min(self.height_of(row) - 1),
        }
    }

    fn next(&self, row: usize) -> Option<usize> {
        let end = if self.is_folded(row) {
            self.document.rows[row].last as usize
        } else {
            row
        };
        Some(end + 1).filter(|next| *next < self.document.rows.len())
    }

    fn moved(&self, from: Spot, by: isize) -> Spot {
        let (mut row, mut line) = (from.row, from.line as isize + by);
        while line < 0 && row > 0 {
            row = self.standing_for(row - 1);
            line += self.height_of(row) as isize;
        }
        let mut line = line.max(0) as usize;
        loop {
            let height = self.height_of(row);
            match self.next(row).filter(|_| line >= height) {
                Some(next) => (row, line) = (next, line - height),
                None => {
                    return Spot {
                        row,
                        line: line.min(height - 1),
                    };
                }
            }
        }
    }

    fn height_of(&self, row: usize) -> usize {
        self.wrapped(row, true).len().max(1)
    }

    fn gutter(&self, at: usize) -> Span<'static> {
        let row = &self.document.rows[at];
        let mark = match row.last as usize > at {
            true if self.is_folded(at) => "▸ ",
            true => "▾ ",
            false if matches!(row.kind, Kind::Json(_)) => "  ",
            false => "",
        };
        quiet(&format!(
            "{}{mark}",
            "  ".repeat(usize::from(row.depth).min(self.width / 6))
        ))
    }

    fn wrapped(&self, at: usize, has_colour: bool) -> Vec<Line<'static>> {
        let (document, row) = (&self.document, &self.document.rows[at]);
        let (said, mut line) = (document.text_of(row), Line::from(self.gutter(at)));
        match row.kind {
            Kind::Picture(y) => {
                let picture = document.parts[row.part as usize].picture.iter();
                return picture
                    .map(|picture| picture.line(y.into(), has_colour))
                    .collect();
            }
            Kind::Json(length) => {
                let (key, value) = said.split_at(said.floor_char_boundary(length.into()));
                let style = match value.as_bytes().first() {
                    Some(b'[' | b']' | b'{' | b'}') => PLAIN,
                    Some(b'-' | b'0'..=b'9' | b't' | b'f' | b'n') if value.len() < 40 => NUMBER,
                    _ => GOOD,
                };
                self.add(&mut line, key, ACCENT);
                self.add(&mut line, value, style);
            }
            Kind::Text => self.add(&mut line, said, PLAIN),
            Kind::Heading => self.add(&mut line, said, STRONG),
            Kind::Quiet => self.add(&mut line, said, QUIET),
            Kind::Remark(severity) => self.add(&mut line, said, text::of_severity(severity)),
        }
        if !self.is_folded(at) || row.kind == Kind::Heading {
            return text::wrap(line, self.width);
        }
        // As much as fits of what is inside.
        let inside = &document.text
            [row.text.end as usize..document.rows[row.last as usize].text.end as usize];
        let start = &inside[..inside.floor_char_boundary(4 * self.width)];
        line.push_span(quiet(&start.replace('\n', " ")));
        vec![text::cut(line, self.width)]
    }

    /// Adds text with the search's matches picked out.
    fn add(&self, line: &mut Line<'static>, said: &str, style: Style) {
        let mut push =
            |piece: &str, style: Style| line.push_span(styled(&piece.replace('\t', "    "), style));
        let mut copied_to = 0;
        if let Some(wanted) = &self.wanted {
            for start in find_iter(lowered(said).as_bytes(), wanted) {
                push(&said[copied_to..start], style);
                copied_to = start + wanted.len();
                push(&said[start..copied_to], MATCH);
            }
        }
        push(&said[copied_to..], style);
    }
}
