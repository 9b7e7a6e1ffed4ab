//! Every failure is answered with the same JSON.

use std::fmt::Display;

use axum::Json;
use axum::body::to_bytes;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use utoipa::ToSchema;
use wayhold::StorageError;
use wayhold::warps::WarpError;
use wayhold_operator::OperatorError;

use super::MAX_BODY_BYTES;

/// Why a request was not carried out.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct HttpError {
    #[serde(skip)]
    status: StatusCode,
    /// A word for programs, such as `not_found`, `conflict` or `stock_server`.
    error: &'static str,
    /// For people: what failed, and what became of the data.
    message: String,
}

impl HttpError {
    /// `error` is a word for programs, and `message` a sentence for people.
    pub fn new(status: StatusCode, error: &'static str, message: impl Display) -> Self {
        Self { status, error, message: message.to_string() }
    }

    /// 400: the request makes no sense.
    pub fn invalid(message: impl Display) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "invalid", message)
    }

    /// 404.
    pub fn not_found(message: impl Display) -> Self {
        Self::new(StatusCode::NOT_FOUND, "not_found", message)
    }

    /// 409: the request makes sense, but not as things are.
    pub fn conflict(error: &'static str, message: impl Display) -> Self {
        Self::new(StatusCode::CONFLICT, error, message)
    }

    /// 500: a fault on this side, which is logged too.
    pub fn internal(message: impl Display) -> Self {
        tracing::warn!("an HTTP request failed: {}", wayhold::Printable(&message.to_string()));
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, "internal", message)
    }
}

impl From<StorageError> for HttpError {
    fn from(error: StorageError) -> Self {
        use StorageError::*;
        match error {
            _ if error.is_transient() => Self::new(StatusCode::SERVICE_UNAVAILABLE, "unavailable", error),
            NotFound { .. } | NoSuchRevision { .. } => Self::not_found(error),
            Damaged { .. } => Self::conflict("damaged", error),
            Owned { .. } => Self::conflict("online", error),
            StaleRevision { .. } => Self::conflict("conflict", error),
            Fenced { .. } => Self::conflict("fenced", error),
            SessionEnded { .. } => Self::conflict("session_ended", error),
            RunEnded { .. } => Self::conflict("run_ended", error),
            ReadOnly | Rejected(_) => Self::conflict("refused", error),
            Unstorable { .. } | TooLarge { .. } | Invalid(_) => Self::invalid(error),
            _ => Self::internal(error),
        }
    }
}

impl From<OperatorError> for HttpError {
    fn from(error: OperatorError) -> Self {
        use OperatorError::*;
        match error {
            // The request had the right form by the time it came this far.
            Storage(StorageError::Invalid(_) | StorageError::TooLarge { .. } | StorageError::Unstorable { .. }) => {
                Self::conflict("refused", error)
            }
            Storage(error) | Warp(WarpError::Storage(error)) => error.into(),
            UnknownPlayer { .. } | NoSuchState { .. } | NotFound(_) | Warp(WarpError::NotFound(_)) => {
                Self::not_found(error)
            }
            Removed { .. } => Self::new(StatusCode::NOT_FOUND, "removed", error),
            AmbiguousPlayer { .. } => Self::conflict("ambiguous", error),
            StockServer { .. } => Self::conflict("stock_server", error),
            NeedsConsent(_) => Self::conflict("confirm", format!("{error}. To go ahead, add confirm=true")),
            Document(_) | Warp(WarpError::File(_) | WarpError::Reported(_) | WarpError::Shared(_)) => {
                Self::conflict("damaged", error)
            }
            Invalid(_) | Warp(WarpError::Refused(_)) => Self::conflict("refused", error),
            _ => Self::internal(error),
        }
    }
}

impl IntoResponse for HttpError {
    fn into_response(self) -> Response {
        let challenge = (self.status == StatusCode::UNAUTHORIZED).then_some([(header::WWW_AUTHENTICATE, "Bearer")]);
        (self.status, challenge, Json(self)).into_response()
    }
}

/// The router and its extractors refuse in plain text, or with no body.
pub(super) async fn as_json(response: Response) -> Response {
    let is_plain = |kind: &HeaderValue| kind.as_bytes().starts_with(b"text/plain");
    if !response.status().is_client_error() || !response.headers().get(header::CONTENT_TYPE).is_none_or(is_plain) {
        return response;
    }
    let (head, body) = response.into_parts();
    let said = to_bytes(body, 2 * MAX_BODY_BYTES).await.unwrap_or_default();
    let error = match head.status {
        StatusCode::NOT_FOUND if said.is_empty() => HttpError::not_found("no such route; /openapi.json lists them"),
        StatusCode::METHOD_NOT_ALLOWED => HttpError::new(head.status, "method", "the route has no such method"),
        StatusCode::PAYLOAD_TOO_LARGE => HttpError::new(head.status, "too_large", "the body is too large"),
        StatusCode::UNPROCESSABLE_ENTITY => HttpError::invalid(String::from_utf8_lossy(&said)),
        status => HttpError::new(status, "invalid", String::from_utf8_lossy(&said)),
    };
    (head.headers.get(header::ALLOW).map(|methods| [(header::ALLOW, methods.clone())]), error).into_response()
}
