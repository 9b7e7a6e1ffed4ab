//! Reads players out of a `.tar.gz`, as game hosts hand them out, or a plain `.tar`.
//!
//! It can only be read from its start. So a first reading finds each player's best file, and a second hands those over.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use flate2::bufread::MultiGzDecoder;
use jiff::Timestamp;
use tar::Archive;

use super::backup::{BackupError, FilesByPlayer, MAX_BACKUP_BYTES, Take, first_whole, player_entry};
use super::paths::GZIP_MAGIC;
use super::player_file::{PlayerFile, modified, read_player};
use crate::error::UnreadableFile;

pub(super) fn read_tarball(path: &Path, date: Option<Timestamp>, take: Take<'_>) -> Result<(), UnreadableFile> {
    let mut players = FilesByPlayer::new();
    // The players before the damage in an archive that is cut short are as good as any.
    let indexed = index(path, &mut players);
    if players.is_empty() {
        return indexed.and(Err(UnreadableFile::EmptyBackup));
    }
    if matches!(indexed, Err(UnreadableFile::BackupTooLarge(_))) {
        return indexed;
    }

    let mut wanted = HashMap::new();
    for (player, files) in players {
        let (position, errors) = first_whole(files.into_values());
        wanted.extend(position.map(|position| (position, player)));
        for error in errors {
            if !take(Err(error)) {
                return Ok(());
            }
        }
    }

    let archive_modified = modified(&path.metadata()?)?;
    let mut archive = open(path)?;
    let mut entries = archive.entries()?.enumerate();
    while !wanted.is_empty()
        && let Some((position, entry)) = entries.next()
    {
        let entry = entry?;
        let Some(player) = wanted.remove(&position) else { continue };
        let seconds = entry.header().mtime().ok().and_then(|seconds| i64::try_from(seconds).ok());
        let saved = seconds.and_then(|seconds| Timestamp::from_second(seconds).ok());
        let size = entry.size();
        let bytes = read_player(entry, size)?.0;
        if !take(Ok(PlayerFile { player, bytes, time: date.or(saved).unwrap_or(archive_modified) })) {
            return Ok(());
        }
    }
    indexed
}

/// Notes the position of each file that is a player's, or else why it cannot be read.
fn index(path: &Path, players: &mut FilesByPlayer<Result<usize, BackupError>>) -> Result<(), UnreadableFile> {
    let mut total_bytes = 0;
    for (position, entry) in open(path)?.entries()?.enumerate() {
        let entry = entry?;
        let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        let Some((player, rank)) = player_entry(&name, position) else { continue };
        if !entry.header().entry_type().is_file() {
            continue;
        }
        let size = entry.size();
        let file = match read_player(entry, size) {
            Ok(_) => {
                total_bytes += size;
                Ok(position)
            }
            Err(cause) => Err(BackupError::of_entry(player, path, &name, cause)),
        };
        if total_bytes > MAX_BACKUP_BYTES {
            return Err(UnreadableFile::BackupTooLarge(MAX_BACKUP_BYTES));
        }
        players.entry(player).or_default().insert(rank, file);
    }
    Ok(())
}

/// A browser may have unpacked the gzip and kept the name.
fn open(path: &Path) -> io::Result<Archive<Box<dyn Read>>> {
    let mut file = BufReader::new(File::open(path)?);
    let is_compressed = file.fill_buf()?.starts_with(GZIP_MAGIC);
    Ok(Archive::new(if is_compressed { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) }))
}
