//! Beside a stock server, which is played here by a held lock and by writing files as it does.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Stdio};

use nix::fcntl::{FcntlArg, fcntl};
use nix::libc;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use wayhold_needs::needs;
use wayhold_testbed::{files_in, sample};

use crate::backups::{HEATHERLOCK, assert_history_is, real_saves};
use crate::binary::{At, wait_until, word};

/// `wayhold watch`, with its standard error in `watch.log`.
pub struct Watching(Child);

impl Watching {
    pub fn start(at: At<'_>) -> Self {
        let log = File::create(at.0.join("watch.log")).unwrap();
        let mut watching = Self(at.command("watch --json").stdout(Stdio::piped()).stderr(log).spawn().unwrap());
        let ready = BufReader::new(watching.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        assert!(ready.contains("\"http\""), "{ready}");
        watching
    }

    pub fn stop(mut self) {
        kill(Pid::from_raw(self.0.id().cast_signed()), Signal::SIGTERM).unwrap();
        assert!(self.0.wait().unwrap().success());
    }
}

impl Drop for Watching {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// Older builds move the file away and write in place, which a reader can catch half-way. Newer ones rename.
fn save_as_the_game_does(file: &Path, text: &str, in_place: bool) {
    let temporary = file.with_added_extension("tmp");
    if !in_place {
        fs::write(&temporary, text).unwrap();
    }
    let _ = fs::rename(file, file.with_added_extension("bak"));
    if in_place {
        fs::write(file, &text[..text.len() / 2]).unwrap();
        std::thread::sleep(std::time::Duration::from_millis(40));
        fs::write(file, text).unwrap();
    } else {
        fs::rename(temporary, file).unwrap();
    }
}

/// Readers see a file as the next revision before it is recorded, so this asks the database alone.
pub fn wait_until_recorded(at: At<'_>, player: wayhold::Uuid, count: usize) {
    let database = word(&at.0.join(".wayhold/players.db"));
    let history = format!("history {player} --json --storage sqlite:{database}");
    wait_until("the save is recorded", || at.run(&history).out.matches("\"revision\"").count() >= count);
}

#[needs(game_files)]
#[test]
fn fourteen_real_saves_played_into_a_watched_folder_are_all_in_history() {
    let (server, saves) = (sample::server(0), real_saves());
    let at = At(server.path());
    let watching = Watching::start(at);
    for (index, save) in saves.iter().enumerate() {
        save_as_the_game_does(&at.file(HEATHERLOCK), save, index % 2 == 0);
        wait_until_recorded(at, HEATHERLOCK, index + 1);
    }
    watching.stop();
    assert!(
        files_in(&server.path().join("universe/players"))
            .into_values()
            .eq([saves[13].as_bytes(), saves[12].as_bytes()])
    );
    assert_history_is(at, &saves);
}

#[test]
fn watch_records_what_it_finds_and_reports_a_change_that_the_game_overwrote() {
    let server = sample::server(2);
    let (at, player) = (At(server.path()), sample::uuid(0));
    let in_the_games_memory = at.text(player);
    fs::write(at.file(sample::uuid(1)), "torn").unwrap();
    let watching = Watching::start(at);
    wait_until_recorded(at, player, 1);

    at.ok("give Player0 Gem");
    save_as_the_game_does(&at.file(player), &in_the_games_memory, false);
    let log = || fs::read_to_string(server.path().join("watch.log")).unwrap();
    wait_until("it is reported", || log().contains("overwrote our change \"give 1 Gem\""));
    wait_until("the torn file is reported", || log().contains(&sample::uuid(1).to_string()));
    watching.stop();
    assert_eq!(at.text(sample::uuid(1)), "torn");
}

#[test]
fn watch_goes_on_recording_when_the_universe_is_replaced_by_a_backup() {
    let (server, backup) = (sample::server(1), sample::server(1));
    let (at, player) = (At(server.path()), sample::uuid(0));
    At(backup.path()).ok("give Player0 Gem");
    let watching = Watching::start(at);
    fs::rename(server.path().join("universe"), server.path().join("old")).unwrap();
    fs::rename(backup.path().join("universe"), server.path().join("universe")).unwrap();
    wait_until_recorded(at, player, 2);
    fs::write(at.file(player), sample::split_player(0).to_json()).unwrap();
    wait_until_recorded(at, player, 3);
    watching.stop();
}

#[test]
fn a_running_stock_server_makes_a_change_need_a_yes_and_a_leftover_lock_does_not() {
    let server = sample::server(1);
    let at = At(server.path());
    fs::create_dir(server.path().join("logs")).unwrap();
    let lock = File::create(server.path().join("logs/2026-02-12_17-38-26_server.log.lck")).unwrap();
    if cfg!(target_os = "linux") {
        at.ok("give Player0 Gem");
    }
    let whole_file = libc::flock { l_type: libc::F_WRLCK as _, l_whence: 0, l_start: 0, l_len: 0, l_pid: 0 };
    fcntl(&lock, FcntlArg::F_SETLK(&whole_file)).unwrap();

    let before = at.text(sample::uuid(0));
    for command in ["tp Player0 --spawn", "remove Player0", "set Player0 Mod_Karma.Points 1", "warps remove market"] {
        at.fails(command, "--yes");
    }
    let other = sample::server(0);
    fs::write(At(other.path()).file(sample::uuid(0)), "{}").unwrap();
    At(other.path()).fails(&format!("export {}", word(&server.path().join("universe/players"))), "--yes");
    at.ok("tp Player0 --spawn --dry-run");
    assert!(at.text(sample::uuid(0)) == before);
    at.ok("tp Player0 --spawn --yes");
    assert!(at.text(sample::uuid(0)) != before);
}
