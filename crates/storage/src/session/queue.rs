//! A run's sessions and their unconfirmed saves: what is next, and what must go together. No I/O happens here.
//!
//! A session has at most one commit in flight and one pending. New saves are added to the pending one, which starts when
//! the one in flight ends. A joint save ties the pending commits of several sessions together, so that they start as one.
//! Later saves of those sessions are added to the same pending commits, and so cannot overtake it.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use jiff::Timestamp;
use uuid::Uuid;

use super::signal::Signal;
use super::{Event, Saving};
use crate::format::{Held, Transfer};
use crate::{Fence, InboxEntry, Result, Revision, Save, StorageError};

/// Deliberate changes, and the states before them, are pending side by side up to this many. Beyond it they merge.
const MAX_PENDING_STATES: usize = 32;

/// Names a session. A run can have two of one player: a lost one whose last save is still on its way, and a new one.
pub(super) type Key = (Uuid, Fence);

#[derive(Default)]
pub(super) struct Sessions {
    pub by_key: BTreeMap<Key, SessionState>,
}

pub(super) struct SessionState {
    pub status: Arc<Signal<Status>>,
    /// The ids of the changes that this session has been given.
    pub changes_seen: BTreeSet<String>,
    /// Its newest commit, finished or not.
    pub newest: Option<Saving>,
    /// `None` while a commit is in flight, since that commit has it.
    writer: Option<Box<Writer>>,
    pending: Option<PendingCommit>,
    /// Why the last attempt of the commit in flight failed.
    failure: Option<StorageError>,
}

/// What a session's handle can see without the run's lock.
#[derive(Default)]
pub(super) struct Status {
    pub revision: Revision,
    pub events: VecDeque<Event>,
    pub lost: bool,
    pub leaving: bool,
}

/// What one commit of a session leaves for the next.
pub(super) struct Writer {
    pub fence: Fence,
    pub held: Held,
    /// A state that could not be stored, and why. The changes that it settles are in every later state too.
    pub unstored: Option<(Save, StorageError)>,
    /// Nothing from this session may become current any more.
    pub refused: bool,
    /// Where history keeps its last refused state.
    pub refused_revision: Option<Revision>,
}

/// How a session's last commit lets go of the player.
#[derive(Clone)]
pub(super) enum Ending {
    Release,
    Transfer(Transfer),
}

#[derive(Default)]
pub(super) struct PendingCommit {
    /// Oldest first, each with when it was made.
    pub saves: Vec<(Save, Timestamp)>,
    pub ending: Option<Ending>,
    pub progress: Arc<Signal<Progress>>,
    /// The sessions whose pending commits must be stored together with this one.
    tied: BTreeSet<Key>,
}

/// What a [`Saving`] can see of its commit.
#[derive(Default)]
pub(super) struct Progress {
    /// Why the last attempt failed, while there will be another.
    pub failure: Option<StorageError>,
    pub result: Option<Result<Revision>>,
}

/// One session's share of a commit in flight.
pub(super) struct Participant {
    pub writer: Box<Writer>,
    pub pending: PendingCommit,
}

impl Participant {
    pub fn key(&self) -> Key {
        (self.writer.held.head.player, self.writer.fence)
    }
}

impl Status {
    pub fn push_event(&mut self, event: Event) {
        if self.lost || self.leaving {
            return;
        }
        self.lost = matches!(event, Event::Lost);
        self.events.retain(|earlier| !outdates(&event, earlier));
        self.events.push_back(event);
    }
}

/// News of the lease replaces earlier news of it, and so does news of failing saves. So the queue of events stays short
/// if nobody reads it.
fn outdates(event: &Event, earlier: &Event) -> bool {
    let is_of_lease = |event: &Event| matches!(event, Event::LeaseInDoubt | Event::LeaseRestored | Event::Lost);
    match event {
        Event::Change(_) => false,
        Event::SaveFailing(_) => matches!(earlier, Event::SaveFailing(_)),
        Event::LeaseInDoubt | Event::LeaseRestored | Event::Lost => is_of_lease(earlier),
    }
}

impl PendingCommit {
    fn push(&mut self, save: Save, time: Timestamp) {
        if !save.has_state() && save.marks.is_empty() {
            return;
        }
        let is_full = self.saves.len() >= MAX_PENDING_STATES;
        if let Some((last, last_time)) = self.saves.last_mut() {
            let is_repeat_or_overtaken = save.sequence.is_some() && save.sequence <= last.sequence;
            if is_repeat_or_overtaken {
                return;
            }
            if is_full || (last.is_routine() && save.is_routine()) {
                last.absorb(save);
                *last_time = time;
                return;
            }
        }
        self.saves.push((save, time));
    }
}

impl SessionState {
    pub fn new(fence: Fence, held: Held, changes: &[InboxEntry]) -> Self {
        let status = Status { revision: held.head.current, ..Status::default() };
        let writer = Writer { fence, held, unstored: None, refused: false, refused_revision: None };
        Self {
            status: Arc::new(Signal::new(status)),
            changes_seen: changes.iter().map(|change| change.id.clone()).collect(),
            newest: None,
            writer: Some(Box::new(writer)),
            pending: None,
            failure: None,
        }
    }

    pub fn notify(&self, event: Event) {
        self.status.update(|status| status.push_event(event));
    }

    pub fn is_idle(&self) -> bool {
        self.writer.is_some() && self.pending.is_none()
    }

    fn is_leaving(&self) -> bool {
        self.status.with(|status| status.leaving)
    }

    fn enqueue(&mut self, save: Save, ending: Option<&Ending>, time: Timestamp) -> Saving {
        let pending = self.pending.get_or_insert_default();
        // While the commit in flight is failing, the one behind it counts as failing too.
        pending.progress.with(|progress| progress.failure.clone_from(&self.failure));
        pending.push(save, time);
        if let Some(ending) = ending {
            pending.ending = Some(ending.clone());
            self.status.update(|status| {
                status.leaving = true;
                status.events.clear();
            });
        }
        self.newest.insert(Saving(pending.progress.clone())).clone()
    }
}

impl Sessions {
    pub fn notify_all(&self, event: &Event) {
        for session in self.by_key.values() {
            session.notify(event.clone());
        }
    }

    /// Queues saves that must commit together, or none of them if one of the sessions has left. Gives the first one's.
    pub fn enqueue(&mut self, saves: Vec<(Key, Save)>, ending: Option<&Ending>, time: Timestamp) -> Saving {
        for (key @ (player, _), _) in &saves {
            if self.by_key.get(key).is_none_or(SessionState::is_leaving) {
                return Saving::failed(StorageError::SessionEnded { player: *player });
            }
        }
        let mut saves = saves.into_iter();
        let Some((first, save)) = saves.next() else {
            return Saving::failed(StorageError::Invalid("a joint save needs a session".into()));
        };
        let saving = self.session(first).enqueue(save, ending, time);
        for (other, save) in saves {
            self.session(other).enqueue(save, ending, time);
            for (from, to) in [(first, other), (other, first)] {
                self.session(from).pending.as_mut().expect("a save was just queued").tied.insert(to);
            }
        }
        saving
    }

    fn session(&mut self, key: Key) -> &mut SessionState {
        self.by_key.get_mut(&key).expect("the caller has checked that it exists")
    }

    /// Takes the pending commit of `key` and all that are tied to it, unless one of their sessions has a commit in flight.
    pub fn take_ready(&mut self, key: Key) -> Option<Vec<Participant>> {
        // Ties are followed from session to session: after trades of A with B and of B with C, all three go together.
        let mut group = vec![key];
        let mut next = 0;
        while let Some(member) = group.get(next) {
            let session = self.by_key.get(member)?;
            session.writer.as_ref()?;
            for tied in &session.pending.as_ref()?.tied {
                if !group.contains(tied) {
                    group.push(*tied);
                }
            }
            next += 1;
        }
        let take = |key| {
            let session = self.by_key.get_mut(&key)?;
            Some(Participant { writer: session.writer.take()?, pending: session.pending.take()? })
        };
        group.into_iter().map(take).collect()
    }

    /// Tells those who wait that an attempt has failed, and that there will be another.
    pub fn report_failure(&mut self, participant: &Participant, error: &StorageError) {
        let Some(session) = self.by_key.get_mut(&participant.key()) else { return };
        if session.failure.is_none() {
            session.notify(Event::SaveFailing(error.clone()));
        }
        session.failure = Some(error.clone());
        for commit in session.pending.iter().chain([&participant.pending]) {
            commit.progress.update(|progress| progress.failure = Some(error.clone()));
        }
    }

    /// Takes back a session whose commit has ended, and tells those who wait.
    pub fn finish(&mut self, participant: Participant, result: Result<Revision>) {
        let key = participant.key();
        let Participant { writer, pending: ended } = participant;
        if let Some(session) = self.by_key.get_mut(&key) {
            session.failure = None;
            match &result {
                _ if writer.refused => session.notify(Event::Lost),
                Ok(revision) => session.status.with(|status| status.revision = *revision),
                Err(error) => session.notify(Event::SaveFailing(error.clone())),
            }
            if let Some(next) = &session.pending {
                next.progress.with(|progress| progress.failure = None);
            }
            session.writer = Some(writer);
        }
        if ended.ending.is_some() {
            self.by_key.remove(&key);
        }
        ended.progress.update(|progress| progress.result = Some(result));
    }
}
