//! Tables with one value for each column of a chunk: its height, and its biome's tint. These are little-endian.

use crate::cursor::Cursor;
use crate::error::{Result, damaged};
use crate::position::{SLOTS, column_index};

const BITS_PER_COLUMN: usize = 10;

/// One value for each of a chunk's columns.
#[derive(Debug, Clone)]
pub struct ColumnTable<T>(Vec<T>);

impl<T: Copy + Default> ColumnTable<T> {
    /// The value of the column with this X and Z.
    pub fn get(&self, x: i32, z: i32) -> T {
        self.0[column_index(x, z)]
    }

    /// A list of values, and then for each column the place of its own in that list.
    pub(crate) fn read<const N: usize>(data: &mut Cursor<'_>, value_of: fn([u8; N]) -> T) -> Result<Self> {
        let count = usize::from(u16::from_le_bytes(data.array()?));
        let (values, _) = data.bytes(count * N)?.as_chunks::<N>();
        let length = u32::from_le_bytes(data.array()?) as usize;
        let places = data.bytes(length)?;
        if values.is_empty() {
            return Ok(Self(vec![T::default(); SLOTS]));
        }
        if length != SLOTS * BITS_PER_COLUMN / 8 {
            return Err(damaged("a table of columns has the wrong length"));
        }
        let mut table = Vec::with_capacity(SLOTS);
        for bit in (0..SLOTS).map(|column| column * BITS_PER_COLUMN) {
            let place = (u16::from_le_bytes([places[bit / 8], places[bit / 8 + 1]]) >> (bit % 8)) & 1023;
            let value = values.get(usize::from(place)).ok_or_else(|| damaged("a table of columns lacks a value"))?;
            table.push(value_of(*value));
        }
        Ok(Self(table))
    }
}
