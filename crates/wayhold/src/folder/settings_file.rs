//! Reads the files that operators edit by hand.

use std::fs::Metadata;
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use parking_lot::Mutex;
use wayhold_document::{Bytes, Document, DocumentError, Oddities, Value};
use wayhold_storage::files::has_settled;

use crate::bson_util::{FileError, if_present, read_file};

/// Reads a settings file, or its `.bak` if a crash in mid-save left only that.
pub(crate) fn read_settings(path: &Path) -> Result<Option<Document>, FileError> {
    if let Some(document) = read_strictly(path)? {
        return Ok(Some(document));
    }
    let backup = read_strictly(&path.with_added_extension("bak"))?;
    if backup.is_some() {
        tracing::warn!("{} is missing, so its .bak is used", path.display());
    }
    Ok(backup)
}

/// Reads a settings file of which the version before must never count, since it may grant what was taken away.
pub(crate) fn read_newest_settings(path: &Path) -> Result<Option<Document>, FileError> {
    let document = read_strictly(path)?;
    let backup = path.with_added_extension("bak");
    if document.is_none() && if_present(&backup, backup.metadata())?.is_some() {
        let cause = "it is missing, and its .bak may be out of date; rename that to use it, or delete it";
        return Err(FileError::io(path)(io::Error::other(cause)));
    }
    Ok(document)
}

/// Reads a settings file that may hold a list, and never its `.bak`.
pub(crate) fn read_settings_value(path: &Path) -> Result<Option<Value>, FileError> {
    read_with(path, |text| nothing_follows(Value::read(text)?))
}

fn read_strictly(path: &Path) -> Result<Option<Document>, FileError> {
    read_with(path, parse_settings)
}

fn read_with<T>(path: &Path, parse: fn(Vec<u8>) -> Result<T, DocumentError>) -> Result<Option<T>, FileError> {
    let Some(text) = read_file(path)? else {
        refuse_other_case(path)?;
        return Ok(None);
    };
    parse(text).map(Some).map_err(FileError::invalid(path))
}

/// Reads the bytes of a settings file.
pub(crate) fn parse_settings(text: impl Into<Bytes>) -> Result<Document, DocumentError> {
    nothing_follows(Document::read(text.into())?)
}

/// One brace too many would otherwise drop every setting after it.
fn nothing_follows<T>((read, oddities): (T, Oddities)) -> Result<T, DocumentError> {
    if oddities.extra_bytes > 0 {
        let cause = format!("{} bytes follow the closing brace; is there one brace too many?", oddities.extra_bytes);
        return Err(DocumentError::field("", cause));
    }
    Ok(read)
}

/// What is at a path in a server's folder. `None` only if nothing is there, in any letter case.
pub(super) fn metadata_of(path: &Path) -> Result<Option<Metadata>, FileError> {
    let found = if_present(path, path.metadata())?;
    if found.is_none() {
        refuse_other_case(path)?;
    }
    Ok(found)
}

/// A folder from Windows can have `Config.json`. The game would not see that here, and starting without it is no better.
fn refuse_other_case(missing: &Path) -> Result<(), FileError> {
    let (Some(folder), Some(wanted)) = (missing.parent(), missing.file_name()) else { return Ok(()) };
    // A folder that cannot be listed has still said that the file is not there.
    let Ok(entries) = folder.read_dir() else { return Ok(()) };
    let mut names = entries.flatten().map(|entry| entry.file_name());
    let Some(found) = names.find(|name| name != wanted && name.eq_ignore_ascii_case(wanted)) else { return Ok(()) };
    let cause = format!("letter case matters on this system; rename it to {}", wanted.display());
    Err(FileError::io(&folder.join(found))(io::Error::other(cause)))
}

/// A settings file that is read again whenever it has changed, so that an edit needs no restart.
#[derive(Debug)]
pub(crate) struct LiveFile<T> {
    path: PathBuf,
    read: Reader,
    /// What the file said, and its stamp at that time. A missing file has no stamp.
    last_read: Mutex<Option<(Option<Stamp>, T)>>,
}

type Reader = fn(&Path) -> Result<Option<Document>, FileError>;
/// When a file was modified, and its length.
type Stamp = (SystemTime, u64);

impl<T: Clone + for<'a> TryFrom<&'a Document, Error = DocumentError>> LiveFile<T> {
    pub fn new(path: PathBuf, read: Reader) -> Self {
        Self { path, read, last_read: Mutex::new(None) }
    }

    /// What it says now. A missing file reads as an empty one.
    pub fn get(&self) -> Result<T, FileError> {
        let stamp = if_present(&self.path, self.path.metadata().and_then(|file| Ok((file.modified()?, file.len()))))?;
        let is_young = stamp.is_some_and(|(modified, _)| !has_settled(modified));
        let mut last_read = self.last_read.lock();
        if let Some((read_at, value)) = &*last_read
            && *read_at == stamp
        {
            return Ok(value.clone());
        }
        let value = T::try_from(&self.document()?).map_err(FileError::invalid(&self.path))?;
        // A file that has only just changed can change again and keep its stamp, so it is not cached yet.
        *last_read = if is_young { None } else { Some((stamp, value.clone())) };
        Ok(value)
    }

    /// All that it holds now.
    pub fn document(&self) -> Result<Document, FileError> {
        (self.read)(&self.path).map(Option::unwrap_or_default)
    }

    /// Reads it at the next call, whether it looks changed or not.
    pub fn forget(&self) {
        self.last_read.lock().take();
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}
