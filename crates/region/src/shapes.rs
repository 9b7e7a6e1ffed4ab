//! Small questions about BSON values.

use bson::RawDocument;
use bson::raw::RawBsonRef;
use wayhold_document::Document;

use crate::error::{Result, damaged};

/// The document under `key`. `None` if there is none, or something else.
pub(crate) fn member<'a>(document: &'a RawDocument, key: &str) -> Result<Option<&'a RawDocument>> {
    Ok(document.get(key)?.and_then(RawBsonRef::as_document))
}

pub(crate) fn integer(value: RawBsonRef<'_>) -> Option<i64> {
    value.as_i32().map(i64::from).or(value.as_i64())
}

/// Whether something could be stored in it. A number, a flag and an empty list hide no chest.
pub(crate) fn holds_data(value: RawBsonRef<'_>) -> bool {
    match value {
        RawBsonRef::Document(document) => !document.is_empty(),
        RawBsonRef::Array(array) => !array.is_empty(),
        RawBsonRef::Binary(binary) => !binary.bytes.is_empty(),
        RawBsonRef::String(text) => !text.is_empty(),
        _ => false,
    }
}

/// The keys and values of a document, or the indexes and elements of a list. Anything else has none.
pub(crate) fn members(value: RawBsonRef<'_>) -> Result<Vec<(&str, RawBsonRef<'_>)>> {
    let document = match value {
        RawBsonRef::Document(document) => document,
        // BSON stores a list as a document whose keys are 0, 1, 2 and so on.
        RawBsonRef::Array(array) => RawDocument::from_bytes(array.as_bytes())?,
        _ => return Ok(Vec::new()),
    };
    let mut members = Vec::new();
    for member in document {
        let (key, value) = member?;
        members.push((key.as_str(), value));
    }
    Ok(members)
}

/// The stack of items that `value` is, in the form that players' files have too. `None` if it is no stack.
pub(crate) fn stack(value: RawBsonRef<'_>) -> Result<Option<Document>> {
    let Some(stack) = value.as_document() else { return Ok(None) };
    if stack.get("Id")?.and_then(RawBsonRef::as_str).is_none() {
        return Ok(None);
    }
    Document::from_bson(stack.as_bytes()).map(Some).map_err(damaged)
}
