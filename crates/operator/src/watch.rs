//! Recording every save of a stock server. It never writes a player's file.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use futures_util::FutureExt;
use futures_util::stream::{self, StreamExt};
use jiff::SignedDuration;
use notify::event::{AccessKind, AccessMode};
use notify::{Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher};
use parking_lot::Mutex;
use serde::Serialize;
use tokio::sync::Notify;
use tokio::time::{Duration, Instant, sleep, sleep_until};
use uuid::Uuid;
use wayhold_storage::folder::PlayersFolder;
use wayhold_storage::{Revision, Storage, StorageError, TakenIn};

use crate::backups::{Save, player_file, read_file};
use crate::{HistoryEntry, Operator, OperatorError, PARALLEL_PLAYERS, Result, blocking};

/// A file that cannot be taken in is tried again after this long, and reported only if it fails again.
const RETRY_AFTER: Duration = Duration::from_secs(1);

/// After this long with no news, the folder is looked at: one that a backup has replaced sends none.
const LOOK_AFTER: Duration = Duration::from_millis(500);

/// Something that a [`Watch`] saw.
#[derive(Debug, Clone, Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
#[allow(missing_docs, reason = "the fields are explained by their variants")]
pub enum Sighting {
    /// A save became this revision.
    Saved { uuid: Uuid, revision: u64 },
    /// The player's files were deleted. Their history stays.
    Removed { uuid: Uuid, revision: u64 },
    /// The game saved over a change of ours, so the player was online. The change is still in history.
    Overwritten { uuid: Uuid, change: HistoryEntry },
    /// A file stays unreadable, or storage fails.
    Failed { uuid: Uuid, problem: String },
}

/// Follows a players folder for as long as [`next`](Self::next) is called.
pub struct Watch {
    operator: Operator,
    path: PathBuf,
    /// When the folder was last changed, as of the last news from it. `None` while it is away.
    modified: Option<SystemTime>,
    inbox: Arc<Inbox>,
    /// Those who failed at the last try, and when to try them again.
    failing: BTreeSet<Uuid>,
    retry_at: Instant,
    /// Those whose failure has been reported, so that an outage is not reported every second.
    reported: BTreeSet<Uuid>,
    watcher: RecommendedWatcher,
}

#[derive(Default)]
struct Inbox {
    changed: Mutex<Changed>,
    bell: Notify,
}

/// A set, so it never outgrows the number of players.
#[derive(Default)]
struct Changed {
    players: BTreeSet<Uuid>,
    everybody: bool,
}

impl Operator {
    /// Starts to follow the players' files. The first [`Watch::next`] records those that are there already.
    pub fn watch(&self) -> Result<Watch> {
        let no_files = || OperatorError::Invalid("only a folder of the game's own files can be watched".to_owned());
        let path = self.players_path().ok_or_else(no_files)?;
        // The game makes it at the first login.
        if !path.try_exists().map_err(OperatorError::io(path))? {
            std::fs::create_dir(path).map_err(OperatorError::io(path))?;
            let universe = path.join("..").metadata().map_err(OperatorError::io(path))?;
            wayhold_storage::os::take_after(path, &universe);
        }
        let inbox = Arc::new(Inbox::default());
        Ok(Watch {
            operator: self.clone(),
            path: path.to_owned(),
            modified: None,
            watcher: inbox.follow(path)?,
            inbox,
            failing: BTreeSet::new(),
            retry_at: Instant::now(),
            reported: BTreeSet::new(),
        })
    }
}

impl Inbox {
    /// What happened in the folder before is unknown, so every file counts as changed.
    fn follow(self: &Arc<Self>, path: &Path) -> Result<RecommendedWatcher> {
        let (listener, failed) = (self.clone(), |error| OperatorError::io(path)(std::io::Error::other(error)));
        let mut watcher = notify::recommended_watcher(move |event| listener.note(event)).map_err(failed)?;
        watcher.watch(path, RecursiveMode::NonRecursive).map_err(failed)?;
        self.changed.lock().everybody = true;
        self.bell.notify_one();
        Ok(watcher)
    }

    fn note(&self, event: notify::Result<Event>) {
        let mut changed = self.changed.lock();
        match event {
            // Our own reading is reported too.
            Ok(Event { kind: EventKind::Access(access), .. }) if access != AccessKind::Close(AccessMode::Write) => {
                return;
            }
            Ok(event) if !event.need_rescan() => {
                let names = event.paths.iter().filter_map(|path| path.file_name()?.to_str());
                changed.players.extend(names.filter_map(player_file).map(|(player, _)| player));
            }
            _ => changed.everybody = true,
        }
        self.bell.notify_one();
    }
}

impl Watch {
    /// Waits for files to change, records them, and tells what it saw. `progress` is called for each file.
    pub async fn next(&mut self, progress: impl Fn()) -> Result<Vec<Sighting>> {
        self.wait().await?;
        let folder = PlayersFolder::new(&self.path);
        let Changed { mut players, everybody } = std::mem::take(&mut *self.inbox.changed.lock());
        if everybody {
            let folder = folder.clone();
            players.extend(blocking(move || folder.list()).await?.players);
        }
        let retried = if Instant::now() >= self.retry_at { std::mem::take(&mut self.failing) } else { BTreeSet::new() };
        players.extend(&retried);
        if self.failing.is_empty() {
            self.retry_at = Instant::now() + RETRY_AFTER;
        }
        let take_in = |uuid| take_in(&self.operator.storage, &folder, uuid, !everybody).map(move |taken| (uuid, taken));
        let mut results = stream::iter(players).map(take_in).buffered(PARALLEL_PLAYERS);
        let mut seen = Vec::new();
        while let Some((uuid, result)) = results.next().await {
            progress();
            match result {
                Ok(taken) => {
                    self.failing.remove(&uuid);
                    self.reported.remove(&uuid);
                    let Some(taken) = taken else { continue };
                    let revision = taken.revision.0;
                    seen.push(if taken.removed {
                        Sighting::Removed { uuid, revision }
                    } else {
                        Sighting::Saved { uuid, revision }
                    });
                    seen.extend(
                        taken.overwritten.map(|change| Sighting::Overwritten { uuid, change: (&change).into() }),
                    );
                }
                Err(error) => {
                    let fails_again = retried.contains(&uuid);
                    // Damage lasts until the file changes again.
                    if !(fails_again && matches!(error, StorageError::Damaged { .. })) {
                        self.failing.insert(uuid);
                    }
                    if fails_again && self.reported.insert(uuid) {
                        seen.push(Sighting::Failed { uuid, problem: error.to_string() });
                    }
                }
            }
        }
        Ok(seen)
    }

    /// Until there is work. If the folder has changed without a word, it is another folder, and is followed anew.
    async fn wait(&mut self) -> Result<()> {
        let modified = |path: &Path| path.metadata().and_then(|folder| folder.modified()).ok();
        loop {
            // Read first: a change that this has seen has then had the whole wait in which to be reported.
            let before = modified(&self.path);
            tokio::select! {
                () = self.inbox.bell.notified() => {
                    self.modified = modified(&self.path);
                    return Ok(());
                }
                () = sleep_until(self.retry_at), if !self.failing.is_empty() => return Ok(()),
                () = sleep(LOOK_AFTER) => {}
            }
            if std::mem::replace(&mut self.modified, before) != before {
                self.watcher = self.inbox.follow(&self.path)?;
            }
        }
    }
}

/// Records the player's file. The game can save twice in a moment, as on leaving a world; the first is then the `.bak`.
async fn take_in(
    storage: &Storage,
    folder: &PlayersFolder,
    player: Uuid,
    with_bak: bool,
) -> Result<Option<TakenIn>, StorageError> {
    let taken = storage.take_in(player).await?;
    if let Some(taken) = taken.as_ref().filter(|taken| with_bak && !taken.removed)
        && let Err(error) = take_in_bak(storage, folder, player, taken.revision).await
    {
        tracing::warn!("{player}: the save before revision {} may be missing from history: {error}", taken.revision);
    }
    Ok(taken)
}

async fn take_in_bak(
    storage: &Storage,
    folder: &PlayersFolder,
    player: Uuid,
    newest: Revision,
) -> Result<(), StorageError> {
    let path = folder.path_of(player).with_added_extension("bak");
    // There may be none, or a torn one.
    let Ok(Save { bytes, time, .. }) = blocking(move || read_file(&path, Some(player), None)).await else {
        return Ok(());
    };
    if let [newest, before] = &storage.revisions(player, &[newest, Revision(newest.0 - 1)]).await?[..]
        && bytes != newest.bytes
        && bytes != before.bytes
        && (before.info.time..newest.info.time + SignedDuration::from_millis(1)).contains(&time)
    {
        let time = time.min(newest.info.time - SignedDuration::from_millis(1));
        storage.import(player, bytes, time, "file changed", "").await?;
    }
    Ok(())
}
