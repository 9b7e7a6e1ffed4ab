use uuid::Uuid;
use wayhold_document::{Array, Document, DocumentError, Value};

use crate::components::encoding::{read_part, read_string};
use crate::geography::ground::{Ground, Loading};
use crate::{AngleUnit, Clearance, TeleportError, Transform, WorldConfig};

/// Where a live player appears in a world of which nothing is known: the spawn of the game's flat world.
pub const FALLBACK_SPAWN: Transform = Transform::at(0.0, 81.0, 0.0);

/// Where players appear in a world.
#[derive(Debug, Clone, PartialEq)]
#[doc(alias = "ISpawnProvider")]
pub enum SpawnProvider {
    /// One place for everyone.
    Global(Transform),
    /// One of these, always the same for a player. An empty list is no spawn.
    Individual(Vec<Transform>),
    /// Another provider's place. If that is below zero, one above the ground.
    FitToHeightMap(Box<SpawnProvider>),
}

impl From<Transform> for SpawnProvider {
    fn from(spawn: Transform) -> Self {
        Self::Global(spawn)
    }
}

impl SpawnProvider {
    /// Reads the `SpawnProvider` object of a world's `config.json`.
    pub fn from_document(provider: &Document) -> Result<Self, DocumentError> {
        match read_string(provider, "Id")?.map(str::to_lowercase).as_deref() {
            Some("global") => {
                read_part(provider, "SpawnPoint", |point| read_point(point, AngleUnit::Degrees)).map(Self::Global)
            }
            Some("individual") => read_points(provider.get("SpawnPoints")).map_err(|error| error.inside("SpawnPoints")),
            Some("fittoheightmap") => {
                Ok(Self::FitToHeightMap(read_part(provider, "SpawnProvider", Self::from_document)?.into()))
            }
            _ => Err(DocumentError::expected("Id", "Global, Individual or FitToHeightMap", provider.get("Id"))),
        }
    }

    /// The `SpawnProvider` object of a world's `config.json`.
    pub fn to_document(&self) -> Document {
        let flat = |point: &Transform, unit| {
            let mut flat = Document::new();
            point.write_flat(&mut flat, unit);
            flat
        };
        let provider = |id: &str| Document::new().with("Id", id);
        match self {
            Self::Global(point) => provider("Global").with("SpawnPoint", flat(point, AngleUnit::Degrees)),
            Self::Individual(points) => {
                let points: Array = points.iter().map(|point| flat(point, AngleUnit::Radians)).collect();
                provider("Individual").with("SpawnPoints", points)
            }
            Self::FitToHeightMap(inner) => provider("FitToHeightMap").with("SpawnProvider", inner.to_document()),
        }
    }

    /// Every place that it can give, before fitting.
    pub fn points(&self) -> &[Transform] {
        match self {
            Self::Global(point) => std::slice::from_ref(point),
            Self::Individual(points) => points,
            Self::FitToHeightMap(inner) => inner.points(),
        }
    }
}

fn read_point(flat: &Document, unit: AngleUnit) -> Result<Transform, DocumentError> {
    let point = Transform::from_flat(flat, unit)?;
    if point.position.is_finite() { Ok(point) } else { Err(DocumentError::field("", "expected finite X, Y and Z")) }
}

fn read_points(list: Option<&Value>) -> Result<SpawnProvider, DocumentError> {
    let points = list.and_then(Value::as_array).filter(|points| !points.is_empty());
    let points = points.ok_or_else(|| DocumentError::field("", "expected a list of at least one point"))?;
    let points = points.iter().enumerate().map(|(index, point)| {
        let flat = point.as_document().ok_or_else(|| DocumentError::expected("", "an object", Some(point)));
        flat.and_then(|flat| read_point(flat, AngleUnit::Radians)).map_err(|error| error.inside(&index.to_string()))
    });
    points.collect::<Result<_, _>>().map(SpawnProvider::Individual)
}

impl WorldConfig {
    /// Where `player` spawns here, or the listed spawn with that `index`. `None` if only the world's generator knows.
    #[doc(alias = "getSpawnPoint")]
    pub fn spawn_point(&self, player: Uuid, index: Option<usize>) -> Result<Option<Transform>, TeleportError> {
        self.spawn_point_on(Ground::of(self, Loading::Now), player, index)
    }

    pub(crate) fn spawn_point_on(
        &self,
        ground: Option<Ground<'_>>,
        player: Uuid,
        index: Option<usize>,
    ) -> Result<Option<Transform>, TeleportError> {
        let points = self.spawn.as_ref().map(SpawnProvider::points).unwrap_or_default();
        let count = points.len().max(1);
        let chosen = index.unwrap_or_else(|| hash(player) as usize % count);
        if chosen >= count {
            return Err(TeleportError::NoSuchSpawn { world: self.name.to_string(), index: chosen, count });
        }
        let Some(mut spawn) = points.get(chosen).copied() else {
            return Ok(self.terrain.as_ref().and_then(|terrain| terrain.spawn(player)));
        };
        let is_fitted = matches!(self.spawn, Some(SpawnProvider::FitToHeightMap(_))) && spawn.position.y < 0.0;
        // Later games are reported to write the lowest integer for "no height".
        if is_fitted || spawn.position.y <= f64::from(i32::MIN) {
            let Some(ground) = ground else { return Ok(None) };
            if let Some(Clearance::Unknown(_)) = ground.clearance(spawn.position)? {
                return Ok(None);
            }
            spawn.position.y = ground.top(spawn.position)?;
        }
        Ok(Some(spawn))
    }
}

/// Java's `UUID.hashCode`, unsigned.
fn hash(uuid: Uuid) -> u32 {
    let (high, low) = uuid.as_u64_pair();
    (((high ^ low) >> 32) ^ high ^ low) as u32
}
