//! `bans.json`. At first it was a list, with keys in lower case. From game 0.6 that list is under `Bans`.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use jiff::Timestamp;
use uuid::Uuid;
use wayhold_document::{Document, DocumentError, Value, join_path};

use super::uuid_in;
use crate::folder::keys::{read_in, refuse_typos, spelling, string_in, value_in};
use crate::folder::{FileError, read_settings_value};

const LIST: &str = "Bans";
const TARGET: &str = "Target";

#[derive(Debug, Clone, Default)]
pub(super) struct Bans(Arc<HashMap<Uuid, Vec<Ban>>>);

#[derive(Debug, Clone)]
pub(super) struct Ban {
    pub until: Option<Timestamp>,
    pub reason: Option<String>,
}

impl Bans {
    pub fn in_effect(&self, player: Uuid, now: Timestamp) -> Option<&Ban> {
        self.0.get(&player)?.iter().find(|ban| ban.until.is_none_or(|until| until > now))
    }
}

/// The file in the later form, whichever it has.
pub(super) fn read(path: &Path) -> Result<Option<Document>, FileError> {
    match read_settings_value(path)? {
        None => Ok(None),
        Some(Value::Document(file)) => Ok(Some(file)),
        Some(list) => Ok(Some(Document::new().with(LIST, list))),
    }
}

impl TryFrom<&Document> for Bans {
    type Error = DocumentError;

    fn try_from(file: &Document) -> Result<Self, DocumentError> {
        refuse_typos(file, &[LIST])?;
        let mut bans = HashMap::<Uuid, Vec<Ban>>::new();
        for (index, entry) in entries(file)?.iter().enumerate() {
            let (player, ban) = read_ban(entry).map_err(|error| error.inside(&join_path(LIST, &index.to_string())))?;
            bans.entry(player).or_default().push(ban);
        }
        Ok(Self(bans.into()))
    }
}

fn entries(file: &Document) -> Result<&[Value], DocumentError> {
    Ok(read_in(file, LIST, "a list", Value::as_array)?.unwrap_or_default())
}

fn read_ban(entry: &Value) -> Result<(Uuid, Ban), DocumentError> {
    let entry = entry.as_document().ok_or_else(|| DocumentError::expected("", "an object", Some(entry)))?;
    let target = read_in(entry, TARGET, "a player's UUID", uuid_in)?;
    let target = target.ok_or_else(|| DocumentError::expected(TARGET, "a player's UUID", None))?;
    // The later form's key for this has not been seen. An end that cannot be read leaves the ban in effect.
    let end = entry.iter().find(|(key, _)| key.trim().to_ascii_lowercase().starts_with("expir"));
    let until = end.and_then(|(_, end)| read_end(end));
    let reason = string_in(entry, "Reason")?.filter(|reason| !reason.trim().is_empty()).map(str::to_owned);
    Ok((target, Ban { until, reason }))
}

fn read_end(end: &Value) -> Option<Timestamp> {
    /// As milliseconds this is in 1973, before any ban. As seconds it is after all of them.
    const FIRST_MILLISECONDS: i64 = 100_000_000_000;
    let text = end.as_str().map(str::trim);
    match end.as_i64().or(end.as_date()).or_else(|| text?.parse().ok()) {
        Some(milliseconds @ FIRST_MILLISECONDS..) => Timestamp::from_millisecond(milliseconds).ok(),
        Some(seconds @ 1..) => Timestamp::from_second(seconds).ok(),
        _ => text?.parse().ok(),
    }
}

/// The file, with each ban of `from` for `to` as well. `None` if there is none to copy.
pub(super) fn with_copy(path: &Path, from: Uuid, to: Uuid) -> Result<Option<Value>, FileError> {
    let copied = match read_settings_value(path)? {
        Some(Value::Document(mut file)) => entries(&file).and_then(|list| copy_in(list, from, to)).and_then(|list| {
            let Some(list) = list else { return Ok(None) };
            let key = spelling(&file, LIST)?.to_owned();
            file.insert(&key, list);
            Ok(Some(file.into()))
        }),
        Some(list) => copy_in(list.as_array().unwrap_or_default(), from, to),
        None => Ok(None),
    };
    copied.map_err(FileError::invalid(path))
}

fn copy_in(list: &[Value], from: Uuid, to: Uuid) -> Result<Option<Value>, DocumentError> {
    let mut all = list.to_vec();
    for entry in list.iter().filter_map(Value::as_document) {
        let Some(target) = value_in(entry, TARGET)?.filter(|target| uuid_in(target) == Some(from)) else { continue };
        let target = if target.as_str().is_some() { Value::from(to.to_string()) } else { Value::from(to) };
        let copy = Value::from(entry.clone().with(spelling(entry, TARGET)?, target));
        if !all.contains(&copy) {
            all.push(copy);
        }
    }
    Ok(if all.len() > list.len() { Some(all.into()) } else { None })
}
