//! The game's `permissions.json`. What could be a denial is never passed over: any doubt is an error.

use std::collections::{BTreeMap, BTreeSet};

use uuid::Uuid;
use wayhold_document::{Array, Document, DocumentError, Value, join_path};

use super::{DEFAULT_GROUP, Nodes, OPERATORS, Permissions, User};
use crate::folder::keys::{given_twice, object_in, refuse_typos, spelling, value_in};

impl TryFrom<&Document> for Permissions {
    type Error = DocumentError;

    fn try_from(file: &Document) -> Result<Self, DocumentError> {
        refuse_typos(file, &["users", "groups"])?;
        let users = read_section(file, "users", |id, user| Ok((read_uuid(id)?, read_user(user)?)))?;
        let groups = read_section(file, "groups", |name, nodes| Ok((name.trim().to_lowercase(), read_nodes(nodes)?)))?;
        let named: BTreeSet<_> = users.values().flat_map(|user| &user.groups).map(|name| name.to_lowercase()).collect();
        for name in named.iter().filter(|name| !groups.contains_key(*name)) {
            check_unlisted(name, &groups)?;
        }
        Ok(Self { users: users.into(), groups: groups.into() })
    }
}

/// A group that is not listed grants nothing. That is safe, unless one that denies something was meant.
fn check_unlisted(name: &str, groups: &BTreeMap<String, Nodes>) -> Result<(), DocumentError> {
    if [OPERATORS, DEFAULT_GROUP].iter().any(|built_in| built_in.eq_ignore_ascii_case(name)) {
        return Ok(());
    }
    let mut denying = groups.iter().filter(|(_, nodes)| nodes.iter().any(|node| node.starts_with('-')));
    if let Some((meant, _)) = denying.find(|(listed, _)| strsim::damerau_levenshtein(name, listed) == 1) {
        let problem = format!("a user is in {name:?}, which is not listed; list it, or did you mean {meant:?}?");
        return Err(DocumentError::field("groups", problem));
    }
    tracing::warn!("permissions.json: a user is in the group {name:?}, which is not listed and so grants nothing");
    Ok(())
}

fn read_section<K: Ord, V>(
    file: &Document,
    section: &str,
    read: impl Fn(&str, &Value) -> Result<(K, V), DocumentError>,
) -> Result<BTreeMap<K, V>, DocumentError> {
    let members = object_in(file, section)?;
    let mut found = BTreeMap::new();
    for (spelled, value) in members.iter() {
        let (key, value) = read(spelled, value).map_err(|error| error.inside(&join_path(section, spelled)))?;
        if let Some((earlier, _)) = found.insert(key, (spelled, value)) {
            return Err(given_twice(earlier, spelled).inside(section));
        }
    }
    Ok(found.into_iter().map(|(key, (_, value))| (key, value)).collect())
}

fn read_uuid(id: &str) -> Result<Uuid, DocumentError> {
    Uuid::try_parse(id.trim()).map_err(|_| DocumentError::field("", "expected a player's UUID as the key"))
}

fn read_user(user: &Value) -> Result<User, DocumentError> {
    let user = user.as_document().ok_or_else(|| DocumentError::expected("", "an object", Some(user)))?;
    refuse_typos(user, &["permissions", "groups"])?;
    let nodes = value_in(user, "permissions")?.map(read_nodes).transpose().map_err(|it| it.inside("permissions"))?;
    let groups = value_in(user, "groups")?.map(read_strings).transpose().map_err(|it| it.inside("groups"))?;
    Ok(User { nodes: nodes.unwrap_or_default(), groups: groups.unwrap_or_default() })
}

fn read_nodes(list: &Value) -> Result<Nodes, DocumentError> {
    let read = |node: String| {
        // Such as a dash that an editor made longer, a space after the minus, or two nodes in one string.
        let name = node.strip_prefix('-').unwrap_or(&node);
        let starts_oddly = name.starts_with(|first: char| !(first.is_alphanumeric() || first == '*'));
        if starts_oddly || name.contains(',') || name.ends_with('.') {
            let problem = format!("{node:?} is no permission; one looks like a.b, a.* or -a.b");
            return Err(DocumentError::field("", problem));
        }
        Ok(node.to_lowercase())
    };
    read_strings(list)?.into_iter().map(read).collect()
}

fn read_strings(list: &Value) -> Result<Vec<String>, DocumentError> {
    let strings =
        list.as_array().and_then(|list| list.iter().map(|each| Some(each.as_str()?.trim().to_owned())).collect());
    strings.ok_or_else(|| DocumentError::expected("", "a list of strings", Some(list)))
}

/// The file with a player in the group `OP`, or out of it. Nothing else in it changes.
pub(super) fn with_operator(mut file: Document, player: Uuid, is_operator: bool) -> Result<Document, DocumentError> {
    let mut permissions = Permissions::try_from(&file)?;
    let groups: Array = permissions.set_operator(player, is_operator).iter().map(String::as_str).collect();
    let key = spelling(&file, "users")?.to_owned();
    let users = file.ensure_document(&key);
    let key = users.keys().find(|id| read_uuid(id) == Ok(player)).map_or(player.to_string(), str::to_owned);
    let user = users.ensure_document(&key);
    let key = spelling(user, "groups")?.to_owned();
    user.insert(&key, groups);
    Ok(file)
}
