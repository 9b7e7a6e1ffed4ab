//! Runs small reads that arrive together on one thread, in one snapshot.
//!
//! Handing a read to a thread and beginning its transaction cost several times what a player's few rows do.

use std::any::Any;
use std::sync::Arc;

use rusqlite::Connection;

use super::{Database, blocking};
use crate::batch::{Batcher, Job, Work, answer_all};
use crate::{Result, StorageError};

/// While one batch reads a long history, the next need not wait.
pub(in crate::backends) const PARALLEL_BATCHES: usize = 2;

type Found = Box<dyn Any + Send>;

pub(super) struct Selects(Batcher<Select>);

#[derive(Clone, Copy)]
struct Select;

impl Selects {
    pub fn new() -> Self {
        Self(Batcher::new(Select, PARALLEL_BATCHES))
    }

    pub async fn run<T: Send + 'static>(
        &self,
        database: &Arc<Database>,
        read: impl Fn(&Connection) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let read = Box::new(move |connection: &Connection| Ok(Box::new(read(connection)?) as Found));
        Ok(*self.0.call(database, read).await?.downcast().expect("each read gets its own answer"))
    }
}

impl Work for Select {
    type Context = Arc<Database>;
    type Request = Box<dyn Fn(&Connection) -> Result<Found> + Send>;
    type Answer = Found;

    async fn perform(&self, database: &Arc<Database>, jobs: Vec<Job<Self>>) {
        let database = database.clone();
        // If this fails, the senders are dropped, which fails the callers.
        _ = blocking(move || {
            answer(&database, jobs);
            Ok(())
        })
        .await;
    }
}

fn answer(database: &Database, jobs: Vec<Job<Select>>) {
    let read_all = |connection: &Connection| jobs.iter().map(|(read, _)| read(connection)).collect::<Result<Vec<_>>>();
    match database.read(read_all) {
        // One player's broken history must not fail the reads of the others.
        Err(StorageError::Rejected(_)) if jobs.len() > 1 => {
            for (read, sender) in jobs {
                _ = sender.send(database.read(read));
            }
        }
        answers => answer_all(jobs.into_iter().map(|(_, sender)| sender).collect(), answers),
    }
}
