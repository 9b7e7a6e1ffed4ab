//! Dating a file that another program has put in a player's place.
//!
//! The present moves forward. A backup that is unpacked today with its old dates became the player's state today, and
//! history must say so, or no time would name the state that it replaced.

use std::fs;

use jiff::{SignedDuration, Timestamp};

use crate::folder::PlayersFolder;
use crate::format::HeadState;
use crate::os;

/// The coarsest file systems round a date by this much.
const ROUNDING: SignedDuration = SignedDuration::from_secs(2);

/// Whether a file has a date that no save made here can have: before the state that it replaces, or in the future.
pub(super) fn is_from_elsewhere(folder: &PlayersFolder, head: &HeadState, modified: Timestamp, now: Timestamp) -> bool {
    // A file server whose clock is ahead dates every save in the future, but the file's change time too.
    let changed = || fs::metadata(folder.path_of(head.player)).ok().and_then(|file| os::change_time(&file));
    let is_after = |time| modified.duration_since(time) > ROUNDING;
    head.time.duration_since(modified) > ROUNDING || (is_after(now) && changed().is_none_or(is_after))
}

/// When a file dated `modified` became the state of the player with this `head`.
pub(super) fn date(folder: &PlayersFolder, head: &HeadState, modified: Timestamp, now: Timestamp) -> Timestamp {
    let after = head.time.max(head.erased.unwrap_or_default());
    if after < modified && modified <= now {
        return modified;
    }
    // A file that comes inside a folder that is renamed keeps its change time, and only the folder's shows the move.
    let file = folder.path_of(head.player);
    let changes = file.ancestors().take(3).filter_map(|path| os::change_time(&fs::metadata(path).ok()?));
    match changes.max() {
        Some(changed) if after < changed && changed <= now => changed,
        _ => now,
    }
}
