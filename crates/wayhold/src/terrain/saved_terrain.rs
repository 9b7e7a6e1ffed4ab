//! [`Terrain`] from region files, through one cache.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use wayhold_region::{ChunkPosition, RegionPosition, WORLD_HEIGHT};
use wayhold_world::{Clearance, ColumnState, Terrain, Vector3d, Vector3i};

use super::known_chunk::KnownChunk;
use super::{BlockTable, BoundedCache, SavedWorld};

/// How much memory the chunks of all of a folder's worlds take at most. It is about 300 real ones, and a search needs 25.
pub const MAX_CACHED_TERRAIN_BYTES: usize = 32 << 20;

/// How long a chunk that was read is believed. It is longer than any search takes that waits a tick for each chunk.
const MAX_AGE: Duration = Duration::from_secs(5);

/// The same for somebody who waits for the file, as an operator does. They have just seen the game's last save on the map.
const MAX_AGE_WHEN_WAITED_FOR: Duration = Duration::from_millis(100);

/// Each chunk that is being read for a running world has a thread. Any more wait to be asked for again.
const MAX_READS_IN_FLIGHT: usize = 8;

/// How far to the sides a safe landing looks for a shore.
const SHORE_REACH: i32 = 64;

/// Makes the terrain of several worlds, which then share one cache.
pub struct SavedTerrains {
    cache: Arc<Mutex<Cache>>,
    blocks: Option<Arc<dyn BlockTable>>,
}

/// The ground of one world, as the game has saved it. Clones share what they have read.
///
/// A chunk that is not saved, is damaged or has an unknown layout fails to load, and so is never taken for air.
#[derive(Clone)]
pub struct SavedTerrain {
    world: SavedWorld,
    /// Tells its chunks in the cache from other worlds'.
    number: usize,
    cache: Arc<Mutex<Cache>>,
    blocks: Option<Arc<dyn BlockTable>>,
}

/// A chunk, or why there is none.
type Read = Result<Arc<KnownChunk>, String>;

/// For each region, one bit for each chunk that is saved.
type Explored = HashMap<RegionPosition, [u32; 32]>;

struct Cache {
    chunks: BoundedCache<(usize, ChunkPosition), (Read, Instant)>,
    in_flight: HashSet<(usize, ChunkPosition)>,
    /// By world. A random teleport may draw thousands of columns where nobody has been, and must not wait a tick for each.
    explored: Vec<Option<(Explored, Instant)>>,
}

impl SavedTerrains {
    /// Without `blocks`, each block is judged by its name.
    pub fn new(blocks: Option<Arc<dyn BlockTable>>) -> Self {
        let chunks = BoundedCache::new(MAX_CACHED_TERRAIN_BYTES);
        Self { cache: Arc::new(Mutex::new(Cache { chunks, in_flight: HashSet::new(), explored: Vec::new() })), blocks }
    }

    /// The terrain of one more world. Nothing is read yet.
    pub fn of(&self, world: SavedWorld) -> SavedTerrain {
        let mut cache = self.cache.lock();
        cache.explored.push(None);
        SavedTerrain { world, number: cache.explored.len() - 1, cache: self.cache.clone(), blocks: self.blocks.clone() }
    }
}

impl SavedTerrain {
    /// What was read lately of a chunk.
    fn fresh(&self, chunk: ChunkPosition, max_age: Duration) -> Option<Read> {
        let mut cache = self.cache.lock();
        if let Some((read, when)) = cache.chunks.get(&(self.number, chunk))
            && when.elapsed() < max_age
        {
            return Some(read.clone());
        }
        let (explored, when) = cache.explored[self.number].as_ref()?;
        let is_saved = explored.get(&chunk.region()).is_some_and(|rows| rows[row_of(chunk)] & bit_of(chunk) != 0);
        if is_saved || when.elapsed() >= max_age { None } else { Some(Err(self.not_saved(chunk))) }
    }

    /// Asks about a chunk that has just been loaded, so its age does not matter.
    fn ask<T>(&self, x: i32, z: i32, question: impl FnOnce(&KnownChunk) -> T) -> Option<T> {
        let mut cache = self.cache.lock();
        let (read, _) = cache.chunks.get(&(self.number, ChunkPosition::of_column(x, z)))?;
        read.as_deref().ok().map(question)
    }

    fn read(&self, chunk: ChunkPosition) -> Read {
        let read = match self.world.read(chunk, |document| document.blocks()) {
            Ok(Some(blocks)) => Ok(Arc::new(KnownChunk::new(chunk, blocks, self.blocks.as_deref()))),
            Ok(None) => Err(self.not_saved(chunk)),
            Err(unreadable) => Err(unreadable.to_string()),
        };
        let bytes = read.as_ref().map_or_else(String::len, |chunk| chunk.bytes());
        self.cache.lock().chunks.insert((self.number, chunk), (read.clone(), Instant::now()), bytes);
        read
    }

    fn not_saved(&self, chunk: ChunkPosition) -> String {
        format!("{chunk} of world {} is not saved", self.world.name())
    }

    fn read_in_background(&self, chunk: ChunkPosition) -> ColumnState {
        let key = (self.number, chunk);
        let mut cache = self.cache.lock();
        if cache.in_flight.len() >= MAX_READS_IN_FLIGHT || cache.in_flight.contains(&key) {
            return ColumnState::Pending;
        }
        let terrain = self.clone();
        let started = thread::Builder::new().name("wayhold-terrain".to_owned()).spawn(move || {
            if terrain.read(chunk).is_err() {
                terrain.list_explored();
            }
            terrain.cache.lock().in_flight.remove(&key);
        });
        match started {
            Ok(_) => {
                cache.in_flight.insert(key);
                ColumnState::Pending
            }
            Err(error) => ColumnState::Failed(error.to_string()),
        }
    }

    fn list_explored(&self) {
        if self.cache.lock().explored[self.number].as_ref().is_some_and(|(_, when)| when.elapsed() < MAX_AGE) {
            return;
        }
        let Ok(regions) = self.world.regions() else { return };
        let mut explored = Explored::new();
        for position in regions {
            let rows = explored.entry(position).or_default();
            match self.world.open(position) {
                Ok(region) => {
                    for &chunk in region.iter().flat_map(|region| region.chunks()) {
                        rows[row_of(chunk)] |= bit_of(chunk);
                    }
                }
                // Reading any of its chunks then gives the cause.
                Err(_) => *rows = [u32::MAX; 32],
            }
        }
        self.cache.lock().explored[self.number] = Some((explored, Instant::now()));
    }
}

fn row_of(chunk: ChunkPosition) -> usize {
    (chunk.z & 31) as usize
}

fn bit_of(chunk: ChunkPosition) -> u32 {
    1 << (chunk.x & 31)
}

fn state_of(read: Read) -> ColumnState {
    read.map_or_else(ColumnState::Failed, |_| ColumnState::Ready)
}

impl Terrain for SavedTerrain {
    fn height(&self, x: i32, z: i32) -> Option<i32> {
        self.ask(x, z, |chunk| chunk.height(x, z))?
    }

    fn is_safe(&self, feet: Vector3i) -> bool {
        self.ask(feet.x, feet.z, |chunk| chunk.is_safe(feet)) == Some(true)
    }

    fn load(&self, x: i32, z: i32) -> ColumnState {
        if !self.world.is_readable() {
            return self.load_now(x, z);
        }
        let chunk = ChunkPosition::of_column(x, z);
        self.fresh(chunk, MAX_AGE).map_or_else(|| self.read_in_background(chunk), state_of)
    }

    fn load_now(&self, x: i32, z: i32) -> ColumnState {
        let chunk = ChunkPosition::of_column(x, z);
        state_of(self.fresh(chunk, MAX_AGE_WHEN_WAITED_FOR).unwrap_or_else(|| self.read(chunk)))
    }

    /// These chunks are only looked at, so nobody needs one in memory to land in it.
    fn load_for_landing(&self, _: i32, _: i32) -> ColumnState {
        ColumnState::Ready
    }

    fn clearance(&self, feet: Vector3d) -> Option<Clearance> {
        let block = feet.floor().as_ivec3();
        Some(match self.fresh(ChunkPosition::of_column(block.x, block.z), MAX_AGE) {
            Some(Ok(chunk)) => {
                chunk.obstacle(feet).map_or(Clearance::Clear, |name| Clearance::Blocked(name.to_owned()))
            }
            Some(Err(cause)) => Clearance::Unknown(cause),
            None => Clearance::NotLoaded,
        })
    }

    fn reach(&self) -> Vector3i {
        Vector3i::new(SHORE_REACH, WORLD_HEIGHT, SHORE_REACH)
    }
}
