//! Replacing a file in three steps: write a temporary one, sync it, and rename it into place.
//!
//! The steps are apart so that a writer of many files can take them all through each step in turn. The drive then works
//! on all of them at once, and only the first sync has long to wait.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::{create_folder, folder_of, with_suffix};
use crate::os;

/// A file's next content, in a temporary file that a power cut may still take.
pub(crate) struct Replacement {
    file: File,
    names: Names,
}

/// A [`Replacement`] that would survive a power cut.
pub(crate) struct Synced(Names);

/// Dropping it deletes the temporary file, unless that has been renamed.
struct Names {
    path: PathBuf,
    temporary: PathBuf,
    is_in_place: bool,
}

impl Replacement {
    /// The folder is created if need be, and the file takes its owner and mode. The default of `date` is now.
    pub fn write(path: &Path, bytes: &[u8], date: Option<SystemTime>) -> io::Result<Self> {
        let model = create_folder(folder_of(path))?;
        let names = Names { path: path.to_owned(), temporary: with_suffix(path, ".tmp"), is_in_place: false };
        let mut file = match File::create_new(&names.temporary) {
            // A leftover may be somebody else's, or a link to somewhere else.
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                fs::remove_file(&names.temporary)?;
                File::create_new(&names.temporary)?
            }
            created => created?,
        };
        os::take_after(&names.temporary, &model);
        file.write_all(bytes)?;
        if let Some(date) = date {
            // Not every file system lets a date be set.
            _ = file.set_modified(date);
        }
        os::start_writing(&file);
        Ok(Self { file, names })
    }

    pub fn sync(self) -> io::Result<Synced> {
        self.file.sync_all()?;
        Ok(Synced(self.names))
    }
}

impl Synced {
    /// `make_way` keeps the old file, and says where it moved it to. The caller syncs the folder afterwards.
    pub fn put_in_place(mut self, make_way: impl FnOnce() -> io::Result<Option<PathBuf>>) -> io::Result<()> {
        let Names { path, temporary, is_in_place } = &mut self.0;
        let moved = make_way()?;
        let renamed = fs::rename(temporary, &path);
        *is_in_place = renamed.is_ok();
        if renamed.is_err()
            && let Some(moved) = moved
        {
            // Put the old file back, so that a failed write leaves what it found.
            _ = fs::rename(moved, path);
        }
        renamed
    }
}

impl Drop for Names {
    fn drop(&mut self) {
        if !self.is_in_place {
            _ = fs::remove_file(&self.temporary);
        }
    }
}
