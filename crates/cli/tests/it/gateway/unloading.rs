//! `plugin unload`, `reload` and `load` on a running server.

use std::fs;

use wayhold_needs::needs;
use wayhold_testbed::sample;

use super::host::{EARLY, Host, JAR, LATER, SERVER};
use super::process::{Gateway, with_coins};
use crate::binary::wait_until;

#[needs(java, postgres)]
#[test]
fn an_unload_stores_everybody_and_lets_nobody_in_until_the_plugin_is_back() {
    let gateway = Gateway::start();
    for (index, build) in [(0, EARLY), (1, LATER)] {
        let (ada, mut host) = (gateway.add_player(index), Host::of_build(build, &gateway, build));
        host.does(ada, "slow-plugin:20 login earn unload await-dismissal");
        gateway.await_release(ada);
        assert_eq!((gateway.coins(ada), gateway.refused(ada)), (1, vec![]));
        wait_until("the server has left the gateway", || gateway.wayhold("servers --json").trim() == "[]");

        host.fails(ada, "login", "refused");
        assert!(host.log().contains("plugin load Wayhold:Storage"));
        host.does(SERVER, "load-plugin");
        assert_eq!(host.awaits_login(ada), "1");
        host.does(SERVER, "shutdown");
    }
}

#[needs(java, postgres)]
#[test]
fn after_each_reload_nothing_is_lost_and_anybody_can_log_in() {
    let gateway = Gateway::start();
    for (first, build) in [(0, EARLY), (10, LATER)] {
        let (ada, mut host) = (gateway.add_player(first), Host::of_build(build, &gateway, build));
        host.does(ada, "slow-plugin:20 login");
        for (round, steps) in [(1, "earn reload"), (2, "earn reload reload reload"), (3, "earn reload")] {
            host.does(ada, steps);
            assert_eq!(host.awaits_login(ada), round.to_string());

            let newcomer = sample::uuid(first + round);
            fs::write(host.file_of(newcomer), with_coins(sample::player(first + round), 7).to_json()).unwrap();
            assert_eq!(host.does(newcomer, "login"), "7", "the server's own files are still found");
        }
        host.does(ada, "earn reload shutdown");
        assert_eq!((gateway.coins(ada), gateway.refused(ada)), (4, vec![]));
    }
}

#[needs(java, postgres)]
#[test]
fn a_plugin_that_is_loaded_under_players_takes_them_with_their_last_save() {
    let gateway = Gateway::start();
    let (ada, mut host) = (sample::uuid(0), Host::launch(LATER, &[]));
    host.configure(format!("gateway={}\ntoken={}", gateway.address, gateway.plugin_token()));
    fs::rename(host.path(JAR), host.path("later.jar")).unwrap();
    host.does(ada, "start slow-plugin:20 login earn");

    fs::rename(host.path("later.jar"), host.path(JAR)).unwrap();
    host.does(ada, "load-plugin await-dismissal");
    assert_eq!(host.awaits_login(ada), "1");
    assert_eq!(gateway.owner(ada).as_deref(), Some("stock"));
}
