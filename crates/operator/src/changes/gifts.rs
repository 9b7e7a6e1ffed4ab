//! Turns the gift that an operator asks for into a [`Gift`], by finding out which item they mean.

use std::num::NonZeroU32;

use uuid::Uuid;
use wayhold::player::{Gift, InvalidItemId, ItemKind, MAX_ITEM_ID_BYTES, check_item_id};

use super::item_kinds;
use crate::assets::ItemInfo;
use crate::consent::Affected;
use crate::context::Context;
use crate::delivery::Delivery;
use crate::error::{InvalidRequest, Result};
use crate::foreign_servers::server_of_player;
use crate::items::{Items, Lookup};
use crate::report::Report;

/// What a gift asks consent for.
const MAY_BE_MISSPELT: &str = "give an item that may be misspelt";

/// A gift as an operator asks for it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct GiveRequest {
    /// The item's id, or its English name if the server has a table of items.
    pub item: String,
    /// How many.
    pub count: u32,
    /// The most to put into one slot. With no table, the default is 1 for equipment, and else 100.
    pub stack: Option<NonZeroU32>,
    /// That of a new one, and 0 if it does not wear. With this and no table, the id is taken as it is spelled.
    pub durability: Option<u32>,
    /// Gives the item although the table lacks it, as that of a mod which is loaded from somewhere else.
    pub unlisted: bool,
}

impl GiveRequest {
    /// The gift, and what the operator may not have meant.
    pub(super) async fn resolve(
        &self,
        context: &Context,
        player: Uuid,
        delivery: &Delivery,
    ) -> Result<(Gift, Vec<String>)> {
        if self.item.len() > MAX_ITEM_ID_BYTES {
            return Err(InvalidRequest::from(InvalidItemId::Length).into());
        }
        let mut warnings = Vec::new();
        let server = server_of_player(context, player).await?;
        let mut item = match Items::new(context).look_up(&self.item, server.as_deref()).await? {
            Lookup::Found(listed) => self.as_listed(listed, &mut warnings),
            Lookup::Absent(near) if !self.unlisted => {
                return Err(InvalidRequest::UnknownItem { item: self.item.clone(), near }.into());
            }
            Lookup::NoTable if self.item.contains(' ') => return Err(InvalidRequest::ItemNamesUnknown.into()),
            Lookup::Absent(_) | Lookup::NoTable => self.as_seen(context, player, delivery, &mut warnings).await?,
        };
        if let Some(stack_size) = self.stack {
            item.stack_size = stack_size.get();
        }
        Ok((Gift { item, count: self.count }, warnings))
    }

    fn as_listed(&self, listed: ItemInfo, warnings: &mut Vec<String>) -> ItemKind {
        if self.stack.is_some_and(|stack| stack.get() > listed.max_stack) {
            warnings.push(format!("the game stacks {} only up to {}", listed.id, listed.max_stack));
        }
        let max_durability = self.durability.map_or(listed.max_durability, f64::from);
        ItemKind { id: listed.id, max_durability, stack_size: listed.max_stack }
    }

    async fn as_seen(
        &self,
        context: &Context,
        player: Uuid,
        delivery: &Delivery,
        warnings: &mut Vec<String>,
    ) -> Result<ItemKind> {
        check_item_id(&self.item).map_err(InvalidRequest::from)?;
        if let Some(durability) = self.durability {
            return Ok(ItemKind::with_durability(&self.item, durability.into()));
        }
        if let Some(seen) = item_kinds::find(context, player, &self.item).await? {
            return Ok(seen);
        }
        let unseen = format!("no stored stack of {} was seen", self.item);
        let meant = if self.unlisted { None } else { item_kinds::nearly(context, player, &self.item).await? };
        let Some(meant) = meant else {
            warnings.push(format!("{unseen}: check its spelling, and name its durability if it has one"));
            return Ok(ItemKind::unseen(&self.item));
        };
        let doubt = format!("{unseen}; did you mean {meant}?");
        if !delivery.dry_run {
            let report = Report::unchanged(context, player, delivery).await?;
            delivery.consent.require(MAY_BE_MISSPELT, vec![Affected::of(&report, doubt.clone())])?;
        }
        warnings.push(doubt);
        Ok(ItemKind::unseen(&self.item))
    }
}
