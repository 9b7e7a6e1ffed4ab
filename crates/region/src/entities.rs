//! The entities that are saved with a chunk.

use bson::RawDocument;
use bson::raw::RawBsonRef;
use wayhold_document::Document;

use crate::RegionError;
use crate::error::Result;
use crate::shapes::{holds_data, member, members, stack};

/// A creature, a dropped item, or an invisible marker.
#[derive(Debug, Clone, PartialEq)]
pub struct Entity {
    /// In the world.
    pub position: Option<[f64; 3]>,
    /// A creature's kind, such as `Zombie`.
    pub role: Option<String>,
    /// The stack, if it is an item.
    pub stack: Option<Document>,
    /// Whether it is an item that a player can take. Most saved ones are decoration.
    pub can_be_picked_up: bool,
}

/// Adds the entities of a component that lists them. The list's key has changed between builds, so any will do.
pub(crate) fn read(component: RawBsonRef<'_>, entities: &mut Vec<Entity>) -> Result<()> {
    let unknown = || RegionError::Unknown("entities of this shape".to_owned());
    for (_, list) in members(component)? {
        let listed = members(list)?;
        if listed.is_empty() && holds_data(list) {
            return Err(unknown());
        }
        for (_, holder) in listed.into_iter().filter(|(_, holder)| holds_data(*holder)) {
            let components = member(holder.as_document().ok_or_else(unknown)?, "Components")?;
            entities.push(Entity::of(components.ok_or_else(unknown)?)?);
        }
    }
    Ok(())
}

impl Entity {
    fn of(components: &RawDocument) -> Result<Self> {
        let value_at = |component, key| -> Result<_> {
            let Some(component) = member(components, component)? else { return Ok(None) };
            Ok(component.get(key)?)
        };
        let stack = value_at("Item", "Item")?.map(stack).transpose()?.flatten();
        Ok(Self {
            position: value_at("Transform", "Position")?.and_then(point),
            role: value_at("NPC", "RoleName")?.and_then(RawBsonRef::as_str).map(str::to_owned),
            can_be_picked_up: stack.is_some() && components.get("PreventPickup")?.is_none(),
            stack,
        })
    }
}

fn point(value: RawBsonRef<'_>) -> Option<[f64; 3]> {
    let point = value.as_document()?;
    Some([point.get_f64("X").ok()?, point.get_f64("Y").ok()?, point.get_f64("Z").ok()?])
}
