use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

use uuid::Uuid;
use wayhold_document::Document;
use wayhold_world::*;

use crate::stage::*;

/// Ground at 64 where X is 0 to 99, lava from 100, and a void below 0. Z from 1000 loads on demand, from 2000 never.
#[derive(Default)]
struct Coast(Arc<AtomicBool>);

impl Terrain for Coast {
    fn height(&self, x: i32, _: i32) -> Option<i32> {
        (x >= 0).then_some(64)
    }

    fn is_safe(&self, feet: Vector3i) -> bool {
        (0..100).contains(&feet.x) && feet.y == 65
    }

    fn load(&self, _: i32, z: i32) -> ColumnState {
        match z {
            2000.. => ColumnState::Failed("a corrupt region".into()),
            1000.. if !self.0.load(SeqCst) => ColumnState::Pending,
            _ => ColumnState::Ready,
        }
    }
}

fn coast(spawn: SpawnProvider) -> (Stage, Actor, Arc<AtomicBool>) {
    let (mut stage, terrain) = (Stage::new(), Coast::default());
    let is_loaded = terrain.0.clone();
    stage.add(WorldConfig::new("coast").with_spawn(spawn).with_terrain(terrain));
    let actor = stage.join();
    (stage, actor, is_loaded)
}

fn point(text: &str) -> Teleport {
    let coordinates: Vec<Coordinate> = text.split(' ').map(|part| part.parse().unwrap()).collect();
    Teleport::to(<[Coordinate; 3]>::try_from(coordinates).unwrap())
}

#[test]
fn coordinates_have_the_games_forms() {
    let (mut stage, actor, _) = coast(HUB_SPAWN.into());
    stage.teleport(&actor, point("c2 _5 -1.5").in_world("coast"));
    assert_eq!(stage.place(&actor), at("coast", [64.0, 70.0, -1.5]));
    stage.teleport(&actor, Teleport::to([None, Some(90.0), None]));
    stage.teleport(&actor, point("~-3 ~ ~c1").in_world("hub"));
    assert_eq!(stage.place(&actor), at("hub", [61.0, 90.0, 30.5]));
    assert!(["NaN", "inf", "1e999", "~x", "", "c"].iter().all(|text| text.parse::<Coordinate>().is_err()));
}

#[test]
fn single_angles_turn_the_head_and_only_yaw_the_body() {
    let mut stage = Stage::new();
    let actor = stage.join();
    stage.teleport(&actor, Teleport::create_for_player(([0.0; 3], Rotation::from_degrees(10.0, 90.0, 0.0))));
    stage.teleport(&actor, point("~ ~ ~").turning(None, "~90".parse().ok(), "5".parse().ok()));
    let head = Rotation::from_degrees(10.0, 180.0, 5.0);
    assert_eq!(stage.holder(&actor).rotations(), (head.upright(), head));
}

#[test]
fn an_impossible_destination_changes_nothing() {
    let (mut stage, actor, _) = coast(HUB_SPAWN.into());
    for (teleport, error) in [
        (Teleport::to([f64::NAN, 70.0, 0.0]).in_world("hub"), TeleportError::NotFinite),
        (Teleport::new([0.0; 3], Rotation::from_radians(0.0, f32::INFINITY, 0.0)), TeleportError::NotFinite),
        (point("1e300 70 0"), TeleportError::OutOfBounds),
        (point("0 -33 0"), TeleportError::OutOfBounds),
        (point("0 _ 0"), TeleportError::NoTerrain),
        (point("_ 70 0"), TeleportError::GroundOnlyForY),
        (point("0 70 2000").in_world("coast"), TeleportError::TerrainFailed("a corrupt region".into())),
        (point("200 65 0").in_world("coast").with_safe_landing(), TeleportError::NoSafePlace),
        (point("-50 65 0").in_world("coast").with_safe_landing(), TeleportError::NoSafePlace),
    ] {
        assert_eq!(stage.refusal(&actor, teleport), error);
    }
    assert!(matches!(
        stage.refusal(&actor, Teleport::to_spawn().on_server("lobby")),
        TeleportError::Server { cause: HandOverError::NotEligible, .. }
    ));
}

#[test]
fn a_safe_landing_finds_the_nearest_ground() {
    let (mut stage, actor, _) = coast(HUB_SPAWN.into());
    for (wanted, landed) in
        [("5.25 65 5", [5.25, 65.0, 5.0]), ("5 60 5", [5.5, 65.0, 5.5]), ("102 63 0", [99.5, 65.0, 0.5])]
    {
        stage.teleport(&actor, point(wanted).in_world("coast").with_safe_landing());
        assert_eq!(stage.place(&actor), at("coast", landed));
    }
    stage.teleport(&actor, Teleport::to(Destination::Top));
    assert_eq!(stage.place(&actor).1[1], 66.0);
}

#[test]
fn a_random_teleport_lands_safely_or_gives_up() {
    let (mut stage, actor, _) = coast(Transform::at(50.0, 65.0, 0.0).into());
    let random = |seed| Teleport::to(Destination::Random { radius: 150, seed }).in_world("coast");
    for seed in 0..10 {
        stage.teleport(&actor, random(seed));
        assert!(Coast::default().is_safe(Vector3d::from(stage.place(&actor).1).floor().as_ivec3()));
    }
    stage.worlds.get("coast").unwrap().set_spawn(Some(Transform::at(5000.0, 65.0, 0.0).into()));
    assert_eq!(stage.refusal(&actor, random(0)), TeleportError::NoSafePlace);
}

#[test]
fn a_teleport_waits_for_its_terrain_until_the_deadline() {
    let (mut stage, actor, is_loaded) = coast(HUB_SPAWN.into());
    let (start, far) = (stage.place(&actor), point("5 _ 1000").in_world("coast"));
    let never = actor.player.teleport(far.clone());
    stage.pass(30);
    assert_eq!((never.outcome(), stage.place(&actor)), (Some(TeleportOutcome::Failed(TeleportError::TimedOut)), start));

    actor.player.teleport(far);
    stage.pass(1);
    is_loaded.store(true, SeqCst);
    stage.run();
    assert_eq!(stage.place(&actor), at("coast", [5.0, 65.0, 1000.0]));
}

#[test]
fn a_warm_up_ends_by_time_movement_another_teleport_or_leaving() {
    let mut stage = Stage::new();
    let actor = stage.join();
    let slow = || actor.player.teleport(point("1 70 1").with_warm_up(Duration::from_secs(3)));
    let (superseded, moved) = (slow(), slow());
    actor.player.receive(Movement::to([9.0, 70.0, 9.0]));
    stage.pass(1);
    let patient = slow();
    stage.pass(2);
    assert_eq!(stage.place(&actor).1, [9.0, 70.0, 9.0]);
    stage.pass(1);
    stage.settle(&actor);
    let left = slow();
    actor.player.disconnect("bye");
    stage.run();

    let errors = [superseded, moved, patient, left].map(|trip| trip.outcome().unwrap().error().cloned());
    assert_eq!(
        errors,
        [Some(TeleportError::Superseded), Some(TeleportError::Moved), None, Some(TeleportError::EntityGone)]
    );
}

#[test]
fn a_listener_can_veto_by_destination() {
    let mut stage = Stage::with(|systems| {
        systems.before_teleport(|event| match event.to.as_ref().map(|to| &*to.world) {
            Some("mines") => Err("The mines are closed.".into()),
            _ => Ok(()),
        });
    });
    let actor = stage.join();
    let refusal = stage.refusal(&actor, Teleport::to_spawn().in_world("mines"));
    assert_eq!(refusal, TeleportError::Vetoed("The mines are closed.".into()));
    assert_eq!(stage.teleport(&actor, Teleport::to_spawn().in_world("hub")).error(), None);
}

#[test]
fn a_fitted_spawn_uses_the_targets_ground_with_or_without_an_index() {
    let points = SpawnProvider::Individual(vec![Transform::at(1.0, -1.0, 0.0), Transform::at(2.0, -1.0, 0.0)]);
    let (mut stage, actor, _) = coast(SpawnProvider::FitToHeightMap(points.into()));
    stage.teleport(&actor, Teleport::to_spawn().in_world("coast"));
    assert_eq!(stage.place(&actor).1[1], 65.0);
    stage.teleport(&actor, Teleport::to(Destination::Spawn(Some(1))));
    assert_eq!(stage.place(&actor), at("coast", [2.0, 65.0, 0.0]));
    assert!(matches!(
        stage.refusal(&actor, Teleport::to(Destination::Spawn(Some(2)))),
        TeleportError::NoSuchSpawn { .. }
    ));
}

#[test]
fn spawn_providers_are_read_in_their_own_units_and_checked() {
    let read = |text: &'static str| SpawnProvider::from_document(&Document::parse(text).unwrap());
    let turned = Transform::new([1.0, 2.0, 3.0], Rotation::from_degrees(0.0, 180.0, 0.0));
    assert_eq!(read("{Id: 'Global', SpawnPoint: {X: 1, Y: 2, Z: 3, Yaw: 180}}"), Ok(turned.into()));
    let listed = read("{Id: 'Individual', SpawnPoints: [{X: 1, Y: 2, Z: 3, Yaw: 3.14159274}, {X: 0, Y: 0, Z: 0}, {X: 9, Y: 0, Z: 0}]}").unwrap();
    assert_eq!(listed.points()[0], turned);
    assert_eq!(SpawnProvider::from_document(&listed.to_document()).as_ref(), Ok(&listed));
    assert!(read("{Id: 'Individual', SpawnPoints: []}").is_err());

    let most_negative_hash = Uuid::from_u128(1 << 31);
    let spawn = WorldConfig::new("w").with_spawn(listed).spawn_point(most_negative_hash, None);
    assert_eq!(spawn, Ok(Some(Transform::at(9.0, 0.0, 0.0))));
}

#[test]
fn respawning_takes_the_nearest_bed_that_has_room() {
    let (mut stage, actor, _) = coast(HUB_SPAWN.into());
    stage.teleport(&actor, point("300 65 0").in_world("coast"));
    actor.player.execute(|store, entity| {
        store.get_component_mut::<Player>(entity).unwrap().change_per_world_data("coast", |data| {
            for x in [10, 101, 290] {
                let block = Vector3i::new(x, 65, 0);
                data.add_respawn_point(&RespawnPoint { name: "Bed".into(), block, position: block.as_dvec3() });
            }
        });
    });
    stage.teleport(&actor, Teleport::to(Destination::Respawn));
    assert_eq!(stage.place(&actor), at("coast", [99.5, 65.0, 0.5]));
}
