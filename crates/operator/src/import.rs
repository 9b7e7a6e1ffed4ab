//! Taking backups into history, so that it reaches back to before Wayhold was installed.

use std::collections::{BTreeSet, HashMap};
use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures_util::stream::{self, StreamExt};
use jiff::Timestamp;
use serde::Serialize;
use tokio::sync::mpsc;
use uuid::Uuid;
use wayhold_storage::{Imported as Stored, Revision, Storage, StorageError};
use wayhold_world::{Printable, StoredWorlds};

use crate::backups::{Backup, Save, worlds_in};
use crate::{Access, Delivery, Failure, Operator, OperatorError, PARALLEL_PLAYERS, Result, Source, blocking};
use wayhold::folder::ServerFolder;

/// What to import.
#[derive(Debug, Clone, Default)]
pub struct Import {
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

impl Operator {
    /// Takes each version into history by its date. Running it again changes nothing, so it can be interrupted.
    ///
    /// Where one player's file was opened, it takes only that player's.
    pub async fn import(&self, import: &Import, delivery: &Delivery, progress: impl Fn()) -> Result<Imported> {
        let mut backups = Vec::new();
        for source in import.sources.clone() {
            let found = blocking({
                let source = source.clone();
                move || Backup::find_in(&source)
            });
            let found = Some(found.await?).filter(|found| !found.is_empty());
            backups.extend(
                found.ok_or_else(|| {
                    OperatorError::NotFound(format!("{} holds no players or backups", source.display()))
                })?,
            );
        }
        backups.sort_by_cached_key(|backup| backup.date().unwrap_or(Timestamp::MAX));
        let may_replace = self.guard(delivery).is_ok();
        let mut imported = Imported { sources: backups.len(), ..Imported::default() };
        let (hasher, mut last_seen) = (&RandomState::new(), HashMap::new());
        for backup in backups {
            let reason = &format!("import {}", backup.path().file_name().unwrap_or_default().display());
            let take = |save: Result<Save, Failure>| async move {
                let save = save?;
                let (player, hash) = (save.player, delivery.dry_run.then(|| hasher.hash_one(&save.bytes)));
                Ok((player, hash, self.import_one(save, reason, import, delivery, may_replace).await))
            };
            let (only, (sender, mut receiver)) = (self.source.only, mpsc::channel(PARALLEL_PLAYERS));
            let offer = move |save: Result<Save, Failure>| {
                let player = save.as_ref().map_or_else(|failure| failure.uuid, |save| Some(save.player));
                only.zip(player).is_some_and(|(only, player)| only != player) || sender.blocking_send(save).is_ok()
            };
            let reader = tokio::task::spawn_blocking(move || backup.read(offer));
            let mut results =
                stream::poll_fn(|context| receiver.poll_recv(context)).map(take).buffered(PARALLEL_PLAYERS);
            while let Some(result) = results.next().await {
                match result {
                    Ok((player, hash, stored)) => {
                        let is_repeat = hash.is_some_and(|hash| last_seen.insert(player, hash) == Some(hash));
                        imported.count(player, stored, is_repeat)?;
                    }
                    Err(failure) => imported.failed.push(failure),
                }
                progress();
            }
            reader.await.map_err(|error| OperatorError::Invalid(format!("the import stopped: {error}")))?;
        }
        if !delivery.dry_run {
            self.write_back().await?;
        }
        Ok(imported)
    }

    async fn import_one(
        &self,
        save: Save,
        reason: &str,
        import: &Import,
        how: &Delivery,
        may_replace: bool,
    ) -> Result<Stored> {
        let Save { player, bytes, time } = save;
        // A date that has not come yet, as from a server in another time zone, would outrank every later save.
        let mut time = import.date.unwrap_or(time).min(self.storage.options().clock.now());
        if how.dry_run || import.history_only || !may_replace {
            let newest = self.newest_time(player).await?;
            if let Some(newest) = newest.filter(|_| import.history_only) {
                time = time.min(newest - jiff::SignedDuration::from_millis(1));
            }
            let then = match self.storage.revision(player, time).await {
                Err(StorageError::Damaged { .. }) => None,
                then => then?,
            };
            match then.filter(|then| then.bytes == bytes) {
                Some(known) => return Ok(Stored::Known(known.info.revision)),
                None if newest.is_some_and(|newest| time < newest) => {}
                None if how.dry_run => return Ok(Stored::Current(Revision::NONE)),
                None => self.guard(how)?,
            }
        }
        match how.dry_run {
            true => Ok(Stored::History(Revision::NONE)),
            false => Ok(self.storage.import(player, bytes, time, reason, &self.author).await?),
        }
    }

    /// When the player's present state began. Having been removed is one too.
    async fn newest_time(&self, player: Uuid) -> Result<Option<Timestamp>> {
        Ok(match self.storage.head(player).await? {
            Some(head) => (head.revision != Revision::NONE).then_some(head.time),
            None => self.states(player).await?.last().map(|removal| removal.time),
        })
    }

    /// A backup's players, in memory.
    pub(crate) async fn open_backup(folder: ServerFolder, zip: &Path, access: Access) -> Result<Self> {
        if access != Access::Read {
            let advice = "a backup can only be read: `import` it into the server, or `export` its players";
            return Err(OperatorError::Invalid(format!("{}: {advice}", zip.display())));
        }
        let (worlds, default_world) = (worlds_in(zip), &folder.settings().default_world);
        let atlas = match worlds.is_empty() {
            true => StoredWorlds::unchecked(default_world),
            false => StoredWorlds::new(default_world, worlds),
        };
        let source = Source { folder, location: None, only: None, lone_file: None };
        let operator = Self::with_source(Storage::in_memory(), source).with_atlas(Arc::new(atlas));
        let import = Import { sources: vec![zip.to_owned()], ..Import::default() };
        let Imported { added, failed, .. } = operator.import(&import, &Delivery::default(), || ()).await?;
        match failed.first() {
            Some(failure) if added == 0 => return Err(OperatorError::Invalid(failure.problem.clone())),
            _ => failed.iter().for_each(|failure| tracing::warn!("{}", Printable(&failure.problem))),
        }
        Ok(operator)
    }
}

impl Imported {
    /// Fails for what would befall every later version too.
    ///
    /// A dry run stores nothing, so it has to be told when a version `is_repeat` of the player's one before.
    fn count(&mut self, player: Uuid, stored: Result<Stored>, is_repeat: bool) -> Result<()> {
        use StorageError::{Damaged, Owned, TooLarge};
        match stored {
            Ok(Stored::Current(_)) if self.made_current.insert(player) => self.added += 1,
            Ok(Stored::Current(_) | Stored::History(_)) if !is_repeat => self.added += 1,
            Ok(Stored::Current(_) | Stored::History(_) | Stored::Known(_)) => self.known += 1,
            Ok(Stored::Erased) => self.erased += 1,
            Err(OperatorError::Storage(error @ (Owned { .. } | Damaged { .. } | TooLarge { .. }))) => {
                self.failed.push(Failure::of(player, error));
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }
}
