//! Reads a user's type from a value, and writes it back without losing what the type does not know.

use std::collections::{BTreeMap, HashSet};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::merge::Merge;
use super::pairing::fingerprint;
use crate::{Document, DocumentError, Text, Value, join_path};

/// How many extra keys are tried one by one after all of their name were refused together. Each try is a decode.
const MAX_SINGLE_TRIES: usize = 64;

/// How a typed value was stored. It lets the value be written back with its unknown keys, key order and spelling.
///
/// Whatever [`write`](Self::write) gives has been decoded again, so it loads. On the way:
///
/// - A key that the type reads under an old name, as with `#[serde(alias)]`, gets the new name.
/// - A field that was missing is written with the default that it got, unless that is `None`.
/// - A list item's unknown keys follow it when it moves or is edited. An `id` or `uuid` field tells an edited item from
///   another. Without one, an item stays itself while its first string, or more than half of its values, are unchanged.
/// - They follow an object from one key of a map or struct to another in the same way. An object whose `id` or `uuid`
///   changed is another object, and gets none of them.
///
/// ```
/// # use wayhold_document::{StoredForm, Value};
/// #[derive(serde::Serialize, serde::Deserialize)]
/// struct Purse {
///     #[serde(alias = "coins")]
///     gold: u32,
/// }
///
/// let (mut purse, form) = StoredForm::read::<Purse>(&r#"{"coins": 5, "FromAMod": true}"#.parse()?)?;
/// assert_eq!(form.write(&purse)?, Some(r#"{"gold": 5, "FromAMod": true}"#.parse()?));
/// purse.gold += 1;
/// assert_eq!(form.write(&purse)?, Some(r#"{"gold": 6, "FromAMod": true}"#.parse()?));
/// # Ok::<(), wayhold_document::DocumentError>(())
/// ```
#[derive(Debug, Clone)]
pub struct StoredForm {
    /// The stored value, with old names replaced and defaults filled in.
    stored: Value,
    /// Whether that differs from what is in the document.
    is_updated: bool,
    /// What the type encoded just after it was decoded.
    as_read: Value,
}

impl StoredForm {
    /// Decodes a `T`, and notes how it was stored. An error names the path.
    pub fn read<T: Serialize + DeserializeOwned>(original: &Value) -> Result<(T, Self), DocumentError> {
        let mut stored = original.clone();
        let typed = decode_without_duplicates(&mut stored)?;
        let as_read = Value::from_typed(&typed)?;
        let stored = bring_up_to_date::<T>(stored, &as_read);
        Ok((typed, Self { is_updated: !stored.is_same(original), stored, as_read }))
    }

    /// The value that was read, with old names replaced and defaults filled in.
    pub fn value(&self) -> &Value {
        &self.stored
    }

    /// What to store for `typed`, or `None` if the value that was read should stay as it is.
    ///
    /// Fails if `T` cannot decode what it encodes.
    pub fn write<T: Serialize + DeserializeOwned>(&self, typed: &T) -> Result<Option<Value>, DocumentError> {
        let now = Value::from_typed(typed)?;
        if now == self.as_read {
            return Ok(self.is_updated.then(|| self.stored.clone()));
        }
        let update = Update::new::<T>(&self.as_read, &now)?;
        let merged = update.merge_into(&self.stored).map(|(merged, _)| merged);
        Ok(Some(merged.unwrap_or(now)))
    }

    /// What to store for a `typed` that was not read from anywhere. Fails if `T` cannot decode it.
    pub fn write_new<T: Serialize + DeserializeOwned>(typed: &T) -> Result<Value, DocumentError> {
        let encoded = Value::from_typed(typed)?;
        encoded.to_typed::<T>().map_err(unloadable)?;
        Ok(encoded)
    }
}

fn unloadable(error: DocumentError) -> DocumentError {
    match error {
        DocumentError::Field { path, problem } => {
            DocumentError::field(path, format!("it could not be loaded again: {problem}"))
        }
        other => other,
    }
}

/// Fills in the defaults that the type chose, and replaces old names.
fn bring_up_to_date<T: Serialize + DeserializeOwned>(mut stored: Value, as_read: &Value) -> Value {
    if Merge::default().value(&stored, as_read, as_read).is_same(&stored) {
        return stored;
    }
    let Ok(update) = Update::new::<T>(as_read, as_read) else {
        // The type cannot decode its own output. That matters only once it changes, since what is stored loads.
        return stored;
    };
    let mut updated = as_read.clone();
    // Dropping an old name loses its place, and the unknown keys below it. So rename it and merge again, which looks
    // below the new name, where there may be more old ones. Each round leaves fewer extra keys, so the loop ends.
    while let Some((merged, pass)) = update.merge_into(&stored) {
        updated = merged;
        if pass.dropped.is_empty() {
            break;
        }
        stored = Merge { renames: true, extra_keys: Vec::new(), ..pass }.value(&stored, as_read, as_read);
    }
    updated
}

/// A change from one encoding of a type to another, to be made in a stored value.
///
/// Serde does not say which stored keys a type reads, so this finds out by trying. A merged value is good if it decodes
/// to the same as `after` does alone. An extra key that spoils that is one which the type reads, and it has to go.
struct Update<'a> {
    before: &'a Value,
    after: &'a Value,
    /// Decodes a value, and gives the fingerprint of the result.
    reload: fn(&Value) -> Result<u64, DocumentError>,
    expected: u64,
}

impl<'a> Update<'a> {
    fn new<T: Serialize + DeserializeOwned>(before: &'a Value, after: &'a Value) -> Result<Self, DocumentError> {
        let reload = |value: &Value| Ok(fingerprint(&Value::from_typed(&value.to_typed::<T>()?)?));
        Ok(Self { before, after, reload, expected: reload(after).map_err(unloadable)? })
    }

    /// The good value that keeps the most of `stored`, and the pass that made it. `None` if only `after` is good.
    fn merge_into(&self, stored: &Value) -> Option<(Value, Merge)> {
        let (merged, pass) = self.merge(stored, HashSet::new(), false);
        if self.is_good(&merged) {
            return Some((merged, pass));
        }
        // A stored spelling may be right only together with a key that has to go.
        for respells in [false, true] {
            if let Some(dropped) = self.keys_to_drop(stored, &pass.extra_keys, respells) {
                return Some(self.merge(stored, dropped, respells));
            }
        }
        None
    }

    fn merge(&self, stored: &Value, dropped: HashSet<usize>, respells: bool) -> (Value, Merge) {
        let mut pass = Merge { dropped, respells, ..Merge::default() };
        (pass.value(stored, self.before, self.after), pass)
    }

    fn is_good(&self, merged: &Value) -> bool {
        if merged == self.after {
            return true;
        }
        match (self.reload)(merged) {
            // A type that decodes differently each time, as with a time stamp, can only be checked for decoding at all.
            Ok(reloaded) => reloaded == self.expected || (self.reload)(self.after) != Ok(self.expected),
            Err(_) => false,
        }
    }

    /// Starts with every extra key dropped, and puts back as many as do no harm. `None` if even that start is bad.
    fn keys_to_drop(&self, stored: &Value, extra_keys: &[Text], respells: bool) -> Option<HashSet<usize>> {
        let mut dropped: HashSet<usize> = (0..extra_keys.len()).collect();
        if !self.is_good(&self.merge(stored, dropped.clone(), respells).0) {
            return None;
        }
        let mut put_back = |numbers: &[usize]| {
            let mut fewer = dropped.clone();
            for number in numbers {
                fewer.remove(number);
            }
            let (merged, pass) = self.merge(stored, fewer, respells);
            let is_harmless = self.is_good(&merged);
            if is_harmless {
                dropped = pass.dropped;
            }
            is_harmless
        };

        // An old name tends to be in every item of a list, so keys are tried by name. Halving finds the few bad names.
        let mut by_name: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
        for (number, key) in extra_keys.iter().enumerate() {
            by_name.entry(key).or_default().push(number);
        }
        let groups: Vec<_> = by_name.into_values().collect();
        let mut untried = vec![&groups[..]];
        let mut refused = Vec::new();
        while let Some(batch) = untried.pop() {
            if put_back(&batch.concat()) {
                continue;
            }
            if let [group] = batch {
                refused.extend_from_slice(group);
            } else {
                let (first, second) = batch.split_at(batch.len() / 2);
                untried.extend([second, first]);
            }
        }
        // One name can be an old one in some objects, and unknown in others.
        for number in refused.into_iter().take(MAX_SINGLE_TRIES) {
            put_back(&[number]);
        }
        Some(dropped)
    }
}

/// Decodes a `T`, after taking out the old name of any field that is stored under two.
///
/// Version 0.1 stored a renamed field under its new name and left the old one beside it, which serde refuses. The value
/// under the new name is the later one.
fn decode_without_duplicates<T: DeserializeOwned>(stored: &mut Value) -> Result<T, DocumentError> {
    loop {
        let error = match stored.to_typed() {
            Ok(typed) => return Ok(typed),
            Err(error) => error,
        };
        *stored = without_old_name::<T>(stored, &error).ok_or(error)?;
    }
}

/// Serde names the field and its object, but not the other key. That is the one whose removal ends the error, and
/// leaves no error but the next duplicate. Removing an enum's tag ends it too, since the tag is missed first.
fn without_old_name<T: DeserializeOwned>(stored: &Value, error: &DocumentError) -> Option<Value> {
    const ROOT: &str = "Root";
    let DocumentError::Field { path, problem } = error else { return None };
    let field = duplicate_field(problem)?;
    // Only a document can be changed by path, and `stored` may be a list.
    let wrapped = Document::new().with(ROOT, stored.clone());
    let path = if path.is_empty() { ROOT.to_owned() } else { format!("{ROOT}.{path}") };
    // With two old names and no new one, nothing tells which value is the later. So only these objects can be mended.
    let mut objects = Vec::new();
    find_objects_with(field, &path, wrapped.at(&path)?, &mut objects);
    // Below a tagged enum or a flattened struct, serde's path ends early, and all objects there give the same error.
    // So where the first object alone is not the cause, a key is taken out of them all.
    for objects in [objects.get(..1)?, &objects] {
        let mut tried = HashSet::from([field]);
        for key in objects.iter().flat_map(|(_, object)| object.keys()).filter(|key| tried.insert(key)) {
            let mut without = wrapped.clone();
            for (path, _) in objects {
                without.remove_at(&join_path(path, key));
            }
            let without = without.remove(ROOT)?;
            let is_old_name = match &without.to_typed::<T>() {
                Ok(_) => true,
                Err(next @ DocumentError::Field { problem, .. }) => next != error && duplicate_field(problem).is_some(),
                Err(_) => false,
            };
            if is_old_name {
                return Some(without);
            }
        }
    }
    None
}

/// Adds the objects in `value`, which is at `path`, that have `field`. Each comes with its path, the outermost first.
fn find_objects_with<'a>(field: &str, path: &str, value: &'a Value, found: &mut Vec<(String, &'a Document)>) {
    match value {
        Value::Document(object) => {
            if object.contains_key(field) {
                found.push((path.to_owned(), object));
            }
            for (key, member) in object.iter() {
                find_objects_with(field, &join_path(path, key), member, found);
            }
        }
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                find_objects_with(field, &format!("{path}.{index}"), item, found);
            }
        }
        _ => {}
    }
}

fn duplicate_field(problem: &str) -> Option<&str> {
    problem.strip_prefix("duplicate field `")?.strip_suffix('`')
}
