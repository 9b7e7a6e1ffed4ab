use std::fmt;

use uuid::Uuid;

use crate::{TeleportError, Transform, Vector3d, Vector3i, is_in_bounds};

/// How far from its destination, in blocks each way, a safe landing looks for ground: at most 1,377 places.
pub const SAFE_LANDING_REACH: Vector3i = Vector3i::new(4, 8, 4);

/// How many columns a random teleport tries before it fails.
pub const RANDOM_TRIES: usize = 32;

/// What the embedding game knows about a world's ground. Any world's thread may call it, so it must not block.
pub trait Terrain: Send + Sync {
    /// The Y of the top block of a column, or `None` if it has no block.
    fn height(&self, x: i32, z: i32) -> Option<i32>;

    /// Whether a player with their feet in this block stands on firm ground, has room, and comes to no harm.
    fn is_safe(&self, feet: Vector3i) -> bool;

    /// Starts loading a column if need be, and tells how that is going. A teleport asks every tick until its deadline.
    fn load(&self, _x: i32, _z: i32) -> ColumnState {
        ColumnState::Ready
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

pub(crate) fn block_of(position: Vector3d) -> Vector3i {
    position.floor().as_ivec3()
}

pub(crate) fn middle_of(block: Vector3i) -> Vector3d {
    block.as_dvec3() + Vector3d::new(0.5, 0.0, 0.5)
}

pub(crate) fn require_loaded(terrain: &dyn Terrain, position: Vector3d) -> Result<(), TeleportError> {
    let block = block_of(position);
    match terrain.load(block.x, block.z) {
        ColumnState::Ready => Ok(()),
        ColumnState::Pending => Err(TeleportError::TerrainNotLoaded),
        ColumnState::Failed(cause) => Err(TeleportError::TerrainFailed(cause)),
    }
}

/// The Y at which one stands on the top block of this column.
pub(crate) fn ground_at(terrain: &dyn Terrain, position: Vector3d) -> Result<f64, TeleportError> {
    require_loaded(terrain, position)?;
    let block = block_of(position);
    terrain.height(block.x, block.z).map(|top| f64::from(top) + 1.0).ok_or(TeleportError::NoSafePlace)
}

/// `wanted` if it is safe, else the nearest safe block within `reach`.
pub(crate) fn nearest_safe(terrain: &dyn Terrain, wanted: Vector3d, reach: Vector3i) -> Option<Vector3d> {
    let centre = block_of(wanted);
    if terrain.is_safe(centre) {
        return Some(wanted);
    }
    let mut steps = Vec::new();
    for x in -reach.x..=reach.x {
        for z in -reach.z..=reach.z {
            if terrain.load(centre.x.saturating_add(x), centre.z.saturating_add(z)) == ColumnState::Ready {
                steps.extend((-reach.y..=reach.y).map(|y| Vector3i::new(x, y, z)));
            }
        }
    }
    // Nearest first, and of two as near, the higher.
    steps.sort_by_key(|step| (step.length_squared(), -step.y));
    let mut blocks = steps.into_iter().map(|step| centre.saturating_add(step));
    blocks.find(|block| is_in_bounds(middle_of(*block)) && terrain.is_safe(*block)).map(middle_of)
}

/// Safe ground within `radius` of `centre`. The same seed tries the same columns, so it can wait for one to load.
pub(crate) fn random_safe(
    terrain: &dyn Terrain,
    centre: Vector3d,
    radius: u32,
    seed: u64,
) -> Result<Vector3d, TeleportError> {
    let mut rng = fastrand::Rng::with_seed(seed);
    for _ in 0..RANDOM_TRIES {
        let (sine, cosine) = (rng.f64() * std::f64::consts::TAU).sin_cos();
        // The square root spreads the columns evenly over the disc.
        let column = centre + Vector3d::new(sine, 0.0, cosine) * rng.f64().sqrt() * f64::from(radius);
        let feet = match ground_at(terrain, column) {
            Ok(y) => block_of(column.with_y(y)),
            Err(TeleportError::TerrainNotLoaded) => return Err(TeleportError::TerrainNotLoaded),
            Err(_) => continue,
        };
        if is_in_bounds(middle_of(feet)) && terrain.is_safe(feet) {
            return Ok(middle_of(feet));
        }
    }
    Err(TeleportError::NoSafePlace)
}
