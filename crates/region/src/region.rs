//! A region file: a header, an index with one entry for each chunk, and segments that hold the compressed chunks.

use std::io;

use crate::error::{Result, damaged};
use crate::position::SLOTS;
use crate::{ChunkDocument, ChunkPosition, RegionError, RegionPosition};

/// The largest chunk, packed or unpacked. It is BSON's own limit, and 20 times the largest real chunk seen.
pub const MAX_CHUNK_BYTES: usize = 16 << 20;

const MAGIC: &[u8; 20] = b"HytaleIndexedStorage";
const HEADER_BYTES: u64 = 32;
const FIRST_SEGMENT: u64 = HEADER_BYTES + 4 * SLOTS as u64;

/// A chunk starts with its two lengths: unpacked, and packed.
const LENGTHS_BYTES: usize = 8;

/// A read takes microseconds, and the game saves a chunk at most twice a second.
const MAX_TRIES: usize = 16;

/// A region's bytes: a file, or a part of an archive.
pub trait ReadAt {
    /// Fills `buffer` from `offset` on, or fails with [`UnexpectedEof`](io::ErrorKind::UnexpectedEof).
    fn read_exact_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()>;
}

impl ReadAt for Vec<u8> {
    fn read_exact_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        let rest = usize::try_from(offset).ok().and_then(|offset| self.get(offset..));
        io::Read::read_exact(&mut rest.unwrap_or_default(), buffer)
    }
}

impl<R: ReadAt + ?Sized> ReadAt for std::sync::Arc<R> {
    fn read_exact_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        (**self).read_exact_at(buffer, offset)
    }
}

/// A region whose header has been checked. The game may go on writing to it.
#[derive(Debug, Clone)]
pub struct Region<R> {
    file: R,
    segment_bytes: u64,
}

/// The buffers for reading chunks one after another. Keep one for each thread.
#[derive(Default)]
pub struct ChunkReader {
    decompressor: zstd::bulk::Decompressor<'static>,
    packed: Vec<u8>,
    packed_again: Vec<u8>,
    unpacked: Vec<u8>,
}

impl ChunkReader {
    /// One with empty buffers.
    pub fn new() -> Self {
        Self::default()
    }

    fn unpack(&mut self) -> Result<&[u8]> {
        let length = number_at(&self.packed, 0) as usize;
        self.unpacked.clear();
        self.unpacked.reserve(length);
        let frame = &self.packed[LENGTHS_BYTES..];
        if self.decompressor.decompress_to_buffer(frame, &mut self.unpacked).map_err(damaged)? != length {
            return Err(damaged("it does not unpack to the length that it names"));
        }
        Ok(&self.unpacked)
    }
}

impl<R: ReadAt> Region<R> {
    /// Reads the header.
    pub fn open(file: R) -> Result<Self> {
        let mut header = [0; HEADER_BYTES as usize];
        file.read_exact_at(&mut header, 0)?;
        if !header.starts_with(MAGIC) {
            return Err(damaged("it does not start as a region file does"));
        }
        let [version, slots, segment_bytes] = [20, 24, 28].map(|offset| number_at(&header, offset));
        if version != 1 {
            return Err(RegionError::Unknown(format!("region files of version {version}")));
        }
        if slots as usize != SLOTS || segment_bytes == 0 {
            return Err(RegionError::Unknown(format!(
                "regions of {slots} chunks in segments of {segment_bytes} bytes"
            )));
        }
        Ok(Self { file, segment_bytes: segment_bytes.into() })
    }

    /// The chunks that are saved now. The file does not know its own `position`: only its name does.
    pub fn saved_chunks(&self, position: RegionPosition) -> Result<Vec<ChunkPosition>> {
        let mut index = [0; 4 * SLOTS];
        self.file.read_exact_at(&mut index, HEADER_BYTES)?;
        Ok(position.chunks().filter(|chunk| number_at(&index, 4 * chunk.slot()) != 0).collect())
    }

    /// Reads a chunk of this region. `None` means that it is not saved, and says nothing of what the game would put there.
    pub fn read<'a>(&self, chunk: ChunkPosition, reader: &'a mut ChunkReader) -> Result<Option<ChunkDocument<'a>>> {
        // The game writes a changed chunk to free segments, points the index at them, and hands the old segments to
        // whichever chunk comes next. It takes no lock, and nothing in a chunk says which one it is. So bytes count only
        // if the index pointed at them both before and after they were read, and they are then still the same.
        let mut failure = RegionError::Busy;
        for _ in 0..MAX_TRIES {
            let Some(offset) = self.offset_of(chunk)? else { return Ok(None) };
            let first_read = self.read_packed(offset, &mut reader.packed);
            if self.offset_of(chunk)? != Some(offset) {
                continue;
            }
            if let Err(error) = first_read {
                failure = error;
                continue;
            }
            reader.packed_again.resize(reader.packed.len(), 0);
            self.file.read_exact_at(&mut reader.packed_again, offset)?;
            if reader.packed == reader.packed_again {
                return ChunkDocument::parse(reader.unpack()?, chunk).map(Some);
            }
        }
        Err(failure)
    }

    fn offset_of(&self, chunk: ChunkPosition) -> Result<Option<u64>> {
        let mut entry = [0; 4];
        self.file.read_exact_at(&mut entry, HEADER_BYTES + 4 * chunk.slot() as u64)?;
        // Segments are counted from 1.
        let segments_before = u32::from_be_bytes(entry).checked_sub(1);
        Ok(segments_before.map(|count| FIRST_SEGMENT + u64::from(count) * self.segment_bytes))
    }

    /// Reads a chunk's lengths and its compressed bytes.
    fn read_packed(&self, offset: u64, packed: &mut Vec<u8>) -> Result<()> {
        let mut lengths = [0; LENGTHS_BYTES];
        self.file.read_exact_at(&mut lengths, offset)?;
        let [unpacked_bytes, packed_bytes] = [0, 4].map(|at| number_at(&lengths, at) as usize);
        let larger = unpacked_bytes.max(packed_bytes);
        if larger > MAX_CHUNK_BYTES {
            return Err(damaged(format_args!("it claims {larger} bytes, and a chunk has at most {MAX_CHUNK_BYTES}")));
        }
        packed.resize(LENGTHS_BYTES + packed_bytes, 0);
        packed[..LENGTHS_BYTES].copy_from_slice(&lengths);
        Ok(self.file.read_exact_at(&mut packed[LENGTHS_BYTES..], offset + LENGTHS_BYTES as u64)?)
    }
}

fn number_at(bytes: &[u8], offset: usize) -> u32 {
    u32::from_be_bytes(bytes[offset..offset + 4].try_into().expect("four bytes"))
}
