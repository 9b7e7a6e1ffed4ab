//! A revision's body: a whole document, or a delta against a whole one.

use std::cell::RefCell;

use bytes::Bytes;
use uuid::Uuid;
use wayhold_document::{Document, MAX_DOCUMENT_BYTES};
use zstd::bulk::{Compressor, Decompressor};

use super::wire::Writer;
use super::{HeadState, RevisionInfo, Summary, delta};
use crate::backend::RevisionRow;
use crate::checksum::checksum_of;
use crate::{Result, Revision, StorageError};

/// The first byte of a body says how the rest is packed. No document starts with either, so a body that starts with
/// anything else is a document as it is: a file that is shown as a revision before it is stored as one.
const PLAIN: u8 = 0;
const ZSTD: u8 = 1;

/// Below this, zstd costs more time than it saves space.
const MIN_COMPRESSED_BYTES: usize = 512;

/// A damaged whole revision takes its deltas with it, so a history does not lean on it for ever.
const MAX_DELTAS_PER_BASE: usize = 1024;

thread_local! {
    static COMPRESSOR: RefCell<Compressor<'static>> = RefCell::new(Compressor::new(1).expect("1 is a zstd level"));
    static DECOMPRESSOR: RefCell<Decompressor<'static>> = RefCell::default();
}

/// A document as it is stored.
#[derive(Clone)]
pub(crate) struct Text {
    pub bytes: Bytes,
    pub checksum: u64,
    pub summary: Summary,
}

impl Text {
    /// The document in the game's format.
    pub fn of(player: Uuid, document: &Document) -> Result<Self> {
        let bytes = document.to_json_checked().map_err(|source| StorageError::Unstorable { player, source })?;
        Ok(Self::exactly(bytes, document))
    }

    /// The very bytes that `document` was read from.
    pub fn exactly(bytes: Bytes, document: &Document) -> Self {
        Self { checksum: checksum_of(&bytes), bytes, summary: Summary::of(document) }
    }
}

/// The whole revision that new deltas are made against.
#[derive(Clone)]
pub(crate) struct Base {
    pub number: Revision,
    text: Bytes,
    whole_size: usize,
    /// How many revisions are known to rest on it, itself included, and the bytes that they take.
    uses: usize,
    spent: usize,
}

impl Base {
    pub fn new(number: Revision, text: Bytes, whole_size: usize) -> Self {
        Self { number, text, whole_size, uses: 1, spent: whole_size }
    }

    /// For a base that was read from storage, whose last delta is `newest`. The deltas before that one are taken to have
    /// grown steadily. Without this, a writer who reads before each save would keep a base however poorly it fits.
    fn count_earlier_deltas(&mut self, newest: Revision, newest_size: usize) {
        let deltas = newest.0.saturating_sub(self.number.0).min(MAX_DELTAS_PER_BASE as u64) as usize;
        self.uses += deltas;
        self.spent += (deltas + 1) * newest_size / 2;
    }

    /// A delta, unless starting afresh is cheaper: which it is once a delta costs more than the average so far.
    pub fn delta(&mut self, text: &[u8]) -> Option<Bytes> {
        if self.uses >= MAX_DELTAS_PER_BASE {
            return None;
        }
        let mut plain = Writer(Vec::with_capacity(256));
        plain.0.push(PLAIN);
        delta::encode(&self.text, text, &mut plain);
        let body = if plain.0.len() < MIN_COMPRESSED_BYTES { plain.finish() } else { pack(&plain.0[1..]) };
        if body.len() > self.whole_size / 2 || body.len() > self.spent / self.uses {
            return None;
        }
        self.uses += 1;
        self.spent += body.len();
        Some(body)
    }
}

/// Packs a body that is still a document as it is.
pub(super) fn for_storing(body: Bytes) -> Bytes {
    if matches!(body.first(), None | Some(&(PLAIN | ZSTD))) { body } else { pack(&body) }
}

fn pack(bytes: &[u8]) -> Bytes {
    let packed = COMPRESSOR.with_borrow_mut(|compressor| compressor.compress(bytes));
    match packed {
        Ok(packed) if packed.len() < bytes.len() => [&[ZSTD], &packed[..]].concat().into(),
        _ => [&[PLAIN], bytes].concat().into(),
    }
}

/// The text of a revision, if it is intact. `base` is the text of the revision that it names as its base.
pub(crate) fn expand(info: &RevisionInfo, body: &Bytes, base: Option<&[u8]>) -> Option<Bytes> {
    if info.size > MAX_DOCUMENT_BYTES {
        return None;
    }
    let unpacked: Bytes = match body.split_first()? {
        (&PLAIN, _) => body.slice(1..),
        (&ZSTD, packed) => {
            let size = zstd::zstd_safe::get_frame_content_size(packed).ok()??.min(2 * MAX_DOCUMENT_BYTES as u64);
            DECOMPRESSOR.with_borrow_mut(|zstd| zstd.decompress(packed, size as usize)).ok()?.into()
        }
        _ => body.clone(),
    };
    let text = if info.is_whole() { unpacked } else { delta::decode(base?, &unpacked, info.size)?.into() };
    (Some(checksum_of(&text)) == info.checksum).then_some(text)
}

/// The text of the current revision if it is intact, and its base. `rows` holds those two.
pub(crate) fn current_text(head: &HeadState, rows: &[RevisionRow]) -> Option<(Bytes, Base)> {
    let text_of = |number, base| {
        let row = rows.iter().find(|row| row.number == number)?;
        Some((expand(&RevisionInfo::from_row(head.player, row).ok()?, &row.body, base)?, row.body.len()))
    };
    let (whole, stored_size) = text_of(head.base, None)?;
    let mut base = Base::new(head.base, whole.clone(), stored_size);
    if head.current == head.base {
        return Some((whole, base));
    }
    let (text, delta_size) = text_of(head.current, Some(&whole))?;
    base.count_earlier_deltas(head.current, delta_size);
    Some((text, base))
}
