//! The game's encoding rules, written once for both directions.
//!
//! A [`Codec`] is how one value is spelled. A structure lists its fields with their codecs in [`structure!`], and
//! presence bits, offsets and sizes follow from that list.

mod cursor;
mod structure;
mod values;

pub use cursor::MAX_DEPTH;
pub(crate) use cursor::{Reader, Writer};
pub(crate) use structure::{FieldReader, FieldWriter, Shape, Structure, layout, structure};
pub(crate) use values::{
    Ascii, Blob, Flag, List, Map, OPTIONAL, Optional, Padded, Plain, Required, TEXT, Text, enumeration,
};

use crate::{Dialect, Error};

/// One way to spell a `T`.
pub(crate) trait Codec<T> {
    /// Whether the field has a presence bit.
    const HAS_BIT: bool = false;

    /// Whether it spells one byte, 0 or 1, which the structure may pack into a bit.
    const IS_FLAG: bool = false;

    /// The size of every value, if they all have the same.
    fn fixed_size(&self, _dialect: &Dialect) -> Option<usize> {
        None
    }

    fn is_present(&self, _value: &T) -> bool {
        true
    }

    fn write(&self, value: &T, out: &mut Writer<'_>) -> Result<(), Error>;

    fn read(&self, input: &mut Reader<'_>) -> Result<T, Error>;
}
