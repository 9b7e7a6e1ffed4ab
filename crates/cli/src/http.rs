//! The options and the start-up of the HTTP side, which every command that keeps running has.

use std::net::SocketAddr;
use std::path::PathBuf;

use anyhow::Context;
use clap::Args;
use wayhold::folder::ServerFolder;
use wayhold_server::http::{Certificate, HttpServer, Listening, Token, Tokens};

use crate::options::socket_address;
use crate::terminal;

const TOKEN_VARIABLE: &str = "WAYHOLD_TOKEN";

#[derive(Args)]
pub struct HttpOptions {
    /// Where to serve the console and the API. Beyond loopback they speak TLS [default: 127.0.0.1:5580, or a free port]
    #[arg(long = "http", id = "http", value_name = "ADDR", value_parser = socket_address)]
    address: Option<SocketAddr>,
    /// A name under which others reach it, such as a proxy's
    #[arg(long = "http-host", value_name = "NAME")]
    hosts: Vec<String>,
    /// Speak TLS with this certificate chain, in PEM, and not with one that Wayhold makes
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// That certificate's private key, in PEM
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// Speak no TLS even beyond loopback, for a proxy on another machine. Tokens and players reach it unencrypted
    #[arg(long, conflicts_with = "tls_cert")]
    plain_http: bool,
}

impl HttpOptions {
    /// Makes it an error if the default port is in use.
    pub fn on_a_fixed_port(self) -> Self {
        Self { address: self.address.or(Some(wayhold_server::http::DEFAULT_ADDRESS)), ..self }
    }

    /// Serves what `routes` adds, and prints the login link unless the ready line is going to hold the token.
    pub async fn start(
        &self,
        folder: &ServerFolder,
        tokens: Tokens,
        json: bool,
        routes: impl FnOnce(HttpServer) -> HttpServer,
    ) -> anyhow::Result<Listening> {
        let mut server = routes(HttpServer::new(tokens).known_as(self.hosts.clone()));
        let is_beyond_loopback = self.address.is_some_and(|address| !address.ip().is_loopback());
        if let (Some(chain), Some(key)) = (&self.tls_cert, &self.tls_key) {
            server = server.with_certificate(Certificate::read(chain, key)?);
        } else if is_beyond_loopback && self.plain_http {
            terminal::note("warning: HTTP is not encrypted; let only your proxy reach this port");
            server = server.without_tls();
        } else if is_beyond_loopback {
            match Certificate::kept_in(&secret_file(folder, "tls.pem")) {
                Ok(certificate) => server = server.with_certificate(certificate),
                Err(error) if error.kind() == std::io::ErrorKind::Other => return Err(error.into()),
                // A folder that cannot be written is no reason not to serve a database.
                Err(error) => terminal::note(format_args!("warning: the certificate lasts only for this run: {error}")),
            }
        }
        let http = server.listen(self.address).await?;
        if let (Some(certificate), None) = (http.certificate(), &self.tls_cert) {
            terminal::note(format_args!(
                "A browser will warn of the console's certificate. Go on if its SHA-256 fingerprint is {}",
                certificate.sha256()
            ));
        }
        if !json {
            terminal::line(format_args!("Console: {}", http.login_link()))?;
        }
        Ok(http)
    }
}

/// The operator's token is printed, and so may end up in a log: it lasts one run, unless they choose it themselves.
pub fn tokens(folder: &ServerFolder) -> anyhow::Result<Tokens> {
    let operator = match std::env::var(TOKEN_VARIABLE) {
        Ok(token) if !token.is_empty() => token.parse().context(TOKEN_VARIABLE)?,
        _ => Token::random(),
    };
    // A folder that cannot be written is no reason not to serve a database.
    let read_only = Token::kept_in(&secret_file(folder, "read-only.token")).unwrap_or_else(|error| {
        terminal::note(format_args!("warning: there is no read-only token: {error}"));
        Token::random()
    });
    Ok(Tokens { operator, read_only, ..Tokens::random() })
}

pub fn secret_file(folder: &ServerFolder, name: &str) -> PathBuf {
    folder.root().join(".wayhold").join(name)
}
