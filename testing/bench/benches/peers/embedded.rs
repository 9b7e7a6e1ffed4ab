//! Saves, history and loads on Disk and SQLite.

use std::fs;
use std::path::Path;
use std::sync::{Arc, Mutex};

use rusqlite::{Connection, params};
use tempfile::TempDir;
use tokio::runtime::Runtime;
use tokio::sync::mpsc;
use tokio::task::spawn_blocking;
use wayhold::Document;
use wayhold::storage::folder::PlayersFolder;
use wayhold::storage::{Options, Storage};
use wayhold_bench::saves::{Crowd, Online};
use wayhold_bench::{Line, documents, interleave};
use wayhold_testbed::sample;

use crate::tuned::{Queued, compressed, group_commit};

const ROUNDS: usize = 5;

/// Disk writes the files of online players this often, which no round lasts long enough to see.
const MIRROR_SECONDS: f64 = 45.0;

const GAME: &str = "the game's way, unsynced";
const TUNED: &str = "group commit of whole zstd documents";
const UPSERT: &str = "INSERT INTO players VALUES (?1, ?2) ON CONFLICT DO UPDATE SET document = ?2";

/// In the project's folder, since a temporary one may be in memory, where a sync costs nothing.
fn scratch() -> (Runtime, TempDir) {
    (Runtime::new().unwrap(), TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap())
}

fn sqlite_at(folder: &TempDir) -> String {
    format!("sqlite:{}/wayhold.db", folder.path().display())
}

/// As durable as Wayhold's.
fn peer_database(folder: &Path) -> Connection {
    let connection = Connection::open(folder.join("peer.db")).unwrap();
    let set_up = "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE players (id INTEGER PRIMARY KEY, document BLOB)";
    connection.execute_batch(set_up).unwrap();
    connection
}

/// Writes a temporary file and renames twice, on a pool of threads. It gets Wayhold's JSON writer for free.
fn the_games_way(runtime: &Runtime, folder: &Path, crowd: &mut Crowd) -> f64 {
    let folder = folder.to_owned();
    crowd.seconds_per_save(runtime, move |index, document| {
        let file = folder.join(format!("{}.json", sample::uuid(index as u64)));
        let write = spawn_blocking(move || {
            fs::write(file.with_extension("json.tmp"), document.to_json()).unwrap();
            let _ = fs::rename(&file, file.with_extension("json.bak"));
            fs::rename(file.with_extension("json.tmp"), file).unwrap();
        });
        async { write.await.unwrap() }
    })
}

/// One thread that commits whatever has arrived. It keeps no history.
fn start_group_commit(folder: &Path) -> mpsc::UnboundedSender<Queued> {
    let (mut connection, (queue, mut arrivals)) = (peer_database(folder), mpsc::unbounded_channel::<Queued>());
    std::thread::spawn(move || {
        let mut batch = Vec::new();
        while arrivals.blocking_recv_many(&mut batch, usize::MAX) > 0 {
            let transaction = connection.transaction().unwrap();
            for (index, packed, _) in &batch {
                transaction.prepare_cached(UPSERT).unwrap().execute(params![*index as i64, packed]).unwrap();
            }
            transaction.commit().unwrap();
            for (.., done) in batch.drain(..) {
                done.send(()).unwrap();
            }
        }
    });
    queue
}

pub fn many_writers() -> Vec<Line> {
    let (runtime, folder) = scratch();
    let mut disk = Online::new(&runtime, &folder.path().join("players").to_string_lossy(), Crowd::usual());
    let mut sqlite = Online::new(&runtime, &sqlite_at(&folder), Crowd::usual());
    let (queue, mut game_crowd, mut tuned_crowd) = (start_group_commit(folder.path()), Crowd::usual(), Crowd::usual());
    let [on_disk, on_sqlite, game, tuned] = interleave(
        ROUNDS,
        [
            &mut || disk.seconds_per_save(),
            &mut || sqlite.seconds_per_save(),
            &mut || the_games_way(&runtime, folder.path(), &mut game_crowd),
            &mut || group_commit(&runtime, &queue, &mut tuned_crowd),
        ],
    );
    // Closing writes every file once. Disk is charged as if saving stood still for that long in each period.
    let with_mirror = on_disk * MIRROR_SECONDS / (MIRROR_SECONDS - disk.close());
    sqlite.close();
    vec![
        Line::timed("save-disk", GAME, [with_mirror, game]),
        Line::timed("save-sqlite", GAME, [on_sqlite, game]),
        Line::timed("save-tuned", TUNED, [on_sqlite, tuned]),
    ]
}

pub fn other_players() -> Vec<Line> {
    let sized = |bytes, count| Crowd::new(&[0, 1].map(|index| sample::sized_player(index, bytes)), count, 64);
    let crowds: [(_, &dyn Fn() -> Crowd); 3] = [
        ("save-looting", &|| Crowd::usual().looting()),
        ("save-1kb", &|| sized(1000, 1000)),
        ("save-500kb", &|| sized(500_000, 128)),
    ];
    let line = |(name, crowd): (&str, &dyn Fn() -> Crowd)| {
        let (runtime, folder) = scratch();
        let (mut ours, mut theirs) = (Online::new(&runtime, &sqlite_at(&folder), crowd()), crowd());
        let queue = start_group_commit(folder.path());
        let costs =
            interleave(ROUNDS, [&mut || ours.seconds_per_save(), &mut || group_commit(&runtime, &queue, &mut theirs)]);
        ours.close();
        Line::timed(name, TUNED, costs)
    };
    crowds.map(line).into()
}

/// The lines where a sync sets the pace.
pub fn one_writer() -> Vec<Line> {
    let (runtime, folder) = scratch();
    let alone = || Crowd::new(&documents(), 40, 1);
    let mut leased = Online::new(&runtime, &sqlite_at(&folder), alone());
    let (connection, mut crowd) = (Arc::new(Mutex::new(peer_database(folder.path()))), alone());
    let transaction = move |index, document: Document| {
        let connection = connection.clone();
        let write = spawn_blocking(move || {
            connection
                .lock()
                .unwrap()
                .prepare_cached(UPSERT)
                .unwrap()
                .execute(params![index as i64, &document.to_json()[..]])
                .unwrap();
        });
        async { write.await.unwrap() }
    };
    let costs = interleave(
        ROUNDS,
        [&mut || leased.seconds_per_save(), &mut || crowd.seconds_per_save(&runtime, transaction.clone())],
    );
    leased.close();

    let location = folder.path().join("players").to_string_lossy().parse().unwrap();
    let storage = runtime.block_on(Storage::open(&location, Options::default())).unwrap();
    let plain = move |index, document| {
        let storage = storage.clone();
        async move { storage.save(sample::uuid(index as u64), document).await.map(drop).unwrap() }
    };
    let files = PlayersFolder::new(folder.path().join("synced"));
    let synced = move |index, document: Document| {
        let files = files.clone();
        let write = spawn_blocking(move || files.write(sample::uuid(index as u64), &document.to_json()).unwrap());
        async { write.await.unwrap() }
    };
    let (mut ours, mut theirs) = (alone(), alone());
    let plain_costs = interleave(
        ROUNDS,
        [&mut || ours.seconds_per_save(&runtime, plain.clone()), &mut || {
            theirs.seconds_per_save(&runtime, synced.clone())
        }],
    );
    vec![
        Line::timed("save-one-writer", "a SQLite transaction each", costs),
        Line::timed("save-plain-disk", "a synced file, with no history", plain_costs),
    ]
}

/// Before any thinning, and with each player's first, whole revision.
pub fn history_size() -> Vec<Line> {
    let line = |name: &str, crowd: Crowd| {
        let (runtime, folder) = scratch();
        let (count, copies) = crowd
            .players()
            .fold((0, 0), |(count, bytes), (_, document)| (count + 1, bytes + compressed(&document).len()));
        let mut online = Online::new(&runtime, &sqlite_at(&folder), crowd);
        let (storage, mut revisions) = (online.run.storage().clone(), 0);
        // Five minutes of saves, which is what retention keeps whole.
        while revisions < 300 * count {
            online.seconds_per_save();
            revisions = runtime
                .block_on(storage.list(None, count as usize))
                .unwrap()
                .items
                .iter()
                .map(|head| head.revision.0)
                .sum();
        }
        online.close();
        let ours = fs::metadata(folder.path().join("wayhold.db")).unwrap().len() as f64 / revisions as f64;
        Line {
            name: name.to_owned(),
            peer: "a zstd copy each".to_owned(),
            unit: "bytes",
            ours,
            theirs: copies as f64 / count as f64,
        }
    };
    let crowd = || Crowd::new(&documents(), 200, 64);
    vec![line("history-size", crowd()), line("history-size-looting", crowd().looting())]
}
