//! Worlds and teleports, through the public API, on a clock that each test drives.

mod acknowledgements;
mod between_worlds;
mod changing_types;
mod destinations;
mod detached;
mod entities;
mod history;
mod listeners;
mod names;
mod offline;
mod rescue;
mod saving;
mod simulation;
mod stage;
mod temporary_worlds;
mod warm_ups;
