//! A player who walks, trades and hops, and whose client does not always do as it is told.

use std::sync::Arc;

use fastrand::Rng;
use tokio::time::{Instant, sleep, timeout, timeout_at};
use wayhold_testbed::sample;

use super::{Cast, Fact, SERVERS};

/// How many of the newest tickets a client may present in place of its own.
const REMEMBERED_TICKETS: usize = 16;

/// How clients reach the servers.
pub trait Network: Send + Sync + 'static {
    /// Dropping it closes the connection.
    type Connection: Connection;

    /// Logs sample player `player` in, and gives where they first stand. `None` if that fails.
    fn connect(
        &self,
        server: usize,
        player: u64,
        ticket: Option<Vec<u8>>,
    ) -> impl Future<Output = Option<(Self::Connection, [f64; 3])>> + Send;
}

/// A client that is logged in. It acknowledges teleports by itself.
pub trait Connection: Send + Sync + 'static {
    /// Types a line.
    fn chat(&self, line: String);

    /// Takes a step along Z.
    fn walk(&self);

    /// Waits for news. `None` once the connection is over.
    fn hear(&mut self) -> impl Future<Output = Option<Heard>> + Send;
}

/// What a client is told.
#[derive(Debug, Clone, PartialEq)]
pub enum Heard {
    /// A line for the chat.
    Message(String),
    /// Go to this server, with this ticket.
    Referral(usize, Vec<u8>),
}

struct Player<N: Network> {
    index: u64,
    cast: Arc<Cast>,
    network: Arc<N>,
    rng: Rng,
    online: Option<(usize, N::Connection)>,
}

/// Plays until the cast is calm, and then until one more save has been confirmed.
pub async fn play(index: u64, cast: Arc<Cast>, network: Arc<impl Network>, seed: u64) {
    let mut player = Player { index, cast: cast.clone(), network, rng: Rng::with_seed(seed), online: None };
    loop {
        sleep(cast.lease / 200 * player.rng.u32(1..10)).await;
        if player.online.is_none() {
            player.log_in_anywhere().await;
        } else if !cast.calm.is_cancelled() {
            player.act().await;
        } else if player.command("note", "").await {
            return cast.journal.note(Fact::Recovered { player: sample::uuid(index) });
        }
    }
}

impl<N: Network> Player<N> {
    async fn act(&mut self) {
        let Some((server, connection)) = &self.online else { return };
        connection.walk();
        let other = (server + self.rng.usize(1..SERVERS.len())) % SERVERS.len();
        match self.rng.u32(..100) {
            0..40 => _ = self.command("hop", SERVERS[other]).await,
            40..80 => _ = self.command("trade", "").await,
            80..94 => _ = self.command("note", "").await,
            94..96 => {
                // Leaves with a deed under way.
                connection.chat(format!("/trade {}", self.cast.next_number()));
                connection.chat(format!("/hop {} {}", self.cast.next_number(), SERVERS[other]));
                sleep(self.cast.lease / 200 * self.rng.u32(..8)).await;
                self.online = None;
            }
            96..99 => self.online = None,
            // A second login, while the first is still connected.
            _ => self.log_in_anywhere().await,
        }
    }

    /// Whether the server answered that it is done.
    async fn command(&mut self, name: &str, argument: &str) -> bool {
        let number = self.cast.next_number();
        // An impatient player gives up on a silent server while it may still come back with a stale save of theirs.
        let is_impatient = !self.cast.calm.is_cancelled() && self.rng.u32(..4) == 0;
        let deadline = Instant::now() + if is_impatient { self.cast.lease * 3 / 4 } else { self.cast.lease * 2 };
        if let Some((_, connection)) = &self.online {
            connection.chat(format!("/{name} {number} {argument}"));
        }
        let mut hop = (name == "hop").then_some(number);
        while let Some((_, connection)) = &mut self.online {
            match timeout_at(deadline, connection.hear()).await.ok().flatten() {
                Some(Heard::Message(line)) if line.starts_with(&format!("{number} ")) => return line.ends_with("done"),
                Some(Heard::Message(_)) => {}
                Some(Heard::Referral(server, ticket)) => {
                    if self.answer_referral(server, ticket, hop.take()).await {
                        break;
                    }
                }
                None => self.online = None,
            }
        }
        false
    }

    /// Whether the client is on a new connection.
    async fn answer_referral(&mut self, target: usize, ticket: Vec<u8>, hop: Option<i64>) -> bool {
        let origin = self.online.as_ref().map_or(0, |(server, _)| *server);
        let anothers = self.any_ticket();
        {
            let mut tickets = self.cast.tickets.lock();
            tickets.insert(0, ticket.clone());
            tickets.truncate(REMEMBERED_TICKETS);
        }
        match self.rng.u32(..100) {
            0..3 => self.log_in(origin, None, None).await,
            3..7 => self.log_in(target, anothers, None).await,
            7..10 => self.log_in((target + 1) % SERVERS.len(), Some(ticket), None).await,
            10..12 => false,
            12..16 => {
                // About when the sender takes them back.
                sleep(self.cast.lease / 100 * self.rng.u32(44..54)).await;
                self.log_in(target, Some(ticket), hop).await
            }
            // The game's client leaves before it connects.
            16..50 => {
                self.online = None;
                self.log_in(target, Some(ticket), hop).await
            }
            _ => self.log_in(target, Some(ticket), hop).await,
        }
    }

    async fn log_in_anywhere(&mut self) {
        let server = self.rng.usize(..SERVERS.len());
        let mut ticket = self.any_ticket();
        if ticket.is_some() && !self.rng.bool() {
            ticket = None;
        }
        self.log_in(server, ticket, None).await;
    }

    /// A connection that the client has stays until the new one stands.
    async fn log_in(&mut self, server: usize, ticket: Option<Vec<u8>>, hop: Option<i64>) -> bool {
        let login = timeout(self.cast.lease * 2, self.network.connect(server, self.index, ticket));
        let Ok(Some((connection, position))) = login.await else { return false };
        self.cast.journal.note(Fact::Entered { player: sample::uuid(self.index), server, position, hop });
        self.online = Some((server, connection));
        true
    }

    fn any_ticket(&mut self) -> Option<Vec<u8>> {
        self.rng.choice(self.cast.tickets.lock().iter()).cloned()
    }
}
