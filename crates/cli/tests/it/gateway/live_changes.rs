//! An operator's changes to a player who is online on a stock server.

use uuid::Uuid;
use wayhold_needs::needs;

use super::a_moment;
use super::host::{EARLY, Host, LATER, SERVER};
use super::process::Gateway;
use crate::binary::wait_until;

const GEM: &str = "Test_Gem";

fn playing(gateway: &Gateway, build: &'static str) -> (Uuid, Host) {
    let ada = gateway.add_player(0);
    let mut host = Host::of_build(build, gateway, "lobby");
    host.does(ada, "login go:default move:1,64,1");
    gateway.await_description("lobby");
    (ada, host)
}

fn gems(host: &mut Host, player: Uuid) -> i64 {
    host.does(player, &format!("count:{GEM}")).parse().unwrap()
}

#[needs(java, postgres)]
#[test]
fn a_gift_and_a_teleport_reach_a_player_at_once_and_are_stored_with_their_answer() {
    for build in [EARLY, LATER] {
        let gateway = Gateway::start();
        let (ada, mut host) = playing(&gateway, build);
        for _ in 0..2 {
            gateway.wayhold(&format!("give Player0 {GEM} 150 --id reward"));
            assert_eq!((gems(&mut host, ada), gateway.stored_count(ada, GEM)), (150, 150));
        }

        gateway.wayhold("tp Player0 10 70 -5 --yaw 90");
        assert_eq!(host.place_of(ada), "default 10 70 -5");
        let said = gateway.wayhold("tp Player0 3 64 4 --world HUB");
        assert_eq!(host.place_of(ada), "hub 3 64 4", "{said}");
        assert!(gateway.wayhold("show Player0").contains("hub"));

        gateway.wayhold("tp Player0 --back");
        assert_eq!(host.place_of(ada), "default 10 70 -5");
        gateway.wayhold("tp Player0 --spawn");
        assert_eq!(host.place_of(ada), "default 0.5 64 0.5");

        let refused = gateway.command("tp Player0 0 64 0 --world nowhere").output().unwrap();
        assert!(String::from_utf8_lossy(&refused.stderr).contains("default, hub, lounge"), "{refused:?}");
        host.does(ada, "quit");
        gateway.await_release(ada);
        assert_eq!((gateway.stored_count(ada, GEM), gateway.pending_changes(ada)), (150, 0));
    }
}

#[needs(java, postgres)]
#[test]
fn a_gift_goes_around_what_the_player_has_picked_up_since_their_last_save() {
    let gateway = Gateway::start();
    let (ada, mut host) = playing(&gateway, LATER);
    gateway.wayhold(&format!("give Player0 {GEM} 1"));
    host.does(ada, &format!("discard:{GEM} add:Test_Sword,1"));
    gateway.wayhold(&format!("give Player0 {GEM} 5"));
    assert_eq!((gems(&mut host, ada), host.does(ada, "count:Test_Sword")), (5, "1".into()));
}

#[needs(java, postgres)]
#[test]
fn a_gift_that_waits_arrives_when_the_player_makes_room() {
    let gateway = Gateway::start();
    let (ada, mut host) = playing(&gateway, LATER);
    host.does(ada, "fill:Test_Rock");
    let said = gateway.wayhold(&format!("give Player0 {GEM} 3"));
    assert!(said.contains("full"), "{said}");
    assert_eq!(gems(&mut host, ada), 0);

    host.does(ada, "discard:Test_Rock");
    wait_until("it is delivered", || gateway.pending_changes(ada) == 0);
    assert_eq!((gems(&mut host, ada), gateway.stored_count(ada, GEM)), (3, 3));
}

#[needs(java, postgres)]
#[test]
fn lost_items_and_a_location_are_restored_live_and_a_whole_player_after_their_last_save() {
    let gateway = Gateway::start();
    let (ada, mut host) = playing(&gateway, LATER);
    host.does(ada, &format!("add:{GEM},7 save confirm"));
    let before = gateway.history(ada)[0].revision;
    host.does(ada, &format!("discard:{GEM} add:Test_Sword,1 earn go:hub move:9,64,9"));

    gateway.wayhold(&format!("restore Player0 --at {before} --only lost-items --yes"));
    assert_eq!((gems(&mut host, ada), host.does(ada, "count:Test_Sword")), (7, "1".into()));
    let said = gateway.wayhold(&format!("restore Player0 --at {before} --only location --yes"));
    assert_eq!(host.place_of(ada), "default 1 64 1", "{said}");

    let said = gateway.wayhold(&format!("restore Player0 --at {before} --yes"));
    assert!(said.contains("waits until they leave"), "{said}");
    // The restore would take it away again.
    assert!(gateway.wayhold("give Player0 Test_Coin 1").contains("waits until they leave"));
    assert_eq!(host.does(ada, "coins"), "1");
    host.does(ada, "quit");
    wait_until("both are applied", || gateway.pending_changes(ada) == 0);
    assert_eq!((gateway.coins(ada), gateway.stored_count(ada, "Test_Coin")), (0, 1));
}

#[needs(java, postgres)]
#[test]
fn lost_items_arrive_in_parts_and_takes_and_undos_reach_a_player_who_is_playing() {
    let gateway = Gateway::start();
    let (ada, mut host) = playing(&gateway, LATER);
    gateway.wayhold(&format!("give Player0 {GEM} 400"));
    let rich = gateway.history(ada)[0].revision;
    gateway.wayhold(&format!("take Player0 {GEM}"));
    host.does(ada, "add:Test_One,1 add:Test_Two,1 fill:Test_Rock discard:Test_One");

    let said = gateway.wayhold(&format!("restore Player0 --at {rich} --only lost-items --id back"));
    assert_eq!(gems(&mut host, ada), 100, "{said}");
    host.does(ada, "discard:Test_Two");
    wait_until("the second part is stored", || gateway.stored_count(ada, GEM) == 200);
    gateway.wayhold("undo Player0 back");
    assert_eq!((gems(&mut host, ada), gateway.pending_changes(ada)), (0, 0));

    gateway.wayhold("tp Player0 9 70 9 --world hub");
    gateway.wayhold("undo Player0");
    assert_eq!(host.place_of(ada), "default 1 64 1");

    gateway.wayhold(&format!("restore Player0 --at {rich} --yes"));
    gateway.wayhold("undo Player0");
    host.does(ada, "quit");
    gateway.await_release(ada);
    assert_eq!((gateway.stored_count(ada, GEM), gateway.pending_changes(ada)), (0, 0));
}

#[needs(java, postgres)]
#[test]
fn an_operator_can_tell_a_player_something_and_kick_them_for_a_raw_edit() {
    let gateway = Gateway::start();
    let (ada, mut host) = playing(&gateway, EARLY);
    gateway.wayhold("tell Player0 100%+ü");
    assert_eq!(host.does(ada, "await-told"), "100%+ü");
    host.does(ada, "earn");
    gateway.wayhold("set Player0 Mod_Karma.Points 5 --kick");
    assert_ne!(host.does(ada, "await-dismissal"), "no");
    let stored = gateway.stored(ada).unwrap();
    assert_eq!((stored.at("Components.Mod_Karma.Points").unwrap().as_i64(), gateway.coins(ada)), (Some(5), 1));
}

#[needs(java, postgres)]
#[test]
fn in_a_world_that_saves_nobody_a_gift_waits_and_a_teleport_does_not_store_the_kit() {
    let gateway = Gateway::start();
    let (ada, mut host) = playing(&gateway, LATER);
    host.does(ada, "go:lounge add:Test_Kit,1");
    assert!(gateway.wayhold(&format!("give Player0 {GEM} 3")).contains("saves nobody"));
    gateway.wayhold("tp Player0 5 64 5 --world lounge");
    assert_eq!(host.place_of(ada), "lounge 5 64 5");
    assert_eq!((gateway.stored_count(ada, "Test_Kit"), gems(&mut host, ada)), (0, 0));

    host.does(ada, "discard:Test_Kit go:default");
    wait_until("the gift is delivered", || gateway.pending_changes(ada) == 0);
    assert_eq!(gems(&mut host, ada), 3);
}

#[needs(java, postgres)]
#[test]
fn a_gift_that_was_performed_for_a_gateway_that_then_died_is_not_given_again() {
    let mut gateway = Gateway::start();
    let (ada, mut host) = playing(&gateway, LATER);
    gateway.wayhold("tell Player0 ready");
    host.does(SERVER, "stall:default");
    let mut giving = gateway.begins(&format!("give Player0 {GEM} 3"));
    wait_until("it is queued", || gateway.pending_changes(ada) == 1);
    a_moment();
    a_moment();
    gateway.kill();
    host.does(SERVER, "resume:default");
    wait_until("the plugin has performed it", || gems(&mut host, ada) == 3);
    // A later save takes the place of the one that the gift was first in.
    host.does(ada, "earn save");

    gateway.revive();
    assert!(giving.wait().unwrap().success());
    gateway.wayhold("tell Player0 done");
    host.does(ada, "quit");
    gateway.await_release(ada);
    assert_eq!((gateway.stored_count(ada, GEM), gateway.coins(ada), gateway.pending_changes(ada)), (3, 1, 0));
}

#[needs(java, postgres)]
#[test]
fn a_gift_in_the_copy_that_a_stopping_server_left_on_disk_is_not_given_again() {
    let mut gateway = Gateway::start();
    let (ada, mut host) = playing(&gateway, LATER);
    gateway.wayhold("tell Player0 ready");
    host.does(SERVER, "stall:default");
    let mut giving = gateway.begins(&format!("give Player0 {GEM} 3"));
    wait_until("it is queued", || gateway.pending_changes(ada) == 1);
    a_moment();
    a_moment();
    gateway.kill();
    host.does(SERVER, "resume:default");
    wait_until("the plugin has performed it", || gems(&mut host, ada) == 3);
    host.begins(SERVER, "shutdown");
    wait_until("it has made its copies", || host.log().contains("Waiting for the gateway"));
    host.kill();

    gateway.revive();
    host.restart();
    host.awaits_login(ada);
    giving.wait().unwrap();
    assert_eq!((gems(&mut host, ada), gateway.pending_changes(ada)), (3, 0));
}

#[needs(java, postgres)]
#[test]
fn a_build_that_cannot_teleport_says_so_and_still_takes_gifts() {
    let gateway = Gateway::start();
    let ada = gateway.add_player(0);
    let mut host = Host::launch(LATER, &[]);
    host.does(SERVER, "hide:Teleport");
    let mut host = host.started(&gateway, "lobby");
    host.does(ada, "login");
    gateway.await_description("lobby");
    let servers: serde_json::Value = serde_json::from_str(&gateway.wayhold("servers --json")).unwrap();
    assert!(servers[0]["info"]["abilities_off"].get("teleport").is_some(), "{servers}");

    assert!(gateway.wayhold("tp Player0 10 70 -5 --world hub").contains("waits until they leave"));
    gateway.wayhold(&format!("give Player0 {GEM} 3"));
    assert_eq!(gems(&mut host, ada), 3);
    host.does(ada, "quit");
    wait_until("the teleport is applied", || gateway.pending_changes(ada) == 0);
    host.does(ada, "login");
    assert_eq!(host.place_of(ada), "hub 10 70 -5");
}

#[needs(java, postgres)]
#[test]
fn a_home_that_an_operator_sets_outlives_the_games_saves_and_is_in_its_own_file() {
    let gateway = Gateway::start();
    let (ada, mut host) = playing(&gateway, EARLY);
    gateway.wayhold("homes Player0 set base");
    host.does(ada, "move:20,64,20 earn save confirm");
    assert!(std::fs::read_to_string(host.file_of(ada)).unwrap().contains("base"));
    gateway.wayhold("tp Player0 --home base");
    assert_eq!(host.place_of(ada), "default 1 64 1");
    host.does(ada, "quit login");
    assert!(gateway.refused(ada).is_empty());
}
