//! Turns calls that arrive together into one. Nothing waits for a timer: a batch is whatever
//! came while the last one was in flight.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::oneshot;

use crate::backend::MAX_BATCH;
use crate::error::current_runtime;
use crate::{Result, StorageError};

pub(crate) type Job<W> = (<W as Work>::Request, oneshot::Sender<Result<<W as Work>::Answer>>);

/// One kind of call that can be batched.
pub(crate) trait Work: Copy + Send + Sync + 'static {
    /// What it is performed on.
    type Context: Clone + Send + Sync;
    type Request: Send;
    type Answer: Send;

    /// Takes the next batch from the queue, which is not empty.
    fn gather(queue: &mut VecDeque<Job<Self>>) -> Vec<Job<Self>> {
        queue.drain(..queue.len().min(MAX_BATCH)).collect()
    }

    /// Answers every job.
    fn perform(&self, context: &Self::Context, jobs: Vec<Job<Self>>) -> impl Future<Output = ()> + Send;
}

pub(crate) struct Batcher<W: Work> {
    work: W,
    max_lanes: usize,
    state: Arc<Mutex<State<W>>>,
}

struct State<W: Work> {
    queue: VecDeque<Job<W>>,
    lanes: usize,
}

impl<W: Work> Batcher<W> {
    pub fn new(work: W, max_lanes: usize) -> Self {
        Self {
            work,
            max_lanes: max_lanes.max(1),
            state: Arc::new(Mutex::new(State { queue: VecDeque::new(), lanes: 0 })),
        }
    }

    pub async fn call(&self, context: &W::Context, request: W::Request) -> Result<W::Answer> {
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
            runtime
                .spawn(Lane { context: context.clone(), work: self.work, state: self.state.clone(), open: true }.run());
        }
        answer.await.unwrap_or_else(|_| Err(StorageError::unavailable("the task that spoke to the backend has ended")))
    }
}

/// Gives each sender its answer, or all of them the error.
pub(crate) fn answer_all<T>(senders: Vec<oneshot::Sender<Result<T>>>, answers: Result<Vec<T>>) {
    match answers {
        Ok(answers) => {
            for (sender, answer) in senders.into_iter().zip(answers) {
                _ = sender.send(Ok(answer));
            }
        }
        Err(error) => {
            for sender in senders {
                _ = sender.send(Err(error.clone()));
            }
        }
    }
}

/// A task that performs batches until the queue is empty.
struct Lane<W: Work> {
    context: W::Context,
    work: W,
    state: Arc<Mutex<State<W>>>,
    open: bool,
}

impl<W: Work> Lane<W> {
    async fn run(mut self) {
        while let Some(jobs) = self.next_batch() {
            self.work.perform(&self.context, jobs).await;
        }
    }

    fn next_batch(&mut self) -> Option<Vec<Job<W>>> {
        let mut state = self.state.lock();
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
            let mut state = self.state.lock();
            state.lanes -= 1;
            state.queue.clear();
        }
    }
}
