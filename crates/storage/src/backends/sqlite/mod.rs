//! One SQLite file, which the processes of one machine can share.

mod damage;
mod database;
mod guard;
mod holders;
mod landmarks;
mod recovery;
pub(super) mod rows;
pub(super) mod runs;
mod salvage;
mod schema;
mod selects;
mod tidy;
mod turns;
mod untouched;
mod uptime;

use std::collections::BTreeMap;
use std::fs::File;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use jiff::Timestamp;
use parking_lot::Mutex;
use rusqlite::{Connection, params};
use uuid::Uuid;

pub(super) use self::database::Database;
use self::landmarks::Landmarks;
pub(super) use self::selects::PARALLEL_BATCHES;
use self::selects::Selects;
use crate::backend::{Backend, Depth, Filter, InboxPart, InboxRow, RecordRow, RevisionRow, RunRow, Snapshot, Write};
use crate::files::failed;
use crate::{Options, Result, Revision, RunId, StorageError};

/// The SQLite backend. Its calls run on tokio's blocking threads.
pub struct SqliteBackend {
    pub(super) database: Arc<Database>,
    /// Held for as long as this process's runs live.
    run_locks: Mutex<BTreeMap<RunId, File>>,
    landmarks: Arc<Landmarks>,
    selects: Selects,
}

impl SqliteBackend {
    /// Opens the database in `file`, and creates it unless the options say `bare` or `read_only`.
    pub async fn open(file: &Path, options: &Options) -> Result<Self> {
        let file = file.to_owned();
        let read_only = options.read_only;
        let bare = options.bare;
        blocking(move || {
            let database = Database::open(&file, None, read_only)?;
            if read_only && !bare && !database.exists()? {
                return Err(StorageError::Invalid(format!("there is no database at {}", file.display())));
            }
            if !read_only && !bare {
                database.writer().map(drop)?;
            }
            Ok(Self::on(database))
        })
        .await
    }

    pub(super) fn on(database: Database) -> Self {
        let database = Arc::new(database);
        holders::look_after(&database);
        Self { database, run_locks: Mutex::default(), landmarks: Arc::default(), selects: Selects::new() }
    }

    async fn with<T: Send + 'static>(&self, work: impl FnOnce(&Database) -> Result<T> + Send + 'static) -> Result<T> {
        let database = self.database.clone();
        blocking(move || work(&database)).await
    }

    async fn select<T: Send + 'static>(&self, read: impl Fn(&Connection) -> Result<T> + Send + 'static) -> Result<T> {
        self.selects.run(&self.database, read).await
    }
}

pub(super) async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.unwrap_or_else(|error| Err(StorageError::unavailable(error)))
}

#[async_trait]
impl Backend for SqliteBackend {
    async fn read(&self, players: &[Uuid], depth: Depth) -> Result<Snapshot> {
        let players = players.to_vec();
        let read = move |connection: &_| players.iter().map(|&player| rows::read(connection, player, depth)).collect();
        // These come in batches already. A join must not wait behind somebody's history.
        Ok(Snapshot { players: self.with(|database| database.read(read)).await?, now: Timestamp::now() })
    }

    async fn commit(&self, writes: &[Arc<Write>]) -> Result<bool> {
        let writes = writes.to_vec();
        self.with(move |database| {
            let committed = database.write_if(|connection| {
                for write in &writes {
                    let anchor = rows::anchor(connection, write.player)?;
                    if anchor.stamp != write.expected {
                        return Ok((false, false));
                    }
                    rows::apply(connection, anchor, write)?;
                }
                Ok((true, true))
            })?;
            // Also when it did not commit: this may be the repeat of a purge that did, and failed here.
            if writes.iter().any(|write| write.purge) {
                database.truncate_log()?;
            }
            Ok(committed)
        })
        .await
    }

    async fn players(&self, filter: Filter<'_>, after: Option<Uuid>, limit: u32) -> Result<Vec<Uuid>> {
        match filter {
            Filter::All => self.select(move |connection| rows::players(connection, Filter::All, after, limit)).await,
            Filter::OwnedBy(run) => {
                self.select(move |connection| rows::players(connection, Filter::OwnedBy(run), after, limit)).await
            }
            Filter::Named(key) => {
                let key = key.to_owned();
                self.select(move |connection| rows::players(connection, Filter::Named(&key), after, limit)).await
            }
        }
    }

    async fn history(&self, player: Uuid, from: Revision) -> Result<Vec<RevisionRow>> {
        self.select(move |connection| rows::history(connection, player, from)).await
    }

    async fn revisions(&self, player: Uuid, numbers: &[Revision]) -> Result<Vec<RevisionRow>> {
        let numbers = numbers.to_vec();
        let landmarks = self.landmarks.clone();
        self.select(move |connection| rows::revisions(connection, &landmarks, player, &numbers)).await
    }

    async fn enqueue(&self, player: Uuid, row: &InboxRow) -> Result<()> {
        let row = row.clone();
        self.with(move |database| database.write(|connection| rows::put_in_inbox(connection, player, &row, false)))
            .await
    }

    async fn inbox(&self, player: Uuid, id: Option<&str>) -> Result<Vec<InboxRow>> {
        let id = id.map(String::from);
        self.select(move |connection| rows::inbox(connection, player, id.as_deref())).await
    }

    async fn inbox_part(&self, player: Uuid, part: InboxPart) -> Result<Vec<InboxRow>> {
        self.select(move |connection| rows::inbox_part(connection, player, part)).await
    }

    async fn forget_changes(&self, player: Uuid, ids: &Range<String>) -> Result<bool> {
        let ids = ids.clone();
        self.with(move |database| database.write(|connection| rows::forget_changes(connection, player, &ids))).await
    }

    async fn tidy(&self, may_pause: bool) -> Result<u64> {
        self.with(move |database| tidy::tidy(database, may_pause)).await
    }

    async fn queued(&self, run: RunId) -> Result<Vec<(Uuid, String)>> {
        self.select(move |connection| rows::queued(connection, run)).await
    }

    async fn begin_run(&self, run: &RunRow) -> Result<()> {
        let id = run.id;
        let run = run.clone();
        let lock = self.with(move |database| {
            let suffix = runs::lock_suffix(id);
            let lock = run.ends_with_process.then(|| database.lock_file(&suffix)).transpose()?;
            lock.as_ref().map(File::lock).transpose().map_err(failed("lock", &database.beside(&suffix)))?;
            database.write(|connection| runs::begin(database, connection, &run)).map(|()| lock).inspect_err(|_| {
                runs::remove_files(database, id);
            })
        });
        let lock = lock.await?;
        self.run_locks.lock().extend(lock.map(|lock| (id, lock)));
        Ok(())
    }

    async fn renew_run(&self, run: RunId, info: &Bytes) -> Result<bool> {
        let info = info.clone();
        let alive = self
            .with(move |database| database.write(|connection| runs::renew(database, connection, run, &info)))
            .await?;
        self.run_locks.lock().retain(|id, _| alive || *id != run);
        Ok(alive)
    }

    async fn end_run(&self, run: RunId, only_if_expired: bool) -> Result<()> {
        if self
            .with(move |database| database.write(|connection| runs::end(database, connection, run, only_if_expired)))
            .await?
        {
            self.run_locks.lock().remove(&run);
            runs::remove_files(&self.database, run);
        }
        Ok(())
    }

    async fn runs(&self) -> Result<Vec<RunRow>> {
        self.with(|database| database.read(|connection| runs::all(database, connection))).await
    }

    async fn records(&self, key: Option<&str>) -> Result<Vec<RecordRow>> {
        let key = key.map(String::from);
        self.select(move |connection| {
            rows::query(
                connection,
                "SELECT key, stamp, value FROM records WHERE ?1 IS NULL OR key = ?1",
                [&key],
                |row| Ok(RecordRow { key: row.get(0)?, stamp: rows::number(row, 1)?, value: rows::bytes(row, 2)? }),
            )
        })
        .await
    }

    async fn swap_record(&self, record: &RecordRow, expected: Option<u64>) -> Result<bool> {
        let RecordRow { key, stamp, value } = record.clone();
        let swap = move |connection: &Connection| {
            let found = rows::query_one(connection, "SELECT stamp FROM records WHERE key = ?", [&key], |row| {
                rows::number(row, 0)
            })?;
            let sql = "INSERT OR REPLACE INTO records VALUES (?, ?, ?)";
            Ok(found == expected && rows::execute(connection, sql, params![key, stamp as i64, &value[..]])? == 1)
        };
        self.with(|database| database.write(swap)).await
    }

    async fn damage(&self, thorough: bool) -> Result<Option<String>> {
        self.with(move |database| database.damage(thorough)).await
    }

    async fn salvage(&self) -> Result<()> {
        self.with(Database::salvage).await
    }

    async fn close(&self) -> Result<()> {
        self.with(|database| {
            database.close();
            Ok(())
        })
        .await
    }
}
