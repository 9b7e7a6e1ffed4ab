//! A sample server, its operator, and gifts to count.

use tempfile::TempDir;
use wayhold::change::Change;
use wayhold::player::{Gift, Inventory, ItemKind};
use wayhold::testing::join;
use wayhold::{PlayerRef, Universe};
use wayhold_operator::{Consent, Delivery, OpenMode, Operator, Report};
use wayhold_testbed::sample;

pub async fn operator(server: &TempDir) -> Operator {
    Operator::open(server.path(), None, OpenMode::Write).await.unwrap()
}

pub async fn host(server: &TempDir) -> Universe {
    Universe::builder().folder(server.path()).open().await.unwrap()
}

pub async fn online(universe: &Universe, index: u64) -> PlayerRef {
    join(universe, sample::uuid(index), &sample::name(index)).await.unwrap().0
}

pub fn gems(count: u32) -> Change {
    Change::Give(Gift { item: ItemKind::unseen("Gem"), count })
}

/// On a task of its own, as an HTTP handler would be.
pub async fn send(operator: &Operator, index: u64, change: Change, delivery: Delivery) -> Report {
    let operator = operator.clone();
    tokio::spawn(async move { operator.changes().submit(sample::uuid(index), change, &delivery).await })
        .await
        .unwrap()
        .unwrap()
}

pub async fn gems_of(operator: &Operator, index: u64) -> i64 {
    let state = operator.players().state(sample::uuid(index), None).await.unwrap();
    Inventory::of(&state.document).totals().get("Gem").copied().unwrap_or(0)
}

pub fn keyed(id: &str) -> Delivery {
    Delivery { id: Some(id.to_owned()), ..Delivery::default() }
}

pub fn agreed() -> Delivery {
    Delivery { consent: Consent::Given, ..Delivery::default() }
}
