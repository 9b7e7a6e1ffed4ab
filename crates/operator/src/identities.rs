//! Moving a player to another UUID, and erasing them.

use std::path::PathBuf;

use uuid::Uuid;
use wayhold::admission::Admission;
use wayhold::blocking;
use wayhold::change::{Outcome, Status};
use wayhold::player::set_identity;
use wayhold_storage::StorageError;

use crate::context::Context;
use crate::delivery::Delivery;
use crate::error::{InvalidRequest, Result};
use crate::mentions::{self, Mentions};
use crate::players::Players;
use crate::report::Report;

/// How many rekeys in a row a change is followed through.
const MAX_REKEYS: usize = 8;

/// Which UUID a player is stored under, if any. [`Operator::identities`](crate::Operator::identities) gives it.
///
/// These calls change a player's history too, which no server can do through the inbox. So the player must be offline.
#[derive(Clone, Copy)]
pub struct Identities<'a> {
    context: &'a Context,
}

impl<'a> Identities<'a> {
    pub(crate) fn new(context: &'a Context) -> Self {
        Self { context }
    }

    /// Moves a player and their history to the UUID `to`. Whoever was stored there stays in that history, pinned.
    ///
    /// Their permissions, ban and place on the whitelist follow. A warning names the mods' files that have the old UUID.
    pub async fn rekey(self, player: Uuid, to: Uuid, delivery: &Delivery) -> Result<Report> {
        let context = self.context;
        if context.is_lone_file() {
            return Err(InvalidRequest::RekeyOfLoneFile.into());
        }
        let mut report = self.require_offline(player, delivery).await?;
        // This fails for a removed or damaged player, in a dry run too.
        Players::new(context).state(player, None).await?;

        report.outcome = Outcome::new(Status::Changed, format!("moved from {player} to {to}"));
        if to != player
            && let Some(replaced) = context.storage.head(to).await?
        {
            let revision = replaced.revision;
            let warning = format!("this replaces the player at {to}, who stays in history as revision {revision}");
            report.outcome.warnings.push(warning);
        }
        // A file that cannot be read stops this before anything has moved.
        let mut carried = self.carry_access_over(player, to, true).await?;
        if !delivery.dry_run {
            let rewrite = |mut document| {
                set_identity(&mut document, to, Some(player));
                document
            };
            report.revision = Some(context.storage.rekey(player, to, &context.author, rewrite).await?);
            carried = self.carry_access_over(player, to, false).await.unwrap_or_else(|error| {
                report.outcome.warnings.push(format!("change their UUID in the game's files by hand: {error}"));
                Vec::new()
            });
        }
        if !carried.is_empty() {
            report.outcome.message += &format!(", also in {}", listed(&carried));
            report.outcome.warnings.push("a stock server reads those files only when it starts".to_owned());
        }
        if let Some(unknown) = Admission::of(context.folder()).unknown_bans() {
            report.outcome.warnings.push(format!("a ban of theirs does not follow: {unknown}"));
        }
        report.outcome.warnings.extend(self.mentions_left(player, to).await);
        Ok(Report { uuid: to, file: context.file_of(to), ..report })
    }

    /// Answers which of the permissions, the bans and the whitelist that changes.
    async fn carry_access_over(self, from: Uuid, to: Uuid, dry_run: bool) -> Result<Vec<PathBuf>> {
        if from == to {
            return Ok(Vec::new());
        }
        let admission = Admission::of(self.context.folder());
        let changed = blocking(move || admission.carry_over(from, to, dry_run)).await?;
        Ok(changed.iter().filter_map(|path| path.file_name()).map(PathBuf::from).collect())
    }

    /// Wayhold does not know a mod's format, so it only names the files.
    async fn mentions_left(self, from: Uuid, to: Uuid) -> Vec<String> {
        let mut warnings = Vec::new();
        if from == to {
            return warnings;
        }
        let folder = self.context.folder().clone();
        let Mentions { files, unsearched } = blocking(move || mentions::find(&folder, from)).await;
        if !files.is_empty() {
            warnings.push(format!("the old UUID is still in {}", listed(&files)));
        }
        if unsearched > 0 {
            warnings.push(format!("{unsearched} of the mods' files could not be searched for the old UUID"));
        }
        warnings
    }

    /// Removes a player **with their history** and every other trace that Wayhold keeps. This cannot be undone.
    pub async fn erase(self, player: Uuid, delivery: &Delivery) -> Result<Report> {
        let report = self.require_offline(player, delivery).await?;
        if !delivery.dry_run {
            self.context.storage.erase(player).await?;
            self.context.flush().await?;
        }
        let mut outcome = Outcome::new(Status::Removed, "erased, with their history");
        outcome.warnings.push("backups and exports still hold them; `import` passes over those".to_owned());
        Ok(Report { outcome, ..report })
    }

    /// The UUID whose inbox has the change `id` now, if a rekey has taken it along from `player`'s.
    pub(crate) async fn new_holder_of(self, player: Uuid, id: &str) -> Result<Option<Uuid>> {
        let storage = &self.context.storage;
        let mut holder = player;
        for _ in 0..MAX_REKEYS {
            match storage.rekeyed_to(holder).await? {
                Some(next) => holder = next,
                None => break,
            }
        }
        let has_moved = holder != player && storage.change_status(holder, id).await?.is_some();
        Ok(has_moved.then_some(holder))
    }

    /// Fails if a server has the player, or may have. Otherwise it gives the report to fill in.
    async fn require_offline(self, player: Uuid, delivery: &Delivery) -> Result<Report> {
        let report = Report::unchanged(self.context, player, delivery).await?;
        if let Some(server) = report.server {
            return Err(StorageError::Owned { player, server }.into());
        }
        self.context.refuse_stock_server(delivery).await?;
        Ok(report)
    }
}

fn listed(files: &[PathBuf]) -> String {
    const MAX_NAMED: usize = 20;
    let named: Vec<_> = files.iter().take(MAX_NAMED).map(|file| file.display().to_string()).collect();
    match files.len() - named.len() {
        0 => named.join(", "),
        more => format!("{} and {more} more files", named.join(", ")),
    }
}
