//! Several universes on one storage.

mod hand_overs;
mod ownership;
mod places;
mod requests;

use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;
use wayhold::change::{Change, ChangeRequest, Outcome, Status};
use wayhold::commands::{Permissions, Sender};
use wayhold::storage::backends::MemoryBackend;
use wayhold::storage::{ChangeStatus, Options};
use wayhold::testing::MockClient;
use wayhold::*;
use wayhold_testbed::sample;

use crate::harness::*;
use crate::tap::{Fault, Tap};

const LEASE: f64 = 10.0;
const THERE: [f64; 3] = [7.0, 70.0, 7.0];

struct Server {
    universe: Universe,
    cable: Arc<Tap>,
}

/// Servers `a` and `b`, and a storage that no fault touches.
async fn network() -> (Server, Server, Storage) {
    let database = Arc::new(MemoryBackend::new());
    let open = async |name| {
        let cable = Tap::on(database.clone());
        let builder = server().storage(Storage::new(cable.clone(), Options::default())).server_name(name);
        let universe = builder.permissions(Permissions::default().grant_default("*")).open().await.unwrap();
        universe.advertise(name, 5520).await.unwrap();
        Server { universe, cable }
    };
    (open("a").await, open("b").await, Storage::new(database, Options::default()))
}

impl Server {
    /// A player with five gems, who stands at `x` in the hub.
    async fn host(&self, index: u64, x: f64) -> (PlayerRef, MockClient) {
        let (player, client) = join(&self.universe, index).await;
        set_gems(&player, 5).await;
        player.teleport(Teleport::to([x, 70.0, 0.0]).in_world("hub")).await.place().unwrap();
        self.universe.save(&player).await.unwrap();
        (player, client)
    }

    async fn admit(&self, index: u64, ticket: Vec<u8>) -> (PlayerRef, MockClient) {
        let (login, client) =
            (Login::new(sample::uuid(index), sample::name(index)).with_ticket(ticket), MockClient::new());
        let player = self.universe.join(login, client.clone()).await.unwrap();
        client.keep_answering(&player);
        pass(0.1).await;
        (player, client)
    }

    /// Takes in the player whose `client` is being referred here.
    async fn receive(&self, index: u64, client: &MockClient) -> (PlayerRef, MockClient) {
        let (host, ticket) = referral(client).await;
        assert_eq!(Some(&*host), self.universe.server_name());
        self.admit(index, ticket).await
    }
}

async fn referral(client: &MockClient) -> (String, Vec<u8>) {
    pass(0.5).await;
    let referral = client.events().into_iter().rev().find_map(|event| match event {
        ServerEvent::Referral { host, ticket, .. } => Some((host, ticket)),
        _ => None,
    });
    referral.unwrap_or_else(|| panic!("no referral came: {:?}", client.messages()))
}

fn to_b() -> Teleport {
    Teleport::to(THERE).in_world("hub").on_server("b")
}

fn in_hub(x: f64) -> (String, [f64; 3]) {
    at("hub", [x, 70.0, 0.0])
}

async fn gems_of(player: &PlayerRef) -> Option<i64> {
    gems(&player.holder().await.unwrap())
}

async fn failure(trip: TeleportHandle) -> String {
    trip.await.error().expect("it should have failed").to_string()
}

async fn submit(storage: &Storage, change: Change) {
    storage
        .submit(sample::uuid(0), &storage::InboxEntry::new("1", ChangeRequest::from(change).encode()))
        .await
        .unwrap();
}

async fn outcome(storage: &Storage) -> Outcome {
    match storage.change_status(sample::uuid(0), "1").await.unwrap() {
        Some(ChangeStatus::Done { outcome, .. }) => Outcome::decode(&outcome).unwrap(),
        other => panic!("it is {other:?}"),
    }
}

fn give_a_gem(giver: &mut Holder, taker: &mut Holder) -> Result<(), ()> {
    giver.ensure_and_get_component::<Gems>().count -= 1;
    taker.ensure_and_get_component::<Gems>().count += 1;
    Ok(())
}
