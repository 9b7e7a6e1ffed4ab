//! Turns calls that arrive together into one call to the backend. Nothing waits for a timer: a batch is whatever
//! came while the last one was in flight.

use std::collections::VecDeque;

use parking_lot::Mutex;
use tokio::sync::oneshot;

use super::{Engine, Storage};
use crate::error::current_runtime;
use crate::{Result, StorageError};

pub(super) type Job<W> = (<W as Work>::Request, oneshot::Sender<Result<<W as Work>::Answer>>);

/// One kind of call that can be batched.
pub(super) trait Work: Sized + Send + Sync + 'static {
    type Request: Send;
    type Answer: Send;

    fn batcher<'a>(&self, engine: &'a Engine) -> &'a Batcher<Self>;

    /// Takes the next batch from the queue, which is not empty.
    fn gather(queue: &mut VecDeque<Job<Self>>) -> Vec<Job<Self>>;

    /// Answers every job.
    fn perform(&self, storage: &Storage, jobs: Vec<Job<Self>>) -> impl Future<Output = ()> + Send;
}

pub(super) struct Batcher<W: Work> {
    work: W,
    max_lanes: usize,
    state: Mutex<State<W>>,
}

struct State<W: Work> {
    queue: VecDeque<Job<W>>,
    lanes: usize,
}

impl<W: Work + Copy> Batcher<W> {
    pub fn new(work: W, max_lanes: usize) -> Self {
        Self { work, max_lanes: max_lanes.max(1), state: Mutex::new(State { queue: VecDeque::new(), lanes: 0 }) }
    }

    pub async fn call(&self, storage: &Storage, request: W::Request) -> Result<W::Answer> {
        let runtime = current_runtime()?;
        let (sender, answer) = oneshot::channel();
        let needs_lane = {
            let mut state = self.state.lock();
            state.queue.push_back((request, sender));
            let needs_lane = state.lanes < self.max_lanes;
            state.lanes += usize::from(needs_lane);
            needs_lane
        };
        if needs_lane {
            runtime.spawn(Lane { storage: storage.clone(), work: self.work, open: true }.run());
        }
        answer.await.unwrap_or_else(|_| Err(StorageError::unavailable("the task that spoke to the backend has ended")))
    }
}

/// A task that performs batches until the queue is empty.
struct Lane<W: Work> {
    storage: Storage,
    work: W,
    open: bool,
}

impl<W: Work> Lane<W> {
    async fn run(mut self) {
        while let Some(jobs) = self.next_batch() {
            self.work.perform(&self.storage, jobs).await;
        }
    }

    fn next_batch(&mut self) -> Option<Vec<Job<W>>> {
        let mut state = self.work.batcher(&self.storage.0).state.lock();
        if state.queue.is_empty() {
            state.lanes -= 1;
            self.open = false;
        }
        self.open.then(|| W::gather(&mut state.queue))
    }
}

/// A backend that panics, or a runtime that stops, must not leave callers waiting for a lane that is gone.
impl<W: Work> Drop for Lane<W> {
    fn drop(&mut self) {
        if self.open {
            let mut state = self.work.batcher(&self.storage.0).state.lock();
            state.lanes -= 1;
            state.queue.clear();
        }
    }
}
