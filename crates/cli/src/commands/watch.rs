//! `watch`.

use clap::Args;
use serde_json::json;
use wayhold_operator::{OpenMode, WatchEvent};
use wayhold_server::http::{Console, Listening};

use crate::context::{CommandResult, Context, PlayerCommand, exit_code};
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

impl PlayerCommand for Watch {
    fn open_mode(&self) -> OpenMode {
        OpenMode::Write
    }

    async fn run(&self, context: &Context<'_>) -> CommandResult {
        let stop = stop_requested()?;
        let watch = context.operator.watch()?;
        let console = Console::new(context.operator.clone());
        let tokens = http::tokens(context.operator.folder())?;
        let http = self
            .http
            .start(context.operator.folder(), tokens, context.global.json, |http| http.console(console))
            .await?;
        let ended = tokio::select! {
            () = stop => exit_code(true),
            ended = record(context, watch, &http) => ended,
        };
        http.stop().await;
        ended
    }
}

async fn record(context: &Context<'_>, mut watch: wayhold_operator::Watch, http: &Listening) -> CommandResult {
    let bar = progress("files read");
    let found = watch.next(move || bar.inc(1)).await?;
    let recorded = found.iter().filter(|event| matches!(event, WatchEvent::Saved { .. })).count();
    found.iter().for_each(print_event);
    context.print(&json!({"http": http.address(), "token": http.tokens().operator.expose()}), || {
        let folder = context.operator.folder().root().display();
        line(format_args!("watching {folder}: {} recorded. Ctrl-C stops", counted(recorded, "new file")))
    })?;
    loop {
        match watch.next(|| ()).await {
            Ok(seen) => seen.iter().for_each(print_event),
            Err(error) => note(format_args!("error: {error}")),
        }
    }
}

fn print_event(event: &WatchEvent) {
    match event {
        WatchEvent::Saved { uuid, revision } => tracing::debug!("{uuid} saved as revision {revision}"),
        WatchEvent::Removed { uuid, .. } => note(format_args!("{uuid}: their file was deleted; their history is kept")),
        WatchEvent::Overwritten { uuid, change } => note(format_args!(
            "warning: {uuid}: the game overwrote our change \"{}\" (revision {}), so they were online; \
             when they are offline, run `inbox {uuid} --retry`",
            change.reason, change.revision
        )),
        WatchEvent::Failed { uuid, problem } => note(format_args!("warning: {uuid}: not recorded: {problem}")),
    }
}
