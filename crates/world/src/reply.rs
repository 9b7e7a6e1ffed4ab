//! The result of work that runs on a world's thread.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::task::{Context, Poll};

use futures_channel::oneshot;

/// Why a task gave no result.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum TaskError {
    /// The task did not run.
    #[error("the world has stopped")]
    WorldStopped,
    /// The task did not run.
    #[error("the player has left")]
    PlayerLeft,
    /// The task did not run. The player was taken out of their world, and not put back in time.
    #[error("the player is in no world")]
    NotInWorld,
    /// The task did not run.
    #[error("too many tasks are waiting")]
    QueueFull,
    /// What it changed before that stays changed. The world goes on.
    #[error("the task panicked: {0}")]
    Panicked(String),
}

/// The result of a task that is already queued. Await it, poll it, or drop it: the task runs all the same.
#[derive(Debug)]
pub struct Reply<T> {
    result: oneshot::Receiver<Result<T, TaskError>>,
    if_never_run: TaskError,
}

/// The sending end of a [`Reply`]. Dropping it fails the reply.
pub(crate) type Responder<T> = oneshot::Sender<Result<T, TaskError>>;

impl<T> Reply<T> {
    pub(crate) fn new(if_never_run: TaskError) -> (Responder<T>, Self) {
        let (responder, result) = oneshot::channel();
        (responder, Self { result, if_never_run })
    }

    /// For a task that could not be queued, and was dropped with its responder.
    pub(crate) fn refused(self, cause: TaskError) -> Self {
        Self { if_never_run: cause, ..self }
    }

    /// The result, if the task has ended, for a loop that does not await. It is given once.
    pub fn try_take(&mut self) -> Option<Result<T, TaskError>> {
        self.result.try_recv().unwrap_or_else(|_| Some(Err(self.if_never_run.clone())))
    }
}

impl<T> Future for Reply<T> {
    type Output = Result<T, TaskError>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        Pin::new(&mut self.result).poll(context).map(|result| result.unwrap_or_else(|_| Err(self.if_never_run.clone())))
    }
}

/// Runs a user's code, so that its panic fails it alone.
pub(crate) fn catch_panic<T>(code: impl FnOnce() -> T) -> Result<T, TaskError> {
    catch_unwind(AssertUnwindSafe(code)).map_err(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        let error = TaskError::Panicked(text.unwrap_or("no message").to_owned());
        tracing::error!("{error}");
        error
    })
}
