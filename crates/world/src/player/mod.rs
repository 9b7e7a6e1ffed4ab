//! Connected players, and what passes between them and their clients.
//!
//! A `PlayerRef` is the handle, with a queue of `tasks`. The `client` is what the server knows of the other end.

pub(crate) mod client;
pub(crate) mod events;
pub(crate) mod player_ref;
pub(crate) mod tasks;
