use wayhold_sample_worlds::assets::Pack;
use wayhold_testbed::{files_in, sample};

use super::Meadow;
use crate::binary::list;

#[test]
fn coordinates_in_rock_are_refused_unless_the_teleport_is_safe_or_exact() {
    let meadow = Meadow::new();
    let at = meadow.at();
    let worlds = files_in(&meadow.path("universe/worlds"));
    let refused =
        at.fails("tp Player0 10 5 -5", "the destination is in Rock_Stone; the nearest safe spot is 10.5 64 -4.5");
    assert!(refused.err.contains("--safe") && meadow.position() == [0.5, 64.0, 0.5]);

    for (command, position) in [
        ("10 5 -5 --safe", [10.5, 64.0, -4.5]),
        ("3 _ 4", [3.0, 64.0, 4.0]),
        ("10 5 -5 --exact", [10.0, 5.0, -5.0]),
        ("1 90 1", [1.0, 90.0, 1.0]),
    ] {
        let ran = at.run(&format!("tp Player0 {command}"));
        assert_eq!((ran.code, ran.err.as_str(), meadow.position()), (Some(0), "", position), "{command}");
    }
    at.ok("undo Player0");
    assert_eq!(meadow.position(), [10.0, 5.0, -5.0], "an undo is exact");
    assert_eq!(files_in(&meadow.path("universe/worlds")), worlds);
}

#[test]
fn a_named_place_in_rock_becomes_the_nearest_safe_spot() {
    let mut meadow = Meadow::new();
    meadow.saves_player(1, [2.5, 61.0, 2.5], &[]);
    let ran = meadow.at().run("tp Player0 --to Player1");
    assert!(ran.err.contains("2.5 61 2.5 is in Rock_Stone, so they go to the nearest safe spot"), "{}", ran.err);
    assert_eq!(meadow.position(), [2.5, 64.0, 2.5]);
    meadow.at().ok("tp Player0 --to Player1 --exact");
    assert_eq!(meadow.position(), [2.5, 61.0, 2.5]);
}

#[test]
fn where_the_terrain_cannot_tell_a_teleport_goes_ahead_and_says_so() {
    let meadow = Meadow::new();
    let goes_ahead = |point: &str, cause: &str| {
        for (y, option) in [(5, ""), (6, "--safe")] {
            let report = meadow.at().json(&format!("tp Player0 {} {option}", point.replace('Y', &y.to_string())));
            let warning = report["warnings"][0].as_str().unwrap();
            assert!(warning.starts_with("could not check the ground") && warning.contains(cause), "{warning}");
            assert_eq!(meadow.position()[1], f64::from(y));
        }
    };
    goes_ahead("900 Y 0", "the chunk at X 896, Z 0 of world default is not saved");
    meadow.at().fails("tp Player0 900 _ 0", "is not saved");
    meadow.damages_first_chunk();
    goes_ahead("1 Y 1", "of world default cannot be read: it is damaged");
    meadow.keeps_chunks_in("RocksDb");
    goes_ahead("-1 Y -1", "its ChunkStorage is RocksDb");
    goes_ahead("1 Y 1 --world hub", "no terrain at hand for hub");
}

#[test]
fn check_finds_who_is_buried_or_in_lava_and_a_repair_puts_them_on_safe_ground() {
    let mut meadow = Meadow::new();
    meadow.world.flood(5..8, 62..64, 5..8, "Lava");
    meadow.saves_world();
    meadow.saves_player(0, [0.5, 30.0, 0.5], &[]);
    meadow.saves_player(1, [6.5, 62.0, 6.5], &[]);
    meadow.saves_player(2, [1.5, 64.0, 1.5], &[]);
    meadow.saves_player(3, [900.0, 5.0, 0.0], &[]);
    let at = meadow.at();
    let found = at.run("check --json").json();
    let mut problems: Vec<_> = list(&found).iter().map(|it| format!("{} {}", it["name"], it["problem"])).collect();
    problems.sort();
    assert_eq!(problems, [r#""Player0" "buried in Rock_Stone""#, r#""Player1" "in lava: Lava""#]);

    let untouched = at.text(sample::uuid(2));
    at.ok("check --repair --yes");
    assert_eq!((meadow.position(), at.text(sample::uuid(2))), ([0.5, 64.0, 0.5], untouched));
    at.ok("check");
}

#[test]
fn a_stranded_player_is_not_rescued_into_a_spawn_that_is_built_over() {
    let mut meadow = Meadow::new();
    let mut hub = wayhold_sample_worlds::World::flat(0..8, 0..8, 90);
    hub.set([0, 91, 0], "Plant_Grass_Sharp");
    hub.write(meadow.path("universe/worlds/hub"));
    meadow.saves_changed_player(0, [0.5, -200.0, 0.5], &[], |player| {
        player.set_at("Components.Player.PlayerData.World", "hub").unwrap();
    });
    meadow.at().ok("check --repair --yes");
    assert_eq!(meadow.position(), [0.5, 91.0, 0.5]);
}

#[test]
fn the_assets_know_blocks_better_than_their_names() {
    let mut meadow = Meadow::new();
    let blocks =
        ["Metal_Safe", "Old_Safe", "Metal_Safe_Door", "*Metal_Safe_Door_State_Definitions_Open", "Rock_Illusion"];
    for (x, block) in (0..).zip(blocks) {
        meadow.world.set([x, 64, 9], block);
    }
    meadow.world.set([9, 63, 9], "Soil_Embers");
    meadow.saves_world();
    let refused = || [0, 1, 2, 3, 4].map(|x| meadow.at().run(&format!("tp Player0 {x}.5 64 9.5 -n")).code == Some(1));
    assert_eq!(refused(), [false, false, false, false, true]);

    Pack::game().write_zip(meadow.path("Assets.zip"));
    assert_eq!(refused(), [true, true, true, false, false]);
    meadow.at().ok("tp Player0 9.5 64 9.5 --safe");
    assert_ne!(meadow.position(), [9.5, 64.0, 9.5]);
}
