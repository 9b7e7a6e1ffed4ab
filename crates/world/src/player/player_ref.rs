use std::collections::VecDeque;
use std::fmt;
use std::sync::Arc;

use parking_lot::Mutex;
use uuid::Uuid;

use crate::player::Link;
use crate::reply::{Answer, catch_panic};
use crate::store::{Arrival, Entity};
use crate::teleport::Trip;
use crate::world::Work;
use crate::*;

/// How many tasks and client events may wait for one player. Past it a task fails, and a client is disconnected.
pub const MAX_PLAYER_TASKS: usize = 4096;

/// A connected player, from any thread. It outlives changes of world.
///
/// What is asked of a player is queued with the player, so it follows them between worlds and runs in order.
#[derive(Clone)]
pub struct PlayerRef(Arc<Shared>);

struct Shared {
    uuid: Uuid,
    name: String,
    sink: Box<dyn ClientSink>,
    worlds: Worlds,
    state: Mutex<State>,
}

struct State {
    whereabouts: Whereabouts,
    tasks: VecDeque<PlayerTask>,
    /// Whether their world was told of the tasks, and if so whether urgently.
    announced: Option<bool>,
    is_leaving: bool,
    departure: Option<Answer<Option<Holder>>>,
}

/// Exactly one of these holds the player's entity.
enum Whereabouts {
    In(World, Ref),
    /// In a world's mailbox.
    Travelling,
    Detached(Box<Entity>),
    Gone,
}

type EntityTask = dyn FnOnce(&mut Store, Ref) + Send;

pub(crate) enum PlayerTask {
    Ready { chunks: bool, gameplay: bool },
    Movement(Box<Movement>),
    Teleport(Box<Teleport>, Trip),
    Run(Box<EntityTask>),
    Snapshot { forced: bool, answer: Answer<Option<Holder>> },
    Detach(Answer<bool>),
    Leave(Message),
}

impl PlayerRef {
    /// A player who is in no world yet, and their departure: the last state to save, if there is one.
    ///
    /// Servers with storage get theirs from `Universe::join`.
    pub fn new(
        worlds: &Worlds,
        uuid: Uuid,
        name: &str,
        mut holder: Holder,
        sink: impl ClientSink,
    ) -> (Self, Reply<Option<Holder>>) {
        holder.identify(uuid, name);
        let (answer, departure) = Reply::new(TaskError::PlayerLeft);
        let state = State {
            whereabouts: Whereabouts::Travelling,
            tasks: VecDeque::new(),
            announced: None,
            is_leaving: false,
            departure: Some(answer),
        };
        let player = Self(Arc::new(Shared {
            uuid,
            name: name.to_owned(),
            sink: Box::new(sink),
            worlds: worlds.clone(),
            state: state.into(),
        }));
        player.park(Entity { holder, link: Some(Link::new(player.clone()).into()) });
        (player, departure)
    }

    /// Their account's identity.
    #[doc(alias = "getUuid")]
    pub fn uuid(&self) -> Uuid {
        self.0.uuid
    }

    /// Their account's name.
    #[doc(alias = "getUsername")]
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The world that they are in, if any.
    pub fn world(&self) -> Option<World> {
        if let Whereabouts::In(world, _) = &self.0.state.lock().whereabouts { Some(world.clone()) } else { None }
    }

    /// Their entity in that world.
    #[doc(alias = "getReference")]
    pub fn reference(&self) -> Option<Ref> {
        if let Whereabouts::In(_, entity) = self.0.state.lock().whereabouts { Some(entity) } else { None }
    }

    /// Whether they have not left, and are not about to.
    pub fn is_connected(&self) -> bool {
        !self.0.state.lock().is_leaving
    }

    /// Sends their client an event.
    #[doc(alias = "getPacketHandler")]
    pub fn send(&self, event: ServerEvent) {
        // A sink that panics must not leave a move half done.
        drop(catch_panic(|| self.0.sink.send(event)));
    }

    /// Sends their client a line for the chat.
    #[doc(alias = "sendMessage")]
    pub fn send_message(&self, message: impl Into<Message>) {
        self.send(ServerEvent::Message(message.into()));
    }

    /// Takes an event from their client.
    pub fn receive(&self, event: impl Into<ClientEvent>) {
        let task = match event.into() {
            ClientEvent::Ready { chunks, gameplay } => PlayerTask::Ready { chunks, gameplay },
            ClientEvent::Movement(movement) => PlayerTask::Movement(movement.into()),
            ClientEvent::Chat(line) => {
                return self
                    .0
                    .worlds
                    .rules()
                    .systems
                    .chat
                    .iter()
                    .for_each(|listener| drop(catch_panic(|| listener(self, &line))));
            }
        };
        if let Err((_, TaskError::QueueFull)) = self.queue(task) {
            self.disconnect("The server cannot keep up with this client.");
        }
    }

    /// Runs `task` with their entity, in whichever world they are in by then. It must not block.
    pub fn execute<T: Send + 'static>(&self, task: impl FnOnce(&mut Store, Ref) -> T + Send + 'static) -> Reply<T> {
        let (answer, reply) = Reply::new(TaskError::PlayerLeft);
        let task =
            PlayerTask::Run(Box::new(move |store, entity| drop(answer.send(catch_panic(|| task(store, entity))))));
        reply.queued(self.queue(task).map_err(|(_, error)| error))
    }

    /// Teleports them, after whatever was asked of them before.
    pub fn teleport(&self, teleport: Teleport) -> TeleportHandle {
        let (trip, handle) = Trip::watched();
        if let Err((PlayerTask::Teleport(_, trip), TaskError::QueueFull)) =
            self.queue(PlayerTask::Teleport(teleport.into(), trip))
        {
            trip.fail(TaskError::QueueFull.into());
        }
        handle
    }

    /// A copy of all their components, in a world or not.
    pub fn holder(&self) -> impl Future<Output = Result<Holder, TaskError>> + use<> {
        let reply = self.snapshot(true);
        async { reply.await?.ok_or(TaskError::PlayerLeft) }
    }

    /// What to save now. In a world that saves nobody that is nothing, unless `forced`.
    pub fn snapshot(&self, forced: bool) -> Reply<Option<Holder>> {
        let (answer, reply) = Reply::new(TaskError::PlayerLeft);
        reply.queued(self.queue(PlayerTask::Snapshot { forced, answer }).map_err(|(_, error)| error))
    }

    /// Takes them out of their world, and tells whether they were in one.
    ///
    /// They stay connected, and are saved. Their tasks wait for [`World::add_player`] or [`enter`](Self::enter).
    #[doc(alias = "removeFromStore")]
    pub fn remove_from_store(&self) -> Reply<bool> {
        let (answer, reply) = Reply::new(TaskError::PlayerLeft);
        reply.queued(self.queue(PlayerTask::Detach(answer)).map_err(|(_, error)| error))
    }

    /// Puts a player who is in no world where they were last. If that is gone: at their return point, else at the spawn.
    pub fn enter(&self) -> TeleportHandle {
        let (trip, handle) = Trip::watched();
        match self.take_detached() {
            Ok((entity, worlds)) => Arrival { trip, ..Arrival::new(entity) }.send_home(&worlds),
            Err(error) => drop(trip.fail(error)),
        }
        handle
    }

    /// Ends their visit, after whatever was asked of them before. Whatever is asked after this is refused.
    pub fn disconnect(&self, reason: impl Into<Message>) {
        drop(self.queue(PlayerTask::Leave(reason.into())));
    }

    fn queue(&self, task: PlayerTask) -> Result<(), (PlayerTask, TaskError)> {
        let mut state = self.0.state.lock();
        let is_leave = matches!(task, PlayerTask::Leave(_));
        if state.is_leaving {
            return Err((task, TaskError::PlayerLeft));
        }
        // Saving and leaving must work however far behind the player is.
        if state.tasks.len() >= MAX_PLAYER_TASKS
            && !is_leave
            && !matches!(task, PlayerTask::Snapshot { .. } | PlayerTask::Detach(_))
        {
            return Err((task, TaskError::QueueFull));
        }
        // Plain movement can wait for the tick, which spares a wake-up for each.
        let is_urgent = !matches!(&task, PlayerTask::Movement(movement) if movement.acknowledges.is_none());
        state.is_leaving = is_leave;
        if is_urgent || !matches!(state.whereabouts, Whereabouts::Detached(_)) {
            state.tasks.push_back(task);
        }
        match &state.whereabouts {
            Whereabouts::In(world, _) if state.announced < Some(is_urgent) => {
                let world = world.clone();
                state.announced = Some(is_urgent);
                drop(state);
                // If the world has stopped, it moves the player on, and their tasks follow.
                drop(world.post(Work::Player(self.clone()), is_urgent));
            }
            Whereabouts::Detached(_) => {
                drop(state);
                self.serve_detached();
            }
            _ => {}
        }
        Ok(())
    }

    /// The next task, while the player is in `world`.
    pub(crate) fn next_task(&self, world: &World) -> Option<(Ref, PlayerTask)> {
        let mut state = self.0.state.lock();
        let &Whereabouts::In(ref current, entity) = &state.whereabouts else { return None };
        (current == world).then_some(())?;
        Some((entity, state.tasks.pop_front()?))
    }

    /// How many tasks wait. The next one is announced to their world afresh.
    pub(crate) fn take_announcement(&self) -> usize {
        let mut state = self.0.state.lock();
        state.announced = None;
        state.tasks.len()
    }

    pub(crate) fn set_world(&self, place: Option<(World, Ref)>) {
        let mut state = self.0.state.lock();
        state.whereabouts = place.map_or(Whereabouts::Travelling, |(world, entity)| Whereabouts::In(world, entity));
        state.announced = None;
    }

    pub(crate) fn park(&self, entity: Entity) {
        self.0.state.lock().whereabouts = Whereabouts::Detached(entity.into());
        self.serve_detached();
    }

    pub(crate) fn take_detached(&self) -> Result<(Entity, Worlds), TeleportError> {
        let mut state = self.0.state.lock();
        match std::mem::replace(&mut state.whereabouts, Whereabouts::Travelling) {
            Whereabouts::Detached(entity) => Ok((*entity, self.0.worlds.clone())),
            other => {
                let error = if matches!(other, Whereabouts::Gone) {
                    TeleportError::EntityGone
                } else {
                    TeleportError::AlreadyInWorld
                };
                state.whereabouts = other;
                Err(error)
            }
        }
    }

    /// With no world to run them, only saving and leaving go on. The other tasks wait.
    fn serve_detached(&self) {
        let mut state = self.0.state.lock();
        let State { whereabouts: Whereabouts::Detached(entity), tasks, .. } = &mut *state else { return };
        let mut farewell = None;
        for task in std::mem::take(tasks) {
            match task {
                PlayerTask::Snapshot { forced, answer } => {
                    drop(answer.send(catch_panic(|| entity.state_to_save(forced))))
                }
                PlayerTask::Detach(answer) => drop(answer.send(Ok(false))),
                PlayerTask::Leave(reason) => farewell = Some(reason),
                other => tasks.push_back(other),
            }
        }
        if let Some(reason) = farewell
            && let Whereabouts::Detached(entity) = std::mem::replace(&mut state.whereabouts, Whereabouts::Travelling)
        {
            drop(state);
            self.depart(*entity, reason);
        }
    }

    pub(crate) fn depart(&self, mut entity: Entity, reason: Message) {
        let mut state = self.0.state.lock();
        (state.whereabouts, state.is_leaving) = (Whereabouts::Gone, true);
        let (refused, departure) = (std::mem::take(&mut state.tasks), state.departure.take());
        drop(state);
        // Their teleports end before anybody hears that they have gone.
        entity.holder.remove_component::<PendingTeleport>();
        let last_state = match entity.link.take() {
            Some(link) if !link.is_saving => link.unsaved,
            _ => Some(entity.holder),
        };
        drop(refused);
        self.send(ServerEvent::Disconnect(reason));
        if let Some(answer) = departure {
            drop(answer.send(Ok(last_state)));
        }
    }
}

impl PartialEq for PlayerRef {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for PlayerRef {}

impl fmt::Debug for PlayerRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PlayerRef").field("uuid", &self.uuid()).field("name", &self.name()).finish()
    }
}
