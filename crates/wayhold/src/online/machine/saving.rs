//! Joining, saving and leaving.

use std::mem;

use wayhold_document::Document;
use wayhold_storage::{Answer, Revision, StorageError};

use super::{Host, OnlinePlayer, State};
use crate::change;
use crate::online::{Action, Commit, CommitId, Content, DisconnectReason, Lease, SnapshotResult};
use crate::servers::HandOverError;

/// After this many autosaves of a state that cannot be encoded, or that storage refuses, the player is disconnected.
/// All that they did from then on would be lost.
const MAX_FAILED_AUTOSAVES: u32 = 30;

impl OnlinePlayer {
    /// Applies one change at a time, so that each knows the revision that it follows.
    pub(super) fn continue_joining(&mut self) {
        if self.stored.has_commit_in_flight() {
            return;
        }
        if matches!(self.state, State::Joining { is_removed: true }) {
            self.state = State::Ended;
            self.actions.push_back(Action::JoinAgain);
        } else if let Some(entry) = self.inbox.ready.pop_front() {
            let answer = change::answer(self.subject(self.stored.revision), &entry, &*self.worlds);
            self.state = State::Joining { is_removed: matches!(answer, Answer::Removed { .. }) };
            self.commit_answer(entry, answer);
        } else {
            self.state = State::Playing;
            self.actions.push_back(Action::Admit);
        }
    }

    /// Gets a snapshot that is certainly taken after this moment.
    pub(super) fn ask_for_snapshot(&mut self) {
        if self.snapshots.is_awaited {
            self.snapshots.is_outdated = true;
            return;
        }
        self.snapshots.is_awaited = true;
        self.snapshots.is_autosave_due = false;
        self.snapshots.covered_requests += mem::take(&mut self.snapshots.new_requests);
        let leaving_for = match &self.state {
            State::Stopping(_, to) => Some(to.name.clone()),
            _ => None,
        };
        self.actions.push_back(Action::TakeSnapshot { leaving_for });
    }

    pub(super) fn on_snapshot(&mut self, snapshot: SnapshotResult) {
        if !mem::take(&mut self.snapshots.is_awaited) {
            return;
        }
        let snapshot = self.snapshots.newest(snapshot);
        if mem::take(&mut self.snapshots.is_outdated) {
            self.snapshots.fallback = snapshot.unwrap_or_default();
            return self.ask_for_snapshot();
        }
        if matches!(self.state, State::Stopping(..)) {
            return self.commit_hand_over(snapshot);
        }

        let requests = mem::take(&mut self.snapshots.covered_requests);
        let mut has_older_changes = false;
        match snapshot {
            Ok(state) => has_older_changes = self.save(state, requests),
            Err(error) => self.fail_saves(requests, error),
        }
        if let State::Preparing { revision } = self.state {
            self.state = State::Playing;
            // A waiting change that has gone to the front starts afresh.
            if self.lease == Lease::Held && !has_older_changes {
                self.apply_next_change(revision);
            }
        }
    }

    /// Commits a snapshot, unless nothing would come of that. Tells whether it has made a waiting change possible.
    fn save(&mut self, state: Option<Document>, requests: usize) -> bool {
        let is_dirty = state.is_some() && state != self.stored.document;
        if is_dirty || self.stored.is_refused || requests > 0 || !self.pending_marks.is_empty() {
            let state = self.or_unconfirmed(state);
            let marks = mem::take(&mut self.pending_marks);
            self.commit(Commit { marks, ..Commit::of_state(state) }, requests);
        }
        is_dirty && self.retry_waiting_changes()
    }

    /// A commit with no state would be confirmed even if the state before it is refused. So that one is sent again.
    fn or_unconfirmed(&self, state: Option<Document>) -> Option<Document> {
        match self.host {
            Host::Live => state.or_else(|| self.stored.unconfirmed()),
            // It has had its own answer to each of its saves, and may rely on a refusal.
            Host::Pushing => state,
        }
    }

    pub(super) fn count_failed_autosaves(&mut self) {
        if !self.stored.is_refused && self.snapshots.failure.is_none() {
            self.failed_autosaves = 0;
            return;
        }
        self.failed_autosaves += 1;
        if self.failed_autosaves == MAX_FAILED_AUTOSAVES && !self.has_left {
            self.actions.push_back(Action::Disconnect(DisconnectReason::CannotBeSaved));
        }
    }

    /// If storage refuses a commit, it keeps that commit's marks, and stores them with the next state that it takes.
    pub(super) fn commit(&mut self, commit: Commit, save_requests: usize) -> CommitId {
        let id = self.stored.begin_commit(match &commit.content {
            Content::Document(document) => Some(document.clone()),
            Content::Unchanged | Content::Removal => None,
        });
        self.actions.push_back(Action::Commit { id, commit, save_requests });
        id
    }

    pub(super) fn fail_saves(&mut self, count: usize, error: StorageError) {
        if count > 0 {
            self.actions.push_back(Action::FailSaves { count, error });
        }
    }

    pub(super) fn on_committed(&mut self, id: CommitId, result: Result<Revision, StorageError>) {
        self.stored.end_commit(id, result.as_ref().ok().copied());
        match (&mut self.state, result) {
            (State::Joining { .. }, Err(error)) => self.end(Err(error)),
            (State::Leaving { unsaved }, result) if self.stored.is_newest(id) => {
                let result = result.and(unsaved.take().map_or(Ok(()), Err));
                self.end(result);
                if !self.inbox.is_empty() {
                    self.actions.push_back(Action::DrainInbox);
                }
            }
            _ => {}
        }
    }

    pub(super) fn leave(&mut self, last_state: SnapshotResult) {
        // A change that is under way has not happened, or its result would have come first. It stays in the inbox.
        let unfinished = match mem::replace(&mut self.state, State::Playing) {
            State::Applying(change) => Some(change.entry),
            State::FindingServer(hand_over) | State::Stopping(hand_over, _) => {
                self.actions.push_back(Action::HandOverEnded(Err(HandOverError::PlayerLeft)));
                hand_over.entry
            }
            released @ State::AwaitingArrival { .. } => {
                self.state = released;
                return self.finish(Ok(()));
            }
            released @ (State::Leaving { .. } | State::Ended) => {
                self.state = released;
                return;
            }
            _ => None,
        };
        self.inbox.ready.extend(unfinished);

        let requests = self.snapshots.take_all_requests();
        match self.snapshots.newest(last_state) {
            Ok(state) => {
                let state = self.or_unconfirmed(state);
                let marks = mem::take(&mut self.pending_marks);
                let reason = marks.is_empty().then(|| "leave".to_owned());
                self.release(Commit { marks, reason, ..Commit::of_state(state) }, requests, None);
            }
            // They are released all the same, as they were last saved.
            Err(error) => {
                self.fail_saves(requests, error.clone());
                self.release(Commit::default(), 0, Some(error));
            }
        }
    }

    pub(super) fn release(&mut self, commit: Commit, save_requests: usize, unsaved: Option<StorageError>) {
        self.state = State::Leaving { unsaved };
        self.snapshots.is_awaited = false;
        self.commit(Commit { releases: true, ..commit }, save_requests);
    }

    pub(super) fn end(&mut self, result: Result<(), StorageError>) {
        self.state = State::Ended;
        self.finish(result);
    }

    fn finish(&mut self, result: Result<(), StorageError>) {
        if !mem::replace(&mut self.is_finished, true) {
            self.actions.push_back(Action::Finished(result));
        }
    }
}
