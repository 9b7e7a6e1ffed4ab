//! Brings the files of online players up to date now and then, slowly enough that their saves do not notice.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;

use super::mirror::{CATCH_UP_CHUNK, Mirror};
use crate::Result;
use crate::backends::sqlite::blocking;

const REFRESH_EVERY: Duration = Duration::from_secs(45);

/// Writing files as fast as possible takes every core and the drive, and saves then queue up behind it.
const TIME_FOR_EACH_FILE: Duration = Duration::from_millis(1);

/// So that a file never trails its player by a minute, more files than fit in this time are written faster.
const LONGEST_REFRESH: Duration = Duration::from_secs(10);

#[derive(Default)]
pub(super) struct Refresh {
    /// When the last one began. `None` until this process has a run.
    last: Mutex<Option<Instant>>,
    stopped: CancellationToken,
}

impl Refresh {
    /// Starts the time until the first.
    pub fn note_run(&self) {
        self.last.lock().get_or_insert_with(Instant::now);
    }

    pub fn start_if_due(&self, mirror: &Arc<Mirror>) {
        let mut last = self.last.lock();
        if last.is_some_and(|last| last.elapsed() < REFRESH_EVERY) {
            return;
        }
        *last = Some(Instant::now());
        let mirror = mirror.clone();
        tokio::spawn(self.stopped.clone().run_until_cancelled_owned(async { warn_if_behind(refresh(mirror).await) }));
    }

    /// Ends one that is under way, and tells whether this process has had a run, whose players' files may be behind.
    pub fn stop(&self) -> bool {
        self.stopped.cancel();
        self.last.lock().is_some()
    }
}

/// A file that fails does not stop the others.
async fn refresh(mirror: Arc<Mirror>) -> Result<()> {
    let started = Instant::now();
    let reader = mirror.clone();
    let behind = blocking(move || reader.behind()).await?;
    let time_for_each = TIME_FOR_EACH_FILE.min(LONGEST_REFRESH / behind.len().max(1) as u32);
    let mut due = started;
    let mut result = Ok(());
    for players in behind.chunks(CATCH_UP_CHUNK) {
        sleep_until(due).await;
        due += time_for_each * players.len() as u32;
        let mirror = mirror.clone();
        let players = players.to_vec();
        result = result.and(blocking(move || mirror.catch_up_with(&players)).await);
    }
    result
}

pub(super) fn warn_if_behind(caught_up: Result<()>) {
    if let Err(error) = caught_up {
        tracing::warn!(%error, "player files are behind; the database has every save");
    }
}
