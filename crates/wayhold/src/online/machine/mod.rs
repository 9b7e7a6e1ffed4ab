//! The state machine itself: its state, the calls of a driver, and the choice of what comes next. The steps of each
//! activity are in the files beside this one. The table of transitions is in the documentation of the parent module.

mod changes;
mod hand_over;
mod pushes;
mod saving;

use std::collections::VecDeque;
use std::sync::Arc;
use std::{fmt, mem};

use uuid::Uuid;
use wayhold_document::Document;
use wayhold_storage::{InboxEntry, Revision, StorageError};
use wayhold_world::{Atlas, Teleport};

use super::commit::Stored;
use super::inbox::Inbox;
use super::{Action, CommitId, DisconnectReason, Input, Lease, Mark, PauseReason, SnapshotResult};
use crate::change::Subject;
use crate::player::StoredPlace;
use crate::servers::{HandOverError, ServerAddress};

pub use self::pushes::{Departure, PushedSave};

/// What the server that a player plays on can do for the machine.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Host {
    /// It takes snapshots and applies changes when it is asked to.
    Live,
    /// It [pushes its own saves](OnlinePlayer::push_save), as a stock server does, and cannot stop play. The save that
    /// contains a change brings its mark, and a hand-over is [committed once the player has left](OnlinePlayer::leave_for).
    Pushing,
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
    /// How many autosaves in a row have found that the player cannot be saved.
    failed_autosaves: u32,
    /// The state that the player left with, until it is dealt with.
    last_state: Option<SnapshotResult>,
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
    /// The player is being saved, so that history has the state just before the next change. `revision` is the last
    /// that storage had confirmed by then.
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
    teleport: Option<(Teleport, StoredPlace)>,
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
    ///
    /// While a hand-over is committed, this is the state that it has, in case it is refused.
    fallback: Option<Document>,
    /// Why the newest state could not be encoded. In a world that saves nobody, that stays the newest.
    failure: Option<StorageError>,
    is_autosave_due: bool,
    /// Requested saves that the awaited snapshot will answer.
    covered_requests: usize,
    /// Requested saves that need a snapshot which has not been asked for yet.
    new_requests: usize,
}

impl Snapshots {
    /// The player's newest state, given the host's answer. `None` if that is the one that was last committed.
    fn newest(&mut self, answer: SnapshotResult) -> SnapshotResult {
        let fallback = self.fallback.take();
        let newest = match answer {
            Ok(None) => self.failure.take().map_or(Ok(fallback), Err),
            other => other,
        };
        self.failure = newest.as_ref().err().cloned();
        newest
    }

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
            failed_autosaves: 0,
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
                self.count_failed_autosaves();
            }
            Input::Snapshot(snapshot) => self.on_snapshot(snapshot),
            Input::Committed(id, result) => self.on_committed(id, result),
            Input::ChangeArrived(entry) => {
                self.inbox.add(entry);
                // If this one can be applied, so can the older edits, and they must come first.
                self.inbox.is_retry_due = true;
            }
            Input::EditDeferred(reason) => self.on_edit_deferred(reason),
            Input::Edited(answer) => self.on_edited(answer),
            Input::Performed => self.on_performed(),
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

    /// The change that the host has been asked to apply, until it has answered.
    pub fn change_under_way(&self) -> Option<&InboxEntry> {
        match &self.state {
            State::Applying(change) => Some(&change.entry),
            _ => None,
        }
    }

    /// Whether a change waits for a state that the player may reach at any moment, such as one with room for a gift.
    pub fn has_waiting_changes(&self) -> bool {
        !self.inbox.waiting.is_empty()
    }

    /// Asks that the player's present state be saved, changed or not. Requests are answered in order, each by an
    /// [`Action::Commit`] or an [`Action::FailSaves`]. A host that only pushes saves answers with its next one.
    pub fn request_save(&mut self) {
        self.snapshots.new_requests += 1;
        self.advance();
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
            self.snapshots.failure = None;
            id = Some(self.stored.begin_commit(Some(document)));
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
        if !matches!(self.state, State::Playing) || self.lease != Lease::Held {
            return;
        }
        self.inbox.retry_deferred();
        if !self.inbox.ready.is_empty() {
            self.state = State::Preparing { revision: self.stored.revision };
            self.ask_for_snapshot();
        } else if self.requested_trades > 0 && self.host == Host::Live {
            self.requested_trades -= 1;
            self.state = State::Trading;
            self.actions.push_back(Action::BeginTrade { marks: self.pending_marks.clone() });
        }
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
        Subject { uuid: self.uuid, document: self.stored.document.as_ref(), revision }
    }

    fn session_ended(&self) -> StorageError {
        StorageError::SessionEnded { player: self.uuid }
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
