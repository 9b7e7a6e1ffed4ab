//! Which players have a file, and which of those files have a name that the database does not know of.

use std::collections::HashMap;
use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use jiff::Timestamp;
use parking_lot::Mutex;
use rayon::prelude::*;
use rusqlite::Connection;
use uuid::Uuid;

use super::mirror::Mirror;
use crate::backends::sqlite::rows;
use crate::files::has_settled;
use crate::folder::PlayersFolder;
use crate::format::{HeadState, name_key};
use crate::{Result, Summary};

/// The players in the folder, as of the folder's modification time, so that paging does not read it again and again.
#[derive(Default)]
pub(super) struct CachedListing(Mutex<Option<(SystemTime, Arc<[Uuid]>)>>);

impl CachedListing {
    /// Up to `limit` of the players above `after`, in order.
    pub fn page(&self, folder: &PlayersFolder, after: Option<Uuid>, limit: usize) -> Result<Vec<Uuid>> {
        let all = self.all(folder)?;
        let rest = &all[all.partition_point(|player| Some(*player) <= after)..];
        Ok(rest[..rest.len().min(limit)].to_vec())
    }

    /// The players above `after` whose file has this name, but for those whom the database finds by itself.
    ///
    /// A file that has the date of its player's head is the one that history has, so it is not read.
    pub fn unrecorded_named(&self, mirror: &Mirror, after: Option<Uuid>, key: &str) -> Result<Vec<Uuid>> {
        let Mirror { folder, database } = mirror;
        let mut players = Ok(Vec::new());
        // The database is read on this thread: it may wait for the writer, which may wait for rayon's threads.
        let dates = rayon::in_place_scope(|scope| {
            scope.spawn(|_| players = self.page(folder, after, usize::MAX));
            database.read(dates_of_heads)
        })?;
        let is_recorded =
            |player: &Uuid| dates.get(player).is_some_and(|date| has_date(&folder.path_of(*player), *date));
        // One whose file cannot be read has no name here. Listing says why.
        let has_name = |player: &Uuid| {
            let file = folder.read(*player).ok().flatten();
            file.is_some_and(|file| Summary::name_in(&file.document).is_some_and(|name| name_key(name) == key))
        };
        Ok(players?.into_par_iter().filter(|player| !is_recorded(player) && has_name(player)).collect())
    }

    fn all(&self, folder: &PlayersFolder) -> Result<Arc<[Uuid]>> {
        let modified = modified(folder.path());
        if let Some((_, players)) = self.0.lock().as_ref().filter(|(time, _)| Some(*time) == modified) {
            return Ok(players.clone());
        }
        let settled = modified.filter(|time| has_settled(*time));
        let players: Arc<[Uuid]> = folder.list()?.players.into();
        *self.0.lock() = settled.map(|time| (time, players.clone()));
        Ok(players)
    }
}

fn modified(path: &Path) -> Option<SystemTime> {
    fs::metadata(path).and_then(|metadata| metadata.modified()).ok()
}

/// History keeps times to the millisecond.
fn has_date(file: &Path, date: Timestamp) -> bool {
    let found = modified(file).and_then(|time| Timestamp::try_from(time).ok());
    found.is_some_and(|found| found.as_millisecond() == date.as_millisecond())
}

/// The date of each player who has a state.
fn dates_of_heads(connection: &Connection) -> Result<HashMap<Uuid, Timestamp>> {
    let mut dates = HashMap::new();
    rows::for_each_head(connection, |player, row| {
        if let Ok(head) = HeadState::from_row(player, Some(&row))
            && head.checksum.is_some()
        {
            dates.insert(player, head.time);
        }
    })?;
    Ok(dates)
}
