//! Importing files whose dates cannot be right.

use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use wayhold_testbed::sample;

use crate::binary::{At, list, word};

#[test]
fn an_old_folder_that_was_copied_today_changes_no_other_row_of_history() {
    let (server, old) = (sample::server(1), sample::server(1));
    let at = At(server.path());
    at.ok("give Player0 Gem 50");
    at.ok("tp Player0 1 80 1");
    fs::write(At(old.path()).file(sample::uuid(0)), sample::player(0).with("Old", true).to_json()).unwrap();
    let rows = || -> Vec<_> {
        let history = at.ok("history Player0");
        let rows = history.lines().filter(|row| !row.contains("import"));
        rows.map(|row| row.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
    };
    let before = rows();

    let import = format!("import {} --history-only", word(old.path()));
    assert_eq!(at.json(&import)["added"], 1);
    assert_eq!(rows(), before);
    at.ok("give Player0 Gem");
    for again in [format!("{import} --dry-run"), import] {
        assert_eq!(at.json(&again)["added"], 0, "{again}");
    }
    at.ok("restore Player0 --at 4 --yes");
    assert_eq!(at.owned("Player0", "Gem"), 0);
}

#[test]
fn a_file_dated_in_the_future_replaces_its_player_only_once() {
    let (server, other) = (sample::server(1), sample::server(1));
    let at = At(server.path());
    at.ok("give Player0 Gem");
    let file = At(other.path()).file(sample::uuid(0));
    let in_a_year = SystemTime::now() + Duration::from_hours(9000);
    File::options().write(true).open(&file).unwrap().set_modified(in_a_year).unwrap();

    let import = format!("import {} --yes", word(&file));
    assert_eq!(list(&at.json(&import)["made_current"]).len(), 1);
    at.ok("give Player0 Gem 5");
    assert_eq!(at.json(&import)["known"], 1);
    assert_eq!(at.owned("Player0", "Gem"), 5);
}
