//! Safe storage for a server that has its own entities: join, save, take a gift, trade, and move to another server.
//!
//! `cargo run -p wayhold-storage --example sessions [LOCATION]`, where the location is a folder or a database URL.

use std::error::Error;
use std::time::Duration;

use uuid::Uuid;
use wayhold_document::Document;
use wayhold_storage::{Answer, Event, HandOverOutcome, InboxEntry, Options, Storage};

const PATIENCE: Duration = Duration::from_secs(5);

fn with_gems(count: i64) -> Document {
    Document::new().with("Gems", count)
}

fn gems(player: Option<&Document>) -> i64 {
    player.and_then(|player| player.get("Gems")?.as_i64()).unwrap_or(0)
}

/// The one function that applies a change, whether the player is online or not.
fn give_gems(player: Option<&Document>, change: &InboxEntry) -> Answer {
    Answer::Changed { document: with_gems(gems(player) + i64::from(change.body[0])), outcome: "given".into() }
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let storage = match std::env::args().nth(1) {
        Some(location) => Storage::open(&location.parse()?, Options::default()).await?,
        None => Storage::in_memory(),
    };
    let (lobby, arena) = (storage.start_run("lobby").await?, storage.start_run("arena").await?);
    let (ada, bo) = (lobby.join(Uuid::new_v4(), None).await?.session, lobby.join(Uuid::new_v4(), None).await?.session);
    println!("Ada is saved as revision {}", ada.save(with_gems(5)).await?);

    // An operator sends a gift. They could be on any machine, and need not know where Ada is.
    let (operator, player) = (storage.clone(), ada.player());
    let gift = tokio::spawn(async move {
        let gift = InboxEntry::new("welcome", vec![3]).by("operator").reason("give 3 gems");
        operator.deliver(player, &gift, PATIENCE, |player, _, change| give_gems(player, change)).await
    });
    match ada.event().await {
        Some(Event::Change(change)) => ada.answer(&change, give_gems(Some(&with_gems(5)), &change)).await?,
        // On `LeaseInDoubt` a real server stops play, and on `Lost` it disconnects the player.
        other => return Err(format!("expected the gift, got {other:?}").into()),
    };
    println!("the gift: {:?}", gift.await??);

    // Both sides of a trade are stored, or neither.
    lobby.save_together([(&ada, with_gems(6)), (&bo, with_gems(2))]).await?;

    let hand_over = ada.hand_over(with_gems(6), "arena", "the red gate", PATIENCE).await?;
    let arrived = arena.join(player, Some(hand_over.ticket())).await?;
    assert!(matches!(tokio::spawn(hand_over.outcome()).await??, HandOverOutcome::Arrived));
    println!("Ada arrives at {:?} with {} gems", arrived.destination, gems(arrived.document.as_ref()));

    arrived.session.leave(arrived.document).await?;
    bo.leave(with_gems(2)).await?;
    lobby.close(PATIENCE).await?;
    arena.close(PATIENCE).await?;
    for revision in storage.history(player, None, 10).await?.items {
        println!("{} {} by {}", revision.revision, revision.reason, revision.author);
    }
    Ok(storage.close().await?)
}
