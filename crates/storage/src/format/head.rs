//! A player's head: which revision is current, who owns it, and enough to list it.

use bytes::Bytes;
use jiff::Timestamp;
use uuid::Uuid;

use super::Summary;
use super::wire::{Reader, Writer};
use crate::backend::{HeadRow, MAX_KEY_BYTES};
use crate::{Fence, Result, Revision, RunId};

/// A name as it is looked up.
pub(crate) fn name_key(name: &str) -> String {
    let mut key = name.to_lowercase();
    key.retain(|letter| letter != '\0');
    key.truncate(key.floor_char_boundary(MAX_KEY_BYTES));
    key
}

/// A player on their way to another server.
#[derive(Clone, Debug)]
pub(crate) struct Transfer {
    pub ticket: Bytes,
    pub target: String,
    pub destination: Bytes,
    /// By the database's clock.
    pub expires: Timestamp,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct HeadState {
    pub player: Uuid,
    /// `None` until the player has a row.
    pub stamp: Option<u64>,
    pub owner: Option<RunId>,
    pub current: Revision,
    pub base: Revision,
    /// The highest number in use. Imports and refused saves take numbers without becoming current.
    pub last: Revision,
    /// The token of the session that has the player.
    pub fence: Option<Fence>,
    /// The highest [`Save::sequence`](crate::Save::sequence) that this session has stored.
    pub sequence: u64,
    /// The time of the current revision.
    pub time: Timestamp,
    /// And its [era](crate::RevisionInfo::place).
    pub era: u64,
    /// Of the current document. `None` for a player who is removed or was never saved.
    pub checksum: Option<u64>,
    pub summary: Summary,
    pub erased: Option<Timestamp>,
    pub transfer: Option<Transfer>,
}

impl HeadState {
    pub fn from_row(player: Uuid, row: Option<&HeadRow>) -> Result<Self> {
        let Some(row) = row else { return Ok(Self { player, ..Self::default() }) };
        Reader::versioned(player, "the head", &row.data, |data| {
            Some(Self {
                player,
                stamp: Some(row.stamp),
                owner: row.owner,
                current: row.current,
                base: row.base,
                last: Revision(data.number()?),
                fence: data.optional(Reader::bits)?.map(Fence),
                sequence: data.number()?,
                time: data.time()?,
                checksum: data.optional(Reader::bits)?,
                summary: Summary {
                    name: data.optional(Reader::text)?,
                    world: data.optional(Reader::text)?,
                    position: data
                        .optional(|data| Some([data.bits()?, data.bits()?, data.bits()?].map(f64::from_bits)))?,
                },
                erased: data.optional(Reader::time)?,
                transfer: data.optional(|data| {
                    Some(Transfer {
                        ticket: Bytes::copy_from_slice(data.bytes()?),
                        target: data.text()?,
                        destination: Bytes::copy_from_slice(data.bytes()?),
                        expires: data.time()?,
                    })
                })?,
                era: data.last_number()?,
            })
        })
    }

    pub fn to_row(&self, stamp: u64) -> HeadRow {
        let data = Writer::versioned()
            .number(self.last.0)
            .optional(self.fence.map(|fence| fence.0), Writer::bits)
            .number(self.sequence)
            .time(self.time)
            .optional(self.checksum, Writer::bits)
            .optional(self.summary.name.as_ref(), Writer::bytes)
            .optional(self.summary.world.as_ref(), Writer::bytes)
            .optional(self.summary.position, |data, [x, y, z]| {
                data.bits(x.to_bits()).bits(y.to_bits()).bits(z.to_bits())
            })
            .optional(self.erased, Writer::time)
            .optional(self.transfer.as_ref(), |data, transfer| {
                data.bytes(&transfer.ticket).bytes(&transfer.target).bytes(&transfer.destination).time(transfer.expires)
            })
            .last_number(self.era)
            .finish();
        let name_key = self.summary.name.as_deref().map(name_key).unwrap_or_default();
        HeadRow { stamp, owner: self.owner, name_key, current: self.current, base: self.base, data }
    }

    /// Whether the player is erased, and has not been stored since.
    pub fn is_erased(&self) -> bool {
        self.erased.is_some() && self.current == Revision::NONE
    }

    pub fn release(&mut self) {
        (self.owner, self.fence, self.sequence) = (None, None, 0);
    }
}
