//! A limit on how fast packets may come.

use std::time::Instant;

#[derive(Debug)]
pub(super) struct TokenBucket {
    capacity: f64,
    per_second: f64,
    tokens: f64,
    filled_at: Instant,
}

impl TokenBucket {
    pub fn full(capacity: u32, per_second: u32, now: Instant) -> Self {
        Self { capacity: capacity.into(), per_second: per_second.into(), tokens: capacity.into(), filled_at: now }
    }

    /// Spends a token on one packet, and tells whether there was one.
    pub fn take(&mut self, now: Instant) -> bool {
        let earned = now.saturating_duration_since(self.filled_at).as_secs_f64() * self.per_second;
        self.filled_at = now;
        self.tokens = (self.tokens + earned).min(self.capacity) - 1.0;
        self.tokens >= 0.0
    }
}
