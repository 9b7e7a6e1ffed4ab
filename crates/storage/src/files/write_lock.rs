//! Taking turns at a file that several threads or processes change.

use std::fs::{self, File, Metadata, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::{create_folder, folder_of, if_present, with_suffix};
use crate::os;

/// A turn lasts for one read and one write. Whoever makes another wait this long is frozen.
const LONGEST_WAIT: Duration = Duration::from_secs(30);
const POLL_INTERVAL: Duration = Duration::from_millis(2);

/// The sole right to change a file, among all who take this lock. It ends when it is dropped or its process dies.
///
/// A write replaces the file, so the lock is on another: `<name>.lock`.
#[derive(Debug)]
pub struct WriteLock {
    path: PathBuf,
    _file: File,
}

impl WriteLock {
    /// Blocks until nobody else has the lock of `file`. Its folder is created if need be.
    pub fn take(file: &Path) -> io::Result<Self> {
        let path = with_suffix(file, ".lock");
        let folder = create_folder(folder_of(file))?;
        let started = Instant::now();
        while started.elapsed() < LONGEST_WAIT {
            if let Some(file) = if_present(open(&path, &folder))?
                && try_lock(&file)?
                // The last holder may have deleted it since it was opened here, and somebody else may hold a new one.
                && os::is_at(&file, &path)?
            {
                return Ok(Self { path, _file: file });
            }
            std::thread::sleep(POLL_INTERVAL);
        }
        Err(io::Error::new(ErrorKind::TimedOut, format!("another process has been changing it for {LONGEST_WAIT:?}")))
    }
}

impl Drop for WriteLock {
    fn drop(&mut self) {
        // Elsewhere `is_at` cannot tell a deleted file, so it has to stay.
        if cfg!(unix) {
            _ = fs::remove_file(&self.path);
        }
    }
}

fn open(path: &Path, folder: &Metadata) -> io::Result<File> {
    match File::create_new(path) {
        Ok(file) => {
            os::take_after(path, folder);
            Ok(file)
        }
        Err(error) if error.kind() == ErrorKind::AlreadyExists => os::open_to_lock(path),
        Err(error) => Err(error),
    }
}

fn try_lock(file: &File) -> io::Result<bool> {
    match file.try_lock() {
        Ok(()) => Ok(true),
        Err(TryLockError::WouldBlock) => Ok(false),
        Err(TryLockError::Error(error)) => Err(error),
    }
}
