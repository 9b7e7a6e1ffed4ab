//! The items that a stock server has, as its plugin has listed them. They are kept in storage, so that the operator's tools
//! know them without the game's assets, and while the server is stopped.

use serde::{Deserialize, Serialize};
use wayhold_storage::{Storage, StorageError};

use crate::records;

const TABLE: &str = "items";

/// Names the server that has listed its items last.
const LAST_SERVER: &str = "items-last-listed-by";

/// One item, with all that it inherits worked out by the game.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ListedItem {
    /// Such as `Weapon_Sword_Iron`.
    pub id: String,
    /// In English. Empty if it has none.
    pub name: String,
    /// The most that one slot holds.
    pub max_stack: u32,
    /// 0 if it does not wear.
    pub max_durability: f64,
}

/// Stores a server's items, in place of those that it listed before.
pub async fn publish_items(storage: &Storage, server: &str, items: &[ListedItem]) -> Result<(), StorageError> {
    records::update(storage, &records::key_of_server(TABLE, server), |table: &mut Vec<_>| *table = items.to_vec())
        .await?;
    records::update(storage, LAST_SERVER, |last: &mut String| server.clone_into(last)).await
}

/// The items of `server`, or with none named, of the one that listed its own last. Empty if there is no such list.
pub async fn published_items(storage: &Storage, server: Option<&str>) -> Result<Vec<ListedItem>, StorageError> {
    let server = match server {
        Some(server) => server.to_owned(),
        None => records::read(storage, LAST_SERVER).await?,
    };
    records::read(storage, &records::key_of_server(TABLE, &server)).await
}
