//! Copying players and their history to another storage.

use serde::Serialize;
use uuid::Uuid;
use wayhold::folder::ServerFolder;
use wayhold_storage::{Location, Options, Storage};

use crate::context::Context;
use crate::delivery::Delivery;
use crate::error::{InvalidRequest, Result};
use crate::files::{is_same_path, resolve_location};
use crate::report::Failure;

/// What a migration copied.
#[derive(Debug, Clone, Serialize)]
pub struct Migrated {
    /// The target, without its password.
    pub to: String,
    /// How many players the target is verified to have, with their history.
    pub players: usize,
    /// How many revisions this run copied.
    pub revisions: usize,
    /// Players of whom the target has a newer state. It stays current, and this storage's went into history.
    pub newer_in_target: Vec<Uuid>,
    /// Players who were not copied, or whose copy does not match.
    pub failed: Vec<Failure>,
}

pub(super) async fn migrate(
    context: &Context,
    to: Location,
    delivery: &Delivery,
    progress: impl Fn(usize),
) -> Result<Migrated> {
    let to = resolve_location(to)?;
    if context.location().is_some_and(|own| is_same_location(own, &to)) {
        return Err(InvalidRequest::MigrationToItself(to.to_string()).into());
    }
    if let Location::Disk(players) = &to {
        delivery.refuse_stock_server(&ServerFolder::open(players)?)?;
    }
    let target = Storage::open(&to, Options::default()).await?;
    let migration = context.storage.migrate(&target, |so_far| progress(so_far.done)).await?;
    target.close().await?;
    Ok(Migrated {
        to: to.to_string(),
        players: migration.players,
        revisions: migration.revisions,
        newer_in_target: migration.newer_in_target,
        failed: migration.failed.into_iter().map(|(player, error)| Failure::of(player, error)).collect(),
    })
}

fn is_same_location(first: &Location, second: &Location) -> bool {
    match (first, second) {
        (Location::Disk(first), Location::Disk(second)) => is_same_path(first, second),
        (Location::Sqlite(first), Location::Sqlite(second)) => is_same_path(first, second),
        _ => first == second,
    }
}
