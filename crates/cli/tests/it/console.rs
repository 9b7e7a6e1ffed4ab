//! The console in a real browser, on servers that are processes and share a PostgreSQL.

use std::fs::File;
use std::io::Write;
use std::time::Duration;

use nix::sys::signal::Signal;
use serde_json::Value;
use tempfile::TempDir;
use wayhold_needs::needs;
use wayhold_testbed::browser::Browser;
use wayhold_testbed::{sample, services};

use crate::binary::{At, list, wait_until};
use crate::http::Running;

const GO_AHEAD: &str = "dialog .go";

/// A command that serves a console.
struct Server {
    running: Running,
    link: String,
    folder: TempDir,
}

impl Server {
    fn start(folder: TempDir, words: &str) -> Self {
        let (running, ready) = Running::start(&mut At(folder.path()).command(&format!("{words} --http 0 --json")));
        let ready: Value = serde_json::from_str(&ready).unwrap();
        let [address, token] = ["http", "token"].map(|key| ready[key].as_str().unwrap());
        Self { running, link: format!("http://{address}/login?token={token}"), folder }
    }

    /// Each has its own folder, with the same worlds and the warp `market`.
    fn in_network(url: &str, options: &str) -> Self {
        Self::start(sample::server(0), &format!("serve --listen 127.0.0.1:0 --storage {url} {options}"))
    }

    fn at(&self) -> At<'_> {
        At(self.folder.path())
    }
}

#[needs(chromium, postgres)]
#[test]
fn a_server_that_hangs_or_dies_is_never_shown_as_running() {
    let url = services::postgres_url();
    let lobby = Server::in_network(&url, "--name lobby");
    let arena = Server::in_network(&url, "--name arena --bots 2");
    let mut browser = Browser::open(&lobby.link);
    browser.click("nav a", "Servers");
    browser.sees("tr", "Running2 players");

    // The one's lease runs out while the other hangs.
    arena.running.signal(Signal::SIGKILL);
    lobby.running.signal(Signal::SIGSTOP);
    browser.sees(".staleness", "Wayhold has stopped answering");
    browser.sees(".live-mark", "Not live");
    browser.skip(Duration::from_secs(100));
    browser.click("nav a", "Players");
    lobby.running.signal(Signal::SIGCONT);
    browser.sees_no(".staleness .notice", "");
    browser.sees("h1", "Players");
    browser.sees(".who", "bot_0001");

    // A change to one of its players makes storage forget the dead server.
    let servers = || lobby.at().json(&format!("servers --storage {url}"));
    let arena_is = |alive: bool| list(&servers()).iter().any(|it| it["name"] == "arena" && it["alive"] == alive);
    wait_until("its lease has run out", || arena_is(false));
    lobby.at().ok(&format!("set bot_0001 Mod.Points 1 --storage {url}"));
    assert!(!arena_is(false));
    browser.go(&lobby.link);
    browser.sees(".news", "went silent");
    browser.click("nav a", "Servers");
    browser.sees("tr", "arenaSilent");
    browser.click(".news button", "Dismiss");
    browser.sees_no(".news .notice", "");

    browser.sees(".badge", "Running");
    lobby.running.signal(Signal::SIGKILL);
    browser.sees(".staleness", "Out of date");
    let prefix = "getComputedStyle(document.querySelector('tr .badge.good'), '::before').content";
    assert_eq!(browser.evaluate(prefix), "\"Was: \"");
}

#[needs(chromium, postgres)]
#[test]
fn two_servers_worlds_of_one_name_are_two_places_and_a_drain_cannot_be_cancelled_unseen() {
    let url = services::postgres_url();
    let lobby = Server::in_network(&url, "--name lobby");
    let _arena = Server::in_network(&url, "--name arena --bots 2");
    let operate = |words: &str| lobby.at().ok(&format!("{words} --storage {url}"));
    let place_of = |player: &str| {
        let shown = lobby.at().json(&format!("show {player} --storage {url}"));
        format!("{} {} {}", shown["place_server"], shown["world"], shown["position"]["x"]).replace('"', "")
    };
    let players = sample::server(2);
    operate(&format!("import {} --yes", crate::binary::word(&players.path().join("universe/players"))));
    operate("tp Player0 11 80 11 --world hub --server lobby");
    // Far from the bots, whose markers could lie on theirs.
    operate("tp Player0 2200 80 2200 --world hub --server arena");
    operate("tp Player1 33 80 33 --world hub --server lobby");
    operate("warps set ruins 5 80 5 --world hub --server museum");

    let mut browser = Browser::open(&lobby.link);
    browser.click("nav a", "Map");
    browser.selects("[name=world]", "hub");
    browser.sees(".pin", "Player1");
    assert_eq!(browser.texts(".pin:is(.offline, .warp)"), ["market", "Player1"]);
    browser.selects("[name=server]", "arena");
    browser.sees_no(".pin", "Player1");
    browser.selects("[name=world]", "hub");
    browser.sees(".pin", "Player0");
    assert_eq!(browser.texts(".pin:is(.offline, .warp)"), ["Player0"]);

    // Their trail on the lobby, and the lobby's warp, lead to the lobby.
    browser.click(".pin", "Player0");
    browser.sees(".chosen-player", "Player0");
    browser.selects("[name=server]", "lobby");
    browser.sees_no(".pin.chosen", "");
    browser.selects("[name=world]", "hub");
    browser.click(".picks button", "The warp market");
    browser.sees("dialog .preview", "Went from the server arena to lobby");
    browser.presses("Escape");
    browser.click(".picks button", "11, 80, 11");
    browser.sees("dialog .preview", "Went from the server arena to lobby");
    browser.click(GO_AHEAD, "Teleport");
    browser.sees(".toast", "moved");
    assert_eq!(place_of("Player0"), "lobby hub 11.0");

    browser.click(".chosen-player a", "Player0");
    browser.click(".heading button", "Teleport");
    browser.selects("[name=target]", "The warp ruins on museum");
    browser.sees("dialog .notice.warn", "Museum is not running");
    browser.presses("Escape");

    browser.click("nav a", "Servers");
    browser.click("button", "Move players");
    browser.sees("dialog .preview", "2 players would go from arena to lobby");
    browser.sees(GO_AHEAD, "Move");
    browser.hold_change();
    browser.double_click(GO_AHEAD, "Move");
    browser.sees("dialog[data-state=sending]", "");
    assert_eq!(browser.texts("dialog button"), [""; 0], "no button promises to stop it");
    browser.presses("Escape");
    assert_eq!(browser.texts("dialog[open]").len(), 1);
    browser.release_change();
    browser.sees(".toast", "2 players moved to lobby");
}

#[needs(chromium)]
#[test]
fn an_uploaded_backup_is_dated_in_the_servers_time_zone() {
    let server = Server::start(sample::server(1), "watch");
    let backup = server.folder.path().join("2026-01-15_10-00-00.zip");
    let mut zip = zip::ZipWriter::new(File::create(&backup).unwrap());
    zip.start_file(format!("players/{}.json", sample::uuid(0)), zip::write::SimpleFileOptions::default()).unwrap();
    zip.write_all(&sample::player(0).with("Old", true).to_json()).unwrap();
    zip.finish().unwrap();

    let mut browser = Browser::open(&server.link);
    browser.call("Emulation.setTimezoneOverride", serde_json::json!({"timezoneId": "Asia/Tokyo"}));
    browser.click("nav a", "Problems");
    browser.click("button", "Import a backup");
    browser.attaches("[name=file]", &backup);
    browser.double_click(GO_AHEAD, "Import");
    browser.sees(".toast", "1 save added");
    let history = server.at().json("history Player0");
    assert_eq!(list(&history).iter().filter(|it| it["time"] == "2026-01-15T10:00:00Z").count(), 1, "{history}");
}
