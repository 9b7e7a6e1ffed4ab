//! `chests` and `map`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context as _, ensure};
use clap::Args;
use wayhold_operator::{Area, Chest, ChestQuery};

use crate::context::{CommandResult, Context, PlayerCommand, exit_code};
use crate::terminal::{line, note, table};

/// List the containers that hold something, as the game last saved them
#[derive(Args)]
#[command(after_help = "Examples:\n  wayhold chests --item Ingredient_Bar_Iron\n  wayhold chests --near Ada")]
pub struct Chests {
    /// Only in this world
    #[arg(long, allow_hyphen_values = true)]
    world: Option<String>,
    /// Only those with this item, inside bags too. A * at the end stands for any ending
    #[arg(long, value_name = "ID")]
    item: Option<String>,
    /// Only those within 48 blocks of this player, the nearest first
    #[arg(long, value_name = "PLAYER")]
    near: Option<String>,
}

impl PlayerCommand for Chests {
    async fn run(&self, context: &Context<'_>) -> CommandResult {
        let item = context.item_if_any(self.item.as_deref()).await?;
        let mut query = ChestQuery { world: self.world.clone(), item, near: None };
        if let Some(player) = &self.near {
            query.near = Some(context.player(player).await?);
        }
        let list = context.operator.chests().list(&query).await?;
        context.print(&list.chests, || match &list.chests[..] {
            [] if list.unchecked.is_empty() => line("no chest matches"),
            [] => line("no chest matches, of those that could be checked"),
            chests => table(["world", "position", "block", "items"], chests.iter().map(row)),
        })?;
        print_unchecked(&list.unchecked);
        exit_code(list.complete)
    }
}

fn row(chest: &Chest) -> [String; 4] {
    let mut totals = BTreeMap::<&str, i64>::new();
    for stack in &chest.items {
        *totals.entry(&stack.id).or_default() += stack.quantity;
    }
    let items: Vec<_> = totals.iter().map(|(id, total)| format!("{total} {id}")).collect();
    [chest.world.clone(), chest.position.to_string(), chest.block.clone(), items.join(", ")]
}

pub fn print_unchecked(unchecked: &[String]) {
    for part in unchecked {
        note(format_args!("warning: {part}"));
    }
}

/// Draw a world from above, as the game last saved it
#[derive(Args)]
#[command(
    allow_negative_numbers = true,
    after_help = "Examples:\n  wayhold map world.png\n  wayhold map town.png --world hub --area -200 -200 200 200"
)]
pub struct Map {
    /// The picture to write
    #[arg(value_name = "FILE.png")]
    file: PathBuf,
    /// Which world [default: the default world]
    #[arg(long, allow_hyphen_values = true)]
    world: Option<String>,
    /// Only what lies between these two corners [default: all that is saved]
    #[arg(long, num_args = 4, action = clap::ArgAction::Set, value_names = ["X1", "Z1", "X2", "Z2"])]
    area: Option<Vec<i32>>,
}

impl PlayerCommand for Map {
    async fn run(&self, context: &Context<'_>) -> CommandResult {
        // `wayhold map config.json` must not replace that file.
        let is_png = self.file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("png"));
        ensure!(is_png, "{}: the picture's name must end in .png", self.file.display());
        let area = match self.area.as_deref() {
            Some(&[x1, z1, x2, z2]) => {
                Some(Area { min_x: x1.min(x2), min_z: z1.min(z2), max_x: x1.max(x2), max_z: z1.max(z2) })
            }
            _ => None,
        };
        let map = context.operator.maps().draw(self.world.as_deref(), area).await?;
        std::fs::write(&self.file, &map.png).with_context(|| format!("cannot write {}", self.file.display()))?;
        context.print(&map, || {
            let Area { min_x, min_z, max_x, max_z } = map.area;
            let scale = if map.blocks_per_pixel == 1 {
                "a block".to_owned()
            } else {
                format!("{} blocks", map.blocks_per_pixel)
            };
            line(format_args!(
                "{}: {} from X {min_x}, Z {min_z} to X {max_x}, Z {max_z}, in {} by {} pixels of {scale} each",
                self.file.display(),
                map.world,
                map.width,
                map.height,
            ))
        })?;
        print_unchecked(&map.unchecked);
        exit_code(map.unchecked.is_empty())
    }
}
