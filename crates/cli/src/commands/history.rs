//! `history`, `diff`, `blame` and `pin`.

use std::io::{self, IsTerminal};
use std::num::NonZeroUsize;

use clap::Args;
use serde_json::json;
use wayhold::document::Value;
use wayhold_operator::{HistoryEntry, OpenMode, When};

use crate::context::{CommandResult, Context, PlayerCommand, exit_code};
use crate::terminal::{is_captured, is_narrow, line, note, table};
use crate::text::local;

const MORE_HISTORY: &str = "hint: `wayhold import` reads the game's backups, and `wayhold watch` records every save";

/// List a player's revisions, newest first
#[derive(Args)]
#[command(after_help = "Example:\n  wayhold history Ada")]
pub struct History {
    /// A name or a UUID
    player: String,
    /// How many to list [default: 50 on a terminal, 10 in the game, else all]
    #[arg(long, value_name = "N")]
    limit: Option<NonZeroUsize>,
}

impl PlayerCommand for History {
    async fn run(&self, context: &Context<'_>) -> CommandResult {
        const SCREENFUL: usize = 50;
        const CHAT_WINDOWFUL: usize = 10;
        let is_read_by_eye = !context.global.json && io::stdout().is_terminal();
        let limit = match self.limit {
            Some(limit) => limit.get(),
            None if is_captured() => CHAT_WINDOWFUL,
            None if is_read_by_eye => SCREENFUL,
            None => usize::MAX,
        };
        let player = context.player(&self.player).await?;
        let page = context.operator.history(player).page(None, limit, !context.global.json).await?;
        context.print(&page.revisions, || {
            let changes = |entry: &HistoryEntry| shortened(entry.changes.as_deref().unwrap_or_default());
            revisions("changes", page.revisions.iter().map(|entry| (entry, changes(entry))))?;
            match (page.next, page.revisions.len()) {
                (Some(_), _) => note("hint: there are older revisions; raise --limit"),
                (None, 1) => note(MORE_HISTORY),
                _ => {}
            }
            Ok(())
        })?;
        exit_code(true)
    }
}

/// A table of revisions, each with what it `did`. A narrow terminal gets the last three columns as one.
fn revisions<'a>(did: &str, rows: impl Iterator<Item = (&'a HistoryEntry, String)>) -> io::Result<()> {
    let rows = rows.map(|(entry, did)| {
        let revision = format!("{}{}", entry.revision, if entry.pinned { " pinned" } else { "" });
        [revision, local(entry.time), entry.reason.clone(), entry.by.clone(), did]
    });
    if !is_narrow() {
        return table(["revision", "time", "reason", "by", did], rows);
    }
    let joined = |[revision, time, reason, by, did]: [String; 5]| {
        let by = if by.is_empty() { by } else { format!(", by {by}") };
        [revision, time, format!("{did} [{reason}{by}]").trim_start().to_owned()]
    };
    table(["revision", "time", did], rows.map(joined))
}

/// Cuts a long cell short, at a comma if there is one. `diff` shows all of it.
fn shortened(changes: &str) -> String {
    const LONGEST: usize = 140;
    match changes.char_indices().nth(LONGEST) {
        Some((end, _)) => {
            format!("{}, …", changes[..end].rsplit_once(", ").map_or(&changes[..end], |(whole, _)| whole))
        }
        None => changes.to_owned(),
    }
}

/// Say what changed: items gained and lost, and moves
#[derive(Args)]
#[command(after_help = "Examples:\n  wayhold diff Ada '2h ago'\n  wayhold diff Ada 12 13 --values")]
pub struct Diff {
    /// A name or a UUID
    player: String,
    /// A revision, a date and time, or "2h ago" [default: the revision before the last]
    #[arg(value_name = "FROM")]
    from: Option<When>,
    /// The same [default: now]
    #[arg(value_name = "TO")]
    to: Option<When>,
    /// List each value that differs too
    #[arg(long)]
    values: bool,
}

impl PlayerCommand for Diff {
    async fn run(&self, context: &Context<'_>) -> CommandResult {
        let player = context.player(&self.player).await?;
        let diff = context.operator.history(player).diff(self.from, self.to).await?;
        context.print(&diff, || print_diff(&diff, self.values))?;
        if self.from.is_none() && diff.from == diff.to {
            note(MORE_HISTORY);
        }
        exit_code(true)
    }
}

fn print_diff(diff: &wayhold_operator::Diff, with_values: bool) -> io::Result<()> {
    let dated = |entry: &HistoryEntry| format!("revision {} ({})", entry.revision, local(entry.time));
    line(format_args!("from {} to {}", dated(&diff.from), dated(&diff.to)))?;
    let differences = &diff.differences;
    // Otherwise the message only repeats the lines below.
    if diff.from.removed != diff.to.removed || differences.values.is_empty() {
        line(format_args!("  {}", diff.message))?;
    }
    let phrases = differences.phrases();
    for phrase in phrases.iter().chain(&diff.hints) {
        line(format_args!("  {phrase}"))?;
    }
    if with_values || phrases.is_empty() {
        for value in &differences.values {
            line(format_args!("  {value}"))?;
        }
        if differences.more_values > 0 {
            line(format_args!("  and {} more", differences.more_values))?;
        }
    }
    Ok(())
}

/// Say when a value changed, and by whom
#[derive(Args)]
#[command(after_help = "Examples:\n  wayhold blame Ada Player.GameMode\n  wayhold blame Ada Ingredient_Bar_Iron")]
pub struct Blame {
    /// A name or a UUID
    player: String,
    /// Dotted, below Components; or an item's id, to follow how many they own
    path: String,
}

impl PlayerCommand for Blame {
    async fn run(&self, context: &Context<'_>) -> CommandResult {
        let player = context.player(&self.player).await?;
        let changes = context.operator.history(player).blame(&self.path).await?;
        let rows = changes.iter().map(|change| {
            let did = format!("{} -> {}", on_one_line(change.before.as_ref()), on_one_line(change.after.as_ref()));
            (&change.entry, did)
        });
        context.print(&changes, || revisions("change", rows))?;
        exit_code(true)
    }
}

fn on_one_line(value: Option<&Value>) -> String {
    let Some(value) = value else { return "-".to_owned() };
    let text = value.to_string();
    let lines: Vec<_> = text.lines().map(str::trim).collect();
    shortened(&lines.join(" "))
}

/// Keep a revision for good, however history thins with age
#[derive(Args)]
#[command(after_help = "Example:\n  wayhold pin Ada --at '2026-03-01 14:30'")]
pub struct Pin {
    /// A name or a UUID
    player: String,
    /// A revision, a date and time, or "2h ago"
    #[arg(long, value_name = "WHEN", default_value = "now")]
    at: When,
    /// Let it thin out again
    #[arg(long)]
    remove: bool,
}

impl PlayerCommand for Pin {
    fn open_mode(&self) -> OpenMode {
        OpenMode::Write
    }

    async fn run(&self, context: &Context<'_>) -> CommandResult {
        let player = context.player(&self.player).await?;
        let pinned = !self.remove;
        let revision = context.operator.history(player).pin(self.at, pinned).await?;
        let said = format!("revision {revision} is {}", if pinned { "pinned" } else { "not pinned" });
        context.print(&json!({"uuid": player, "revision": revision, "pinned": pinned}), || line(said))?;
        exit_code(true)
    }
}
