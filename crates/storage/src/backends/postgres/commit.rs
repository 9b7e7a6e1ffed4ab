//! A batch as one round trip: each kind of row travels as arrays, in one statement.

use std::sync::Arc;

use tokio_postgres::types::{ToSql, Type};
use uuid::Uuid;

use super::session::{Argument, Session, Step};
use crate::backend::Write;
use crate::backends::network::{Failure, rows_of};
use crate::error::within_limit;

/// PostgreSQL drops a connection that sends a message of 1 GiB.
const MAX_COMMIT_BYTES: usize = 1000 << 20;

/// New heads go first, then known ones, each in the order of the batch, so two batches cannot deadlock. The error at the
/// end undoes the transaction without a word from the client, which may be frozen by then.
const HEADS: &str = "
    WITH w AS (
        SELECT * FROM unnest($1::uuid[], $2::int8[], $3::int8[], $4::int8[], $5::int8[], $6::int8[], $7::bytea[], $8::bytea[])
            AS w(player, expected, stamp, owner, revision, base, name_key, data)
    ), created AS (
        INSERT INTO wayhold_heads (player, stamp, owner, revision, base, name_key, data)
        SELECT player, stamp, owner, revision, base, name_key, data FROM w WHERE expected IS NULL
        ON CONFLICT DO NOTHING RETURNING 1
    ), replaced AS (
        UPDATE wayhold_heads h
        SET stamp = w.stamp, owner = w.owner, revision = w.revision, base = w.base, name_key = w.name_key, data = w.data
        FROM w WHERE h.player = w.player AND h.stamp = w.expected RETURNING 1
    )
    SELECT wayhold_lost_race() WHERE (SELECT count(*) FROM created) + (SELECT count(*) FROM replaced) < cardinality($1)";

const PURGE: &str = "
    WITH revisions AS (DELETE FROM wayhold_revisions WHERE player = ANY($1))
    DELETE FROM wayhold_inbox WHERE player = ANY($1)";

const REVISIONS: &str = "
    INSERT INTO wayhold_revisions (player, number, pinned, info, body)
    SELECT * FROM unnest($1::uuid[], $2::int8[], $3::int2[], $4::bytea[], $5::bytea[])";

const FORGET: &str = "
    DELETE FROM wayhold_revisions r USING unnest($1::uuid[], $2::int8[]) AS w(player, number)
    WHERE r.player = w.player AND r.number = w.number";

const PINS: &str = "
    UPDATE wayhold_revisions r SET pinned = w.pinned
    FROM unnest($1::uuid[], $2::int8[], $3::int2[]) AS w(player, number, pinned)
    WHERE r.player = w.player AND r.number = w.number";

const INBOX: &str = "
    INSERT INTO wayhold_inbox (player, id, state, data)
    SELECT * FROM unnest($1::uuid[], $2::bytea[], $3::int2[], $4::bytea[])
    ON CONFLICT (player, id) DO UPDATE SET state = excluded.state, data = excluded.data";

pub async fn commit(session: &mut Session, writes: &[Arc<Write>]) -> Result<(), Failure> {
    let size = writes.iter().map(|write| write.size()).sum();
    within_limit(size, MAX_COMMIT_BYTES, "a joint save, in bytes,").map_err(Failure::Other)?;
    session.execute(steps(writes)).await.map(drop)
}

fn steps(writes: &[Arc<Write>]) -> Vec<Step<'_>> {
    let mut steps = Vec::new();
    let mut add = |sql, rows: usize, columns| steps.extend((rows > 0).then_some((sql, columns)));

    let heads = vec![
        column(writes, |write| write.player),
        column(writes, |write| write.expected.map(|stamp| stamp as i64)),
        column(writes, |write| write.head.stamp as i64),
        column(writes, |write| write.head.owner.map(|run| run.0 as i64)),
        column(writes, |write| write.head.current.0 as i64),
        column(writes, |write| write.head.base.0 as i64),
        column(writes, |write| write.head.name_key.as_bytes()),
        column(writes, |write| &write.head.data[..]),
    ];
    add(HEADS, writes.len(), heads);

    let purged: Vec<_> = writes.iter().filter(|write| write.purge).collect();
    add(PURGE, purged.len(), vec![column(purged.iter(), |write| write.player)]);

    let rows = rows_of(writes, |write| &write.revisions);
    let revisions = vec![
        column(&rows, |(write, _)| write.player),
        column(&rows, |(_, row)| row.number.0 as i64),
        column(&rows, |(_, row)| i16::from(row.pinned)),
        column(&rows, |&(_, row)| &row.info[..]),
        column(&rows, |&(_, row)| &row.body[..]),
    ];
    add(REVISIONS, rows.len(), revisions);

    let rows = rows_of(writes, |write| &write.forget);
    add(FORGET, rows.len(), vec![column(&rows, |row| row.0.player), column(&rows, |(_, number)| number.0 as i64)]);

    let rows = rows_of(writes, |write| &write.pins);
    let pins = vec![
        column(&rows, |(write, _)| write.player),
        column(&rows, |(_, (number, _))| number.0 as i64),
        column(&rows, |(_, (_, pinned))| i16::from(*pinned)),
    ];
    add(PINS, rows.len(), pins);

    let rows = rows_of(writes, |write| &write.inbox);
    let inbox = vec![
        column(&rows, |(write, _)| write.player),
        column(&rows, |&(_, row)| row.id.as_bytes()),
        column(&rows, |(_, row)| i16::from(row.code())),
        column(&rows, |&(_, row)| &row.data[..]),
    ];
    add(INBOX, rows.len(), inbox);
    steps
}

fn column<'a, R, T: Element + 'a>(rows: impl IntoIterator<Item = R>, cell: impl Fn(R) -> T) -> Argument<'a> {
    (Box::new(rows.into_iter().map(cell).collect::<Vec<_>>()), T::ARRAY)
}

/// A value that travels in an array of this type.
trait Element: ToSql + Send + Sync {
    const ARRAY: Type;
}

impl Element for Uuid {
    const ARRAY: Type = Type::UUID_ARRAY;
}

impl Element for i16 {
    const ARRAY: Type = Type::INT2_ARRAY;
}

impl Element for i64 {
    const ARRAY: Type = Type::INT8_ARRAY;
}

impl Element for Option<i64> {
    const ARRAY: Type = Type::INT8_ARRAY;
}

impl Element for &[u8] {
    const ARRAY: Type = Type::BYTEA_ARRAY;
}
