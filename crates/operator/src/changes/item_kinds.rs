//! Where nothing lists the items that a server has, Wayhold learns of them from the stacks that players own.

use std::collections::BTreeSet;
use std::io;
use std::path::Path;

use futures_util::stream::{self, StreamExt, TryStreamExt};
use uuid::Uuid;
use wayhold::blocking;
use wayhold::player::{Inventory, ItemKind, Search};
use wayhold_storage::files::entries_of;

use crate::context::{Context, PARALLEL_PLAYERS};
use crate::error::{OperatorError, Result};
use crate::files::player_named_by;
use crate::players::Players;

/// How many players' stacks are looked at for an item, so that a gift takes no longer among very many.
const SAMPLED_PLAYERS: usize = 500;

/// How many letters may be added, dropped, changed or swapped in an id that still counts as a near miss.
const MAX_SLIPS: usize = 2;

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

/// The id that `id` is most likely a slip for, among those that `recipient` and a sample of the others own.
pub(super) async fn nearly(context: &Context, recipient: Uuid, id: &str) -> Result<Option<String>> {
    let mut known = BTreeSet::new();
    let players = [recipient].into_iter().chain(sample_players(context).await?);
    let mut loads = stream::iter(players).map(|player| context.storage.load(player)).buffered(PARALLEL_PLAYERS);
    while let Some(loaded) = loads.next().await {
        if let Ok(Some(loaded)) = loaded {
            known.extend(Inventory::of(&loaded.document).totals().into_keys().map(str::to_owned));
        }
    }
    // `Plant_Cactus_2` is another item than `Plant_Cactus_1`, and no slip for it.
    let letters = |id: &str| id.to_lowercase().replace(|letter: char| letter.is_ascii_digit(), "");
    let typed = letters(id);
    let slips = known.into_iter().map(|known| (strsim::damerau_levenshtein(&typed, &letters(&known)), known));
    Ok(slips.filter(|(count, _)| (1..=MAX_SLIPS).contains(count)).min().map(|(_, known)| known))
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
