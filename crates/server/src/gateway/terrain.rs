//! The ground of a stock server's worlds.
//!
//! Planning a teleport cannot wait. So it runs on the columns that have been fetched so far, notes those that it missed,
//! and runs again once the plugin has sent them. Nothing is kept for the next teleport, since players build.
//!
//! The plugin says only what is solid, which a door is too. That a place is *certainly* in rock or lava takes the names of
//! the blocks, and so is judged by the server's region files, where the gateway has them.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use parking_lot::Mutex;
use uuid::Uuid;
use wayhold::region::WORLD_HEIGHT;
use wayhold::{
    Atlas, Clearance, ColumnState, Rotation, SAFE_LANDING_REACH, StoredWorlds, TeleportError, Terrain, Transform,
    Vector3d, Vector3i, WorldConfig,
};

use super::link::{Action, Reply};
use super::plugin::Plugin;

/// The plugin takes this many columns in one action.
const COLUMNS_AT_ONCE: usize = 100;

/// Above what a random teleport needs: its spawn, one round for each try, and a safe landing.
const MAX_ROUNDS: usize = 50;

/// The letters of a column, from Y 0 up. Any other is a fluid or does harm.
const FREE: u8 = b'a';
const FIRM: u8 = b's';

/// Runs `plan` among the server's worlds, with as much of their terrain as it asks for. `ask_spawn` is the start of the
/// action that gives the player's spawn.
pub(super) async fn with_terrain<T>(
    plugin: &Plugin,
    ask_spawn: Action,
    mut plan: impl FnMut(&dyn Atlas) -> Result<T, TeleportError>,
) -> Result<T, TeleportError> {
    let atlas =
        SurveyedWorlds { worlds: plugin.worlds(), saved: saved_worlds(plugin).await, grounds: Mutex::default() };
    for _ in 0..MAX_ROUNDS {
        let planned = plan(&atlas);
        let grounds: Vec<_> =
            atlas.grounds.lock().iter().map(|(world, ground)| (world.clone(), ground.clone())).collect();
        let mut has_learnt = false;
        for (world, ground) in grounds {
            has_learnt |= ground.fetch_spawn(plugin, ask_spawn.clone().with(&world)).await?;
            has_learnt |= ground.fetch_columns(plugin, &world).await?;
        }
        if !has_learnt {
            return planned;
        }
    }
    Err(TeleportError::TimedOut)
}

async fn saved_worlds(plugin: &Plugin) -> Option<Arc<dyn Atlas>> {
    let folder = plugin.folder.clone()?;
    wayhold::blocking(move || folder.atlas().ok()).await
}

/// Has the game load the chunk of a column.
pub(super) async fn load_chunk(plugin: &Plugin, world: &str, block: Vector3i) {
    plugin.link.call(Action::new("columns").with(world).with(block.x).with(block.z)).await;
}

struct SurveyedWorlds {
    worlds: Arc<StoredWorlds>,
    saved: Option<Arc<dyn Atlas>>,
    grounds: Mutex<HashMap<Arc<str>, Arc<Ground>>>,
}

impl Atlas for SurveyedWorlds {
    fn find(&self, name: &str) -> Option<Arc<WorldConfig>> {
        let mut world = WorldConfig::clone(&*self.worlds.find(name)?);
        let new_ground = || {
            let saved = self.saved.as_ref().and_then(|saved| saved.find(name)?.terrain.clone());
            Arc::new(Ground { survey: Mutex::default(), saved })
        };
        world.terrain = Some(self.grounds.lock().entry(world.name.clone()).or_insert_with(new_ground).clone());
        Some(Arc::new(world))
    }

    fn all(&self) -> Vec<Arc<WorldConfig>> {
        self.worlds.all()
    }

    fn default_world(&self) -> &str {
        self.worlds.default_world()
    }
}

/// What is known of one world, and what was missed.
struct Ground {
    survey: Mutex<Survey>,
    saved: Option<Arc<dyn Terrain>>,
}

#[derive(Default)]
struct Survey {
    columns: HashMap<(i32, i32), String>,
    missed_columns: BTreeSet<(i32, i32)>,
    spawn: Option<Transform>,
    missed_spawn: bool,
}

impl Ground {
    /// Tells whether it was missed.
    async fn fetch_spawn(&self, plugin: &Plugin, action: Action) -> Result<bool, TeleportError> {
        if !std::mem::take(&mut self.survey.lock().missed_spawn) {
            return Ok(false);
        }
        let reply = plugin.link.call(action).await;
        let spawn = if let Reply::Done(words) = &reply { transform_in(words) } else { None };
        self.survey.lock().spawn = Some(spawn.ok_or_else(|| TeleportError::TerrainFailed(reply.to_string()))?);
        Ok(true)
    }

    /// Tells whether any were missed.
    async fn fetch_columns(&self, plugin: &Plugin, world: &str) -> Result<bool, TeleportError> {
        let missed = Vec::from_iter(std::mem::take(&mut self.survey.lock().missed_columns));
        for some in missed.chunks(COLUMNS_AT_ONCE) {
            let mut action = Action::new("columns").with(world);
            for (x, z) in some {
                action = action.with(x).with(z);
            }
            match plugin.link.call(action).await {
                Reply::Done(columns) if columns.len() == some.len() => {
                    self.survey.lock().columns.extend(some.iter().copied().zip(columns));
                }
                reply => return Err(TeleportError::TerrainFailed(reply.to_string())),
            }
        }
        Ok(!missed.is_empty())
    }
}

impl Terrain for Ground {
    fn height(&self, x: i32, z: i32) -> Option<i32> {
        self.survey.lock().columns.get(&(x, z))?.bytes().rposition(|block| block != FREE)?.try_into().ok()
    }

    fn is_safe(&self, feet: Vector3i) -> bool {
        let survey = self.survey.lock();
        let Some(column) = survey.columns.get(&(feet.x, feet.z)) else { return false };
        let Ok(floor) = usize::try_from(feet.y.saturating_sub(1)) else { return false };
        let block = |y| column.as_bytes().get(y).copied().unwrap_or(FREE);
        [block(floor), block(floor + 1), block(floor + 2)] == [FIRM, FREE, FREE]
    }

    fn load(&self, x: i32, z: i32) -> ColumnState {
        let mut survey = self.survey.lock();
        if survey.columns.contains_key(&(x, z)) {
            return ColumnState::Ready;
        }
        survey.missed_columns.insert((x, z));
        ColumnState::Pending
    }

    /// Where the files show nothing in the way, the plugin's columns still know better.
    fn clearance(&self, feet: Vector3d) -> Option<Clearance> {
        let saved = self.saved.as_ref()?;
        let block = feet.floor().as_ivec3();
        saved.load_now(block.x, block.z);
        saved.clearance(feet).filter(|clearance| matches!(clearance, Clearance::Blocked(_)))
    }

    /// A column comes whole, so looking up and down it costs nothing.
    fn reach(&self) -> Vector3i {
        SAFE_LANDING_REACH.with_y(WORLD_HEIGHT)
    }

    fn spawn(&self, _: Uuid) -> Option<Transform> {
        let mut survey = self.survey.lock();
        survey.missed_spawn = survey.spawn.is_none();
        survey.spawn
    }
}

/// Reads `X Y Z PITCH YAW ROLL`.
pub(super) fn transform_in(words: &[String]) -> Option<Transform> {
    let numbers: Vec<f64> = words.iter().map(|word| word.parse().ok()).collect::<Option<_>>()?;
    let [x, y, z, pitch, yaw, roll] = numbers[..] else { return None };
    // The game uses NaN for an angle that it has not set.
    let angle = |radians: f64| if radians.is_finite() { radians as f32 } else { 0.0 };
    Some(Transform::new([x, y, z], Rotation::from_radians(angle(pitch), angle(yaw), angle(roll))))
}
