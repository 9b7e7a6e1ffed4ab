//! The connections to one SQLite file.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OpenFlags};
use url::Url;

use super::damage::{damage_in, verify};
use super::guard::Guard;
use super::rows::transact;
use super::schema::{MIGRATIONS, migrate, version};
use super::turns::{MAX_READERS, Turns};
use crate::files::{create_folder, failed, if_present, with_suffix};
use crate::os::{FileId, file_id};
use crate::{Result, StorageError, os};

/// Each save of a batch changes a head on a page of its own, so small pages make a quarter of the log to sync. The page
/// size counts only before the first write, and the log is checkpointed at 8 MB.
const SETTINGS: &str = "PRAGMA page_size = 1024; PRAGMA journal_mode = WAL; PRAGMA wal_autocheckpoint = 8000;
    PRAGMA journal_size_limit = 67108864; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON";

/// SQLite empties a reader's cache at every commit, so a large one is of little use. It is filled again on whichever thread
/// reads next, and the C allocator then keeps that much memory for each of those threads.
const READER_SETTINGS: &str = "PRAGMA cache_size = 128";

/// How long a writer waits for one in another process.
const MAX_BUSY_MILLISECONDS: i32 = 5000;

pub(in crate::backends) struct Database {
    pub path: PathBuf,
    /// The folder whose owner and mode new files take.
    pub(super) model: PathBuf,
    /// The folder around `.wayhold`. Plain SQLite has none, since its folder may hold other databases too.
    pub(super) outer_folder: Option<PathBuf>,
    /// Whether each player is also in a file of their own, so that a damaged database can be done without.
    pub(super) has_player_files: bool,
    pub read_only: bool,
    turns: Turns,
    readers: Mutex<Readers>,
    writer: Mutex<Option<Writer>>,
    /// Readers that take no locks, each good while the files stay as it found them.
    pub(super) lockless_readers: Mutex<Vec<(Files, Connection)>>,
    /// Damage that a read-only database has met. It counts for as long as the files stay as they were.
    pub(super) known_damage: Mutex<Option<(Files, String)>>,
}

/// The connection that writes. It is opened first and closed last, so it has the file that the others read.
pub(super) struct Writer {
    /// This comes first, so that it is dropped before closing the connection deletes the log.
    _hold: Option<File>,
    pub guard: Guard,
    pub connection: Connection,
    /// Once this is set, nothing more is written through it.
    pub damage: Option<String>,
}

/// What can be seen of a database from outside.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Files {
    /// Its length and time, if there is one.
    pub database: Option<(u64, Option<SystemTime>)>,
    pub has_log: bool,
    pub has_index: bool,
}

#[derive(Default)]
struct Readers {
    /// The writer's file. `None` while there is no writer, or its file is in doubt.
    file: Option<FileId>,
    idle: Vec<Connection>,
}

impl From<rusqlite::Error> for StorageError {
    fn from(error: rusqlite::Error) -> Self {
        use ErrorCode::{ConstraintViolation, DatabaseCorrupt, NotADatabase, ReadOnly, TooBig};
        match error.sqlite_error_code() {
            None | Some(ConstraintViolation | DatabaseCorrupt | NotADatabase | ReadOnly | TooBig) => {
                Self::rejected(error)
            }
            Some(_) => Self::unavailable(error),
        }
    }
}

impl Database {
    /// Checks the file if there is one. Otherwise it reads as empty until the first write creates it.
    ///
    /// `players` is the folder of the players' own files, if they have any.
    pub fn open(path: &Path, players: Option<&Path>, read_only: bool) -> Result<Self> {
        let path = std::path::absolute(path).map_err(failed("find", path))?;
        let outer_folder = players.and(path.ancestors().nth(2)).map(Path::to_owned);
        // SQLite keeps its log beside the file that a link leads to.
        let path = if path.is_symlink() { fs::canonicalize(&path).map_err(failed("follow", &path))? } else { path };
        let database = Self {
            model: players.or(path.parent()).unwrap_or(&path).to_owned(),
            path,
            outer_folder,
            has_player_files: players.is_some(),
            read_only,
            writer: Mutex::default(),
            turns: Turns::default(),
            readers: Mutex::default(),
            lockless_readers: Mutex::default(),
            known_damage: Mutex::default(),
        };
        database.wait_for_holders().map_err(|error| database.with_path(error))?;
        database.warn_if_emptied();
        let checked = database.read_untouched(|_| Ok(()));
        // The first read deals with damage.
        if database.recoverable_damage(&checked).is_none() {
            checked.map_err(|error| database.with_path(error))?;
        }
        Ok(database)
    }

    /// Adds the database's path to an error, since SQLite's own messages name no file.
    fn with_path(&self, error: StorageError) -> StorageError {
        let path = self.path.display();
        match error {
            StorageError::Rejected(cause) => StorageError::rejected(format!("{path}: {cause}")),
            StorageError::Unavailable(cause) => StorageError::unavailable(format!("{path}: {cause}")),
            other => other,
        }
    }

    /// Runs `read` on one snapshot. It may be run again.
    pub fn read<T>(&self, read: impl Fn(&Connection) -> Result<T>) -> Result<T> {
        let _turn = self.turns.take();
        if self.read_only {
            return self.read_or_do_without(read);
        }
        let Some((file, connection)) = self.reader()? else { return self.read_untouched(read) };
        let result = self.read_with(file, connection, &read);
        let Some(damage) = self.recoverable_damage(&result) else { return result };
        let mut slot = self.writer.lock();
        // Another thread may have met the same damage first.
        if slot.as_ref().is_some_and(|writer| writer.guard.id == file) {
            self.recover(&mut slot, Some(damage)).map_err(|error| self.with_path(error))?;
        }
        drop(slot);
        let Some((file, connection)) = self.reader()? else { return self.read_untouched(read) };
        self.read_with(file, connection, read)
    }

    /// The damage that `result` shows, if the players' files can stand in for the database. Without them it is the only
    /// copy, and damage stays an error.
    pub(super) fn recoverable_damage<T>(&self, result: &Result<T>) -> Option<String> {
        if self.has_player_files { damage_in(result) } else { None }
    }

    /// A connection to the writer's file, if there is a database.
    fn reader(&self) -> Result<Option<(FileId, Connection)>> {
        let found = if_present(fs::metadata(&self.path)).map_err(failed("read", &self.path))?;
        if found.is_none() && self.writer.lock().is_none() {
            return Ok(None);
        }
        // SQLite takes an empty file for a new database, and deletes its log.
        let found = found.filter(|found| found.len() > 0).map(|found| file_id(&found));
        let mut readers = self.readers.lock();
        let file = readers.file.filter(|file| Some(*file) == found);
        let idle = if file.is_some() { readers.idle.pop() } else { None };
        drop(readers);
        let file = match file {
            Some(file) => file,
            None => self.sound_writer()?.as_ref().expect("it is connected").guard.id,
        };
        let connection = match idle {
            Some(connection) => connection,
            None => {
                let _recovery = self.wait_for_recovery();
                let connection = self.connect_with("mode=rw")?;
                // Whichever connection closes last makes a checkpoint, and only the writer has the settings for that.
                connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
                connection.execute_batch(READER_SETTINGS)?;
                connection
            }
        };
        Ok(Some((file, connection)))
    }

    fn read_with<T>(&self, file: FileId, connection: Connection, read: impl Fn(&Connection) -> Result<T>) -> Result<T> {
        let value = transact(&connection, "BEGIN", || Ok((read(&connection)?, false)))?;
        let mut readers = self.readers.lock();
        if readers.file == Some(file) && readers.idle.len() < MAX_READERS {
            readers.idle.push(connection);
        }
        Ok(value)
    }

    pub(super) fn drop_readers(&self) {
        *self.readers.lock() = Readers::default();
    }

    /// What is wrong with the file: what reads have met so far, or with `thorough` whatever a read of all of it finds.
    pub fn damage(&self, thorough: bool) -> Result<Option<String>> {
        let look = |connection: &Connection| if thorough { verify(connection) } else { Ok(()) };
        let reader = if self.read_only { None } else { self.reader()? };
        let result = match reader {
            Some((file, connection)) => self.read_with(file, connection, look),
            None => self.read_untouched(look),
        };
        let known = self.known_damage.lock().as_ref().map(|(_, damage)| damage.clone());
        match damage_in(&result).or(known) {
            Some(damage) => Ok(Some(format!("{} is damaged ({damage})", self.path.display()))),
            None => result.map(|()| None),
        }
    }

    /// Replaces the file by what can be read of it, if it is damaged.
    pub fn salvage(&self) -> Result<()> {
        self.read(verify)
    }

    /// Runs `write` in a transaction, and commits durably.
    pub fn write<T>(&self, write: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        self.write_if(|connection| Ok((write(connection)?, true)))
    }

    /// As [`write`](Self::write), but rolls back unless `write` also answers true.
    pub fn write_if<T>(&self, write: impl FnOnce(&Connection) -> Result<(T, bool)>) -> Result<T> {
        self.with_writer(|writer| transact(writer, "BEGIN IMMEDIATE", || write(writer)))
    }

    /// As [`write`](Self::write), for what a power cut may undo.
    pub fn write_unsynced(&self, write: impl FnOnce(&Connection) -> Result<()>) -> Result<()> {
        let mut slot = self.sound_writer()?;
        let connection = &slot.as_ref().expect("it is connected").connection;
        connection.execute_batch("PRAGMA synchronous = NORMAL")?;
        let result = transact(connection, "BEGIN IMMEDIATE", || Ok((write(connection)?, true)));
        if connection.execute_batch("PRAGMA synchronous = FULL").is_err() {
            self.drop_readers();
            slot.take();
        }
        result
    }

    /// Gives the result of `work` only if the database's files are still in place afterwards.
    fn with_writer<T>(&self, work: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        let mut slot = self.sound_writer()?;
        let writer = slot.as_mut().expect("it is connected");
        let result = work(&writer.connection);
        if self.has_player_files {
            writer.damage = damage_in(&result);
        }
        let result = match self.inspect(&mut slot) {
            Ok(true) => result,
            // The new file may have this write or not. Sending it again settles that.
            Ok(false) => Err(StorageError::unavailable("the file has just been replaced")),
            Err(StorageError::Rejected(cause)) => Err(StorageError::Unavailable(cause)),
            Err(error) => Err(error),
        };
        result.map_err(|error| self.with_path(error))
    }

    /// Empties the log, which still holds the old pages that `secure_delete` has blanked in the database.
    pub fn truncate_log(&self) -> Result<()> {
        let busy: bool = self.writer()?.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))?;
        if busy { Err(StorageError::unavailable("a reader keeps SQLite's log from being emptied")) } else { Ok(()) }
    }

    pub fn close(&self) {
        self.lockless_readers.lock().clear();
        let mut slot = self.writer.lock();
        // A file that has been deleted goes for good with its last connection.
        if let Err(error) = self.inspect(&mut slot) {
            tracing::warn!("{}", self.with_path(error));
        }
        self.drop_readers();
        slot.take();
    }

    /// Whether something has happened to the files of an idle writer. One that is at work looks for itself.
    pub(super) fn is_in_doubt(&self) -> bool {
        let Some(mut slot) = self.writer.try_lock() else { return false };
        slot.as_mut().is_some_and(|writer| !matches!(writer.guard.look(&writer.connection), Ok(None)))
    }

    /// Recovers from whatever has happened to the writer's files. It never opens a database that was closed.
    pub(super) fn put_right(&self) -> Result<()> {
        let mut slot = self.writer.lock();
        if slot.is_none() { Ok(()) } else { self.make_sound(&mut slot) }
    }

    /// Opens a file beside the database, to lock it.
    pub fn lock_file(&self, suffix: &str) -> Result<File> {
        let path = self.beside(suffix);
        self.create(&path)?;
        os::open_to_lock(&path).map_err(failed("open", &path))
    }

    pub fn beside(&self, suffix: &str) -> PathBuf {
        with_suffix(&self.path, suffix)
    }

    pub fn exists(&self) -> Result<bool> {
        self.path.try_exists().map_err(failed("find", &self.path))
    }

    pub fn writer(&self) -> Result<MappedMutexGuard<'_, Connection>> {
        Ok(MutexGuard::map(self.sound_writer()?, |slot| &mut slot.as_mut().expect("it is connected").connection))
    }

    /// The writer, connected to files that are in place. It is never `None`.
    fn sound_writer(&self) -> Result<MutexGuard<'_, Option<Writer>>> {
        let mut slot = self.writer.lock();
        self.make_sound(&mut slot)?;
        Ok(slot)
    }

    fn make_sound(&self, slot: &mut Option<Writer>) -> Result<()> {
        let mut prepare = || {
            if self.inspect(slot)? {
                return Ok(());
            }
            let mut writer = self.new_writer();
            if let Some(damage) = self.recoverable_damage(&writer) {
                self.recover(slot, Some(damage))?;
                writer = self.new_writer();
            }
            writer.map(|writer| *slot = Some(writer))
        };
        prepare().map_err(|error| self.with_path(error))?;
        self.readers.lock().file = slot.as_ref().map(|writer| writer.guard.id);
        Ok(())
    }

    fn new_writer(&self) -> Result<Writer> {
        self.wait_for_holders()?;
        let _recovery = self.wait_for_recovery();
        self.create(&self.path)?;
        let before = fs::metadata(&self.path).map_err(failed("read", &self.path))?;
        let connection = self.connect()?;
        // The log appears with the first read after the settings.
        version(&connection)?;
        let guard = Guard::new(&self.path)?;
        if guard.id != file_id(&before) {
            // The connection may be to either file.
            return Err(StorageError::unavailable("the file was replaced while it was being opened"));
        }
        Ok(Writer { _hold: self.hold(), guard, connection, damage: None })
    }

    /// Never opens a file that exists: closing it again would drop the locks that SQLite holds on it.
    pub(super) fn create(&self, path: &Path) -> Result<()> {
        if self.read_only {
            return Err(StorageError::ReadOnly);
        }
        static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
        let _alone = ONE_AT_A_TIME.lock();
        let create = || {
            let model = create_folder(&self.model)?;
            let folder = path.parent().unwrap_or(path);
            if !folder.exists() {
                create_folder(folder)?;
                os::take_after(folder, &model);
            }
            match File::create_new(path) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => return Ok(()),
                created => drop(created?),
            }
            os::take_after(path, &model);
            os::sync_folder(folder)
        };
        // Waiting cures a full disk, but not a folder that this user may not write to.
        let refused = |error: io::Error| match error.kind() {
            io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem => {
                StorageError::rejected(format!("cannot create {}: {error}", path.display()))
            }
            _ => failed("create", path)(error),
        };
        if path.exists() { Ok(()) } else { create().map_err(refused) }
    }

    /// A connection for reading and writing, to a database that has the present schema.
    pub(super) fn connect(&self) -> Result<Connection> {
        let connection = self.connect_with("mode=rw")?;
        let version = version(&connection)?;
        // Changing the journal mode does not wait for other connections by itself.
        let mut attempts = 0;
        while let Err(error) = connection.execute_batch(SETTINGS) {
            attempts += 1;
            if error.sqlite_error_code() != Some(ErrorCode::DatabaseBusy) || !wait_while_busy(attempts * 10) {
                return Err(error.into());
            }
        }
        if version < MIGRATIONS.len() {
            migrate(&connection)?;
        }
        Ok(connection)
    }

    pub(super) fn connect_with(&self, query: &str) -> Result<Connection> {
        let not_a_path =
            |()| StorageError::Invalid(format!("{} is not a path that SQLite can open", self.path.display()));
        let url = Url::from_file_path(&self.path).map_err(not_a_path)?;
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_URI | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let mut connection = Connection::open_with_flags(uri(&url, query), flags)?;
        connection.busy_handler(Some(wait_while_busy))?;
        connection.set_prepared_statement_cache_capacity(64);
        Ok(connection)
    }
}

/// SQLite refuses a URI with a host, which is how a URL writes Windows' `\\host\share`. It takes `//host/share` as a path.
fn uri(file: &Url, query: &str) -> String {
    match file.host_str() {
        Some(host) => format!("file:////{host}{}?{query}", file.path()),
        None => format!("{file}?{query}"),
    }
}

/// SQLite's own handler backs off to 100 ms, and would then never find the gap between a busy server's commits.
fn wait_while_busy(attempts: i32) -> bool {
    std::thread::sleep(Duration::from_millis(1));
    attempts < MAX_BUSY_MILLISECONDS
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    /// On Unix `//tmp/file` is `/tmp/file`, so the first folder of a path can stand for the host of a share.
    #[test]
    fn sqlite_takes_the_host_of_a_share_as_the_start_of_its_path() {
        let folder = tempfile::tempdir_in("/tmp").unwrap();
        let path = folder.path().join("my players.db");
        let share = Url::parse(&format!("file:/{}", path.display())).unwrap();
        assert_eq!(share.host_str(), Some("tmp"));
        assert!(Connection::open(share.as_str()).is_err());
        Connection::open(uri(&share, "mode=rwc")).unwrap().execute_batch("CREATE TABLE t (c)").unwrap();
        assert!(path.is_file());
    }
}
