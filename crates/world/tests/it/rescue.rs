use wayhold_document::Document;
use wayhold_testbed::sample;
use wayhold_world::*;

use crate::stage::*;

const GATE: [f64; 3] = [7.0, 81.0, 7.0];

fn stored(world: &str, y: f64, returns_to: Option<&str>) -> Document {
    let mut player = sample::player(0);
    player.set_at("Components.Player.PlayerData.World", world).unwrap();
    player.set_at("Components.Transform.Position.Y", y).unwrap();
    if let Some(world) = returns_to {
        let gate = Document::parse("{X: 7.0, Y: 81.0, Z: 7.0}").unwrap();
        let point = Document::new().with("World", WorldConfig::new(world).uuid).with("ReturnPoint", gate);
        player.set_at("Components.Instance.ReturnPoint", point).unwrap();
    }
    player
}

fn holder(player: Document) -> Holder {
    ComponentRegistry::new().deserialize(player).unwrap()
}

#[test]
fn a_login_and_a_repair_rescue_a_player_to_the_same_place() {
    let spawn = at("default", FALLBACK_SPAWN.position.into());
    for (player, place) in [
        (stored("gone", 70.0, Some("hub")), at("hub", GATE)),
        (stored("gone", 70.0, Some("gone too")), spawn.clone()),
        (stored("gone", 70.0, None), spawn),
        (stored("mines", f64::NAN, Some("hub")), at("hub", GATE)),
        (stored("hub", -100.0, None), at("hub", HUB_SPAWN.position.into())),
    ] {
        let mut stage = Stage::new();
        let actor = stage.join_as(holder(player.clone()));
        assert_eq!(stage.place(&actor), place);

        let rescue = Rescue::offline(&player, &stage.worlds).unwrap();
        assert_eq!(actor.client.messages(), [rescue.notice()]);
        let mut repaired = player;
        let to = rescue.teleport().apply_offline(&mut repaired, &stage.worlds).unwrap();
        assert_eq!(at(&to.world, to.position.unwrap_or(FALLBACK_SPAWN.position).into()), place);
        assert!(Rescue::offline(&repaired, &stage.worlds).is_none());
    }
}

#[test]
fn a_repair_leaves_nobody_falling_or_in_a_temporary_world() {
    let worlds = StoredWorlds::new("default", ["dungeon", "cellar"].map(|name| WorldConfig::new(name).temporary()));
    let falling = stored("dungeon", -5.0, Some("cellar"));
    assert!(Rescue::live(&holder(falling.clone()), &worlds).is_none());
    let rescue = Rescue::offline(&falling, &worlds).unwrap();
    assert_eq!((&*rescue.world.name, rescue.return_point), ("default", None));
}

#[test]
fn a_repair_does_not_judge_the_worlds_of_another_server() {
    let mut player = stored("theirs", 70.0, None);
    player.set_at("Components.Wayhold_Servers.Current", "games").unwrap();
    assert!(Rescue::offline(&player, &StoredWorlds::new("default", [])).is_none());
}

#[test]
fn a_return_point_for_reconnecting_is_used_at_login_and_at_no_other_time() {
    let mut player = stored("mines", 70.0, Some("hub"));
    player.set_at("Components.Instance.ReturnPoint.ReturnOnReconnect", true).unwrap();
    let mut stage = Stage::new();
    let actor = stage.join_as(holder(player.clone()));
    assert_eq!(stage.place(&actor), at("hub", GATE));

    actor.player.execute(|store, entity| store.reload(entity, player));
    actor.player.remove_from_store();
    stage.settle(&actor);
    actor.player.enter();
    assert_eq!(stage.place(&actor).0, "mines");
}
