//! A stock server's own player files, which the game serves whenever the plugin is missing or disabled.
//!
//! Where they are not this gateway's storage, the plugin keeps them fresh, and notes which revision each one is. It sends
//! a file here before each load, and whenever it finds one that storage may not have.

use bytes::Bytes;
use jiff::Timestamp;
use uuid::Uuid;
use wayhold::storage::{Presence, Result, Revision, Save, Version};
use wayhold::{Document, Printable, StorageError};

use super::Gateway;
use super::own_components::lay_over;

/// The plugin writes a random word into this file, in the folder of the server's own players.
const PROBE: &str = ".wayhold-probe";

pub(super) const ADOPTED: &str = "taken from the server's own files";
pub(super) const PLAYED_WITHOUT_PLUGIN: &str = "played without the plugin";

/// What the plugin knows of one player's file.
pub(super) struct OwnFile {
    /// `None` if there is nothing to read in it.
    pub document: Option<Document>,
    /// Whether somebody else has written it since the plugin's note, or there is no note.
    pub changed: bool,
    /// The revision that the file is, or descends from if it has changed. `None` if that is not known.
    pub based_on: Option<Revision>,
    /// By the server's clock.
    pub modified: Timestamp,
}

/// What a sweep of a server's own files needs to know of one player.
pub(super) struct Known {
    pub player: Uuid,
    /// A file that is noted as a higher revision is from another storage, or this one has been put back from a backup.
    pub newest: Revision,
    /// A file from before this time is to be deleted.
    pub void_before: Timestamp,
}

/// What the plugin is to do with a file.
#[derive(Default)]
pub(super) struct Verdict {
    /// The revision to note for the file, or for its absence.
    pub revision: Option<Revision>,
    pub delete: bool,
    /// A sentence for the operator.
    pub report: Option<String>,
}

impl Gateway {
    /// Whether the folder in which a plugin has left `word` is this gateway's storage.
    pub(super) async fn finds_probe(&self, word: &str) -> Result<bool> {
        let Some(folder) = self.0.operator.players_folder() else { return Ok(false) };
        match tokio::fs::read(folder.join(PROBE)).await {
            Ok(found) => Ok(found == word.as_bytes()),
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(false),
            Err(error) => Err(StorageError::unavailable(format!("{PROBE} in {}: {error}", folder.display()))),
        }
    }

    /// Makes sure that a player who is only in a server's own files does not start blank. `own_file` is what `server`
    /// has, empty for nothing, and `None` if it has not looked. False means that it must look.
    pub(super) async fn adopt(&self, player: Uuid, server: &str, own_file: Option<Bytes>) -> Result<bool> {
        // Read first, so that whatever is saved after the check is newer than the import, and stays current.
        let now = self.storage().options().clock.now();
        if !self.presence(player).await?.is_unknown() {
            return Ok(true);
        }
        let Some(file) = own_file else { return Ok(false) };
        if !file.is_empty() {
            match self.storage().import(player, file, now, ADOPTED, server).await {
                Ok(_) | Err(StorageError::Owned { .. }) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(true)
    }

    /// Those of `players` whom storage knows.
    pub(super) async fn known_among(&self, players: &[Uuid]) -> Result<Vec<Known>> {
        let mut known = Vec::new();
        for (&player, presence) in players.iter().zip(self.storage().presence(players).await?) {
            if !presence.is_unknown() {
                let erased = presence.erased.unwrap_or(Timestamp::UNIX_EPOCH);
                let void_before = if presence.stored { erased } else { Timestamp::MAX };
                known.push(Known { player, newest: presence.newest, void_before });
            }
        }
        Ok(known)
    }

    /// Decides what becomes of a server's own file. Sending the same file again changes nothing.
    pub(super) async fn judge(&self, player: Uuid, server: &str, file: OwnFile) -> Result<Verdict> {
        // Read first, so that whatever is saved after the check is newer than the import, and stays current.
        let now = self.storage().options().clock.now();
        let mut presence = self.presence(player).await?;
        if self.is_from_before_erasure(player, presence, &file).await? {
            return Ok(Verdict { revision: Some(Revision::NONE), delete: true, report: None });
        }
        let mut verdict = Verdict::default();
        if let Some(document) = &file.document {
            if presence.is_unknown() {
                // The file is then recognised below. If the player has just joined somewhere, it is set aside there.
                match self.storage().import(player, document.to_json(), file.modified.min(now), ADOPTED, server).await {
                    Ok(_) | Err(StorageError::Owned { .. }) => {}
                    Err(error) => return Err(error),
                }
            }
            if presence.is_unknown() || !self.is_as_noted(player, presence, document, &file).await? {
                verdict = self.take_in(player, server, document, &file).await?;
                presence = self.presence(player).await?;
            }
        }
        if !presence.stored && presence.revision != Revision::NONE {
            verdict.delete = true;
            verdict.revision = Some(presence.revision);
        }
        Ok(verdict)
    }

    /// Whether the file is the revision of this storage that its note says.
    async fn is_as_noted(&self, player: Uuid, presence: Presence, document: &Document, file: &OwnFile) -> Result<bool> {
        let Some(noted) = file.based_on else { return Ok(false) };
        if file.changed || noted > presence.newest {
            return Ok(false);
        }
        match self.storage().revision(player, noted).await {
            Ok(Some(version)) if version.bytes == document.to_json() => Ok(true),
            // The revision that gave its place to this server differs from the file in that alone.
            Ok(Some(Version { document: Some(mut stored), .. })) => {
                lay_over(&mut stored, document);
                Ok(stored == *document)
            }
            Ok(Some(_)) => Ok(false),
            // It has been thinned out.
            Ok(None) => Ok(true),
            Err(StorageError::Damaged { .. }) => Ok(false),
            Err(error) => Err(error),
        }
    }

    /// Makes a state that was played without the plugin current if storage has not moved on. Any other is set aside.
    async fn take_in(&self, player: Uuid, server: &str, document: &Document, file: &OwnFile) -> Result<Verdict> {
        if let Some(known) = self.storage().revision_holding(player, document).await? {
            let claimed = self.claim_place(player, server, document).await?;
            return Ok(Verdict { revision: Some(claimed.unwrap_or(known)), ..Verdict::default() });
        }
        let name = Printable(server);
        let (reason, what) = match file.based_on {
            Some(based_on) if file.changed => {
                let save = Save::new(document.clone()).reason(PLAYED_WITHOUT_PLUGIN).by(server).deliberate();
                match self.storage().save(player, save.based_on(based_on)).await {
                    Ok(revision) => {
                        let report = format!(
                            "{player} has played on {name} without the plugin; that is now their state, as revision \
                             {revision}"
                        );
                        tracing::info!("{report}");
                        return Ok(Verdict { revision: Some(revision), delete: false, report: Some(report) });
                    }
                    Err(StorageError::StaleRevision { .. } | StorageError::Owned { .. }) => (
                        "refused: played without the plugin",
                        "was played without the plugin, but storage has moved on",
                    ),
                    Err(error) => return Err(error),
                }
            }
            Some(_) => (
                "refused: saved to another storage",
                "is a save that this storage lacks, so the storage is another one, or an older copy",
            ),
            None => ("refused: found in the server's own files", "holds a state that storage has never had"),
        };
        let Some(revision) = self.storage().set_aside(player, document, file.modified, reason, server).await? else {
            return Ok(Verdict::default());
        };
        let report = format!(
            "The file of {player} on {name} {what}. It is kept as revision {revision}, and is not their state; \
             `wayhold restore {player} --at {revision}` would make it so"
        );
        tracing::warn!("{report}");
        Ok(Verdict { revision: Some(revision), delete: false, report: Some(report) })
    }

    /// Whether the file holds, or descends from, a state that has been erased.
    async fn is_from_before_erasure(&self, player: Uuid, presence: Presence, file: &OwnFile) -> Result<bool> {
        let Some(erased) = presence.erased else { return Ok(false) };
        if file.modified <= erased {
            return Ok(true);
        }
        match file.based_on {
            // The plugin had deleted the file, and the player has started afresh.
            Some(Revision::NONE) => Ok(false),
            // Numbers go on after an erasure, and the first revision since is never thinned out.
            Some(based_on) => {
                let history = self.storage().history(player, None, usize::MAX).await?.items;
                Ok(history.iter().all(|info| info.revision > based_on))
            }
            None => Ok(presence.revision == Revision::NONE),
        }
    }

    pub(super) async fn presence(&self, player: Uuid) -> Result<Presence> {
        Ok(self.storage().presence(&[player]).await?[0])
    }
}
