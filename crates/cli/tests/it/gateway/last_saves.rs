//! However a player leaves, their last save is stored before they are let go, and no other entity's is taken for it.

use std::thread::sleep;
use std::time::Duration;

use nix::sys::signal::Signal;
use wayhold_needs::needs;

use super::a_moment;
use super::host::{EARLY, Host, LATER, SERVER};
use super::process::{Gateway, signal};

#[needs(java, postgres)]
#[test]
fn kicks_and_second_logins_lose_no_last_save_beside_a_slow_plugin() {
    let gateway = Gateway::start();
    for (index, build) in [(0, EARLY), (1, LATER)] {
        let (ada, mut host) = (gateway.add_player(index), Host::of_build(build, &gateway, build));
        host.does(ada, "slow-plugin:20 login");
        for round in 1..=200 {
            let steps = if round % 2 == 0 { "earn login" } else { "earn kick await-unlisting login" };
            assert_eq!(host.does(ada, steps), round.to_string(), "{steps}");
        }
        assert!(gateway.refused(ada).is_empty());
    }
}

#[needs(java, postgres)]
#[test]
fn a_late_removal_of_the_first_connection_costs_the_second_nothing() {
    let gateway = Gateway::start();
    let (ada, mut host) = (gateway.add_player(0), Host::start(&gateway, "lobby"));
    // That removal unlists the second connection, which plays on.
    assert_eq!(host.does(ada, "login earn linger login"), "1");
    host.does(ada, "stop-lingering earn");
    a_moment();
    assert_eq!(host.does(ada, "dismissed"), "no");
    host.does(ada, "shutdown");
    assert_eq!((gateway.coins(ada), gateway.refused(ada)), (2, vec![]));
}

#[needs(java, postgres)]
#[test]
fn a_player_who_gets_no_last_save_is_let_go_too() {
    let gateway = Gateway::start();
    let (ada, mut host) = (gateway.add_player(0), Host::start(&gateway, "lobby"));

    // Between worlds.
    host.does(ada, "login earn depart quit");
    gateway.await_release(ada);
    // In a world that saves nobody.
    host.does(ada, "login earn go:lounge earn quit");
    gateway.await_release(ada);
    assert_eq!((gateway.coins(ada), gateway.refused(ada)), (2, vec![]));
}

#[needs(java, postgres)]
#[test]
fn a_ghost_saves_nothing_whether_its_player_is_away_or_playing() {
    let gateway = Gateway::start();
    for (index, build) in [(0, EARLY), (1, LATER)] {
        let [ada, bob] = [index, index + 2].map(|index| gateway.add_player(index));
        let mut host = Host::of_build(build, &gateway, build);
        host.does(SERVER, "stall:hub");
        for player in [ada, bob] {
            host.does(player, "login earn depart confirm answer:hub leave await-unlisting");
        }
        host.does(SERVER, "resume:hub");
        gateway.await_release(bob);
        let bobs_history = gateway.history(bob);

        host.does(ada, "login earn earn save confirm timer:hub");
        a_moment();
        assert_eq!(gateway.coins(ada), 3);

        // The world saves its ghosts once more when it stops.
        host.does(ada, "earn shutdown");
        assert_eq!((gateway.coins(ada), gateway.refused(ada)), (4, vec![]));
        assert_eq!(gateway.history(bob), bobs_history);
    }
}

#[needs(java, postgres)]
#[test]
fn a_change_that_no_timed_save_has_seen_is_in_the_last_one() {
    let gateway = Gateway::start();
    let (ada, mut host) = (gateway.add_player(0), Host::start(&gateway, "lobby"));
    host.does(ada, "login earn timer:default reward timer:default confirm");
    assert_eq!(gateway.coins(ada), 1);
    assert_eq!(host.does(ada, "quit login"), "2");
}

/// The game's 5 seconds are real time, so this takes as long. `WAYHOLD_LONG_STALL=1` also outlasts the plugin's 30.
#[needs(java, postgres)]
#[test]
fn the_last_save_of_a_stalled_world_is_waited_for() {
    let gateway = Gateway::start();
    let ([ada, bob, eve], mut host) = ([0, 1, 2].map(|it| gateway.add_player(it)), Host::start(&gateway, "lobby"));
    host.does(bob, "login go:hub earn");
    host.does(eve, "login go:hub earn");
    host.does(ada, "login earn stall:default stall:hub");
    for player in [ada, bob, eve] {
        host.does(player, "leave");
    }
    host.does(ada, "await-unlisting connect load");
    a_moment();
    assert_eq!(host.does(ada, "loaded"), "false");
    assert_eq!(host.does(ada, "resume:default enter coins"), "1");

    if std::env::var_os("WAYHOLD_LONG_STALL").is_some() {
        sleep(Duration::from_secs(20));
        gateway.await_release(bob);
        gateway.await_release(eve);
        gateway.wayhold(&format!("set {eve} Purse.Coins 50"));
        host.does(bob, "resume:hub await-removal confirm");
        host.fails(eve, "confirm", "kept in history");
        assert_eq!((gateway.coins(bob), gateway.coins(eve), gateway.refused(eve)), (1, 50, vec![1]));
    }
}

#[needs(java, postgres)]
#[test]
fn sigterm_stores_everybody_who_is_online() {
    let gateway = Gateway::start();
    for (first, build) in [(0, EARLY), (20, LATER)] {
        let players: Vec<_> = (first..first + 20).map(|index| gateway.add_player(index)).collect();
        let mut host = Host::of_build(build, &gateway, build);
        for player in &players {
            host.does(*player, "slow-plugin:20 login earn");
        }
        signal(&host.process, Signal::SIGTERM);
        host.await_exit();
        for player in players {
            assert_eq!((gateway.coins(player), gateway.owner(player)), (1, None));
        }
    }
}
