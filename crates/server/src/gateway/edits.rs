//! Edits of a live player.
//!
//! The gateway works a change out on the player's last save, by the rule that holds offline too. What differs afterwards
//! says how it is made: the gateway's own components are simply stored, the plugin sets slots of containers if they
//! still hold what that save says, and any other difference has to wait until the player has left.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::sleep;
use wayhold::change::{Change, ChangeRequest, Outcome, Subject, answer};
use wayhold::document::join_path;
use wayhold::online::{Deferral, Input};
use wayhold::storage::{Answer, InboxEntry, Revision};
use wayhold::{Document, Uuid, Value};

use super::link::Reply;
use super::own_components::is_own;
use super::receipt::Receipt;
use super::visit::Visit;

/// Each try works from a save that is one tick old. A player whose slots change even faster is tried again later.
const MAX_TRIES: usize = 8;

/// If the plugin finds the very same slots stale this often in a row, it cannot reach their container.
const MAX_SAME_TRIES: usize = 4;

/// After the game has removed a player, their leave is at the gateway within this time.
const TIME_TO_LEAVE: Duration = Duration::from_secs(2);

const NEEDS_OFFLINE: Input = Input::EditDeferred(Deferral::NeedsOffline);

impl Visit {
    pub async fn edit(self: Arc<Self>, entry: InboxEntry, revision: Revision) -> Input {
        // A gift depends only on the slots that it fills, which the plugin checks. That spares it a tick.
        let is_gift = matches!(ChangeRequest::decode(&entry.body), Ok(ChangeRequest { change: Change::Give(_), .. }));
        let mut needs_save = !is_gift;
        let mut is_fresh = false;
        let mut stale = Vec::new();
        for _ in 0..MAX_TRIES {
            if std::mem::take(&mut needs_save) {
                match self.refresh().await {
                    reply @ (Reply::Away | Reply::Gone | Reply::NoAnswer) => return put_off(&reply).await,
                    _ => is_fresh = true,
                }
            }
            let before = match self.present_state() {
                Ok(before) => before,
                // The change may be the repair.
                Err(_) => return NEEDS_OFFLINE,
            };
            let subject = Subject { uuid: self.player(), document: Some(&before), revision };
            let (after, receipt) = match answer(subject, &entry, &*self.plugin.worlds()) {
                Answer::Changed { document, outcome } => (document, Receipt::new(Some(&entry), &outcome)),
                Answer::Partly { document, note, rest } => (document, Receipt::of_part(&entry, &note, &rest)),
                other if is_fresh => return Input::Edited(other),
                _ => {
                    needs_save = true;
                    continue;
                }
            };
            let Some(difference) = Difference::between(&before, &after) else { return NEEDS_OFFLINE };
            if difference.slots.is_empty() {
                return match self.record(receipt, Some(&after)) {
                    Ok(_) => Input::Performed,
                    Err(error) => Input::Edited(Answer::Unchanged { outcome: Outcome::refused(error).encode() }),
                };
            }
            let same_tries = stale.iter().rev().take_while(|slots| **slots == difference.slots).count();
            if difference.has_own_components || same_tries == MAX_SAME_TRIES {
                return NEEDS_OFFLINE;
            }
            let mut action = self.action("slots").once_as(self.action_id(&entry)).with(receipt.encode());
            for Slot { container, slot, old, new } in &difference.slots {
                action = action.with(container).with(slot).with(old).with(new);
            }
            match self.plugin.link.call(action).await {
                Reply::Done(_) => return Input::Performed,
                Reply::Stale => {
                    is_fresh = true;
                    stale.push(difference.slots);
                }
                reply => return put_off(&reply).await,
            }
        }
        Input::EditDeferred(Deferral::Busy)
    }

    /// The same for every gateway, so that the plugin knows a change that it has performed for another. Each part of
    /// a change that arrives in parts has another body, and so another id.
    pub fn action_id(&self, entry: &InboxEntry) -> String {
        format!("{}/{}/{}", self.session.fence(), entry.id, Uuid::new_v5(&Uuid::NAMESPACE_OID, &entry.body))
    }
}

/// For a change that the plugin has not made. If it has after all, its receipt settles it.
pub(super) async fn put_off(reply: &Reply) -> Input {
    Input::EditDeferred(match reply {
        Reply::Unsaved => Deferral::UnsavedWorld,
        Reply::Away | Reply::NoAnswer => Deferral::NotInWorld,
        Reply::Gone => {
            // Whoever waits for the change should hear that it was applied offline, and not that it waits.
            sleep(TIME_TO_LEAVE).await;
            Deferral::NotInWorld
        }
        _ => Deferral::NeedsOffline,
    })
}

/// A change that can be made to a live player.
#[derive(Debug, Default, PartialEq)]
struct Difference {
    slots: Vec<Slot>,
    has_own_components: bool,
}

#[derive(Debug, PartialEq)]
struct Slot {
    /// A path below `Components`.
    container: String,
    slot: String,
    /// The stack's JSON, or nothing.
    old: String,
    new: String,
}

impl Difference {
    /// `None` if anything differs but slots and the gateway's own components.
    fn between(before: &Document, after: &Document) -> Option<Self> {
        let mut difference = Self::default();
        for (key, old, new) in differing(before, after) {
            if key != "Components" {
                return None;
            }
            for (name, old, new) in differing(old?.as_document()?, new?.as_document()?) {
                if is_own(name) {
                    difference.has_own_components = true;
                } else {
                    difference.add_slots(&join_path("", name), old?.as_document()?, new?.as_document()?)?;
                }
            }
        }
        Some(difference)
    }

    fn add_slots(&mut self, path: &str, before: &Document, after: &Document) -> Option<()> {
        let empty = Document::new();
        for (key, old, new) in differing(before, after) {
            if key != "Items" || !before.contains_key("Capacity") {
                self.add_slots(&join_path(path, key), old?.as_document()?, new?.as_document()?)?;
                continue;
            }
            let old_slots = old.map_or(Some(&empty), Value::as_document)?;
            let new_slots = new.map_or(Some(&empty), Value::as_document)?;
            for (slot, old, new) in differing(old_slots, new_slots) {
                let slot = slot.to_owned();
                self.slots.push(Slot { container: path.to_owned(), slot, old: json_of(old)?, new: json_of(new)? });
            }
        }
        Some(())
    }
}

/// Each key whose values differ, with both.
fn differing<'a>(
    before: &'a Document,
    after: &'a Document,
) -> impl Iterator<Item = (&'a str, Option<&'a Value>, Option<&'a Value>)> {
    let keys = before.keys().chain(after.keys().filter(|key| !before.contains_key(key)));
    keys.map(|key| (key, before.get(key), after.get(key))).filter(|(_, old, new)| old != new)
}

/// `None` for a value that is no stack.
fn json_of(stack: Option<&Value>) -> Option<String> {
    let Some(stack) = stack else { return Some(String::new()) };
    Some(String::from_utf8_lossy(&stack.as_document()?.to_json()).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn changed(path: &str, value: &str) -> Option<Difference> {
        let before = Document::parse(
            r#"{"Components": {"Mod_Pouch": {"Inside": {"Capacity": 2, "Items": {"0": {"Id": "Gem"}}}}, "Health": {"Value": 5}}}"#,
        )
        .unwrap();
        let mut after = before.clone();
        after.set_at(path, value.parse::<Value>().unwrap()).unwrap();
        Difference::between(&before, &after)
    }

    #[test]
    fn only_slots_and_own_components_can_change_while_a_player_plays() {
        let slots = changed("Components.Mod_Pouch.Inside.Items", r#"{"1": {"Id": "Gem"}}"#).unwrap().slots;
        let summary: Vec<_> =
            slots.iter().map(|it| (&*it.container, &*it.slot, it.old.is_empty(), it.new.is_empty())).collect();
        assert_eq!(summary, [("Mod_Pouch.Inside", "0", false, true), ("Mod_Pouch.Inside", "1", true, false)]);

        let homes = changed("Components.Wayhold_Homes.Version", "1");
        assert_eq!(homes, Some(Difference { slots: Vec::new(), has_own_components: true }));

        for path in ["Components.Health.Value", "Components.Mod_Pouch.Inside.Capacity", "Components.New.Key", "Version"]
        {
            assert_eq!(changed(path, "3"), None, "{path}");
        }
    }
}
