//! A folder of the game's own player files, with no database beside it.
//!
//! Every call blocks. Reading never changes anything. Callers must not write one player twice at once.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use bytes::Bytes;
use jiff::Timestamp;
use uuid::Uuid;
use wayhold_document::Document;

use crate::checksum::checksum_of;
use crate::files::{self, Replacement, Synced, failed, if_present};
use crate::{Notice, Result, StorageError, os};

/// Comes between a player's file name and a checksum in the name of a copy that Wayhold has set aside.
const KEPT: &str = ".kept-";

/// `universe/players`, or any folder like it.
#[derive(Clone, Debug)]
pub struct PlayersFolder {
    path: PathBuf,
}

/// What is in a [`PlayersFolder`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Listing {
    /// Everybody who has a `.json` or a `.json.bak`, in order.
    pub players: Vec<Uuid>,
    /// JSON files that are nobody's, such as a file-sync program's conflicted copies.
    pub strays: Vec<PathBuf>,
    /// Damaged or foreign files that were set aside instead of being overwritten.
    pub kept: Vec<(Uuid, PathBuf)>,
}

/// A player's file, or their `.bak` if that had to be used.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PlayerFile {
    /// The document.
    pub document: Document,
    /// The file's content.
    pub bytes: Bytes,
    /// When it was written.
    pub modified: Timestamp,
    /// What is odd about it.
    pub notices: Vec<Notice>,
}

/// A file that has been read but not parsed.
pub(crate) struct Raw {
    path: PathBuf,
    pub bytes: Bytes,
    modified: Timestamp,
}

impl PlayersFolder {
    /// Nothing is touched yet. A folder that is missing is empty, and the first write creates it.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into() }
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Where the game looks for a player.
    pub fn path_of(&self, player: Uuid) -> PathBuf {
        self.file(player, "")
    }

    /// Reads the names in the folder, and no file.
    pub fn list(&self) -> Result<Listing> {
        let mut listing = Listing::default();
        let mut capitals = Vec::new();
        let entries = if_present(fs::read_dir(&self.path)).map_err(failed("list", &self.path))?;
        for entry in entries.into_iter().flatten() {
            let entry = entry.map_err(failed("list", &self.path))?;
            let name = entry.file_name();
            let name = name.to_string_lossy();
            let (stem, ending) = name.split_at_checked(36).unwrap_or_default();
            let lacks = |test: fn(&u8) -> bool| !stem.as_bytes().iter().any(test);
            match (Uuid::try_parse(stem), ending.strip_prefix(".json")) {
                (Ok(player), Some("" | ".bak")) if lacks(u8::is_ascii_uppercase) => listing.players.push(player),
                (Ok(player), Some("")) if lacks(u8::is_ascii_lowercase) => capitals.push((player, entry.path())),
                (Ok(_), Some(".tmp")) => {}
                (Ok(player), Some(rest)) if rest.starts_with(KEPT) => listing.kept.push((player, entry.path())),
                _ if name.to_ascii_lowercase().contains(".json") => listing.strays.push(entry.path()),
                _ => {}
            }
        }
        for (player, path) in capitals {
            listing.players.push(player);
            let twins = [&path, &self.path_of(player)].map(|path| fs::canonicalize(path).ok());
            listing.strays.extend((twins[1].is_some() && twins[0] != twins[1]).then_some(path));
        }
        listing.players.sort_unstable();
        listing.players.dedup();
        listing.strays.sort();
        listing.kept.sort();
        Ok(listing)
    }

    /// The player's file, or else their `.bak` with a notice. `None` only if they have neither.
    pub fn read(&self, player: Uuid) -> Result<Option<PlayerFile>> {
        self.interpret(player, self.read_raw(player)?)
    }

    /// Replaces the player's file whole, and returns once that would survive a power cut.
    ///
    /// The file before becomes the `.bak`. If it is damaged it is kept as `<uuid>.json.kept-<checksum>` instead.
    pub fn write(&self, player: Uuid, bytes: &[u8]) -> Result<()> {
        let path = self.path_of(player);
        let synced =
            Replacement::write(&path, bytes, None).and_then(Replacement::sync).map_err(failed("write", &path))?;
        self.put_in_place(player, synced, is_readable)?;
        self.sync()
    }

    /// Deletes the player's file and its `.bak`, from which the game would bring them back. A damaged file is kept.
    pub fn remove(&self, player: Uuid) -> Result<()> {
        self.delete(player, is_readable)?;
        self.sync()
    }

    pub(crate) fn read_raw(&self, player: Uuid) -> Result<Option<Raw>> {
        self.current(player).map_err(|error| failed("read", &self.path_of(player))(error))
    }

    pub(crate) fn misnamed(&self, player: Uuid, raw: &Raw) -> Option<Notice> {
        (raw.path != self.path_of(player)).then(|| Notice::NameNotLowerCase(raw.path.clone()))
    }

    pub(crate) fn interpret(&self, player: Uuid, raw: Option<Raw>) -> Result<Option<PlayerFile>> {
        let problem = match raw.map(|raw| (self.misnamed(player, &raw), raw.parse())) {
            Some((misnamed, Ok(mut file))) => {
                file.notices.extend(misnamed);
                return Ok(Some(file));
            }
            Some((_, Err(problem))) => Some(problem),
            None => None,
        };
        let missing = || format!("{player}.json is missing");
        let backup = self.file(player, ".bak");
        match (read_file(backup.clone()).map_err(failed("read", &backup))?.map(Raw::parse), problem) {
            (Some(Ok(mut file)), problem) => {
                file.notices.insert(0, Notice::BackupUsed { problem: problem.unwrap_or_else(missing) });
                Ok(Some(file))
            }
            (Some(Err(also)), problem) => {
                Err(StorageError::damaged(player, format!("{}, and {also}", problem.unwrap_or_else(missing))))
            }
            (None, Some(problem)) => Err(StorageError::damaged(player, problem)),
            (None, None) => Ok(None),
        }
    }

    /// The last step of a [`write`](Self::write), without syncing the folder. A file that is not `expendable` is kept.
    pub(crate) fn put_in_place(&self, player: Uuid, file: Synced, expendable: impl Fn(&Bytes) -> bool) -> Result<()> {
        file.put_in_place(|| self.make_way(player, expendable)).map_err(failed("write", &self.path_of(player)))
    }

    /// [`remove`](Self::remove) without syncing the folder. The `.json` goes last, so a crash brings back no older state.
    pub(crate) fn delete(&self, player: Uuid, expendable: impl Fn(&Bytes) -> bool) -> Result<()> {
        let current = self.read_raw(player)?;
        let damaged = current.filter(|raw| !expendable(&raw.bytes));
        let delete = |path: PathBuf| if_present(fs::remove_file(&path)).map(drop).map_err(failed("delete", &path));
        delete(self.file(player, ".bak"))?;
        delete(self.file(player, ".tmp"))?;
        damaged.map(|raw| self.keep(player, &raw).map_err(failed("rename", &raw.path))).transpose()?;
        delete(self.in_capitals(player))?;
        delete(self.path_of(player))
    }

    #[cfg(feature = "sqlite")]
    pub(crate) fn delete_kept(&self, player: Uuid) -> Result<()> {
        for (owner, path) in self.list()?.kept {
            if owner == player {
                fs::remove_file(&path).map_err(failed("delete", &path))?;
            }
        }
        Ok(())
    }

    pub(crate) fn sync(&self) -> Result<()> {
        if_present(os::sync_folder(&self.path)).map(drop).map_err(failed("sync", &self.path))
    }

    /// Moves the player's file out of the way, and says where to. A good `.bak` never gives way to a damaged file, and
    /// a damaged `.bak` that is all there is does not get lost at the next save.
    fn make_way(&self, player: Uuid, expendable: impl Fn(&Bytes) -> bool) -> io::Result<Option<PathBuf>> {
        let backup = self.file(player, ".bak");
        let current = self.current(player)?;
        if let Some(raw) = current.as_ref().filter(|raw| expendable(&raw.bytes)) {
            return fs::rename(&raw.path, &backup).map(|()| Some(backup));
        }
        if let Some(raw) = read_file(backup)?.filter(|raw| !is_readable(&raw.bytes)) {
            self.keep(player, &raw)?;
        }
        current.map(|raw| self.keep(player, &raw)).transpose()
    }

    fn keep(&self, player: Uuid, raw: &Raw) -> io::Result<PathBuf> {
        let kept = self.file(player, &format!("{KEPT}{:016x}", checksum_of(&raw.bytes)));
        fs::rename(&raw.path, &kept)?;
        tracing::warn!(%player, kept = %kept.display(), "set aside a damaged or foreign file instead of overwriting it");
        Ok(kept)
    }

    fn current(&self, player: Uuid) -> io::Result<Option<Raw>> {
        match read_file(self.path_of(player))? {
            None => read_file(self.in_capitals(player)),
            found => Ok(found),
        }
    }

    fn file(&self, player: Uuid, suffix: &str) -> PathBuf {
        self.path.join(format!("{player}.json{suffix}"))
    }

    fn in_capitals(&self, player: Uuid) -> PathBuf {
        self.path.join(format!("{player:X}.json"))
    }
}

impl Raw {
    fn parse(self) -> Result<PlayerFile, String> {
        let Self { path, bytes, modified } = self;
        let name = || path.file_name().unwrap_or_default().display();
        match Document::read(bytes.clone()) {
            Ok((document, oddities)) => {
                Ok(PlayerFile { document, bytes, modified, notices: Notice::of(&oddities).collect() })
            }
            Err(_) if bytes.is_empty() => Err(format!("{} is empty", name())),
            Err(_) if bytes.iter().all(|byte| *byte == 0) => Err(format!("{} holds only zero bytes", name())),
            Err(error) => Err(format!("{} is damaged ({error})", name())),
        }
    }
}

fn is_readable(bytes: &Bytes) -> bool {
    Document::parse(bytes.clone()).is_ok()
}

fn read_file(path: PathBuf) -> io::Result<Option<Raw>> {
    let Some(file) = if_present(File::open(&path))? else { return Ok(None) };
    let metadata = file.metadata()?;
    let bytes = files::read_bounded(file, metadata.len())?;
    Ok(Some(Raw { path, bytes: bytes.into(), modified: metadata.modified()?.try_into().unwrap_or_default() }))
}
