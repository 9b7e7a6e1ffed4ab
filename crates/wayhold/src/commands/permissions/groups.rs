//! Groups, as the game had them at first and as it has them from version 0.5.

use std::collections::{BTreeMap, BTreeSet};

/// In lower case.
pub(super) type Nodes = BTreeSet<String>;

/// Each inherits from the one before. The last has `*`.
const BUILT_IN: [&str; 6] =
    ["hytale:none", "hytale:adventurer", "hytale:builder", "hytale:worldeditor", "hytale:servereditor", "hytale:admin"];

/// The game's first groups, and what it reads each as from 0.5.
const OLD_NAMES: [(&str, &str); 5] = [
    ("op", "hytale:admin"),
    ("default", "hytale:adventurer"),
    ("adventure", "hytale:adventurer"),
    ("adventurer", "hytale:adventurer"),
    ("creative", "hytale:worldeditor"),
];

/// Which game's rules a file was written for.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Form {
    /// Each group is a list of nodes. Operators are in `OP`, which has `*` unless it is listed.
    #[default]
    Lists,
    /// From 0.5: a group can have a parent, and those that start with `hytale:` are built in.
    Parents,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Group {
    /// As [`Form::key`] gives it.
    pub parent: Option<String>,
    pub nodes: Nodes,
}

/// The groups that a file lists.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Groups {
    pub form: Form,
    /// By [`Form::key`].
    pub listed: BTreeMap<String, Group>,
}

impl Form {
    /// What tells one group from another, however it is spelled.
    pub fn key(self, name: &str) -> String {
        let name = name.trim().to_lowercase();
        match OLD_NAMES.iter().find(|(old, _)| *old == name) {
            Some((_, new)) if self == Self::Parents => (*new).to_owned(),
            _ => name,
        }
    }

    /// The operators' group, as the game spells it.
    pub fn operators(self) -> &'static str {
        match self {
            Self::Lists => "OP",
            Self::Parents => "hytale:Admin",
        }
    }

    /// The key of the group of those who are in no other.
    pub fn default_group(self) -> String {
        self.key("Default")
    }
}

pub(super) fn is_old_name(name: &str) -> bool {
    OLD_NAMES.iter().any(|(old, _)| old.eq_ignore_ascii_case(name.trim()))
}

pub(super) fn is_built_in(name: &str) -> bool {
    BUILT_IN.iter().any(|built_in| built_in.eq_ignore_ascii_case(name.trim()))
}

impl Groups {
    /// Yes or no, if the group or one that it inherits from has an answer for `node`.
    pub fn decide(&self, name: &str, node: &str) -> Option<bool> {
        let chain = self.chain(self.form.key(name));
        let operators = self.form.key(self.form.operators());
        // The nearest group that names a pattern decides what that pattern means.
        let decision = decide(node, |pattern| {
            chain.iter().find_map(|key| match self.listed.get(key) {
                Some(group) if self.form == Form::Lists || *key != operators => named_in(&group.nodes, pattern),
                _ if *key == operators && pattern == "*" => Some(true),
                listed => named_in(&listed?.nodes, pattern),
            })
        });
        // The game's `/tp` names the group that may use it, so no file says so.
        let is_world_editor = self.form == Form::Parents && chain.contains(&self.form.key("Creative"));
        if decision.is_none() && is_world_editor && super::creative_mode_grants(node) { Some(true) } else { decision }
    }

    /// A group and those that it inherits from, nearest first. A loop ends it.
    fn chain(&self, key: String) -> Vec<String> {
        let mut chain = Vec::new();
        let mut next = Some(key);
        while let Some(key) = next.filter(|key| !chain.contains(key)) {
            next = match BUILT_IN.iter().position(|built_in| *built_in == key) {
                Some(rank) => rank.checked_sub(1).map(|parent| BUILT_IN[parent].to_owned()),
                None => self.listed.get(&key).and_then(|group| group.parent.clone()),
            };
            chain.push(key);
        }
        chain
    }
}

/// The game's order: `*`, the node itself, then wildcards from the shortest up.
pub(super) fn decide(node: &str, answer_for: impl Fn(&str) -> Option<bool>) -> Option<bool> {
    let prefixes = node.match_indices('.').map(|(dot, _)| &node[..dot]).chain([node]);
    let wildcards = prefixes.map(|prefix| format!("{prefix}.*"));
    ["*".to_owned(), node.to_owned()].into_iter().chain(wildcards).find_map(|pattern| answer_for(&pattern))
}

/// Whether `nodes` grant or deny exactly this pattern. A grant comes first.
pub(super) fn named_in(nodes: &Nodes, pattern: &str) -> Option<bool> {
    if nodes.contains(pattern) {
        Some(true)
    } else if nodes.contains(&format!("-{pattern}")) {
        Some(false)
    } else {
        None
    }
}
