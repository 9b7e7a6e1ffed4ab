//! Looking for a player's missing items in the chests around some places.
//!
//! The game does not record who put an item in, and stacks have no identity. So this can only say "probably". A backup
//! from before the loss narrows it down: what a chest held then is not theirs.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;
use uuid::Uuid;
use wayhold::folder::ServerFolder;
use wayhold::player::{Inventory, Item};
use wayhold::terrain::{BoundedCache, SavedWorld, Unreadable};
use wayhold_region::ChunkPosition;
use wayhold_storage::RevisionInfo;
use wayhold_world::{Atlas, Name};

use super::BackedUpWorlds;
use super::contents::{Chest, ChunkChests, NEAR, chunks_near};
use super::trail::{Counts, Spot, Step, TrailPoint, read_trail, state_at};
use super::unchecked::Unchecked;
use crate::changes::spend;
use crate::context::Context;
use crate::error::Result;
use crate::files::Backup;
use crate::history::History;

/// How many chunks one search reads at most. It is what a player passes in a walk of 200,000 blocks, and takes seconds.
const MAX_SEARCHED_CHUNKS: usize = 20_000;

/// How far from a chest somebody is saved who has used it in the ten seconds before or after, unless they ran past it.
const AT_A_CHEST: f64 = 16.0;

const MAX_CACHED_BYTES: usize = 32 << 20;

/// How many backups are kept open, and how many are opened to see whether the player still had the items in them.
const MAX_OPEN_BACKUPS: usize = 8;

/// A folder's chests as they are, and as its backups have them. It remembers what it has read, so it is for one request.
pub(super) struct Surroundings {
    folder: ServerFolder,
    worlds: Vec<SavedWorld>,
    /// Oldest first.
    backups: OnceLock<Vec<(Timestamp, PathBuf)>>,
    /// By their place among the `backups`.
    open_backups: Mutex<HashMap<usize, Result<Arc<BackedUpWorlds>, String>>>,
    chunks: Mutex<BoundedCache<ChunkKey, ChunkRead>>,
}

/// Which backup if any, which world, and which chunk.
type ChunkKey = (Option<usize>, String, ChunkPosition);
type ChunkRead = Result<Option<Arc<ChunkChests>>, Unreadable>;

/// Whose items are missing, and since when.
pub(super) struct Missing<'a> {
    pub player: Uuid,
    /// Their last state before any of the items went.
    pub before: &'a TrailPoint,
    /// The likeliest first.
    pub spots: Vec<&'a Spot>,
    /// Their way from the last backup to the state that had the items, as [`Surroundings::lead_up`] reads it.
    lead_up: &'a [TrailPoint],
}

impl<'a> Missing<'a> {
    /// Looks where the items went along a `trail`, then at `homes`, and then along the rest of the way.
    ///
    /// It lowers `wanted` to what went in the player's own steps, since what an operator took away is nowhere. `None` if
    /// that leaves nothing.
    pub fn along(
        player: Uuid,
        lead_up: &'a [TrailPoint],
        trail: &'a [TrailPoint],
        homes: &'a [Spot],
        wanted: &mut Counts,
    ) -> Option<Self> {
        for (item, count) in wanted.iter_mut() {
            *count = Step::along(trail).map(|step| (-step.gain(item)).max(0)).sum::<i64>().min(*count);
        }
        wanted.retain(|_, count| *count > 0);
        let losses: Vec<_> = Step::along(trail).filter(|step| wanted.keys().any(|item| step.gain(item) < 0)).collect();
        let mut spots: Vec<_> = losses.iter().flat_map(|step| step.spots()).chain(homes).collect();
        spots.extend(trail.iter().filter_map(|point| point.spot.as_ref()));
        // Somebody who stays at home is saved in the same few cells thousands of times.
        let mut seen = HashSet::new();
        spots.retain(|spot| seen.insert((&spot.world, (spot.position / 4.0).floor().as_ivec3())));
        Some(Self { player, before: losses.first()?.from, spots, lead_up })
    }

    /// How many they may have taken out of `chest` after a backup. Putting those back leaves it as the backup has it.
    fn taken_from(&self, chest: &Chest, item: &Item, backup_time: Timestamp) -> i64 {
        let is_at_it =
            |spot: &Spot| Name::same(&spot.world, &chest.world) && chest.position.distance(spot.position) <= AT_A_CHEST;
        let visits = Step::along(self.lead_up).filter(|step| step.to.time > backup_time && step.spots().any(is_at_it));
        visits.map(|step| step.gain(item)).sum::<i64>().max(0)
    }
}

/// Some of the missing items, in a chest.
pub(super) struct Deposit {
    pub item: Item,
    pub count: i64,
    chest: String,
    /// The backup in which the chest had fewer.
    backup: Option<String>,
}

impl fmt::Display for Deposit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "probably put into the chest at {}", self.chest)?;
        match &self.backup {
            Some(backup) => write!(f, ", which has gained them since the backup {backup}"),
            None => Ok(()),
        }
    }
}

impl Surroundings {
    pub fn of(context: &Context) -> Result<Self> {
        Ok(Self {
            folder: context.folder().clone(),
            worlds: context.saved_worlds(None)?,
            backups: OnceLock::new(),
            open_backups: Mutex::default(),
            chunks: Mutex::new(BoundedCache::new(MAX_CACHED_BYTES)),
        })
    }

    /// A player's trail from the last backup before the state `then`, up to that. It is empty if there is no such backup.
    pub async fn lead_up(
        &self,
        history: History<'_>,
        then: &RevisionInfo,
        wanted: &Counts,
        atlas: &dyn Atlas,
    ) -> Result<Vec<TrailPoint>> {
        let Some((time, _)) = self.backups().iter().rfind(|(time, _)| *time <= then.time) else {
            return Ok(Vec::new());
        };
        let Some(first) = state_at(history, *time).await? else { return Ok(Vec::new()) };
        read_trail(history, &first, Some(then), wanted, atlas).await
    }

    /// Finds what it can of `wanted`, and takes that out of it. It blocks on files.
    pub fn find(&self, missing: &Missing<'_>, wanted: &mut Counts, unchecked: &mut Unchecked) -> Vec<Deposit> {
        let mut deposits = Vec::new();
        let mut seen_chunks = HashSet::new();
        let mut seen_chests = HashSet::new();
        let mut backup = None;
        for spot in &missing.spots {
            if wanted.values().all(|count| *count == 0) {
                break;
            }
            if seen_chunks.len() > MAX_SEARCHED_CHUNKS {
                unchecked.note(format_args!("they have been near more than {MAX_SEARCHED_CHUNKS} chunks since"));
                break;
            }
            for chest in self.chests_near(spot, wanted, &mut seen_chunks, unchecked) {
                if !seen_chests.insert((chest.world.clone(), chest.position)) {
                    continue;
                }
                let backup = *backup.get_or_insert_with(|| self.backup_before(missing, wanted));
                let earlier = backup.and_then(|backup| self.as_it_was(&chest, backup, unchecked));
                for (item, left) in wanted.iter_mut() {
                    let held_then =
                        earlier.as_ref().and_then(|(_, then)| then.as_ref()).map_or(0, |then| then.count(item));
                    let taken = backup.map_or(0, |backup| missing.taken_from(&chest, item, self.backups()[backup].0));
                    let count = spend(left, chest.count(item) - (held_then - taken).max(0));
                    if count > 0 {
                        let backup = if taken == 0 { earlier.as_ref().map(|(name, _)| name.clone()) } else { None };
                        let chest = format!("{} in {}", chest.position, chest.world);
                        deposits.push(Deposit { item: item.clone(), count, chest, backup });
                    }
                }
            }
        }
        deposits
    }

    /// Those that have any of the `wanted` items, the nearest first.
    fn chests_near(
        &self,
        spot: &Spot,
        wanted: &Counts,
        seen: &mut HashSet<(String, ChunkPosition)>,
        unchecked: &mut Unchecked,
    ) -> Vec<Chest> {
        let Some(world) = spot.world_among(&self.worlds) else {
            unchecked.note(format_args!("there is no folder of world {}", spot.world));
            return Vec::new();
        };
        let is_of_interest = |chest: &&Chest| {
            chest.position.distance(spot.position) <= NEAR && chest.items.iter().any(|it| wanted.contains_key(&it.item))
        };
        let mut chests = Vec::new();
        for chunk in chunks_near(spot.position) {
            let is_new = seen.insert((world.name().to_owned(), chunk));
            match self.read(None, world, chunk) {
                Ok(Some(found)) => {
                    if found.is_partial && is_new {
                        unchecked.unreadable(world.failure(chunk, ChunkChests::PARTIAL));
                    }
                    chests.extend(found.chests.iter().filter(is_of_interest).cloned());
                }
                Ok(None) => unchecked.unsaved(world.name(), chunk),
                Err(unreadable) if is_new => unchecked.unreadable(unreadable),
                Err(_) => {}
            }
        }
        chests.sort_by(|a, b| a.position.distance(spot.position).total_cmp(&b.position.distance(spot.position)));
        chests
    }

    fn read(&self, backup: Option<usize>, world: &SavedWorld, chunk: ChunkPosition) -> ChunkRead {
        let key = (backup, world.name().to_owned(), chunk);
        if let Some(known) = self.chunks.lock().get(&key) {
            return known.clone();
        }
        let read = world.read(chunk, |document| ChunkChests::of(document, world.name()).map(Arc::new));
        let bytes = read.iter().flatten().flat_map(|found| &found.chests).map(Chest::bytes).sum();
        self.chunks.lock().insert(key, read.clone(), bytes);
        read
    }

    /// The backup's name, and the chest in it if it held anything. `None` if that backup cannot tell.
    fn as_it_was(&self, chest: &Chest, backup: usize, unchecked: &mut Unchecked) -> Option<(String, Option<Chest>)> {
        let name = self.backups()[backup].1.file_name()?.to_string_lossy().into_owned();
        let read = || -> Result<_, String> {
            let worlds = self.open_backup(backup)?;
            let Some(world) = worlds.worlds.iter().find(|world| world.name() == chest.world) else { return Ok(None) };
            let chunk = ChunkPosition::of_column(chest.position.x, chest.position.z);
            self.read(Some(backup), world, chunk).map_err(|unreadable| unreadable.to_string())
        };
        match read() {
            Ok(found) => {
                let found = found.filter(|found| !found.is_partial)?;
                Some((name, found.chests.iter().find(|then| then.position == chest.position).cloned()))
            }
            Err(cause) => {
                unchecked.note(format_args!("the backup {name} does not tell what the chests held: {cause}"));
                None
            }
        }
    }

    /// The newest backup from before any of the `wanted` items went.
    fn backup_before(&self, missing: &Missing<'_>, wanted: &Counts) -> Option<usize> {
        let backups = self.backups();
        // `None` if it has no file of theirs.
        let has_them = |backup| {
            let counts = Inventory::of(&self.open_backup(backup).ok()?.player(missing.player)?).totals_by_item();
            Some(wanted.keys().all(|item| counts.get(item).copied().unwrap_or(0) >= missing.before.count(item)))
        };
        let mut count = backups.partition_point(|(time, _)| *time <= missing.before.time);
        while count > 0 && may_be_after(&backups[count - 1], missing.before.time) && has_them(count - 1) == Some(false)
        {
            count -= 1;
        }
        // History may have nothing between that state and the loss. A later backup's own file of them tells more.
        let later = (count..backups.len()).take(MAX_OPEN_BACKUPS);
        count += later.take_while(|backup| has_them(*backup) == Some(true)).count();
        count.checked_sub(1)
    }

    fn backups(&self) -> &[(Timestamp, PathBuf)] {
        self.backups.get_or_init(|| Backup::zips_of(&self.folder))
    }

    fn open_backup(&self, index: usize) -> Result<Arc<BackedUpWorlds>, String> {
        let mut open = self.open_backups.lock();
        if open.len() >= MAX_OPEN_BACKUPS && !open.contains_key(&index) {
            open.clear();
        }
        let read = || BackedUpWorlds::open(&self.backups()[index].1).map(Arc::new).map_err(|error| error.to_string());
        open.entry(index).or_insert_with(read).clone()
    }
}

/// Whether a backup may have been made after `time`, whatever its name says. That has the date in the game's time zone,
/// which need not be ours. A file that is dated later than any zone explains is a copy.
fn may_be_after((named, zip): &(Timestamp, PathBuf), time: Timestamp) -> bool {
    const WIDEST_OFFSET: SignedDuration = SignedDuration::from_hours(26);
    let written = zip.metadata().and_then(|it| it.modified()).ok().and_then(|it| Timestamp::try_from(it).ok());
    written.is_some_and(|written| written > time && written.duration_since(*named) <= WIDEST_OFFSET)
}
