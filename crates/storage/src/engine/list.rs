//! Finding players: by page or by name.

use jiff::Timestamp;
use uuid::Uuid;

use super::Storage;
use crate::backend::{Depth, Filter, MAX_BATCH, RunRow, Stored};
use crate::format::{HeadState, name_key};
use crate::{Notice, Result, Revision, StorageError, Summary};

/// What a list shows of one player.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Head {
    /// Who.
    pub uuid: Uuid,
    /// Their name, world and position.
    pub summary: Summary,
    /// The server that has them, if they are online.
    pub server: Option<String>,
    /// The current revision.
    pub revision: Revision,
    /// When that was saved.
    pub time: Timestamp,
    /// When they were erased, if they have been stored again since.
    pub erased: Option<Timestamp>,
    /// What is odd about their files.
    pub notices: Vec<Notice>,
    /// Why they cannot be read, where listing already shows it.
    pub problem: Option<StorageError>,
}

/// Part of a list.
#[derive(Clone, Debug)]
pub struct Page<T, Cursor> {
    /// This part.
    pub items: Vec<T>,
    /// Pass it back for the next part. `None` at the end.
    pub next: Option<Cursor>,
}

impl Head {
    /// `None` for a player who is removed or was never saved.
    pub(super) fn of(uuid: Uuid, stored: &Stored, runs: &[RunRow]) -> Option<Self> {
        let (state, problem) = match HeadState::from_row(uuid, stored.head.as_ref()) {
            Ok(state) => (state, stored.outside.error.clone()),
            Err(error) => (HeadState::default(), Some(error)),
        };
        let owner = runs.iter().find(|run| Some(run.id) == state.owner && run.silent_for <= run.lease);
        (state.checksum.is_some() || problem.is_some()).then(|| Self {
            uuid,
            summary: state.summary,
            server: owner.map(|run| run.name.clone()),
            revision: state.current,
            time: state.time,
            erased: state.erased,
            notices: stored.outside.notices.clone(),
            problem,
        })
    }
}

impl Storage {
    /// One player's entry in the list, if they are stored.
    pub async fn head(&self, player: Uuid) -> Result<Option<Head>> {
        Ok(self.heads(&[player]).await?.pop())
    }

    /// The entries of those of `players` who are stored, in the same order.
    pub async fn heads(&self, players: &[Uuid]) -> Result<Vec<Head>> {
        let mut heads = Vec::with_capacity(players.len());
        for players in players.chunks(MAX_BATCH) {
            let stored = self.read_many(players, Depth::Head).await?;
            let runs = self.owners_of(&stored).await?;
            heads.extend(players.iter().zip(&stored).filter_map(|(&uuid, stored)| Head::of(uuid, stored, &runs)));
        }
        Ok(heads)
    }

    /// Up to `limit` players whose UUID is above `after`, in that order. Damaged players are listed too.
    pub async fn list(&self, mut after: Option<Uuid>, limit: usize) -> Result<Page<Head, Uuid>> {
        let mut items = Vec::new();
        let limit = limit.max(1);
        loop {
            // One more than is needed shows whether there is a next page.
            let wanted = u32::try_from(limit - items.len()).unwrap_or(u32::MAX).saturating_add(1);
            let players = self.answered(self.0.backend.players(Filter::All, after, wanted)).await?;
            items.extend(self.heads(&players).await?);
            if items.len() > limit {
                items.truncate(limit);
                return Ok(Page { next: items.last().map(|head| head.uuid), items });
            }
            if players.len() < wanted as usize {
                return Ok(Page { items, next: None });
            }
            after = players.last().copied();
        }
    }

    /// Every stored player's UUID, in order.
    pub async fn players(&self) -> Result<Vec<Uuid>> {
        let mut players = Vec::new();
        for known in self.known(Filter::All).await?.chunks(MAX_BATCH) {
            players.extend(self.heads(known).await?.iter().map(|head| head.uuid));
        }
        Ok(players)
    }

    /// The players who have been removed and can be restored, in UUID order.
    pub async fn removed(&self) -> Result<Vec<Uuid>> {
        self.without_state(|head| head.current != Revision::NONE).await
    }

    /// The players who have history and no state, in UUID order: those who have been removed, and those of whom there are
    /// only [imported versions](Self::import_into_history).
    pub async fn only_in_history(&self) -> Result<Vec<Uuid>> {
        self.without_state(|head| {
            head.current != Revision::NONE || (head.last != Revision::NONE && head.erased.is_none())
        })
        .await
    }

    async fn without_state(&self, is_wanted: impl Fn(&HeadState) -> bool) -> Result<Vec<Uuid>> {
        let mut players = Vec::new();
        for known in self.known(Filter::All).await?.chunks(MAX_BATCH) {
            let stored = known.iter().zip(self.read_many(known, Depth::Head).await?);
            let heads = stored.filter_map(|(&player, stored)| HeadState::from_row(player, stored.head.as_ref()).ok());
            players.extend(heads.filter(|head| head.checksum.is_none() && is_wanted(head)).map(|head| head.player));
        }
        Ok(players)
    }

    /// The players with this name, in any letter case. Names are not unique.
    pub async fn named(&self, name: &str) -> Result<Vec<Head>> {
        let key = name_key(name);
        let mut heads =
            if key.is_empty() { Vec::new() } else { self.heads(&self.known(Filter::Named(&key)).await?).await? };
        heads
            .retain(|head| head.summary.name.as_ref().is_some_and(|found| found.to_lowercase() == name.to_lowercase()));
        Ok(heads)
    }

    /// Everybody who has a head, the removed included.
    pub(super) async fn known(&self, filter: Filter<'_>) -> Result<Vec<Uuid>> {
        // This grows with the number of players: on Disk, finding a name reads every file.
        const SLOWER_THAN_OTHER_CALLS: u32 = 30;
        let limit = self.options().timeout.saturating_mul(SLOWER_THAN_OTHER_CALLS);
        Self::answered_within(limit, self.0.backend.players(filter, None, u32::MAX)).await
    }

    async fn owners_of(&self, stored: &[Stored]) -> Result<Vec<RunRow>> {
        let anybody_owned = stored.iter().any(|stored| stored.head.as_ref().is_some_and(|head| head.owner.is_some()));
        if anybody_owned { self.runs().await } else { Ok(Vec::new()) }
    }
}
