//! A server that has only the jar: the plugin runs a gateway of its own on the server's folder.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use wayhold_needs::needs;
use wayhold_testbed::{sample, standin};

use super::host::{BUILT, DATA_FOLDER, EARLY, Host, JAR, LATER, SERVER};
use super::own_files::{coins_in_file, own_file};
use super::process::{free_port, signal};
use super::tls::curl;
use crate::binary::{At, list, wait_until};

/// The jar with this very build of the program inside.
static WHOLE_JAR: LazyLock<PathBuf> = LazyLock::new(|| {
    let draft = tempfile::NamedTempFile::new_in(&*BUILT).unwrap().into_temp_path();
    standin::build_whole_jar(&draft, env!("CARGO_BIN_EXE_wayhold"));
    draft.persist(BUILT.join("whole.jar")).unwrap();
    BUILT.join("whole.jar")
});

pub fn with_only_the_jar(build: &'static str) -> Host {
    let host = Host::launch(build, &[]);
    fs::copy(&*WHOLE_JAR, host.path(JAR)).unwrap();
    host
}

/// The processes that run this server's copy of the program.
fn gateways_of(host: &Host) -> Vec<Pid> {
    let program = host.path(DATA_FOLDER).join("wayhold");
    let found = Command::new("pgrep").arg("-f").arg(program).output().unwrap().stdout;
    String::from_utf8(found).unwrap().lines().map(|id| Pid::from_raw(id.parse().unwrap())).collect()
}

fn console_link(host: &Host) -> String {
    fs::read_to_string(host.path(DATA_FOLDER).join("console-link.txt")).unwrap().trim().to_owned()
}

#[needs(java)]
#[test]
fn the_jar_alone_stores_players_with_history_and_stops_its_gateway_last() {
    for build in [EARLY, LATER] {
        let mut host = with_only_the_jar(build);
        let ada = own_file(&host, 0, "json", 7);
        assert_eq!(host.does(ada, "start login earn save confirm earn coins"), "9");

        let link = console_link(&host);
        let (address, token) = link.split_once("/login?token=").unwrap();
        assert!(address.starts_with("http://127.0.0.1:"), "{address}");
        assert!(host.log().contains(address) && !host.log().contains(token));
        let mode = host.path(DATA_FOLDER).join("console-link.txt").metadata().unwrap().permissions().mode();
        assert_eq!(mode & 0o777, 0o600);
        assert!(curl(&format!("{address}/api/players"), token).contains("Player0"));

        host.does(ada, "shutdown");
        assert_eq!(gateways_of(&host), []);
        assert_eq!(fs::read(host.file_of(ada)).unwrap(), host.last_save(ada));
        assert_eq!(list(&At(host.folder.path()).json("history Player0")).len(), 3);

        // Another plugin, which stops after this one, saves somebody and does not wait.
        host.does(ada, "copy edit-copy save-copy");
        host.kill();
        assert_eq!(coins_in_file(&host, ada), 10);
        wait_until("no gateway is left", || gateways_of(&host).is_empty());
    }
}

#[needs(java)]
#[test]
fn it_works_again_after_either_process_is_killed() {
    for build in [EARLY, LATER] {
        let (ada, mut host) = (sample::uuid(0), with_only_the_jar(build));
        host.does(ada, "start login");
        for coins in 1..=2 {
            kill(gateways_of(&host)[0], Signal::SIGKILL).unwrap();
            assert_eq!(host.does(ada, "earn save confirm dismissed"), "no");
            assert_eq!(At(host.folder.path()).json(&format!("show {ada} Purse.Coins")), coins);
        }

        host.kill();
        wait_until("no orphan is left", || gateways_of(&host).is_empty());
        assert_eq!(coins_in_file(&host, ada), 2, "the game would find her last save, should the plugin not come back");
        assert_eq!(At(host.folder.path()).json("servers"), serde_json::json!([]), "nobody waits for a lease");
        host.restart();
        assert_eq!(host.does(ada, "login"), "2");
    }
}

#[needs(java)]
#[test]
fn a_signal_to_both_processes_and_a_reload_lose_nothing() {
    let (ada, mut host) = (sample::uuid(0), with_only_the_jar(LATER));
    host.does(ada, "start slow-plugin:20 login earn reload");
    assert_eq!(host.awaits_login(ada), "1");
    let [gateway] = gateways_of(&host)[..] else { panic!("one gateway runs after a reload") };

    host.does(ada, "earn");
    for ending in [Signal::SIGINT, Signal::SIGHUP, Signal::SIGTERM] {
        kill(gateway, ending).unwrap();
    }
    host.does(ada, "save confirm earn");
    assert_eq!(gateways_of(&host), [gateway]);
    signal(&host.process, Signal::SIGTERM);
    host.await_exit();
    assert_eq!((coins_in_file(&host, ada), gateways_of(&host)), (3, vec![]));
}

#[needs(java)]
#[test]
fn one_setting_opens_the_console_with_tls_and_a_port_in_use_stops_no_login() {
    let (ada, mut host, port) = (sample::uuid(0), with_only_the_jar(EARLY), free_port());
    host.configure(format!("console={port}"));
    host.does(ada, "start login earn save confirm");
    let link = console_link(&host);
    let (address, token) = link.split_once("/login?token=").unwrap();
    assert!(address.starts_with("https://") && address.ends_with(&format!(":{port}")), "{address}");
    assert!(curl(&format!("https://127.0.0.1:{port}/api/players"), token).contains(&ada.to_string()));
    assert!(curl(&format!("https://127.0.0.1:{port}/gateway/v1/players"), token).contains("no such route"));

    host.does(SERVER, "shutdown");
    let _taken = TcpListener::bind(("0.0.0.0", port)).unwrap();
    host.restart();
    assert_eq!(host.does(ada, "login"), "1");
    wait_until("it says so", || host.log().contains("there is no console"));
}

#[needs(java)]
#[test]
fn a_gateway_that_cannot_start_stops_the_server_with_its_cause() {
    let mut host = with_only_the_jar(EARLY);
    host.write("config.json", r#"{"PlayerStorage": {"Type": "Floppy"}}"#);
    host.begins(SERVER, "start");
    assert_eq!(host.await_exit(), Some(1));
    assert!(host.log().contains("the gateway ended as it started: error: the player storage type \"Floppy\""));
}

#[needs(java)]
#[test]
fn commands_ask_who_is_online_only_while_the_server_runs_without_the_plugin() {
    let mut host = with_only_the_jar(EARLY);
    let (ada, bob) = (own_file(&host, 0, "json", 7), own_file(&host, 1, "json", 7));
    let folder = host.folder.clone();
    let at = At(folder.path());
    host.does(ada, "start login");
    kill(gateways_of(&host)[0], Signal::SIGKILL).unwrap();
    host.does(ada, "earn save confirm");
    assert_eq!(at.json(&format!("set {bob} Purse.Coins 50"))["status"], "changed");
    assert_eq!(host.does(bob, "login"), "50");

    host.without_the_plugin(|host| {
        at.fails(&format!("set {bob} Purse.Coins 0"), "a stock server is running");
        host.does(bob, "login earn");
    });
    assert_eq!(host.does(bob, "login"), "51");
}
