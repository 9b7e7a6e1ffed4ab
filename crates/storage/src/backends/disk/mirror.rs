//! Keeps the game's files in step with the database.
//!
//! A file's checksum is committed before the file is renamed into place. So after a crash at any point, every file is
//! either recognised as ours or is somebody else's.

use std::fs::File;
use std::sync::Arc;

use bytes::Bytes;
use rayon::prelude::*;
use rusqlite::Connection;
use uuid::Uuid;
use wayhold_document::Document;

use super::jobs::{self, Job};
use super::observe::{Bodies, Known, Observed};
use super::record::Record;
use crate::backend::{Depth, Stored, Write};
use crate::backends::sqlite::{Database, rows};
use crate::checksum::checksum_of;
use crate::files::failed;
use crate::folder::PlayersFolder;
use crate::format::current_text;
use crate::{Result, StorageError};

/// Files written in one go while catching up. A player who leaves meanwhile waits for at most this many.
pub(super) const CATCH_UP_CHUNK: usize = 64;

/// How often a read starts again because the mirror moved under it.
const MAX_READ_ROUNDS: usize = 4;

pub(super) struct Mirror {
    pub database: Arc<Database>,
    pub folder: PlayersFolder,
}

impl Mirror {
    pub fn read(&self, players: &[Uuid], depth: Depth) -> Result<Vec<Stored>> {
        self.read_with(players, depth, Bodies::All)
    }

    /// The players' current states, from their files where those hold them. See [`BlockingRead`](crate::backend::BlockingRead).
    pub fn read_for_scan(&self, players: &[Uuid]) -> Result<Vec<Stored>> {
        let mut all = self.read_with(players, Depth::Whole, Bodies::UnlessMirrored)?;
        for (&player, stored) in players.iter().zip(&mut all) {
            let is_ours = stored.head.is_some() && !stored.outside.unrecorded;
            if stored.outside.text.is_some() {
                // Another program's file comes with the revision that it would become. Only a writer needs that.
                stored.revisions.clear();
            } else if is_ours && stored.revisions.is_empty() {
                // The file is not as it should be, so history has to give the state.
                *stored = self.read(&[player], Depth::Whole)?.remove(0);
            }
        }
        Ok(all)
    }

    fn read_with(&self, players: &[Uuid], depth: Depth, bodies: Bodies) -> Result<Vec<Stored>> {
        let known = || self.database.read(|connection| Known::read(&self.database, connection, players, bodies));
        let mut before = known()?;
        let mut round = 1;
        loop {
            let records: Vec<_> = before.iter().map(|known| known.record).collect();
            let stored: Vec<_> =
                before.into_par_iter().with_min_len(64).map(|known| known.show(&self.folder, depth)).collect();
            // A file that another process has just mirrored would pass for a foreign one.
            let surprising = |stored: &Stored| stored.outside.unrecorded || !stored.outside.notices.is_empty();
            if round == MAX_READ_ROUNDS || !stored.iter().any(surprising) || !self.database.exists()? {
                return Ok(stored);
            }
            before = known()?;
            round += 1;
            if !(0..players.len()).any(|index| surprising(&stored[index]) && before[index].record != records[index]) {
                return Ok(stored);
            }
        }
    }

    pub fn commit(&self, writes: &[Arc<Write>]) -> Result<bool> {
        // Saves of online players touch no file, and so do not wait for the mirror's lock.
        let lets_go = |write: &&Arc<Write>| write.head.owner.is_none();
        let _lock = writes.iter().any(|write| lets_go(&write)).then(|| self.lock()).transpose()?;
        let jobs = self.database.write_if(|connection| {
            let mut jobs = Vec::new();
            for write in writes {
                if !self.apply(connection, write)? {
                    return Ok((None, false));
                }
                if lets_go(&write) {
                    jobs.extend(self.announce(connection, write.player, write.purge)?);
                }
            }
            Ok((Some(jobs), true))
        })?;
        let committed = jobs.is_some();
        match jobs {
            Some(jobs) => self.carry_out(jobs)?,
            // This may be the repeat of a commit that stands, but whose files could not be written.
            None => {
                self.catch_up_locked(&writes.iter().filter(lets_go).map(|write| write.player).collect::<Vec<_>>())?
            }
        }
        if writes.iter().any(|write| write.purge) {
            self.database.truncate_log()?;
        }
        Ok(committed)
    }

    /// Writes every file that is behind. One that fails does not stop the others.
    pub fn catch_up(&self) -> Result<()> {
        let mut result = Ok(());
        for players in self.behind()?.chunks(CATCH_UP_CHUNK) {
            result = result.and(self.catch_up_with(players));
        }
        result
    }

    /// The players whose files are behind.
    pub fn behind(&self) -> Result<Vec<Uuid>> {
        self.database.read(Record::behind)
    }

    /// Writes the files of those of `players` who are still behind.
    pub fn catch_up_with(&self, players: &[Uuid]) -> Result<()> {
        let _lock = self.lock()?;
        self.catch_up_locked(players)
    }

    fn catch_up_locked(&self, players: &[Uuid]) -> Result<()> {
        if players.is_empty() {
            return Ok(());
        }
        let jobs = self.database.write(|connection| {
            let mut jobs = Vec::new();
            for known in Known::read(&self.database, connection, players, Bodies::All)? {
                // A file that somebody changed while no server had the player wins over what we had yet to write.
                if known.observe(&self.folder, false).foreign.is_none() {
                    jobs.extend(self.announce(connection, known.player, false)?);
                }
            }
            Ok(jobs)
        })?;
        self.carry_out(jobs)
    }

    /// Applies `write` if its stamp is current, after the foreign file that it has seen.
    fn apply(&self, connection: &Connection, write: &Write) -> Result<bool> {
        let mut anchor = rows::anchor(connection, write.player)?;
        let stays_online = anchor.stamp == write.expected && anchor.owner.is_some() && anchor.owner == write.head.owner;
        if !stays_online {
            let known = &Known::read(&self.database, connection, &[write.player], Bodies::All)?[0];
            let Observed { outside, foreign } = known.observe(&self.folder, true);
            if let Some(StorageError::Unavailable(cause)) = outside.error {
                return Err(StorageError::Unconfirmed { player: write.player, cause });
            }
            if let Some((taken_in, checksum)) = foreign {
                if known.head()?.is_erased() {
                    let player = write.player;
                    tracing::warn!(
                        "{player} was erased, and their file is back; if a backup brought it, `erase` them again"
                    );
                }
                rows::apply(connection, anchor, &taken_in)?;
                known.record.followed_by(taken_in.head.current, checksum).write(connection, write.player)?;
                anchor = rows::anchor(connection, write.player)?;
            }
        }
        if anchor.stamp == write.expected {
            rows::apply(connection, anchor, write)?;
        }
        Ok(anchor.stamp == write.expected)
    }

    /// If the player's files are behind, records what is about to be put there.
    fn announce(&self, connection: &Connection, player: Uuid, even_if_current: bool) -> Result<Option<Job>> {
        let stored = rows::read(connection, player, Depth::Whole)?;
        let mut record = Record::read(connection, player)?;
        let head = crate::format::HeadState::from_row(player, stored.head.as_ref())?;
        if record.revision == head.current && !record.unfinished && !even_if_current {
            return Ok(None);
        }
        let text = match current_text(&head, &stored.revisions) {
            Some((text, _)) => Some(readable_by_the_game(text)),
            // The file is then the better copy.
            None if head.checksum.is_some() => return Ok(None),
            None => None,
        };
        // An interrupted write may have got as far as its rename, and its file must stay recognisable.
        if record.unfinished
            && self
                .folder
                .read_raw(player)
                .is_ok_and(|raw| raw.map(|raw| checksum_of(&raw.bytes)) == record.next_checksum)
        {
            record = record.followed_by(record.revision, record.next_checksum);
        }
        (record.unfinished, record.next_checksum) = (true, text.as_deref().map(checksum_of));
        record.write(connection, player)?;
        let erase = head.is_erased();
        Ok(Some(Job { player, record, revision: head.current, time: head.time, text, erase }))
    }

    fn carry_out(&self, jobs: Vec<Job>) -> Result<()> {
        if jobs.is_empty() {
            return Ok(());
        }
        let results = jobs::write_files(&self.folder, &jobs);
        self.folder.sync()?;
        // If a power cut undoes this, the files are written once more.
        self.database.write_unsynced(|connection| {
            for (job, result) in jobs.iter().zip(&results) {
                if result.is_ok() {
                    job.record.followed_by(job.revision, job.record.next_checksum).write(connection, job.player)?;
                }
            }
            Ok(())
        })?;
        for (job, result) in jobs.iter().zip(results) {
            match result {
                Err(StorageError::Unavailable(cause)) => {
                    return Err(StorageError::Unconfirmed { player: job.player, cause });
                }
                other => other?,
            }
        }
        Ok(())
    }

    /// Only one writer of files at a time, in any process.
    fn lock(&self) -> Result<File> {
        const SUFFIX: &str = "-mirror";
        let file = self.database.lock_file(SUFFIX)?;
        file.lock().map_err(failed("lock", &self.database.beside(SUFFIX)))?;
        Ok(file)
    }
}

/// History keeps an imported file's byte order mark. The game would start such a player afresh.
fn readable_by_the_game(text: Bytes) -> Bytes {
    if text.first().is_some_and(u8::is_ascii) {
        text
    } else {
        Document::parse(text.clone()).map_or(text, |document| document.to_json())
    }
}
