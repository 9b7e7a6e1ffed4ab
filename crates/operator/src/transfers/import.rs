//! Taking backups into history, so that it reaches back to before Wayhold was installed.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;

use futures_util::stream::{self, StreamExt};
use jiff::{SignedDuration, Timestamp};
use serde::Serialize;
use tokio::sync::{OnceCell, mpsc};
use uuid::Uuid;
use wayhold::blocking;
use wayhold::player::Differences;
use wayhold_document::{Bytes, Document};
use wayhold_storage::{At, ImportOutcome, Origin, Revision, RevisionInfo, StorageError};

use crate::changes::{ChangeLog, Gains, withdraw};
use crate::consent::{Affected, Consent};
use crate::context::{Context, PARALLEL_PLAYERS};
use crate::delivery::Delivery;
use crate::error::{NotFound, OperatorError, Result};
use crate::files::{Backup, BackupError, PlayerFile};
use crate::history::History;
use crate::report::{Failure, Report};

/// What to import.
#[derive(Debug, Clone, Default)]
pub struct ImportRequest {
    /// Backups as `.zip` or `.tar.gz`, folders of them, server or players folders, and single files.
    pub sources: Vec<PathBuf>,
    /// When they were made. The default is the date in a backup's name, or else that of each file.
    pub date: Option<Timestamp>,
    /// Leaves every player as they are, damaged and absent ones too. A version that is newer than a player's state is
    /// dated just before that.
    pub history_only: bool,
}

/// What an import did, or in a dry run would do.
#[derive(Debug, Clone, Default, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Imported {
    /// How many archives, folders and files were read.
    pub sources: usize,
    /// How many versions went into history.
    pub added: usize,
    /// How many history already had.
    pub known: usize,
    /// How many were passed over because their player was erased.
    pub erased: usize,
    /// The players for whom a version was the newest known, and is now their state.
    pub made_current: BTreeSet<Uuid>,
    /// Those of them who had a state before, or were removed or damaged, and what changed.
    pub replaced: Vec<Affected>,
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
    let pass = if delivery.dry_run { Pass::DryRun } else { Pass::Import };
    let no_stock_server = &OnceCell::new();
    let importer = Importer { context, request, delivery, pass, no_stock_server, hasher: RandomState::new() };
    if pass == Pass::Import && !request.history_only && !matches!(delivery.consent, Consent::Given) {
        let looking = Importer { pass: Pass::FindReplaced, hasher: RandomState::new(), ..importer };
        let replaced = looking.import_all(&backups, &progress).await?.replaced;
        delivery.consent.require("replace the present state of players", replaced)?;
    }
    let imported = importer.import_all(&backups, &progress).await?;
    if pass == Pass::Import {
        context.flush().await?;
    }
    Ok(imported)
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
    pass: Pass,
    /// Set once it is known that none is in the way of writing players' files.
    no_stock_server: &'a OnceCell<()>,
    hasher: RandomState,
}

/// What one reading of the backups is for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Pass {
    /// Only whose state would be replaced, to ask about that.
    FindReplaced,
    DryRun,
    Import,
}

/// What became of one version of one player.
struct Attempt {
    player: Uuid,
    /// Of its bytes, in a dry run.
    hash: Option<u64>,
    /// With what it changed, if it replaced a state.
    result: Result<(ImportOutcome, Option<Affected>)>,
}

/// What a version does to a player whose state it becomes.
enum Replacement {
    /// They were never stored.
    OfNobody,
    /// It is their state already.
    OfItself,
    Of(Box<Differences>, String),
}

impl Importer<'_> {
    async fn import_all(&self, backups: &[Backup], progress: &impl Fn()) -> Result<Imported> {
        let mut tally = Tally { is_cumulative: self.pass == Pass::Import, ..Tally::default() };
        for backup in backups {
            self.import_backup(backup.clone(), &mut tally, progress).await?;
        }
        Ok(Imported { sources: backups.len(), replaced: tally.replaced.into_values().collect(), ..tally.imported })
    }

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

    async fn import_file(&self, file: PlayerFile, reason: &str) -> Result<(ImportOutcome, Option<Affected>)> {
        let Self { context, request, delivery, pass, .. } = *self;
        let Context { storage, author, .. } = context;
        let PlayerFile { player, bytes, time } = file;
        // A date that has not come yet, as from a server in another time zone, would outrank every later save.
        let claimed = request.date.unwrap_or(time);
        let time = claimed.min(storage.options().clock.now());
        // Such a version is dated anew by each import. Its reason keeps the date that it claimed, by which it is known again.
        let claim = format!(", dated {claimed:.3}");
        let reason = &if time < claimed { format!("{reason}{claim}") } else { reason.to_owned() };

        let current_since = self.current_since(player).await?;
        if current_since.is_some_and(|since| time >= since)
            && let Some(known) = self.imported_early(player, &bytes, &claim).await?
        {
            return Ok((ImportOutcome::Known(known), None));
        }
        if request.history_only || current_since.is_some_and(|since| time < since) {
            let outcome = match pass {
                Pass::FindReplaced => ImportOutcome::History(Revision::NONE),
                Pass::DryRun => self.try_into_history(player, &bytes, time, reason, current_since).await?,
                // This writes no player's file, so a stock server beside it does no harm.
                Pass::Import => storage.import_into_history(player, bytes, time, reason, author).await?,
            };
            return Ok((outcome, None));
        }

        let (differences, mut affected) = match self.replacement(player, &bytes, current_since.is_some()).await? {
            Replacement::OfItself => return Ok((ImportOutcome::Known(Revision::NONE), None)),
            Replacement::OfNobody => (Differences::default(), None),
            Replacement::Of(differences, message) => {
                (*differences, Some(Affected::of(&Report::unchanged(context, player, delivery).await?, message)))
            }
        };
        if pass != Pass::Import {
            return Ok((ImportOutcome::Current(Revision::NONE), affected));
        }
        self.no_stock_server.get_or_try_init(|| context.refuse_stock_server(delivery)).await?;
        let outcome = storage.import(player, bytes, time, reason, author).await?;
        if let (ImportOutcome::Current(_), Some(affected)) = (outcome, &mut affected) {
            let log = ChangeLog::read(context, player).await?;
            let gains = Gains::of(&differences);
            let superseded = gains.overlapping(&log).await?;
            if !superseded.is_empty() {
                let atlas = context.atlas()?;
                withdraw(&superseded, &log, delivery, &*atlas).await?;
                for note in gains.resume(&superseded, &log, &*atlas).await? {
                    affected.message += &format!("; {note}");
                }
            }
        }
        Ok((outcome, affected))
    }

    /// The revision that holds `bytes`, if they were imported before the date in their `claim` had come.
    async fn imported_early(&self, player: Uuid, bytes: &Bytes, claim: &str) -> Result<Option<Revision>> {
        let storage = &self.context.storage;
        let history = storage.history_since(player, Revision::NONE).await?;
        for info in history.iter().filter(|info| info.reason.ends_with(claim) && info.size == bytes.len()) {
            if storage.revision(player, info.revision).await?.is_some_and(|version| version.bytes == *bytes) {
                return Ok(Some(info.revision));
            }
        }
        Ok(None)
    }

    /// What [`import_into_history`](wayhold_storage::Storage::import_into_history) would answer.
    async fn try_into_history(
        &self,
        player: Uuid,
        bytes: &Bytes,
        time: Timestamp,
        reason: &str,
        current_since: Option<Timestamp>,
    ) -> Result<ImportOutcome> {
        let before_the_present = current_since.map_or(time, |since| time.min(since - SignedDuration::from_millis(1)));
        // What was dated just before the present is found only by its number.
        let goes_back = |recent: &[RevisionInfo]| recent.get(1).is_some_and(|info| info.time < before_the_present);
        let history = self.context.storage.recent_history(player, goes_back).await?;
        let set_aside = history.iter().filter(|info| info.origin == Origin::Refused && info.reason == reason);
        let times = BTreeSet::from([time, before_the_present]).into_iter().map(At::Time);
        for at in times.chain(set_aside.map(|info| At::Revision(info.revision))) {
            match self.context.storage.revision(player, at).await {
                Ok(Some(known)) if known.bytes == *bytes => return Ok(ImportOutcome::Known(known.info.revision)),
                Ok(_) | Err(StorageError::Damaged { .. }) => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(ImportOutcome::History(Revision::NONE))
    }

    async fn replacement(&self, player: Uuid, bytes: &Bytes, was_stored: bool) -> Result<Replacement> {
        let from = |now: &Document| Ok::<_, OperatorError>(Differences::between(now, &Document::parse(bytes.clone())?));
        Ok(match self.context.storage.load(player).await {
            Ok(Some(now)) if now.bytes == *bytes => Replacement::OfItself,
            Ok(Some(now)) => {
                let differences = from(&now.document)?;
                let message = differences.in_brief();
                Replacement::Of(differences.into(), message)
            }
            Ok(None) if was_stored => {
                Replacement::Of(from(&Document::new())?.into(), "removed, and brought back".to_owned())
            }
            Ok(None) => Replacement::OfNobody,
            Err(StorageError::Damaged { .. }) => {
                Replacement::Of(from(&Document::new())?.into(), "damaged, and replaced".to_owned())
            }
            Err(error) => return Err(error.into()),
        })
    }

    /// When the player's present state began. Having been removed is a state too.
    async fn current_since(&self, player: Uuid) -> Result<Option<Timestamp>> {
        match self.context.storage.head(player).await? {
            Some(head) if head.revision == Revision::NONE => Ok(None),
            Some(head) => Ok(Some(head.time)),
            None => {
                let last = History::new(self.context, player).last_state().await?;
                Ok(last.filter(|last| last.is_removal()).map(|removal| removal.time))
            }
        }
    }
}

#[derive(Default)]
struct Tally {
    imported: Imported,
    replaced: BTreeMap<Uuid, Affected>,
    /// Whether each version replaces the one before it. When nothing is stored, each is compared with the same state.
    is_cumulative: bool,
    /// A dry run stores nothing, so storage cannot tell it that a version is the same as the player's one before.
    last_hashes: HashMap<Uuid, u64>,
}

impl Tally {
    fn note_replaced(&mut self, affected: Affected) {
        match self.replaced.get_mut(&affected.uuid) {
            Some(earlier) if self.is_cumulative => earlier.message += &format!("; then {}", affected.message),
            // This import has made them.
            None if self.imported.made_current.contains(&affected.uuid) => {}
            _ => _ = self.replaced.insert(affected.uuid, affected),
        }
    }

    /// Fails for an error that every later version would meet too.
    fn count(&mut self, Attempt { player, hash, result }: Attempt) -> Result<()> {
        use StorageError::{Damaged, Owned, TooLarge};
        let result = result.map(|(outcome, affected)| {
            if let (ImportOutcome::Current(_), Some(affected)) = (outcome, affected) {
                self.note_replaced(affected);
            }
            outcome
        });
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
