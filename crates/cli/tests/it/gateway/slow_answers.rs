//! Teleports of a client that takes its time to answer them.

use uuid::Uuid;
use wayhold_needs::needs;

use super::host::{EARLY, Host, LATER, SERVER};
use super::process::Gateway;

/// Two teleports in a row, of which the second changes worlds.
fn teleport_twice(gateway: &Gateway, host: &mut Host, answer_millis: u32) -> Uuid {
    let ada = gateway.add_player(0);
    host.await_commands();
    host.does(ada, &format!("name:Player0 login go:default slow-client:{answer_millis}"));
    gateway.wayhold("tp Player0 2 64 2");
    gateway.wayhold("tp Player0 3 64 3 --world hub");
    ada
}

#[needs(java, postgres)]
#[test]
fn a_change_of_worlds_waits_for_the_answer_to_an_earlier_teleport() {
    for build in [EARLY, LATER] {
        let gateway = Gateway::start();
        let mut host = Host::of_build(build, &gateway, "lobby");
        let ada = teleport_twice(&gateway, &mut host, 2000);
        assert_eq!((&*host.does(ada, "dismissed"), &*host.place_of(ada)), ("no", "hub 3 64 3"), "{build}");
    }
}

#[needs(java, postgres)]
#[test]
fn a_build_that_shows_no_unanswered_teleports_still_teleports() {
    let gateway = Gateway::start();
    let mut host = Host::launch(EARLY, &[]);
    host.does(SERVER, "hide:PendingTeleport");
    let mut host = host.started(&gateway, "lobby");
    let ada = teleport_twice(&gateway, &mut host, 0);
    assert_eq!(host.place_of(ada), "hub 3 64 3");
}
