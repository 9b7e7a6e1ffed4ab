//! The game's backup zips, and old folders.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::symlink;
use std::path::Path;

use serde_json::json;
use wayhold::Uuid;
use wayhold_needs::needs;
use wayhold_testbed::{files_in, locate, sample};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use crate::binary::{At, list, word};

pub const HEATHERLOCK: Uuid = uuid::uuid!("256a5e4c-8dcd-43cf-9b6e-ef061deb4d50");

/// Fourteen saves of one real player, oldest first.
pub fn real_saves() -> Vec<String> {
    files_in(&locate::game_files().join("history"))
        .into_values()
        .map(|bytes| String::from_utf8(bytes).unwrap())
        .collect()
}

/// History holds exactly `saves`, and an old inventory comes back without the old position.
pub fn assert_history_is(at: At<'_>, saves: &[String]) {
    let revisions: Vec<_> = at.revisions("Heatherlock").into_iter().rev().collect();
    assert_eq!(revisions.len(), saves.len());
    for (revision, save) in revisions.iter().zip(saves) {
        assert!(at.ok(&format!("show Heatherlock --at {revision} --raw")) == *save, "revision {revision}");
    }
    let (now, then) = (at.json("show Heatherlock"), at.json(&format!("show Heatherlock --at {}", revisions[7])));
    assert!(now["items"] != then["items"] && now["position"] != then["position"]);
    at.ok(&format!("restore Heatherlock --at {} --only inventory --yes", revisions[7]));
    let restored = at.json("show Heatherlock");
    assert_eq!((&restored["items"], &restored["position"]), (&then["items"], &now["position"]));
}

fn write_zip(path: &Path, method: CompressionMethod, entries: &[(String, &[u8])]) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    let mut zip = ZipWriter::new(File::create(path).unwrap());
    for (name, bytes) in entries {
        zip.start_file(name.as_str(), SimpleFileOptions::default().compression_method(method)).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap();
}

fn entry(index: u64, ending: &str) -> String {
    format!("players/{}.{ending}", sample::uuid(index))
}

#[needs(game_files)]
#[test]
fn fourteen_real_backups_become_fourteen_revisions_and_importing_again_changes_nothing() {
    let (server, saves) = (sample::server(0), real_saves());
    for (index, save) in saves.iter().enumerate() {
        let (folder, separator) = (if index < 5 { "backup/archive" } else { "backup" }, ['/', '\\'][index % 2]);
        let name = format!("players{separator}{HEATHERLOCK}.json");
        let entries = [(format!("{name}.bak"), saves[index.saturating_sub(1)].as_bytes()), (name, save.as_bytes())];
        write_zip(
            &server.path().join(format!("{folder}/2026-02-{:02}_01-52-25.zip", index + 1)),
            CompressionMethod::Stored,
            &entries,
        );
    }
    let (at, import) = (At(server.path()), format!("import {}", word(&server.path().join("backup"))));
    assert_eq!(at.json(&import)["added"], 14);
    assert!(at.text(HEATHERLOCK) == saves[13]);
    let again = at.json(&import);
    assert_eq!((&again["added"], &again["known"]), (&json!(0), &json!(14)));
    assert!(at.ok("show Heatherlock --at 3§Feb§2026§12:00 --raw") == saves[2]);
    assert_history_is(at, &saves);
}

#[test]
fn an_older_backup_goes_into_history_and_the_player_stays_as_they_are() {
    let server = sample::server(1);
    let (at, zip) = (At(server.path()), server.path().join("backup/2026-01-15_01-52-25.zip"));
    let (now, then) = (at.text(sample::uuid(0)), sample::split_player(0).to_json());
    write_zip(
        &zip,
        CompressionMethod::Deflated,
        &[(entry(0, "json"), &then), (format!("mods/x/{}", entry(0, "json")), b"{}")],
    );
    let before = files_in(server.path());
    assert_eq!(at.json(&format!("import {} --dry-run", word(server.path())))["added"], 1);
    assert!(files_in(server.path()) == before);

    assert_eq!(at.json(&format!("import {}", word(server.path())))["made_current"], json!([]));
    assert!(at.text(sample::uuid(0)) == now);
    assert_eq!(at.json("history Player0")[1]["time"], "2026-01-15T01:52:25Z");
    assert!(at.ok("show Player0 --at 2026-02-01 --raw") == then);
}

#[test]
fn a_newer_folder_becomes_current_unless_only_history_is_asked_for() {
    let (server, other) = (sample::server(1), sample::server(1));
    let (at, import) = (At(server.path()), format!("import {}", word(other.path())));
    At(other.path()).ok("give Player0 Gem");
    at.ok(&format!("{import} --history-only"));
    assert_eq!((at.owned("Player0", "Gem"), at.revisions("Player0").len()), (0, 2));
    at.ok(&format!("{import} --yes"));
    assert_eq!(at.owned("Player0", "Gem"), 1);
}

#[test]
fn a_damaged_zip_a_torn_entry_and_a_huge_one_are_named_and_passed_over() {
    let server = sample::server(0);
    let (at, backups) = (At(server.path()), server.path().join("backup"));
    let (good, huge) = ([0, 1].map(|index| sample::player(index).to_json()), vec![b' '; (16 << 20) + 1]);
    let entries = [
        (entry(0, "json"), &good[0][..]),
        (entry(1, "json"), &good[1][..99]),
        (entry(1, "json.bak"), &good[1]),
        (entry(2, "json"), &huge),
    ];
    write_zip(&backups.join("2026-01-15_01-00-00.zip"), CompressionMethod::Stored, &entries);
    fs::write(backups.join("2026-01-15_02-00-00.zip"), "PK\u{3}\u{4} cut short").unwrap();

    let said = at.fails(&format!("import {}", word(&backups)), "2026-01-15_02-00-00.zip").err;
    assert!(said.contains(&entry(1, "json")) && said.contains("16 MiB"), "{said}");
    assert_eq!(list(&at.json("list")).len(), 2);
}

#[test]
fn a_backup_brings_back_a_player_with_no_good_copy_but_not_one_who_was_erased() {
    let server = sample::server(2);
    let (at, zip) = (At(server.path()), server.path().join("2026-01-15_01-52-25.zip"));
    let saves = [0, 1].map(|index| sample::player(index).to_json());
    write_zip(&zip, CompressionMethod::Stored, &[(entry(0, "json"), &saves[0]), (entry(1, "json"), &saves[1])]);
    fs::write(at.file(sample::uuid(0)), "torn").unwrap();
    at.ok("erase Player1 --yes");

    assert_eq!(at.json(&format!("import {} --history-only", word(&zip)))["erased"], 1);
    at.ok("restore Player0 --at 2026-02-01");
    assert!(at.text(sample::uuid(0)) == saves[0] && !at.file(sample::uuid(1)).exists());
    assert!(files_in(server.path()).values().any(|bytes| bytes == b"torn"));
}

#[test]
fn a_zip_can_be_read_in_place_but_not_changed() {
    let folder = tempfile::tempdir().unwrap();
    let (zip, save) = (folder.path().join("old.zip"), sample::player(0).to_json());
    write_zip(
        &zip,
        CompressionMethod::Stored,
        &[(entry(0, "json"), &save), ("worlds\\hub\\config.json".into(), b"{}")],
    );
    let (at, before) = (At(&zip), files_in(folder.path()));
    assert!(at.ok("show Player0 --raw") == save);
    at.ok("check");
    at.fails("give Player0 Gem", "can only be read");
    at.fails("tp Player0 --spawn --world mines --dry-run", "the worlds are default, hub");
    assert!(files_in(folder.path()) == before);

    let new_server = folder.path().join("new");
    At(&new_server).ok(&format!("import {}", word(&zip)));
    assert!(At(&new_server).text(sample::uuid(0)) == save);
}

#[test]
fn a_dry_run_counts_as_the_import_does_when_backups_repeat_a_save() {
    let server = sample::server(1);
    let saves = [0, 1].map(|index| sample::split_player(index).to_json());
    for day in 1..=3 {
        let entries = [(entry(0, "json"), &saves[0][..]), (entry(1, "json"), &saves[1])];
        let zip = server.path().join(format!("backup/2026-01-0{day}_01-00-00.zip"));
        write_zip(&zip, CompressionMethod::Stored, &entries);
    }
    let (at, import) = (At(server.path()), format!("import {}", word(&server.path().join("backup"))));
    let (tried, done) = (at.json(&format!("{import} --dry-run")), at.json(&import));
    assert_eq!((&done["added"], &done["known"]), (&json!(2), &json!(4)));
    assert_eq!(tried, done);
}

#[test]
fn importing_only_history_leaves_a_removed_player_removed() {
    let server = sample::server(1);
    let at = At(server.path());
    at.ok("remove Player0");
    let copy = sample::server(1);
    At(copy.path()).ok("give Player0 Gem");
    assert_eq!(at.json(&format!("import {} --history-only", word(copy.path())))["added"], 1);
    assert!(!at.file(sample::uuid(0)).exists());
}

#[test]
fn an_import_into_one_downloaded_file_takes_only_that_players_versions() {
    let (downloads, backup) = (tempfile::tempdir().unwrap(), sample::server(3));
    let file = downloads.path().join(format!("{}.json", sample::uuid(0)));
    fs::write(&file, sample::split_player(0).to_json()).unwrap();
    assert_eq!(At(&file).json(&format!("import {} --history-only", word(backup.path())))["added"], 1);
    assert!(!downloads.path().join(format!("{}.json", sample::uuid(1))).exists());
}

#[test]
fn backups_that_cannot_be_reached_are_named_and_never_taken_for_none() {
    let server = sample::server(1);
    let (at, import) = (At(server.path()), format!("import {}", word(server.path())));
    fs::create_dir(server.path().join("backups")).unwrap();
    symlink("unmounted", server.path().join("backups/2026-01-15_01-00-00.zip")).unwrap();
    at.fails(&import, "2026-01-15_01-00-00.zip");
    // Unlike a permission, a link to itself stops root too.
    symlink("archive", server.path().join("backups/archive")).unwrap();
    at.fails(&import, "backups/archive");
}
