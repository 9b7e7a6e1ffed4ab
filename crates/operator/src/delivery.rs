//! How a change is sent.

use std::time::Duration;

use wayhold::folder::ServerFolder;
use wayhold_storage::Revision;
use wayhold_storage::stock_server::{self, StockServer};

use crate::consent::Consent;
use crate::error::{OperatorError, Result};

/// How a change is sent.
#[derive(Debug, Clone)]
pub struct Delivery {
    /// A player gets the change with this id once, however often it is sent. The default is a random one.
    pub id: Option<String>,
    /// The revision that the caller looked at. If the player has been saved since, or another change is about to be
    /// applied, the outcome is a conflict. A change that was accepted, and waits, is not checked again.
    pub based_on: Option<Revision>,
    /// Works out what would change, from the last save, and changes nothing.
    pub dry_run: bool,
    /// The operator's word that the player is not on a stock server that runs on this folder.
    pub assume_offline: bool,
    /// Whether a restore may take items away, and an import replace a player's present state.
    pub consent: Consent,
    /// How long to wait for the server that has the player, before the answer is "queued". The default is 15 seconds.
    pub timeout: Duration,
    /// With this reason, disconnects a player whose change cannot be done while they play, and waits for the change.
    pub kick: Option<String>,
}

impl Default for Delivery {
    fn default() -> Self {
        // The timeout outlasts a dead server's lease, after which the caller applies the change itself.
        Self {
            id: None,
            based_on: None,
            dry_run: false,
            assume_offline: false,
            consent: Consent::NotGiven,
            timeout: Duration::from_secs(15),
            kick: None,
        }
    }
}

impl Delivery {
    /// A reason for [`kick`](Self::kick), where the operator gives none.
    pub const KICK_REASON: &str = "An operator is changing your player. You can join again in a moment.";

    /// Fails if a stock server runs on `folder`, unless nothing is written or the operator has said to go ahead.
    ///
    /// A stock server takes no leases and tells nobody who is online. It saves from memory, over whatever is in a file.
    pub(crate) fn refuse_stock_server(&self, folder: &ServerFolder) -> Result<()> {
        if self.assume_offline || self.dry_run {
            return Ok(());
        }
        match stock_server::detect(folder.root()) {
            StockServer::NotFound => Ok(()),
            StockServer::Running { lock, .. } => Err(OperatorError::StockServer { lock, certain: true }),
            StockServer::CannotBeTested { lock } => Err(OperatorError::StockServer { lock, certain: false }),
        }
    }
}
