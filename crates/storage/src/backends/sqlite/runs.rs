//! Runs, and the lock files that prove one dead without waiting for its lease.

use std::fs::File;
use std::time::Duration;

use jiff::Timestamp;
use rusqlite::{Connection, params};

use super::Database;
use super::rows::{bytes, execute, number, query};
use crate::backend::RunRow;
use crate::{Result, RunId};

pub(super) fn lock_suffix(run: RunId) -> String {
    format!("-run-{run}")
}

pub(super) fn begin(connection: &Connection, run: &RunRow) -> Result<()> {
    let lease = i64::try_from(run.lease.as_millis()).unwrap_or(i64::MAX);
    let now = Timestamp::now().as_millisecond();
    let values = params![run.id.0 as i64, run.name, &run.info[..], lease, now, run.ends_with_process];
    execute(connection, "INSERT OR REPLACE INTO runs VALUES (?, ?, ?, ?, ?, ?)", values).map(drop)
}

pub(super) fn renew(connection: &Connection, run: RunId, info: &[u8]) -> Result<bool> {
    let values = params![info, Timestamp::now().as_millisecond(), run.0 as i64];
    Ok(execute(connection, "UPDATE runs SET info = ?, heartbeat = ? WHERE id = ?", values)? == 1)
}

/// A run whose lock is free counts as having outstayed its lease.
pub(in crate::backends) fn all(database: &Database, connection: &Connection) -> Result<Vec<RunRow>> {
    let now = Timestamp::now().as_millisecond();
    query(connection, "SELECT id, name, info, lease, heartbeat, locks FROM runs", [], |row| {
        let id = RunId(number(row, 0)?);
        let lease = Duration::from_millis(number(row, 3)?);
        let locks = row.get(5)?;
        let mut silent_for = Duration::from_millis((now - row.get::<_, i64>(4)?).max(0) as u64);
        if locks && File::open(database.beside(&lock_suffix(id))).is_ok_and(|file| file.try_lock_shared().is_ok()) {
            silent_for = silent_for.max(lease + Duration::from_millis(1));
        }
        Ok(RunRow { id, name: row.get(1)?, info: bytes(row, 2)?, lease, silent_for, ends_with_process: locks })
    })
}

/// Answers whether the run is gone.
pub(super) fn end(database: &Database, connection: &Connection, run: RunId, only_if_expired: bool) -> Result<bool> {
    let spared =
        only_if_expired && all(database, connection)?.iter().any(|row| row.id == run && row.silent_for <= row.lease);
    if !spared {
        execute(connection, "DELETE FROM runs WHERE id = ?", [run.0 as i64])?;
    }
    Ok(!spared)
}
