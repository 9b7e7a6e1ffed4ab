use serde::{Deserialize, Serialize};
use wayhold_document::{Document, Value};
use wayhold_testbed::sample;
use wayhold_world::*;

use crate::stage::*;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Karma {
    points: i64,
}

#[test]
fn a_player_who_only_logged_in_is_the_same_document() {
    let mut stage = Stage::new();
    let actor = stage.join();
    assert_eq!(stage.document(&actor).to_json(), sample::player(0).to_json());
}

#[test]
fn a_users_component_is_saved_beside_keys_that_it_does_not_know() {
    let mut registry = ComponentRegistry::new();
    registry.register::<Karma>("Mod_Karma").unwrap();
    assert!(registry.register::<Karma>("Other").is_err() && registry.register::<u8>("Player").is_err());
    let mut document = sample::player(0);
    document.set_at("Components.Mod_Karma.Source", "quests").unwrap();

    let mut holder = registry.deserialize(document.clone()).unwrap().with("transient");
    holder.get_component_mut::<Karma>().unwrap().points = i64::MAX;
    document.set_at("Components.Mod_Karma.Points", i64::MAX).unwrap();
    assert_eq!(registry.serialize(&holder).unwrap().to_json(), document.to_json());

    holder.remove_component::<Karma>();
    assert_eq!(registry.serialize(&holder).unwrap().at("Components.Mod_Karma"), None);
    let read_without_the_type = ComponentRegistry::new().deserialize(document.clone()).unwrap();
    assert_eq!(registry.serialize(&read_without_the_type).unwrap(), document);
}

#[test]
fn a_wrong_value_is_named_by_its_path() {
    for (path, value, error) in [
        ("Transform.Position.Y", Value::from("high"), "expected a number, found \"high\""),
        ("Player.PlayerData.World", 7.into(), "expected a string, found 7"),
        ("Wayhold_Homes.Version", 2.into(), "2 is from a newer Wayhold; this one reads 1"),
    ] {
        let mut document = sample::player(0);
        document.set_at(&format!("Components.{path}"), value).unwrap();
        let found = ComponentRegistry::new().deserialize(document).unwrap_err();
        assert_eq!(found.to_string(), format!("Components.{path}: {error}"));
    }
}

#[test]
fn a_new_player_gets_an_identity_and_the_spawn() {
    let empty = ComponentRegistry::new().deserialize(Document::new()).unwrap();
    assert!(empty.is_empty());
    let mut stage = Stage::new();
    let actor = stage.join_as(empty);
    let document = stage.document(&actor);
    assert_eq!(stage.place(&actor), at("default", FALLBACK_SPAWN.position.into()));
    assert_eq!(document.at("Components.Nameplate.Text"), Some(&"Player0".into()));
    assert_eq!(document.at("Components.Player.UUID").and_then(Value::as_uuid), Some(sample::uuid(0)));
    assert_eq!(document.at("Components.Transform.Rotation").and_then(Value::as_document).map(Document::len), Some(3));
}

#[test]
fn flying_is_remembered_for_each_world() {
    let mut stage = Stage::new();
    let actor = stage.join();
    actor.player.receive(Movement {
        states: Some(MovementStates { flying: true, ..Default::default() }),
        ..Default::default()
    });
    let flying = ["hub", "default"].map(|world| {
        stage.teleport(&actor, Teleport::to_spawn().in_world(world));
        stage.holder(&actor).get_component::<MovementStatesComponent>().unwrap().states.flying
    });
    assert_eq!(flying, [false, true]);
}

#[test]
fn a_world_that_saves_nobody_saves_the_state_from_before_it() {
    let mut stage = Stage::new();
    stage.add(WorldConfig::from_document("lobby", &Document::new().with("IsSavingPlayers", false)).unwrap());
    let mut actor = stage.join();
    actor.player.receive(Movement::to([5.0, 70.0, 5.0]));
    stage.teleport(&actor, Teleport::to_spawn().in_world("lobby"));
    // Looking at the player must not use that state up.
    drop(actor.player.holder());
    actor.player.disconnect("bye");
    stage.run();

    let last = actor.departure.try_take().unwrap().unwrap().unwrap();
    assert_eq!((last.world(), last.position()), (Some("default"), Some([5.0, 70.0, 5.0].into())));
}

#[test]
fn reloading_a_player_moves_their_client_and_keeps_transient_components() {
    let mut stage = Stage::new();
    let actor = stage.join();
    actor.player.execute(|store, entity| store.add_component(entity, "transient"));
    for (path, value, world) in
        [("Transform.Position.Y", Value::from(200.0), "default"), ("Player.PlayerData.World", "hub".into(), "hub")]
    {
        let mut edited = stage.document(&actor);
        edited.set_at(&format!("Components.{path}"), value).unwrap();
        let copy = edited.clone();
        actor.player.execute(move |store, entity| store.reload(entity, copy));
        stage.settle(&actor);
        assert_eq!(stage.document(&actor), edited);
        assert_eq!((actor.client.world(), actor.client.pose().unwrap().position.y), (Some(world.into()), 200.0));
    }
    assert_eq!(stage.holder(&actor).get_component(), Some(&"transient"));
}

#[test]
fn a_type_that_is_declared_transient_cannot_be_saved_by_mistake() {
    let mut registry = ComponentRegistry::new();
    registry.register_transient::<Karma>().unwrap();
    assert!(registry.register::<Karma>("Mod_Karma").is_err());
}

#[test]
fn a_recipe_is_learned_once_and_saved_beside_the_hotbars() {
    let registry = ComponentRegistry::new();
    let mut holder = registry.deserialize(sample::player(0)).unwrap();
    let player = holder.get_component_mut::<Player>().unwrap();
    assert_eq!([player.learn_recipe("Pie"), player.learn_recipe("Pie")], [true, false]);
    assert_eq!((player.saved_hotbars().len(), player.current_hotbar()), (10, Some(0)));
    let saved = registry.serialize(&holder).unwrap();
    assert_eq!(saved.at("Components.Player.PlayerData.KnownRecipes.6"), Some(&"Pie".into()));
}

#[test]
fn the_games_spawn_and_history_examples_work_for_a_new_player() {
    let mut stage = Stage::new();
    let actor = stage.join_as(Holder::new());
    let mut spawned = actor.player.execute(|store, entity| {
        let position = store.get_component::<TransformComponent>(entity).unwrap().position;
        let rotation = store.get_component::<HeadRotation>(entity).unwrap().rotation;
        store.get_component::<Velocity>(entity).unwrap();
        store.get_component::<UuidComponent>(entity).unwrap();
        store.get_component::<MovementStatesComponent>(entity).unwrap();
        let left = Waypoint::new(store.world().name(), (position, rotation), "World default's spawn");
        store.ensure_and_get_component::<TeleportHistory>(entity).unwrap().append(&left);
        store.add_component(entity, Teleport::create_for_player(HUB_SPAWN)).unwrap();
    });
    stage.settle(&actor);
    assert_eq!(spawned.try_take(), Some(Ok(())));

    actor.player.execute(|store, entity| TeleportHistory::back(store, entity, 1));
    assert_eq!(stage.place(&actor), at("default", FALLBACK_SPAWN.position.into()));
}
