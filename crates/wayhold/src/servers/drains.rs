//! Which servers keep newcomers out.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use wayhold_storage::{Run, RunId, Storage, StorageError};
use wayhold_world::Message;

use crate::commands::texts;
use crate::records;

const RECORD: &str = "drains";

/// The runs that are drained. A server that restarts has a new run, and so takes players again.
#[doc(hidden)]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Drains(BTreeSet<String>);

impl Drains {
    /// Asks `storage`.
    pub async fn read(storage: &Storage) -> Result<Self, StorageError> {
        records::read(storage, RECORD).await
    }

    /// Whether this run is drained.
    pub fn contains(&self, run: RunId) -> bool {
        self.0.contains(&run.to_string())
    }

    /// Starts or lifts the drain of a run. Runs that storage no longer lists are forgotten.
    pub async fn set(storage: &Storage, run: RunId, is_drained: bool) -> Result<(), StorageError> {
        let listed: BTreeSet<_> = storage.servers().await?.iter().map(|server| server.run.to_string()).collect();
        let change = |Self(drained): &mut Self| {
            drained.retain(|run| listed.contains(run));
            if is_drained {
                drained.insert(run.to_string());
            } else {
                drained.remove(&run.to_string());
            }
        };
        records::update(storage, RECORD, change).await
    }
}

/// The check before a join. It fails with [`StorageError::Drained`] while an operator keeps newcomers out of `run`.
pub async fn refuse_if_drained(run: &Run) -> Result<(), StorageError> {
    if Drains::read(run.storage()).await?.contains(run.id()) {
        return Err(StorageError::Drained { server: run.name().to_owned() });
    }
    Ok(())
}

/// What to tell a player whom [`refuse_if_drained`] has refused.
pub fn drained_notice() -> Message {
    texts::DRAINED.into()
}
