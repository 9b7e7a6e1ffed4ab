//! Measures Wayhold beside a peer, and reports the ratios.

pub mod saves;

use std::fmt::Write;
use std::path::Path;
use std::time::{Duration, Instant};

use wayhold::Document;
use wayhold::document::Bytes;
use wayhold_testbed::{files_in, locate, sample};

/// The `wayhold` binary's allocator, for both sides of every line.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// One row of the table.
#[derive(Debug, Clone)]
pub struct Line {
    /// As `peers.json` has it.
    pub name: String,
    /// What Wayhold is compared with.
    pub peer: String,
    /// The unit of both costs, such as `µs` or `bytes`.
    pub unit: &'static str,
    /// Wayhold's cost for one operation.
    pub ours: f64,
    /// The peer's.
    pub theirs: f64,
}

impl Line {
    /// From the seconds that one operation takes each side.
    pub fn timed(name: &str, peer: &str, [ours, theirs]: [f64; 2]) -> Self {
        let (unit, scale) = if ours < 1e-6 { ("ns", 1e9) } else { ("µs", 1e6) };
        Self { name: name.to_owned(), peer: peer.to_owned(), unit, ours: ours * scale, theirs: theirs * scale }
    }

    /// Above 1 means that Wayhold is better.
    pub fn ratio(&self) -> f64 {
        self.theirs / self.ours
    }
}

/// Runs the sides in turn, `rounds` times after a warm-up, so that a noisy moment hits them all. Each gives its cost
/// for one operation; the result is each side's median.
pub fn interleave<const SIDES: usize>(rounds: usize, mut sides: [&mut dyn FnMut() -> f64; SIDES]) -> [f64; SIDES] {
    let samples: Vec<_> = (0..=rounds).map(|_| sides.each_mut().map(|side| side())).skip(1).collect();
    std::array::from_fn(|side| {
        let mut costs: Vec<_> = samples.iter().map(|round| round[side]).collect();
        costs.sort_by(f64::total_cmp);
        costs[costs.len() / 2]
    })
}

/// The seconds for one operation. `batch` is repeated for 50 ms at least, and tells how many it did.
pub fn seconds_each(mut batch: impl FnMut() -> usize) -> f64 {
    let (started, mut done) = (Instant::now(), 0);
    while started.elapsed() < Duration::from_millis(50) {
        done += batch();
    }
    started.elapsed().as_secs_f64() / done as f64
}

/// The text of 40 real players where the game's files are present, and of generated ones otherwise.
pub fn players() -> Vec<Bytes> {
    let folder = locate::game_files().join("universe/universe/players");
    if !folder.is_dir() {
        return (0..40).map(|index| sample::player(index).to_json()).collect();
    }
    let files = files_in(&folder).into_iter().filter(|(path, _)| path.extension() == Some("json".as_ref()));
    files.map(|(_, text)| text.into()).collect()
}

/// [`players`], read.
pub fn documents() -> Vec<Document> {
    players().into_iter().map(|text| Document::parse(text).expect("a player that the game wrote")).collect()
}

/// A group of lines: the names by which it can be chosen, and what measures it.
pub type Group = (&'static str, fn() -> Vec<Line>);

/// Whether the command line names one of these, or nothing at all.
pub fn is_wanted(names: &str) -> bool {
    let mut wanted = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).peekable();
    wanted.peek().is_none() || wanted.any(|wanted| names.split(' ').any(|name| name.starts_with(&wanted)))
}

/// Runs the groups that the command line names, or all. Prints the table, and writes `target/peers.json`.
pub fn run(groups: &[Group]) {
    let mut ratios = Vec::new();
    println!("| Line | Wayhold | Peer | Ratio | The peer |\n|---|---|---|---|---|");
    for line in groups.iter().filter(|(names, _)| is_wanted(names)).flat_map(|(_, measure)| measure()) {
        let mut row = format!("| `{}` |", line.name);
        for cost in [line.ours, line.theirs] {
            write!(row, " {cost:.*} {} |", usize::from(cost < 100.0), line.unit).expect("a String takes every write");
        }
        println!("{row} {:.1} | {} |", line.ratio(), line.peer);
        ratios.push(serde_json::json!({"name": line.name, "ratio": line.ratio()}));
    }
    let target = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../target");
    std::fs::create_dir_all(&target).expect("a writable project");
    std::fs::write(target.join("peers.json"), format!("{:#}\n", serde_json::Value::from(ratios)))
        .expect("a writable project");
}
