//! Finding players by what they own, where they are, or any value.

use std::cmp::Ordering;
use std::str::FromStr;

use wayhold_document::{Document, Value, split_path};
use wayhold_storage::Summary;
use wayhold_world::Name;

use super::inventory::{for_each_stack, quantity};
use super::item::matches_item;
use super::paths::{COMPONENTS, below_components};

/// What a player must match: all of it. Letter case counts only in paths.
#[derive(Debug, Clone, Default)]
pub struct PlayerQuery {
    /// An item that they own, in a container or inside another item. A `*` at the end stands for any ending.
    pub item: Option<String>,
    /// The world that they are in.
    pub world: Option<String>,
    /// Tests of values.
    pub conditions: Vec<Condition>,
}

impl PlayerQuery {
    /// `None` if the player does not match. Otherwise how many of the item they own, or 0 if none was asked for.
    pub fn count(&self, player: &Document) -> Option<i64> {
        if let Some(wanted) = &self.world
            && !Summary::world_in(player).is_some_and(|world| Name::same(world, wanted))
        {
            return None;
        }
        if !self.conditions.iter().all(|condition| condition.holds(player)) {
            return None;
        }
        match &self.item {
            Some(item) => count_item(player, item),
            None => Some(0),
        }
    }
}

/// `None` if the player has no stack that matches `pattern`.
fn count_item(player: &Document, pattern: &str) -> Option<i64> {
    let mut count = None;
    for_each_stack(player, pattern.strip_suffix('*').unwrap_or(pattern), &mut |id, stack| {
        if matches_item(id, pattern) {
            *count.get_or_insert(0) += quantity(stack);
        }
    });
    count
}

/// `PATH`, which must exist, or `PATH` with one of `=`, `!=`, `<`, `<=`, `>`, `>=` and `~` (contains) and a value.
///
/// A `*` in the path stands for any key. A player who lacks the path never matches.
#[derive(Debug, Clone)]
pub struct Condition {
    keys: Vec<String>,
    test: Option<(Comparison, Value)>,
}

#[derive(Debug, Clone, Copy)]
enum Comparison {
    Equal,
    Unequal,
    Contains,
    Ordered(fn(Ordering) -> bool),
}

/// Why the text of a condition was not understood.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}; a condition looks like 'Transform.Position.Y<0' or 'Player.GameMode=Creative'")]
pub struct ConditionError(String);

impl FromStr for Condition {
    type Err = ConditionError;

    fn from_str(text: &str) -> Result<Self, ConditionError> {
        const SIGNS: [char; 5] = ['=', '!', '<', '>', '~'];
        let (path, rest) = text.split_at(text.find(SIGNS).unwrap_or(text.len()));
        let (sign, wanted) = rest.split_at(rest.len() - rest.trim_start_matches(SIGNS).len());
        let path = path.trim();
        let wanted = wanted.trim();
        if path.is_empty() {
            return Err(ConditionError("the path is missing".to_owned()));
        }
        let keys = split_path(below_components(path)).map(String::from).collect();
        let comparison = match sign {
            "" => return Ok(Self { keys, test: None }),
            _ if wanted.is_empty() => return Err(ConditionError(format!("a value must follow {sign}"))),
            "=" | "==" => Comparison::Equal,
            "!=" => Comparison::Unequal,
            "~" => Comparison::Contains,
            "<" => Comparison::Ordered(Ordering::is_lt),
            "<=" => Comparison::Ordered(Ordering::is_le),
            ">" => Comparison::Ordered(Ordering::is_gt),
            ">=" => Comparison::Ordered(Ordering::is_ge),
            _ => return Err(ConditionError(format!("{sign} is no comparison"))),
        };
        let value = wanted.parse().unwrap_or_else(|_| Value::from(wanted));
        if matches!(comparison, Comparison::Ordered(_)) && value.as_f64().is_none() {
            return Err(ConditionError(format!("{sign} needs a number, found {}", value.describe())));
        }
        Ok(Self { keys, test: Some((comparison, value)) })
    }
}

impl Condition {
    /// Whether any value at the path passes the test.
    pub fn holds(&self, player: &Document) -> bool {
        player.get(COMPONENTS).is_some_and(|components| self.holds_below(components, &self.keys))
    }

    fn holds_below(&self, value: &Value, keys: &[String]) -> bool {
        match (keys.split_first(), value) {
            (None, _) => self.test.as_ref().is_none_or(|(comparison, wanted)| comparison.holds(value, wanted)),
            (Some((key, rest)), Value::Document(all)) if key == "*" => {
                all.iter().any(|(_, it)| self.holds_below(it, rest))
            }
            (Some((key, rest)), Value::Array(all)) if key == "*" => all.iter().any(|it| self.holds_below(it, rest)),
            (Some((key, rest)), _) => value.get(key).is_some_and(|it| self.holds_below(it, rest)),
        }
    }
}

impl Comparison {
    fn holds(self, found: &Value, wanted: &Value) -> bool {
        // Whole numbers are compared as such, since a double cannot tell large ones apart.
        let order = if let (Some(found), Some(wanted)) = (found.as_i64(), wanted.as_i64()) {
            Some(found.cmp(&wanted))
        } else if let (Some(found), Some(wanted)) = (found.as_f64(), wanted.as_f64()) {
            found.partial_cmp(&wanted)
        } else {
            None
        };
        let word = || wanted.as_str().map_or_else(|| wanted.to_string(), str::to_owned);
        match (self, found) {
            (Self::Ordered(passes), _) => order.is_some_and(passes),
            (Self::Unequal, _) => !Self::Equal.holds(found, wanted),
            (Self::Equal, Value::String(text)) => Name::same(text, &word()),
            (Self::Equal, _) => order == Some(Ordering::Equal) || found == wanted,
            (Self::Contains, Value::String(text)) => Name::fold(text).contains(&*Name::fold(&word())),
            (Self::Contains, Value::Array(elements)) => elements.iter().any(|it| Self::Equal.holds(it, wanted)),
            (Self::Contains, _) => false,
        }
    }
}
