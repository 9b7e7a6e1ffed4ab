//! Which revisions may go as history ages.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use jiff::Timestamp;

use crate::format::FILE_REPLACED;
use crate::{Origin, Revision, RevisionInfo};

/// How history thins with age. [Upkeep](crate::Storage::start_upkeep) applies it.
///
/// Whatever the tiers say, these stay: the current and the first revision, pins, imports, refused saves, and the states
/// on both sides of a deliberate change, or of a file that was deleted or came back from a backup.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Retention {
    /// From young to old. A revision younger than the first tier stays.
    pub tiers: Vec<Tier>,
}

/// From one age on, the newest revision of each period stays.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tier {
    /// The age at which this tier begins.
    pub older_than: Duration,
    /// The length of a period.
    pub one_every: Duration,
}

impl Default for Retention {
    /// All of five minutes, then one a minute for a day, one an hour for 30 days, and one a day after that.
    fn default() -> Self {
        let tier = |older_than, one_every| Tier {
            older_than: Duration::from_mins(older_than),
            one_every: Duration::from_mins(one_every),
        };
        Self { tiers: vec![tier(5, 1), tier(24 * 60, 60), tier(30 * 24 * 60, 24 * 60)] }
    }
}

impl Retention {
    /// Never thin, and do no other upkeep.
    pub fn everything() -> Self {
        Self { tiers: Vec::new() }
    }

    /// What may be deleted from `history`, which is oldest first, by ascending number. `in_use` is what the head names.
    pub(crate) fn surplus(
        &self,
        mut history: Vec<RevisionInfo>,
        in_use: [Revision; 2],
        age_of: impl Fn(Timestamp) -> Duration,
    ) -> Vec<RevisionInfo> {
        let timeline: Vec<_> = history.iter().filter(|info| info.origin != Origin::Refused).collect();
        let mut surplus = BTreeSet::new();
        for [info, next] in timeline.array_windows() {
            // The later one's age decides: the state before a recent save is what an operator will ask for.
            let is_superseded = self.same_period(info.time, next.time, age_of(next.time));
            if is_superseded && is_routine(info) && next.origin != Origin::Change {
                surplus.insert(info.revision);
            }
        }
        for needed in in_use.iter().chain([&Revision(1)]) {
            surplus.remove(needed);
        }

        // Under a wrong clock, the state that a change replaced need not be its neighbour in time.
        history.sort_unstable_by_key(|info| info.revision);
        let states = history.iter().filter(|info| !matches!(info.origin, Origin::Refused | Origin::Import));
        for (before, after) in states.clone().zip(states.clone().skip(1)) {
            if after.origin == Origin::Change {
                surplus.remove(&before.revision);
            }
        }

        for needed in around_rollbacks(states) {
            surplus.remove(&needed);
        }

        // A base has a lower number than its deltas, and is no delta itself.
        for info in history.iter().rev() {
            if !surplus.contains(&info.revision) {
                surplus.remove(&info.base);
            }
        }
        history.retain(|info| surplus.contains(&info.revision));
        history
    }

    fn same_period(&self, earlier: Timestamp, later: Timestamp, age: Duration) -> bool {
        self.tiers.iter().rfind(|tier| age > tier.older_than).is_some_and(|tier| {
            let period = |time: Timestamp| {
                i128::from(time.as_millisecond()).div_euclid(tier.one_every.as_millis().max(1) as i128)
            };
            period(earlier) == period(later)
        })
    }
}

/// The states on both sides of each file that was deleted, replaced or brought back. `states` is by ascending number.
///
/// Whatever shows a rollback is among them, so that the next pass finds it again.
fn around_rollbacks<'a>(states: impl Iterator<Item = &'a RevisionInfo> + Clone) -> Vec<Revision> {
    let mut needed = Vec::new();
    let mut first_with = HashMap::new();
    for (before, after) in states.clone().zip(states.skip(1)) {
        let is_new = *first_with.entry(before.checksum).or_insert(before.revision) == before.revision;
        if after.origin != Origin::File {
            continue;
        }
        // A backup that was copied without its dates shows only by its content. An idle player who goes back and forth
        // between known states displaces nothing new.
        let displaces_new_state = is_new && after.checksum != before.checksum;
        let original = if displaces_new_state { first_with.get(&after.checksum) } else { None };
        if after.is_removal() || after.reason == FILE_REPLACED || original.is_some() {
            needed.extend([before.revision, after.revision]);
            needed.extend(original);
        }
    }
    needed
}

/// Whether only the game made this revision, and no operator has asked for it.
fn is_routine(info: &RevisionInfo) -> bool {
    // `watch` imports a save that it has found only in the `.bak`, with this reason and no author.
    let is_from_a_bak = info.origin == Origin::Import && info.reason == "file changed" && info.author.is_empty();
    !info.pinned && (matches!(info.origin, Origin::Save | Origin::File) || is_from_a_bak)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const ORIGINS: [Origin; 8] = {
        use Origin::*;
        [Save, Save, Save, Save, File, Change, Import, Refused]
    };

    fn histories() -> impl Strategy<Value = Vec<RevisionInfo>> {
        let gap = prop_oneof![0..30i64, 0..4000i64, 0..400_000i64];
        prop::collection::vec((gap, 0..ORIGINS.len(), 0..16u8), 1..80).prop_map(|steps| {
            let mut second = 0;
            let mut base = Revision(1);
            let info = |((gap, origin, dice), number): ((i64, usize, u8), u64)| {
                second += gap;
                base = if dice == 0 { Revision(number) } else { base };
                RevisionInfo {
                    revision: Revision(number),
                    time: Timestamp::from_second(second).unwrap(),
                    reason: String::new(),
                    author: String::new(),
                    origin: ORIGINS[origin],
                    pinned: dice == 1,
                    size: 0,
                    checksum: Some(0),
                    base,
                    tag: 0,
                    era: 0,
                }
            };
            steps.into_iter().zip(1..).map(info).collect()
        })
    }

    proptest! {
        #[test]
        fn thinning_leaves_every_base_and_a_state_for_every_day(mut history in histories(), later in 0..4_000_000u64) {
            let all = history.clone();
            let newest = history.last().unwrap().clone();
            let now = newest.time + Duration::from_secs(later);
            let age_of = |time| now.duration_since(time).unsigned_abs();
            let surplus = Retention::default().surplus(history.clone(), [newest.revision, newest.base], age_of);
            let surplus: Vec<_> = surplus.iter().map(|info| info.revision).collect();
            history.retain(|info| !surplus.contains(&info.revision));

            prop_assert!(history.iter().all(|info| !surplus.contains(&info.base)));
            for gone in all.iter().filter(|info| surplus.contains(&info.revision)) {
                prop_assert!(!gone.pinned && matches!(gone.origin, Origin::Save | Origin::File));
                let next = history.iter().find(|info| info.revision > gone.revision && info.origin != Origin::Refused).unwrap();
                prop_assert!(next.origin != Origin::Change && next.time.as_second() / 86_400 == gone.time.as_second() / 86_400);
            }
        }
    }
}
