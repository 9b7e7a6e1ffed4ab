//! Pings, and the rule that each kind of pong comes back in order.

use std::time::{Duration, Instant};

use crate::packets::{Ping, Pong, UnixTime};

/// Ids are computed from a count, so a client that never answers leaves no queue behind.
#[derive(Debug)]
pub(super) struct Pings {
    started_at: Instant,
    /// The same moment, since the Unix epoch.
    started_unix_time: Duration,
    sent: u32,
    last_sent_at: Instant,
    /// How many pings each kind of pong has answered. A client answers each ping three times, once for each kind.
    answered: [u32; 3],
    round_trip_micros: [i32; 3],
}

impl Pings {
    pub fn new(now: Instant, unix_time: Duration) -> Self {
        Self {
            started_at: now,
            started_unix_time: unix_time,
            sent: 0,
            last_sent_at: now,
            answered: [0; 3],
            round_trip_micros: [0; 3],
        }
    }

    /// Multiplying by an odd number scatters the ids without repeating one.
    fn id(&self, count: u32) -> i32 {
        count.wrapping_add(self.started_unix_time.subsec_nanos()).wrapping_mul(0x9e37_79b1) as i32
    }

    pub fn next(&mut self, now: Instant) -> Ping {
        let id = self.id(self.sent);
        self.sent = self.sent.wrapping_add(1);
        self.last_sent_at = now;
        let time = self.started_unix_time + now.saturating_duration_since(self.started_at);
        let time = Some(UnixTime { seconds: time.as_secs() as i64, nanos: time.subsec_nanos() as i32 });
        let [last_ping_value_raw, last_ping_value_direct, last_ping_value_tick] = self.round_trip_micros;
        Ping { id, time, last_ping_value_raw, last_ping_value_direct, last_ping_value_tick }
    }

    /// Whether `pong` answers the oldest ping that its kind has not answered.
    pub fn accept(&mut self, pong: &Pong, now: Instant) -> bool {
        let kind = pong.kind as usize;
        if self.answered[kind] == self.sent || pong.id != self.id(self.answered[kind]) {
            return false;
        }
        self.answered[kind] = self.answered[kind].wrapping_add(1);
        if self.answered[kind] == self.sent {
            let micros = now.saturating_duration_since(self.last_sent_at).as_micros();
            self.round_trip_micros[kind] = micros.try_into().unwrap_or(i32::MAX);
        }
        true
    }
}
