//! Who may do what. `file` reads that from the game's `permissions.json`, and `source` keeps it current.

mod file;
mod source;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use uuid::Uuid;

pub(super) use self::source::PermissionsSource;

const DEFAULT_GROUP: &str = "Default";
const OPERATORS: &str = "OP";

/// In lower case.
type Nodes = BTreeSet<String>;

/// Who may do what. Nobody has a permission that was not granted, and the group `OP` has them all unless it is listed.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Permissions {
    users: Arc<BTreeMap<Uuid, User>>,
    /// By lower-case name.
    groups: Arc<BTreeMap<String, Nodes>>,
}

#[derive(Debug, Clone, Default, PartialEq)]
struct User {
    nodes: Nodes,
    groups: Vec<String>,
}

impl Permissions {
    /// Gives a player a node such as `hytale.command.warp.*`. A leading `-` denies it instead.
    #[must_use]
    pub fn grant(mut self, player: Uuid, node: &str) -> Self {
        Arc::make_mut(&mut self.users).entry(player).or_default().nodes.insert(node.to_lowercase());
        self
    }

    /// Gives a node to the group `Default`: every player who is in no other.
    #[must_use]
    pub fn grant_default(mut self, node: &str) -> Self {
        Arc::make_mut(&mut self.groups).entry(DEFAULT_GROUP.to_lowercase()).or_default().insert(node.to_lowercase());
        self
    }

    /// Yes or no, from the player's own nodes or else the first of their groups that has an answer.
    pub fn decide(&self, player: Uuid, node: &str) -> Option<bool> {
        let node = node.to_lowercase();
        let user = self.users.get(&player);
        let in_group = |group: &str| match self.groups.get(&group.to_lowercase()) {
            Some(nodes) => decide(nodes, &node),
            None => group.eq_ignore_ascii_case(OPERATORS).then_some(true),
        };
        user.and_then(|user| decide(&user.nodes, &node)).or_else(|| match user.filter(|user| !user.groups.is_empty()) {
            Some(user) => user.groups.iter().find_map(|group| in_group(group)),
            None => in_group(DEFAULT_GROUP),
        })
    }

    /// Puts a player into the group `OP`, or takes them out, and gives their groups.
    fn set_operator(&mut self, player: Uuid, is_operator: bool) -> &[String] {
        let groups = &mut Arc::make_mut(&mut self.users).entry(player).or_default().groups;
        groups.retain(|group| !group.eq_ignore_ascii_case(OPERATORS));
        groups.splice(..0, is_operator.then(|| OPERATORS.to_owned()));
        groups
    }
}

/// The game's order: `*`, the node itself, then wildcards from the shortest up, each before its negation.
fn decide(nodes: &Nodes, node: &str) -> Option<bool> {
    let prefixes = node.match_indices('.').map(|(dot, _)| &node[..dot]).chain([node]);
    let mut patterns =
        ["*".to_owned(), node.to_owned()].into_iter().chain(prefixes.map(|prefix| format!("{prefix}.*")));
    patterns.find_map(|pattern| {
        nodes.contains(&pattern).then_some(true).or(nodes.contains(&format!("-{pattern}")).then_some(false))
    })
}

/// The game gives players in creative mode `/tp`, except its `all` and `world`.
pub(super) fn creative_mode_grants(node: &str) -> bool {
    let granted = ["self", "other", "home", "top", "back", "forward", "history"];
    node.strip_prefix("hytale.command.teleport.").is_some_and(|form| granted.contains(&form))
}
