//! Everything that an operator does to stored players. The command line, the HTTP API and the console are built on it.
//!
//! Open an [`Operator`] on a server's folder, and ask it for a subject:
//!
//! | Subject | For |
//! |---|---|
//! | [`Players`] | Finding, listing and showing players |
//! | [`History`] | One player's revisions: listing, comparing and pinning them |
//! | [`Changes`] | Teleports, edits, gifts, restores and undos, whether the player is online or not |
//! | [`Inbox`] | The changes that wait for one player |
//! | [`Messages`] | Telling and kicking players who are online |
//! | [`Identities`] | Moving a player to another UUID, and erasing them |
//! | [`Places`] | Warps and homes |
//! | [`Chests`], [`Maps`] | What the game has saved of its worlds |
//! | [`Items`] | The items that the server has |
//! | [`Servers`] | The servers that share the storage |
//! | [`Checks`] | Finding and repairing what would keep players from playing |
//! | [`Transfers`] | Importing backups, exporting files, and migrating to another storage |
//! | [`Watch`] | Recording every save of a stock server |
//!
//! Each call answers with a value that serializes to what `wayhold --json` prints.
//!
//! ```
//! use wayhold::Teleport;
//! use wayhold::change::{Change, Status};
//! use wayhold_operator::{Delivery, OpenMode, Operator};
//!
//! # #[tokio::main]
//! # async fn main() -> anyhow::Result<()> {
//! # let server = wayhold_testbed::sample::server(3);
//! let operator = Operator::open(server.path(), None, OpenMode::Write).await?.by("support");
//! let player = operator.players().resolve("player2").await?;
//!
//! let to_the_hub = Change::Teleport(Teleport::to_spawn().in_world("hub"));
//! let report = operator.changes().submit(player, to_the_hub, &Delivery::default()).await?;
//! assert_eq!(report.outcome.status, Status::Changed);
//!
//! operator.changes().undo(player, report.id.as_deref(), &Delivery::default()).await?;
//! assert_eq!(operator.players().show(player, None).await?.entry.world.as_deref(), Some("default"));
//! operator.close().await?;
//! # Ok(()) }
//! ```
//!
//! The feature `openapi` describes those values for an OpenAPI document.

mod assets;
mod changes;
mod checks;
mod consent;
mod context;
mod delivery;
mod error;
mod files;
mod folder_checks;
mod foreign_servers;
mod history;
mod identities;
mod inbox;
mod items;
mod mentions;
mod messages;
mod operator;
mod places;
mod players;
mod report;
mod servers;
mod state;
mod transfers;
mod upkeep;
mod watch;
mod when;
mod worlds;

pub use self::assets::{Assets, ItemInfo, MAX_ASSET_BYTES};
pub use self::changes::{Aim, Changes, GiveRequest, ItemChoice, Selection, Target, TeleportRequest};
pub use self::checks::{CheckReport, Checks, Problem};
pub use self::consent::{Affected, Consent, Question};
pub use self::delivery::Delivery;
pub use self::error::{InvalidRequest, NotFound, OperatorError, UnreadableFile};
pub use self::files::MAX_BACKUP_BYTES;
#[doc(hidden)]
pub use self::files::ending_for;
pub use self::history::{Blame, Diff, History, HistoryEntry, HistoryPage, TimelinePoint, TimelineQuery};
pub use self::identities::Identities;
pub use self::inbox::{Inbox, OpenInbox, PendingChange, Retried};
pub use self::items::Items;
pub use self::messages::{MAX_MESSAGE_BYTES, Messages};
pub use self::operator::{OpenMode, Operator};
pub use self::places::{NamedPlace, PlaceOwner, Places};
pub use self::players::{Found, Match, PlayerEntry, Players, PlayersPage, Profile};
pub use self::report::{Failure, Report};
pub use self::servers::{CrashEntry, DrainState, ServerEntry, Servers};
pub use self::state::State;
pub use self::transfers::{Exported, ImportRequest, Imported, Migrated, Transfers};
pub use self::upkeep::Thinned;
pub use self::watch::{Watch, WatchEvent};
pub use self::when::{When, WhenError};
pub use self::worlds::{
    Area, BlockPosition, Chest, ChestItem, ChestList, ChestQuery, Chests, ItemsInWorlds, MAX_MAP_SIDE, MAX_TILE_LEVEL,
    Map, Maps, NEAR, TILE_SIDE, TerrainInfo, Tile,
};
