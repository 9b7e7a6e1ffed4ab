//! Where one player's commits go: to a session of the storage engine, or to a user's own [`PlayerStorage`].

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::runtime::Handle;
use tokio::sync::watch;
use uuid::Uuid;
use wayhold_storage::{Revision, Session, StorageError};
use wayhold_world::Holder;

use crate::PlayerStorage;
use crate::online::{Commit, CommitId, Content};

const FIRST_RETRY: Duration = Duration::from_millis(100);
const LONGEST_RETRY: Duration = Duration::from_secs(5);

pub(super) enum Writer {
    Session(Arc<Session>),
    Own(SaveQueue),
}

impl Writer {
    pub fn session(&self) -> Option<&Arc<Session>> {
        match self {
            Self::Session(session) => Some(session),
            Self::Own(_) => None,
        }
    }

    /// Notes the holder that the next commit's document is encoded from. A user's storage takes holders, not documents.
    pub fn note_snapshot(&mut self, holder: Holder) {
        if let Self::Own(queue) = self {
            queue.snapshot = Some(holder);
        }
    }

    pub fn send(&mut self, commit: Commit) -> Saving {
        match self {
            Self::Session(session) => Saving::Session(commit.send(session)),
            Self::Own(queue) => queue.send(&commit),
        }
    }
}

/// The number of a save in a [`SaveQueue`], and how it ended.
type Ended = (u64, Result<(), StorageError>);

/// A commit that has its place in the order. It goes ahead whether or not it is awaited.
#[derive(Clone)]
pub(super) enum Saving {
    Session(wayhold_storage::Saving),
    Own { number: u64, ended: watch::Receiver<Ended> },
}

impl Saving {
    /// Waits until this state or a newer one is stored. A user's storage has no revisions.
    pub async fn result(&mut self) -> Result<Revision, StorageError> {
        match self {
            Self::Session(saving) => saving.await,
            Self::Own { number, ended } => match ended.wait_for(|(ended, _)| ended >= number).await {
                Ok(ended) => ended.1.clone().map(|()| Revision::NONE),
                Err(_) => Err(StorageError::rejected("the storage panicked")),
            },
        }
    }
}

/// Orders and retries one player's saves for a user's storage. It makes one at a time, and of those that wait only the
/// newest, so a slow save cannot land after a later one.
pub(super) struct SaveQueue {
    snapshot: Option<Holder>,
    newest: watch::Sender<(u64, Option<Holder>)>,
    ended: watch::Receiver<Ended>,
}

impl SaveQueue {
    pub fn new(player: Uuid, storage: Arc<dyn PlayerStorage>, runtime: &Handle) -> Self {
        let (newest, mut waiting) = watch::channel((0, None));
        let (end, ended) = watch::channel((0, Ok(())));
        runtime.spawn(async move {
            let mut delay = FIRST_RETRY;
            while waiting.changed().await.is_ok() {
                let (number, Some(holder)) = waiting.borrow_and_update().clone() else { continue };
                match storage.save(player, &holder).await {
                    Err(error) if error.is_transient() => {
                        tracing::warn!("player {player} is not saved yet: {error}");
                        tokio::time::sleep(delay).await;
                        delay = LONGEST_RETRY.min(delay * 2);
                        waiting.mark_changed();
                    }
                    result => {
                        delay = FIRST_RETRY;
                        end.send_modify(|ended| *ended = (number, result));
                    }
                }
            }
        });
        Self { snapshot: None, newest, ended }
    }

    /// A commit with no state only waits for the saves before it.
    fn send(&mut self, commit: &Commit) -> Saving {
        if matches!(commit.content, Content::Document(_)) {
            let holder = self.snapshot.take().expect("with no inbox, every state is that of the last snapshot");
            self.newest.send_modify(|newest| *newest = (newest.0 + 1, Some(holder)));
        }
        Saving::Own { number: self.newest.borrow().0, ended: self.ended.clone() }
    }
}

/// A commit whose end has not been seen yet.
pub(super) struct PendingCommit {
    pub id: CommitId,
    pub started: Instant,
    pub saving: Saving,
}

/// A player's pending commits. The end of one stands for all before it, so only the oldest and the newest are kept,
/// however long storage is away.
#[derive(Default)]
pub(super) struct PendingCommits {
    oldest: Option<PendingCommit>,
    newest: Option<PendingCommit>,
}

impl PendingCommits {
    pub fn push(&mut self, mut commit: PendingCommit) {
        if self.oldest.is_none() {
            self.oldest = Some(commit);
            return;
        }
        // The state that it replaces has been waiting since then.
        if let Some(replaced) = &self.newest {
            commit.started = replaced.started;
        }
        self.newest = Some(commit);
    }

    /// Waits for the oldest to end, or for ever if there is none. Dropping the future loses nothing.
    pub async fn next(&mut self) -> (PendingCommit, Result<Revision, StorageError>) {
        let Some(oldest) = &mut self.oldest else { return std::future::pending().await };
        let result = oldest.saving.result().await;
        let ended = std::mem::replace(&mut self.oldest, self.newest.take());
        (ended.expect("it was just awaited"), result)
    }
}
