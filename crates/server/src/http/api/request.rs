//! The parts that many requests have: a player, a moment, a page size, a body, and how a change is sent.

use std::collections::HashMap;

use axum::Json;
use axum::body::Bytes;
use axum::extract::{FromRequest, FromRequestParts, Path, Query, Request};
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, IntoResponses, ToSchema};
use uuid::Uuid;
use wayhold::Name;
use wayhold::change::{Change, Status};
use wayhold::player::parse_uuid;
use wayhold::storage::Revision;
use wayhold::storage::backend::MAX_KEY_BYTES;
use wayhold_operator::{Consent, Delivery, Operator, Report, When};

use crate::http::gate::Caller;
use crate::http::{Console, HttpError};

/// What most routes answer with.
pub(super) type Answer<T> = Result<Json<T>, HttpError>;

/// The player whom the path names.
#[derive(IntoParams)]
#[into_params(names("player"), parameter_in = Path)]
pub(super) struct Player(
    /// A UUID or a name, in any letter case.
    #[param(value_type = String, example = "Ada")]
    pub Uuid,
);

impl FromRequestParts<Console> for Player {
    type Rejection = HttpError;

    async fn from_request_parts(parts: &mut Parts, console: &Console) -> Result<Self, HttpError> {
        let path =
            Path::<HashMap<String, String>>::from_request_parts(parts, console).await.map_err(HttpError::invalid)?;
        let name = &path["player"];
        // On a folder, resolving a name reads every file. A change must pay that, to know that the name is still unique.
        // A read takes the index's word, once the player is seen to still have the name.
        if parts.method.is_safe()
            && parse_uuid(name).is_none()
            && let Some(player) = console.player_index.if_built().await.and_then(|index| index.named(name))
            && let Some(head) = console.operator.storage().head(player).await?
            && head.summary.name.is_some_and(|now| Name::same(&now, name))
        {
            return Ok(Self(player));
        }
        Ok(Self(console.operator.players().resolve(name).await?))
    }
}

/// A revision number, a date and time, or a time ago such as `2h ago`.
#[derive(Deserialize, ToSchema)]
#[serde(untagged, expecting = "a revision number, or a time as text")]
pub(super) enum At {
    Revision(u64),
    Time(String),
}

impl At {
    pub fn when(&self) -> Result<When, HttpError> {
        match self {
            Self::Revision(revision) => Ok((*revision).into()),
            Self::Time(text) => moment(text),
        }
    }
}

/// As with a player, a text that names no moment is one that is not found.
pub(super) fn moment(text: &str) -> Result<When, HttpError> {
    text.parse().map_err(HttpError::not_found)
}

pub(super) fn optional_moment(text: Option<String>) -> Result<Option<When>, HttpError> {
    text.as_deref().map(moment).transpose()
}

/// For what applies to every player.
pub(super) fn time_of(when: When) -> Result<jiff::Timestamp, HttpError> {
    match when {
        When::Time(time) => Ok(time),
        When::Revision(_) => {
            Err(HttpError::conflict("refused", "this needs a time: each player has their own revisions"))
        }
    }
}

/// A number from 1 to `MAX`.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "u32")]
pub(super) struct Limit<const MAX: u32>(u32);

impl<const MAX: u32> Limit<MAX> {
    pub fn or(limit: Option<Self>, default: u32) -> usize {
        limit.map_or(default, |limit| limit.0) as usize
    }
}

impl<const MAX: u32> TryFrom<u32> for Limit<MAX> {
    type Error = String;

    fn try_from(limit: u32) -> Result<Self, String> {
        if (1..=MAX).contains(&limit) { Ok(Self(limit)) } else { Err(format!("expected 1 to {MAX}, found {limit}")) }
    }
}

/// A JSON object. On its own, serde would take a list of the values too.
pub(super) struct Object<T>(pub T);

impl<T: DeserializeOwned> FromRequest<Console> for Object<T> {
    type Rejection = Response;

    async fn from_request(request: Request, console: &Console) -> Result<Self, Response> {
        let Json(mut body) =
            Json::<serde_json::Map<_, _>>::from_request(request, console).await.map_err(IntoResponse::into_response)?;
        // A `value` goes into a player, where 2.0 and 2 differ.
        for (key, member) in &mut body {
            if key != "value" {
                make_whole(member);
            }
        }
        let read = serde_path_to_error::deserialize(serde_json::Value::Object(body));
        read.map(Self).map_err(|error| HttpError::invalid(in_plain_words(&error.to_string())).into_response())
    }
}

/// Serde names the Rust type that it expected, which tells a caller nothing.
fn in_plain_words(complaint: &str) -> String {
    const TYPES: [(&str, &str); 5] = [
        ("expected a nonzero u32", "expected a whole number from 1 to 4294967295"),
        ("expected u32", "expected a whole number from 0 to 4294967295"),
        ("expected u64", "expected a whole number that is not negative"),
        ("expected f32", "expected a number"),
        ("expected f64", "expected a number"),
    ];
    for (ending, words) in TYPES {
        if let Some(start) = complaint.strip_suffix(ending) {
            return format!("{start}{words}");
        }
    }
    complaint.to_owned()
}

/// An empty body, and `null`, are none.
impl<T: DeserializeOwned> axum::extract::OptionalFromRequest<Console> for Object<T> {
    type Rejection = Response;

    async fn from_request(request: Request, console: &Console) -> Result<Option<Self>, Response> {
        let (parts, body) = request.into_parts();
        let bytes = Bytes::from_request(Request::from_parts(parts.clone(), body), console).await;
        let bytes = bytes.map_err(IntoResponse::into_response)?;
        if matches!(bytes.trim_ascii(), b"" | b"null") {
            return Ok(None);
        }
        <Self as FromRequest<_>>::from_request(Request::from_parts(parts, bytes.into()), console).await.map(Some)
    }
}

/// JSON Schema counts 2.0 as an integer, and some languages write no other kind.
fn make_whole(value: &mut serde_json::Value) {
    if let Some(members) = value.as_object_mut() {
        for member in members.values_mut() {
            make_whole(member);
        }
    } else if value.is_f64()
        && let Some(number) = value.as_f64()
        && number.fract() == 0.0
        && (0.0..u64::MAX as f64).contains(&number)
    {
        *value = (number as u64).into();
    }
}

/// How a change is sent. An unknown key is refused, since a mistyped `dry_run` would change a player.
#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct DeliveryOptions {
    /// A player gets the change with this id once, however often it is sent.
    #[param(min_length = 1, max_length = 190, pattern = "^[ -~]+$")]
    id: Option<String>,
    /// The `revision` that showing the player gave. If the player has been saved since, the answer is 409 `conflict`.
    based_on: Option<u64>,
    /// Tells what would change, and changes nothing.
    dry_run: Option<bool>,
    /// The answer to 409 `stock_server`: the player is not on the stock server that runs on this folder.
    assume_offline: Option<bool>,
    /// The answer to 409 `confirm`: the restore may take items away, or the gift's id is spelled as meant.
    confirm: Option<bool>,
    /// If the change needs the player offline, disconnects them and waits for it.
    kick: Option<bool>,
    /// What they are told then.
    kick_reason: Option<String>,
}

/// [`DeliveryOptions`], for what does not go through one player's inbox.
#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct WriteOptions {
    /// Tells what would change, and changes nothing.
    pub dry_run: Option<bool>,
    /// The answer to 409 `stock_server`: go ahead beside the stock server that runs on this folder.
    pub assume_offline: Option<bool>,
    /// The answer to 409 `confirm`: a restore may take items away, an import replace players, and a teleporter's warp go.
    pub confirm: Option<bool>,
}

impl From<WriteOptions> for Delivery {
    fn from(WriteOptions { dry_run, assume_offline, confirm }: WriteOptions) -> Self {
        Self {
            dry_run: dry_run.unwrap_or(false),
            assume_offline: assume_offline.unwrap_or(false),
            consent: if confirm == Some(true) { Consent::Given } else { Consent::NotGiven },
            ..Self::default()
        }
    }
}

/// The operator, named for the history after the way that the request came.
pub(super) struct Author(pub Operator);

impl FromRequestParts<Console> for Author {
    type Rejection = HttpError;

    async fn from_request_parts(parts: &mut Parts, console: &Console) -> Result<Self, HttpError> {
        let is_a_browser = parts.extensions.get::<Caller>().is_some_and(|caller| caller.session.is_some());
        let name = if is_a_browser { "console" } else { "api" };
        Ok(Self(console.operator.clone().by(name)))
    }
}

/// Everything about a change of one player but the change itself.
pub(super) struct PlayerChange {
    pub operator: Operator,
    pub player: Uuid,
    pub delivery: Delivery,
}

impl FromRequestParts<Console> for PlayerChange {
    type Rejection = HttpError;

    async fn from_request_parts(parts: &mut Parts, console: &Console) -> Result<Self, HttpError> {
        let Query(DeliveryOptions { id, based_on, dry_run, assume_offline, confirm, kick, kick_reason }) =
            Query::try_from_uri(&parts.uri).map_err(HttpError::invalid)?;
        if id.as_deref().is_some_and(|id| !is_valid_id(id)) {
            return Err(HttpError::invalid(format!("an id is 1 to {MAX_KEY_BYTES} printable ASCII characters")));
        }
        let based_on = based_on.map(Revision);
        let reason = kick_reason.unwrap_or_else(|| Delivery::KICK_REASON.to_owned());
        let kick = if kick == Some(true) { Some(reason) } else { None };
        Ok(Self {
            operator: Author::from_request_parts(parts, console).await?.0,
            player: Player::from_request_parts(parts, console).await?.0,
            delivery: Delivery { id, based_on, kick, ..WriteOptions { dry_run, assume_offline, confirm }.into() },
        })
    }
}

fn is_valid_id(id: &str) -> bool {
    (1..=MAX_KEY_BYTES).contains(&id.len()) && id.bytes().all(|byte| matches!(byte, b' '..=b'~'))
}

impl PlayerChange {
    pub async fn send(&self, change: Change) -> Result<Sent, HttpError> {
        self.operator.changes().submit(self.player, change, &self.delivery).await?.try_into()
    }
}

/// What came of a change that did not fail.
#[derive(IntoResponses, Serialize)]
#[serde(untagged)]
pub(super) enum Sent {
    /// It is done and saved, or there was nothing to change.
    #[response(status = OK)]
    Done(Report),
    /// It is in the player's inbox, and will be done once. Of lost items, the `differences` have arrived already.
    #[response(status = ACCEPTED)]
    Pending(Report),
}

impl TryFrom<Report> for Sent {
    type Error = HttpError;

    fn try_from(report: Report) -> Result<Self, HttpError> {
        let failed =
            |error| Err(HttpError::conflict(error, format!("nothing was changed: {}", report.outcome.message)));
        match report.outcome.status {
            Status::Refused | Status::Overwritten => failed("refused"),
            Status::Conflict => failed("conflict"),
            Status::Waiting | Status::Queued => Ok(Self::Pending(report)),
            Status::Changed | Status::Unchanged | Status::Removed => Ok(Self::Done(report)),
        }
    }
}

impl IntoResponse for Sent {
    fn into_response(self) -> Response {
        let status = if matches!(self, Self::Done(_)) { StatusCode::OK } else { StatusCode::ACCEPTED };
        (status, Json(self)).into_response()
    }
}
