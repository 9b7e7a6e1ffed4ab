//! Works out which part of a server's folder a path is, since people name whichever part is at hand.

use std::path::{Path, PathBuf};

use uuid::Uuid;

use super::settings_file::metadata_of;
use crate::bson_util::{FileError, if_present};

/// Where the parts of a server's folder are.
pub(super) struct FolderLayout {
    pub root: PathBuf,
    pub universe: PathBuf,
    /// Whether it is only a folder of players' files, outside any universe.
    pub is_loose_players: bool,
}

impl FolderLayout {
    /// `folder` is a server's or the one above, a universe, a universe's `players/`, a loose folder of players, or a server yet to be.
    pub fn around(folder: &Path) -> Result<Self, FileError> {
        if has_folder(folder, "universe")? {
            return Ok(Self::of_root(folder));
        }
        if has_folder(folder, "players")? || has_folder(folder, "worlds")? {
            return Ok(Self::of_universe(folder));
        }
        if is_named(folder, "players")
            && let Some(above) = folder.parent()
            && (is_named(above, "universe") || has_folder(above, "worlds")?)
        {
            return Ok(Self::of_universe(above));
        }
        if holds_players(folder)? || (is_named(folder, "players") && folder.is_dir()) {
            return Ok(Self { root: folder.to_owned(), universe: folder.to_owned(), is_loose_players: true });
        }
        // Before this counts as a new server, refuse one whose universe is only spelled in another letter case.
        metadata_of(&folder.join("universe"))?;
        Ok(Self::of_root(&server_below(folder)?.unwrap_or_else(|| folder.to_owned())))
    }

    fn of_root(root: &Path) -> Self {
        Self { root: root.to_owned(), universe: root.join("universe"), is_loose_players: false }
    }

    /// A universe under another name was copied out of its server, so what is above it is not that server.
    fn of_universe(universe: &Path) -> Self {
        let root = match universe.parent() {
            Some(above) if is_named(universe, "universe") => above,
            _ => universe,
        };
        Self { root: root.to_owned(), universe: universe.to_owned(), is_loose_players: false }
    }
}

/// The game's download has the server in `Server/`, beside `Assets.zip`.
fn server_below(folder: &Path) -> Result<Option<PathBuf>, FileError> {
    if has_config(folder)? {
        return Ok(None);
    }
    for name in ["Server", "server"] {
        let below = folder.join(name);
        if has_folder(folder, name)? && (has_folder(&below, "universe")? || has_config(&below)?) {
            return Ok(Some(below));
        }
    }
    Ok(None)
}

fn has_config(folder: &Path) -> Result<bool, FileError> {
    let config = folder.join("config.json");
    Ok(if_present(&config, config.metadata())?.is_some())
}

fn is_named(path: &Path, name: &str) -> bool {
    path.file_name().is_some_and(|own| own.eq_ignore_ascii_case(name))
}

fn has_folder(parent: &Path, name: &str) -> Result<bool, FileError> {
    let path = parent.join(name);
    Ok(if_present(&path, path.metadata())?.is_some_and(|found| found.is_dir()))
}

fn holds_players(folder: &Path) -> Result<bool, FileError> {
    if has_config(folder)? {
        return Ok(false);
    }
    let is_player = |name: &str| name.split_once('.').is_some_and(|(stem, _)| Uuid::try_parse(stem).is_ok());
    let Some(entries) = if_present(folder, folder.read_dir())? else { return Ok(false) };
    for entry in entries {
        let name = entry.map_err(FileError::io(folder))?.file_name();
        // The history of a folder whose last player was removed still makes it a folder of players.
        if name == ".wayhold" || name.to_str().is_some_and(is_player) {
            return Ok(true);
        }
    }
    Ok(false)
}
