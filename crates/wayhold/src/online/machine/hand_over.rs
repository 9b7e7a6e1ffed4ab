//! Sending the player to another server.

use std::mem;

use wayhold_document::{Bytes, Document};
use wayhold_storage::{InboxEntry, Revision, RevisionInfo, StorageError};

use super::{HandOver, OnlinePlayer, State};
use crate::change::{Change, ChangeRequest, Outcome, Status};
use crate::online::inbox::Inbox;
use crate::online::{Action, Arrival, Commit, DisconnectReason, Lease, Mark, SnapshotResult};
use crate::servers::{HandOverError, ServerAddress};

impl OnlinePlayer {
    pub(super) fn begin_hand_over(&mut self, hand_over: HandOver) {
        if self.lease == Lease::Held {
            self.state = State::FindingServer(Box::new(hand_over));
            self.actions.push_back(Action::FindServer);
        } else {
            self.abandon_hand_over(hand_over, HandOverError::StorageUnreachable);
        }
    }

    /// The player was not released, and plays on.
    fn abandon_hand_over(&mut self, hand_over: HandOver, cause: HandOverError) {
        self.state = State::Playing;
        if let Some(entry) = hand_over.entry {
            match hand_over.teleport.server() {
                Some(server) => self.refuse_change(entry, format_args!("server {server}: {cause}")),
                None => self.refuse_change(entry, &cause),
            }
        }
        self.actions.push_back(Action::HandOverEnded(Err(cause)));
    }

    pub(super) fn on_server_found(&mut self, result: Result<ServerAddress, HandOverError>) {
        match (mem::replace(&mut self.state, State::Playing), result) {
            (State::FindingServer(hand_over), Ok(to)) => {
                self.state = State::Stopping(hand_over, to);
                self.pause_or_resume();
                self.ask_for_snapshot();
            }
            (State::FindingServer(hand_over), Err(cause)) => self.abandon_hand_over(*hand_over, cause),
            (other, _) => self.state = other,
        }
    }

    pub(super) fn commit_hand_over(&mut self, snapshot: SnapshotResult) {
        let State::Stopping(hand_over, to) = mem::replace(&mut self.state, State::Playing) else {
            unreachable!("the caller has checked the state")
        };
        // A requested save is answered by a plain commit, if the player plays on after all.
        self.snapshots.new_requests += mem::take(&mut self.snapshots.covered_requests);
        let state = match snapshot {
            Ok(state) => state,
            Err(error) => return self.abandon_hand_over(*hand_over, HandOverError::storage(error)),
        };
        // From a world that saves nobody they leave as they would log out: as they were before it.
        let state = state.or_else(|| self.stored.document.clone());
        // If the commit is refused, the next save has this state to fall back on.
        self.snapshots.fallback.clone_from(&state);
        let (commit, destination) = self.hand_over_commit(state, &hand_over, &to.name);
        self.actions.push_back(Action::CommitHandOver { commit, server: to.name.clone(), destination });
        self.state = State::HandingOver(hand_over, to);
    }

    /// The last commit of a player who goes to `server`, and what that server is to do with them.
    pub(super) fn hand_over_commit(
        &self,
        state: Option<Document>,
        hand_over: &HandOver,
        server: &str,
    ) -> (Commit, Bytes) {
        let mut marks = self.pending_marks.clone();
        if let Some(entry) = &hand_over.entry {
            let sent = Outcome::new(Status::Changed, format_args!("sent to server {server}"));
            marks.push(Mark::done(entry.clone(), sent.encode()));
        }
        let reason = format!("{}{server}", RevisionInfo::LEAVE_FOR);
        let commit = Commit { marks, reason: Some(reason), ..Commit::of_state(state) };
        let destination = ChangeRequest::from(Change::Teleport(hand_over.teleport.clone().on_server(server))).encode();
        (commit, destination)
    }

    pub(super) fn on_hand_over_committed(&mut self, ticket: Vec<u8>, revision: Revision) {
        let State::HandingOver(_, to) = &self.state else { return };
        self.actions.push_back(Action::Refer { to: to.clone(), ticket });
        self.state = State::AwaitingArrival { server: to.name.clone() };
        self.stored.document = self.snapshots.fallback.take();
        self.stored.end_every_commit(revision);
        self.pending_marks.clear();
    }

    pub(super) fn on_hand_over_failed(&mut self, error: StorageError, session_goes_on: bool) {
        match mem::replace(&mut self.state, State::Playing) {
            State::HandingOver(hand_over, _) if session_goes_on => {
                self.snapshots.is_autosave_due = true;
                self.abandon_hand_over(*hand_over, HandOverError::storage(error));
            }
            State::HandingOver(..) => self.end_after_hand_over(HandOverError::storage(error.clone()), Err(error)),
            other => self.state = other,
        }
    }

    pub(super) fn on_hand_over_decided(&mut self, arrival: Result<Arrival, StorageError>) {
        let State::AwaitingArrival { server } = &self.state else { return };
        match arrival {
            Ok(Arrival::Arrived) => {
                self.actions.push_back(Action::Disconnect(DisconnectReason::HandedOver(server.clone())));
                self.end(Ok(()));
                self.actions.push_back(Action::HandOverEnded(Ok(())));
            }
            Ok(Arrival::TakenBack { revision, inbox }) => self.take_back(revision, inbox),
            Ok(Arrival::TakenElsewhere) => self.end_after_hand_over(HandOverError::JoinedWithoutTicket, Ok(())),
            // Their last save here was confirmed, whatever has become of them since.
            Err(error) => self.end_after_hand_over(HandOverError::storage(error), Ok(())),
        }
    }

    fn take_back(&mut self, revision: Revision, inbox: Vec<InboxEntry>) {
        // The new session has found every change, those that were waiting included.
        self.inbox = Inbox::new(inbox);
        self.lease = Lease::Held;
        // Once the ticket had expired, an operator could change the player. What the host has must not replace that.
        if self.has_left || revision != self.stored.revision {
            self.actions.push_back(Action::Disconnect(DisconnectReason::HandOverFailed(HandOverError::DidNotArrive)));
            self.release(Commit::default(), 0, None);
        } else {
            self.state = State::Playing;
        }
        self.actions.push_back(Action::HandOverEnded(Err(HandOverError::DidNotArrive)));
    }

    /// The player has not arrived, and this server no longer has them.
    fn end_after_hand_over(&mut self, cause: HandOverError, last_save: Result<(), StorageError>) {
        self.actions.push_back(Action::Disconnect(DisconnectReason::HandOverFailed(cause.clone())));
        self.end(last_save);
        self.actions.push_back(Action::HandOverEnded(Err(cause)));
    }
}
