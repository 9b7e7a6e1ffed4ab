//! The state machine itself. Its table of transitions is in the documentation of the parent module.

use std::collections::VecDeque;
use std::sync::Arc;
use std::{fmt, mem};

use uuid::Uuid;
use wayhold_document::Document;
use wayhold_storage::{Answer, Change as InboxEntry, Revision, StorageError};
use wayhold_world::{Atlas, Teleport, TeleportError};

use super::commit::Stored;
use super::inbox::Inbox;
use super::{
    Action, Arrival, Commit, CommitId, Content, Deferral, DisconnectReason, Input, Lease, Mark, PauseReason, Snapshot,
};
use crate::change::{self, Change, Order, Outcome, Status, Subject};
use crate::player::Place;
use crate::servers::{HandOverError, ServerAddress};

/// What the server that a player plays on can do for the machine.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Host {
    /// It takes snapshots and applies changes when it is asked to.
    Live,
    /// It only [pushes its own saves](OnlinePlayer::push_save), as a stock server does. Changes are applied at the join,
    /// or else after the last save.
    SavesOnly,
}

/// The one owner of an online player, from their join until their last save. See [the module](super) for how to drive it.
pub struct OnlinePlayer {
    uuid: Uuid,
    host: Host,
    worlds: Arc<dyn Atlas>,
    state: State,
    lease: Lease,
    stored: Stored,
    inbox: Inbox,
    snapshots: Snapshots,
    /// For teleports that have landed, and that no commit contains yet. The next state that is committed takes them along.
    pending_marks: Vec<Mark>,
    /// A hand-over that is requested and has not begun.
    requested_hand_over: Option<Teleport>,
    requested_trades: usize,
    /// The state that the player left with, until it is dealt with.
    last_state: Option<Snapshot>,
    has_left: bool,
    is_paused: bool,
    /// Whether `Finished` has been given.
    is_finished: bool,
    actions: VecDeque<Action>,
}

#[derive(Debug)]
enum State {
    Joining {
        is_removed: bool,
    },
    Playing,
    /// The player is being saved, so that history has the state just before the next change. That save is no conflict
    /// for the change, so `revision` is the one from before it.
    Preparing {
        revision: Revision,
    },
    Applying(Box<LiveChange>),
    Trading,
    FindingServer(Box<HandOver>),
    /// Play has stopped, and the state to hand over is being taken.
    Stopping(Box<HandOver>, ServerAddress),
    /// The commit that releases the player and records their ticket is in flight.
    HandingOver(Box<HandOver>, ServerAddress),
    AwaitingArrival {
        server: String,
    },
    /// The commit that releases the player is in flight. `unsaved` is why their last state is not in it.
    Leaving {
        unsaved: Option<StorageError>,
    },
    Ended,
}

/// A change that the host is applying.
#[derive(Debug)]
struct LiveChange {
    entry: InboxEntry,
    /// For a teleport: itself, and where the player stood.
    teleport: Option<(Teleport, Place)>,
    /// A pause takes the player out of their world, which ends a teleport through no fault of its own.
    was_paused: bool,
}

#[derive(Debug)]
struct HandOver {
    teleport: Teleport,
    /// The operator's change that asked for it, if one did.
    entry: Option<InboxEntry>,
}

/// The snapshot that is awaited, and who wants the next.
#[derive(Default)]
struct Snapshots {
    is_awaited: bool,
    /// The awaited one may be from before something that the next commit must contain, so another has to follow it.
    is_outdated: bool,
    /// An outdated state. It is used if the snapshot after it has none: the player has then entered a world that saves
    /// nobody, and this was their state on entering it, which a host gives only once.
    fallback: Option<Document>,
    is_autosave_due: bool,
    /// Requested saves that the awaited snapshot will answer.
    covered_requests: usize,
    /// Requested saves that need a snapshot which has not been asked for yet.
    new_requests: usize,
}

impl Snapshots {
    fn is_wanted(&self) -> bool {
        self.is_autosave_due || self.new_requests > 0
    }

    fn take_all_requests(&mut self) -> usize {
        mem::take(&mut self.covered_requests) + mem::take(&mut self.new_requests)
    }
}

/// What a driver calls.
impl OnlinePlayer {
    /// For a player who has just been taken, with what storage has of them. Changes that need no host are applied among
    /// `worlds`. [`admit`](super::admit) calls this, and drives the machine until the player can play.
    pub fn join(
        uuid: Uuid,
        host: Host,
        worlds: Arc<dyn Atlas>,
        document: Option<Document>,
        revision: Revision,
        inbox: Vec<InboxEntry>,
    ) -> Self {
        let mut machine = Self::resume(uuid, host, worlds, revision);
        machine.state = State::Joining { is_removed: false };
        machine.stored.document = document;
        machine.inbox = Inbox::new(inbox);
        machine.advance();
        machine
    }

    /// For a player who is playing already, in a [resumed](crate::storage::Run::resume) session.
    pub fn resume(uuid: Uuid, host: Host, worlds: Arc<dyn Atlas>, revision: Revision) -> Self {
        Self {
            uuid,
            host,
            worlds,
            state: State::Playing,
            lease: Lease::Held,
            stored: Stored::new(None, revision),
            inbox: Inbox::default(),
            snapshots: Snapshots::default(),
            pending_marks: Vec::new(),
            requested_hand_over: None,
            requested_trades: 0,
            last_state: None,
            has_left: false,
            is_paused: false,
            is_finished: false,
            actions: VecDeque::new(),
        }
    }

    /// The newest state that was loaded or sent to storage. `None` for a new player, and until a resumed one is saved.
    pub fn document(&self) -> Option<&Document> {
        self.stored.document.as_ref()
    }

    /// The newest revision that storage has confirmed.
    pub fn revision(&self) -> Revision {
        self.stored.revision
    }

    /// The next thing to do. Call it until it gives `None`, after every other call that changes the machine.
    pub fn poll_action(&mut self) -> Option<Action> {
        self.actions.pop_front()
    }

    /// Whether nothing is left to do or to wait for.
    pub fn has_ended(&self) -> bool {
        matches!(self.state, State::Ended) && self.actions.is_empty()
    }

    /// Takes in something that has happened. An answer that the machine no longer waits for is ignored.
    pub fn handle(&mut self, input: Input) {
        match input {
            Input::AutosaveDue => {
                self.snapshots.is_autosave_due = true;
                self.inbox.is_retry_due = true;
            }
            Input::Snapshot(snapshot) => self.on_snapshot(snapshot),
            Input::Committed(id, result) => self.on_committed(id, result),
            Input::ChangeArrived(entry) => {
                self.inbox.ready.push_back(entry);
                // If this one can be applied, so can the older edits, and they must come first.
                self.inbox.is_retry_due = true;
            }
            Input::EditDeferred(reason) => self.on_edit_deferred(reason),
            Input::Edited(answer) => self.on_edited(answer),
            Input::Teleported(result) => self.on_teleported(result),
            Input::Lease(lease) => self.on_lease(lease),
            Input::ServerFound(result) => self.on_server_found(result),
            Input::HandOverCommitted { ticket, revision } => self.on_hand_over_committed(ticket, revision),
            Input::HandOverFailed { error, session_goes_on } => self.on_hand_over_failed(error, session_goes_on),
            Input::HandOverDecided(arrival) => self.on_hand_over_decided(arrival),
            Input::Left(_) if self.has_left => {}
            Input::Left(last_state) => {
                self.has_left = true;
                self.last_state = Some(last_state);
            }
        }
        self.advance();
    }

    /// Asks that the player's present state be saved, changed or not. Requests are answered in order, each by an
    /// [`Action::Commit`] or an [`Action::FailSaves`]. A host that only pushes saves answers with its next one.
    pub fn request_save(&mut self) {
        self.snapshots.new_requests += 1;
        self.advance();
    }

    /// Takes a save that the host made by itself, and numbered. The next action is its [`Action::Commit`].
    ///
    /// Pushed saves may be repeated or overtake each other: storage keeps the highest number.
    pub fn push_save(
        &mut self,
        document: Document,
        sequence: u64,
        based_on: Option<Revision>,
    ) -> Result<(), StorageError> {
        if self.host != Host::SavesOnly {
            return Err(StorageError::Invalid(format!("player {} is saved by snapshots, not by pushes", self.uuid)));
        }
        if !matches!(self.state, State::Playing) {
            return Err(self.session_ended());
        }
        let requests = self.snapshots.take_all_requests();
        self.commit(Commit { sequence: Some(sequence), based_on, ..Commit::of_state(Some(document)) }, requests);
        Ok(())
    }

    /// Asks for a moment in which somebody else may change and commit this player together with another. Requests are
    /// answered in order, each by [`Action::BeginTrade`] or [`Action::RefuseTrade`].
    ///
    /// The partner may be waiting in `Trading`, unsaved. So a request never waits for anything that can last long.
    pub fn request_trade(&mut self) {
        self.requested_trades += 1;
        self.advance();
    }

    /// Ends the trade that was begun. `committed` is the player's side of it, if that was sent to storage. Report how
    /// that commit ends, with [this player's own revision](crate::storage::Session::newest_save), under the id that this gives.
    pub fn end_trade(&mut self, committed: Option<Document>) -> Option<CommitId> {
        if !matches!(self.state, State::Trading) {
            return None;
        }
        self.state = State::Playing;
        let mut id = None;
        if let Some(document) = committed {
            self.pending_marks.clear();
            self.stored.document = Some(document);
            id = Some(self.stored.begin_commit());
            self.retry_waiting_changes();
        }
        // Trades go before saves, so a stream of them must leave a gap.
        if self.snapshots.is_wanted() && !self.has_left {
            self.ask_for_snapshot();
        }
        self.advance();
        id
    }

    /// Asks that the player be sent to the server that `teleport` leads to. If this succeeds, one
    /// [`Action::HandOverEnded`] follows.
    pub fn request_hand_over(&mut self, teleport: Teleport) -> Result<(), HandOverError> {
        match &self.state {
            _ if self.host != Host::Live => return Err(HandOverError::NotSupported),
            _ if self.requested_hand_over.is_some() => return Err(HandOverError::AlreadyUnderWay),
            State::FindingServer(_) | State::Stopping(..) | State::HandingOver(..) | State::AwaitingArrival { .. } => {
                return Err(HandOverError::AlreadyUnderWay);
            }
            State::Leaving { .. } | State::Ended => return Err(HandOverError::PlayerLeft),
            State::Applying(change) => match &change.teleport {
                Some((ordered, _)) if *ordered == teleport => {
                    let entry = Some(change.entry.clone());
                    self.begin_hand_over(HandOver { teleport, entry });
                }
                Some(_) => return Err(HandOverError::MovedByOperator),
                None => self.requested_hand_over = Some(teleport),
            },
            State::Joining { .. } | State::Playing | State::Preparing { .. } | State::Trading => {
                self.requested_hand_over = Some(teleport);
            }
        }
        self.advance();
        Ok(())
    }
}

/// Choosing what comes next.
impl OnlinePlayer {
    /// Runs after every input: starts whatever can start, and refuses whatever cannot wait.
    fn advance(&mut self) {
        if matches!(self.state, State::Joining { .. }) {
            self.continue_joining();
        }
        if !matches!(self.state, State::Joining { .. } | State::Trading | State::HandingOver(..))
            && let Some(last_state) = self.last_state.take()
        {
            self.leave(last_state);
        }
        self.pause_or_resume();
        if matches!(self.state, State::Playing) && !self.snapshots.is_awaited {
            self.start_next();
        }
        let can_save = matches!(self.state, State::Playing | State::Applying(_) | State::FindingServer(_));
        if can_save && self.host == Host::Live && self.snapshots.is_wanted() && !self.snapshots.is_awaited {
            self.ask_for_snapshot();
        }
        self.refuse_what_cannot_wait();
    }

    fn start_next(&mut self) {
        if let Some(teleport) = self.requested_hand_over.take() {
            self.begin_hand_over(HandOver { teleport, entry: None });
        }
        if !matches!(self.state, State::Playing) || self.lease != Lease::Held || self.host != Host::Live {
            return;
        }
        self.inbox.retry_deferred();
        if self.can_start_next_change() {
            self.state = State::Preparing { revision: self.stored.revision };
            self.ask_for_snapshot();
        } else if self.requested_trades > 0 {
            self.requested_trades -= 1;
            self.state = State::Trading;
            self.actions.push_back(Action::BeginTrade { marks: self.pending_marks.clone() });
        }
    }

    /// A change that is based on a revision must know the present one, and a commit in flight may be about to replace
    /// that. So it waits for such commits, unless it is stale whatever they do.
    fn can_start_next_change(&self) -> bool {
        if self.inbox.ready.is_empty() {
            return false;
        }
        !self.stored.has_commit_in_flight()
            || self.inbox.next_is_based_on().is_none_or(|based_on| based_on < self.stored.revision)
    }

    fn refuse_what_cannot_wait(&mut self) {
        let is_free_soon = matches!(self.state, State::Playing | State::Preparing { .. } | State::Trading);
        if !is_free_soon || self.lease != Lease::Held || self.host != Host::Live {
            for _ in 0..mem::take(&mut self.requested_trades) {
                self.actions.push_back(Action::RefuseTrade);
            }
        }
        if matches!(self.state, State::AwaitingArrival { .. } | State::Leaving { .. } | State::Ended) {
            let count = self.snapshots.take_all_requests();
            self.fail_saves(count, self.session_ended());
            if self.requested_hand_over.take().is_some() {
                self.actions.push_back(Action::HandOverEnded(Err(HandOverError::PlayerLeft)));
            }
        }
    }

    fn on_lease(&mut self, lease: Lease) {
        if self.lease == Lease::Lost {
            return;
        }
        self.lease = lease;
        match lease {
            Lease::Held => return,
            // If the lease does end, this is the state that the player will have.
            Lease::InDoubt => self.snapshots.is_autosave_due = true,
            Lease::Lost => self.actions.push_back(Action::Disconnect(DisconnectReason::LeaseLost)),
        }
        if matches!(self.state, State::FindingServer(_)) {
            self.on_server_found(Err(HandOverError::StorageUnreachable));
        }
    }

    /// Play goes on only while the lease is held and no hand-over has stopped it.
    fn pause_or_resume(&mut self) {
        let reason = match self.state {
            _ if self.host != Host::Live || self.has_left || self.lease == Lease::Lost => return,
            State::Joining { .. } | State::Leaving { .. } | State::Ended => return,
            State::Stopping(..) | State::HandingOver(..) | State::AwaitingArrival { .. } => Some(PauseReason::HandOver),
            _ if self.lease == Lease::InDoubt => Some(PauseReason::LeaseInDoubt),
            _ => None,
        };
        if self.is_paused == reason.is_some() {
            return;
        }
        self.is_paused = reason.is_some();
        self.actions.push_back(reason.map_or(Action::Resume, Action::Pause));
        if let State::Applying(change) = &mut self.state {
            change.was_paused = true;
        }
    }

    fn subject(&self, revision: Revision) -> Subject<'_> {
        Subject { uuid: self.uuid, document: self.stored.document.as_ref(), revision: revision.0 }
    }

    fn session_ended(&self) -> StorageError {
        StorageError::SessionEnded { player: self.uuid }
    }
}

/// Joining, saving and leaving.
impl OnlinePlayer {
    /// Applies one change at a time, since the next may be based on the revision that this one makes.
    fn continue_joining(&mut self) {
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
    fn ask_for_snapshot(&mut self) {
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

    fn on_snapshot(&mut self, snapshot: Snapshot) {
        if !mem::take(&mut self.snapshots.is_awaited) {
            return;
        }
        let fallback = self.snapshots.fallback.take();
        let snapshot = snapshot.map(|state| state.or(fallback));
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
            // A waiting change that has gone to the front has not had its revision checked, so it starts afresh.
            if self.lease == Lease::Held && !has_older_changes {
                self.apply_next_change(revision);
            }
        }
    }

    /// Commits a snapshot, unless nothing would come of that. Tells whether it has made a waiting change possible.
    fn save(&mut self, state: Option<Document>, requests: usize) -> bool {
        let is_dirty = state.is_some() && state != self.stored.document;
        if is_dirty || requests > 0 || !self.pending_marks.is_empty() {
            let marks = mem::take(&mut self.pending_marks);
            self.commit(Commit { marks, ..Commit::of_state(state) }, requests);
        }
        is_dirty && self.retry_waiting_changes()
    }

    fn commit(&mut self, commit: Commit, save_requests: usize) {
        if let Content::Document(document) = &commit.content {
            self.stored.document = Some(document.clone());
        }
        let id = self.stored.begin_commit();
        self.actions.push_back(Action::Commit { id, commit, save_requests });
    }

    fn fail_saves(&mut self, count: usize, error: StorageError) {
        if count > 0 {
            self.actions.push_back(Action::FailSaves { count, error });
        }
    }

    fn on_committed(&mut self, id: CommitId, result: Result<Revision, StorageError>) {
        self.stored.end_commit(id, result.as_ref().ok().copied());
        match (&mut self.state, result) {
            (State::Joining { .. }, Err(error)) => self.end(Err(error)),
            (State::Leaving { unsaved }, result) if self.stored.is_newest(id) => {
                let result = result.and(unsaved.take().map_or(Ok(()), Err));
                self.end(result);
                // A host that only pushes saves has not heard of the changes that came while the player was on it.
                if self.host == Host::SavesOnly || !self.inbox.is_empty() {
                    self.actions.push_back(Action::DrainInbox);
                }
            }
            _ => {}
        }
    }

    fn leave(&mut self, last_state: Snapshot) {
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
        match last_state {
            Ok(state) => {
                let state = state.or(self.snapshots.fallback.take());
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

    fn release(&mut self, commit: Commit, save_requests: usize, unsaved: Option<StorageError>) {
        self.state = State::Leaving { unsaved };
        self.snapshots.is_awaited = false;
        self.commit(Commit { releases: true, ..commit }, save_requests);
    }

    fn end(&mut self, result: Result<(), StorageError>) {
        self.state = State::Ended;
        self.finish(result);
    }

    fn finish(&mut self, result: Result<(), StorageError>) {
        if !mem::replace(&mut self.is_finished, true) {
            self.actions.push_back(Action::Finished(result));
        }
    }
}

/// Changes to a live player.
impl OnlinePlayer {
    fn apply_next_change(&mut self, revision: Revision) {
        let Some(entry) = self.inbox.ready.pop_front() else { return };
        let order = Order::decode(&entry.body).ok().filter(|order| order.conflict(revision.0).is_none());
        let teleport = match order.map(|order| order.change) {
            // A conflict, a change that cannot be read and a removal need nothing of the live player.
            None | Some(Change::Remove) => {
                let answer = change::answer(self.subject(revision), &entry, &*self.worlds);
                return self.conclude_change(entry, answer);
            }
            // The host makes a real teleport of it, so that listeners, terrain and the client all take part.
            Some(Change::Teleport(teleport)) => {
                self.actions.push_back(Action::Teleport(teleport.clone()));
                Some((teleport, self.stored.document.as_ref().map(Place::of).unwrap_or_default()))
            }
            Some(_) => {
                self.actions.push_back(Action::Edit { entry: entry.clone(), revision });
                None
            }
        };
        self.state = State::Applying(Box::new(LiveChange { entry, teleport, was_paused: false }));
    }

    /// Ends `Applying`, if that is the state.
    fn take_live_change(&mut self) -> Option<LiveChange> {
        match mem::replace(&mut self.state, State::Playing) {
            State::Applying(change) => Some(*change),
            other => {
                self.state = other;
                None
            }
        }
    }

    fn on_edited(&mut self, answer: Answer) {
        if let Some(change) = self.take_live_change() {
            self.conclude_change(change.entry, answer);
        }
    }

    fn on_edit_deferred(&mut self, reason: Deferral) {
        let Some(LiveChange { entry, .. }) = self.take_live_change() else { return };
        if self.inbox.defer(entry.clone()) {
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

    fn on_teleported(&mut self, result: Result<Place, TeleportError>) {
        let Some(LiveChange { entry, teleport, was_paused }) = self.take_live_change() else { return };
        match result {
            Ok(to) => {
                let from = teleport.map(|(_, from)| from).unwrap_or_default();
                self.pending_marks.push(Mark::done(entry, Outcome::moved(from, to).encode()));
                self.ask_for_snapshot();
            }
            Err(_) if was_paused => self.inbox.ready.push_front(entry),
            Err(cause) => self.refuse_change(entry, cause),
        }
    }

    fn commit_answer(&mut self, entry: InboxEntry, answer: Answer) {
        if matches!(answer, Answer::Waiting { .. }) {
            self.inbox.waiting.push(entry.clone());
        }
        let mut commit = Commit::of_answer(entry, answer);
        if matches!(commit.content, Content::Document(_)) {
            commit.marks.append(&mut self.pending_marks);
        }
        self.commit(commit, 0);
    }

    fn refuse_change(&mut self, entry: InboxEntry, cause: impl fmt::Display) {
        self.commit_answer(entry, Answer::Unchanged { outcome: Outcome::refused(cause).encode() });
    }

    fn retry_waiting_changes(&mut self) -> bool {
        let document = self.stored.document.as_ref();
        self.inbox.retry_waiting(Subject { uuid: self.uuid, document, revision: self.stored.revision.0 }, &*self.worlds)
    }
}

/// Hand-overs.
impl OnlinePlayer {
    fn begin_hand_over(&mut self, hand_over: HandOver) {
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

    fn on_server_found(&mut self, result: Result<ServerAddress, HandOverError>) {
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

    fn commit_hand_over(&mut self, snapshot: Snapshot) {
        let State::Stopping(hand_over, to) = mem::replace(&mut self.state, State::Playing) else {
            unreachable!("the caller has checked the state")
        };
        // A requested save is answered by a plain commit, if the player plays on after all.
        self.snapshots.new_requests += mem::take(&mut self.snapshots.covered_requests);
        let state = match snapshot {
            Ok(state) => state,
            Err(error) => return self.abandon_hand_over(*hand_over, error.into()),
        };
        // From a world that saves nobody they leave as they would log out: as they were before it.
        let state = state.or_else(|| self.stored.document.clone());
        let mut marks = self.pending_marks.clone();
        if let Some(entry) = &hand_over.entry {
            let sent = Outcome::new(Status::Changed, format_args!("sent to server {}", to.name));
            marks.push(Mark::done(entry.clone(), sent.encode()));
        }
        // If the commit is refused, the next save has this state to fall back on.
        self.snapshots.fallback.clone_from(&state);
        let commit = Commit { marks, reason: Some(format!("leave for {}", to.name)), ..Commit::of_state(state) };
        let destination = Order::from(Change::Teleport(hand_over.teleport.clone().on_server(&to.name))).encode();
        self.actions.push_back(Action::CommitHandOver { commit, server: to.name.clone(), destination });
        self.state = State::HandingOver(hand_over, to);
    }

    fn on_hand_over_committed(&mut self, ticket: Vec<u8>, revision: Revision) {
        let State::HandingOver(_, to) = &self.state else { return };
        self.actions.push_back(Action::Refer { to: to.clone(), ticket });
        self.state = State::AwaitingArrival { server: to.name.clone() };
        self.stored.document = self.snapshots.fallback.take();
        self.stored.end_every_commit(revision);
        self.pending_marks.clear();
    }

    fn on_hand_over_failed(&mut self, error: StorageError, session_goes_on: bool) {
        match mem::replace(&mut self.state, State::Playing) {
            State::HandingOver(hand_over, _) if session_goes_on => {
                self.snapshots.is_autosave_due = true;
                self.abandon_hand_over(*hand_over, error.into());
            }
            State::HandingOver(..) => self.end_after_hand_over(error.clone().into(), Err(error)),
            other => self.state = other,
        }
    }

    fn on_hand_over_decided(&mut self, arrival: Result<Arrival, StorageError>) {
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
            Err(error) => self.end_after_hand_over(error.into(), Ok(())),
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

impl fmt::Debug for OnlinePlayer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("OnlinePlayer")
            .field("uuid", &self.uuid)
            .field("state", &self.state)
            .field("lease", &self.lease)
            .finish_non_exhaustive()
    }
}
