//! Stores a value in standard JSON as a string of the game's, which keeps NaN and the spelling of numbers.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use wayhold_document::{Document, Value};

fn text_of(value: &Value) -> String {
    match value {
        Value::Document(document) => String::from_utf8_lossy(&document.to_json()).into_owned(),
        other => other.to_string(),
    }
}

pub fn serialize<S: Serializer>(value: &Value, serializer: S) -> Result<S::Ok, S::Error> {
    text_of(value).serialize(serializer)
}

pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Value, D::Error> {
    String::deserialize(deserializer)?.parse().map_err(D::Error::custom)
}

/// For a value that may be absent, which is not the same as `null`.
pub mod optional {
    use super::*;

    pub fn serialize<S: Serializer>(value: &Option<Value>, serializer: S) -> Result<S::Ok, S::Error> {
        value.as_ref().map(text_of).serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Value>, D::Error> {
        Option::<String>::deserialize(deserializer)?.map(|text| text.parse().map_err(D::Error::custom)).transpose()
    }
}

pub mod document {
    use super::*;

    pub fn serialize<S: Serializer>(document: &Document, serializer: S) -> Result<S::Ok, S::Error> {
        super::serialize(&document.clone().into(), serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Document, D::Error> {
        Document::parse(String::deserialize(deserializer)?).map_err(D::Error::custom)
    }
}
