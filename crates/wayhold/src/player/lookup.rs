//! Finding a stored player from what somebody typed.

use std::ops::RangeInclusive;

use uuid::Uuid;
use wayhold_storage::{Head, Storage, StorageError};
use wayhold_world::Name;

/// This many digits at the start of a UUID name a player, unless somebody has them as a name.
pub const SHORTEST_UUID: usize = 8;

/// A search changes nobody, so it takes fewer digits. One or two letters start many UUIDs, and are meant as a name.
const SHORTEST_SEARCHED_UUID: usize = 4;

/// Of the players whose UUIDs start alike, this many are named. Two are enough to show that it is ambiguous.
const MAX_PREFIX_MATCHES: usize = 16;

/// The stored players whom `text` names. More than one means that it is ambiguous.
///
/// Letter case and the dashes of a UUID do not count. The first of these that `text` can be decides:
///
/// 1. a whole UUID;
/// 2. a whole name, which several players can have;
/// 3. the first [`SHORTEST_UUID`] or more digits of a UUID.
pub async fn find_stored(storage: &Storage, text: &str) -> Result<Vec<Head>, StorageError> {
    if let Some(uuid) = parse_uuid(text) {
        return storage.heads(&[uuid]).await;
    }
    let named = storage.named(text).await?;
    if !named.is_empty() {
        return Ok(named);
    }
    let Some(uuids) = uuids_starting_with(text, SHORTEST_UUID) else { return Ok(Vec::new()) };
    // Storage lists players in the order of their UUIDs, so the matches are the first ones after this.
    let just_before = uuids.start().checked_sub(1).map(Uuid::from_u128);
    let mut heads = storage.list(just_before, MAX_PREFIX_MATCHES).await?.items;
    heads.retain(|head| uuids.contains(&head.uuid.as_u128()));
    Ok(heads)
}

/// The UUID that `text` spells in full. The name of a player's file does too, since people copy that.
pub fn parse_uuid(text: &str) -> Option<Uuid> {
    Uuid::try_parse(text.trim().trim_end_matches(".json")).ok()
}

/// What somebody typed to narrow a list of players: any part of a name, or four or more digits that start a UUID.
#[derive(Debug, Clone, Default)]
pub struct Search {
    text: String,
    uuids: Option<RangeInclusive<u128>>,
}

impl Search {
    /// A search for `text`, in any letter case. An empty one matches everybody.
    pub fn new(text: &str) -> Self {
        let text = text.trim();
        Self { text: Name::fold(text).into_owned(), uuids: uuids_starting_with(text, SHORTEST_SEARCHED_UUID) }
    }

    /// The text, [folded](Name::fold).
    pub fn folded(&self) -> &str {
        &self.text
    }

    /// Whether it matches everybody.
    pub fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    /// Whether it matches this player. The name is passed [folded](Name::fold), so that an index folds it only once.
    pub fn matches(&self, uuid: Uuid, folded_name: &str) -> bool {
        folded_name.contains(&self.text) || self.uuids.as_ref().is_some_and(|uuids| uuids.contains(&uuid.as_u128()))
    }
}

/// The UUIDs, as numbers, that start with `text`. `None` unless it is at least `fewest_digits` hexadecimal digits.
fn uuids_starting_with(text: &str, fewest_digits: usize) -> Option<RangeInclusive<u128>> {
    const UUID_DIGITS: usize = 32;
    let digits = text.trim().replace('-', "");
    if !(fewest_digits..=UUID_DIGITS).contains(&digits.len()) || !digits.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return None;
    }
    let lowest = u128::from_str_radix(&format!("{digits:0<UUID_DIGITS$}"), 16).ok()?;
    let highest = u128::from_str_radix(&format!("{digits:f<UUID_DIGITS$}"), 16).ok()?;
    Some(lowest..=highest)
}
