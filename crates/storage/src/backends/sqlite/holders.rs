//! Keeping a second process from starting a new database while a live one still has the deleted one open.
//!
//! What was deleted exists only in the processes that hold it. Each of those shares a lock on the folder around
//! `.wayhold`, which outlasts a deletion of that, and has a thread that puts the files back. A newcomer who finds a file
//! missing and the folder locked waits for this. Where a folder cannot be locked, as on Windows, nobody waits.

use std::fs::{self, File, TryLockError};
use std::sync::{Arc, Weak};
use std::thread;
use std::time::{Duration, Instant};

use super::Database;
use crate::{Result, StorageError};

/// How often an idle process looks at its files.
const LOOK_EVERY: Duration = Duration::from_millis(250);

/// How long a newcomer waits for the files to be put back.
const LONGEST_WAIT: Duration = Duration::from_secs(3);
const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// A newcomer's test of the lock is over within this many polls. What lasts longer is another program's lock.
const MAX_POLLS_TO_HOLD: usize = 10;

impl Database {
    /// Shows that this process has the database open, until the result is dropped.
    pub(super) fn hold(&self) -> Option<File> {
        let folder = self.folder_to_lock()?;
        for _ in 0..MAX_POLLS_TO_HOLD {
            match folder.try_lock_shared() {
                Ok(()) => return Some(folder),
                Err(TryLockError::WouldBlock) => thread::sleep(POLL_INTERVAL),
                Err(TryLockError::Error(_)) => break,
            }
        }
        None
    }

    /// Returns once the files are all there, or nobody holds those that are missing. The caller must hold none.
    pub(super) fn wait_for_holders(&self) -> Result<()> {
        let started = Instant::now();
        while !self.has_every_file() && self.is_held() {
            if started.elapsed() > LONGEST_WAIT {
                return Err(StorageError::unavailable(
                    "it or its log was deleted while another Wayhold process has it open, and that process has not \
                     put it back yet; see its log, and try again",
                ));
            }
            thread::sleep(POLL_INTERVAL);
        }
        Ok(())
    }

    /// SQLite keeps the log and its index for as long as anybody is connected.
    fn has_every_file(&self) -> bool {
        fs::metadata(&self.path).is_ok_and(|file| file.len() > 0)
            && ["-wal", "-shm"].iter().all(|part| self.beside(part).exists())
    }

    /// An exclusive lock is no holder's: it is another newcomer's test, or another program's.
    fn is_held(&self) -> bool {
        self.folder_to_lock().is_some_and(|folder| {
            matches!(folder.try_lock(), Err(TryLockError::WouldBlock)) && folder.try_lock_shared().is_ok()
        })
    }

    fn folder_to_lock(&self) -> Option<File> {
        File::open(self.outer_folder.as_ref()?).ok()
    }
}

/// Starts the thread that puts the files back while nothing is written. It ends with `database`.
pub(super) fn look_after(database: &Arc<Database>) {
    if database.read_only {
        return;
    }
    let weak = Arc::downgrade(database);
    if let Err(error) = thread::Builder::new().name("wayhold-files".into()).spawn(move || keep_looking(&weak)) {
        tracing::warn!("a loss of {} will be noticed only at the next write: {error}", database.path.display());
    }
}

fn keep_looking(database: &Weak<Database>) {
    let mut was_in_doubt = false;
    let mut has_warned = false;
    loop {
        thread::sleep(LOOK_EVERY);
        let Some(database) = database.upgrade() else { return };
        let is_in_doubt = database.is_in_doubt();
        has_warned &= is_in_doubt;
        // Waiting for a second look lets an `rm -r` finish.
        if is_in_doubt
            && was_in_doubt
            && let Err(error) = database.put_right()
            && !has_warned
        {
            tracing::warn!("the database cannot be put back yet: {error}");
            has_warned = true;
        }
        was_in_doubt = is_in_doubt;
    }
}
