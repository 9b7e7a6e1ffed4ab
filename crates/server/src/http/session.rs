//! Logging a browser in and out.
//!
//! A browser trades a token for the key of a session, keeps that in its local storage, and sends it as a bearer token.
//! There is no cookie, because a browser would send that to every port of the host. Local storage belongs to one port.

use std::sync::Arc;

use axum::extract::{Query, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::Redirect;
use axum::routing::{get, post};
use axum::{Json, Router};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;

use super::gate::{Caller, Gate};
use super::{HttpError, Role, Token};

/// One more login ends the session of that role that was used longest ago. So readers cannot log an operator out.
const MAX_SESSIONS_OF_A_ROLE: usize = 256;

/// One browser's login. It lasts until it logs out, or the server stops.
#[derive(Clone)]
pub(super) struct Session {
    key: Token,
    pub role: Role,
    pub ended: CancellationToken,
}

/// The browsers that are logged in, with the one that was last heard from at the end.
#[derive(Default)]
pub(super) struct Sessions(Mutex<Vec<Session>>);

impl Sessions {
    pub fn find(&self, key: &str) -> Option<Session> {
        let mut sessions = self.0.lock();
        let at = sessions.iter().position(|session| session.key.is(key))?;
        sessions[at..].rotate_left(1);
        sessions.last().cloned()
    }

    fn begin(&self, role: Role) -> Token {
        let mut sessions = self.0.lock();
        let of_role: Vec<_> = sessions.iter().filter(|session| session.role == role).collect();
        if of_role.len() >= MAX_SESSIONS_OF_A_ROLE {
            of_role[0].ended.cancel();
            sessions.retain(|session| !session.ended.is_cancelled());
        }
        let key = Token::random();
        sessions.push(Session { key: key.clone(), role, ended: CancellationToken::new() });
        key
    }

    fn end(&self, session: &Session) {
        session.ended.cancel();
        self.0.lock().retain(|session| !session.ended.is_cancelled());
    }
}

pub(super) fn routes(gate: Arc<Gate>) -> Router {
    Router::new().route("/login", get(follow_link).post(log_in)).route("/logout", post(log_out)).with_state(gate)
}

#[derive(Deserialize)]
struct Link {
    token: String,
}

/// Hands the link's token to the console's page, which logs in with it or says why it cannot.
async fn follow_link(Query(link): Query<Link>) -> Redirect {
    // A token needs no escaping, and nothing else is passed on.
    let token = link.token.parse::<Token>().ok();
    Redirect::to(&format!("./#/login?token={}", token.as_ref().map_or("", Token::expose)))
}

#[derive(Serialize)]
struct LoggedIn {
    session: String,
}

async fn log_in(State(gate): State<Arc<Gate>>, headers: HeaderMap) -> Result<Json<LoggedIn>, HttpError> {
    let refusal = match gate.identify(&headers)? {
        // Otherwise whoever had copied a key could outlast its logout.
        Caller { session: Some(_), .. } => "a session cannot begin another",
        Caller { role: Role::Plugin, .. } => "the plugin's token does not open the console",
        Caller { role, .. } => return Ok(Json(LoggedIn { session: gate.sessions.begin(role).expose().to_owned() })),
    };
    Err(HttpError::new(StatusCode::FORBIDDEN, "forbidden", refusal))
}

async fn log_out(State(gate): State<Arc<Gate>>, headers: HeaderMap) -> Result<StatusCode, HttpError> {
    if let Some(session) = gate.identify(&headers)?.session {
        gate.sessions.end(&session);
    }
    Ok(StatusCode::NO_CONTENT)
}
