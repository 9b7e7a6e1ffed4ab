//! What Wayhold's tests share: sample players, server folders, throwaway databases, a browser, and a stand-in for a stock
//! server.

#[cfg(unix)]
pub mod browser;
pub mod locate;
pub mod sample;
#[cfg(unix)]
pub mod services;
#[cfg(unix)]
pub mod standin;
pub mod usage;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

/// A writable copy of a folder of the game's files, such as `universe` or `odd/bom`.
pub fn copy_of_game_files(folder: &str) -> TempDir {
    let copy = tempfile::tempdir().expect("a temporary folder");
    copy_folder(&locate::game_files().join(folder), copy.path());
    copy
}

/// Copies a folder's content, without its permissions.
pub fn copy_folder(from: &Path, to: &Path) {
    for (path, bytes) in files_in(from) {
        let target = to.join(path);
        fs::create_dir_all(target.parent().expect("a file has a folder")).expect("a writable folder");
        fs::write(target, bytes).expect("a writable folder");
    }
}

/// Every file below a folder, by its path from there, to compare before and after.
pub fn files_in(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut files = BTreeMap::new();
    for entry in fs::read_dir(folder).expect("a readable folder").flatten() {
        let name = Path::new(&entry.file_name()).to_owned();
        if entry.path().is_dir() {
            files.extend(files_in(&entry.path()).into_iter().map(|(path, bytes)| (name.join(path), bytes)));
        } else {
            files.insert(name, fs::read(entry.path()).expect("a readable file"));
        }
    }
    files
}
