//! Runs, and the lock files that prove one dead without waiting for its lease.

use std::fs::{self, File};
use std::time::Duration;

use jiff::Timestamp;
use rusqlite::{Connection, params};

use super::rows::{bytes, execute, number, query};
use super::{Database, uptime};
use crate::backend::RunRow;
use crate::{Result, RunId};

pub(super) fn lock_suffix(run: RunId) -> String {
    format!("-run-{run}")
}

pub(super) fn remove_files(database: &Database, run: RunId) {
    for suffix in [lock_suffix(run), uptime::suffix(run)] {
        _ = fs::remove_file(database.beside(&suffix));
    }
}

pub(super) fn begin(database: &Database, connection: &Connection, run: &RunRow) -> Result<()> {
    let lease = i64::try_from(run.lease.as_millis()).unwrap_or(i64::MAX);
    let now = Timestamp::now().as_millisecond();
    uptime::note(database, run.id, now);
    let values = params![run.id.0 as i64, run.name, &run.info[..], lease, now, run.ends_with_process];
    execute(connection, "INSERT OR REPLACE INTO runs VALUES (?, ?, ?, ?, ?, ?)", values).map(drop)
}

pub(super) fn renew(database: &Database, connection: &Connection, run: RunId, info: &[u8]) -> Result<bool> {
    let now = Timestamp::now().as_millisecond();
    let sql = "UPDATE runs SET info = ?, heartbeat = ? WHERE id = ?";
    let is_alive = execute(connection, sql, params![info, now, run.0 as i64])? == 1;
    if is_alive {
        uptime::note(database, run, now);
    }
    Ok(is_alive)
}

/// A run whose lock is free counts as having outstayed its lease.
pub(in crate::backends) fn all(database: &Database, connection: &Connection) -> Result<Vec<RunRow>> {
    let now = Timestamp::now().as_millisecond();
    query(connection, "SELECT id, name, info, lease, heartbeat, locks FROM runs", [], |row| {
        let id = RunId(number(row, 0)?);
        let lease = Duration::from_millis(number(row, 3)?);
        let locks = row.get(5)?;
        let heartbeat: i64 = row.get(4)?;
        let by_time_of_day = Duration::from_millis(now.saturating_sub(heartbeat).max(0) as u64);
        let mut silent_for = uptime::since(database, id, heartbeat).unwrap_or(by_time_of_day);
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
