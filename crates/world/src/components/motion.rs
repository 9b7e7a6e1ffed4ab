//! Where an entity is, and how it moves.

use wayhold_document::{Document, DocumentError};

use super::Saved;
use super::encoding::{read_part, read_rotation, read_vector, write_part, write_rotation, write_vector};
use crate::{Rotation, Transform, Vector3d};

/// An entity's position and the rotation of its body. Changing it tells no client: use a [`Teleport`](crate::Teleport).
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct TransformComponent {
    /// In blocks.
    pub position: Vector3d,
    /// The body's.
    pub rotation: Rotation,
}

impl TransformComponent {
    /// At `position`, with the body facing `rotation`.
    #[inline]
    pub fn new(position: impl Into<Vector3d>, rotation: Rotation) -> Self {
        Self { position: position.into(), rotation }
    }

    /// The position and the body's rotation.
    #[doc(alias = "getTransform")]
    pub fn transform(&self) -> Transform {
        Transform { position: self.position, rotation: self.rotation }
    }

    /// Sets the position.
    #[doc(alias = "teleportPosition")]
    pub fn teleport_position(&mut self, position: impl Into<Vector3d>) {
        self.position = position.into();
    }

    /// Sets the body's rotation.
    #[doc(alias = "teleportRotation")]
    pub fn teleport_rotation(&mut self, rotation: Rotation) {
        self.rotation = rotation;
    }
}

impl From<Transform> for TransformComponent {
    fn from(transform: Transform) -> Self {
        Self::new(transform.position, transform.rotation)
    }
}

impl Saved for TransformComponent {
    const NAME: &'static str = "Transform";

    fn read(stored: &Document) -> Result<Self, DocumentError> {
        Ok(Self::new(read_part(stored, "Position", read_vector)?, read_part(stored, "Rotation", read_rotation)?))
    }

    fn write(&self, stored: &mut Document) {
        write_part(stored, "Position", |position| write_vector(position, self.position));
        write_part(stored, "Rotation", |rotation| write_rotation(rotation, self.rotation));
    }
}

/// Where an entity looks.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct HeadRotation {
    /// The head's.
    pub rotation: Rotation,
}

impl HeadRotation {
    /// Sets the head's rotation.
    #[doc(alias = "teleportRotation")]
    pub fn teleport_rotation(&mut self, rotation: Rotation) {
        self.rotation = rotation;
    }
}

impl Saved for HeadRotation {
    const NAME: &'static str = "HeadRotation";

    fn read(stored: &Document) -> Result<Self, DocumentError> {
        Ok(Self { rotation: read_part(stored, "Rotation", read_rotation)? })
    }

    fn write(&self, stored: &mut Document) {
        write_part(stored, "Rotation", |rotation| write_rotation(rotation, self.rotation));
    }
}

/// How fast an entity moves.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Velocity {
    /// In blocks a second.
    pub velocity: Vector3d,
}

impl Saved for Velocity {
    const NAME: &'static str = "Velocity";

    fn read(stored: &Document) -> Result<Self, DocumentError> {
        let velocity = read_part(stored, "Velocity", read_vector)?;
        Ok(Self { velocity: velocity.map(|speed| if speed.is_nan() { 0.0 } else { speed }) })
    }

    fn write(&self, stored: &mut Document) {
        // A stored NaN reads as zero, and stays as it is until the velocity changes.
        if stored.is_empty() || Self::read(stored) != Ok(*self) {
            write_part(stored, "Velocity", |velocity| write_vector(velocity, self.velocity));
        }
    }
}

/// What a client says that its player is doing. Only `flying` is saved, for each world.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[expect(missing_docs, reason = "each flag has the game's name, and no more is known of it")]
pub struct MovementStates {
    pub idle: bool,
    pub horizontal_idle: bool,
    pub jumping: bool,
    pub flying: bool,
    pub walking: bool,
    pub running: bool,
    pub sprinting: bool,
    pub crouching: bool,
    pub forced_crouching: bool,
    pub falling: bool,
    pub falling_far: bool,
    pub climbing: bool,
    pub in_fluid: bool,
    pub swimming: bool,
    pub swim_jumping: bool,
    pub on_ground: bool,
    pub mantling: bool,
    pub sliding: bool,
    pub mounting: bool,
    pub rolling: bool,
    pub sitting: bool,
    pub gliding: bool,
    pub sleeping: bool,
}

/// A player's latest [`MovementStates`]. Transient.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct MovementStatesComponent {
    /// As last reported.
    pub states: MovementStates,
}
