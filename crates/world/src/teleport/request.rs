use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{Coordinate, Destination, IfBlocked, Rotation, Transform, Turn, Vector3d};

/// A request to move an entity. **Adding it to an entity performs it**; it is never stored there.
///
/// [`Store::teleport`](crate::Store::teleport) and [`PlayerRef::teleport`](crate::PlayerRef::teleport) do the same
/// and give the outcome. [`apply_offline`](Self::apply_offline) does it to a stored player.
///
/// ```
/// # use wayhold_world::*;
/// let gate = Transform::new([0.5, 80.0, 0.5], Rotation::from_degrees(-10.0, 90.0, 0.0));
/// let teleport = Teleport::create_for_player(gate).in_world("arena").recorded_as("The arena");
///
/// assert_eq!(teleport.rotation(), Some(Rotation::from_degrees(0.0, 90.0, 0.0)));
/// assert_eq!(teleport.head_rotation(), Some(gate.rotation));
/// ```
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[must_use = "a teleport does nothing until it is added to an entity"]
pub struct Teleport {
    destination: Destination,
    world: Option<Arc<str>>,
    body: Option<Rotation>,
    head: Option<Rotation>,
    reset_velocity: bool,
    /// Boxed, so that a plain teleport is small.
    extras: Option<Box<Extras>>,
}

/// The options that most teleports do without. Inboxes store teleports, so no field may be renamed.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Extras {
    pub server: Option<String>,
    /// Pitch, yaw and roll.
    pub turns: [Option<Turn>; 3],
    pub label: Option<String>,
    pub lands_safely: bool,
    pub if_blocked: IfBlocked,
    pub warm_up: Duration,
    pub deadline: Option<Duration>,
}

static NO_EXTRAS: Extras = Extras {
    server: None,
    turns: [None; 3],
    label: None,
    lands_safely: false,
    if_blocked: IfBlocked::Land,
    warm_up: Duration::ZERO,
    deadline: None,
};

impl Teleport {
    /// To a destination. The entity faces as the destination says, and otherwise as it does now.
    #[inline]
    pub fn to(destination: impl Into<Destination>) -> Self {
        Self {
            destination: destination.into(),
            world: None,
            body: None,
            head: None,
            reset_velocity: true,
            extras: None,
        }
    }

    /// To a position, with the body's rotation as given. The head follows the body.
    #[inline]
    pub fn new(position: impl Into<Vector3d>, rotation: Rotation) -> Self {
        Self { body: Some(rotation), ..Self::to(position.into()) }
    }

    /// To a transform, or a `(position, rotation)`. The head gets the whole rotation, and the body only its yaw.
    #[doc(alias = "createForPlayer")]
    #[inline]
    pub fn create_for_player(target: impl Into<Transform>) -> Self {
        let Transform { position, rotation } = target.into();
        Self::new(position, rotation.upright()).set_head_rotation(rotation)
    }

    /// With the rotations exactly as given, for an NPC.
    #[doc(alias = "createExact")]
    #[inline]
    pub fn create_exact(position: impl Into<Vector3d>, body: Rotation, head: impl Into<Option<Rotation>>) -> Self {
        Self { head: head.into(), ..Self::new(position, body) }
    }

    /// To the world's spawn.
    pub fn to_spawn() -> Self {
        Self::to(Destination::Spawn(None))
    }

    /// Into a world, given as a [`World`](crate::World) or by its name in any letter case.
    #[inline]
    pub fn in_world(self, world: impl Into<Arc<str>>) -> Self {
        Self { world: Some(world.into()), ..self }
    }

    /// Onto another server that shares the storage. Only a player can go there.
    pub fn on_server(self, server: impl Into<String>) -> Self {
        self.with(|extras| extras.server = Some(server.into()))
    }

    /// With the head's rotation as given.
    #[doc(alias = "setHeadRotation")]
    #[inline]
    pub fn set_head_rotation(self, rotation: Rotation) -> Self {
        Self { head: Some(rotation), ..self }
    }

    /// Turns single angles of the head, and keeps those that are `None`. A yaw turns the body too.
    pub fn turning(self, pitch: Option<Turn>, yaw: Option<Turn>, roll: Option<Turn>) -> Self {
        self.with(|extras| extras.turns = [pitch, yaw, roll])
    }

    /// Keeps the entity's velocity.
    #[doc(alias = "withoutVelocityReset")]
    pub fn without_velocity_reset(self) -> Self {
        Self { reset_velocity: false, ..self }
    }

    /// Adds the place being left to the entity's history under this label, if the teleport happens.
    pub fn recorded_as(self, label: impl Into<String>) -> Self {
        self.with(|extras| extras.label = Some(label.into()))
    }

    /// Lands on the nearest safe ground within the terrain's [reach](crate::Terrain::reach), or fails.
    pub fn with_safe_landing(self) -> Self {
        self.with(|extras| extras.lands_safely = true)
    }

    /// Undoes [`with_safe_landing`](Self::with_safe_landing).
    pub fn without_safe_landing(self) -> Self {
        self.with(|extras| extras.lands_safely = false)
    }

    /// Says what to do if the destination is certainly in rock or lava.
    ///
    /// With `Refuse` or `StepAside`, a teleport goes ahead where the terrain cannot tell, even one with a safe landing.
    pub fn if_blocked(self, if_blocked: IfBlocked) -> Self {
        self.with(|extras| extras.if_blocked = if_blocked)
    }

    /// Waits this long first, and fails if the entity moves meanwhile.
    ///
    /// Asking for an equal teleport meanwhile, as a portal does at each tick, does not start the wait again. Added as a
    /// component, it is ignored. Asked for with a handle, it takes over the wait, and the earlier one is `Superseded`.
    /// See also [`Store::warm_up`](crate::Store::warm_up) and [`cancel_warm_up`](crate::Store::cancel_warm_up).
    pub fn with_warm_up(self, warm_up: Duration) -> Self {
        self.with(|extras| extras.warm_up = warm_up)
    }

    /// How long it may take after any warm-up, in place of [`Rules::teleport_deadline`](crate::Rules).
    pub fn with_deadline(self, deadline: Duration) -> Self {
        self.with(|extras| extras.deadline = Some(deadline))
    }

    /// Where it leads.
    pub fn destination(&self) -> &Destination {
        &self.destination
    }

    /// The position, if it is given outright.
    #[doc(alias = "getPosition")]
    #[inline]
    pub fn position(&self) -> Option<Vector3d> {
        use Coordinate::Absolute;
        match self.destination {
            Destination::Point([Absolute(x), Absolute(y), Absolute(z)]) => Some(Vector3d::new(x, y, z)),
            _ => None,
        }
    }

    /// The world's name, if one is given.
    #[doc(alias = "getWorld")]
    #[inline]
    pub fn world(&self) -> Option<&str> {
        self.world.as_deref()
    }

    /// The server's name, if one is given.
    pub fn server(&self) -> Option<&str> {
        self.extras().server.as_deref()
    }

    /// The body's rotation, if one is given.
    #[doc(alias = "getRotation")]
    #[inline]
    pub fn rotation(&self) -> Option<Rotation> {
        self.body
    }

    /// The head's rotation, if one is given.
    #[doc(alias = "getHeadRotation")]
    #[inline]
    pub fn head_rotation(&self) -> Option<Rotation> {
        self.head
    }

    /// Whether the entity arrives at rest.
    #[doc(alias = "isResetVelocity")]
    #[inline]
    pub fn is_reset_velocity(&self) -> bool {
        self.reset_velocity
    }

    #[inline]
    pub(crate) fn extras(&self) -> &Extras {
        self.extras.as_deref().unwrap_or(&NO_EXTRAS)
    }

    fn with(mut self, change: impl FnOnce(&mut Extras)) -> Self {
        change(self.extras.get_or_insert_default());
        self
    }
}
