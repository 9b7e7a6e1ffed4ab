//! A stock server without the plugin, which writes its files while `watch` follows them.

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::sync::mpsc;
use std::time::{Duration, UNIX_EPOCH};

use wayhold::storage::WallClock;
use wayhold::{Document, Uuid};
use wayhold_operator::{Operator, Watch, WatchEvent};

use crate::Game;

pub struct Watched {
    watch: Watch,
    folder: PathBuf,
    clock: WallClock,
}

impl Watched {
    pub fn new(operator: &Operator) -> Self {
        let folder = operator.players_folder().unwrap().to_owned();
        Self { watch: operator.watch().unwrap(), folder, clock: operator.storage().options().clock.clone() }
    }

    /// As the game does: a temporary file, the old one becomes the `.bak`, and a rename.
    fn write(&self, player: Uuid, document: &Document) {
        let path = self.folder.join(format!("{player}.json"));
        let mut file = File::create(path.with_added_extension("tmp")).unwrap();
        file.write_all(&document.to_json()).unwrap();
        file.set_modified(UNIX_EPOCH + self.clock.now().as_duration().unsigned_abs()).unwrap();
        if path.exists() {
            fs::rename(&path, path.with_added_extension("bak")).unwrap();
        }
        fs::rename(path.with_added_extension("tmp"), path).unwrap();
    }

    async fn until_recorded(&mut self, mut saves: usize) {
        // A paused clock leaps ahead whenever every task waits, as for a notification, unless a blocking task is running.
        let (_hold, released) = mpsc::channel::<()>();
        tokio::task::spawn_blocking(move || released.recv());
        while saves > 0 {
            for event in self.watch.next(|| ()).await.unwrap() {
                assert!(matches!(event, WatchEvent::Saved { .. }), "{event:?}");
                saves -= 1;
            }
        }
    }
}

impl Game for Watched {
    async fn start(&mut self, _: &[Uuid]) {}

    async fn save(&mut self, players: Vec<(Uuid, Document)>) {
        for (player, document) in &players {
            self.write(*player, document);
        }
        self.until_recorded(players.len()).await;
    }

    /// The game saves a leaving player twice in a moment, so the first of those is found only in the `.bak`.
    async fn stop(&mut self, players: Vec<(Uuid, Document)>) {
        tokio::time::advance(Duration::from_secs(1)).await;
        for (player, document) in &players {
            self.write(*player, &document.clone().with("Leaving", true));
        }
        tokio::time::advance(Duration::from_millis(5)).await;
        self.save(players).await;
    }
}
