//! What the backends for database servers share: everything but a [`Connection`].

mod address;
mod allowance;
mod connection;
mod database;
mod parameters;
mod pool;
mod read;
mod tls;

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use uuid::Uuid;

use self::Parameter::{Integer, Integers, Player};
pub use self::address::{Address, Host};
pub use self::connection::{Cell, Connection, Failure, PATIENCE_SECONDS, Parameter, Row, rows_of};
use self::database::Database;
use self::pool::Queue;
pub use self::tls::{TlsMode, crypto_provider};
use crate::backend::{Backend, Depth, Filter, InboxPart, InboxRow, RecordRow, RevisionRow, RunRow, Snapshot, Write};
use crate::{DatabaseUrl, Options, Result, Revision, RunId};

/// While one commit waits for the disk or a standby, the server can work on the other.
const PARALLEL_COMMITS: usize = 2;

struct NetworkBackend<C: Connection>(Database<C>);

pub async fn open<C: Connection>(url: &DatabaseUrl, options: &Options) -> Result<Arc<dyn Backend>> {
    Ok(Arc::new(NetworkBackend(Database::<C>::open(Address::parse(url.expose())?, options).await?)))
}

fn text(text: &str) -> Parameter<'_> {
    Parameter::Bytes(text.as_bytes())
}

#[async_trait]
impl<C: Connection> Backend for NetworkBackend<C> {
    async fn read(&self, players: &[Uuid], depth: Depth) -> Result<Snapshot> {
        read::snapshot(&self.0, players, depth).await
    }

    async fn commit(&self, writes: &[Arc<Write>]) -> Result<bool> {
        self.0.commit(writes).await
    }

    async fn players(&self, filter: Filter<'_>, after: Option<Uuid>, limit: u32) -> Result<Vec<Uuid>> {
        let Some(first) = after.map_or(Some(0), |after| after.as_u128().checked_add(1)) else { return Ok(Vec::new()) };
        let (sql, value) = match filter {
            Filter::All => ("SELECT player FROM wayhold_heads WHERE player >= $1 ORDER BY player LIMIT $2", None),
            Filter::Named(key) => (
                "SELECT player FROM wayhold_heads WHERE name_key = $3 AND player >= $1 ORDER BY player LIMIT $2",
                Some(text(key)),
            ),
            Filter::OwnedBy(run) => (
                "SELECT player FROM wayhold_heads WHERE owner = $3 AND player >= $1 ORDER BY player LIMIT $2",
                Some(Integer(run.0)),
            ),
        };
        let parameters: Vec<_> =
            [Player(Uuid::from_u128(first)), Integer(limit.into())].into_iter().chain(value).collect();
        self.0.select(sql, &parameters, Row::player).await
    }

    async fn history(&self, player: Uuid, from: Revision) -> Result<Vec<RevisionRow>> {
        let sql =
            "SELECT number, pinned, info, substr(info, 1, 0) FROM wayhold_revisions WHERE player = $1 AND number >= $2";
        self.0.select(sql, &[Player(player), Integer(from.0)], read::revision).await
    }

    async fn revisions(&self, player: Uuid, numbers: &[Revision]) -> Result<Vec<RevisionRow>> {
        let numbers: Vec<_> = numbers.iter().filter_map(|number| number.0.try_into().ok()).collect();
        if numbers.is_empty() {
            return Ok(Vec::new());
        }
        let sql = "SELECT number, pinned, info, body FROM wayhold_revisions WHERE player = $1 AND number = ANY($2)";
        self.0.select(sql, &[Player(player), Integers(&numbers)], read::revision).await
    }

    async fn enqueue(&self, player: Uuid, row: &InboxRow) -> Result<()> {
        let sql = "INSERT INTO wayhold_inbox (player, id, state, data) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING";
        let parameters = [Player(player), text(&row.id), Integer(row.code().into()), Parameter::Bytes(&row.data)];
        self.0.change(sql, &parameters).await.map(drop)
    }

    async fn inbox(&self, player: Uuid, id: Option<&str>) -> Result<Vec<InboxRow>> {
        let sql = match id {
            Some(_) => "SELECT place, state, id, data FROM wayhold_inbox WHERE player = $1 AND id = $2",
            None => "SELECT place, state, id, data FROM wayhold_inbox WHERE player = $1",
        };
        let parameters: Vec<_> = [Player(player)].into_iter().chain(id.map(text)).collect();
        Ok(read::in_order(self.0.select(sql, &parameters, read::inbox_row).await?))
    }

    async fn inbox_part(&self, player: Uuid, part: InboxPart) -> Result<Vec<InboxRow>> {
        let rows = match part {
            InboxPart::Newest(count) => {
                let sql =
                    "SELECT place, state, id, data FROM wayhold_inbox WHERE player = $1 ORDER BY place DESC LIMIT $2";
                self.0.select(sql, &[Player(player), Integer(count.into())], read::inbox_row).await?
            }
            InboxPart::Unsuccessful => {
                let sql = "SELECT place, state, id, data FROM wayhold_inbox WHERE player = $1 AND state IN (0, 1, 2)";
                self.0.select(sql, &[Player(player)], read::inbox_row).await?
            }
        };
        Ok(read::in_order(rows))
    }

    async fn forget_changes(&self, player: Uuid, ids: &Range<String>) -> Result<bool> {
        let sql = "DELETE FROM wayhold_inbox WHERE player = $1 AND id >= $2 AND id < $3 AND state >= 2";
        self.0.change(sql, &[Player(player), text(&ids.start), text(&ids.end)]).await
    }

    async fn queued(&self, run: RunId) -> Result<Vec<(Uuid, String)>> {
        let sql = "SELECT i.player, i.id FROM wayhold_inbox i
                   WHERE i.state = 0 AND (SELECT h.owner FROM wayhold_heads h WHERE h.player = i.player) = $1";
        self.0.select(sql, &[Integer(run.0)], |row| Ok((row.player()?, row.text()?))).await
    }

    async fn begin_run(&self, run: &RunRow) -> Result<()> {
        let sql = "INSERT INTO wayhold_runs (id, name, info, lease, heartbeat) VALUES ($1, $2, $3, $4, {now})";
        let lease = run.lease.as_millis().min(i64::MAX as u128) as u64;
        let parameters = [Integer(run.id.0), text(&run.name), Parameter::Bytes(&run.info), Integer(lease)];
        self.0.change(sql, &parameters).await.map(drop)
    }

    async fn renew_run(&self, run: RunId, info: &Bytes) -> Result<bool> {
        // A heartbeat that was given up on may arrive after a later one, and must not shorten the lease.
        let sql = "UPDATE wayhold_runs SET heartbeat = greatest(heartbeat, {now}), info = $2 WHERE id = $1";
        self.0.change_in(Queue::Heartbeat, sql, &[Integer(run.0), Parameter::Bytes(info)]).await
    }

    async fn end_run(&self, run: RunId, only_if_expired: bool) -> Result<()> {
        let sql = if only_if_expired {
            "DELETE FROM wayhold_runs WHERE id = $1 AND {now} - heartbeat > lease"
        } else {
            "DELETE FROM wayhold_runs WHERE id = $1"
        };
        self.0.change(sql, &[Integer(run.0)]).await.map(drop)
    }

    async fn runs(&self) -> Result<Vec<RunRow>> {
        let sql = "SELECT id, name, info, lease, greatest({now} - heartbeat, 0) FROM wayhold_runs";
        let run = |row: &mut Row| {
            Ok(RunRow {
                id: RunId(row.integer()?),
                name: row.text()?,
                info: row.bytes()?,
                lease: Duration::from_millis(row.integer()?),
                silent_for: Duration::from_millis(row.integer()?),
                ends_with_process: false,
            })
        };
        self.0.select(sql, &[], run).await
    }

    async fn records(&self, key: Option<&str>) -> Result<Vec<RecordRow>> {
        let sql = match key {
            Some(_) => "SELECT name, stamp, data FROM wayhold_records WHERE name = $1",
            None => "SELECT name, stamp, data FROM wayhold_records ORDER BY name",
        };
        let record = |row: &mut Row| Ok(RecordRow { key: row.text()?, stamp: row.integer()?, value: row.bytes()? });
        self.0.select(sql, key.map(text).as_slice(), record).await
    }

    async fn swap_record(&self, record: &RecordRow, expected: Option<u64>) -> Result<bool> {
        let sql = match expected {
            Some(_) => "UPDATE wayhold_records SET stamp = $2, data = $3 WHERE name = $1 AND stamp = $4",
            None => "INSERT INTO wayhold_records (name, stamp, data) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
        };
        let new = [text(&record.key), Integer(record.stamp), Parameter::Bytes(&record.value)];
        let parameters: Vec<_> = new.into_iter().chain(expected.map(Integer)).collect();
        self.0.change(sql, &parameters).await
    }

    fn parallel_commits(&self) -> usize {
        PARALLEL_COMMITS
    }

    async fn close(&self) -> Result<()> {
        self.0.close().await;
        Ok(())
    }
}
