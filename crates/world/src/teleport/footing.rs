//! Where a teleport lands, given what the terrain has at its destination.
//!
//! Two different questions are asked of the terrain. To refuse or move a destination, it must be *certain* that something
//! is in the way. To choose a spot, it must be certain that nothing is.

use serde::{Deserialize, Serialize};

use super::landing::check_position;
use super::request::Extras;
use crate::geography::ground::Ground;
use crate::{Clearance, FALLBACK_SPAWN, Printable, TeleportError, Vector3d, WorldConfig};

/// The game saves a player who stands on a block up to this far above its top.
const ON_THE_GROUND: f64 = 0.01;

/// What a teleport does if its destination is certainly in rock or lava. See [`Teleport::if_blocked`](crate::Teleport::if_blocked).
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum IfBlocked {
    /// It does not look, as in the game.
    #[default]
    Land,
    /// It fails, and names the nearest safe spot.
    Refuse,
    /// It goes to the nearest safe spot.
    StepAside,
}

/// Where to land, and what whoever asked would want to know about that.
pub(super) struct Footing {
    /// `None` is a spawn that only the game knows.
    pub position: Option<Vector3d>,
    pub remark: Option<String>,
}

impl Footing {
    pub fn find(
        extras: &Extras,
        wanted: Option<Vector3d>,
        world: &WorldConfig,
        ground: Option<Ground<'_>>,
    ) -> Result<Self, TeleportError> {
        let must_know = extras.if_blocked == IfBlocked::Land;
        if wanted.is_none() && !must_know {
            return Ok(Self { position: None, remark: None });
        }
        let wanted = wanted.unwrap_or(FALLBACK_SPAWN.position);
        check_position(wanted, world)?;
        let found = match ground {
            Some(ground) if extras.lands_safely => Self::safe(wanted, ground),
            Some(ground) => Self::unblocked(wanted, extras.if_blocked, ground),
            None => Err(TeleportError::NoTerrain),
        };
        let cause = match found {
            Err(TeleportError::NoTerrain) if !must_know => format!("there is no terrain at hand for {}", world.name),
            Err(TeleportError::TerrainFailed(cause)) if !must_know => cause,
            found => return found,
        };
        let remark = format!("could not check the ground at {}: {}", Point(wanted), Printable(&cause));
        Ok(Self { position: Some(wanted), remark: Some(remark) })
    }

    fn safe(wanted: Vector3d, ground: Ground<'_>) -> Result<Self, TeleportError> {
        ground.require_loaded(wanted)?;
        let mut safe = ground.nearest_safe(wanted)?.ok_or(TeleportError::NoSafePlace)?;
        // From part of the way up a cell, the head would reach into one that nobody has looked at.
        if safe.y - safe.y.floor() > ON_THE_GROUND {
            safe.y = safe.y.floor();
        }
        Ok(Self { position: Some(safe), remark: None })
    }

    fn unblocked(wanted: Vector3d, if_blocked: IfBlocked, ground: Ground<'_>) -> Result<Self, TeleportError> {
        let as_wanted = Self { position: Some(wanted), remark: None };
        let block = match ground.clearance(wanted)? {
            Some(Clearance::Blocked(block)) => block,
            Some(Clearance::Unknown(cause)) => return Err(TeleportError::TerrainFailed(cause)),
            Some(_) => return Ok(as_wanted),
            None => return Err(TeleportError::NoTerrain),
        };
        match ground.nearest_safe(wanted)? {
            // A terrain may judge clearance by the last save, and safety by the running game.
            Some(safe) if safe == wanted => Ok(as_wanted),
            Some(safe) if if_blocked == IfBlocked::StepAside => {
                let remark =
                    format!("{} is in {}, so they go to the nearest safe spot", Point(wanted), Printable(&block));
                Ok(Self { position: Some(safe), remark: Some(remark) })
            }
            nearest_safe => Err(TeleportError::Blocked { block, nearest_safe }),
        }
    }
}

/// Prints as coordinates are typed.
pub(super) struct Point(pub Vector3d);

impl std::fmt::Display for Point {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let [x, y, z] = self.0.to_array().map(|blocks| (blocks * 10.0).round() / 10.0);
        write!(f, "{x} {y} {z}")
    }
}
