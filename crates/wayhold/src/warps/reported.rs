//! A stock server's own warps. The game keeps them, so Wayhold only hears what its `warps.json` holds.

use serde::{Deserialize, Serialize};
use wayhold_document::{Document, DocumentError};
use wayhold_storage::{Storage, StorageError};

use super::{WarpError, WarpList, Warps};
use crate::folder::parse_settings;
use crate::records;

/// What a server's file held, as it is published for operators.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Published {
    #[default]
    NoFile,
    /// The game's JSON.
    File(String),
    /// Why it could not be read.
    Problem(String),
}

/// The warps that were last reported, or why there is no telling.
pub(super) type Reported = Result<WarpList, String>;

fn parse(file: &[u8]) -> Reported {
    if file.is_empty() {
        return Ok(WarpList::default());
    }
    let read = |document: Document| WarpList::try_from(&document);
    parse_settings(file.to_vec()).and_then(read).map_err(|error: DocumentError| error.to_string())
}

fn record_of(server: &str) -> String {
    records::key_of_server("warps", server)
}

#[doc(hidden)]
impl Warps {
    /// The warps of a stock server: the shared ones, and the game's own once they are [reported](Self::report).
    pub fn of_stock_server(storage: Storage) -> Self {
        Self { reported: Some(Ok(WarpList::default()).into()), ..Self::new(None, Some(storage)) }
    }

    /// Takes the bytes of the game's `warps.json`, which are empty if it has none, or why there are none to take. A file
    /// that cannot be read is an error at each look-up.
    pub fn report(&self, file: Result<&[u8], &str>) {
        if let Some(reported) = &self.reported {
            *reported.lock() = file.map_err(str::to_owned).and_then(parse);
        }
    }

    /// Stores what was last reported under the name of its `server`, for [`published_by`](Self::published_by).
    pub async fn publish(&self, server: &str) -> Result<(), StorageError> {
        let (Some(reported), Some(storage)) = (&self.reported, &self.shared) else { return Ok(()) };
        let publish = |published: &mut Published| {
            *published = match &*reported.lock() {
                Ok(list) if list.warps.is_empty() => Published::NoFile,
                Ok(list) => Published::File(String::from_utf8_lossy(&list.document.to_json()).into_owned()),
                Err(problem) => Published::Problem(problem.clone()),
            };
        };
        records::update(storage, &record_of(server), publish).await
    }

    /// The warps that players of `server` can use, as far as it has published them.
    pub async fn published_by(storage: &Storage, server: &str) -> Result<Self, WarpError> {
        let reported = match records::read(storage, &record_of(server)).await? {
            Published::NoFile => Ok(WarpList::default()),
            Published::File(text) => parse(text.as_bytes()),
            Published::Problem(problem) => Err(problem),
        };
        Ok(Self { reported: Some(reported.into()), ..Self::new(None, Some(storage.clone())) })
    }

    /// Whether the game keeps the server's own warps, so that only shared ones can be set.
    pub fn sets_only_shared(&self) -> bool {
        self.reported.is_some()
    }
}
