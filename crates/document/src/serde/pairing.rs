//! Tells which items of two lists or objects are the same item, so that what is stored with an item can follow it.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet, VecDeque};
use std::hash::{DefaultHasher, Hash, Hasher};

use crate::{Document, Text, Value};

/// How far among the edited items of a list, each way, an edited item's old self is looked for. It keeps a save of a
/// long list in which everything changed from taking quadratic time.
const EDIT_SEARCH_REACH: usize = 64;

/// For each item of `read`, the index of the stored item that it was decoded from.
///
/// Mostly that is its own index, but a set has an order of its own, and a decoder may sort or filter.
pub(super) fn stored_items(stored: &[Value], read: &[Value]) -> Vec<Option<usize>> {
    let mut pairing = Pairing::new(stored, read);
    if stored.len() == read.len() {
        pairing.pair_in_place(could_decode_as);
    }
    pairing.pair_equal();
    for new in pairing.unpaired_new() {
        let found = (0..stored.len()).find(|&old| !pairing.is_taken[old] && could_decode_as(&stored[old], &read[new]));
        if let Some(old) = found {
            pairing.pair(old, new);
        }
    }
    // The decoder changed a value in each of the rest, such as the old name of an enum's variant.
    if stored.len() == read.len() {
        for (old, new) in pairing.unpaired_old().into_iter().zip(pairing.unpaired_new()) {
            pairing.pair(old, new);
        }
    }
    pairing.old_index
}

/// For each item of `after`, its index in `before`, or `None` if it is a new item.
///
/// Equal items are the same wherever they are. Edited ones are paired by [`likeness`], the most alike first.
pub(super) fn earlier_items(before: &[Value], after: &[Value]) -> Vec<Option<usize>> {
    let mut pairing = Pairing::new(before, after);
    pairing.pair_in_place(Value::eq);
    pairing.pair_equal();

    let unpaired_old = pairing.unpaired_old();
    let mut candidates = Vec::new();
    for (rank, new) in pairing.unpaired_new().into_iter().enumerate() {
        let nearby = unpaired_old.iter().skip(rank.saturating_sub(EDIT_SEARCH_REACH)).take(2 * EDIT_SEARCH_REACH);
        for &old in nearby {
            let is_in_place = old == new && before.len() == after.len();
            if let Some(likeness) = likeness(&before[old], &after[new], is_in_place) {
                candidates.push((Reverse(likeness), old, new));
            }
        }
    }
    candidates.sort_unstable();
    for (_, old, new) in candidates {
        if !pairing.is_taken[old] && pairing.old_index[new].is_none() {
            pairing.pair(old, new);
        }
    }
    pairing.old_index
}

/// The keys of `after` whose object is not the one that `before` has under that key, each with the key that it had
/// there, or `None` if it is new. The maps are the members of the two.
///
/// Objects that changed are paired as a list's items are. But a key says more than a place in a list does, so an
/// object stays with its key unless there is a sign that it moved.
pub(super) fn earlier_keys<'a>(
    before: &'a Document,
    after: &'a Document,
    old_values: &HashMap<&Text, &'a Value>,
    new_values: &HashMap<&Text, &'a Value>,
) -> Vec<(&'a Text, Option<&'a Text>)> {
    let is_object = |value: &Value| value.as_document().is_some();
    let mut changes = Vec::new();
    for (key, old) in before.0.entries().iter().filter(|(_, old)| is_object(old)) {
        let new = new_values.get(key).copied().filter(|new| is_object(new)).unwrap_or(&Value::Null);
        if old != new {
            changes.push((key, old, new));
        }
    }
    if changes.is_empty() {
        return Vec::new();
    }
    for (key, new) in after.0.entries() {
        if is_object(new) && !old_values.get(key).is_some_and(|old| is_object(old)) {
            changes.push((key, &Value::Null, new));
        }
    }
    if changes.len() < 2 {
        return Vec::new();
    }

    // One sign is that the same objects are all still there. The other is that a key's object has another label.
    let old_content = changes.iter().map(|(_, old, _)| fingerprint(old)).fold(0, u64::wrapping_add);
    let new_content = changes.iter().map(|(_, _, new)| fingerprint(new)).fold(0, u64::wrapping_add);
    if old_content != new_content {
        changes.retain(|(_, old, new)| label(old).is_some() || label(new).is_some());
        if changes.iter().all(|(_, old, new)| label(old) == label(new) && !has_another_id(old, new)) {
            return Vec::new();
        }
    }

    let old_items: Vec<_> = changes.iter().map(|(_, old, _)| (*old).clone()).collect();
    let new_items: Vec<_> = changes.iter().map(|(_, _, new)| (*new).clone()).collect();
    let mut earlier = earlier_items(&old_items, &new_items);
    for (old, new) in earlier.iter_mut().zip(&new_items) {
        old.take_if(|old| old_items[*old].is_null() || new.is_null());
    }
    let taken: HashSet<usize> = earlier.iter().flatten().copied().collect();
    let mut keys = Vec::new();
    for (index, (key, _, new)) in changes.iter().enumerate() {
        match earlier[index] {
            Some(old) if old != index => keys.push((*key, Some(changes[old].0))),
            None if taken.contains(&index) && !new.is_null() => keys.push((*key, None)),
            _ => {}
        }
    }
    keys
}

struct Pairing<'a> {
    old: &'a [Value],
    new: &'a [Value],
    /// For each new item.
    old_index: Vec<Option<usize>>,
    /// For each old item.
    is_taken: Vec<bool>,
}

impl<'a> Pairing<'a> {
    fn new(old: &'a [Value], new: &'a [Value]) -> Self {
        Self { old, new, old_index: vec![None; new.len()], is_taken: vec![false; old.len()] }
    }

    fn pair(&mut self, old: usize, new: usize) {
        self.old_index[new] = Some(old);
        self.is_taken[old] = true;
    }

    fn pair_in_place(&mut self, matches: fn(&Value, &Value) -> bool) {
        for index in 0..self.old.len().min(self.new.len()) {
            if matches(&self.old[index], &self.new[index]) {
                self.pair(index, index);
            }
        }
    }

    /// Pairs the remaining items that have the same content. Several alike keep their order.
    fn pair_equal(&mut self) {
        let mut by_content: HashMap<u64, VecDeque<usize>> = HashMap::new();
        for old in self.unpaired_old() {
            by_content.entry(fingerprint(&self.old[old])).or_default().push_back(old);
        }
        for new in self.unpaired_new() {
            if let Some(old) = by_content.get_mut(&fingerprint(&self.new[new])).and_then(VecDeque::pop_front) {
                self.pair(old, new);
            }
        }
    }

    fn unpaired_old(&self) -> Vec<usize> {
        (0..self.old.len()).filter(|&old| !self.is_taken[old]).collect()
    }

    fn unpaired_new(&self) -> Vec<usize> {
        (0..self.new.len()).filter(|&new| self.old_index[new].is_none()).collect()
    }
}

/// How sure it is that an item is another one after an edit. The fields count in this order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Likeness {
    has_same_label: bool,
    equal_values: usize,
    is_in_place: bool,
}

/// `None` if `after` is taken to be another item than `before`.
///
/// Values alone cannot always tell an edit from a replacement. An `id` or `uuid` field decides. Without one, an item
/// stays itself while its first string, or more than half of its values, are unchanged. An item with no string needs
/// only one unchanged value, or its old place.
fn likeness(before: &Value, after: &Value, is_in_place: bool) -> Option<Likeness> {
    let (equal_values, all_values) = count_equal(before, Some(after));
    let (has_same_label, is_same_item) = match (id_of(before), first_string(before)) {
        (Some(id), _) => (true, id_of(after) == Some(id) && !has_another_id(before, after)),
        (None, Some(label)) if first_string(after) == Some(label) => (true, true),
        (None, Some(_)) => (false, 2 * equal_values > all_values),
        (None, None) => (false, equal_values > 0 || is_in_place),
    };
    is_same_item.then_some(Likeness { has_same_label, equal_values, is_in_place })
}

/// Whether an `id` or `uuid` of `before` is not that of `after`. An object that gets its first one stays itself.
pub(super) fn has_another_id(before: &Value, after: &Value) -> bool {
    let Some(before) = before.as_document() else { return false };
    before.iter().any(|(key, id)| is_id(key) && !id.is_null() && after.get(key) != Some(id))
}

/// What an item is known by: its id, or else its first string.
fn label(item: &Value) -> Option<&Value> {
    id_of(item).or_else(|| first_string(item))
}

fn is_id(key: &str) -> bool {
    key.eq_ignore_ascii_case("id") || key.eq_ignore_ascii_case("uuid")
}

fn id_of(item: &Value) -> Option<&Value> {
    item.as_document()?.iter().find(|(key, _)| is_id(key)).map(|(_, id)| id)
}

fn first_string(value: &Value) -> Option<&Value> {
    match value {
        Value::Document(members) => members.iter().find_map(|(_, member)| first_string(member)),
        Value::Array(elements) => elements.iter().find_map(first_string),
        Value::String(_) => Some(value),
        _ => None,
    }
}

/// How many of the plain values in `before`, at any depth, are in the same place in `after`; and how many it has.
fn count_equal(before: &Value, after: Option<&Value>) -> (usize, usize) {
    let sum = |total: (usize, usize), part: (usize, usize)| (total.0 + part.0, total.1 + part.1);
    match before {
        Value::Document(members) => {
            members.iter().map(|(key, member)| count_equal(member, after.and_then(|it| it.get(key)))).fold((0, 0), sum)
        }
        Value::Array(elements) => {
            let others = after.and_then(Value::as_array).unwrap_or_default();
            elements
                .iter()
                .enumerate()
                .map(|(index, element)| count_equal(element, others.get(index)))
                .fold((0, 0), sum)
        }
        scalar => (usize::from(after == Some(scalar)), 1),
    }
}

/// Whether decoding `stored` and encoding it again could give `read`. A key that only one of them has says nothing.
pub(super) fn could_decode_as(stored: &Value, read: &Value) -> bool {
    match (stored, read) {
        (Value::Document(stored), Value::Document(read)) => {
            read.iter().all(|(key, read)| stored.get(key).is_none_or(|stored| could_decode_as(stored, read)))
        }
        (Value::Array(stored), Value::Array(read)) => {
            // The item's own place is tried first, so that only a set costs a search.
            let is_stored = |(index, item): (usize, &Value)| {
                could_decode_as(&stored[index], item) || stored.iter().any(|stored| could_decode_as(stored, item))
            };
            stored.len() == read.len() && read.iter().enumerate().all(is_stored)
        }
        (_, Value::Int(read)) => stored.as_i64() == Some(*read),
        // The field may be a float, which rounds what it reads.
        (_, Value::Double(number)) => stored == read || stored.as_f64().is_some_and(|it| it as f32 == *number as f32),
        (Value::Document(_), Value::String(read)) => stored.as_uuid().is_some_and(|uuid| uuid.to_string() == **read),
        _ => stored == read,
    }
}

/// A hash of a value's content that ignores the order of keys and of items, since a set encodes in any order.
pub(super) fn fingerprint(value: &Value) -> u64 {
    fn hash(content: impl Hash) -> u64 {
        let mut hasher = DefaultHasher::new();
        content.hash(&mut hasher);
        hasher.finish()
    }
    let content = match value {
        Value::Null => 0,
        Value::Bool(flag) => u64::from(*flag),
        Value::Int(number) => number.cast_unsigned(),
        Value::Double(number) => number.to_bits(),
        Value::String(text) => hash(text),
        Value::Array(elements) => elements.iter().map(fingerprint).fold(0, u64::wrapping_add),
        Value::Document(members) => {
            members.iter().map(|(key, member)| hash((key, fingerprint(member)))).fold(0, u64::wrapping_add)
        }
    };
    hash((std::mem::discriminant(value), content))
}
