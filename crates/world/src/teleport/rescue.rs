//! The one rule for a player who cannot be where they were saved: their return point, else the spawn.

use std::sync::Arc;

use wayhold_document::{Document, Value};

use super::landing::Landing;
use crate::geography::ground::{Ground, Loading};
use crate::{Atlas, Clearance, Holder, IfBlocked, Message, ReturnPoint, Teleport, Transform, Vector3d, WorldConfig};

/// Why a player cannot be where they were saved.
#[derive(Debug, Clone, PartialEq)]
pub enum Stranded {
    /// No world has this name.
    WorldGone(String),
    /// They are at this position, which is below the world, past its edge, or not finite.
    BadPosition(Vector3d),
}

/// Where a stranded player goes: to their return point if that is usable, else to the spawn.
///
/// The spawn is that of their own world, or the default world's if theirs is gone. Coordinates never change world.
///
/// ```
/// # use wayhold_document::Document;
/// # use wayhold_world::*;
/// let worlds = StoredWorlds::new("default", []);
/// let mut player = Document::parse(r#"{"Components": {"Player": {"PlayerData": {"World": "old"}}}}"#)?;
///
/// let rescue = Rescue::offline(&player, &worlds).expect("their world is gone");
/// assert_eq!(rescue.cause, Stranded::WorldGone("old".into()));
/// rescue.teleport().apply_offline(&mut player, &worlds)?;
/// assert!(Rescue::offline(&player, &worlds).is_none());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Rescue {
    /// What is wrong with the saved place.
    pub cause: Stranded,
    /// The world that they go to.
    pub world: Arc<WorldConfig>,
    /// Their return point in that world, or `None` for its spawn.
    pub return_point: Option<Transform>,
}

/// Which places count as usable.
#[derive(Clone, Copy)]
enum Usable {
    /// For a player who is put there now: wherever a teleport may lead.
    Live,
    /// For a player who logs in later, perhaps on a stock server. A temporary world will be gone by then, and the game
    /// would let them fall where there is no ground.
    Offline,
}

impl Usable {
    fn position(self, position: Vector3d, world: &WorldConfig) -> bool {
        match self {
            Self::Live => world.contains(position),
            Self::Offline => world.has_ground_for(position),
        }
    }

    fn world(self, world: &WorldConfig) -> bool {
        matches!(self, Self::Live) || !world.is_temporary
    }

    /// The world that a return point leads to, if the player can go there.
    fn world_of(self, point: &ReturnPoint, atlas: &dyn Atlas) -> Option<Arc<WorldConfig>> {
        let world = atlas.all().into_iter().find(|world| world.uuid == point.world && self.world(world))?;
        if self.position(point.transform.position, &world) { Some(world) } else { None }
    }
}

/// The parts of a player that the rule looks at.
struct SavedPlace<'a> {
    world: &'a str,
    position: Option<Vector3d>,
    /// The game's `Instance` component, which has their return points.
    instance: Option<&'a Value>,
    /// If there is one, the world may be that server's, and so is not gone merely because the atlas lacks it.
    server: Option<&'a str>,
}

impl<'a> SavedPlace<'a> {
    fn of_stored(player: &'a Document, atlas: &'a dyn Atlas) -> Option<Self> {
        let components = player.get("Components")?;
        let position = components.at("Transform.Position").filter(|position| position.as_document().is_some());
        let coordinate = |position: &Value, axis| position.get(axis).and_then(Value::as_f64).unwrap_or(f64::NAN);
        Some(Self {
            world: components.at("Player.PlayerData.World").and_then(Value::as_str).unwrap_or(atlas.default_world()),
            position: position.map(|position| ["X", "Y", "Z"].map(|axis| coordinate(position, axis)).into()),
            instance: components.get("Instance"),
            server: components.at("Wayhold_Servers.Current").and_then(Value::as_str),
        })
    }
}

/// Whether a stored player has room where they were saved. `None` if no terrain of `atlas` has a say about that place.
pub fn clearance_of_stored(player: &Document, atlas: &dyn Atlas) -> Option<Clearance> {
    let saved = SavedPlace::of_stored(player, atlas)?;
    if saved.server.is_some_and(|server| !atlas.belongs_to(server)) {
        return None;
    }
    let world = atlas.find(saved.world)?;
    let position = saved.position.filter(|position| world.contains(*position))?;
    Ground::of(&world, Loading::Now)?.clearance(position).ok()?
}

impl Rescue {
    /// The rescue of a player who is about to enter one of this server's running worlds.
    ///
    /// `None` if they need none, or if not even the default world is running.
    pub fn live(player: &Holder, atlas: &dyn Atlas) -> Option<Self> {
        let saved = SavedPlace {
            world: player.world().unwrap_or(atlas.default_world()),
            position: player.position(),
            instance: player.stored_component("Instance"),
            server: None,
        };
        Self::decide(saved, Usable::Live, atlas)
    }

    /// The rescue of a stored player, or `None` if they need none. It reads only their place, so the rest may be damaged.
    ///
    /// It is stricter than [`live`](Self::live): a position must [have ground](WorldConfig::has_ground_for), and nobody is sent to a temporary
    /// world. The world of a player whom several servers share never counts as gone, since it may be another server's.
    pub fn offline(player: &Document, atlas: &dyn Atlas) -> Option<Self> {
        Self::decide(SavedPlace::of_stored(player, atlas)?, Usable::Offline, atlas)
    }

    fn decide(saved: SavedPlace<'_>, usable: Usable, atlas: &dyn Atlas) -> Option<Self> {
        let own_world = atlas.find(saved.world);
        let is_usable = |position| match &own_world {
            Some(world) => usable.position(position, world),
            None => usable.position(position, &WorldConfig::new(saved.world)),
        };
        let cause = match saved.position {
            _ if own_world.is_none() && saved.server.is_none() => Stranded::WorldGone(saved.world.to_owned()),
            Some(position) if !is_usable(position) => Stranded::BadPosition(position),
            _ => return None,
        };
        for point in saved.instance.into_iter().flat_map(ReturnPoint::all_in) {
            if let Some(world) = usable.world_of(&point, atlas) {
                return Some(Self { cause, world, return_point: Some(point.transform) });
            }
        }
        let world = match own_world {
            Some(world) if usable.world(&world) => world,
            _ => atlas.find(atlas.default_world())?,
        };
        Some(Self { cause, world, return_point: None })
    }

    /// The teleport that carries it out.
    pub fn teleport(&self) -> Teleport {
        let teleport = match self.return_point {
            Some(transform) => Teleport::create_for_player(transform),
            None => Teleport::to_spawn(),
        };
        teleport.in_world(self.world.name.clone()).if_blocked(IfBlocked::StepAside)
    }

    /// What to tell the player.
    pub fn notice(&self) -> Message {
        match &self.cause {
            Stranded::WorldGone(world) => {
                let english = match self.return_point {
                    Some(_) => "World {world} is gone, so you are back where you entered it.",
                    None => "World {world} is gone, so you are at the spawn.",
                };
                Message::translation("wayhold.login.worldGone", english).param("world", world.as_str())
            }
            Stranded::BadPosition(_) => {
                let english = match self.return_point {
                    Some(_) => "You were outside the world, so you are back where you entered it.",
                    None => "You were outside the world, so you are at its spawn.",
                };
                Message::translation("wayhold.login.outOfBounds", english)
            }
        }
    }
}

/// Where to put a player who is in no world and has no destination: at login, or when their world stops.
pub(crate) struct Placement {
    pub world: Arc<WorldConfig>,
    /// `None` if the player's own position will do.
    pub landing: Option<Landing>,
    /// Why they are not where they were.
    pub notice: Option<Message>,
}

impl Placement {
    /// Where the player was, unless they need a rescue. `None` if not even the default world is running.
    pub fn of(player: &Holder, atlas: &dyn Atlas) -> Option<Self> {
        if let Some(rescue) = Rescue::live(player, atlas) {
            let landing = match rescue.return_point {
                Some(transform) => Landing::at(rescue.world.clone(), transform),
                None => Landing::at_spawn(rescue.world.clone(), player),
            };
            return Some(Self { landing: Some(landing), notice: Some(rescue.notice()), world: rescue.world });
        }
        let Some(world) = atlas.find(player.world().unwrap_or(atlas.default_world())) else {
            // If the default world runs, the player's own stopped just now, and they need a rescue after all.
            atlas.find(atlas.default_world())?;
            return Self::of(player, atlas);
        };
        let landing = match player.position() {
            Some(_) => None,
            None => Some(Landing::at_spawn(world.clone(), player)),
        };
        Some(Self { world, landing, notice: None })
    }

    /// As [`of`](Self::of), but a return point can ask to be used at login although its temporary world is still there.
    pub fn at_login(player: &Holder, atlas: &dyn Atlas) -> Option<Self> {
        if let Some(point) = player.return_point()
            && point.on_reconnect
            && Rescue::live(player, atlas).is_none()
            && let Some(world) = Usable::Live.world_of(&point, atlas)
        {
            return Some(Self { landing: Some(Landing::at(world.clone(), point.transform)), world, notice: None });
        }
        Self::of(player, atlas)
    }
}
