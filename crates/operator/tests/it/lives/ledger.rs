//! What the player must own, and what each change has done to that.

use super::game::Counts;

#[derive(Default)]
pub struct Ledger {
    pub held: Counts,
    pub changes: Vec<Entry>,
}

#[derive(Default)]
pub struct Entry {
    pub id: String,
    pub kind: Kind,
    pub gave: Counts,
    pub took: Counts,
    /// What it is still to give.
    pub waiting: Counts,
    /// Of what it gave, how many the player has held without a break.
    pub unspent: Counts,
    /// The same, where a change that was undone is no break.
    pub unspent_but_for_undone: Counts,
    /// What it took of that from each other change, by index.
    pub took_unspent: Vec<(usize, Counts)>,
    /// For an undo, the index of its change.
    pub undoes: Option<usize>,
    /// For a restore, how many changes there had been when the state that it goes by was saved.
    pub changes_before_state: usize,
    /// How many changes there had been when the last of it arrived.
    pub changes_by_arrival: usize,
    /// What a restore or an import has given in its place.
    pub superseded: Counts,
    /// Whether it was cancelled or undone.
    pub is_withdrawn: bool,
    pub is_undone: bool,
}

#[derive(Debug, Default, Clone, Copy, PartialEq)]
pub enum Kind {
    #[default]
    Gift,
    Take,
    Restore,
    Import,
    Undo,
}

impl Ledger {
    /// The player's items have become `held`, by no change of an operator's.
    pub fn played(&mut self, held: Counts) {
        self.held = held;
        for change in &mut self.changes {
            change.unspent = least(&change.unspent, &self.held);
            change.unspent_but_for_undone = least(&change.unspent_but_for_undone, &self.held);
        }
    }

    /// The change at `index` has added `difference` to the player's items.
    pub fn applied(&mut self, index: usize, difference: &Counts) {
        let changes = self.changes.len();
        let change = &mut self.changes[index];
        if !gains(difference).is_empty() {
            change.changes_by_arrival = changes;
        }
        change.gave = sum(&change.gave, &gains(difference));
        change.unspent = sum(&change.unspent, &gains(difference));
        change.took = sum(&change.took, &losses(difference));
        change.unspent_but_for_undone = sum(&change.unspent_but_for_undone, &gains(difference));
        if let Some(undone) = change.undoes {
            for (other, taken) in self.changes[undone].took_unspent.clone() {
                let other = &mut self.changes[other].unspent_but_for_undone;
                *other = sum(other, &least(&taken, &gains(difference)));
            }
        }

        let held = sum(&self.held, difference);
        let taken = self.changes.iter().map(|other| gains(&less(&other.unspent_but_for_undone, &held)));
        let taken: Vec<_> = taken.enumerate().collect();
        self.changes[index].took_unspent.extend(taken);
        self.played(held);
    }

    /// What waits to be given back. A gift gives nothing back.
    pub fn returning(&self) -> Counts {
        let returns = self.changes.iter().filter(|change| change.kind != Kind::Gift);
        returns.fold(Counts::new(), |all, change| sum(&all, &change.waiting))
    }
}

/// Whatever their metadata.
pub fn of_id(counts: &Counts, id: &str) -> i64 {
    counts.iter().filter(|(item, _)| item.0 == id).map(|(_, count)| count).sum()
}

pub fn sum(first: &Counts, second: &Counts) -> Counts {
    let mut sum = first.clone();
    for (item, count) in second {
        *sum.entry(item.clone()).or_default() += count;
    }
    sum.retain(|_, count| *count != 0);
    sum
}

pub fn less(first: &Counts, second: &Counts) -> Counts {
    sum(first, &second.iter().map(|(item, count)| (item.clone(), -count)).collect())
}

pub fn least(first: &Counts, second: &Counts) -> Counts {
    less(first, &gains(&less(first, second)))
}

pub fn gains(difference: &Counts) -> Counts {
    difference.iter().filter(|(_, count)| **count > 0).map(|(item, count)| (item.clone(), *count)).collect()
}

pub fn losses(difference: &Counts) -> Counts {
    gains(&less(&Counts::new(), difference))
}

pub fn is_within(part: &Counts, whole: &Counts) -> bool {
    losses(&less(whole, part)).is_empty()
}
