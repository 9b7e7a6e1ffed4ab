//! Searching a world's terrain for somewhere to stand.

use crate::{
    Clearance, ColumnState, RANDOM_TRIES, SAFE_LANDING_REACH, TeleportError, Terrain, Vector3d, Vector3i, WorldConfig,
    is_in_bounds,
};

/// How many columns a random teleport draws at most. One that is unknown, as where nobody has explored, is no try.
const RANDOM_DRAWS: usize = 20_000;

/// Whether the caller can wait for a column.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Loading {
    /// On a world's thread. A search that meets a column that is loading fails, and is made again at the next tick.
    InBackground,
    /// For a player who is in no world.
    Now,
}

/// A terrain, and the way in which its columns are loaded.
#[derive(Clone, Copy)]
pub(crate) struct Ground<'a> {
    terrain: &'a dyn Terrain,
    loading: Loading,
}

impl ColumnState {
    pub(crate) fn require_ready(self) -> Result<(), TeleportError> {
        match self {
            Self::Ready => Ok(()),
            Self::Pending => Err(TeleportError::TerrainNotLoaded),
            Self::Failed(cause) => Err(TeleportError::TerrainFailed(cause)),
        }
    }
}

impl<'a> Ground<'a> {
    pub fn of(world: &'a WorldConfig, loading: Loading) -> Option<Self> {
        Some(Self { terrain: world.terrain.as_deref()?, loading })
    }

    fn load(self, block: Vector3i) -> ColumnState {
        match self.loading {
            Loading::InBackground => self.terrain.load(block.x, block.z),
            Loading::Now => self.terrain.load_now(block.x, block.z),
        }
    }

    pub fn require_loaded(self, position: Vector3d) -> Result<(), TeleportError> {
        self.load(block_of(position)).require_ready()
    }

    /// As [`Terrain::clearance`], which it loads the column for. It never answers `NotLoaded`.
    pub fn clearance(self, feet: Vector3d) -> Result<Option<Clearance>, TeleportError> {
        let clearance = self.terrain.clearance(feet);
        if clearance != Some(Clearance::NotLoaded) {
            return Ok(clearance);
        }
        _ = self.load(block_of(feet));
        match self.terrain.clearance(feet) {
            Some(Clearance::NotLoaded) => Err(TeleportError::TerrainNotLoaded),
            clearance => Ok(clearance),
        }
    }

    /// The Y at which one stands on the top block of this column.
    pub fn top(self, position: Vector3d) -> Result<f64, TeleportError> {
        self.require_loaded(position)?;
        let block = block_of(position);
        self.terrain.height(block.x, block.z).map(|top| f64::from(top) + 1.0).ok_or(TeleportError::NoSafePlace)
    }

    /// `wanted` if it is safe, else the nearest safe spot that the terrain's reach finds.
    pub fn nearest_safe(self, wanted: Vector3d) -> Result<Option<Vector3d>, TeleportError> {
        let mut found = self.nearest_safe_within(wanted, SAFE_LANDING_REACH)?;
        let reach = self.terrain.reach();
        // Deep in rock or high in the air, the way out is up or down. Over a sea, it is the shore.
        if found.is_none() && reach.y > SAFE_LANDING_REACH.y {
            found = self.nearest_safe_within(wanted, SAFE_LANDING_REACH.with_y(reach.y))?;
        }
        if found.is_none() && reach.x > SAFE_LANDING_REACH.x {
            found = self.nearest_safe_top(wanted, reach)?;
        }
        Ok(found)
    }

    /// `wanted` if it is safe, else the nearest safe block within `reach`. Of two that are as near, it is the higher.
    pub fn nearest_safe_within(self, wanted: Vector3d, reach: Vector3i) -> Result<Option<Vector3d>, TeleportError> {
        let centre = block_of(wanted);
        if self.terrain.is_safe(centre) {
            return Ok(Some(wanted));
        }
        let rank = |step: Vector3i| (step.length_squared(), -step.y);
        let mut best: Option<Vector3i> = None;
        let mut nearest_pending = None;
        // All of them start to load before any is waited for.
        for column in columns_within(reach) {
            match self.load(centre.saturating_add(column)) {
                ColumnState::Ready => {}
                ColumnState::Pending => {
                    nearest_pending.get_or_insert(column);
                    continue;
                }
                ColumnState::Failed(_) => continue,
            }
            for up in (0..=reach.y).flat_map(|height| [height, -height]).skip(1) {
                let step = column.with_y(up);
                if best.is_some_and(|best| rank(best) <= rank(step)) {
                    break;
                }
                if self.is_safe(centre.saturating_add(step)) {
                    best = Some(step);
                }
            }
        }
        if nearest_pending.is_some_and(|pending| best.is_none_or(|best| rank(pending) < rank(best))) {
            return Err(TeleportError::TerrainNotLoaded);
        }
        Ok(best.map(|step| middle_of(centre.saturating_add(step))))
    }

    fn nearest_safe_top(self, wanted: Vector3d, reach: Vector3i) -> Result<Option<Vector3d>, TeleportError> {
        for column in columns_within(reach) {
            if let Some(top) = self.safe_top(wanted + column.as_dvec3())? {
                return Ok(Some(top));
            }
        }
        Ok(None)
    }

    /// Safe ground within `radius` of `centre`. The same seed tries the same columns, so it can wait for one to load.
    pub fn random_safe(self, centre: Vector3d, radius: u32, seed: u64) -> Result<Vector3d, TeleportError> {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut tries = 0;
        for _ in 0..RANDOM_DRAWS {
            let (sine, cosine) = (rng.f64() * std::f64::consts::TAU).sin_cos();
            // The square root spreads the columns evenly over the disc.
            let column = centre + Vector3d::new(sine, 0.0, cosine) * rng.f64().sqrt() * f64::from(radius);
            if let Some(top) = self.safe_top(column)? {
                return Ok(top);
            }
            if !matches!(self.terrain.clearance(column), Some(Clearance::Unknown(_))) {
                tries += 1;
            }
            if tries == RANDOM_TRIES {
                break;
            }
        }
        Err(TeleportError::NoSafePlace)
    }

    /// The top of a column, if that is safe.
    fn safe_top(self, column: Vector3d) -> Result<Option<Vector3d>, TeleportError> {
        let feet = match self.top(column) {
            Ok(y) => block_of(column.with_y(y)),
            Err(TeleportError::TerrainNotLoaded) => return Err(TeleportError::TerrainNotLoaded),
            Err(_) => return Ok(None),
        };
        Ok(if self.is_safe(feet) { Some(middle_of(feet)) } else { None })
    }

    fn is_safe(self, feet: Vector3i) -> bool {
        is_in_bounds(middle_of(feet)) && self.terrain.is_safe(feet)
    }
}

/// The steps to each column within `reach`, nearest first.
fn columns_within(reach: Vector3i) -> Vec<Vector3i> {
    let mut columns = Vec::new();
    for x in -reach.x..=reach.x {
        columns.extend((-reach.z..=reach.z).map(|z| Vector3i::new(x, 0, z)));
    }
    columns.sort_by_key(|column| column.length_squared());
    columns
}

pub(crate) fn block_of(position: Vector3d) -> Vector3i {
    position.floor().as_ivec3()
}

pub(crate) fn middle_of(block: Vector3i) -> Vector3d {
    block.as_dvec3() + Vector3d::new(0.5, 0.0, 0.5)
}
