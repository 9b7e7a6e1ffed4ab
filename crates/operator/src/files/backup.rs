//! Reads players out of the game's backup zips and out of old folders. Nothing is unpacked to disk.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use uuid::Uuid;
use wayhold::folder::ServerFolder;
use wayhold_document::{Bytes, MAX_DOCUMENT_BYTES};
use wayhold_storage::Location;
use wayhold_storage::files::entries_of;
use wayhold_world::WorldConfig;
use zip::ZipArchive;

use super::paths::is_zip;
use super::player_file::{Extension, PlayerFile, modified, parse_file_name, read_document};
use crate::error::{OperatorError, Result, UnreadableFile};

/// The most that the players in one zip may add up to, unpacked. It is 400,000 real ones. Terrain does not count.
pub const MAX_BACKUP_BYTES: u64 = 8 << 30;

/// Somewhere that holds at most one state of each player.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Backup {
    Zip(PathBuf),
    Folder(PathBuf),
    File(PathBuf),
}

/// A backup, or one file in it, that was passed over.
#[derive(Debug, thiserror::Error)]
#[error("{file}: {cause}")]
pub(crate) struct BackupError {
    /// `None` if it is the whole backup.
    pub player: Option<Uuid>,
    /// A path, followed by the entry's name if it is a zip's.
    file: String,
    cause: UnreadableFile,
}

/// Takes what is read from a backup, and answers whether to read on.
type Take<'a> = &'a mut dyn FnMut(Result<PlayerFile, BackupError>) -> bool;

/// Each player's files in one backup.
type FilesByPlayer<T> = BTreeMap<Uuid, BTreeMap<Extension, T>>;

type Zip = ZipArchive<BufReader<File>>;

/// Where a player's file is in a zip.
struct ZipEntry {
    index: usize,
    name: String,
    /// How many folders are above its `players/`.
    depth: usize,
}

impl Backup {
    /// The backups that `source` is or holds: a server's folder holds its zips and its players.
    pub fn find_in(source: &Path) -> Result<Vec<Self>> {
        if source.metadata().map_err(OperatorError::io(source))?.is_file() {
            return Ok(vec![if is_zip(source) { Self::Zip(source.to_owned()) } else { Self::File(source.to_owned()) }]);
        }
        let server = ServerFolder::open(source)?;
        let mut backups: Vec<_> = zips_in(source, &server)?.into_iter().map(Self::Zip).collect();
        let players = match server.storage_location() {
            Ok(Location::Disk(players)) => players,
            // The files from before a move to a database are still old versions.
            _ => server.universe().join("players"),
        };
        if players.try_exists().map_err(OperatorError::io(&players))? {
            backups.push(Self::Folder(players));
        }
        Ok(backups)
    }

    pub fn path(&self) -> &Path {
        let (Self::Zip(path) | Self::Folder(path) | Self::File(path)) = self;
        path
    }

    /// When it was made, if its name says so.
    pub fn date(&self) -> Option<Timestamp> {
        match self {
            // An unpacked backup has its players as deep as `{date}/universe/players`.
            Self::Folder(players) => players.ancestors().take(3).find_map(date_in_name),
            Self::Zip(path) | Self::File(path) => date_in_name(path),
        }
    }

    /// Calls `take` for each player, and for each thing that is passed over, until it answers false.
    pub fn read(&self, mut take: impl FnMut(Result<PlayerFile, BackupError>) -> bool) {
        if let Err(cause) = self.read_players(&mut take) {
            take(Err(BackupError { player: None, file: self.path().display().to_string(), cause }));
        }
    }

    fn read_players(&self, take: Take<'_>) -> Result<(), UnreadableFile> {
        match self {
            Self::Zip(path) => read_zip(path, self.date(), take),
            Self::Folder(path) => read_folder(path, self.date(), take),
            Self::File(path) => {
                take(Ok(PlayerFile::read(path, None, self.date())?));
                Ok(())
            }
        }
    }
}

/// The zips in `source`, and in the folders below it where the game keeps backups.
fn zips_in(source: &Path, server: &ServerFolder) -> Result<BTreeSet<PathBuf>> {
    let mut folders = vec![source.to_owned(), source.join("backup"), source.join("backups")];
    // An old server's settings can point outside its folder, at backups that were not asked for.
    if let Some(configured) = &server.settings().backups
        && configured.starts_with(server.root())
        && std::path::absolute(source).is_ok_and(|source| source == server.root())
    {
        folders.push(configured.clone());
    }
    let is_server = server.universe().is_dir();
    let mut zips = BTreeSet::new();
    for folder in folders.into_iter().flat_map(|folder| [folder.join("archive"), folder]) {
        for path in entries_of(&folder).map_err(OperatorError::io(&folder))? {
            let path = path.map_err(OperatorError::io(&folder))?;
            // A server's folder also holds the game's assets, as a zip.
            let may_be_assets = is_server && folder == source && date_in_name(&path).is_none();
            if is_zip(&path) && !may_be_assets {
                // A zip that cannot be reached, such as a broken link, stays in the list so that reading reports it.
                zips.insert(path.canonicalize().unwrap_or(path));
            }
        }
    }
    Ok(zips)
}

fn open_zip(path: &Path) -> io::Result<Zip> {
    ZipArchive::new(BufReader::new(File::open(path)?)).map_err(io::Error::other)
}

fn read_zip(path: &Path, date: Option<Timestamp>, take: Take<'_>) -> Result<(), UnreadableFile> {
    let mut zip = open_zip(path)?;
    let zip_modified = modified(&path.metadata()?)?;
    let players = index_zip(&mut zip)?;
    read_first_whole(players, take, |player, entry| match read_entry(&mut zip, entry.index) {
        Ok((bytes, saved)) => Ok(PlayerFile { player, bytes, time: date.or(saved).unwrap_or(zip_modified) }),
        Err(cause) => {
            Err(BackupError { player: Some(player), file: format!("{}: {}", path.display(), entry.name), cause })
        }
    });
    Ok(())
}

/// Finds the players' files in a zip, without unpacking any.
fn index_zip(zip: &mut Zip) -> Result<FilesByPlayer<ZipEntry>, UnreadableFile> {
    let mut players = FilesByPlayer::<ZipEntry>::new();
    let mut total_bytes = 0;
    for index in 0..zip.len() {
        let Some(Ok(name)) = zip.name_for_index(index) else { continue };
        let name = name.into_owned();
        let mut parts = name.rsplit(['/', '\\']);
        let Some((player, extension)) = parts.next().and_then(parse_file_name) else { continue };
        if parts.next().is_some_and(|folder| !folder.eq_ignore_ascii_case("players")) {
            continue;
        }
        // An entry that is too large is refused by itself, unread, so it does not count against the others.
        if let Ok(entry) = zip.by_index_raw(index)
            && entry.size() <= MAX_DOCUMENT_BYTES as u64
        {
            total_bytes += entry.size();
        }
        // Mods keep folders named `players` too, further down. The one nearest the top is the game's.
        let depth = parts.count();
        let files = players.entry(player).or_default();
        if files.get(&extension).is_none_or(|other| depth < other.depth) {
            files.insert(extension, ZipEntry { index, name, depth });
        }
    }
    if total_bytes > MAX_BACKUP_BYTES {
        return Err(UnreadableFile::BackupTooLarge(MAX_BACKUP_BYTES));
    }
    if players.is_empty() {
        return Err(UnreadableFile::EmptyBackup);
    }
    Ok(players)
}

/// An entry's bytes, and its date if it has one.
fn read_entry(zip: &mut Zip, index: usize) -> Result<(Bytes, Option<Timestamp>), UnreadableFile> {
    let entry = zip.by_index(index).map_err(io::Error::other)?;
    let saved = entry.last_modified().and_then(|at| {
        let [month, day, hour, minute, second] =
            [at.month(), at.day(), at.hour(), at.minute(), at.second()].map(u8::cast_signed);
        in_local_zone(DateTime::new(at.year().cast_signed(), month, day, hour, minute, second, 0).ok()?)
    });
    let size = entry.size();
    let (bytes, _) = read_document(entry, size)?;
    Ok((bytes, saved))
}

/// The worlds in a backup, by name alone. A zip that cannot be opened has none: reading its players says why.
pub(crate) fn worlds_in_zip(path: &Path) -> Vec<WorldConfig> {
    let Ok(zip) = open_zip(path) else { return Vec::new() };
    let mut worlds = Vec::new();
    for index in 0..zip.len() {
        let Some(Ok(name)) = zip.name_for_index(index) else { continue };
        let parts: Vec<_> = name.split(['/', '\\']).collect();
        if let [.., "worlds", world, "config.json"] = parts[..] {
            worlds.push(WorldConfig::new(world));
        }
    }
    worlds
}

fn read_folder(folder: &Path, date: Option<Timestamp>, take: Take<'_>) -> Result<(), UnreadableFile> {
    let mut players = FilesByPlayer::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if let Some((player, extension)) = entry.file_name().to_str().and_then(parse_file_name) {
            players.entry(player).or_default().insert(extension, entry.path());
        }
    }
    read_first_whole(players, take, |player, path| {
        let file = PlayerFile::read(&path, Some(player), date);
        file.map_err(|cause| BackupError { player: Some(player), file: path.display().to_string(), cause })
    });
    Ok(())
}

/// Saves do not pause for a backup, so a `.json` can be missing or torn. The `.bak` then stands in, as in the game.
fn read_first_whole<T>(
    players: FilesByPlayer<T>,
    take: Take<'_>,
    mut read: impl FnMut(Uuid, T) -> Result<PlayerFile, BackupError>,
) {
    for (player, files) in players {
        for file in files.into_values() {
            let result = read(player, file);
            let is_whole = result.is_ok();
            if !take(result) {
                return;
            }
            if is_whole {
                break;
            }
        }
    }
}

/// The game names a backup for its local time. People add words before and after that.
fn date_in_name(path: &Path) -> Option<Timestamp> {
    const LENGTH: usize = "2026-01-15_01-52-25".len();
    let name = path.file_name()?.to_str()?;
    let mut parts = (0..name.len()).filter_map(|start| name.get(start..start + LENGTH));
    parts.find_map(|part| in_local_zone(DateTime::strptime("%Y-%m-%d_%H-%M-%S", part).ok()?))
}

fn in_local_zone(time: DateTime) -> Option<Timestamp> {
    TimeZone::system().to_timestamp(time).ok()
}
