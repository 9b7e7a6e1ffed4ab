//! What a long history costs, in bytes that the process reads and in its memory. Linux counts both.

use std::process::{Command, Stdio};
use std::time::{Duration, SystemTime};

use jiff::Timestamp;
use tempfile::TempDir;
use wayhold::change::{Change, ChangeRequest, Outcome, Status};
use wayhold::storage::{Location, Options, Save, WallClock};
use wayhold::{Document, Storage};
use wayhold_testbed::{sample, usage};

use crate::binary::{At, wait_until};

/// A server whose one player has had `count` saves, which `save` makes of their number. That was `age` ago.
#[tokio::main]
async fn server_with(count: u32, age: Duration, save: impl Fn(u32) -> Save) -> TempDir {
    let server = sample::server(1);
    let options = Options { clock: WallClock::starting_at(Timestamp::now() - age), ..Options::default() };
    let players = server.path().join("universe/players");
    std::fs::remove_file(players.join(format!("{}.json", sample::uuid(0)))).unwrap();
    let storage = Storage::open(&Location::Disk(players), options).await.unwrap();
    let run = storage.start_run("lobby").await.unwrap();
    let session = run.join(sample::uuid(0), None).await.unwrap().session;
    for number in 1..=count {
        let saving = session.save(save(number));
        // Deliberate saves all become revisions even if they share a commit. Of others, only the last would.
        if number.is_multiple_of(100) || count < 100 {
            saving.await.unwrap();
        }
    }
    session.leave(None).await.unwrap();
    run.close(Duration::from_secs(60)).await.unwrap();
    storage.close().await.unwrap();
    // A reader connects anew for each read of a database that was written in the last moments, and so reads more.
    let database = std::fs::File::options().write(true).open(server.path().join(".wayhold/players.db")).unwrap();
    database.set_modified(SystemTime::now() - Duration::from_mins(1)).unwrap();
    server
}

fn at_x(player: &Document, x: u32) -> Document {
    let mut player = player.clone();
    player.set_at("Components.Transform.Position.X", f64::from(x)).unwrap();
    player
}

fn server_with_changes(count: u32) -> TempDir {
    let player = sample::player(0);
    let outcome = Outcome::new(Status::Changed, "as a shop would have it, ".repeat(20)).encode();
    let change = ChangeRequest::from(Change::SaveNow);
    server_with(count, Duration::from_hours(1), |number| {
        Save::new(at_x(&player, number))
            .fulfils(&change.inbox_entry(&format!("order {number}"), "shop"), outcome.clone())
    })
}

/// A process's count of bytes read takes in those of each child that it has waited for.
fn bytes_read(at: At, words: &str) -> u64 {
    let wayhold = at.command(words);
    let mut shell = Command::new("sh");
    shell
        .args(["-c", r#""$@" >/dev/null && cat /proc/$$/io"#, "sh"])
        .arg(wayhold.get_program())
        .args(wayhold.get_args());
    let output = shell.env_remove("WAYHOLD_STORAGE").stdin(Stdio::null()).output().unwrap();
    assert!(output.status.success(), "{words}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().split_whitespace().nth(1).unwrap().parse().unwrap()
}

fn peak_mebibytes(at: At, words: &str) -> f64 {
    let mut process = at.command(words).stdout(Stdio::null()).spawn().unwrap();
    let mut peak = 0.0;
    while process.try_wait().unwrap().is_none() {
        peak = usage::peak_memory(process.id()).unwrap_or(peak);
        std::thread::sleep(Duration::from_millis(1));
    }
    assert!(process.wait().unwrap().success(), "{words}");
    peak
}

#[test]
fn no_change_and_no_look_at_the_present_reads_more_for_a_long_past() {
    let [short, long] = [100, 2500].map(server_with_changes);
    for words in [
        "show Player0",
        "history Player0 --limit 5",
        "diff Player0",
        "inbox Player0",
        "set Player0 Mod.Gold 1 --id one",
        "set Player0 Mod.Gold 1 --id one",
        "tp Player0 --spawn --world hub",
        "undo Player0",
        "give Player0 Gem 5",
        "pin Player0",
        "take Player0 Gem 5",
        "restore Player0 --at 30m§ago --only location",
        "unset Player0 Player.Inventory.HotBar.Items.0",
        "restore Player0 --at 30m§ago --only lost-items",
        "undo Player0",
        "restore Player0 --at 30m§ago --yes",
        "remove Player0",
    ] {
        let [short, long] = [&short, &long].map(|server| bytes_read(At(server.path()), words));
        // The revisions of the long past take about 300 KB, and its changes 1,500.
        assert!(long < short + 100_000, "{words} reads {long} bytes against {short}");
    }
}

#[test]
fn the_history_of_a_large_player_is_read_a_little_at_a_time() {
    let player = sample::player(0).with("Mod", "x".repeat(2 << 20).as_str());
    let server = server_with(40, Duration::ZERO, |number| Save::new(at_x(&player, number)));
    let at = At(server.path());
    let for_one = peak_mebibytes(at, "show Player0");
    for words in ["history Player0", "blame Player0 Transform.Position.X"] {
        let peak = peak_mebibytes(at, words);
        assert!(peak < for_one + 45.0, "{words} takes {peak} MiB, with 80 MiB of revisions; one takes {for_one}");
    }
}

fn server_with_old_saves() -> TempDir {
    let player = sample::player(0);
    server_with(30, Duration::from_hours(60 * 24), |number| Save::new(at_x(&player, number)))
}

#[test]
fn thin_deletes_old_saves_and_keeps_ids_and_what_an_undo_needs() {
    let server = server_with_old_saves();
    let at = At(server.path());
    at.ok("give Player0 Gem 5 --id order-1");
    at.ok("pin Player0 --at 7");
    let thinned = at.json("thin");
    assert!(thinned["players"] == 1 && thinned["revisions"].as_u64() >= Some(24), "{thinned}");
    assert!([31, 30, 7, 1].iter().all(|kept| at.revisions("Player0").contains(kept)));

    assert_eq!(at.json("give Player0 Gem 5 --id order-1")["repeated"], true);
    at.ok("undo Player0");
    assert_eq!(at.owned("Player0", "Gem"), 0);
}

#[test]
fn each_command_that_keeps_running_thins_within_seconds_of_its_start() {
    let commands = ["watch", "gateway", "serve --listen 127.0.0.1:0"];
    std::thread::scope(|scope| {
        for command in commands {
            scope.spawn(move || {
                let server = server_with_old_saves();
                let at = At(server.path());
                let mut running = at.command(&format!("{command} --http 127.0.0.1:0"));
                let running = running.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
                let _running = Killed(running.unwrap());
                wait_until(&format!("{command} thins"), || at.revisions("Player0").len() <= 5);
            });
        }
    });
}

struct Killed(std::process::Child);

impl Drop for Killed {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}
