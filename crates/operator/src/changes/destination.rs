//! Turns the teleport that an operator asks for into a [`Teleport`], by looking up what only storage knows.

use uuid::Uuid;
use wayhold::destinations;
use wayhold::player::last_death;
use wayhold::servers::RunningServers;
use wayhold_world::{Coordinate, Destination, IfBlocked, Teleport, Turn};

use crate::context::Context;
use crate::error::{InvalidRequest, Result};
use crate::foreign_servers::find_warp;
use crate::places::Places;
use crate::players::Players;

/// Where to send a player.
#[derive(Debug, Clone, PartialEq)]
pub enum Target {
    /// A destination that the teleport works out itself, such as a point, a spawn or a home.
    Destination(Destination),
    /// The warp with this name.
    Warp(String),
    /// Where this other player was last saved.
    Player(String),
    /// Where they last died, as of their last save.
    Death,
}

impl From<Destination> for Target {
    fn from(destination: Destination) -> Self {
        Self::Destination(destination)
    }
}

/// How a teleport heeds the terrain. Where that cannot tell, each goes ahead and says so.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Aim {
    /// Coordinates that are certainly in rock or lava are refused. Any other such place becomes the nearest safe spot.
    #[default]
    Careful,
    /// To the nearest safe spot, unless the place is one.
    Safe,
    /// To the place, whatever is there.
    Exact,
}

/// A teleport as an operator asks for it.
#[derive(Debug, Clone, PartialEq)]
pub struct TeleportRequest {
    /// Where to.
    pub target: Target,
    /// For a point, a spawn, a last place or a death. The default is the player's own.
    pub world: Option<String>,
    /// Another server that shares the storage.
    pub server: Option<String>,
    /// The default is what the target says, or else to keep facing the same way.
    pub yaw: Option<Turn>,
    /// As `yaw`.
    pub pitch: Option<Turn>,
    /// What to do about the ground there.
    pub aim: Aim,
}

impl From<Target> for TeleportRequest {
    fn from(target: Target) -> Self {
        Self { target, world: None, server: None, yaw: None, pitch: None, aim: Aim::default() }
    }
}

impl TeleportRequest {
    pub(super) async fn resolve(&self, context: &Context, player: Uuid) -> Result<Teleport> {
        self.validate()?;
        // The angles that the target itself gives: pitch, yaw and roll.
        let mut target_angles = [None; 3];
        let mut teleport = match &self.target {
            Target::Destination(destination) => destinations::to(destination.clone(), self.world.as_deref()),
            Target::Warp(name) => {
                let warp = find_warp(context, player, self.server.as_deref(), name).await?;
                target_angles = warp.angles.map(|angle| angle.map(Turn::To));
                warp.teleport()
            }
            Target::Player(name) => {
                let other = Players::new(context).resolve(name).await?;
                destinations::to_player(name, Places::new(context).of_player(other).await?)
            }
            Target::Death => {
                let state = Players::new(context).state(player, None).await?;
                let place = last_death(&state.document, self.world.as_deref(), &*context.atlas()?)?;
                Teleport::to(place.ok_or(InvalidRequest::NoDeath)?).recorded_as("Last death")
            }
        };
        if self.pitch.is_some() || self.yaw.is_some() {
            let [pitch, yaw, roll] = target_angles;
            teleport = teleport.turning(self.pitch.or(pitch), self.yaw.or(yaw), roll);
        }
        if let Some(server) = &self.server {
            let running = RunningServers::read(&context.storage).await?;
            teleport = teleport.on_server(running.find(server)?.name.as_str());
        }
        Ok(match (self.aim, &self.target) {
            (Aim::Exact, _) => teleport,
            (Aim::Safe, _) => teleport.with_safe_landing().if_blocked(IfBlocked::StepAside),
            (Aim::Careful, Target::Destination(Destination::Point(_))) => teleport.if_blocked(IfBlocked::Refuse),
            (Aim::Careful, _) => teleport.if_blocked(IfBlocked::StepAside),
        })
    }

    fn validate(&self) -> Result<(), InvalidRequest> {
        let takes_a_world = matches!(
            self.target,
            Target::Destination(Destination::Point(_) | Destination::Spawn(_) | Destination::LastPlace) | Target::Death
        );
        if self.world.is_some() && !takes_a_world {
            return Err(InvalidRequest::WorldForNamedPlace);
        }
        // The inbox holds standard JSON, which cannot carry NaN to whoever would refuse it.
        if let Target::Destination(Destination::Point(point)) = &self.target {
            for coordinate in point {
                let (Coordinate::Absolute(blocks) | Coordinate::Relative(blocks) | Coordinate::AboveGround(blocks)) =
                    coordinate;
                if !blocks.is_finite() {
                    return Err(InvalidRequest::NotFinite);
                }
            }
        }
        Ok(())
    }
}
