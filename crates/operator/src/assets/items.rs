//! What the assets say about an item: its name, how it stacks and wears, and its icon.

use std::io::{self, Cursor};
use std::sync::Arc;

use rayon::prelude::*;
use serde::Serialize;
use wayhold::player::{ItemKind, USUAL_STACK_SIZE};
use wayhold::servers::ListedItem;
use wayhold_document::Value;

use super::definitions::{Definitions, Lineage};
use super::names::english_texts;

/// The game's icons are 64 pixels wide. A browser would need much memory for a huge one, however small its file.
const MAX_ICON_SIDE: u32 = 1024;

/// An item with one of these is alone in its slot, unless it says otherwise.
const EQUIPMENT: [&str; 5] = ["Tool", "Weapon", "Armor", "BuilderTool", "BlockSelectorTool"];

/// An item that the game has.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ItemInfo {
    /// Such as `Weapon_Sword_Iron`.
    pub id: String,
    /// In English, such as "Iron Sword". It is the id if there is none.
    pub name: String,
    /// The most that one slot holds.
    pub max_stack: u32,
    /// That of a new one, and 0 if it does not wear.
    pub max_durability: f64,
    /// Whether the assets have an icon for it.
    pub icon: bool,
}

impl From<ListedItem> for ItemInfo {
    fn from(ListedItem { id, name, max_stack, max_durability }: ListedItem) -> Self {
        Self { name: if name.is_empty() { id.clone() } else { name }, id, max_stack, max_durability, icon: false }
    }
}

impl Definitions {
    /// Every item, and every state of one, in the order of their ids. The first call reads all of their files.
    pub fn items(&self) -> Arc<Vec<ItemInfo>> {
        if let Some(items) = self.items.get() {
            return items.clone();
        }
        // This is not worked out inside the cell, since a thread of the pool that waited there might be needed to fill it.
        let mut items: Vec<_> = self.packs.items.par_iter().flat_map_iter(|(id, _)| self.with_states(id)).collect();
        items.sort_by(|a, b| a.id.cmp(&b.id));
        self.items.get_or_init(|| Arc::new(items)).clone()
    }

    /// The item with exactly this id. It reads only that item's files.
    pub fn item(&self, id: &str) -> Option<ItemInfo> {
        Some(self.describe(id, &self.item_lineage(id)?))
    }

    /// The PNG of an item's icon. `None` if it has none.
    pub fn icon(&self, id: &str) -> io::Result<Option<Vec<u8>>> {
        let Some(file) = self.item_lineage(id).and_then(|item| self.packs.file(&icon_path(&item)?)) else {
            return Ok(None);
        };
        let bytes = file.read()?;
        let mut decoder = png::Decoder::new(Cursor::new(&bytes));
        let header =
            decoder.read_header_info().map_err(|error| io::Error::other(format!("it is no sound PNG: {error}")))?;
        if header.width.max(header.height) > MAX_ICON_SIDE {
            return Err(io::Error::other(format!("it is larger than the limit of {MAX_ICON_SIDE} pixels each way")));
        }
        Ok(Some(bytes))
    }

    fn with_states(&self, id: &str) -> Vec<ItemInfo> {
        let Some(item) = self.item_lineage(id) else { return Vec::new() };
        let mut items = vec![self.describe(id, &item)];
        // An item that only inherits its states turns into its parent's.
        for state in item.layers.first().and_then(|own| own.get_document("State")).into_iter().flat_map(|it| it.keys())
        {
            let id = format!("*{id}_State_{state}");
            items.extend(item.in_state("State", state).map(|in_state| self.describe(&id, &in_state)));
        }
        items
    }

    fn item_lineage(&self, id: &str) -> Option<Lineage> {
        match id.strip_prefix('*').and_then(|id| id.split_once("_State_")) {
            Some((item, state)) => self.lineage(item, |item| item.get("Parent"))?.in_state("State", state),
            None => self.lineage(id, |item| item.get("Parent")),
        }
    }

    fn describe(&self, id: &str, item: &Lineage) -> ItemInfo {
        let max_durability =
            item.get("MaxDurability").and_then(Value::as_f64).filter(|max| max.is_finite() && *max > 0.0);
        let max_durability = max_durability.unwrap_or(0.0);
        let own_limit = item.get("MaxStack").and_then(Value::as_i64).and_then(|limit| u32::try_from(limit).ok());
        let max_stack = match own_limit {
            Some(limit) => limit.max(1),
            None if EQUIPMENT.iter().any(|key| item.get(key).is_some()) => 1,
            None if item.is_whole => USUAL_STACK_SIZE,
            None => ItemKind::with_durability(id, max_durability).stack_size,
        };
        let key =
            item.text("TranslationProperties.Name").map_or_else(|| format!("server.items.{id}.name"), str::to_owned);
        let name = self.names.get_or_init(|| english_texts(&self.packs)).get(&key);
        ItemInfo {
            id: id.to_owned(),
            // The game marks provisional texts, and does not show the mark.
            name: name.map_or(id, |name| name.trim_start_matches("[TMP]").trim_start()).to_owned(),
            max_stack,
            max_durability,
            icon: icon_path(item).is_some_and(|path| self.packs.file(&path).is_some()),
        }
    }
}

fn icon_path(item: &Lineage) -> Option<String> {
    Some(format!("Common/{}", item.text("Icon")?))
}
