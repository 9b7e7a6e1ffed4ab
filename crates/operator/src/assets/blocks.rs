//! What the assets say about a block: whether one can stand on it or in it, and its colour from above.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use wayhold::terrain::{BlockKind, stateless_block};
use wayhold_document::{Document, Value};

use super::definitions::{Definitions, Lineage};
use super::pack::{MIGRATIONS, Packs};

#[derive(Debug, Clone, Copy)]
pub(crate) struct BlockInfo {
    pub kind: BlockKind,
    /// `None` if the definition has no colour.
    pub paint: Option<Paint>,
}

/// How the game colours a block on its map.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Paint {
    pub tint: [u8; 3],
    /// How much of `tint` gives way to the biome's, from 0 to 1.
    pub biome_share: f32,
    /// What the result is multiplied by, unless the biome has all of it.
    pub shade: [u8; 3],
}

/// The files that say which blocks each update has renamed, by number. Each is read when it is first needed.
pub(super) struct Renamings(BTreeMap<u32, OnceLock<Document>>);

impl Renamings {
    pub fn of(packs: &Packs) -> Self {
        let numbers =
            packs.others.keys().filter_map(|path| path.strip_prefix(MIGRATIONS)?.strip_suffix(".json")?.parse().ok());
        Self(numbers.map(|number| (number, OnceLock::new())).collect())
    }

    /// Today's name of a block that was saved before renaming number `migration`.
    fn apply<'a>(&'a self, mut name: &'a str, migration: u32, packs: &Packs) -> &'a str {
        for (number, renaming) in self.0.range(migration..) {
            let read = || packs.file(&format!("{MIGRATIONS}{number}.json"))?.document();
            let renaming = renaming.get_or_init(|| read().unwrap_or_default());
            let renamed =
                ["DirectMigrations", "NameMigrations"].iter().find_map(|key| renaming.get(key)?.get(name)?.as_str());
            name = renamed.unwrap_or(name);
        }
        name
    }
}

impl BlockInfo {
    pub(super) fn of(name: &str, migration: u32, definitions: &Definitions) -> Option<Self> {
        let name = definitions.renamings.apply(name, migration, &definitions.packs);
        let item =
            definitions.lineage(stateless_block(name), |item| item.at("BlockType.Parent").or(item.get("Parent")))?;
        let layers: Vec<_> = item.layers.iter().filter_map(|layer| layer.get_document("BlockType").cloned()).collect();
        if !item.is_whole || layers.is_empty() {
            return None;
        }
        let mut block = Lineage { layers, is_whole: true };
        for state in name.split("_State_Definitions_").skip(1) {
            block = block.in_state("State.Definitions", state)?;
        }
        Some(Self { kind: kind_of(name, &block), paint: Paint::of(&block) })
    }
}

fn kind_of(name: &str, block: &Lineage) -> BlockKind {
    let by_name = BlockKind::by_name(name);
    // A few of these only slow a player down. Avoiding those too costs nothing.
    let acts_on_touch = block.get("Interactions.Collision").or(block.get("Interactions.CollisionEnter")).is_some();
    let does_damage = block.get("DamageToEntities").and_then(Value::as_f64).is_some_and(|damage| damage > 0.0);
    if acts_on_touch || does_damage || by_name == BlockKind::Harmful {
        BlockKind::Harmful
    } else if !block.text("Material").is_some_and(|material| material.eq_ignore_ascii_case("Solid")) {
        BlockKind::Passable
    } else if block.text("HitboxType").is_none_or(|hitbox| hitbox == "Full") {
        BlockKind::Full
    } else if matches!(by_name, BlockKind::Full | BlockKind::Floor) {
        BlockKind::Floor
    } else {
        BlockKind::Other
    }
}

impl Paint {
    const WHITE: [u8; 3] = [255; 3];

    pub const fn plain(colour: [u8; 3]) -> Self {
        Self { tint: colour, biome_share: 0.0, shade: Self::WHITE }
    }

    fn of(block: &Lineage) -> Option<Self> {
        let tint = block.text("TintUp.0").or(block.text("Tint.0")).and_then(colour_in);
        let shade = block.text("ParticleColor").or(block.text("TextureComputedColor")).and_then(colour_in);
        let percent = block.get("BiomeTintUp").or(block.get("BiomeTint")).and_then(Value::as_f64);
        if tint.is_none() && shade.is_none() && percent.is_none() {
            return None;
        }
        Some(Self {
            tint: tint.unwrap_or(Self::WHITE),
            biome_share: (percent.unwrap_or(0.0) as f32 / 100.0).clamp(0.0, 1.0),
            shade: shade.unwrap_or(Self::WHITE),
        })
    }

    /// Its colour in a column whose biome has this tint.
    pub fn colour(self, biome: [u8; 3]) -> [u8; 3] {
        let shade = if self.biome_share < 1.0 { self.shade } else { Self::WHITE };
        std::array::from_fn(|channel| {
            let [own, biome, shade] = [self.tint, biome, shade].map(|colour| f32::from(colour[channel]));
            ((own + (biome - own) * self.biome_share) * shade / 255.0) as u8
        })
    }
}

/// Reads `#rrggbb` or `#rgb`.
fn colour_in(text: &str) -> Option<[u8; 3]> {
    let digits = text.strip_prefix('#')?;
    let number = u32::from_str_radix(digits, 16).ok()?;
    match digits.len() {
        6 => Some([16, 8, 0].map(|shift| (number >> shift) as u8)),
        3 => Some([8, 4, 0].map(|shift| ((number >> shift) as u8 & 15) * 17)),
        _ => None,
    }
}
