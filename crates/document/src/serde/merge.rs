//! Writes a typed value over the value that it was read from.
//!
//! Three values take part. `stored` is what was in the document. `before` is what the type encoded just after it was
//! decoded from that, and `after` is what it encodes now. A key that is in `stored` but in neither of the others is
//! *extra*. Most extra keys are unknown to the type, but some are old names that it still reads. Nothing here can tell
//! which, so the caller says which to drop.

use std::collections::{HashMap, HashSet};

use super::pairing::{could_decode_as, earlier_items, earlier_keys, has_another_id, stored_items};
use crate::document::by_key;
use crate::{Array, Document, Text, Value};

/// One pass over the three values. Extra keys are numbered as it meets them, and each pass meets them in one order.
#[derive(Default)]
pub(super) struct Merge {
    /// The numbers of the extra keys to leave out.
    pub dropped: HashSet<usize>,
    /// Whether a dropped key gives its place and its value to the new key that has the same content.
    pub renames: bool,
    /// Whether a plain value that did not change is written afresh, in place of its stored spelling.
    pub respells: bool,
    /// The extra keys met so far.
    pub extra_keys: Vec<Text>,
}

impl Merge {
    /// What to store. Every part of `stored` that needs no change is reused, and so keeps its text.
    pub fn value(&mut self, stored: &Value, before: &Value, after: &Value) -> Value {
        match (stored, before, after) {
            _ if stored == before && before == after => stored.clone(),
            _ if has_another_id(before, after) => after.clone(),
            (Value::Document(stored), Value::Document(before), Value::Document(after)) => {
                self.document(stored, before, after).into()
            }
            (Value::Array(stored), Value::Array(before), Value::Array(after)) if before.iter().any(is_container) => {
                self.array(stored, before, after).into()
            }
            _ if before == after && !self.respells && is_another_spelling(stored, after) => stored.clone(),
            _ => after.clone(),
        }
    }

    fn document(&mut self, stored: &Document, before: &Document, after: &Document) -> Document {
        let old_values = by_key(before);
        // What is left in here at the end is not stored yet.
        let mut new_values = by_key(after);
        // An object that came from another key is merged with what is stored there.
        let mut moved = HashMap::new();
        for (key, earlier) in earlier_keys(before, after, &old_values, &new_values) {
            let source = earlier.and_then(|earlier| Some((stored.get(earlier)?, old_values[earlier])));
            let value = match source {
                Some((stored, before)) => self.value(stored, before, new_values[key]),
                None => new_values[key].clone(),
            };
            moved.insert(key, value);
        }
        let mut members = Vec::with_capacity(stored.len());
        let mut dropped = Vec::new();
        for (key, value) in stored.0.entries() {
            match (old_values.get(key), new_values.remove(key)) {
                (_, Some(_)) if moved.contains_key(key) => members.push((key.clone(), moved[key].clone())),
                (Some(before), Some(after)) => members.push((key.clone(), self.value(value, before, after))),
                (Some(_), None) => {}
                (None, Some(after)) => members.push((key.clone(), after.clone())),
                (None, None) => {
                    if self.dropped.contains(&self.extra_keys.len()) {
                        dropped.push((members.len(), value));
                    } else {
                        members.push((key.clone(), value.clone()));
                    }
                    self.extra_keys.push(key.clone());
                }
            }
        }
        if self.renames {
            let mut renamed = 0;
            for (place, value) in dropped {
                let is_new_name = |key: &&Text| new_values.get(key).is_some_and(|new| could_decode_as(value, new));
                if let Some(key) = after.0.entries().iter().map(|(key, _)| key).find(is_new_name) {
                    new_values.remove(key);
                    members.insert(place + renamed, (key.clone(), value.clone()));
                    renamed += 1;
                }
            }
        }
        for (key, value) in after.0.entries() {
            // A default is written even if nobody changed it, since it may have been generated. But a `None` that was
            // read from a missing key will be read from it again.
            let is_still_absent = value.is_null() && old_values.get(key).is_some_and(|old| old.is_null());
            if new_values.contains_key(key) && !is_still_absent {
                members.push((key.clone(), moved.get(key).unwrap_or(value).clone()));
            }
        }
        let is_unchanged = members.len() == stored.len()
            && members.iter().zip(stored.0.entries()).all(|(new, old)| new.0 == old.0 && new.1.is_same(&old.1));
        if is_unchanged { stored.clone() } else { members.into_iter().collect() }
    }

    fn array(&mut self, stored: &Array, before: &Array, after: &Array) -> Array {
        let sources = stored_items(stored, before);
        let mut items = Vec::with_capacity(after.len());
        if before == after && sources.iter().all(Option::is_some) {
            // The list keeps its stored order, and the items that the type passed over.
            items.extend_from_slice(stored);
            for (item, source) in before.iter().zip(sources.into_iter().flatten()) {
                items[source] = self.value(&stored[source], item, item);
            }
        } else {
            for (item, earlier) in after.iter().zip(earlier_items(before, after)) {
                if let Some(earlier) = earlier
                    && let Some(source) = sources[earlier]
                {
                    items.push(self.value(&stored[source], &before[earlier], item));
                } else {
                    items.push(item.clone());
                }
            }
        }
        let is_unchanged = items.len() == stored.len() && items.iter().zip(stored.iter()).all(|(a, b)| a.is_same(b));
        if is_unchanged { stored.clone() } else { items.into_iter().collect() }
    }
}

fn is_container(value: &Value) -> bool {
    matches!(value, Value::Document(_) | Value::Array(_))
}

/// Whether `stored` says all that `read` does, as `3.0` does for `3`, or a binary UUID for its text.
///
/// Where the decoder built more than was stored, it may have generated some of it, and that must be written.
fn is_another_spelling(stored: &Value, read: &Value) -> bool {
    match (stored, read) {
        (Value::Array(stored), Value::Array(read)) => stored.len() >= read.len(),
        _ => !stored.is_null() && !is_container(read),
    }
}
