//! A server's own files: taken from at first, kept fresh afterwards, and looked at again when the plugin returns.

use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use uuid::Uuid;
use wayhold::Document;
use wayhold_needs::needs;
use wayhold_testbed::{files_in, sample};

use super::a_moment;
use super::host::{DATA_FOLDER, EARLY, Host, LATER, SERVER};
use super::process::{Gateway, coins_in, with_coins};
use crate::binary::{At, wait_until};

pub fn own_file(host: &Host, index: u64, ending: &str, coins: i32) -> Uuid {
    let text = with_coins(sample::player(index), coins).to_json();
    host.write(&format!("universe/players/{}.{ending}", sample::uuid(index)), text);
    sample::uuid(index)
}

pub fn coins_in_file(host: &Host, player: Uuid) -> i64 {
    coins_in(&Document::parse(fs::read(host.file_of(player)).unwrap()).unwrap())
}

fn has_no_file(host: &Host, player: Uuid) -> bool {
    let mut files = fs::read_dir(host.path("universe/players")).unwrap();
    files.all(|file| !file.unwrap().file_name().to_string_lossy().contains(&player.to_string()))
}

#[needs(java, postgres)]
#[test]
fn a_player_is_taken_from_the_servers_own_files_once() {
    let gateway = Gateway::start();
    let mut host = Host::start(&gateway, "lobby");
    let (ada, bob) = (own_file(&host, 0, "json", 7), own_file(&host, 1, "json.bak", 8));
    let (eve, newcomer) = (own_file(&host, 2, "json", 9), sample::uuid(3));

    assert_eq!(host.does(eve, "listed"), "true");
    assert_eq!(host.does(ada, "login"), "7");
    host.does(ada, "earn quit");
    gateway.wayhold(&format!("set {ada} Purse.Coins 20"));
    assert_eq!(host.does(ada, "login"), "20", "storage is ahead of the file");
    assert_eq!(host.does(bob, "copy"), "8");
    assert_eq!(host.does(eve, "remove listed"), "false");
    assert_eq!(host.does(eve, "login"), "0", "the file does not bring a removed player back");
    gateway.wayhold(&format!("erase {bob} --yes"));
    assert_eq!(host.does(bob, "login"), "0", "nor an erased one");
    assert_eq!(host.does(newcomer, "login earn quit login"), "1");
    assert!([ada, bob, eve].into_iter().all(|player| gateway.refused(player).is_empty()));
}

#[needs(java, postgres)]
#[test]
fn a_file_that_the_game_would_start_blank_refuses_the_login() {
    let gateway = Gateway::start();
    let (ada, mut host) = (sample::uuid(0), Host::start(&gateway, "lobby"));
    let text = with_coins(sample::player(0), 7).to_json();
    for damaged in [&[][..], &text[..1000]] {
        fs::write(host.file_of(ada), damaged).unwrap();
        host.fails(ada, "login", "Your saved data cannot be read");
        assert_eq!(gateway.history(ada), []);
    }
    assert!(host.log().contains("`wayhold check`"));
    fs::write(host.file_of(ada), [b"\xEF\xBB\xBF", &text[..]].concat()).unwrap();
    assert_eq!(host.does(ada, "login"), "7", "Wayhold itself reads a byte order mark");
}

#[needs(java, postgres)]
#[test]
fn without_the_plugin_players_get_their_last_save_and_what_they_earn_is_kept() {
    let gateway = Gateway::start();
    for (index, build) in [(0, EARLY), (2, LATER)] {
        let (ada, bob) = (gateway.add_player(index), gateway.add_player(index + 1));
        let mut host = Host::of_build(build, &gateway, build);
        host.does(ada, "login earn save confirm");
        assert_eq!(coins_in_file(&host, ada), 1);
        host.does(ada, "earn quit");
        host.does(bob, "login earn quit confirm");
        let bobs_history = gateway.history(bob);

        host.without_the_plugin(|host| assert_eq!(host.does(ada, "login earn coins"), "3"));
        wait_until("it is noticed before she is back", || gateway.coins(ada) == 3);
        assert!(gateway.history(ada)[0].reason.contains("without the plugin"));
        wait_until("it is logged", || host.log().contains("is now their state"));

        let adas_history = gateway.history(ada);
        host.does(SERVER, "shutdown");
        host.restart();
        assert_eq!([ada, bob].map(|player| host.does(player, "copy")), ["3", "1"]);
        assert_eq!((gateway.history(ada), gateway.history(bob)), (adas_history, bobs_history));
    }
}

#[needs(java, postgres)]
#[test]
fn play_without_the_plugin_goes_into_history_if_storage_has_moved_on() {
    let gateway = Gateway::start();
    let (mut lobby, mut arena) = (Host::start(&gateway, "lobby"), Host::start(&gateway, "arena"));
    let [ada, bob, eve] = [0, 1, 2].map(|index| gateway.add_player(index));
    lobby.does(ada, "login earn quit");
    lobby.does(eve, "login earn quit");
    lobby.without_the_plugin(|lobby| {
        lobby.does(ada, "login earn quit");
        arena.does(ada, "login earn earn earn quit confirm");
        // He has never been on this server, so he starts blank here.
        lobby.does(bob, "login earn earn quit");
        lobby.does(eve, "login earn quit");
        arena.does(eve, "login");
    });
    assert_eq!(lobby.does(ada, "login"), "4");
    assert_eq!(gateway.refused(ada), [2]);
    for (player, coins) in [(bob, 0), (eve, 1)] {
        wait_until("their file is in history", || gateway.refused(player) == [2]);
        assert_eq!(gateway.coins(player), coins);
    }
    let kept = gateway.history(bob).into_iter().map(|info| info.revision).max().unwrap();
    wait_until("it is reported", || lobby.log().contains(&format!("wayhold restore {bob} --at {kept}")));

    lobby.does(SERVER, "shutdown");
    lobby.restart();
    lobby.does(bob, "copy");
    assert_eq!(gateway.refused(bob), [2], "it is reported once");
}

#[needs(java, postgres)]
#[test]
fn an_old_backup_of_the_files_and_lost_notes_roll_nobody_back() {
    let gateway = Gateway::start();
    let (ada, mut host) = (gateway.add_player(0), Host::start(&gateway, "lobby"));
    host.does(ada, "login earn save confirm");
    let backup = fs::read(host.file_of(ada)).unwrap();
    host.does(ada, "earn quit");

    host.without_the_plugin(|host| fs::write(host.file_of(ada), backup).unwrap());
    assert_eq!(host.does(ada, "login"), "2", "history knows that state");
    host.without_the_plugin(|host| {
        own_file(host, 0, "json", 50);
        let last_year = SystemTime::now() - Duration::from_secs(365 * 24 * 3600);
        File::options().write(true).open(host.file_of(ada)).unwrap().set_modified(last_year).unwrap();
    });
    assert_eq!(host.does(ada, "login"), "2", "that state is older than the last save");
    host.does(ada, "quit confirm");
    own_file(&host, 0, "json", 60);
    assert_eq!(host.does(ada, "login"), "2", "nobody can have played without the plugin while it ran");
    host.without_the_plugin(|host| fs::remove_dir_all(host.path(DATA_FOLDER).join("revisions")).unwrap());
    assert_eq!(host.does(ada, "login"), "2");
    assert_eq!(gateway.refused(ada), [60, 50]);
}

#[needs(java, postgres)]
#[test]
fn remove_and_erase_reach_the_servers_own_files_even_while_it_is_stopped() {
    let gateway = Gateway::start();
    let (players, mut host) = ([0, 1, 2, 3].map(|index| gateway.add_player(index)), Host::start(&gateway, "lobby"));
    let ([ada, bob, eve, kim], never_seen) = (players, own_file(&host, 4, "json", 7));
    for player in players {
        host.does(player, "login earn save confirm earn quit");
        gateway.await_release(player);
    }
    gateway.wayhold(&format!("remove {ada}"));
    gateway.wayhold(&format!("erase {bob} --yes"));
    wait_until("their files are gone", || has_no_file(&host, ada) && has_no_file(&host, bob));

    host.without_the_plugin(|host| {
        gateway.wayhold(&format!("erase {eve} --yes"));
        host.does(eve, "login earn quit");
        assert_eq!(host.does(ada, "login earn coins"), "1", "she starts afresh");
    });
    wait_until("her file is gone too", || has_no_file(&host, eve));
    assert_eq!(gateway.history(eve), [], "nothing of an erased player comes back");
    assert_eq!(host.does(ada, "login"), "1");
    assert_eq!((coins_in_file(&host, kim), coins_in_file(&host, never_seen)), (2, 7));
}

#[needs(java, postgres)]
#[test]
fn a_veteran_who_first_joins_a_new_server_has_what_they_had_on_the_old_one() {
    let gateway = Gateway::start();
    let old = Host::launch(EARLY, &[]);
    let veterans: Vec<_> = (0..40).map(|index| own_file(&old, index, "json", 7)).collect();
    let old = old.started(&gateway, "old");
    wait_until("it says that storage has them", || old.log().contains("40 were sent"));
    let mut lobby = Host::start(&gateway, "lobby");
    assert!(veterans.into_iter().all(|player| lobby.does(player, "login") == "7"));

    let at = At(old.folder.path());
    at.fails("erase Player0 --yes", "the files here are only copies");
    let listed = at.command("list").output().unwrap();
    assert!(listed.status.success() && String::from_utf8_lossy(&listed.stderr).contains("only copies"));
}

#[needs(java, postgres)]
#[test]
fn a_save_that_another_storage_has_confirmed_is_kept_in_history() {
    let (right, mistyped) = (Gateway::start(), Gateway::start());
    let ([ada, bob], mut host) = ([0, 1].map(|index| right.add_player(index)), Host::start(&right, "lobby"));
    host.does(ada, "login earn save earn save confirm earn quit");
    host.does(bob, "login earn quit shutdown");

    host.configure(format!("gateway={}", mistyped.plugin_link));
    host.restart();
    // There, her save gets a number that the right storage has used too, and his gets one that it has not.
    host.does(ada, "login earn quit");
    host.does(bob, "login earn save confirm earn save confirm earn quit shutdown");

    host.configure(format!("gateway={}", right.plugin_link));
    host.restart();
    wait_until("his is noticed at once", || right.refused(bob) == [4]);
    assert_eq!((host.does(ada, "login").as_str(), right.refused(ada)), ("3", vec![4]));
    assert!(host.log().contains("is a save that this storage lacks"));
}

#[needs(java)]
#[test]
fn a_gateway_on_the_servers_own_folder_is_the_only_writer_of_its_files() {
    let host = Host::launch(EARLY, &[]);
    let (ada, players) = (own_file(&host, 0, "json", 7), host.path("universe/players"));
    let mut gateway = Gateway::on(players.display().to_string(), 45);
    let mut host = host.started(&gateway, "lobby");
    let before = files_in(&players);
    host.does(ada, "login earn save confirm");
    a_moment();
    assert!(files_in(&players) == before, "the gateway writes an online player's file every 45 seconds");
    gateway.kill();
    gateway.revive();
    assert_eq!(gateway.owner(ada).as_deref(), Some("lobby"));

    host.does(ada, "earn quit shutdown");
    assert_eq!(fs::read(host.file_of(ada)).unwrap(), host.last_save(ada));
    assert_eq!(files_in(&players).len(), 2, "the file and its .bak");
    assert!(!host.path(DATA_FOLDER).join("revisions").exists());
}
