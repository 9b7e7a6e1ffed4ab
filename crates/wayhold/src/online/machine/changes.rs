//! Changes to a live player.

use std::{fmt, mem};

use wayhold_storage::{Answer, Change as InboxEntry, Revision};
use wayhold_world::TeleportError;

use super::{Host, LiveChange, OnlinePlayer, State};
use crate::change::{self, Change, ChangeRequest, Outcome, Status, Subject};
use crate::online::{Action, Commit, Content, Deferral, DisconnectReason, Mark};
use crate::player::StoredPlace;

impl OnlinePlayer {
    pub(super) fn apply_next_change(&mut self, revision: Revision) {
        let Some(entry) = self.inbox.ready.pop_front() else { return };
        let request = ChangeRequest::decode(&entry.body).ok().filter(|request| request.conflict(revision).is_none());
        let teleport = match request.map(|request| request.change) {
            // Such a host would go on saving the player.
            Some(Change::Remove) if self.host == Host::Pushing => return self.defer(entry, Deferral::NeedsOffline),
            // A conflict, a change that cannot be read and a removal need nothing of the live player.
            None | Some(Change::Remove) => {
                let answer = change::answer(self.subject(revision), &entry, &*self.worlds);
                return self.conclude_change(entry, answer);
            }
            Some(Change::Tell { text }) => return self.notify(entry, Action::Tell(text.into()), "told"),
            Some(Change::Kick { reason }) => {
                return self.notify(entry, Action::Disconnect(DisconnectReason::Kicked(reason)), "disconnected");
            }
            // The host makes a real teleport of it, so that listeners, terrain and the client all take part.
            Some(Change::Teleport(teleport)) => {
                self.actions.push_back(Action::Teleport(teleport.clone()));
                Some((teleport, self.stored.document.as_ref().map(StoredPlace::of).unwrap_or_default()))
            }
            Some(_) => {
                // The host may be able to make this edit by now, but an older one would then undo it.
                if let Some(reason) = self.inbox.deferral() {
                    return self.defer(entry, reason);
                }
                self.actions.push_back(Action::Edit { entry: entry.clone(), revision });
                None
            }
        };
        self.state = State::Applying(Box::new(LiveChange { entry, teleport, was_paused: false }));
    }

    /// Carries out a change that reaches the player's client, and leaves their state alone.
    fn notify(&mut self, entry: InboxEntry, action: Action, done: &str) {
        self.commit_answer(entry, Answer::Unchanged { outcome: Outcome::new(Status::Changed, done).encode() });
        self.actions.push_back(action);
    }

    /// Ends `Applying`, if that is the state. It gives no change whose mark a pushed save has brought: whatever the
    /// host answers now is about a second try of it.
    pub(super) fn take_live_change(&mut self) -> Option<LiveChange> {
        match mem::replace(&mut self.state, State::Playing) {
            State::Applying(change) if self.inbox.is_performed(&change.entry) => None,
            State::Applying(change) => Some(*change),
            other => {
                self.state = other;
                None
            }
        }
    }

    pub(super) fn on_edited(&mut self, answer: Answer) {
        if let Some(change) = self.take_live_change() {
            self.conclude_change(change.entry, answer);
        }
    }

    pub(super) fn on_edit_deferred(&mut self, reason: Deferral) {
        if let Some(change) = self.take_live_change() {
            self.defer(change.entry, reason);
        }
    }

    fn defer(&mut self, entry: InboxEntry, reason: Deferral) {
        if self.inbox.defer(entry.clone(), reason) {
            let note = Outcome::new(Status::Waiting, reason).encode();
            self.commit(Commit::of_answer(entry, Answer::Waiting { note }), 0);
        }
    }

    fn conclude_change(&mut self, entry: InboxEntry, answer: Answer) {
        match answer {
            Answer::Removed { .. } => {
                self.actions.push_back(Action::Disconnect(DisconnectReason::Removed));
                self.release(Commit::of_answer(entry, answer), 0, None);
            }
            Answer::Changed { .. } => {
                self.commit_answer(entry, answer);
                // A snapshot that is on its way may be from before the edit, and would then undo it in storage.
                self.snapshots.is_outdated |= self.snapshots.is_awaited;
                self.retry_waiting_changes();
            }
            Answer::Unchanged { .. } | Answer::Waiting { .. } => self.commit_answer(entry, answer),
        }
    }

    pub(super) fn on_teleported(&mut self, result: Result<StoredPlace, TeleportError>) {
        let Some(LiveChange { entry, teleport, was_paused }) = self.take_live_change() else { return };
        match result {
            Ok(to) => {
                let from = teleport.map(|(_, from)| from).unwrap_or_default();
                self.pending_marks.push(Mark::done(entry, Outcome::moved(from, to).encode()));
                // They may now be where a deferred edit can be made.
                self.inbox.is_retry_due = true;
                self.ask_for_snapshot();
            }
            Err(_) if was_paused => self.inbox.ready.push_front(entry),
            Err(cause) => self.refuse_change(entry, cause),
        }
    }

    pub(super) fn commit_answer(&mut self, entry: InboxEntry, answer: Answer) {
        if matches!(answer, Answer::Waiting { .. }) {
            self.inbox.waiting.push(entry.clone());
        }
        let mut commit = Commit::of_answer(entry, answer);
        if matches!(commit.content, Content::Document(_)) {
            commit.marks.append(&mut self.pending_marks);
        }
        self.commit(commit, 0);
    }

    pub(super) fn refuse_change(&mut self, entry: InboxEntry, cause: impl fmt::Display) {
        self.commit_answer(entry, Answer::Unchanged { outcome: Outcome::refused(cause).encode() });
    }

    pub(super) fn retry_waiting_changes(&mut self) -> bool {
        let document = self.stored.document.as_ref();
        self.inbox.retry_waiting(Subject { uuid: self.uuid, document, revision: self.stored.revision }, &*self.worlds)
    }
}
