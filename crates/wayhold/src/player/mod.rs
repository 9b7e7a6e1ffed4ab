//! What the game's player document means: who and where the player is, what they own, and what the game would refuse.
//!
//! [`find_stored`] asks a storage who is meant by a name. Everything else works on a plain
//! [`Document`](crate::Document), touches only the keys it is about, and does no I/O.

mod containers;
mod differences;
mod gift;
mod identity;
mod inventory;
mod item;
mod lookup;
mod loss;
mod paths;
mod places;
mod query;
mod restore;
mod slots;
mod summary;
mod validate;

pub use self::containers::{Container, ContainerKind, Layout, containers};
pub use self::differences::{Differences, ItemChange, Moved, ValueChange};
pub use self::gift::{Gift, ItemKind, NoRoom, USUAL_STACK_SIZE};
pub use self::inventory::{ContainerSize, Inventory, LooseStack, Stack};
pub use self::item::{InvalidItemId, Item, MAX_ITEM_ID_BYTES, check_item_id, is_named, matches_item, stateless_id};
pub use self::lookup::{SHORTEST_UUID, find_stored};
pub use self::loss::Loss;
pub use self::places::{beds_of, last_death};
pub use self::query::{Condition, ConditionError, PlayerQuery};
pub use self::restore::{Part, RestoreError};
pub use self::summary::{PlayerSummary, StoredPlace, StoredPosition, name, server_of};
// Only Wayhold's other crates need these, so they are not in the reference, and may change in any release.
pub(crate) use self::{
    containers::{remove_second_copies, without_items},
    item::is_invisible,
    paths::below_components,
    restore::LOCATION,
    slots::{put_back, take_like, take_named},
};
#[doc(hidden)]
pub use self::{
    identity::{other_identity, set_identity},
    lookup::{Search, parse_uuid},
    paths::{full_path, value_at},
    places::{DeadEnd, dead_ends},
    validate::{Fault, faults, faults_of_edit, newer_version},
};
