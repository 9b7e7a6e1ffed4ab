//! The workload on real processes, briefly.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use wayhold_faults::processes::{Database, Goal, Setup, measure, storm};
use wayhold_needs::needs;

pub fn program() -> &'static Path {
    Path::new(env!("CARGO_BIN_EXE_wayhold-faults"))
}

async fn weather(setup: Setup, loss: &str) {
    let goal = Goal { hand_overs: 100, faults: 3, players: 15, lease_ms: 2000, minutes: 4 };
    let tally = storm(program(), Arc::new(Database::start(setup)), goal).await.unwrap();
    assert!(tally.of(loss) > 0 && tally.of("fault: server killed") > 0 && tally.of("trades") > 0, "{tally}");
}

#[needs(postgres)]
#[tokio::test]
async fn nothing_is_lost_or_doubled_on_postgres_with_a_standby() {
    weather(Setup::Standby, "fault: primary killed, standby promoted").await;
}

#[needs(galera)]
#[tokio::test]
async fn nothing_is_lost_or_doubled_on_galera() {
    weather(Setup::Galera, "fault: Galera node killed").await;
}

/// The gateway is the `wayhold` that was last built, so run this with `--workspace`.
#[needs(java, postgres)]
#[tokio::test(flavor = "multi_thread")]
async fn nothing_is_lost_or_doubled_on_stock_servers() {
    let goal = Goal { hand_overs: 100, faults: 6, players: 16, lease_ms: 3000, minutes: 4 };
    let tally = wayhold_faults::stock::storm(program(), goal).await.unwrap();
    for what in [
        "gifts",
        "hand-overs from a stock server to a stock server",
        "hand-overs from a stock server to a Rust server",
        "hand-overs from a Rust server to a stock server",
        "teleports within a stock server",
    ] {
        assert!(tally.of(what) > 0, "no {what} in\n{tally}");
    }
}

#[needs(postgres)]
#[tokio::test]
async fn the_measurement_times_hand_overs() {
    let measured = measure(program(), &Database::start(Setup::Postgres), 20, Duration::from_secs(2)).await.unwrap();
    assert!(measured.to_string().starts_with("hand-over: median") && measured.hand_overs.len() > 1);
}
