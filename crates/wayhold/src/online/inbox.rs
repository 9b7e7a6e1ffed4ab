//! The changes that an online player has not got yet.

use std::collections::VecDeque;

use wayhold_storage::{Answer, Change as InboxEntry, Revision};
use wayhold_world::Atlas;

use super::Deferral;
use crate::change::{ChangeRequest, Subject, answer};

#[derive(Default)]
pub(super) struct Inbox {
    /// To be applied, oldest first.
    pub ready: VecDeque<InboxEntry>,
    /// Those that could not be applied yet, such as a gift to a full inventory. They block nothing.
    pub waiting: Vec<InboxEntry>,
    /// Edits that the host could not make because of where the player is. They block only later edits.
    /// No saved state tells when that is over, so they are simply tried again.
    deferred: Vec<(InboxEntry, Deferral)>,
    /// Whether the deferred edits are due for another try.
    pub is_retry_due: bool,
    /// The ids of those that are having another try. The inbox says already why they wait.
    retried: Vec<String>,
}

impl Inbox {
    pub fn new(entries: Vec<InboxEntry>) -> Self {
        Self { ready: entries.into(), ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.ready.is_empty() && self.waiting.is_empty() && self.deferred.is_empty()
    }

    /// Puts an edit aside, and tells whether that is news.
    pub fn defer(&mut self, entry: InboxEntry, reason: Deferral) -> bool {
        let is_news = !self.retried.contains(&entry.id);
        self.deferred.push((entry, reason));
        is_news
    }

    /// Why the newest deferred edit waits, if one does.
    pub fn deferral(&self) -> Option<Deferral> {
        self.deferred.last().map(|(_, reason)| *reason)
    }

    /// Puts the deferred edits in front of the later changes, if they are due for another try.
    pub fn retry_deferred(&mut self) {
        if !std::mem::take(&mut self.is_retry_due) || self.deferred.is_empty() {
            return;
        }
        self.retried = self.deferred.iter().map(|(entry, _)| entry.id.clone()).collect();
        while let Some((entry, _)) = self.deferred.pop() {
            self.ready.push_front(entry);
        }
    }

    /// The revision that the next change is based on, if it names one.
    pub fn next_is_based_on(&self) -> Option<Revision> {
        ChangeRequest::decode(&self.ready.front()?.body).ok()?.based_on
    }

    /// Makes those waiting changes ready that `player` could get now, and tells whether there were any. They go to the
    /// front, since they are older than the rest.
    ///
    /// Trying them on a saved state first spares the world's thread a try each second.
    pub fn retry_waiting(&mut self, player: Subject<'_>, worlds: &dyn Atlas) -> bool {
        let is_possible = |entry: &mut InboxEntry| !matches!(answer(player, entry, worlds), Answer::Waiting { .. });
        let possible: Vec<_> = self.waiting.extract_if(.., is_possible).collect();
        let found_any = !possible.is_empty();
        for entry in possible.into_iter().rev() {
            self.ready.push_front(entry);
        }
        found_any
    }
}
