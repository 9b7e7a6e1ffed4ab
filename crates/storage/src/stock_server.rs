//! Noticing a stock Hytale server that runs on a folder.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use crate::files::entries_of;
use crate::os;

/// Whether a stock Hytale server is running on a folder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum StockServer {
    /// No lock is held. That is not proof: a server may have its working directory elsewhere.
    NotFound,
    /// A process holds the lock of a log file.
    Running {
        /// The lock file.
        lock: PathBuf,
        /// The process, if this one can see it. In another container it cannot.
        pid: Option<u32>,
    },
    /// There is a lock file, which killed servers leave behind too, and it cannot be tested here.
    CannotBeTested {
        /// The lock file.
        lock: PathBuf,
    },
}

/// Tests the locks that Java's logging holds on `logs/*.lck` in `server_folder`. It changes nothing.
pub fn detect(server_folder: &Path) -> StockServer {
    let logs = server_folder.join("logs");
    let Ok(entries) = entries_of(&logs) else { return StockServer::CannotBeTested { lock: logs } };
    let mut found = StockServer::NotFound;
    for lock in entries.flatten().filter(|path| path.extension() == Some("lck".as_ref())) {
        match File::open(&lock).and_then(|file| os::lock_holder(&file)) {
            Ok(Some(pid)) => return StockServer::Running { lock, pid: (pid > 0).then_some(pid) },
            Err(error) if error.kind() != io::ErrorKind::NotFound => found = StockServer::CannotBeTested { lock },
            _ => {}
        }
    }
    found
}
