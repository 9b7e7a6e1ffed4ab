//! Checks that a [`Backend`] keeps its side of the bargain. Each takes an empty backend, and panics with what is wrong.
//!
//! [`conformance_tests!`](crate::conformance_tests) makes each check a test of its own:
//!
//! ```
//! mod my_backend_conforms {
//!     wayhold_storage::conformance_tests! {
//!         #[tokio::test]
//!         async |check| check(std::sync::Arc::new(wayhold_storage::backends::MemoryBackend::new())).await
//!     }
//! }
//! ```

mod commits;
mod inbox;
mod runs;

use std::sync::Arc;

use bytes::Bytes;
use uuid::Uuid;
use wayhold_document::Document;

pub use self::commits::{
    a_commit_is_read_back_whole, a_full_batch_commits, a_player_who_was_never_written_has_nothing,
    a_read_answers_in_the_order_asked, a_read_never_sees_half_a_commit, a_stale_stamp_is_refused,
    an_older_revision_can_become_current, history_is_read_from_a_number_on, large_revisions_are_read_back_equal,
    of_racing_commits_exactly_one_wins, one_stale_write_refuses_the_whole_commit,
    players_are_found_by_name_and_by_owner, players_are_listed_in_the_order_of_their_bytes,
    purging_clears_one_players_history_and_inbox, revisions_can_be_pinned_and_forgotten,
};
pub use self::inbox::{
    a_record_is_swapped_only_from_its_stamp, an_id_is_enqueued_once, ids_are_compared_byte_for_byte,
    only_the_owner_hears_of_queued_changes, part_of_an_inbox_is_read_and_only_finished_changes_are_forgotten,
    the_inbox_keeps_its_order,
};
pub use self::runs::{
    a_dead_run_cannot_renew, a_run_expires_only_after_its_lease, a_run_is_listed_with_its_latest_info,
    the_database_clock_moves_on,
};
use crate::backend::{Backend, Depth, Stored, Write};
use crate::format::{Draft, HeadState, Held, Label, Text};
use crate::ids::Tokens;
use crate::{Origin, RunId};

/// One check.
pub type Check = fn(Arc<dyn Backend>) -> futures_util::future::BoxFuture<'static, ()>;

/// Declares one test for each check in [`conformance`](crate::conformance).
///
/// It takes the attributes of a test, and an async closure that gets a [`Check`](crate::conformance::Check), makes an
/// empty backend, and runs the one on the other.
#[macro_export]
macro_rules! conformance_tests {
    ($(#[$attribute:meta])* async |$check:ident| $body:expr) => {
        $crate::conformance_tests! { @each [$(#[$attribute])*] $check $body;
            a_player_who_was_never_written_has_nothing
            a_commit_is_read_back_whole
            a_read_answers_in_the_order_asked
            a_stale_stamp_is_refused
            one_stale_write_refuses_the_whole_commit
            of_racing_commits_exactly_one_wins
            a_read_never_sees_half_a_commit
            a_full_batch_commits
            large_revisions_are_read_back_equal
            history_is_read_from_a_number_on
            revisions_can_be_pinned_and_forgotten
            an_older_revision_can_become_current
            purging_clears_one_players_history_and_inbox
            players_are_listed_in_the_order_of_their_bytes
            players_are_found_by_name_and_by_owner
            the_inbox_keeps_its_order
            part_of_an_inbox_is_read_and_only_finished_changes_are_forgotten
            an_id_is_enqueued_once
            ids_are_compared_byte_for_byte
            only_the_owner_hears_of_queued_changes
            a_run_is_listed_with_its_latest_info
            a_dead_run_cannot_renew
            a_run_expires_only_after_its_lease
            the_database_clock_moves_on
            a_record_is_swapped_only_from_its_stamp
        }
    };
    (@each $attributes:tt $check:ident $body:expr; $($name:ident)*) => {
        async fn run_check($check: $crate::conformance::Check) {
            $body
        }
        $($crate::conformance_tests! { @one $attributes $name })*
    };
    (@one [$(#[$attribute:meta])*] $name:ident) => {
        $(#[$attribute])*
        async fn $name() {
            run_check(|backend| Box::pin($crate::conformance::$name(backend))).await
        }
    };
}

/// Makes one player's writes as the engine would, so that a backend may look inside them.
#[derive(Clone)]
struct Author(Held);

impl Author {
    fn new(number: u128) -> Self {
        Self(Held { head: HeadState { player: Uuid::from_u128(number), ..HeadState::default() }, base: None })
    }

    fn player(&self) -> Uuid {
        self.0.head.player
    }

    fn write(&mut self, edit: impl FnOnce(&mut Draft)) -> Arc<Write> {
        let mut draft = Draft::new(self.0.clone(), Tokens::new(None).next());
        edit(&mut draft);
        let (write, held) = draft.finish();
        self.0 = held;
        write
    }

    /// A state that differs a little from the last, so that it is stored as a delta.
    fn save(&mut self) -> Arc<Write> {
        let count = self.0.head.last.0 as i64;
        self.store(&Document::new().with("Count", count).with("Filler", noise(600).as_str()))
    }

    fn store(&mut self, document: &Document) -> Arc<Write> {
        let text = Text::of(self.player(), document).expect("the document is within the limits");
        let label = Label { time: jiff::Timestamp::now(), reason: "check", author: "suite", origin: Origin::Save };
        self.write(|draft| {
            draft.advance(Some(text), label);
        })
    }

    fn own(&mut self, run: RunId) -> Arc<Write> {
        self.write(|draft| draft.head.owner = Some(run))
    }
}

/// Text that hardly compresses.
fn noise(length: usize) -> String {
    let mut random = fastrand::Rng::with_seed(1);
    std::iter::repeat_with(|| random.alphanumeric()).take(length).collect()
}

fn every_byte() -> Bytes {
    (0..=u8::MAX).collect()
}

async fn commit(backend: &Arc<dyn Backend>, writes: &[Arc<Write>]) {
    assert!(backend.commit(writes).await.unwrap(), "a commit with current stamps was refused");
}

async fn read(backend: &Arc<dyn Backend>, player: Uuid) -> Stored {
    let mut stored = backend.read(&[player], Depth::Whole).await.unwrap().players.remove(0);
    stored.revisions.sort_by_key(|row| row.number);
    stored
}
