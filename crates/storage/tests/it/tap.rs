//! A backend between a server and its store, where a test makes things go wrong.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use async_trait::async_trait;
use bytes::Bytes;
use jiff::SignedDuration;
use parking_lot::Mutex;
use tokio::sync::watch;
use uuid::Uuid;
use wayhold_storage::backend::*;
use wayhold_storage::{Result, Revision, RunId, StorageError};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    None,
    /// Every call fails.
    Outage,
    /// Every call waits, as if the process were frozen.
    Freeze,
    FailReads,
    FailCommits,
    HoldCommits,
    /// Commits go through, and then wait to be told that they failed.
    LoseAnswers,
    /// The database refuses any commit that writes this player.
    Reject(Uuid),
}

pub struct Tap {
    inner: Arc<dyn Backend>,
    fault: watch::Sender<Fault>,
    /// How many commits are parked.
    parked: watch::Sender<usize>,
    commits: AtomicUsize,
    rows_read: AtomicUsize,
    /// How far the database's clock has been stepped, and the runs that have not been heard since.
    step: Mutex<(SignedDuration, BTreeSet<RunId>)>,
}

impl Tap {
    pub fn on(inner: Arc<dyn Backend>) -> Arc<Self> {
        Arc::new(Self {
            inner,
            fault: watch::Sender::new(Fault::None),
            parked: watch::Sender::new(0),
            commits: 0.into(),
            rows_read: 0.into(),
            step: Mutex::default(),
        })
    }

    pub fn set(&self, fault: Fault) {
        self.fault.send_replace(fault);
    }

    /// Makes the database's clock jump, as those see it who use this tap.
    pub async fn step_clock(&self, by: SignedDuration) {
        let runs = self.inner.runs().await.unwrap();
        *self.step.lock() = (by, runs.iter().map(|run| run.id).collect());
    }

    pub fn commits(&self) -> usize {
        self.commits.load(Ordering::Relaxed)
    }

    /// How many rows of history and of inboxes have been read.
    pub fn rows_read(&self) -> usize {
        self.rows_read.load(Ordering::Relaxed)
    }

    fn counted<T>(&self, rows: Result<Vec<T>>) -> Result<Vec<T>> {
        rows.inspect(|rows| _ = self.rows_read.fetch_add(rows.len(), Ordering::Relaxed))
    }

    pub async fn until_a_commit_is_parked(&self) {
        self.parked.subscribe().wait_for(|parked| *parked > 0).await.unwrap();
    }

    async fn park_while(&self, fault: Fault) {
        self.parked.send_modify(|parked| *parked += 1);
        self.fault.subscribe().wait_for(|now| *now != fault).await.unwrap();
        self.parked.send_modify(|parked| *parked -= 1);
    }

    async fn gate(&self, also: Fault) -> Result<&dyn Backend> {
        let fault = *self.fault.subscribe().wait_for(|fault| *fault != Fault::Freeze).await.unwrap();
        if fault == Fault::Outage || fault == also {
            Err(StorageError::unavailable("cable cut"))
        } else {
            Ok(&*self.inner)
        }
    }

    async fn open(&self) -> Result<&dyn Backend> {
        self.gate(Fault::Outage).await
    }
}

#[async_trait]
impl Backend for Tap {
    async fn read(&self, players: &[Uuid], depth: Depth) -> Result<Snapshot> {
        let snapshot = self.gate(Fault::FailReads).await?.read(players, depth).await?;
        Ok(Snapshot { now: snapshot.now + self.step.lock().0, ..snapshot })
    }

    async fn commit(&self, writes: &[Arc<Write>]) -> Result<bool> {
        if *self.fault.borrow() == Fault::HoldCommits {
            self.park_while(Fault::HoldCommits).await;
        }
        let backend = self.gate(Fault::FailCommits).await?;
        let fault = *self.fault.borrow();
        if writes.iter().any(|write| fault == Fault::Reject(write.player)) {
            return Err(StorageError::rejected("packet too large"));
        }
        self.commits.fetch_add(1, Ordering::Relaxed);
        let committed = backend.commit(writes).await?;
        if fault == Fault::LoseAnswers {
            self.park_while(fault).await;
            return Err(StorageError::unavailable("connection reset"));
        }
        Ok(committed)
    }

    async fn players(&self, filter: Filter<'_>, after: Option<Uuid>, limit: u32) -> Result<Vec<Uuid>> {
        self.open().await?.players(filter, after, limit).await
    }

    async fn history(&self, player: Uuid, from: Revision) -> Result<Vec<RevisionRow>> {
        self.counted(self.open().await?.history(player, from).await)
    }

    async fn revisions(&self, player: Uuid, numbers: &[Revision]) -> Result<Vec<RevisionRow>> {
        self.counted(self.open().await?.revisions(player, numbers).await)
    }

    async fn enqueue(&self, player: Uuid, row: &InboxRow) -> Result<()> {
        self.open().await?.enqueue(player, row).await
    }

    async fn inbox(&self, player: Uuid, id: Option<&str>) -> Result<Vec<InboxRow>> {
        self.counted(self.open().await?.inbox(player, id).await)
    }

    async fn inbox_part(&self, player: Uuid, part: InboxPart) -> Result<Vec<InboxRow>> {
        self.counted(self.open().await?.inbox_part(player, part).await)
    }

    async fn queued(&self, run: RunId) -> Result<Vec<(Uuid, String)>> {
        self.open().await?.queued(run).await
    }

    async fn begin_run(&self, run: &RunRow) -> Result<()> {
        self.open().await?.begin_run(run).await
    }

    async fn renew_run(&self, run: RunId, info: &Bytes) -> Result<bool> {
        let is_alive = self.open().await?.renew_run(run, info).await?;
        self.step.lock().1.remove(&run);
        Ok(is_alive)
    }

    async fn end_run(&self, run: RunId, only_if_expired: bool) -> Result<()> {
        if only_if_expired && self.step.lock().1.contains(&run) {
            let has_expired = self.runs().await?.iter().any(|row| row.id == run && row.silent_for > row.lease);
            return if has_expired { self.inner.end_run(run, false).await } else { Ok(()) };
        }
        self.open().await?.end_run(run, only_if_expired).await
    }

    async fn runs(&self) -> Result<Vec<RunRow>> {
        let mut runs = self.open().await?.runs().await?;
        let (step, unheard) = self.step.lock().clone();
        for run in runs.iter_mut().filter(|run| unheard.contains(&run.id)) {
            run.silent_for = (SignedDuration::try_from(run.silent_for).unwrap() + step).try_into().unwrap_or_default();
        }
        Ok(runs)
    }

    async fn records(&self, key: Option<&str>) -> Result<Vec<RecordRow>> {
        self.open().await?.records(key).await
    }

    async fn swap_record(&self, record: &RecordRow, expected: Option<u64>) -> Result<bool> {
        self.open().await?.swap_record(record, expected).await
    }
}
