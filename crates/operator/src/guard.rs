//! Keeping clear of a stock server, which overwrites the files of those who are online.

use std::path::Path;

use wayhold_storage::os::{StockServer, stock_server};

use crate::{Delivery, Operator, OperatorError, Result};
use wayhold::folder::ServerFolder;

impl Operator {
    /// Fails if a stock server could overwrite what is about to be written, unless the operator has said otherwise.
    pub(crate) fn guard(&self, delivery: &Delivery) -> Result<()> {
        let Some(players) = self.players_path() else { return Ok(()) };
        delivery.guard_server(self.folder())?;
        // The files may be those of another server than this folder's.
        delivery.guard_players(players)
    }
}

impl Delivery {
    /// Fails if a stock server runs on `folder`, unless nothing is written or the operator has said to go ahead.
    pub(crate) fn guard_server(&self, folder: &ServerFolder) -> Result<()> {
        if self.assume_offline || self.dry_run {
            return Ok(());
        }
        match stock_server(folder.root()) {
            StockServer::NotFound => Ok(()),
            StockServer::Running { lock, .. } => Err(OperatorError::StockServer { lock, certain: true }),
            StockServer::CannotBeTested { lock } => Err(OperatorError::StockServer { lock, certain: false }),
        }
    }

    /// The same, for the server whose players' files are in `players`.
    pub(crate) fn guard_players(&self, players: &Path) -> Result<()> {
        self.guard_server(&ServerFolder::open(players)?)
    }
}
