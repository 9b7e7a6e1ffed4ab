//! An hour of players and worlds coming and going, on a simulated clock.

use std::collections::VecDeque;
use std::time::Duration;

use wayhold::storage::{Options, WallClock};
use wayhold::{Teleport, Universe, WorldConfig};
use wayhold_testbed::usage;

use crate::join;

const ONLINE: usize = 10;

pub fn run() {
    let folder = tempfile::tempdir().unwrap();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build().unwrap();
    runtime.block_on(async {
        let options = Options { clock: WallClock::starting_at(WallClock::default().now()), ..Options::default() };
        let builder = Universe::builder().folder(folder.path()).storage_options(options);
        let universe = builder.worlds_on(tokio::runtime::Handle::current()).open().await.unwrap();
        let (mut online, mut readings) = (VecDeque::new(), Vec::new());
        // Each second a new player comes and one goes, so does a world, and everybody teleports.
        for second in 0..3600 {
            let world = universe.add_world(WorldConfig::new(&format!("instance{second}"))).unwrap();
            online.push_back(join(&universe, second).await);
            for player in &online {
                player.teleport(Teleport::to([second as f64, 70.0, 0.0]).in_world(&world).recorded_as("Churn")).await;
            }
            universe.remove_world(world.name()).await.unwrap();
            if online.len() > ONLINE {
                universe.leave(&online.pop_front().unwrap()).await.unwrap();
            }
            tokio::time::sleep(Duration::from_secs(1)).await;
            if second % 600 == 599 {
                readings.push(format!("{:.1}", usage::memory(std::process::id()).unwrap()));
            }
        }
        universe.shutdown().await.unwrap();
        println!("An hour of churn, MiB every ten minutes: {}", readings.join(", "));
    });
}
