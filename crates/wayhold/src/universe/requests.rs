//! What is sent to a player's task, and the turn that it gives to a trade.

use std::sync::Arc;

use tokio::sync::oneshot;
use wayhold_document::Document;
use wayhold_storage::{Session, StorageError};
use wayhold_world::{HandOverRequest, PlayerRef};

use super::Universe;
use super::writer::Saving;
use crate::online::Mark;

/// What the rest of the universe asks of a player's task.
pub(super) enum Request {
    Save(oneshot::Sender<Result<Saving, StorageError>>),
    /// The answer is `None` while the player cannot trade.
    BeginTrade(oneshot::Sender<Option<TradeTurn>>),
    /// The player's side of the trade and its commit, if it happened.
    EndTrade(Option<Box<(Document, Saving)>>),
    /// Boxed like the trade, since a channel sets room aside for 32 requests.
    HandOver(Box<HandOverRequest>),
}

/// While this exists, the player's task commits nothing, so no save can have one side of the trade alone.
pub(super) struct TradeTurn {
    universe: Universe,
    player: PlayerRef,
    pub session: Arc<Session>,
    pub marks: Vec<Mark>,
    /// The player's side of the trade and its commit, once that is sent.
    pub committed: Option<Box<(Document, Saving)>>,
}

impl TradeTurn {
    pub fn new(universe: Universe, player: PlayerRef, session: Arc<Session>, marks: Vec<Mark>) -> Self {
        Self { universe, player, session, marks, committed: None }
    }
}

impl Drop for TradeTurn {
    fn drop(&mut self) {
        self.universe.0.roster.send(&self.player, Request::EndTrade(self.committed.take()));
    }
}
