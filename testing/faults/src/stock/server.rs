//! One run of a stand-in, and its clients.
//!
//! The stand-in has no game of the workload's, so its client turns each chat command into the stand-in's steps.

use std::collections::HashMap;
use std::path::Path;
use std::process::Child;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Weak};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use parking_lot::Mutex;
use tokio::sync::{mpsc, oneshot};
use tokio::time::sleep;
use wayhold::change::{Change, ChangeRequest};
use wayhold::{Storage, Uuid, storage};
use wayhold_testbed::standin::{self, Driver};

use crate::workload::{Connection, Fact, Heard, Journal, SERVERS, height_of, teleport_to};

/// For steps that are about no player.
const SERVER: &str = "00000000-0000-0000-0000-000000000000";

/// What each client that is connected hears, by the number of its visit.
type Listeners = Mutex<HashMap<u32, mpsc::UnboundedSender<Heard>>>;

/// Dropping it kills the process.
pub struct StandIn {
    run: u32,
    process: Mutex<Child>,
    driver: Driver,
    listeners: Arc<Listeners>,
    visits: AtomicU32,
    /// The visits whose login the journal has.
    entered: Mutex<HashMap<u32, Uuid>>,
    /// A look before this time does not count.
    unwatched_until: Mutex<u64>,
    journal: Journal,
    storage: Storage,
}

impl StandIn {
    /// Starts server number `server`. Each of its worlds saves those who have changed once in a lease.
    pub async fn start(
        folder: &Path,
        build: &str,
        server: usize,
        run: u32,
        journal: Journal,
        storage: Storage,
    ) -> Result<Arc<Self>> {
        let listeners = Arc::<Listeners>::default();
        let news = News { server, run, listeners: listeners.clone(), journal: journal.clone() };
        let (process, driver) = Driver::launch(standin::command(folder, build), move |line| _ = news.take(line));
        let lease = storage.options().lease;
        let stand_in = Arc::new(Self {
            run,
            process: Mutex::new(process),
            driver,
            listeners,
            visits: 0.into(),
            entered: Mutex::default(),
            unwatched_until: Mutex::default(),
            journal,
            storage,
        });
        let steps = format!("spawn-at:0,{},0 start keep-busy:{}", height_of(server), lease.as_millis());
        stand_in.does(SERVER, &steps).await?;
        tokio::spawn(Self::witness(Arc::downgrade(&stand_in), lease));
        Ok(stand_in)
    }

    pub fn process_id(&self) -> u32 {
        self.process.lock().id()
    }

    /// SIGKILL.
    pub fn kill(&self) {
        let mut process = self.process.lock();
        drop(process.kill());
        drop(process.wait());
        self.listeners.lock().clear();
    }

    /// Stops it in good order.
    pub async fn stop(&self) -> Result<()> {
        self.does(SERVER, "shutdown").await.map(drop)
    }

    /// A server that was frozen past its lease still has its players when it wakes, until the plugin's timer has run.
    pub fn look_away_for(&self, time: Duration) {
        *self.unwatched_until.lock() = self.journal.now() + time.as_micros() as u64;
    }

    /// Logs a player in, and gives where they first stand.
    pub async fn connect(self: Arc<Self>, player: Uuid, ticket: Option<Vec<u8>>) -> Option<(StockClient, [f64; 3])> {
        let since = self.journal.now();
        let visit = self.visits.fetch_add(1, Relaxed);
        self.journal.note(Fact::Connecting { player, login: (self.run, visit) });
        let (sender, heard) = mpsc::unbounded_channel();
        self.listeners.lock().insert(visit, sender);
        let client = StockClient { server: self.clone(), id: format!("{player}/{visit}"), player, visit, heard };
        let bring = ticket.map(|ticket| format!("bring:{} ", hex::encode(ticket))).unwrap_or_default();
        // If the player gives up, the login still goes to its end, and then the client hangs up.
        let login = tokio::spawn(async move {
            let place = client.server.does(&client.id, &format!("{bring}login first-place")).await.ok()?;
            Some((client, position_in(&mut place.split(' '))?))
        });
        let entered = login.await.ok()??;
        self.journal.note(Fact::Playing { run: self.run, since, visits: vec![(player, visit)] });
        self.entered.lock().insert(visit, player);
        Some(entered)
    }

    async fn does(&self, client: &str, steps: &str) -> Result<String> {
        let (sender, answer) = oneshot::channel();
        self.driver.meanwhile(client, steps, |answer| drop(sender.send(answer)));
        answer.await.context("the stand-in has ended")?.map_err(|failure| anyhow!("`{steps}` {failure}"))
    }

    /// Notes who is in a world with an open connection, whatever the plugin thinks of them.
    async fn witness(this: Weak<Self>, lease: Duration) {
        loop {
            sleep(lease / 10).await;
            let Some(this) = this.upgrade() else { return };
            let since = this.journal.now();
            let Ok(clients) = this.does(SERVER, "playing").await else { return };
            if since < *this.unwatched_until.lock() {
                continue;
            }
            let entered = this.entered.lock();
            let numbers = clients.split(' ').filter_map(|id| id.split_once('/')?.1.parse().ok());
            let visits = numbers.filter_map(|visit| Some((*entered.get(&visit)?, visit))).collect();
            this.journal.note(Fact::Playing { run: this.run, since, visits });
        }
    }
}

impl Drop for StandIn {
    fn drop(&mut self) {
        self.kill();
    }
}

/// Takes what a stand-in tells of its clients.
struct News {
    server: usize,
    run: u32,
    listeners: Arc<Listeners>,
    journal: Journal,
}

impl News {
    fn take(&self, line: &str) -> Option<()> {
        let mut words = line.split(' ');
        let (player, visit) = words.next()?.split_once('/')?;
        let player = player.parse().ok()?;
        let visit = visit.parse().ok()?;
        let tell = |heard| self.listeners.lock().get(&visit)?.send(heard).ok();
        match words.next()? {
            "stored" => {
                let position = position_in(&mut words)?;
                self.journal.note(Fact::Stood { player, server: self.server, position, login: (self.run, visit) });
                for deed in words.filter_map(|deed| deed.parse().ok()) {
                    self.journal.note(Fact::Saved { player, deed });
                }
            }
            "referred" => {
                let host = words.next()?;
                // The Rust server has no name, only an address on loopback.
                let target = SERVERS.iter().position(|name| host.starts_with(name)).unwrap_or(0);
                tell(Heard::Referral(target, hex::decode(words.nth(1)?).ok()?));
            }
            _ => drop(self.listeners.lock().remove(&visit)),
        }
        Some(())
    }
}

fn position_in<'a>(words: &mut impl Iterator<Item = &'a str>) -> Option<[f64; 3]> {
    let mut next = || words.next()?.parse().ok();
    Some([next()?, next()?, next()?])
}

/// A client of a stand-in. Like the game's, it leaves as soon as it is referred.
pub struct StockClient {
    server: Arc<StandIn>,
    id: String,
    player: Uuid,
    visit: u32,
    heard: mpsc::UnboundedReceiver<Heard>,
}

impl StockClient {
    /// Only an operator can send a stock server's player to a chosen place on another, so this goes through the inbox.
    async fn hop(server: &StandIn, player: Uuid, number: i64, target: usize) -> Result<()> {
        let request = ChangeRequest::from(Change::Teleport(teleport_to(target, -number)));
        let change = storage::InboxEntry::new(number.to_string(), request.encode()).by("operator");
        server.journal.note(Fact::Ordered { change: change.id.clone(), player, gems: 0 });
        server.storage.submit(player, &change).await?;
        server.journal.note(Fact::Accepted { change: change.id });
        Ok(())
    }
}

impl Connection for StockClient {
    fn chat(&self, line: String) {
        let server = self.server.clone();
        let (id, player, visit) = (self.id.clone(), self.player, self.visit);
        tokio::spawn(async move {
            let words: Vec<_> = line.split(' ').collect();
            let number: i64 = words[1].parse().expect("every command has a number");
            let is_done = match words[0] {
                "/note" => server.does(&id, &format!("note:{number} save-here")).await.is_ok(),
                "/hop" => {
                    let target = SERVERS.iter().position(|name| *name == words[2]).expect("a server's name");
                    // Only the last save has this deed, and that races the login on the next server.
                    let is_noted = server.does(&id, &format!("note:{number}")).await.is_ok();
                    if is_noted && Self::hop(&server, player, number, target).await.is_ok() {
                        return;
                    }
                    false
                }
                // The game cannot save two players as one, so it has no trades.
                _ => false,
            };
            if let Some(listener) = server.listeners.lock().get(&visit) {
                drop(listener.send(Heard::Message(format!("{number} {}", if is_done { "done" } else { "failed" }))));
            }
        });
    }

    /// Everybody on a stand-in walks all the time.
    fn walk(&self) {}

    async fn hear(&mut self) -> Option<Heard> {
        self.heard.recv().await
    }
}

impl Drop for StockClient {
    fn drop(&mut self) {
        self.server.listeners.lock().remove(&self.visit);
        self.server.entered.lock().remove(&self.visit);
        self.server.driver.meanwhile(&self.id, "hang-up", drop);
    }
}
