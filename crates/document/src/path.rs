//! Dotted paths, such as `Components.Transform.Position.Y`.

use std::borrow::Cow;

use crate::{Document, DocumentError, MAX_DEPTH, Value};

/// The keys of a dotted path. A number indexes an array, and `\.` is a dot inside a key.
pub fn split_path(path: &str) -> impl Iterator<Item = Cow<'_, str>> {
    let mut escaped = false;
    let is_separator = move |c: char| {
        let separates = c == '.' && !escaped;
        escaped = c == '\\' && !escaped;
        separates
    };
    path.split(is_separator).map(unescape)
}

fn unescape(key: &str) -> Cow<'_, str> {
    if !key.as_bytes().contains(&b'\\') {
        return key.into();
    }
    // Escaped backslashes are split off first, so that the second of a pair does not escape a dot after it.
    let parts: Vec<_> = key.split("\\\\").map(|part| part.replace("\\.", ".")).collect();
    parts.join("\\").into()
}

/// The path of `key` inside `parent`, which may be empty.
pub fn join_path(parent: &str, key: &str) -> String {
    let mut path = String::with_capacity(parent.len() + 1 + key.len());
    if !parent.is_empty() {
        path.push_str(parent);
        path.push('.');
    }
    for letter in key.chars() {
        if matches!(letter, '\\' | '.') {
            path.push('\\');
        }
        path.push(letter);
    }
    path
}

impl Value {
    /// The member named `key`, or the element with that number.
    pub fn get(&self, key: &str) -> Option<&Value> {
        match self {
            Self::Document(document) => document.get(key),
            Self::Array(array) => array.get(key.parse::<usize>().ok()?),
            _ => None,
        }
    }

    /// The value at a dotted path below this one.
    pub fn at(&self, path: &str) -> Option<&Value> {
        split_path(path).try_fold(self, |value, key| value.get(&key))
    }

    fn get_mut(&mut self, key: &str) -> Option<&mut Value> {
        match self {
            Self::Document(document) => document.get_mut(key),
            Self::Array(array) => array.get_mut(key.parse::<usize>().ok()?),
            _ => None,
        }
    }
}

impl Document {
    /// The value at a dotted path.
    pub fn at(&self, path: &str) -> Option<&Value> {
        let mut keys = split_path(path);
        let first = self.get(&keys.next()?)?;
        keys.try_fold(first, |value, key| value.get(&key))
    }

    /// The value at a dotted path, to change it.
    pub fn at_mut(&mut self, path: &str) -> Option<&mut Value> {
        // A path that leads nowhere must not make the levels on the way count as changed.
        self.at(path)?;
        self.descend(&split_path(path).collect::<Vec<_>>())
    }

    /// Sets the value at a dotted path, adding the objects on the way, and gives back what was there.
    ///
    /// Fails, changing nothing, if the way leads through a plain value or past the end of an array.
    pub fn set_at(&mut self, path: &str, value: impl Into<Value>) -> Result<Option<Value>, DocumentError> {
        let mut value = value.into();
        let keys: Vec<_> = split_path(path).collect();
        if keys.len() > MAX_DEPTH {
            return Err(DocumentError::TooDeep);
        }
        // First only look, since changing a level discards its text even if the change then fails.
        let mut deepest: Option<&Value> = None;
        let mut depth = 0;
        for key in &keys {
            let next = match deepest {
                Some(parent) => parent.get(key),
                None => self.get(key),
            };
            if next.is_none() {
                break;
            }
            deepest = next;
            depth += 1;
        }
        let (present, missing) = keys.split_at(depth);
        let Some((new_key, below)) = missing.split_first() else {
            if deepest.is_some_and(|old| old.is_same(&value)) {
                return Ok(Some(value));
            }
            return Ok(self.descend(present).map(|old| std::mem::replace(old, value)));
        };
        if deepest.is_some_and(|parent| parent.as_document().is_none()) {
            let parent = present.iter().fold(String::new(), |parent, key| join_path(&parent, key));
            return Err(DocumentError::expected(parent, &format!("something that holds {new_key:?}"), deepest));
        }
        for key in below.iter().rev() {
            value = Document::new().with(key, value).into();
        }
        match self.descend(present).and_then(Value::as_document_mut) {
            Some(parent) => Ok(parent.insert(new_key, value)),
            None => Ok(self.insert(new_key, value)),
        }
    }

    /// Takes out the value at a dotted path. Later elements of an array move up.
    pub fn remove_at(&mut self, path: &str) -> Option<Value> {
        self.at(path)?;
        let mut keys: Vec<_> = split_path(path).collect();
        let last = keys.pop()?;
        match self.descend(&keys) {
            Some(Value::Array(array)) => Some(array.as_mut_vec().remove(last.parse().ok()?)),
            Some(parent) => parent.as_document_mut()?.remove(&last),
            None => self.remove(&last),
        }
    }

    fn descend(&mut self, keys: &[Cow<'_, str>]) -> Option<&mut Value> {
        let (first, rest) = keys.split_first()?;
        rest.iter().try_fold(self.get_mut(first)?, |value, key| value.get_mut(key))
    }
}
