//! The gateway, its database or a server goes away.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use nix::sys::signal::Signal;
use wayhold::Document;
use wayhold_needs::needs;
use wayhold_testbed::files_in;
use wayhold_testbed::services::{Engine, Server};

use super::a_moment;
use super::host::{DATA_FOLDER, EARLY, Host, LATER, SERVER};
use super::process::{Gateway, signal};
use crate::binary::wait_until;

/// In seconds. A busy machine must still be able to keep it.
pub const SHORT_LEASE: u64 = 4;

#[needs(java, postgres)]
#[test]
fn a_restart_of_the_gateway_drops_nobody_and_only_the_newest_saves_are_kept_meanwhile() {
    let mut gateway = Gateway::start();
    let (ada, mut host) = (gateway.add_player(0), Host::start(&gateway, "lobby"));
    host.does(ada, "login");
    for (ending, coins) in [(Signal::SIGTERM, 50), (Signal::SIGKILL, 100)] {
        assert_eq!(gateway.end_with(ending), ending == Signal::SIGTERM);
        assert_eq!(gateway.owner(ada).as_deref(), Some("lobby"));
        let revisions = gateway.history(ada).len();
        host.does(ada, &["earn save"; 50].join(" "));
        assert_eq!(host.does(ada, "saved"), "false");

        gateway.revive();
        assert_eq!(host.does(ada, "confirm dismissed"), "no");
        assert_eq!(gateway.coins(ada), coins);
        assert!(gateway.history(ada).len() <= revisions + 2, "the one that was on its way, and the newest");
    }
}

#[needs(java, postgres)]
#[test]
fn in_a_long_outage_players_are_disconnected_and_their_saves_stored_afterwards() {
    let mut gateway = Gateway::with_lease(SHORT_LEASE);
    let mut hosts = [(0, EARLY), (1, LATER)].map(|(index, build)| {
        let (player, mut host) = (gateway.add_player(index), Host::of_build(build, &gateway, build));
        host.does(player, "login earn");
        (player, host)
    });
    gateway.kill();
    for (player, host) in &mut hosts {
        assert!(host.does(*player, "await-dismissal").contains("cannot reach its player storage"));
        host.fails(*player, "quit login", "refused: This server cannot reach");
        gateway.await_release(*player);
    }
    gateway.revive();
    for (player, host) in &mut hosts {
        host.does(*player, "confirm");
        assert_eq!(host.awaits_login(*player), "1");
    }
}

#[needs(java, postgres)]
#[test]
fn saves_outlast_a_crash_of_the_database() {
    let database = Server::start(Engine::Postgres);
    let gateway = Gateway::on(database.new_database().url(), 45);
    let (ada, mut host) = (gateway.add_player(0), Host::start(&gateway, "lobby"));
    host.does(ada, "login earn save confirm");
    database.kill();
    host.does(ada, "earn save earn quit");
    a_moment();
    assert_eq!(host.does(ada, "saved"), "false");

    database.restart();
    host.does(ada, "confirm");
    assert_eq!(host.awaits_login(ada), "3");
}

#[needs(java, postgres)]
#[test]
fn a_server_that_wakes_after_its_lease_cannot_overwrite_the_next_one() {
    let gateway = Gateway::with_lease(SHORT_LEASE);
    let (mut arena, mut lobby) = (Host::start(&gateway, "arena"), Host::start(&gateway, "lobby"));
    let [ada, bob] = [0, 1].map(|index| gateway.add_player(index));
    lobby.does(ada, "login earn save confirm");
    lobby.does(bob, "login");
    [ada, bob].into_iter().for_each(|player| _ = gateway.wayhold(&format!("set {player} Purse.Gems 5")));
    // Only now, since the gateway has the game save a player every second while a change waits for them.
    lobby.does(ada, "earn earn earn");
    signal(&lobby.process, Signal::SIGSTOP);

    assert_eq!(arena.does(ada, "login"), "1");
    arena.does(ada, "earn save confirm");
    let has_gems = |player| gateway.stored(player).unwrap().at("Components.Purse.Gems").is_some();
    assert!(has_gems(ada), "what waited for her is applied at her next login");
    wait_until("it is applied for him, too", || has_gems(bob));

    signal(&lobby.process, Signal::SIGCONT);
    lobby.does(ada, "await-dismissal");
    lobby.fails(ada, "quit confirm", "another session has taken them over");
    assert_eq!((gateway.coins(ada), gateway.refused(ada)), (2, vec![4]));
    assert_eq!(gateway.owner(ada).as_deref(), Some("arena"));
    wait_until("the lobby takes players again", || lobby.tries(gateway.add_player(2), "login").is_ok());
}

#[needs(java, postgres)]
#[test]
fn shutdown_blocks_until_the_last_saves_are_stored_and_keeps_copies_meanwhile() {
    let mut gateway = Gateway::start();
    let (ada, mut host) = (gateway.add_player(0), Host::start(&gateway, "lobby"));
    host.does(ada, "login earn");
    gateway.kill();
    host.begins(ada, "quit shutdown");
    let copies = host.folder.path().join(DATA_FOLDER).join("unsaved");
    wait_until("it says what it waits for", || host.log().contains("Waiting for the gateway"));
    assert!(!host.has_answered());
    let copy = files_in(&copies).into_values().next().unwrap();

    gateway.revive();
    host.answer().unwrap();
    assert_eq!((gateway.coins(ada), gateway.owner(ada)), (1, None));
    let mut stored = gateway.stored(ada).unwrap();
    assert_eq!(stored.remove_at("Components.Wayhold_Servers").unwrap().at("Current").unwrap(), &"lobby".into());
    let mut copy = Document::parse(copy).unwrap();
    copy.remove_at("Components.Wayhold_Servers");
    assert_eq!(stored.to_json(), copy.to_json());
    assert!(!copies.exists());
}

#[needs(java, postgres)]
#[test]
fn a_server_that_was_killed_while_it_waited_sends_its_last_saves_at_the_next_start() {
    let mut gateway = Gateway::start();
    let ([ada, bob, eve], mut host) = ([0, 1, 2].map(|it| gateway.add_player(it)), Host::start(&gateway, "lobby"));
    for player in [ada, bob, eve] {
        host.does(player, "login earn");
    }
    gateway.kill();
    host.begins(SERVER, "shutdown");
    wait_until("it has made copies", || host.log().contains("Waiting for the gateway"));
    host.kill();

    gateway.revive();
    gateway.with_storage(async |it| {
        let run = it.resume_run(it.servers().await?[0].run, "lobby").await?;
        run.resume(eve, run.fence_of(eve).await?.unwrap()).await?.leave(None).await
    });
    gateway.wayhold(&format!("set {eve} Purse.Coins 50"));
    host.restart();
    assert_eq!(host.does(ada, "login"), "1");
    wait_until("every copy is sent", || files_in(&host.path(DATA_FOLDER).join("unsaved")).is_empty());
    assert_eq!((gateway.coins(bob), gateway.owner(bob)), (1, None));
    assert_eq!((gateway.coins(eve), gateway.refused(eve)), (50, vec![1]), "somebody has had her since");
}

/// A proxy that passes everything on, except that its first answer with a player in it stops after a few hundred bytes.
fn proxy_that_stalls_once(gateway: &Gateway) -> String {
    static HAS_STALLED: AtomicBool = AtomicBool::new(false);
    let (listener, target) = (TcpListener::bind("127.0.0.1:0").unwrap(), gateway.address.clone());
    let address = listener.local_addr().unwrap().to_string();
    thread::spawn(move || {
        for mut client in listener.incoming().map(Result::unwrap) {
            let Ok(mut server) = TcpStream::connect(&target) else { return };
            let (mut requests, mut onward) = (client.try_clone().unwrap(), server.try_clone().unwrap());
            thread::spawn(move || std::io::copy(&mut requests, &mut onward));
            thread::spawn(move || {
                let mut buffer = [0; 4096];
                while let Ok(length @ 1..) = server.read(&mut buffer) {
                    if length == buffer.len() && !HAS_STALLED.swap(true, Ordering::SeqCst) {
                        return client.write_all(&buffer[..1000]);
                    }
                    client.write_all(&buffer[..length])?;
                }
                Ok(())
            });
        }
    });
    address
}

/// The plugin gives a request 15 seconds of real time, so this takes as long.
#[needs(java, postgres)]
#[test]
fn an_answer_that_stops_half_way_blocks_neither_the_player_nor_the_shutdown() {
    let gateway = Gateway::start();
    let (ada, mut host) = (gateway.add_player(0), Host::launch(EARLY, &[]));
    host.configure(format!("gateway={}\ntoken={}", proxy_that_stalls_once(&gateway), gateway.plugin_token()));
    host.does(SERVER, "start");

    host.fails(ada, "copy", "no whole answer in 15 seconds");
    host.does(ada, "login earn shutdown");
    assert_eq!(gateway.coins(ada), 1);
}

#[needs(java, postgres)]
#[test]
fn saves_wait_for_a_new_token_and_go_through_once_the_settings_have_it() {
    const NEW_TOKEN: &str = "replaced-by-the-operator";
    let mut gateway = Gateway::start();
    let (ada, mut host) = (gateway.add_player(0), Host::start(&gateway, "lobby"));
    host.does(ada, "login");
    gateway.kill();
    host.does(ada, "earn quit");
    wait_until("it says that the gateway is away", || host.log().contains("cannot be reached"));
    gateway.revive_with(&[("WAYHOLD_PLUGIN_TOKEN", NEW_TOKEN)]);
    wait_until("it says what is wrong now", || host.log().contains("does not accept this token"));
    assert_eq!(host.does(ada, "saved"), "false");

    host.configure(format!("gateway={}", gateway.plugin_link));
    host.does(ada, "reload");
    assert_eq!(host.awaits_login(ada), "1");
}
