//! Saves everybody, and stops.

use std::time::Duration;

use tokio::time::{Instant, timeout_at};
use uuid::Uuid;
use wayhold_storage::StorageError;
use wayhold_world::Message;

use super::Universe;

/// The players whose last state was not confirmed at a shutdown. Each is stored as of their last confirmed save.
#[derive(Debug, Clone, thiserror::Error)]
#[error("not saved: {}{}", names(.players), .cause.as_ref().map(|cause| format!(" ({cause})")).unwrap_or_default())]
pub struct NotSaved {
    /// Their UUIDs and names.
    pub players: Vec<(Uuid, String)>,
    /// Why, for one of them, unless storage simply did not answer.
    pub cause: Option<StorageError>,
}

fn names(players: &[(Uuid, String)]) -> String {
    players.iter().map(|(uuid, name)| format!("{name} ({uuid})")).collect::<Vec<_>>().join(", ")
}

impl Universe {
    /// Disconnects and saves everybody, stops the worlds, and closes a storage that it opened, all within 30 seconds.
    pub async fn shutdown(&self) -> Result<(), NotSaved> {
        let reason = Message::translation("wayhold.disconnect.stopping", "The server is stopping.");
        self.shutdown_with(reason, Duration::from_secs(30)).await
    }

    /// As [`shutdown`](Self::shutdown), with what players are told and how long it may take.
    pub async fn shutdown_with(&self, reason: impl Into<Message>, within: Duration) -> Result<(), NotSaved> {
        self.wait_for(self.stop(reason.into(), within)).await
    }

    async fn stop(&self, reason: Message, within: Duration) -> Result<(), NotSaved> {
        let deadline = Instant::now() + within;
        {
            let _no_join_runs = self.0.worlds_in_use.write();
            self.0.stopping.cancel();
        }
        let roster = &self.0.roster;
        let mut leaving: Vec<_> = roster.uuids().into_iter().filter_map(|uuid| roster.evict(uuid, &reason)).collect();
        drop(self.0.worlds.stop(reason));
        // The user's loop may be the very one that waits for this, and the last saves must not wait for it.
        self.tick(self.now());

        self.0.tasks.close();
        let everybody_left = async {
            for (_, last_save) in &mut leaving {
                _ = last_save.ended().await;
            }
            self.0.tasks.wait().await;
        };
        _ = timeout_at(deadline, everybody_left).await;

        let mut not_saved = NotSaved { players: Vec::new(), cause: None };
        for (player, last_save) in leaving {
            // One who was still being loaded has not played, so there is nothing to lose.
            let Some(player) = player else { continue };
            match last_save.result() {
                Some(Ok(())) => continue,
                Some(Err(error)) => not_saved.cause = Some(error),
                None => {}
            }
            not_saved.players.push((player.uuid(), player.name().to_owned()));
        }
        if let Some(run) = &self.0.run {
            let closed = run.close(deadline.saturating_duration_since(Instant::now())).await;
            not_saved.cause = not_saved.cause.or(closed.err().and_then(|unsaved| unsaved.cause));
            if self.0.owns_storage {
                let closed = timeout_at(deadline, run.storage().close()).await;
                if let Err(error) = closed.unwrap_or_else(|_| Err(StorageError::unavailable("time ran out"))) {
                    tracing::warn!("storage did not close cleanly, and catches up when it is next opened: {error}");
                }
            }
        }
        if not_saved.players.is_empty() { Ok(()) } else { Err(not_saved) }
    }
}
