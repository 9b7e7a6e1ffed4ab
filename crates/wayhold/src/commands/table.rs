//! Finds the command that a line means, checks the sender's permission, and runs it.

use std::fmt;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use parking_lot::RwLock;
use wayhold_world::Message;

use super::context::FollowUp;
use super::form::{Arguments, Form, Mismatch, TypedLine};
use super::{CommandContext, CommandError, CommandResult, MAX_COMMAND_LENGTH};

type Handler = dyn Fn(CommandContext) -> BoxFuture<'static, CommandResult> + Send + Sync;

/// One form of a command. Several can start with the same word.
#[derive(Clone)]
pub struct Command {
    pub(super) form: Form,
    pub(super) summary: String,
    /// All of them are needed. `None` until somebody says.
    pub(super) permissions: Option<Vec<String>>,
    handler: Arc<Handler>,
}

impl Command {
    /// `usage` is both the help and the grammar: words (`tp|teleport` gives two spellings), then `<required>` and
    /// `[optional]` arguments, then options such as `[--yaw D]`, `[--position X Y Z]` or `[--shared]`. A last argument
    /// written as `<text...>` or `[text...]` is the rest of the line, just as it was typed.
    ///
    /// Players need the permission `wayhold.command.` and its first word, unless you name another.
    pub fn new<F>(usage: &str, summary: &str, handler: impl Fn(CommandContext) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = CommandResult> + Send + 'static,
    {
        let handler = Arc::new(move |context| handler(context).boxed());
        Self { form: Form::new(usage), summary: summary.to_owned(), permissions: None, handler }
    }

    /// Adds a permission that players need. The console has them all.
    #[must_use]
    pub fn permission(mut self, node: impl Into<String>) -> Self {
        self.permissions.get_or_insert_default().push(node.into());
        self
    }

    /// Needs no permission.
    #[must_use]
    pub fn for_everyone(self) -> Self {
        Self { permissions: Some(Vec::new()), ..self }
    }

    /// The first permission that the sender lacks.
    pub(super) async fn missing_permission(&self, context: &CommandContext) -> Result<Option<String>, CommandError> {
        let nodes = self.permissions.clone().unwrap_or_else(|| vec![format!("wayhold.command.{}", self.form.name())]);
        for node in nodes {
            if !context.has_permission(&node).await? {
                return Ok(Some(node));
            }
        }
        Ok(None)
    }
}

impl fmt::Debug for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Command").field(&self.form.usage).finish()
    }
}

/// Every command. A line is run against the list as it was when the line began, so a command may change the table.
pub(super) struct Table(RwLock<Arc<Vec<Command>>>);

impl Table {
    pub fn new(commands: Vec<Command>) -> Self {
        Self(RwLock::new(Arc::new(commands)))
    }

    pub fn commands(&self) -> Arc<Vec<Command>> {
        self.0.read().clone()
    }

    pub fn add(&self, added: Vec<Command>) {
        let mut table = self.0.write();
        let commands = Arc::make_mut(&mut table);
        commands.retain(|old| !added.iter().any(|new| new.form.replaces(&old.form)));
        commands.extend(added);
    }

    pub fn remove(&self, name: &str) -> bool {
        let mut table = self.0.write();
        let count = table.len();
        Arc::make_mut(&mut table).retain(|command| !command.form.is_named(name));
        table.len() < count
    }
}

/// Runs a line until its teleports are asked for. What is left is to wait for them, and reply.
pub(super) async fn dispatch(context: &CommandContext, line: &str) -> Vec<FollowUp> {
    let result = AssertUnwindSafe(run(context, line)).catch_unwind().await;
    let result = result.unwrap_or_else(|_| Err(CommandError::new("The command failed. The server's log says why.")));
    context.conclude(result)
}

async fn run(context: &CommandContext, line: &str) -> CommandResult {
    if line.len() > MAX_COMMAND_LENGTH {
        return Err(CommandError::new(format!("A command has at most {MAX_COMMAND_LENGTH} bytes.")));
    }
    let table = context.commands().table.commands();
    let (command, arguments) = choose(&table, &TypedLine::new(line))?;
    if let Some(node) = command.missing_permission(context).await? {
        let text = "You lack the permission {permission}.";
        let denied = Message::translation("server.commands.parsing.error.noPermissionForCommand", text);
        return Err(CommandError(denied.param("permission", node)));
    }
    (command.handler)(context.with_arguments(arguments)).await
}

/// The command that a line means, with its arguments.
fn choose<'a>(table: &'a [Command], line: &TypedLine<'_>) -> CommandResult<(&'a Command, Arguments)> {
    // Only the forms that match the most words are tried. `/tp world` lacks a name: it does not mean a player "world".
    let Some(most_words) = table.iter().filter_map(|command| command.form.matched_words(line)).max() else {
        let named: Vec<_> = table.iter().filter(|command| command.form.is_named(line.name())).collect();
        if named.is_empty() {
            let text = "There is no command /{command}. Try /help.";
            return Err(CommandError(
                Message::translation("server.modules.command.notFound", text).param("command", line.name()),
            ));
        }
        return Err(usage(&named, None));
    };
    let candidates: Vec<_> =
        table.iter().filter(|command| command.form.matched_words(line) == Some(most_words)).collect();
    let mut first_problem = None;
    for command in &candidates {
        match command.form.read(line) {
            Ok(arguments) => return Ok((command, arguments)),
            Err(Mismatch::Option(problem)) => first_problem = first_problem.or(Some(problem)),
            Err(Mismatch::Count) => {}
        }
    }
    Err(usage(&candidates, first_problem))
}

fn usage(commands: &[&Command], problem: Option<String>) -> CommandError {
    let forms: Vec<_> = commands.iter().map(|command| command.form.usage.as_str()).collect();
    let problem = problem.map(|problem| problem + " ").unwrap_or_default();
    let usage = Message::translation("wayhold.commands.usage", "{problem}Usage: {usage}");
    CommandError(usage.param("problem", problem).param("usage", forms.join(", or ")))
}
