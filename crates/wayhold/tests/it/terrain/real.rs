//! Terrain that the game has generated, and places where real players and creatures stood.

use std::collections::BTreeMap;
use std::fs;

use serde_json::Value as Json;
use wayhold::region::{ChunkPosition, EMPTY};
use wayhold::terrain::{BlockKind, RegionFolder, SavedTerrains, SavedWorld};
use wayhold::*;
use wayhold_needs::needs;
use wayhold_testbed::locate;

use super::land;

struct RealWorld {
    saved: SavedWorld,
    atlas: StoredWorlds,
    expected: Json,
}

fn real_worlds() -> Vec<RealWorld> {
    let folder = locate::game_files().join("worlds");
    let worlds: BTreeMap<String, Json> =
        serde_json::from_slice(&fs::read(folder.join("expected.json")).unwrap()).unwrap();
    let open = |(name, expected): (String, Json)| {
        let saved = SavedWorld::new(&name, &Document::new(), RegionFolder::new(folder.join(&name).join("chunks")));
        let world = WorldConfig::new("default").with_terrain(SavedTerrains::new(None).of(saved.clone()));
        RealWorld { saved, atlas: StoredWorlds::new("default", [world]), expected }
    };
    worlds.into_iter().map(open).collect()
}

impl RealWorld {
    /// Each of the samples of one kind, with its position.
    fn samples(&self, kind: &str) -> impl Iterator<Item = ([f64; 3], &Json)> {
        self.expected[kind]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| (serde_json::from_value(it["pos"].clone()).unwrap(), it))
    }

    /// What it is like to be at a position, by the three cells there. It shares only the names' rules with a teleport.
    fn verdict(&self, [x, y, z]: [f64; 3]) -> &'static str {
        let [x, feet, z] = [x.floor(), (y - 0.01).ceil(), z.floor()].map(|number| number as i32);
        let blocks = self.saved.read(ChunkPosition::of_column(x, z), |chunk| chunk.blocks()).unwrap().unwrap();
        let [ground, body @ ..] = [-1, 0, 1].map(|up| BlockKind::by_name(blocks.block([x, feet + up, z]).name));
        if body.iter().any(|kind| !matches!(kind, BlockKind::Passable | BlockKind::Harmful)) {
            "blocked"
        } else if ground == BlockKind::Harmful || body.contains(&BlockKind::Harmful) {
            "harmful"
        } else if [0, 1].iter().any(|up| blocks.fluid([x, feet + up, z]).name != EMPTY) {
            "fluid"
        } else if ground == BlockKind::Passable {
            "air"
        } else {
            "ok"
        }
    }

    fn land(&self, teleport: Teleport) -> Result<[f64; 3], String> {
        land(teleport, Document::new().with("Components", Document::new()), &self.atlas)
    }
}

#[needs(game_files)]
#[test]
fn the_names_of_blocks_give_the_expected_verdicts() {
    let mut count = 0;
    for world in real_worlds() {
        for (position, sample) in world.samples("standing").chain(world.samples("npcs")) {
            assert_eq!(world.verdict(position), sample["verdict"], "{sample}");
            count += 1;
        }
    }
    assert!(count > 100);
}

#[needs(game_files)]
#[test]
fn no_real_standing_position_is_refused_but_a_respawn_point_inside_a_trunk() {
    let mut refused = Vec::new();
    for world in real_worlds() {
        for (position, sample) in world.samples("standing") {
            match world.land(Teleport::to(position).if_blocked(IfBlocked::Refuse)) {
                Ok(landed) => assert_eq!(landed, position),
                Err(cause) => refused.push((sample["source"].clone(), cause)),
            }
        }
    }
    assert_eq!(refused.len(), 1, "{refused:?}");
    assert!(refused[0].0 == "RespawnPoints" && refused[0].1.contains("is in Wood_Oak_Trunk_Full"), "{refused:?}");
}

#[needs(game_files)]
#[test]
fn a_thousand_random_safe_teleports_all_end_on_safe_ground() {
    let mut rng = fastrand::Rng::with_seed(18);
    for world in real_worlds() {
        let mut chunks = world.expected["chunks"].as_array().unwrap().clone();
        // Some worlds are islands in a void.
        chunks.retain(|chunk| chunk["non_empty_blocks"] != 0);
        for _ in 0..125 {
            let chunk = &chunks[rng.usize(..chunks.len())];
            let [x, z] = ["x", "z"].map(|axis| (chunk[axis].as_f64().unwrap() + rng.f64()) * 32.0);
            let wanted = [x, rng.f64() * 320.0, z];
            let landed = world.land(Teleport::to(wanted).with_safe_landing());
            let landed = landed.unwrap_or_else(|cause| panic!("{wanted:?} in {}: {cause}", world.saved.name()));
            assert_eq!(world.verdict(landed), "ok", "{wanted:?} in {} led to {landed:?}", world.saved.name());
        }
    }
}
