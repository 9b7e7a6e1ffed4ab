//! Codecs for numbers, text and collections.

use std::collections::HashSet;

use bytes::BufMut;
use uuid::Uuid;

use super::{Codec, Reader, Writer};
use crate::{Dialect, Error, WireProblem};

/// The game's limit on any string, list or map that has none of its own.
const MAX_COUNT: usize = 4_096_000;

/// The type's only spelling: numbers, enums and structures.
pub(crate) struct Plain;

/// A plain boolean beside others in its structure: a byte, or in some dialects a bit of one.
pub(crate) struct Flag;

/// A presence bit, then the value if there is one.
pub(crate) struct Optional<C>(pub C);

/// No presence bit, for a field that is optional in other dialects. `None` is written as the default.
pub(crate) struct Required<C>(pub C);

/// A count of bytes up to this limit, then UTF-8.
pub(crate) struct Text(pub usize);

/// A count of bytes up to this limit, then ASCII.
pub(crate) struct Ascii(pub usize);

/// ASCII, padded with zeros to exactly this size.
pub(crate) struct Padded(pub usize);

/// A count of bytes up to this limit, then the bytes.
pub(crate) struct Blob(pub usize);

/// A count, then the items.
pub(crate) struct List<C>(pub C);

/// A count, then pairs of a text key and a value.
pub(crate) struct Map<C>(pub C);

pub(crate) const OPTIONAL: Optional<Plain> = Optional(Plain);
pub(crate) const TEXT: Text = Text(MAX_COUNT);

macro_rules! fixed {
    ($($type:ty: $size:literal, $to_bytes:expr, $from_bytes:expr;)*) => {$(
        impl Codec<$type> for Plain {
            fn fixed_size(&self, _: &Dialect) -> Option<usize> {
                Some($size)
            }

            fn write(&self, value: &$type, out: &mut Writer<'_>) -> Result<(), Error> {
                out.bytes.extend_from_slice(&$to_bytes(*value));
                Ok(())
            }

            fn read(&self, input: &mut Reader<'_>) -> Result<$type, Error> {
                input.array::<$size>().map($from_bytes)
            }
        }
    )*};
}

fixed! {
    bool: 1, |value| [u8::from(value)], |[byte]| byte != 0;
    u8: 1, u8::to_le_bytes, u8::from_le_bytes;
    i8: 1, i8::to_le_bytes, i8::from_le_bytes;
    u16: 2, u16::to_le_bytes, u16::from_le_bytes;
    i16: 2, i16::to_le_bytes, i16::from_le_bytes;
    i32: 4, i32::to_le_bytes, i32::from_le_bytes;
    i64: 8, i64::to_le_bytes, i64::from_le_bytes;
    f32: 4, f32::to_le_bytes, f32::from_le_bytes;
    f64: 8, f64::to_le_bytes, f64::from_le_bytes;
    Uuid: 16, Uuid::into_bytes, Uuid::from_bytes;
}

impl Codec<bool> for Flag {
    const IS_FLAG: bool = true;

    fn fixed_size(&self, _: &Dialect) -> Option<usize> {
        Some(1)
    }

    fn write(&self, value: &bool, out: &mut Writer<'_>) -> Result<(), Error> {
        Plain.write(value, out)
    }

    fn read(&self, input: &mut Reader<'_>) -> Result<bool, Error> {
        Plain.read(input)
    }
}

/// Declares enums of one byte, numbered from 0. The first value is the default.
macro_rules! enumeration {
    ($(
        $(#[$meta:meta])*
        pub enum $name:ident { $($(#[$value_meta:meta])* $value:ident),* $(,)? }
    )*) => {$(
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
        pub enum $name {
            #[default]
            $($(#[$value_meta])* $value,)*
        }

        impl $name {
            /// Every value, in the order of their numbers.
            pub const ALL: &[Self] = &[$(Self::$value),*];
        }

        impl $crate::codec::Codec<$name> for $crate::codec::Plain {
            fn fixed_size(&self, _: &$crate::Dialect) -> Option<usize> {
                Some(1)
            }

            fn write(&self, value: &$name, out: &mut $crate::codec::Writer<'_>) -> Result<(), $crate::Error> {
                self.write(&(*value as u8), out)
            }

            fn read(&self, input: &mut $crate::codec::Reader<'_>) -> Result<$name, $crate::Error> {
                let [number] = input.array()?.map(usize::from);
                Ok(*$name::ALL.get(number).ok_or($crate::WireProblem::UnknownValue(number))?)
            }
        }
    )*};
}
pub(crate) use enumeration;

impl<T, C: Codec<T>> Codec<Option<T>> for Optional<C> {
    const HAS_BIT: bool = true;

    fn fixed_size(&self, dialect: &Dialect) -> Option<usize> {
        self.0.fixed_size(dialect)
    }

    fn is_present(&self, value: &Option<T>) -> bool {
        value.is_some()
    }

    fn write(&self, value: &Option<T>, out: &mut Writer<'_>) -> Result<(), Error> {
        match value {
            Some(value) => self.0.write(value, out),
            None => Ok(()),
        }
    }

    fn read(&self, input: &mut Reader<'_>) -> Result<Option<T>, Error> {
        self.0.read(input).map(Some)
    }
}

impl<T: Default, C: Codec<T>> Codec<Option<T>> for Required<C> {
    fn fixed_size(&self, dialect: &Dialect) -> Option<usize> {
        self.0.fixed_size(dialect)
    }

    fn write(&self, value: &Option<T>, out: &mut Writer<'_>) -> Result<(), Error> {
        self.0.write(value.as_ref().unwrap_or(&T::default()), out)
    }

    fn read(&self, input: &mut Reader<'_>) -> Result<Option<T>, Error> {
        self.0.read(input).map(Some)
    }
}

fn write_counted(bytes: &[u8], limit: usize, out: &mut Writer<'_>) -> Result<(), Error> {
    out.count(bytes.len(), limit)?;
    out.bytes.extend_from_slice(bytes);
    Ok(())
}

fn read_counted<'a>(limit: usize, input: &mut Reader<'a>) -> Result<&'a [u8], Error> {
    let count = input.count(limit)?;
    input.take(count)
}

fn to_ascii(text: &str) -> Result<&[u8], Error> {
    if text.is_ascii() { Ok(text.as_bytes()) } else { Err(WireProblem::NotAscii.into()) }
}

/// As in the game, a byte that is not ASCII is replaced rather than refused.
fn from_ascii(bytes: &[u8]) -> String {
    bytes.iter().map(|&byte| if byte.is_ascii() { char::from(byte) } else { char::REPLACEMENT_CHARACTER }).collect()
}

impl Codec<Vec<u8>> for Blob {
    fn write(&self, value: &Vec<u8>, out: &mut Writer<'_>) -> Result<(), Error> {
        write_counted(value, self.0, out)
    }

    fn read(&self, input: &mut Reader<'_>) -> Result<Vec<u8>, Error> {
        read_counted(self.0, input).map(<[u8]>::to_vec)
    }
}

impl Codec<String> for Text {
    fn write(&self, value: &String, out: &mut Writer<'_>) -> Result<(), Error> {
        write_counted(value.as_bytes(), self.0, out)
    }

    fn read(&self, input: &mut Reader<'_>) -> Result<String, Error> {
        Ok(String::from_utf8_lossy(read_counted(self.0, input)?).into_owned())
    }
}

impl Codec<String> for Ascii {
    fn write(&self, value: &String, out: &mut Writer<'_>) -> Result<(), Error> {
        write_counted(to_ascii(value)?, self.0, out)
    }

    fn read(&self, input: &mut Reader<'_>) -> Result<String, Error> {
        read_counted(self.0, input).map(from_ascii)
    }
}

impl Codec<String> for Padded {
    fn fixed_size(&self, _: &Dialect) -> Option<usize> {
        Some(self.0)
    }

    fn write(&self, value: &String, out: &mut Writer<'_>) -> Result<(), Error> {
        let padding = self.0 - Error::check_size(value.len(), self.0)?;
        out.bytes.extend_from_slice(to_ascii(value)?);
        out.bytes.put_bytes(0, padding);
        Ok(())
    }

    fn read(&self, input: &mut Reader<'_>) -> Result<String, Error> {
        Ok(from_ascii(input.take(self.0)?.split(|&byte| byte == 0).next().unwrap_or_default()))
    }
}

impl<T, C: Codec<T>> Codec<Vec<T>> for List<C> {
    fn write(&self, items: &Vec<T>, out: &mut Writer<'_>) -> Result<(), Error> {
        out.count(items.len(), MAX_COUNT)?;
        for item in items {
            self.0.write(item, out)?;
        }
        Ok(())
    }

    fn read(&self, input: &mut Reader<'_>) -> Result<Vec<T>, Error> {
        (0..input.count(MAX_COUNT)?).map(|_| self.0.read(input)).collect()
    }
}

fn check_keys<T>(pairs: &[(String, T)]) -> Result<(), Error> {
    let mut seen = HashSet::new();
    for (key, _) in pairs {
        if !seen.insert(key) {
            return Err(WireProblem::RepeatedKey.into());
        }
    }
    Ok(())
}

impl<T, C: Codec<T>> Codec<Vec<(String, T)>> for Map<C> {
    fn write(&self, pairs: &Vec<(String, T)>, out: &mut Writer<'_>) -> Result<(), Error> {
        check_keys(pairs)?;
        out.count(pairs.len(), MAX_COUNT)?;
        for (key, value) in pairs {
            TEXT.write(key, out)?;
            self.0.write(value, out)?;
        }
        Ok(())
    }

    fn read(&self, input: &mut Reader<'_>) -> Result<Vec<(String, T)>, Error> {
        let mut pairs = Vec::new();
        for _ in 0..input.count(MAX_COUNT)? {
            let key = TEXT.read(input)?;
            pairs.push((key, self.0.read(input)?));
        }
        check_keys(&pairs)?;
        Ok(pairs)
    }
}
