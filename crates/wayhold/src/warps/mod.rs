//! Named places that belong to the server: the game's `warps.json`, and those that servers share.

mod reported;

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use jiff::Timestamp;
use wayhold_document::{Document, DocumentError, Value};
use wayhold_storage::{Storage, StorageError};
use wayhold_world::{Angle, AngleUnit, Name, Printable, Teleport, Transform, Turn, Vector3d};

use self::reported::Reported;
use crate::bson_util::{FileError, LockedFile};
use crate::folder::keys::{read_in, refuse_typos, string_in, with_known_keys};
use crate::folder::{LiveFile, ServerFolder, read_settings};

/// How many warps a file, or the shared list, can hold.
pub const MAX_WARPS: usize = 10_000;

/// The longest name of a warp or a home, in characters.
pub const MAX_NAME_LENGTH: usize = 64;

/// These are subcommands of `/warp`.
const RESERVED_NAMES: [&str; 5] = ["go", "set", "list", "remove", "reload"];

const SHARED_RECORD: &str = "warps";
const SHARED_VERSION: i64 = 1;
const ANGLES: [&str; 3] = ["Pitch", "Yaw", "Roll"];
const KEYS: [&str; 12] =
    ["Id", "World", "Server", "Creator", "CreationDate", "Date", "X", "Y", "Z", "Pitch", "Yaw", "Roll"];

/// A named place.
#[derive(Debug, Clone, PartialEq)]
pub struct Warp {
    /// As it was typed. Look-ups ignore case.
    pub name: String,
    /// The server whose world it is in. A warp that has one is shared by all servers.
    pub server: Option<String>,
    /// The world's name.
    pub world: String,
    /// In blocks.
    pub position: Vector3d,
    /// Pitch, yaw and roll. A player keeps the angles that are `None`.
    pub angles: [Option<Angle>; 3],
    /// Free text.
    pub creator: String,
    /// When it was made, if that is known.
    pub created: Option<Timestamp>,
}

impl Warp {
    /// A warp of one server, made now.
    pub fn new(name: &str, world: &str, Transform { position, rotation }: Transform, creator: &str) -> Self {
        Self {
            name: name.to_owned(),
            server: None,
            world: world.to_owned(),
            position,
            angles: [rotation.pitch, rotation.yaw, rotation.roll].map(Some),
            creator: creator.to_owned(),
            created: Some(Timestamp::now()),
        }
    }

    /// Whether a teleporter block made it. Other such blocks lead to it by its name.
    pub fn is_of_a_teleporter(&self) -> bool {
        self.creator == "*Teleporter"
    }

    /// The teleport that leads there, and is recorded in the history.
    pub fn teleport(&self) -> Teleport {
        let [pitch, yaw, roll] = self.angles.map(|angle| angle.map(Turn::To));
        let mut teleport = Teleport::to(self.position).in_world(&*self.world).turning(pitch, yaw, roll);
        if let Some(server) = &self.server {
            teleport = teleport.on_server(server);
        }
        teleport.recorded_as(format!("Warp {}", self.name))
    }

    fn read(entry: &Value) -> Result<Self, DocumentError> {
        let entry = entry.as_document().ok_or_else(|| DocumentError::expected("", "an object", Some(entry)))?;
        let entry = &with_known_keys(entry, &KEYS)?;
        if let Some(axis) = ["X", "Y", "Z"].into_iter().find(|axis| !entry.contains_key(axis)) {
            return Err(DocumentError::expected(axis, "a number", None));
        }
        let required =
            |key| string_in(entry, key)?.map(str::to_owned).ok_or_else(|| DocumentError::expected(key, "a name", None));
        let angle = |key| {
            entry
                .get(key)?
                .as_f64()
                .filter(|radians| radians.is_finite())
                .map(|radians| Angle::from_radians(radians as f32))
        };
        // The game has written the date under two keys, and as text or as milliseconds.
        let date = entry.get("CreationDate").or(entry.get("Date"));
        let from_milliseconds = || Timestamp::from_millisecond(date?.as_i64().or(date?.as_date())?).ok();
        Ok(Self {
            name: required("Id")?,
            server: string_in(entry, "Server")?.map(str::to_owned),
            world: required("World")?,
            position: Transform::from_flat(entry, AngleUnit::Radians)?.position,
            angles: ANGLES.map(angle),
            creator: string_in(entry, "Creator")?.unwrap_or_default().to_owned(),
            created: date.and_then(Value::as_str).and_then(|date| date.parse().ok()).or_else(from_milliseconds),
        })
    }

    fn write(&self) -> Value {
        let mut entry = Document::new().with("Id", &*self.name).with("World", &*self.world);
        if let Some(server) = &self.server {
            entry.insert("Server", server.as_str());
        }
        entry.insert("Creator", &*self.creator);
        entry.insert("CreationDate", self.created.unwrap_or_default().to_string());
        let mut entry = entry.with("X", self.position.x).with("Y", self.position.y).with("Z", self.position.z);
        for (key, angle) in ANGLES.into_iter().zip(self.angles) {
            if let Some(angle) = angle {
                entry.insert(key, angle.radians());
            }
        }
        entry.into()
    }
}

/// Why warps could not be read or changed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum WarpError {
    /// No warp has this name.
    #[error("no warp is named {}", Printable(.0))]
    NotFound(String),
    /// The warp cannot be set, for this reason.
    #[error("{0}")]
    Refused(String),
    /// `warps.json` was left as it is.
    #[error(transparent)]
    File(#[from] FileError),
    /// A stock server's `warps.json` cannot be read, for this reason.
    #[error("the game's warps.json: {0}")]
    Reported(String),
    /// The shared warps cannot be reached.
    #[error(transparent)]
    Storage(#[from] StorageError),
    /// The shared warps cannot be read.
    #[error("the shared warps: {0}")]
    Shared(#[from] DocumentError),
}

/// A warp or a home cannot have that name.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("a name has 1 to {MAX_NAME_LENGTH} characters, and no control characters")]
#[non_exhaustive]
pub struct InvalidName;

/// Checks the name of a new warp or home.
pub(crate) fn check_name(name: &str) -> Result<(), InvalidName> {
    let is_printable = Printable(name).to_string() == name;
    if is_printable && (1..=MAX_NAME_LENGTH).contains(&name.chars().count()) { Ok(()) } else { Err(InvalidName) }
}

/// One list of warps, with everything else that its document holds.
#[derive(Debug, Clone, Default)]
struct WarpList {
    document: Document,
    warps: Arc<[Warp]>,
}

impl TryFrom<&Document> for WarpList {
    type Error = DocumentError;

    fn try_from(document: &Document) -> Result<Self, DocumentError> {
        refuse_typos(document, &["Warps"])?;
        let document = with_known_keys(document, &["Warps"])?;
        let entries = read_in(&document, "Warps", "a list", Value::as_array)?.unwrap_or_default();
        let read = |(index, entry)| Warp::read(entry).map_err(|error| error.inside(&format!("Warps.{index}")));
        Ok(Self { warps: entries.iter().enumerate().map(read).collect::<Result<_, _>>()?, document })
    }
}

impl WarpList {
    /// Of two whose names collide, the later wins.
    fn get(&self, name: &str) -> Option<&Warp> {
        self.warps.iter().rfind(|warp| Name::same(&warp.name, name))
    }

    /// The document with `warp` in place of any named `name`. `None` if there is nothing to change.
    fn with(&self, name: &str, warp: Option<&Warp>) -> Result<Option<Document>, WarpError> {
        let entries = self.document.get("Warps").and_then(Value::as_array).unwrap_or_default();
        // The other warps' entries are copied as they are, with any keys that Wayhold does not know.
        let mut changed = Vec::new();
        for (entry, other) in entries.iter().zip(&*self.warps) {
            if !Name::same(&other.name, name) {
                changed.push(entry.clone());
            }
        }
        changed.extend(warp.map(Warp::write));
        if changed.len() > MAX_WARPS.max(entries.len()) {
            return Err(WarpError::Refused(format!("there are {MAX_WARPS} warps already")));
        }
        if warp.is_none() && changed.len() == entries.len() {
            return Ok(None);
        }
        Ok(Some(self.document.clone().with("Warps", changed)))
    }
}

/// A server's own warps, and those that it shares with others. Its own win where names collide.
///
/// An edit to `warps.json` takes effect at once, with no reload.
#[derive(Debug)]
pub struct Warps {
    file: Option<LiveFile<WarpList>>,
    /// The list of a server with no folder. Holding its lock orders this server's changes to the file too.
    in_memory: Arc<tokio::sync::Mutex<WarpList>>,
    /// On a stock server, this stands in for the file, and cannot be changed.
    reported: Option<parking_lot::Mutex<Reported>>,
    shared: Option<Storage>,
}

impl Warps {
    /// The warps of `folder`, and the shared ones in `storage`.
    pub fn new(folder: Option<&ServerFolder>, storage: Option<Storage>) -> Self {
        let file = folder.map(|folder| LiveFile::new(folder.universe().join("warps.json"), read_settings));
        Self { file, in_memory: Default::default(), reported: None, shared: storage }
    }

    /// The warp with this name, in any letter case.
    pub async fn get(&self, name: &str) -> Result<Warp, WarpError> {
        if let Some(warp) = self.own(&*self.in_memory.lock().await)?.get(name) {
            return Ok(warp.clone());
        }
        self.read_shared().await?.0.get(name).cloned().ok_or_else(|| WarpError::NotFound(name.to_owned()))
    }

    /// Every warp, newest first. This reads the file afresh.
    pub async fn list(&self) -> Result<Vec<Warp>, WarpError> {
        self.forget_file();
        let own = self.own(&*self.in_memory.lock().await)?;
        let (shared, _) = self.read_shared().await?;
        // Backwards, so that of each name the warp is kept that `get` would give.
        let mut seen = HashSet::new();
        let mut warps = Vec::new();
        for warp in shared.warps.iter().chain(&*own.warps).rev() {
            if seen.insert(Name::new(warp.name.as_str())) {
                warps.push(warp.clone());
            }
        }
        warps.sort_by_key(|warp| Reverse(warp.created));
        Ok(warps)
    }

    /// Sets a warp, in place of any of its name. One that names a server goes into the shared list, as does each that is
    /// set on a stock server.
    pub async fn set(&self, warp: &Warp) -> Result<(), WarpError> {
        check_name(&warp.name).map_err(|invalid| WarpError::Refused(invalid.to_string()))?;
        if Name::find(&warp.name, RESERVED_NAMES).is_some() {
            return Err(WarpError::Refused(format!("{} is a subcommand of /warp, so it cannot be a name", warp.name)));
        }
        if !wayhold_world::is_in_bounds(warp.position) {
            return Err(WarpError::Refused(wayhold_world::TeleportError::OutOfBounds.to_string()));
        }
        if warp.server.is_none() && !self.sets_only_shared() {
            return self.change_own(&warp.name, Some(warp)).await.map(drop);
        }
        let Some(storage) = &self.shared else {
            return Err(WarpError::Refused("this server shares no storage with others".to_owned()));
        };
        self.refuse_reported(&warp.name)?;
        self.change_shared(storage, &warp.name, Some(warp)).await?;
        // An own warp of that name would hide it.
        self.change_own(&warp.name, None).await.map(drop)
    }

    /// Gives the shared warps that name no server to this one. A server that shares no players sets such warps.
    #[doc(hidden)]
    pub async fn assign_shared_to(&self, server: &str) -> Result<(), WarpError> {
        let (shared, _) = self.read_shared().await?;
        for warp in shared.warps.iter().filter(|warp| warp.server.is_none()) {
            self.set(&Warp { server: Some(server.to_owned()), ..warp.clone() }).await?;
        }
        Ok(())
    }

    /// Removes the warp that [`get`](Self::get) would give.
    pub async fn remove(&self, name: &str) -> Result<(), WarpError> {
        self.refuse_reported(name)?;
        let mut removed = self.change_own(name, None).await?;
        if !removed && let Some(storage) = &self.shared {
            removed = self.change_shared(storage, name, None).await?;
        }
        if removed { Ok(()) } else { Err(WarpError::NotFound(name.to_owned())) }
    }

    fn forget_file(&self) {
        if let Some(file) = &self.file {
            file.forget();
        }
    }

    /// One of the game's own warps cannot be removed, and would hide a shared one of its name.
    fn refuse_reported(&self, name: &str) -> Result<(), WarpError> {
        if self.sets_only_shared() && self.own(&WarpList::default())?.get(name).is_some() {
            let name = Printable(name);
            return Err(WarpError::Refused(format!("{name} is one of the game's own warps, which only it can change")));
        }
        Ok(())
    }

    fn own(&self, in_memory: &WarpList) -> Result<WarpList, WarpError> {
        match (&self.file, &self.reported) {
            (Some(file), _) => Ok(file.get()?),
            (None, Some(reported)) => reported.lock().clone().map_err(WarpError::Reported),
            (None, None) => Ok(in_memory.clone()),
        }
    }

    async fn change_own(&self, name: &str, warp: Option<&Warp>) -> Result<bool, WarpError> {
        let mut in_memory = self.in_memory.clone().lock_owned().await;
        self.forget_file();
        let Some(changed) = self.own(&in_memory)?.with(name, warp)? else { return Ok(false) };
        match &self.file {
            Some(file) => {
                let path = file.path().to_owned();
                let name = name.to_owned();
                let warp = warp.cloned();
                // The lock goes along, since the write goes on if this future is dropped.
                let write = move || {
                    let _lock = in_memory;
                    change_file(&path, &name, warp.as_ref())
                };
                let has_changed = crate::blocking(write).await?;
                file.forget();
                Ok(has_changed)
            }
            None => {
                *in_memory = WarpList::try_from(&changed)?;
                Ok(true)
            }
        }
    }

    async fn read_shared(&self) -> Result<(WarpList, Option<wayhold_storage::Record>), WarpError> {
        let Some(storage) = &self.shared else { return Ok(Default::default()) };
        let record = storage.record(SHARED_RECORD).await?;
        let document =
            record.as_ref().map(|record| Document::parse(record.value.clone())).transpose()?.unwrap_or_default();
        if document.get("Version").and_then(Value::as_i64) > Some(SHARED_VERSION) {
            return Err(DocumentError::field("Version", "a newer Wayhold wrote them").into());
        }
        Ok((WarpList::try_from(&document)?, record))
    }

    async fn change_shared(&self, storage: &Storage, name: &str, warp: Option<&Warp>) -> Result<bool, WarpError> {
        loop {
            let (list, record) = self.read_shared().await?;
            let Some(changed) = list.with(name, warp)? else { return Ok(false) };
            if storage
                .swap_record(SHARED_RECORD, record.as_ref(), changed.with("Version", SHARED_VERSION).to_json())
                .await?
            {
                return Ok(true);
            }
        }
    }
}

/// Works the change out again under the file's lock, since another process may have written it a moment ago.
fn change_file(path: &Path, name: &str, warp: Option<&Warp>) -> Result<bool, WarpError> {
    let locked = LockedFile::lock(path)?;
    let document = read_settings(path)?.unwrap_or_default();
    let list = WarpList::try_from(&document).map_err(FileError::invalid(path))?;
    let Some(changed) = list.with(name, warp)? else { return Ok(false) };
    locked.write(&changed)?;
    Ok(true)
}
