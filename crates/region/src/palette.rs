//! A palette gives a value to each cell of a section: a list of the values, and for each cell the id of one.

use crate::RegionError;
use crate::cursor::Cursor;
use crate::error::{Result, damaged};
use crate::position::CELLS;

#[derive(Debug, Clone)]
pub(crate) struct Palette<T> {
    values: Vec<T>,
    /// By id, the place of its value in `values`. Ids have gaps, and the list is not in their order.
    places: Vec<u16>,
    cells: Cells,
}

#[derive(Debug, Clone)]
enum Cells {
    /// Every cell has the default value.
    None,
    /// The even cell is in the high half of each byte.
    Nibbles(Box<[u8]>),
    Bytes(Box<[u8]>),
    Shorts(Box<[u8]>),
}

impl<T> Palette<T> {
    pub fn filled_with(value: T) -> Self {
        Self { values: vec![value], places: vec![0], cells: Cells::None }
    }

    pub fn read<'a>(data: &mut Cursor<'a>, default: T, read_value: fn(&mut Cursor<'a>) -> Result<T>) -> Result<Self> {
        let kind = data.u8()?;
        if kind == 0 {
            return Ok(Self::filled_with(default));
        }
        if kind > 3 {
            return Err(RegionError::Unknown(format!("palettes of type {kind}")));
        }
        let mut values = Vec::new();
        let mut claims = Vec::new();
        for _ in 0..data.u16()? {
            let id = if kind == 3 { data.u16()? } else { data.u8()?.into() };
            values.push(read_value(data)?);
            claims.push((usize::from(id), u32::from(data.u16()?)));
        }
        let cells = match kind {
            1 => Cells::Nibbles(data.bytes(CELLS / 2)?.into()),
            2 => Cells::Bytes(data.bytes(CELLS)?.into()),
            _ => Cells::Shorts(data.bytes(CELLS * 2)?.into()),
        };

        // A compressed chunk has no checksum. But each value says how many cells have it, and that catches most damage.
        let mut unclaimed = cells.counts();
        let mut places = vec![0; unclaimed.len()];
        for (place, (id, count)) in claims.into_iter().enumerate().filter(|(_, (_, count))| *count > 0) {
            if unclaimed.get_mut(id).map(std::mem::take) != Some(count) {
                return Err(damaged("a palette's counts do not match its cells"));
            }
            places[id] = place as u16;
        }
        if unclaimed.iter().any(|count| *count > 0) {
            return Err(damaged("a palette lacks a value that its cells use"));
        }
        Ok(Self { values, places, cells })
    }

    /// Whether it was stored without cells.
    pub fn is_default(&self) -> bool {
        matches!(self.cells, Cells::None)
    }

    /// Some may be in no cell.
    pub fn values(&self) -> &[T] {
        &self.values
    }

    /// The place of a cell's value among the [`values`](Self::values).
    #[inline]
    pub fn place(&self, cell: usize) -> usize {
        self.places[self.cells.id(cell)].into()
    }

    #[inline]
    pub fn get(&self, cell: usize) -> &T {
        &self.values[self.place(cell)]
    }

    /// About how much memory it takes, without what its values point to.
    pub fn bytes(&self) -> usize {
        let cells = match &self.cells {
            Cells::None => 0,
            Cells::Nibbles(bytes) | Cells::Bytes(bytes) | Cells::Shorts(bytes) => bytes.len(),
        };
        cells + size_of_val(&self.places[..]) + size_of_val(&self.values[..])
    }
}

impl Cells {
    #[inline]
    fn id(&self, cell: usize) -> usize {
        match self {
            Self::None => 0,
            Self::Nibbles(bytes) if cell.is_multiple_of(2) => usize::from(bytes[cell / 2] >> 4),
            Self::Nibbles(bytes) => usize::from(bytes[cell / 2] & 15),
            Self::Bytes(bytes) => bytes[cell].into(),
            Self::Shorts(bytes) => u16::from_be_bytes([bytes[2 * cell], bytes[2 * cell + 1]]).into(),
        }
    }

    /// By id, how many cells have it.
    fn counts(&self) -> Vec<u32> {
        match self {
            Self::Bytes(bytes) => count_bytes(bytes).into(),
            Self::Nibbles(bytes) => {
                let mut counts = vec![0; 16];
                for (byte, count) in count_bytes(bytes).into_iter().enumerate() {
                    counts[byte >> 4] += count;
                    counts[byte & 15] += count;
                }
                counts
            }
            Self::None | Self::Shorts(_) => {
                let mut counts = vec![0; 1 << 16];
                for cell in 0..CELLS {
                    counts[self.id(cell)] += 1;
                }
                counts
            }
        }
    }
}

fn count_bytes(bytes: &[u8]) -> [u32; 256] {
    let mut counts = [0; 256];
    // Terrain is mostly long runs of one block, and those are counted eight at a time.
    for eight in bytes.as_chunks::<8>().0 {
        if *eight == [eight[0]; 8] {
            counts[usize::from(eight[0])] += 8;
            continue;
        }
        for byte in eight {
            counts[usize::from(*byte)] += 1;
        }
    }
    counts
}
