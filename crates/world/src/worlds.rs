//! The running worlds of one server.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};
use std::time::Instant;

use parking_lot::RwLock;

use crate::teleport::counts::TeleportCounters;
use crate::{
    Atlas, ComponentRegistry, Holder, Message, Name, Printable, Reply, Rules, Store, TeleportCounts, World, WorldConfig,
};

/// Why a world could not be added or removed.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum WorldError {
    /// Names are compared ignoring case.
    #[error("there is a world named {} already", Printable(.0))]
    AlreadyExists(String),
    /// No world has this name.
    #[error("world not found: {}", Printable(.0))]
    NotFound(String),
    /// It is where players go who have no other world.
    #[error("{} is the default world, and cannot be removed", Printable(.0))]
    IsDefault(String),
    /// All worlds were stopped.
    #[error("the server is stopping")]
    Stopping,
}

/// The running worlds of one server, by name. A clone is another handle to the same.
#[derive(Debug, Clone)]
pub struct Worlds(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    default_world: String,
    rules: Rules,
    directory: RwLock<Directory>,
    counters: Arc<TeleportCounters>,
    next_entity_id: AtomicI32,
}

#[derive(Debug, Default)]
struct Directory {
    /// By [`Name::fold`], so that a look-up needs no `Name` of its own.
    worlds: BTreeMap<String, World>,
    /// What players are told, once all worlds were stopped.
    stop_reason: Option<Message>,
}

impl Worlds {
    /// No worlds yet. Add the one named `default_world` before a player joins.
    pub fn new(default_world: &str, rules: Rules) -> Self {
        Self(Arc::new(Shared {
            default_world: default_world.to_owned(),
            rules,
            directory: RwLock::default(),
            counters: Arc::default(),
            next_entity_id: AtomicI32::new(1),
        }))
    }

    /// Starts a world. The caller drives the [`Store`]; dropping that stops the world.
    pub fn add(&self, config: WorldConfig, now: Instant) -> Result<Store, WorldError> {
        let mut directory = self.0.directory.write();
        let key = Name::fold(&config.name).into_owned();
        if directory.stop_reason.is_some() {
            return Err(WorldError::Stopping);
        }
        if let Some(existing) = directory.worlds.get(&key) {
            return Err(WorldError::AlreadyExists(existing.name().to_owned()));
        }
        let world = World::new(config);
        directory.worlds.insert(key, world.clone());
        Ok(Store::new(world, self.clone(), now))
    }

    /// Stops a world once its queued tasks have run, and gives its entities other than players.
    ///
    /// Players go to their return point or the default world's spawn. Whoever is on the way there goes back.
    pub fn remove(&self, name: &str) -> Result<Reply<Vec<Holder>>, WorldError> {
        if Name::same(name, &self.0.default_world) {
            return Err(WorldError::IsDefault(name.to_owned()));
        }
        let world = self.0.directory.write().worlds.remove(&*Name::fold(name));
        match world {
            Some(world) => Ok(world.close()),
            None => Err(WorldError::NotFound(name.to_owned())),
        }
    }

    /// Stops every world. Players stay where they are, and are disconnected with `reason`.
    pub fn stop(&self, reason: Message) -> Vec<Reply<Vec<Holder>>> {
        let mut directory = self.0.directory.write();
        directory.stop_reason.get_or_insert(reason);
        std::mem::take(&mut directory.worlds).values().map(World::close).collect()
    }

    /// The world with this name, in any letter case.
    pub fn get(&self, name: &str) -> Option<World> {
        self.0.directory.read().worlds.get(&*Name::fold(name)).cloned()
    }

    /// Every world, by name.
    pub fn list(&self) -> Vec<World> {
        self.0.directory.read().worlds.values().cloned().collect()
    }

    /// What the worlds share.
    #[inline]
    pub fn rules(&self) -> &Rules {
        &self.0.rules
    }

    /// How the players' teleports have ended so far.
    pub fn teleport_counts(&self) -> TeleportCounts {
        self.0.counters.counts()
    }

    /// A running world. The default one is preferred, since it stops last.
    pub(crate) fn any(&self) -> Option<World> {
        self.get(&self.0.default_world).or_else(|| self.0.directory.read().worlds.values().next().cloned())
    }

    pub(crate) fn counters(&self) -> &Arc<TeleportCounters> {
        &self.0.counters
    }

    pub(crate) fn stop_reason(&self) -> Option<Message> {
        self.0.directory.read().stop_reason.clone()
    }

    pub(crate) fn next_entity_id(&self) -> i32 {
        self.0.next_entity_id.fetch_add(1, Relaxed)
    }

    /// Takes out a world whose store is going, unless another has its name by now.
    pub(crate) fn forget(&self, world: &World) {
        let key = Name::fold(world.name());
        let mut directory = self.0.directory.write();
        if directory.worlds.get(&*key) == Some(world) {
            directory.worlds.remove(&*key);
        }
    }
}

impl Atlas for Worlds {
    fn find(&self, name: &str) -> Option<Arc<WorldConfig>> {
        self.get(name).map(|world| world.config())
    }

    fn all(&self) -> Vec<Arc<WorldConfig>> {
        self.list().iter().map(World::config).collect()
    }

    fn default_world(&self) -> &str {
        &self.0.default_world
    }

    fn registry(&self) -> Option<&ComponentRegistry> {
        Some(&self.0.rules.registry)
    }
}
