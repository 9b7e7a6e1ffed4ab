//! Keeps this machine from being blocked for aborted handshakes.
//!
//! A server blocks an address after `max_connect_errors` of them, 100 by default, unless a login succeeds in between.
//! Only its administrator can lift that. The driver cannot learn that a server has no TLS, or a certificate or a login
//! method that will not do, without aborting one. So what was learned is remembered, and for longer each time.

use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;

const FIRST_WAIT: Duration = Duration::from_secs(10);

/// At this rate, a year without a login has fewer than 40 aborted handshakes.
const GROWTH: f64 = 1.5;

/// What an aborted handshake has shown of a server.
#[derive(Clone, Debug, PartialEq)]
pub enum Aborted {
    /// It offers no TLS, and the URL can do without.
    NoTls,
    /// Its certificate is for another name, and the URL does not mind.
    OtherName,
    /// No login can succeed, for this reason.
    Unusable(String),
}

/// The last aborted handshake with one server.
#[derive(Default)]
pub struct Handshakes(Mutex<Option<Remembered>>);

struct Remembered {
    aborted: Aborted,
    since: Instant,
    wait: Duration,
}

impl Handshakes {
    /// What to go by. `None` means that the caller should try the server as if it were new.
    pub fn recall(&self) -> Option<Aborted> {
        let mut remembered = self.0.lock();
        let last = remembered.as_mut()?;
        if last.since.elapsed() < last.wait {
            return Some(last.aborted.clone());
        }
        // This caller finds out whether the server has changed. The others go on as before.
        last.since = Instant::now();
        last.wait = last.wait.mul_f64(GROWTH);
        None
    }

    pub fn note_abort(&self, aborted: &Aborted) {
        let mut remembered = self.0.lock();
        let wait = remembered.as_ref().map_or(FIRST_WAIT, |last| last.wait);
        *remembered = Some(Remembered { aborted: aborted.clone(), since: Instant::now(), wait });
    }

    /// A login resets the server's count. `was_adapted` says that it went by what an aborted handshake had shown.
    pub fn note_login(&self, was_adapted: bool) {
        let mut remembered = self.0.lock();
        match &mut *remembered {
            Some(last) if was_adapted => last.wait = FIRST_WAIT,
            _ => *remembered = None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_year_of_refused_logins_stays_under_the_servers_limit_and_one_login_starts_afresh() {
        let handshakes = Handshakes::default();
        let mut aborts = 0;
        for _ in 0..365 * 24 {
            while handshakes.recall().is_none() {
                handshakes.note_abort(&Aborted::NoTls);
                aborts += 1;
            }
            tokio::time::advance(Duration::from_hours(1)).await;
        }
        assert!((2..40).contains(&aborts), "{aborts}");
        handshakes.note_login(true);
        assert_eq!(handshakes.recall(), None);
    }
}
