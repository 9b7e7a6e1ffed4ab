//! The game's `permissions.json`. What could be a denial is never passed over: any doubt is an error.

use std::collections::{BTreeMap, BTreeSet};

use uuid::Uuid;
use wayhold_document::{Array, Document, DocumentError, Value, join_path};

use super::groups::{Form, Group, Groups, Nodes, is_built_in, is_old_name};
use super::{Permissions, User};
use crate::folder::keys::{given_twice, object_in, refuse_typos, spelling, string_in, value_in};

impl TryFrom<&Document> for Permissions {
    type Error = DocumentError;

    fn try_from(file: &Document) -> Result<Self, DocumentError> {
        refuse_typos(file, &["users", "groups"])?;
        let mut users = read_section(file, "users", |id, user| Ok((read_uuid(id)?, read_user(user)?)))?;
        let as_spelled = read_section(file, "groups", |name, group| Ok((Form::Lists.key(name), read_group(group)?)))?;
        let form = form_of(file, &users)?;

        let mut listed = BTreeMap::<String, Group>::new();
        for (name, Group { parent, nodes }) in as_spelled {
            // Several old names can be one group now.
            let group = listed.entry(form.key(&name)).or_default();
            group.nodes.extend(nodes);
            group.parent = parent.map(|parent| form.key(&parent));
        }
        if form == Form::Lists {
            for user in users.values_mut() {
                user.groups.take_if(|groups| groups.is_empty());
            }
        }
        let parents = listed.values().filter_map(|group| group.parent.clone());
        let named: BTreeSet<_> = groups_of(&users).map(|name| form.key(name)).chain(parents).collect();
        for name in named.iter().filter(|name| !listed.contains_key(*name)) {
            check_unlisted(name, &listed)?;
        }
        Ok(Self { users: users.into(), groups: Groups { form, listed }.into() })
    }
}

fn groups_of(users: &BTreeMap<Uuid, User>) -> impl Iterator<Item = &str> {
    users.values().flat_map(|user| user.groups.iter().flatten()).map(String::as_str)
}

/// The early game always lists its groups, and the later one leaves out all that it can. So a file is of the early game
/// if something in it is, and nothing is of the later.
fn form_of(file: &Document, users: &BTreeMap<Uuid, User>) -> Result<Form, DocumentError> {
    let groups = object_in(file, "groups")?;
    let is_later = groups.iter().any(|(name, group)| is_built_in(name) || group.as_document().is_some())
        || groups_of(users).any(is_built_in);
    let is_early = !groups.is_empty() || groups_of(users).any(is_old_name);
    Ok(if is_early && !is_later { Form::Lists } else { Form::Parents })
}

/// A group that is not listed grants nothing. That is safe, unless one that denies something was meant.
fn check_unlisted(name: &str, groups: &BTreeMap<String, Group>) -> Result<(), DocumentError> {
    if is_built_in(name) || is_old_name(name) {
        return Ok(());
    }
    let mut denying = groups.iter().filter(|(_, group)| group.nodes.iter().any(|node| node.starts_with('-')));
    if let Some((meant, _)) = denying.find(|(listed, _)| strsim::damerau_levenshtein(name, listed) == 1) {
        let problem = format!("{name:?} is used as a group, and is not listed; list it, or did you mean {meant:?}?");
        return Err(DocumentError::field("groups", problem));
    }
    tracing::warn!("permissions.json: {name:?} is used as a group, and is not listed, so it grants nothing");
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
    let groups = value_in(user, "groups")?.map(read_strings).transpose().map_err(|it| it.inside("groups"))?;
    Ok(User { nodes: permissions_in(user)?, groups })
}

fn read_group(group: &Value) -> Result<Group, DocumentError> {
    let Some(group) = group.as_document() else { return Ok(Group { parent: None, nodes: read_nodes(group)? }) };
    refuse_typos(group, &["permissions", "parent"])?;
    let parent = string_in(group, "parent")?.filter(|parent| !parent.trim().is_empty()).map(str::to_owned);
    Ok(Group { parent, nodes: permissions_in(group)? })
}

fn permissions_in(owner: &Document) -> Result<Nodes, DocumentError> {
    let nodes = value_in(owner, "permissions")?.map(read_nodes).transpose();
    Ok(nodes.map_err(|error| error.inside("permissions"))?.unwrap_or_default())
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

/// The file with a player in the operators' group, or out of it. Nothing else in it changes.
///
/// Where there is no file to take the form from, that group is `OP`, which every game reads.
pub(super) fn with_operator(
    file: Option<Document>,
    player: Uuid,
    is_operator: bool,
) -> Result<Document, DocumentError> {
    let mut permissions = file.as_ref().map(Permissions::try_from).transpose()?.unwrap_or_default();
    let mut file = file.unwrap_or_default();
    let user = user_in(&mut file, player)?;
    let key = spelling(user, "groups")?.to_owned();
    // To the later game an empty list is no group at all, and no list is the default group.
    match permissions.set_operator(player, is_operator) {
        Some(groups) => user.insert(&key, groups.iter().map(String::as_str).collect::<Array>()),
        None => user.remove(&key),
    };
    Ok(file)
}

/// The file with the nodes and groups of `from` given to `to`, before any of their own. `None` if `from` is not in it.
pub(crate) fn with_user_moved(mut file: Document, from: Uuid, to: Uuid) -> Result<Option<Document>, DocumentError> {
    let users_key = spelling(&file, "users")?.to_owned();
    let Some(id) = id_in(&object_in(&file, "users")?, from) else { return Ok(None) };
    let old = file.ensure_document(&users_key).remove(&id);
    let new = user_in(&mut file, to)?;
    for (key, value) in old.iter().filter_map(Value::as_document).flat_map(Document::iter) {
        let key = spelling(new, key)?.to_owned();
        let merged = match (value.as_array(), new.get(&key).and_then(Value::as_array)) {
            (Some(old), Some(own)) => {
                old.iter().chain(own.iter().filter(|it| !old.contains(it))).cloned().collect::<Array>().into()
            }
            _ => value.clone(),
        };
        new.insert(&key, merged);
    }
    Ok(Some(file))
}

/// A player's entry, which is added if there is none.
fn user_in(file: &mut Document, player: Uuid) -> Result<&mut Document, DocumentError> {
    let key = spelling(file, "users")?.to_owned();
    let users = file.ensure_document(&key);
    let id = id_in(users, player).unwrap_or_else(|| player.to_string());
    Ok(users.ensure_document(&id))
}

/// How `users` spells a player's UUID.
fn id_in(users: &Document, player: Uuid) -> Option<String> {
    users.keys().find(|id| read_uuid(id) == Ok(player)).map(str::to_owned)
}
