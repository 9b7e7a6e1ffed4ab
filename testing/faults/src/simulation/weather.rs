//! What becomes of calls on their way to the database and back.

use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;
use parking_lot::Mutex;
use tokio::runtime::Handle;
use tokio::time::sleep;
use wayhold::StorageError;

use super::LEASE;
use crate::route::{Call, Route};
use crate::workload::{Fact, Journal, SERVERS};

/// One for each server, and the operator's.
pub(super) const CABLES: usize = SERVERS.len() + 1;

/// What goes wrong with one call.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Mishap {
    /// It never arrives, and fails at once.
    Refused,
    /// It never arrives, and nothing comes back.
    Swallowed,
    /// It is carried out, and the caller is told that it failed.
    AnswerLost,
    /// It is carried out, and nothing comes back.
    AnswerSwallowed,
    /// It fails at once, and is carried out later all the same.
    Straggling,
    /// It is carried out twice, and the caller gets the second answer.
    Repeated,
    /// It takes long on the way there, on the way back, or both.
    Slow,
}

impl Mishap {
    pub const ALL: [Self; 7] = [
        Self::Refused,
        Self::Swallowed,
        Self::AnswerLost,
        Self::AnswerSwallowed,
        Self::Straggling,
        Self::Repeated,
        Self::Slow,
    ];
}

pub(super) struct Weather {
    /// The runtime whose clock is the database's.
    database: Handle,
    journal: Journal,
    state: Mutex<State>,
}

struct State {
    rng: Rng,
    /// Of a thousand calls on a good cable.
    mishaps: u32,
    /// What happens to every call on each cable, until when.
    partitions: [Option<(Mishap, u64)>; CABLES],
}

impl Weather {
    pub fn new(mut rng: Rng, database: Handle, journal: Journal) -> Arc<Self> {
        let mishaps = rng.choice([0, 5, 20, 60]).expect("there are some");
        Arc::new(Self { database, journal, state: Mutex::new(State { rng, mishaps, partitions: [None; CABLES] }) })
    }

    pub fn draw<T>(&self, draw: impl FnOnce(&mut Rng) -> T) -> T {
        draw(&mut self.state.lock().rng)
    }

    pub fn seed(&self) -> u64 {
        self.draw(|rng| rng.u64(..))
    }

    pub fn partition(&self, cable: usize, mishap: Mishap, time: Duration) {
        self.state.lock().partitions[cable] = Some((mishap, self.journal.now() + time.as_micros() as u64));
    }

    pub fn clear(&self) {
        let mut state = self.state.lock();
        (state.mishaps, state.partitions) = (0, [None; CABLES]);
    }

    fn mishap(&self, cable: usize) -> Option<Mishap> {
        let State { rng, mishaps, partitions } = &mut *self.state.lock();
        if let Some((mishap, _)) = partitions[cable].filter(|(_, until)| self.journal.now() < *until) {
            return Some(mishap);
        }
        let mishap = rng.choice(Mishap::ALL)?;
        if rng.u32(..1000) >= *mishaps {
            return None;
        }
        self.journal.note(Fact::Fault(format!("one call: {mishap:?}")));
        Some(mishap)
    }
}

pub(super) struct Cable {
    pub weather: Arc<Weather>,
    pub number: usize,
}

impl Route for Cable {
    async fn carry<T: Send + 'static>(&self, call: Call<T>) -> Result<T, StorageError> {
        use Mishap::*;
        let mishap = self.weather.mishap(self.number);
        let longest = match mishap {
            Some(Straggling) => LEASE * 2,
            Some(Slow) => LEASE / 2,
            Some(Repeated) => LEASE / 10,
            _ => LEASE / 80,
        };
        let [there, between, back] = self.weather.draw(|rng| [(); 3].map(|()| longest.mul_f64(rng.f64().powi(2))));
        let cut = StorageError::unavailable(format!("{}: {mishap:?}", call.name));
        // On the database's runtime, so that a call goes on when its caller has died.
        let answer = (!matches!(mishap, Some(Refused | Swallowed))).then(|| {
            self.weather.database.spawn(async move {
                sleep(there).await;
                let mut answer = (call.make)().await;
                if mishap == Some(Repeated) {
                    sleep(between).await;
                    answer = (call.make)().await;
                }
                sleep(back).await;
                answer
            })
        });
        match (mishap, answer) {
            (Some(Swallowed | AnswerSwallowed), _) => std::future::pending().await,
            (Some(Straggling), _) | (_, None) => Err(cut),
            (_, Some(answer)) => match answer.await {
                Ok(answer) if mishap != Some(AnswerLost) => answer,
                _ => Err(cut),
            },
        }
    }
}
