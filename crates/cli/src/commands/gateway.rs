//! `gateway`.

use std::time::Duration;

use anyhow::{Context as _, bail};
use clap::{Args, value_parser};
use serde_json::json;
use wayhold_operator::{Access, Operator, OperatorError};
use wayhold_server::gateway::{self, DEFAULT_LEASE, MAX_LEASE};
use wayhold_server::http::{Audience, Console, HttpServer, Token, Tokens};

use crate::context::{Ended, exit_code};
use crate::http::{self, HttpOptions};
use crate::options::Global;
use crate::terminal::{self, line, stop_requested};

const TOKEN_VARIABLE: &str = "WAYHOLD_PLUGIN_TOKEN";

/// Serve the storage to stock servers that have the Wayhold plugin
#[derive(Args)]
#[command(after_help = "The plugin's token is in .wayhold/plugin.token, or given as WAYHOLD_PLUGIN_TOKEN.\n\n\
    Examples:\n  wayhold gateway --dir /srv/hytale\n  \
    WAYHOLD_STORAGE=postgres://wayhold@db/players wayhold gateway --http 10.0.0.5:5580")]
pub struct Gateway {
    #[command(flatten)]
    http: HttpOptions,
    /// How long a silent server keeps its players. The gateway can be away for two thirds of it and drop nobody
    #[arg(long, value_name = "SECONDS", default_value_t = DEFAULT_LEASE.as_secs())]
    #[arg(value_parser = value_parser!(u64).range(2..=MAX_LEASE.as_secs()))]
    lease: u64,
}

impl Gateway {
    pub async fn run(self, global: &Global) -> Ended {
        let stop = stop_requested()?;
        let options = gateway::storage_options(Duration::from_secs(self.lease));
        let storage = global.storage()?;
        let access = if storage.is_some() { Access::Create } else { Access::Write };
        let operator = match Operator::open_with(&global.dir, storage, access, options).await {
            // An empty storage would send every server back to its own, stale files.
            Err(error @ OperatorError::NoServer(_)) => bail!("{error}; name one with --dir, or give --storage"),
            opened => opened?,
        };
        let gateway = gateway::Gateway::new(operator.clone());
        let served = self.serve(global, &operator, &gateway, stop).await;
        gateway.stop().await;
        operator.close().await?;
        served
    }

    async fn serve(self, global: &Global, operator: &Operator, gateway: &gateway::Gateway, stop: impl Future) -> Ended {
        let file = http::token_file(operator.folder(), "plugin");
        let (plugin, source) = match std::env::var(TOKEN_VARIABLE) {
            Ok(token) if !token.is_empty() => (token.parse().context(TOKEN_VARIABLE)?, TOKEN_VARIABLE.to_owned()),
            _ => (Token::kept_in(&file)?, file.display().to_string()),
        };
        let tokens = Tokens { plugin, ..http::tokens(operator.folder())? };
        let console = Console::new(operator.clone());
        let routes = |http: HttpServer| http.console(console).mount(Audience::Plugins, gateway.routes());
        // The plugins know one port, so another that happens to be free is of no use.
        let http = self.http.on_a_fixed_port().start(tokens, global.json, routes).await?;
        match global.json {
            true => terminal::json(&json!({"http": http.address(), "token": http.tokens().operator.expose()}))?,
            false => line(format_args!("Gateway: http://{}, with the plugin's token in {source}", http.address()))?,
        }
        stop.await;
        http.stop().await;
        exit_code(true)
    }
}
