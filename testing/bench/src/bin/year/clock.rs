//! Lets simulated time pass, and gives upkeep the share of it that a real clock would.
//!
//! A pass of upkeep takes real milliseconds. If the clock leapt on meanwhile, the pass would last for simulated hours,
//! and a night would be over before it ends.

use std::time::Duration;

use tokio::time::{Instant, advance};
use wayhold::storage::Storage;

/// Upkeep rests for five minutes between its passes. After this long, one is under way.
const PASS_IS_DUE: Duration = Duration::from_secs(5 * 60 + 1);

pub struct SimulatedClock<'a> {
    storage: &'a Storage,
    passes: u64,
    last_pass: Instant,
}

impl<'a> SimulatedClock<'a> {
    pub fn new(storage: &'a Storage) -> Self {
        Self { storage, passes: 0, last_pass: Instant::now() }
    }

    pub async fn advance(&mut self, time: Duration) {
        let end = Instant::now() + time;
        while Instant::now() < end {
            let due = self.last_pass + PASS_IS_DUE;
            advance(end.min(due) - Instant::now()).await;
            if Instant::now() >= due {
                self.until_pass_ends().await;
            }
        }
    }

    async fn until_pass_ends(&mut self) {
        while self.storage.upkeep_counts().passes == self.passes {
            // The pass waits for the database's thread, and for the clock when it rests.
            std::thread::sleep(Duration::from_micros(50));
            advance(Duration::from_millis(1)).await;
        }
        self.passes = self.storage.upkeep_counts().passes;
        self.last_pass = Instant::now();
    }
}
