//! What the game's player document means: who and where the player is, what they own, and what the game would refuse.
//!
//! [`find_stored`] asks a storage who is meant by a name. Everything else works on a plain
//! [`Document`](crate::Document), touches only the keys it is about, and does no I/O.

mod differences;
mod gift;
mod identity;
mod inventory;
mod lookup;
mod paths;
mod query;
mod restore;
mod summary;
mod validate;

pub use self::differences::{Differences, ItemChange, Moved, ValueChange};
pub use self::gift::{Gift, ItemKind, NoRoom, USUAL_STACK_SIZE};
pub use self::inventory::{ContainerKind, ContainerSize, Inventory, Layout, Stack};
pub use self::lookup::{SHORTEST_UUID, find_stored};
pub use self::query::{Condition, ConditionError, PlayerQuery};
pub use self::restore::{Part, RestoreError};
pub use self::summary::{PlayerSummary, StoredPlace, StoredPosition, name};
// Only Wayhold's other crates need these, so they are not in the reference, and may change in any release.
#[doc(hidden)]
pub use self::{
    identity::{other_identity, set_identity},
    lookup::{Search, parse_uuid},
    paths::{full_path, value_at},
    validate::{Fault, faults, faults_of_edit},
};
