//! One player's file under a name that the game would not give it, such as a browser's `… (1).json`.
//!
//! The work happens in memory. A change is then copied to the file, and its history to `.wayhold/` beside it.

use std::path::{Path, PathBuf};
use std::{fs, io};

use uuid::Uuid;
use wayhold_storage::{Location, Options, Storage, files};

use crate::backups::{Save, read_file};
use crate::{Operator, OperatorError, Result, Source};
use wayhold::folder::ServerFolder;

pub(crate) struct LoneFile {
    pub path: PathBuf,
    player: Uuid,
    history: PathBuf,
}

impl Operator {
    pub(crate) async fn open_lone_file(folder: ServerFolder, path: &Path) -> Result<Self> {
        let unreadable = |cause| OperatorError::Invalid(format!("{}: {cause}; it was left untouched", path.display()));
        let Save { player, bytes, time } = read_file(path, None, None).map_err(unreadable)?;
        let name = path.file_name().unwrap_or_default();
        let history = path.with_file_name(".wayhold").join(name).with_added_extension("db");
        let storage = Storage::in_memory();
        if history.try_exists().map_err(OperatorError::io(&history))? {
            let kept = Storage::open(&Location::Sqlite(history.clone()), Options::read_only()).await?;
            copy(&kept, &storage).await?;
            kept.close().await?;
        }
        // The file is the player's state, however old its date is.
        let newest = storage.history(player, None, 1).await?.items.pop();
        storage.import(player, bytes, newest.map_or(time, |newest| time.max(newest.time)), "found on disk", "").await?;
        let lone_file = Some(LoneFile { path: path.to_owned(), player, history });
        Ok(Self::with_source(storage, Source { folder, location: None, only: Some(player), lone_file }))
    }

    /// Makes a lone file, and the history beside it, what is in memory. Any other storage has done so itself.
    pub(crate) async fn write_back(&self) -> Result<()> {
        let Some(LoneFile { path, player, history }) = &self.source.lone_file else { return Ok(()) };
        if self.storage.history(*player, None, 1).await?.items.is_empty() {
            let erased = [path.with_added_extension("bak"), path.clone(), history.clone()];
            return erased.iter().try_for_each(|path| remove(path).map_err(OperatorError::io(path)));
        }
        let folder = history.parent().unwrap_or(history);
        fs::create_dir_all(folder).map_err(OperatorError::io(folder))?;
        let kept = Storage::open(&Location::Sqlite(history.clone()), Options::default()).await?;
        copy(&self.storage, &kept).await?;
        kept.close().await?;
        match self.storage.load(*player).await? {
            Some(loaded) if fs::read(path).is_ok_and(|present| present == loaded.bytes) => Ok(()),
            Some(loaded) => files::write_whole(path, &loaded.bytes),
            None => fs::rename(path, path.with_added_extension("bak")),
        }
        .map_err(OperatorError::io(path))
    }
}

async fn copy(from: &Storage, to: &Storage) -> Result<()> {
    from.migrate(to, |_| ()).await?.failed.pop().map_or(Ok(()), |(_, error)| Err(error.into()))
}

fn remove(path: &Path) -> io::Result<()> {
    fs::remove_file(path).or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}
