//! A teleport's life: the `request` is turned into a `plan`, whose `landing` changes the entity. A player's client then
//! confirms what is `pending`, and the caller gets an `outcome`. Offline and live teleports share the first three steps.

mod destination;
mod history;
mod landing;
mod offline;
mod outcome;
mod pending;
mod plan;
mod request;
mod rescue;
mod trip;

pub use self::destination::*;
pub use self::history::*;
pub(crate) use self::landing::*;
pub use self::outcome::*;
pub use self::pending::*;
pub(crate) use self::plan::*;
pub use self::request::*;
pub(crate) use self::rescue::Placement;
pub use self::rescue::{Rescue, Stranded};
pub use self::trip::*;
