//! Giving a database a sound file again, after its own was deleted, replaced or damaged.
//!
//! The process that has the database open is the one that has confirmed saves, so its contents win. It copies them to a
//! new file, sets aside whatever is under the database's name, and renames the copy into place. Other processes then find
//! their own file gone. The note in the recovery lock tells them that the new one continues it.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use jiff::Timestamp;
use rusqlite::Connection;
use rusqlite::config::DbConfig;

use super::damage::{damage_in, verify};
use super::database::{Database, Writer};
use super::guard::{Finding, Guard};
use super::salvage;
use crate::files::{failed, has_settled, if_present, with_suffix};
use crate::os::{self, file_id};
use crate::{Result, StorageError};

const LOCK: &str = "-recovery";

/// The log and its index go first, so that they are never found beside a database that is not theirs.
const PARTS: [&str; 3] = ["-wal", "-shm", ""];

impl Database {
    /// Keeps a new connection from meeting the files half-way through another process's recovery.
    pub(super) fn wait_for_recovery(&self) -> Option<File> {
        File::open(self.beside(LOCK)).ok().filter(|lock| lock.lock_shared().is_ok())
    }

    /// SQLite takes an empty file for a new database, so nothing else would say that Disk's history has gone.
    pub(super) fn warn_if_emptied(&self) {
        while self.has_player_files
            && let Ok(file) = fs::metadata(&self.path)
            && file.len() == 0
        {
            // One that another process has just created is about to be filled. A date in the future shows nothing.
            if !file.modified().is_ok_and(|time| time.elapsed().is_ok() && !has_settled(time)) {
                let path = self.path.display();
                tracing::warn!("{path} is empty: any history and delivered ids that it held are lost");
                return;
            }
            thread::sleep(Duration::from_millis(10));
        }
    }

    /// Looks at the writer's files, and answers whether they are as they should be. If not, it recovers or fails.
    pub(super) fn inspect(&self, slot: &mut Option<Writer>) -> Result<bool> {
        let Some(writer) = slot else { return Ok(false) };
        let mut damage = writer.damage.clone();
        if damage.is_none() {
            let looked = self.is_in_place(writer);
            damage = damage_in(&looked).or(writer.damage.clone());
            if damage.is_none() && looked? {
                return Ok(true);
            }
        }
        self.recover(slot, damage).map(|()| false)
    }

    fn is_in_place(&self, writer: &mut Writer) -> Result<bool> {
        match writer.guard.look(&writer.connection)? {
            None => return Ok(true),
            Some(Finding::Moved) => return Ok(false),
            Some(Finding::Damaged(damage)) => {
                writer.damage = Some(damage);
                return Ok(false);
            }
            Some(Finding::Rewritten) => {}
        }
        // The connections that are open would answer from the pages that they remember.
        self.drop_readers();
        verify(&self.connect_with("mode=rw")?)?;
        writer.connection.execute_batch("PRAGMA shrink_memory; PRAGMA wal_checkpoint(PASSIVE)")?;
        let guard = Guard::new(&self.path)?;
        if guard.id != writer.guard.id {
            return Ok(false);
        }
        writer.guard = guard;
        tracing::warn!("{} was written by another program, and is still sound", self.path.display());
        Ok(true)
    }

    /// Leaves a sound database under this one's name, and no connection. Without `damage`, the files have only moved.
    ///
    /// If this fails the writer stays, since it may be all that is left of the database.
    pub(super) fn recover(&self, slot: &mut Option<Writer>, mut damage: Option<String>) -> Result<()> {
        self.drop_readers();
        if let Some(writer) = slot {
            writer.damage.clone_from(&damage);
            // On closing, SQLite would copy the log into the database and delete whatever has the log's name.
            writer.connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        }
        // Somebody may be about to move a folder into its place, or to mount one there.
        if !self.model.is_dir() {
            return Err(StorageError::unavailable(format!("{} has gone", self.model.display())));
        }
        let lock = self.lock_file(LOCK)?;
        lock.lock().map_err(failed("lock", &self.beside(LOCK)))?;
        if self.has_successor(slot.as_ref())? {
            *slot = None;
            return Ok(());
        }

        let copy = self.beside("-copy");
        self.start_afresh(&copy)?;
        if let (Some(writer), None) = (&mut *slot, &damage) {
            let copied = copy_whole(&writer.connection, &copy);
            damage = damage_in(&copied);
            writer.damage.clone_from(&damage);
            if damage.is_none() {
                copied.inspect_err(|_| remove(&copy))?;
                let kept = self.put_in_place(&copy, || *slot = None)?;
                let path = self.path.display();
                tracing::warn!(
                    "{path} was deleted or replaced while in use, and has been put back with every save{}. \
                     Stop Wayhold before you change it",
                    kept.map(|kept| format!("; what was in its place is kept as {}", kept.display()))
                        .unwrap_or_default()
                );
                return Ok(());
            }
        }
        self.replace_damaged(slot, &copy, &damage.unwrap_or_default()).inspect_err(|_| remove(&copy))
    }

    /// Whether the file that is there now can simply be opened.
    fn has_successor(&self, writer: Option<&Writer>) -> Result<bool> {
        let Some(found) = if_present(fs::metadata(&self.path)).map_err(failed("read", &self.path))? else {
            return Ok(writer.is_none());
        };
        let Some(writer) = writer else { return Ok(damage_in(&self.connect()).is_none()) };
        let is_noted = fs::read_to_string(self.beside(LOCK)).is_ok_and(|note| note == note_of(&found));
        // Where nothing is salvaged, it is for the operator to put a backup there.
        let is_operators = writer.damage.is_some() && !self.has_player_files;
        Ok(file_id(&found) != writer.guard.id && (is_noted || is_operators))
    }

    fn replace_damaged(&self, slot: &mut Option<Writer>, copy: &Path, damage: &str) -> Result<()> {
        // A player who was not salvaged would start afresh.
        if !self.has_player_files {
            return Err(StorageError::unavailable(format!(
                "it is damaged ({damage}); stop Wayhold, and put a backup in its place"
            )));
        }
        let mut opened = None;
        let damaged = match &*slot {
            Some(writer) => &writer.connection,
            None => opened.insert(self.connect_with("mode=rw")?),
        };
        self.start_afresh(copy)?;
        let sound = Self::open(copy, None, false)?;
        let salvaged = sound.write(|sound| salvage::copy(damaged, sound));
        sound.close();
        let put =
            salvaged.and_then(|salvaged| Ok((salvaged, self.put_in_place(copy, || (*slot, opened) = (None, None))?)));
        if let Some(writer) = slot {
            // This gives up the write lock that salvaging took.
            _ = writer.connection.execute_batch("ROLLBACK");
        }
        let (salvaged, kept) = put?;
        tracing::warn!(
            "{} was damaged ({damage}){}. The players' files are in use, with what could be salvaged: {salvaged}",
            self.path.display(),
            kept.map(|kept| format!(", and is kept as {}", kept.display())).unwrap_or_default()
        );
        Ok(())
    }

    fn start_afresh(&self, copy: &Path) -> Result<()> {
        remove(copy);
        self.create(copy)
    }

    /// Renames `copy` to the database's name, and gives the new name of the file that had it.
    fn put_in_place(&self, copy: &Path, mut disconnect: impl FnMut()) -> Result<Option<PathBuf>> {
        let kept = self.beside(&format!(".kept-{:.3}", Timestamp::now()).replace(':', "-"));
        let mut steps = || {
            let file = File::options().write(true).open(copy)?;
            file.sync_all()?;
            fs::write(self.beside(LOCK), note_of(&file.metadata()?))?;
            drop(file);
            // Windows renames no open database. Elsewhere the old one stays locked until nobody can confirm a save in it.
            if cfg!(windows) {
                disconnect();
            }
            for part in PARTS {
                if_present(fs::rename(self.beside(part), with_suffix(&kept, part)))?;
            }
            fs::rename(copy, &self.path)?;
            os::sync_folder(self.path.parent().unwrap_or(&self.path))
        };
        steps().map_err(failed("replace", &self.path))?;
        disconnect();
        if kept.exists() {
            return Ok(Some(kept));
        }
        // A log without its database is of no use, and holds players' data.
        remove(&kept);
        Ok(None)
    }
}

fn copy_whole(connection: &Connection, to: &Path) -> Result<()> {
    let to = to.to_str().ok_or_else(|| StorageError::unavailable("SQLite cannot copy to a path that is not UTF-8"))?;
    Ok(connection.execute("VACUUM INTO ?", [to]).map(drop)?)
}

/// Tells one file from every other. File systems give a deleted file's number to the next.
fn note_of(file: &fs::Metadata) -> String {
    format!("{:?} {:?}", file_id(file), file.created().ok())
}

fn remove(database: &Path) {
    for part in PARTS {
        _ = fs::remove_file(with_suffix(database, part));
    }
}
