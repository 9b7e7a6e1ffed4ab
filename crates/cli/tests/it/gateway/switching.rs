//! Two servers pass a player back and forth.

use std::time::Duration;

use wayhold::Document;
use wayhold_needs::needs;
use wayhold_testbed::{files_in, locate, sample};

use super::a_moment;
use super::faults::SHORT_LEASE;
use super::host::{EARLY, Host, LATER};
use super::process::{Gateway, with_coins};
use crate::binary::wait_until;

#[needs(java, postgres)]
#[test]
fn the_next_servers_load_waits_for_this_ones_last_save() {
    let gateway = Gateway::start();
    let (mut lobby, mut arena) = (Host::start(&gateway, "lobby"), Host::start(&gateway, "arena"));
    let ada = gateway.add_player(0);
    lobby.does(ada, "login earn");
    arena.does(ada, "connect load");
    a_moment();
    assert_eq!(arena.does(ada, "loaded"), "false");

    lobby.does(ada, "earn quit");
    assert_eq!(arena.does(ada, "enter coins"), "2");
    lobby.fails(ada, "copy edit-copy save-copy confirm", "is online on arena");
}

/// The largest that a real server wrote, where those are present.
fn real_player() -> Document {
    let folder = locate::game_files().join("universe/universe/players");
    let largest = folder.is_dir().then(|| files_in(&folder).into_values().max_by_key(Vec::len)).flatten();
    largest.map_or_else(|| sample::player(0), |text| Document::parse(text).unwrap())
}

/// `WAYHOLD_PASSES=1000` is the long form, and `WAYHOLD_SEED` repeats a choice of kills.
#[needs(java, postgres)]
#[test]
fn nothing_confirmed_is_lost_or_doubled_while_servers_and_the_gateway_are_killed() {
    let number = |name| std::env::var(name).ok().map(|text| text.parse::<u64>().unwrap());
    let (passes, seed) = (number("WAYHOLD_PASSES").unwrap_or(25), number("WAYHOLD_SEED").unwrap_or(fastrand::u64(..)));
    println!("seed {seed}");
    let mut random = fastrand::Rng::with_seed(seed);
    let mut at_some_point = || std::thread::sleep(Duration::from_micros(random.u64(0..40_000)));

    let (mut gateway, ada) = (Gateway::with_lease(SHORT_LEASE), sample::uuid(0));
    gateway.with_storage(async |it| it.save(ada, with_coins(real_player(), 0)).await);
    let start = |gateway: &Gateway, build: &'static str| (build, Host::of_build(build, gateway, build));
    let (mut here, mut there) = (start(&gateway, EARLY), start(&gateway, LATER));
    let mut coins: i32 = here.1.does(ada, "login").parse().unwrap();
    let (mut gateway_kills, mut host_kills, mut unconfirmed_lost) = (0, 0, 0);

    for pass in 1..=passes {
        // One coin is confirmed before she sets out. The other is in the last save, which races the next load.
        here.1.does(ada, "earn save confirm earn");
        there.1.begins(ada, "login");
        here.1.does(ada, "quit");
        let host_dies = pass % 41 == 21;
        if host_dies {
            at_some_point();
            here.1.process.kill().unwrap();
            here = start(&gateway, here.0);
            host_kills += 1;
        } else if pass % 5 == 0 {
            at_some_point();
            gateway.kill();
            gateway.revive();
            gateway_kills += 1;
        }
        let mut arrival = there.1.answer();
        wait_until("she arrives", || {
            if arrival.is_err() {
                arrival = there.1.tries(ada, "login");
            }
            arrival.is_ok()
        });
        let found: i32 = arrival.unwrap().parse().unwrap();
        if host_dies && found == coins + 1 {
            unconfirmed_lost += 1;
        } else {
            assert_eq!(found, coins + 2, "pass {pass}");
        }
        if !host_dies {
            here.1.does(ada, "confirm");
        }
        coins = found;
        std::mem::swap(&mut here, &mut there);
    }
    here.1.does(ada, "quit shutdown");
    assert_eq!(gateway.stored(ada).unwrap().to_json(), here.1.last_save(ada));
    assert_eq!(gateway.coins(ada), i64::from(coins));
    assert_eq!((gateway.owner(ada), gateway.refused(ada)), (None, vec![]));
    println!(
        "{passes} passes, {gateway_kills} gateway kills, {host_kills} host kills, {unconfirmed_lost} unconfirmed saves lost"
    );
}
