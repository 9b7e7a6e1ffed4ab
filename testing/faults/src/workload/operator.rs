//! An operator who sends gifts and teleports through the inbox, and sends them again when in doubt.

use std::sync::Arc;

use fastrand::Rng;
use futures_util::future::join_all;
use tokio::time::sleep;
use wayhold::change::{Change, ChangeRequest, Subject, answer};
use wayhold::storage::{self, Answer, Revision};
use wayhold::{Document, Storage, StoredWorlds, Uuid};
use wayhold_testbed::sample;

use super::{Cast, Fact, SERVERS, WORLDS, belongings, teleport_to};

const CHANGES_AT_ONCE: usize = 2;

/// Works until the cast is calm.
pub async fn operate(cast: Arc<Cast>, storage: Storage, seed: u64) {
    let mut seeds = Rng::with_seed(seed);
    let keep_sending = |mut rng: Rng| {
        let cast = &cast;
        let storage = &storage;
        async move {
            loop {
                send_one(cast, storage, &mut rng).await;
            }
        }
    };
    cast.calm.run_until_cancelled(join_all([(); CHANGES_AT_ONCE].map(|()| seeds.fork()).map(keep_sending))).await;
}

async fn send_one(cast: &Cast, storage: &Storage, rng: &mut Rng) {
    sleep(cast.lease / 100 * rng.u32(1..50)).await;
    let number = cast.next_number();
    let player = sample::uuid(rng.u64(..cast.players));
    let gems = rng.u32(..3);
    let request = ChangeRequest::from(match gems {
        // Its X is negative, to tell it from the players' own.
        0 => Change::Teleport(teleport_to(rng.usize(..SERVERS.len()), -number)),
        _ => Change::Give(belongings::gift(gems)),
    });
    let change = storage::InboxEntry::new(number.to_string(), request.encode()).by("operator");
    cast.journal.note(Fact::Ordered { change: change.id.clone(), player, gems });
    loop {
        match storage.deliver(player, &change, cast.lease / 20, apply_offline(player)).await {
            Ok(_) => cast.journal.note(Fact::Accepted { change: change.id.clone() }),
            Err(_) => {
                sleep(cast.lease / 10).await;
                continue;
            }
        }
        // Now and then the answer never reached the operator.
        if rng.u32(..5) > 0 {
            return;
        }
    }
}

pub(crate) fn apply_offline(uuid: Uuid) -> impl FnMut(Option<&Document>, Revision, &storage::InboxEntry) -> Answer {
    let atlas = StoredWorlds::unchecked(WORLDS[0]);
    move |document, revision, change| answer(Subject { uuid, document, revision }, change, &atlas)
}
