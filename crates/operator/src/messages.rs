//! Reaching a player's client: a line of chat, or the end of their connection.

use uuid::Uuid;
use wayhold::change::{Change, Outcome, Status};

use crate::changes::Sender;
use crate::context::Context;
use crate::delivery::Delivery;
use crate::error::{InvalidRequest, Result};
use crate::report::Report;

/// The longest message or reason, in bytes. More would not fit a chat window.
pub const MAX_MESSAGE_BYTES: usize = 1024;

const DEFAULT_KICK_REASON: &str = "An operator disconnected you.";

/// Messages to players who are online, on any server. [`Operator::messages`](crate::Operator::messages) gives it.
///
/// They travel as changes do, and are refused if the player is offline.
#[derive(Clone, Copy)]
pub struct Messages<'a> {
    context: &'a Context,
}

impl<'a> Messages<'a> {
    pub(crate) fn new(context: &'a Context) -> Self {
        Self { context }
    }

    /// Shows a player a line of chat.
    pub async fn tell(self, player: Uuid, text: &str, delivery: &Delivery) -> Result<Report> {
        self.send(player, Change::Tell { text: checked(text)? }, "would be told", delivery).await
    }

    /// Disconnects a player, and tells them why. They can join again at once.
    pub async fn kick(self, player: Uuid, reason: Option<&str>, delivery: &Delivery) -> Result<Report> {
        let reason = checked(reason.unwrap_or(DEFAULT_KICK_REASON))?;
        self.send(player, Change::Kick { reason }, "would be disconnected", delivery).await
    }

    async fn send(self, player: Uuid, change: Change, forecast: &str, delivery: &Delivery) -> Result<Report> {
        let mut report = Sender::new(self.context, delivery)?.send(player, change).await?;
        // A dry run goes by the last save, which has no client to reach.
        if delivery.dry_run && !report.repeated && report.server.is_some() {
            report.outcome = Outcome::new(Status::Changed, forecast);
        }
        Ok(report)
    }
}

/// A text that a player can be shown.
pub(crate) fn checked(text: &str) -> Result<String, InvalidRequest> {
    if text.trim().is_empty() || text.len() > MAX_MESSAGE_BYTES {
        return Err(InvalidRequest::MessageLength);
    }
    Ok(text.to_owned())
}
