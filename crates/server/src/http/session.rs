//! Logging a browser in and out.

use std::sync::Arc;

use axum::Router;
use axum::extract::{Query, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Redirect};
use axum::routing::{get, post};
use serde::Deserialize;

use super::HttpError;
use super::gate::Gate;

pub(super) fn routes(gate: Arc<Gate>) -> Router {
    Router::new().route("/login", get(follow_link).post(log_in)).route("/logout", post(log_out)).with_state(gate)
}

#[derive(Deserialize)]
struct Link {
    token: String,
}

/// With a link from an earlier start, the console's page asks for the token.
async fn follow_link(State(gate): State<Arc<Gate>>, Query(link): Query<Link>) -> impl IntoResponse {
    let session = gate.tokens.role_of(&link.token).map(|role| cookie(&gate, gate.sessions.of(role).expose(), ""));
    (session, Redirect::to("./"))
}

async fn log_in(State(gate): State<Arc<Gate>>, headers: HeaderMap) -> Result<impl IntoResponse, HttpError> {
    let role = gate.identify(&headers)?;
    Ok((StatusCode::NO_CONTENT, cookie(&gate, gate.sessions.of(role).expose(), "")))
}

async fn log_out(State(gate): State<Arc<Gate>>, headers: HeaderMap) -> Result<impl IntoResponse, HttpError> {
    gate.identify(&headers)?;
    Ok((StatusCode::NO_CONTENT, cookie(&gate, "", "; Max-Age=0")))
}

fn cookie(gate: &Gate, value: &str, lifetime: &str) -> [(header::HeaderName, String); 1] {
    let name = gate.cookie_name();
    let secure = if gate.speaks_tls { "; Secure" } else { "" };
    [(header::SET_COOKIE, format!("{name}={value}; Path=/; HttpOnly; SameSite=Strict{secure}{lifetime}"))]
}
