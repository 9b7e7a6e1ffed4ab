//! Races, tickets and trades, one at a time, across real processes on PostgreSQL.

use std::time::Duration;

use futures_util::future::join_all;
use tokio::time::{Instant, sleep, timeout};
use wayhold_faults::processes::{Cluster, QuicClient, Trap};
use wayhold_faults::workload::{
    Belongings, Connection, Heard, Network, STARTING_GEMS, gems_traded, height_of, store_players,
};
use wayhold_needs::needs;
use wayhold_testbed::{sample, services};

use crate::storms::program;

const LEASE: Duration = Duration::from_secs(3);
const ALPHA: usize = 0;
const BETA: usize = 1;
const GAMMA: usize = 2;

async fn cluster(players: u64) -> Cluster {
    let url = services::postgres_url();
    let cluster = Cluster::start(program(), std::array::from_fn(|_| url.clone()), LEASE).await.unwrap();
    store_players(&cluster.storage, players, 0).await.unwrap();
    cluster
}

/// The client, and the X at which it first stands. That is the number of the hop that led there, or else 0.
async fn arrive(cluster: &Cluster, server: usize, player: u64, ticket: Option<Vec<u8>>) -> (QuicClient, f64) {
    let (client, [x, y, _]) = cluster.connect(server, player, ticket).await.expect("the login was refused");
    assert_eq!(y, height_of(server), "that is another server's place");
    (client, x)
}

/// Logs in, and has the first save behind it, so that no autosave comes between the steps of a test.
async fn join(cluster: &Cluster, server: usize, player: u64) -> QuicClient {
    let (mut client, _) = arrive(cluster, server, player, None).await;
    assert_eq!(say(&mut client, "/note 1").await, done(1));
    client
}

async fn say(client: &mut QuicClient, line: &str) -> Option<Heard> {
    client.chat(line.to_owned());
    timeout(LEASE * 10, client.hear()).await.expect("no answer")
}

fn done(deed: i64) -> Option<Heard> {
    Some(Heard::Message(format!("{deed} done")))
}

async fn ticket_for(client: &mut QuicClient, hop: i64) -> Vec<u8> {
    match say(client, &format!("/hop {hop} beta")).await {
        Some(Heard::Referral(BETA, ticket)) => ticket,
        other => panic!("no referral, but {other:?}"),
    }
}

async fn stored(cluster: &Cluster, player: u64) -> Belongings {
    Belongings::stored(&cluster.storage, sample::uuid(player)).await.unwrap()
}

async fn owner(cluster: &Cluster, player: u64) -> Option<String> {
    cluster.storage.head(sample::uuid(player)).await.unwrap().unwrap().server
}

#[needs(postgres)]
#[tokio::test]
async fn a_join_waits_for_a_held_leaving_save_or_is_refused() {
    let cluster = cluster(1).await;
    let client = join(&cluster, ALPHA, 0).await;
    cluster.set(ALPHA, Trap::HoldCommits).await.unwrap();
    client.chat("/note 2".into());
    assert!(cluster.connect(BETA, 0, None).await.is_none(), "alpha's lease is good");
    drop(client);

    let let_go = async {
        sleep(LEASE / 6).await;
        assert_eq!((owner(&cluster, 0).await.as_deref(), stored(&cluster, 0).await.notes), (Some("alpha"), vec![1]));
        cluster.set(ALPHA, Trap::None).await.unwrap();
    };
    let ((mut client, _), ()) = tokio::join!(arrive(&cluster, BETA, 0, None), let_go);
    assert_eq!(say(&mut client, "/note 3").await, done(3));
    assert_eq!(stored(&cluster, 0).await.notes, [1, 2, 3]);
}

#[needs(postgres)]
#[tokio::test]
async fn logins_at_once_leave_one_live_player() {
    let cluster = cluster(1).await;
    let mut first = join(&cluster, ALPHA, 0).await;
    let (second, _) = arrive(&cluster, ALPHA, 0, None).await;
    assert_eq!(first.hear().await, None);

    let leave = async {
        sleep(LEASE / 6).await;
        drop(second);
    };
    let (beta, gamma, ()) = tokio::join!(cluster.connect(BETA, 0, None), cluster.connect(GAMMA, 0, None), leave);
    assert_ne!(beta.is_some(), gamma.is_some());
    assert_eq!(owner(&cluster, 0).await.unwrap(), if beta.is_some() { "beta" } else { "gamma" });
    assert_eq!(stored(&cluster, 0).await.gems, STARTING_GEMS);
}

#[needs(postgres)]
#[tokio::test]
async fn a_player_who_cannot_be_decoded_is_free_for_repair() {
    let (cluster, player) = (cluster(1).await, sample::uuid(0));
    let good = cluster.storage.load(player).await.unwrap().unwrap().document;
    let mut broken = good.clone();
    broken.set_at("Components.Transform.Position.Y", "high").unwrap();
    cluster.storage.save(player, broken).await.unwrap();
    assert!(cluster.connect(ALPHA, 0, None).await.is_none());

    // Alpha lives on, so a claim that it had kept would never end. The release is one commit away.
    let refused = Instant::now();
    while let Err(error) = cluster.storage.save(player, good.clone()).await {
        assert!(refused.elapsed() < LEASE * 10, "{error}");
    }
    join(&cluster, BETA, 0).await;
}

#[needs(postgres)]
#[tokio::test]
async fn the_player_of_a_killed_server_joins_another_at_their_last_confirmed_save() {
    let cluster = cluster(1).await;
    let _client = join(&cluster, ALPHA, 0).await;
    cluster.kill(ALPHA);
    let (mut client, _) = arrive(&cluster, BETA, 0, None).await;
    assert_eq!(say(&mut client, "/note 2").await, done(2));
    assert_eq!(stored(&cluster, 0).await.notes, [1, 2]);
}

#[needs(postgres)]
#[tokio::test]
async fn a_server_that_wakes_after_its_lease_drops_the_player_and_overwrites_nothing() {
    let cluster = cluster(1).await;
    let mut old = join(&cluster, ALPHA, 0).await;
    let move_on = async {
        let (mut new, _) = arrive(&cluster, BETA, 0, None).await;
        old.chat("/note 2".into());
        assert_eq!(say(&mut new, "/note 3").await, done(3));
        new
    };
    let (woken, _new) = tokio::join!(biased; cluster.pause(ALPHA, LEASE * 3 / 2), move_on);
    woken.unwrap();
    while let Some(heard) = old.hear().await {
        assert_ne!(Some(heard), done(2));
    }
    assert_eq!((owner(&cluster, 0).await.as_deref(), stored(&cluster, 0).await.notes), (Some("beta"), vec![1, 3]));
}

#[needs(postgres)]
#[tokio::test]
async fn a_ticket_leads_its_own_player_to_the_destination_once() {
    let cluster = cluster(2).await;
    let (mut client, mut other) = (join(&cluster, ALPHA, 0).await, join(&cluster, ALPHA, 1).await);
    let ticket = ticket_for(&mut client, 10).await;
    let (mut client, x) = arrive(&cluster, BETA, 0, Some(ticket.clone())).await;
    assert_eq!((x, stored(&cluster, 0).await.notes, cluster.outcome_of(10).await.unwrap()), (10.0, vec![1, 10], None));

    // Somebody else shows it, while they are expected with another.
    ticket_for(&mut other, 20).await;
    assert_eq!(arrive(&cluster, BETA, 1, Some(ticket.clone())).await.1, 0.0);
    assert!(cluster.outcome_of(20).await.unwrap().is_some());

    // Its owner moves on within the server, and shows it again.
    say(&mut client, "/hop 30 beta").await;
    assert_eq!(arrive(&cluster, BETA, 0, Some(ticket)).await.1, 30.0);
}

#[needs(postgres)]
#[tokio::test]
async fn a_ticket_expires_with_nobody_to_take_it_back() {
    let cluster = cluster(1).await;
    let ticket = ticket_for(&mut join(&cluster, ALPHA, 0).await, 10).await;
    cluster.kill(ALPHA);
    sleep(LEASE * 2 / 3).await;
    assert_eq!(arrive(&cluster, BETA, 0, Some(ticket)).await.1, 0.0);
}

#[needs(postgres)]
#[tokio::test]
async fn a_player_sent_to_a_dead_server_plays_on() {
    let cluster = cluster(1).await;
    let mut client = join(&cluster, ALPHA, 0).await;
    cluster.kill(BETA);
    // At first beta's lease is still good. Later it is known to be gone.
    for (hop, cause, wait) in [(10, "did not arrive in time", 0), (20, "no server beta is running", 2)] {
        sleep(LEASE / 3 * wait).await;
        assert_eq!(say(&mut client, &format!("/hop {hop} beta")).await, Some(Heard::Message(format!("{hop} failed"))));
        assert!(cluster.outcome_of(hop).await.unwrap().unwrap().contains(cause));
        assert_eq!(say(&mut client, &format!("/note {}", hop + 1)).await, done(hop + 1));
    }
    assert_eq!(stored(&cluster, 0).await.notes, [1, 10, 11, 20, 21]);
}

#[needs(postgres)]
#[tokio::test]
async fn a_sender_that_dies_at_any_step_leaves_one_whole_player() {
    // Before and after it looks for the target, commits, and first looks for the outcome.
    let die_after = async |(cluster, steps): (Cluster, u32)| {
        let mut client = join(&cluster, ALPHA, 0).await;
        cluster.set(ALPHA, Trap::DieAfter(steps)).await.unwrap();
        client.chat("/hop 10 beta".into());
        let ticket = tokio::select! {
            biased;
            Some(Heard::Referral(_, ticket)) = client.hear() => Some(ticket),
            died = cluster.death_of(ALPHA) => died.map(|()| None).unwrap(),
        };
        let (mut client, x) = arrive(&cluster, BETA, 0, ticket.clone()).await;
        cluster.death_of(ALPHA).await.unwrap();
        assert_eq!(x, if ticket.is_some() { 10.0 } else { 0.0 });
        say(&mut client, "/hop 30 beta").await;
        let (_client, x) = arrive(&cluster, BETA, 0, ticket.clone()).await;
        let Belongings { gems, notes, .. } = stored(&cluster, 0).await;
        assert_eq!((x, gems, owner(&cluster, 0).await.as_deref()), (30.0, STARTING_GEMS, Some("beta")));
        (notes.contains(&10), ticket.is_some())
    };
    // It ends once the client had its ticket. An autosave may come between, and make that take more steps.
    let (mut ends, mut steps) = (Vec::new(), 0..20);
    while !ends.contains(&(true, true)) {
        let (one, other) = tokio::join!(cluster(1), cluster(1));
        assert!(!steps.is_empty(), "{ends:?}");
        ends.extend(join_all([one, other].into_iter().zip(&mut steps).map(&die_after)).await);
    }
    assert!(
        ends.contains(&(false, false)) && ends.contains(&(true, false)) && !ends.contains(&(false, true)),
        "{ends:?}"
    );
}

#[needs(postgres)]
#[tokio::test]
async fn a_trade_is_stored_on_both_sides_or_neither_wherever_the_server_dies() {
    let cluster = cluster(4).await;
    for (steps, traded) in [(0, 0), (1, gems_traded(7))] {
        let pair = [steps * 2, steps * 2 + 1].map(u64::from);
        let (payer, _payee) = (join(&cluster, ALPHA, pair[0]).await, join(&cluster, ALPHA, pair[1]).await);
        cluster.set(ALPHA, Trap::DieAfter(steps)).await.unwrap();
        payer.chat("/trade 7".into());
        cluster.death_of(ALPHA).await.unwrap();
        let gems = [stored(&cluster, pair[0]).await.gems, stored(&cluster, pair[1]).await.gems];
        assert_eq!(gems, [STARTING_GEMS - traded, STARTING_GEMS + traded]);
        cluster.restart(ALPHA).await.unwrap();
    }
}

#[needs(postgres)]
#[tokio::test]
async fn a_thousand_trades_in_both_directions_end_and_keep_the_total() {
    let cluster = cluster(2).await;
    let trade = async |mut client: QuicClient, first: i64| {
        (first..first + 500).for_each(|number| client.chat(format!("/trade {number}")));
        for _ in 0..500 {
            let heard = client.hear().await;
            assert!(matches!(&heard, Some(Heard::Message(line)) if line.ends_with("done")), "{heard:?}");
        }
        client
    };
    let (one, other) = (join(&cluster, ALPHA, 0).await, join(&cluster, ALPHA, 1).await);
    let _online = tokio::join!(trade(one, 1000), trade(other, 2000));
    let (one, other) = (stored(&cluster, 0).await, stored(&cluster, 1).await);
    assert_eq!((one.trades.len(), other.trades.len(), one.gems + other.gems), (1000, 1000, STARTING_GEMS * 2));
}

#[needs(postgres)]
#[tokio::test]
async fn a_home_that_is_renamed_as_the_server_dies_exists_once() {
    let cluster = cluster(2).await;
    for (steps, expected) in [(0, "old"), (1, "new")] {
        let mut client = join(&cluster, ALPHA, steps.into()).await;
        say(&mut client, "/sethome old").await;
        assert_eq!(say(&mut client, "/note 2").await, done(2));
        cluster.set(ALPHA, Trap::DieAfter(steps)).await.unwrap();
        client.chat("/renamehome old new".into());
        cluster.death_of(ALPHA).await.unwrap();
        let stored = cluster.storage.load(sample::uuid(steps.into())).await.unwrap().unwrap().document;
        let homes = stored.at("Components.Wayhold_Homes.Homes").and_then(wayhold::Value::as_document).unwrap();
        assert_eq!(homes.keys().collect::<Vec<_>>(), [expected]);
        cluster.restart(ALPHA).await.unwrap();
    }
}

#[needs(postgres)]
#[tokio::test]
async fn saves_between_worlds_never_mix_one_worlds_name_with_anothers_position() {
    let cluster = cluster(1).await;
    let mut client = join(&cluster, ALPHA, 0).await;
    // A hop to the server that one is on is a plain teleport. An odd one leads to the hub.
    for hop in 10..50 {
        client.chat(format!("/hop {hop} alpha"));
        (0..3).for_each(|save| client.chat(format!("/note {}", hop * 100 + save)));
        for _answer in 0..4 {
            client.hear().await.unwrap();
        }
    }
    let history = cluster.storage.history(sample::uuid(0), None, 1000).await.unwrap().items;
    let numbers: Vec<_> = history.iter().map(|info| info.revision).collect();
    assert!(numbers.len() > 40);
    for version in cluster.storage.revisions(sample::uuid(0), &numbers).await.unwrap() {
        let place = wayhold::storage::Summary::of(&version.document.unwrap());
        let is_odd = place.position.is_some_and(|[x, ..]| x % 2.0 == 1.0);
        assert_eq!(place.world.unwrap(), if is_odd { "hub" } else { "default" });
    }
}
