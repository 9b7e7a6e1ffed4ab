//! Reading while the game writes. A seeded writer takes steps between the reader's reads, so every run is the same.

use std::cell::RefCell;
use std::io;

use fastrand::Rng;
use wayhold_region::{ChunkPosition, ChunkReader, ReadAt, Region, RegionError};
use wayhold_sample_worlds::{World, pack_chunk, region_file};

const CHUNKS: usize = 8;
const FIRST_SEGMENT: usize = 32 + 4096;

/// Saves as the game does: into the first free segment, then the index, and only then is the old segment free.
struct Writer {
    rng: Rng,
    file: Vec<u8>,
    /// Each chunk fits one segment, and has one block, whose name is the chunk's number.
    packed: Vec<Vec<u8>>,
    segments: Vec<usize>,
    /// The chunk that is being saved, its new segment, and how many of its bytes are written.
    saving: Option<(usize, usize, usize)>,
}

impl Writer {
    fn new(seed: u64) -> Self {
        let chunks = (0..CHUNKS).map(|number| {
            let mut world = World::default();
            world.set([0, 0, 0], &number.to_string());
            ([number as i32, 0], world.chunk(0, 0))
        });
        let chunks: Vec<_> = chunks.collect();
        let packed = chunks.iter().map(|(_, chunk)| pack_chunk(chunk)).collect();
        let mut file = region_file(chunks);
        file.resize(FIRST_SEGMENT + (CHUNKS + 1) * 4096, 0);
        Self { rng: Rng::with_seed(seed), file, packed, segments: (0..CHUNKS).collect(), saving: None }
    }

    fn step(&mut self) {
        let (chunk, segment, written) = self.saving.take().unwrap_or_else(|| {
            (self.rng.usize(..CHUNKS), (0..).find(|segment| !self.segments.contains(segment)).unwrap(), 0)
        });
        let bytes = &self.packed[chunk];
        if written == bytes.len() {
            self.file[32 + 4 * chunk..][..4].copy_from_slice(&(segment as u32 + 1).to_be_bytes());
            self.segments[chunk] = segment;
            return;
        }
        let end = if self.rng.bool() { bytes.len() } else { self.rng.usize(written..=bytes.len()) };
        self.file[FIRST_SEGMENT + segment * 4096..][..end].copy_from_slice(&bytes[..end]);
        self.saving = Some((chunk, segment, end));
    }
}

struct BusyFile(RefCell<Writer>);

impl ReadAt for BusyFile {
    fn read_exact_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        let writer = &mut *self.0.borrow_mut();
        // Now and then the reader is held up for as long as a dozen saves take.
        let steps = if writer.rng.u8(..10) == 0 { writer.rng.usize(..40) } else { 0 };
        for _ in 0..steps {
            writer.step();
        }
        writer.file.read_exact_at(buffer, offset)
    }
}

#[test]
fn no_read_gives_another_chunk_while_a_writer_reuses_segments() {
    let mut reader = ChunkReader::new();
    for seed in 0..10 {
        let region = Region::open(BusyFile(Writer::new(seed).into())).unwrap();
        for number in (0..CHUNKS).cycle().take(2000) {
            match region.read(ChunkPosition { x: number as i32, z: 0 }, &mut reader) {
                Ok(chunk) => {
                    assert_eq!(chunk.unwrap().blocks().unwrap().block([0; 3]).name, number.to_string(), "seed {seed}")
                }
                Err(RegionError::Busy) => {}
                Err(error) => panic!("seed {seed}: {error}"),
            }
        }
    }
}
