//! Timing heartbeats by how long the machine has been up, which no step of the clock changes.
//!
//! A run's row has the time of day, which still means something after a reboot. Beside the database, a small file for
//! each run pairs that with the uptime. It is not synced, since it is only of use until the next boot.

use std::fs::{self, File};
use std::io::Write;
use std::time::Duration;

use super::Database;
use crate::{RunId, os};

pub(super) fn suffix(run: RunId) -> String {
    format!("-heartbeat-{run}")
}

/// Notes that the heartbeat which the run's row dates `time_of_day` is now. Where that fails, the time of day counts.
pub(super) fn note(database: &Database, run: RunId, time_of_day: i64) {
    let Some((boot, uptime)) = os::uptime() else { return };
    let path = database.beside(&suffix(run));
    // Every note is as long as the last, so it is written in place and a reader never finds the file empty.
    let note = format!("{boot} {time_of_day:020} {:020}", uptime.as_millis());
    if database.create(&path).is_ok() {
        _ = File::options().write(true).open(&path).and_then(|mut file| file.write_all(note.as_bytes()));
    }
}

/// How long ago the heartbeat dated `time_of_day` was, if it was noted since this boot.
pub(super) fn since(database: &Database, run: RunId, time_of_day: i64) -> Option<Duration> {
    let note = fs::read_to_string(database.beside(&suffix(run))).ok()?;
    let (boot, uptime) = os::uptime()?;
    let then = note.strip_prefix(&format!("{boot} {time_of_day:020} "))?.parse().ok()?;
    uptime.checked_sub(Duration::from_millis(then))
}
