//! Why an operator's request was not carried out.

use std::io;
use std::path::{Path, PathBuf};

use uuid::Uuid;
use wayhold_document::DocumentError;
use wayhold_storage::StorageError;
use wayhold_world::TeleportError;

use crate::consent::Question;
use crate::when::When;
use wayhold::folder::{FileError, FolderError};
use wayhold::player::InvalidItemId;
use wayhold::servers::NoSuchServer;
use wayhold::terrain::Unreadable;
use wayhold::warps::WarpError;

pub(crate) type Result<T, E = OperatorError> = std::result::Result<T, E>;

/// Why a request was not carried out. A change that was refused is no error: it has an outcome.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message explains its fields")]
pub enum OperatorError {
    /// Nobody has this name or UUID.
    #[error("no player is named {name}{}", suggestions(near))]
    UnknownPlayer { name: String, near: Vec<String> },
    /// Several players have this name.
    #[error("the name {name} is ambiguous, so nothing was done; use a UUID: {}", listed(players))]
    AmbiguousPlayer { name: String, players: Vec<Uuid> },
    /// The player is stored only in history.
    #[error(
        "player {player} was removed, or is only in imported backups; a restore from their history brings them back"
    )]
    Removed { player: Uuid },
    /// History has no state at that moment.
    #[error("player {player} has no state at {when}: {cause}")]
    NoSuchState { player: Uuid, when: When, cause: String },
    /// The request names a value, a change, a server or a backup that is not there.
    #[error(transparent)]
    NotFound(#[from] NotFound),
    /// A stock server could overwrite the change. [`Delivery::assume_offline`](crate::Delivery) goes ahead.
    #[error(
        "a stock server {} running on this folder ({}), and could overwrite the change; nothing was changed",
        if *certain { "is" } else { "may be" }, lock.display()
    )]
    StockServer { lock: PathBuf, certain: bool },
    /// The request does harm that the operator has not agreed to. [`Delivery::consent`](crate::Delivery) goes ahead.
    #[error("{0}; nothing was changed")]
    NeedsConsent(Question),
    /// The folder holds no server and no players.
    #[error("{} is no server folder: it has no universe/, config.json or players' files", .0.display())]
    NoServer(PathBuf),
    /// The request cannot be carried out as it stands. Nothing was changed.
    #[error(transparent)]
    Invalid(#[from] InvalidRequest),
    /// A file or folder cannot be used.
    #[error("{}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    /// A value in the player's document cannot be read.
    #[error("the player cannot be read: {0}")]
    Document(#[from] DocumentError),
    /// A warp cannot be found, read or set.
    #[error(transparent)]
    Warp(#[from] WarpError),
    /// The server's settings cannot be used.
    #[error(transparent)]
    Folder(#[from] FolderError),
    /// The storage failed or refused.
    #[error(transparent)]
    Storage(#[from] StorageError),
}

/// What a request named that is not there.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message explains its fields")]
pub enum NotFound {
    /// The player has no value at this path. `nearest` is the longest start of the path that they have, and its keys.
    #[error("the player has no {path}{}", keys_of(nearest))]
    Value { path: String, nearest: Option<(String, Vec<String>)> },
    /// No revision has this path, or an item with this id.
    #[error("no revision of the player has the path or item {0}")]
    ValueInHistory(String),
    /// No change with this id waits for the player.
    #[error("the player's inbox has no change {0}")]
    PendingChange(String),
    /// No change with this id was sent.
    #[error("no change has the id {0}")]
    Change(String),
    /// The player has had no change, or each has been undone.
    #[error("the player has no change to undo")]
    ChangeToUndo,
    /// No running server has this name.
    #[error(transparent)]
    Server(NoSuchServer),
    /// No world has this name.
    #[error(transparent)]
    World(TeleportError),
    /// There is nothing to import here.
    #[error("{} holds no players or backups", .0.display())]
    Backups(PathBuf),
}

/// Why a request cannot be carried out as it stands.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message explains its fields")]
pub enum InvalidRequest {
    /// A file was opened, and a storage was named too.
    #[error("{} holds its own players: name no storage", .0.display())]
    StorageForFile(PathBuf),
    /// The file that was opened holds no player.
    #[error("{}: {cause}; it was left untouched", path.display())]
    UnreadablePlayerFile { path: PathBuf, cause: UnreadableFile },
    /// Not one player could be read from the backup that was opened.
    #[error("{problem}")]
    UnreadableBackup { problem: String },
    /// A backup was opened for writing.
    #[error("{}: a backup can only be read: `import` it into the server, or `export` its players", .0.display())]
    BackupIsReadOnly(PathBuf),
    /// The warps of a backup were asked for.
    #[error("only players are read from a backup, not warps")]
    WarpsOfBackup,
    /// A file that is not named for its player cannot be moved to another UUID.
    #[error("a file's name is its identity: name it {{uuid}}.json first")]
    RekeyOfLoneFile,
    /// The storage is no folder of files.
    #[error("only a folder of the game's own files can be watched")]
    NothingToWatch,
    /// An export would write into the folder that it reads.
    #[error("{} is the storage itself; name another folder", .0.display())]
    ExportToItself(PathBuf),
    /// A migration would write into the storage that it reads. The location is given without its password.
    #[error("{0} is the storage itself; name another")]
    MigrationToItself(String),
    /// A drain names one server twice.
    #[error("the players are on {0} already")]
    DrainToItself(String),
    /// A drain leads to a server that is drained itself.
    #[error("{0} is drained, and takes no players until that is lifted")]
    DrainToDrained(String),
    /// A message, or the reason for a kick, is empty or too long.
    #[error("a text for a player has 1 to {} bytes", crate::MAX_MESSAGE_BYTES)]
    MessageLength,
    /// No item can have this id.
    #[error(transparent)]
    ItemId(#[from] InvalidItemId),
    /// The server has no item with this id or name.
    #[error("the server has no item {item}{}", suggestions(near))]
    UnknownItem { item: String, near: Vec<String> },
    /// This looks like an item's name, and nothing says which item has it.
    #[error("an item's id has no spaces, and its name is only known from the game's assets: give the id, or --assets")]
    ItemNamesUnknown,
    /// Several items have this name.
    #[error("several items are named {name}; use an id: {}", ids.join(", "))]
    AmbiguousItem { name: String, ids: Vec<String> },
    /// What follows the `=` of an item is no count.
    #[error("an item is named as ID or ID=COUNT, with a count of at least 1")]
    ItemCount,
    /// Items, or the end of a span, were named for another part than lost items.
    #[error("only a restore of lost-items can be limited to some items or to a span of time")]
    ChoiceWithoutLostItems,
    /// The span of a restore ends before it begins.
    #[error("the state to compare with is earlier than the one to restore from")]
    UntilIsEarlier,
    /// A change's id ends as those do that Wayhold gives to a retry or an undo.
    #[error("an id must not end in +retry or +undo, which are for Wayhold's own")]
    ReservedId,
    /// The server that has the player did not take the change out of their inbox.
    #[error("their server has not cancelled {0}: it may be applying it; look at their inbox, and try again")]
    NotCancelled(String),
    /// The inbox does not keep the body of a large change.
    #[error("the inbox no longer has all of \"{0}\": make it anew, and discard this one")]
    CannotBeRepeated(String),
    /// A world was named for a destination that has its own.
    #[error("a world goes with coordinates or a spawn; other places have their own")]
    WorldForNamedPlace,
    /// A coordinate or an angle is NaN or infinite.
    #[error("{}; nothing was changed", TeleportError::NotFinite)]
    NotFinite,
    /// The player whose place was asked for is to start at a spawn that only the game knows.
    #[error("player {0} has no position; nothing was changed")]
    PlayerWithoutPosition(Uuid),
    /// The player whose surroundings were asked for is not in the opened folder's worlds.
    #[error("player {0} has no position in this folder's worlds")]
    PlayerElsewhere(Uuid),
    /// A world's chunks are not saved, or are in a store that Wayhold does not read.
    #[error(transparent)]
    Terrain(#[from] Unreadable),
    /// A list of chests would take more bytes than this.
    #[error("the chests take more than the limit of {} MiB: name a world, an item or a player", .0 >> 20)]
    TooManyChests(usize),
    /// A map would be empty or too large.
    #[error("a map is 1 to {} blocks wide and high: name an area within that", crate::MAX_MAP_SIDE * 1024)]
    MapArea,
    /// A tile would be too coarse.
    #[error("a tile's level is 0 to {}", crate::MAX_TILE_LEVEL)]
    TileLevel,
    /// The player's file marks no death.
    #[error("the game remembers no death of theirs there; nothing was changed")]
    NoDeath,
    /// A warp cannot lead to "the world's spawn".
    #[error("a warp needs a position")]
    WarpWithoutPosition,
    /// A warp would lead to a world that is not there.
    #[error(transparent)]
    WarpWorld(TeleportError),
}

/// Why no player was read from a file or a backup.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum UnreadableFile {
    /// The system refused, or an archive is damaged.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// It is damaged or too large.
    #[error(transparent)]
    Document(#[from] DocumentError),
    /// It is some other JSON file.
    #[error("it is no player's file: it has no \"Components\"")]
    NoPlayer,
    /// Neither its name nor its content has a UUID.
    #[error("it does not say whose it is: name it {{uuid}}.json")]
    NoIdentity,
    /// It is some other archive.
    #[error("it holds no players")]
    EmptyBackup,
    /// The players in an archive add up to more than this many bytes.
    #[error("its players add up to more than the limit of {} GiB", .0 >> 30)]
    BackupTooLarge(u64),
}

impl OperatorError {
    pub(crate) fn io(path: &Path) -> impl FnOnce(io::Error) -> Self {
        |cause| Self::Io { path: path.to_owned(), cause }
    }
}

impl From<FileError> for OperatorError {
    fn from(error: FileError) -> Self {
        Self::Folder(error.into())
    }
}

impl From<NoSuchServer> for OperatorError {
    fn from(error: NoSuchServer) -> Self {
        Self::NotFound(NotFound::Server(error))
    }
}

fn suggestions(near: &[String]) -> String {
    if near.is_empty() { String::new() } else { format!("; did you mean {}?", near.join(" or ")) }
}

fn listed(players: &[Uuid]) -> String {
    players.iter().map(Uuid::to_string).collect::<Vec<_>>().join(", ")
}

fn keys_of(nearest: &Option<(String, Vec<String>)>) -> String {
    match nearest {
        Some((parent, keys)) => format!("; {parent} has {}", keys.join(", ")),
        None => String::new(),
    }
}
