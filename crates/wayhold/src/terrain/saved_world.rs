//! A world's region files, wherever they are kept.

use std::collections::BTreeSet;
use std::fmt;
use std::fs::{File, Metadata};
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use uuid::Uuid;
use wayhold_document::{Document, Value};
use wayhold_region::{ChunkDocument, ChunkPosition, ChunkReader, ReadAt, Region, RegionError, RegionPosition};
use wayhold_storage::files::{entries_of, has_settled, if_present};

/// The bytes of one region.
pub type RegionBytes = Arc<dyn ReadAt + Send + Sync>;

/// Where a world's regions are kept: a [folder](RegionFolder), or a backup.
pub trait RegionStore: Send + Sync {
    /// The regions that it has.
    fn list(&self) -> io::Result<Vec<RegionPosition>>;

    /// `None` if nothing of that region is saved.
    fn open(&self, region: RegionPosition) -> io::Result<Option<RegionBytes>>;

    /// A text that is another once the region has been saved again.
    fn stamp(&self, _region: RegionPosition) -> String {
        String::new()
    }
}

/// Why there is no telling what a world has at some place.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{part} of world {world} cannot be read: {cause}")]
#[non_exhaustive]
pub struct Unreadable {
    /// The world's name.
    pub world: String,
    /// A chunk, a region's file, or all of the terrain.
    pub part: String,
    /// What is wrong with that.
    pub cause: String,
}

/// What the game has saved of one world. Every call but `name` blocks on files.
#[derive(Clone)]
pub struct SavedWorld {
    name: Arc<str>,
    /// Or why the world's chunks are in none that can be read.
    store: Result<Arc<dyn RegionStore>, String>,
}

impl SavedWorld {
    /// A world with this `config.json`. If that names another store than region files, every read says so.
    pub fn new(name: &str, config: &Document, regions: impl RegionStore + 'static) -> Self {
        let kind = config.at("ChunkStorage.Type").and_then(Value::as_str).unwrap_or("Hytale");
        if !["Hytale", "IndexedStorage"].iter().any(|known| known.eq_ignore_ascii_case(kind)) {
            return Self::unreadable(
                name,
                format_args!("its ChunkStorage is {kind}, and Wayhold reads only region files"),
            );
        }
        Self { name: name.into(), store: Ok(Arc::new(regions)) }
    }

    /// A world of which nothing can be read, for this reason.
    pub fn unreadable(name: &str, cause: impl fmt::Display) -> Self {
        Self { name: name.into(), store: Err(cause.to_string()) }
    }

    /// As its folder spells it.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn is_readable(&self) -> bool {
        self.store.is_ok()
    }

    /// The regions that have a file.
    pub fn regions(&self) -> Result<BTreeSet<RegionPosition>, Unreadable> {
        let regions = self.store()?.list().map_err(|cause| self.failure("the terrain", cause))?;
        Ok(regions.into_iter().collect())
    }

    /// See [`RegionStore::stamp`].
    pub fn stamp(&self, region: RegionPosition) -> String {
        self.store().map(|store| store.stamp(region)).unwrap_or_default()
    }

    /// Opens a region, and lists the chunks that are saved in it. `None` if it has no file.
    pub fn open(&self, position: RegionPosition) -> Result<Option<SavedRegion<'_>>, Unreadable> {
        let store = self.store()?;
        let open = || -> Result<_, RegionError> {
            let Some(bytes) = store.open(position)? else { return Ok(None) };
            let region = Region::open(bytes)?;
            Ok(Some(SavedRegion { world: self, chunks: region.saved_chunks(position)?, region }))
        };
        open().map_err(|cause| self.failure(position.file_name(), cause))
    }

    /// Reads one chunk, and gives what `decode` makes of it. `None` if it is not saved.
    pub fn read<T>(
        &self,
        chunk: ChunkPosition,
        decode: impl FnOnce(ChunkDocument<'_>) -> Result<T, RegionError>,
    ) -> Result<Option<T>, Unreadable> {
        match self.open(chunk.region())? {
            Some(region) => region.read(chunk, &mut ChunkReader::new(), decode),
            None => Ok(None),
        }
    }

    /// The error for a part of this world.
    pub fn failure(&self, part: impl fmt::Display, cause: impl fmt::Display) -> Unreadable {
        Unreadable { world: self.name.to_string(), part: part.to_string(), cause: cause.to_string() }
    }

    fn store(&self) -> Result<&dyn RegionStore, Unreadable> {
        self.store.as_deref().map_err(|cause| self.failure("the terrain", cause))
    }
}

impl fmt::Debug for SavedWorld {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("SavedWorld").field(&self.name).finish()
    }
}

/// One open region of a [`SavedWorld`]. Several threads can read it at once.
pub struct SavedRegion<'a> {
    world: &'a SavedWorld,
    region: Region<RegionBytes>,
    chunks: Vec<ChunkPosition>,
}

impl SavedRegion<'_> {
    /// The chunks that were saved when it was opened.
    pub fn chunks(&self) -> &[ChunkPosition] {
        &self.chunks
    }

    /// As [`SavedWorld::read`], with buffers that the caller keeps.
    pub fn read<T>(
        &self,
        chunk: ChunkPosition,
        reader: &mut ChunkReader,
        decode: impl FnOnce(ChunkDocument<'_>) -> Result<T, RegionError>,
    ) -> Result<Option<T>, Unreadable> {
        let decoded = self.region.read(chunk, reader).and_then(|document| document.map(decode).transpose());
        decoded.map_err(|cause| self.world.failure(chunk, cause))
    }
}

/// A world's `chunks/`.
#[derive(Debug, Clone)]
pub struct RegionFolder(PathBuf);

impl RegionFolder {
    /// The folder need not be there.
    pub fn new(path: PathBuf) -> Self {
        Self(path)
    }

    fn metadata_of(&self, region: RegionPosition) -> io::Result<Option<Metadata>> {
        if_present(self.0.join(region.file_name()).metadata())
    }
}

impl RegionStore for RegionFolder {
    fn list(&self) -> io::Result<Vec<RegionPosition>> {
        let mut regions = Vec::new();
        for path in entries_of(&self.0)? {
            regions.extend(path?.file_name().and_then(|name| RegionPosition::of_file(name.to_str()?)));
        }
        Ok(regions)
    }

    fn open(&self, region: RegionPosition) -> io::Result<Option<RegionBytes>> {
        match self.metadata_of(region)? {
            // Opening a named pipe would wait for ever.
            Some(metadata) if !metadata.is_file() => Err(io::Error::other("it is no file")),
            // The game creates the file first, and then writes its header.
            Some(metadata) if metadata.len() > 0 => {
                Ok(Some(Arc::new(RegionFile(File::open(self.0.join(region.file_name()))?))))
            }
            _ => Ok(None),
        }
    }

    fn stamp(&self, region: RegionPosition) -> String {
        let Ok(Some(metadata)) = self.metadata_of(region) else { return String::new() };
        match metadata.modified() {
            Ok(modified) if has_settled(modified) => format!("{} {modified:?}", metadata.len()),
            // A file that was saved just now can be saved again and keep its time, so no stamp of it holds.
            _ => Uuid::new_v4().to_string(),
        }
    }
}

struct RegionFile(File);

impl ReadAt for RegionFile {
    fn read_exact_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        positioned_io::ReadAt::read_exact_at(&self.0, offset, buffer)
    }
}
