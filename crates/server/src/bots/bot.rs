//! One bot's life.

use std::convert::Infallible;
use std::f32::consts::TAU;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use fastrand::Rng;
use tokio::time::{Instant, Interval, MissedTickBehavior, interval_at, sleep};
use wayhold::{Coordinate, Teleport};
use wayhold_protocol::packets::{ClientMovement, Direction, MovementStates, Position};

use super::{Tally, Travel, Troupe, name, uuid};
use crate::quic::{Client, ClientError, Dialect, FromServer, Hello};

const BLOCKS_PER_SECOND: f64 = 4.0;

/// How far a teleport within a world leads at most, along each level axis.
const HOP_BLOCKS: i32 = 40;

/// The wait after a drop doubles from the first of these to the second.
const RETRY: (Duration, Duration) = (Duration::from_millis(500), Duration::from_secs(8));

/// Tokio's timers count milliseconds, and panic at a period of zero.
const SHORTEST_PERIOD: Duration = Duration::from_millis(1);

pub(super) struct Bot {
    number: u32,
    troupe: Arc<Troupe>,
    rng: Rng,
    yaw: f32,
    retry: Duration,
}

impl Bot {
    pub fn new(number: u32, troupe: Arc<Troupe>) -> Self {
        let mut rng = Rng::with_seed(troupe.schedule.seed ^ u64::from(number).wrapping_mul(0x9e37_79b9_7f4a_7c15));
        Self { number, yaw: rng.f32() * TAU, troupe, rng, retry: RETRY.0 }
    }

    pub async fn run(mut self) {
        let stop = self.troupe.stop.clone();
        while let Some(Err(error)) = stop.run_until_cancelled(self.visit()).await {
            self.set_client(None);
            self.count(|tally| tally.drops += 1);
            tracing::debug!("{} will try again: {error}", name(self.number));
            stop.run_until_cancelled(sleep(self.retry.mul_f64(1.0 + self.rng.f64()))).await;
            self.retry = RETRY.1.min(self.retry * 2);
        }
        if let Some(client) = self.set_client(None) {
            client.leave().await;
        }
    }

    /// Logs in, and plays until the connection ends.
    async fn visit(&mut self) -> Result<Infallible, ClientError> {
        let troupe = Arc::clone(&self.troupe);
        let dialect = Dialect::ALL[self.number as usize % Dialect::ALL.len()];
        let hello = Hello::new(dialect, uuid(self.number), name(self.number));
        let turn = troupe.logins.acquire().await;
        let mut client = Arc::new(Box::pin(troupe.connector.connect(troupe.server, hello)).await?);
        drop(turn);
        self.set_client(Some(&client));
        self.retry = RETRY.0;

        let mut steps = self.every(troupe.schedule.step_every);
        let mut trips = self.every(troupe.schedule.teleport_every);
        let mut has_asked = false;
        loop {
            let is_paused = || troupe.is_paused.load(Ordering::Relaxed);
            tokio::select! {
                biased;
                event = client.next_event() => {
                    match event? {
                        FromServer::Entered(_) | FromServer::Teleported(_) => {}
                        FromServer::Referred(referral) => {
                            let Ok(arrived) = Box::pin(client.follow(referral)).await else { continue };
                            client = Arc::new(arrived);
                            self.set_client(Some(&client));
                        }
                        FromServer::Message(_) => continue,
                    }
                    self.count(|tally| tally.teleports += 1);
                    if !std::mem::take(&mut has_asked) {
                        steps.reset_after(troupe.schedule.rest);
                        trips.reset_after(troupe.schedule.rest);
                    }
                }
                _ = steps.tick() => if !is_paused() { self.step(&client)? },
                _ = trips.tick() => has_asked = !is_paused() && self.ask_for_teleport(&client)?,
            }
        }
    }

    /// Gives the one before.
    fn set_client(&self, client: Option<&Arc<Client>>) -> Option<Arc<Client>> {
        let mut clients = self.troupe.clients.lock();
        let before = match client {
            Some(client) => clients.insert(self.number, Arc::clone(client)),
            None => clients.remove(&self.number),
        };
        self.troupe.tally.send_modify(|tally| tally.online = clients.len());
        before
    }

    /// Each bot starts at a moment of its own, so that they do not all act at once.
    fn every(&mut self, period: Duration) -> Interval {
        let period = period.max(SHORTEST_PERIOD);
        let mut interval = interval_at(Instant::now() + period.mul_f64(self.rng.f64()), period);
        interval.set_missed_tick_behavior(MissedTickBehavior::Skip);
        interval
    }

    fn step(&mut self, client: &Client) -> Result<(), ClientError> {
        self.yaw = (self.yaw + self.rng.f32() - 0.5) % TAU;
        let blocks = BLOCKS_PER_SECOND * self.troupe.schedule.step_every.as_secs_f64();
        let (sin, cos) = f64::from(self.yaw).sin_cos();
        let facing = Some(Direction { yaw: self.yaw, ..Direction::default() });
        self.count(|tally| tally.steps += 1);
        client.walk(|place| {
            let Position { x, y, z } = place.position;
            ClientMovement {
                absolute_position: Some(Position::new(x - sin * blocks, y, z - cos * blocks)),
                body_orientation: facing,
                look_orientation: facing,
                movement_states: Some(MovementStates { walking: true, on_ground: true, ..MovementStates::default() }),
                ..ClientMovement::default()
            }
        })
    }

    /// Whether it could ask: a bot that was referred elsewhere is no longer in this universe.
    fn ask_for_teleport(&mut self, client: &Client) -> Result<bool, ClientError> {
        let changes_world = self.rng.u8(..4) == 0;
        let [x, z] = [(); 2].map(|()| self.rng.i32(-HOP_BLOCKS..=HOP_BLOCKS));
        match &self.troupe.travel {
            Travel::Commands { worlds } => client.chat(match self.rng.choice(worlds) {
                Some(world) if changes_world => format!("/tp world {world}"),
                _ => format!("/tp ~{x} ~ ~{z}"),
            })?,
            Travel::Universe(universe) => {
                let Some(player) = universe.player(uuid(self.number)) else { return Ok(false) };
                let teleport = match changes_world.then(|| self.rng.choice(universe.worlds())).flatten() {
                    Some(world) => Teleport::to_spawn().in_world(world.name()),
                    None => Teleport::to([x, 0, z].map(|blocks| Coordinate::Relative(blocks.into()))),
                };
                drop(player.teleport(teleport.recorded_as("A bot's trip")));
            }
        }
        Ok(true)
    }

    /// Wakes nobody: only the number online is waited for.
    fn count(&self, change: impl FnOnce(&mut Tally)) {
        self.troupe.tally.send_if_modified(|tally| {
            change(tally);
            false
        });
    }
}
