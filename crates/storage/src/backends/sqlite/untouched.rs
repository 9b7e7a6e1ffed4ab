//! Reading a database without creating or changing a file, which `mode=ro` alone does not promise.

use std::cell::OnceCell;
use std::fs;

use rusqlite::Connection;
use rusqlite::config::DbConfig;

use super::database::{Database, Files};
use super::rows::transact;
use super::schema::{migrate, version};
use super::turns::MAX_READERS;
use crate::files::{failed, has_settled, if_present};
use crate::{Result, os};

const LOG_HEADER_BYTES: u64 = 32;

impl Database {
    /// Where the players have files of their own, a damaged database reads as empty, so that those are used.
    pub(super) fn read_or_do_without<T>(&self, read: impl Fn(&Connection) -> Result<T>) -> Result<T> {
        let damaged = self.known_damage.lock().as_ref().map(|(files, _)| *files);
        if damaged.is_some() {
            if damaged == Some(self.files()?) {
                return read_empty(read);
            }
            self.known_damage.lock().take();
        }
        let result = self.read_untouched(&read);
        let Some(damage) = self.recoverable_damage(&result) else { return result };
        if self.known_damage.lock().replace((self.files()?, damage.clone())).is_none() {
            tracing::warn!(
                "{} is damaged ({damage}), so this shows the players' files alone, with no history or inbox. \
                 `wayhold check --history --repair` salvages what can be read",
                self.path.display()
            );
        }
        read_empty(read)
    }

    pub(super) fn read_untouched<T>(&self, read: impl Fn(&Connection) -> Result<T>) -> Result<T> {
        loop {
            let before = self.files()?;
            let result = self.read_as_found(before, &read);
            // Only a reader of the index takes locks. Any other goes round again if a writer came meanwhile.
            if (result.is_ok() && before.has_log && before.has_index) || self.files()? == before {
                return result;
            }
        }
    }

    fn files(&self) -> Result<Files> {
        let database = if_present(fs::metadata(&self.path)).map_err(failed("read", &self.path))?;
        Ok(Files {
            database: database.map(|metadata| (metadata.len(), metadata.modified().ok())),
            // A reader that cannot write the index never gets past a log that ends after its header.
            has_log: fs::metadata(self.beside("-wal")).is_ok_and(|log| log.len() != LOG_HEADER_BYTES),
            has_index: self.beside("-shm").exists(),
        })
    }

    fn read_as_found<T>(&self, files: Files, read: impl Fn(&Connection) -> Result<T>) -> Result<T> {
        let Some((_, modified)) = files.database else { return read_empty(read) };
        // Connecting outweighs a read, so a connection is kept where any change to the file would show.
        let may_be_kept = self.read_only && !files.has_log && modified.is_some_and(has_settled);
        let kept = self.lockless_readers.lock().pop().filter(|(found, _)| *found == files);
        let (is_new, connection) = match kept {
            Some((_, connection)) => (false, connection),
            None => (true, self.connect_untouched(files)?),
        };
        let value = transact(&connection, "BEGIN", || {
            let is_empty = is_new && version(&connection)? == 0;
            Ok((if is_empty { None } else { Some(read(&connection)?) }, false))
        })?;
        let Some(value) = value else { return read_empty(read) };
        let mut idle = self.lockless_readers.lock();
        if may_be_kept && idle.len() < MAX_READERS {
            idle.push((files, connection));
        }
        Ok(value)
    }

    fn connect_untouched(&self, files: Files) -> Result<Connection> {
        match (files.has_log, files.has_index) {
            (true, true) => self.connect_with("mode=ro&readonly_shm=1"),
            // The file is all there is, and no lock is needed.
            (false, _) => self.connect_with("mode=ro&immutable=1"),
            // A log without its index, as in a copy. An exclusive connection builds the index in memory.
            (true, false) => {
                let connection = self.connect_with(&format!("mode=ro&vfs={}", os::SQLITE_WITHOUT_LOCKS))?;
                connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
                connection.execute_batch("PRAGMA locking_mode = EXCLUSIVE")?;
                Ok(connection)
            }
        }
    }
}

fn read_empty<T>(read: impl Fn(&Connection) -> Result<T>) -> Result<T> {
    thread_local!(static EMPTY: OnceCell<Connection> = const { OnceCell::new() });
    EMPTY.with(|empty| {
        if empty.get().is_none() {
            let connection = Connection::open_in_memory()?;
            migrate(&connection)?;
            let _ = empty.set(connection);
        }
        read(empty.get().expect("set above"))
    })
}
