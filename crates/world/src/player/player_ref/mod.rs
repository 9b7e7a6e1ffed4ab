//! The handle by which any thread reaches a player.

mod detached;

use std::collections::VecDeque;
use std::fmt;
use std::sync::Arc;

use parking_lot::Mutex;
use uuid::Uuid;

use super::client::Client;
use super::tasks::{PlayerTask, QueuedTask, Snapshot};
use crate::reply::{Responder, catch_panic};
use crate::store::Entity;
use crate::store::travel::Arrival;
use crate::teleport::completion::Completion;
use crate::world::Work;
use crate::{
    ClientEvent, ClientSink, Holder, Message, PendingTeleport, Ref, Reply, ServerEvent, Store, TaskError, Teleport,
    TeleportHandle, WarmUp, World, Worlds,
};

/// How many tasks and client events may wait for one player. Past it a task fails, and a client is disconnected.
pub const MAX_PLAYER_TASKS: usize = 4096;

/// A connected player, from any thread. It outlives changes of world.
///
/// What is asked of a player is queued with the player, so it follows them between worlds and runs in order.
///
/// A player starts *detached*, in no world. [`enter`](Self::enter) or [`World::add_player`] puts them in one,
/// [`remove_from_store`](Self::remove_from_store) detaches them again, and [`disconnect`](Self::disconnect) ends it all.
/// While they are detached:
///
/// | Call | What happens |
/// |---|---|
/// | [`holder`](Self::holder), [`snapshot`](Self::snapshot), `disconnect` | It is done at once |
/// | [`teleport`](Self::teleport) | It waits for a world until its deadline, then fails as `TimedOut` |
/// | [`execute`](Self::execute) | It waits for [`Rules::detached_deadline`](crate::Rules), then fails as `NotInWorld` |
/// | [`try_execute`](Self::try_execute) | It fails at once as `NotInWorld` |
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
    location: Location,
    tasks: VecDeque<QueuedTask>,
    /// How their world was told that there are tasks, since it last looked.
    notified: Notified,
    /// Whether some world checks this player's deadlines. A detached player has no world of their own to do it.
    is_watched: bool,
    /// Whether another server may have this player, so that no world here may.
    is_paused: bool,
    is_leaving: bool,
    departure: Option<Responder<Option<Holder>>>,
}

/// Exactly one of these holds the player's entity.
enum Location {
    In(World, Ref),
    /// In a world's mailbox.
    InTransit,
    Detached(Box<Entity>),
    Gone,
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Notified {
    No,
    ForNextTick,
    Urgently,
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
        let (responder, departure) = Reply::new(TaskError::PlayerLeft);
        let state = State {
            location: Location::InTransit,
            tasks: VecDeque::new(),
            notified: Notified::No,
            is_watched: false,
            is_paused: false,
            is_leaving: false,
            departure: Some(responder),
        };
        let player = Self(Arc::new(Shared {
            uuid,
            name: name.to_owned(),
            sink: Box::new(sink),
            worlds: worlds.clone(),
            state: Mutex::new(state),
        }));
        player.detach(Entity { holder, client: Some(Box::new(Client::new(player.clone()))) });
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
        if let Location::In(world, _) = &self.0.state.lock().location { Some(world.clone()) } else { None }
    }

    /// Their entity in that world.
    #[doc(alias = "getReference")]
    pub fn reference(&self) -> Option<Ref> {
        if let Location::In(_, entity) = self.0.state.lock().location { Some(entity) } else { None }
    }

    /// Whether they have not left, and are not about to.
    pub fn is_connected(&self) -> bool {
        !self.0.state.lock().is_leaving
    }

    /// Sends their client an event.
    #[doc(alias = "getPacketHandler")]
    pub fn send(&self, event: ServerEvent) {
        // A sink that panics must not leave a move half done.
        _ = catch_panic(|| self.0.sink.send(event));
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
            ClientEvent::Movement(movement) => PlayerTask::Movement(Box::new(movement)),
            ClientEvent::Chat(line) => {
                for listener in &self.0.worlds.rules().systems.chat {
                    _ = catch_panic(|| listener(self, &line));
                }
                return;
            }
        };
        if let Err((_, TaskError::QueueFull)) = self.try_queue(task) {
            self.disconnect("The server cannot keep up with this client.");
        }
    }

    /// Runs `task` with their entity, in whichever world they are in by then. It must not block.
    pub fn execute<T: Send + 'static>(&self, task: impl FnOnce(&mut Store, Ref) -> T + Send + 'static) -> Reply<T> {
        self.queue_user_task(task, true)
    }

    /// As [`execute`](Self::execute), but if they are detached when its turn comes, it fails at once as `NotInWorld`.
    ///
    /// A player on the way between two worlds is not detached: the task runs when they arrive.
    pub fn try_execute<T: Send + 'static>(&self, task: impl FnOnce(&mut Store, Ref) -> T + Send + 'static) -> Reply<T> {
        self.queue_user_task(task, false)
    }

    /// Teleports them, after whatever was asked of them before.
    pub fn teleport(&self, teleport: Teleport) -> TeleportHandle {
        let (mut completion, handle) = Completion::with_handle();
        completion.observe(&self.0.worlds, Some(self), &teleport);
        self.queue(PlayerTask::Teleport(Box::new(teleport), completion));
        handle
    }

    /// The teleport that they are warming up for, if any. See [`Store::warm_up`].
    pub fn warm_up(&self) -> Reply<Option<WarmUp>> {
        self.execute(|store, entity| store.warm_up(entity))
    }

    /// Cancels the teleport that they are warming up for, and tells whether there was one.
    pub fn cancel_warm_up(&self) -> Reply<bool> {
        self.execute(|store, entity| store.cancel_warm_up(entity))
    }

    /// A copy of all their components, in a world or not.
    pub fn holder(&self) -> impl Future<Output = Result<Holder, TaskError>> + use<> {
        let reply = self.queue_snapshot(Snapshot::Read);
        async { reply.await?.ok_or(TaskError::PlayerLeft) }
    }

    /// What to save now, in a world or not. The caller must save it.
    ///
    /// In a world that saves nobody, that is their state from before they entered it, once, and after that nothing.
    /// `forced` gives their present state even there.
    pub fn snapshot(&self, forced: bool) -> Reply<Option<Holder>> {
        self.queue_snapshot(if forced { Snapshot::ForcedSave } else { Snapshot::Save })
    }

    /// Takes them out of their world, and tells whether they were in one.
    ///
    /// They stay connected, and are saved. Their tasks wait for [`World::add_player`] or [`enter`](Self::enter), each
    /// until its deadline.
    #[doc(alias = "removeFromStore")]
    pub fn remove_from_store(&self) -> Reply<bool> {
        let (responder, reply) = Reply::new(TaskError::PlayerLeft);
        self.queue(PlayerTask::Detach(responder));
        reply
    }

    /// Puts a player who is in no world where they were last. If they cannot be there, see [`Rescue`](crate::Rescue).
    pub fn enter(&self) -> TeleportHandle {
        let (completion, handle) = Completion::with_handle();
        match self.take_detached() {
            Ok(entity) => Arrival { completion, ..Arrival::new(entity) }.send_home(&self.0.worlds),
            Err(error) => completion.fail(error),
        }
        handle
    }

    /// While this is set, a detached player cannot be put into a world. It is for whoever holds their lease.
    #[doc(hidden)]
    pub fn set_paused(&self, is_paused: bool) {
        self.0.state.lock().is_paused = is_paused;
    }

    /// Disconnects them, after whatever was asked of them before. Whatever is asked after this is refused.
    pub fn disconnect(&self, reason: impl Into<Message>) {
        self.queue(PlayerTask::Leave(reason.into()));
    }

    fn queue_user_task<T: Send + 'static>(
        &self,
        task: impl FnOnce(&mut Store, Ref) -> T + Send + 'static,
        waits_for_a_world: bool,
    ) -> Reply<T> {
        let (responder, reply) = Reply::new(TaskError::PlayerLeft);
        let task = Box::new(move |turn: Result<(&mut Store, Ref), TaskError>| {
            let result = turn.and_then(|(store, entity)| catch_panic(|| task(store, entity)));
            _ = responder.send(result);
        });
        self.queue(PlayerTask::Run { task, waits_for_a_world });
        reply
    }

    fn queue_snapshot(&self, purpose: Snapshot) -> Reply<Option<Holder>> {
        let (responder, reply) = Reply::new(TaskError::PlayerLeft);
        self.queue(PlayerTask::Snapshot(purpose, responder));
        reply
    }

    fn queue(&self, task: PlayerTask) {
        if let Err((task, error)) = self.try_queue(task) {
            task.fail(error);
        }
    }

    fn try_queue(&self, task: PlayerTask) -> Result<(), (PlayerTask, TaskError)> {
        let mut state = self.0.state.lock();
        if state.is_leaving {
            return Err((task, TaskError::PlayerLeft));
        }
        if state.tasks.len() >= MAX_PLAYER_TASKS && !task.is_essential() {
            return Err((task, TaskError::QueueFull));
        }
        let is_urgent = task.is_urgent();
        if !is_urgent && matches!(state.location, Location::Detached(_)) {
            // Plain movement means nothing outside a world.
            return Ok(());
        }
        state.is_leaving = matches!(task, PlayerTask::Leave(_));
        state.tasks.push_back(QueuedTask { task, waiting_since: None });

        let wanted = if is_urgent { Notified::Urgently } else { Notified::ForNextTick };
        match &state.location {
            Location::In(world, _) if state.notified < wanted => {
                let world = world.clone();
                state.notified = wanted;
                drop(state);
                // If the world has stopped, it moves the player on, and their tasks follow.
                _ = world.post(Work::PlayerTasks(self.clone()), is_urgent);
            }
            Location::Detached(_) => {
                drop(state);
                self.run_detached_tasks();
            }
            // Their world knows already, or the one that they are going to will look when they arrive.
            _ => {}
        }
        Ok(())
    }

    /// How many tasks wait. The next one to be queued notifies their world afresh.
    pub(crate) fn begin_tasks(&self) -> usize {
        let mut state = self.0.state.lock();
        state.notified = Notified::No;
        state.tasks.len()
    }

    /// The next task, while the player is in `world`.
    pub(crate) fn next_task(&self, world: &World) -> Option<(Ref, QueuedTask)> {
        let mut state = self.0.state.lock();
        let entity = match &state.location {
            Location::In(current, entity) if current == world => *entity,
            _ => return None,
        };
        Some((entity, state.tasks.pop_front()?))
    }

    pub(crate) fn set_in_world(&self, world: World, entity: Ref) {
        self.set_location(Location::In(world, entity));
    }

    pub(crate) fn set_in_transit(&self) {
        self.set_location(Location::InTransit);
    }

    fn set_location(&self, location: Location) {
        let mut state = self.0.state.lock();
        state.location = location;
        state.notified = Notified::No;
    }

    pub(crate) fn worlds(&self) -> &Worlds {
        &self.0.worlds
    }

    /// The end of the player's connection: refuses what still waits, tells the client, and gives out the last state.
    pub(crate) fn depart(&self, mut entity: Entity, reason: Message) {
        let mut state = self.0.state.lock();
        state.location = Location::Gone;
        state.is_leaving = true;
        let refused = std::mem::take(&mut state.tasks);
        let departure = state.departure.take();
        drop(state);

        // Their teleports end before anybody hears that they have gone.
        entity.holder.remove_component::<PendingTeleport>();
        let last_state = match entity.client.take() {
            Some(client) => client.into_last_state(entity.holder),
            None => Some(entity.holder),
        };
        for queued in refused {
            queued.task.fail(TaskError::PlayerLeft);
        }
        self.send(ServerEvent::Disconnect(reason));
        if let Some(responder) = departure {
            _ = responder.send(Ok(last_state));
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
