//! The options that several commands share. Each command's own are beside the code that runs it.

use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use clap::Args;
use wayhold::folder::ServerFolder;
use wayhold::storage::{Location, Revision};
use wayhold_operator::{Assets, Delivery, OpenMode, Operator};
use wayhold_server::quic::protocol::DEFAULT_PORT;

use crate::terminal::quoted;

#[derive(Args)]
#[command(next_help_heading = "Options of every command")]
pub struct Global {
    /// The server folder, its universe or players folder, one player's file, or a backup
    #[arg(long, global = true, value_name = "FOLDER", default_value = ".")]
    pub dir: PathBuf,
    /// Instead of the configured storage: a folder, sqlite:FILE, postgres://… or mysql://…
    #[arg(long, global = true, value_name = "URL", env = "WAYHOLD_STORAGE", hide_env_values = true)]
    storage: Option<String>,
    /// The game's Assets.zip [default: the one in the server's folder, or in the folder above]
    #[arg(long, global = true, value_name = "PATH", env = "WAYHOLD_ASSETS")]
    assets: Option<PathBuf>,
    /// Print one JSON value
    #[arg(long, global = true)]
    pub json: bool,
    /// Answer yes to every question
    #[arg(long, short, global = true)]
    pub yes: bool,
    /// For a command that is typed in the game: the gateway's own, which is open already.
    #[arg(skip)]
    pub operator: Option<Operator>,
}

impl Global {
    pub fn in_game(operator: Operator) -> Self {
        Self { dir: PathBuf::new(), storage: None, assets: None, json: false, yes: false, operator: Some(operator) }
    }

    /// The start of a command on the same players, for people to copy. A storage's URL may hold a password.
    pub fn invocation(&self) -> String {
        if self.operator.is_some() {
            return "/wayhold".to_owned();
        }
        // As it was started, since it may well not be on the PATH.
        let mut command = quoted(std::env::args_os().next().unwrap_or("wayhold".into()).to_string_lossy());
        if self.dir.as_os_str() != "." {
            command += &format!(" --dir {}", quoted(self.dir.to_string_lossy()));
        }
        let is_in_environment = self.storage == std::env::var("WAYHOLD_STORAGE").ok();
        if !is_in_environment {
            let shown = match (&self.storage, self.storage()) {
                (Some(path), Ok(Some(Location::Disk(_) | Location::Sqlite(_)))) => quoted(path),
                _ => "URL".to_owned(),
            };
            command += &format!(" --storage {shown}");
        }
        command
    }

    pub fn assets(&self, folder: &ServerFolder) -> anyhow::Result<Arc<Assets>> {
        Ok(Arc::new(match &self.assets {
            Some(path) => Assets::at(folder.root(), path)?,
            None => Assets::of_server(folder.root()),
        }))
    }

    /// Parsed here, since clap would repeat a mistyped URL with its password.
    pub fn storage(&self) -> anyhow::Result<Option<Location>> {
        Ok(self.storage.as_deref().filter(|url| !url.is_empty()).map(str::parse).transpose()?)
    }
}

/// The options of every command that changes something.
#[derive(Args, Default)]
pub struct WriteOptions {
    /// Say what would change, and change nothing
    #[arg(long, short = 'n', global = true)]
    pub dry_run: bool,
}

impl WriteOptions {
    pub fn open_mode(&self) -> OpenMode {
        if self.dry_run { OpenMode::Read } else { OpenMode::Write }
    }

    pub fn to_delivery(&self) -> Delivery {
        Delivery { dry_run: self.dry_run, ..Delivery::default() }
    }
}

/// The options of a change that goes through one player's inbox.
#[derive(Args)]
pub struct DeliveryOptions {
    #[command(flatten)]
    pub write: WriteOptions,
    /// Make the change once, however often the command is repeated with this key
    #[arg(long, value_name = "KEY", global = true)]
    id: Option<String>,
    /// Refuse if the player has been saved since this revision
    #[arg(long, value_name = "REVISION", global = true)]
    based_on: Option<u64>,
    /// How long to wait for the server that has the player, before reporting the change as queued
    #[arg(long, value_name = "SECONDS", default_value_t = Delivery::default().timeout.as_secs(), global = true)]
    #[arg(value_parser = clap::value_parser!(u64).range(..=u64::from(u32::MAX)))]
    wait: u64,
    /// If the change needs the player offline, disconnect them, with this reason if one is given
    #[arg(long, value_name = "REASON", global = true, num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = Delivery::KICK_REASON)]
    kick: Option<String>,
}

impl DeliveryOptions {
    pub fn to_delivery(&self) -> Delivery {
        Delivery {
            id: self.id.clone(),
            based_on: self.based_on.map(Revision),
            timeout: Duration::from_secs(self.wait),
            kick: self.kick.clone(),
            ..self.write.to_delivery()
        }
    }
}

/// `HOST:PORT`, or a port alone for loopback. A name with both kinds of address gives its IPv4 one.
pub fn socket_address(text: &str) -> Result<SocketAddr, String> {
    if let Ok(port) = text.parse() {
        return Ok((Ipv4Addr::LOCALHOST, port).into());
    }
    let found = text.to_socket_addrs().map_err(|error| format!("{error}; write it like 127.0.0.1:{DEFAULT_PORT}"))?;
    found.min_by_key(SocketAddr::is_ipv6).ok_or_else(|| "that name has no address".into())
}
