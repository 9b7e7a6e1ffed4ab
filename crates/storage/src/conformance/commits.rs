//! Checks of heads and revisions.

use std::slice::from_ref;
use std::sync::Arc;

use futures_util::future::{join, join_all};
use uuid::Uuid;
use wayhold_document::Document;

use super::{Author, commit, noise, read};
use crate::backend::{Backend, Depth, Filter, MAX_BATCH, RevisionRow};
use crate::{ChangeStatus, InboxEntry, Revision, RevisionInfo, RunId, Summary};

/// Commits `count` saves, and gives their rows.
async fn save_often(backend: &Arc<dyn Backend>, author: &mut Author, count: usize) -> Vec<RevisionRow> {
    let mut rows = Vec::new();
    for _ in 0..count {
        let write = author.save();
        rows.extend_from_slice(&write.revisions);
        commit(backend, &[write]).await;
    }
    rows
}

async fn numbers(backend: &Arc<dyn Backend>, player: Uuid, from: u64) -> Vec<(u64, bool)> {
    let rows = backend.history(player, Revision(from)).await.unwrap();
    let mut numbers: Vec<_> = rows.iter().map(|row| (row.number.0, row.pinned)).collect();
    numbers.sort_unstable();
    numbers
}

/// An empty backend has no head, history, inbox or list.
pub async fn a_player_who_was_never_written_has_nothing(backend: Arc<dyn Backend>) {
    let stored = read(&backend, Uuid::max()).await;
    assert_eq!((stored.head, stored.revisions, stored.inbox), (None, vec![], vec![]));
    assert_eq!(numbers(&backend, Uuid::max(), 0).await, []);
    assert_eq!(backend.revisions(Uuid::max(), &[Revision(1)]).await.unwrap(), []);
    assert!(backend.players(Filter::All, None, u32::MAX).await.unwrap().is_empty());
    assert!(backend.read(&[], Depth::Head).await.unwrap().players.is_empty());
}

/// A whole read gives the head with its current revision and its base, and no others.
pub async fn a_commit_is_read_back_whole(backend: Arc<dyn Backend>) {
    let mut author = Author::new(1);
    let rows = save_often(&backend, &mut author, 3).await;
    let write = author.own(RunId(i64::MAX as u64));
    commit(&backend, from_ref(&write)).await;

    let stored = read(&backend, author.player()).await;
    assert_eq!(stored.head.as_ref(), Some(&write.head));
    assert_eq!(stored.revisions, [rows[0].clone(), rows[2].clone()]);
}

/// The answers line up with the question, also for absent and repeated players.
pub async fn a_read_answers_in_the_order_asked(backend: Arc<dyn Backend>) {
    let writes = [Author::new(1).save(), Author::new(3).save()];
    commit(&backend, &writes).await;
    for depth in [Depth::Head, Depth::Whole] {
        let read = backend.read(&[3, 2, 1, 3].map(Uuid::from_u128), depth).await.unwrap().players;
        let heads: Vec<_> = read.iter().map(|stored| stored.head.as_ref()).collect();
        assert_eq!(heads, [Some(&writes[1].head), None, Some(&writes[0].head), Some(&writes[1].head)]);
        assert!(depth == Depth::Head || read[0].revisions.len() + read[3].revisions.len() == 2);
    }
}

/// A write is refused if the head has moved on, exists unexpectedly, or is unexpectedly missing.
pub async fn a_stale_stamp_is_refused(backend: Arc<dyn Backend>) {
    let mut author = Author::new(1);
    let first = author.save();
    let rival = author.clone().save();
    let second = author.save();
    assert!(!backend.commit(from_ref(&second)).await.unwrap(), "there is no head yet");
    commit(&backend, from_ref(&first)).await;
    assert!(!backend.commit(&[first]).await.unwrap(), "there is a head already");
    commit(&backend, from_ref(&second)).await;
    assert!(!backend.commit(&[rival]).await.unwrap(), "the head has moved on");
    assert!(!backend.commit(from_ref(&second)).await.unwrap(), "a repeat is stale too");
    assert_eq!(read(&backend, author.player()).await.head.as_ref(), Some(&second.head));
}

/// A commit is all or nothing.
pub async fn one_stale_write_refuses_the_whole_commit(backend: Arc<dyn Backend>) {
    let mut old = Author::new(2);
    let mut stale = Author::new(3);
    let first = old.save();
    commit(&backend, &[first.clone(), stale.clone().save()]).await;

    assert!(!backend.commit(&[Author::new(1).save(), old.save(), stale.save()]).await.unwrap());
    assert_eq!(read(&backend, Uuid::from_u128(1)).await.head, None);
    assert_eq!(read(&backend, old.player()).await.head.as_ref(), Some(&first.head));
    assert_eq!(numbers(&backend, old.player(), 0).await, [(1, false)]);
}

/// Two writers never both believe that they have won, whether they create a head or replace it.
pub async fn of_racing_commits_exactly_one_wins(backend: Arc<dyn Backend>) {
    let mut author = Author::new(1);
    for round in 1..=5 {
        let mut rivals = vec![author.clone(); 8];
        let writes: Vec<_> = rivals.iter_mut().map(Author::save).collect();
        let results = join_all(writes.iter().map(|write| backend.commit(from_ref(write)))).await;
        let winners: Vec<_> = (0..8).filter(|&index| *results[index].as_ref().unwrap()).collect();
        assert_eq!(winners.len(), 1, "winners in round {round}");
        assert_eq!(read(&backend, author.player()).await.head.as_ref(), Some(&writes[winners[0]].head));
        author = rivals.swap_remove(winners[0]);
    }
    assert_eq!(numbers(&backend, author.player(), 0).await.len(), 5);
}

/// Heads and their revisions come from one snapshot.
pub async fn a_read_never_sees_half_a_commit(backend: Arc<dyn Backend>) {
    let mut left = Author::new(1);
    let mut right = Author::new(2);
    let players = [left.player(), right.player()];
    commit(&backend, &[left.save(), right.save()]).await;
    let write = async {
        for _ in 0..30 {
            commit(&backend, &[left.save(), right.save()]).await;
        }
    };
    let watch = async {
        for _ in 0..100 {
            let read = backend.read(&players, Depth::Whole).await.unwrap().players;
            let current = read[0].head.as_ref().unwrap().current;
            assert_eq!(read[1].head.as_ref().unwrap().current, current);
            assert!(read.iter().all(|stored| stored.revisions.iter().any(|row| row.number == current)));
        }
    };
    join(write, watch).await;
}

/// The largest batch fits the database's limits on parameters, for new heads and for old.
pub async fn a_full_batch_commits(backend: Arc<dyn Backend>) {
    let mut authors: Vec<_> = (0..MAX_BATCH as u128).map(Author::new).collect();
    commit(&backend, &authors.iter_mut().map(|author| author.own(RunId(1))).collect::<Vec<_>>()).await;
    commit(&backend, &authors.iter_mut().map(Author::save).collect::<Vec<_>>()).await;
    let players: Vec<_> = authors.iter().map(Author::player).collect();
    let read = backend.read(&players, Depth::Whole).await.unwrap().players;
    assert_eq!(read.iter().filter(|stored| stored.revisions.len() == 1).count(), MAX_BATCH);
}

/// No column cuts a document short.
pub async fn large_revisions_are_read_back_equal(backend: Arc<dyn Backend>) {
    for size in [100 << 10, 5 << 20] {
        let write = Author::new(size as u128).store(&Document::new().with("Filler", noise(size).as_str()));
        commit(&backend, from_ref(&write)).await;
        assert!(read(&backend, write.player).await.revisions == write.revisions, "{size} bytes came back changed");
    }
}

/// History and bodies are one player's, and only those asked for.
pub async fn history_is_read_from_a_number_on(backend: Arc<dyn Backend>) {
    let mut author = Author::new(1);
    let rows = save_often(&backend, &mut author, 4).await;
    save_often(&backend, &mut Author::new(2), 5).await;

    assert_eq!(numbers(&backend, author.player(), 3).await, [(3, false), (4, false)]);
    assert_eq!(backend.history(author.player(), Revision(4)).await.unwrap()[0].info, rows[3].info);
    let mut found = backend.revisions(author.player(), &[3, 5, 1].map(Revision)).await.unwrap();
    found.sort_by_key(|row| row.number);
    assert_eq!(found, [rows[0].clone(), rows[2].clone()]);
}

/// Pins and deletions touch the named revisions of that player alone.
pub async fn revisions_can_be_pinned_and_forgotten(backend: Arc<dyn Backend>) {
    let mut author = Author::new(1);
    let mut other = Author::new(2);
    save_often(&backend, &mut author, 6).await;
    save_often(&backend, &mut other, 3).await;

    commit(&backend, &[author.write(|draft| draft.pins = vec![(Revision(1), true), (Revision(3), true)])]).await;
    let thin =
        author.write(|draft| (draft.forget, draft.pins) = ([2, 4, 5].map(Revision).into(), vec![(Revision(1), false)]));
    commit(&backend, &[thin]).await;
    save_often(&backend, &mut author, 1).await;

    assert_eq!(numbers(&backend, author.player(), 0).await, [(1, false), (3, true), (6, false), (7, false)]);
    assert_eq!(numbers(&backend, other.player(), 0).await, [(1, false), (2, false), (3, false)]);
}

/// The current revision need not be the highest.
pub async fn an_older_revision_can_become_current(backend: Arc<dyn Backend>) {
    let mut author = Author::new(1);
    let rows = save_often(&backend, &mut author, 4).await;
    let second = RevisionInfo::from_row(author.player(), &rows[1]).unwrap();
    commit(&backend, &[author.write(|draft| draft.point_at(&second, Summary::default()))]).await;
    assert_eq!(read(&backend, author.player()).await.revisions, rows[..2]);
}

/// A purge comes before the rest of its write, and spares everybody else.
pub async fn purging_clears_one_players_history_and_inbox(backend: Arc<dyn Backend>) {
    let mut authors = [Author::new(1), Author::new(2)];
    for author in &mut authors {
        save_often(&backend, author, 2).await;
        backend.enqueue(author.player(), &InboxEntry::new("gift", "gem").to_row(&ChangeStatus::Queued)).await.unwrap();
    }
    let time = jiff::Timestamp::now();
    let purge = authors[0].write(|draft| {
        draft.purge();
        draft.advance(None, crate::format::Label { time, reason: "", author: "", origin: crate::Origin::Change });
    });
    commit(&backend, from_ref(&purge)).await;

    assert_eq!(read(&backend, authors[0].player()).await.revisions, purge.revisions);
    assert_eq!(numbers(&backend, authors[0].player(), 0).await, [(3, false)]);
    assert_eq!(backend.inbox(authors[0].player(), None).await.unwrap(), []);
    assert_eq!(numbers(&backend, authors[1].player(), 0).await.len(), 2);
    assert_eq!(backend.inbox(authors[1].player(), None).await.unwrap().len(), 1);
}

/// Some databases sort their own UUID type by its time fields, or as signed numbers.
pub async fn players_are_listed_in_the_order_of_their_bytes(backend: Arc<dyn Backend>) {
    let numbers = [0, 0xff, 0x1000 << 64, 1 << 96, 0x7f << 120, 0x80 << 120, u128::MAX];
    commit(&backend, &numbers.map(|number| Author::new(number).save())).await;
    let players = numbers.map(Uuid::from_u128);

    assert_eq!(backend.players(Filter::All, None, u32::MAX).await.unwrap(), players);
    assert_eq!(backend.players(Filter::All, Some(players[3]), 2).await.unwrap(), players[4..6]);
    assert_eq!(backend.players(Filter::All, Some(players[6]), 2).await.unwrap(), players[7..]);
}

/// Names are compared exactly, and both filters follow later writes.
pub async fn players_are_found_by_name_and_by_owner(backend: Arc<dyn Backend>) {
    let named = |name: &str| {
        Document::new().with("Components", Document::new().with("Nameplate", Document::new().with("Text", name)))
    };
    let mut authors = [1, 2, 3, 4].map(Author::new);
    for (author, name) in authors.iter_mut().zip(["Zoe", "Zoë 🦀';--", "Zoe ", "Zoe"]) {
        commit(&backend, &[author.store(&named(name))]).await;
    }
    commit(&backend, &[authors[1].own(RunId(7)), authors[2].own(RunId(8)), authors[3].store(&named("Ada"))]).await;

    let filters = [Filter::Named("zoe"), Filter::Named("zoë 🦀';--"), Filter::OwnedBy(RunId(8)), Filter::Named("ada")];
    for (filter, author) in filters.into_iter().zip(&authors) {
        assert_eq!(backend.players(filter, None, 10).await.unwrap(), [author.player()], "{filter:?}");
    }
}
