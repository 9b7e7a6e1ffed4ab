//! An item's definition, with what it inherits. A block is an item that has a `BlockType`.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use wayhold_document::{Document, Value};

use super::ItemInfo;
use super::blocks::{BlockInfo, Renamings};
use super::pack::Packs;

/// The game's own items have up to four ancestors. The limit ends a circle.
const MAX_ANCESTORS: usize = 32;

/// A world's palettes can name anything, so what is remembered of them is forgotten past this many names.
const MAX_REMEMBERED_BLOCKS: usize = 100_000;

/// The packs as they were when opened, and what has been worked out from them so far.
pub(crate) struct Definitions {
    pub(super) packs: Packs,
    pub(super) items: OnceLock<Arc<Vec<ItemInfo>>>,
    pub(super) names: OnceLock<HashMap<String, String>>,
    pub(super) renamings: Renamings,
    blocks: Mutex<HashMap<(String, u32), Option<BlockInfo>>>,
}

/// A definition and then its ancestors'. The first that has a key decides it.
#[derive(Clone)]
pub(super) struct Lineage {
    pub layers: Vec<Document>,
    /// False if a file among them is missing or cannot be read. A key that none has may then be in that one.
    pub is_whole: bool,
}

impl Lineage {
    pub fn get(&self, path: &str) -> Option<&Value> {
        self.layers.iter().find_map(|layer| layer.at(path)).filter(|value| !value.is_null())
    }

    pub fn text(&self, path: &str) -> Option<&str> {
        self.get(path)?.as_str()
    }

    /// The same, in the state whose definition is under `name` at `path`. `None` if it has no such state.
    pub fn in_state(&self, path: &str, name: &str) -> Option<Self> {
        let state = self.layers.iter().find_map(|layer| layer.at(path)?.get(name)?.as_document())?;
        let mut in_state = self.clone();
        in_state.layers.insert(0, state.clone());
        Some(in_state)
    }
}

impl Definitions {
    pub(super) fn new(packs: Packs) -> Self {
        let renamings = Renamings::of(&packs);
        Self { packs, items: OnceLock::new(), names: OnceLock::new(), renamings, blocks: Mutex::default() }
    }

    /// Whether the game's own assets were found, so that an item which these lack does not exist.
    pub fn has_game(&self) -> bool {
        self.packs.has_game
    }

    /// `None` for a block that no pack defines whole.
    pub fn block(&self, name: &str, migration: u32) -> Option<BlockInfo> {
        if self.packs.items.is_empty() {
            return None;
        }
        let key = (name.to_owned(), migration);
        if let Some(known) = self.blocks.lock().get(&key) {
            return *known;
        }
        let block = BlockInfo::of(name, migration, self);
        let mut blocks = self.blocks.lock();
        if blocks.len() == MAX_REMEMBERED_BLOCKS {
            blocks.clear();
        }
        blocks.insert(key, block);
        block
    }

    /// `None` if no pack has an item with this id. `parent_of` names the item that a definition inherits from.
    pub(super) fn lineage(&self, id: &str, parent_of: fn(&Document) -> Option<&Value>) -> Option<Lineage> {
        let mut id = id.to_owned();
        let mut files = &self.packs.items.get(&id)?[..];
        let mut lineage = Lineage { layers: Vec::new(), is_whole: false };
        while lineage.layers.len() <= MAX_ANCESTORS
            && let Some((file, replaced)) = files.split_last()
            && let Some(definition) = file.document()
        {
            let parent = parent_of(&definition).and_then(Value::as_str).map(str::to_owned);
            lineage.layers.push(definition);
            match parent {
                // A mod can build on the definition that its own replaces.
                Some(parent) if parent == "super" || parent == id => files = replaced,
                Some(parent) => {
                    files = self.packs.items.get(&parent).map_or(&[], Vec::as_slice);
                    id = parent;
                }
                None => {
                    lineage.is_whole = true;
                    break;
                }
            }
        }
        Some(lineage)
    }
}
