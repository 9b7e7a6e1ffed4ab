//! What the API and the console work on.

use std::sync::Arc;

use tokio::sync::Semaphore;
use wayhold::{Atlas, ComponentRegistry, Universe, WorldConfig};
use wayhold_operator::Operator;

use super::player_index::PlayerIndex;

/// The players, and perhaps the running server, that [`HttpServer::console`](super::HttpServer::console) serves.
#[derive(Clone)]
pub struct Console {
    pub(super) operator: Operator,
    pub(super) universe: Option<Universe>,
    pub(super) player_index: Arc<PlayerIndex>,
    /// Work that reads every player takes turns, so that requests cannot pile it up beside a running game.
    pub(super) sweeps: Arc<Semaphore>,
}

impl Console {
    /// For stored players. It starts to index their names, so it must be called on a Tokio runtime.
    pub fn new(operator: Operator) -> Self {
        let player_index = PlayerIndex::start(operator.storage().clone());
        Self { operator, universe: None, player_index, sweeps: Arc::new(Semaphore::new(1)) }
    }

    /// Adds the worlds and the counters of the server that runs in this process.
    #[must_use]
    pub fn with_universe(self, universe: Universe) -> Self {
        let operator = self.operator.with_atlas(Arc::new(RunningWorlds(universe.clone())));
        Self { operator, universe: Some(universe), ..self }
    }
}

struct RunningWorlds(Universe);

impl Atlas for RunningWorlds {
    fn find(&self, name: &str) -> Option<Arc<WorldConfig>> {
        self.0.atlas().find(name)
    }

    fn all(&self) -> Vec<Arc<WorldConfig>> {
        self.0.atlas().all()
    }

    fn default_world(&self) -> &str {
        self.0.atlas().default_world()
    }

    fn registry(&self) -> Option<&ComponentRegistry> {
        self.0.atlas().registry()
    }
}
