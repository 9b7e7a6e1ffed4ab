//! Where a player is, and how they get elsewhere.

use glam::DVec3;

use crate::codec::{Flag, OPTIONAL, Plain, Required, layout, structure};

structure! {
    for dialect;

    /// A point or a vector, in blocks. It converts to and from the worlds' `Vector3d`.
    #[doc(alias = "PositionUtil")]
    #[derive(Copy)]
    pub struct Position {
        /// East.
        x: f64 = Plain,
        /// Up.
        y: f64 = Plain,
        /// South.
        z: f64 = Plain,
    }

    /// A step from the last position, in ten-thousandths of a block.
    #[derive(Copy)]
    pub struct RelativePosition {
        /// East.
        x: i16 = Plain,
        /// Up.
        y: i16 = Plain,
        /// South.
        z: i16 = Plain,
    }

    /// A rotation in radians. On the wire yaw comes first; in the server's own vectors pitch does.
    #[derive(Copy)]
    pub struct Direction {
        /// Left and right.
        yaw: f32 = Plain,
        /// Up and down.
        pitch: f32 = Plain,
        /// Leaning.
        roll: f32 = Plain,
    }

    /// Where an entity stands and which way it faces. An absent part is unchanged.
    #[derive(Copy)]
    pub struct ModelTransform {
        /// Its feet.
        position: Option<Position> = OPTIONAL,
        /// Its body.
        body_orientation: Option<Direction> = OPTIONAL,
        /// Its head.
        look_orientation: Option<Direction> = OPTIONAL,
    }

    /// What a player's body is doing. `falling_far` does not exist at launch, nor `extra_jumps_used` before build 258.
    #[derive(Copy)]
    #[allow(missing_docs)]
    pub struct MovementStates {
        idle: bool = Flag,
        horizontal_idle: bool = Flag,
        jumping: bool = Flag,
        flying: bool = Flag,
        walking: bool = Flag,
        running: bool = Flag,
        sprinting: bool = Flag,
        crouching: bool = Flag,
        forced_crouching: bool = Flag,
        falling: bool = Flag,
        falling_far: bool = Flag; if dialect.falling_far,
        climbing: bool = Flag,
        in_fluid: bool = Flag,
        swimming: bool = Flag,
        swim_jumping: bool = Flag,
        on_ground: bool = Flag,
        mantling: bool = Flag,
        sliding: bool = Flag,
        mounting: bool = Flag,
        rolling: bool = Flag,
        sitting: bool = Flag,
        gliding: bool = Flag,
        sleeping: bool = Flag,
        extra_jumps_used: u8 = Plain; if dialect.extra_jumps,
    }

    /// The client reports a move, a turn or a change of state, and acknowledges teleports.
    #[derive(Copy)]
    pub struct ClientMovement {
        /// What the body is doing.
        movement_states: Option<MovementStates> = OPTIONAL,
        /// Counts only without `absolute_position`.
        relative_position: Option<RelativePosition> = OPTIONAL,
        /// Where the player is.
        absolute_position: Option<Position> = OPTIONAL,
        /// Which way the body faces.
        body_orientation: Option<Direction> = OPTIONAL,
        /// Which way the head faces.
        look_orientation: Option<Direction> = OPTIONAL,
        /// The id of a [`ClientTeleport`], whose destination must be in `absolute_position`.
        teleport_ack: Option<i8> = OPTIONAL,
        /// Where the player is steering.
        wish_movement: Option<Position> = OPTIONAL,
        /// How fast the player moves.
        velocity: Option<Position> = OPTIONAL,
        /// The entity being ridden, or 0.
        mounted_to: i32 = Plain,
        /// What the rider's body is doing.
        rider_movement_states: Option<MovementStates> = OPTIONAL,
    }
}

/// The server moves the player within their world.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct ClientTeleport {
    /// Comes back in [`ClientMovement::teleport_ack`].
    pub teleport_id: i8,
    /// The numbers of the destination that leave the player as they are, from build 258. Bits 0 to 2 are x, y and z, 3 to
    /// 5 the body's yaw, pitch and roll, and 6 to 8 the head's.
    pub ignored_transform_fields: i16,
    /// With the same bits, those that are added to the player's own.
    pub relative_transform_fields: i16,
    /// The destination. From build 258 it is never absent.
    pub model_transform: Option<ModelTransform>,
    /// Whether the player arrives standing still.
    pub reset_velocity: bool,
}

layout!(ClientTeleport, dialect, {
    teleport_id: Plain,
    ignored_transform_fields: Plain; if dialect.teleport_masks,
    relative_transform_fields: Plain; if dialect.teleport_masks,
    model_transform: OPTIONAL; if !dialect.teleport_masks,
    model_transform: Required(Plain); if dialect.teleport_masks,
    reset_velocity: Plain,
});

impl ClientTeleport {
    /// The same teleport for a player who is at `position` and faces as `body` and `look` do, with no masks left to apply.
    #[must_use]
    pub fn resolved(self, position: Position, body: Direction, look: Direction) -> Self {
        let resolve = |bit: u32, given: f64, own: f64| {
            if self.ignored_transform_fields >> bit & 1 == 1 {
                own
            } else if self.relative_transform_fields >> bit & 1 == 1 {
                own + given
            } else {
                given
            }
        };
        let resolve_direction = |first_bit: u32, given: Direction, own: Direction| Direction {
            yaw: resolve(first_bit, given.yaw.into(), own.yaw.into()) as f32,
            pitch: resolve(first_bit + 1, given.pitch.into(), own.pitch.into()) as f32,
            roll: resolve(first_bit + 2, given.roll.into(), own.roll.into()) as f32,
        };
        let model_transform = self.model_transform.map(|given| ModelTransform {
            position: given.position.map(|given| Position {
                x: resolve(0, given.x, position.x),
                y: resolve(1, given.y, position.y),
                z: resolve(2, given.z, position.z),
            }),
            body_orientation: given.body_orientation.map(|given| resolve_direction(3, given, body)),
            look_orientation: given.look_orientation.map(|given| resolve_direction(6, given, look)),
        });
        Self { model_transform, ignored_transform_fields: 0, relative_transform_fields: 0, ..self }
    }
}

impl Position {
    /// The point with these coordinates.
    pub const fn new(x: f64, y: f64, z: f64) -> Self {
        Self { x, y, z }
    }
}

impl From<RelativePosition> for Position {
    fn from(step: RelativePosition) -> Self {
        let [x, y, z] = [step.x, step.y, step.z].map(|part| f64::from(part) / 10_000.0);
        Self { x, y, z }
    }
}

impl From<DVec3> for Position {
    fn from(DVec3 { x, y, z }: DVec3) -> Self {
        Self { x, y, z }
    }
}

impl From<Position> for DVec3 {
    fn from(Position { x, y, z }: Position) -> Self {
        Self { x, y, z }
    }
}
