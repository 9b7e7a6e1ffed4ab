//! The changes that an online player has not got yet.

use std::collections::{HashMap, HashSet, VecDeque};

use wayhold_document::Bytes;
use wayhold_storage::{Answer, InboxEntry};
use wayhold_world::Atlas;

use super::{Deferral, Mark};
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
    /// Those that are left in storage, for whoever applies the inbox after the last save.
    until_offline: Vec<InboxEntry>,
    /// The ids of those that a pushing host has performed, and of those that are cancelled. After a restart of the driver,
    /// a save can bring a change's mark before the machine has heard of the change.
    done: HashSet<String>,
    /// For each that a pushing host has performed in parts, the body that was left after each part.
    rests: HashMap<String, Vec<Bytes>>,
}

impl Inbox {
    pub fn new(entries: Vec<InboxEntry>) -> Self {
        Self { ready: entries.into(), ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.ready.is_empty() && self.waiting.is_empty() && self.deferred.is_empty()
    }

    pub fn add(&mut self, entry: InboxEntry) {
        if !self.done.contains(&entry.id) && !self.rests.contains_key(&entry.id) {
            self.ready.push_back(entry);
        }
    }

    pub fn is_performed(&self, entry: &InboxEntry) -> bool {
        let newest_rest = self.rests.get(&entry.id).and_then(|rests| rests.last());
        self.done.contains(&entry.id) || newest_rest.is_some_and(|rest| *rest != entry.body)
    }

    /// Takes in a mark that a pushed save has brought, and tells whether it is to be stored. A host names a mark in every
    /// save until one is confirmed, and that of an earlier part must not bring back what has arrived since.
    pub fn note_performed(&mut self, Mark { entry, is_done, .. }: &Mark) -> bool {
        if *is_done {
            self.done.insert(entry.id.clone());
            self.forget(&entry.id);
            return true;
        }
        let rests = self.rests.entry(entry.id.clone()).or_default();
        if !self.done.contains(&entry.id) && !rests.contains(&entry.body) {
            rests.push(entry.body.clone());
            self.forget(&entry.id);
            self.waiting.push(entry.clone());
        }
        !self.is_performed(entry)
    }

    /// Takes out the change with this id, if it waits. `with_deferred` is whether the host has certainly not made those.
    pub fn cancel(&mut self, id: &str, with_deferred: bool) -> Option<InboxEntry> {
        let mut found = self.waiting.iter().chain(&self.until_offline).find(|entry| entry.id == id);
        if found.is_none() && with_deferred {
            found = self.deferred.iter().map(|(entry, _)| entry).find(|entry| entry.id == id);
        }
        let entry = found?.clone();
        self.done.insert(entry.id.clone());
        self.forget(id);
        // The others may have waited only for this one.
        if blocks_edits(&entry) {
            for entry in self.until_offline.drain(..).rev() {
                self.ready.push_front(entry);
            }
        }
        Some(entry)
    }

    fn forget(&mut self, id: &str) {
        self.ready.retain(|other| other.id != id);
        self.waiting.retain(|other| other.id != id);
        self.deferred.retain(|(other, _)| other.id != id);
        self.until_offline.retain(|other| other.id != id);
    }

    /// Puts an edit aside, and tells whether that is news.
    pub fn defer(&mut self, entry: InboxEntry, reason: Deferral) -> bool {
        if reason == Deferral::NeedsOffline {
            self.until_offline.push(entry);
            return true;
        }
        let is_news = !self.retried.contains(&entry.id);
        self.deferred.push((entry, reason));
        is_news
    }

    /// Why the newest deferred edit waits, if one does.
    pub fn deferral(&self) -> Option<Deferral> {
        if self.until_offline.iter().any(blocks_edits) {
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

/// Whether this change, once the player has left, would undo any edit that was made before.
fn blocks_edits(entry: &InboxEntry) -> bool {
    let change = ChangeRequest::decode(&entry.body).map(|request| request.change);
    matches!(change, Ok(Change::Restore { .. } | Change::Remove))
}
