//! The commands that read a server's worlds and assets.

mod chests;
mod gifts;
mod lost_items;
mod maps;
mod teleports;

use std::fs::{self, File};
use std::path::PathBuf;
use std::time::UNIX_EPOCH;

use jiff::Timestamp;
use tempfile::TempDir;
use wayhold::player::full_path;
use wayhold::{Document, Value};
use wayhold_sample_worlds::World;
use wayhold_sample_worlds::archive::{CompressionMethod, back_up};
use wayhold_testbed::sample;

use crate::binary::At;

const IRON: &str = "Ingredient_Bar_Iron";

/// A server whose default world has grass at Y 63, from -64 to 63 each way. Its clock starts at noon of 1 March 2026.
struct Meadow {
    server: TempDir,
    world: World,
    now: Timestamp,
}

impl Meadow {
    fn new() -> Self {
        let mut world = World::default();
        world.fill(-64..64, 63..64, -64..64, "Soil_Grass");
        world.fill(-8..16, 0..63, -8..16, "Rock_Stone");
        let mut meadow = Self { server: sample::server(0), world, now: "2026-03-01T12:00:00Z".parse().unwrap() };
        meadow.saves_world();
        meadow.saves_player(0, [0.5, 64.0, 0.5], &[]);
        meadow
    }

    fn at(&self) -> At<'_> {
        At(self.server.path())
    }

    fn path(&self, path: &str) -> PathBuf {
        self.server.path().join(path)
    }

    fn saves_world(&self) {
        self.world.write(self.path("universe/worlds/default"));
    }

    fn chest(&mut self, position: [i32; 3], items: &[(&str, i32)]) {
        self.world.chest(position, items);
        self.saves_world();
    }

    fn waits(&mut self, seconds: i64) {
        self.now += jiff::SignedDuration::from_secs(seconds);
    }

    /// The game saves a player ten seconds later, and history records that.
    fn saves_player(&mut self, index: u64, position: [f64; 3], items: &[(&str, i32)]) {
        self.saves_changed_player(index, position, items, |_| {});
    }

    fn saves_changed_player(
        &mut self,
        index: u64,
        [x, y, z]: [f64; 3],
        items: &[(&str, i32)],
        change: fn(&mut Document),
    ) {
        let mut player = sample::sized_player(index, 1000);
        let stack = |&(id, count): &(&str, i32)| Document::new().with("Id", id).with("Quantity", count);
        let stacks: Document = items.iter().enumerate().map(|(slot, item)| (slot.to_string(), stack(item))).collect();
        let storage = Document::new().with("Id", "Simple").with("Capacity", 36).with("Items", stacks);
        player.set_at(&full_path("StorageInventory.Inventory"), storage).unwrap();
        player
            .set_at(&full_path("Transform.Position"), Document::new().with("X", x).with("Y", y).with("Z", z))
            .unwrap();
        change(&mut player);
        self.waits(10);
        let file = self.at().file(sample::uuid(index));
        fs::write(&file, player.to_json()).unwrap();
        File::options()
            .write(true)
            .open(file)
            .unwrap()
            .set_modified(UNIX_EPOCH + self.now.as_duration().unsigned_abs())
            .unwrap();
        self.at().ok(&format!("pin {}", sample::uuid(index)));
    }

    fn backs_up(&mut self, method: CompressionMethod) -> PathBuf {
        self.waits(1);
        let zip = self.path(&format!("backups/{}.zip", self.now.strftime("%Y-%m-%d_%H-%M-%S")));
        back_up(&self.path("universe"), &zip, method);
        zip
    }

    fn position(&self) -> [f64; 3] {
        let player = self.at().document(sample::uuid(0));
        ["X", "Y", "Z"]
            .map(|axis| player.at(&full_path(&format!("Transform.Position.{axis}"))).and_then(Value::as_f64).unwrap())
    }

    /// Overwrites the start of the first chunk in the region that has the origin.
    fn damages_first_chunk(&self) {
        let path = self.path("universe/worlds/default/chunks/0.0.region.bin");
        let mut bytes = fs::read(&path).unwrap();
        bytes[32 + 4096 + 8..][..4].fill(0);
        fs::write(path, bytes).unwrap();
    }

    fn keeps_chunks_in(&self, store: &str) {
        let config = format!(r#"{{"ChunkStorage": {{"Type": "{store}"}}}}"#);
        fs::write(self.path("universe/worlds/default/config.json"), config).unwrap();
    }
}
