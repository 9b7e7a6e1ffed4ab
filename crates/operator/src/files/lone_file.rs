//! One player's file under a name that the game would not give it, such as a browser's `… (1).json`.
//!
//! No storage would find such a file, so the work happens in one in memory. A change is then copied to the file, and its
//! history to a database in `.wayhold/` beside it.

use std::path::{Path, PathBuf};
use std::{fs, io};

use uuid::Uuid;
use wayhold_storage::files::{create_folder, write_whole};
use wayhold_storage::{Location, Options, Storage};

use super::player_file::PlayerFile;
use crate::error::{InvalidRequest, OperatorError, Result};

pub(crate) struct LoneFile {
    pub path: PathBuf,
    pub player: Uuid,
    history: PathBuf,
}

impl LoneFile {
    /// Reads the file, and any history beside it, into a new storage in memory.
    pub async fn open(path: &Path) -> Result<(Self, Storage)> {
        let PlayerFile { player, bytes, mut time } = PlayerFile::read_lone(path)
            .map_err(|cause| InvalidRequest::UnreadablePlayerFile { path: path.to_owned(), cause })?;
        let name = path.file_name().unwrap_or_default();
        let history = path.with_file_name(".wayhold").join(name).with_added_extension("db");

        let storage = Storage::in_memory();
        if history.try_exists().map_err(OperatorError::io(&history))? {
            let database = Storage::open(&Location::Sqlite(history.clone()), Options::read_only()).await?;
            copy(&database, &storage).await?;
            database.close().await?;
        }
        // The file is the player's state, however old its date is.
        if let Some(newest) = storage.history(player, None, 1).await?.items.pop() {
            time = time.max(newest.time);
        }
        storage.import(player, bytes, time, "found on disk", "").await?;
        Ok((Self { path: path.to_owned(), player, history }, storage))
    }

    /// Makes the file, and the history beside it, what `storage` holds.
    pub async fn write_back(&self, storage: &Storage) -> Result<()> {
        let Self { path, player, history } = self;
        let backup = path.with_added_extension("bak");
        let was_erased = storage.history(*player, None, 1).await?.items.is_empty();
        if was_erased {
            for file in [&backup, path, history] {
                remove_if_present(file).map_err(OperatorError::io(file))?;
            }
            return Ok(());
        }

        // History comes first, so that what the file held is kept before the file is replaced.
        let folder = history.parent().unwrap_or(history);
        create_folder(folder).map_err(OperatorError::io(folder))?;
        let database = Storage::open(&Location::Sqlite(history.clone()), Options::default()).await?;
        copy(storage, &database).await?;
        database.close().await?;

        let written = match storage.load(*player).await? {
            Some(loaded) if fs::read(path).is_ok_and(|present| present == loaded.bytes) => Ok(()),
            Some(loaded) => write_whole(path, &loaded.bytes),
            None => fs::rename(path, backup),
        };
        written.map_err(OperatorError::io(path))
    }
}

async fn copy(from: &Storage, to: &Storage) -> Result<()> {
    match from.migrate(to, |_| ()).await?.failed.pop() {
        Some((_, error)) => Err(error.into()),
        None => Ok(()),
    }
}

fn remove_if_present(path: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        result => result,
    }
}
