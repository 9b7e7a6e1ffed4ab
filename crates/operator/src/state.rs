//! A player's document at one revision.

use jiff::Timestamp;
use wayhold::player::value_at;
use wayhold_document::{Document, Value};
use wayhold_storage::{Loaded, Revision};

use crate::error::{NotFound, Result};

/// An error names at most this many of the keys that are there.
const MAX_SUGGESTED_KEYS: usize = 40;

/// A player's document at one revision.
#[derive(Debug, Clone)]
pub struct State {
    /// The document.
    pub document: Document,
    /// Its number in history.
    pub revision: Revision,
    /// When it was saved.
    pub time: Timestamp,
    /// What was odd about reading it.
    pub notices: Vec<String>,
}

impl From<Loaded> for State {
    fn from(Loaded { document, revision, time, notices, .. }: Loaded) -> Self {
        Self { document, revision, time, notices: notices.iter().map(ToString::to_string).collect() }
    }
}

impl State {
    /// The value at a dotted path below `Components`. The error says what is there instead.
    pub fn value(&self, path: &str) -> Result<&Value> {
        match value_at(&self.document, path) {
            Some(value) => Ok(value),
            None => Err(NotFound::Value { path: path.to_owned(), nearest: self.nearest_keys(path) }.into()),
        }
    }

    /// The longest start of `path` that the player has, and the keys in it.
    fn nearest_keys(&self, path: &str) -> Option<(String, Vec<String>)> {
        let mut nearest = ("Components", self.document.get("Components")?);
        for (dot, _) in path.match_indices('.') {
            if let Some(value) = value_at(&self.document, &path[..dot]) {
                nearest = (&path[..dot], value);
            }
        }
        let (parent, value) = nearest;
        let keys = value.as_document()?.keys().take(MAX_SUGGESTED_KEYS);
        Some((parent.to_owned(), keys.map(str::to_owned).collect()))
    }
}
