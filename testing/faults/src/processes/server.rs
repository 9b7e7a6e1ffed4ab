//! One server process: the game behind the QUIC listener.
//!
//! It writes its journal to standard output, takes [`Trap`]s from standard input, and stops when that ends.

use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use nix::sys::signal::{Signal, raise};
use serde::{Deserialize, Serialize};
use tokio::sync::{oneshot, watch};
use tokio::time::{sleep, timeout};
use wayhold::storage::{Location, backends};
use wayhold::{Storage, StorageError};
use wayhold_server::quic::{Access, Listener};

use crate::route::{Call, Route, Routed};
use crate::workload::{self, Fact, Game, Journal};

/// What a server is to suffer at a chosen moment.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Trap {
    /// Nothing.
    None,
    /// Commits wait, while the lease is still renewed.
    HoldCommits,
    /// SIGKILL, after this many steps. A call to the database is two steps, and heartbeats and polls are none.
    DieAfter(u32),
}

struct Trapped(watch::Sender<Trap>);

impl Trapped {
    async fn step(&self) {
        let mut dies = false;
        self.0.send_modify(|trap| match trap {
            Trap::DieAfter(0) => dies = true,
            Trap::DieAfter(steps) => *steps -= 1,
            _ => {}
        });
        if dies {
            // What was sent to clients before this step gets out.
            sleep(Duration::from_millis(300)).await;
            raise(Signal::SIGKILL).expect("a process can end itself");
        }
    }
}

impl Route for Trapped {
    async fn carry<T: Send + 'static>(&self, call: Call<T>) -> Result<T, StorageError> {
        if *self.0.borrow() == Trap::None || matches!(call.name, "renew_run" | "queued") {
            return (call.make)().await;
        }
        drop(self.0.subscribe().wait_for(|trap| call.name != "commit" || *trap != Trap::HoldCommits).await);
        self.step().await;
        let answer = (call.make)().await;
        self.step().await;
        answer
    }
}

/// The clock that all processes of this machine share.
pub(super) fn microseconds() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_micros() as u64
}

/// Runs server number `server` until standard input ends.
pub async fn serve(location: Location, server: usize, run: u32, lease: Duration) -> anyhow::Result<()> {
    let journal = Journal::new(microseconds, |entry| println!("{}", serde_json::json!(entry)));
    let trap = watch::Sender::new(Trap::None);
    let (input_ended, mut end_of_input) = oneshot::channel::<()>();
    let set = trap.clone();
    let acknowledge = journal.clone();
    std::thread::spawn(move || {
        for line in std::io::stdin().lines().map_while(Result::ok) {
            set.send_replace(serde_json::from_str(&line).expect("only the cluster writes here"));
            acknowledge.note(Fact::Fault(line));
        }
        drop(input_ended);
    });

    let options = workload::options(lease);
    let open = async || {
        let routed = Routed { backend: backends::open(&location, &options).await?, route: Trapped(trap.clone()) };
        Game::open(Storage::new(Arc::new(routed), options.clone()), server, run, journal.clone()).await
    };
    // It may be started in the middle of a fail-over.
    let game = loop {
        match open().await {
            Ok(game) => break game,
            Err(error) if timeout(lease / 10, &mut end_of_input).await.is_ok() => return Err(error),
            Err(_) => {}
        }
    };
    let listener = Listener::bind((Ipv4Addr::LOCALHOST, 0).into(), Access::Loopback)?.serve(&game.universe)?;
    let port = listener.local_addr().port();
    // If this fails, the next heartbeat carries the address.
    drop(game.universe.advertise("127.0.0.1", port).await);
    journal.note(Fact::Listening { run, port });

    drop(end_of_input.await);
    let (finished, ()) = tokio::join!(game.stop(lease * 5), listener.shutdown("The server is stopping."));
    anyhow::ensure!(finished, "the server did not stop in time");
    Ok(())
}
