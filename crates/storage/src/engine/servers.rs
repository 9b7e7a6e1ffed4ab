//! The servers that share a storage, and whether one of them still has a player.

use std::time::Duration;

use bytes::Bytes;
use uuid::Uuid;

use super::Storage;
use super::load::Opened;
use crate::backend::{Filter, RunRow};
use crate::format::HeadState;
use crate::{Result, RunId, StorageError};

/// One run of a server, as the others see it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Server {
    /// Which run.
    pub run: RunId,
    /// Its name. After a crash, a dead run and its successor share one for a while.
    pub name: String,
    /// What it says about itself.
    pub info: Bytes,
    /// The time since its last heartbeat.
    pub silent_for: Duration,
    /// Whether that is within its lease.
    pub alive: bool,
}

impl Storage {
    /// The servers that share this storage, by name, and the most recently heard first among equals.
    pub async fn servers(&self) -> Result<Vec<Server>> {
        let mut runs = self.runs().await?;
        runs.sort_by(|left, right| (&left.name, left.silent_for).cmp(&(&right.name, right.silent_for)));
        let server = |RunRow { id, name, info, lease, silent_for, .. }| Server {
            run: id,
            name,
            info,
            silent_for,
            alive: silent_for <= lease,
        };
        Ok(runs.into_iter().map(server).collect())
    }

    /// Whether a server of this name is running. One that has just crashed looks the same until its next heartbeat is
    /// overdue, so the answer can take a third of a lease.
    pub async fn is_running(&self, name: &str) -> Result<bool> {
        let mut before: Vec<RunRow> = Vec::new();
        loop {
            let mut runs = self.runs().await?;
            runs.retain(|run| run.name == name && run.silent_for <= run.lease / 3);
            let was_heard = |run: &RunRow| before.iter().any(|was| was.id == run.id && was.silent_for > run.silent_for);
            if runs.is_empty() || runs.iter().any(was_heard) {
                return Ok(!runs.is_empty());
            }
            tokio::time::sleep(runs[0].lease / 50).await;
            before = runs;
        }
    }

    /// The players that a run has, in UUID order.
    pub async fn players_of(&self, run: RunId) -> Result<Vec<Uuid>> {
        self.known(Filter::OwnedBy(run)).await
    }

    pub(crate) async fn runs(&self) -> Result<Vec<RunRow>> {
        let mut runs = self.answered(self.0.backend.runs()).await?;
        let ahead = self.0.database_clock.lock().ahead(&runs);
        if self.check_writable().is_ok() {
            // A heartbeat on its behalf dates its last one now. That takes nothing from a living run, and lets the lease
            // of a dead one begin to run out.
            for run in ahead {
                self.answered(self.0.backend.renew_run(run.id, &run.info)).await?;
            }
        }
        self.0.database_clock.lock().correct(&mut runs);
        Ok(runs)
    }

    /// The name of the server that has the player. An owner whose lease has run out is declared dead first: it can then
    /// never renew, so `None` stays true however late the write that relies on it arrives.
    pub(crate) async fn living_owner(&self, head: &HeadState) -> Result<Option<String>> {
        let Some(owner) = head.owner else { return Ok(None) };
        let find = |runs: Vec<RunRow>| runs.into_iter().find(|run| run.id == owner);
        let mut run = find(self.runs().await?);
        if let Some(silent) = run.as_ref().filter(|run| run.silent_for > run.lease) {
            self.end_silent_run(silent).await?;
            run = find(self.runs().await?);
        }
        Ok(run.map(|run| run.name))
    }

    /// Opens a player whom no server has or is about to have, for a write that takes no lease.
    pub(super) async fn open_unowned(&self, player: Uuid) -> Result<Opened> {
        self.check_writable()?;
        let mut opened = self.open_player(player).await?;
        self.require_unowned(&mut opened.held.head).await?;
        Ok(opened)
    }

    /// Fails if a server has the player or is about to. Otherwise it takes any dead owner out of `head`.
    pub(super) async fn require_unowned(&self, head: &mut HeadState) -> Result<()> {
        let travelling = head.transfer.as_ref().filter(|transfer| transfer.expires > self.database_now());
        if let Some(server) = self.living_owner(head).await?.or(travelling.map(|transfer| transfer.target.clone())) {
            return Err(StorageError::Owned { player: head.player, server });
        }
        head.release();
        Ok(())
    }
}
