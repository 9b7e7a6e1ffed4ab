//! What the lines about entities share: their components in the peers, and a teleport's checks.

use std::time::Instant;

use bevy_ecs::prelude::Component;
use wayhold::{Rotation, Rules, Store, Transform, TransformComponent, Vector3d, WorldConfig, Worlds, is_in_bounds};

const FACING: Rotation = Rotation::from_radians(0.1, 1.2, 0.0);

#[derive(Component, Default)]
pub struct Body(pub TransformComponent);

#[derive(Component, Default)]
pub struct Head(pub Rotation);

#[derive(Component, Default)]
pub struct Speed(pub Vector3d);

pub fn destination(index: usize) -> Transform {
    Transform::new([index as f64, 80.0, 0.5], FACING)
}

/// What Wayhold asks of a destination, for the peers.
pub fn is_allowed(to: Transform) -> bool {
    is_in_bounds(to.position) && to.rotation.is_finite()
}

pub fn stores<const COUNT: usize>(names: [&str; COUNT]) -> [Store; COUNT] {
    let worlds = Worlds::new(names[0], Rules::default());
    names.map(|name| worlds.add(WorldConfig::new(name), Instant::now()).unwrap())
}
