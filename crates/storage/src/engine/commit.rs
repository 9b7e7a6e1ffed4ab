//! Group commit, and finding out what became of a write.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use tokio::time::{sleep, timeout};
use uuid::Uuid;

use super::Storage;
use crate::backend::{Depth, MAX_BATCH, MAX_BATCH_BYTES, Write};
use crate::batch::{Job, Work};
use crate::format::Draft;
use crate::{Result, Revision, RevisionInfo, StorageError};

const FIRST_RETRY: Duration = Duration::from_millis(10);
const LONGEST_RETRY: Duration = Duration::from_millis(500);

/// How often a batch is sent again at once when it lost a race that left no trace, such as a deadlock.
const MAX_FRUITLESS_ROUNDS: u32 = 8;

/// Each request is a group of writes that stand or fall together. The answer is whether they stand.
#[derive(Clone, Copy)]
pub(super) struct Commits;

impl Work for Commits {
    type Context = Storage;
    type Request = Vec<Arc<Write>>;
    type Answer = bool;

    fn gather(queue: &mut VecDeque<Job<Self>>) -> Vec<Job<Self>> {
        let mut jobs = Vec::new();
        let mut later = Vec::new();
        let mut players = BTreeSet::new();
        let mut bytes = 0;
        while let Some(job) = queue.pop_front() {
            let size: usize = job.0.iter().map(|write| write.size()).sum();
            if !jobs.is_empty() && (players.len() + job.0.len() > MAX_BATCH || bytes + size > MAX_BATCH_BYTES) {
                queue.push_front(job);
                break;
            }
            if job.0.iter().any(|write| players.contains(&write.player)) {
                later.push(job);
            } else {
                players.extend(job.0.iter().map(|write| write.player));
                bytes += size;
                jobs.push(job);
            }
        }
        for job in later.into_iter().rev() {
            queue.push_front(job);
        }
        jobs
    }

    async fn perform(&self, storage: &Storage, jobs: Vec<Job<Self>>) {
        let mut batches = vec![jobs];
        let mut fruitless = 0;
        while let Some(mut jobs) = batches.pop() {
            let mut writes: Vec<_> = jobs.iter().flat_map(|job| job.0.iter().cloned()).collect();
            writes.sort_unstable_by_key(|write| write.player);
            let answer = match storage.answered(storage.0.backend.commit(&writes)).await {
                Ok(true) => Ok(true),
                Ok(false) => match stale_players(storage, &writes).await {
                    Ok(stale) if stale.is_empty() && fruitless == MAX_FRUITLESS_ROUNDS => {
                        Err(StorageError::unavailable("the database keeps aborting the commit"))
                    }
                    Ok(stale) => {
                        fruitless += u32::from(stale.is_empty());
                        for (_, sender) in
                            jobs.extract_if(.., |job| job.0.iter().any(|write| stale.contains(&write.player)))
                        {
                            let _ = sender.send(Ok(false));
                        }
                        batches.extend((!jobs.is_empty()).then_some(jobs));
                        continue;
                    }
                    Err(error) => Err(error),
                },
                // A failure that is about one player must not fail the others.
                Err(error) if !matches!(error, StorageError::Unavailable(_)) && jobs.len() > 1 => {
                    batches.extend([jobs.split_off(jobs.len() / 2), jobs]);
                    continue;
                }
                Err(error) => Err(error),
            };
            storage.0.health.note(&answer);
            for (_, sender) in jobs {
                let _ = sender.send(answer.clone());
            }
        }
    }
}

async fn stale_players(storage: &Storage, writes: &[Arc<Write>]) -> Result<BTreeSet<Uuid>> {
    let players: Vec<_> = writes.iter().map(|write| write.player).collect();
    let heads = storage.read_many(&players, Depth::Head).await?;
    let pairs = writes.iter().zip(heads);
    let stale = pairs.filter(|(write, stored)| stored.head.as_ref().map(|head| head.stamp) != write.expected);
    Ok(stale.map(|(write, _)| write.player).collect())
}

impl Storage {
    /// Commits `writes` together, retrying through any outage, and answers whether they are stored. False means that
    /// somebody else wrote one of these players first.
    pub(crate) async fn settle(&self, writes: &[Arc<Write>], on_failure: impl FnMut(&StorageError)) -> Result<bool> {
        // A commit whose answer was lost may still be on its way, so reading cannot settle it. Sending it again does:
        // afterwards the expected stamp is gone either way, and only then does reading tell whose write took it.
        let attempt =
            || async { Ok(self.0.commits.call(self, writes.to_vec()).await? || self.went_through(writes).await?) };
        let stored = self.persist(attempt, on_failure).await?;
        if stored {
            for write in writes {
                self.written(write.player).notify_waiters();
                self.0.upkeep.note_written(write.player);
            }
        }
        Ok(stored)
    }

    /// As [`settle`](Self::settle), for a caller who has a better way to tell whether false means "stored already".
    pub(crate) async fn send(&self, write: &Arc<Write>) -> Result<bool> {
        let stored = self.persist(|| self.0.commits.call(self, vec![write.clone()]), |_| ()).await?;
        self.written(write.player).notify_waiters();
        Ok(stored)
    }

    /// As [`settle`](Self::settle), for a caller who holds no lease and so can give up.
    pub(super) async fn commit<const N: usize>(&self, drafts: [Draft; N]) -> Result<bool> {
        self.commit_writes(&drafts.map(|draft| draft.finish().0)).await
    }

    pub(super) async fn commit_writes(&self, writes: &[Arc<Write>]) -> Result<bool> {
        let mut cause = None;
        let settled = self.settle(writes, |error| cause = Some(error.clone()));
        timeout(self.options().timeout, settled).await.unwrap_or_else(|_| {
            let cause = match cause {
                Some(StorageError::Unavailable(cause) | StorageError::Unconfirmed { cause, .. }) => cause,
                _ => Box::<dyn std::error::Error + Send + Sync>::from("no answer in time").into(),
            };
            Err(StorageError::Unconfirmed { player: writes[0].player, cause })
        })
    }

    /// Repeats `attempt` until it succeeds or fails for good.
    pub(crate) async fn persist<T, F: Future<Output = Result<T>>>(
        &self,
        mut attempt: impl FnMut() -> F,
        mut on_failure: impl FnMut(&StorageError),
    ) -> Result<T> {
        let mut delay = FIRST_RETRY;
        loop {
            self.check_writable()?;
            match attempt().await {
                Err(error) if error.is_transient() => on_failure(&error),
                result => return result,
            }
            sleep(delay).await;
            delay = LONGEST_RETRY.min(delay * 2);
        }
    }

    async fn went_through(&self, writes: &[Arc<Write>]) -> Result<bool> {
        for write in writes {
            if self.head_state(write.player).await?.stamp == Some(write.head.stamp) {
                return Ok(true);
            }
            if let Some(row) = write.revisions.last() {
                let tag = RevisionInfo::from_row(write.player, row)?.tag;
                if self.tagged(write.player, row.number, tag).await? == Some(row.number) {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// The last revision, numbered `from` or higher, that carries `tag`.
    pub(crate) async fn tagged(&self, player: Uuid, from: Revision, tag: u64) -> Result<Option<Revision>> {
        let history = self.timeline(player, from).await?;
        Ok(history.iter().filter(|info| info.tag == tag).map(|info| info.revision).max())
    }
}
