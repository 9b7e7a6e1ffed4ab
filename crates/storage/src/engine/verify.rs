//! Looking for damage in the database and in history.

use uuid::Uuid;

use super::Storage;
use crate::backend::Filter;
use crate::{Result, Revision, RevisionInfo};

/// Reading a whole database takes far longer than a call for one player.
const SLOWER_THAN_OTHER_CALLS: u32 = 360;

/// What [`Storage::verify_history`] found.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Verified {
    /// How many revisions were read.
    pub revisions: usize,
    /// Those that fail their checksum, or rest on one that does, in ascending order.
    pub damaged: Vec<Revision>,
}

impl Storage {
    /// Everybody who may have a history, in UUID order: the stored, the removed, and those who were only imported.
    pub async fn everybody(&self) -> Result<Vec<Uuid>> {
        self.known(Filter::All).await
    }

    /// Reads each of the player's revisions, and compares it with its checksum.
    pub async fn verify_history(&self, player: Uuid) -> Result<Verified> {
        let mut history = self.timeline(player, Revision::NONE).await?;
        history.sort_unstable_by_key(|info| info.revision);
        let mut verified = Verified::default();
        for batch in RevisionInfo::batches(&history) {
            let numbers: Vec<_> = batch.iter().map(|info| info.revision).collect();
            // One that has been thinned out meanwhile is left out of the answer.
            for (info, text) in self.texts(player, &numbers).await? {
                verified.revisions += 1;
                if text.is_none() && !info.is_removal() {
                    verified.damaged.push(info.revision);
                }
            }
        }
        Ok(verified)
    }

    /// What is wrong with the database's own file, if it has one: what reads have met so far, or with `thorough`
    /// whatever a read of all of it finds.
    pub async fn database_damage(&self, thorough: bool) -> Result<Option<String>> {
        let limit = self.options().timeout.saturating_mul(SLOWER_THAN_OTHER_CALLS);
        Self::answered_within(limit, self.0.backend.damage(thorough)).await
    }

    /// On Disk, sets a damaged database aside, and goes on with the players' files and what can be read of it.
    pub async fn salvage(&self) -> Result<()> {
        self.check_writable()?;
        let limit = self.options().timeout.saturating_mul(SLOWER_THAN_OTHER_CALLS);
        Self::answered_within(limit, self.0.backend.salvage()).await
    }
}
