//! Telling that a database's file is damaged.

use rusqlite::{Connection, ErrorCode, ffi};

use crate::{Result, StorageError};

/// SQLite's words, if `result` failed because the file is damaged.
pub(super) fn damage_in<T>(result: &Result<T>) -> Option<String> {
    let Err(StorageError::Rejected(cause) | StorageError::Unavailable(cause)) = result else { return None };
    let error: &rusqlite::Error = cause.downcast_ref()?;
    let failure = error.sqlite_error()?;
    let is_damage = matches!(failure.code, ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase)
        || failure.extended_code.get() == ffi::SQLITE_IOERR_SHORT_READ;
    is_damage.then(|| error.to_string())
}

/// Reads every page, and fails as a read of the first damaged one would.
pub(super) fn verify(connection: &Connection) -> Result<()> {
    let verdict: String = connection.query_row("PRAGMA integrity_check(1)", [], |row| row.get(0))?;
    if verdict == "ok" {
        return Ok(());
    }
    let problem = verdict.lines().last().map(str::to_owned);
    Err(rusqlite::Error::SqliteFailure(ffi::Error::new(ffi::SQLITE_CORRUPT), problem).into())
}
