//! Giving items. Wayhold has no item table, so it learns of an item from the stacks that players own.

use std::io;
use std::num::NonZeroU32;

use futures_util::stream::{self, StreamExt, TryStreamExt};
use uuid::Uuid;
use wayhold_storage::{Loaded, StorageError};

use crate::backups::{entries_of, named_by_the_game};
use crate::{Delivery, Operator, OperatorError, PARALLEL_PLAYERS, Report, Result, blocking};
use wayhold::change::Change;
use wayhold::player::{Gift, ItemKind};

/// How many players' stacks are looked at for an item, so that a gift takes no longer among very many.
const SAMPLED_PLAYERS: usize = 500;

/// A gift as an operator asks for it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Present {
    /// The item's id.
    pub item: String,
    /// How many.
    pub count: u32,
    /// The most to put into one slot. The default is 1 for equipment, and else 100.
    pub stack: Option<NonZeroU32>,
    /// That of a new one, and 0 if it does not wear. With this, the id is taken as it is spelled.
    pub durability: Option<u32>,
}

impl Operator {
    /// Gives all of `present` at once, or leaves it waiting for room.
    ///
    /// Unless it names a durability, that and the id's spelling are copied from a stored stack: the player's own, or
    /// one of 500 others'. For equipment, which would otherwise never wear, it goes on to search everybody.
    pub async fn give(&self, player: Uuid, present: &Present, delivery: &Delivery) -> Result<Report> {
        let known = match present.durability {
            Some(durability) => Some(ItemKind::with_durability(&present.item, durability.into())),
            None => self.item_kind(player, &present.item).await?,
        };
        let is_unseen = known.is_none();
        let mut item = known.unwrap_or_else(|| ItemKind::unseen(&present.item));
        item.stack_size = present.stack.map_or(item.stack_size, NonZeroU32::get);
        let mut report = self.submit(player, Change::Give(Gift { item, count: present.count }), delivery).await?;
        if is_unseen && !report.repeated && !report.outcome.status.is_failure() {
            let advice = "check its spelling, and name its durability if it has one";
            report.outcome.warnings.push(format!("no stored stack of {} was seen: {advice}", present.item));
        }
        Ok(report)
    }

    async fn item_kind(&self, player: Uuid, id: &str) -> Result<Option<ItemKind>> {
        let wanted = id.to_owned();
        // A player who cannot be read stops nobody else's gift.
        let seen_in = move |loaded: Result<Loaded, StorageError>| ItemKind::seen_in(&loaded.ok()?.document, &wanted);
        let look_at = |player| {
            let seen_in = &seen_in;
            async move { self.storage.load(player).await.transpose().and_then(seen_in) }
        };
        if let Some(kind) = look_at(player).await {
            return Ok(Some(kind));
        }
        let sample = self.some_players().await?;
        let is_everybody = sample.len() < SAMPLED_PLAYERS;
        let mut kinds = stream::iter(sample).map(look_at).buffered(PARALLEL_PLAYERS);
        while let Some(kind) = kinds.next().await {
            if kind.is_some() {
                return Ok(kind);
            }
        }
        drop(kinds);
        match is_everybody || !ItemKind::is_equipment(id) {
            true => Ok(None),
            false => Ok(self.sweep(move |_, loaded| seen_in(loaded)).try_next().await?),
        }
    }

    /// In no order, since putting a folder in order means reading all of it.
    async fn some_players(&self) -> Result<Vec<Uuid>> {
        let Some(folder) = self.players_path().filter(|_| self.source.only.is_none()) else {
            return Ok(self.page(None, SAMPLED_PLAYERS, "").await?.players.iter().map(|entry| entry.uuid).collect());
        };
        let path = folder.to_owned();
        let list = move || -> io::Result<_> {
            let players = entries_of(&path)?.filter_map(|file| file.map(|file| named_by_the_game(&file)).transpose());
            players.take(SAMPLED_PLAYERS).collect()
        };
        blocking(list).await.map_err(OperatorError::io(folder))
    }
}
