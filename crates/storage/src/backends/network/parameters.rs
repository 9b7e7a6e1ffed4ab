//! The named parameters of a connection string.

use std::collections::HashMap;

use percent_encoding::percent_decode_str;

use crate::StorageError;

/// The part after `?`. Names are in lower case, without `_` and `-`.
pub struct Parameters(HashMap<String, String>);

impl Parameters {
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// Removes all of these spellings of one parameter, and gives the value of the first.
    pub fn take(&mut self, names: &[&str]) -> Option<String> {
        names.iter().map(|name| self.0.remove(*name)).fold(None, Option::or)
    }
}

/// The query starts at the first `?name=`, so that a password before it may hold a bare `?`, and one in it an `@`.
pub fn split_query(text: &str) -> (&str, Parameters) {
    let is_name = |name: &str| name.chars().all(|letter| letter.is_ascii_alphanumeric() || "._-&".contains(letter));
    let mut splits = text.match_indices('?').map(|(at, _)| (&text[..at], &text[at + 1..]));
    let split = splits.find(|(_, query)| query.split_once('=').is_some_and(|(name, _)| is_name(name)));
    let (rest, query) = split.unwrap_or((text, ""));
    // Strings copied out of XML keep their `&amp;`.
    let pairs = query.split('&').filter_map(|pair| pair.trim_start_matches("amp;").split_once('='));
    (rest, Parameters(pairs.map(|(name, value)| (simplify(name), decode(value))).collect()))
}

/// Makes `ssl-mode`, `ssl_mode` and `sslMode` the same.
pub fn simplify(word: &str) -> String {
    word.trim().to_ascii_lowercase().replace(['_', '-'], "")
}

/// A `+`, and a `%` that starts no escape, stand for themselves.
pub fn decode(text: &str) -> String {
    percent_decode_str(text).decode_utf8().map_or_else(|_| text.to_owned(), Into::into)
}

pub fn invalid(problem: &str) -> StorageError {
    StorageError::Invalid(format!("the database's URL {problem}"))
}
