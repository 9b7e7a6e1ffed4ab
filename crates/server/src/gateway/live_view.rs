//! What the console and the metrics show of stock servers, which is newer than their players' last saves.

use std::collections::HashMap;

use uuid::Uuid;
use wayhold::{Atlas, Place};

use super::Gateway;

impl Gateway {
    /// Where each player of this gateway's servers was last seen, a quarter of a second ago at most.
    pub(crate) fn places(&self) -> HashMap<Uuid, Place> {
        let mut places = HashMap::new();
        let servers: Vec<_> = self.0.servers.lock().values().cloned().collect();
        for visit in servers.iter().flat_map(|server| server.visits()) {
            if let Some(presence) = &*visit.presence.borrow()
                && !visit.session.is_lost()
            {
                places.insert(visit.player(), presence.place.clone());
            }
        }
        places
    }

    /// The names of the worlds that its servers have loaded, once for each server.
    pub(crate) fn world_names(&self) -> Vec<String> {
        let servers: Vec<_> = self.0.servers.lock().values().cloned().collect();
        let worlds = servers.iter().flat_map(|server| server.plugin.worlds().all());
        worlds.map(|world| world.name.to_string()).collect()
    }
}
