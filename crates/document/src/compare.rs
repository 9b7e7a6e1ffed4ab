//! Equality and differences.

use crate::document::by_key;
use crate::{Array, Document, Value, join_path};

/// One place at which two documents differ.
#[derive(Debug, Clone, PartialEq)]
pub struct Difference {
    /// Dotted, from the top of the documents.
    pub path: String,
    /// `None` if the key was added.
    pub before: Option<Value>,
    /// `None` if the key was removed.
    pub after: Option<Value>,
}

impl Value {
    /// Equality that opens nothing: equal containers can be told apart only if they are not the same.
    pub(crate) fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Null, Self::Null) => true,
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Int(a), Self::Int(b)) => a == b,
            (Self::Double(a), Self::Double(b)) => a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan()),
            (Self::String(a), Self::String(b)) => a == b,
            (Self::Array(a), Self::Array(b)) => a.0.is_same(&b.0),
            (Self::Document(a), Self::Document(b)) => a.is_same(b),
            _ => false,
        }
    }
}

impl Document {
    /// Every place at which `after` differs from this, as deep as both are objects or arrays of one length.
    pub fn differences(&self, after: &Document) -> Vec<Difference> {
        let mut found = Vec::new();
        collect("", Some(&self.clone().into()), Some(&after.clone().into()), &mut found);
        found
    }
}

fn collect(path: &str, before: Option<&Value>, after: Option<&Value>, found: &mut Vec<Difference>) {
    match (before, after) {
        (Some(before), Some(after)) if before.is_same(after) => {}
        (Some(Value::Document(before)), Some(Value::Document(after))) if has_same_keys(before, after) => {
            for ((key, before), (_, after)) in before.iter().zip(after.iter()) {
                if !before.is_same(after) {
                    collect(&join_path(path, key), Some(before), Some(after), found);
                }
            }
        }
        (Some(Value::Document(before)), Some(Value::Document(after))) => {
            let mut unseen = by_key(after);
            for (key, value) in before.0.entries() {
                collect(&join_path(path, key), Some(value), unseen.remove(key), found);
            }
            for (key, value) in after.0.entries().iter().filter(|(key, _)| unseen.contains_key(key)) {
                collect(&join_path(path, key), None, Some(value), found);
            }
        }
        (Some(Value::Array(before)), Some(Value::Array(after))) if before.len() == after.len() => {
            for (index, (before, after)) in before.iter().zip(after.iter()).enumerate() {
                collect(&join_path(path, &index.to_string()), Some(before), Some(after), found);
            }
        }
        _ => found.push(Difference { path: path.to_owned(), before: before.cloned(), after: after.cloned() }),
    }
}

/// Whether both have the same keys in the same order, as two states of a player mostly do.
fn has_same_keys(first: &Document, second: &Document) -> bool {
    first.0.entries().iter().map(|(key, _)| key).eq(second.0.entries().iter().map(|(key, _)| key))
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Array(a), Self::Array(b)) => a == b,
            (Self::Document(a), Self::Document(b)) => a == b,
            _ => self.is_same(other),
        }
    }
}

impl PartialEq for Array {
    fn eq(&self, other: &Self) -> bool {
        self.0.is_same(&other.0) || **self == **other
    }
}

impl PartialEq for Document {
    fn eq(&self, other: &Self) -> bool {
        if self.is_same(other) {
            return true;
        }
        let (ours, theirs) = (self.0.entries(), other.0.entries());
        if has_same_keys(self, other) {
            return ours == theirs;
        }
        let values = by_key(other);
        ours.len() == theirs.len() && ours.iter().all(|(key, value)| values.get(key) == Some(&value))
    }
}
