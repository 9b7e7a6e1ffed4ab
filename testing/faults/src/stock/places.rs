//! Audits where players stood, from every revision of their history.
//!
//! A place's height names its server, and its X names the teleport that led there. A teleport leads to Z 0, and walking
//! only adds to Z. So on each server a player's places have an order, and going back in it means that a teleport was
//! applied twice or that a stored place was lost.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, bail, ensure};
use wayhold::Uuid;
use wayhold::storage::RevisionInfo;

use super::kind_of;
use crate::workload::{Entry, Fact, Histories, SERVERS, Tally, height_of, is_arrival};

/// How much of a player's history a failure prints.
const REVISIONS_SHOWN: usize = 12;

/// One player's stored places on one server.
#[derive(Default)]
struct Trail {
    /// Each X, in the order in which it was first stored.
    stops: Vec<i64>,
    /// The Z that was last stored.
    z: f64,
}

impl Trail {
    fn extend(&mut self, [x, _, z]: [f64; 3]) -> Result<()> {
        let x = x as i64;
        if self.stops.last() == Some(&x) {
            ensure!(z >= self.z, "they are back at Z {z} from {}, after teleport {x}", self.z);
        } else {
            ensure!(!self.stops.contains(&x), "they are back where teleport {x} led");
            ensure!(x != 0 || self.stops.is_empty(), "they are back at the spawn");
            self.stops.push(x);
        }
        self.z = z;
        Ok(())
    }

    /// A later place has a greater rank. `None` if no revision has this X.
    fn rank(&self, [x, _, z]: [f64; 3]) -> Option<(usize, i64)> {
        if x == 0.0 {
            return Some((0, z as i64));
        }
        Some((1 + self.stops.iter().position(|stop| *stop == x as i64)?, z as i64))
    }
}

/// Checks that no teleport took effect twice, and that each login was at its ticket's place or the player's own last.
pub fn audit_places(histories: &Histories, journal: &[Entry], tally: &mut Tally) -> Result<()> {
    let mut ordered = BTreeSet::new();
    for (_, fact) in journal {
        match fact {
            Fact::Ordered { change, player, gems: 0 } => _ = ordered.insert((*player, -change.parse::<i64>()?)),
            Fact::Sent { hop, player, .. } => _ = ordered.insert((*player, *hop)),
            _ => {}
        }
    }
    let is_theirs = |player, x: i64| x == 0 || ordered.contains(&(player, x));

    let mut trails = BTreeMap::new();
    for player in histories.0.keys().copied() {
        let theirs = trails_of(histories, player, tally)?;
        for stop in theirs.iter().flat_map(|trail| &trail.stops) {
            ensure!(is_theirs(player, *stop), "{player} was stored at X {stop}, where no teleport of theirs leads");
        }
        trails.insert(player, theirs);
    }

    let mut confirmed = BTreeMap::<_, BTreeMap<_, _>>::new();
    let mut logins = BTreeMap::new();
    for (time, fact) in journal {
        match *fact {
            Fact::Connecting { player, login } => _ = logins.insert(player, login),
            Fact::Stood { player, server, position, login } => {
                let newest = confirmed.entry((player, server)).or_default().entry(login).or_insert(None);
                *newest = trails[&player][server].rank(position).max(*newest);
            }
            Fact::Entered { player, server, position, .. } => {
                let login = || format!("at {time} µs, {player} entered {} at {position:?}", SERVERS[server]);
                ensure!(is_theirs(player, position[0] as i64), "{}, where no teleport of theirs leads", login());
                // The Rust server may have moved them before their client looked, and died before it stored that.
                if let Some(rank) = trails[&player][server].rank(position) {
                    for (visit, newest) in confirmed.get(&(player, server)).into_iter().flatten() {
                        // A visit's first save can be confirmed before its client has told where it first stood.
                        if Some(visit) == logins.get(&player) {
                            tally.add("logins that their own first save overtook", 1);
                        } else if *newest > Some(rank) {
                            bail!("{}, of rank {rank:?}, though {newest:?} was confirmed in visit {visit:?}", login());
                        }
                    }
                }
                tally.add("logins", 1);
            }
            _ => {}
        }
    }
    Ok(())
}

fn trails_of(histories: &Histories, player: Uuid, tally: &mut Tally) -> Result<[Trail; SERVERS.len()]> {
    let steps = &histories.0[&player];
    let mut trails: [Trail; SERVERS.len()] = Default::default();
    let mut previous = None;
    for (revision, step) in steps {
        let Some(position) = step.position else { continue };
        let latest = || {
            let mut text = format!("{player}, whose latest revisions by then were");
            for (number, step) in steps.range(..=revision).rev().take(REVISIONS_SHOWN) {
                let RevisionInfo { time, author, reason, .. } = &step.info;
                text += &format!("\n{number} at {time} by {author} ({reason}): {:?}", step.position);
            }
            text
        };
        let server = (0..SERVERS.len()).find(|server| height_of(*server) == position[1]).with_context(latest)?;
        let stops = trails[server].stops.len();
        trails[server].extend(position).with_context(latest)?;
        match previous.replace(server) {
            Some(from) if is_arrival(&step.info) => {
                tally.add("hand-overs", 1);
                tally.add(&format!("hand-overs from a {} to a {}", kind_of(from), kind_of(server)), 1);
            }
            Some(from) if from == server && trails[server].stops.len() > stops => {
                tally.add(&format!("teleports within a {}", kind_of(server)), 1);
            }
            _ => {}
        }
    }
    Ok(trails)
}
