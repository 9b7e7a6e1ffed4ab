//! What is particular to Unix. Elsewhere each call does the nearest thing that it can.

use std::fs::{self, File, Metadata};
use std::io;
use std::path::Path;

pub(crate) use self::system::{is_at, lock_holder};

/// SQLite's name for the file layer that takes no locks.
#[cfg(feature = "sqlite")]
pub(crate) const SQLITE_WITHOUT_LOCKS: &str = if cfg!(windows) { "win32-none" } else { "unix-none" };

/// Tells a file from every other that exists at the same time.
pub type FileId = (u64, u64);

/// The device and the inode.
#[cfg(unix)]
pub fn file_id(file: &Metadata) -> FileId {
    use std::os::unix::fs::MetadataExt;
    (file.dev(), file.ino())
}

/// The same for every file. Windows lets nobody delete or rename a database that is open.
#[cfg(not(unix))]
pub fn file_id(_: &Metadata) -> FileId {
    (0, 0)
}

/// When a file was last written, created, moved or given another owner. Unlike its date, no program can set this.
#[cfg(all(feature = "sqlite", unix))]
pub(crate) fn change_time(file: &Metadata) -> Option<jiff::Timestamp> {
    use std::os::unix::fs::MetadataExt;
    jiff::Timestamp::new(file.ctime(), file.ctime_nsec() as i32).ok()
}

#[cfg(all(feature = "sqlite", not(unix)))]
pub(crate) fn change_time(_: &Metadata) -> Option<jiff::Timestamp> {
    None
}

/// A name for this boot of the machine, and the time since, on the clock that `Instant` reads. Processes that are given
/// the same name are given the same time.
#[cfg(all(feature = "sqlite", target_os = "linux"))]
pub(crate) fn uptime() -> Option<(&'static str, std::time::Duration)> {
    static BOOT: std::sync::LazyLock<Option<String>> = std::sync::LazyLock::new(|| {
        let boot = fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()?;
        // A container can have this clock shifted.
        let namespace = fs::read_link("/proc/self/ns/time").unwrap_or_default();
        Some(format!("{}/{}", boot.trim(), namespace.display()))
    });
    // SAFETY: `timespec` holds only integers, and the call writes nothing else.
    #[allow(unsafe_code)]
    let time = unsafe {
        let mut time: nix::libc::timespec = std::mem::zeroed();
        (nix::libc::clock_gettime(nix::libc::CLOCK_MONOTONIC, &mut time) == 0).then_some(time)
    }?;
    Some((BOOT.as_deref()?, std::time::Duration::new(time.tv_sec as u64, time.tv_nsec as u32)))
}

#[cfg(all(feature = "sqlite", not(target_os = "linux")))]
pub(crate) fn uptime() -> Option<(&'static str, std::time::Duration)> {
    None
}

/// Has the drive begin to write a file, and does not wait for it. It only makes the sync that follows quicker.
#[cfg(target_os = "linux")]
pub(crate) fn start_writing(file: &File) {
    use std::os::fd::AsRawFd;
    // SAFETY: the call takes no pointer, and `file` is open. A length of zero means all of it.
    #[allow(unsafe_code)]
    unsafe {
        nix::libc::sync_file_range(file.as_raw_fd(), 0, 0, nix::libc::SYNC_FILE_RANGE_WRITE);
    }
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn start_writing(_: &File) {}

/// Makes the renames and deletions in `folder` survive a power cut.
pub fn sync_folder(folder: &Path) -> io::Result<()> {
    system::sync_folder(folder)
}

/// Gives a new file or folder the owner and mode of `model`, a folder, so that a command run as root locks no server
/// out. Files do not become executable. It does what it is allowed to: some file systems have no owners.
pub fn take_after(path: &Path, model: &Metadata) {
    system::take_after(path, model);
}

/// As [`take_after`], but the mode stays. It is for a secret, which only its owner may read.
pub fn take_owner(path: &Path, model: &Metadata) {
    system::take_owner(path, model);
}

/// How many files and sockets this process may have open at once, if the system limits that.
pub fn max_open_files() -> Option<usize> {
    system::max_open_files()
}

/// Opens a file to take an exclusive lock on it. NFS gives that only to a writer, and other file systems to anybody.
pub(crate) fn open_to_lock(path: &Path) -> io::Result<File> {
    match File::options().read(true).write(true).open(path) {
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => File::open(path),
        opened => opened,
    }
}

#[cfg(unix)]
mod system {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, lchown};

    use nix::fcntl::{FcntlArg, fcntl};
    use nix::libc;
    use nix::sys::resource::{Resource, getrlimit};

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
            take_owner(path, model);
        }
        // A folder that anybody may write to, such as a temporary one, is no reason for files to be.
        let mode = model.mode() & if found.is_dir() { 0o2775 } else { 0o664 };
        if found.mode() & 0o7777 != mode {
            let _ = fs::set_permissions(path, fs::Permissions::from_mode(mode));
        }
    }

    pub fn take_owner(path: &Path, model: &Metadata) {
        let _ = lchown(path, Some(model.uid()), Some(model.gid())).or_else(|_| lchown(path, None, Some(model.gid())));
    }

    /// Whether `path` still leads to this open file.
    pub fn is_at(file: &File, path: &Path) -> io::Result<bool> {
        let open = file.metadata()?;
        match fs::metadata(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
            found => Ok(file_id(&found?) == file_id(&open)),
        }
    }

    pub fn max_open_files() -> Option<usize> {
        let (soft_limit, _) = getrlimit(Resource::RLIMIT_NOFILE).ok()?;
        soft_limit.try_into().ok()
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

    pub fn take_owner(_: &Path, _: &Metadata) {}

    /// The standard library gives no file's identity here.
    pub fn is_at(_: &File, _: &Path) -> io::Result<bool> {
        Ok(true)
    }

    pub fn max_open_files() -> Option<usize> {
        None
    }
}
