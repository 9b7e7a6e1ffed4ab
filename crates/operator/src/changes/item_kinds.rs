//! Wayhold has no item table, so it learns of an item from the stacks that players own.

use std::io;
use std::path::Path;

use futures_util::stream::{self, StreamExt, TryStreamExt};
use uuid::Uuid;
use wayhold::blocking;
use wayhold::player::{ItemKind, Search};
use wayhold_storage::files::entries_of;

use crate::context::{Context, PARALLEL_PLAYERS};
use crate::error::{OperatorError, Result};
use crate::files::player_named_by;
use crate::players::Players;

/// How many players' stacks are looked at for an item, so that a gift takes no longer among very many.
const SAMPLED_PLAYERS: usize = 500;

/// Looks for a stack of the item `id`: at `recipient` first, then at a sample, and for equipment at everybody.
pub(super) async fn find(context: &Context, recipient: Uuid, id: &str) -> Result<Option<ItemKind>> {
    if let Some(kind) = owned_by(context, recipient, id).await {
        return Ok(Some(kind));
    }

    let sample = sample_players(context).await?;
    let is_everybody = sample.len() < SAMPLED_PLAYERS;
    let mut kinds = stream::iter(sample).map(|player| owned_by(context, player, id)).buffered(PARALLEL_PLAYERS);
    while let Some(kind) = kinds.next().await {
        if kind.is_some() {
            return Ok(kind);
        }
    }
    if is_everybody || !ItemKind::is_equipment(id) {
        return Ok(None);
    }

    let id = id.to_owned();
    let mut kinds = context.scan(move |_, loaded| ItemKind::seen_in(&loaded.ok()?.document, &id));
    Ok(kinds.try_next().await?)
}

/// A player who cannot be read counts as owning none, so that they stop nobody else's gift.
async fn owned_by(context: &Context, player: Uuid, id: &str) -> Option<ItemKind> {
    let loaded = context.storage.load(player).await.ok().flatten()?;
    ItemKind::seen_in(&loaded.document, id)
}

async fn sample_players(context: &Context) -> Result<Vec<Uuid>> {
    // Storage lists players in order, which for a folder means listing all of it. Any order will do here.
    if let Some(folder) = context.players_folder()
        && context.only_player().is_none()
    {
        let path = folder.to_owned();
        return blocking(move || sample_folder(&path)).await.map_err(OperatorError::io(folder));
    }
    let page = Players::new(context).page(None, SAMPLED_PLAYERS, &Search::default()).await?;
    Ok(page.players.iter().map(|entry| entry.uuid).collect())
}

fn sample_folder(folder: &Path) -> io::Result<Vec<Uuid>> {
    let mut players = Vec::new();
    for file in entries_of(folder)? {
        if let Some(player) = player_named_by(&file?) {
            players.push(player);
        }
        if players.len() == SAMPLED_PLAYERS {
            break;
        }
    }
    Ok(players)
}
