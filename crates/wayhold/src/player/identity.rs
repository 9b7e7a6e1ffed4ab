//! The player's UUID inside their own document.

use uuid::Uuid;
use wayhold_document::{Document, Value};

use super::paths::{full_path, value_at};

const IDENTITIES: [&str; 2] = ["UUID.UUID", "Player.UUID"];

/// The UUID that the document claims, if it is not the one that it is stored under.
pub fn other_identity(player: &Document, stored_as: Uuid) -> Option<Uuid> {
    IDENTITIES.iter().filter_map(|path| value_at(player, path)?.as_uuid()).find(|claimed| *claimed != stored_as)
}

/// Makes the document that of `uuid`. With `was`, every mention of that identity follows, such as a marker's creator.
pub fn set_identity(player: &mut Document, uuid: Uuid, was: Option<Uuid>) {
    for path in IDENTITIES {
        if value_at(player, path).is_some_and(|claimed| claimed.as_uuid() != Some(uuid)) {
            *player.at_mut(&full_path(path)).expect("found above") = uuid.into();
        }
    }
    if let Some(was) = was
        && let Some(Value::Document(renamed)) = replaced(&player.clone().into(), was, uuid)
    {
        *player = renamed;
    }
}

/// `None` when nothing in `value` mentions `old`, so that it stays the text that it was.
fn replaced(value: &Value, old: Uuid, new: Uuid) -> Option<Value> {
    let mut copy = None;
    match value {
        Value::String(text) if text.len() == 36 && text.parse() == Ok(old) => return Some(new.to_string().into()),
        _ if value.as_uuid() == Some(old) => return Some(new.into()),
        Value::Document(members) => {
            for (key, member) in members.iter() {
                if let Some(member) = replaced(member, old, new) {
                    copy.get_or_insert_with(|| value.clone()).as_document_mut()?.insert(key, member);
                }
            }
        }
        Value::Array(elements) => {
            for (index, element) in elements.iter().enumerate() {
                if let Some(element) = replaced(element, old, new) {
                    copy.get_or_insert_with(|| value.clone()).as_array_mut()?[index] = element;
                }
            }
        }
        _ => {}
    }
    copy
}
