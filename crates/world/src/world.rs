//! The handle by which any thread reaches a world.

use std::fmt;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use parking_lot::{Mutex, MutexGuard, RwLock};

use crate::reply::{Responder, catch_panic};
use crate::store::travel::Arrival;
use crate::teleport::completion::Completion;
use crate::teleport::landing::{Landing, check_position};
use crate::{
    Holder, PlayerRef, Reply, SpawnProvider, Store, TaskError, TeleportError, TeleportHandle, Transform, WorldConfig,
};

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
    stop_responder: Option<Responder<Vec<Holder>>>,
}

pub(crate) enum Work {
    Task(Box<dyn FnOnce(&mut Store) + Send>),
    /// The player has tasks of their own.
    PlayerTasks(PlayerRef),
    /// The player is in no world, and has deadlines for this one to check.
    WatchDetached(PlayerRef),
    /// Boxed, or every piece of work would be as large as an entity.
    Arrival(Box<Arrival>),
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
        let (responder, reply) = Reply::new(TaskError::WorldStopped);
        let task = Box::new(move |store: &mut Store| {
            _ = responder.send(catch_panic(|| task(store)));
        });
        match self.post(Work::Task(task), true) {
            Ok(()) => reply,
            Err((_, cause)) => reply.refused(cause),
        }
    }

    /// Adds a player who is in no world: at `transform`, else where they were if that is here, else at the spawn.
    #[doc(alias = "addPlayer")]
    pub fn add_player(&self, player: &PlayerRef, transform: impl Into<Option<Transform>>) -> TeleportHandle {
        let (completion, handle) = Completion::with_handle();
        match self.prepare_arrival(player, transform.into()) {
            Ok(arrival) => Arrival { completion, ..arrival }.send(self, player.worlds()),
            Err(error) => completion.fail(error),
        }
        handle
    }

    /// Takes the player's entity, once nothing else can fail.
    fn prepare_arrival(&self, player: &PlayerRef, transform: Option<Transform>) -> Result<Arrival, TeleportError> {
        if let Some(to) = transform {
            if !to.rotation.is_finite() {
                return Err(TeleportError::NotFinite);
            }
            check_position(to.position, &self.config())?;
        }
        if !self.is_running() {
            return Err(TeleportError::WorldStopped(self.name().to_owned()));
        }
        let entity = player.take_detached()?;
        let holder = &entity.holder;
        let was_here =
            holder.world() == Some(self.name()) && holder.position().is_some_and(|at| self.config().contains(at));
        let mut landing = match transform {
            Some(to) => Landing::at(self.config(), to),
            None if was_here => return Ok(Arrival::new(entity)),
            None => Landing::at_spawn(self.config(), holder),
        };
        if let Some(from) = holder.world() {
            landing.note_return_point(holder, from, player.worlds());
        }
        Ok(Arrival { landing: Some(landing), ..Arrival::new(entity) })
    }

    /// Queues work for the store. Work that is not urgent waits for the next tick.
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
        if is_urgent {
            unlock_and_wake(mailbox);
        }
        Ok(())
    }

    /// Refuses all further work. The store stops once it has run what is queued, and the reply gets its entities.
    pub(crate) fn close(&self) -> Reply<Vec<Holder>> {
        let (responder, reply) = Reply::new(TaskError::WorldStopped);
        let mut mailbox = self.0.mailbox.lock();
        if !mailbox.is_closed {
            mailbox.is_closed = true;
            mailbox.stop_responder = Some(responder);
        }
        unlock_and_wake(mailbox);
        reply
    }

    /// Swaps the waiting work into the empty `batch`, and tells whether that is the last there will be.
    pub(crate) fn take_work(&self, batch: &mut Vec<Work>) -> bool {
        let mut mailbox = self.0.mailbox.lock();
        std::mem::swap(&mut mailbox.work, batch);
        mailbox.is_urgent = false;
        mailbox.is_closed
    }

    pub(crate) fn take_stop_responder(&self) -> Option<Responder<Vec<Holder>>> {
        self.0.mailbox.lock().stop_responder.take()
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

fn unlock_and_wake(mut mailbox: MutexGuard<'_, Mailbox>) {
    let waker = mailbox.waker.take();
    drop(mailbox);
    if let Some(waker) = waker {
        waker.wake();
    }
}

/// A world stands for its name, as in [`Teleport::in_world`](crate::Teleport::in_world).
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
