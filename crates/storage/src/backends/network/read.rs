//! Reads many players in one statement, and so from one snapshot.

use std::collections::HashMap;

use jiff::Timestamp;
use uuid::Uuid;

use super::connection::altered;
use super::database::Database;
use super::{Connection, Parameter, Row};
use crate::backend::{Depth, HeadRow, InboxRow, InboxState, RevisionRow, Snapshot, Stored};
use crate::{Result, Revision, RunId};

// The first column of each row says what it is.
const CLOCK: u64 = 0;
const HEAD: u64 = 1;
const REVISION: u64 = 2;

const ONLY_CLOCK: &str = "SELECT 0, {now}";

const HEADS: &str = "
    SELECT 1, stamp, owner, name_key, data, revision, base, player FROM wayhold_heads WHERE player = ANY($1)
    UNION ALL SELECT 0, {now}, NULL, NULL, NULL, NULL, NULL, NULL";

// The two revisions are looked up apart: asked for together, a planner may walk the player's whole history.
const WHOLES: &str = "
    SELECT 1, stamp, owner, name_key, data, revision, base, player FROM wayhold_heads WHERE player = ANY($1)
    UNION ALL SELECT 0, {now}, NULL, NULL, NULL, NULL, NULL, NULL
    UNION ALL SELECT 2, r.number, r.pinned, r.info, r.body, NULL, NULL, r.player
        FROM wayhold_heads h {then} wayhold_revisions r ON r.player = h.player AND r.number = h.revision
        WHERE h.player = ANY($1)
    UNION ALL SELECT 2, r.number, r.pinned, r.info, r.body, NULL, NULL, r.player
        FROM wayhold_heads h {then} wayhold_revisions r ON r.player = h.player AND r.number = h.base
        WHERE h.player = ANY($1) AND h.base <> h.revision
    UNION ALL SELECT 3, place, state, id, data, NULL, NULL, player
        FROM wayhold_inbox WHERE player = ANY($1) AND state IN (0, 1)";

pub async fn snapshot<C: Connection>(database: &Database<C>, players: &[Uuid], depth: Depth) -> Result<Snapshot> {
    let rows = match depth {
        _ if players.is_empty() || !database.has_tables().await? => database.query(ONLY_CLOCK, &[]).await?,
        Depth::Head => database.query(HEADS, &[Parameter::Players(players)]).await?,
        Depth::Whole => database.query(WHOLES, &[Parameter::Players(players)]).await?,
    };
    let mut now = None;
    let mut found: HashMap<Uuid, (Stored, Vec<(u64, InboxRow)>)> = HashMap::with_capacity(players.len());
    for mut row in rows {
        match row.integer()? {
            CLOCK => now = Timestamp::from_millisecond(row.integer()? as i64).ok(),
            HEAD => {
                let head = head(&mut row)?;
                found.entry(row.last_as_player()?).or_default().0.head = Some(head);
            }
            REVISION => {
                let revision = revision(&mut row)?;
                found.entry(row.last_as_player()?).or_default().0.revisions.push(revision);
            }
            _ => {
                let change = inbox_row(&mut row)?;
                found.entry(row.last_as_player()?).or_default().1.push(change);
            }
        }
    }
    let stored = |player| {
        let (stored, inbox) = found.get(player).cloned().unwrap_or_default();
        Stored { inbox: in_order(inbox), ..stored }
    };
    Ok(Snapshot { now: now.ok_or_else(altered)?, players: players.iter().map(stored).collect() })
}

fn head(row: &mut Row) -> Result<HeadRow> {
    Ok(HeadRow {
        stamp: row.integer()?,
        owner: row.optional_integer()?.map(RunId),
        name_key: row.text()?,
        data: row.bytes()?,
        current: Revision(row.integer()?),
        base: Revision(row.integer()?),
    })
}

pub fn revision(row: &mut Row) -> Result<RevisionRow> {
    Ok(RevisionRow {
        number: Revision(row.integer()?),
        pinned: row.integer()? != 0,
        info: row.bytes()?,
        body: row.bytes()?,
    })
}

/// With its place in the order.
pub fn inbox_row(row: &mut Row) -> Result<(u64, InboxRow)> {
    let place = row.integer()?;
    let state = InboxState::from_code(row.integer()? as i64);
    Ok((place, InboxRow { state, id: row.text()?, data: row.bytes()? }))
}

pub fn in_order(mut rows: Vec<(u64, InboxRow)>) -> Vec<InboxRow> {
    rows.sort_unstable_by_key(|(place, _)| *place);
    rows.into_iter().map(|(_, row)| row).collect()
}
