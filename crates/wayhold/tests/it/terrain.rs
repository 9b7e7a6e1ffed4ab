//! Teleports over the terrain that the game has saved.

mod real;

use std::fs;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use tempfile::TempDir;
use wayhold::change::{Change, Outcome, Status};
use wayhold::commands::Permissions;
use wayhold::folder::ServerFolder;
use wayhold::player::{StoredPlace, full_path};
use wayhold::*;
use wayhold_sample_worlds::World as Blocks;
use wayhold_testbed::sample;

use crate::harness::*;

/// Grass at Y 63, from 0 to 63 each way, with a pool of lava, a lake, a cave and some things to stand on.
fn meadow() -> TempDir {
    let mut world = Blocks::flat(0..64, 0..64, 63);
    world.flood(10..13, 62..64, 10..13, "Lava_Source");
    world.flood(30..64, 60..64, 30..64, "Water_Source");
    world.fill(20..23, 10..13, 5..8, "Empty");
    world.set([3, 64, 3], "Rock_Stone_Brick_Half");
    world.set([4, 64, 3], "Furniture_Crude_Chair");
    world.set([5, 64, 3], "Plant_Grass_Sharp");
    world.set([6, 64, 3], "Plant_Cactus_1");
    world.set([7, 70, 3], "Plant_Leaves_Oak");
    let server = sample::server(1);
    world.write(server.path().join("universe/worlds/default"));
    server
}

fn worlds_of(server: &TempDir) -> StoredWorlds {
    ServerFolder::open(server.path()).unwrap().atlas().unwrap()
}

/// Where a teleport puts `player`, or why nowhere.
fn land(teleport: Teleport, mut player: Document, worlds: &dyn Atlas) -> Result<[f64; 3], String> {
    teleport.apply_offline(&mut player, worlds).map_err(|error| error.to_string())?;
    Ok(StoredPlace::of(&player).position.unwrap().into())
}

#[test]
fn a_destination_is_refused_only_if_it_is_certainly_in_rock_or_lava() {
    let server = meadow();
    let worlds = worlds_of(&server);
    let go = |point: [f64; 3]| land(Teleport::to(point).if_blocked(IfBlocked::Refuse), sample::player(0), &worlds);
    for point in [
        [1.5, 64.0, 1.5],
        [1.5, 63.995, 1.5],
        [1.5, 200.0, 1.5],
        [1.5, 5000.0, 1.5],
        [3.5, 64.5, 3.5],
        [4.5, 64.0, 3.5],
        [21.5, 10.0, 6.5],
        [21.5, 11.5, 6.5],
        [40.5, 61.0, 40.5],
        [10.1, 64.0, 11.5],
    ] {
        assert_eq!(go(point), Ok(point));
    }
    for (point, block, spot) in [
        ([1.5, 63.0, 1.5], "Soil_Grass", "1.5 64 1.5"),
        ([1.5, 5.0, 1.5], "Rock_Stone", "1.5 64 1.5"),
        ([21.5, 12.0, 6.5], "Rock_Stone", "21.5 10 6.5"),
        ([11.5, 62.0, 10.5], "Lava_Source", "11.5 64 9.5"),
        ([11.5, 64.0, 10.5], "Lava_Source", "11.5 64 9.5"),
    ] {
        assert_eq!(go(point), Err(format!("the destination is in {block}; the nearest safe spot is {spot}")));
    }
}

#[test]
fn a_safe_landing_finds_firm_dry_ground_with_room_above_it() {
    let server = meadow();
    let worlds = worlds_of(&server);
    let go = |point: [f64; 3]| land(Teleport::to(point).with_safe_landing(), sample::player(0), &worlds).unwrap();
    assert_eq!(go([1.25, 64.0, 1.75]), [1.25, 64.0, 1.75], "it is safe already");
    assert_eq!(go([5.5, 64.0, 3.5]), [5.5, 64.0, 3.5], "in tall grass");
    assert_eq!(go([3.5, 65.0, 3.5]), [3.5, 65.0, 3.5], "on a slab");
    assert_eq!(go([1.5, 300.0, 1.5])[1], 65.0, "down from the sky");
    assert_eq!(go([21.5, 3.0, 6.5]), [21.5, 10.0, 6.5], "up into the cave");
    assert_eq!(go([50.5, 61.0, 40.5]), [50.5, 64.0, 29.5], "out of the lake");
    assert_ne!(go([6.5, 65.0, 3.5])[..], [6.5, 65.0, 3.5], "off the cactus");
}

#[test]
fn the_top_of_a_column_is_what_one_would_not_fall_through() {
    let server = meadow();
    let worlds = worlds_of(&server);
    let top =
        |x: f64, z: f64| Teleport::to([x.into(), Coordinate::AboveGround(0.0), z.into()]).if_blocked(IfBlocked::Refuse);
    let heights = [3.5, 5.5, 7.5].map(|x| land(top(x, 3.5), sample::player(0), &worlds).unwrap()[1]);
    assert_eq!(heights, [65.0, 64.0, 64.0]);
    assert!(land(top(11.5, 11.5), sample::player(0), &worlds).unwrap_err().contains("Lava_Source"));
    assert!(land(top(500.0, 0.0), sample::player(0), &worlds).unwrap_err().ends_with("of world default is not saved"));
}

#[test]
fn a_spawn_that_is_fitted_to_the_ground_is_left_to_the_game_where_that_is_not_saved() {
    let server = meadow();
    for (x, position) in [(1.5, Some([1.5, 64.0, 1.5].into())), (500.0, None)] {
        let spawn = SpawnProvider::FitToHeightMap(Box::new(Transform::at(x, -1.0, 1.5).into()));
        let config = Document::new().with("SpawnProvider", spawn.to_document());
        fs::write(server.path().join("universe/worlds/default/config.json"), config.to_json()).unwrap();
        let place = Teleport::to_spawn().apply_offline(&mut sample::player(0), &worlds_of(&server)).unwrap();
        assert_eq!(place.position, position);
    }
}

#[test]
fn a_bed_in_a_furnished_room_is_still_a_home() {
    let server = meadow();
    for (x, y, home) in [(4.5, 64.0, [4.5, 64.0, 3.5]), (500.5, 64.0, [500.5, 64.0, 3.5])] {
        let point = format!(r#"{{"X": {x}, "Y": {y}, "Z": 3.5}}"#);
        let beds =
            format!(r#"[{{"BlockPosition": {{"X": 4, "Y": 64, "Z": 3}}, "RespawnPosition": {point}, "Name": "Bed"}}]"#);
        let mut player = sample::player(0);
        player
            .set_at(&full_path("Player.PlayerData.PerWorldData.default.RespawnPoints"), beds.parse::<Value>().unwrap())
            .unwrap();
        assert_eq!(land(Teleport::to(Destination::Respawn), player, &worlds_of(&server)), Ok(home));
    }
}

#[test]
fn one_servers_terrain_says_nothing_about_a_place_on_another() {
    let server = meadow();
    let mut player = sample::player(0);
    player.set_at(&full_path("Wayhold_Servers.Current"), "lobby").unwrap();
    let into_rock = Teleport::to([1.5, 5.0, 1.5]).if_blocked(IfBlocked::StepAside);
    assert_eq!(land(into_rock.clone(), player.clone(), &worlds_of(&server)), Ok([1.5, 5.0, 1.5]));
    assert_eq!(land(into_rock, player, &worlds_of(&server).on_server("Lobby")), Ok([1.5, 64.0, 1.5]));
}

#[tokio::test]
async fn a_universe_has_its_folders_terrain_and_a_plain_teleport_does_not_wait_for_that() {
    let server = meadow();
    let builder = Universe::builder().folder(server.path()).permissions(Permissions::default().grant_default("*"));
    let universe = builder.open().await.unwrap();
    let (ada, _client) = join(&universe, 0).await;
    let moved_at_once = ada.execute(|store, entity| {
        _ = store.teleport(entity, Teleport::to([1.5, 5.0, 1.5]));
        store.holder(entity).unwrap().position()
    });
    assert_eq!(moved_at_once.await.unwrap(), Some([1.5, 5.0, 1.5].into()));

    for (line, position) in [
        ("/tp top", [1.5, 65.0, 1.5]),
        ("/tp 50.5 61 40.5 --safe", [50.5, 64.0, 29.5]),
        ("/tp 9000 70 9000", [9000.0, 70.0, 9000.0]),
    ] {
        let reply = say(&universe, &ada, line).await;
        assert_eq!(place_of(&ada).await.1, position, "{line}: {reply}");
    }
    assert!(say(&universe, &ada, "/tp top").await.contains("is not saved"));

    // Only a thousandth of the columns within this radius are saved.
    for seed in 0..3 {
        let landed = ada.teleport(Teleport::to(Destination::Random { radius: 1000, seed })).await;
        assert_eq!(landed.place().unwrap().transform.position.y, 64.0);
    }
    universe.shutdown().await.unwrap();
}

/// Flat ground that is there once it has been asked for so many times.
struct SlowTerrain(Arc<AtomicUsize>);

impl Terrain for SlowTerrain {
    fn height(&self, _: i32, _: i32) -> Option<i32> {
        Some(60)
    }

    fn is_safe(&self, feet: Vector3i) -> bool {
        feet.y == 61
    }

    fn load(&self, _: i32, _: i32) -> ColumnState {
        let is_loading = self.0.fetch_update(Ordering::SeqCst, Ordering::SeqCst, |left| left.checked_sub(1)).is_ok();
        if is_loading { ColumnState::Pending } else { ColumnState::Ready }
    }
}

#[tokio::test(start_paused = true)]
async fn a_stored_players_teleport_waits_for_terrain_that_is_loading() {
    let tries_left = Arc::new(AtomicUsize::new(5));
    let universe =
        server().storage(stocked(1).await).terrain("hub", SlowTerrain(tries_left.clone())).open().await.unwrap();
    let safely_to = |x: f64| Change::Teleport(Teleport::to([x, 64.0, 0.5]).in_world("hub").with_safe_landing());
    assert_eq!(deliver(&universe, "soon", safely_to(1.5)).await.status, Status::Changed);
    assert_eq!(place(&stored(&universe, 0).await), at("hub", [1.5, 61.0, 0.5]));

    tries_left.store(usize::MAX, Ordering::SeqCst);
    let (storage, late) = (universe.storage().unwrap(), entry("late", safely_to(9.5)));
    let status = change::deliver(storage, sample::uuid(0), &late, Duration::from_secs(1), universe.atlas()).await;
    assert!(Outcome::from(&status.unwrap()).waits_for_terrain());
    tries_left.store(0, Ordering::SeqCst);
    change::drain(storage, sample::uuid(0), universe.atlas()).await.unwrap();
    assert_eq!(place(&stored(&universe, 0).await), at("hub", [9.5, 61.0, 0.5]));
}
