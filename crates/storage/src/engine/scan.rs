//! Looking at every player's document, on several threads and in bounded memory.
//!
//! The players are dealt out in chunks to a few lanes, and the results are collected from the lanes in the same turn.

use std::sync::Arc;

use futures_util::stream::{self, BoxStream, StreamExt, TryStreamExt};
use tokio::runtime::Handle;
use tokio::sync::mpsc;
use uuid::Uuid;

use super::{Head, Loaded, Storage};
use crate::backend::{BlockingRead, Depth, Filter, RunRow, Stored};
use crate::{Result, StorageError};

/// A scan holds at most `CHUNK * MAX_LANES` documents at a time.
const CHUNK: usize = 64;
const MAX_LANES: usize = 8;

/// How many chunks' results a lane can be ahead of the caller.
const CHUNKS_AHEAD: usize = 4;

impl Storage {
    /// Calls `visit` for every player, on several threads, and yields what it returns in UUID order.
    ///
    /// A player who cannot be read is passed to `visit` as an error. The stream itself fails only if storage does.
    /// [`Head::server`] knows the servers that were running when the scan began.
    pub fn scan<T, F>(&self, visit: F) -> BoxStream<'static, Result<T>>
    where
        T: Send + 'static,
        F: Fn(Head, Result<Loaded>) -> Option<T> + Send + Sync + 'static,
    {
        let storage = self.clone();
        let chunks = async move {
            let players = storage.known(Filter::All).await?;
            let runs = storage.runs().await?;
            let scan = Scan { blocking_read: storage.0.backend.blocking_read(), storage, players, runs, visit };
            Ok::<_, StorageError>(Arc::new(scan).start())
        };
        stream::once(chunks).try_flatten().map_ok(|found| stream::iter(found).map(Ok)).try_flatten().boxed()
    }
}

struct Scan<F> {
    storage: Storage,
    blocking_read: Option<BlockingRead>,
    players: Vec<Uuid>,
    runs: Vec<RunRow>,
    visit: F,
}

impl<T, F> Scan<F>
where
    T: Send + 'static,
    F: Fn(Head, Result<Loaded>) -> Option<T> + Send + Sync + 'static,
{
    fn start(self: Arc<Self>) -> BoxStream<'static, Result<Vec<T>>> {
        // More threads than cores would only push each other's documents out of the cache.
        let count = match (&self.blocking_read, std::thread::available_parallelism()) {
            (Some(_), Ok(cores)) => cores.get().min(MAX_LANES),
            _ => MAX_LANES,
        };
        let start_lane = |lane| {
            let (results, collected) = mpsc::channel(CHUNKS_AHEAD);
            tokio::spawn(self.clone().work_through(lane, count, results));
            collected
        };
        let lanes: Vec<_> = (0..count).map(start_lane).collect();
        let chunks = self.players.len().div_ceil(CHUNK);
        let collect = move |(mut lanes, chunk): (Vec<mpsc::Receiver<_>>, usize)| async move {
            let found = lanes[chunk % count].recv().await;
            Some((found.unwrap_or_else(|| Err(StorageError::rejected("the scan was cut short"))), (lanes, chunk + 1)))
        };
        stream::unfold((lanes, 0), collect).take(chunks).boxed()
    }

    /// A lane keeps a blocking thread for as long as it has room for results, and none while it waits for the caller.
    async fn work_through(self: Arc<Self>, lane: usize, lanes: usize, results: mpsc::Sender<Result<Vec<T>>>) {
        let mut next = lane;
        while next * CHUNK < self.players.len() && results.reserve().await.is_ok() {
            let scan = self.clone();
            let results = results.clone();
            let while_there_is_room = async move {
                while let (Some(players), Ok(room)) = (scan.players.chunks(CHUNK).nth(next), results.try_reserve()) {
                    room.send(scan.read_and_visit(players).await);
                    next += lanes;
                }
                next
            };
            let worked = match self.blocking_read {
                Some(_) => tokio::task::spawn_blocking(|| Handle::current().block_on(while_there_is_room)).await,
                None => Ok(while_there_is_room.await),
            };
            let Ok(reached) = worked else { return };
            next = reached;
        }
    }

    async fn read_and_visit(&self, players: &[Uuid]) -> Result<Vec<T>> {
        let all: Vec<Stored> = match &self.blocking_read {
            Some(read) => read(players)?,
            None => self.storage.read_many(players, Depth::Whole).await?,
        };
        let mut found = Vec::new();
        for (&uuid, stored) in players.iter().zip(all) {
            let Some(head) = Head::of(uuid, &stored, &self.runs) else { continue };
            let state = self.storage.open_stored(uuid, stored).await.and_then(|opened| opened.state);
            found.extend(state.transpose().and_then(|state| (self.visit)(head, state)));
        }
        Ok(found)
    }
}
