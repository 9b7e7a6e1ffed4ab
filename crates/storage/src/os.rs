//! What is particular to Unix. Elsewhere each call does the nearest thing that it can.

use std::fs::{self, File, Metadata};
use std::io;
use std::path::Path;

pub(crate) use self::system::lock_holder;

/// SQLite's name for the file layer that takes no locks.
#[cfg(feature = "sqlite")]
pub(crate) const SQLITE_WITHOUT_LOCKS: &str = if cfg!(windows) { "win32-none" } else { "unix-none" };

/// Makes the renames and deletions in `folder` survive a power cut.
pub fn sync_folder(folder: &Path) -> io::Result<()> {
    system::sync_folder(folder)
}

/// Gives a new file or folder the owner and mode of `model`, a folder, so that a command run as root locks no server
/// out. Files do not become executable. It does what it is allowed to: some file systems have no owners.
pub fn take_after(path: &Path, model: &Metadata) {
    system::take_after(path, model);
}

#[cfg(unix)]
mod system {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, lchown};

    use nix::fcntl::{FcntlArg, fcntl};
    use nix::libc;

    use super::*;

    /// Java takes POSIX record locks, which the `flock` behind `File::try_lock` does not see.
    pub fn lock_holder(file: &File) -> io::Result<Option<u32>> {
        // SAFETY: `flock` holds only integers, and its fields differ between systems. Zero means the whole file.
        #[allow(unsafe_code)]
        let mut lock: libc::flock = unsafe { std::mem::zeroed() };
        lock.l_type = libc::F_WRLCK as _;
        fcntl(file, FcntlArg::F_GETLK(&mut lock))?;
        Ok((i64::from(lock.l_type) != i64::from(libc::F_UNLCK)).then(|| lock.l_pid.try_into().unwrap_or(0)))
    }

    pub fn sync_folder(folder: &Path) -> io::Result<()> {
        match File::open(folder)?.sync_all() {
            // Some shared and user-space file systems cannot sync a folder. PostgreSQL passes over that too.
            Err(error) if error.raw_os_error() == Some(libc::EINVAL) => Ok(()),
            result => result,
        }
    }

    pub fn take_after(path: &Path, model: &Metadata) {
        let Some(found) = fs::symlink_metadata(path).ok().filter(|found| !found.is_symlink()) else { return };
        if (found.uid(), found.gid()) != (model.uid(), model.gid()) {
            let _ =
                lchown(path, Some(model.uid()), Some(model.gid())).or_else(|_| lchown(path, None, Some(model.gid())));
        }
        // A folder that anybody may write to, such as a temporary one, is no reason for files to be.
        let mode = model.mode() & if found.is_dir() { 0o2775 } else { 0o664 };
        if found.mode() & 0o7777 != mode {
            let _ = fs::set_permissions(path, fs::Permissions::from_mode(mode));
        }
    }
}

#[cfg(not(unix))]
mod system {
    use super::*;

    /// On Windows, Java and `File` take the same kind of lock. Nothing says who holds it. Ours ends with `file`.
    pub fn lock_holder(file: &File) -> io::Result<Option<u32>> {
        match file.try_lock_shared() {
            Ok(()) => Ok(None),
            Err(fs::TryLockError::WouldBlock) => Ok(Some(0)),
            Err(fs::TryLockError::Error(error)) => Err(error),
        }
    }

    /// Windows cannot open a folder to sync it, and NTFS journals renames.
    pub fn sync_folder(_: &Path) -> io::Result<()> {
        Ok(())
    }

    /// New files inherit their folder's access list.
    pub fn take_after(_: &Path, _: &Metadata) {}
}
