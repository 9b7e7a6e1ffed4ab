//! Worlds and teleports, through the public API, on a clock that each test drives.

mod acknowledgements;
mod between_worlds;
mod destinations;
mod entities;
mod history;
mod names;
mod offline;
mod rescue;
mod saving;
mod simulation;
mod stage;
