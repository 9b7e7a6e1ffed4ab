//! Keeps an order of the players for as long as somebody pages through it.
//!
//! Each save moves a player in the order of last saves. Pages that were each cut from the newest order would list some
//! players twice and others never.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::player_index::IndexSnapshot;

/// An order is dropped when it has not been used for this long, or to keep within the two limits below. The next page is
/// then cut from the newest order.
const KEPT_FOR: Duration = Duration::from_mins(15);
const MAX_ORDERS: usize = 256;
/// Of all kept indexes together, at about 150 bytes each. The one that was last used stays, however large it is.
const MAX_ROWS: usize = 500_000;

/// Where a page ends. As text it is the player's UUID, and then maybe `_` and the order's id.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub(super) struct Cursor {
    pub player: Uuid,
    pub order: Option<u64>,
}

impl From<Uuid> for Cursor {
    fn from(player: Uuid) -> Self {
        Self { player, order: None }
    }
}

impl From<Cursor> for String {
    fn from(Cursor { player, order }: Cursor) -> Self {
        match order {
            Some(order) => format!("{player}_{order:016x}"),
            None => player.to_string(),
        }
    }
}

impl TryFrom<String> for Cursor {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        const COMPLAINT: &str = "expected the `next` of the page before";
        let (player, order) = match text.split_once('_') {
            Some((player, order)) => (player, Some(u64::from_str_radix(order, 16).map_err(|_| COMPLAINT)?)),
            None => (text.as_str(), None),
        };
        Ok(Self { player: player.parse().map_err(|_| COMPLAINT)?, order })
    }
}

struct Kept {
    order: u64,
    index: Arc<IndexSnapshot>,
    used: Instant,
}

/// The indexes that pages have been cut from, with the one that was last used at the end.
#[derive(Default)]
pub(super) struct PagedOrders(Mutex<Vec<Kept>>);

impl PagedOrders {
    /// The index that has the order with this id.
    pub fn find(&self, order: u64) -> Option<Arc<IndexSnapshot>> {
        let index = self.0.lock().iter().find(|kept| kept.order == order)?.index.clone();
        self.keep(order, index.clone());
        Some(index)
    }

    pub fn keep(&self, order: u64, index: Arc<IndexSnapshot>) {
        let mut all = self.0.lock();
        all.retain(|kept| kept.order != order && kept.used.elapsed() < KEPT_FOR);
        all.push(Kept { order, index, used: Instant::now() });
        let rows = |all: &[Kept]| all.iter().map(|kept| kept.index.len()).sum::<usize>();
        while all.len() > MAX_ORDERS || (all.len() > 1 && rows(&all) > MAX_ROWS) {
            all.remove(0);
        }
    }
}
