//! Runs the worlds' stores: each as a task that sleeps while its world is idle, or all in the user's loop.

use std::future::poll_fn;
use std::sync::Arc;
use std::task::Poll;
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use tokio::runtime::{Builder, Handle, Runtime};
use wayhold_world::{Store, TICK};

use super::Counters;
use crate::Clock;

/// How often the worlds' tasks are run for a user's loop that is waiting for one of them.
const STAND_IN_INTERVAL: Duration = Duration::from_millis(1);

/// A user's loop that has not ticked for this long is taken to be waiting.
const LONGEST_PAUSE: Duration = Duration::from_millis(250);

pub(super) enum Scheduler {
    /// Threads of their own, so that a slow tick holds up neither the network nor saving. `None` once dropped.
    Pool(Option<Runtime>),
    On(Handle),
    OwnLoop(OwnLoop),
}

/// Worlds that the user's loop ticks.
#[derive(Default)]
pub(super) struct OwnLoop {
    stores: Mutex<Vec<Store>>,
    /// Apart from the others, since a system may add a world during a tick.
    added: Mutex<Vec<Store>>,
    /// The thread that made the last tick, and when.
    last_tick: Mutex<Option<(ThreadId, Instant)>>,
}

impl Scheduler {
    pub fn pool() -> std::io::Result<Self> {
        Builder::new_multi_thread()
            .thread_name("wayhold-world")
            .enable_time()
            .build()
            .map(|pool| Self::Pool(Some(pool)))
    }

    pub fn start(&self, store: Store, clock: &Arc<dyn Clock>, counters: &Arc<Counters>) {
        let runtime = match self {
            Self::Pool(pool) => pool.as_ref().expect("only dropping takes it").handle(),
            Self::On(runtime) => runtime,
            Self::OwnLoop(own_loop) => return own_loop.added.lock().push(store),
        };
        runtime.spawn(run(store, clock.clone(), counters.clone()));
    }

    pub fn tick(&self, now: Instant, counters: &Counters) {
        let Self::OwnLoop(own_loop) = self else { return };
        let mut stores = own_loop.stores.lock();
        let started = Instant::now();
        *own_loop.last_tick.lock() = Some((thread::current().id(), started));
        stores.append(&mut own_loop.added.lock());
        for store in stores.iter_mut() {
            store.tick(now);
        }
        // Whoever left for a world that had ticked already arrives in this tick too.
        run_tasks(&mut stores, now);
        counters.tick_time.record(started.elapsed());
    }
}

impl OwnLoop {
    /// Runs the worlds' tasks for as long as the caller waits, if the loop cannot. This never resolves.
    ///
    /// The loop cannot if the caller is on its thread. An async loop may have moved to another thread since its last
    /// tick, so it is also taken to be waiting once it has not ticked for a while.
    pub async fn stand_in<T>(&self, clock: &dyn Clock) -> T {
        loop {
            tokio::time::sleep(STAND_IN_INTERVAL).await;
            let last_tick = *self.last_tick.lock();
            let is_waiting =
                last_tick.is_none_or(|(ticker, at)| ticker == thread::current().id() || at.elapsed() > LONGEST_PAUSE);
            if is_waiting && let Some(mut stores) = self.stores.try_lock() {
                stores.append(&mut self.added.lock());
                run_tasks(&mut stores, clock.now());
            }
        }
    }
}

fn run_tasks(stores: &mut Vec<Store>, now: Instant) {
    for store in stores.iter_mut() {
        store.run_tasks(now);
    }
    stores.retain(|store| !store.has_stopped());
}

impl Drop for Scheduler {
    fn drop(&mut self) {
        // Dropping a runtime blocks, which is not allowed inside another.
        if let Self::Pool(pool) = self
            && let Some(pool) = pool.take()
        {
            pool.shutdown_background();
        }
    }
}

async fn run(mut store: Store, clock: Arc<dyn Clock>, counters: Arc<Counters>) {
    let mut next_tick: Option<(Instant, BoxFuture<'static, ()>)> = None;
    while !store.has_stopped() {
        if !store.needs_ticks() {
            next_tick = None;
        } else if next_tick.is_none() {
            let due = clock.now() + TICK;
            next_tick = Some((due, clock.sleep_until(due)));
        }
        // Gives when the tick was due, or `None` for tasks that should not wait for it.
        let wake_up = poll_fn(|context| {
            if let Some((due, sleep)) = &mut next_tick
                && sleep.as_mut().poll(context).is_ready()
            {
                return Poll::Ready(Some(*due));
            }
            let store = &mut store;
            store.poll_tasks(context).map(|()| None)
        });
        match wake_up.await {
            Some(due) => {
                store.tick(clock.now());
                let now = clock.now();
                counters.tick_time.record(now.saturating_duration_since(due));
                // Ticks that were missed are not made up for.
                let due = if now < due + TICK { due + TICK } else { now + TICK / 2 };
                next_tick = Some((due, clock.sleep_until(due)));
            }
            None => store.run_tasks(clock.now()),
        }
        tokio::task::coop::consume_budget().await;
    }
}
