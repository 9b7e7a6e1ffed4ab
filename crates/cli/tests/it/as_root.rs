//! Root runs a command in a folder that belongs to the game's user.
//!
//! Only root can give files away. For anybody else these tests show that the folder's modes are followed.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::Command;

use wayhold_testbed::sample;

use crate::binary::{At, word};
use crate::http::Running;

#[test]
fn all_that_it_leaves_belongs_to_the_games_user_and_secrets_to_them_alone() {
    let server = sample::server(2);
    let (root, at) = (server.path(), At(server.path()));
    let lone = root.join("download/player (1).json");
    fs::create_dir(root.join("download")).unwrap();
    fs::copy(at.file(sample::uuid(1)), &lone).unwrap();
    assert!(Command::new("chmod").args(["-R", "u=rwX,g=rX,o="]).arg(root).status().unwrap().success());
    if nix::unistd::geteuid().is_root() {
        assert!(Command::new("chown").args(["-R", "65534:65534"]).arg(root).status().unwrap().success());
    }

    drop(Running::start(at.command("gateway --http 0 --json").env_remove("WAYHOLD_PLUGIN_TOKEN")));
    at.ok(&format!("export {}", word(&root.join("copies/monday/players"))));
    at.ok("warps set gate 1 70 1 --world hub");
    At(&lone).ok("tp Player1 1 80 1");

    for made in [".wayhold/plugin.token", ".wayhold/read-only.token", "copies/monday/players", "download/.wayhold"] {
        assert!(root.join(made).exists(), "{made}");
    }
    check_below(root, root.metadata().unwrap().uid());
}

fn check_below(folder: &Path, owner: u32) {
    for entry in folder.read_dir().unwrap() {
        let path = entry.unwrap().path();
        let found = path.metadata().unwrap();
        let is_secret = path.extension().is_some_and(|extension| extension == "token");
        let closed_to = if is_secret { 0o077 } else { 0o007 };
        assert_eq!((found.uid(), found.mode() & 0o600, found.mode() & closed_to), (owner, 0o600, 0), "{path:?}");
        if found.is_dir() {
            check_below(&path, owner);
        }
    }
}
