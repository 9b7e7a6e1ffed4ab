//! What is particular to Disk and SQLite: files that others can read, write and damage.

mod dates;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod drive;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod hardware_faults;
#[cfg(unix)]
mod lost_database;
mod mirror;
mod names;
mod odd_files;
mod other_writers;
mod salvage;
mod sqlite;

use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use uuid::Uuid;
use wayhold_document::Document;
use wayhold_storage::folder::PlayersFolder;
use wayhold_storage::{Location, Options, Storage};

use crate::gems::{gems, with_gems};

/// A server folder with an empty `universe/players`.
struct Server(TempDir);

impl Server {
    fn new() -> Self {
        let server = Self(TempDir::new().unwrap());
        fs::create_dir_all(server.players()).unwrap();
        server
    }

    /// The folder as a crash would leave it now.
    fn crashed(&self) -> Self {
        let copy = Self::new();
        wayhold_testbed::copy_folder(self.root(), copy.root());
        copy
    }

    fn root(&self) -> &Path {
        self.0.path()
    }

    fn players(&self) -> PathBuf {
        self.root().join("universe/players")
    }

    fn database(&self) -> PathBuf {
        self.root().join(".wayhold/players.db")
    }

    /// The databases that were set aside.
    fn kept_databases(&self) -> Vec<PathBuf> {
        let names = fs::read_dir(self.root().join(".wayhold")).unwrap().map(|entry| entry.unwrap().path());
        names
            .filter(|path| path.to_str().is_some_and(|path| path.contains(".db.kept-") && path.ends_with('Z')))
            .collect()
    }

    fn file(&self, player: Uuid, suffix: &str) -> PathBuf {
        self.players().join(format!("{player}.json{suffix}"))
    }

    fn gems_in(&self, player: Uuid, suffix: &str) -> Option<i64> {
        fs::read(self.file(player, suffix)).ok().map(|text| gems(&Document::parse(text).unwrap()))
    }

    /// The content of every file that was set aside.
    fn kept(&self) -> Vec<Vec<u8>> {
        PlayersFolder::new(self.players())
            .list()
            .unwrap()
            .kept
            .iter()
            .map(|(_, path)| fs::read(path).unwrap())
            .collect()
    }

    /// Saves as a stock server does.
    fn game_saves(&self, player: Uuid, count: i64) {
        let _ = fs::rename(self.file(player, ""), self.file(player, ".bak"));
        fs::write(self.file(player, ""), with_gems(count).to_json()).unwrap();
    }

    async fn open(&self) -> Storage {
        Storage::open(&Location::Disk(self.players()), Options::default()).await.unwrap()
    }

    async fn read(&self) -> Storage {
        Storage::open(&Location::Disk(self.players()), Options::read_only()).await.unwrap()
    }
}
