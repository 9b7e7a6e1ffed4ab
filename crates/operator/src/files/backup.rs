//! Reads players out of the game's backup zips, a host's archives and old folders. Nothing is unpacked to disk.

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
use zip::ZipArchive;

use super::paths::{is_archive, is_tarball, is_zip};
use super::player_file::{Extension, PlayerFile, modified, parse_file_name, read_player};
use super::tarball::read_tarball;
use crate::error::{OperatorError, Result, UnreadableFile};

/// The most that the players in one archive may add up to, unpacked. It is 400,000 real ones. Terrain does not count.
pub const MAX_BACKUP_BYTES: u64 = 8 << 30;

/// Somewhere that holds at most one state of each player.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Backup {
    Zip(PathBuf),
    Tarball(PathBuf),
    Folder(PathBuf),
    File(PathBuf),
}

/// A backup, or one file in it, that was passed over.
#[derive(Debug, thiserror::Error)]
#[error("{file}: {cause}")]
pub(crate) struct BackupError {
    /// `None` if it is the whole backup.
    pub player: Option<Uuid>,
    /// A path, followed by the entry's name if it is an archive's.
    file: String,
    cause: UnreadableFile,
}

/// Takes what is read from a backup, and answers whether to read on.
pub(super) type Take<'a> = &'a mut dyn FnMut(Result<PlayerFile, BackupError>) -> bool;

/// Each player's files in one backup, the most likely first.
pub(super) type FilesByPlayer<T> = BTreeMap<Uuid, BTreeMap<Rank, T>>;

/// Mods keep folders named `players` too, further down. The one nearest the top is most likely the game's.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Rank {
    /// How many folders are above its `players/`.
    depth: usize,
    extension: Extension,
    /// Its place in the archive.
    index: usize,
}

type Zip = ZipArchive<BufReader<File>>;

/// Where a player's file is in a zip.
struct ZipEntry {
    index: usize,
    name: String,
}

impl BackupError {
    pub(super) fn of_entry(player: Uuid, archive: &Path, name: &str, cause: UnreadableFile) -> Self {
        Self { player: Some(player), file: format!("{}: {name}", archive.display()), cause }
    }
}

impl Backup {
    /// The backups that `source` is or holds: a server's folder holds its archives and its players.
    pub fn find_in(source: &Path) -> Result<Vec<Self>> {
        if source.metadata().map_err(OperatorError::io(source))?.is_file() {
            return Ok(vec![Self::of_file(source.to_owned())]);
        }
        let server = ServerFolder::open(source)?;
        let mut backups: Vec<_> = archives_in(source, &server)?.into_iter().map(Self::of_file).collect();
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

    /// A server's backup zips, oldest first, each with its date. A folder that cannot be listed has none.
    pub fn zips_of(server: &ServerFolder) -> Vec<(Timestamp, PathBuf)> {
        let folders =
            [server.root()].into_iter().chain(server.settings().backups.as_deref().filter(|it| *it != server.root()));
        let archives: BTreeSet<_> =
            folders.flat_map(|folder| archives_in(folder, server).unwrap_or_default()).collect();
        let date_of = |zip: &Path| date_in_name(zip).or_else(|| modified(&zip.metadata().ok()?).ok());
        let mut zips: Vec<_> =
            archives.into_iter().filter(|it| is_zip(it)).filter_map(|zip| Some((date_of(&zip)?, zip))).collect();
        zips.sort();
        zips
    }

    fn of_file(path: PathBuf) -> Self {
        if is_zip(&path) {
            Self::Zip(path)
        } else if is_tarball(&path) {
            Self::Tarball(path)
        } else {
            Self::File(path)
        }
    }

    pub fn path(&self) -> &Path {
        let (Self::Zip(path) | Self::Tarball(path) | Self::Folder(path) | Self::File(path)) = self;
        path
    }

    /// When it was made, if its name says so.
    pub fn date(&self) -> Option<Timestamp> {
        match self {
            // An unpacked backup has its players as deep as `{date}/universe/players`.
            Self::Folder(players) => players.ancestors().take(3).find_map(date_in_name),
            Self::Zip(path) | Self::Tarball(path) | Self::File(path) => date_in_name(path),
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
            Self::Tarball(path) => read_tarball(path, self.date(), take),
            Self::Folder(path) => read_folder(path, self.date(), take),
            Self::File(path) => {
                take(Ok(PlayerFile::read(path, None, self.date())?));
                Ok(())
            }
        }
    }
}

/// The archives in `source`, and in the folders below it where the game keeps backups.
fn archives_in(source: &Path, server: &ServerFolder) -> Result<BTreeSet<PathBuf>> {
    let mut folders = vec![source.to_owned(), source.join("backup"), source.join("backups")];
    // An old server's settings can point outside its folder, at backups that were not asked for.
    if let Some(configured) = &server.settings().backups
        && configured.starts_with(server.root())
        && std::path::absolute(source).is_ok_and(|source| source == server.root())
    {
        folders.push(configured.clone());
    }
    let is_server = server.universe().is_dir();
    let mut archives = BTreeSet::new();
    for folder in folders.into_iter().flat_map(|folder| [folder.join("archive"), folder]) {
        for path in entries_of(&folder).map_err(OperatorError::io(&folder))? {
            let path = path.map_err(OperatorError::io(&folder))?;
            // A server's folder also holds the game's assets, as a zip.
            let may_be_assets = is_server && folder == source && date_in_name(&path).is_none();
            if is_archive(&path) && !may_be_assets {
                // One that cannot be reached, such as a broken link, stays in the list so that reading reports it.
                archives.insert(path.canonicalize().unwrap_or(path));
            }
        }
    }
    Ok(archives)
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
        Err(cause) => Err(BackupError::of_entry(player, path, &entry.name, cause)),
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
        let Some((player, rank)) = player_entry(&name, index) else { continue };
        // An entry that is too large is refused by itself, unread, so it does not count against the others.
        if let Ok(entry) = zip.by_index_raw(index)
            && entry.size() <= MAX_DOCUMENT_BYTES as u64
        {
            total_bytes += entry.size();
        }
        players.entry(player).or_default().insert(rank, ZipEntry { index, name });
    }
    if total_bytes > MAX_BACKUP_BYTES {
        return Err(UnreadableFile::BackupTooLarge(MAX_BACKUP_BYTES));
    }
    if players.is_empty() {
        return Err(UnreadableFile::EmptyBackup);
    }
    Ok(players)
}

/// Whose file the entry with this name and index may be.
pub(crate) fn player_entry(name: &str, index: usize) -> Option<(Uuid, Rank)> {
    let mut parts = name.rsplit(['/', '\\']).filter(|part| *part != ".");
    let (player, extension) = parse_file_name(parts.next()?)?;
    if parts.next().is_some_and(|folder| !folder.eq_ignore_ascii_case("players")) {
        return None;
    }
    Some((player, Rank { depth: parts.count(), extension, index }))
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
    let (bytes, _) = read_player(entry, size)?;
    Ok((bytes, saved))
}

fn read_folder(folder: &Path, date: Option<Timestamp>, take: Take<'_>) -> Result<(), UnreadableFile> {
    let mut players = FilesByPlayer::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if let Some((player, extension)) = entry.file_name().to_str().and_then(parse_file_name) {
            players.entry(player).or_default().insert(Rank { depth: 0, extension, index: 0 }, entry.path());
        }
    }
    read_first_whole(players, take, |player, path| {
        let file = PlayerFile::read(&path, Some(player), date);
        file.map_err(|cause| BackupError { player: Some(player), file: path.display().to_string(), cause })
    });
    Ok(())
}

fn read_first_whole<T>(
    players: FilesByPlayer<T>,
    take: Take<'_>,
    mut read: impl FnMut(Uuid, T) -> Result<PlayerFile, BackupError>,
) {
    for (player, files) in players {
        let (whole, errors) = first_whole(files.into_values().map(|file| read(player, file)));
        for result in errors.into_iter().map(Err).chain(whole.map(Ok)) {
            if !take(result) {
                return;
            }
        }
    }
}

/// The first of one player's files that could be read, and what to report of those before it.
///
/// Saves do not pause for a backup, so a `.json` can be missing or torn. The `.bak` then stands in, as in the game.
pub(super) fn first_whole<T>(files: impl Iterator<Item = Result<T, BackupError>>) -> (Option<T>, Vec<BackupError>) {
    let mut errors = Vec::<BackupError>::new();
    for file in files {
        match file {
            Ok(whole) => {
                // A plugin's file beside the player's is no damage.
                errors.retain(|error| !matches!(error.cause, UnreadableFile::NoPlayer));
                return (Some(whole), errors);
            }
            Err(error) => errors.push(error),
        }
    }
    (None, errors)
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
