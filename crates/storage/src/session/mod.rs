//! Players who are online: a [`Run`] keeps a server's lease, and a [`Session`] is its right to write one player.
//!
//! Taking a player (`join`) writes the run's id and a new fence into their head. A save goes into the session's `queue`,
//! and from there into a `commit`, which storage accepts only while the head has that fence. The run's `heartbeat` keeps
//! other servers from taking its players, and fetches changes for them. The last commit releases the player, or records
//! a ticket for another server (`hand_over`).

mod commit;
mod hand_over;
mod heartbeat;
mod join;
mod queue;
mod run;
mod shared;
mod signal;

use std::fmt;
use std::future::poll_fn;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use uuid::Uuid;

pub use self::hand_over::{HandOver, HandOverOutcome, MAX_DESTINATION_BYTES};
pub use self::join::Joined;
use self::queue::{Ending, Key, Progress, Status};
pub use self::run::{Run, RunOptions, Unsaved};
use self::signal::Signal;
use crate::{Answer, Fence, InboxEntry, Result, Revision, Save, StorageError};

/// The sole right to write one player, from [`Run::join`] until [`leave`](Self::leave).
///
/// Its calls come in this order:
///
/// 1. [`answer`](Self::answer) each of [`Joined::changes`], before play starts.
/// 2. While the player plays, [`save`](Self::save) them whenever they have changed, and act on each [`event`](Self::event).
/// 3. End with [`leave`](Self::leave) or [`hand_over`](Self::hand_over).
///
/// No call blocks, and all may be made from any thread. Dropping a session releases the player after the saves already
/// made, so **whatever changed since the last one is lost**.
pub struct Session {
    run: Run,
    key: Key,
    status: Arc<Signal<Status>>,
    resumed_after: u64,
}

/// Something that the owner of a [`Session`] should act on.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Event {
    /// Apply this, then [`answer`](Session::answer) it. A session gets each change once.
    Change(InboxEntry),
    /// Saving has begun to fail. Unless the error is final it is retried, newest state first.
    SaveFailing(StorageError),
    /// The lease cannot be renewed and will soon end. Stop play, and save.
    LeaseInDoubt,
    /// The lease was renewed after all. Play may go on.
    LeaseRestored,
    /// The session is over. Disconnect the player, and [`leave`](Session::leave) with their last state: it is stored if
    /// nobody has taken them yet, and kept in history otherwise.
    Lost,
}

impl Session {
    /// Whose session this is.
    pub fn player(&self) -> Uuid {
        self.key.0
    }

    /// Its token, for [`Run::resume`].
    pub fn fence(&self) -> Fence {
        self.key.1
    }

    /// The run that it belongs to.
    pub fn run(&self) -> &Run {
        &self.run
    }

    /// The revision of the last confirmed save.
    pub fn revision(&self) -> Revision {
        self.status.with(|status| status.revision)
    }

    /// The highest [number](Save::sequence) that storage had when this session was [resumed](Run::resume), or else 0.
    pub fn resumed_after(&self) -> u64 {
        self.resumed_after
    }

    /// Whether it is known to be [over](Event::Lost).
    pub fn is_lost(&self) -> bool {
        self.status.with(|status| status.lost)
    }

    /// Whether the player is certainly still this session's. Unlike the events, it is right at once after a long pause.
    pub fn may_play(&self) -> bool {
        // In this order, since a run that starts afresh has a good lease again, and loses its sessions at that moment.
        self.run.holds_lease() && self.status.with(|status| !status.lost && !status.leaving)
    }

    /// Resolves once the [next events](Self::event) include one that stops play, and leaves it there. Race it against
    /// any long wait during which the player plays on and nobody reads the events.
    pub async fn interrupted(&self) {
        let stops_play = |event: &Event| matches!(event, Event::LeaseInDoubt | Event::Lost);
        self.status.wait(|status| status.events.iter().any(stops_play).then_some(())).await;
    }

    /// Saves the player. The save takes its place in order now, and goes ahead whether or not the result is awaited.
    ///
    /// A state that is still waiting for its turn is replaced, so memory stays bounded however long storage is away.
    pub fn save(&self, save: impl Into<Save>) -> Saving {
        self.run.shared.enqueue(vec![(self.key, save.into())], None)
    }

    /// The newest save that was made of the player, finished or not. After [`Run::save_together`], this is the one that
    /// gives their own revision. `None` if there has been none, and once the session has ended.
    pub fn newest_save(&self) -> Option<Saving> {
        self.run.shared.state.with(|state| state.sessions.by_key.get(&self.key)?.newest.clone())
    }

    /// Records what came of a change, in one commit with the state that it produced. [`Answer::Removed`] also leaves.
    ///
    /// Call this before any other save that contains the change, or a crash could apply it twice. Save just before
    /// applying it, and history has the exact state on both sides.
    pub fn answer(&self, change: &InboxEntry, answer: Answer) -> Saving {
        match answer {
            Answer::Removed { .. } => self.leave(answer.into_save(change)),
            _ => self.save(answer.into_save(change)),
        }
    }

    /// Saves the player and releases them, in one commit. Pass a document, `None`, or [`Save::removal`].
    /// Later saves are refused.
    pub fn leave(&self, last: impl Into<Save>) -> Saving {
        self.run.shared.enqueue(vec![(self.key, last.into())], Some(Ending::Release))
    }

    /// Waits for the next event. `None` once the session has left. Dropping the future loses nothing.
    pub async fn event(&self) -> Option<Event> {
        poll_fn(|context| self.poll_event(context)).await
    }

    /// As [`event`](Self::event), for a hand-written future.
    pub fn poll_event(&self, context: &mut Context<'_>) -> Poll<Option<Event>> {
        self.status.poll(context, |status| match status.events.pop_front() {
            Some(event) => Some(Some(event)),
            None if status.leaving => Some(None),
            None => None,
        })
    }

    /// The next event if there is one, for a loop that ticks.
    pub fn try_event(&self) -> Option<Event> {
        self.status.with(|status| status.events.pop_front())
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        drop(self.leave(None));
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Session").field("player", &self.player()).finish_non_exhaustive()
    }
}

/// A save on its way. Awaiting it gives the revision once this state, or a newer one, would survive a power cut.
/// That waits out an outage; an error is final. Dropping it cancels nothing.
#[derive(Clone)]
pub struct Saving(Arc<Signal<Progress>>);

impl Saving {
    fn failed(error: StorageError) -> Self {
        Self(Arc::new(Signal::new(Progress { failure: None, result: Some(Err(error)) })))
    }

    /// As awaiting it, but gives up as soon as an attempt fails. After a [transient](StorageError::is_transient) error
    /// the save is still being retried.
    pub async fn first_attempt(&self) -> Result<Revision> {
        let first_news = |progress: &mut Progress| match (&progress.result, &progress.failure) {
            (Some(result), _) => Some(result.clone()),
            (None, Some(failure)) => Some(Err(failure.clone())),
            (None, None) => None,
        };
        self.0.wait(first_news).await
    }

    /// The result, if it is known by now.
    pub fn result(&self) -> Option<Result<Revision>> {
        self.0.with(|progress| progress.result.clone())
    }
}

impl Future for Saving {
    type Output = Result<Revision>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        self.0.poll(context, |progress| progress.result.clone())
    }
}

impl fmt::Debug for Saving {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Saving").field(&self.result()).finish()
    }
}
