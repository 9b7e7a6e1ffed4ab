//! Whether saves succeed.

use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;

use super::Storage;
use crate::{Result, StorageError};

/// A write that may succeed later is tried again at least once a second, so after this long it has succeeded or is
/// given up. Until then, the success of other writes does not count: on a full disk the small ones may still fit.
const FAILURE_LASTS: Duration = Duration::from_secs(2);

/// A write that was refused is not tried again. It counts for this long, unless a later one succeeds.
const REFUSAL_LASTS: Duration = Duration::from_mins(1);

/// How long a write's result stands for the next. Anybody may ask for health, so this also limits the probes.
const RESULT_LASTS: Duration = Duration::from_secs(1);

/// The shared record that is written where nothing else is. It is about the size of a compressed player.
const PROBE_KEY: &str = "wayhold.health";
const PROBE_BYTES: usize = 4096;

/// What has become of the latest writes.
#[derive(Default)]
pub(super) struct Health {
    outcomes: Mutex<Outcomes>,
    /// When the last probe began. It is held during one.
    probe: tokio::sync::Mutex<Option<Instant>>,
}

#[derive(Default)]
struct Outcomes {
    succeeded: Option<Instant>,
    /// The last failure, until writes succeed again.
    failed: Option<(Instant, StorageError)>,
}

impl Health {
    /// Notes how a write has ended. The log gets one line when writes begin to fail, and one when that is over.
    pub fn note<T>(&self, result: &Result<T>) {
        let now = Instant::now();
        let mut outcomes = self.outcomes.lock();
        match result {
            Ok(_) => {
                outcomes.succeeded = Some(now);
                if outcomes.failed.take_if(|(time, _)| now - *time >= FAILURE_LASTS).is_some() {
                    tracing::info!("saves succeed again");
                }
            }
            Err(error) => {
                if outcomes.failed.replace((now, error.clone())).is_none() {
                    tracing::warn!("saves are failing: {error}");
                }
            }
        }
    }

    /// A probe is made again even after a refusal, so its failure counts as one that may pass.
    fn note_probe(&self, result: Result<()>) -> Result<()> {
        let result =
            result.map_err(|error| if error.is_transient() { error } else { StorageError::unavailable(error) });
        self.note(&result);
        result
    }

    /// What the latest writes show, unless they are too long ago.
    fn verdict(&self) -> Option<Result<()>> {
        let outcomes = self.outcomes.lock();
        if let Some((time, error)) = &outcomes.failed {
            let is_final = !error.is_transient() && outcomes.succeeded < Some(*time);
            let lasts = if is_final { REFUSAL_LASTS } else { FAILURE_LASTS };
            return (time.elapsed() < lasts).then(|| Err(error.clone()));
        }
        outcomes.succeeded.filter(|time| time.elapsed() < RESULT_LASTS).map(|_| Ok(()))
    }
}

impl Storage {
    /// Fails unless storage answers and saves succeed. Where nothing has been written lately, it writes a small record
    /// to find out, at most once a second. A storage that is read-only need only answer.
    pub async fn health(&self) -> Result<()> {
        let health = &self.0.health;
        let answered = self.runs().await.map(drop);
        if self.options().read_only {
            return answered;
        }
        if let Err(error) = answered {
            return health.note_probe(Err(error));
        }
        let mut last_probe = health.probe.lock().await;
        if let Some(verdict) = health.verdict() {
            return verdict;
        }
        // The last probe has left no verdict, so its caller gave up on it. Another would only queue up behind it.
        if last_probe.is_some_and(|began| began.elapsed() < RESULT_LASTS) {
            return Err(StorageError::unavailable("a write has not been answered"));
        }
        *last_probe = Some(Instant::now());
        health.note_probe(self.probe().await)
    }

    async fn probe(&self) -> Result<()> {
        let read = self.record(PROBE_KEY).await?;
        // A database does not write a page that stays the same.
        let value = self.0.tokens.next().to_le_bytes().repeat(PROBE_BYTES / 8);
        // Losing the race means that another process has just written it.
        self.swap_record(PROBE_KEY, read.as_ref(), value).await.map(drop)
    }
}
