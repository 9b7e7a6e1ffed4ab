//! One line on how the server is doing.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::fmt::Write;
use std::time::Duration;

use wayhold::commands::Command;
use wayhold::{Histogram, Stats, Universe};

use super::output::Output;
use crate::text::counted;

const FIRST_AFTER: Duration = Duration::from_secs(2);
const INTERVAL: Duration = Duration::from_secs(10);

/// The line names this many worlds, the fullest first.
const WORLDS_SHOWN: usize = 4;

/// The `status` command.
pub fn command() -> Command {
    Command::new("status", "Tells how the server has done since it started", |context| async move {
        let universe = context.universe()?;
        let stats = universe.stats();
        let line = describe(universe, &stats, &stats.save_time, &stats.tick_time);
        context.reply(format!("Since the start: {line}"));
        Ok(())
    })
}

/// Prints the line now and then, with the times since the one before. An empty server says so once.
pub async fn keep_telling(universe: &Universe, output: Output) -> Infallible {
    let mut before = universe.stats();
    let mut wait = FIRST_AFTER;
    loop {
        tokio::time::sleep(wait).await;
        let now = universe.stats();
        let saves = now.save_time.since(&before.save_time);
        let ticks = now.tick_time.since(&before.tick_time);
        if wait == FIRST_AFTER || now.players + before.players > 0 || saves.count() > 0 {
            output.say(describe(universe, &now, &saves, &ticks));
        }
        (before, wait) = (now, INTERVAL);
    }
}

fn describe(universe: &Universe, stats: &Stats, saves: &Histogram, ticks: &Histogram) -> String {
    let arrived = stats.teleports.arrived + stats.teleports.handed_over;
    let mut line =
        format!("{} online{} | {}", stats.players, whereabouts(universe), counted(arrived as usize, "teleport"));
    _ = write!(line, " | {}", counted(stats.save_time.count() as usize, "save"));
    if saves.count() > 0 {
        _ = write!(line, ", 99% {}", within(saves));
    }
    if ticks.count() > 0 {
        _ = write!(line, " | 99% of ticks {}", within(ticks));
    }
    for (count, trouble) in [(stats.save_failures, "failed save"), (stats.leases_lost, "lost lease")] {
        if count > 0 {
            _ = write!(line, " | {}", counted(count as usize, trouble));
        }
    }
    line
}

fn whereabouts(universe: &Universe) -> String {
    let mut worlds = BTreeMap::<String, usize>::new();
    for world in universe.players().iter().filter_map(|player| player.world()) {
        *worlds.entry(world.name().to_owned()).or_default() += 1;
    }
    let mut worlds = Vec::from_iter(worlds);
    worlds.sort_by_key(|(_, players)| std::cmp::Reverse(*players));
    let mut shown: Vec<_> =
        worlds.iter().take(WORLDS_SHOWN).map(|(world, players)| format!("{players} in {world}")).collect();
    shown.extend((worlds.len() > WORLDS_SHOWN).then(|| "...".to_owned()));
    if shown.is_empty() { String::new() } else { format!(" ({})", shown.join(", ")) }
}

fn within(times: &Histogram) -> String {
    times
        .quantile(0.99)
        .map_or("off the scale".into(), |bound| format!("within {} ms", bound.as_micros() as f64 / 1000.0))
}
