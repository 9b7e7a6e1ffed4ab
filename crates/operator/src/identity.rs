//! What changes a player's history too, and so needs them offline: a new identity, and being forgotten.

use uuid::Uuid;
use wayhold_storage::StorageError;

use crate::{Delivery, Operator, OperatorError, Report, Result};
use wayhold::change::{Outcome, Status};
use wayhold::player::set_identity;

impl Operator {
    /// Moves a player and their history to the UUID `to`. Whoever was stored there stays in that history, pinned.
    pub async fn rekey(&self, player: Uuid, to: Uuid, delivery: &Delivery) -> Result<Report> {
        if self.source.lone_file.is_some() {
            return Err(OperatorError::Invalid("a file's name is its identity: name it {uuid}.json first".to_owned()));
        }
        let mut report = self.offline_report(player, delivery).await?;
        self.state(player, None).await?;
        let replaced = self.storage.head(to).await?.filter(|_| to != player).map(|head| head.revision.0);
        report.outcome = Outcome::new(Status::Changed, format!("moved from {player} to {to}"));
        let warning =
            |revision| format!("this replaces the player at {to}, who stays in history as revision {revision}");
        report.outcome.warnings.extend(replaced.map(warning));
        if !delivery.dry_run {
            let rewrite = |mut document| {
                set_identity(&mut document, to, Some(player));
                document
            };
            report.revision = Some(self.storage.rekey(player, to, &self.author, rewrite).await?.0);
        }
        Ok(Report { uuid: to, file: self.file_of(to), ..report })
    }

    /// Removes a player **with their history** and every other trace that Wayhold keeps. This cannot be undone.
    pub async fn erase(&self, player: Uuid, delivery: &Delivery) -> Result<Report> {
        let report = self.offline_report(player, delivery).await?;
        if !delivery.dry_run {
            self.storage.erase(player).await?;
            self.write_back().await?;
        }
        let mut outcome = Outcome::new(Status::Removed, "erased, with their history");
        outcome.warnings.push("backups and exports still hold them; `import` passes over those".to_owned());
        Ok(Report { outcome, ..report })
    }

    async fn offline_report(&self, player: Uuid, delivery: &Delivery) -> Result<Report> {
        let report = self.blank_report(player, delivery).await?;
        match report.server {
            Some(server) => Err(StorageError::Owned { player, server }.into()),
            None => self.guard(delivery).map(|()| report),
        }
    }
}
