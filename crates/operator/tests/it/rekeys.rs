//! A change that meets a rekey.

use std::future::poll_fn;
use std::pin::pin;
use std::task::Poll;

use wayhold::Uuid;
use wayhold::change::drain;
use wayhold::folder::ServerFolder;
use wayhold::player::Inventory;
use wayhold::storage::{ChangeStatus, Options};
use wayhold_operator::Delivery;
use wayhold_testbed::sample;

use crate::harness::{gems, keyed, operator, send};

/// The gift is stopped at its first wait for storage while the whole rekey runs, then at its second, and so on.
#[tokio::test]
async fn a_gift_arrives_exactly_if_it_was_answered_so_wherever_a_rekey_overtakes_it() {
    let server = sample::server(1);
    let (shop, admin) = (operator(&server).await, operator(&server).await);
    let folder = ServerFolder::open(server.path()).unwrap();
    let storage = folder.open_storage(Options::default()).await.unwrap();
    let delivery = Delivery::default();
    let mut player = sample::uuid(0);
    let (mut confirmed, mut followed) = (0, 0);
    for steps in 1.. {
        let mut gift = pin!(shop.changes().submit(player, gems(1), &delivery));
        let mut left = steps;
        let early_answer = poll_fn(|context| match gift.as_mut().poll(context) {
            Poll::Ready(answer) => Poll::Ready(Some(answer)),
            Poll::Pending if left == 1 => Poll::Ready(None),
            Poll::Pending => {
                left -= 1;
                Poll::Pending
            }
        });
        if early_answer.await.is_some() {
            break;
        }
        let new = Uuid::new_v4();
        admin.identities().rekey(player, new, &delivery).await.unwrap();
        let answer = gift.await;
        if let Ok(report) = &answer
            && !report.outcome.status.is_failure()
        {
            confirmed += 1;
            followed += usize::from(report.uuid == new);
        }
        player = new;
        drain(&storage, player, &folder.atlas().unwrap()).await.unwrap();
        let document = storage.load(player).await.unwrap().unwrap().document;
        let arrived = Inventory::of(&document).totals().get("Gem").copied().unwrap_or(0);
        assert_eq!(arrived, confirmed, "overtaken at step {steps}, and answered {answer:?}");
    }
    assert!(followed > 0, "no rekey came between a gift's acceptance and its answer");
}

#[tokio::test]
async fn a_finished_change_still_names_its_revision_after_a_rekey_onto_another_player() {
    let server = sample::server(2);
    let operator = operator(&server).await;
    send(&operator, 0, gems(5), keyed("order")).await;
    send(&operator, 1, gems(1), Delivery::default()).await;
    let to = sample::uuid(1);
    operator.identities().rekey(sample::uuid(0), to, &Delivery::default()).await.unwrap();

    let storage = ServerFolder::open(server.path()).unwrap().open_storage(Options::default()).await.unwrap();
    let Some(ChangeStatus::Done { revision: Some(revision), .. }) = storage.change_status(to, "order").await.unwrap()
    else {
        panic!("the change did not come along")
    };
    let document = storage.revision(to, revision).await.unwrap().unwrap().document.unwrap();
    assert_eq!(Inventory::of(&document).totals()["Gem"], 5);
}
