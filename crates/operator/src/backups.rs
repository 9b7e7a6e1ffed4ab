//! Reads players out of the game's backup zips and out of old folders. Nothing is unpacked to disk.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use uuid::Uuid;
use wayhold_document::{Bytes, Document, DocumentError, MAX_DOCUMENT_BYTES};
use wayhold_storage::Location;
use wayhold_world::WorldConfig;
use zip::ZipArchive;

use crate::{Failure, OperatorError, Result};
use wayhold::folder::ServerFolder;

/// The most that the players in one zip may add up to, unpacked. It is 400,000 real ones. Terrain does not count.
pub const MAX_BACKUP_BYTES: u64 = 8 << 30;

/// One player's file as it once was.
pub(crate) struct Save {
    pub player: Uuid,
    pub bytes: Bytes,
    pub time: Timestamp,
}

/// Somewhere that holds at most one state of each player.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Backup {
    Zip(PathBuf),
    Folder(PathBuf),
    File(PathBuf),
}

/// A player's files in one backup: the `.json` first, then the `.bak`.
type Candidates<T> = BTreeMap<Uuid, BTreeMap<bool, T>>;

impl Backup {
    /// The backups that `source` is or holds, oldest first: a server's folder holds its players and its zips.
    pub fn find_in(source: &Path) -> Result<Vec<Self>> {
        if source.metadata().map_err(OperatorError::io(source))?.is_file() {
            return Ok(vec![if is_zip(source) { Self::Zip(source.to_owned()) } else { Self::File(source.to_owned()) }]);
        }
        let server = ServerFolder::open(source)?;
        let configured = server.settings().backups.clone().filter(|folder| folder.starts_with(server.root()));
        let configured = configured.filter(|_| std::path::absolute(source).is_ok_and(|source| source == server.root()));
        let folders = [source.to_owned(), source.join("backup"), source.join("backups")].into_iter().chain(configured);
        let mut files = Vec::new();
        for folder in folders.flat_map(|folder| [folder.join("archive"), folder]) {
            let paths: io::Result<Vec<_>> = entries_of(&folder).and_then(Iterator::collect);
            files.extend(paths.map_err(OperatorError::io(&folder))?);
        }
        // A server's folder also holds the game's assets, as a zip.
        let is_server = server.universe().is_dir();
        let is_backup = |path: &PathBuf| {
            is_zip(path) && !(is_server && path.parent() == Some(source) && date_in_name(path).is_none())
        };
        // Reading names a zip that cannot be reached, such as a broken link.
        let zips = files.into_iter().filter(is_backup).map(|path| path.canonicalize().unwrap_or(path));
        let mut backups: Vec<_> = zips.collect::<BTreeSet<_>>().into_iter().map(Self::Zip).collect();
        let players = match server.storage_location() {
            Ok(Location::Disk(players)) => players,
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

    /// When it was made, if its name says so. An unpacked backup is a folder with such a name, or is inside one.
    pub fn date(&self) -> Option<Timestamp> {
        self.path().ancestors().take(if matches!(self, Self::Folder(_)) { 3 } else { 1 }).find_map(date_in_name)
    }

    /// Calls `take` for each player, and for each thing that is passed over, until it answers false.
    pub fn read(&self, mut take: impl FnMut(Result<Save, Failure>) -> bool) {
        let read = match self {
            Self::Zip(path) => read_zip(path, self.date(), &mut take),
            Self::Folder(path) => read_folder(path, self.date(), &mut take),
            Self::File(path) => read_file(path, None, self.date()).map(|save| _ = take(Ok(save))),
        };
        if let Err(cause) = read {
            take(Err(Failure::of(None, format!("{}: {cause}", self.path().display()))));
        }
    }
}

/// Only a folder that is not there counts as empty.
pub(crate) fn entries_of(folder: &Path) -> io::Result<impl Iterator<Item = io::Result<PathBuf>>> {
    let entries = match fs::read_dir(folder) {
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => None,
        entries => Some(entries?),
    };
    Ok(entries.into_iter().flatten().map(|entry| Ok(entry?.path())))
}

/// What went wrong with one file, in words.
type Trouble = Box<dyn std::error::Error + Send + Sync>;

fn read_zip(
    path: &Path,
    date: Option<Timestamp>,
    take: &mut dyn FnMut(Result<Save, Failure>) -> bool,
) -> Result<(), Trouble> {
    let file = File::open(path)?;
    let modified = Timestamp::try_from(file.metadata()?.modified()?)?;
    let mut zip = ZipArchive::new(BufReader::new(file))?;
    let (mut players, mut size) = (Candidates::new(), 0_u64);
    for index in 0..zip.len() {
        let Some(Ok(name)) = zip.name_for_index(index) else { continue };
        let name = name.into_owned();
        let mut parts = name.rsplit(['/', '\\']);
        let (file, folder) = (parts.next().unwrap_or_default(), parts.next());
        let is_among_players = folder.is_none_or(|folder| folder.eq_ignore_ascii_case("players"));
        let Some((player, is_bak)) = player_file(file).filter(|_| is_among_players) else { continue };
        // A larger entry is refused by itself, unread.
        size += zip
            .by_index_raw(index)
            .map(|entry| entry.size())
            .ok()
            .filter(|size| *size <= MAX_DOCUMENT_BYTES as u64)
            .unwrap_or(0);
        // Mods keep folders named `players` too, further down.
        let (depth, files) = (parts.count(), players.entry(player).or_default());
        if files.get(&is_bak).is_none_or(|(other, _, _)| depth < *other) {
            files.insert(is_bak, (depth, index, name));
        }
    }
    if size > MAX_BACKUP_BYTES {
        return Err(format!("its players add up to more than the limit of {} GiB", MAX_BACKUP_BYTES >> 30).into());
    }
    if players.is_empty() {
        return Err("it holds no players".into());
    }
    offer(players, take, |player, (_, index, name)| {
        let mut read = || {
            let entry = zip.by_index(index)?;
            let saved = entry.last_modified().and_then(|at| {
                let [month, day, hour, minute, second] =
                    [at.month(), at.day(), at.hour(), at.minute(), at.second()].map(u8::cast_signed);
                local(DateTime::new(at.year().cast_signed(), month, day, hour, minute, second, 0).ok()?)
            });
            let size = entry.size();
            Ok(Save { player, bytes: read_player(entry, size)?.0, time: date.or(saved).unwrap_or(modified) })
        };
        read().map_err(|cause: Trouble| format!("{}: {name}: {cause}", path.display()))
    });
    Ok(())
}

/// The worlds in a backup, by name alone.
pub(crate) fn worlds_in(zip: &Path) -> Vec<WorldConfig> {
    let Ok(Ok(zip)) = File::open(zip).map(|file| ZipArchive::new(BufReader::new(file))) else { return Vec::new() };
    let world = |index| {
        let name = zip.name_for_index(index)?.ok()?;
        let mut parts = name.rsplit(['/', '\\']);
        let (file, world, folder) = (parts.next()?, parts.next()?, parts.next()?);
        (folder == "worlds" && file == "config.json").then(|| WorldConfig::new(world))
    };
    (0..zip.len()).filter_map(world).collect()
}

fn read_folder(
    path: &Path,
    date: Option<Timestamp>,
    take: &mut dyn FnMut(Result<Save, Failure>) -> bool,
) -> Result<(), Trouble> {
    let mut players = Candidates::new();
    for entry in fs::read_dir(path)? {
        let entry = entry?;
        if let Some((player, is_bak)) = entry.file_name().to_str().and_then(player_file) {
            players.entry(player).or_default().insert(is_bak, entry.path());
        }
    }
    offer(players, take, |player, path| {
        read_file(&path, Some(player), date).map_err(|cause| format!("{}: {cause}", path.display()))
    });
    Ok(())
}

/// Saves do not pause for a backup, so a `.json` can be missing or torn. The `.bak` then stands in, as in the game.
fn offer<T>(
    players: Candidates<T>,
    take: &mut dyn FnMut(Result<Save, Failure>) -> bool,
    mut read: impl FnMut(Uuid, T) -> Result<Save, String>,
) {
    for (player, files) in players {
        for file in files.into_values() {
            let save = read(player, file).map_err(|problem| Failure::of(player, problem));
            let is_whole = save.is_ok();
            if !take(save) {
                return;
            }
            if is_whole {
                break;
            }
        }
    }
}

/// A file that its name does not identify is the player whom it says it is, or else one made from that name.
pub(crate) fn read_file(path: &Path, player: Option<Uuid>, date: Option<Timestamp>) -> Result<Save, Trouble> {
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    let (bytes, document) = read_player(file, metadata.len())?;
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let inside = || wayhold::player::other_identity(&document, Uuid::nil());
    if player.is_none() && !document.is_empty() && !document.contains_key("Components") {
        return Err("it is no player's file: it has no \"Components\"".into());
    }
    let player = player.or_else(|| uuid_at_start(&name)).or_else(inside);
    let player = player.unwrap_or_else(|| Uuid::new_v5(&Uuid::NAMESPACE_URL, name.as_bytes()));
    Ok(Save { player, bytes, time: date.map_or_else(|| Ok::<_, Trouble>(metadata.modified()?.try_into()?), Ok)? })
}

/// `size` is only a claim, so the reading is bounded too.
fn read_player(file: impl Read, size: u64) -> Result<(Bytes, Document), Trouble> {
    let limit = MAX_DOCUMENT_BYTES as u64;
    if size > limit {
        return Err(DocumentError::TooLarge.into());
    }
    let mut bytes = Vec::with_capacity(size as usize);
    file.take(limit + 1).read_to_end(&mut bytes)?;
    let bytes = Bytes::from(bytes);
    Ok((bytes.clone(), Document::parse(bytes)?))
}

pub(crate) fn is_zip(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("zip"))
}

pub(crate) fn uuid_at_start(name: &str) -> Option<Uuid> {
    Uuid::try_parse(name.get(..uuid::fmt::Hyphenated::LENGTH)?).ok()
}

/// The player, if the game would take `path` for their file.
pub(crate) fn named_by_the_game(path: &Path) -> Option<Uuid> {
    let name = path.file_name()?.to_str().filter(|name| name.ends_with(".json"))?;
    Some(player_file(name)?.0)
}

/// The player whose file has this name, and whether it is their `.bak`.
pub(crate) fn player_file(name: &str) -> Option<(Uuid, bool)> {
    let player = uuid_at_start(name)?;
    match name[uuid::fmt::Hyphenated::LENGTH..].to_ascii_lowercase().as_str() {
        ".json" => Some((player, false)),
        ".json.bak" => Some((player, true)),
        _ => None,
    }
}

/// The game names a backup for its local time. People add words before and after that.
fn date_in_name(path: &Path) -> Option<Timestamp> {
    const LENGTH: usize = "2026-01-15_01-52-25".len();
    let name = path.file_name()?.to_str()?;
    let mut parts = (0..name.len()).filter_map(|start| name.get(start..start + LENGTH));
    parts.find_map(|part| local(DateTime::strptime("%Y-%m-%d_%H-%M-%S", part).ok()?))
}

fn local(time: DateTime) -> Option<Timestamp> {
    TimeZone::system().to_timestamp(time).ok()
}
