//! Serde's data model as values. Going through `serde_json` instead would turn NaN into `null`.

use serde::ser::{self, Serialize, Serializer};

use super::wide_integer;
use crate::{Document, DocumentError, Text, Value};

type Encoded<T = Value> = Result<T, DocumentError>;

pub(super) struct ToValue;

macro_rules! scalars {
    ($($method:ident($($argument:ident: $kind:ty),*) => $value:expr;)*) => {$(
        fn $method(self, $($argument: $kind),*) -> Encoded {
            Ok($value.into())
        }
    )*};
}

impl Serializer for ToValue {
    type Ok = Value;
    type Error = DocumentError;
    type SerializeSeq = Parts;
    type SerializeTuple = Parts;
    type SerializeTupleStruct = Parts;
    type SerializeTupleVariant = Parts;
    type SerializeMap = Parts;
    type SerializeStruct = Parts;
    type SerializeStructVariant = Parts;

    scalars! {
        serialize_bool(value: bool) => value;
        serialize_i8(value: i8) => i64::from(value);
        serialize_i16(value: i16) => i64::from(value);
        serialize_i32(value: i32) => value;
        serialize_i64(value: i64) => value;
        serialize_u8(value: u8) => i64::from(value);
        serialize_u16(value: u16) => i64::from(value);
        serialize_u32(value: u32) => value;
        serialize_u64(value: u64) => wide_integer::encode(value);
        serialize_i128(value: i128) => wide_integer::encode(value);
        serialize_u128(value: u128) => wide_integer::encode(value);
        serialize_f32(value: f32) => value;
        serialize_f64(value: f64) => value;
        serialize_char(value: char) => value.to_string();
        serialize_str(value: &str) => value;
        serialize_bytes(value: &[u8]) => Value::binary(0, value);
        serialize_none() => Value::Null;
        serialize_unit() => Value::Null;
        // The game writes a marker component as `{}`.
        serialize_unit_struct(_name: &'static str) => Document::new();
        serialize_unit_variant(_name: &'static str, _index: u32, variant: &'static str) => variant;
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Encoded {
        value.serialize(self)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, value: &T) -> Encoded {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(self, _: &str, _: u32, variant: &str, value: &T) -> Encoded {
        Ok(Document::new().with(variant, value.serialize(self)?).into())
    }

    fn serialize_seq(self, _: Option<usize>) -> Encoded<Parts> {
        Ok(Parts::default())
    }

    fn serialize_tuple(self, _: usize) -> Encoded<Parts> {
        Ok(Parts::default())
    }

    fn serialize_tuple_struct(self, _: &str, _: usize) -> Encoded<Parts> {
        Ok(Parts::default())
    }

    fn serialize_tuple_variant(self, _: &str, _: u32, variant: &'static str, _: usize) -> Encoded<Parts> {
        Ok(Parts { variant: Some(variant), ..Parts::default() })
    }

    fn serialize_map(self, _: Option<usize>) -> Encoded<Parts> {
        Ok(Parts { keys: Some(Vec::new()), ..Parts::default() })
    }

    fn serialize_struct(self, _: &str, _: usize) -> Encoded<Parts> {
        self.serialize_map(None)
    }

    fn serialize_struct_variant(self, _: &str, _: u32, variant: &'static str, _: usize) -> Encoded<Parts> {
        Ok(Parts { variant: Some(variant), ..self.serialize_map(None)? })
    }
}

/// An array in the making, or an object if it has keys.
#[derive(Default)]
pub(super) struct Parts {
    keys: Option<Vec<Text>>,
    values: Vec<Value>,
    variant: Option<&'static str>,
}

impl Parts {
    fn key<T: Serialize + ?Sized>(&mut self, key: &T) -> Encoded<()> {
        let key = match key.serialize(ToValue)? {
            Value::String(text) => text,
            Value::Int(number) => number.to_string().into(),
            Value::Bool(flag) => flag.to_string().into(),
            other => match wide_integer::digits_of(&other) {
                Some(digits) => digits.into(),
                None => return Err(DocumentError::expected("", "a string or an integer as a key", Some(&other))),
            },
        };
        self.keys.get_or_insert_default().push(key);
        Ok(())
    }

    fn value<T: Serialize + ?Sized>(&mut self, value: &T) -> Encoded<()> {
        let value =
            value.serialize(ToValue).map_err(|error| match self.keys.as_ref().and_then(|keys| keys.last()) {
                Some(key) => error.inside(key),
                None => error.inside(&self.values.len().to_string()),
            })?;
        self.values.push(value);
        Ok(())
    }

    fn finish(self) -> Encoded {
        let whole = match self.keys {
            Some(keys) => Value::Document(keys.into_iter().zip(self.values).collect()),
            None => self.values.into(),
        };
        match self.variant {
            Some(variant) => Ok(Document::new().with(variant, whole).into()),
            None => Ok(whole),
        }
    }
}

macro_rules! collected {
    ($($kind:ident { $($method:ident($($key:ident)?) => $adds:ident;)* })*) => {$(
        impl ser::$kind for Parts {
            type Ok = Value;
            type Error = DocumentError;

            $(fn $method<T: Serialize + ?Sized>(&mut self, $($key: &'static str,)? part: &T) -> Encoded<()> {
                $(self.key($key)?;)?
                self.$adds(part)
            })*

            fn end(self) -> Encoded {
                self.finish()
            }
        }
    )*};
}

collected! {
    SerializeSeq { serialize_element() => value; }
    SerializeTuple { serialize_element() => value; }
    SerializeTupleStruct { serialize_field() => value; }
    SerializeTupleVariant { serialize_field() => value; }
    SerializeMap { serialize_key() => key; serialize_value() => value; }
    SerializeStruct { serialize_field(key) => value; }
    SerializeStructVariant { serialize_field(key) => value; }
}
