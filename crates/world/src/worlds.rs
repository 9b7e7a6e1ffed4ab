//! The running worlds of one server.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};
use std::time::Instant;

use parking_lot::RwLock;

use crate::teleport::Tally;
use crate::*;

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
    tally: Arc<Tally>,
    next_entity_id: AtomicI32,
}

#[derive(Debug, Default)]
struct Directory {
    /// By [`Name::fold`], so that a look-up needs no `Name` of its own.
    worlds: BTreeMap<String, World>,
    /// What players are told, once all worlds were stopped.
    farewell: Option<Message>,
}

impl Worlds {
    /// No worlds yet. Add the one named `default_world` before a player joins.
    pub fn new(default_world: &str, rules: Rules) -> Self {
        let (default_world, next_entity_id) = (default_world.to_owned(), AtomicI32::new(1));
        Self(Arc::new(Shared {
            default_world,
            rules,
            directory: RwLock::default(),
            tally: Arc::default(),
            next_entity_id,
        }))
    }

    /// Starts a world. The caller drives the [`Store`]; dropping that stops the world.
    pub fn add(&self, config: WorldConfig, now: Instant) -> Result<Store, WorldError> {
        let mut directory = self.0.directory.write();
        let key = Name::fold(&config.name).into_owned();
        if directory.farewell.is_some() {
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
        Ok(world.ok_or_else(|| WorldError::NotFound(name.to_owned()))?.close())
    }

    /// Stops every world. Players stay where they are, and are disconnected with `farewell`.
    pub fn stop(&self, farewell: Message) -> Vec<Reply<Vec<Holder>>> {
        let mut directory = self.0.directory.write();
        directory.farewell.get_or_insert(farewell);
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
        self.0.tally.counts()
    }

    pub(crate) fn tally(&self) -> &Arc<Tally> {
        &self.0.tally
    }

    pub(crate) fn farewell(&self) -> Option<Message> {
        self.0.directory.read().farewell.clone()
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
}
