//! `history`, `diff`, `blame` and `pin`.

use std::io::{self, IsTerminal};
use std::num::NonZeroUsize;

use clap::Args;
use serde_json::json;
use wayhold::document::Value;
use wayhold_operator::{HistoryEntry, When};

use crate::context::{Context, Ended, exit_code};
use crate::terminal::{is_narrow, line, note, table};
use crate::text::{local, or_dash};

const MORE_HISTORY: &str = "hint: `wayhold import` reads the game's backups, and `wayhold watch` records every save";

/// List a player's revisions, newest first
#[derive(Args)]
#[command(after_help = "Example:\n  wayhold history Ada")]
pub struct History {
    /// A name or a UUID
    player: String,
    /// How many to list [default: 50 on a terminal, else all]
    #[arg(long, value_name = "N")]
    limit: Option<NonZeroUsize>,
}

impl History {
    pub async fn run(&self, it: &Context<'_>) -> Ended {
        const SCREENFUL: usize = 50;
        let is_read_by_eye = !it.global.json && io::stdout().is_terminal();
        let limit = self.limit.map_or(if is_read_by_eye { SCREENFUL } else { usize::MAX }, NonZeroUsize::get);
        let page = it.operator.history(it.operator.resolve(&self.player).await?, None, limit, !it.global.json).await?;
        it.print(&page.revisions, || {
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

/// `diff` has the rest.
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

impl Diff {
    pub async fn run(&self, it: &Context<'_>) -> Ended {
        let diff = it.operator.diff(it.operator.resolve(&self.player).await?, self.from, self.to).await?;
        it.print(&diff, || {
            let [from, to] = [&diff.from, &diff.to].map(|it| format!("revision {} ({})", it.revision, local(it.time)));
            line(format_args!("from {from} to {to}"))?;
            let (phrases, values) = (diff.differences.phrases(), &diff.differences.values);
            if diff.from.removed != diff.to.removed || values.is_empty() {
                line(format_args!("  {}", diff.message))?;
            }
            phrases.iter().try_for_each(|phrase| line(format_args!("  {phrase}")))?;
            if self.values || phrases.is_empty() {
                values.iter().try_for_each(|value| line(format_args!("  {value}")))?;
                Some(diff.differences.more_values)
                    .filter(|more| *more > 0)
                    .map_or(Ok(()), |more| line(format_args!("  and {more} more")))?;
            }
            Ok(())
        })?;
        if self.from.is_none() && diff.from == diff.to {
            note(MORE_HISTORY);
        }
        exit_code(true)
    }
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

impl Blame {
    pub async fn run(&self, it: &Context<'_>) -> Ended {
        let changes = it.operator.blame(it.operator.resolve(&self.player).await?, &self.path).await?;
        let brief = |value: &Option<Value>| {
            or_dash(
                value
                    .as_ref()
                    .map(|value| shortened(&value.to_string().lines().map(str::trim).collect::<Vec<_>>().join(" "))),
            )
        };
        let rows = changes.iter().map(|it| (&it.entry, format!("{} -> {}", brief(&it.before), brief(&it.after))));
        it.print(&changes, || revisions("change", rows))?;
        exit_code(true)
    }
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

impl Pin {
    pub async fn run(&self, it: &Context<'_>) -> Ended {
        let (player, pinned) = (it.operator.resolve(&self.player).await?, !self.remove);
        let revision = it.operator.pin(player, self.at, pinned).await?;
        let said = format!("revision {revision} is {}", if pinned { "pinned" } else { "not pinned" });
        it.print(&json!({"uuid": player, "revision": revision, "pinned": pinned}), || line(said))?;
        exit_code(true)
    }
}
