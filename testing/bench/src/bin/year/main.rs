//! A year of play on a simulated clock, to see what history then takes.
//!
//! `year watch|gateway [PLAYERS [DAYS]]`. Everybody plays two hours a day, and is saved every ten seconds as the game does.
//! The saves go through the code that `wayhold watch` or the gateway runs, onto Disk in a temporary folder. Nothing here
//! thins: that is left to the upkeep which they start.

mod clock;
mod gateway;
mod watch;

use std::path::Path;
use std::time::Duration;

use jiff::Timestamp;
use tokio::time::Instant;
use wayhold::storage::{Options, Revision, Storage, WallClock};
use wayhold::{Document, Uuid};
use wayhold_bench::saves::Crowd;
use wayhold_operator::{OpenMode, Operator};
use wayhold_testbed::{sample, usage};

use crate::clock::SimulatedClock;

const DAY: Duration = Duration::from_hours(24);
const SAVE_EVERY: Duration = Duration::from_secs(10);

/// Each half hour, every player turns into another. So no revision that is kept shares much with the one before, which is
/// the worst that real players could do.
const HALF_HOURS_A_DAY: usize = 4;
const SAVES_IN_HALF_AN_HOUR: usize = 180;

/// A stock server, as Wayhold meets it.
trait Game {
    async fn start(&mut self, players: &[Uuid]);
    async fn save(&mut self, players: Vec<(Uuid, Document)>);
    /// Everybody leaves in this state.
    async fn stop(&mut self, players: Vec<(Uuid, Document)>);
}

/// Tokio ends its idle threads by the real clock, on which the ten seconds between two saves take about a millisecond. If
/// this were not shortened too, no thread would end all year, and neither would the memory that the allocator keeps for it.
const IDLE_THREADS_END_AFTER: Duration = Duration::from_millis(1);

fn main() {
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    runtime.enable_all().start_paused(true).thread_keep_alive(IDLE_THREADS_END_AFTER);
    runtime.build().unwrap().block_on(simulate());
}

async fn simulate() {
    const USAGE: &str = "usage: year watch|gateway [PLAYERS [DAYS]]";
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let number = |index: usize, default| arguments.get(index).map_or(default, |text| text.parse().expect(USAGE));
    let players = number(1, 200);
    let days = number(2, 365);

    let folder = sample::server(0);
    // The year lies in the past, since no file can be dated after the system's clock.
    let clock = WallClock::starting_at(Timestamp::now() - DAY * (days as u32 + 1));
    // Time passes in leaps here, and a call that is under way during one has not timed out.
    let options = Options { clock, timeout: DAY, ..wayhold_server::gateway::storage_options(Duration::from_secs(45)) };
    let operator = Operator::open_with(folder.path(), None, OpenMode::Write, options).await.unwrap();
    let storage = operator.storage();
    let own_folder = folder.path().join(".wayhold");
    match arguments.first().map(String::as_str) {
        Some("watch") => live(watch::Watched::new(&operator), players, days, storage, &own_folder).await,
        Some("gateway") => live(gateway::WithPlugin::new(&operator), players, days, storage, &own_folder).await,
        _ => panic!("{USAGE}"),
    }

    let failures = storage.upkeep_counts().failures;
    operator.close().await.unwrap();
    // The log has gone with the close. It has a fixed size, so it would not scale with the players.
    let size = megabytes_in(&own_folder);
    println!(
        "\nClosed: {size:.2} MB, or {:.0} MB for 200 players. Upkeep failed {failures} times.",
        size * 200.0 / players as f64
    );
}

async fn live(mut game: impl Game, players: usize, days: usize, storage: &Storage, own_folder: &Path) {
    let uuids: Vec<_> = (0..players as u64).map(sample::uuid).collect();
    let mut documents = wayhold_bench::documents();
    let started = Instant::now();
    let mut clock = SimulatedClock::new(storage);
    println!("| Day | Saves | Revisions kept | On disk, with the log | Memory |\n|---|---|---|---|---|");
    for day in 1..=days {
        // The 40 come round again, but nobody returns to an earlier state byte for byte. `watch` would take that for a
        // file from a backup, and keep both sides of it.
        for document in &mut documents {
            document.insert("Day", day as i64);
        }
        game.start(&uuids).await;
        let mut last_states = Vec::new();
        for _ in 0..HALF_HOURS_A_DAY {
            documents.rotate_left(1);
            let mut crowd = Crowd::new(&documents, players, 1).looting();
            for _ in 0..SAVES_IN_HALF_AN_HOUR {
                clock.advance(SAVE_EVERY).await;
                game.save(crowd.play()).await;
            }
            last_states = crowd.play();
        }
        game.stop(last_states).await;
        clock.advance(started + DAY * day as u32 - Instant::now()).await;

        if day == days || day.is_multiple_of(days.div_ceil(12)) {
            let mut saves = 0;
            let mut kept = 0;
            for (player, presence) in uuids.iter().zip(storage.presence(&uuids).await.unwrap()) {
                saves += presence.newest.0;
                kept += storage.history_since(*player, Revision::NONE).await.unwrap().len();
            }
            let memory = usage::memory(std::process::id()).unwrap_or(f64::NAN);
            println!("| {day} | {saves} | {kept} | {:.1} MB | {memory:.0} MiB |", megabytes_in(own_folder));
        }
    }
}

fn megabytes_in(folder: &Path) -> f64 {
    let sizes = folder.read_dir().unwrap().map(|entry| entry.unwrap().metadata().unwrap().len());
    sizes.sum::<u64>() as f64 / 1e6
}
