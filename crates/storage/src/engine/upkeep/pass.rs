//! One pass of upkeep: one player at a time, and one small commit at a time.

use std::time::Duration;

use tokio::time::{Instant, sleep};
use uuid::Uuid;

use super::clock::CautiousClock;
use crate::backend::{Filter, InboxPart, InboxState};
use crate::engine::inbox::temporary_ids_before;
use crate::format::{HeadState, Held, batches};
use crate::{Result, Revision, Storage, StorageError};

/// One commit deletes at most this many revisions, of documents that add up to at most so many bytes. Saves wait for it.
const MAX_DELETED_AT_ONCE: usize = 1024;
const MAX_BYTES_DELETED_AT_ONCE: usize = 64 << 20;

/// In the background, each stretch of work of this length is followed by a rest as long.
const WORK_AT_A_STRETCH: Duration = Duration::from_millis(20);

/// A player whom somebody else writes first this many times in a row is left for the next pass.
const MAX_LOST_RACES: usize = 3;

/// A player's file that is younger than this, and not in history yet, is left for `watch` to record and report.
const NEW_FILE: Duration = Duration::from_mins(1);

/// How long a finished change with a temporary id stays. Whoever sent it has stopped waiting long before.
const TEMPORARY_IDS_LAST: Duration = Duration::from_hours(24);

/// How long a backend has to give space back, for which it may have to copy all that it holds.
const TIDY_TIMEOUT: Duration = Duration::from_hours(1);

/// What [`Storage::upkeep`] did.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct UpkeepReport {
    /// How many players it went through, the removed included.
    pub players: usize,
    /// How many revisions it deleted.
    pub revisions: usize,
    /// How many finished changes it dropped.
    pub changes: usize,
    /// By how many bytes the database's file shrank. A database server keeps the space, and uses it again.
    pub bytes: u64,
    /// The players on whom it failed.
    pub failed: Vec<(Uuid, StorageError)>,
}

pub(super) struct Pass<'a> {
    storage: &'a Storage,
    clock: &'a CautiousClock,
    /// When it last rested. `None` if somebody waits for it, so that it never does.
    rested: Option<Instant>,
    report: UpkeepReport,
}

impl<'a> Pass<'a> {
    pub fn new(storage: &'a Storage, clock: &'a CautiousClock) -> Self {
        Self { storage, clock, rested: None, report: UpkeepReport::default() }
    }

    pub fn in_the_background(self) -> Self {
        Self { rested: Some(Instant::now()), ..self }
    }

    pub async fn over_everybody(mut self) -> Result<UpkeepReport> {
        let result = self.visit_everybody().await;
        self.finish(result)
    }

    pub async fn over(mut self, players: impl IntoIterator<Item = Uuid>) -> Result<UpkeepReport> {
        let result = self.visit_each(players).await;
        self.finish(result)
    }

    fn finish(self, result: Result<()>) -> Result<UpkeepReport> {
        let mut counts = self.storage.0.upkeep.counts.lock();
        counts.passes += u64::from(result.is_ok());
        counts.revisions += self.report.revisions as u64;
        counts.failures += self.report.failed.len() as u64 + u64::from(result.is_err());
        result.map(|()| self.report)
    }

    async fn visit_everybody(&mut self) -> Result<()> {
        let storage = self.storage;
        storage.check_writable()?;
        if storage.options().retention.tiers.is_empty() {
            return Ok(());
        }
        self.visit_each(storage.known(Filter::All).await?).await?;
        let has_no_server = storage.runs().await?.iter().all(|run| run.silent_for > run.lease);
        self.report.bytes = Storage::answered_within(TIDY_TIMEOUT, storage.0.backend.tidy(has_no_server)).await?;
        Ok(())
    }

    async fn visit_each(&mut self, players: impl IntoIterator<Item = Uuid>) -> Result<()> {
        if self.storage.options().retention.tiers.is_empty() {
            return Ok(());
        }
        for player in players {
            if let Err(error) = self.visit(player).await {
                // What looks like an outage may be one unreadable file, which must not hold up everybody after it for
                // ever. Only if storage fails a call that is about nobody is the rest of the pass in vain.
                self.storage.check_writable()?;
                self.storage.runs().await?;
                self.report.failed.push((player, error));
            }
            self.report.players += 1;
            self.rest_if_due().await;
        }
        Ok(())
    }

    async fn visit(&mut self, player: Uuid) -> Result<()> {
        let mut lost_races = 0;
        while lost_races < MAX_LOST_RACES {
            let deleted_before = self.report.revisions;
            if self.thin(player).await? {
                break;
            }
            lost_races = if self.report.revisions > deleted_before { 0 } else { lost_races + 1 };
        }
        self.drop_finished_changes(player).await
    }

    /// Answers false if somebody else wrote the player meanwhile. That may have been a pin, so the plan is void.
    async fn thin(&mut self, player: Uuid) -> Result<bool> {
        let storage = self.storage;
        let now = self.clock.now();
        let stored = storage.read_head(player).await?;
        if let Some(error) = stored.outside.error.filter(StorageError::is_transient) {
            return Err(error);
        }
        let head = HeadState::from_row(player, stored.head.as_ref())?;
        // The first revision and the current one always stay.
        let has_nothing_between = head.last <= Revision(2);
        if has_nothing_between || (stored.outside.unrecorded && now.age_of(head.time) < NEW_FILE) {
            return Ok(true);
        }
        let history = storage.timeline(player, Revision::NONE).await?;
        let retention = &storage.options().retention;
        let surplus = retention.surplus(history, [head.current, head.base], |time| now.age_of(time));

        let mut held = Held { head, base: None };
        // The highest numbers go first. So wherever this stops, no delta is left without its base.
        for batch in batches(&surplus, MAX_DELETED_AT_ONCE, MAX_BYTES_DELETED_AT_ONCE).into_iter().rev() {
            let mut draft = storage.draft(held);
            draft.forget = batch.iter().map(|info| info.revision).collect();
            let (write, after) = draft.finish();
            if !storage.commit_writes(&[write]).await? {
                return Ok(false);
            }
            held = after;
            self.report.revisions += batch.len();
            self.rest_if_due().await;
        }
        Ok(true)
    }

    async fn drop_finished_changes(&mut self, player: Uuid) -> Result<()> {
        let storage = self.storage;
        let backend = &storage.0.backend;
        let Ok(cutoff) = self.clock.now().earliest().checked_sub(TEMPORARY_IDS_LAST) else { return Ok(()) };
        let ids = temporary_ids_before(cutoff);
        // Most players have none, and a read costs less than a write that finds nothing.
        let rows = storage.answered(backend.inbox_part(player, InboxPart::Unsuccessful)).await?;
        let count = rows.iter().filter(|row| row.state == InboxState::Done && ids.contains(&row.id)).count();
        if count > 0 && storage.answered(backend.forget_changes(player, &ids)).await? {
            self.report.changes += count;
        }
        Ok(())
    }

    async fn rest_if_due(&mut self) {
        if self.rested.is_some_and(|rested| rested.elapsed() >= WORK_AT_A_STRETCH) {
            sleep(WORK_AT_A_STRETCH).await;
            self.rested = Some(Instant::now());
        }
    }
}
