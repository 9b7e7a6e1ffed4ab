use std::fmt;

use uuid::Uuid;

use crate::{Transform, Vector3d, Vector3i};

/// How far from its destination, in blocks each way, a safe landing looks for ground: at most 1,377 places.
pub const SAFE_LANDING_REACH: Vector3i = Vector3i::new(4, 8, 4);

/// How many columns a random teleport tries before it fails.
pub const RANDOM_TRIES: usize = 32;

/// What is known about a world's ground. Any world's thread may call it, so only [`load_now`](Self::load_now) may block.
///
/// A teleport [loads](Self::load) a column before it asks anything else about it.
pub trait Terrain: Send + Sync {
    /// The Y of the top block of a column, or `None` if it has no block.
    fn height(&self, x: i32, z: i32) -> Option<i32>;

    /// Whether a player with their feet in this block stands on firm ground, has room, and comes to no harm.
    fn is_safe(&self, feet: Vector3i) -> bool;

    /// Starts loading a column if need be, and tells how that is going. A teleport asks every tick until its deadline.
    fn load(&self, _x: i32, _z: i32) -> ColumnState {
        ColumnState::Ready
    }

    /// As [`load`](Self::load), for a player who is in no world. It may block for as long as reading a file takes.
    fn load_now(&self, x: i32, z: i32) -> ColumnState {
        self.load(x, z)
    }

    /// As [`load`](Self::load), for the column that an entity is about to land in. Every live teleport waits for this.
    fn load_for_landing(&self, x: i32, z: i32) -> ColumnState {
        self.load(x, z)
    }

    /// Whether a player with their feet at this point would certainly be stuck or burn. `None` if this terrain never says.
    ///
    /// Unlike the others, it is asked before its column is loaded, so that a terrain that never says loads nothing.
    fn clearance(&self, _feet: Vector3d) -> Option<Clearance> {
        None
    }

    /// How far a safe landing goes on to look when nothing within [`SAFE_LANDING_REACH`] will do: this far up and down,
    /// and then at the top of each column this far to the sides.
    fn reach(&self) -> Vector3i {
        SAFE_LANDING_REACH
    }

    /// The generator's spawn, for a world that configures none.
    fn spawn(&self, _player: Uuid) -> Option<Transform> {
        None
    }
}

impl fmt::Debug for dyn Terrain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Terrain")
    }
}

/// Whether a column is in memory.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ColumnState {
    /// It is.
    Ready,
    /// It will be.
    Pending,
    /// It cannot be, for this reason.
    Failed(String),
}

/// Whether there is room for a player at a point. Many points are `Clear` without being [safe](Terrain::is_safe), such as
/// those in the air or on a chair.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Clearance {
    /// Nothing is known to be in the way.
    Clear,
    /// They would be inside this block or fluid.
    Blocked(String),
    /// There is no telling, for this reason.
    Unknown(String),
    /// Ask again once the column is loaded.
    NotLoaded,
}

/// Level ground without end.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct FlatTerrain {
    /// The Y of the top block.
    pub height: i32,
}

impl Terrain for FlatTerrain {
    fn height(&self, _: i32, _: i32) -> Option<i32> {
        Some(self.height)
    }

    fn is_safe(&self, feet: Vector3i) -> bool {
        feet.y - 1 == self.height
    }

    fn spawn(&self, _: Uuid) -> Option<Transform> {
        Some(Transform::at(0.0, f64::from(self.height) + 1.0, 0.0))
    }
}
