//! What makes two stacks the same item: the id without its state, and the metadata but for a bag's contents.

use wayhold_document::{Document, Value};

/// The longest id of an item that is given. The game's own have under 100 bytes.
pub const MAX_ITEM_ID_BYTES: usize = 256;

/// An item's id without its state: `*Container_Bucket_State_Filled_Water` is a `Container_Bucket`.
pub fn stateless_id(id: &str) -> &str {
    match id.strip_prefix('*').and_then(|id| id.split_once("_State_")) {
        Some((item, _state)) => item,
        None => id,
    }
}

/// Whether an operator who types `name` means a stack of `id`. A name without a state means every state.
pub fn is_named(id: &str, name: &str) -> bool {
    id.eq_ignore_ascii_case(name) || stateless_id(id).eq_ignore_ascii_case(name)
}

/// As [`is_named`], and a `*` at the end of `pattern` stands for any ending.
pub fn matches_item(id: &str, pattern: &str) -> bool {
    let Some(prefix) = pattern.strip_suffix('*') else { return is_named(id, pattern) };
    let has_prefix = |id: &str| id.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix));
    has_prefix(id) || has_prefix(stateless_id(id))
}

/// Why a text cannot be an item's id.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum InvalidItemId {
    /// It is empty, or longer than [`MAX_ITEM_ID_BYTES`].
    #[error("the item's id must have 1 to {MAX_ITEM_ID_BYTES} bytes")]
    Length,
    /// No file of the game's assets could have this name.
    #[error("the item's id must have no spaces or control characters")]
    Characters,
    /// The game would drop the stack.
    #[error("the item's id must not be Empty, which is the game's word for no item")]
    Reserved,
}

/// Refuses what no item can be called.
pub fn check_item_id(id: &str) -> Result<(), InvalidItemId> {
    if id.is_empty() || id.len() > MAX_ITEM_ID_BYTES {
        Err(InvalidItemId::Length)
    } else if id.chars().any(is_invisible) {
        Err(InvalidItemId::Characters)
    } else if id.eq_ignore_ascii_case("Empty") {
        Err(InvalidItemId::Reserved)
    } else {
        Ok(())
    }
}

/// What is pasted along with a word, unseen.
pub(crate) fn is_invisible(letter: char) -> bool {
    letter.is_whitespace() || letter.is_control() || matches!(letter, '\u{200b}'..='\u{200f}' | '\u{feff}')
}

/// Equal for two stacks of one item, whatever their wear, state and contents.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Item {
    /// Without its state.
    pub id: String,
    /// As text with sorted keys. Empty for a plain item.
    metadata: String,
}

impl Item {
    /// The item that a stack is of.
    pub fn of(stack: &Document) -> Self {
        let id = stack.get("Id").and_then(Value::as_str).unwrap_or_default();
        Self { id: stateless_id(id).to_owned(), metadata: stack.get("Metadata").map(spelled).unwrap_or_default() }
    }

    /// The length of its id and its metadata, as text.
    #[doc(hidden)]
    pub fn bytes(&self) -> usize {
        self.id.len() + self.metadata.len()
    }

    /// Whether it has no metadata, but for what it holds.
    pub fn is_plain(&self) -> bool {
        self.metadata.is_empty()
    }
}

/// A new bag has no metadata, and gets its container when it is first opened. So the container is left out whole, and
/// so is an object that has nothing else.
fn spelled(value: &Value) -> String {
    let mut parts = Vec::new();
    match value {
        Value::Null => {}
        Value::Array(elements) => parts.extend(elements.iter().map(spelled)),
        Value::Document(members) => {
            let is_container = members.get("Items").is_some_and(holds_only_stacks);
            for (key, member) in members.iter() {
                if is_container && ["Id", "Capacity", "Items"].contains(&key) {
                    continue;
                }
                let member = spelled(member);
                if !member.is_empty() {
                    parts.push(format!("{key:?}:{member}"));
                }
            }
            parts.sort();
        }
        plain => return plain.to_string(),
    }
    if parts.iter().all(String::is_empty) { String::new() } else { format!("({})", parts.join(",")) }
}

fn holds_only_stacks(items: &Value) -> bool {
    let is_slot = |slot: &Value| slot.is_null() || slot.get("Id").is_some();
    match items {
        Value::Document(by_slot) => by_slot.iter().all(|(_, slot)| is_slot(slot)),
        Value::Array(list) => list.iter().all(is_slot),
        _ => false,
    }
}
