//! Copying what can still be read of a damaged database into a new one.
//!
//! Any read of the damaged one may fail, and then that row is lost. Only revisions that pass their checksum are copied.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use bytes::Bytes;
use rusqlite::config::DbConfig;
use rusqlite::types::Value;
use rusqlite::{Connection, ErrorCode, Params, Row, params, params_from_iter};
use uuid::Uuid;
use wayhold_document::Document;

use super::rows;
use crate::backend::{Depth, RevisionRow};
use crate::format::{Draft, HeadState, Held, Label, Summary, expand};
use crate::ids::Tokens;
use crate::{Origin, Result, Revision, RevisionInfo};

/// How much was copied.
#[derive(Default)]
pub(super) struct Salvaged {
    players: usize,
    revisions: usize,
}

impl fmt::Display for Salvaged {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} revisions of {} players", self.revisions, self.players)
    }
}

/// Fills `sound`, which is empty. `damaged` is left holding its write lock, so that nobody adds to it afterwards.
pub(super) fn copy(damaged: &Connection, sound: &Connection) -> Result<Salvaged> {
    damaged.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    // Without this, SQLite reads nothing of a file that is shorter than its header says.
    damaged.set_db_config(DbConfig::SQLITE_DBCONFIG_WRITABLE_SCHEMA, true)?;
    if let Err(error) = damaged.execute_batch("BEGIN IMMEDIATE")
        && error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy)
    {
        return Err(error.into());
    }
    let others = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT IN ('heads', 'revisions')";
    for table in rows::query(sound, others, [], |row| row.get::<_, String>(0))? {
        copy_table(damaged, sound, &table)?;
    }
    let mut salvaged = Salvaged::default();
    let tokens = Tokens::new(None);
    for (player, ids) in revisions_by_player(damaged) {
        let revisions = copy_player(damaged, sound, player, ids, &tokens)?;
        salvaged.players += usize::from(revisions > 0);
        salvaged.revisions += revisions;
    }
    Ok(salvaged)
}

/// The rows up to the first that cannot be read, and whether those are all.
fn readable<T>(
    damaged: &Connection,
    sql: &str,
    params: impl Params,
    read: impl FnMut(&Row) -> rusqlite::Result<T>,
) -> (Vec<T>, bool) {
    let mut found = Vec::new();
    let all = || -> rusqlite::Result<()> {
        for row in damaged.prepare_cached(sql)?.query_map(params, read)? {
            found.push(row?);
        }
        Ok(())
    };
    let is_all = all().is_ok();
    (found, is_all)
}

/// Reads a table from its start, and then from its end. The first column is its key.
fn from_both_ends<T>(damaged: &Connection, select: &str, read: impl Fn(&Row) -> rusqlite::Result<T>) -> Vec<T> {
    let (mut found, is_all) = readable(damaged, &format!("{select} ORDER BY 1"), [], &read);
    if !is_all {
        found.extend(readable(damaged, &format!("{select} ORDER BY 1 DESC"), [], &read).0);
    }
    found
}

fn copy_table(damaged: &Connection, sound: &Connection, table: &str) -> Result<()> {
    let values = |row: &Row| (0..row.as_ref().column_count()).map(|column| row.get(column)).collect();
    for values in from_both_ends::<Vec<Value>>(damaged, &format!("SELECT * FROM {table}"), values) {
        let sql = format!("INSERT OR IGNORE INTO {table} VALUES ({})", vec!["?"; values.len()].join(", "));
        match rows::execute(sound, &sql, params_from_iter(values)) {
            Err(error) if error.is_transient() => return Err(error),
            // A garbled row is refused, as its values have the wrong types.
            Ok(_) | Err(_) => {}
        }
    }
    Ok(())
}

/// The id of every revision that a scan can reach.
fn revision_ids(damaged: &Connection) -> BTreeSet<i64> {
    let id = |row: &Row| row.get::<_, i64>(0);
    let mut ids = BTreeSet::new();
    let mut next: i64 = 0;
    let mut leap: i64 = 1;
    loop {
        let (found, is_all) = readable(damaged, "SELECT id FROM revisions WHERE id >= ? ORDER BY id", [next], id);
        if leap > 1 && (is_all || !found.is_empty()) {
            // The leap may have gone past good rows too.
            let sql = "SELECT id FROM revisions WHERE id < ? AND id > ? ORDER BY id DESC";
            ids.extend(readable(damaged, sql, [next, ids.last().copied().unwrap_or(0)], id).0);
            leap = 1;
        }
        next = next.max(found.last().copied().unwrap_or(next));
        ids.extend(found);
        // Nothing says how far the damage goes, so each leap is a little longer than the last.
        leap = leap.saturating_add(leap / 8 + 1);
        match next.checked_add(leap) {
            Some(further) if !is_all => next = further,
            _ => return ids,
        }
    }
}

/// A revision does not name its player: it is on a list that starts at their head. Where the damage has cut a list, the
/// rest of it is recognised by the UUID in its documents.
fn revisions_by_player(damaged: &Connection) -> BTreeMap<Uuid, Vec<i64>> {
    let mut seen = BTreeSet::new();
    let mut follow = |mut id: i64| {
        let mut list = Vec::new();
        while seen.insert(id)
            && let Ok(Some(earlier)) =
                rows::query_one(damaged, "SELECT earlier FROM revisions WHERE id = ?", [id], |row| row.get(0))
        {
            list.push(id);
            id = earlier;
        }
        list
    };
    let mut players = BTreeMap::<Uuid, Vec<i64>>::new();
    let heads = from_both_ends(damaged, "SELECT player, last_id FROM heads", |row| Ok((rows::uuid(row)?, row.get(1)?)));
    for (player, last_id) in heads {
        players.entry(player).or_default().extend(follow(last_id));
    }
    for id in revision_ids(damaged).into_iter().rev() {
        let list = follow(id);
        if let Some(player) = list.iter().find_map(|id| player_named_in(damaged, *id)) {
            players.entry(player).or_default().extend(list);
        }
    }
    players
}

fn player_named_in(damaged: &Connection, id: i64) -> Option<Uuid> {
    let (info, body) = revision(damaged, Uuid::nil(), id)?;
    Summary::uuid_in(&Document::parse(expand(&info, &body, None)?).ok()?)
}

fn revision(damaged: &Connection, player: Uuid, id: i64) -> Option<(RevisionInfo, Bytes)> {
    let row: RevisionRow = rows::revision(damaged, id).ok()??;
    Some((RevisionInfo::from_row(player, &row).ok()?, row.body))
}

/// Copies those of a player's revisions that are intact, and their head, and gives the number of revisions.
fn copy_player(
    damaged: &Connection,
    sound: &Connection,
    player: Uuid,
    ids: Vec<i64>,
    tokens: &Tokens,
) -> Result<usize> {
    let number_of = |id| rows::query_one(damaged, "SELECT number FROM revisions WHERE id = ?", [id], |row| row.get(0));
    let by_number: BTreeMap<i64, i64> = ids.into_iter().filter_map(|id| Some((number_of(id).ok()??, id))).collect();
    let store = |draft: Draft| rows::apply(sound, rows::anchor(sound, player)?, &draft.finish().0);
    let draft = |head| Draft::new(Held { head, base: None }, tokens.next());

    let stored = rows::read(damaged, player, Depth::Head).ok().and_then(|stored| stored.head);
    let old = stored.and_then(|row| HeadState::from_row(player, Some(&row)).ok());
    let blank = HeadState { player, ..HeadState::default() };
    let mut intact = BTreeSet::new();
    let mut newest: Option<(RevisionInfo, Option<Bytes>)> = None;
    let mut base = (Revision::NONE, None);
    for id in by_number.values() {
        let Some((info, body)) = revision(damaged, player, *id) else { continue };
        if !info.is_whole() && base.0 != info.base {
            let whole = by_number.get(&(info.base.0 as i64)).and_then(|id| revision(damaged, player, *id));
            base = (info.base, whole.and_then(|(info, body)| expand(&info, &body, None)));
        }
        let text = expand(&info, &body, base.1.as_deref());
        if text.is_none() && !info.is_removal() {
            continue;
        }
        let mut adding = draft(blank.clone());
        adding.add_stored(&info, body);
        store(adding)?;
        intact.insert(info.revision);
        if info.origin != Origin::Refused && newest.as_ref().is_none_or(|(newest, _)| newest.place() < info.place()) {
            newest = Some((info, text));
        }
    }

    // The head keeps its owner and gets a new stamp. So a session goes on, after it has read which base is left.
    let is_whole = old.as_ref().is_some_and(|old| old.current == Revision::NONE || intact.contains(&old.current));
    let was_removed = old.as_ref().is_some_and(|old| old.checksum.is_none());
    let mut head = draft(old.unwrap_or(blank));
    head.head.last = head.head.last.max(intact.last().copied().unwrap_or_default());
    if !is_whole {
        match newest {
            _ if was_removed => {
                head.advance(None, Label { time: head.head.time, reason: "remove", author: "", origin: Origin::File });
            }
            Some((info, text)) => {
                let document = text.and_then(|text| Document::parse(text).ok());
                head.point_at(&info, document.as_ref().map(Summary::of).unwrap_or_default());
            }
            None => head.point_at_nothing(),
        }
        // A file that stands for a lost revision is newer than what is left. Unknown, it counts as a change, and wins.
        let sql = "DELETE FROM mirrors WHERE player = ? AND (unfinished OR revision > ?)";
        rows::execute(sound, sql, params![player.as_bytes(), head.head.current.0 as i64])?;
    }
    store(head)?;
    Ok(intact.len())
}
