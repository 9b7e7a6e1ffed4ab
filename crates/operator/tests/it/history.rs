//! Reading a player's past, and recording it.

use std::time::Duration;

use jiff::Timestamp;
use wayhold::player::Part;
use wayhold_document::{Document, Value};
use wayhold_operator::{Delivery, OpenMode, Operator};
use wayhold_storage::{Options, WallClock};
use wayhold_testbed::sample;

use crate::harness::{agreed, gems, operator, send};

#[tokio::test]
async fn a_timeline_shows_a_loss_and_ends_at_the_newest_state() {
    let server = sample::server(1);
    let operator = operator(&server).await;
    send(&operator, 0, gems(64), Delivery::default()).await;
    operator.changes().restore(sample::uuid(0), 1.into(), Part::Inventory, &agreed()).await.unwrap();
    let points = operator.history(sample::uuid(0)).timeline(10).await.unwrap();
    assert_eq!(points.iter().map(|it| (it.gained, it.lost)).collect::<Vec<_>>(), [(0, 0), (64, 0), (0, 64)]);
    let thinned = operator.history(sample::uuid(0)).timeline(2).await.unwrap();
    assert_eq!(thinned.iter().map(|it| it.entry.revision.0).collect::<Vec<_>>(), [1, 3]);
}

#[tokio::test]
async fn a_watch_that_sees_two_saves_at_once_records_both_in_order() {
    let server = sample::server(1);
    let (operator, player) = (operator(&server).await, sample::uuid(0));
    let mut watch = operator.watch().unwrap();
    watch.next(|| ()).await.unwrap();
    let file = server.path().join(format!("universe/players/{player}.json"));
    for index in [1, 2] {
        tokio::time::sleep(Duration::from_millis(20)).await;
        std::fs::rename(&file, file.with_added_extension("bak")).unwrap();
        std::fs::write(&file, sample::player(index).to_json()).unwrap();
    }
    while watch.next(|| ()).await.unwrap().is_empty() {}

    let names = operator.history(player).blame("Nameplate.Text").await.unwrap().into_iter().map(|change| change.after);
    assert_eq!(names.collect::<Vec<_>>(), [2, 1, 0].map(|index| Some(sample::name(index).into())));

    // The save that was found in the `.bak` ages like any other.
    let clock = WallClock::starting_at(Timestamp::now() + Duration::from_hours(60 * 24));
    let later = Operator::open_with(server.path(), None, OpenMode::Write, Options { clock, ..Options::default() });
    assert_eq!(later.await.unwrap().thin().await.unwrap().revisions, 1);
}

#[tokio::test]
async fn a_blame_of_large_values_leaves_the_oldest_out_and_says_so() {
    let server = sample::server(1);
    let operator = operator(&server).await;
    let text = |letter: &str| Value::from(letter.repeat(6 << 20).as_str());
    for letter in ["a", "b", "c"] {
        let player = Document::new().with("Components", Document::new().with("Book", text(letter)));
        operator.storage().save(sample::uuid(0), player).await.unwrap();
    }
    let changes = operator.history(sample::uuid(0)).blame("Book").await.unwrap();
    let left_out = Some(Value::from("(6291458 bytes, left out)"));
    assert!(changes[0].after == Some(text("c")) && changes[0].before == Some(text("b")));
    assert!(changes[1].before == left_out && changes[2].after == left_out && changes[2].before.is_none());
}
