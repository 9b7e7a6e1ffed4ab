//! What a block means for somebody who would stand on it or in it.

use std::fmt;

use wayhold_region::EMPTY;

/// What a block means for somebody who would stand on it or in it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BlockKind {
    /// One can walk through it, as through air, grass and leaves.
    Passable,
    /// It certainly fills its cell. Only such a block can bury a player.
    Full,
    /// One can stand on it, and it may not fill its cell: a slab, stairs or planks.
    Floor,
    /// It may hurt or carry off whoever touches it.
    Harmful,
    /// Anything else, such as furniture, fences and a mod's blocks. No spot is chosen in it or on it, and none refused.
    Other,
}

/// Knows blocks better than their names tell, as from the game's assets. It may block: no world's tick waits for it.
pub trait BlockTable: Send + Sync {
    /// `None` leaves it to [the name](BlockKind::by_name). See [`Section::migration`](crate::region::Section::migration).
    fn kind_of(&self, block: &str, migration: u32) -> Option<BlockKind>;
}

impl fmt::Debug for dyn BlockTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("BlockTable")
    }
}

const HARMFUL_WORDS: [&str; 9] =
    ["Cactus", "Bramble", "Boomshroom", "Brazier", "Campfire", "Eggsacks", "Portal", "Teleporter", "Trap_"];

const PASSABLE_FAMILIES: [&str; 4] = ["Plant_", "Potion_", "Food_", "Deco_Spider"];

/// Those of the passable families that are solid.
#[rustfmt::skip]
const SOLID_PLANTS: [&str; 15] = [
    "_Trunk", "Moss_Block", "Mushroom_Block", "Mushroom_Shelve", "Coral_Block", "Coral_Model", "Flower_Water",
    "Flower_Tall_Red", "Vine_Thick", "Fern_Jungle", "Fern_Wet_Giant", "Coconut", "Pumpkin", "Lettuce", "Cauliflower",
];

/// The words for what is built of a material, but is too thin, small or steep to stand on for certain.
#[rustfmt::skip]
const THIN_SHAPES: [&str; 27] = [
    "Wall", "Fence", "Gate", "Beam", "Pillar", "Pipe", "Roof", "Topper", "Stalactite", "Stalactites", "Icicles", "Gem",
    "Small", "Medium", "Large", "Launcher", "Branch", "Roots", "Bamboo", "Sticks", "Torch", "Board", "Deco", "Door",
    "Trapdoor", "Ladder", "Bars",
];

const LOW_SHAPES: [&str; 5] = ["Half", "Quarter", "ThreeQuarter", "Stairs", "Slab"];

impl BlockKind {
    /// As far as the game's way of naming blocks tells. Only rock, soil, ore and trunks are `Full`.
    pub fn by_name(block: &str) -> Self {
        let item = stateless_block(block);
        let contains_any = |parts: &[&str]| parts.iter().any(|part| item.contains(part));
        let starts_with_any = |starts: &[&str]| starts.iter().any(|start| item.starts_with(start));
        let has_any_word = |words: &[&str]| item.split('_').any(|word| words.contains(&word));
        // `Ore_Iron` is a lump, and `Ore_Iron_Stone` is the vein.
        let is_vein = item.starts_with("Ore_") && item.split('_').count() > 2;
        let is_trunk = item.starts_with("Wood_") && has_any_word(&["Trunk"]);

        if (contains_any(&HARMFUL_WORDS) && !item.contains("Cactus_Flower"))
            || starts_with_any(&["Deco_Fire", "Fluid_"])
        {
            Self::Harmful
        } else if item == EMPTY
            || (starts_with_any(&PASSABLE_FAMILIES) && !item.ends_with("_Item") && !contains_any(&SOLID_PLANTS))
        {
            Self::Passable
        } else if has_any_word(&THIN_SHAPES) {
            Self::Other
        } else if starts_with_any(&["Rock_", "Soil_"]) || is_vein || is_trunk {
            if has_any_word(&LOW_SHAPES) { Self::Floor } else { Self::Full }
        } else if starts_with_any(&["Wood_", "Metal_", "Build_", "Cloth_Block_", "Plant_Moss_Block_"]) {
            Self::Floor
        } else {
            Self::Other
        }
    }
}

/// The item that a block is a state of: `*Rail_State_Definitions_Slope` is a `Rail`.
pub fn stateless_block(block: &str) -> &str {
    let block = block.trim_start_matches('*');
    block.split_once("_State_Definitions_").map_or(block, |(item, _state)| item)
}

/// Whether a fluid is lava.
pub fn is_lava(fluid: &str) -> bool {
    matches!(fluid, "Lava" | "Lava_Source")
}
