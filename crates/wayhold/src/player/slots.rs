//! Putting stacks into a player's slots, and taking them out.

use std::collections::HashSet;

use wayhold_document::{Document, Value};

use super::containers::{ContainerKind, Layout, clear_slot};
use super::inventory::{Inventory, LooseStack, Stack, held_by, quantity};
use super::item::{Item, is_named};
use super::loss::distance;
use super::paths::{full_path, value_at};

/// Where the game puts what a player picks up, in order.
pub(super) const TAKE_ANYTHING: [ContainerKind; 3] =
    [ContainerKind::Hotbar, ContainerKind::Storage, ContainerKind::Backpack];

/// Where a rune goes that cannot have its old slot. Only its having been in the game's containers for runes shows that it
/// is one, and that the bag takes it.
const TAKE_RUNES: [ContainerKind; 4] =
    [ContainerKind::Runes, ContainerKind::Storage, ContainerKind::Hotbar, ContainerKind::Backpack];

/// A core rune, and then its supports.
const ABILITY_ROW: i64 = 3;

/// A bag was not taken, since what it holds would have gone with it.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("a {0} holds other items, and the inventory has no room for those")]
pub(crate) struct FullBag(String);

/// A player who has no containers yet gets the game's usual ones, in the layout that every build reads.
pub(super) fn with_containers(player: &Document) -> Document {
    use ContainerKind::{Armor, Backpack, Hotbar, Storage, Tool, Utility};
    let mut player = player.clone();
    if Layout::of(&player).is_some() {
        return player;
    }
    let container = |slots| match slots {
        0 => Document::new().with("Id", "Empty"),
        _ => Document::new().with("Id", "Simple").with("Capacity", slots).with("Items", Document::new()),
    };
    let mut add_if_absent = |path: &str, value: Value| {
        // Where the way is blocked there is no container, and so no room.
        if value_at(&player, path).is_none_or(Value::is_null) {
            let _ = player.set_at(&full_path(path), value);
        }
    };
    add_if_absent("Player.Version", 5.into());
    add_if_absent("Player.Inventory.Version", 4.into());
    for (kind, slots) in [(Storage, 36), (Armor, 4), (Hotbar, 9), (Utility, 4), (Backpack, 0), (Tool, 23)] {
        add_if_absent(kind.path(Layout::Nested), container(slots).into());
    }
    player
}

/// Gives the player what fits of `stacks`, and answers with the rest.
///
/// A stack returns to its old slot if that is free. The others are spread over the inventory afterwards, so that they
/// take no slot that another could have returned to.
pub(crate) fn put_back(player: &mut Document, stacks: &[LooseStack]) -> Vec<LooseStack> {
    if stacks.is_empty() {
        return Vec::new();
    }
    *player = with_containers(player);
    let open_rows = open_ability_rows(player, stacks);
    let mut displaced = Vec::new();
    for loose in stacks {
        let has_returned = match &loose.origin {
            Some((ContainerKind::Abilities, slot)) if !open_rows.contains(&(slot / ABILITY_ROW)) => false,
            Some((kind, slot)) => put_if_free(player, kind, *slot, &loose.stack),
            None => false,
        };
        if !has_returned {
            displaced.push(loose);
        }
    }
    let mut rest = Vec::new();
    for loose in displaced {
        let is_rune = matches!(loose.origin, Some((ContainerKind::Abilities | ContainerKind::Runes, _)));
        let kinds = if is_rune { &TAKE_RUNES[..] } else { &TAKE_ANYTHING[..] };
        let left = spread(player, kinds, &loose.stack, loose.stack_size);
        if left > 0 {
            rest.push(loose.with_quantity(left));
        }
    }
    rest
}

/// The rows of ability slots that `stacks` may return to. A support needs the core that it was equipped with, and the
/// game limits duplicates. So a row must be empty, and come back with its core and with no rune that is equipped now.
fn open_ability_rows(player: &Document, stacks: &[LooseStack]) -> HashSet<i64> {
    let equipped = ContainerKind::Abilities.find(player).map(|container| container.slots()).unwrap_or_default();
    let mut with_core = HashSet::new();
    let mut closed: HashSet<_> = equipped.iter().map(|(slot, _)| slot / ABILITY_ROW).collect();
    for loose in stacks {
        let Some((ContainerKind::Abilities, slot)) = loose.origin else { continue };
        if slot % ABILITY_ROW == 0 {
            with_core.insert(slot / ABILITY_ROW);
        }
        if equipped.iter().any(|(_, rune)| rune.get("Id") == loose.stack.get("Id")) {
            closed.insert(slot / ABILITY_ROW);
        }
    }
    &with_core - &closed
}

fn put_if_free(player: &mut Document, kind: &ContainerKind, slot: i64, stack: &Document) -> bool {
    let Some(container) = kind.find(player) else { return false };
    let path = container.slot_path(slot);
    let is_free = (0..container.capacity()).contains(&slot) && player.at(&path).is_none_or(Value::is_null);
    is_free && player.set_at(&path, stack.clone()).is_ok()
}

/// Fills up stacks of the same in `kinds`, and then takes free slots there. Answers how many did not fit.
pub(super) fn spread(player: &mut Document, kinds: &[ContainerKind], stack: &Document, stack_size: i64) -> i64 {
    let mut left = quantity(stack);
    // Splitting a bag would double its contents, and merging two would halve them.
    let has_contents = !held_by(stack).is_empty();
    let stack_size = if has_contents { left } else { stack_size.max(1) };
    // Two stacks can be merged if they differ in nothing but their quantity.
    let single = |stack: &Document| stack.clone().with("Quantity", 1);

    // The path of each slot that could take some, with how many it holds now.
    let mut started = Vec::new();
    let mut free = Vec::new();
    for container in kinds.iter().filter_map(|kind| kind.find(player)) {
        let all_slots = 0..container.capacity();
        let mut taken = HashSet::new();
        for (slot, owned) in container.slots() {
            taken.insert(slot);
            let is_alike = owned.get("Id") == stack.get("Id") && single(owned) == single(stack);
            if is_alike && !has_contents && all_slots.contains(&slot) {
                started.push((container.slot_path(slot), quantity(owned)));
            }
        }
        let free_slots = all_slots.filter(|slot| !taken.contains(slot)).take(left as usize);
        free.extend(free_slots.map(|slot| (container.slot_path(slot), 0)));
    }
    for (path, present) in started.into_iter().chain(free) {
        let added = left.min(stack_size - present);
        if added > 0 && player.set_at(&path, stack.clone().with("Quantity", present + added)).is_ok() {
            left -= added;
        }
    }
    left
}

/// Takes up to `count` of what an operator calls `name`, and answers how many that was. Plain ones go first.
pub(crate) fn take_named(player: &mut Document, name: &str, count: i64) -> Result<i64, FullBag> {
    let rank = |stack: &Stack| (!stack.contents.is_empty(), !stack.item().is_plain(), stack.quantity);
    take(player, count, |stack| is_named(&stack.id, name), rank)
}

/// Takes up to as many of the same item as `given` is, the nearest in wear first, and answers how many that was.
pub(crate) fn take_like(player: &mut Document, given: &LooseStack) -> Result<i64, FullBag> {
    let Some(given) = given.as_stack(String::new()) else { return Ok(0) };
    let item = Item::of(&given.stored);
    take(player, given.quantity, |stack| stack.item() == item, |stack| distance(&given, stack))
}

/// What a taken bag holds stays with the player. After an error they are as they were.
fn take<R: Ord>(
    player: &mut Document,
    count: i64,
    is_wanted: impl Fn(&Stack) -> bool,
    rank: impl Fn(&Stack) -> R,
) -> Result<i64, FullBag> {
    let mut after = player.clone();
    let mut taken = 0;
    while taken < count {
        // Emptying a slot can move other stacks, so each is looked for afresh.
        let inventory = Inventory::of(&after);
        let wanted = inventory.all_stacks().into_iter().filter(|stack| stack.quantity > 0 && is_wanted(stack));
        let Some(stack) = wanted.min_by_key(|stack| rank(stack)) else { break };
        // A slot that is spelled oddly, such as `07`, has no path.
        let Some(Value::Document(stored)) = after.at_mut(&stack.path) else { break };
        let part = stack.quantity.min(count - taken);
        taken += part;
        if part < stack.quantity {
            stored.insert("Quantity", stack.quantity - part);
            continue;
        }
        clear_slot(&mut after, &stack.path);
        for inner in &stack.contents {
            if spread(&mut after, &TAKE_ANYTHING, &inner.stored, inner.quantity) > 0 {
                return Err(FullBag(stack.id.clone()));
            }
        }
    }
    *player = after;
    Ok(taken)
}
