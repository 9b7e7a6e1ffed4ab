//! The handle by which any thread reaches a world.

use std::fmt;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use parking_lot::{Mutex, RwLock};

use crate::reply::{Answer, catch_panic};
use crate::store::Arrival;
use crate::teleport::{Landing, Trip};
use crate::*;

/// How many tasks may wait for one world. One more fails with [`TaskError::QueueFull`].
pub const MAX_WORLD_TASKS: usize = 1 << 20;

/// A world, from any thread. Its entities are in its [`Store`], which tasks are given.
#[derive(Clone)]
pub struct World(Arc<Shared>);

struct Shared {
    name: Arc<str>,
    config: RwLock<Arc<WorldConfig>>,
    mailbox: Mutex<Mailbox>,
}

#[derive(Default)]
struct Mailbox {
    work: Vec<Work>,
    /// Whether any of it should not wait for the next tick.
    is_urgent: bool,
    waker: Option<Waker>,
    is_closed: bool,
    /// Who gets the entities when the store has stopped.
    remover: Option<Answer<Vec<Holder>>>,
}

#[expect(clippy::large_enum_variant, reason = "boxing would cost an allocation for each move between worlds")]
pub(crate) enum Work {
    Task(Box<dyn FnOnce(&mut Store) + Send>),
    /// The player has tasks of their own.
    Player(PlayerRef),
    Arrival(Arrival),
}

impl World {
    pub(crate) fn new(config: WorldConfig) -> Self {
        Self(Arc::new(Shared {
            name: config.name.clone(),
            config: RwLock::new(config.into()),
            mailbox: Mutex::default(),
        }))
    }

    /// Its name.
    #[doc(alias = "getName")]
    #[inline]
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// Its settings as they are now.
    #[doc(alias = "getWorldConfig")]
    pub fn config(&self) -> Arc<WorldConfig> {
        self.0.config.read().clone()
    }

    /// Changes the spawn, in memory only. `None` leaves it to the terrain.
    pub fn set_spawn(&self, spawn: Option<SpawnProvider>) {
        Arc::make_mut(&mut self.0.config.write()).spawn = spawn;
    }

    /// Whether it still takes tasks.
    #[doc(alias = "isAlive")]
    pub fn is_running(&self) -> bool {
        !self.0.mailbox.lock().is_closed
    }

    /// Runs `task` with the world's store, after those submitted before it. It must not block.
    pub fn execute<T: Send + 'static>(&self, task: impl FnOnce(&mut Store) -> T + Send + 'static) -> Reply<T> {
        let (answer, reply) = Reply::new(TaskError::WorldStopped);
        let task = Work::Task(Box::new(move |store| drop(answer.send(catch_panic(|| task(store))))));
        reply.queued(self.post(task, true).map_err(|(_, error)| error))
    }

    /// Adds a player who is in no world: at `transform`, else where they were if that is here, else at the spawn.
    #[doc(alias = "addPlayer")]
    pub fn add_player(&self, player: &PlayerRef, transform: impl Into<Option<Transform>>) -> TeleportHandle {
        let (trip, handle) = Trip::watched();
        let (config, transform) = (self.config(), transform.into());
        let refusal = match transform {
            Some(to) if !(to.position.is_finite() && to.rotation.is_finite()) => Some(TeleportError::NotFinite),
            Some(to) if !is_in_bounds(to.position) => Some(TeleportError::OutOfBounds),
            _ if !self.is_running() => Some(TeleportError::WorldStopped(self.name().to_owned())),
            _ => None,
        };
        match refusal.map_or_else(|| player.take_detached(), Err) {
            Ok((entity, worlds)) => {
                let is_at_home =
                    entity.holder.world() == Some(self.name()) && entity.holder.position().is_some_and(is_in_bounds);
                let landing = match transform {
                    Some(to) => Some(Landing::at(config, to)),
                    None => (!is_at_home).then(|| Landing::at_spawn(config, &entity.holder)),
                };
                Arrival { landing, trip, ..Arrival::new(entity) }.send(self, &worlds);
            }
            Err(error) => drop(trip.fail(error)),
        }
        handle
    }

    #[expect(clippy::result_large_err, reason = "work that is refused goes back to its sender")]
    pub(crate) fn post(&self, work: Work, is_urgent: bool) -> Result<(), (Work, TaskError)> {
        let mut mailbox = self.0.mailbox.lock();
        if mailbox.is_closed {
            return Err((work, TaskError::WorldStopped));
        }
        // Other work is bounded by the number of entities.
        if matches!(work, Work::Task(_)) && mailbox.work.len() >= MAX_WORLD_TASKS {
            return Err((work, TaskError::QueueFull));
        }
        mailbox.work.push(work);
        mailbox.is_urgent |= is_urgent;
        let waker = mailbox.waker.take_if(|_| is_urgent);
        drop(mailbox);
        waker.into_iter().for_each(Waker::wake);
        Ok(())
    }

    pub(crate) fn close(&self) -> Reply<Vec<Holder>> {
        let (answer, reply) = Reply::new(TaskError::WorldStopped);
        let mut mailbox = self.0.mailbox.lock();
        if !std::mem::replace(&mut mailbox.is_closed, true) {
            mailbox.remover = Some(answer);
        }
        let waker = mailbox.waker.take();
        drop(mailbox);
        waker.into_iter().for_each(Waker::wake);
        reply
    }

    /// Swaps the waiting work into the empty `batch`, and tells whether that is the last there will be.
    pub(crate) fn take_work(&self, batch: &mut Vec<Work>) -> bool {
        let mut mailbox = self.0.mailbox.lock();
        std::mem::swap(&mut mailbox.work, batch);
        mailbox.is_urgent = false;
        mailbox.is_closed
    }

    pub(crate) fn take_remover(&self) -> Option<Answer<Vec<Holder>>> {
        self.0.mailbox.lock().remover.take()
    }

    pub(crate) fn poll_work(&self, context: &Context<'_>) -> Poll<()> {
        let mut mailbox = self.0.mailbox.lock();
        if mailbox.is_urgent || mailbox.is_closed {
            return Poll::Ready(());
        }
        mailbox.waker = Some(context.waker().clone());
        Poll::Pending
    }
}

/// A world stands for its name, as in [`Teleport::in_world`].
impl From<&World> for Arc<str> {
    #[inline]
    fn from(world: &World) -> Self {
        world.0.name.clone()
    }
}

impl PartialEq for World {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for World {}

impl fmt::Debug for World {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("World").field(&self.name()).finish()
    }
}
