//! `whitelist.json`, which the game had until 0.6.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use uuid::Uuid;
use wayhold_document::{Document, DocumentError, Value};

use super::uuid_in;
use crate::folder::keys::{read_in, refuse_typos, spelling};
use crate::folder::{FileError, read_settings_value};

const ENABLED: &str = "enabled";
const LIST: &str = "list";

/// `None` while it is turned off.
#[derive(Debug, Clone)]
pub(super) struct Whitelist(Option<Arc<HashSet<Uuid>>>);

impl Whitelist {
    pub fn admits(&self, player: Uuid) -> bool {
        self.0.as_ref().is_none_or(|listed| listed.contains(&player))
    }
}

/// Game 0.6 renames the file once it has converted it, so a `.bak` that is left means nothing.
pub(super) fn read(path: &Path) -> Result<Option<Document>, FileError> {
    match read_settings_value(path)? {
        None => Ok(None),
        Some(Value::Document(file)) => Ok(Some(file)),
        Some(other) => Err(FileError::invalid(path)(DocumentError::expected("", "an object", Some(&other)))),
    }
}

impl TryFrom<&Document> for Whitelist {
    type Error = DocumentError;

    fn try_from(file: &Document) -> Result<Self, DocumentError> {
        refuse_typos(file, &[ENABLED, LIST])?;
        let listed = listed_in(file)?;
        match read_in(file, ENABLED, "true or false", Value::as_bool)? {
            Some(true) => Ok(Self(Some(Arc::new(listed.into_iter().collect())))),
            None if !listed.is_empty() => Err(DocumentError::expected(ENABLED, "true or false", None)),
            _ => Ok(Self(None)),
        }
    }
}

fn listed_in(file: &Document) -> Result<Vec<Uuid>, DocumentError> {
    let uuids = |list: &Value| list.as_array()?.iter().map(uuid_in).collect();
    Ok(read_in(file, LIST, "a list of players' UUIDs", uuids)?.unwrap_or_default())
}

/// The file with `to` in place of `from`. `None` if that is not in it.
pub(super) fn with_moved(file: Document, from: Uuid, to: Uuid) -> Result<Option<Document>, DocumentError> {
    let mut listed = listed_in(&file)?;
    if !listed.contains(&from) {
        return Ok(None);
    }
    listed.retain(|player| *player != from && *player != to);
    listed.push(to);
    let listed: Vec<Value> = listed.iter().map(|player| player.to_string().into()).collect();
    let key = spelling(&file, LIST)?.to_owned();
    Ok(Some(file.with(&key, listed)))
}
