//! Who may join a server, by the game's own files: its bans, and its whitelist.
//!
//! [`Universe::join`](crate::Universe::join) lets in whomever it is given. Ask [`Universe::admits`](crate::Universe::admits)
//! first, as the QUIC listener does.

mod bans;
mod whitelist;

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use uuid::Uuid;
use wayhold_document::{DocumentError, Value};
use wayhold_storage::files::{WriteLock, write_whole};
use wayhold_world::Printable;

use self::bans::Bans;
use self::whitelist::Whitelist;
use crate::commands::{PERMISSIONS_FILE, Permissions, with_user_moved};
use crate::folder::{FileError, LiveFile, ServerFolder, read_newest_settings};

/// From game 0.6, a whitelist is the players who have this permission.
const JOIN_PERMISSION: &str = "hytale.server.join";

/// Why a player may not join. It displays as what to tell them.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    /// They are banned.
    #[error("You are banned{}{}", detail(" until ", .until), detail(": ", &.reason.as_deref().map(Printable)))]
    Banned {
        /// `None` is for good.
        until: Option<Timestamp>,
        /// What whoever banned them wrote.
        reason: Option<String>,
    },
    /// The server has a whitelist, and they are not on it.
    #[error("You are not on this server's whitelist")]
    NotWhitelisted,
    /// A file that may keep them out cannot be read, so nobody joins. The cause is for the log.
    #[error("The server cannot tell who may join. Try again later")]
    Unreadable(#[from] FileError),
}

fn detail(start: &str, value: &Option<impl std::fmt::Display>) -> String {
    value.as_ref().map(|value| format!("{start}{value}")).unwrap_or_default()
}

/// A folder's bans and whitelist. An edit of either takes effect at the next login.
#[derive(Debug)]
pub struct Admission {
    bans: LiveFile<Bans>,
    whitelist: LiveFile<Whitelist>,
    permissions: LiveFile<Permissions>,
    requires_join_permission: bool,
    /// Where `config.json` leaves the bans to a mod.
    unknown_bans: Option<(PathBuf, String)>,
}

impl Admission {
    /// It reads nothing yet.
    pub fn of(folder: &ServerFolder) -> Self {
        let root = folder.root();
        let settings = folder.settings();
        Self {
            bans: LiveFile::new(settings.bans.clone().unwrap_or_else(|| root.join("bans.json")), bans::read),
            whitelist: LiveFile::new(root.join("whitelist.json"), whitelist::read),
            permissions: LiveFile::new(root.join(PERMISSIONS_FILE), read_newest_settings),
            requires_join_permission: settings.requires_join_permission,
            unknown_bans: settings.other_ban_storage.clone().map(|kind| (root.join("config.json"), kind)),
        }
    }

    /// Whether `player` may join at `now`.
    pub fn admits(&self, player: Uuid, now: Timestamp) -> Result<(), Refusal> {
        if let Some(unknown) = self.unknown_bans() {
            return Err(unknown.into());
        }
        if let Some(ban) = self.bans.get()?.in_effect(player, now) {
            return Err(Refusal::Banned { until: ban.until, reason: ban.reason.clone() });
        }
        let lacks_permission =
            self.requires_join_permission && self.permissions.get()?.decide(player, JOIN_PERMISSION) != Some(true);
        if lacks_permission || !self.whitelist.get()?.admits(player) { Err(Refusal::NotWhitelisted) } else { Ok(()) }
    }

    /// Why no ban can be read, where `config.json` leaves them to a mod.
    pub fn unknown_bans(&self) -> Option<FileError> {
        let (path, kind) = self.unknown_bans.as_ref()?;
        let problem = format!("only the game can read bans that are kept by {}", Printable(kind));
        Some(FileError::invalid(path)(DocumentError::field("BanStorage.Type", problem)))
    }

    /// What is wrong with the files: the permissions, the bans and the whitelist.
    pub fn problems(&self) -> Vec<FileError> {
        [self.permissions.get().err(), self.bans.get().err(), self.whitelist.get().err()]
            .into_iter()
            .flatten()
            .collect()
    }

    /// Gives `to` the permissions of `from` and their place on the whitelist, and bans `to` if `from` is banned. Each file
    /// keeps its form. Answers which files that changes, and with `dry_run` changes none.
    #[doc(hidden)]
    pub fn carry_over(&self, from: Uuid, to: Uuid, dry_run: bool) -> Result<Vec<PathBuf>, FileError> {
        if let Some(problem) = self.problems().into_iter().next() {
            return Err(problem);
        }
        let mut changed = Vec::new();
        let mut change = |path: &Path, edit: &dyn Fn() -> Result<Option<Value>, FileError>| {
            if edit()?.is_none() {
                return Ok(());
            }
            changed.push(path.to_owned());
            if dry_run {
                return Ok(());
            }
            // Another process may have written the file since, so the change is worked out again under its lock.
            let _lock = WriteLock::take(path).map_err(FileError::io(path))?;
            match edit()? {
                Some(file) => write_whole(path, file.to_string().as_bytes()).map_err(FileError::io(path)),
                None => Ok(()),
            }
        };
        // The ban comes first, so that a failure half-way lets nobody in who is kept out.
        change(self.bans.path(), &|| bans::with_copy(self.bans.path(), from, to))?;
        let path = self.permissions.path();
        change(path, &|| {
            let moved = with_user_moved(self.permissions.document()?, from, to).map_err(FileError::invalid(path))?;
            Ok(moved.map(Value::from))
        })?;
        let path = self.whitelist.path();
        change(path, &|| {
            let moved =
                whitelist::with_moved(self.whitelist.document()?, from, to).map_err(FileError::invalid(path))?;
            Ok(moved.map(Value::from))
        })?;
        Ok(changed)
    }
}

/// A UUID as text, or in the game's binary form.
fn uuid_in(value: &Value) -> Option<Uuid> {
    value.as_uuid().or_else(|| Uuid::try_parse(value.as_str()?.trim()).ok())
}
