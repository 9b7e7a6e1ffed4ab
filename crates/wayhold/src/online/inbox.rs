//! The changes that an online player has not got yet.

use std::collections::{HashSet, VecDeque};

use wayhold_storage::{Answer, Change as InboxEntry, Revision};
use wayhold_world::Atlas;

use super::Deferral;
use crate::change::{Change, ChangeRequest, Subject, answer};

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
    /// Whether a change waits for the player to leave that would then undo any edit made before.
    is_blocked_until_offline: bool,
    /// The ids of those that a pushing host has performed. After a restart of the driver, a save can bring a change's
    /// mark before the machine has heard of the change.
    performed: HashSet<String>,
}

impl Inbox {
    pub fn new(entries: Vec<InboxEntry>) -> Self {
        Self { ready: entries.into(), ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.ready.is_empty() && self.waiting.is_empty() && self.deferred.is_empty()
    }

    pub fn add(&mut self, entry: InboxEntry) {
        if !self.is_performed(&entry) {
            self.ready.push_back(entry);
        }
    }

    pub fn is_performed(&self, entry: &InboxEntry) -> bool {
        self.performed.contains(&entry.id)
    }

    pub fn note_performed(&mut self, entry: &InboxEntry) {
        self.performed.insert(entry.id.clone());
        self.ready.retain(|other| other.id != entry.id);
        self.waiting.retain(|other| other.id != entry.id);
        self.deferred.retain(|(other, _)| other.id != entry.id);
    }

    /// Puts an edit aside, and tells whether that is news.
    pub fn defer(&mut self, entry: InboxEntry, reason: Deferral) -> bool {
        if reason == Deferral::NeedsOffline {
            // It is left in storage, for whoever applies the inbox after the last save.
            let change = ChangeRequest::decode(&entry.body).map(|request| request.change);
            self.is_blocked_until_offline |= matches!(change, Ok(Change::Restore { .. } | Change::Remove));
            return true;
        }
        let is_news = !self.retried.contains(&entry.id);
        self.deferred.push((entry, reason));
        is_news
    }

    /// Why the newest deferred edit waits, if one does.
    pub fn deferral(&self) -> Option<Deferral> {
        if self.is_blocked_until_offline {
            return Some(Deferral::NeedsOffline);
        }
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
