//! The connections to one SQLite file.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use rusqlite::{Connection, ErrorCode, OpenFlags};
use url::Url;

use super::untouched::Files;
use crate::files::{create_folder, failed, with_suffix};
use crate::{Result, StorageError, os};

/// "WYHD".
const APPLICATION_ID: i32 = 0x5759_4844;

/// Each entry takes the schema one version further.
const MIGRATIONS: [&str; 1] = [include_str!("schema.sql")];

/// Each save of a batch changes a head on a page of its own, so small pages make a quarter of the log to sync. The page
/// size counts only before the first write, and the log is checkpointed at 8 MB.
const SETTINGS: &str = "PRAGMA page_size = 1024; PRAGMA journal_mode = WAL; PRAGMA wal_autocheckpoint = 8000;
    PRAGMA journal_size_limit = 67108864; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON";

/// How long a writer waits for one in another process.
const MAX_BUSY_MILLISECONDS: i32 = 5000;

pub(super) const MAX_IDLE_READERS: usize = 8;

pub(in crate::backends) struct Database {
    pub path: PathBuf,
    /// The folder whose owner and mode new files take.
    model: PathBuf,
    pub read_only: bool,
    writer: Mutex<Option<Connection>>,
    readers: Mutex<Vec<Connection>>,
    /// Readers that take no locks, each good while the files stay as it found them.
    pub(super) lockless_readers: Mutex<Vec<(Files, Connection)>>,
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
    pub fn open(path: &Path, model: Option<&Path>, read_only: bool) -> Result<Self> {
        let path = std::path::absolute(path).map_err(failed("find", path))?;
        // SQLite keeps its log beside the file that a link leads to.
        let path = if path.is_symlink() { fs::canonicalize(&path).map_err(failed("follow", &path))? } else { path };
        let model = model.or(path.parent()).unwrap_or(&path).to_owned();
        let (writer, readers, lockless_readers) = Default::default();
        let database = Self { path, model, read_only, writer, readers, lockless_readers };
        database.read_untouched(|_| Ok(())).map_err(|error| database.with_path(error))?;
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
        let idle = self.readers.lock().pop();
        let connection = match idle {
            Some(connection) => connection,
            None if self.read_only || !self.exists()? => return self.read_untouched(read),
            None => self.connect()?,
        };
        let value = transact(&connection, "BEGIN", || Ok((read(&connection)?, false)))?;
        let mut readers = self.readers.lock();
        if readers.len() < MAX_IDLE_READERS {
            readers.push(connection);
        }
        Ok(value)
    }

    /// Runs `write` in a transaction, and commits durably.
    pub fn write<T>(&self, write: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        self.write_if(|connection| Ok((write(connection)?, true)))
    }

    /// As [`write`](Self::write), but rolls back unless `write` also answers true.
    pub fn write_if<T>(&self, write: impl FnOnce(&Connection) -> Result<(T, bool)>) -> Result<T> {
        let connection = self.writer()?;
        transact(&connection, "BEGIN IMMEDIATE", || write(&connection)).map_err(|error| self.with_path(error))
    }

    /// As [`write`](Self::write), for what a power cut may undo.
    pub fn write_unsynced(&self, write: impl FnOnce(&Connection) -> Result<()>) -> Result<()> {
        let connection = self.writer()?;
        connection.execute_batch("PRAGMA synchronous = NORMAL")?;
        let result = transact(&connection, "BEGIN IMMEDIATE", || Ok((write(&connection)?, true)));
        if connection.execute_batch("PRAGMA synchronous = FULL").is_err() {
            drop(connection);
            self.writer.lock().take();
        }
        result
    }

    /// Empties the log, which still holds the old pages that `secure_delete` has blanked in the database.
    pub fn truncate_log(&self) -> Result<()> {
        let busy: bool = self.writer()?.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))?;
        if busy { Err(StorageError::unavailable("a reader keeps SQLite's log from being emptied")) } else { Ok(()) }
    }

    pub fn close(&self) {
        self.lockless_readers.lock().clear();
        self.readers.lock().clear();
        self.writer.lock().take();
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
        let mut writer = self.writer.lock();
        if writer.is_none() {
            self.create(&self.path)?;
            *writer = Some(self.connect()?);
        }
        Ok(MutexGuard::map(writer, |writer| writer.as_mut().expect("connected above")))
    }

    /// Never opens a file that exists: closing it again would drop the locks that SQLite holds on it.
    fn create(&self, path: &Path) -> Result<()> {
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
    fn connect(&self) -> Result<Connection> {
        self.connect_and_migrate().map_err(|error| self.with_path(error))
    }

    fn connect_and_migrate(&self) -> Result<Connection> {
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

/// Commits if `work` answers true.
pub(super) fn transact<T>(connection: &Connection, begin: &str, work: impl FnOnce() -> Result<(T, bool)>) -> Result<T> {
    let execute = |sql| connection.prepare_cached(sql)?.execute([]);
    let result = execute(begin)
        .map_err(StorageError::from)
        .and_then(|_| work())
        .and_then(|(value, commit)| Ok(execute(if commit { "COMMIT" } else { "ROLLBACK" }).map(|_| value)?));
    if !connection.is_autocommit() {
        execute("ROLLBACK")?;
    }
    result
}

/// Refuses a newer schema, and another program's database.
pub(super) fn version(connection: &Connection) -> Result<usize> {
    let sql = "SELECT application_id, user_version, EXISTS (SELECT 1 FROM sqlite_schema)
        FROM pragma_application_id, pragma_user_version";
    let supported = MIGRATIONS.len() as u32;
    match connection.query_row(sql, [], |row| <(i32, u32, bool)>::try_from(row))? {
        (APPLICATION_ID, found, _) if found > supported => Err(StorageError::NewerFormat { found, supported }),
        (APPLICATION_ID, found, _) => Ok(found as usize),
        (0, 0, false) => Ok(0),
        _ => Err(StorageError::rejected("this is another program's database; give Wayhold a file of its own")),
    }
}

pub(super) fn migrate(connection: &Connection) -> Result<()> {
    transact(connection, "BEGIN IMMEDIATE", || {
        for step in &MIGRATIONS[version(connection)?..] {
            connection.execute_batch(step)?;
        }
        connection.execute_batch(super::tidy::OPTIONAL_INDEXES)?;
        connection.pragma_update(None, "application_id", APPLICATION_ID)?;
        connection.pragma_update(None, "user_version", MIGRATIONS.len() as u32)?;
        Ok(((), true))
    })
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
