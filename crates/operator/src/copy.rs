//! Copies of players: as the game's files, or in another storage.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::{fs, io};

use futures_util::TryStreamExt;
use serde::Serialize;
use uuid::Uuid;
use wayhold_document::Document;
use wayhold_storage::folder::PlayersFolder;
use wayhold_storage::{Location, Options, Storage, os};

use crate::{Delivery, Operator, OperatorError, Result, on_disk};
use wayhold::folder::ServerFolder;

/// A player or file that was passed over. It stopped nobody else.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Failure {
    /// The player, if it is known who that is.
    pub uuid: Option<Uuid>,
    /// What went wrong, and with what.
    pub problem: String,
}

impl Failure {
    pub(crate) fn of(uuid: impl Into<Option<Uuid>>, problem: impl Display) -> Self {
        Self { uuid: uuid.into(), problem: problem.to_string() }
    }
}

/// What [`Operator::export`] wrote.
#[derive(Debug, Clone, Serialize)]
pub struct Exported {
    /// Where.
    pub folder: PathBuf,
    /// How many players.
    pub players: usize,
    /// Those who could not be read or written.
    pub failed: Vec<Failure>,
    /// What was odd about players who were written all the same.
    pub notices: Vec<Failure>,
}

/// What [`Operator::migrate`] copied.
#[derive(Debug, Clone, Serialize)]
pub struct Migrated {
    /// The target, without its password.
    pub to: String,
    /// How many players the target is verified to have, with their history.
    pub players: usize,
    /// How many revisions this run copied.
    pub revisions: usize,
    /// Players of whom the target has a newer state. It stays current, and this storage's went into history.
    pub newer_in_target: Vec<Uuid>,
    /// Players who were not copied, or whose copy does not match.
    pub failed: Vec<Failure>,
}

impl Operator {
    /// Writes `folder/{uuid}.json` in the game's format for each of `players`, or for everybody if there are none.
    ///
    /// A different file that is already there becomes the `.bak`.
    pub async fn export(
        &self,
        folder: &Path,
        players: &[Uuid],
        delivery: &Delivery,
        progress: impl Fn() + Send + Sync + 'static,
    ) -> Result<Exported> {
        if self.players_path().is_some_and(|own| is_same_path(own, folder)) {
            return Err(OperatorError::Invalid(format!(
                "{} is the storage itself; name another folder",
                folder.display()
            )));
        }
        fs::create_dir_all(folder).map_err(OperatorError::io(folder))?;
        delivery.guard_players(folder)?;
        let (files, model) = (PlayersFolder::new(folder), folder.metadata().map_err(OperatorError::io(folder))?);
        let write = move |player, state: Result<crate::State>| {
            progress();
            let state = state.map_err(|error| Failure::of(player, error))?;
            let path = files.path_of(player);
            write_copy(&path, &state.document, &model)
                .map_err(|cause| Failure::of(player, OperatorError::io(&path)(cause)))?;
            Ok(state.notices.iter().map(|notice| Failure::of(player, notice)).collect::<Vec<_>>())
        };
        let mut results = Vec::new();
        for &player in players {
            results.push(write(player, self.state(player, None).await));
        }
        if players.is_empty() {
            let everybody =
                self.sweep(move |head, loaded| Some(write(head.uuid, loaded.map(Into::into).map_err(Into::into))));
            results = everybody.try_collect().await?;
        }
        os::sync_folder(folder).map_err(OperatorError::io(folder))?;
        let failed: Vec<_> = results.iter().filter_map(|result| result.as_ref().err().cloned()).collect();
        let players = results.len() - failed.len();
        Ok(Exported {
            folder: folder.to_owned(),
            players,
            failed,
            notices: results.into_iter().flatten().flatten().collect(),
        })
    }

    /// Copies every player with their history to `to`, which it sets up, and verifies the copy. It can resume.
    ///
    /// `progress` is told how many players are done.
    pub async fn migrate(&self, to: Location, delivery: &Delivery, progress: impl Fn(usize)) -> Result<Migrated> {
        let to = match to {
            Location::Disk(path) => on_disk(&ServerFolder::open(&path)?, path)?,
            database => database,
        };
        let is_itself = match (&self.source.location, &to) {
            (Some(Location::Disk(ours)), Location::Disk(theirs)) => is_same_path(ours, theirs),
            (Some(Location::Sqlite(ours)), Location::Sqlite(theirs)) => is_same_path(ours, theirs),
            (ours, theirs) => ours.as_ref() == Some(theirs),
        };
        if is_itself {
            return Err(OperatorError::Invalid(format!("{to} is the storage itself; name another")));
        }
        if let Location::Disk(players) = &to {
            delivery.guard_players(players)?;
        }
        let target = Storage::open(&to, Options::default()).await?;
        let migration = self.storage.migrate(&target, |so_far| progress(so_far.done)).await?;
        target.close().await?;
        Ok(Migrated {
            to: to.to_string(),
            players: migration.players,
            revisions: migration.revisions,
            newer_in_target: migration.newer_in_target,
            failed: migration.failed.into_iter().map(|(player, error)| Failure::of(player, error)).collect(),
        })
    }
}

fn is_same_path(a: &Path, b: &Path) -> bool {
    a.canonicalize().is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b))
}

/// A new file is a copy that can be made again, so it is not worth a sync each. It is never seen half-written.
fn write_copy(path: &Path, player: &Document, folder: &fs::Metadata) -> io::Result<()> {
    let text = player.to_game_json();
    match fs::read(path) {
        Ok(present) if present == text => Ok(()),
        Ok(_) => wayhold_storage::files::write_whole(path, &text),
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
        Err(_) => {
            let temporary = path.with_added_extension("tmp");
            fs::write(&temporary, text)?;
            os::take_after(&temporary, folder);
            fs::rename(temporary, path)
        }
    }
}
