//! The list of commands. Each one builds a request, hands it to the library, and prints the answer.

mod check;
mod edit;
mod export;
mod gateway;
mod history;
mod identity;
mod import;
mod inbox;
mod migrate;
mod places;
mod players;
mod restore;
mod servers;
mod teleport;
mod watch;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use wayhold_operator::Access;

use crate::context::Ended;
use crate::options::Global;
use crate::serve::Serve;

/// Teleports and player storage for Hytale servers: find a player, rescue them, undo a loss
#[derive(Parser)]
#[command(name = "wayhold", version)]
pub struct Cli {
    #[command(flatten)]
    pub global: Global,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    Serve(Serve),
    List(players::List),
    Show(players::Show),
    Find(players::Find),
    Tp(teleport::Tp),
    Set(edit::Set),
    Unset(edit::Unset),
    Give(edit::Give),
    Remove(identity::Remove),
    Erase(identity::Erase),
    Rekey(identity::Rekey),
    Inbox(inbox::Inbox),
    History(history::History),
    Diff(history::Diff),
    Blame(history::Blame),
    Restore(restore::Restore),
    Pin(history::Pin),
    Check(check::Check),
    Import(import::Import),
    Export(export::Export),
    Migrate(migrate::Migrate),
    Watch(watch::Watch),
    Gateway(gateway::Gateway),
    Warps(places::Warps),
    Homes(places::Homes),
    Servers(servers::Servers),
    Drain(servers::Drain),
    /// Print completions for a shell
    #[command(after_help = "Example:\n  wayhold completions bash > /etc/bash_completion.d/wayhold")]
    Completions {
        shell: clap_complete::Shell,
    },
}

impl Command {
    /// Whether it runs until it is stopped, and so keeps a log of what it does.
    pub fn keeps_running(&self) -> bool {
        matches!(self, Self::Serve(_) | Self::Watch(_) | Self::Gateway(_))
    }
}

pub async fn run(global: &Global, command: Command) -> Ended {
    match command {
        Command::Serve(serve) => serve.run(global).await,
        Command::List(list) => global.reading(async |it| list.run(it).await).await,
        Command::Show(show) => global.reading(async |it| show.run(it).await).await,
        Command::Find(find) => global.reading(async |it| find.run(it).await).await,
        Command::Tp(tp) => global.changing(&tp.how.changing, async |it| tp.run(it).await).await,
        Command::Set(set) => global.changing(&set.how.changing, async |it| set.run(it).await).await,
        Command::Unset(unset) => global.changing(&unset.how.changing, async |it| unset.run(it).await).await,
        Command::Give(give) => global.changing(&give.how.changing, async |it| give.run(it).await).await,
        Command::Remove(remove) => global.changing(&remove.how.changing, async |it| remove.run(it).await).await,
        Command::Erase(erase) => global.changing(&erase.changing, async |it| erase.run(it).await).await,
        Command::Rekey(rekey) => global.changing(&rekey.changing, async |it| rekey.run(it).await).await,
        Command::Inbox(inbox) => global.with(inbox.access(), async |it| inbox.run(it).await).await,
        Command::History(history) => global.reading(async |it| history.run(it).await).await,
        Command::Diff(diff) => global.reading(async |it| diff.run(it).await).await,
        Command::Blame(blame) => global.reading(async |it| blame.run(it).await).await,
        Command::Restore(restore) => global.changing(&restore.how.changing, async |it| restore.run(it).await).await,
        Command::Pin(pin) => global.with(Access::Write, async |it| pin.run(it).await).await,
        Command::Check(check) => global.with(check.access(), async |it| check.run(it).await).await,
        Command::Import(import) => global.with(import.access(), async |it| import.run(it).await).await,
        Command::Export(export) => global.reading(async |it| export.run(it).await).await,
        Command::Migrate(migrate) => global.reading(async |it| migrate.run(it).await).await,
        Command::Watch(watch) => global.with(Access::Write, async |it| watch.run(it).await).await,
        Command::Gateway(gateway) => gateway.run(global).await,
        Command::Warps(warps) => global.with(warps.access(), async |it| warps.run(it).await).await,
        Command::Homes(homes) => global.with(homes.access(), async |it| homes.run(it).await).await,
        Command::Servers(servers) => global.reading(async |it| servers.run(it).await).await,
        Command::Drain(drain) => global.changing(&drain.changing, async |it| drain.run(it).await).await,
        Command::Completions { shell } => {
            // The generator panics on a closed pipe, so it writes to memory.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "wayhold", &mut script);
            io::stdout().write_all(&script)?;
            Ok(ExitCode::SUCCESS)
        }
    }
}
