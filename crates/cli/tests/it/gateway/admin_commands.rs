//! What an operator does and sees of a stock server: below `/wayhold`, on the command line, and in the console.

use serde_json::Value;
use uuid::Uuid;
use wayhold_needs::needs;

use super::host::{Host, SERVER};
use super::process::Gateway;
use crate::binary::wait_until;

/// Ada stands at 1 64 1 in the lobby's default world.
fn lobby(gateway: &Gateway) -> (Uuid, Host) {
    let ada = gateway.add_player(0);
    let mut host = Host::start(gateway, "lobby");
    host.await_commands();
    host.does(ada, "name:Player0 login go:default move:1,64,1");
    (ada, host)
}

fn get(gateway: &Gateway, path: &str) -> String {
    let request = ureq::get(format!("http://{}{path}", gateway.address)).config().proxy(None).build();
    let request = request.header("authorization", format!("Bearer {}", gateway.operator_token));
    request.call().unwrap().body_mut().read_to_string().unwrap()
}

#[needs(java, postgres)]
#[test]
fn the_games_console_runs_the_command_lines_own_commands() {
    let gateway = Gateway::start();
    let (ada, mut host) = lobby(&gateway);
    let mut console = |line: &str, reply: &str| {
        host.does(SERVER, &format!("console wayhold {line}"));
        host.awaits_log(reply);
    };
    console("status", "Other servers send players to lobby.example, port 5520.");
    console("tp Player0 -7 64 9 world=hub", "through server lobby");
    console("give Player0 Test_Gem 5 --durability 0", "Test_Gem");
    console("history Player0", "by the console of lobby");
    console("check", "1 player checked");
    console("inbox Player0", "nothing is waiting");
    console("restore --help", "Usage: /wayhold restore");
    console("restore Player0 at=1 yes=yes dry-run=yes", "Player0: ");
    console("tell Player0 Say at=1h, it's fine", "Player0: told");
    console("drain lobby stay=yes", "lobby takes no players");
    console("status", "It is drained");
    assert_eq!((&*host.place_of(ada), &*host.does(ada, "count:Test_Gem")), ("hub -7 64 9", "5"));
    host.hears(ada, "Say at=1h");

    let bo = gateway.add_player(1);
    host.fails(bo, "login", "This server is closed for now.");
    assert!(gateway.wayhold("servers").contains("drained"));
    gateway.wayhold("drain lobby --lift");
    host.awaits_login(bo);
}

#[needs(java, postgres)]
#[test]
fn each_admin_command_needs_its_own_permission_and_reaches_no_file_and_no_erase() {
    let gateway = Gateway::start();
    let (ada, mut host) = lobby(&gateway);
    host.does(ada, "grant:wayhold.command.* grant:wayhold.admin.history");
    host.types(ada, "/wayhold give Player0 Test_Gem", "You lack the permission wayhold.admin.give.");
    host.types(ada, "/wayhold history Player0", "REVISION");

    host.does(ada, "grant:*");
    for (line, reply) in [
        ("erase Player0", "There is no command /erase."),
        ("export copies", "There is no command /export."),
        ("history Player0 --dir elsewhere", "unexpected argument '--dir'"),
        ("history Player0 --storage sqlite:other.db", "unexpected argument '--storage'"),
        ("give Player0 Test_Gem --wait 9999", "`wait` cannot be used from here"),
        ("restore --all at=2026-01-01", "`all` cannot be used from here"),
        ("history Nobody", "error: no player is named Nobody"),
    ] {
        host.types(ada, &format!("/wayhold {line}"), reply);
    }
    host.types(ada, "/wayhold give Player0 Test_Gem durability=0", "Test_Gem");
    assert!(gateway.history(ada).iter().any(|revision| revision.author == "Player0 on lobby"));
}

#[needs(java, postgres)]
#[test]
fn a_gateway_can_be_told_to_offer_no_admin_commands() {
    let mut gateway = Gateway::start();
    gateway.kill();
    gateway.options += " --no-admin-commands";
    gateway.revive();
    let (_, mut host) = lobby(&gateway);
    host.does(SERVER, "console wayhold history Player0");
    host.awaits_log("There is no command /history.");
}

#[needs(java, postgres)]
#[test]
fn a_raw_edit_kicks_the_player_if_it_is_asked_to() {
    let gateway = Gateway::start();
    let (ada, mut host) = lobby(&gateway);
    let editing = gateway.begins("set Player0 Purse.Coins 100 --kick=Repairs");
    assert_eq!(host.does(ada, "await-dismissal"), "Repairs");
    assert!(editing.wait_with_output().unwrap().status.success());
    assert_eq!(gateway.coins(ada), 100);
}

#[needs(java, postgres)]
#[test]
fn the_api_and_the_metrics_show_players_where_they_are_and_not_where_they_were_saved() {
    let gateway = Gateway::start();
    let (ada, mut host) = lobby(&gateway);
    let json = |path: &str| serde_json::from_str::<Value>(&get(&gateway, path)).unwrap();
    gateway.wayhold("tell Player0 The first save is done.");
    host.does(ada, "move:33,64,1");
    wait_until("the list has moved them", || json("/api/players?online=true")["players"][0]["position"]["x"] == 33.0);
    assert_eq!(json("/api/players/Player0")["position"]["x"], 33.0);
    assert_ne!(gateway.stored(ada).unwrap().at("Components.Transform.Position.X").unwrap().as_f64(), Some(33.0));

    assert!(json("/api/worlds").as_array().unwrap().iter().any(|world| world["name"] == "lounge"));
    assert!(json("/api/servers")[0]["info"]["abilities"].as_array().unwrap().contains(&"teleport".into()));
    let metrics = get(&gateway, "/metrics");
    for line in ["wayhold_players 1", "wayhold_worlds 3", "wayhold_server_drained{server=\"lobby\"} 0"] {
        assert!(metrics.lines().any(|other| other == line), "{line}: {metrics}");
    }
}
