//! Taking backups into history, so that it reaches back to before Wayhold was installed.

use std::collections::{BTreeSet, HashMap};
use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;

use futures_util::stream::{self, StreamExt};
use jiff::{SignedDuration, Timestamp};
use serde::Serialize;
use tokio::sync::mpsc;
use uuid::Uuid;
use wayhold::blocking;
use wayhold_storage::{ImportOutcome, Revision, StorageError};

use crate::context::{Context, PARALLEL_PLAYERS};
use crate::delivery::Delivery;
use crate::error::{NotFound, OperatorError, Result};
use crate::files::{Backup, BackupError, PlayerFile};
use crate::history::History;
use crate::report::Failure;

/// What to import.
#[derive(Debug, Clone, Default)]
pub struct ImportRequest {
    /// Backup zips, folders of them, server or players folders, and single files.
    pub sources: Vec<PathBuf>,
    /// When they were made. The default is the date in a backup's name, or else that of each file.
    pub date: Option<Timestamp>,
    /// Leaves every stored player as they are: a version that is newer is dated just before their state.
    pub history_only: bool,
}

/// What an import did, or in a dry run would do.
#[derive(Debug, Clone, Default, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Imported {
    /// How many zips, folders and files were read.
    pub sources: usize,
    /// How many versions went into history.
    pub added: usize,
    /// How many history already had.
    pub known: usize,
    /// How many were passed over because their player was erased.
    pub erased: usize,
    /// The players for whom a version was the newest known, and is now their state.
    pub made_current: BTreeSet<Uuid>,
    /// What was damaged, too large or refused.
    pub failed: Vec<Failure>,
}

pub(super) async fn import(
    context: &Context,
    request: &ImportRequest,
    delivery: &Delivery,
    progress: impl Fn(),
) -> Result<Imported> {
    let backups = find_backups(&request.sources).await?;
    let importer = Importer {
        context,
        request,
        delivery,
        may_replace: context.refuse_stock_server(delivery).await.is_ok(),
        hasher: RandomState::new(),
    };
    let mut tally = Tally::default();
    tally.imported.sources = backups.len();
    for backup in backups {
        importer.import_backup(backup, &mut tally, &progress).await?;
    }
    if !delivery.dry_run {
        context.flush().await?;
    }
    Ok(tally.imported)
}

/// Oldest first. Those without a date in their name come last.
async fn find_backups(sources: &[PathBuf]) -> Result<Vec<Backup>> {
    let mut backups = Vec::new();
    for source in sources {
        let path = source.clone();
        let found = blocking(move || Backup::find_in(&path)).await?;
        if found.is_empty() {
            return Err(NotFound::Backups(source.clone()).into());
        }
        backups.extend(found);
    }
    backups.sort_by_cached_key(|backup| backup.date().unwrap_or(Timestamp::MAX));
    Ok(backups)
}

struct Importer<'a> {
    context: &'a Context,
    request: &'a ImportRequest,
    delivery: &'a Delivery,
    /// False beside a stock server. Older versions can still go into history, since that writes no player's file.
    may_replace: bool,
    hasher: RandomState,
}

/// What became of one version of one player.
struct Attempt {
    player: Uuid,
    /// Of its bytes, in a dry run.
    hash: Option<u64>,
    result: Result<ImportOutcome>,
}

impl Importer<'_> {
    async fn import_backup(&self, backup: Backup, tally: &mut Tally, progress: &impl Fn()) -> Result<()> {
        let reason = &format!("import {}", backup.path().file_name().unwrap_or_default().display());

        // A thread reads the backup while this task stores it. The channel bounds how far it gets ahead.
        let (sender, mut receiver) = mpsc::channel(PARALLEL_PLAYERS);
        let only_player = self.context.only_player();
        let reading = blocking(move || {
            backup.read(|file| {
                let player = match &file {
                    Ok(file) => Some(file.player),
                    Err(error) => error.player,
                };
                let is_somebody_else = only_player.is_some() && player.is_some() && player != only_player;
                is_somebody_else || sender.blocking_send(file).is_ok()
            });
        });

        let storing = async move {
            let store = |file: Result<PlayerFile, BackupError>| async move {
                let file = file?;
                let player = file.player;
                let hash = if self.delivery.dry_run { Some(self.hasher.hash_one(&file.bytes)) } else { None };
                Ok::<_, BackupError>(Attempt { player, hash, result: self.import_file(file, reason).await })
            };
            let files = stream::poll_fn(move |context| receiver.poll_recv(context));
            let mut attempts = files.map(store).buffered(PARALLEL_PLAYERS);
            while let Some(attempt) = attempts.next().await {
                match attempt {
                    Ok(attempt) => tally.count(attempt)?,
                    Err(error) => tally.imported.failed.push(Failure::of(error.player, error)),
                }
                progress();
            }
            Ok(())
        };
        // If storing fails, it drops the receiver, which stops the thread.
        let ((), stored) = tokio::join!(reading, storing);
        stored
    }

    async fn import_file(&self, file: PlayerFile, reason: &str) -> Result<ImportOutcome> {
        let Self { context, request, delivery, .. } = self;
        let PlayerFile { player, bytes, time } = file;
        // A date that has not come yet, as from a server in another time zone, would outrank every later save.
        let mut time = request.date.unwrap_or(time).min(context.storage.options().clock.now());

        // Storage decides by the date whether a version becomes current. These cases need to know that beforehand.
        if delivery.dry_run || request.history_only || !self.may_replace {
            let current_since = self.current_since(player).await?;
            if request.history_only
                && let Some(current_since) = current_since
            {
                time = time.min(current_since - SignedDuration::from_millis(1));
            }
            match context.storage.revision(player, time).await {
                Ok(Some(known)) if known.bytes == bytes => return Ok(ImportOutcome::Known(known.info.revision)),
                Ok(_) | Err(StorageError::Damaged { .. }) => {}
                Err(error) => return Err(error.into()),
            }
            let becomes_current = current_since.is_none_or(|since| time >= since);
            match (delivery.dry_run, becomes_current) {
                (true, true) => return Ok(ImportOutcome::Current(Revision::NONE)),
                (true, false) => return Ok(ImportOutcome::History(Revision::NONE)),
                (false, true) => context.refuse_stock_server(delivery).await?,
                (false, false) => {}
            }
        }
        Ok(context.storage.import(player, bytes, time, reason, &context.author).await?)
    }

    /// When the player's present state began. Having been removed is a state too.
    async fn current_since(&self, player: Uuid) -> Result<Option<Timestamp>> {
        match self.context.storage.head(player).await? {
            Some(head) if head.revision == Revision::NONE => Ok(None),
            Some(head) => Ok(Some(head.time)),
            None => Ok(History::new(self.context, player).states().await?.last().map(|removal| removal.time)),
        }
    }
}

#[derive(Default)]
struct Tally {
    imported: Imported,
    /// A dry run stores nothing, so storage cannot tell it that a version is the same as the player's one before.
    last_hashes: HashMap<Uuid, u64>,
}

impl Tally {
    /// Fails for an error that every later version would meet too.
    fn count(&mut self, Attempt { player, hash, result }: Attempt) -> Result<()> {
        use StorageError::{Damaged, Owned, TooLarge};
        let imported = &mut self.imported;
        let is_repeat = match hash {
            Some(hash) => self.last_hashes.insert(player, hash) == Some(hash),
            None => false,
        };
        match result {
            Ok(ImportOutcome::Current(_)) if !imported.made_current.contains(&player) => {
                imported.made_current.insert(player);
                imported.added += 1;
            }
            Ok(ImportOutcome::Current(_) | ImportOutcome::History(_)) if !is_repeat => imported.added += 1,
            Ok(ImportOutcome::Current(_) | ImportOutcome::History(_) | ImportOutcome::Known(_)) => imported.known += 1,
            Ok(ImportOutcome::Erased) => imported.erased += 1,
            Err(OperatorError::Storage(error @ (Owned { .. } | Damaged { .. } | TooLarge { .. }))) => {
                imported.failed.push(Failure::of(player, error));
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }
}
