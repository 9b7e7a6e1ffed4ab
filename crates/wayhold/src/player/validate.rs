//! What would stop the game from loading a player, though the file parses.

use std::fmt;

use serde::Serialize;
use wayhold_document::{Document, Glance, GlanceKind, Value, join_path, split_path};

use self::Shape::{AtLeastZero, Bool, Container, Integer, List, Map, Number, Object, OneOf, Stack, Text, Uuid};
use super::containers::{others_in, slot_count};
use super::paths::{COMPONENTS, below_components, value_at};

/// What the game's decoder takes at one place. Keys that are not named are not judged.
enum Shape {
    Bool,
    Text,
    Number,
    AtLeastZero,
    Integer(i32, i32),
    Uuid,
    OneOf(&'static [&'static str]),
    Object(Members),
    Map(&'static Shape),
    List(&'static Shape),
    Container,
    Stack,
}

type Members = &'static [(&'static str, Shape)];

const INT: Shape = Integer(i32::MIN, i32::MAX);
const SLOT: Shape = Integer(i8::MIN as i32, i8::MAX as i32);
const VECTOR: Shape = Object(&[("X", Number), ("Y", Number), ("Z", Number)]);
const ANGLES: Shape = Object(&[("Pitch", Number), ("Yaw", Number), ("Roll", Number)]);
const FLAT_TRANSFORM: Shape =
    Object(&[("X", Number), ("Y", Number), ("Z", Number), ("Pitch", Number), ("Yaw", Number), ("Roll", Number)]);
const SPLIT_INVENTORY: Shape = Object(&[("Inventory", Container), ("ActiveSlot", SLOT)]);

const STACK: Members = &[
    ("Id", Text),
    ("Quantity", Integer(1, i32::MAX)),
    ("Durability", AtLeastZero),
    ("MaxDurability", AtLeastZero),
    ("Metadata", Object(&[])),
    ("OverrideDroppedItemAnimation", Bool),
];
const CONTAINER: Members = &[("Id", Text), ("Capacity", Integer(0, i16::MAX as i32)), ("Items", Map(&Stack))];

const NESTED_INVENTORY: Shape = Object(&[
    ("Version", INT),
    ("Storage", Container),
    ("Armor", Container),
    ("HotBar", Container),
    ("Utility", Container),
    ("Backpack", Container),
    ("Tool", Container),
    ("ActiveHotbarSlot", SLOT),
    ("ActiveUtilitySlot", SLOT),
    ("ActiveToolsSlot", SLOT),
]);

const BED: Shape = Object(&[
    ("BlockPosition", Object(&[("X", INT), ("Y", INT), ("Z", INT)])),
    ("RespawnPosition", VECTOR),
    ("Name", Text),
]);
const VISIT: Shape = Object(&[
    ("LastPosition", FLAT_TRANSFORM),
    ("LastMovementStates", Object(&[("Flying", Bool)])),
    ("FirstSpawn", Bool),
    ("RespawnPoints", List(&BED)),
    ("DeathPositions", List(&Object(&[("MarkerId", Text), ("Transform", FLAT_TRANSFORM), ("Day", INT)]))),
]);
const PLAYER_DATA: Shape = Object(&[
    ("BlockIdVersion", INT),
    ("World", Text),
    ("KnownRecipes", List(&Text)),
    ("PerWorldData", Map(&VISIT)),
    ("DiscoveredZones", List(&Text)),
]);
const PLAYER: Shape = Object(&[
    ("Version", INT),
    ("UUID", Uuid),
    ("GameMode", OneOf(&["Adventure", "Creative"])),
    ("Inventory", NESTED_INVENTORY),
    ("PlayerData", PLAYER_DATA),
    ("HotbarManager", Object(&[("SavedHotbars", List(&Container)), ("CurrentHotbar", INT)])),
]);
const RETURN_POINT: Shape = Object(&[("World", Uuid), ("ReturnPoint", FLAT_TRANSFORM), ("ReturnOnReconnect", Bool)]);

const KNOWN_COMPONENTS: Shape = Object(&[
    ("Player", PLAYER),
    ("UUID", Object(&[("UUID", Uuid)])),
    ("Nameplate", Object(&[("Text", Text)])),
    ("DisplayName", Object(&[("DisplayName", Object(&[("RawText", Text)]))])),
    ("Transform", Object(&[("Position", VECTOR), ("Rotation", ANGLES)])),
    ("HeadRotation", Object(&[("Rotation", ANGLES)])),
    ("Velocity", Object(&[("Velocity", VECTOR)])),
    ("EntityStats", Object(&[("Version", INT), ("Stats", Map(&Object(&[("Id", Text), ("Value", Number)])))])),
    ("Instance", Object(&[("ReturnPoint", RETURN_POINT)])),
    ("StorageInventory", SPLIT_INVENTORY),
    ("HotbarInventory", SPLIT_INVENTORY),
    ("ArmorInventory", SPLIT_INVENTORY),
    ("UtilityInventory", SPLIT_INVENTORY),
    ("BackpackInventory", SPLIT_INVENTORY),
    ("ToolInventory", SPLIT_INVENTORY),
    ("AbilitySlotsInventory", SPLIT_INVENTORY),
    ("RuneBagInventory", SPLIT_INVENTORY),
]);

/// The game refuses a version above its own. Its own is not on disk, but it wrote the one that is there.
const VERSIONS: [&str; 3] = ["Player.Version", "Player.Inventory.Version", "EntityStats.Version"];

/// Each of [`VERSIONS`] as game 0.7 writes it.
const KNOWN_VERSIONS: [i64; 3] = [5, 4, 5];

/// What shows that a newer game than Wayhold knows has written the player, if anything does.
#[doc(hidden)]
pub fn newer_version(player: &Document) -> Option<String> {
    VERSIONS.into_iter().zip(KNOWN_VERSIONS).find_map(|(path, known)| {
        let found = value_at(player, path)?.as_i64().filter(|found| *found > known)?;
        Some(format!("{path} is {found}, not {known}"))
    })
}

/// A value that the game would refuse, or an item that it would drop.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Fault {
    /// Dotted, below `Components`.
    pub path: String,
    /// What was expected, and what was found.
    pub problem: String,
}

impl Fault {
    fn expected(path: &str, wanted: &str, found: Option<&Value>) -> Self {
        let found = found.map_or_else(|| "nothing".to_owned(), Value::describe);
        Self { path: path.to_owned(), problem: format!("expected {wanted}, found {found}") }
    }

    #[cold]
    fn move_under(&mut self, key: &str) {
        let key = join_path("", key);
        self.path = if self.path.is_empty() { key } else { format!("{key}.{}", self.path) };
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.path, self.problem)
    }
}

/// Everything in the components that Wayhold knows which the game would not take.
pub fn faults(player: &Document) -> Vec<Fault> {
    if player.is_empty() {
        return Vec::new();
    }
    // Such as a plugin's file of the same name. The game would start the player afresh.
    let Some(components) = player.get(COMPONENTS) else { return vec![Fault::expected(COMPONENTS, "a player", None)] };
    let Some(members) = components.as_document() else {
        return vec![Fault::expected(COMPONENTS, "an object", Some(components))];
    };
    // Every component is an object. `check` below says so of a known one, unless it is null, which it lets pass.
    let mut found = Vec::new();
    for (key, component) in members.iter() {
        if component.as_document().is_none() && (component.is_null() || KNOWN_COMPONENTS.below(key).is_none()) {
            found.push(Fault::expected(&join_path("", key), "an object", Some(component)));
        }
        if KNOWN_COMPONENTS.below(key).is_none() {
            check_other_containers(key, component, &mut found);
        }
    }
    let mut in_components = Vec::new();
    KNOWN_COMPONENTS.check(components.glance(), &mut in_components);
    // A glance also sees values that a repeated key overrides. Text that is written afresh has none.
    if !in_components.is_empty()
        && let Ok(afresh) = components.to_string().parse::<Value>()
    {
        in_components.clear();
        KNOWN_COMPONENTS.check(afresh.glance(), &mut in_components);
    }
    found.append(&mut in_components);
    found
}

/// A container of the game's own kind is read by the game's decoder, whichever component has it.
fn check_other_containers(name: &str, component: &Value, found: &mut Vec<Fault>) {
    for container in others_in(name, component) {
        let is_the_games = container.document.get("Id").and_then(Value::as_str) == Some("Simple");
        if is_the_games && container.document.get_document("Items").is_some() {
            let first = found.len();
            Container.check(Value::from(container.document.clone()).glance(), found);
            for fault in &mut found[first..] {
                fault.path = format!("{}.{}", container.path, fault.path);
            }
        }
    }
}

/// The faults that `after` has and `before` had not, so that a player with two faults can be mended one at a time.
///
/// `set` is the path that was given a new value. Where Wayhold does not know it, the old value shows its type.
pub fn faults_of_edit(before: &Document, after: &Document, set: Option<&str>) -> Vec<Fault> {
    let old = faults(before);
    let mut found = faults(after);
    found.retain(|fault| !old.contains(fault));
    let Some(path) = set.map(below_components) else { return found };
    for path in VERSIONS {
        let version = |player| value_at(player, path)?.as_i64();
        if let (Some(was), Some(is)) = (version(before), version(after))
            && is > was
        {
            found.push(Fault::expected(path, &format!("at most {was}, which the game wrote"), value_at(after, path)));
        }
    }
    let is_known = split_path(path).try_fold(&KNOWN_COMPONENTS, |shape, key| shape.below(&key)).is_some();
    if is_known {
        return found;
    }
    let (Some(old_value), Some(new_value)) = (value_at(before, path), value_at(after, path)) else { return found };
    let was_at_fault = old.iter().any(|fault| fault.path == path);
    if !was_at_fault
        && let Some(shape) = Shape::like(old_value)
        && !shape.fits(new_value.glance())
    {
        found.push(shape.refusal(path, new_value));
    }
    if matches!((old_value, new_value), (Value::Int(_), Value::Double(_))) && new_value.as_i64().is_none() {
        found.push(Fault::expected(path, "a whole number", Some(new_value)));
    }
    found
}

impl Shape {
    fn like(value: &Value) -> Option<Self> {
        Some(match value {
            Value::Null => return None,
            Value::Bool(_) => Bool,
            Value::Int(_) | Value::Double(_) => Number,
            Value::String(_) => Text,
            Value::Array(_) => List(&Text),
            Value::Document(_) => Object(&[]),
        })
    }

    #[inline]
    fn below(&self, key: &str) -> Option<&Self> {
        let members = match self {
            Object(members) => members,
            Container => CONTAINER,
            Stack => STACK,
            Map(shape) | List(shape) => return Some(shape),
            _ => return None,
        };
        members.iter().find(|(name, _)| *name == key).map(|(_, shape)| shape)
    }

    /// Whether `value` is of this shape, looking no deeper. Java takes `null` for anything but a primitive.
    #[inline(always)]
    fn fits(&self, value: Glance<'_>) -> bool {
        let kind = value.kind();
        match self {
            Bool => kind == GlanceKind::Bool,
            Number => kind == GlanceKind::Number || value.value().as_f64().is_some(),
            AtLeastZero => value.value().as_f64().is_some_and(|number| number >= 0.0),
            Integer(low, high) => {
                value.value().as_i64().is_some_and(|it| (i64::from(*low)..=i64::from(*high)).contains(&it))
            }
            _ if kind == GlanceKind::Null => true,
            OneOf(names) => {
                value.as_str().is_some_and(|text| names.iter().any(|name| name.eq_ignore_ascii_case(&text)))
            }
            Text => kind == GlanceKind::String,
            Uuid => value.value().as_uuid().is_some(),
            List(_) => kind == GlanceKind::Array,
            Object(_) | Map(_) | Container | Stack => kind == GlanceKind::Document,
        }
    }

    /// Paths are put together on the way out, so a sound player costs no allocation.
    #[inline(always)]
    fn check(&self, value: Glance<'_>, found: &mut Vec<Fault>) {
        match (self, value.kind()) {
            _ if !self.fits(value) => found.push(self.refusal("", &value.value())),
            (List(shape), _) => shape.check_elements(value, found),
            (Object([_, ..]) | Map(_) | Container | Stack, GlanceKind::Document) => self.check_members(value, found),
            _ => {}
        }
    }

    #[inline(never)]
    fn check_elements(&self, list: Glance<'_>, found: &mut Vec<Fault>) {
        let mut index = 0;
        list.for_each_element(|element| {
            self.check_under(&index, element, found);
            index += 1;
        });
    }

    #[inline(never)]
    fn check_members(&self, object: Glance<'_>, found: &mut Vec<Fault>) {
        let mut id = None;
        let mut capacity = None;
        let mut items = None;
        object.for_each_member(|key, member| {
            match (self, key) {
                (_, "Id") => id = Some(member),
                (Container, "Capacity") => capacity = Some(member),
                // The capacity may come after them.
                (Container, "Items") if member.kind() == GlanceKind::Document => {
                    items = Some(member);
                    return;
                }
                _ => {}
            }
            if let Some(shape) = self.below(key) {
                shape.check_under(&key, member, found);
            }
        });
        if let Some(items) = items {
            check_items(items, slot_count(capacity.map(Glance::value).as_deref()), found);
        }
        let lacks_id =
            || id.is_none_or(|id| id.kind() == GlanceKind::Null || id.as_str().is_some_and(|id| id.is_empty()));
        if matches!(self, Container | Stack) && lacks_id() {
            let wanted = if matches!(self, Stack) { "the item's id" } else { "the kind of container" };
            found.push(Fault::expected("Id", wanted, id.map(Glance::value).as_deref()));
        }
    }

    #[inline(always)]
    fn check_under(&self, key: &dyn fmt::Display, value: Glance<'_>, found: &mut Vec<Fault>) {
        let first = found.len();
        self.check(value, found);
        for fault in &mut found[first..] {
            fault.move_under(&key.to_string());
        }
    }

    #[cold]
    fn refusal(&self, path: &str, found: &Value) -> Fault {
        let wanted = match self {
            Bool => "true or false",
            Number => "a number",
            AtLeastZero => "a number of at least 0",
            Integer(low, high) => &format!("a whole number from {low} to {high}"),
            OneOf(names) => &names.join(" or "),
            Text => "text in quotes",
            Uuid => "a binary UUID",
            List(_) => "an array",
            Object(_) | Map(_) | Container | Stack => "an object",
        };
        Fault::expected(path, wanted, Some(found))
    }
}

#[inline(never)]
fn check_items(items: Glance<'_>, capacity: i64, found: &mut Vec<Fault>) {
    let first = found.len();
    items.for_each_member(|slot, stack| {
        if !slot.parse().is_ok_and(|slot| (0..capacity).contains(&slot)) {
            let problem = format!("the container has {capacity} slots, counted from 0");
            found.push(Fault { path: join_path("", slot), problem });
        }
        Stack.check_under(&slot, stack, found);
    });
    for fault in &mut found[first..] {
        fault.move_under("Items");
    }
}
