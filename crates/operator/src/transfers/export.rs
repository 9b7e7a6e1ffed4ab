//! Writing players as the game's own files.

use std::path::{Path, PathBuf};
use std::{fs, io};

use futures_util::TryStreamExt;
use serde::Serialize;
use uuid::Uuid;
use wayhold::folder::ServerFolder;
use wayhold_document::Document;
use wayhold_storage::files::{create_folder, write_whole};
use wayhold_storage::folder::PlayersFolder;
use wayhold_storage::os;
use wayhold_world::{ComponentRegistry, Name, Printable, StoredWorlds};

use crate::context::Context;
use crate::delivery::Delivery;
use crate::error::{InvalidRequest, OperatorError, Result};
use crate::files::is_same_path;
use crate::players::Players;
use crate::report::Failure;
use crate::state::State;

/// What an export wrote.
#[derive(Debug, Clone, Serialize)]
pub struct Exported {
    /// Where.
    pub folder: PathBuf,
    /// How many players.
    pub players: usize,
    /// Those who could not be read or written.
    pub failed: Vec<Failure>,
    /// What was odd about players who were written all the same.
    pub notices: Vec<Failure>,
}

pub(super) async fn export(
    context: &Context,
    folder: &Path,
    players: &[Uuid],
    server: Option<&str>,
    delivery: &Delivery,
    progress: impl Fn() + Send + Sync + 'static,
) -> Result<Exported> {
    if context.players_folder().is_some_and(|own| is_same_path(own, folder)) {
        return Err(InvalidRequest::ExportToItself(folder.to_owned()).into());
    }
    let folder_metadata = create_folder(folder).map_err(OperatorError::io(folder))?;
    let target = ServerFolder::open(folder)?;
    delivery.refuse_stock_server(&target)?;
    let worlds = StoredWorlds::unchecked(&target.settings().default_world);
    let server = server.map(str::to_owned);

    let files = PlayersFolder::new(folder);
    // Gives the notices of a player who was written.
    let write = move |player: Uuid, state: Result<State>| -> Result<Vec<String>> {
        progress();
        let mut state = state?;
        if let Some(server) = &server {
            put_on(server, &mut state, &worlds)?;
        }
        let path = files.path_of(player);
        write_file(&path, &state.document, &folder_metadata).map_err(OperatorError::io(&path))?;
        Ok(state.notices)
    };
    let mut results = Vec::new();
    if players.is_empty() {
        let everybody = context.scan(move |head, loaded| {
            let state = loaded.map(State::from).map_err(OperatorError::from);
            Some((head.uuid, write(head.uuid, state)))
        });
        results = everybody.try_collect().await?;
    } else {
        for &player in players {
            let state = Players::new(context).state(player, None).await;
            results.push((player, write(player, state)));
        }
    }
    os::sync_folder(folder).map_err(OperatorError::io(folder))?;

    let mut exported = Exported { folder: folder.to_owned(), players: 0, failed: Vec::new(), notices: Vec::new() };
    for (player, result) in results {
        match result {
            Ok(notices) => {
                exported.players += 1;
                exported.notices.extend(notices.iter().map(|notice| Failure::of(player, notice)));
            }
            Err(error) => exported.failed.push(Failure::of(player, error)),
        }
    }
    Ok(exported)
}

/// Gives a player of a network the place and beds that they have on `server`. One of no network stays as they are.
fn put_on(server: &str, state: &mut State, worlds: &StoredWorlds) -> Result<()> {
    let registry = ComponentRegistry::new();
    let mut holder = registry.deserialize(state.document.clone())?;
    if holder.server().is_none_or(|current| Name::same(current, server)) {
        return Ok(());
    }
    holder.enter_server(server, None, worlds).expect("only a teleport can fail");
    if holder.position().is_none() {
        state.notices.push(format!("they have no place on {}, and start at its spawn", Printable(server)));
    }
    state.document = registry.serialize(&holder)?;
    Ok(())
}

/// The file is never seen half-written, and takes its owner and mode from the `folder`.
fn write_file(path: &Path, player: &Document, folder: &fs::Metadata) -> io::Result<()> {
    let text = player.to_game_json();
    match fs::read(path) {
        Ok(present) if present == text => Ok(()),
        Ok(_) => write_whole(path, &text),
        // A new file is a copy that can be made again, so it is not worth a sync of its own.
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            let temporary = path.with_added_extension("tmp");
            fs::write(&temporary, text)?;
            os::take_after(&temporary, folder);
            fs::rename(temporary, path)
        }
        Err(error) => Err(error),
    }
}
