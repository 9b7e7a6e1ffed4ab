//! The gateway's protocol. The plugin has only the JDK, so it is headers, lines of text and the game's own documents.

use std::collections::HashSet;
use std::fmt::Display;
use std::str::FromStr;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use axum::Router;
use axum::extract::{DefaultBodyLimit, Path, Query, State};
use axum::http::{HeaderValue, StatusCode};
use axum::middleware::map_response;
use axum::response::{AppendHeaders, IntoResponse, Response};
use axum::routing::{any, post, put};
use bytes::Bytes;
use jiff::Timestamp;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use uuid::Uuid;
use wayhold::document::MAX_DOCUMENT_BYTES;
use wayhold::servers::drained_notice;
use wayhold::storage::{Revision, Save};
use wayhold::{Document, StorageError};

use super::own_components::lay_over;
use super::own_files::OwnFile;
use super::receipt::Receipt;
use super::servers::StockServer;
use super::visit::PluginSave;
use super::visits::Taken;
use super::{Gateway, PROTOCOL};
use crate::http::HttpError;

const REVISION: &str = "wayhold-revision";
const SESSION: &str = "wayhold-session";

type Answer = Result<Response, Refusal>;

impl Gateway {
    /// The plugin's routes, to [mount](crate::http::HttpServer::mount) for its token. Any request can be repeated.
    ///
    /// All are below `/gateway/v1`, name their `server` in the query, and are answered with `Wayhold-Protocol: 1`.
    ///
    /// | Request | Query | Body | Answer |
    /// |---|---|---|---|
    /// | `POST /runs` | maybe `probe` | | `Wayhold-Run`; the times `Wayhold-Renew-Ms`, `-Trust-Ms` and `-Join-Ms`; `Wayhold-Probe-Found` if the server's own files are this storage |
    /// | `PUT /runs/RUN` | | its players, one a line | `PLAYER SESSION` for each other that it has; 410 once it is dead |
    /// | `DELETE /runs/RUN` | | | |
    /// | `POST /runs/RUN/actions` | `after`, the last cursor | | actions, within a second; `Wayhold-Cursor` |
    /// | `POST /runs/RUN/reports` | | reports | |
    /// | `POST /players` | | its own files' players | all players |
    /// | `POST /players/P/join` | `run`, maybe `ticket` | | the document, `Wayhold-Session`, `Wayhold-Revision`; 423 and `Wayhold-Session` if this run has them |
    /// | `POST /players/P/save` | `run`, `session`, `sequence`, maybe `based_on` and `echo` | receipts, and the document | `Wayhold-Revision`; 410 if the session has lost them |
    /// | `POST /players/P/leave` | `run`, `session` | the receipt of a referral, if any | |
    /// | `POST /players/P/load` | | | the document, `Wayhold-Revision` |
    /// | `POST /players/P/edit` | `based_on`, `id`, maybe `echo`, and `keep=true` for a late save of the game, which is kept if it is refused | the document | `Wayhold-Revision` |
    /// | `POST /players/P/remove` | | | `Wayhold-Revision` |
    /// | `POST /own-files` | | its own files' players | `PLAYER REVISION TIME` for each that storage knows: their highest revision, and a file from before that time is to be deleted |
    /// | `POST /players/P/own-file` | `modified`, `changed`, maybe `based_on` | the file | maybe `Wayhold-Revision` to note, `Wayhold-Delete`, and a sentence to log |
    ///
    /// An empty document is a new player. For one who was never stored, `join`, `load` and `remove` answer 428, and are
    /// sent again with `own_file=true` and the server's own document, if any. Only a 5xx is worth repeating.
    /// A refusal has `Wayhold-Owner` if another server has the player, `Wayhold-Damaged` if they cannot be read, and
    /// `Wayhold-Tell` for anything else that they should be told. With `echo=true`, the answer is the text that was stored,
    /// which has the gateway's own components. Times are milliseconds since 1970, and headers are percent-encoded.
    ///
    /// # Actions
    ///
    /// An action is a line `VERB ID PLAYER SESSION …` of URL-encoded words. A place is `X Y Z PITCH YAW ROLL`, in radians.
    /// The report `answer ID RESULT …` says `done`, `unsaved`, `stale`, `away`, `gone`, `off` or `failed`.
    ///
    /// | Verb | Arguments | The plugin |
    /// |---|---|---|
    /// | `describe` | | Reports everything afresh |
    /// | `register` | names | Registers these commands |
    /// | `tell`, `kick` | a text | With no player, `tell` writes to the log |
    /// | `may` | a permission | Answers whether the player has it |
    /// | `save` | | Saves the player, and answers once that is stored |
    /// | `slots` | a receipt, and `CONTAINER SLOT OLD NEW` for each | Sets all the slots and saves, unless one is `stale` |
    /// | `teleport` | a receipt, a world, a place | Loads the chunk, moves the player, and saves |
    /// | `refer` | a receipt, a host, a port, a ticket | Refers the client, and answers once it has left |
    /// | `columns` | a world, and `X Z` for each | Answers a letter for each block: `a` free, `s` firm, `h` neither |
    /// | `spawn` | a world | Answers the player's spawn there |
    ///
    /// It performs an id once. Each save that contains the effect has a line `! RECEIPT` before its document, until one
    /// is confirmed.
    ///
    /// # Reports
    ///
    /// | Line | When |
    /// |---|---|
    /// | `server BUILD ADDRESS DEFAULT_WORLD ABILITIES_ON ABILITIES_OFF` | It changes, or reports were lost |
    /// | `worlds`, and `NAME UUID SAVES_PLAYERS IS_TEMPORARY` for each | The same |
    /// | `items`, and `ID NAME MAX_STACK MAX_DURABILITY` for each | The same |
    /// | `file NAME BASE64`, for `warps.json` and `commands.json` | The same |
    /// | `taken`, and the names of others' commands | The same |
    /// | `place PLAYER SESSION NAME WORLD`, a place, `IS_DEAD` | The same, four times a second at most |
    /// | `hurt PLAYER SESSION` | They take damage |
    /// | `command SENDER LINE` | A player types it. The console is an empty sender |
    pub fn routes(&self) -> Router {
        let current = Router::new()
            .route("/runs", post(begin))
            .route("/runs/{run}", put(renew).delete(end))
            .route("/runs/{run}/actions", post(actions))
            .route("/runs/{run}/reports", post(reports))
            .route("/players", post(list))
            .route("/players/{player}/join", post(join))
            .route("/players/{player}/save", post(save))
            .route("/players/{player}/leave", post(leave))
            .route("/players/{player}/load", post(load))
            .route("/players/{player}/edit", post(edit))
            .route("/players/{player}/remove", post(remove))
            .route("/players/{player}/own-file", post(own_file))
            .route("/own-files", post(own_files));
        Router::new()
            .nest(&format!("/gateway/v{PROTOCOL}"), current)
            .route("/gateway/{*other}", any(other_protocol))
            .layer(DefaultBodyLimit::max(MAX_DOCUMENT_BYTES))
            .layer(map_response(async |response: Response| ([("wayhold-protocol", PROTOCOL as u16)], response)))
            .with_state(self.clone())
    }
}

/// The query of every request.
#[derive(Deserialize)]
struct Call {
    server: String,
    run: Option<String>,
    session: Option<String>,
    sequence: Option<u64>,
    based_on: Option<Revision>,
    id: Option<u32>,
    #[serde(default)]
    own_file: bool,
    #[serde(default)]
    keep: bool,
    #[serde(default)]
    changed: bool,
    probe: Option<String>,
    modified: Option<i64>,
    #[serde(default)]
    echo: bool,
    #[serde(default)]
    after: String,
    ticket: Option<String>,
}

impl Call {
    async fn server(&self, gateway: &Gateway, run: Option<&str>) -> Result<Arc<StockServer>, Refusal> {
        Ok(gateway.server(&self.server, parse("run", run.or(self.run.as_deref()))?).await?)
    }

    fn confirm(&self, revision: Revision, stored: Document) -> Response {
        if self.echo { loaded(Some(stored), revision) } else { saved(revision) }
    }

    async fn adopt(&self, gateway: &Gateway, player: Uuid, body: Bytes) -> Result<(), Refusal> {
        if self.own_file && !body.is_empty() {
            player_in(player, body.clone())?;
        }
        if gateway.adopt(player, &self.server, self.own_file.then_some(body)).await? {
            return Ok(());
        }
        let message = format!("player {player} was never stored; send the server's own file");
        Err(Refusal::from(HttpError::new(StatusCode::PRECONDITION_REQUIRED, "never_stored", message)))
    }
}

/// An answer other than yes, with the header that tells the plugin what to say to the player.
struct Refusal {
    error: HttpError,
    cause: Option<(&'static str, HeaderValue)>,
}

impl Refusal {
    /// For a request that needs the run to be alive. If storage has declared it dead, that is final.
    fn of_run(server: &StockServer, error: StorageError) -> Self {
        if matches!(error, StorageError::Drained { .. }) {
            let text = server.plugin.text_of(&drained_notice());
            let cause = header("wayhold-tell", utf8_percent_encode(&text, NON_ALPHANUMERIC));
            return Self { cause: Some(cause), error: HttpError::conflict("drained", error) };
        }
        if matches!(error, StorageError::RunEnded { .. }) && !server.suspended.load(Ordering::SeqCst) {
            return HttpError::new(StatusCode::GONE, "run_ended", error).into();
        }
        error.into()
    }
}

impl From<HttpError> for Refusal {
    fn from(error: HttpError) -> Self {
        Self { error, cause: None }
    }
}

impl From<StorageError> for Refusal {
    fn from(error: StorageError) -> Self {
        match &error {
            StorageError::Fenced { .. } => HttpError::new(StatusCode::GONE, "fenced", error).into(),
            // This process has let go of the run or the session. The next request picks them up again.
            StorageError::SessionEnded { .. } | StorageError::RunEnded { .. } => {
                HttpError::new(StatusCode::SERVICE_UNAVAILABLE, "unavailable", error).into()
            }
            StorageError::Owned { server, .. } => {
                let cause = header("wayhold-owner", utf8_percent_encode(server, NON_ALPHANUMERIC));
                Self { cause: Some(cause), error: error.into() }
            }
            StorageError::Damaged { .. } => Self { cause: Some(header("wayhold-damaged", true)), error: error.into() },
            _ => HttpError::from(error).into(),
        }
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (AppendHeaders(self.cause), self.error).into_response()
    }
}

async fn other_protocol() -> HttpError {
    HttpError::not_found(format!("this gateway speaks protocol {PROTOCOL}; use the plugin of the same Wayhold release"))
}

async fn begin(State(gateway): State<Gateway>, Query(call): Query<Call>) -> Answer {
    let probe_found = match &call.probe {
        Some(word) => gateway.finds_probe(word).await?,
        None => false,
    };
    let run = gateway.begin(&call.server, probe_found).await?;
    let options = gateway.storage().options();
    let times = [
        ("wayhold-renew-ms", options.lease / 10),
        // The rest covers clocks that run at different speeds, and the time to disconnect the players.
        ("wayhold-trust-ms", options.lease * 4 / 5),
        ("wayhold-join-ms", options.join_wait),
    ];
    let mut headers = vec![header("wayhold-run", run)];
    headers.extend(times.map(|(name, time)| header(name, time.as_millis())));
    if probe_found {
        headers.push(header("wayhold-probe-found", true));
    }
    Ok(AppendHeaders(headers).into_response())
}

async fn renew(
    State(gateway): State<Gateway>,
    Path(run): Path<String>,
    Query(call): Query<Call>,
    body: String,
) -> Answer {
    let server = call.server(&gateway, Some(&run)).await?;
    let strays = server.renew(&players_in(&body)?).await.map_err(|error| Refusal::of_run(&server, error))?;
    Ok(lines(strays.iter().map(|(player, fence)| format!("{player} {fence}"))))
}

async fn end(State(gateway): State<Gateway>, Path(run): Path<String>, Query(call): Query<Call>) -> Answer {
    gateway.end(&*call.server(&gateway, Some(&run)).await?).await;
    Ok(().into_response())
}

async fn actions(State(gateway): State<Gateway>, Path(run): Path<String>, Query(call): Query<Call>) -> Answer {
    let (actions, cursor) = call.server(&gateway, Some(&run)).await?.plugin.link.fetch(&call.after).await;
    Ok(([header("wayhold-cursor", cursor)], actions).into_response())
}

async fn reports(
    State(gateway): State<Gateway>,
    Path(run): Path<String>,
    Query(call): Query<Call>,
    body: String,
) -> Answer {
    gateway.take_reports(&call.server(&gateway, Some(&run)).await?, &body).await;
    Ok(().into_response())
}

async fn list(State(gateway): State<Gateway>, body: String) -> Answer {
    Ok(lines(gateway.players(players_in(&body)?).await?))
}

async fn join(
    State(gateway): State<Gateway>,
    Path(player): Path<Uuid>,
    Query(call): Query<Call>,
    body: Bytes,
) -> Answer {
    let server = call.server(&gateway, None).await?;
    call.adopt(&gateway, player, body).await?;
    // The client brought it, so it can be anything. One that is no good is ignored.
    let ticket = call.ticket.as_ref().and_then(|ticket| hex::decode(ticket).ok());
    let taken = gateway.join(&server, player, ticket.as_deref()).await;
    Ok(match taken.map_err(|error| Refusal::of_run(&server, error))? {
        Taken::Now { fence, document, revision } => {
            ([header(SESSION, fence)], loaded(document, revision)).into_response()
        }
        Taken::Already(fence) => {
            let refusal = HttpError::new(StatusCode::LOCKED, "yours", format!("this server has player {player}"));
            ([header(SESSION, fence)], refusal).into_response()
        }
    })
}

async fn save(
    State(gateway): State<Gateway>,
    Path(player): Path<Uuid>,
    Query(call): Query<Call>,
    mut body: Bytes,
) -> Answer {
    let receipts = Receipt::take_from(&mut body)?;
    let document = player_in(player, body)?;
    let fence = parse("session", call.session.as_deref())?;
    let sequence = required("sequence", call.sequence.filter(|number| *number > 0))?;
    let server = call.server(&gateway, None).await?;
    let save = PluginSave { document, sequence, based_on: call.based_on, receipts };
    let (revision, stored) = server.save(player, fence, save).await?;
    Ok(call.confirm(revision, stored))
}

async fn leave(
    State(gateway): State<Gateway>,
    Path(player): Path<Uuid>,
    Query(call): Query<Call>,
    mut body: Bytes,
) -> Answer {
    let fence = parse("session", call.session.as_deref())?;
    let departure = Receipt::take_from(&mut body)?.pop().and_then(Receipt::departure);
    gateway.leave(&call.server(&gateway, None).await?, player, fence, departure).await?;
    Ok(().into_response())
}

async fn load(
    State(gateway): State<Gateway>,
    Path(player): Path<Uuid>,
    Query(call): Query<Call>,
    body: Bytes,
) -> Answer {
    call.adopt(&gateway, player, body).await?;
    let (document, revision) = gateway.load(player).await?;
    Ok(loaded(document, revision))
}

async fn edit(
    State(gateway): State<Gateway>,
    Path(player): Path<Uuid>,
    Query(call): Query<Call>,
    body: Bytes,
) -> Answer {
    let mut document = player_in(player, body)?;
    // The game still has the own components of the login.
    if call.keep
        && let (Some(stored), _) = gateway.load(player).await?
    {
        lay_over(&mut document, &stored);
    }
    let save = Save::new(document.clone()).by(&call.server);
    match gateway.edit(player, save, required("based_on", call.based_on)?, required("id", call.id)?).await {
        Err(cause @ (StorageError::StaleRevision { .. } | StorageError::Owned { .. })) if call.keep => {
            let storage = gateway.storage();
            storage.set_aside(player, &document, storage.options().clock.now(), "refused save", &call.server).await?;
            Err(Refusal::from(HttpError::conflict(
                "conflict",
                format!("{cause}; the refused state is kept in history"),
            )))
        }
        result => Ok(call.confirm(result?, document)),
    }
}

async fn remove(
    State(gateway): State<Gateway>,
    Path(player): Path<Uuid>,
    Query(call): Query<Call>,
    body: Bytes,
) -> Answer {
    // Otherwise the server's own file would bring them back.
    call.adopt(&gateway, player, body).await?;
    Ok(saved(gateway.storage().save(player, Save::removal().by(call.server)).await?))
}

async fn own_files(State(gateway): State<Gateway>, body: String) -> Answer {
    let known = gateway.known_among(&Vec::from_iter(players_in(&body)?)).await?;
    Ok(lines(known.iter().map(|it| format!("{} {} {}", it.player, it.newest, it.void_before.as_millisecond()))))
}

async fn own_file(
    State(gateway): State<Gateway>,
    Path(player): Path<Uuid>,
    Query(call): Query<Call>,
    body: Bytes,
) -> Answer {
    let modified = required("modified", call.modified.and_then(|time| Timestamp::from_millisecond(time).ok()))?;
    let document = if body.is_empty() { None } else { Some(player_in(player, body)?) };
    let file = OwnFile { document, changed: call.changed, based_on: call.based_on, modified };
    let verdict = gateway.judge(player, &call.server, file).await?;
    let mut headers = Vec::new();
    if let Some(revision) = verdict.revision {
        headers.push(header(REVISION, revision));
    }
    if verdict.delete {
        headers.push(header("wayhold-delete", true));
    }
    Ok((AppendHeaders(headers), verdict.report.unwrap_or_default()).into_response())
}

fn required<T>(name: &str, value: Option<T>) -> Result<T, Refusal> {
    value.ok_or_else(|| {
        Refusal::from(HttpError::invalid(format!("`{name}` is missing or not valid; nothing was changed")))
    })
}

fn parse<T: FromStr>(name: &str, text: Option<&str>) -> Result<T, Refusal> {
    required(name, text.and_then(|text| text.parse().ok()))
}

fn players_in(body: &str) -> Result<HashSet<Uuid>, Refusal> {
    body.lines().map(|line| parse("player", Some(line))).collect()
}

/// The game could not load any other document, and would refuse the player at every login.
fn player_in(player: Uuid, body: Bytes) -> Result<Document, Refusal> {
    let document = Document::parse(body).map_err(|source| StorageError::Unstorable { player, source })?;
    // A player with no components at all may be an empty document.
    if !document.is_empty() && document.get_document("Components").is_none() {
        let message =
            format!("player {player} not saved, and their last save is intact: `Components` is not an object");
        return Err(HttpError::invalid(message).into());
    }
    Ok(document)
}

fn header(name: &'static str, value: impl Display) -> (&'static str, HeaderValue) {
    (name, value.to_string().try_into().expect("printable ASCII"))
}

fn lines(items: impl IntoIterator<Item: Display>) -> Response {
    items.into_iter().map(|item| format!("{item}\n")).collect::<String>().into_response()
}

fn loaded(document: Option<Document>, revision: Revision) -> Response {
    ([header(REVISION, revision)], document.map(|document| document.to_json()).unwrap_or_default()).into_response()
}

fn saved(revision: Revision) -> Response {
    [header(REVISION, revision)].into_response()
}
