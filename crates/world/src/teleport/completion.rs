//! The two ends of a teleport under way: the caller's handle, and the duty to give it one outcome.

use std::cell::Cell;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use parking_lot::{Mutex, MutexGuard};

use super::counts::Tally;
use crate::reply::catch_panic;
use crate::{
    MAX_REACTION_DEPTH, Place, PlayerRef, Ref, Silence, Store, Teleport, TeleportEnded, TeleportError, TeleportOutcome,
    World, Worlds,
};

/// A teleport under way. Await it for the outcome. Dropping it cancels nothing.
#[derive(Debug)]
pub struct TeleportHandle(Arc<Mutex<Progress>>);

#[derive(Debug, Default)]
struct Progress {
    landed: Option<Place>,
    outcome: Option<TeleportOutcome>,
    waker: Option<Waker>,
}

impl TeleportHandle {
    /// The outcome, if the teleport has ended.
    pub fn outcome(&self) -> Option<TeleportOutcome> {
        self.0.lock().outcome.clone()
    }

    /// Waits until the entity has moved, but not for its client to confirm that. `None` if it went to another server.
    pub async fn landed(&mut self) -> Result<Option<Place>, TeleportError> {
        let has_landed = |progress: &Progress| match &progress.outcome {
            Some(TeleportOutcome::Failed(error)) => Some(Err(error.clone())),
            Some(outcome) => Some(Ok(outcome.place().cloned())),
            None => progress.landed.clone().map(|place| Ok(Some(place))),
        };
        std::future::poll_fn(|context| self.poll_for(context, has_landed)).await
    }

    fn poll_for<T>(&self, context: &Context<'_>, ready: impl Fn(&Progress) -> Option<T>) -> Poll<T> {
        let mut progress = self.0.lock();
        if let Some(result) = ready(&progress) {
            return Poll::Ready(result);
        }
        progress.waker = Some(context.waker().clone());
        Poll::Pending
    }
}

impl Future for TeleportHandle {
    type Output = TeleportOutcome;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<TeleportOutcome> {
        self.poll_for(context, |progress| progress.outcome.clone())
    }
}

/// The duty to end a teleport. It travels with the teleport, and dropping it ends the teleport too, so no path can leave
/// a caller waiting.
///
/// Ending it runs users' listeners, which may call any handle. So it must never be ended or dropped under a lock.
///
/// It allocates nothing unless somebody wants the outcome.
#[derive(Debug, Default)]
pub(crate) struct Completion {
    /// For a player's teleport. It comes first, so that the teleport is counted before anybody hears of its end.
    tally: Option<Tally>,
    observers: Option<Box<Observers>>,
}

/// Everybody who wants the outcome.
#[derive(Debug, Default)]
struct Observers {
    progress: Arc<Mutex<Progress>>,
    report: Option<Box<Report>>,
    has_ended: bool,
}

/// What [`Systems::after_teleport`](crate::Systems::after_teleport) is told, gathered as the teleport goes.
#[derive(Debug)]
struct Report {
    worlds: Worlds,
    player: Option<PlayerRef>,
    teleport: Teleport,
    from: Option<Place>,
    entity: Option<(World, Ref)>,
}

impl Completion {
    pub fn with_handle() -> (Self, TeleportHandle) {
        let observers = Box::<Observers>::default();
        let handle = TeleportHandle(observers.progress.clone());
        (Self { tally: None, observers: Some(observers) }, handle)
    }

    /// Adds the server's own observers: its counters if this is a player's teleport, and its listeners if it has any.
    #[inline]
    pub fn observe(&mut self, worlds: &Worlds, player: Option<&PlayerRef>, teleport: &Teleport) {
        if player.is_some() {
            self.tally = Some(Tally::new(worlds.counters().clone()));
        }
        if !worlds.rules().systems.teleport_ended.is_empty() {
            self.observers.get_or_insert_default().report = Some(Box::new(Report {
                worlds: worlds.clone(),
                player: player.cloned(),
                teleport: teleport.clone(),
                from: None,
                entity: None,
            }));
        }
    }

    /// Notes where the entity stands before it moves.
    #[inline]
    pub fn note_origin(&mut self, store: &Store, entity: Ref) {
        if let Some(report) = self.report() {
            report.from = store.place_of(entity);
        }
        self.note_entity(store, entity);
    }

    /// Notes which world the entity is in now, and its `Ref` there.
    #[inline]
    pub fn note_entity(&mut self, store: &Store, entity: Ref) {
        if let Some(report) = self.report() {
            report.entity = Some((store.world().clone(), entity));
        }
    }

    /// The entity has moved. From here on the teleport cannot fail.
    #[inline]
    pub fn land(&mut self, place: impl FnOnce() -> Place) {
        if let Some(tally) = &mut self.tally {
            tally.land();
        }
        if let Some(observers) = &self.observers {
            let mut progress = observers.progress.lock();
            progress.landed = Some(place());
            unlock_and_wake(progress);
        }
    }

    /// Ends a teleport that has landed, as confirmed or for this reason as not.
    #[inline]
    pub fn arrive(self, silence: Option<Silence>) {
        if let Some(tally) = self.tally {
            tally.arrive(silence);
        }
        if let Some(mut observers) = self.observers {
            observers.end(|landed| arrival(landed, silence));
        }
    }

    pub fn fail(self, error: TeleportError) {
        self.end(TeleportOutcome::Failed(error));
    }

    pub fn end(self, outcome: TeleportOutcome) {
        if let Some(tally) = self.tally {
            tally.end(&outcome);
        }
        if let Some(mut observers) = self.observers {
            observers.end(|_| outcome);
        }
    }

    #[inline]
    fn report(&mut self) -> Option<&mut Report> {
        self.observers.as_mut()?.report.as_deref_mut()
    }
}

/// A clone of an entity must not end the original's teleports.
impl Clone for Completion {
    fn clone(&self) -> Self {
        Self::default()
    }
}

fn arrival(landed: Option<Place>, silence: Option<Silence>) -> TeleportOutcome {
    match (landed, silence) {
        (Some(place), None) => TeleportOutcome::Arrived(place),
        (Some(place), Some(silence)) => TeleportOutcome::Unconfirmed(place, silence),
        (None, _) => TeleportOutcome::Failed(TeleportError::EntityGone),
    }
}

fn unlock_and_wake(mut progress: MutexGuard<'_, Progress>) {
    let waker = progress.waker.take();
    drop(progress);
    if let Some(waker) = waker {
        waker.wake();
    }
}

impl Observers {
    /// `outcome` is given the place where the entity landed, if it did.
    fn end(&mut self, outcome: impl FnOnce(Option<Place>) -> TeleportOutcome) {
        if self.has_ended {
            return;
        }
        self.has_ended = true;
        let mut progress = self.progress.lock();
        let outcome = outcome(progress.landed.take());
        // The listeners run first, so that whoever awaits the handle finds their work done.
        if let Some(report) = self.report.take() {
            MutexGuard::unlocked(&mut progress, || report.send(&outcome));
        }
        progress.outcome = Some(outcome);
        unlock_and_wake(progress);
    }
}

impl Drop for Observers {
    fn drop(&mut self) {
        self.end(|landed| arrival(landed, Some(Silence::Disconnected)));
    }
}

impl Report {
    fn send(self, outcome: &TeleportOutcome) {
        thread_local! {
            /// A listener that retries a teleport of a player who has left is called again before it returns.
            static DEPTH: Cell<usize> = const { Cell::new(0) };
        }
        let depth = DEPTH.get();
        if depth == MAX_REACTION_DEPTH {
            tracing::error!("teleport listeners set each other off {MAX_REACTION_DEPTH} deep, so they are not called");
            return;
        }
        let event = TeleportEnded {
            teleport: &self.teleport,
            outcome,
            player: self.player.as_ref(),
            from: self.from.as_ref(),
            entity: self.entity.as_ref().map(|(world, entity)| (world, *entity)),
        };
        DEPTH.set(depth + 1);
        for listener in &self.worlds.rules().systems.teleport_ended {
            _ = catch_panic(|| listener(&event));
        }
        DEPTH.set(depth);
    }
}
