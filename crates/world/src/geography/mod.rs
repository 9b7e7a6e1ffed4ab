//! What is known about worlds without running them: their names, spawns and terrain.

pub(crate) mod atlas;
pub(crate) mod config;
pub(crate) mod ground;
pub(crate) mod spawn;
pub(crate) mod terrain;
