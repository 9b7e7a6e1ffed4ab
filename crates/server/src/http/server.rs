//! Binds the port, and puts the gate in front of every route.

use std::io::{self, ErrorKind};
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::middleware::{from_fn_with_state, map_response};
use tokio::net::TcpListener;
use tokio_util::sync::{CancellationToken, DropGuard};
use tokio_util::task::AbortOnDropHandle;
use tower_http::timeout::RequestBodyTimeoutLayer;

use super::connection::{Site, serve};
use super::gate::{self, Audience, Gate};
use super::session::Sessions;
use super::slots::Slots;
use super::{Certificate, Console, MAX_BODY_BYTES, Tokens, api, error, pages, session};

/// Where the server listens unless it is told otherwise.
pub const DEFAULT_ADDRESS: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), 5580);

/// How many connections can be open at once. Each stock server keeps one for each save that it has under way.
const MAX_CONSOLE_CONNECTIONS: usize = 512;
const MAX_GATEWAY_CONNECTIONS: usize = 50_000;

/// How long a request's body may pause.
const BODY_TIMEOUT: Duration = Duration::from_mins(1);

/// How long requests get to finish when the server stops.
const GRACE: Duration = Duration::from_secs(2);

/// An HTTP server that does not listen yet.
///
/// Beyond loopback it speaks TLS, with a new certificate of its own unless it is [given one](Self::with_certificate).
pub struct HttpServer {
    encryption: Encryption,
    tokens: Tokens,
    hosts: Vec<String>,
    open: Router,
    guarded: Vec<(Audience, Router)>,
}

enum Encryption {
    BeyondLoopback,
    Always(Certificate),
    Never,
}

/// An HTTP server that listens. Dropping it stops it too.
#[derive(Debug)]
pub struct Listening {
    address: SocketAddr,
    /// The host and port by which a link names it.
    authority: String,
    certificate: Option<Certificate>,
    tokens: Tokens,
    stopping: DropGuard,
    task: AbortOnDropHandle<()>,
}

impl HttpServer {
    /// A server with no routes but those to log in and out.
    pub fn new(tokens: Tokens) -> Self {
        let encryption = Encryption::BeyondLoopback;
        Self { encryption, tokens, hosts: Vec::new(), open: Router::new(), guarded: Vec::new() }
    }

    /// Speaks TLS with this certificate, on loopback too.
    #[must_use]
    pub fn with_certificate(self, certificate: Certificate) -> Self {
        Self { encryption: Encryption::Always(certificate), ..self }
    }

    /// Speaks plain HTTP even beyond loopback, for a proxy on another machine. Tokens and players travel unencrypted.
    #[must_use]
    pub fn without_tls(self) -> Self {
        Self { encryption: Encryption::Never, ..self }
    }

    /// Answers to these names too, such as a proxy's. On loopback it otherwise takes only `localhost` and IP addresses.
    #[must_use]
    pub fn known_as(mut self, hosts: impl IntoIterator<Item = String>) -> Self {
        self.hosts.extend(hosts);
        self
    }

    /// Adds at least one route for `audience`. Handlers can fail with an [`HttpError`](super::HttpError).
    #[must_use]
    pub fn mount(mut self, audience: Audience, routes: Router) -> Self {
        self.guarded.push((audience, routes));
        self
    }

    /// Adds the web console, the operators' API, `/metrics`, `/healthz` and `/openapi.json`.
    #[must_use]
    pub fn console(mut self, console: Console) -> Self {
        let api::Routes { open, guarded } = api::routes(console);
        self.open = self.open.merge(open).merge(pages::routes());
        self.mount(Audience::Operators, guarded)
    }

    /// Starts to answer. With no address it takes [`DEFAULT_ADDRESS`], or a free port if that one is in use.
    pub async fn listen(self, address: Option<SocketAddr>) -> io::Result<Listening> {
        let wanted = address.unwrap_or(DEFAULT_ADDRESS);
        let listener = match TcpListener::bind(wanted).await {
            Err(error) if address.is_none() && error.kind() == ErrorKind::AddrInUse => {
                TcpListener::bind((wanted.ip(), 0)).await
            }
            other => other,
        };
        let explained =
            |error: io::Error| io::Error::new(error.kind(), format!("cannot serve HTTP on {wanted}: {error}"));
        let listener = listener.map_err(explained)?;
        let address = listener.local_addr()?;
        let certificate = match &self.encryption {
            Encryption::Always(certificate) => Some(certificate.clone()),
            Encryption::BeyondLoopback if !address.ip().is_loopback() => Some(Certificate::self_signed()?),
            Encryption::BeyondLoopback | Encryption::Never => None,
        };
        let has_plugins = self.guarded.iter().any(|(audience, _)| *audience == Audience::Plugins);
        let max_connections = if has_plugins { MAX_GATEWAY_CONNECTIONS } else { MAX_CONSOLE_CONNECTIONS };
        let authority = self.authority(address, certificate.is_some());
        let tokens = self.tokens.clone();
        let site = self.into_site(address, certificate.as_ref());

        let stopping = CancellationToken::new();
        let slots = Slots::new(max_connections, stopping.clone());
        let task = AbortOnDropHandle::new(tokio::spawn(serve(listener, site, slots, stopping.clone())));
        Ok(Listening { address, authority, certificate, tokens, stopping: stopping.drop_guard(), task })
    }

    /// The host and port for a link. Without TLS a name is taken for a proxy's, whose port is not known.
    fn authority(&self, address: SocketAddr, speaks_tls: bool) -> String {
        match self.hosts.first() {
            Some(host) if speaks_tls && host.contains(':') => host.clone(),
            Some(host) if speaks_tls => format!("{host}:{}", address.port()),
            _ if address.ip().is_unspecified() => SocketAddr::new(own_address(), address.port()).to_string(),
            _ => address.to_string(),
        }
    }

    fn into_site(self, address: SocketAddr, certificate: Option<&Certificate>) -> Site {
        let gate = Arc::new(Gate { address, hosts: self.hosts, tokens: self.tokens, sessions: Sessions::default() });
        let admit = |audience| from_fn_with_state((gate.clone(), audience), gate::admit);
        let no_such_route = axum::routing::any(async || axum::http::StatusCode::NOT_FOUND);
        let rest_of_the_api = (Audience::Operators, Router::new().route("/api/{*rest}", no_such_route));
        let router = (self.guarded.into_iter().chain([rest_of_the_api]))
            .fold(self.open, |all, (audience, routes)| all.merge(routes.route_layer(admit(audience))))
            .merge(session::routes(gate.clone()))
            .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
            .layer(RequestBodyTimeoutLayer::new(BODY_TIMEOUT))
            .layer(from_fn_with_state(gate.clone(), gate::check_host))
            .layer(map_response(async |response| gate::add_browser_rules(error::as_json(response).await).await));
        Site { router, gate, tls: certificate.map(|certificate| certificate.config.clone().into()) }
    }
}

impl Listening {
    /// With the real port.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The tokens that it takes.
    pub fn tokens(&self) -> &Tokens {
        &self.tokens
    }

    /// The certificate that it presents, if it speaks TLS.
    pub fn certificate(&self) -> Option<&Certificate> {
        self.certificate.as_ref()
    }

    /// Opens the console, logged in as the operator. It holds their token.
    pub fn login_link(&self) -> String {
        format!("{}://{}/login?token={}", self.scheme(), self.authority, self.tokens.operator.expose())
    }

    /// All that a stock server's plugin needs: the address, the plugin's token, and the certificate to pin.
    pub fn plugin_link(&self) -> String {
        let pin = self.certificate.as_ref().map(|it| format!("#sha256={}", it.sha256())).unwrap_or_default();
        format!("{}://{}@{}{pin}", self.scheme(), self.tokens.plugin.expose(), self.authority)
    }

    fn scheme(&self) -> &'static str {
        if self.certificate.is_some() { "https" } else { "http" }
    }

    /// Takes no more requests, and gives those under way two seconds to finish.
    pub async fn stop(self) {
        drop(self.stopping);
        let _ = tokio::time::timeout(GRACE, self.task).await;
    }
}

/// A guess at the address under which other machines reach this one: that of its first network interface.
fn own_address() -> IpAddr {
    let interfaces = if_addrs::get_if_addrs().unwrap_or_default();
    let outward = interfaces.iter().find(|it| it.ip().is_ipv4() && !it.is_loopback() && !it.is_link_local());
    outward.map_or(Ipv4Addr::LOCALHOST.into(), if_addrs::Interface::ip)
}
