//! Player documents by UUID, with revisions, leases and an inbox, on files and databases.
//!
//! It promises that at most one server may write a player, that a confirmed save is never lost and a stale one never
//! wins, and that every change is a revision that can be brought back. It knows nothing of worlds.
//!
//! Await its calls on a Tokio runtime. Elsewhere they fail with [`StorageError::NoRuntime`].
//!
//! ```
//! use uuid::Uuid;
//! use wayhold_document::Document;
//! use wayhold_storage::Storage;
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), wayhold_storage::StorageError> {
//! let storage = Storage::in_memory();
//! let run = storage.start_run("lobby").await?;
//!
//! let player = Uuid::new_v4();
//! let joined = run.join(player, None).await?;
//! assert!(joined.document.is_none(), "never saved; a failed read would be an error");
//!
//! joined.session.save(Document::new().with("Gems", 5)).await?;
//! joined.session.leave(Document::new().with("Gems", 6)).await?;
//!
//! assert_eq!(storage.history(player, None, 10).await?.items.len(), 2);
//! # Ok(()) }
//! ```
//!
//! | To | Start at |
//! |---|---|
//! | Run a server | [`Storage::start_run`], [`Run::join`], [`Session`] |
//! | Read and edit offline players | [`Storage::load`], [`Storage::list`], [`Storage::scan`], [`Storage::save`] |
//! | Change a player wherever they are | [`Storage::deliver`] |
//! | Look back | [`Storage::history`], [`Storage::revision`], [`Storage::import`] |
//! | Keep history bounded without a [`Run`] | [`Storage::start_upkeep`] |
//! | Add a database | [`backend`], [`conformance`] |

pub mod backend;
pub mod backends;
mod batch;
mod checksum;
pub mod conformance;
mod engine;
mod error;
// `files`, `folder`, `os` and `stock_server` are for Wayhold's other crates, and may change in any release.
#[doc(hidden)]
pub mod files;
#[doc(hidden)]
pub mod folder;
mod format;
mod ids;
mod location;
mod notice;
mod options;
#[doc(hidden)]
pub mod os;
mod retention;
mod save;
mod session;
#[doc(hidden)]
pub mod stock_server;

pub use self::engine::{
    Answer, At, Crash, Head, ImportOutcome, InboxView, Loaded, MAX_QUEUED_CHANGES, Migration, Page, Presence, Record,
    Server, Storage, TakenIn, Upkeep, UpkeepCounts, UpkeepReport, Verified, Version,
};
pub use self::error::{Cause, Result, StorageError};
pub use self::format::{ChangeStatus, InboxEntry, Origin, RevisionInfo, Summary};
pub use self::ids::{Fence, Revision, RunId};
pub use self::location::{DatabaseUrl, Location};
pub use self::notice::Notice;
pub use self::options::{Options, WallClock};
pub use self::retention::{Retention, Tier};
pub use self::save::Save;
pub use self::session::{
    Event, HandOver, HandOverOutcome, Joined, MAX_DESTINATION_BYTES, Run, RunOptions, Saving, Session, Unsaved,
};
