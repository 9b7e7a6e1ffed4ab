//! `players.db` is damaged, and the players' files are good.

use std::fs;

use wayhold_testbed::sample;

use crate::binary::{At, list};

#[test]
fn reads_use_the_files_and_the_first_change_sets_the_database_aside() {
    let server = sample::server(3);
    let at = At(server.path());
    at.ok("give Player0 Gem");
    let database = server.path().join(".wayhold/players.db");
    let bytes = fs::read(&database).unwrap();
    fs::write(&database, &bytes[..bytes.len() / 2]).unwrap();

    let listed = at.run("list --json");
    assert!(list(&listed.json()).len() == 3 && listed.err.contains("is damaged"), "{}", listed.err);
    let checked = at.run("check");
    assert!(checked.code == Some(1) && checked.out.contains("players.db is damaged"), "{}", checked.out);

    let given = at.run("give Player0 Gem");
    assert!(given.code == Some(0) && given.err.contains("players.db.kept-"), "{}", given.err);
    assert_eq!(at.owned("Player0", "Gem"), 2);
    at.ok("check --history");
}

#[test]
fn check_with_history_finds_what_no_load_reads() {
    let server = sample::server(1);
    let at = At(server.path());
    at.ok("set Player0 Mod_Karma.Word unmistakable");
    at.ok("unset Player0 Mod_Karma.Word");
    assert!(at.ok("check --history").contains("1 player and 3 revisions checked, 0 problems"));

    // The second revision is a short delta, which is stored as plain text.
    let database = server.path().join(".wayhold/players.db");
    let mut bytes = fs::read(&database).unwrap();
    let found: Vec<_> = (0..bytes.len()).filter(|&at| bytes[at..].starts_with(b"\"Word\": \"unmistakable")).collect();
    for start in found {
        bytes[start + 1] = b'C';
    }
    fs::write(&database, &bytes).unwrap();
    at.ok("check");
    let checked = at.run("check --history");
    assert!(
        checked.code == Some(1) && checked.out.contains("1 of their 3 revisions cannot be read: 2"),
        "{}",
        checked.out
    );

    // The fourth page is an index that only a search by name reads.
    bytes[3072..4096].fill(0);
    fs::write(&database, &bytes).unwrap();
    assert!(at.run("check --history").out.contains("players.db is damaged"));
    assert!(at.ok("check --history --repair").contains("1 repaired"));
    assert_eq!(at.revisions("Player0"), [3, 1]);
}

#[test]
fn an_emptied_database_is_warned_of_until_a_change_starts_a_new_one() {
    let server = sample::server(1);
    let at = At(server.path());
    at.ok("give Player0 Gem");
    fs::write(server.path().join(".wayhold/players.db"), "").unwrap();

    for command in ["list", "give Player0 Gem"] {
        let ran = at.run(command);
        assert!(ran.code == Some(0) && ran.err.contains("players.db is empty"), "{command}: {}", ran.err);
    }
    assert!(!at.run("list").err.contains("is empty"));
    assert_eq!(at.owned("Player0", "Gem"), 2);
}
