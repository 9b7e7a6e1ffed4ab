//! Reading files within a limit, and writing them so that a crash leaves the old content or the new. Every call blocks.

mod replacement;
mod write_lock;

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use wayhold_document::MAX_DOCUMENT_BYTES;

pub(crate) use self::replacement::{Replacement, Synced};
pub use self::write_lock::WriteLock;
use crate::{StorageError, os};

/// Replaces the file at `path`, and returns once that would survive a power cut. As with the game's own files, the one
/// before becomes `<name>.bak`. The folder is created if need be, and the file takes its owner and mode.
///
/// Writers of one file must take turns, as with a [`WriteLock`]. Readers need not.
pub fn write_whole(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let replacement = Replacement::write(path, bytes, None)?;
    replacement.sync()?.put_in_place(|| back_up(path))?;
    os::sync_folder(folder_of(path))
}

/// Makes the file its own `.bak`, and says where to if it had to be moved for that.
fn back_up(path: &Path) -> io::Result<Option<PathBuf>> {
    if if_present(fs::symlink_metadata(path))?.is_none() {
        return Ok(None);
    }
    let backup = with_suffix(path, ".bak");
    if_present(fs::remove_file(&backup))?;
    // A link leaves no moment at which a reader finds no file. Not every file system has links.
    if fs::hard_link(path, &backup).is_ok() {
        return Ok(None);
    }
    fs::rename(path, &backup)?;
    Ok(Some(backup))
}

/// Whether any further change would give a file or folder another time than `modified`. One that changed just now can
/// change again and look the same.
pub fn has_settled(modified: SystemTime) -> bool {
    const COARSEST_TIME_STEP: Duration = Duration::from_secs(2);
    modified.elapsed().is_ok_and(|age| age > COARSEST_TIME_STEP)
}

/// Creates a folder and those above it, each like its parent and durably, and gives its metadata.
pub fn create_folder(path: &Path) -> io::Result<fs::Metadata> {
    if let Some(metadata) = if_present(fs::metadata(path))? {
        return Ok(metadata);
    }
    let path = std::path::absolute(path)?;
    let parent = path.parent().ok_or(io::ErrorKind::NotFound)?;
    let model = create_folder(parent)?;
    fs::create_dir_all(&path)?;
    os::take_after(&path, &model);
    os::sync_folder(parent)?;
    fs::metadata(path)
}

pub(crate) fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut path = path.as_os_str().to_owned();
    path.push(suffix);
    path.into()
}

pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// `None` for a file that is not there.
pub fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}

pub(crate) fn failed(verb: &str, path: &Path) -> impl Fn(io::Error) -> StorageError {
    move |error| {
        StorageError::unavailable(io::Error::new(error.kind(), format!("cannot {verb} {}: {error}", path.display())))
    }
}

/// Reads up to one byte more than a document can have, so that parsing then refuses a longer one.
///
/// `expected_bytes` only sizes the buffer.
pub fn read_bounded(source: impl Read, expected_bytes: u64) -> io::Result<Vec<u8>> {
    let limit = MAX_DOCUMENT_BYTES as u64 + 1;
    // The spare byte lets the last read find the end without growing the buffer.
    let mut bytes = Vec::with_capacity(expected_bytes.min(limit) as usize + 1);
    source.take(limit).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The paths in a folder. Only a folder that is not there counts as empty.
pub fn entries_of(folder: &Path) -> io::Result<impl Iterator<Item = io::Result<PathBuf>>> {
    let entries = match fs::read_dir(folder) {
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => None,
        entries => Some(entries?),
    };
    Ok(entries.into_iter().flatten().map(|entry| Ok(entry?.path())))
}
