//! What an operator can do below `/wayhold`, since at a game host they have only the game's own console.

use std::sync::Arc;

use tokio::sync::Semaphore;
use wayhold::commands::{Command, CommandContext, CommandError, CommandResult, ROOT_COMMAND, Sender, not_now};
use wayhold::servers::Drains;
use wayhold_operator::Operator;

use super::host::StockHost;
use crate::gateway::Gateway;

/// How many of these commands one server can have under way. Each takes a thread, and `check` reads every player.
const MAX_AT_ONCE: usize = 4;

/// How many lines of an answer are shown: in a player's chat, and in the server's console.
const MAX_CHAT_LINES: usize = 30;
const MAX_CONSOLE_LINES: usize = 300;

/// Runs an operator's commands for a [`Gateway`]. The `wayhold` binary gives it those of its own command line.
pub trait AdminCommands: Send + Sync + 'static {
    /// Those that it has. Each needs the permission `wayhold.admin.` and its name.
    fn list(&self) -> Vec<AdminCommand>;

    /// Runs one, and gives the lines of its answer. It is called on a thread that may block, within a Tokio runtime.
    fn run(&self, request: AdminRequest) -> Vec<String>;
}

/// One of the [`AdminCommands`].
#[derive(Debug, Clone)]
pub struct AdminCommand {
    /// The word after `/wayhold`.
    pub name: String,
    /// One line for `/wayhold help`.
    pub summary: String,
}

/// A command that somebody with the permission for it has typed.
#[non_exhaustive]
pub struct AdminRequest {
    /// The gateway's, with the sender as its author.
    pub operator: Operator,
    /// The command's name.
    pub name: String,
    /// What follows that. It is not checked in any way.
    pub arguments: Vec<String>,
    /// Whether it comes from the server's console, and not from a player.
    pub is_console: bool,
}

pub(super) fn commands(gateway: &Gateway) -> Vec<Command> {
    let status = Command::new("status", "Tells what works on this server", status);
    let mut commands = vec![status.permission("wayhold.admin.status")];
    let Some(handler) = gateway.0.admin_commands.get() else { return commands };
    let turns = Arc::new(Semaphore::new(MAX_AT_ONCE));
    for AdminCommand { name, summary } in handler.list() {
        let usage = format!("{name} [arguments...]");
        let permission = format!("wayhold.admin.{name}");
        let runner = Arc::new(Runner {
            name,
            handler: handler.clone(),
            operator: gateway.0.operator.clone(),
            turns: turns.clone(),
        });
        let run = move |context| std::future::ready(runner.start(context));
        commands.push(Command::new(&usage, &summary, run).permission(permission));
    }
    commands
}

struct Runner {
    name: String,
    handler: Arc<dyn AdminCommands>,
    operator: Operator,
    turns: Arc<Semaphore>,
}

impl Runner {
    /// The command runs to its end even if its sender leaves.
    fn start(&self, context: CommandContext) -> CommandResult {
        let turn = self.turns.clone().try_acquire_owned().map_err(|_| CommandError(not_now()))?;
        let server = StockHost::server_of(&context).run.name();
        let author = match context.sender() {
            Sender::Player(player) => format!("{} on {server}", player.name()),
            Sender::Console => format!("the console of {server}"),
        };
        let is_console = *context.sender() == Sender::Console;
        let request = AdminRequest {
            operator: self.operator.clone().by(&author),
            name: self.name.clone(),
            arguments: context.words("arguments"),
            is_console,
        };
        let handler = self.handler.clone();
        let answer = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            handler.run(request)
        });
        context.clone().follow_up(async move {
            let lines = answer.await?;
            let most = if is_console { MAX_CONSOLE_LINES } else { MAX_CHAT_LINES };
            for line in lines.iter().take(most) {
                context.reply(line.as_str());
            }
            if lines.len() > most {
                context.reply(format!("… and more: only {most} lines are shown here."));
            }
            Ok(())
        });
        Ok(())
    }
}

async fn status(context: CommandContext) -> CommandResult {
    let server = StockHost::server_of(&context);
    let gateway = if server.is_alone { "its own gateway" } else { "a shared gateway" };
    context.reply(format!("This is {}, on {gateway} of Wayhold {}.", server.run.name(), env!("CARGO_PKG_VERSION")));
    {
        let description = server.plugin.description.borrow();
        let listed = |names: &[String]| if names.is_empty() { "none".to_owned() } else { names.join(", ") };
        context.reply(format!("The game's build: {}", description.build.as_deref().unwrap_or("unknown")));
        context.reply(format!("Abilities that are on: {}", listed(&description.abilities)));
        context.reply(format!("Abilities that are off: {}", listed(&description.abilities_off)));
        context.reply(match &description.address {
            Some((host, port)) => format!("Other servers send players to {host}, port {port}."),
            None => "It has no `address`, so no other server can send players here.".to_owned(),
        });
    }
    {
        let setup = server.chat.setup.lock();
        let left = setup.names_left_to_others();
        if !left.is_empty() {
            let left = left.join(", /");
            context.reply(format!("The game or another plugin keeps /{left}. Wayhold's are below /{ROOT_COMMAND}."));
        }
        if let Some(problem) = &setup.problem {
            context.reply(problem.as_str());
        }
    }
    let is_drained = Drains::read(server.run.storage()).await?.contains(server.run.id());
    let door = if is_drained { "It is drained: nobody can join." } else { "It is not drained." };
    context.reply(format!("Players: {}. {door}", server.visits().len()));
    Ok(())
}
