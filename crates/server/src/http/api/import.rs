//! Taking an uploaded backup into history.

use std::path::Path;

use axum::Json;
use axum::body::Body;
use axum::extract::{Query, State};
use axum::http::StatusCode;
use futures_util::StreamExt;
use serde::Deserialize;
use tokio::io::AsyncWriteExt;
use utoipa::IntoParams;
use uuid::Uuid;
use wayhold_operator::{ImportRequest, Imported, ending_for};

use super::request::{Answer, Author, WriteOptions, optional_moment, time_of};
use crate::http::{Console, HttpError};

/// A backup holds terrain too. A larger one is imported with the command line.
const MAX_UPLOAD_BYTES: usize = 1 << 30;

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct Importing {
    /// With this, the body is that player's file. Without, it is a `.zip`, a `.tar.gz`, or the file of
    /// the player whose UUID is in it.
    player: Option<Uuid>,
    /// What the file is called. A date in it counts as for `wayhold import`, in the server's time zone.
    name: Option<String>,
    /// When it was made. The default is the date in `name`, or else now for a player's file, and the date of each file
    /// in an archive.
    date: Option<String>,
    /// Leaves every player as they are, even where the upload is newer.
    history_only: Option<bool>,
    /// Tells what would change, and changes nothing.
    dry_run: Option<bool>,
    /// The answer to 409 `stock_server`: nobody is on the stock server that runs on this folder.
    assume_offline: Option<bool>,
    /// The answer to 409 `confirm`: the upload may replace the present state of players.
    confirm: Option<bool>,
}

/// Take an uploaded backup, of up to 1 GiB, into history
#[utoipa::path(post, path = "/api/import", tag = "All players", params(Importing), request_body(content(("application/octet-stream"))), responses(
    (status = OK, body = Imported, description = "What was added, and what was passed over.")
))]
pub(super) async fn import(
    State(console): State<Console>,
    Author(operator): Author,
    Query(asked): Query<Importing>,
    body: Body,
) -> Answer<Imported> {
    let date = optional_moment(asked.date)?.map(time_of).transpose()?;
    // A zip is read from its end, and can be larger than memory should hold.
    let folder = tempfile::tempdir().map_err(HttpError::internal)?;
    let upload = folder.path().join("upload");
    let start = save_upload(body, &upload).await?;
    let path = match asked.player {
        Some(player) => folder.path().join(format!("{player}.json")),
        None => folder.path().join(plain_stem(asked.name.as_deref())).with_added_extension(ending_for(&start)),
    };
    tokio::fs::rename(&upload, &path).await.map_err(HttpError::internal)?;

    let request = ImportRequest { sources: vec![path], date, history_only: asked.history_only == Some(true) };
    let options = WriteOptions { dry_run: asked.dry_run, assume_offline: asked.assume_offline, confirm: asked.confirm };
    let _turn = console.sweeps.acquire().await;
    let mut imported = operator.transfers().import(&request, &options.into(), || ()).await?;
    // The temporary folder means nothing to the caller.
    let temporary_folder = folder.path().join("").display().to_string();
    for failure in &mut imported.failed {
        failure.problem = failure.problem.replace(&temporary_folder, "");
    }
    Ok(Json(imported))
}

/// The start of a caller's file name, as far as it is safe in a path.
fn plain_stem(name: Option<&str>) -> String {
    const MAX_LENGTH: usize = 100;
    let name = name.unwrap_or_default();
    let stem = [".zip", ".tar.gz", ".tgz", ".json"].iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(name);
    let plain = |letter: char| if letter.is_ascii_alphanumeric() || letter == '-' { letter } else { '_' };
    if stem.is_empty() { "upload".to_owned() } else { stem.chars().take(MAX_LENGTH).map(plain).collect() }
}

/// Gives the first bytes, which tell what kind of file it is.
async fn save_upload(body: Body, path: &Path) -> Result<Vec<u8>, HttpError> {
    const START_BYTES: usize = 512;
    let mut start = Vec::new();
    let mut file = tokio::fs::File::create(path).await.map_err(HttpError::internal)?;
    let mut chunks = body.into_data_stream();
    let mut size = 0;
    while let Some(chunk) = chunks.next().await.transpose().map_err(HttpError::invalid)? {
        size += chunk.len();
        if size > MAX_UPLOAD_BYTES {
            let advice = "an upload has at most 1 GiB; use `wayhold import` on the server";
            return Err(HttpError::new(StatusCode::PAYLOAD_TOO_LARGE, "too_large", advice));
        }
        start.extend(chunk.iter().take(START_BYTES - start.len()));
        file.write_all(&chunk).await.map_err(HttpError::internal)?;
    }
    file.flush().await.map_err(HttpError::internal)?;
    Ok(start)
}
