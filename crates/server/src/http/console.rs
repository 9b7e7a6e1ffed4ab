//! What the API and the console work on.

use std::collections::HashMap;
use std::sync::Arc;

use tokio::sync::Semaphore;
use uuid::Uuid;
use wayhold::{Atlas, ComponentRegistry, Place, Universe, WorldConfig};
use wayhold_operator::Operator;

use super::place_servers::PlaceServers;
use super::player_index::PlayerIndex;
use crate::gateway::Gateway;

/// The players, and perhaps the running server, that [`HttpServer::console`](super::HttpServer::console) serves.
#[derive(Clone)]
pub struct Console {
    pub(super) operator: Operator,
    pub(super) universe: Option<Universe>,
    pub(super) gateway: Option<Gateway>,
    pub(super) player_index: Arc<PlayerIndex>,
    pub(super) place_servers: Arc<PlaceServers>,
    /// Work that reads every player takes turns, so that requests cannot pile it up beside a running game.
    pub(super) sweeps: Arc<Semaphore>,
}

impl Console {
    /// For stored players. It starts to index their names, so it must be called on a Tokio runtime.
    pub fn new(operator: Operator) -> Self {
        let player_index = PlayerIndex::start(operator.storage().clone());
        Self {
            operator,
            universe: None,
            gateway: None,
            player_index,
            place_servers: Arc::default(),
            sweeps: Arc::new(Semaphore::new(1)),
        }
    }

    /// Adds the worlds and the counters of the server that runs in this process.
    #[must_use]
    pub fn with_universe(self, universe: Universe) -> Self {
        let mut operator = self.operator.with_atlas(Arc::new(RunningWorlds(universe.clone())));
        if let Some(name) = universe.server_name() {
            operator = operator.on_server(name);
        }
        Self { operator, universe: Some(universe), ..self }
    }

    /// Shows the players and worlds of this gateway's stock servers as they are now. The game saves only now and then.
    #[must_use]
    pub fn with_gateway(self, gateway: Gateway) -> Self {
        Self { gateway: Some(gateway), ..self }
    }

    /// The places that are newer than their players' last saves.
    pub(super) fn live_places(&self) -> HashMap<Uuid, Place> {
        self.gateway.as_ref().map(Gateway::places).unwrap_or_default()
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
