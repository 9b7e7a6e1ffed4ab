//! The options and the start-up of the HTTP side, which every command that keeps running has.

use std::net::SocketAddr;
use std::path::PathBuf;

use anyhow::Context;
use clap::Args;
use wayhold::folder::ServerFolder;
use wayhold_server::http::{HttpServer, Listening, Token, Tokens};

use crate::options::socket_address;
use crate::terminal;

const TOKEN_VARIABLE: &str = "WAYHOLD_TOKEN";

#[derive(Args)]
pub struct HttpOptions {
    /// Where to serve the console and the API [default: 127.0.0.1:5580, or a free port]
    #[arg(long = "http", id = "http", value_name = "ADDR", value_parser = socket_address)]
    address: Option<SocketAddr>,
    /// A name under which a proxy serves the console
    #[arg(long = "http-host", value_name = "NAME")]
    hosts: Vec<String>,
}

impl HttpOptions {
    /// Makes it an error if the default port is in use.
    pub fn on_a_fixed_port(self) -> Self {
        Self { address: self.address.or(Some(wayhold_server::http::DEFAULT_ADDRESS)), ..self }
    }

    /// Serves what `routes` adds, and prints the login link unless the ready line is going to hold the token.
    pub async fn start(
        &self,
        tokens: Tokens,
        json: bool,
        routes: impl FnOnce(HttpServer) -> HttpServer,
    ) -> anyhow::Result<Listening> {
        let http = routes(HttpServer::new(tokens).known_as(self.hosts.clone())).listen(self.address).await?;
        if !http.address().ip().is_loopback() {
            terminal::note(
                "warning: HTTP is not encrypted; keep this port on a private network, or behind a TLS proxy",
            );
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
    let read_only = Token::kept_in(&token_file(folder, "read-only")).unwrap_or_else(|error| {
        terminal::note(format_args!("warning: there is no read-only token: {error}"));
        Token::random()
    });
    Ok(Tokens { operator, read_only, ..Tokens::random() })
}

pub fn token_file(folder: &ServerFolder, role: &str) -> PathBuf {
    folder.root().join(".wayhold").join(format!("{role}.token"))
}
