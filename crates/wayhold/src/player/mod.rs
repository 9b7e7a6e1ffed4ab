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
pub use self::identity::{other_identity, set_identity};
pub use self::inventory::{ContainerKind, ContainerSize, Inventory, Layout, Stack};
pub use self::lookup::{SHORTEST_UUID, Search, find_stored, parse_uuid};
pub use self::paths::{full_path, value_at};
pub use self::query::{Condition, ConditionError, PlayerQuery};
pub use self::restore::{Part, RestoreError};
pub use self::summary::{PlayerSummary, StoredPlace, StoredPosition, name};
pub use self::validate::{Fault, faults, faults_of_edit};
