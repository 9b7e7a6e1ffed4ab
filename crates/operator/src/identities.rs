//! Moving a player to another UUID, and erasing them.

use uuid::Uuid;
use wayhold::change::{Outcome, Status};
use wayhold::player::set_identity;
use wayhold_storage::StorageError;

use crate::context::Context;
use crate::delivery::Delivery;
use crate::error::{InvalidRequest, Result};
use crate::players::Players;
use crate::report::Report;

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
        if !delivery.dry_run {
            let rewrite = |mut document| {
                set_identity(&mut document, to, Some(player));
                document
            };
            report.revision = Some(context.storage.rekey(player, to, &context.author, rewrite).await?);
        }
        Ok(Report { uuid: to, file: context.file_of(to), ..report })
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
