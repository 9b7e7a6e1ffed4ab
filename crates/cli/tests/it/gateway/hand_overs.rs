//! Players who change server, and the places that each server keeps for them.

use std::process::Child;

use uuid::Uuid;
use wayhold::Document;
use wayhold::player::StoredPlace;
use wayhold::storage::Save;
use wayhold_needs::needs;
use wayhold_testbed::sample;

use super::a_moment;
use super::host::{EARLY, Host, LATER, SERVER};
use super::process::{Gateway, with_coins};
use crate::binary::wait_until;

/// Ada stands at 1 64 1 in the lobby's default world.
fn network(gateway: &Gateway) -> (Uuid, Host, Host) {
    let ada = gateway.add_player(0);
    let mut lobby = Host::of_build(EARLY, gateway, "lobby");
    let arena = Host::of_build(LATER, gateway, "arena");
    lobby.does(ada, "login go:default move:1,64,1");
    gateway.await_description("lobby");
    gateway.await_description("arena");
    (ada, lobby, arena)
}

/// Waits until the client is referred to the server `to`, and gives its ticket.
fn ticket_for(to: &str, host: &mut Host, player: Uuid) -> String {
    let referral = host.does(player, "await-referral");
    referral.strip_prefix(&format!("{to}.example 5520 ")).expect(&referral).to_owned()
}

/// Waits for a command that must fail, and gives its error.
fn complaint_of(command: Child) -> String {
    let output = command.wait_with_output().unwrap();
    assert!(!output.status.success(), "{output:?}");
    String::from_utf8(output.stderr).unwrap()
}

#[needs(java, postgres)]
#[test]
fn each_server_gives_a_player_their_own_place_there_and_its_spawn_the_first_time() {
    let gateway = Gateway::start();
    let (ada, mut lobby, mut arena) = network(&gateway);
    lobby.does(ada, "go:hub move:105,130,0 earn quit");
    assert_eq!(arena.does(ada, "login"), "1");
    assert_eq!(arena.place_of(ada), "default 0.5 64 0.5");
    arena.does(ada, "move:7,64,7 quit");

    lobby.does(ada, "login");
    assert_eq!(lobby.place_of(ada), "hub 105 130 0");
    lobby.does(ada, "quit");
    arena.does(ada, "login");
    assert_eq!(arena.place_of(ada), "default 7 64 7");
}

#[needs(java, postgres)]
#[test]
fn the_servers_places_stay_apart_when_the_gateway_dies_between_a_login_and_its_first_save() {
    let mut gateway = Gateway::start();
    let (ada, mut lobby, mut arena) = network(&gateway);
    lobby.does(ada, "quit");
    arena.does(ada, "connect load");
    wait_until("she is loaded", || arena.does(ada, "loaded") == "true");
    gateway.kill();
    gateway.revive();
    arena.does(ada, "enter move:7,64,7 quit confirm");

    lobby.awaits_login(ada);
    assert_eq!(lobby.place_of(ada), "default 1 64 1");
    lobby.does(ada, "quit");
    arena.awaits_login(ada);
    assert_eq!(arena.place_of(ada), "default 7 64 7");
}

#[needs(java, postgres)]
#[test]
fn the_next_servers_load_waits_for_this_ones_last_save() {
    let gateway = Gateway::start();
    let (ada, mut lobby, mut arena) = network(&gateway);
    lobby.does(ada, "earn");
    arena.does(ada, "connect load");
    a_moment();
    assert_eq!(arena.does(ada, "loaded"), "false");

    lobby.does(ada, "earn quit");
    assert_eq!(arena.does(ada, "enter coins"), "2");
    lobby.fails(ada, "copy edit-copy save-copy confirm", "is online on arena");
}

#[needs(java, postgres)]
#[test]
fn a_place_that_was_stored_with_no_server_stays_on_the_one_that_saved_it() {
    let gateway = Gateway::start();
    let (_, mut lobby, mut arena) = network(&gateway);
    let bob = gateway.add_player(1);
    let mut old = gateway.stored(bob).unwrap();
    old.set_at("Components.Player.PlayerData.World", "hub").unwrap();
    for (axis, value) in [("X", 11.0), ("Y", 70.0), ("Z", 12.0)] {
        old.set_at(&format!("Components.Transform.Position.{axis}"), value).unwrap();
    }
    gateway.with_storage(async |it| it.save(bob, Save::new(old).by("arena")).await);

    lobby.does(bob, "login");
    assert_eq!(lobby.place_of(bob), "default 0.5 64 0.5");
    lobby.does(bob, "quit");
    arena.does(bob, "login");
    assert_eq!(arena.place_of(bob), "hub 11 70 12");
}

#[needs(java, postgres)]
#[test]
fn a_gateway_that_restarts_between_a_load_and_the_first_save_mixes_up_no_places() {
    let mut gateway = Gateway::start();
    let (ada, mut lobby, mut arena) = network(&gateway);
    lobby.does(ada, "move:111,130,0 quit");
    arena.does(ada, "connect open-streams load");
    wait_until("she is loaded", || arena.does(ada, "loaded") == "true");
    gateway.kill();
    gateway.revive();
    arena.does(ada, "enter move:7,64,7 quit confirm");

    lobby.awaits_login(ada);
    assert_eq!(lobby.place_of(ada), "default 111 130 0");
}

#[needs(java, postgres)]
#[test]
fn a_server_that_brings_its_history_into_a_network_keeps_its_places_through_a_restore_and_an_export() {
    let gateway = Gateway::start();
    let ada = sample::uuid(0);
    let mut alone = with_coins(sample::player(0), 0);
    alone.set_at("Components.Player.PlayerData.World", "hub").unwrap();
    for (axis, value) in [("X", 11.0), ("Y", 70.0), ("Z", 12.0)] {
        alone.set_at(&format!("Components.Transform.Position.{axis}"), value).unwrap();
    }
    // This is what `migrate` leaves of a server that had the jar alone, under its default name.
    gateway.with_storage(async |it| it.save(ada, Save::new(alone.clone()).by("stock")).await);
    let survival = Host::launch(EARLY, &[]);
    survival.write(&format!("universe/players/{ada}.json"), alone.to_json());
    let mut survival = survival.started(&gateway, "survival");
    wait_until("its files are seen", || survival.log().contains("Storage has seen all"));
    survival.does(SERVER, "shutdown");

    let mut lobby = Host::start(&gateway, "lobby");
    for _ in 0..2 {
        lobby.does(ada, "login");
        assert_eq!(lobby.place_of(ada), "default 0.5 64 0.5");
        lobby.does(ada, "quit");
        gateway.await_release(ada);
        gateway.wayhold("export out --server Survival");
        let exported = std::fs::read(gateway.folder.path().join(format!("out/{ada}.json"))).unwrap();
        assert_eq!(StoredPlace::of(&Document::parse(exported).unwrap()), StoredPlace::of(&alone));
        gateway.wayhold("restore Player0 --at 1 --yes");
    }
    survival.restart();
    survival.awaits_login(ada);
    assert_eq!((survival.place_of(ada), gateway.refused(ada)), ("hub 11 70 12".into(), Vec::new()));
}

#[needs(java, postgres)]
#[test]
fn no_home_is_set_in_a_temporary_world() {
    let gateway = Gateway::start();
    let (ada, mut lobby, _arena) = network(&gateway);
    lobby.does(SERVER, "add-instance:cave");
    lobby.does(ada, "go:cave");
    let is_refused = || {
        let output = gateway.command("homes Player0 set base").output().unwrap();
        String::from_utf8_lossy(&output.stderr).contains("world cave is temporary")
    };
    wait_until("the gateway knows the world", is_refused);
}

#[needs(java, postgres)]
#[test]
fn a_player_arrives_with_all_that_they_did_after_the_referral_and_their_ticket_works_once() {
    let gateway = Gateway::start();
    let (ada, mut lobby, mut arena) = network(&gateway);
    lobby.does(ada, "add:Test_Gem,5 ignore-referrals");
    let mut sending = gateway.begins("tp Player0 7 70 9 --world hub --server ARENA");
    let ticket = ticket_for("arena", &mut lobby, ada);
    // A client that lingers, and drops its gems for a friend.
    lobby.does(ada, "discard:Test_Gem earn quit");
    assert_eq!(arena.does(ada, &format!("bring:{ticket} login")), "1");
    assert_eq!((arena.place_of(ada), arena.does(ada, "count:Test_Gem")), ("hub 7 70 9".into(), "0".into()));
    assert!(sending.wait().unwrap().success());

    arena.does(ada, &format!("move:30,64,30 quit bring:{ticket} login"));
    assert_eq!(arena.place_of(ada), "hub 30 64 30");

    let mut sending = gateway.begins("tp Player0 --back");
    let ticket = ticket_for("lobby", &mut arena, ada);
    lobby.does(ada, &format!("bring:{ticket} login"));
    assert_eq!(lobby.place_of(ada), "default 1 64 1");
    assert!(sending.wait().unwrap().success());
}

#[needs(java, postgres)]
#[test]
fn a_forged_ticket_or_another_players_leads_only_to_ones_own_place() {
    let gateway = Gateway::start();
    let (ada, mut lobby, mut arena) = network(&gateway);
    let sending = gateway.begins("tp Player0 7 70 9 --world hub --server arena");
    let ticket = ticket_for("arena", &mut lobby, ada);

    let eve = gateway.add_player(1);
    lobby.does(eve, "login quit");
    arena.does(eve, &format!("bring:{ticket} login"));
    arena.does(ada, &format!("bring:{} login", "ab".repeat(16)));
    for player in [eve, ada] {
        assert_eq!(arena.place_of(player), "default 0.5 64 0.5");
    }
    let complaint = complaint_of(sending);
    assert!(complaint.contains("they came to arena without their ticket"), "{complaint}");
}

#[needs(java, postgres)]
#[test]
fn a_hand_over_that_is_repeated_by_its_id_tells_how_it_ended_and_can_be_tried_again_if_it_failed() {
    let gateway = Gateway::start();
    let (ada, mut lobby, mut arena) = network(&gateway);
    let teleport = "tp Player0 7 70 9 --world hub --server arena --id order-1";
    // Whoever asked first never hears the answer, and her client comes back in place of going on.
    let mut unheard = gateway.begins(teleport);
    ticket_for("arena", &mut lobby, ada);
    gateway.await_release(ada);
    unheard.kill().unwrap();
    unheard.wait().unwrap();
    lobby.awaits_login(ada);
    let complaint = complaint_of(gateway.begins(teleport));
    assert!(complaint.contains("they did not arrive on arena, and are on lobby"), "{complaint}");

    let mut sending = gateway.begins(teleport);
    let ticket = ticket_for("arena", &mut lobby, ada);
    arena.does(ada, &format!("bring:{ticket} login"));
    assert_eq!(arena.place_of(ada), "hub 7 70 9");
    assert!(sending.wait().unwrap().success());

    // It has happened, wherever she goes from there.
    arena.does(ada, "quit");
    lobby.awaits_login(ada);
    let answer = gateway.wayhold(teleport);
    assert!(answer.contains("already delivered: sent to server arena"), "{answer}");
}

#[needs(java, postgres)]
#[test]
fn a_server_whose_default_world_has_crashed_has_only_its_other_worlds() {
    let gateway = Gateway::start();
    let (ada, mut lobby, _arena) = network(&gateway);
    lobby.does(ada, "go:hub");
    lobby.does(ada, "crash:default");
    let complaint = || complaint_of(gateway.begins("tp Player0 7 70 9 --world nowhere"));
    wait_until("the world is reported gone", || !complaint().contains("default"));
    assert!(complaint().contains("(the worlds are hub, lounge)"), "{}", complaint());
}

#[needs(java, postgres)]
#[test]
fn a_client_that_does_not_follow_its_referral_plays_on_and_its_ticket_is_worth_nothing() {
    let gateway = Gateway::start();
    let (ada, mut lobby, mut arena) = network(&gateway);
    lobby.does(ada, "ignore-referrals");
    let sending = gateway.begins("tp Player0 7 70 9 --server arena");
    let ticket = ticket_for("arena", &mut lobby, ada);
    let complaint = complaint_of(sending);
    assert!(complaint.contains("did not arrive"), "{complaint}");

    lobby.does(ada, "earn quit");
    assert_eq!(arena.does(ada, &format!("bring:{ticket} login")), "1");
    assert_eq!(arena.place_of(ada), "default 0.5 64 0.5");
}

#[needs(java, postgres)]
#[test]
fn a_ticket_outlives_the_gateway_that_made_it() {
    let mut gateway = Gateway::start();
    let (ada, mut lobby, mut arena) = network(&gateway);
    lobby.does(ada, "ignore-referrals");
    let mut sending = gateway.begins("tp Player0 7 70 9 --world hub --server arena");
    let ticket = ticket_for("arena", &mut lobby, ada);
    gateway.kill();
    lobby.does(ada, "earn leave");
    gateway.revive();

    wait_until("she can log in", || arena.tries(ada, &format!("bring:{ticket} login")).is_ok());
    assert_eq!((arena.place_of(ada), arena.does(ada, "coins")), ("hub 7 70 9".into(), "1".into()));
    sending.wait().unwrap();
    assert_eq!(gateway.pending_changes(ada), 0);
}

#[needs(java, postgres)]
#[test]
fn a_drain_moves_everybody_and_keeps_newcomers_out_until_it_is_lifted() {
    let gateway = Gateway::start();
    let (ada, mut lobby, mut arena) = network(&gateway);
    let mut draining = gateway.begins("drain lobby --to arena");
    let ticket = ticket_for("arena", &mut lobby, ada);
    arena.does(ada, &format!("bring:{ticket} login"));
    assert!(draining.wait().unwrap().success());

    let bob = gateway.add_player(1);
    lobby.fails(bob, "login", "closed for now");
    gateway.wayhold("drain lobby --lift");
    lobby.does(bob, "login");
}

#[needs(java, postgres)]
#[test]
fn a_second_server_of_one_name_does_not_start() {
    let gateway = Gateway::with_lease(4);
    let _lobby = Host::start(&gateway, "lobby");
    let mut twin = Host::launch(EARLY, &[]);
    twin.configure(format!("gateway={}\nname=Lobby\n", gateway.plugin_link));
    twin.begins(SERVER, "start");
    wait_until("it says why", || twin.log().contains("a server named lobby is running"));
}
