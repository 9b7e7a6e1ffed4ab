use std::collections::BTreeMap;
use std::sync::Arc;

use crate::{ComponentRegistry, Name, TeleportError, WorldConfig};

/// The worlds that a teleport can lead to: running [`Worlds`](crate::Worlds), or [`StoredWorlds`] in a folder.
pub trait Atlas: Send + Sync {
    /// The world with this name, in any letter case.
    fn find(&self, name: &str) -> Option<Arc<WorldConfig>>;

    /// Every world, by name.
    fn all(&self) -> Vec<Arc<WorldConfig>>;

    /// The name of the world for players who have no other.
    fn default_world(&self) -> &str;

    /// The components that the server of these worlds loads players with. `None` if no server runs them here.
    fn registry(&self) -> Option<&ComponentRegistry> {
        None
    }

    /// Whether these are the worlds of the server with this name. Two servers' worlds can share a name, and not their ground.
    fn belongs_to(&self, _server: &str) -> bool {
        true
    }

    /// The error for a name that is no world's. It lists the worlds that there are.
    fn not_found(&self, name: &str) -> TeleportError {
        let known = self.all().iter().map(|world| world.name.to_string()).collect();
        TeleportError::WorldNotFound { world: name.to_owned(), known }
    }
}

/// Worlds that are not running.
#[derive(Debug, Clone)]
pub struct StoredWorlds {
    default_world: String,
    /// By [`Name::fold`]. `None` if nobody knows which worlds there are.
    worlds: Option<BTreeMap<String, Arc<WorldConfig>>>,
    server: Option<String>,
}

impl StoredWorlds {
    /// These worlds and the default one, which the game creates if it is missing. The first of a name wins.
    ///
    /// `default_world` is empty for a running server that has none, as after that world has crashed.
    pub fn new(default_world: &str, worlds: impl IntoIterator<Item = WorldConfig>) -> Self {
        let mut by_name = BTreeMap::new();
        let default = (!default_world.is_empty()).then(|| WorldConfig::new(default_world));
        for world in worlds.into_iter().chain(default) {
            by_name.entry(Name::fold(&world.name).into_owned()).or_insert_with(|| Arc::new(world));
        }
        Self { default_world: default_world.to_owned(), worlds: Some(by_name), server: None }
    }

    /// For players without their worlds: every name is taken to be a world, whose spawn is unknown.
    pub fn unchecked(default_world: &str) -> Self {
        Self { default_world: default_world.to_owned(), worlds: None, server: None }
    }

    /// Says whose they are. Their terrain then does not count for a player whose place is on another server.
    #[must_use]
    pub fn on_server(self, server: &str) -> Self {
        Self { server: Some(server.to_owned()), ..self }
    }
}

impl Atlas for StoredWorlds {
    fn find(&self, name: &str) -> Option<Arc<WorldConfig>> {
        match &self.worlds {
            Some(worlds) => worlds.get(&*Name::fold(name)).cloned(),
            None => (!name.trim().is_empty()).then(|| Arc::new(WorldConfig::new(name))),
        }
    }

    fn all(&self) -> Vec<Arc<WorldConfig>> {
        self.worlds.iter().flat_map(BTreeMap::values).cloned().collect()
    }

    fn default_world(&self) -> &str {
        &self.default_world
    }

    fn belongs_to(&self, server: &str) -> bool {
        self.server.as_deref().is_none_or(|own| Name::same(own, server))
    }
}
