//! A backend that keeps everything in memory. It is also the shortest description of what a backend does.

use std::collections::BTreeMap;
use std::ops::{Bound, Range};
use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use jiff::Timestamp;
use parking_lot::Mutex;
use tokio::time::Instant;
use uuid::Uuid;

use crate::backend::{
    Backend, Depth, Filter, HeadRow, InboxRow, InboxState, RecordRow, RevisionRow, RunRow, Snapshot, Stored, Write,
};
use crate::{Result, Revision, RunId, WallClock};

/// Storage for tests and simulations. It has no threads, and its clock is tokio's, so it can be paused.
///
/// Several [`Storage`](crate::Storage) handles made from one `Arc<MemoryBackend>` behave like servers on one database.
#[derive(Debug)]
pub struct MemoryBackend {
    clock: WallClock,
    tables: Mutex<Tables>,
}

#[derive(Debug, Default)]
struct Tables {
    players: BTreeMap<Uuid, Player>,
    inboxes: BTreeMap<Uuid, Vec<InboxRow>>,
    runs: BTreeMap<RunId, (RunRow, Instant)>,
    records: BTreeMap<String, RecordRow>,
}

#[derive(Debug)]
struct Player {
    head: HeadRow,
    revisions: BTreeMap<Revision, RevisionRow>,
}

impl MemoryBackend {
    /// An empty backend.
    pub fn new() -> Self {
        // Only differences on this clock matter, and a fixed start keeps simulations repeatable.
        Self { clock: WallClock::starting_at(Timestamp::constant(1_800_000_000, 0)), tables: Mutex::default() }
    }
}

impl Default for MemoryBackend {
    fn default() -> Self {
        Self::new()
    }
}

impl Tables {
    fn revisions(&self, player: Uuid, numbers: &[Revision]) -> Vec<RevisionRow> {
        numbers.iter().filter_map(|number| self.players.get(&player)?.revisions.get(number)).cloned().collect()
    }

    fn inbox(&self, player: Uuid) -> impl Iterator<Item = &InboxRow> {
        self.inboxes.get(&player).into_iter().flatten()
    }

    fn head(&self, player: Uuid) -> Option<&HeadRow> {
        self.players.get(&player).map(|player| &player.head)
    }

    fn apply(&mut self, write: &Write) {
        if write.purge {
            self.players.remove(&write.player);
            self.inboxes.remove(&write.player);
        }
        let new = || Player { head: write.head.clone(), revisions: BTreeMap::new() };
        let player = self.players.entry(write.player).or_insert_with(new);
        player.head = write.head.clone();
        player.revisions.extend(write.revisions.iter().map(|row| (row.number, row.clone())));
        for number in &write.forget {
            player.revisions.remove(number);
        }
        for (number, pinned) in &write.pins {
            player.revisions.entry(*number).and_modify(|row| row.pinned = *pinned);
        }
        for row in &write.inbox {
            let inbox = self.inboxes.entry(write.player).or_default();
            match inbox.iter_mut().find(|known| known.id == row.id) {
                Some(known) => *known = row.clone(),
                None => inbox.push(row.clone()),
            }
        }
    }
}

#[async_trait]
impl Backend for MemoryBackend {
    async fn read(&self, players: &[Uuid], depth: Depth) -> Result<Snapshot> {
        let tables = self.tables.lock();
        let read = |&player| {
            let mut stored = Stored { head: tables.head(player).cloned(), ..Stored::default() };
            if depth == Depth::Whole {
                if let Some(head) = &stored.head {
                    stored.revisions = tables.revisions(player, &[head.current, head.base]);
                    stored.revisions.dedup();
                }
                stored.inbox = tables.inbox(player).filter(|row| row.state != InboxState::Done).cloned().collect();
            }
            stored
        };
        Ok(Snapshot { now: self.clock.now(), players: players.iter().map(read).collect() })
    }

    async fn commit(&self, writes: &[Arc<Write>]) -> Result<bool> {
        let mut tables = self.tables.lock();
        let current = writes.iter().all(|write| tables.head(write.player).map(|head| head.stamp) == write.expected);
        if current {
            for write in writes {
                tables.apply(write);
            }
        }
        Ok(current)
    }

    async fn players(&self, filter: Filter<'_>, after: Option<Uuid>, limit: u32) -> Result<Vec<Uuid>> {
        let tables = self.tables.lock();
        let players = tables.players.range((after.map_or(Bound::Unbounded, Bound::Excluded), Bound::Unbounded));
        let matching = players.filter(|(_, Player { head, .. })| match filter {
            Filter::All => true,
            Filter::Named(key) => head.name_key == key,
            Filter::OwnedBy(run) => head.owner == Some(run),
        });
        Ok(matching.map(|(&player, _)| player).take(limit as usize).collect())
    }

    async fn history(&self, player: Uuid, from: Revision) -> Result<Vec<RevisionRow>> {
        let tables = self.tables.lock();
        let rows = tables.players.get(&player).into_iter().flat_map(|player| player.revisions.range(from..));
        Ok(rows.map(|(_, row)| RevisionRow { body: Bytes::new(), ..row.clone() }).collect())
    }

    async fn revisions(&self, player: Uuid, numbers: &[Revision]) -> Result<Vec<RevisionRow>> {
        Ok(self.tables.lock().revisions(player, numbers))
    }

    async fn enqueue(&self, player: Uuid, row: &InboxRow) -> Result<()> {
        let mut tables = self.tables.lock();
        if !tables.inbox(player).any(|known| known.id == row.id) {
            tables.inboxes.entry(player).or_default().push(row.clone());
        }
        Ok(())
    }

    async fn inbox(&self, player: Uuid, id: Option<&str>) -> Result<Vec<InboxRow>> {
        Ok(self.tables.lock().inbox(player).filter(|row| id.is_none_or(|id| row.id == id)).cloned().collect())
    }

    async fn forget_changes(&self, player: Uuid, ids: &Range<String>) -> Result<bool> {
        let mut tables = self.tables.lock();
        let Some(inbox) = tables.inboxes.get_mut(&player) else { return Ok(false) };
        let before = inbox.len();
        inbox.retain(|row| row.state != InboxState::Done || !ids.contains(&row.id));
        Ok(inbox.len() < before)
    }

    async fn queued(&self, run: RunId) -> Result<Vec<(Uuid, String)>> {
        let tables = self.tables.lock();
        let owned = |player| tables.head(player).is_some_and(|head| head.owner == Some(run));
        let inboxes = tables.inboxes.iter().filter(|(player, _)| owned(**player));
        let rows = inboxes.flat_map(|(&player, rows)| rows.iter().map(move |row| (player, row)));
        Ok(rows.filter(|(_, row)| row.state == InboxState::Queued).map(|(id, row)| (id, row.id.clone())).collect())
    }

    async fn begin_run(&self, run: &RunRow) -> Result<()> {
        self.tables.lock().runs.insert(run.id, (run.clone(), Instant::now()));
        Ok(())
    }

    async fn renew_run(&self, run: RunId, info: &Bytes) -> Result<bool> {
        let mut tables = self.tables.lock();
        let Some((row, heartbeat)) = tables.runs.get_mut(&run) else { return Ok(false) };
        (row.info, *heartbeat) = (info.clone(), Instant::now());
        Ok(true)
    }

    async fn end_run(&self, run: RunId, only_if_expired: bool) -> Result<()> {
        let mut tables = self.tables.lock();
        if tables.runs.get(&run).is_some_and(|(row, heartbeat)| !only_if_expired || heartbeat.elapsed() > row.lease) {
            tables.runs.remove(&run);
        }
        Ok(())
    }

    async fn runs(&self) -> Result<Vec<RunRow>> {
        let tables = self.tables.lock();
        Ok(tables.runs.values().map(|(row, beat)| RunRow { silent_for: beat.elapsed(), ..row.clone() }).collect())
    }

    async fn records(&self, key: Option<&str>) -> Result<Vec<RecordRow>> {
        let tables = self.tables.lock();
        Ok(tables.records.values().filter(|row| key.is_none_or(|key| row.key == key)).cloned().collect())
    }

    async fn swap_record(&self, record: &RecordRow, expected: Option<u64>) -> Result<bool> {
        let mut tables = self.tables.lock();
        let current = tables.records.get(&record.key).map(|row| row.stamp) == expected;
        if current {
            tables.records.insert(record.key.clone(), record.clone());
        }
        Ok(current)
    }
}
