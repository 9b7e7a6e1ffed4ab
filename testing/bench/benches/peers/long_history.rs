//! What a long past costs. The peer is Wayhold itself, on a player with a short one.

use std::time::Instant;

use tokio::runtime::Runtime;
use wayhold::change::Change;
use wayhold::player::{Gift, ItemKind};
use wayhold::storage::{Options, Retention};
use wayhold_bench::{Line, interleave, seconds_each};
use wayhold_operator::{Delivery, OpenMode, Operator};
use wayhold_testbed::sample;

const SHORT: u64 = 10;
const MIDDLING: u64 = 10_000;
const LONG: u64 = 100_000;
const PATH: &str = "Transform.Position.X";

pub fn lines() -> Vec<Line> {
    let runtime = Runtime::new().unwrap();
    let folder = sample::server(0);
    let options = Options { retention: Retention::everything(), ..Options::default() };
    let operator = runtime.block_on(Operator::open_with(folder.path(), None, OpenMode::Write, options)).unwrap();
    runtime.block_on(play(&operator));

    let load = |revisions| {
        seconds_each(|| runtime.block_on(operator.storage().load(sample::uuid(revisions))).unwrap().iter().count())
    };
    let blame_of_one_revision = |revisions| {
        let blame = || runtime.block_on(operator.history(sample::uuid(revisions)).blame(PATH)).unwrap();
        seconds_each(|| blame().len())
    };
    // One a round, since each makes the short past longer.
    let give = |revisions| {
        let gift = Change::Give(Gift { item: ItemKind::unseen("Test_Gem"), count: 1 });
        let started = Instant::now();
        let report = runtime.block_on(operator.changes().submit(sample::uuid(revisions), gift, &Delivery::default()));
        assert!(report.unwrap().revision.is_some(), "the gift has arrived");
        started.elapsed().as_secs_f64()
    };
    let short = "the same with 10 revisions, not 100,000";
    vec![
        Line::timed("load-long-history", short, interleave(15, [&mut || load(LONG), &mut || load(SHORT)])),
        Line::timed("change-long-history", short, interleave(15, [&mut || give(LONG), &mut || give(SHORT)])),
        Line::timed(
            "blame-long-history",
            "the same for each of 10,000 revisions, not 100,000",
            interleave(3, [&mut || blame_of_one_revision(LONG), &mut || blame_of_one_revision(MIDDLING)]),
        ),
    ]
}

/// Each player's number is also how often they are saved.
async fn play(operator: &Operator) {
    let mut document = sample::player(0);
    let run = operator.storage().start_run("bench").await.unwrap();
    for revisions in [SHORT, MIDDLING, LONG] {
        let session = run.join(sample::uuid(revisions), None).await.unwrap().session;
        for step in 0..revisions {
            document.set_at(&format!("Components.{PATH}"), step as f64).unwrap();
            session.save(document.clone()).await.unwrap();
        }
        session.leave(None).await.unwrap();
    }
}
