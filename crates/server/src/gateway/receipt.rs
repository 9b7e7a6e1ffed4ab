//! What the gateway must record once the plugin has performed an action.
//!
//! A receipt goes out with its action. The plugin does not read it: it names it in every save that contains the action's
//! effect, until one is confirmed. So a gateway that has restarted needs nothing else, and a crash of the server loses
//! the effect and the receipt together.

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use wayhold::online::{Departure, Mark};
use wayhold::storage::{InboxEntry, Result};
use wayhold::{StorageError, Teleport, Waypoint};

use super::link::words_of;

/// A stopping server keeps receipts on disk with its unconfirmed saves, so a later gateway may be given this one's.
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub(super) struct Receipt {
    version: u32,
    /// The change in the inbox that is done, if it was one.
    change: Option<DoneChange>,
    /// A teleport on this server, and the place that it left, for the player's history.
    pub moved: Option<(Teleport, Waypoint)>,
    referral: Option<Referral>,
}

#[derive(Serialize, Deserialize)]
struct DoneChange {
    id: String,
    author: String,
    reason: String,
    outcome: String,
    /// If only part of it was performed, the body of what still waits.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    rest: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Referral {
    server: String,
    teleport: Teleport,
    ticket: Vec<u8>,
}

impl Receipt {
    pub fn new(entry: Option<&InboxEntry>, outcome: &[u8]) -> Self {
        let change = entry.map(|entry| DoneChange {
            id: entry.id.clone(),
            author: entry.author.clone(),
            reason: entry.reason.clone(),
            outcome: String::from_utf8_lossy(outcome).into_owned(),
            rest: None,
        });
        Self { version: VERSION, change, moved: None, referral: None }
    }

    pub fn of_part(entry: &InboxEntry, note: &[u8], rest: &[u8]) -> Self {
        let mut receipt = Self::new(Some(entry), note);
        if let Some(change) = &mut receipt.change {
            change.rest = Some(String::from_utf8_lossy(rest).into_owned());
        }
        receipt
    }

    pub fn of_departure(Departure { server, teleport, ticket, entry }: Departure) -> Self {
        Self { referral: Some(Referral { server, teleport, ticket }), ..Self::new(entry.as_ref(), &[]) }
    }

    pub fn encode(&self) -> String {
        serde_json::to_string(self).expect("every key is a string")
    }

    /// Takes the lines `! RECEIPT` off the start of a request's body.
    pub fn take_from(body: &mut Bytes) -> Result<Vec<Self>> {
        let mut receipts = Vec::new();
        while body.starts_with(b"! ") {
            let length = body.iter().position(|byte| *byte == b'\n').map_or(body.len(), |end| end + 1);
            let words = words_of(String::from_utf8_lossy(&body.split_to(length)[2..]).trim_end());
            // Storing the save without its mark would apply the change again.
            let receipt = serde_json::from_str(&words[0]).ok().filter(|receipt: &Self| receipt.version == VERSION);
            receipts.push(receipt.ok_or_else(|| StorageError::Invalid("not saved: a receipt cannot be read".into()))?);
        }
        Ok(receipts)
    }

    pub fn mark(&self) -> Option<Mark> {
        let DoneChange { id, author, reason, outcome, rest } = self.change.as_ref()?;
        // An entry that is done needs no body.
        let entry = InboxEntry::new(id, rest.clone().unwrap_or_default()).by(author).reason(reason);
        Some(Mark { entry, outcome: outcome.clone().into(), is_done: rest.is_none() })
    }

    pub fn departure(self) -> Option<Departure> {
        let entry = self.mark().map(|mark| mark.entry);
        let Referral { server, teleport, ticket } = self.referral?;
        Some(Departure { server, teleport, ticket, entry })
    }
}
