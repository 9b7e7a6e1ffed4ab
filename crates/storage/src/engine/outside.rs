//! Recording what other programs write, for a process that runs beside a stock server.

use std::collections::BTreeSet;

use jiff::SignedDuration;
use uuid::Uuid;

use super::Storage;
use crate::{Notice, Origin, Result, Revision, RevisionInfo};

/// A stock server saves an online player every 10 seconds. A file that follows ours this soon came from a player who
/// was online all along, not from one who logged in and read ours.
const STOCK_SAVE_WITHIN: SignedDuration = SignedDuration::from_secs(15);

/// A file that [`Storage::take_in`] has put into history.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TakenIn {
    /// The revision that it became.
    pub revision: Revision,
    /// Whether both of the player's files were gone.
    pub removed: bool,
    /// What is odd about it.
    pub notices: Vec<Notice>,
    /// A deliberate change of ours that this file replaced without a trace of it. It is still in history.
    pub overwritten: Option<RevisionInfo>,
}

impl Storage {
    /// If another program has changed the player's file, makes that a revision. This never writes the file.
    ///
    /// A file that is half-written is not recorded; call again when it changes.
    pub async fn take_in(&self, player: Uuid) -> Result<Option<TakenIn>> {
        loop {
            let opened = self.open_player(player).await?;
            let state = opened.state?;
            if !opened.unrecorded {
                return Ok(None);
            }
            let revision = opened.held.head.current;
            if self.commit([self.draft(opened.held)]).await? {
                let overwritten = self.overwritten_by(player, revision).await?;
                let removed = state.is_none();
                let notices = state.map(|loaded| loaded.notices).unwrap_or_default();
                return Ok(Some(TakenIn { revision, removed, notices, overwritten }));
            }
        }
    }

    async fn overwritten_by(&self, player: Uuid, file: Revision) -> Result<Option<RevisionInfo>> {
        let recent = self.timeline(player, Revision(file.0.saturating_sub(8))).await?;
        let recent: Vec<_> =
            recent.iter().filter(|info| info.origin != Origin::Refused && info.revision <= file).collect();
        let [.., before, ours, theirs] = recent[..] else { return Ok(None) };
        if ours.origin != Origin::Change {
            return Ok(None);
        }
        let texts = self.texts(player, &[before.revision, ours.revision, theirs.revision]).await?;
        let lines = texts.iter().map(|(_, text)| {
            let text = text.as_deref().unwrap_or_default();
            text.split(|byte| *byte == b'\n').map(|line| line.strip_suffix(b",").unwrap_or(line)).collect()
        });
        let [old, changed, new] = &lines.collect::<Vec<BTreeSet<_>>>()[..] else { return Ok(None) };
        let nothing_of_ours = changed.difference(old).all(|line| !new.contains(line));
        let all_put_back = old.difference(changed).all(|line| new.contains(line));
        let lost = if old == changed {
            before.checksum != ours.checksum && theirs.checksum == before.checksum
        } else if changed.is_subset(old) {
            all_put_back
        } else {
            nothing_of_ours && (all_put_back || theirs.time.duration_since(ours.time) < STOCK_SAVE_WITHIN)
        };
        Ok(lost.then(|| ours.clone()))
    }
}
