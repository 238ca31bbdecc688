//! The live session, the item that is being tried, and what its tries came to.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::sync::Arc;

use ratatui::layout::Rect;
use serde_json::{Value, json};

use super::Pane;
use crate::engine::live::{Incomplete, Outcome, Progress, Question};
use crate::evidence::List;
use crate::session::Request;
use crate::tui::form::{Form, schemas};
use crate::tui::result::Viewer;

/// Results are let go of, the oldest first, past this much.
const KEPT_BYTES: usize = 64 << 20;
const MOST_LOG_LINES: usize = 500;
const MOST_RECALLED: usize = 20;

/// A tool, resource, template or prompt.
#[derive(Clone)]
pub struct Item {
    pub list: List,
    pub name: String,
    pub definition: Arc<Value>,
}

impl Item {
    /// A definition with an input schema, which is what a form is made from.
    pub fn as_a_tool(&self) -> Value {
        let schema = match self.list {
            List::Tools => return Value::clone(&self.definition),
            List::Prompts => schemas::of_prompt(&self.definition),
            List::Templates => schemas::of_template(&self.name),
            List::Resources => json!({}),
        };
        json!({"name": self.name, "inputSchema": schema})
    }

    pub fn is(&self, other: &Self) -> bool {
        self.list == other.list && self.name == other.name
    }
}

#[derive(Clone, Default, PartialEq)]
pub enum SessionState {
    #[default]
    Closed,
    Opening,
    Open,
    /// It ended by itself, for this reason.
    Lost(String),
}

/// Why a try was made.
#[derive(Clone, Copy, PartialEq)]
pub enum Cause {
    Asked,
    /// As one of the remaining read-only tools.
    InTurn,
    /// Its resource is subscribed to, and has changed.
    Updated,
}

pub struct Try {
    pub id: u64,
    pub item: Item,
    pub request: Request,
    pub cause: Cause,
    /// `None` while it waits for its turn.
    pub sent: Option<jiff::Timestamp>,
    pub progress: Option<Progress>,
    /// Its task's state and message.
    pub task: Option<(String, String)>,
    pub log: Log,
    pub done: Option<(Box<Outcome>, Viewer)>,
}

/// The last lines that the server logged, each with its level.
#[derive(Default)]
pub struct Log(pub VecDeque<(String, String)>);

impl Log {
    pub fn add(&mut self, level: String, text: String) {
        if self.0.len() == MOST_LOG_LINES {
            self.0.pop_front();
        }
        self.0.push_back((level, text));
    }
}

/// The item that is open, and its arguments.
pub struct Bench {
    pub item: Item,
    pub form: Form,
    /// How far back among its earlier arguments the form is.
    pub recalled: usize,
    /// What the server was last asked to complete.
    pub completing: Option<Incomplete>,
}

#[derive(Default)]
pub struct Workbench {
    /// Of the session, so that one that has been ended cannot paint over the next.
    pub number: u64,
    pub state: SessionState,
    pub bench: Option<Bench>,
    /// The last of each item, and those that are not done, in the order in which they were made.
    pub tries: Vec<Try>,
    /// The arguments that each item was sent, the newest first.
    pub earlier: HashMap<(List, String), Vec<Value>>,
    /// The tools that the user has allowed for the whole session.
    pub allowed: HashSet<String>,
    /// Each URI with its item, and how often it has changed.
    pub subscriptions: BTreeMap<String, (Item, usize)>,
    /// What the server has asked that is not on screen yet.
    pub questions: VecDeque<Question>,
    /// The lists as this session has them.
    pub lists: HashMap<List, Arc<Vec<Value>>>,
    /// All that the session has logged.
    pub log: Log,
    pub is_zoomed: bool,
    /// Its filter is the search in the result.
    pub pane: Pane,
    /// Where the last frame had the form's rows.
    pub form_area: Rect,
}

impl Workbench {
    pub fn has_a_session(&self) -> bool {
        matches!(self.state, SessionState::Opening | SessionState::Open)
    }

    pub fn is_busy(&self) -> bool {
        self.state == SessionState::Opening || self.tries.iter().any(|it| it.done.is_none())
    }

    pub fn in_flight(&mut self) -> Option<&mut Try> {
        self.tries
            .iter_mut()
            .find(|it| it.sent.is_some() && it.done.is_none())
    }

    /// A result stays on screen while its resource is read again.
    fn position_of(&self, list: List, name: &str) -> Option<usize> {
        let is_of_it = |it: &Try| it.item.list == list && it.item.name == name;
        let is_under_way =
            |it: &Try| is_of_it(it) && it.done.is_none() && it.cause != Cause::Updated;
        let under_way = self.tries.iter().position(is_under_way);
        under_way.or_else(|| {
            self.tries
                .iter()
                .rposition(|it| is_of_it(it) && it.done.is_some())
        })
    }

    pub fn last_of(&self, list: List, name: &str) -> Option<&Try> {
        self.tries.get(self.position_of(list, name)?)
    }

    /// The try that the open item shows.
    pub fn shown(&mut self) -> Option<&mut Try> {
        let item = &self.bench.as_ref()?.item;
        let at = self.position_of(item.list, &item.name)?;
        self.tries.get_mut(at)
    }

    pub fn viewer(&mut self) -> Option<&mut Viewer> {
        self.shown()?.done.as_mut().map(|(_, viewer)| viewer)
    }

    pub fn outcome(&mut self) -> Option<&Outcome> {
        self.shown()?.done.as_ref().map(|(outcome, _)| &**outcome)
    }

    pub fn remember(&mut self, item: &Item, arguments: &Value) {
        let earlier = self
            .earlier
            .entry((item.list, item.name.clone()))
            .or_default();
        earlier.retain(|known| known != arguments);
        earlier.insert(0, arguments.clone());
        earlier.truncate(MOST_RECALLED);
    }

    /// Lets go of what the try with this id has replaced, and of what there is no room for.
    pub fn make_room(&mut self, id: u64, item: &Item) {
        self.tries.retain(|it| it.id >= id || !it.item.is(item));
        let bytes = |it: &Try| it.done.as_ref().map_or(0, |(outcome, _)| outcome.bytes);
        let mut kept: usize = self.tries.iter().map(bytes).sum();
        self.tries.retain(|it| {
            let stays = kept <= KEPT_BYTES || it.id >= id;
            kept -= if stays { 0 } else { bytes(it) };
            stays
        });
    }
}
