//! Bringing back an earlier state, of one player or of all.

use jiff::Timestamp;
use uuid::Uuid;
use wayhold_storage::StorageError;
use wayhold_world::Atlas;

use crate::{Delivery, Operator, OperatorError, Report, Result, When};
use wayhold::change::{Change, Outcome, Status};
use wayhold::player::Part;

impl Operator {
    /// Brings back all or part of an earlier state, as a new revision.
    pub async fn restore(&self, player: Uuid, at: When, part: Part, delivery: &Delivery) -> Result<Report> {
        // Only its number names a removal, so that a time that is a little off removes nobody.
        if matches!((at, &part), (When::Revision(_), Part::Everything))
            && self.version(player, at).await?.0.is_removal()
        {
            return self.submit(player, Change::Remove, delivery).await;
        }
        self.restore_among(player, at, part, delivery, &*self.atlas()?).await
    }

    async fn restore_among(
        &self,
        player: Uuid,
        at: When,
        part: Part,
        how: &Delivery,
        atlas: &dyn Atlas,
    ) -> Result<Report> {
        let then = self.state_at(player, at).await?;
        let blank = self.blank_report(player, how).await?;
        let now = match self.storage.load(player).await {
            Err(StorageError::Damaged { .. }) => None,
            loaded => loaded?.filter(|now| now.notices.is_empty()),
        };
        if blank.server.is_none()
            && how.based_on.is_none()
            && now.is_some_and(|now| now.bytes == then.document.to_json())
        {
            return Ok(blank);
        }
        self.deliver(player, Change::restore(part, then.document, then.revision), how, atlas).await
    }

    /// Rolls everybody back to `time`, those removed since included. Whoever has no state by then is left as they are.
    pub async fn restore_all(
        &self,
        time: Timestamp,
        part: Part,
        delivery: &Delivery,
        progress: impl Fn(),
    ) -> Result<Vec<Report>> {
        self.guard(delivery)?;
        let (how, atlas) = (&Delivery { assume_offline: true, ..delivery.clone() }, &*self.atlas()?);
        let mut players: Vec<_> = self.list().await?.iter().map(|entry| entry.uuid).collect();
        if self.source.only.is_none() && part == Part::Everything {
            players.extend(self.storage.removed().await?);
        }
        let part = &part;
        let restore = |player| async move {
            match self.restore_among(player, When::Time(time), part.clone(), how, atlas).await {
                Err(OperatorError::NoSuchState { cause, .. }) => {
                    let mut outcome = Outcome::new(Status::Unchanged, format!("no state at that time: {cause}"));
                    outcome.warnings.push("left as they are".to_owned());
                    Ok(Report { outcome, ..self.blank_report(player, how).await? })
                }
                other => other,
            }
        };
        self.for_each(players, delivery, progress, restore).await
    }
}
