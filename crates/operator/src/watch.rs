//! Recording every save of a stock server. It never writes a player's file.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;
use std::{fs, io, mem};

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
use wayhold::blocking;
use wayhold_storage::folder::PlayersFolder;
use wayhold_storage::os::{FileId, file_id};
use wayhold_storage::{Revision, Storage, StorageError, TakenIn, Upkeep, os};

use crate::context::{Context, PARALLEL_PLAYERS};
use crate::error::{InvalidRequest, OperatorError, Result};
use crate::files::{PlayerFile, parse_file_name};
use crate::history::HistoryEntry;
use crate::inbox::Inbox;

/// A file that cannot be recorded is tried again after this long, and reported only if it fails again.
const RETRY_AFTER: Duration = Duration::from_secs(1);

/// After this long without a notification, the folder itself is looked at: one that a backup has replaced sends none.
const POLL_AFTER: Duration = Duration::from_millis(500);

/// Something that a [`Watch`] saw.
#[derive(Debug, Clone, Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
#[allow(missing_docs, reason = "the fields are explained by their variants")]
pub enum WatchEvent {
    /// A save became this revision.
    Saved { uuid: Uuid, revision: Revision },
    /// The player's files were deleted. Their history stays.
    Removed { uuid: Uuid, revision: Revision },
    /// The game saved over a change of ours, so the player was online. Their inbox lists it until it is retried.
    Overwritten { uuid: Uuid, change: HistoryEntry },
    /// A file stays unreadable, or storage fails.
    Failed { uuid: Uuid, problem: String },
}

/// Follows a players folder for as long as [`next`](Self::next) is called.
/// [`Operator::watch`](crate::Operator::watch) gives it.
pub struct Watch {
    context: Context,
    path: PathBuf,
    /// When the folder was last changed, as of the last notification from it. `None` while it is away.
    modified: Option<SystemTime>,
    /// The folder that notifications come from. `None` while it is away.
    followed: Option<FolderId>,
    /// Whether every file has been looked at once.
    has_begun: bool,
    notifications: Arc<Notifications>,
    /// Notifications come for as long as this lives.
    watcher: RecommendedWatcher,
    /// Those who failed at the last try, and when to try them again.
    failing: BTreeSet<Uuid>,
    retry_at: Instant,
    /// Those whose failure has been reported, so that an outage is not reported every second.
    reported: BTreeSet<Uuid>,
    _upkeep: Upkeep,
}

/// File systems give a deleted folder's number to the next, so this has when it was made too.
type FolderId = (FileId, Option<SystemTime>);

fn folder_id(path: &Path) -> Option<FolderId> {
    path.metadata().ok().map(|folder| (file_id(&folder), folder.created().ok()))
}

/// What the file system has reported, passed from the watcher's thread to the [`Watch`].
#[derive(Default)]
struct Notifications {
    dirty: Mutex<Dirty>,
    wake: Notify,
}

/// Whose files may have changed. It is a set, so it never outgrows the number of players.
#[derive(Default)]
struct Dirty {
    players: BTreeSet<Uuid>,
    everybody: bool,
}

impl Notifications {
    /// What happened in the folder before is unknown, so every file counts as changed.
    fn subscribe(self: &Arc<Self>, path: &Path) -> Result<RecommendedWatcher> {
        let failed = |error| OperatorError::io(path)(io::Error::other(error));
        let receiver = self.clone();
        let mut watcher = notify::recommended_watcher(move |event| receiver.receive(event)).map_err(failed)?;
        watcher.watch(path, RecursiveMode::NonRecursive).map_err(failed)?;
        self.dirty.lock().everybody = true;
        self.wake.notify_one();
        Ok(watcher)
    }

    fn receive(&self, event: notify::Result<Event>) {
        let mut dirty = self.dirty.lock();
        match event {
            // Our own reading is reported too.
            Ok(Event { kind: EventKind::Access(access), .. }) if access != AccessKind::Close(AccessMode::Write) => {
                return;
            }
            Ok(event) if !event.need_rescan() => {
                let names = event.paths.iter().filter_map(|path| path.file_name()?.to_str());
                dirty.players.extend(names.filter_map(parse_file_name).map(|(player, _)| player));
            }
            // Notifications were lost.
            _ => dirty.everybody = true,
        }
        self.wake.notify_one();
    }
}

impl Watch {
    pub(crate) fn start(context: &Context) -> Result<Self> {
        let path = context.players_folder().ok_or(InvalidRequest::NothingToWatch)?;
        // The game only makes the folder at the first login. It must be able to write to the one that is made here.
        if !path.try_exists().map_err(OperatorError::io(path))? {
            fs::create_dir(path).map_err(OperatorError::io(path))?;
            let universe = path.join("..").metadata().map_err(OperatorError::io(path))?;
            os::take_after(path, &universe);
        }
        let notifications = Arc::new(Notifications::default());
        Ok(Self {
            context: context.clone(),
            path: path.to_owned(),
            modified: None,
            followed: folder_id(path),
            has_begun: false,
            watcher: notifications.subscribe(path)?,
            notifications,
            failing: BTreeSet::new(),
            retry_at: Instant::now(),
            reported: BTreeSet::new(),
            _upkeep: context.storage.start_upkeep(),
        })
    }

    /// Waits for files to change, records them, and tells what it saw. `progress` is called for each file.
    pub async fn next(&mut self, progress: impl Fn()) -> Result<Vec<WatchEvent>> {
        self.wait().await?;
        let folder = PlayersFolder::new(&self.path);
        let Dirty { mut players, everybody } = mem::take(&mut *self.notifications.dirty.lock());
        if everybody {
            match self.everybody(folder.clone()).await {
                Ok(everybody) => players.extend(everybody),
                Err(error) => {
                    // The next poll then finds the folder changed, and tries again.
                    self.followed = None;
                    return Err(error);
                }
            }
        }
        let retried = self.take_due_retries();
        players.extend(&retried);

        let storage = self.context.storage.clone();
        let record = |player| record(&storage, &folder, player, !everybody).map(move |result| (player, result));
        let mut results = stream::iter(players).map(record).buffered(PARALLEL_PLAYERS);
        let mut events = Vec::new();
        while let Some((player, result)) = results.next().await {
            progress();
            match result {
                Ok(recorded) => self.on_success(player, recorded, &mut events).await,
                Err(error) => self.on_failure(player, &error, retried.contains(&player), &mut events),
            }
        }
        Ok(events)
    }

    async fn everybody(&mut self, folder: PlayersFolder) -> Result<Vec<Uuid>> {
        let mut players = blocking(move || folder.list()).await?.players;
        // No notification names those whom a folder that was swapped in lacks.
        if mem::replace(&mut self.has_begun, true) {
            players.extend(self.context.storage.removed().await?);
        }
        Ok(players)
    }

    fn take_due_retries(&mut self) -> BTreeSet<Uuid> {
        let due = if Instant::now() >= self.retry_at { mem::take(&mut self.failing) } else { BTreeSet::new() };
        // While somebody waits for a retry, its time stays, or a busy folder would put it off for ever.
        if self.failing.is_empty() {
            self.retry_at = Instant::now() + RETRY_AFTER;
        }
        due
    }

    async fn on_success(&mut self, uuid: Uuid, recorded: Option<TakenIn>, events: &mut Vec<WatchEvent>) {
        self.failing.remove(&uuid);
        self.reported.remove(&uuid);
        let Some(recorded) = recorded else { return };
        let revision = recorded.revision;
        if recorded.removed {
            events.push(WatchEvent::Removed { uuid, revision });
        } else {
            events.push(WatchEvent::Saved { uuid, revision });
        }
        if !recorded.follows_a_change {
            return;
        }
        match Inbox::new(&self.context, uuid).record_overwrites().await {
            Ok(changes) => events.extend(changes.into_iter().map(|change| WatchEvent::Overwritten { uuid, change })),
            Err(error) => tracing::warn!("{uuid}: cannot tell whether the game overwrote a change: {error}"),
        }
    }

    /// A first failure is usually a file that the game is still writing, so only a second one is reported.
    fn on_failure(&mut self, uuid: Uuid, error: &StorageError, was_retry: bool, events: &mut Vec<WatchEvent>) {
        // Damage lasts until the file changes again, and that change is reported.
        let is_lasting = was_retry && matches!(error, StorageError::Damaged { .. });
        if !is_lasting {
            self.failing.insert(uuid);
        }
        if was_retry && self.reported.insert(uuid) {
            events.push(WatchEvent::Failed { uuid, problem: error.to_string() });
        }
    }

    /// Returns when there is work. A folder that has changed with no notification is a new folder, and is followed anew.
    async fn wait(&mut self) -> Result<()> {
        let modified = |path: &Path| path.metadata().and_then(|folder| folder.modified()).ok();
        loop {
            // This is read before the wait, so that any change that it shows has the whole wait in which to be reported.
            let before = modified(&self.path);
            tokio::select! {
                () = self.notifications.wake.notified() => {
                    self.modified = modified(&self.path);
                    return Ok(());
                }
                () = sleep_until(self.retry_at), if !self.failing.is_empty() => return Ok(()),
                () = sleep(POLL_AFTER) => {}
            }
            // This is where storage notices that its own files have gone. If it fails, so does the next save, aloud.
            _ = self.context.storage.servers().await;
            let found = folder_id(&self.path);
            if before != self.modified || found != self.followed {
                self.modified = before;
                self.followed = found;
                self.watcher = self.notifications.subscribe(&self.path)?;
            }
        }
    }
}

/// Records the player's file. `None` if history has it already.
async fn record(
    storage: &Storage,
    folder: &PlayersFolder,
    player: Uuid,
    with_bak: bool,
) -> Result<Option<TakenIn>, StorageError> {
    let Some(recorded) = storage.take_in(player).await? else { return Ok(None) };
    if with_bak
        && !recorded.removed
        && let Err(error) = record_bak(storage, folder, player, recorded.revision).await
    {
        tracing::warn!("{player}: the save before revision {} may be missing from history: {error}", recorded.revision);
    }
    Ok(Some(recorded))
}

/// The game can save twice in a moment, as on leaving a world. The first of the two is then only in the `.bak`.
async fn record_bak(
    storage: &Storage,
    folder: &PlayersFolder,
    player: Uuid,
    newest: Revision,
) -> Result<(), StorageError> {
    const MILLISECOND: SignedDuration = SignedDuration::from_millis(1);
    let path = folder.path_of(player).with_added_extension("bak");
    // There may be none, or a torn one.
    let Ok(bak) = blocking(move || PlayerFile::read(&path, Some(player), None)).await else { return Ok(()) };
    let last_two = storage.revisions(player, &[newest, Revision(newest.0 - 1)]).await?;
    let [newest, previous] = &last_two[..] else { return Ok(()) };

    let is_known = bak.bytes == newest.bytes || bak.bytes == previous.bytes;
    // History keeps times to the millisecond.
    let is_between = (previous.info.time..newest.info.time + MILLISECOND).contains(&bak.time);
    if !is_known && is_between {
        let time = bak.time.min(newest.info.time - MILLISECOND);
        storage.import(player, bak.bytes, time, "file changed", "").await?;
    }
    Ok(())
}
