//! The players' histories, as far as an audit needs them.

use std::collections::BTreeMap;

use anyhow::Result;
use wayhold::storage::{Origin, Revision, RevisionInfo, Summary};
use wayhold::{Storage, Uuid};
use wayhold_testbed::sample;

/// How many documents are in memory at once.
const REVISIONS_AT_ONCE: usize = 200;

/// One revision, and where the player stood in it, if that was asked for.
pub struct Step {
    pub info: RevisionInfo,
    pub position: Option<[f64; 3]>,
}

/// Every revision that a [`read`](Self::read) has found, even if storage has thinned it out since.
#[derive(Default)]
pub struct Histories(pub BTreeMap<Uuid, BTreeMap<Revision, Step>>);

impl Histories {
    /// Adds the revisions that are new, with the positions of those that are `wanted`.
    pub async fn read(&mut self, storage: &Storage, players: u64, wanted: fn(&RevisionInfo) -> bool) -> Result<()> {
        for player in (0..players).map(sample::uuid) {
            let steps = self.0.entry(player).or_default();
            let mut new = history_of(storage, player).await?;
            new.retain(|info| !steps.contains_key(&info.revision));
            let (to_load, others): (Vec<_>, _) =
                new.into_iter().partition(|info| info.origin != Origin::Refused && wanted(info));
            for info in others {
                steps.insert(info.revision, Step { info, position: None });
            }
            for infos in to_load.chunks(REVISIONS_AT_ONCE) {
                let numbers: Vec<_> = infos.iter().map(|info| info.revision).collect();
                for version in storage.revisions(player, &numbers).await? {
                    let position = version.document.and_then(|stored| Summary::of(&stored).position);
                    steps.insert(version.info.revision, Step { info: version.info, position });
                }
            }
        }
        Ok(())
    }
}

async fn history_of(storage: &Storage, player: Uuid) -> Result<Vec<RevisionInfo>> {
    let mut history = Vec::new();
    let mut after = None;
    loop {
        let page = storage.history(player, after, usize::MAX).await?;
        history.extend(page.items);
        after = page.next;
        if after.is_none() {
            return Ok(history);
        }
    }
}
