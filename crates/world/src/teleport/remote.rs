//! Teleports that are planned here, and carried out by a server that keeps its own entities.

use std::time::Duration;

use super::landing::HistoryStep;
use super::plan::{Plan, Planner};
use crate::{Atlas, FALLBACK_SPAWN, Holder, Place, Teleport, TeleportError, Transform, Waypoint};

/// Where a teleport leads.
#[derive(Debug, Clone, PartialEq)]
pub enum Route {
    /// To this place on the player's own server.
    Here(Place),
    /// To another server, which plans it again when the player arrives.
    OtherServer {
        /// Its name, as the teleport spells it.
        server: String,
        /// The world there, if the teleport names one.
        world: Option<String>,
    },
}

#[doc(hidden)]
impl Teleport {
    /// Where this leads a player who is in `world`. Nothing changes.
    pub fn route(&self, player: &Holder, world: &str, atlas: &dyn Atlas) -> Result<Route, TeleportError> {
        Ok(match (Planner { holder: player, world, atlas, stored: None }).plan(self)? {
            Plan::OtherServer { server, world } => Route::OtherServer { server, world },
            Plan::ThisServer(landing) => Route::Here(Place {
                world: landing.world.map_or_else(|| world.into(), |world| world.name.clone()),
                transform: Transform::new(landing.position.unwrap_or(FALLBACK_SPAWN.position), landing.head),
            }),
        })
    }

    /// Does to a player's history what this teleport does, now that it has taken them away from `left`.
    pub fn record(&self, player: &mut Holder, left: Waypoint) {
        if let Some(step) = HistoryStep::of(self) {
            step.apply(player, left);
        }
    }

    /// How long the player must stand still first.
    pub fn warm_up(&self) -> Duration {
        self.extras().warm_up
    }

    /// Whether it looks for safe ground.
    pub fn lands_safely(&self) -> bool {
        self.extras().lands_safely
    }
}
