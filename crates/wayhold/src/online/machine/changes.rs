//! Changes to a live player.

use std::{fmt, mem};

use wayhold_storage::{Answer, InboxEntry, Revision};
use wayhold_world::TeleportError;

use super::{Host, LiveChange, OnlinePlayer, State};
use crate::change::{self, Change, ChangeRequest, Outcome, Status, Subject};
use crate::online::{Action, Commit, Content, Deferral, DisconnectReason, Mark};
use crate::player::StoredPlace;

impl OnlinePlayer {
    pub(super) fn apply_next_change(&mut self, revision: Revision) {
        let Some(entry) = self.inbox.ready.pop_front() else { return };
        let request = ChangeRequest::decode(&entry.body).ok();
        let teleport = match request.map(|request| request.change) {
            // Such a host would go on saving the player.
            Some(Change::Remove) if self.host == Host::Pushing => return self.defer(entry, Deferral::NeedsOffline),
            // A change that cannot be read and a removal need nothing of the live player.
            None | Some(Change::Remove) => {
                let answer = change::answer(self.subject(revision), &entry, &*self.worlds);
                return self.conclude_change(entry, answer);
            }
            // The save before every change is all that it asks for. A pushing host is asked for that by the edit.
            Some(Change::SaveNow) if self.host == Host::Live => return self.commit_answer(entry, unchanged()),
            Some(Change::Cancel { id }) => return self.cancel(entry, &id),
            Some(Change::Tell { text }) => return self.notify(entry, Action::Tell(text.into()), "told"),
            Some(Change::Kick { reason }) => {
                return self.notify(entry, Action::Disconnect(DisconnectReason::Kicked(reason)), "disconnected");
            }
            // The host makes a real teleport of it, so that listeners, terrain and the client all take part.
            Some(Change::Teleport(teleport)) => {
                self.actions.push_back(Action::Teleport(teleport.clone()));
                Some((teleport, self.stored.document.as_ref().map(StoredPlace::of).unwrap_or_default()))
            }
            Some(change) => {
                // The host may be able to make this edit by now, but an older one would then undo it.
                if let Some(reason) = self.inbox.deferral()
                    && change != Change::SaveNow
                {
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

    fn cancel(&mut self, entry: InboxEntry, id: &str) {
        // A pushing host that did not answer in time may have made a deferred edit all the same.
        let Some(cancelled) = self.inbox.cancel(id, self.host == Host::Live) else {
            return self.refuse_change(entry, "that change does not wait");
        };
        let answer = change::cancellation(&cancelled, &entry.author);
        self.commit_answer(cancelled, answer);
        self.commit_answer(entry, unchanged());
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
        if ChangeRequest::decode(&entry.body).is_ok_and(|request| request.change == Change::SaveNow) {
            // Where the host cannot save them, their last save is all that there is.
            self.commit_answer(entry, unchanged());
        } else if self.inbox.defer(entry.clone(), reason) {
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
            Answer::Changed { .. } | Answer::Partly { .. } => {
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
        let mut commit = Commit::of_answer(entry, answer);
        let unfinished = commit.marks.iter().filter(|mark| !mark.is_done);
        self.inbox.waiting.extend(unfinished.map(|mark| mark.entry.clone()));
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

fn unchanged() -> Answer {
    Answer::Unchanged { outcome: Outcome::new(Status::Unchanged, "nothing to change").encode() }
}
