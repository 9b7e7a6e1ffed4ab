//! What is needed to judge a copy of a player that was kept outside storage, such as a stock server's own file.

use jiff::Timestamp;
use uuid::Uuid;
use wayhold_document::Document;

use super::{Storage, to_the_millisecond};
use crate::backend::{Depth, MAX_BATCH};
use crate::format::{HeadState, Held, Label, Text};
use crate::{Origin, Result, Revision};

/// Whether storage has a player, or has had them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Presence {
    /// Whether they have a state now, be it a damaged one.
    pub stored: bool,
    /// The current revision, which may be their removal. [`Revision::NONE`] if they were never stored, or are erased.
    pub revision: Revision,
    /// The highest number that any revision of theirs has had, current or not.
    pub newest: Revision,
    /// When they were last erased. They may have started afresh since.
    pub erased: Option<Timestamp>,
}

impl Presence {
    /// Whether storage has never heard of them.
    pub fn is_unknown(&self) -> bool {
        !self.stored && self.revision == Revision::NONE && self.erased.is_none()
    }
}

impl Storage {
    /// The presence of each of `players`, in the same order. It reads no document and no history.
    pub async fn presence(&self, players: &[Uuid]) -> Result<Vec<Presence>> {
        let mut all = Vec::with_capacity(players.len());
        for players in players.chunks(MAX_BATCH) {
            for (player, stored) in players.iter().zip(self.read_many(players, Depth::Head).await?) {
                all.push(match HeadState::from_row(*player, stored.head.as_ref()) {
                    Ok(head) => Presence {
                        stored: head.checksum.is_some() || stored.outside.error.is_some(),
                        revision: head.current,
                        newest: head.last,
                        erased: head.erased,
                    },
                    Err(_) => Presence { stored: true, revision: Revision::NONE, newest: Revision::NONE, erased: None },
                });
            }
        }
        Ok(all)
    }

    /// The newest revision in the player's history that holds exactly `document`.
    pub async fn revision_holding(&self, player: Uuid, document: &Document) -> Result<Option<Revision>> {
        let checksum = Some(Text::of(player, document)?.checksum);
        let history = self.recent_history(player, |recent| recent.iter().any(|info| info.checksum == checksum)).await?;
        Ok(history.iter().filter(|info| info.checksum == checksum).map(|info| info.revision).max())
    }

    /// Keeps a state in the player's history as [refused](Origin::Refused), without making it current, and gives its
    /// revision. The player may be online. Doing it again adds nothing.
    ///
    /// `None` if the player is erased: nothing of them is kept.
    pub async fn set_aside(
        &self,
        player: Uuid,
        document: &Document,
        time: Timestamp,
        reason: &str,
        author: &str,
    ) -> Result<Option<Revision>> {
        self.check_writable()?;
        let text = Text::of(player, document)?;
        let label = Label { time: to_the_millisecond(time.min(self.now())), reason, author, origin: Origin::Refused };
        loop {
            let head = self.head_state(player).await?;
            if head.is_erased() {
                return Ok(None);
            }
            let history = self.timeline(player, Revision::NONE).await?;
            let earlier = history.iter().find(|it| it.origin == Origin::Refused && it.checksum == Some(text.checksum));
            if let Some(info) = earlier {
                return Ok(Some(info.revision));
            }
            let mut draft = self.draft(Held { head, base: None });
            let revision = draft.add(Some(&text), label).revision;
            if self.commit([draft]).await? {
                return Ok(Some(revision));
            }
        }
    }
}
