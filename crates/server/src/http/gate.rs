//! Decides who gets in: by the name they used, the page that sent them, and their token.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::Response;

use super::session::{Session, Sessions};
use super::{HttpError, Role, Tokens};

/// A page may load its own files and call its own API, and can turn no text into markup.
const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; \
    img-src 'self' blob:; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'; trusted-types 'none'";

/// Who may use a set of routes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Audience {
    /// The operator, and the read-only token for `GET`.
    Operators,
    /// The plugin's token, and the operator.
    Plugins,
}

pub(super) struct Gate {
    pub address: SocketAddr,
    pub hosts: Vec<String>,
    pub tokens: Tokens,
    pub sessions: Sessions,
}

/// Who has sent a request. The operators' handlers find it among the request's extensions.
#[derive(Clone)]
pub(super) struct Caller {
    pub role: Role,
    /// Present for a browser that has logged in.
    pub session: Option<Session>,
}

impl Gate {
    /// Whose token, or whose session's key, a request bears.
    pub fn identify(&self, headers: &HeaderMap) -> Result<Caller, HttpError> {
        if comes_from_another_origin(headers) {
            return Err(HttpError::new(StatusCode::FORBIDDEN, "origin", "a page from another origin may not use this"));
        }
        if let Some((scheme, secret)) = text(headers, "authorization").and_then(|value| value.split_once(' '))
            && scheme.eq_ignore_ascii_case("bearer")
        {
            if let Some(role) = self.tokens.role_of(secret.trim()) {
                return Ok(Caller { role, session: None });
            }
            if let Some(session) = self.sessions.find(secret.trim()) {
                return Ok(Caller { role: session.role, session: Some(session) });
            }
        }
        let advice = "send `Authorization: Bearer TOKEN`, or open the link that was printed at start-up";
        Err(HttpError::new(StatusCode::UNAUTHORIZED, "unauthorized", advice))
    }

    /// Another name for a loopback server is a page that has pointed its own domain at 127.0.0.1.
    fn answers_to(&self, host: &str) -> bool {
        let name = host.parse::<Authority>().map(|it| it.host().to_ascii_lowercase()).unwrap_or_default();
        (self.hosts.is_empty() && !self.address.ip().is_loopback())
            || name == "localhost"
            || name.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
            || self.hosts.iter().any(|known| known.eq_ignore_ascii_case(&name) || known.eq_ignore_ascii_case(host))
    }
}

/// A browser says where a request comes from in one of two headers, and no page can forge either.
fn comes_from_another_origin(headers: &HeaderMap) -> bool {
    match (text(headers, "sec-fetch-site"), text(headers, "origin")) {
        (Some(site), _) => !matches!(site, "same-origin" | "none"),
        (None, Some(origin)) => origin.split_once("://").is_none_or(|(_, host)| Some(host) != text(headers, "host")),
        (None, None) => false,
    }
}

fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name).map(|value| value.to_str().unwrap_or_default())
}

/// Lets the audience through, and tells the handler the caller's role.
pub(super) async fn admit(
    State((gate, audience)): State<(Arc<Gate>, Audience)>,
    mut request: Request,
    next: Next,
) -> Result<Response, HttpError> {
    let caller = gate.identify(request.headers())?;
    let refusal = match (caller.role, audience) {
        (Role::Operator, _) | (Role::Plugin, Audience::Plugins) => None,
        (Role::ReadOnly, Audience::Operators) if request.method().is_safe() => None,
        (Role::ReadOnly, _) => Some("this token can only read"),
        (Role::Plugin, _) => Some("the plugin's token opens only the plugin's routes"),
    };
    if let Some(message) = refusal {
        return Err(HttpError::new(StatusCode::FORBIDDEN, "forbidden", message));
    }
    request.extensions_mut().insert(caller.role);
    request.extensions_mut().insert(caller);
    Ok(next.run(request).await)
}

pub(super) async fn check_host(
    State(gate): State<Arc<Gate>>,
    request: Request,
    next: Next,
) -> Result<Response, HttpError> {
    match text(request.headers(), "host") {
        Some(host) if !gate.answers_to(host) => {
            let message = "this server does not answer to that name; behind a proxy, start it with --http-host NAME";
            Err(HttpError::new(StatusCode::FORBIDDEN, "host", message))
        }
        _ => Ok(next.run(request).await),
    }
}

pub(super) async fn add_browser_rules(mut response: Response) -> Response {
    for (name, value) in [
        ("content-security-policy", CONTENT_SECURITY_POLICY),
        ("x-content-type-options", "nosniff"),
        ("cross-origin-resource-policy", "same-origin"),
        ("referrer-policy", "same-origin"),
        ("cache-control", "no-store"),
    ] {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}
