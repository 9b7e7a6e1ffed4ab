//! The blocks that have data of their own. Containers are found by their shape, so a mod's and a later game's count too.

use std::ops::Range;

use bson::raw::RawBsonRef;
use wayhold_document::{Document, MAX_DEPTH};

use crate::error::{Result, damaged};
use crate::shapes::{holds_data, integer, members, stack};
use crate::{ChunkPosition, MAX_CHUNK_BYTES};

/// What a chunk's block entities hold.
#[derive(Debug, Clone, Default)]
pub struct BlockEntities {
    /// How many blocks have data of their own.
    pub count: usize,
    /// By position, empty ones included. A furnace has three, and a large chest has one.
    pub containers: Vec<Container>,
    /// Whether some data had a shape that is not known. There may then be more containers than those listed.
    pub has_unknown_data: bool,
    /// Each container repeats the keys that lead to it, so long ones could make the list far larger than the chunk.
    path_bytes: usize,
}

/// One inventory of a block.
#[derive(Debug, Clone, PartialEq)]
pub struct Container {
    /// The block's own cell, in the world.
    pub position: [i32; 3],
    /// Its place among the block's components, such as `ItemContainerBlock.ItemContainer`.
    pub path: String,
    /// Its slots, empty ones included.
    pub capacity: i64,
    /// The occupied slots in order, each with a stack as a player's file has them.
    pub stacks: Vec<(i64, Document)>,
}

impl BlockEntities {
    /// Adds a component that maps the numbers of cells to block entities. Its cell 0 is the first of `cells`.
    ///
    /// The map's own key has changed between builds, so any will do.
    pub(crate) fn add_component(
        &mut self,
        component: RawBsonRef<'_>,
        chunk: ChunkPosition,
        cells: Range<usize>,
    ) -> Result<()> {
        self.has_unknown_data |= component.as_document().is_none() && holds_data(component);
        for (_, map) in members(component)? {
            // In a list, nothing says which cell an entry belongs to.
            if map.as_document().is_none() {
                self.has_unknown_data |= holds_data(map);
                continue;
            }
            for (key, entity) in members(map)? {
                let cell = key.parse().ok().and_then(|cell| cells.clone().nth(cell));
                match (cell, members(entity)?.iter().find(|(key, _)| *key == "Components")) {
                    (Some(cell), Some(&(_, components @ RawBsonRef::Document(_)))) => {
                        self.count += 1;
                        self.search(components, chunk.block(cell as i32), &mut Vec::new())?;
                    }
                    _ => self.has_unknown_data |= holds_data(entity),
                }
            }
        }
        Ok(())
    }

    fn search<'a>(&mut self, value: RawBsonRef<'a>, position: [i32; 3], path: &mut Vec<&'a str>) -> Result<()> {
        if path.len() > MAX_DEPTH {
            return Err(damaged(format_args!("a block's data is nested more than {MAX_DEPTH} deep")));
        }
        let members = members(value)?;
        let find = |wanted| members.iter().find(|(key, _)| *key == wanted).map(|(_, value)| *value);
        let name = path.last().copied().unwrap_or_default();
        match (find("Capacity").and_then(integer), find("Items")) {
            (Some(capacity), Some(items)) => return self.add_container(items, capacity, position, path),
            // What was paid towards a bench's next tier comes back when the bench is broken.
            _ if name == "UpgradeItems" && !members.is_empty() => {
                return self.add_container(value, members.len() as i64, position, path);
            }
            _ => {}
        }
        // A stack that is in no container belongs to a layout that is not known.
        self.has_unknown_data |= find("Id").is_some() && find("Quantity").is_some();
        for &(key, member) in &members {
            match member {
                RawBsonRef::Document(_) | RawBsonRef::Array(_) => {
                    path.push(key);
                    self.search(member, position, path)?;
                    path.pop();
                }
                // So does a container that is packed into bytes.
                RawBsonRef::Binary(_) if name.ends_with("Container") || key.ends_with("Container") => {
                    self.has_unknown_data |= holds_data(member);
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn add_container(&mut self, items: RawBsonRef<'_>, capacity: i64, position: [i32; 3], path: &[&str]) -> Result<()> {
        let slots = members(items)?;
        self.has_unknown_data |= slots.is_empty() && holds_data(items);
        let mut stacks = Vec::new();
        for (slot, content) in slots {
            match (slot.parse(), stack(content)?) {
                (Ok(slot), Some(stack)) => stacks.push((slot, stack)),
                _ => self.has_unknown_data |= holds_data(content),
            }
        }
        stacks.sort_by_key(|(slot, _)| *slot);
        let path = path.join(".");
        self.path_bytes += path.len();
        if self.path_bytes > MAX_CHUNK_BYTES {
            return Err(damaged("its containers lie under keys that are far too long"));
        }
        self.containers.push(Container { position, path, capacity, stacks });
        Ok(())
    }
}
