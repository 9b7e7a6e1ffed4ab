//! Looks up the keys of a file that people edit by hand: in any letter case, and never by guessing.

use wayhold_document::{Document, DocumentError, Value};

/// How `parent` spells `key`. Two spellings are an error, since either could be the one that is meant.
pub(crate) fn spelling<'a>(parent: &'a Document, key: &'a str) -> Result<&'a str, DocumentError> {
    let mut spellings = parent.keys().filter(|spelled| spelled.trim().eq_ignore_ascii_case(key));
    match (spellings.next(), spellings.next()) {
        (Some(first), Some(second)) => Err(given_twice(first, second)),
        (only, _) => Ok(only.unwrap_or(key)),
    }
}

pub(crate) fn given_twice(first: &str, second: &str) -> DocumentError {
    DocumentError::field(first, format!("it is given again as {second:?}; keep one of them"))
}

/// Refuses a key that is nearly one of the `known`, where passing over it would do harm.
pub(crate) fn refuse_typos(parent: &Document, known: &[&str]) -> Result<(), DocumentError> {
    for key in parent.keys() {
        let distance = |known: &str| strsim::damerau_levenshtein(&key.trim().to_lowercase(), &known.to_lowercase());
        if let Some((1 | 2, meant)) = known.iter().map(|known| (distance(known), known)).min() {
            return Err(DocumentError::field(key, format!("there is no such key; did you mean {meant:?}?")));
        }
    }
    Ok(())
}

/// The value under `key`, unless that is `null`.
pub(crate) fn value_in<'a>(parent: &'a Document, key: &str) -> Result<Option<&'a Value>, DocumentError> {
    Ok(parent.get(spelling(parent, key)?).filter(|value| !value.is_null()))
}

/// The value under `key` as `read` takes it. Anything else there is an error, and never taken for the default.
pub(crate) fn read_in<'a, T>(
    parent: &'a Document,
    key: &str,
    wanted: &str,
    read: impl FnOnce(&'a Value) -> Option<T>,
) -> Result<Option<T>, DocumentError> {
    let Some(value) = value_in(parent, key)? else { return Ok(None) };
    match read(value) {
        Some(read) => Ok(Some(read)),
        None => Err(DocumentError::expected(key, wanted, Some(value))),
    }
}

pub(crate) fn string_in<'a>(parent: &'a Document, key: &str) -> Result<Option<&'a str>, DocumentError> {
    read_in(parent, key, "a string", Value::as_str)
}

/// A missing object is an empty one.
pub(crate) fn object_in(parent: &Document, key: &str) -> Result<Document, DocumentError> {
    Ok(read_in(parent, key, "an object", Value::as_document)?.cloned().unwrap_or_default())
}

/// The document with each of the `known` keys spelled as the game needs it. What lies deeper may be a mod's, and stays.
pub(crate) fn with_known_keys(document: &Document, known: &[&str]) -> Result<Document, DocumentError> {
    let proper = |key| match known.iter().find(|known| known.eq_ignore_ascii_case(str::trim(key))) {
        // Asking for the spelling refuses a key that is given twice.
        Some(known) => spelling(document, known).map(|_| *known),
        None => Ok(key),
    };
    document.iter().map(|(key, value)| Ok((proper(key)?, value.clone()))).collect()
}
