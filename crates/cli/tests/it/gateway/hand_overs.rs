//! Players who change server, and the places that each server keeps for them.

use uuid::Uuid;
use wayhold::storage::Save;
use wayhold_needs::needs;

use super::host::{EARLY, Host, LATER, SERVER};
use super::process::Gateway;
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
    let mut sending = gateway.begins("tp Player0 7 70 9 --world hub --server arena");
    let ticket = ticket_for("arena", &mut lobby, ada);

    let eve = gateway.add_player(1);
    lobby.does(eve, "login quit");
    arena.does(eve, &format!("bring:{ticket} login"));
    arena.does(ada, &format!("bring:{} login", "ab".repeat(16)));
    for player in [eve, ada] {
        assert_eq!(arena.place_of(player), "default 0.5 64 0.5");
    }
    sending.wait().unwrap();
}

#[needs(java, postgres)]
#[test]
fn a_client_that_does_not_follow_its_referral_plays_on_and_its_ticket_is_worth_nothing() {
    let gateway = Gateway::start();
    let (ada, mut lobby, mut arena) = network(&gateway);
    lobby.does(ada, "ignore-referrals");
    let sending = gateway.begins("tp Player0 7 70 9 --server arena");
    let ticket = ticket_for("arena", &mut lobby, ada);
    let failure = sending.wait_with_output().unwrap();
    assert!(String::from_utf8_lossy(&failure.stderr).contains("did not arrive"), "{failure:?}");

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
