//! The layout of every structure: presence bits, fixed fields, a table of offsets, variable data.
//!
//! | Part | Holds |
//! |---|---|
//! | Presence bits | One for each optional field, lowest bit first, padded to whole bytes |
//! | Fixed fields | Each in its place. An absent one is zeros. Where flags are packed, eight share the byte of the first |
//! | Offsets | One `i32` for each variable field, from the start of the data, or -1 if absent. Left out if there is only one |
//! | Data | The variable fields that are present |

use bytes::BufMut;

use super::{Codec, MAX_DEPTH, Plain, Reader, Writer};
use crate::{Dialect, Error, WireProblem};

const OFFSET_SIZE: usize = 4;

/// Implemented by [`layout!`].
pub(crate) trait Structure: Sized {
    fn shape(dialect: &Dialect) -> Shape;
    fn write_fields(&self, fields: &mut FieldWriter<'_, '_>) -> Result<(), Error>;
    fn read_fields(fields: &mut FieldReader<'_, '_>) -> Result<Self, Error>;
}

/// Declares how a struct's fields lie on the wire: `field: Codec`, in order, the fixed ones first. A field followed by
/// `; if condition` exists only in the dialects that meet it, and elsewhere reads as its default.
macro_rules! layout {
    ($name:ident, $dialect:ident, { $($field:ident: $codec:expr $(; if $when:expr)?),* $(,)? }) => {
        #[allow(unused_variables, unused_mut, clippy::field_reassign_with_default, clippy::let_and_return)]
        impl $crate::codec::Structure for $name {
            fn shape($dialect: &$crate::Dialect) -> $crate::codec::Shape {
                let mut shape = $crate::codec::Shape::default();
                $($(if $when)? {
                    shape.add($dialect, $codec, |value: &Self| &value.$field);
                })*
                shape
            }

            fn write_fields(&self, fields: &mut $crate::codec::FieldWriter<'_, '_>) -> Result<(), $crate::Error> {
                let $dialect = fields.dialect();
                $($(if $when)? {
                    fields.write($codec, &self.$field).map_err(|error| error.within(stringify!($field)))?;
                })*
                Ok(())
            }

            fn read_fields(fields: &mut $crate::codec::FieldReader<'_, '_>) -> Result<Self, $crate::Error> {
                let $dialect = fields.dialect();
                let mut value = Self::default();
                $($(if $when)? {
                    fields.read($codec, &mut value.$field).map_err(|error| error.within(stringify!($field)))?;
                })*
                Ok(value)
            }
        }
    };
}
pub(crate) use layout;

/// Declares structs together with their [`layout!`]: `field: Type = Codec`. The name in `for dialect;` is the one by
/// which codecs and conditions know the dialect.
macro_rules! structure {
    (for $dialect:ident; $(
        $(#[$meta:meta])*
        pub struct $name:ident {
            $($(#[$field_meta:meta])* $field:ident: $type:ty = $codec:expr $(; if $when:expr)?),* $(,)?
        }
    )*) => {$(
        $(#[$meta])*
        #[derive(Debug, Clone, Default, PartialEq)]
        pub struct $name {
            $($(#[$field_meta])* pub $field: $type,)*
        }

        $crate::codec::layout!($name, $dialect, { $($field: $codec $(; if $when)?),* });
    )*};
}
pub(crate) use structure;

/// How much of each part a structure has.
#[derive(Default, Clone, Copy)]
pub(crate) struct Shape {
    bits: usize,
    packed_flags: usize,
    fixed_bytes: usize,
    variable_fields: usize,
}

impl Shape {
    /// `_field` only tells the compiler which type the codec is for.
    pub fn add<S, T, C: Codec<T>>(&mut self, dialect: &Dialect, codec: C, _field: fn(&S) -> &T) {
        if C::IS_FLAG && dialect.packed_flags {
            self.packed_flags += 1;
            return;
        }
        self.bits += usize::from(C::HAS_BIT);
        match codec.fixed_size(dialect) {
            Some(size) => {
                debug_assert_eq!(self.variable_fields, 0, "fixed fields are declared first");
                self.fixed_bytes += size;
            }
            None => self.variable_fields += 1,
        }
    }

    fn bit_bytes(self) -> usize {
        self.bits.div_ceil(8)
    }

    /// A lone variable field needs no offset.
    fn table_bytes(self) -> usize {
        if self.variable_fields > 1 { self.variable_fields * OFFSET_SIZE } else { 0 }
    }

    fn header_bytes(self) -> usize {
        self.bit_bytes() + self.packed_flags.div_ceil(8) + self.fixed_bytes + self.table_bytes()
    }
}

fn descend(depth: &mut usize) -> Result<(), Error> {
    *depth += 1;
    if *depth > MAX_DEPTH { Err(WireProblem::TooDeep.into()) } else { Ok(()) }
}

impl<S: Structure> Codec<S> for Plain {
    fn fixed_size(&self, dialect: &Dialect) -> Option<usize> {
        let shape = S::shape(dialect);
        (shape.variable_fields == 0).then(|| shape.header_bytes())
    }

    fn write(&self, value: &S, out: &mut Writer<'_>) -> Result<(), Error> {
        descend(&mut out.depth)?;
        let shape = S::shape(out.dialect);
        let start = out.bytes.len();
        out.bytes.put_bytes(0, shape.bit_bytes());
        value.write_fields(&mut FieldWriter { out, shape, start, next_bit: 0, next_flag: 0, next_offset: 0 })?;
        out.depth -= 1;
        Ok(())
    }

    fn read(&self, input: &mut Reader<'_>) -> Result<S, Error> {
        descend(&mut input.depth)?;
        let shape = S::shape(input.dialect);
        if input.dialect.strict && input.remaining() < shape.header_bytes() {
            return Err(WireProblem::Truncated.into());
        }
        let data = input.at + shape.header_bytes();
        let bits = input.take(shape.bit_bytes())?;
        let mut fields = FieldReader { input, shape, bits, next_bit: 0, next_flag: 0, flags: 0, data, end: data };
        let value = S::read_fields(&mut fields)?;
        input.at = fields.end;
        input.depth -= 1;
        Ok(value)
    }
}

pub(crate) struct FieldWriter<'a, 'b> {
    out: &'a mut Writer<'b>,
    shape: Shape,
    start: usize,
    next_bit: usize,
    next_flag: usize,
    next_offset: usize,
}

impl<'b> FieldWriter<'_, 'b> {
    pub fn dialect(&self) -> &'b Dialect {
        self.out.dialect
    }

    pub fn write<T, C: Codec<T>>(&mut self, codec: C, value: &T) -> Result<(), Error> {
        let present = codec.is_present(value);
        if C::HAS_BIT {
            self.out.bytes[self.start + self.next_bit / 8] |= u8::from(present) << (self.next_bit % 8);
            self.next_bit += 1;
        }
        match codec.fixed_size(self.out.dialect) {
            Some(size) if !present => self.out.bytes.put_bytes(0, size),
            None if self.shape.table_bytes() > 0 => self.write_offset(present),
            _ => {}
        }
        codec.write(value, self.out)?;
        if C::IS_FLAG && self.out.dialect.packed_flags {
            self.pack_flag();
        }
        Ok(())
    }

    /// Folds the byte that was just written into the one before it, unless it begins a new eight. Flags are declared
    /// next to each other.
    fn pack_flag(&mut self) {
        let bit = self.next_flag % 8;
        self.next_flag += 1;
        if bit > 0 {
            let last = self.out.bytes.len() - 1;
            self.out.bytes[last - 1] |= self.out.bytes[last] << bit;
            self.out.bytes.truncate(last);
        }
    }

    /// Writes the offset of the variable field that comes next. The first one makes room for the whole table.
    fn write_offset(&mut self, present: bool) {
        if self.next_offset == 0 {
            self.out.bytes.put_bytes(0, self.shape.table_bytes());
        }
        let data = self.start + self.shape.header_bytes();
        let slot = data - self.shape.table_bytes() + self.next_offset * OFFSET_SIZE;
        let offset = if present { (self.out.bytes.len() - data) as i32 } else { -1 };
        self.out.bytes[slot..][..OFFSET_SIZE].copy_from_slice(&offset.to_le_bytes());
        self.next_offset += 1;
    }
}

pub(crate) struct FieldReader<'a, 'b> {
    input: &'a mut Reader<'b>,
    shape: Shape,
    bits: &'b [u8],
    next_bit: usize,
    next_flag: usize,
    /// The byte that the next packed flag is in, unless that begins a new one.
    flags: u8,
    /// Where offsets count from.
    data: usize,
    /// The end of the furthest field so far: the next item of a list starts there.
    end: usize,
}

impl<'b> FieldReader<'_, 'b> {
    pub fn dialect(&self) -> &'b Dialect {
        self.input.dialect
    }

    /// Leaves `value` alone if the field is absent.
    pub fn read<T, C: Codec<T>>(&mut self, codec: C, value: &mut T) -> Result<(), Error> {
        if C::IS_FLAG && self.input.dialect.packed_flags {
            let unpacked = [self.unpack_flag()?];
            *value = codec.read(&mut Reader::new(self.input.dialect, &unpacked))?;
            return Ok(());
        }
        let present = !C::HAS_BIT || self.bits[self.next_bit / 8] >> (self.next_bit % 8) & 1 == 1;
        self.next_bit += usize::from(C::HAS_BIT);
        let fixed_size = codec.fixed_size(self.input.dialect);
        let has_offset = fixed_size.is_none() && self.shape.table_bytes() > 0;
        let next_field = self.input.at + if has_offset { OFFSET_SIZE } else { fixed_size.unwrap_or(0) };
        if has_offset && self.input.dialect.ordered_data {
            self.check_order(present)?;
        }
        if present {
            if has_offset {
                let offset = Error::check_sign(i32::from_le_bytes(self.input.array()?))?;
                self.input.at = self.data.saturating_add(offset);
            }
            *value = codec.read(self.input)?;
            self.end = self.end.max(self.input.at);
        }
        self.input.at = next_field;
        Ok(())
    }

    fn unpack_flag(&mut self) -> Result<u8, Error> {
        let bit = self.next_flag % 8;
        self.next_flag += 1;
        if bit == 0 {
            [self.flags] = self.input.array()?;
        }
        Ok(self.flags >> bit & 1)
    }

    /// The next offset must name where the field before it ended, or be -1 for a field that is absent.
    fn check_order(&mut self, present: bool) -> Result<(), Error> {
        let offset = i32::from_le_bytes(self.input.array()?);
        self.input.at -= OFFSET_SIZE;
        let expected = if present { (self.end - self.data) as i64 } else { -1 };
        if i64::from(offset) == expected { Ok(()) } else { Err(WireProblem::OutOfOrder.into()) }
    }
}
