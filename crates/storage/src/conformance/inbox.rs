//! Checks of the inbox and the shared records.

use std::sync::Arc;

use uuid::Uuid;

use super::{Author, commit, every_byte, read};
use crate::backend::{Backend, InboxPart, InboxRow, InboxState, MAX_KEY_BYTES, RecordRow};
use crate::{ChangeStatus, InboxEntry, RunId};

fn row(id: &str, state: InboxState) -> InboxRow {
    InboxRow { id: id.to_owned(), state, data: [&every_byte()[..], &[state as u8]].concat().into() }
}

/// Keys that a collation, a padding rule or a careless statement would confuse.
fn awkward_keys() -> Vec<String> {
    ["a", "A", "a ", "á", "🦀", "🦐", "';--\\%", &"x".repeat(MAX_KEY_BYTES)].map(String::from).into()
}

/// Rows come in the order that they were added, which an update does not change. A read leaves out those that are done.
pub async fn the_inbox_keeps_its_order(backend: Arc<dyn Backend>) {
    let mut author = Author::new(1);
    commit(&backend, &[author.save()]).await;
    for id in ["z", "m", "a"] {
        backend.enqueue(author.player(), &row(id, InboxState::Queued)).await.unwrap();
    }
    let updates = vec![
        row("m", InboxState::Done),
        row("z", InboxState::Waiting),
        row("y", InboxState::Queued),
        row("b", InboxState::Queued),
    ];
    commit(&backend, &[author.write(|draft| draft.inbox = updates.clone())]).await;

    let mut all = vec![
        updates[1].clone(),
        updates[0].clone(),
        row("a", InboxState::Queued),
        updates[2].clone(),
        updates[3].clone(),
    ];
    assert_eq!(backend.inbox(author.player(), None).await.unwrap(), all);
    assert_eq!(backend.inbox(author.player(), Some("m")).await.unwrap(), [all.remove(1)]);
    assert_eq!(read(&backend, author.player()).await.inbox, all);
}

/// A backend may keep the changes that it is told to forget, but must not forget others.
pub async fn part_of_an_inbox_is_read_and_only_finished_changes_are_forgotten(backend: Arc<dyn Backend>) {
    let mut author = Author::new(1);
    let player = author.player();
    let done = ChangeStatus::Done { outcome: every_byte(), revision: None };
    let success = InboxEntry::new("z", "").to_row_of(&done, true);
    let mut rows = vec![row("c", InboxState::Done), success, row("b", InboxState::Waiting), row("a", InboxState::Done)];
    commit(&backend, &[author.write(|draft| draft.inbox = rows.clone())]).await;
    backend.enqueue(Uuid::max(), &rows[3]).await.unwrap();

    assert_eq!(backend.inbox_part(player, InboxPart::Newest(3)).await.unwrap(), rows[1..]);
    assert_eq!(backend.inbox_part(player, InboxPart::Newest(9)).await.unwrap(), rows);
    let unsuccessful = backend.inbox_part(player, InboxPart::Unsuccessful).await.unwrap();
    assert_eq!(unsuccessful, [0, 2, 3].map(|index| rows[index].clone()));

    if backend.forget_changes(player, &("a".to_owned().."c".to_owned())).await.unwrap() {
        rows.pop();
    }
    backend.tidy(true).await.unwrap();
    assert_eq!(backend.inbox(player, None).await.unwrap(), rows);
    assert_eq!(backend.inbox(Uuid::max(), None).await.unwrap().len(), 1);
}

/// Enqueuing again never undoes what became of a change. Another player may use the same id.
pub async fn an_id_is_enqueued_once(backend: Arc<dyn Backend>) {
    let player = Uuid::from_u128(1);
    let other = Uuid::from_u128(2);
    backend.enqueue(player, &row("gift", InboxState::Done)).await.unwrap();
    backend.enqueue(player, &row("gift", InboxState::Queued)).await.unwrap();
    backend.enqueue(other, &row("gift", InboxState::Queued)).await.unwrap();

    assert_eq!(backend.inbox(player, None).await.unwrap(), [row("gift", InboxState::Done)]);
    assert_eq!(backend.inbox(other, None).await.unwrap(), [row("gift", InboxState::Queued)]);
}

/// Change ids and record keys that differ at all are different.
pub async fn ids_are_compared_byte_for_byte(backend: Arc<dyn Backend>) {
    let record = |key: &String| RecordRow { key: key.clone(), stamp: 1, value: key.clone().into() };
    for key in &awkward_keys() {
        backend.enqueue(Uuid::nil(), &row(key, InboxState::Queued)).await.unwrap();
        assert!(backend.swap_record(&record(key), None).await.unwrap(), "{key:?} is new");
    }
    for key in &awkward_keys() {
        assert_eq!(backend.inbox(Uuid::nil(), Some(key)).await.unwrap(), [row(key, InboxState::Queued)]);
        assert_eq!(backend.records(Some(key)).await.unwrap(), [record(key)]);
    }
    assert_eq!(backend.records(None).await.unwrap().len(), awkward_keys().len());
}

/// A run's poll names the queued rows of its own players, and nothing else.
pub async fn only_the_owner_hears_of_queued_changes(backend: Arc<dyn Backend>) {
    let writes = [Author::new(1).own(RunId(7)), Author::new(2).own(RunId(8)), Author::new(3).save()];
    commit(&backend, &writes).await;
    for write in &writes {
        for (id, state) in [("new", InboxState::Queued), ("seen", InboxState::Waiting), ("old", InboxState::Done)] {
            backend.enqueue(write.player, &row(id, state)).await.unwrap();
        }
    }
    assert_eq!(backend.queued(RunId(7)).await.unwrap(), [(writes[0].player, "new".to_owned())]);
    assert_eq!(backend.queued(RunId(9)).await.unwrap(), []);
}

/// A record is a compare-and-swap too.
pub async fn a_record_is_swapped_only_from_its_stamp(backend: Arc<dyn Backend>) {
    let record = |stamp| RecordRow { key: "warps".into(), stamp, value: every_byte() };
    assert!(!backend.swap_record(&record(1), Some(5)).await.unwrap(), "there is none yet");
    assert!(backend.swap_record(&record(1), None).await.unwrap());
    assert!(!backend.swap_record(&record(2), None).await.unwrap(), "there is one already");
    assert!(backend.swap_record(&record(3), Some(1)).await.unwrap());
    assert!(!backend.swap_record(&record(4), Some(1)).await.unwrap(), "it has moved on");
    assert_eq!(backend.records(Some("warps")).await.unwrap(), [record(3)]);
    assert_eq!(backend.records(Some("homes")).await.unwrap(), []);
}
