//! A batch as multi-row statements that each fit a packet.

use std::sync::Arc;

use super::sql::fill;
use crate::backend::Write;
use crate::backends::network::Parameter::{Bytes, Integer, Player};
use crate::backends::network::{Parameter, rows_of};

/// Keeps what the server parses at once small, and a list of keys within the memory of its range optimizer.
const MAX_ROWS: usize = 1000;

/// What is kept free in a packet for the end of a statement.
const MARGIN: usize = 1024;

/// The start of a statement, what stands between its rows, and its end.
type Shape = [&'static str; 3];

const HEADS: Shape = [
    "INSERT INTO wayhold_heads (player, expected, stamp, owner, revision, base, name_key, data) VALUES ",
    ",",
    " ON DUPLICATE KEY UPDATE stamp = IF(stamp = VALUES(expected), VALUES(stamp), NULL), owner = VALUES(owner),
      revision = VALUES(revision), base = VALUES(base), name_key = VALUES(name_key), data = VALUES(data)",
];
const PURGE_REVISIONS: Shape = ["DELETE FROM wayhold_revisions WHERE player IN (", ",", ")"];
const PURGE_INBOX: Shape = ["DELETE FROM wayhold_inbox WHERE player IN (", ",", ")"];
const REVISIONS: Shape = ["INSERT INTO wayhold_revisions (player, number, pinned, info, body) VALUES ", ",", ""];
const FORGET: Shape = ["DELETE FROM wayhold_revisions WHERE ", " OR ", ""];
const PIN: Shape = ["UPDATE wayhold_revisions SET pinned = 1 WHERE ", " OR ", ""];
const UNPIN: Shape = ["UPDATE wayhold_revisions SET pinned = 0 WHERE ", " OR ", ""];
const INBOX: Shape = [
    "INSERT INTO wayhold_inbox (player, id, state, data) VALUES ",
    ",",
    " ON DUPLICATE KEY UPDATE state = VALUES(state), data = VALUES(data)",
];

const ONE_REVISION: &str = "(player = $1 AND number = $2)";

/// What one transaction does, in order. Heads are locked first, in the order of the writes, so two cannot deadlock.
pub struct Batch {
    /// These fail if a stamp is stale, by giving NULL to a column that refuses it.
    pub heads: Vec<Vec<u8>>,
    /// What `heads` must count, at two for a row that is replaced. It is less if a head that should exist does not.
    pub count: u64,
    pub others: Vec<Vec<u8>>,
}

/// Only a single row makes a statement larger than `limit`.
pub fn batch(writes: &[Arc<Write>], limit: usize) -> Batch {
    let [mut heads, mut others] = [(); 2].map(|()| Statements { all: Vec::new(), limit: limit.saturating_sub(MARGIN) });
    heads.add(HEADS, writes, |text, write| head(text, write));
    for shape in [PURGE_REVISIONS, PURGE_INBOX] {
        let purged = writes.iter().filter(|write| write.purge);
        others.add(shape, purged, |text, write| fill(text, "$1", &[Player(write.player)]));
    }
    others.add(REVISIONS, rows_of(writes, |write| &write.revisions), |text, (write, row)| {
        let number = Integer(row.number.0);
        let pinned = Integer(row.pinned.into());
        fill(text, "($1,$2,$3,$4,$5)", &[Player(write.player), number, pinned, Bytes(&row.info), Bytes(&row.body)]);
    });
    others.add(FORGET, rows_of(writes, |write| &write.forget), |text, (write, number)| {
        fill(text, ONE_REVISION, &[Player(write.player), Integer(number.0)]);
    });
    for (shape, wanted) in [(PIN, true), (UNPIN, false)] {
        let pins = rows_of(writes, |write| &write.pins).into_iter().filter(|(_, (_, pinned))| *pinned == wanted);
        others
            .add(shape, pins, |text, (write, pin)| fill(text, ONE_REVISION, &[Player(write.player), Integer(pin.0.0)]));
    }
    others.add(INBOX, rows_of(writes, |write| &write.inbox), |text, (write, row)| {
        let id = Bytes(row.id.as_bytes());
        let state = Integer(row.code().into());
        fill(text, "($1,$2,$3,$4)", &[Player(write.player), id, state, Bytes(&row.data)]);
    });
    let count = writes.iter().map(|write| if write.expected.is_some() { 2 } else { 1 }).sum();
    Batch { heads: heads.all, count, others: others.all }
}

fn head(text: &mut Vec<u8>, Write { player, expected, head, .. }: &Write) {
    let values: [Parameter<'_>; 8] = [
        Player(*player),
        Integer(expected.unwrap_or_default()),
        Integer(head.stamp),
        Integer(head.owner.map_or(0, |run| run.0)),
        Integer(head.current.0),
        Integer(head.base.0),
        Bytes(head.name_key.as_bytes()),
        Bytes(&head.data),
    ];
    fill(text, if expected.is_some() { "($1,$2,$3," } else { "($1,NULL,$3," }, &values);
    fill(text, if head.owner.is_some() { "$4,$5,$6,$7,$8)" } else { "NULL,$5,$6,$7,$8)" }, &values);
}

struct Statements {
    all: Vec<Vec<u8>>,
    limit: usize,
}

impl Statements {
    fn add<R>(
        &mut self,
        [start, between, end]: Shape,
        rows: impl IntoIterator<Item = R>,
        write: impl Fn(&mut Vec<u8>, R),
    ) {
        let mut text = Vec::new();
        let mut row_text = Vec::new();
        let mut count = 0;
        for row in rows {
            row_text.clear();
            write(&mut row_text, row);
            if count == MAX_ROWS || (count > 0 && text.len() + row_text.len() > self.limit) {
                text.extend(end.as_bytes());
                self.all.push(std::mem::take(&mut text));
                count = 0;
            }
            text.extend(if count == 0 { start } else { between }.as_bytes());
            text.extend(&row_text);
            count += 1;
        }
        if count > 0 {
            text.extend(end.as_bytes());
            self.all.push(text);
        }
    }
}
