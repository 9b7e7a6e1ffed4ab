//! A teleport's life: the `request` is turned into a `plan`, whose `landing` changes the entity. A player's client then
//! confirms what is `pending`, and the `completion` gives the caller an `outcome`. Offline and live teleports share the
//! first three steps.

pub(crate) mod completion;
pub(crate) mod counts;
pub(crate) mod destination;
pub(crate) mod footing;
pub(crate) mod hand_over;
pub(crate) mod hand_over_error;
pub(crate) mod history;
pub(crate) mod landing;
mod offline;
pub(crate) mod outcome;
pub(crate) mod pending;
pub(crate) mod plan;
pub(crate) mod remote;
pub(crate) mod request;
pub(crate) mod rescue;
