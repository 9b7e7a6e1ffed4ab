//! `gateway`.

use std::io::{self, IsTerminal, Write};
use std::net::Ipv4Addr;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context as _, bail};
use clap::{Args, value_parser};
use serde_json::json;
use wayhold_operator::{OpenMode, Operator, OperatorError};
use wayhold_server::gateway::{self, DEFAULT_LEASE, MAX_LEASE};
use wayhold_server::http::{Audience, Console, HttpServer, Listening, Token, Tokens};

use crate::context::{CommandResult, exit_code};
use crate::http::{self, HttpOptions};
use crate::in_game::InGame;
use crate::options::Global;
use crate::terminal::{self, line, note, stop_requested};

const TOKEN_VARIABLE: &str = "WAYHOLD_PLUGIN_TOKEN";

/// Serve the storage to stock servers that have the Wayhold plugin
#[derive(Args)]
#[command(after_help = "It prints the line for each server's mods/Wayhold_Storage/wayhold.properties.\n\
    The token in that line is kept in .wayhold/plugin.token, or given as WAYHOLD_PLUGIN_TOKEN.\n\n\
    Examples:\n  wayhold gateway --dir /srv/hytale\n  \
    WAYHOLD_STORAGE=postgres://wayhold@db/players wayhold gateway --http 10.0.0.5:5580")]
pub struct Gateway {
    #[command(flatten)]
    http: HttpOptions,
    /// How long a silent server keeps its players. The gateway can be away for two thirds of it and drop nobody
    #[arg(long, value_name = "SECONDS", default_value_t = DEFAULT_LEASE.as_secs())]
    #[arg(value_parser = value_parser!(u64).range(2..=MAX_LEASE.as_secs()))]
    lease: u64,
    /// Offer no history, restore, give and the like below /wayhold, to any server's console or players
    #[arg(long)]
    no_admin_commands: bool,
    /// Run as the child process of one plugin. Only the plugin passes this
    #[arg(long, hide = true)]
    for_plugin: bool,
}

impl Gateway {
    pub async fn run(self, global: &Global) -> CommandResult {
        let stop = stop_requested()?;
        let options = gateway::storage_options(Duration::from_secs(self.lease));
        let storage = global.storage()?;
        let mode = if storage.is_some() { OpenMode::Create } else { OpenMode::Write };
        let operator = match Operator::open_with(&global.dir, storage, mode, options).await {
            // An empty storage would send every server back to its own, stale files.
            Err(error @ OperatorError::NoServer(_)) => bail!("{error}; name one with --dir, or give --storage"),
            opened => opened?,
        };
        let assets = global.assets(operator.folder())?;
        let operator = operator.with_assets(assets);
        let start = if self.for_plugin { gateway::Gateway::for_one_server } else { gateway::Gateway::new };
        let mut gateway = start(operator.clone());
        if !self.no_admin_commands {
            gateway = gateway.with_admin_commands(InGame);
        }
        let served = if self.for_plugin {
            // Listening for Ctrl-C and SIGTERM has made them harmless, and nothing waits for them here.
            self.serve_parent(&operator, &gateway).await
        } else {
            self.serve(global, &operator, &gateway, stop).await
        };
        gateway.stop().await;
        operator.close().await?;
        served
    }

    async fn serve(
        self,
        global: &Global,
        operator: &Operator,
        gateway: &gateway::Gateway,
        stop: impl Future,
    ) -> CommandResult {
        let folder = operator.folder();
        let plugin = match std::env::var(TOKEN_VARIABLE) {
            Ok(token) if !token.is_empty() => token.parse().context(TOKEN_VARIABLE)?,
            _ => Token::kept_in(&http::secret_file(folder, "plugin.token"))?,
        };
        let tokens = Tokens { plugin, ..http::tokens(folder)? };
        let console = Console::new(operator.clone()).with_gateway(gateway.clone());
        let routes = |http: HttpServer| http.console(console).mount(Audience::Plugins, gateway.routes());
        // The plugins know one port, so another that happens to be free is of no use.
        let http = self.http.on_a_fixed_port().start(folder, tokens, global.json, routes).await?;
        if global.json {
            let token = http.tokens().operator.expose();
            terminal::json(&json!({"http": http.address(), "token": token, "gateway": http.plugin_link()}))?;
        } else {
            tell_the_setting(&http, &http::secret_file(folder, "plugin.properties"))?;
        }
        stop.await;
        http.stop().await;
        exit_code(true)
    }

    /// Serves the plugin that has started this process, until it closes standard input or dies.
    ///
    /// A signal does not end it: Ctrl-C and a service manager send one to the server and to this process alike, and the
    /// server's last saves come after that. The plugin reads two lines: its address, and the console's link or nothing.
    async fn serve_parent(self, operator: &Operator, gateway: &gateway::Gateway) -> CommandResult {
        #[cfg(unix)]
        let _terminal_closed = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::hangup())?;
        // The console may be open to the world. The plugin's routes never are.
        let private = HttpServer::new(Tokens::random()).mount(Audience::Plugins, gateway.routes());
        let private = private.listen(Some((Ipv4Addr::LOCALHOST, 0).into())).await?;
        let folder = operator.folder();
        let routes = |http: HttpServer| http.console(Console::new(operator.clone()).with_gateway(gateway.clone()));
        let console = self.http.start(folder, http::tokens(folder)?, true, routes).await;
        line(private.plugin_link())?;
        match &console {
            Ok(console) => line(console.login_link())?,
            Err(error) => {
                note(format_args!("warning: players are stored, but there is no console: {error}"));
                line("")?;
            }
        }
        // A failure to read means the same as the end.
        let _ = tokio::io::copy(&mut tokio::io::stdin(), &mut tokio::io::sink()).await;
        private.stop().await;
        gateway.release_everybody().await;
        exit_code(true)
    }
}

/// The setting holds a lasting token. So it is shown only on a terminal: other output tends to end up in a log.
fn tell_the_setting(http: &Listening, file: &Path) -> anyhow::Result<()> {
    const WHERE: &str = "each server's mods/Wayhold_Storage/wayhold.properties";
    let setting = format!("gateway={}", http.plugin_link());
    if io::stdout().is_terminal() {
        line(format_args!("Gateway: put this line into {WHERE}"))?;
        line(setting)?;
        return Ok(());
    }
    match write_privately(file, &setting) {
        Ok(()) => line(format_args!("Gateway: put the line in {} into {WHERE}", file.display()))?,
        Err(error) => line(format_args!("Gateway: --json gives the line for {WHERE} ({}: {error})", file.display()))?,
    }
    Ok(())
}

fn write_privately(file: &Path, text: &str) -> io::Result<()> {
    // A temporary file is readable by its owner alone.
    let mut draft = tempfile::NamedTempFile::new_in(file.parent().unwrap_or(Path::new(".")))?;
    writeln!(draft, "{text}")?;
    draft.persist(file)?;
    Ok(())
}
