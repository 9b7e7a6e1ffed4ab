//! `list`, `show` and `find`.

use std::io::{self, IsTerminal, Write};

use clap::Args;
use uuid::Uuid;
use wayhold::Name;
use wayhold::document::Document;
use wayhold::player::{Condition, PlayerQuery, SHORTEST_UUID, Stack};
use wayhold_operator::{Failure, ItemsInWorlds, Match, PlayerEntry, Profile, When};

use super::worlds::print_unchecked;
use crate::context::{CommandResult, Context, PlayerCommand, exit_code};
use crate::report::print_failures;
use crate::terminal::{is_narrow, line, note, progress, table};
use crate::text::{counted, local, or_dash, who};

/// List every player
#[derive(Args)]
#[command(after_help = "Example:\n  wayhold list --dir /srv/hytale")]
pub struct List {}

impl PlayerCommand for List {
    async fn run(&self, context: &Context<'_>) -> CommandResult {
        let (mut players, strays) =
            tokio::try_join!(context.operator.players().list(), context.operator.checks().strays())?;
        players.sort_by_cached_key(|player| player.name.as_deref().map(Name::new));
        let mut readable = Vec::new();
        let mut unreadable = Vec::new();
        for mut player in players {
            match player.unreadable.take() {
                Some(problem) => unreadable.push(Failure { uuid: Some(player.uuid), problem }),
                None => readable.push(player),
            }
        }

        context.print(&readable, || table(COLUMNS, readable.iter().map(row)))?;
        for player in &readable {
            print_notices(player.uuid, &player.notices);
        }
        for stray in strays {
            note(format_args!("warning: stray file, which the game ignores: {}", stray.display()));
        }
        print_failures("error", &unreadable);
        exit_code(unreadable.is_empty())
    }
}

const COLUMNS: [&str; 5] = ["name", "uuid", "world", "position", "server"];

fn row(player: &PlayerEntry) -> [String; 5] {
    let PlayerEntry { name, uuid, world, position, server, .. } = player;
    let mut uuid = uuid.to_string();
    // A UUID that wraps cannot be copied, and its start names the player as well.
    if is_narrow() {
        uuid.truncate(SHORTEST_UUID);
    }
    [or_dash(name.as_ref()), uuid, or_dash(world.as_ref()), or_dash(*position), or_dash(server.as_ref())]
}

fn print_notices(player: Uuid, notices: &[String]) {
    for notice in notices {
        note(format_args!("warning: {player}: {notice}"));
    }
}

/// Show a player with their inventory, or one value
#[derive(Args)]
#[command(after_help = "Examples:\n  wayhold show Ada\n  wayhold show Ada Transform.Position.Y --at '2h ago'")]
pub struct Show {
    /// A name or a UUID
    player: String,
    /// Dotted, below Components
    path: Option<String>,
    /// As they were: a revision, a date and time, or "2h ago"
    #[arg(long, value_name = "WHEN")]
    at: Option<When>,
    /// Print the whole document in the game's format
    #[arg(long)]
    raw: bool,
}

impl PlayerCommand for Show {
    async fn run(&self, context: &Context<'_>) -> CommandResult {
        let player = context.player(&self.player).await?;
        if self.path.is_none() && !self.raw {
            let profile = context.operator.players().show(player, self.at).await?;
            print_notices(player, &profile.entry.notices);
            context.print(&profile, || describe(&profile))?;
            return exit_code(true);
        }
        let state = context.operator.players().state(player, self.at).await?;
        print_notices(player, &state.notices);
        // The game's format escapes every control character itself.
        if let Some(path) = &self.path {
            let value = state.value(path)?;
            context.print(value, || writeln!(io::stdout(), "{value}"))?;
        } else {
            context.print(&state.document, || print_raw(&state.document))?;
        }
        exit_code(true)
    }
}

/// The game ends a file without a line break, so only a terminal gets one.
fn print_raw(document: &Document) -> io::Result<()> {
    let mut output = io::stdout().lock();
    output.write_all(&document.to_game_json())?;
    if output.is_terminal() {
        writeln!(output)?;
    }
    output.flush()
}

fn describe(profile: &Profile) -> io::Result<()> {
    let Profile { entry, health, game_mode, dead, inventory, problems, pending, .. } = profile;
    let field = |label: &str, text: &str| line(format_args!("{label:<10}{text}"));
    line(who(entry.name.as_deref(), entry.uuid))?;
    field("uuid", &entry.uuid.to_string())?;
    match &entry.server {
        Some(server) => field("status", &format!("online on {server}"))?,
        None => field("status", "on no Wayhold server")?,
    }
    field("world", &or_dash(entry.world.as_ref()))?;
    match entry.position {
        Some(position) if position.is_finite() => field("position", &position.to_string())?,
        Some(_) => field("position", "not a place: see the problem below")?,
        None => field("position", "the world's spawn")?,
    }
    match health {
        _ if *dead => field("health", "dead")?,
        Some(health) => field("health", &format!("{health:.1}"))?,
        None => field("health", "-")?,
    }
    field("mode", &or_dash(game_mode.as_ref()))?;
    field("saved", &format!("{}, revision {}", local(entry.time), entry.revision))?;
    for problem in problems {
        field("problem", problem)?;
    }
    for change in pending {
        let label = if change.status.is_failure() { "failed" } else { "waiting" };
        field(label, &format!("{}: {}", change.reason, change.message))?;
    }
    line("")?;
    if inventory.items.is_empty() {
        return line("no items");
    }
    let mut rows = Vec::new();
    for stack in &inventory.items {
        add_rows(stack, 0, &mut rows);
    }
    table(["container", "slot", "item", "quantity", "durability"], rows)
}

fn add_rows(stack: &Stack, depth: usize, rows: &mut Vec<[String; 5]>) {
    let Stack { container, slot, id, quantity, durability, max_durability, contents, .. } = stack;
    let container = if depth == 0 { container.to_string() } else { format!("{}inside", "  ".repeat(depth)) };
    let wear = if *max_durability > 0.0 { format!("{durability:.0}/{max_durability:.0}") } else { String::new() };
    rows.push([container, slot.to_string(), id.clone(), quantity.to_string(), wear]);
    for inner in contents {
        add_rows(inner, depth + 1, rows);
    }
}

/// Find players by an item, a world or any value
#[derive(Args)]
#[command(
    after_help = "Examples:\n  wayhold find --item Ingredient_Bar_Iron\n  wayhold find --world hub --where 'Transform.Position.Y<0'"
)]
pub struct Find {
    /// Who owns this, inside bags too, and how many lie in the world. A * at the end stands for any ending
    #[arg(long, value_name = "ID")]
    item: Option<String>,
    /// Who is in this world
    #[arg(long, allow_hyphen_values = true)]
    world: Option<String>,
    /// PATH, or PATH with = != < <= > >= or ~ (contains) and a value. A * stands for any key. Can be repeated
    #[arg(long = "where", value_name = "CONDITION")]
    conditions: Vec<Condition>,
}

impl PlayerCommand for Find {
    async fn run(&self, context: &Context<'_>) -> CommandResult {
        let item = context.item_if_any(self.item.as_deref()).await?;
        let query = PlayerQuery { item: item.clone(), world: self.world.clone(), conditions: self.conditions.clone() };
        let bar = progress("players searched");
        let found = context.operator.players().find(query, move || bar.inc(1)).await?;
        context.print(&found.players, || match found.players.as_slice() {
            [] => line("nobody matches"),
            players if self.item.is_some() => print_counts(players),
            players => table(COLUMNS, players.iter().map(|player| row(&player.entry))),
        })?;
        if let Some(item) = &item
            && !context.global.json
        {
            print_count_in_worlds(context, item, self.world.as_deref()).await?;
        }
        print_failures("error", &found.unreadable);
        exit_code(found.unreadable.is_empty())
    }
}

/// Players were asked for, so a world that cannot be searched is no failure.
async fn print_count_in_worlds(context: &Context<'_>, item: &str, world: Option<&str>) -> io::Result<()> {
    match context.operator.chests().count(item, world).await {
        Ok(found) => {
            if found.chunks > 0 {
                let chests = counted(found.chests, "chest");
                let ItemsInWorlds { in_chests, on_the_ground, .. } = found;
                line(format_args!(
                    "{} in the world: {in_chests} in {chests}, and {on_the_ground} on the ground",
                    in_chests + on_the_ground
                ))?;
            }
            print_unchecked(&found.unchecked);
        }
        Err(error) => print_unchecked(&[format!("chests were not searched: {error}")]),
    }
    Ok(())
}

fn print_counts(players: &[Match]) -> io::Result<()> {
    let rows = players.iter().map(|player| {
        let [name, uuid, world, position, _server] = row(&player.entry);
        [or_dash(player.count), name, uuid, world, position]
    });
    table(["count", "name", "uuid", "world", "position"], rows)?;
    let total: i64 = players.iter().filter_map(|player| player.count).sum();
    line(format_args!("{total} in all, among {}", counted(players.len(), "player")))
}
