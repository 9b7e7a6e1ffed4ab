//! Moving players into and out of the storage.

mod export;
mod import;
mod migrate;

use std::path::Path;

use uuid::Uuid;
use wayhold_storage::Location;

pub use self::export::Exported;
pub use self::import::{ImportRequest, Imported};
pub use self::migrate::Migrated;
use crate::context::Context;
use crate::delivery::Delivery;
use crate::error::Result;

/// Imports, exports and migrations. [`Operator::transfers`](crate::Operator::transfers) gives it.
#[derive(Clone, Copy)]
pub struct Transfers<'a> {
    context: &'a Context,
}

impl<'a> Transfers<'a> {
    pub(crate) fn new(context: &'a Context) -> Self {
        Self { context }
    }

    /// Takes each version into history by its date. Running it again changes nothing, so it can be interrupted.
    ///
    /// A version that is newer than a stored player replaces their state, which needs the delivery's
    /// [`Consent`](crate::Consent). Where one player's file was opened, it takes only that player's.
    pub async fn import(self, request: &ImportRequest, delivery: &Delivery, progress: impl Fn()) -> Result<Imported> {
        import::import(self.context, request, delivery, progress).await
    }

    /// Writes `folder/{uuid}.json` in the game's format for each of `players`, or for everybody if there are none.
    ///
    /// A different file that is already there becomes the `.bak`. With a `server`, each has their place and beds on it.
    pub async fn export(
        self,
        folder: &Path,
        players: &[Uuid],
        server: Option<&str>,
        delivery: &Delivery,
        progress: impl Fn() + Send + Sync + 'static,
    ) -> Result<Exported> {
        export::export(self.context, folder, players, server, delivery, progress).await
    }

    /// Copies every player with their history to `to`, which it sets up, and verifies the copy. It can resume.
    ///
    /// `progress` is told how many players are done.
    pub async fn migrate(self, to: Location, delivery: &Delivery, progress: impl Fn(usize)) -> Result<Migrated> {
        migrate::migrate(self.context, to, delivery, progress).await
    }
}
