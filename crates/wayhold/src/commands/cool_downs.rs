//! When players can next teleport by their own command. Neither logging out nor changing server clears that.

use std::collections::BTreeMap;
use std::time::Duration;

use uuid::Uuid;
use wayhold_storage::StorageError;

use super::CommandHost;
use super::shared_state::{Moment, SharedState};

/// They are all stored as one value. With one more, the cool-down that is nearest its end is forgiven.
const MAX_COOL_DOWNS: usize = 10_000;

/// When each one ends.
pub(super) struct CoolDowns(SharedState<BTreeMap<Uuid, Moment>>);

impl CoolDowns {
    pub fn new() -> Self {
        Self(SharedState::new("cool-downs"))
    }

    pub async fn remaining(&self, host: &dyn CommandHost, player: Uuid) -> Result<Duration, StorageError> {
        self.0.update(host, |ends, now| ends.get(&player).map_or(Duration::ZERO, |end| now.until(*end))).await
    }

    pub async fn start(&self, host: &dyn CommandHost, player: Uuid, length: Duration) -> Result<(), StorageError> {
        let start = |ends: &mut BTreeMap<Uuid, Moment>, now: Moment| {
            ends.retain(|_, end| *end > now);
            if ends.len() >= MAX_COOL_DOWNS
                && let Some((&nearest, _)) = ends.iter().min_by_key(|(_, end)| **end)
            {
                ends.remove(&nearest);
            }
            ends.insert(player, now.after(length));
        };
        self.0.update(host, start).await
    }
}
