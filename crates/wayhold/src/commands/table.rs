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
use super::{CommandContext, CommandError, CommandNames, CommandResult, MAX_COMMAND_LENGTH, ROOT_COMMAND, texts};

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
    context.conclude(result.unwrap_or_else(|_| Err(texts::PANICKED.into())))
}

async fn run(context: &CommandContext, line: &str) -> CommandResult {
    if line.len() > MAX_COMMAND_LENGTH {
        return Err(CommandError(texts::TOO_LONG.param("limit", MAX_COMMAND_LENGTH as i64)));
    }
    let table = context.commands().table.commands();
    let line = under_its_own_name(&table, &context.settings().names, TypedLine::new(line))?;
    let (command, arguments) = choose(context, &table, &line)?;
    if let Some(node) = command.missing_permission(context).await? {
        return Err(CommandError(texts::NO_PERMISSION.param("permission", node)));
    }
    (command.handler)(context.with_arguments(arguments)).await
}

/// The line as the table knows it: without `/wayhold`, and with the command's own name in place of an operator's.
fn under_its_own_name<'a>(
    table: &[Command],
    names: &CommandNames,
    mut line: TypedLine<'a>,
) -> CommandResult<TypedLine<'a>> {
    let is_below_root = line.name().eq_ignore_ascii_case(ROOT_COMMAND);
    if is_below_root {
        line.skip_name();
        if line.name().is_empty() {
            line.set_name("help");
        }
    }
    let own = table.iter().find(|command| command.form.is_named(line.name()));
    if own.is_some_and(|command| is_below_root || !names.is_renamed(command.form.name())) {
        return Ok(line);
    }
    let command = names.command_named(line.name()).ok_or_else(|| not_found(&line))?;
    line.set_name(command);
    Ok(line)
}

fn not_found(line: &TypedLine<'_>) -> CommandError {
    CommandError(texts::NO_SUCH_COMMAND.param("command", line.name()))
}

/// The command that a line means, with its arguments.
fn choose<'a>(
    context: &CommandContext,
    table: &'a [Command],
    line: &TypedLine<'_>,
) -> CommandResult<(&'a Command, Arguments)> {
    // Only the forms that match the most words are tried. `/tp world` lacks a name: it does not mean a player "world".
    let Some(most_words) = table.iter().filter_map(|command| command.form.matched_words(line)).max() else {
        let named: Vec<_> = table.iter().filter(|command| command.form.is_named(line.name())).collect();
        return Err(if named.is_empty() { not_found(line) } else { usage(context, &named, None) });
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
    Err(usage(context, &candidates, first_problem))
}

fn usage(context: &CommandContext, commands: &[&Command], problem: Option<Message>) -> CommandError {
    let forms = commands.iter().map(|command| command.form.usage_as_named(&context.settings().names));
    let problem = problem.map(|problem| context.text(problem) + " ").unwrap_or_default();
    CommandError(texts::USAGE.param("problem", problem).param("usage", context.joined(texts::OR_USAGE, forms)))
}
