//! Turns a teleport that an operator asks for into a change, by looking up what only storage knows.

use uuid::Uuid;
use wayhold_world::{ComponentRegistry, Coordinate, Destination, Teleport, TeleportError, Turn, Waypoint};

use crate::{Operator, OperatorError, Result};
use wayhold::change::Change;

/// Where to send a player.
#[derive(Debug, Clone, PartialEq)]
pub enum Target {
    /// X, Y and Z.
    Point([Coordinate; 3]),
    /// The world's spawn, or the default world's if theirs is gone.
    Spawn,
    /// The warp with this name.
    Warp(String),
    /// One of their homes. With no name: `home`, else their only one, else their bed.
    Home(Option<String>),
    /// Where this other player was last saved.
    Player(String),
    /// This many teleports back.
    Back(usize),
    /// This many teleports forward again.
    Forward(usize),
    /// Where they last stood on the server.
    LastPlace,
}

/// A teleport as an operator asks for it.
#[derive(Debug, Clone, PartialEq)]
pub struct Trip {
    /// Where to.
    pub target: Target,
    /// For a point or a spawn. The default is the player's own.
    pub world: Option<String>,
    /// Another server that shares the storage.
    pub server: Option<String>,
    /// The default is what the target says, or else to keep facing the same way.
    pub yaw: Option<Turn>,
    /// As `yaw`.
    pub pitch: Option<Turn>,
}

impl From<Target> for Trip {
    fn from(target: Target) -> Self {
        Self { target, world: None, server: None, yaw: None, pitch: None }
    }
}

impl Operator {
    /// The change that makes `trip`, and records it so that the player can be sent back.
    pub async fn teleport(&self, trip: Trip) -> Result<Change> {
        if trip.world.is_some() && !matches!(trip.target, Target::Point(_) | Target::Spawn) {
            return Err(OperatorError::Invalid(
                "a world goes with coordinates or a spawn; other places have their own".into(),
            ));
        }
        let is_finite = |(Coordinate::Absolute(blocks)
                         | Coordinate::Relative(blocks)
                         | Coordinate::AboveGround(blocks)): &Coordinate| blocks.is_finite();
        if matches!(&trip.target, Target::Point(point) if !point.iter().all(is_finite)) {
            return Err(OperatorError::Invalid(format!("{}; nothing was changed", TeleportError::NotFinite)));
        }
        let recorded = |destination| Teleport::to(destination).recorded_as("Teleported by an operator");
        let (mut teleport, [pitch, yaw, roll]) = match trip.target {
            Target::Warp(name) => {
                let warp = self.warp_store().get(&name).await?;
                (warp.teleport(), warp.angles.map(|angle| angle.map(Turn::To)))
            }
            Target::Point(point) => (recorded(Destination::Point(point)), [None; 3]),
            Target::Spawn => (recorded(Destination::Spawn(None)), [None; 3]),
            Target::Home(name) => (recorded(Destination::Home(name)), [None; 3]),
            Target::Player(other) => (recorded(self.place_of(self.resolve(&other).await?).await?.into()), [None; 3]),
            Target::Back(count) => (Teleport::to(Destination::Back(count)), [None; 3]),
            Target::Forward(count) => (Teleport::to(Destination::Forward(count)), [None; 3]),
            Target::LastPlace => (recorded(Destination::LastPlace), [None; 3]),
        };
        if trip.pitch.or(trip.yaw).is_some() {
            teleport = teleport.turning(trip.pitch.or(pitch), trip.yaw.or(yaw), roll);
        }
        if let Some(world) = trip.world {
            teleport = teleport.in_world(world);
        }
        if let Some(server) = trip.server {
            teleport = teleport.on_server(self.running_server(&server).await?.name);
        }
        Ok(Change::Teleport(teleport))
    }

    /// Where a player was last saved, and which way they looked.
    pub async fn place_of(&self, player: Uuid) -> Result<Waypoint> {
        let holder = ComponentRegistry::new().deserialize(self.state(player, None).await?.document)?;
        let place = Waypoint::of(&holder, holder.world().unwrap_or(self.atlas()?.default_world()));
        match place.position {
            Some(_) => Ok(place),
            None => Err(OperatorError::Invalid(format!("player {player} has no position; nothing was changed"))),
        }
    }
}
