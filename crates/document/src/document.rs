use std::collections::HashMap;
use std::fmt;
use std::ops::{Deref, DerefMut};

use crate::lazy::Lazy;
use crate::{Text, Value};

pub(crate) type Member = (Text, Value);

/// Keys and values in order. Cloning is free, and a change copies only the levels above it.
///
/// Two documents are equal when they hold the same keys and values, in any order.
#[derive(Clone)]
pub struct Document(pub(crate) Lazy<Member>);

impl Document {
    /// An empty document.
    pub const fn new() -> Self {
        Self(Lazy::EMPTY)
    }

    /// The value under `key`.
    #[inline]
    pub fn get(&self, key: &str) -> Option<&Value> {
        self.position(key).map(|index| &self.0.entries()[index].1)
    }

    /// The document under `key`, if that is one.
    pub fn get_document(&self, key: &str) -> Option<&Document> {
        self.get(key)?.as_document()
    }

    /// The value under `key`, to change it.
    pub fn get_mut(&mut self, key: &str) -> Option<&mut Value> {
        self.position(key).map(|index| &mut self.0.entries_mut()[index].1)
    }

    /// The document under `key`, to change it. An empty one takes the place of anything else.
    pub fn ensure_document(&mut self, key: &str) -> &mut Document {
        let found = self.position(key);
        let members = self.0.entries_mut();
        let index = found.unwrap_or_else(|| {
            members.push((key.into(), Value::Null));
            members.len() - 1
        });
        let (_, value) = &mut members[index];
        if value.as_document().is_none() {
            *value = Document::new().into();
        }
        value.as_document_mut().expect("set above")
    }

    /// Sets `key` in its place, or last if it is new, and gives back what was there.
    pub fn insert(&mut self, key: &str, value: impl Into<Value>) -> Option<Value> {
        let value = value.into();
        let Some(index) = self.position(key) else {
            self.0.entries_mut().push((key.into(), value));
            return None;
        };
        // Setting what is there keeps the text, so the document still counts as unchanged.
        if self.0.entries()[index].1.is_same(&value) {
            return Some(value);
        }
        Some(std::mem::replace(&mut self.0.entries_mut()[index].1, value))
    }

    /// Builds a document: `Document::new().with("X", 1.0)`.
    #[must_use]
    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.insert(key, value);
        self
    }

    /// Takes `key` out, keeping the order of the rest.
    pub fn remove(&mut self, key: &str) -> Option<Value> {
        self.position(key).map(|index| self.0.entries_mut().remove(index).1)
    }

    /// Whether `key` is present.
    pub fn contains_key(&self, key: &str) -> bool {
        self.position(key).is_some()
    }

    /// The keys and values, in order.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (&str, &Value)> + ExactSizeIterator + Clone {
        self.0.entries().iter().map(|(key, value)| (key.as_str(), value))
    }

    /// The keys and values, in order, to change the values.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = (&str, &mut Value)> {
        self.0.entries_mut().iter_mut().map(|(key, value)| (key.as_str(), value))
    }

    /// The keys, in order.
    pub fn keys(&self) -> impl DoubleEndedIterator<Item = &str> + ExactSizeIterator + Clone {
        self.iter().map(|(key, _)| key)
    }

    /// The number of keys.
    pub fn len(&self) -> usize {
        self.0.entries().len()
    }

    /// Whether there are no keys.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether one is an unchanged clone of the other, or both have the same text. It opens neither.
    pub fn is_same(&self, other: &Self) -> bool {
        self.0.is_same(&other.0)
    }

    #[inline]
    fn position(&self, key: &str) -> Option<usize> {
        self.0.entries().iter().position(|(name, _)| name.as_str() == key)
    }
}

/// For looking up many keys, since [`Document::get`] searches from the start each time.
pub(crate) fn by_key(document: &Document) -> HashMap<&Text, &Value> {
    document.0.entries().iter().map(|(key, value)| (key, value)).collect()
}

/// The game's rule for a repeated key: the last value, at the first one's place.
pub(crate) fn without_repeated_keys(members: Vec<Member>) -> Vec<Member> {
    const QUICKER_WITHOUT_A_MAP: usize = 40;
    if members.len() <= QUICKER_WITHOUT_A_MAP && !has_repeated_key(&members) {
        return members;
    }
    let mut places = HashMap::with_capacity(members.len());
    let mut unique: Vec<Member> = Vec::with_capacity(members.len());
    for (key, value) in members {
        let place = *places.entry(key.clone()).or_insert(unique.len());
        match unique.get_mut(place) {
            Some(first) => first.1 = value,
            None => unique.push((key, value)),
        }
    }
    unique
}

/// Comparing every key with every other would be most of the cost of opening a level. So each key sets one of 64 bits,
/// chosen by its length and last byte, and is compared with the earlier keys only if that bit was set already.
#[inline]
fn has_repeated_key(members: &[Member]) -> bool {
    let mut seen = 0u64;
    for (index, (key, _)) in members.iter().enumerate() {
        let last_byte = key.bytes().next_back().map_or(0, usize::from);
        let bit = 1 << ((key.len() * 7 + last_byte) % 64);
        if seen & bit != 0 && members[..index].iter().any(|(earlier, _)| earlier == key) {
            return true;
        }
        seen |= bit;
    }
    false
}

impl Default for Document {
    fn default() -> Self {
        Self::new()
    }
}

impl<K: Into<Text>, V: Into<Value>> FromIterator<(K, V)> for Document {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(members: I) -> Self {
        let members = members.into_iter().map(|(key, value)| (key.into(), value.into())).collect();
        Self(Lazy::from_entries(without_repeated_keys(members)))
    }
}

impl fmt::Debug for Document {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}

/// A list of values. It reads as a slice, and is as lazy and as cheap to clone as a [`Document`].
#[derive(Clone)]
pub struct Array(pub(crate) Lazy<Value>);

impl Array {
    /// The elements, to add or remove some.
    pub fn as_mut_vec(&mut self) -> &mut Vec<Value> {
        self.0.entries_mut()
    }
}

impl Default for Array {
    fn default() -> Self {
        Self(Lazy::EMPTY)
    }
}

impl Deref for Array {
    type Target = [Value];

    fn deref(&self) -> &[Value] {
        self.0.entries()
    }
}

impl DerefMut for Array {
    fn deref_mut(&mut self) -> &mut [Value] {
        self.0.entries_mut()
    }
}

impl<V: Into<Value>> FromIterator<V> for Array {
    fn from_iter<I: IntoIterator<Item = V>>(elements: I) -> Self {
        Self(Lazy::from_entries(elements.into_iter().map(Into::into).collect()))
    }
}

impl fmt::Debug for Array {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}
