//! A run's background work: renewing its lease, doubting it in time, and listening for changes.

use std::collections::BTreeSet;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::{join, try_join_all};
use tokio::time::{Instant, sleep, sleep_until, timeout};

use super::Event;
use super::queue::Key;
use super::shared::Shared;
use crate::backend::{MAX_BATCH, RunRow};
use crate::{Fence, InboxEntry, Result, RunId, StorageError};

const HEARTBEATS_PER_LEASE: u32 = 5;

/// A crashed server that never comes back is listed for this long.
const FORGET_RUNS_AFTER: Duration = Duration::from_hours(24);

/// How often a run asks for changes that other processes have submitted.
const INBOX_POLL: Duration = Duration::from_millis(100);

/// Works until the run is closed, or until nobody has a handle of it and its last session has ended.
pub(super) async fn run(run: Arc<Shared>) {
    let abandoned = async {
        run.abandoned.cancelled().await;
        run.state.wait(|state| state.sessions.by_key.is_empty().then_some(state.id)).await
    };
    // The lease of a run that is driven from outside is another process's to renew and to end.
    let keeps_its_lease = !run.driven;
    tokio::select! {
        biased;
        () = run.stopped.cancelled() => {}
        id = abandoned => {
            if keeps_its_lease {
                // It owns nobody, so a row that is left behind harms nothing.
                _ = run.storage.answered(run.storage.0.backend.end_run(id, false)).await;
            }
        }
        _ = join(run.keep_renewing(), run.watch_lease()), if keeps_its_lease => {}
        () = run.poll_inbox() => {}
    }
}

impl Shared {
    fn lease(&self) -> Duration {
        self.storage.options().lease
    }

    /// The database counts a lease from when a heartbeat arrives, and this from when it was sent. The margin covers
    /// clocks that run at different speeds, and gives the server time to stop play.
    fn trusted_from(&self, sent: Instant) -> Instant {
        sent + self.lease() - self.lease() / HEARTBEATS_PER_LEASE
    }

    /// Starts under a new identity, and clears away dead runs.
    pub async fn begin(&self) -> Result<()> {
        let storage = &self.storage;
        for run in storage.runs().await? {
            // A dead run of this name is our predecessor. Any other stays listed for a while, for operators to see.
            let limit = if run.name == self.name { run.lease } else { FORGET_RUNS_AFTER };
            if run.silent_for > limit {
                storage.end_silent_run(&run).await?;
            }
        }
        let row = RunRow {
            id: RunId(storage.0.tokens.next()),
            name: self.name.clone(),
            info: self.state.with(|state| state.info.clone()),
            lease: self.lease(),
            silent_for: Duration::ZERO,
            ends_with_process: !self.driven,
        };
        let sent = Instant::now();
        storage.answered(storage.0.backend.begin_run(&row)).await?;
        self.state.update(|state| {
            state.id = row.id;
            state.trusted_until = self.trusted_from(sent);
            // Their players' heads name the old identity.
            state.sessions.notify_all(&Event::Lost);
        });
        Ok(())
    }

    pub async fn renew(&self) -> Result<()> {
        self.storage.check_writable()?;
        let (id, info) = self.state.with(|state| (state.id, state.info.clone()));
        let sent = Instant::now();
        let alive = self.storage.answered(self.storage.0.backend.renew_run(id, &info)).await?;
        self.state.update(|state| {
            if state.id != id {
                // The run has begun afresh meanwhile, so this answer is about its old identity.
            } else if alive {
                state.trusted_until = state.trusted_until.max(self.trusted_from(sent));
            } else {
                state.trusted_until = state.trusted_until.min(sent);
                state.sessions.notify_all(&Event::Lost);
            }
        });
        if alive { Ok(()) } else { Err(StorageError::RunEnded { server: self.name.clone() }) }
    }

    /// Sends a heartbeat at each interval, and more often while that fails.
    async fn keep_renewing(&self) {
        let interval = self.lease() / HEARTBEATS_PER_LEASE;
        let mut is_failing = false;
        loop {
            sleep(if is_failing { interval / 4 } else { interval }).await;
            // A connection that hangs must not use up the lease: another may work.
            let result = match timeout(interval * 2, self.renew()).await {
                Ok(Err(StorageError::RunEnded { .. })) => self.begin().await,
                Ok(result) => result,
                Err(elapsed) => Err(StorageError::unavailable(elapsed)),
            };
            if let Err(error) = &result
                && !is_failing
            {
                tracing::warn!(server = self.name, %error, "cannot renew the lease");
            }
            is_failing = result.is_err();
        }
    }

    /// Tells the sessions when the lease can no longer be trusted, and when it can again.
    async fn watch_lease(&self) {
        let notify_all = |event| self.state.with(|state| state.sessions.notify_all(&event));
        loop {
            let trusted_until = self.state.with(|state| state.trusted_until);
            if Instant::now() < trusted_until {
                sleep_until(trusted_until).await;
                continue;
            }
            notify_all(Event::LeaseInDoubt);
            self.state.wait(|state| (Instant::now() < state.trusted_until).then_some(())).await;
            notify_all(Event::LeaseRestored);
        }
    }

    /// Fetches changes at each interval, and at once when one is submitted in this process.
    async fn poll_inbox(&self) {
        loop {
            let submitted = pin!(self.storage.0.change_submitted.notified());
            if let Err(error) = self.fetch_changes().await {
                tracing::debug!(server = self.name, %error, "cannot read the inbox");
            }
            let _ = timeout(INBOX_POLL, submitted).await;
        }
    }

    async fn fetch_changes(&self) -> Result<()> {
        self.storage.check_writable()?;
        let (id, has_sessions) = self.state.with(|state| (state.id, !state.sessions.by_key.is_empty()));
        if !has_sessions {
            return Ok(());
        }
        let queued = self.storage.answered(self.storage.0.backend.queued(id)).await?;
        let mut with_news = BTreeSet::new();
        self.state.with(|state| {
            for (player, change_id) in &queued {
                for (key, session) in state.sessions.by_key.range((*player, Fence(0))..=(*player, Fence(u64::MAX))) {
                    if !session.changes_seen.contains(change_id) {
                        with_news.insert(*key);
                    }
                }
            }
        });
        for keys in Vec::from_iter(with_news).chunks(MAX_BATCH) {
            try_join_all(keys.iter().map(|key| self.fetch_changes_of(*key))).await?;
        }
        Ok(())
    }

    /// Gives a session the changes that it has not seen. The inbox is read afresh, now that the session is known to exist:
    /// the list of queued changes may be older than it, and name some that the player's previous session has since done.
    async fn fetch_changes_of(&self, key: Key) -> Result<()> {
        for row in self.storage.read_whole(key.0).await?.inbox {
            let (change, _) = InboxEntry::from_row(key.0, &row)?;
            self.state.with(|state| {
                if let Some(session) = state.sessions.by_key.get_mut(&key)
                    && session.changes_seen.insert(change.id.clone())
                {
                    session.notify(Event::Change(change));
                }
            });
        }
        Ok(())
    }
}
