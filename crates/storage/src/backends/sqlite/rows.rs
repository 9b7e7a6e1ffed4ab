//! The statements about players: heads, revisions and inboxes.

use std::collections::BTreeSet;
use std::ops::Range;

use bytes::Bytes;
use rusqlite::{Connection, OptionalExtension, Params, Row, ToSql, params};
use uuid::Uuid;

use super::landmarks::{Landmark, Landmarks, STEPS_BETWEEN};
use crate::backend::{Depth, Filter, HeadRow, InboxPart, InboxRow, InboxState, RevisionRow, Stored, Write};
use crate::checksum::checksum_of;
use crate::{Result, Revision, RunId, StorageError};

/// What a write must know of the head that it replaces. The default is no head.
#[derive(Clone, Copy, Default)]
pub(in crate::backends) struct Anchor {
    pub stamp: Option<u64>,
    pub owner: Option<RunId>,
    last_id: i64,
    current: (Revision, i64),
    base: (Revision, i64),
}

/// One step of a player's list of revisions.
struct Link {
    id: i64,
    earlier: i64,
    row: RevisionRow,
}

const SELECT_HEAD: &str =
    "SELECT stamp, owner, last_id, current, current_id, base, base_id, name_key, data FROM heads WHERE player = ?";

const NEWEST_CHANGES: &str = "SELECT id, state, data FROM inbox WHERE player = ? ORDER BY place DESC LIMIT ?";
const UNSUCCESSFUL_CHANGES: &str = "SELECT id, state, data FROM inbox WHERE player = ? AND state < 3 ORDER BY place";

/// Commits if `work` answers true.
pub(super) fn transact<T>(connection: &Connection, begin: &str, work: impl FnOnce() -> Result<(T, bool)>) -> Result<T> {
    let execute = |sql| connection.prepare_cached(sql)?.execute([]);
    let result = execute(begin)
        .map_err(StorageError::from)
        .and_then(|_| work())
        .and_then(|(value, commit)| Ok(execute(if commit { "COMMIT" } else { "ROLLBACK" }).map(|_| value)?));
    if !connection.is_autocommit() {
        execute("ROLLBACK")?;
    }
    result
}

pub(in crate::backends) fn execute(connection: &Connection, sql: &str, params: impl Params) -> Result<usize> {
    Ok(connection.prepare_cached(sql)?.execute(params)?)
}

pub(in crate::backends) fn query<T>(
    connection: &Connection,
    sql: &str,
    params: impl Params,
    read: impl FnMut(&Row) -> rusqlite::Result<T>,
) -> Result<Vec<T>> {
    Ok(connection.prepare_cached(sql)?.query_map(params, read)?.collect::<rusqlite::Result<_>>()?)
}

pub(in crate::backends) fn query_one<T>(
    connection: &Connection,
    sql: &str,
    params: impl Params,
    read: impl FnOnce(&Row) -> rusqlite::Result<T>,
) -> Result<Option<T>> {
    Ok(connection.prepare_cached(sql)?.query_row(params, read).optional()?)
}

pub(in crate::backends) fn number(row: &Row, column: usize) -> rusqlite::Result<u64> {
    Ok(row.get::<_, i64>(column)? as u64)
}

pub(in crate::backends) fn uuid(row: &Row) -> rusqlite::Result<Uuid> {
    row.get(0).map(Uuid::from_bytes)
}

pub(super) fn bytes(row: &Row, column: usize) -> rusqlite::Result<Bytes> {
    row.get::<_, Vec<u8>>(column).map(Bytes::from)
}

fn anchor_of(row: &Row) -> rusqlite::Result<Anchor> {
    Ok(Anchor {
        stamp: Some(number(row, 0)?),
        owner: row.get::<_, Option<i64>>(1)?.map(|run| RunId(run as u64)),
        last_id: row.get(2)?,
        current: (Revision(number(row, 3)?), row.get(4)?),
        base: (Revision(number(row, 5)?), row.get(6)?),
    })
}

fn head_of(row: &Row) -> rusqlite::Result<(Anchor, HeadRow)> {
    let anchor @ Anchor { owner, current: (current, _), base: (base, _), .. } = anchor_of(row)?;
    Ok((anchor, HeadRow { stamp: number(row, 0)?, owner, current, base, name_key: row.get(7)?, data: bytes(row, 8)? }))
}

pub(in crate::backends) fn for_each_head(connection: &Connection, mut visit: impl FnMut(Uuid, HeadRow)) -> Result<()> {
    let sql = "SELECT stamp, owner, last_id, current, current_id, base, base_id, name_key, data, player FROM heads";
    query(connection, sql, [], |row| {
        visit(Uuid::from_bytes(row.get(9)?), head_of(row)?.1);
        Ok(())
    })?;
    Ok(())
}

pub(in crate::backends) fn anchor(connection: &Connection, player: Uuid) -> Result<Anchor> {
    Ok(query_one(connection, SELECT_HEAD, [player.as_bytes()], anchor_of)?.unwrap_or_default())
}

pub(in crate::backends) fn read(connection: &Connection, player: Uuid, depth: Depth) -> Result<Stored> {
    let found = query_one(connection, SELECT_HEAD, [player.as_bytes()], head_of)?;
    let (anchor, head) = found.unzip();
    let mut stored = Stored { head, ..Stored::default() };
    if depth == Depth::Whole
        && let Some(Anchor { current: (_, current), base: (_, base), .. }) = anchor
    {
        stored.revisions.extend(revision(connection, current)?);
        if base != current {
            stored.revisions.extend(revision(connection, base)?);
        }
    }
    if depth == Depth::Whole {
        let sql =
            "SELECT id, state, data FROM inbox INDEXED BY inbox_not_done WHERE player = ? AND state < 2 ORDER BY place";
        stored.inbox = query(connection, sql, [player.as_bytes()], inbox_row)?;
    }
    Ok(stored)
}

pub(in crate::backends) fn players(
    connection: &Connection,
    filter: Filter,
    after: Option<Uuid>,
    limit: u32,
) -> Result<Vec<Uuid>> {
    let (condition, wanted): (_, &dyn ToSql) = match &filter {
        Filter::All => ("?1", &true),
        Filter::Named(key) => ("name_key = ?1", key),
        Filter::OwnedBy(run) => ("owner = ?1", &(run.0 as i64)),
    };
    let sql = format!("SELECT player FROM heads WHERE {condition} AND player > ?2 ORDER BY player LIMIT ?3");
    let after = after.as_ref().map_or(&[][..], |after| after.as_bytes());
    query(connection, &sql, params![wanted, after, limit], uuid)
}

pub(in crate::backends) fn history(connection: &Connection, player: Uuid, from: Revision) -> Result<Vec<RevisionRow>> {
    Ok(links(connection, anchor(connection, player)?.last_id, from)?.into_iter().map(|link| link.row).collect())
}

pub(super) fn revisions(
    connection: &Connection,
    landmarks: &Landmarks,
    player: Uuid,
    numbers: &[Revision],
) -> Result<Vec<RevisionRow>> {
    let mut rows = Vec::with_capacity(numbers.len());
    let mut here = follow(connection, anchor(connection, player)?.last_id, None)?;
    let mut steps = 0usize;
    for &wanted in BTreeSet::from_iter(numbers).into_iter().rev() {
        while let Some(link) = here.take_if(|link| link.row.number > wanted) {
            steps += 1;
            if steps.is_multiple_of(STEPS_BETWEEN) {
                here = jump(connection, landmarks, player, &link, wanted)?;
            }
            if here.is_none() {
                here = follow(connection, link.earlier, Some(&link))?;
            }
        }
        if let Some(link) = here.as_ref().filter(|link| link.row.number == wanted) {
            rows.extend(revision(connection, link.id)?);
        }
    }
    Ok(rows)
}

/// A link between `from` and the number `wanted`, if a landmark still leads to one.
fn jump(
    connection: &Connection,
    landmarks: &Landmarks,
    player: Uuid,
    from: &Link,
    wanted: Revision,
) -> Result<Option<Link>> {
    let landmark_of =
        |link: &Link| Landmark { number: link.row.number, id: link.id, checksum: checksum_of(&link.row.info) };
    while let Some(landmark) = landmarks.pass(player, landmark_of(from), wanted) {
        match link(connection, landmark.id)? {
            Some(link) if landmark_of(&link) == landmark => return Ok(Some(link)),
            _ => landmarks.forget(player, landmark.number),
        }
    }
    Ok(None)
}

pub(super) fn revision(connection: &Connection, id: i64) -> Result<Option<RevisionRow>> {
    query_one(connection, "SELECT number, pinned, info, body FROM revisions WHERE id = ?", [id], |row| {
        Ok(RevisionRow { body: bytes(row, 3)?, ..revision_row(row)? })
    })
}

fn revision_row(row: &Row) -> rusqlite::Result<RevisionRow> {
    Ok(RevisionRow { number: Revision(number(row, 0)?), pinned: row.get(1)?, info: bytes(row, 2)?, body: Bytes::new() })
}

fn link(connection: &Connection, id: i64) -> Result<Option<Link>> {
    #[cfg(test)]
    tests::LINKS_READ.set(tests::LINKS_READ.get() + 1);
    query_one(connection, "SELECT number, pinned, info, earlier FROM revisions WHERE id = ?", [id], |row| {
        Ok(Link { id, earlier: row.get(3)?, row: revision_row(row)? })
    })
}

/// The link with this `id`, which the head or the link `later` names. `None` at the end of the list.
fn follow(connection: &Connection, id: i64, later: Option<&Link>) -> Result<Option<Link>> {
    if id == 0 {
        return Ok(None);
    }
    match link(connection, id)? {
        Some(link) if later.is_none_or(|later| link.row.number < later.row.number) => Ok(Some(link)),
        _ => Err(StorageError::rejected("the database is damaged: a player's history is broken")),
    }
}

/// Follows a list from the revision with this `id` back to the number `from`.
fn links(connection: &Connection, mut id: i64, from: Revision) -> Result<Vec<Link>> {
    let mut links: Vec<Link> = Vec::new();
    while let Some(link) = follow(connection, id, links.last())?.filter(|link| link.row.number >= from) {
        id = link.earlier;
        links.push(link);
    }
    Ok(links)
}

fn find(links: &[Link], number: Revision) -> Option<i64> {
    Some(links[links.binary_search_by(|link| number.cmp(&link.row.number)).ok()?].id)
}

/// Applies `write` to the head that `anchor` describes, without comparing stamps.
pub(in crate::backends) fn apply(connection: &Connection, mut anchor: Anchor, write: &Write) -> Result<()> {
    let player = write.player.as_bytes();
    let head = &write.head;
    if write.purge {
        unlink(connection, &mut anchor, Revision::NONE, |_| true)?;
        execute(connection, "DELETE FROM inbox WHERE player = ?", [player])?;
    }
    let mut known = [(Revision::NONE, 0), anchor.current, anchor.base, (Revision::NONE, 0), (Revision::NONE, 0)];
    for row in &write.revisions {
        let sql = "INSERT INTO revisions (earlier, number, pinned, info, body) VALUES (?, ?, ?, ?, ?)";
        execute(
            connection,
            sql,
            params![anchor.last_id, row.number.0 as i64, row.pinned, &row.info[..], &row.body[..]],
        )?;
        anchor.last_id = connection.last_insert_rowid();
        for (slot, wanted) in [(3, head.current), (4, head.base)] {
            if row.number == wanted {
                known[slot] = (wanted, anchor.last_id);
            }
        }
    }
    if let Some(&oldest) = write.forget.iter().min() {
        let forget: BTreeSet<_> = write.forget.iter().collect();
        unlink(connection, &mut anchor, oldest, |number| forget.contains(&number))?;
    }
    let id_of = |number| match known.iter().rfind(|(known, _)| *known == number) {
        Some((_, id)) => Ok(*id),
        None => links(connection, anchor.last_id, number).map(|links| find(&links, number).unwrap_or(0)),
    };
    for (number, pinned) in &write.pins {
        execute(connection, "UPDATE revisions SET pinned = ? WHERE id = ?", params![pinned, id_of(*number)?])?;
    }
    for row in &write.inbox {
        put_in_inbox(connection, write.player, row, true)?;
    }
    let stamp = head.stamp as i64;
    let owner = head.owner.map(|run| run.0 as i64);
    let current_id = id_of(head.current)?;
    let base_id = id_of(head.base)?;
    let current = head.current.0 as i64;
    let base = head.base.0 as i64;
    let values = params![
        player,
        stamp,
        owner,
        anchor.last_id,
        current_id,
        base_id,
        current,
        base,
        head.name_key,
        &head.data[..]
    ];
    // Setting the owner or the name rewrites its index, which a usual save can do without.
    let usual = "UPDATE heads SET stamp = ?2, last_id = ?4, current_id = ?5, base_id = ?6, current = ?7, base = ?8,
        data = ?10 WHERE player = ?1 AND owner IS ?3 AND name_key = ?9";
    if execute(connection, usual, values)? == 0 {
        execute(connection, "INSERT OR REPLACE INTO heads VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", values)?;
    }
    Ok(())
}

/// Deletes the `doomed` among the revisions numbered `from` or higher, and closes the gaps in the list.
fn unlink(
    connection: &Connection,
    anchor: &mut Anchor,
    from: Revision,
    doomed: impl Fn(Revision) -> bool,
) -> Result<()> {
    let links = links(connection, anchor.last_id, from)?;
    let Some(mut earlier) = links.last().map(|oldest| oldest.earlier) else { return Ok(()) };
    for link in links.iter().rev() {
        if doomed(link.row.number) {
            execute(connection, "DELETE FROM revisions WHERE id = ?", [link.id])?;
            continue;
        }
        if link.earlier != earlier {
            execute(connection, "UPDATE revisions SET earlier = ? WHERE id = ?", [earlier, link.id])?;
        }
        earlier = link.id;
    }
    anchor.last_id = earlier;
    Ok(())
}

pub(super) fn put_in_inbox(connection: &Connection, player: Uuid, row: &InboxRow, replace: bool) -> Result<()> {
    let sql = "INSERT INTO inbox (player, id, state, data) VALUES (?1, ?2, ?3, ?4)
        ON CONFLICT DO UPDATE SET state = ?3, data = ?4 WHERE ?5";
    execute(connection, sql, params![player.as_bytes(), row.id, row.code(), &row.data[..], replace]).map(drop)
}

pub(super) fn inbox(connection: &Connection, player: Uuid, id: Option<&str>) -> Result<Vec<InboxRow>> {
    let player = player.as_bytes();
    match id {
        Some(id) => {
            query(connection, "SELECT id, state, data FROM inbox WHERE player = ? AND id = ?", (player, id), inbox_row)
        }
        None => {
            query(connection, "SELECT id, state, data FROM inbox WHERE player = ? ORDER BY place", [player], inbox_row)
        }
    }
}

pub(super) fn inbox_part(connection: &Connection, player: Uuid, part: InboxPart) -> Result<Vec<InboxRow>> {
    let player = player.as_bytes();
    match part {
        InboxPart::Newest(count) => {
            Ok(query(connection, NEWEST_CHANGES, (player, count), inbox_row)?.into_iter().rev().collect())
        }
        InboxPart::Unsuccessful => query(connection, UNSUCCESSFUL_CHANGES, [player], inbox_row),
    }
}

pub(super) fn forget_changes(connection: &Connection, player: Uuid, ids: &Range<String>) -> Result<bool> {
    let sql = "DELETE FROM inbox WHERE player = ? AND id >= ? AND id < ? AND state >= 2";
    Ok(execute(connection, sql, (player.as_bytes(), &ids.start, &ids.end))? > 0)
}

pub(super) fn queued(connection: &Connection, run: RunId) -> Result<Vec<(Uuid, String)>> {
    let sql = "SELECT player, id FROM inbox INDEXED BY inbox_queued CROSS JOIN heads USING (player) WHERE state = 0 AND owner = ?";
    query(connection, sql, [run.0 as i64], |row| Ok((uuid(row)?, row.get(1)?)))
}

fn inbox_row(row: &Row) -> rusqlite::Result<InboxRow> {
    Ok(InboxRow { id: row.get(0)?, state: InboxState::from_code(row.get(1)?), data: bytes(row, 2)? })
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use rusqlite::StatementStatus;

    use super::super::schema::migrate;
    use super::*;

    thread_local!(pub static LINKS_READ: Cell<u64> = const { Cell::new(0) });

    const PLAYER: Uuid = Uuid::from_u128(1);

    fn write(connection: &Connection, fill: impl FnOnce(&mut Write)) {
        let (current, base) = (Revision::NONE, Revision::NONE);
        let head = HeadRow { stamp: 1, owner: None, name_key: String::new(), current, base, data: Bytes::new() };
        let (revisions, forget, pins, inbox) = Default::default();
        let mut write = Write { player: PLAYER, expected: None, purge: false, head, revisions, forget, pins, inbox };
        fill(&mut write);
        apply(connection, anchor(connection, PLAYER).unwrap(), &write).unwrap();
    }

    fn with_revisions(count: u64) -> Connection {
        let connection = Connection::open_in_memory().unwrap();
        migrate(&connection).unwrap();
        let row = |number: u64| {
            let text = Bytes::from(number.to_string());
            RevisionRow { number: Revision(number), pinned: false, info: text.clone(), body: text }
        };
        write(&connection, |write| write.revisions = (1..=count).map(row).collect());
        connection
    }

    fn found(connection: &Connection, landmarks: &Landmarks, numbers: Range<u64>) -> Vec<u64> {
        let rows = revisions(connection, landmarks, PLAYER, &Vec::from_iter(numbers.map(Revision))).unwrap();
        rows.iter().rev().map(|row| str::from_utf8(&row.body).unwrap().parse().unwrap()).collect()
    }

    #[test]
    fn reading_a_history_in_batches_takes_steps_in_proportion_to_its_length() {
        let connection = with_revisions(10_000);
        let landmarks = Landmarks::default();
        for first in (1..10_000).step_by(200) {
            assert_eq!(found(&connection, &landmarks, first..first + 200), Vec::from_iter(first..first + 200));
        }
        assert!(LINKS_READ.get() < 3 * 10_000, "{} steps", LINKS_READ.get());
    }

    #[test]
    fn a_landmark_on_a_revision_that_has_gone_misleads_nobody() {
        let connection = with_revisions(1000);
        let landmarks = Landmarks::default();
        assert_eq!(found(&connection, &landmarks, 1..2), [1]);
        write(&connection, |write| write.forget = (5..500).map(Revision).collect());
        // Another player's rows take over the ids and the numbers.
        for id in 5..500 {
            execute(&connection, "INSERT INTO revisions VALUES (?1, 0, ?1, 0, x'00', x'30')", [id]).unwrap();
        }
        assert_eq!(found(&connection, &landmarks, 3..100), [3, 4]);
    }

    #[test]
    fn part_of_an_inbox_is_read_without_going_through_the_rest() {
        let connection = with_revisions(0);
        let fill = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 5000)
            INSERT INTO inbox SELECT i, ?, i, iif(i = 7, 2, 3), x'' FROM n";
        execute(&connection, fill, [PLAYER.as_bytes()]).unwrap();
        let ids = |part| Vec::from_iter(inbox_part(&connection, PLAYER, part).unwrap().into_iter().map(|row| row.id));
        assert_eq!(ids(InboxPart::Newest(2)), ["4999", "5000"]);
        assert_eq!(ids(InboxPart::Unsuccessful), ["7"]);
        for sql in [NEWEST_CHANGES, UNSUCCESSFUL_CHANGES] {
            let steps = connection.prepare_cached(sql).unwrap().get_status(StatementStatus::VmStep);
            assert!((1..100).contains(&steps), "{steps} steps for {sql}");
        }
    }
}
