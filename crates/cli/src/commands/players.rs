//! `list`, `show` and `find`.

use std::io::{self, IsTerminal, Write};

use clap::Args;
use wayhold::document::Document;
use wayhold::player::{Condition, Query, Stack};
use wayhold_operator::{Entry, Failure, Profile, SHORTEST_UUID, When};

use crate::context::{Context, Ended, exit_code};
use crate::report::warn_of;
use crate::terminal::{is_narrow, line, note, progress, table};
use crate::text::{counted, local, or_dash, who};

/// List every player
#[derive(Args)]
#[command(after_help = "Example:\n  wayhold list --dir /srv/hytale")]
pub struct List {}

impl List {
    pub async fn run(&self, it: &Context<'_>) -> Ended {
        let (mut players, strays) = tokio::try_join!(it.operator.list(), it.operator.strays())?;
        players.sort_by_cached_key(|player| player.name.as_deref().map(str::to_lowercase));
        let unreadable: Vec<_> = players.extract_if(.., |player| player.unreadable.is_some()).collect();
        it.print(&players, || table(["name", "uuid", "world", "position", "server"], players.iter().map(row)))?;
        players.iter().for_each(warn_of_notices);
        strays
            .iter()
            .for_each(|stray| note(format_args!("warning: stray file, which the game ignores: {}", stray.display())));
        let failure = |entry: &Entry| Failure { uuid: Some(entry.uuid), problem: or_dash(entry.unreadable.as_ref()) };
        warn_of("error", &unreadable.iter().map(failure).collect::<Vec<_>>());
        exit_code(unreadable.is_empty())
    }
}

fn row(player: &Entry) -> [String; 5] {
    let Entry { name, uuid, world, position, server, .. } = player;
    // A UUID that wraps cannot be copied, and its start names the player as well.
    let uuid = format!("{:.*}", if is_narrow() { SHORTEST_UUID } else { 36 }, uuid.to_string());
    [or_dash(name.as_ref()), uuid, or_dash(world.as_ref()), or_dash(*position), or_dash(server.as_ref())]
}

fn warn_of_notices(player: &Entry) {
    player.notices.iter().for_each(|notice| note(format_args!("warning: {}: {notice}", player.uuid)));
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

impl Show {
    pub async fn run(&self, it: &Context<'_>) -> Ended {
        let player = it.operator.resolve(&self.player).await?;
        if self.path.is_none() && !self.raw {
            let profile = it.operator.show(player, self.at).await?;
            warn_of_notices(&profile.entry);
            it.print(&profile, || describe(&profile))?;
            return exit_code(true);
        }
        let state = it.operator.state(player, self.at).await?;
        state.notices.iter().for_each(|notice| note(format_args!("warning: {player}: {notice}")));
        // The game's format escapes every control character itself.
        match self.path.as_deref().map(|path| state.value(path)).transpose()? {
            Some(value) => it.print(value, || writeln!(io::stdout(), "{value}"))?,
            None => it.print(&state.document, || print_raw(&state.document))?,
        }
        exit_code(true)
    }
}

/// The game ends a file without a line break, so only a terminal gets one.
fn print_raw(document: &Document) -> io::Result<()> {
    let mut output = io::stdout().lock();
    output.write_all(&document.to_game_json())?;
    output.write_all(if output.is_terminal() { b"\n" } else { b"" })?;
    output.flush()
}

fn describe(profile: &Profile) -> io::Result<()> {
    let Profile { entry, health, game_mode, dead, inventory, problems, pending, .. } = profile;
    let field = |label: &str, text: &str| line(format_args!("{label:<10}{text}"));
    line(who(entry.name.as_deref(), entry.uuid))?;
    field("uuid", &entry.uuid.to_string())?;
    field("status", &entry.server.as_ref().map_or("on no Wayhold server".to_owned(), |it| format!("online on {it}")))?;
    field("world", &or_dash(entry.world.as_ref()))?;
    match entry.position {
        Some(position) if position.is_finite() => field("position", &position.to_string())?,
        Some(_) => field("position", "not a place: see the problem below")?,
        None => field("position", "the world's spawn")?,
    }
    field("health", &if *dead { "dead".to_owned() } else { or_dash(health.map(|it| format!("{it:.1}"))) })?;
    field("mode", &or_dash(game_mode.as_ref()))?;
    field("saved", &format!("{}, revision {}", local(entry.time), entry.revision))?;
    problems.iter().try_for_each(|problem| field("problem", problem))?;
    pending.iter().try_for_each(|change| field("waiting", &format!("{}: {}", change.reason, change.message)))?;
    line("")?;
    if inventory.items.is_empty() {
        return line("no items");
    }
    let mut rows = Vec::new();
    inventory.items.iter().for_each(|stack| add_rows(stack, 0, &mut rows));
    table(["container", "slot", "item", "quantity", "durability"], rows)
}

fn add_rows(stack: &Stack, depth: usize, rows: &mut Vec<[String; 5]>) {
    let Stack { container, slot, id, quantity, durability, max_durability, contents, .. } = stack;
    let container = if depth == 0 { container.to_string() } else { format!("{}inside", "  ".repeat(depth)) };
    let wear = if *max_durability > 0.0 { format!("{durability:.0}/{max_durability:.0}") } else { String::new() };
    rows.push([container, slot.to_string(), id.clone(), quantity.to_string(), wear]);
    contents.iter().for_each(|inner| add_rows(inner, depth + 1, rows));
}

/// Find players by an item, a world or any value
#[derive(Args)]
#[command(
    after_help = "Examples:\n  wayhold find --item Ingredient_Bar_Iron\n  wayhold find --world hub --where 'Transform.Position.Y<0'"
)]
pub struct Find {
    /// Who owns this, inside bags too, and how many. A * at the end stands for any ending
    #[arg(long, value_name = "ID")]
    item: Option<String>,
    /// Who is in this world
    #[arg(long, allow_hyphen_values = true)]
    world: Option<String>,
    /// PATH, or PATH with = != < <= > >= or ~ (contains) and a value. A * stands for any key. Can be repeated
    #[arg(long = "where", value_name = "CONDITION")]
    conditions: Vec<Condition>,
}

impl Find {
    pub async fn run(self, it: &Context<'_>) -> Ended {
        let (bar, counts_items) = (progress("players searched"), self.item.is_some());
        let query = Query { item: self.item, world: self.world, conditions: self.conditions };
        let found = it.operator.find(query, move || bar.inc(1)).await?;
        it.print(&found.players, || match found.players.as_slice() {
            [] => line("nobody matches"),
            players if counts_items => {
                let counted_row = |player: &wayhold_operator::Match| {
                    let [name, uuid, world, position, _] = row(&player.entry);
                    [or_dash(player.count), name, uuid, world, position]
                };
                table(["count", "name", "uuid", "world", "position"], players.iter().map(counted_row))?;
                let total: i64 = players.iter().filter_map(|player| player.count).sum();
                line(format_args!("{total} in all, among {}", counted(players.len(), "player")))
            }
            players => table(["name", "uuid", "world", "position", "server"], players.iter().map(|it| row(&it.entry))),
        })?;
        warn_of("error", &found.unreadable);
        exit_code(found.unreadable.is_empty())
    }
}
