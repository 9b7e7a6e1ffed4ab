//! One world's entities. `entities` changes them, `running` takes tasks and time, `teleporting` starts a teleport,
//! `waiting` holds those that cannot land yet, and `travel` moves entities between worlds.

pub(crate) mod command_buffer;
mod entities;
mod running;
mod teleporting;
pub(crate) mod travel;
pub(crate) mod waiting;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use slotmap::{DefaultKey, SlotMap};

use self::waiting::Waiting;
use crate::player::client::Client;
use crate::player::tasks::Snapshot;
use crate::teleport::completion::Completion;
use crate::time::earliest;
use crate::world::Work;
use crate::{AlreadyPresent, Holder, PlayerRef, TeleportError, World, WorldConfig, Worlds};

/// The entities of one world. Everybody but its owner reaches it through [`World::execute`].
///
/// Its owner, usually a `Universe`, gets it from [`Worlds::add`] and then drives it:
///
/// 1. While it [`needs_ticks`](Self::needs_ticks), call [`tick`](Self::tick) every [`TICK`](crate::TICK).
/// 2. When [`poll_tasks`](Self::poll_tasks) is ready, call [`run_tasks`](Self::run_tasks). A loop that ticks all the
///    time can leave this out, and tasks then wait for the next tick.
/// 3. Once it [`has_stopped`](Self::has_stopped), drop it. Dropping it earlier stops the world.
pub struct Store {
    id: u64,
    world: World,
    worlds: Worlds,
    /// The world's settings when it started. Only the spawn can have changed since.
    config: Arc<WorldConfig>,
    entities: SlotMap<DefaultKey, Entity>,
    players: BTreeSet<DefaultKey>,
    /// Teleports that are warming up, or whose terrain is loading. At most one for an entity.
    waiting: BTreeMap<DefaultKey, Waiting>,
    /// Players who are in no world, and whose deadlines this one checks for them.
    watched: Vec<PlayerRef>,
    /// Swapped with the mailbox's list of work, so that neither is allocated afresh.
    batch: Vec<Work>,
    now: Instant,
    last_tick: Option<Instant>,
    /// No client has a deadline before this.
    next_deadline: Option<Instant>,
    /// How many command buffers are being applied, one inside another.
    reaction_depth: usize,
    has_stopped: bool,
}

pub(crate) struct Entity {
    pub holder: Holder,
    /// Present for a connected player.
    pub client: Option<Box<Client>>,
}

impl Entity {
    /// A copy of a player, or `None` if there is nothing to save.
    pub fn snapshot(&mut self, purpose: Snapshot) -> Option<Holder> {
        self.client.as_mut()?.snapshot(&self.holder, purpose)
    }

    /// Whether a teleport waits for this player's client to confirm it.
    pub fn has_unconfirmed(&self) -> bool {
        self.client.as_ref().is_some_and(|client| client.teleport_deadline(&self.holder).is_some())
    }

    /// See [`Client::take_unconfirmed`].
    pub fn take_unconfirmed(&mut self, due_by: Option<Instant>) -> Vec<Completion> {
        match &mut self.client {
            Some(client) => client.take_unconfirmed(&mut self.holder, due_by),
            None => Vec::new(),
        }
    }

    fn player(&self) -> Option<&PlayerRef> {
        self.client.as_ref().map(|client| &client.player)
    }
}

/// An entity in one store. It stops being valid when the entity leaves, and every other store refuses it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Ref {
    store: u64,
    key: DefaultKey,
}

/// Why an entity enters a world.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AddReason {
    /// It is new.
    Spawn,
    /// It was somewhere else.
    Load,
}

/// Why an entity leaves a world.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RemoveReason {
    /// For good.
    Remove,
    /// To be somewhere else.
    Unload,
}

/// Why a store did not do as it was asked.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum StoreError {
    /// The [`Ref`] is of an entity that has left, or of another world.
    #[error("the entity is not in this world")]
    InvalidRef,
    /// The entity has such a component already.
    #[error(transparent)]
    AlreadyPresent(#[from] AlreadyPresent),
    /// The component was a [`Teleport`](crate::Teleport), and it was refused.
    #[error(transparent)]
    Teleport(#[from] TeleportError),
    /// The document does not describe an entity.
    #[error(transparent)]
    Unreadable(#[from] wayhold_document::DocumentError),
}

impl Store {
    pub(crate) fn new(world: World, worlds: Worlds, now: Instant) -> Self {
        // Unique in the process, so that a `Ref` is refused even by another server's store.
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        Self {
            id: NEXT_ID.fetch_add(1, Relaxed),
            config: world.config(),
            world,
            worlds,
            entities: SlotMap::new(),
            players: BTreeSet::new(),
            waiting: BTreeMap::new(),
            watched: Vec::new(),
            batch: Vec::new(),
            now,
            last_tick: None,
            next_deadline: None,
            reaction_depth: 0,
            has_stopped: false,
        }
    }

    /// The world that it belongs to.
    #[doc(alias = "getWorld")]
    pub fn world(&self) -> &World {
        &self.world
    }

    /// All worlds of the server.
    pub fn worlds(&self) -> &Worlds {
        &self.worlds
    }

    /// The time that it was last given.
    pub fn now(&self) -> Instant {
        self.now
    }

    #[inline]
    fn entity(&self, entity: Ref) -> Option<&Entity> {
        if entity.store == self.id { self.entities.get(entity.key) } else { None }
    }

    #[inline]
    fn entity_mut(&mut self, entity: Ref) -> Option<&mut Entity> {
        if entity.store == self.id { self.entities.get_mut(entity.key) } else { None }
    }

    fn reference(&self, key: DefaultKey) -> Ref {
        Ref { store: self.id, key }
    }

    fn watch_deadline(&mut self, deadline: Option<Instant>) {
        self.next_deadline = earliest(self.next_deadline, deadline);
    }
}

impl fmt::Debug for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Store").field("world", &self.world.name()).field("entities", &self.len()).finish()
    }
}
