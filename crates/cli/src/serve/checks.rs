//! Reasons not to serve a folder.

use anyhow::{Result, bail};
use jiff::Timestamp;
use uuid::Uuid;
use wayhold::admission::{Admission, Refusal};
use wayhold::folder::ServerFolder;
use wayhold::storage::Location;
use wayhold::storage::folder::PlayersFolder;
use wayhold::storage::stock_server::{self, StockServer};
use wayhold_server::bots::is_bot;
use wayhold_server::quic::ListenError;

use crate::text::counted;

/// Everything that can be found out without creating a file.
pub fn before_opening(folder: &ServerFolder, storage: Option<Location>, with_bots: bool, is_sure: bool) -> Result<()> {
    if let Some(file) = folder.player_file() {
        bail!("{} is a file; serve needs a server's folder, or a new one", file.display());
    }
    if folder.is_new() {
        is_empty(folder)?;
    }
    no_stock_server(folder, is_sure)?;
    if let Err(Refusal::Unreadable(error)) = Admission::of(folder).admits(Uuid::nil(), Timestamp::now()) {
        bail!("nobody could join: {error}");
    }
    if folder.settings().has_password {
        let refusal = ListenError::PasswordNotChecked;
        bail!(
            "{refusal}. Serve a copy of the folder with an empty Password, or embed the library with an authenticator"
        );
    }
    if let Location::Disk(players) = storage.map_or_else(|| folder.storage_location(), Ok)? {
        // The files may be those of another server than this folder's.
        no_stock_server(&ServerFolder::open(&players)?, is_sure)?;
        if with_bots {
            only_bots(&PlayersFolder::new(players).list()?.players)?;
        }
    }
    Ok(())
}

/// A mistyped `--dir` must not scatter a new server among somebody's files.
fn is_empty(folder: &ServerFolder) -> Result<()> {
    let root = folder.root();
    for entry in root.read_dir().into_iter().flatten() {
        let name = entry?.file_name();
        // A system makes these by itself in a new folder or volume.
        if !name.as_encoded_bytes().starts_with(b".") && name != "lost+found" {
            bail!(
                "{} has no server, and is not empty ({} is in it); give --dir a server's folder, or a new one",
                root.display(),
                name.display()
            );
        }
    }
    Ok(())
}

fn no_stock_server(folder: &ServerFolder, is_sure: bool) -> Result<()> {
    let root = folder.root().display();
    let harm = "the two would overwrite each other's saves";
    match stock_server::detect(folder.root()) {
        StockServer::Running { lock, .. } => {
            bail!("a stock server is running on {root} (it holds {}), and {harm}; stop it first", lock.display())
        }
        StockServer::CannotBeTested { lock } if !is_sure => bail!(
            "a stock server may be running on {root} ({} cannot be tested), and {harm}; if none is, add --yes",
            lock.display()
        ),
        _ => Ok(()),
    }
}

pub fn only_bots(stored: &[Uuid]) -> Result<()> {
    match stored.iter().filter(|player| !is_bot(**player)).count() {
        0 => Ok(()),
        real => bail!(
            "--bots is refused, since bots would be stored beside {}; give --dir a new folder",
            counted(real, "real player")
        ),
    }
}
