//! Limits how many threads read at once.
//!
//! Each reader opens the database and its log. Without a limit, a burst of requests would use up the process's open
//! files, and saves would fail with it.

use parking_lot::{Condvar, Mutex};

pub(super) const MAX_READERS: usize = 8;

#[derive(Default)]
pub(super) struct Turns {
    taken: Mutex<usize>,
    freed: Condvar,
}

/// One thread's right to read, until it is dropped.
pub(super) struct Turn<'a>(&'a Turns);

impl Turns {
    /// Blocks until a turn is free. The caller must hold neither another turn nor the writer, which a reader may wait for.
    pub fn take(&self) -> Turn<'_> {
        let mut taken = self.taken.lock();
        self.freed.wait_while(&mut taken, |taken| *taken == MAX_READERS);
        *taken += 1;
        Turn(self)
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        *self.0.taken.lock() -= 1;
        self.0.freed.notify_one();
    }
}
