use std::time::Duration;

use super::completion::Completion;
use crate::{HandOverError, Teleport, TeleportError, TeleportOutcome};

/// A player's teleport that leads to another server, for whoever owns the storage to carry out.
#[derive(Debug)]
pub struct HandOverRequest {
    /// The server's name.
    pub server: String,
    /// The world there, if the teleport names one.
    pub world: Option<String>,
    /// To be applied there by [`Holder::enter_server`](crate::Holder::enter_server).
    pub teleport: Teleport,
    /// How long the player has to arrive.
    pub deadline: Duration,
    pub(crate) completion: Completion,
}

impl HandOverRequest {
    /// Ends the teleport: the other server has the player, or for this cause does not.
    pub fn end(self, result: Result<(), HandOverError>) {
        let outcome = match result {
            Ok(()) => TeleportOutcome::HandedOver(self.server),
            Err(cause) => TeleportOutcome::Failed(TeleportError::Server { server: self.server, cause }),
        };
        self.completion.end(outcome);
    }
}
