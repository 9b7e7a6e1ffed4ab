//! Logging in: in the game's order, and each exception to that order.

use wayhold_needs::needs;

use super::a_moment;
use super::faults::SHORT_LEASE;
use super::host::{EARLY, Host, LATER};
use super::process::Gateway;
use crate::binary::wait_until;

#[needs(java, postgres)]
#[test]
fn a_visit_is_stored_byte_for_byte_on_early_and_later_builds() {
    let gateway = Gateway::start();
    for (index, build) in [(0, EARLY), (1, LATER)] {
        let (ada, mut host) = (gateway.add_player(index), Host::of_build(build, &gateway, "Lobby & Café"));
        assert_eq!(host.does(ada, "login"), "0");
        assert_eq!(gateway.owner(ada).as_deref(), Some("Lobby & Café"));

        host.does(ada, "earn save earn earn confirm");
        assert_eq!(gateway.coins(ada), 1, "the holder is serialized before `save` returns");

        host.does(ada, "go:hub confirm");
        assert_eq!(gateway.coins(ada), 3);
        assert!(gateway.owner(ada).is_some(), "a change of world ends no visit");

        host.does(ada, "earn quit confirm");
        gateway.await_release(ada);
        let stored = gateway.stored(ada).unwrap();
        assert_eq!(stored.to_json(), host.last_save(ada));
        assert_eq!(stored.at("Components.Player.PlayerData.World").unwrap().as_str(), Some("hub"));
        assert!(stored.at("Components.HotbarInventory").is_some(), "the game's own form of the player is kept");
        assert_eq!(gateway.history(ada)[0].author, "Lobby & Café");
    }
}

#[needs(java, postgres)]
#[test]
fn a_second_connection_takes_nothing_from_the_first() {
    let gateway = Gateway::start();
    let (ada, mut host) = (gateway.add_player(0), Host::start(&gateway, "lobby"));
    host.does(ada, "login earn");

    host.fails(ada, "connect-from-afar", "already logged in");
    a_moment();
    host.does(ada, "earn save confirm");
    assert_eq!((gateway.coins(ada), gateway.owner(ada).is_some()), (2, true));

    host.does(ada, "quit");
    gateway.await_release(ada);
    host.does(ada, "copy");
    assert_eq!(gateway.owner(ada), None, "neither connection is still expected");

    // The game does not kick a player who is between worlds. It rejects the second connection, and unlists the first.
    host.does(ada, "login depart connect arrive:hub earn load");
    host.fails(ada, "enter", "Another connection is joining");
    a_moment();
    assert_eq!(host.does(ada, "earn save confirm dismissed"), "no", "the first plays on");
    assert_eq!(
        host.does(ada, "earn login"),
        "5",
        "and is saved when the next one comes, which the game does not kick it for"
    );
}

#[needs(java, postgres)]
#[test]
fn a_second_connection_that_was_loaded_too_early_is_sent_away_and_saves_nothing() {
    let gateway = Gateway::start();
    let (ada, mut host) = (gateway.add_player(0), Host::start(&gateway, "lobby"));
    host.does(ada, "login depart connect arrive:hub load");
    wait_until("the load is done", || host.does(ada, "loaded") == "true");

    host.fails(ada, "earn earn quit enter", "Connect again");
    assert_eq!(host.does(ada, "login"), "2");
}

#[needs(java, postgres)]
#[test]
fn a_quick_reconnect_sees_the_last_save() {
    let gateway = Gateway::start();
    let (ada, mut host) = (gateway.add_player(0), Host::start(&gateway, "lobby"));
    host.does(ada, "login");
    for coins in 1..=10 {
        assert_eq!(host.does(ada, "earn quit login"), coins.to_string());
    }
    assert_eq!(host.does(ada, "dismissed"), "no");
}

#[needs(java, postgres)]
#[test]
fn a_player_whom_another_server_has_is_told_which() {
    let gateway = Gateway::with_lease(SHORT_LEASE);
    let (ada, mut lobby) = (gateway.add_player(0), Host::start(&gateway, "Lobby & Café"));
    let mut others = [EARLY, LATER].map(|build| Host::of_build(build, &gateway, build));
    lobby.does(ada, "login");
    for other in &mut others {
        other.begins(ada, "login");
    }
    for other in &others {
        let told = other.answer().unwrap_err();
        assert!(told.contains("refused: You are still online on Lobby & Café."), "{told}");
    }
    assert_eq!(lobby.does(ada, "dismissed"), "no");
}

#[needs(java, postgres)]
#[test]
fn a_connection_that_drops_during_the_load_leaves_no_claim() {
    let gateway = Gateway::start();
    let (ada, mut host) = (gateway.add_player(0), Host::start(&gateway, "lobby"));
    host.does(ada, "connect load");
    wait_until("she is taken", || gateway.owner(ada).is_some());
    host.does(ada, "drop");
    gateway.await_release(ada);

    host.does(ada, "connect load drop copy");
    gateway.await_release(ada);
    assert_eq!(host.does(ada, "login"), "0");
}

#[needs(java, postgres)]
#[test]
fn a_player_whom_the_game_cannot_decode_is_refused_and_left_as_they_were() {
    let gateway = Gateway::start();
    let (ada, mut host) = (gateway.add_player(0), Host::start(&gateway, "lobby"));
    let mut newer = gateway.stored(ada).unwrap();
    newer.set_at("Components.Player.Version", 99).unwrap();
    gateway.with_storage(async |it| it.save(ada, newer.clone()).await);

    host.fails(ada, "login", "Your saved data cannot be read");
    assert!(host.log().contains("newer than this build"));
    gateway.await_release(ada);
    assert_eq!(gateway.stored(ada), Some(newer));
}

#[needs(java, postgres)]
#[test]
fn a_change_waits_until_the_player_leaves_and_the_command_says_so_at_once() {
    let gateway = Gateway::start();
    let (ada, mut host) = (gateway.add_player(0), Host::start(&gateway, "lobby"));
    host.does(ada, "login earn");

    let said = gateway.wayhold("set Player0 Purse.Coins 100 --id reward --wait 1");
    assert!(said.contains(" as reward: "), "{said}");
    host.does(ada, "save confirm");
    assert_eq!(gateway.coins(ada), 1);

    host.does(ada, "quit");
    wait_until("the change is applied", || gateway.coins(ada) == 100);
    assert_eq!(host.does(ada, "login earn quit login"), "101");

    gateway.wayhold("remove Player0 --wait 1");
    assert_eq!(host.does(ada, "quit login"), "0");
}
