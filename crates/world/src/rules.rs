//! What all worlds of a server share: component types, systems and deadlines.

use std::time::Duration;

use crate::{ComponentRegistry, Systems, Teleport};

/// What all worlds of a server share.
#[derive(Debug)]
#[non_exhaustive]
pub struct Rules {
    /// The component types that are saved.
    pub registry: ComponentRegistry,
    /// The user's reactions.
    pub systems: Systems,
    /// How long a teleport may take, unless it says otherwise: 30 seconds.
    pub teleport_deadline: Duration,
    /// How long a client has to load a world before it is disconnected: 30 seconds, as in the game.
    pub loading_deadline: Duration,
    /// How long a task of [`PlayerRef::execute`](crate::PlayerRef::execute) waits for a player who is in no world: 30
    /// seconds.
    pub detached_deadline: Duration,
}

impl Default for Rules {
    fn default() -> Self {
        let deadline = Duration::from_secs(30);
        Self {
            registry: Default::default(),
            systems: Default::default(),
            teleport_deadline: deadline,
            loading_deadline: deadline,
            detached_deadline: deadline,
        }
    }
}

impl Rules {
    /// How long this teleport may take after any warm-up.
    pub(crate) fn time_for(&self, teleport: &Teleport) -> Duration {
        teleport.extras().deadline.unwrap_or(self.teleport_deadline)
    }
}
