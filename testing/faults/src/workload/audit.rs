//! Holds what is stored at the end against what was promised on the way.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use anyhow::{Context, Result, bail, ensure};
use wayhold::change::{Outcome, Status};
use wayhold::storage::{ChangeStatus, Origin, RevisionInfo};
use wayhold::{Storage, Uuid};
use wayhold_testbed::sample;

use super::operator::apply_offline;
use super::{Belongings, Entry, Fact, Histories, SERVERS, STARTING_GEMS, gems_traded, height_of};

/// How much a run did, to show that passing means something.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Tally(pub BTreeMap<String, u64>);

impl Tally {
    /// How often that happened.
    pub fn of(&self, what: &str) -> u64 {
        self.0.get(what).copied().unwrap_or(0)
    }

    /// Counts `more` of something.
    pub fn add(&mut self, what: &str, more: u64) {
        *self.0.entry(what.to_owned()).or_default() += more;
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|(what, count)| writeln!(f, "{count:>10}  {what}"))
    }
}

/// Checks one owner, a constant total, no confirmed save lost, and one outcome a teleport. No server may be running.
pub async fn audit(storage: &Storage, players: u64, journal: &[Entry]) -> Result<Tally> {
    let mut histories = Histories::default();
    histories.read(storage, players, is_arrival).await?;
    audit_with(storage, players, journal, &histories).await
}

/// As [`audit`], with histories that the caller has read.
pub(crate) async fn audit_with(
    storage: &Storage,
    players: u64,
    journal: &[Entry],
    histories: &Histories,
) -> Result<Tally> {
    let mut audit = Audit { storage, journal, histories, players: BTreeMap::new(), tally: Tally::default() };
    for player in (0..players).map(sample::uuid) {
        storage.drain(player, apply_offline(player)).await.context("a player was never let go of")?;
        audit.players.insert(player, Belongings::stored(storage, player).await?);
    }
    audit.one_owner().context("one owner")?;
    audit.constant_total().await.context("a constant total")?;
    audit.no_confirmed_save_lost().context("no confirmed save lost")?;
    audit.one_outcome().context("one outcome a teleport")?;
    audit.everybody_recovers().context("nobody is locked out")?;
    Ok(audit.tally)
}

/// Whether the revision is that of a ticket being used.
pub(crate) fn is_arrival(info: &RevisionInfo) -> bool {
    info.reason == "arrive"
}

struct Audit<'a> {
    storage: &'a Storage,
    journal: &'a [Entry],
    histories: &'a Histories,
    players: BTreeMap<Uuid, Belongings>,
    tally: Tally,
}

impl<'a> Audit<'a> {
    fn facts(&self) -> impl Iterator<Item = &'a Fact> + use<'a> {
        self.journal.iter().map(|(_, fact)| fact)
    }

    fn one_owner(&mut self) -> Result<()> {
        // A visit had begun by the first of its times, and lasted at least until the second.
        let mut visits = BTreeMap::<Uuid, BTreeMap<(u32, u32), (u64, u64)>>::new();
        for (time, fact) in self.journal {
            match fact {
                Fact::Playing { run, since, visits: seen } => seen.iter().for_each(|(player, visit)| {
                    visits.entry(*player).or_default().entry((*run, *visit)).or_insert((*time, 0)).1 = *since;
                }),
                Fact::Overstayed { run, player } => {
                    bail!("run {run} let {player} play on without a lease, at {time} µs")
                }
                _ => {}
            }
        }
        for (player, visits) in visits {
            let mut visits: Vec<_> =
                visits.into_iter().map(|((run, _), (begun, lasted))| (begun, lasted, run)).collect();
            visits.sort_unstable();
            for [(_, lasted, earlier), (begun, _, later)] in visits.array_windows() {
                ensure!(
                    lasted <= begun,
                    "run {earlier} had {player} until {lasted} µs, and run {later} from {begun} µs"
                );
            }
        }
        Ok(())
    }

    async fn constant_total(&mut self) -> Result<()> {
        let mut expected: BTreeMap<_, _> = self.players.keys().map(|player| (*player, STARTING_GEMS)).collect();
        let accepted: BTreeSet<_> = self
            .facts()
            .filter_map(|fact| if let Fact::Accepted { change } = fact { Some(change) } else { None })
            .collect();
        for fact in self.facts() {
            let Fact::Ordered { change, player, gems } = fact else { continue };
            match self.storage.change_status(*player, change).await? {
                Some(ChangeStatus::Done { .. }) if *gems == 0 => self.tally.add("operator's teleports answered", 1),
                Some(ChangeStatus::Done { outcome, .. }) if Outcome::decode(&outcome)?.status == Status::Changed => {
                    *expected.entry(*player).or_default() += i64::from(*gems);
                    self.tally.add("gifts", 1);
                }
                None if !accepted.contains(change) => {}
                other => bail!("change {change} for {player} ended as {other:?}"),
            }
        }
        let mut sides = BTreeMap::<i64, Vec<i64>>::new();
        for (player, Belongings { gems, trades, .. }) in &self.players {
            let expected = expected[player] + trades.iter().copied().map(gems_traded).sum::<i64>();
            ensure!(*gems == expected, "{player} has {gems} gems, and their gifts and trades make {expected}");
            for side in trades.iter() {
                sides.entry(side.abs()).or_default().push(*side);
            }
        }
        for (trade, sides) in &sides {
            ensure!(matches!(sides[..], [one, other] if one == -other), "trade {trade} has the sides {sides:?}");
        }
        self.tally.add("trades", sides.len() as u64);
        Ok(())
    }

    fn no_confirmed_save_lost(&mut self) -> Result<()> {
        let mut stored = BTreeSet::new();
        for (player, Belongings { notes, trades, .. }) in &self.players {
            for deed in notes.iter().chain(trades) {
                ensure!(stored.insert((*player, deed.abs())), "{player} did deed {deed} twice");
            }
        }
        let outcomes = self.outcomes();
        for fact in self.facts() {
            let (player, deed) = match fact {
                Fact::Saved { player, deed } => (player, deed),
                Fact::Sent { player, hop, .. } if outcomes.get(hop).is_some_and(|all| all == &[None]) => (player, hop),
                _ => continue,
            };
            ensure!(stored.contains(&(*player, *deed)), "{player} has lost deed {deed}");
            self.tally.add("confirmed saves found", 1);
        }
        Ok(())
    }

    /// Each hop's outcomes, where `None` is "handed over".
    fn outcomes(&self) -> BTreeMap<i64, Vec<Option<&'a str>>> {
        let mut outcomes = BTreeMap::<_, Vec<_>>::new();
        for fact in self.facts() {
            if let Fact::Ended { hop, failure } = fact {
                outcomes.entry(*hop).or_default().push(failure.as_deref());
            }
        }
        outcomes
    }

    fn one_outcome(&mut self) -> Result<()> {
        let arrivals = self.arrivals()?;
        let outcomes = self.outcomes();
        let killed: BTreeSet<_> =
            self.facts().filter_map(|fact| if let Fact::Killed { run } = fact { Some(run) } else { None }).collect();
        let outcomes_of = |hop| outcomes.get(hop).map_or(&[][..], Vec::as_slice);
        for fact in self.facts() {
            match fact {
                Fact::Sent { run, hop, player, to } => {
                    let arrival = arrivals.get(hop);
                    ensure!(arrival.is_none_or(|found| *found == (*player, *to)), "hop {hop} ended at {arrival:?}");
                    let what = match (outcomes_of(hop), arrival) {
                        ([None], Some(_)) => "hand-overs",
                        ([Some(_)], None) => "hand-overs that failed, and moved nobody",
                        ([], _) if killed.contains(run) => "hand-overs whose sender was killed",
                        (outcomes, _) => bail!("hop {hop} has the outcomes {outcomes:?} and the arrival {arrival:?}"),
                    };
                    self.tally.add(what, 1);
                }
                Fact::Entered { player, server, position: position @ [x, y, _], hop } => {
                    ensure!(*y == height_of(*server), "{player} stood at {position:?} on {}", SERVERS[*server]);
                    // The inbox comes before play, so an operator's teleport may have come between.
                    if let Some(hop) = hop.as_ref().filter(|hop| outcomes_of(hop) == [None] && *x > 0.0) {
                        ensure!(*x == *hop as f64, "after hop {hop}, {player} first stood at {position:?}");
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Who arrived with each teleport, and on which server, as history has it.
    fn arrivals(&mut self) -> Result<BTreeMap<i64, (Uuid, usize)>> {
        let mut arrivals = BTreeMap::new();
        for (player, steps) in &self.histories.0 {
            let refused = steps.values().filter(|step| step.info.origin == Origin::Refused);
            self.tally.add("stale saves refused", refused.count() as u64);
            for step in steps.values().filter(|step| is_arrival(&step.info)) {
                let server = SERVERS.iter().position(|name| *name == step.info.author).context("a server's name")?;
                let [x, y, _] = step.position.context("a place")?;
                ensure!(y == height_of(server), "{player} arrived on {} at the height {y}", SERVERS[server]);
                ensure!(arrivals.insert(x as i64, (*player, server)).is_none(), "teleport {x} took effect twice");
            }
        }
        Ok(arrivals)
    }

    fn everybody_recovers(&mut self) -> Result<()> {
        let mut locked_out: BTreeSet<_> = self.players.keys().collect();
        for fact in self.facts() {
            match fact {
                Fact::Recovered { player } => drop(locked_out.remove(player)),
                Fact::Fault(what) => self.tally.add(&format!("fault: {what}"), 1),
                _ => {}
            }
        }
        ensure!(locked_out.is_empty(), "{locked_out:?} could not play after the faults were over");
        Ok(())
    }
}
