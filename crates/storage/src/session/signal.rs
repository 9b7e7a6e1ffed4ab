//! A value that tasks can wait on. Unlike tokio's `watch`, it wakes them in a fixed order, so simulations repeat.

use std::future::poll_fn;
use std::task::{Context, Poll, Waker};

use parking_lot::Mutex;

#[derive(Default)]
pub(super) struct Signal<T>(Mutex<Inner<T>>);

#[derive(Default)]
struct Inner<T> {
    value: T,
    wakers: Vec<Waker>,
}

impl<T> Signal<T> {
    pub fn new(value: T) -> Self {
        Self(Mutex::new(Inner { value, wakers: Vec::new() }))
    }

    /// Uses the value, and wakes nobody. It is for reading, and for changes that nobody waits for.
    pub fn with<R>(&self, use_value: impl FnOnce(&mut T) -> R) -> R {
        use_value(&mut self.0.lock().value)
    }

    /// Changes the value, and wakes everybody who waits.
    pub fn update(&self, change: impl FnOnce(&mut T)) {
        let mut inner = self.0.lock();
        change(&mut inner.value);
        let wakers = std::mem::take(&mut inner.wakers);
        drop(inner);
        for waker in wakers {
            waker.wake();
        }
    }

    /// Ready when `ready` gives something. Otherwise the task is woken by the next [`update`](Self::update).
    pub fn poll<R>(&self, context: &mut Context<'_>, ready: impl FnOnce(&mut T) -> Option<R>) -> Poll<R> {
        let mut inner = self.0.lock();
        if let Some(result) = ready(&mut inner.value) {
            return Poll::Ready(result);
        }
        if !inner.wakers.iter().any(|waker| waker.will_wake(context.waker())) {
            inner.wakers.push(context.waker().clone());
        }
        Poll::Pending
    }

    pub async fn wait<R>(&self, mut ready: impl FnMut(&mut T) -> Option<R>) -> R {
        poll_fn(|context| self.poll(context, &mut ready)).await
    }
}
