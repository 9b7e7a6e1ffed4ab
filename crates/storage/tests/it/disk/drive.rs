//! A simulated drive under one folder. It knows what has been synced, and it can be full.
//!
//! This test program defines the C library's calls itself, so both Rust's files and SQLite go through them unchanged.

#![allow(unsafe_code, reason = "each function passes its arguments to the system call that it stands in for")]

use std::collections::BTreeMap;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, RwLock, Weak};

use nix::errno::Errno;
use nix::libc;

/// The files that a power cut leaves, by their path below the folder.
pub type Image = BTreeMap<PathBuf, Vec<u8>>;

pub struct Drive {
    root: PathBuf,
    state: Mutex<State>,
}

#[derive(Default)]
pub struct State {
    pub full: bool,
    /// This many renames onto a `.json` fail.
    pub failing_renames: usize,
    /// The test's own note of how far it has come.
    pub progress: usize,
    /// What a power cut would have left just before each sync, with the progress at that time.
    pub cuts: Vec<(usize, Image)>,
    synced_files: BTreeMap<u64, Vec<u8>>,
    synced_folders: BTreeMap<PathBuf, Entries>,
    /// Keeps the file system from using an inode number again.
    held: BTreeMap<u64, File>,
}

/// Each path, with its inode unless it is a folder.
type Entries = Vec<(PathBuf, Option<u64>)>;

static DRIVES: RwLock<Vec<(PathBuf, Weak<Drive>)>> = RwLock::new(Vec::new());

impl Drive {
    /// The folders that are under `root` now count as synced.
    pub fn under(root: &Path) -> Arc<Self> {
        let drive = Arc::new(Self { root: root.canonicalize().unwrap(), state: Mutex::default() });
        let mut folders = vec![drive.root.clone()];
        while let Some(folder) = folders.pop() {
            let entries = drive.state().list(&folder);
            folders.extend(entries.iter().filter(|(_, inode)| inode.is_none()).map(|(path, _)| path.clone()));
            drive.state().synced_folders.insert(folder, entries);
        }
        DRIVES.write().unwrap().push((drive.root.clone(), Arc::downgrade(&drive)));
        drive
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// Unsynced content is gone. Unsynced creations, renames and deletions are either all gone or all there.
    pub fn cut_power(&self) {
        let mut state = self.state();
        for names_survive in [false, true] {
            let (mut image, mut folders) = (Image::new(), vec![self.root.clone()]);
            while let Some(folder) = folders.pop() {
                let entries =
                    if names_survive { Some(state.list(&folder)) } else { state.synced_folders.get(&folder).cloned() };
                for (path, inode) in entries.unwrap_or_default() {
                    let Some(inode) = inode else {
                        folders.push(path);
                        continue;
                    };
                    let content = state.synced_files.get(&inode).cloned().unwrap_or_default();
                    image.insert(path.strip_prefix(&self.root).unwrap().to_owned(), content);
                }
            }
            let cut = (state.progress, image);
            if !state.cuts.contains(&cut) {
                state.cuts.push(cut);
            }
        }
    }

    fn sync(&self, path: &Path) {
        self.cut_power();
        let mut state = self.state();
        if path.is_dir() {
            let entries = state.list(path);
            state.synced_folders.insert(path.to_owned(), entries);
        } else if let Some(inode) = state.hold(path) {
            state.synced_files.insert(inode, fs::read(path).unwrap());
        }
    }
}

impl State {
    fn list(&mut self, folder: &Path) -> Entries {
        let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
        paths
            .filter_map(|path| {
                if path.is_dir() { Some((path, None)) } else { self.hold(&path).map(|inode| (path, Some(inode))) }
            })
            .collect()
    }

    fn hold(&mut self, path: &Path) -> Option<u64> {
        let file = File::open(path).ok()?;
        let inode = file.metadata().unwrap().ino();
        self.held.entry(inode).or_insert(file);
        Some(inode)
    }
}

fn drive_of(path: &Path) -> Option<Arc<Drive>> {
    DRIVES.read().unwrap().iter().find(|(root, _)| path.starts_with(root))?.1.upgrade()
}

fn behind(descriptor: c_int) -> Option<(Arc<Drive>, PathBuf)> {
    DRIVES.read().unwrap().iter().find(|(_, drive)| drive.strong_count() > 0)?;
    let path = fs::read_link(format!("/proc/self/fd/{descriptor}")).ok()?;
    Some((drive_of(&path)?, path))
}

fn is_full(descriptor: c_int) -> bool {
    let full = behind(descriptor).is_some_and(|(drive, _)| drive.state().full);
    full.then(|| Errno::ENOSPC.set()).is_some()
}

#[unsafe(no_mangle)]
extern "C" fn fsync(descriptor: c_int) -> c_int {
    if let Some((drive, path)) = behind(descriptor) {
        drive.sync(&path);
    }
    unsafe { libc::syscall(libc::SYS_fsync, descriptor) as c_int }
}

#[unsafe(no_mangle)]
extern "C" fn fdatasync(descriptor: c_int) -> c_int {
    fsync(descriptor)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn write(descriptor: c_int, bytes: *const c_void, count: usize) -> isize {
    if is_full(descriptor) { -1 } else { unsafe { libc::syscall(libc::SYS_write, descriptor, bytes, count) as isize } }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pwrite64(descriptor: c_int, bytes: *const c_void, count: usize, offset: i64) -> isize {
    if is_full(descriptor) {
        -1
    } else {
        unsafe { libc::syscall(libc::SYS_pwrite64, descriptor, bytes, count, offset) as isize }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rename(from: *const c_char, to: *const c_char) -> c_int {
    let target = unsafe { CStr::from_ptr(to) }.to_string_lossy();
    if target.ends_with(".json")
        && let Some(drive) = drive_of(Path::new(&*target))
    {
        drive.cut_power();
        let failing = &mut drive.state().failing_renames;
        if *failing > 0 {
            *failing -= 1;
            Errno::EACCES.set();
            return -1;
        }
    }
    unsafe { libc::renameat(libc::AT_FDCWD, from, libc::AT_FDCWD, to) }
}
