//! Short cuts into a player's list of revisions.
//!
//! The list runs from the newest revision back, and has no index, which would slow every save. A reader who goes through a
//! long history batch by batch would walk all of the list for each batch. So a long walk leaves landmarks in memory, and
//! the next one jumps to the nearest.

use std::collections::BTreeMap;

use parking_lot::Mutex;
use uuid::Uuid;

use crate::Revision;

/// A walk leaves a landmark, and looks for one, after this many steps.
pub(super) const STEPS_BETWEEN: usize = 64;

/// Enough for two million revisions, in about 3 MB. With one more, all are forgotten.
const MAX_LANDMARKS: usize = 32_768;

/// Where a revision was found. It may have been deleted since, and its id may be another's, so check the row there.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Landmark {
    pub number: Revision,
    pub id: i64,
    /// Of the row's `info`, which holds a random tag.
    pub checksum: u64,
}

#[derive(Default)]
pub(super) struct Landmarks(Mutex<BTreeMap<(Uuid, Revision), Landmark>>);

impl Landmarks {
    /// Leaves a landmark `here`, and gives the one that is nearest to `wanted` on the way there.
    pub fn pass(&self, player: Uuid, here: Landmark, wanted: Revision) -> Option<Landmark> {
        let mut landmarks = self.0.lock();
        if landmarks.len() >= MAX_LANDMARKS {
            landmarks.clear();
        }
        landmarks.insert((player, here.number), here);
        landmarks.range((player, wanted)..(player, here.number)).next().map(|(_, landmark)| *landmark)
    }

    pub fn forget(&self, player: Uuid, number: Revision) {
        self.0.lock().remove(&(player, number));
    }
}
