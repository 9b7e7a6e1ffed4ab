//! Players' commands on stock servers.

use uuid::Uuid;
use wayhold_needs::needs;

use super::host::{DATA_FOLDER, EARLY, Host, LATER, SERVER};
use super::own_files::own_file;
use super::own_gateway::with_only_the_jar;
use super::process::Gateway;
use crate::binary::wait_until;

const FOR_PLAYERS: &str = "grant:wayhold.command.* grant:hytale.command.*";

impl Host {
    /// Waits until the player is told something with `text` in it, and gives all of that line.
    #[track_caller]
    pub fn hears(&mut self, player: Uuid, text: &str) -> String {
        self.does(player, &format!("await-told:{}", text.replace(' ', "+")))
    }

    /// Types a command, and waits for a reply with `text` in it.
    #[track_caller]
    pub fn types(&mut self, player: Uuid, line: &str, text: &str) -> String {
        self.does(player, &format!("type {line}"));
        self.hears(player, text)
    }

    #[track_caller]
    pub fn awaits_log(&self, text: &str) {
        wait_until(text, || self.log().contains(text));
    }

    /// Returns once the gateway has had the plugin register its commands, which comes before any answer to the console.
    pub fn await_commands(&mut self) {
        wait_until("the gateway knows which names are taken", || {
            self.does(SERVER, "console wayhold status");
            self.log().contains("The game or another plugin keeps")
        });
    }

    fn set_commands(&self, settings: &str) {
        self.write(&format!("{DATA_FOLDER}/commands.json"), settings);
    }

    /// Takes in a player whom `from` is sending here.
    fn receives(&mut self, player: Uuid, from: &mut Host) {
        let referral = from.tries(player, "await-referral").unwrap_or_else(|_| panic!("{}", from.does(player, "told")));
        self.does(player, &format!("bring:{} login {FOR_PLAYERS}", referral.rsplit(' ').next().unwrap()));
    }
}

/// A started server with these settings for its commands.
fn server(build: &'static str, gateway: &Gateway, name: &str, settings: &str) -> Host {
    let host = Host::launch(build, &[]);
    host.set_commands(settings);
    let mut host = host.started(gateway, name);
    host.await_commands();
    host
}

/// Logs in a player, who stands at `place` in the default world and may use every player's command.
fn enter(host: &mut Host, gateway: &Gateway, index: u64, place: &str) -> Uuid {
    let player = gateway.add_player(index);
    host.does(player, &format!("name:Player{index} login {FOR_PLAYERS} go:default move:{place}"));
    player
}

#[needs(java, postgres)]
#[test]
fn homes_warps_and_back_lead_from_one_stock_server_to_another() {
    let gateway = Gateway::start();
    let (mut lobby, mut arena) = (server(EARLY, &gateway, "lobby", ""), server(LATER, &gateway, "arena", ""));
    let ada = enter(&mut lobby, &gateway, 0, "1,64,1");
    lobby.types(ada, "/sethome", "Home home is set.");
    lobby.does(ada, "move:5,64,5");
    lobby.types(ada, "/wayhold warp set gate", "Warp gate is set.");
    lobby.does(ada, "type /wayhold server ARENA");
    arena.receives(ada, &mut lobby);

    arena.does(ada, "move:7,64,7");
    arena.types(ada, "/homes", "home (1.0 64.0 1.0 in default on lobby)");
    arena.does(ada, "type /home");
    lobby.receives(ada, &mut arena);
    assert_eq!(lobby.place_of(ada), "default 1 64 1");

    lobby.does(ada, "type /back");
    arena.receives(ada, &mut lobby);
    assert_eq!(arena.place_of(ada), "default 7 64 7");
    arena.does(ada, "type /wayhold warp gate");
    lobby.receives(ada, &mut arena);
    assert_eq!(lobby.place_of(ada), "default 5 64 5");
}

#[needs(java, postgres)]
#[test]
fn a_request_crosses_stock_servers_and_ends_when_its_asker_logs_out() {
    let gateway = Gateway::start();
    let (mut lobby, mut arena) = (server(EARLY, &gateway, "lobby", ""), server(LATER, &gateway, "arena", ""));
    let (ada, bo) = (enter(&mut lobby, &gateway, 0, "1,64,1"), enter(&mut arena, &gateway, 1, "9,64,9"));
    lobby.types(ada, "/tpa player1", "60 seconds to answer");
    arena.hears(bo, "Player0 asks to come to you.");
    arena.does(bo, "move:12,64,12");
    arena.types(bo, "/tpaccept", "You accepted");
    arena.receives(ada, &mut lobby);
    assert_eq!(arena.place_of(ada), "default 12 64 12");

    arena.types(ada, "/tpahere player1", "60 seconds to answer");
    arena.does(ada, "quit");
    gateway.await_release(ada);
    arena.types(bo, "/tpaccept", "You have no such request.");
}

#[needs(java, postgres)]
#[test]
fn permissions_are_the_games_and_a_warm_up_ends_with_damage() {
    let gateway = Gateway::start();
    let mut host = server(LATER, &gateway, "lobby", r#"{"WarmUpSeconds": 30, "CoolDownSeconds": 600}"#);
    let ada = enter(&mut host, &gateway, 0, "1,64,1");
    host.does(ada, "revoke:wayhold.command.*");
    host.types(ada, "/sethome", "You lack the permission wayhold.command.home.");
    host.does(ada, FOR_PLAYERS);
    host.types(ada, "/sethome", "is set");
    host.types(ada, "/wayhold op Player0", "There is no command /op. Try /wayhold help.");

    host.does(ada, "move:5,64,5");
    host.types(ada, "/homes", "Your homes");
    host.types(ada, "/home", "Stand still for 30 seconds.");
    wait_until("damage ends the warm-up", || host.does(ada, "hurt told").contains("Not teleported: it was cancelled"));
    host.does(ada, "grant:wayhold.teleport.instant");
    host.types(ada, "/home", "Teleported Player0 to 1 64 1 in default.");
    host.types(ada, "/rtp", "Teleported Player0");
}

#[needs(java, postgres)]
#[test]
fn a_taken_name_is_replaced_only_when_the_settings_say_so() {
    let gateway = Gateway::start();
    let mut host = Host::launch(EARLY, &[]);
    host.does(SERVER, "take-command:sethome");
    let mut host = host.started(&gateway, "lobby");
    host.await_commands();
    let ada = enter(&mut host, &gateway, 0, "1,64,1");
    host.types(ada, "/sethome", "The game runs /sethome");
    host.types(ada, "/warp list", "The game runs /warp");
    host.types(ada, "/homes", "Make one with /wayhold sethome.");

    host.write("universe/warps.json", r#"{"Warps": [{"Id": "Pit", "World": "hub", "X": 3, "Y": 64, "Z": 3}]}"#);
    host.set_commands(r#"{"Replace": ["warp"], "Names": {"sethome": "hier"}}"#);
    host.awaits_log("commands.json is in use.");
    host.await_commands();
    wait_until("the name is Wayhold's", || {
        host.does(ada, "type /warp list");
        host.does(ada, "await-told").contains("Pit (hub)")
    });
    host.types(ada, "/warp pit", "Teleported Player0 to 3 64 3 in hub.");
    host.types(ada, "/warp remove pit", "one of the game's own warps");
    host.types(ada, "/hier", "Home home is set.");
    host.types(ada, "/sethome", "The game runs /sethome");
    assert!(gateway.wayhold("tp Player0 --warp pit --dry-run").starts_with("Player0: "));
}

#[needs(java, postgres)]
#[test]
fn settings_that_cannot_be_read_are_named_in_the_log_and_leave_the_last_good_ones() {
    let gateway = Gateway::start();
    let settings = "\u{feff}{\r\n\"texts\": {\"wayhold.homes.none\": \"Kein Zuhause.\"},\r\n}\r\n";
    let mut host = server(EARLY, &gateway, "lobby", settings);
    let ada = enter(&mut host, &gateway, 0, "1,64,1");
    host.types(ada, "/homes", "Kein Zuhause.");

    host.set_commands(r#"{"Texts": {"wayhold.homes.none": "{who}"}}"#);
    host.awaits_log("commands.json is not used until this is mended: Texts.wayhold.homes.none: there is no parameter");
    host.types(ada, "/homes", "Kein Zuhause.");
}

#[needs(java)]
#[test]
fn a_server_with_its_own_gateway_has_homes_and_warps_that_name_no_server() {
    let mut host = with_only_the_jar(LATER);
    let ada = own_file(&host, 0, "json", 7);
    host.does(SERVER, "start");
    host.await_commands();
    host.does(ada, &format!("login {FOR_PLAYERS} go:hub move:1,64,1"));
    host.types(ada, "/sethome", "is set");
    host.does(ada, "move:4,64,4");
    host.types(ada, "/wayhold warp set gate", "is set");
    host.types(ada, "/home", "to 1 64 1 in hub.");
    host.types(ada, "/wayhold warp gate", "to 4 64 4 in hub.");
    host.types(ada, "/wayhold server", "shares its storage with no other");
    host.does(SERVER, "shutdown");
}
