//! The one rule for changing a player's homes, whoever asks and wherever the player is.

use wayhold_world::{Atlas, Holder, Homes, Name, Printable, TeleportError, Waypoint, is_in_bounds};

use crate::destinations::lasting_world;
use crate::warps::{InvalidName, check_name};

/// One step on a player's homes, so that a crash leaves the old homes or the new.
#[derive(Debug, Clone, PartialEq)]
pub enum HomeChange {
    /// Sets a home, in place of any of that name.
    Set {
        /// Its name.
        name: String,
        /// `None` is where the player stands.
        place: Option<Waypoint>,
        /// How many homes the player may have. An operator has no such limit.
        limit: Option<usize>,
    },
    /// Removes the home with this name.
    Remove(String),
    /// Gives a home another name.
    Rename {
        /// Its name now.
        from: String,
        /// Its new name.
        to: String,
    },
}

/// Why a player's homes were not changed.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum HomeError {
    /// A home cannot have that name.
    #[error(transparent)]
    InvalidName(#[from] InvalidName),
    /// They have this many already.
    #[error("they can have {0} homes")]
    TooMany(usize),
    /// Another home has this name.
    #[error("they have a home named {} already", Printable(.0))]
    NameTaken(String),
    /// They have no such home, or no teleport could lead to the place.
    #[error(transparent)]
    Place(#[from] TeleportError),
}

impl HomeChange {
    /// The homes that `player` has after this. The player is in `world`, which is one of `atlas`.
    pub fn apply(&self, player: &Holder, world: &str, atlas: &dyn Atlas) -> Result<Homes, HomeError> {
        let mut homes = player.get_component::<Homes>().cloned().unwrap_or_default();
        match self {
            Self::Set { name, place, limit } => {
                check_name(name)?;
                if let Some(limit) = *limit
                    && homes.get(name).is_none()
                    && homes.names().count() >= limit
                {
                    return Err(HomeError::TooMany(limit));
                }
                let place = place.clone().unwrap_or_else(|| Waypoint::of(player, world));
                homes.set(name, &reachable(place, player.server(), atlas)?);
            }
            Self::Remove(name) => {
                if !homes.remove(name) {
                    return Err(not_found(name, &homes));
                }
            }
            Self::Rename { from, to } => {
                check_name(to)?;
                let place = homes.get(from).ok_or_else(|| not_found(from, &homes))?;
                // First, so that a name can change only its letter case.
                homes.remove(from);
                if homes.get(to).is_some() {
                    return Err(HomeError::NameTaken(to.clone()));
                }
                homes.set(to, &place);
            }
        }
        Ok(homes)
    }
}

/// The place as a home stores it, if a teleport could lead there. One that names no server is on the player's own.
fn reachable(mut place: Waypoint, own_server: Option<&str>, atlas: &dyn Atlas) -> Result<Waypoint, TeleportError> {
    let is_here = match (&place.server, own_server) {
        (Some(server), Some(own_server)) => Name::same(server, own_server),
        (Some(_), None) => false,
        (None, _) => true,
    };
    // Which worlds another server has is for that server to say.
    if is_here {
        place.server = own_server.map(str::to_owned);
        place.world = lasting_world(&place.world, atlas)?;
    }
    let world = if is_here { atlas.find(&place.world) } else { None };
    match place.position {
        Some(position) if world.map_or(is_in_bounds(position), |world| world.contains(position)) => Ok(place),
        Some(_) => Err(TeleportError::OutOfBounds),
        None => Err(TeleportError::NoPosition),
    }
}

fn not_found(name: &str, homes: &Homes) -> HomeError {
    TeleportError::HomeNotFound { name: name.to_owned(), known: homes.names().map(str::to_owned).collect() }.into()
}
