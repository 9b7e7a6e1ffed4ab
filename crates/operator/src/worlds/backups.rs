//! The worlds inside a backup zip. The game stores its backups uncompressed, so their regions are read in place.

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::path::Path;

use parking_lot::Mutex;
use uuid::Uuid;
use wayhold::terrain::{RegionBytes, RegionStore, SavedWorld};
use wayhold_document::{Document, MAX_DOCUMENT_BYTES};
use wayhold_region::RegionPosition;

use crate::files::{Rank, Zip, ZipEntry, player_entry};

/// A region that a host's backup has compressed is unpacked into memory. A full one of natural terrain has 20 MiB.
const MAX_COMPRESSED_REGION_BYTES: u64 = 128 << 20;

/// One backup's worlds, and its players' files.
pub(crate) struct BackedUpWorlds {
    zip: Zip,
    pub worlds: Vec<SavedWorld>,
    players: HashMap<Uuid, (Rank, ZipEntry)>,
}

#[derive(Default)]
struct WorldEntries {
    config: Option<ZipEntry>,
    regions: HashMap<RegionPosition, ZipEntry>,
}

struct ZippedRegions {
    zip: Zip,
    regions: HashMap<RegionPosition, ZipEntry>,
    /// The chunks around a place are read one by one, and a compressed region must not be unpacked for each.
    last_opened: Mutex<Option<(RegionPosition, RegionBytes)>>,
}

impl BackedUpWorlds {
    pub fn open(path: &Path) -> io::Result<Self> {
        // By name, and then by how many folders are above `worlds/`. A mod may keep copies of worlds further down.
        let mut worlds = BTreeMap::<String, BTreeMap<usize, WorldEntries>>::new();
        let mut players = HashMap::<Uuid, (Rank, ZipEntry)>::new();
        let zip = Zip::open(path, |name, entry| match name.split('/').collect::<Vec<_>>()[..] {
            [ref above @ .., "worlds", world, "config.json"] => {
                worlds.entry(world.to_owned()).or_default().entry(above.len()).or_default().config = Some(entry);
            }
            [ref above @ .., "worlds", world, "chunks", file] => {
                let entries = worlds.entry(world.to_owned()).or_default().entry(above.len()).or_default();
                entries.regions.extend(RegionPosition::of_file(file).map(|region| (region, entry)));
            }
            _ => {
                if let Some((player, rank)) = player_entry(name, 0)
                    && players.get(&player).is_none_or(|(best, _)| rank < *best)
                {
                    players.insert(player, (rank, entry));
                }
            }
        })?;
        let nearest_the_top =
            worlds.into_iter().filter_map(|(name, copies)| Some((name, copies.into_values().next()?)));
        let worlds = nearest_the_top.map(|(name, entries)| entries.into_world(&name, &zip)).collect();
        Ok(Self { zip, worlds, players })
    }

    /// `None` if it has no file of theirs that can be read.
    pub fn player(&self, player: Uuid) -> Option<Document> {
        read_document(&self.zip, self.players.get(&player)?.1).ok()
    }
}

impl WorldEntries {
    fn into_world(self, name: &str, zip: &Zip) -> SavedWorld {
        match self.config.map(|entry| read_document(zip, entry)).transpose() {
            Ok(config) => SavedWorld::new(
                name,
                &config.unwrap_or_default(),
                ZippedRegions { zip: zip.clone(), regions: self.regions, last_opened: Mutex::new(None) },
            ),
            Err(error) => SavedWorld::unreadable(name, format_args!("its config.json: {error}")),
        }
    }
}

fn read_document(zip: &Zip, entry: ZipEntry) -> io::Result<Document> {
    Document::parse(zip.read(entry, MAX_DOCUMENT_BYTES as u64)?).map_err(io::Error::other)
}

impl RegionStore for ZippedRegions {
    fn list(&self) -> io::Result<Vec<RegionPosition>> {
        Ok(self.regions.keys().copied().collect())
    }

    fn open(&self, region: RegionPosition) -> io::Result<Option<RegionBytes>> {
        let Some(&entry) = self.regions.get(&region).filter(|entry| !entry.is_empty()) else { return Ok(None) };
        let mut last_opened = self.last_opened.lock();
        if last_opened.as_ref().is_none_or(|(last, _)| *last != region) {
            *last_opened = Some((region, self.zip.random_access(entry, MAX_COMPRESSED_REGION_BYTES)?));
        }
        Ok(last_opened.as_ref().map(|(_, bytes)| bytes.clone()))
    }
}
