//! Users' types to and from values, and values to and from other formats.

mod from_value;
mod merge;
mod pairing;
mod stored_form;
mod to_value;
mod wide_integer;

use std::fmt::{self, Display};

use serde::de::{self, DeserializeOwned, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer, ser};
use serde_path_to_error::Segment;

pub use self::stored_form::StoredForm;
use crate::{Document, DocumentError, Value, join_path};

impl Value {
    /// The value that serde makes of `typed`.
    ///
    /// An integer outside `i64` becomes `{"Wayhold_Integer": "<digits>"}`, since the game cannot parse a file with a
    /// wider number in it. [`to_typed`](Self::to_typed) reads that as the integer.
    pub fn from_typed<T: Serialize + ?Sized>(typed: &T) -> Result<Self, DocumentError> {
        typed.serialize(to_value::ToValue)
    }

    /// Decodes a `T`, as leniently about numbers as the game. An error names the path.
    pub fn to_typed<T: DeserializeOwned>(&self) -> Result<T, DocumentError> {
        serde_path_to_error::deserialize(from_value::FromValue(self)).map_err(|error| {
            let mut path = String::new();
            for step in error.path() {
                path = match step {
                    Segment::Seq { index } => join_path(&path, &index.to_string()),
                    key => join_path(&path, &key.to_string()),
                };
            }
            DocumentError::field(path, error.into_inner().to_string())
        })
    }
}

impl ser::Error for DocumentError {
    fn custom<T: Display>(problem: T) -> Self {
        Self::field("", problem.to_string())
    }
}

impl de::Error for DocumentError {
    fn custom<T: Display>(problem: T) -> Self {
        ser::Error::custom(problem)
    }
}

/// A double that is not finite becomes a string, which the game reads too, so that standard JSON stays valid.
impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => serializer.serialize_unit(),
            Self::Bool(value) => serializer.serialize_bool(*value),
            Self::Int(value) => serializer.serialize_i64(*value),
            Self::Double(value) if value.is_finite() => serializer.serialize_f64(*value),
            Self::Double(_) => serializer.collect_str(self),
            Self::String(text) => serializer.serialize_str(text),
            Self::Array(array) => serializer.collect_seq(array.iter()),
            Self::Document(document) => document.serialize(serializer),
        }
    }
}

impl Serialize for Document {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(AnyValue)
    }
}

impl<'de> Deserialize<'de> for Document {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Value::deserialize(deserializer)? {
            Value::Document(document) => Ok(document),
            other => Err(de::Error::custom(DocumentError::expected("", "an object", Some(&other)))),
        }
    }
}

struct AnyValue;

impl<'de> Visitor<'de> for AnyValue {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(wide_integer::encode(value))
    }

    fn visit_i128<E>(self, value: i128) -> Result<Value, E> {
        Ok(wide_integer::encode(value))
    }

    fn visit_u128<E>(self, value: u128) -> Result<Value, E> {
        Ok(wide_integer::encode(value))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_str<E>(self, value: &str) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut elements: A) -> Result<Value, A::Error> {
        let mut array = Vec::new();
        while let Some(element) = elements.next_element::<Value>()? {
            array.push(element);
        }
        Ok(array.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<Value, A::Error> {
        let mut entries = Vec::new();
        while let Some(entry) = members.next_entry::<String, Value>()? {
            entries.push(entry);
        }
        Ok(Document::from_iter(entries).into())
    }
}
