//! Integers outside `i64`, such as half of all `u64` hashes and seeds.
//!
//! Neither BSON nor the game's JSON has a type for them. The game cannot parse a file that holds one as bare digits,
//! and starts the player afresh. So one is written as an ordinary object, which a stock server keeps as it is. A bare
//! string would not do: serde buffers a flattened or tagged type before it knows which fields are numbers.

use std::fmt::Display;

use serde::de::{Error, Visitor};

use crate::{Document, DocumentError, Value};

/// It has no `$`, since the game's parser gives some such keys a meaning, and some databases refuse them all.
const TAG: &str = "Wayhold_Integer";

/// A plain integer if it fits, and otherwise the tagged object.
pub(super) fn encode<I: TryInto<i64> + Display + Copy>(integer: I) -> Value {
    match integer.try_into() {
        Ok(narrow) => Value::Int(narrow),
        Err(_) => Document::new().with(TAG, integer.to_string()).into(),
    }
}

/// The decimal digits, if `value` is the tagged object.
pub(super) fn digits_of(value: &Value) -> Option<&str> {
    value.tagged(TAG)?.as_str()
}

/// Gives the visitor the narrowest type that holds the integer, since few visitors take 128 bits.
pub(super) fn visit<'de, V: Visitor<'de>>(digits: &str, visitor: V) -> Result<V::Value, DocumentError> {
    if let Ok(integer) = digits.parse() {
        visitor.visit_u64(integer)
    } else if let Ok(integer) = digits.parse() {
        visitor.visit_i128(integer)
    } else if let Ok(integer) = digits.parse() {
        visitor.visit_u128(integer)
    } else {
        Err(DocumentError::custom("expected an integer of at most 128 bits"))
    }
}
