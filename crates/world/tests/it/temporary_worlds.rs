use wayhold_world::*;

use crate::stage::*;

const GATE: [f64; 3] = [7.0, 81.0, 7.0];

/// A player who went from a gate in the hub into a temporary world.
fn in_a_dungeon() -> (Stage, Actor, Rotation) {
    let mut stage = Stage::new();
    for name in ["dungeon", "cellar"] {
        stage.add(WorldConfig::new(name).temporary());
    }
    let actor = stage.join();
    let look = Rotation::from_degrees(10.0, 90.0, 0.0);
    stage.teleport(&actor, Teleport::create_for_player((GATE, look)).in_world("hub"));
    stage.teleport(&actor, Teleport::to_spawn().in_world("dungeon"));
    (stage, actor, look)
}

#[test]
fn removing_a_temporary_world_sends_its_players_to_where_they_entered_it() {
    let (mut stage, actor, look) = in_a_dungeon();
    stage.teleport(&actor, Teleport::to([1.0, 70.0, 1.0]));
    stage.teleport(&actor, Teleport::to_spawn().in_world("cellar"));
    stage.worlds.remove("cellar").unwrap();
    stage.settle(&actor);

    assert_eq!(stage.place(&actor), at("hub", GATE));
    assert_eq!(actor.client.pose().unwrap().look, look);
    assert_eq!(stage.holder(&actor).return_point(), None);
}

#[test]
fn the_return_point_is_saved_as_the_game_saves_it_and_used_at_login() {
    let (mut stage, actor, _) = in_a_dungeon();
    let saved = stage.document(&actor);
    let point = saved.at("Components.Instance.ReturnPoint").unwrap();
    assert_eq!(point.as_document().unwrap().keys().collect::<Vec<_>>(), ["World", "ReturnPoint", "ReturnOnReconnect"]);

    let mut restarted = Stage::new();
    let actor = restarted.join_as(ComponentRegistry::new().deserialize(saved).unwrap());
    assert_eq!(restarted.place(&actor), at("hub", GATE));
}

#[test]
fn a_player_who_is_added_by_hand_gets_one_and_leaving_removes_it() {
    let (mut stage, actor, _) = in_a_dungeon();
    stage.teleport(&actor, Teleport::to([2.0, 70.0, 2.0]).in_world("mines"));
    assert_eq!(stage.holder(&actor).return_point(), None);

    actor.player.remove_from_store();
    stage.run();
    stage.worlds.get("dungeon").unwrap().add_player(&actor.player, None);
    stage.settle(&actor);
    stage.worlds.remove("dungeon").unwrap();
    assert_eq!(stage.place(&actor), at("mines", [2.0, 70.0, 2.0]));
}
