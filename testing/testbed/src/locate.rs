//! Finds what tests need on this machine.

use std::env;
use std::path::{Path, PathBuf};

/// The folder of files that real Hytale servers wrote. `WAYHOLD_GAME_FILES` names it.
pub fn game_files() -> PathBuf {
    let beside_the_project = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data");
    env::var_os("WAYHOLD_GAME_FILES").map_or_else(beside_the_project, PathBuf::from)
}

/// A program on `PATH`, or where Debian keeps its servers.
pub fn program(name: &str) -> Option<PathBuf> {
    let postgres = std::fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
    let postgres = postgres.map(|version| version.path().join("bin"));
    let path = env::var_os("PATH").unwrap_or_default();
    let folders = postgres.chain(env::split_paths(&path)).chain(["/usr/sbin".into()]);
    folders.map(|folder| folder.join(name)).find(|file| file.is_file())
}

/// Galera's replication library.
pub fn galera_library() -> Option<PathBuf> {
    ["/usr/lib/galera", "/usr/lib64/galera-4"]
        .iter()
        .map(|folder| Path::new(folder).join("libgalera_smm.so"))
        .find(|file| file.is_file())
}

/// What to do to get `need`, if this machine lacks it.
pub fn missing(need: &str) -> Option<&'static str> {
    let has = |programs: &[&str]| programs.iter().all(|name| program(name).is_some());
    let (present, advice) = match need {
        "game_files" => (game_files().is_dir(), "point WAYHOLD_GAME_FILES at the samples from real servers"),
        "postgres" => (has(&["initdb", "postgres", "psql", "pgrep"]), "install postgresql and procps"),
        "pgbouncer" => (has(&["pgbouncer"]), "install pgbouncer"),
        "mariadb" => (has(&["mariadbd", "mariadb-install-db", "pgrep"]), "install mariadb-server and procps"),
        "galera" => (
            has(&["mariadbd", "rsync", "lsof", "ss"]) && galera_library().is_some(),
            "install mariadb-server, galera-4, rsync, lsof and iproute2",
        ),
        "java" => (has(&["java", "javac", "jar"]), "install a JDK"),
        "chromium" => (has(&["chromium"]), "install chromium"),
        other => panic!("no test can need {other:?}"),
    };
    (!present).then_some(advice)
}
