//! The game's own files, with SQLite beside them for history, leases and the inbox.

mod arrival;
mod jobs;
mod listing;
mod mirror;
mod observe;
mod record;
mod refresh;

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use jiff::Timestamp;
use uuid::Uuid;

use self::listing::CachedListing;
use self::mirror::Mirror;
use self::record::Record;
use self::refresh::{Refresh, warn_if_behind};
use super::sqlite::{Database, PARALLEL_BATCHES, SqliteBackend, blocking, runs};
use crate::backend::{
    Backend, BlockingRead, Depth, Filter, InboxPart, InboxRow, RecordRow, RevisionRow, RunRow, Snapshot, Stored, Write,
};
use crate::batch::{Batcher, Job, Work, answer_all};
use crate::files::{create_folder, failed};
use crate::folder::PlayersFolder;
use crate::{Options, Result, Revision, RunId, StorageError};

/// The Disk backend: [`SqliteBackend`] plus a mirror of each player in `<uuid>.json`.
pub struct DiskBackend {
    sqlite: SqliteBackend,
    mirror: Arc<Mirror>,
    refresh: Refresh,
    listing: Arc<CachedListing>,
    unrecorded: Batcher<Unrecorded>,
}

impl DiskBackend {
    /// Opens a players folder, and creates it unless the options say `bare` or `read_only`. The database appears with
    /// the first write. After a crash, opening for writing brings the files up to date.
    pub async fn open(folder: &Path, options: &Options) -> Result<Self> {
        let folder = folder.to_owned();
        let read_only = options.read_only;
        let bare = options.bare;
        blocking(move || {
            if folder.is_file() {
                let advice = "name a folder, or write sqlite:FILE for a database";
                return Err(StorageError::Invalid(format!("{} is a file; {advice}", folder.display())));
            }
            if !read_only && !bare {
                create_folder(&folder).map_err(failed("create", &folder))?;
            }
            let sqlite = SqliteBackend::on(Database::open(&Self::database_of(&folder), Some(&folder), read_only)?);
            let mirror = Mirror { database: sqlite.database.clone(), folder: PlayersFolder::new(folder) };
            let crashed = |connection: &_| {
                let dead_run = runs::all(&mirror.database, connection)?.iter().any(|run| run.silent_for > run.lease);
                Ok(dead_run || Record::any_unfinished(connection)?)
            };
            if !read_only && mirror.database.read(crashed)? {
                warn_if_behind(mirror.catch_up());
            }
            Ok(Self {
                sqlite,
                mirror: Arc::new(mirror),
                refresh: Refresh::default(),
                listing: Arc::default(),
                unrecorded: Batcher::new(Unrecorded, PARALLEL_BATCHES),
            })
        })
        .await
    }

    /// Where the database of a players folder is.
    ///
    /// For `X/universe/players` that is in `X/.wayhold`: the game's backups hold all of `universe`, and restoring one
    /// must not rewind history. For any other folder it is in `.wayhold` inside.
    pub fn database_of(folder: &Path) -> PathBuf {
        let spellings = [fs::canonicalize(folder), std::path::absolute(folder)];
        let stock = spellings.iter().flatten().find(|path| path.ends_with("universe/players"));
        stock.and_then(|path| path.ancestors().nth(2)).unwrap_or(folder).join(".wayhold/players.db")
    }

    async fn with<T: Send + 'static>(&self, work: impl FnOnce(&Mirror) -> Result<T> + Send + 'static) -> Result<T> {
        let mirror = self.mirror.clone();
        blocking(move || work(&mirror)).await
    }

    /// The revision that the player's file would become, if another program has written it.
    async fn unrecorded(&self, player: Uuid) -> Result<Option<RevisionRow>> {
        self.unrecorded.call(&self.mirror, player).await
    }
}

/// Finds, for many players at once, the revision that each one's file would become.
#[derive(Clone, Copy)]
struct Unrecorded;

impl Work for Unrecorded {
    type Context = Arc<Mirror>;
    type Request = Uuid;
    type Answer = Option<RevisionRow>;

    async fn perform(&self, mirror: &Arc<Mirror>, jobs: Vec<Job<Self>>) {
        let (players, senders): (Vec<_>, Vec<_>) = jobs.into_iter().unzip();
        let mirror = mirror.clone();
        let revision_of = |stored: Stored| {
            if stored.outside.unrecorded { stored.revisions.into_iter().max_by_key(|row| row.number) } else { None }
        };
        let read = move || Ok(mirror.read(&players, Depth::Whole)?.into_iter().map(revision_of).collect());
        answer_all(senders, blocking(read).await);
    }
}

#[async_trait]
impl Backend for DiskBackend {
    async fn read(&self, players: &[Uuid], depth: Depth) -> Result<Snapshot> {
        let players = players.to_vec();
        Ok(Snapshot { players: self.with(move |mirror| mirror.read(&players, depth)).await?, now: Timestamp::now() })
    }

    fn blocking_read(&self) -> Option<BlockingRead> {
        let mirror = self.mirror.clone();
        Some(Box::new(move |players| mirror.read_for_scan(players)))
    }

    async fn commit(&self, writes: &[Arc<Write>]) -> Result<bool> {
        let writes = writes.to_vec();
        self.with(move |mirror| mirror.commit(&writes)).await
    }

    async fn players(&self, filter: Filter<'_>, after: Option<Uuid>, limit: u32) -> Result<Vec<Uuid>> {
        let listing = self.listing.clone();
        let mut players = match filter {
            Filter::OwnedBy(_) => return self.sqlite.players(filter, after, limit).await,
            Filter::All => self.with(move |mirror| listing.page(&mirror.folder, after, limit as usize)).await?,
            Filter::Named(key) => {
                let key = key.to_owned();
                self.with(move |mirror| listing.unrecorded_named(mirror, after, &key)).await?
            }
        };
        // The database comes second, so that it has any file that was passed over as being recorded.
        players.extend(self.sqlite.players(filter, after, limit).await?);
        players.sort_unstable();
        players.dedup();
        players.truncate(limit as usize);
        Ok(players)
    }

    async fn history(&self, player: Uuid, from: Revision) -> Result<Vec<RevisionRow>> {
        let unrecorded = self.unrecorded(player).await?;
        let mut rows = self.sqlite.history(player, from).await?;
        let unrecorded = unrecorded.filter(|new| new.number >= from && rows.iter().all(|row| row.number < new.number));
        rows.extend(unrecorded.map(|row| RevisionRow { body: Bytes::new(), ..row }));
        Ok(rows)
    }

    async fn revisions(&self, player: Uuid, numbers: &[Revision]) -> Result<Vec<RevisionRow>> {
        let unrecorded = self.unrecorded(player).await?;
        let mut rows = self.sqlite.revisions(player, numbers).await?;
        rows.extend(
            unrecorded.filter(|new| numbers.contains(&new.number) && rows.iter().all(|row| row.number < new.number)),
        );
        Ok(rows)
    }

    async fn enqueue(&self, player: Uuid, row: &InboxRow) -> Result<()> {
        self.sqlite.enqueue(player, row).await
    }

    async fn inbox(&self, player: Uuid, id: Option<&str>) -> Result<Vec<InboxRow>> {
        self.sqlite.inbox(player, id).await
    }

    async fn inbox_part(&self, player: Uuid, part: InboxPart) -> Result<Vec<InboxRow>> {
        self.sqlite.inbox_part(player, part).await
    }

    async fn forget_changes(&self, player: Uuid, ids: &Range<String>) -> Result<bool> {
        self.sqlite.forget_changes(player, ids).await
    }

    async fn tidy(&self, may_pause: bool) -> Result<u64> {
        self.sqlite.tidy(may_pause).await
    }

    async fn queued(&self, run: RunId) -> Result<Vec<(Uuid, String)>> {
        self.sqlite.queued(run).await
    }

    async fn begin_run(&self, run: &RunRow) -> Result<()> {
        self.refresh.note_run();
        self.sqlite.begin_run(run).await
    }

    /// Heartbeats are also the mirror's timer.
    async fn renew_run(&self, run: RunId, info: &Bytes) -> Result<bool> {
        self.refresh.start_if_due(&self.mirror);
        self.sqlite.renew_run(run, info).await
    }

    /// The files of a dead run's players are written before its row goes, which is the only sign that they are behind.
    async fn end_run(&self, run: RunId, only_if_expired: bool) -> Result<()> {
        warn_if_behind(self.with(Mirror::catch_up).await);
        self.sqlite.end_run(run, only_if_expired).await
    }

    async fn runs(&self) -> Result<Vec<RunRow>> {
        self.sqlite.runs().await
    }

    async fn records(&self, key: Option<&str>) -> Result<Vec<RecordRow>> {
        self.sqlite.records(key).await
    }

    async fn swap_record(&self, record: &RecordRow, expected: Option<u64>) -> Result<bool> {
        self.sqlite.swap_record(record, expected).await
    }

    async fn damage(&self, thorough: bool) -> Result<Option<String>> {
        self.sqlite.damage(thorough).await
    }

    async fn salvage(&self) -> Result<()> {
        self.sqlite.salvage().await
    }

    async fn close(&self) -> Result<()> {
        let had_runs = self.refresh.stop();
        let caught_up = if had_runs { self.with(Mirror::catch_up).await } else { Ok(()) };
        self.sqlite.close().await.and(caught_up)
    }
}
