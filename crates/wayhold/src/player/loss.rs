//! Which stacks of an earlier state a later one lacks.

use std::collections::{BTreeMap, HashMap};

use wayhold_document::Document;

use super::containers::clear_slot;
use super::inventory::{Inventory, LooseStack, Stack};
use super::item::{Item, stateless_id};

/// Comparing every earlier stack of an item with every later one takes too long beyond this many pairs. They are then
/// paired in the order of their slots, which gets the counts right and perhaps not the wear.
const MAX_COMPARED_PAIRS: usize = 250_000;

/// What a player had, and no longer has.
///
/// A change of slot, container, wear or state is no loss. Of several like tools, the nearest in wear has survived. An
/// item in whose place they have one with other metadata is *changed*, which is no loss either.
#[derive(Debug, Clone)]
pub struct Loss {
    /// A holder comes before what it holds.
    stacks: Vec<Missing>,
}

#[derive(Debug, Clone)]
struct Missing {
    stack: Stack,
    lost: i64,
    changed: i64,
    /// The largest stack of this id that the player was seen to have.
    stack_size: i64,
}

/// One state's stacks, each with how many of it are not paired with one of the other state yet.
struct Unpaired<'a> {
    stacks: Vec<&'a Stack>,
    counts: Vec<i64>,
}

impl Loss {
    /// What `now` lacks of `then`.
    pub fn between(then: &Inventory, now: &Inventory) -> Self {
        let mut earlier = Unpaired::of(then);
        let mut later = Unpaired::of(now);
        pair_off(&mut earlier, &mut later, Stack::item);
        let not_the_same = earlier.counts.clone();
        pair_off(&mut earlier, &mut later, |stack| stateless_id(&stack.id).to_owned());

        let mut largest = HashMap::new();
        for stack in earlier.stacks.iter().chain(&later.stacks) {
            let size = largest.entry(stack.id.as_str()).or_insert(1);
            *size = stack.quantity.max(*size);
        }
        let mut stacks = Vec::new();
        for (index, &stack) in earlier.stacks.iter().enumerate() {
            if not_the_same[index] > 0 {
                let lost = earlier.counts[index];
                let changed = not_the_same[index] - lost;
                stacks.push(Missing { stack: stack.clone(), lost, changed, stack_size: largest[stack.id.as_str()] });
            }
        }
        Self { stacks }
    }

    /// All of `stacks`, so that they can be [limited](Self::limit).
    pub fn of(stacks: &[LooseStack]) -> Self {
        Self::between(&Inventory::default().with(stacks), &Inventory::default())
    }

    /// How many of each item are lost.
    pub fn lost(&self) -> BTreeMap<Item, i64> {
        let mut totals = BTreeMap::new();
        for missing in self.stacks.iter().filter(|missing| missing.lost > 0) {
            *totals.entry(missing.stack.item()).or_default() += missing.lost;
        }
        totals
    }

    /// How many are changed, by their id.
    pub fn changed(&self) -> BTreeMap<&str, i64> {
        let mut totals = BTreeMap::new();
        for missing in self.stacks.iter().filter(|missing| missing.changed > 0) {
            *totals.entry(stateless_id(&missing.stack.id)).or_default() += missing.changed;
        }
        totals
    }

    /// Counts what is changed as lost.
    #[must_use]
    pub fn including_changed(mut self) -> Self {
        for missing in &mut self.stacks {
            missing.lost += std::mem::take(&mut missing.changed);
        }
        self
    }

    /// Keeps, of each stack and the number that is lost of it, as many as `allow` answers.
    pub fn limit(&mut self, mut allow: impl FnMut(&Stack, i64) -> i64) {
        for missing in &mut self.stacks {
            missing.lost = allow(&missing.stack, missing.lost).clamp(0, missing.lost);
        }
    }

    /// The lost stacks. What was lost together with its bag is inside that.
    pub fn stacks(&self) -> Vec<LooseStack> {
        let mut unplaced: HashMap<_, _> = self.stacks.iter().map(|it| (it.stack.path.as_str(), it.lost)).collect();
        let mut stacks = Vec::new();
        for missing in &self.stacks {
            if let Some(stack) = lost_part(&missing.stack, &mut unplaced) {
                stacks.push(missing.loose(stack));
            }
        }
        stacks
    }

    /// The lost stacks, with every bag empty and its contents beside it.
    pub fn unpacked_stacks(&self) -> Vec<LooseStack> {
        let mut stacks = Vec::new();
        for missing in &self.stacks {
            let mut only_this = HashMap::from([(missing.stack.path.as_str(), missing.lost)]);
            if let Some(stack) = lost_part(&missing.stack, &mut only_this) {
                stacks.push(missing.loose(stack));
            }
        }
        stacks
    }
}

impl Missing {
    fn loose(&self, stack: Document) -> LooseStack {
        let Stack { container, slot, is_in_a_bag, .. } = &self.stack;
        let origin = if *is_in_a_bag { None } else { Some((container.clone(), *slot)) };
        LooseStack { stack, origin, stack_size: self.stack_size }
    }
}

/// As much of `stack`, and of what it holds, as `unplaced` has by path. It takes that out of `unplaced`.
fn lost_part(stack: &Stack, unplaced: &mut HashMap<&str, i64>) -> Option<Document> {
    let count = unplaced.remove(stack.path.as_str()).filter(|count| *count > 0)?;
    let mut lost = stack.stored.clone().with("Quantity", count);
    for inner in &stack.contents {
        let path = &inner.path[stack.path.len() + 1..];
        match (lost_part(inner, unplaced), lost.at_mut(path)) {
            (Some(inner), Some(slot)) => *slot = inner.into(),
            _ => clear_slot(&mut lost, path),
        }
    }
    Some(lost)
}

impl<'a> Unpaired<'a> {
    fn of(inventory: &'a Inventory) -> Self {
        let stacks = inventory.all_stacks();
        Self { counts: stacks.iter().map(|stack| stack.quantity).collect(), stacks }
    }

    /// The indexes of the stacks that have some left, by `key`.
    fn grouped<K: Ord>(&self, key: impl Fn(&Stack) -> K) -> BTreeMap<K, Vec<usize>> {
        let mut groups = BTreeMap::<K, Vec<usize>>::new();
        for (index, stack) in self.stacks.iter().enumerate() {
            if self.counts[index] > 0 {
                groups.entry(key(stack)).or_default().push(index);
            }
        }
        groups
    }
}

/// Pairs earlier items with later ones of the same `key`, those that are most alike first.
fn pair_off<K: Ord>(earlier: &mut Unpaired<'_>, later: &mut Unpaired<'_>, key: impl Fn(&Stack) -> K) {
    let later_groups = later.grouped(&key);
    for (key, olds) in earlier.grouped(&key) {
        let Some(news) = later_groups.get(&key) else { continue };
        let mut pair = |old: usize, new: usize| {
            let count = earlier.counts[old].min(later.counts[new]);
            earlier.counts[old] -= count;
            later.counts[new] -= count;
            earlier.counts[old] == 0
        };
        if olds.len() * news.len() <= MAX_COMPARED_PAIRS {
            let mut pairs: Vec<_> = olds.iter().flat_map(|&old| news.iter().map(move |&new| (old, new))).collect();
            pairs.sort_by_cached_key(|&(old, new)| distance(earlier.stacks[old], later.stacks[new]));
            for (old, new) in pairs {
                pair(old, new);
            }
        } else {
            let mut next_new = 0;
            for old in olds {
                while next_new < news.len() && !pair(old, news[next_new]) {
                    next_new += 1;
                }
            }
        }
    }
}

/// Sorts first for the stacks that are most likely one and the same.
pub(super) fn distance(first: &Stack, second: &Stack) -> impl Ord + use<> {
    // The bits of a number that is not negative are ordered as the number is.
    let wear = (first.durability - second.durability).abs() + (first.max_durability - second.max_durability).abs();
    let differs = |key| first.stored.get(key) != second.stored.get(key);
    (
        wear.to_bits(),
        differs("Id"),
        differs("QualityOverride") || differs("Quality"),
        differs("Metadata"),
        !first.is_in_slot_of(second),
        first.quantity != second.quantity,
    )
}
