//! `watch`.

use clap::Args;
use serde_json::json;
use wayhold_operator::Sighting;
use wayhold_server::http::{Console, Listening};

use crate::context::{Context, Ended, exit_code};
use crate::http::{self, HttpOptions};
use crate::terminal::{line, note, progress, stop_requested};
use crate::text::counted;

/// Record every save of a stock server, so that any of them can be brought back
#[derive(Args)]
#[command(after_help = "Example:\n  wayhold watch --dir /srv/hytale")]
pub struct Watch {
    #[command(flatten)]
    http: HttpOptions,
}

impl Watch {
    pub async fn run(&self, it: &Context<'_>) -> Ended {
        let stop = stop_requested()?;
        let (watch, console) = (it.operator.watch()?, Console::new(it.operator.clone()));
        let tokens = http::tokens(it.operator.folder())?;
        let http = self.http.start(tokens, it.global.json, |http| http.console(console)).await?;
        let ended = tokio::select! {
            () = stop => exit_code(true),
            ended = record(it, watch, &http) => ended,
        };
        http.stop().await;
        ended
    }
}

async fn record(it: &Context<'_>, mut watch: wayhold_operator::Watch, http: &Listening) -> Ended {
    let bar = progress("files read");
    let found = watch.next(move || bar.inc(1)).await?;
    let recorded = found.iter().filter(|sighting| matches!(sighting, Sighting::Saved { .. })).count();
    found.iter().for_each(tell);
    it.print(&json!({"http": http.address(), "token": http.tokens().operator.expose()}), || {
        let folder = it.operator.folder().root().display();
        line(format_args!("watching {folder}: {} recorded. Ctrl-C stops", counted(recorded, "new file")))
    })?;
    loop {
        match watch.next(|| ()).await {
            Ok(seen) => seen.iter().for_each(tell),
            Err(error) => note(format_args!("error: {error}")),
        }
    }
}

fn tell(sighting: &Sighting) {
    match sighting {
        Sighting::Saved { uuid, revision } => tracing::debug!("{uuid} saved as revision {revision}"),
        Sighting::Removed { uuid, .. } => note(format_args!("{uuid}: their file was deleted; their history is kept")),
        Sighting::Overwritten { uuid, change } => note(format_args!(
            "warning: {uuid}: the game overwrote our change \"{}\" (revision {}), so they were online; \
             make it again when they are offline",
            change.reason, change.revision
        )),
        Sighting::Failed { uuid, problem } => note(format_args!("warning: {uuid}: not recorded: {problem}")),
    }
}
