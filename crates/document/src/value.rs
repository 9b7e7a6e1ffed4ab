use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use uuid::Uuid;

use crate::{Array, Document, Text};

const UUID_SUBTYPE: u8 = 4;

/// Anything that a document can hold. Binary values and dates are the objects that the game writes for them.
///
/// Equality is by type and value: `3` is not `3.0`, and NaN equals NaN. `Display` gives the game's JSON.
#[derive(Clone, Debug, Default)]
pub enum Value {
    /// `null`.
    #[default]
    Null,
    /// `true` or `false`.
    Bool(bool),
    /// An integer of either width.
    Int(i64),
    /// A double, or a float that was widened to one.
    Double(f64),
    /// A string.
    String(Text),
    /// An array.
    Array(Array),
    /// An object.
    Document(Document),
}

impl Value {
    /// `{"$binary": …, "$type": …}`.
    pub fn binary(subtype: u8, bytes: &[u8]) -> Self {
        Document::new().with("$binary", BASE64.encode(bytes)).with("$type", format!("{subtype:02X}")).into()
    }

    /// `{"$date": …}`, in milliseconds since 1970.
    pub fn date(milliseconds: i64) -> Self {
        Document::new().with("$date", milliseconds).into()
    }

    /// Whether this is `null`.
    #[inline]
    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    /// The boolean, if this is one.
    #[inline]
    pub fn as_bool(&self) -> Option<bool> {
        if let Self::Bool(value) = self { Some(*value) } else { None }
    }

    /// What the game accepts as an integer: `3` and `3.0`, but not `3.5`.
    #[inline]
    pub fn as_i64(&self) -> Option<i64> {
        match self {
            Self::Int(value) => Some(*value),
            Self::Double(value) => (value.fract() == 0.0 && value.abs() < i64::MAX as f64).then_some(*value as i64),
            other => other.tagged("$numberLong")?.as_str()?.parse().ok(),
        }
    }

    /// What the game accepts as a double: any number, and the strings `NaN`, `Infinity` and `-Infinity`.
    #[inline]
    pub fn as_f64(&self) -> Option<f64> {
        match self {
            Self::Double(value) => Some(*value),
            Self::String(word) if matches!(word.as_str(), "NaN" | "Infinity" | "-Infinity") => word.parse().ok(),
            other => other.as_i64().map(|value| value as f64),
        }
    }

    /// The string, if this is one.
    #[inline]
    pub fn as_str(&self) -> Option<&str> {
        if let Self::String(text) = self { Some(text) } else { None }
    }

    /// The elements, if this is an array.
    #[inline]
    pub fn as_array(&self) -> Option<&[Value]> {
        if let Self::Array(array) = self { Some(array) } else { None }
    }

    /// The elements, to change them, if this is an array.
    pub fn as_array_mut(&mut self) -> Option<&mut Vec<Value>> {
        if let Self::Array(array) = self { Some(array.as_mut_vec()) } else { None }
    }

    /// The object, if this is one.
    #[inline]
    pub fn as_document(&self) -> Option<&Document> {
        if let Self::Document(document) = self { Some(document) } else { None }
    }

    /// The object, to change it, if this is one.
    pub fn as_document_mut(&mut self) -> Option<&mut Document> {
        if let Self::Document(document) = self { Some(document) } else { None }
    }

    /// The subtype and bytes, if this is a binary value.
    pub fn as_binary(&self) -> Option<(u8, Vec<u8>)> {
        let binary = self.as_document().filter(|binary| binary.len() == 2)?;
        let subtype = u8::from_str_radix(binary.get("$type")?.as_str()?, 16).ok()?;
        Some((subtype, BASE64.decode(binary.get("$binary")?.as_str()?).ok()?))
    }

    /// The milliseconds since 1970, if this is a date.
    pub fn as_date(&self) -> Option<i64> {
        self.tagged("$date")?.as_i64()
    }

    /// The UUID, if this is a binary one.
    pub fn as_uuid(&self) -> Option<Uuid> {
        match self.as_binary() {
            Some((UUID_SUBTYPE, bytes)) => Uuid::from_slice(&bytes).ok(),
            _ => self.tagged("$uuid")?.as_str()?.parse().ok(),
        }
    }

    /// A few words for an error message: `"high"`, `3.5`, `an object`.
    pub fn describe(&self) -> String {
        const LONGEST_QUOTED: usize = 60;
        match self {
            Self::Array(_) => "an array".to_owned(),
            Self::Document(_) => "an object".to_owned(),
            Self::String(text) if text.len() > LONGEST_QUOTED => "a long string".to_owned(),
            scalar => scalar.to_string(),
        }
    }

    /// The value under `tag`, if this is an object with that one key.
    pub(crate) fn tagged(&self, tag: &str) -> Option<&Value> {
        self.as_document().filter(|document| document.len() == 1)?.get(tag)
    }
}

macro_rules! values_from {
    ($($source:ty => |$it:ident| $value:expr,)*) => {$(
        impl From<$source> for Value {
            fn from($it: $source) -> Self {
                $value
            }
        }
    )*};
}

values_from! {
    bool => |it| Self::Bool(it),
    i32 => |it| Self::Int(it.into()),
    u32 => |it| Self::Int(it.into()),
    i64 => |it| Self::Int(it),
    f32 => |it| Self::Double(it.into()),
    f64 => |it| Self::Double(it),
    &str => |it| Self::String(it.into()),
    String => |it| Self::String(it.into()),
    Text => |it| Self::String(it),
    Array => |it| Self::Array(it),
    Vec<Value> => |it| Self::Array(it.into_iter().collect()),
    Document => |it| Self::Document(it),
    Uuid => |it| Self::binary(UUID_SUBTYPE, it.as_bytes()),
}
