use serde::de::value::{MapAccessDeserializer, MapDeserializer, SeqDeserializer};
use serde::de::{Deserializer, IntoDeserializer, Visitor};
use serde::forward_to_deserialize_any;

use super::wide_integer;
use crate::{Document, DocumentError, Value};

type Decoded<'de, V> = Result<<V as Visitor<'de>>::Value, DocumentError>;

/// Forwards `deserialize_*` calls to a method that tries `$read` first.
macro_rules! reading {
    ($read:expr => $visit:ident for $($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Decoded<'de, V> {
            match $read(self.0) {
                Some(value) => visitor.$visit(value),
                None => self.deserialize_any(visitor),
            }
        }
    )*};
}

#[derive(Clone, Copy)]
pub(super) struct FromValue<'a>(pub &'a Value);

fn members<'de, 'a>(
    document: &'a Document,
) -> MapDeserializer<'de, impl Iterator<Item = (FromKey<'a>, FromValue<'a>)>, DocumentError> {
    MapDeserializer::new(document.iter().map(|(key, value)| (FromKey(key), FromValue(value))))
}

impl<'de> Deserializer<'de> for FromValue<'_> {
    type Error = DocumentError;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Decoded<'de, V> {
        match self.0 {
            Value::Null => visitor.visit_unit(),
            Value::Bool(value) => visitor.visit_bool(*value),
            Value::Int(value) => visitor.visit_i64(*value),
            Value::Double(value) => visitor.visit_f64(*value),
            Value::String(text) => visitor.visit_str(text),
            Value::Array(array) => SeqDeserializer::new(array.iter().map(FromValue)).deserialize_any(visitor),
            Value::Document(document) => match wide_integer::digits_of(self.0) {
                Some(digits) => wide_integer::visit(digits, visitor),
                None => members(document).deserialize_any(visitor),
            },
        }
    }

    reading!(Value::as_i64 => visit_i64 for deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64);
    reading!(Value::as_i64 => visit_i64 for deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64);
    reading!(Value::as_i64 => visit_i64 for deserialize_i128 deserialize_u128);
    reading!(Value::as_f64 => visit_f64 for deserialize_f32 deserialize_f64);
    reading!(|value: &Value| Some(value.as_binary()?.1) => visit_byte_buf for deserialize_bytes deserialize_byte_buf);
    reading!(|value: &Value| Some(value.as_uuid()?.to_string()) => visit_string for deserialize_str);

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Decoded<'de, V> {
        if self.0.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Decoded<'de, V> {
        visitor.visit_unit()
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Decoded<'de, V> {
        visitor.visit_unit()
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Decoded<'de, V> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Decoded<'de, V> {
        match self.0 {
            Value::String(variant) => visitor.visit_enum(variant.as_str().into_deserializer()),
            Value::Document(variant) => visitor.visit_enum(MapAccessDeserializer::new(members(variant))),
            _ => self.deserialize_any(visitor),
        }
    }

    /// A map's keys may be anything, the tag of a wide integer included.
    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Decoded<'de, V> {
        match self.0 {
            Value::Document(document) => members(document).deserialize_any(visitor),
            _ => self.deserialize_any(visitor),
        }
    }

    forward_to_deserialize_any!(bool char string unit seq tuple tuple_struct struct identifier);
}

/// Keys are strings, but a map of slots is keyed by number.
#[derive(Clone, Copy)]
struct FromKey<'a>(&'a str);

impl<'de> Deserializer<'de> for FromKey<'_> {
    type Error = DocumentError;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Decoded<'de, V> {
        visitor.visit_str(self.0)
    }

    reading!(|key: &str| key.parse().ok() => visit_i64 for deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64);
    reading!(|key: &str| key.parse().ok() => visit_u64 for deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64);
    reading!(|key: &str| key.parse().ok() => visit_i128 for deserialize_i128);
    reading!(|key: &str| key.parse().ok() => visit_u128 for deserialize_u128);
    reading!(|key: &str| key.parse().ok() => visit_bool for deserialize_bool);

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Decoded<'de, V> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Decoded<'de, V> {
        visitor.visit_enum(self.0.into_deserializer())
    }

    forward_to_deserialize_any! {
        f32 f64 char str string bytes byte_buf option unit unit_struct seq tuple tuple_struct map struct
        identifier ignored_any
    }
}

impl IntoDeserializer<'_, DocumentError> for FromValue<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl IntoDeserializer<'_, DocumentError> for FromKey<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}
