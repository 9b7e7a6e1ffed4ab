//! `wayhold gateway` as a process.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result};
use tempfile::TempDir;
use tokio::task::block_in_place;
use wayhold_testbed::standin::free_port;

/// Dropping it kills the process.
pub struct Gateway {
    /// What a server's `gateway` setting is to be. It outlasts a restart.
    pub link: String,
    pub process: Child,
    command: Command,
    _folder: TempDir,
}

impl Gateway {
    pub fn start(wayhold: &Path, url: &str, lease: Duration) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let mut command = Command::new(wayhold);
        command.args(["gateway", "--json", "--http", &format!("127.0.0.1:{}", free_port())]);
        command.args(["--lease", &lease.as_secs().to_string()]).current_dir(&folder);
        command.env("WAYHOLD_STORAGE", url).env("WAYHOLD_LOG", std::env::var("WAYHOLD_LOG").unwrap_or("error".into()));
        command.env_remove("WAYHOLD_PLUGIN_TOKEN").stdin(Stdio::null()).stdout(Stdio::piped());
        let missing = || format!("cannot run {}; build the whole workspace first", wayhold.display());
        let process = command.spawn().with_context(missing)?;
        let mut gateway = Self { link: String::new(), process, command, _folder: folder };
        gateway.await_ready()?;
        Ok(gateway)
    }

    /// SIGKILL, and a new process after `time`.
    pub async fn restart(&mut self, time: Duration) -> Result<()> {
        self.kill();
        tokio::time::sleep(time).await;
        self.process = self.command.spawn()?;
        self.await_ready()
    }

    fn kill(&mut self) {
        drop(self.process.kill());
        drop(self.process.wait());
    }

    fn await_ready(&mut self) -> Result<()> {
        let output = self.process.stdout.as_mut().expect("piped");
        let ready = block_in_place(|| BufReader::new(output).lines().next()).context("the gateway did not start")??;
        let ready: serde_json::Value = serde_json::from_str(&ready)?;
        self.link = ready["gateway"].as_str().context("the ready line has no link")?.to_owned();
        Ok(())
    }
}

impl Drop for Gateway {
    fn drop(&mut self) {
        self.kill();
    }
}
