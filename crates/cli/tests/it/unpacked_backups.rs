//! An old backup is put over `universe/` by mistake.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;
use std::time::{Duration, SystemTime};

use wayhold_testbed::{files_in, sample};

use crate::binary::{At, list, wait_until};
use crate::stock_server::{Watching, wait_until_recorded};

/// Each is run in the server's folder, which has `backup/universe`.
const WAYS: [&str; 6] = [
    "cp -r backup/universe .",
    "cp -a backup/universe .",
    "tar -C backup -c universe | tar -x",
    "rm universe/players/* && tar -C backup -c universe | tar -x --touch",
    "rm -r universe && cp -a backup/universe .",
    "mv universe old && mv backup/universe .",
];

fn shell(folder: &Path, line: &str) {
    assert!(Command::new("sh").args(["-c", line]).current_dir(folder).status().unwrap().success(), "{line}");
}

fn save(at: At<'_>, index: u64, days_ago: u64) {
    let file = at.file(sample::uuid(index));
    fs::write(&file, sample::player(index).with("DaysAgo", days_ago as i64).to_json()).unwrap();
    let date = SystemTime::now() - Duration::from_hours(24 * days_ago);
    File::options().write(true).open(file).unwrap().set_modified(date).unwrap();
}

/// Player0 is in the backup of five days ago. Player1 came later. Both last played three days ago.
fn server_with_a_backup() -> tempfile::TempDir {
    let server = sample::server(0);
    let at = At(server.path());
    save(at, 0, 5);
    Watching::start(at).stop();
    shell(at.0, "mkdir backup && cp -a universe .wayhold backup && cp -a .wayhold backup/universe");
    save(at, 0, 3);
    save(at, 1, 3);
    Watching::start(at).stop();
    server
}

fn assert_undone(way: &str, is_watched: bool) {
    let server = server_with_a_backup();
    let at = At(server.path());
    let good = [0, 1].map(|index| at.text(sample::uuid(index)));
    let watching = is_watched.then(|| Watching::start(at));
    shell(at.0, way);
    if let Some(watching) = watching {
        wait_until_recorded(at, sample::uuid(0), 3);
        watching.stop();
    }
    at.ok("restore --all --at 1h§ago --yes");
    assert!([0, 1].map(|index| at.text(sample::uuid(index))) == good, "{way}");
    assert_eq!(list(&at.json("list")).len(), 2, "{way}");
}

#[test]
fn restoring_to_an_hour_ago_undoes_it() {
    for way in WAYS {
        assert_undone(way, false);
    }
}

#[test]
fn restoring_to_an_hour_ago_undoes_it_beside_watch() {
    for way in WAYS {
        assert_undone(way, true);
    }
}

#[test]
fn watch_keeps_history_through_a_backup_that_has_an_older_one() {
    assert_undone("tar -C backup -c .wayhold universe | tar -x", true);
}

#[test]
fn an_erased_player_who_comes_back_with_it_is_reported() {
    let server = server_with_a_backup();
    let at = At(server.path());
    at.ok("erase Player0 --yes");
    shell(at.0, WAYS[0]);
    let before = files_in(at.0);
    assert!(at.run("check").out.contains("was erased"));
    assert!(files_in(at.0) == before);
    assert!(at.run("restore --all --at 1h§ago --yes").err.contains("were erased"));

    let watching = Watching::start(at);
    wait_until("it is logged", || fs::read_to_string(at.0.join("watch.log")).unwrap().contains("was erased"));
    watching.stop();
    assert!(at.run("check").out.contains("was erased"));
    at.ok("erase Player0 --yes");
    at.ok("check");
}
