//! How many connections a pool may use, as far as it has found out.
//!
//! A small host allows an account a handful, and other programs may have some of those. So the number is lowered when the
//! server refuses one, and creeps back up afterwards. Calls take turns, first come first served, at those that are left.

use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::Instant;

/// How long after a refusal one more connection is tried.
const RAISE_INTERVAL: Duration = Duration::from_secs(10);

pub struct Allowance {
    most: usize,
    /// A call holds a permit for as long as it has a connection or is opening one.
    permits: Semaphore,
    size: Mutex<Size>,
}

struct Size {
    /// Those that are held and those that are free.
    permits: usize,
    changed: Instant,
}

impl Allowance {
    pub fn new(most: usize) -> Self {
        Self { most, permits: Semaphore::new(most), size: Mutex::new(Size { permits: most, changed: Instant::now() }) }
    }

    pub async fn acquire(&self) -> SemaphorePermit<'_> {
        self.raise_if_due();
        self.permits.acquire().await.expect("the semaphore is never closed")
    }

    /// The holder of `refused` got no connection, so only the permits that others hold remain. If there are none, it gets
    /// its own back.
    pub fn lower<'a>(&self, refused: SemaphorePermit<'a>) -> Option<SemaphorePermit<'a>> {
        let mut size = self.size.lock();
        size.changed = Instant::now();
        size.permits -= self.permits.forget_permits(self.most);
        if size.permits == 1 {
            return Some(refused);
        }
        size.permits -= 1;
        refused.forget();
        None
    }

    fn raise_if_due(&self) {
        let mut size = self.size.lock();
        if size.permits < self.most && size.changed.elapsed() >= RAISE_INTERVAL {
            *size = Size { permits: size.permits + 1, changed: Instant::now() };
            self.permits.add_permits(1);
        }
    }
}
