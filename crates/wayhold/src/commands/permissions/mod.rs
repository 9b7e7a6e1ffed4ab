//! Who may do what. `file` reads that from the game's `permissions.json`, and `source` keeps it current.

mod file;
mod groups;
mod source;

use std::collections::BTreeMap;
use std::sync::Arc;

use uuid::Uuid;

pub(crate) use self::file::with_user_moved;
use self::groups::{Groups, Nodes, decide, named_in};
pub(super) use self::source::PermissionsSource;

/// Beside `config.json`.
pub(crate) const PERMISSIONS_FILE: &str = "permissions.json";

/// Who may do what. Nobody has a permission that was not granted, but operators have them all.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Permissions {
    users: Arc<BTreeMap<Uuid, User>>,
    groups: Arc<Groups>,
}

#[derive(Debug, Clone, Default, PartialEq)]
struct User {
    nodes: Nodes,
    /// As they are spelled. With `None` they are in the default group.
    groups: Option<Vec<String>>,
}

impl Permissions {
    /// Gives a player a node such as `hytale.command.warp.*`. A leading `-` denies it instead.
    #[must_use]
    pub fn grant(mut self, player: Uuid, node: &str) -> Self {
        Arc::make_mut(&mut self.users).entry(player).or_default().nodes.insert(node.to_lowercase());
        self
    }

    /// Gives a node to the default group: every player who is in no other.
    #[must_use]
    pub fn grant_default(mut self, node: &str) -> Self {
        let groups = Arc::make_mut(&mut self.groups);
        groups.listed.entry(groups.form.default_group()).or_default().nodes.insert(node.to_lowercase());
        self
    }

    /// Yes or no, from the player's own nodes or else the first of their groups that has an answer.
    pub fn decide(&self, player: Uuid, node: &str) -> Option<bool> {
        let node = node.to_lowercase();
        let user = self.users.get(&player);
        if let Some(own) = user.and_then(|user| decide(&node, |pattern| named_in(&user.nodes, pattern))) {
            return Some(own);
        }
        match user.and_then(|user| user.groups.as_ref()) {
            Some(groups) => groups.iter().find_map(|group| self.groups.decide(group, &node)),
            None => self.groups.decide(&self.groups.form.default_group(), &node),
        }
    }

    /// Puts a player into the operators' group, or takes them out, and gives their groups.
    fn set_operator(&mut self, player: Uuid, is_operator: bool) -> Option<&[String]> {
        let form = self.groups.form;
        let user = Arc::make_mut(&mut self.users).entry(player).or_default();
        let mut groups = user.groups.take().unwrap_or_default();
        groups.retain(|group| form.key(group) != form.key(form.operators()));
        if is_operator {
            groups.insert(0, form.operators().to_owned());
        }
        user.groups = if groups.is_empty() { None } else { Some(groups) };
        user.groups.as_deref()
    }
}

/// The game gives players in creative mode `/tp`, except its `all` and `world`.
pub(super) fn creative_mode_grants(node: &str) -> bool {
    let granted = ["self", "other", "home", "top", "back", "forward", "history"];
    node.strip_prefix("hytale.command.teleport.").is_some_and(|form| granted.contains(&form))
}
