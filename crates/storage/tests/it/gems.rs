//! Players who carry a counted item, so that a loss or a duplicate shows as a wrong total.

use std::time::Duration;

use uuid::Uuid;
use wayhold_document::Document;
use wayhold_storage::{Answer, Event, InboxEntry, Origin, Revision, Run, Session, Storage};

pub const P: Uuid = Uuid::from_u128(0xa);
pub const Q: Uuid = Uuid::from_u128(0xb);

/// Long enough for anything that is going to happen.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// Large enough that a change of gems is stored as a delta.
pub fn with_gems(count: i64) -> Document {
    let past: String = (1..60u64).map(|step| format!("{:x} ", step.wrapping_mul(0x9e37_79b9_7f4a_7c15))).collect();
    Document::new().with("Gems", count).with("Past", past.as_str())
}

pub fn gems(document: &Document) -> i64 {
    document.get("Gems").unwrap().as_i64().unwrap()
}

pub async fn stored_gems(storage: &Storage, player: Uuid) -> Option<i64> {
    storage.load(player).await.unwrap().map(|loaded| gems(&loaded.document))
}

/// The gems and origin of every revision, oldest first. A removal counts as -1.
pub async fn past(storage: &Storage, player: Uuid) -> Vec<(i64, Origin)> {
    let history = storage.history(player, None, usize::MAX).await.unwrap().items;
    let numbers: Vec<_> = history.iter().rev().map(|info| info.revision).collect();
    let versions = storage.revisions(player, &numbers).await.unwrap();
    versions.iter().map(|version| (version.document.as_ref().map_or(-1, gems), version.info.origin)).collect()
}

pub async fn past_gems(storage: &Storage, player: Uuid) -> Vec<i64> {
    past(storage, player).await.into_iter().map(|(gems, _)| gems).collect()
}

/// Joins, and saves this many gems.
pub async fn playing(run: &Run, player: Uuid, count: i64) -> Session {
    let session = run.join(player, None).await.unwrap().session;
    session.save(with_gems(count)).await.unwrap();
    session
}

pub fn gift(id: &str) -> InboxEntry {
    InboxEntry::new(id, "one gem").by("operator").reason("give")
}

pub fn add_a_gem(document: Option<&Document>, _: Revision, _: &InboxEntry) -> Answer {
    Answer::Changed { document: with_gems(document.map_or(0, gems) + 1), outcome: "given".into() }
}

/// Skips other events until one matches.
pub async fn hears(session: &Session, wanted: impl Fn(&Event) -> bool) -> Event {
    loop {
        let event = tokio::time::timeout(PATIENCE, session.event()).await.expect("no such event came").unwrap();
        if wanted(&event) {
            return event;
        }
    }
}
