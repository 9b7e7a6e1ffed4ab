//! Named homes.

use wayhold_world::{Destination, Homes, Message, TeleportError};

use crate::change::{HomeChange, HomeError};
use crate::commands::{Command, CommandContext, CommandError, CommandResult, texts};
use crate::destinations;
use crate::warps::MAX_NAME_LENGTH;

pub(super) fn commands() -> Vec<Command> {
    let commands = [
        Command::new("sethome [name]", "Makes this place a home", set),
        Command::new("home [name] [--safe]", "Takes you to a home", go),
        Command::new("delhome [name]", "Deletes a home", remove),
        Command::new("renamehome <name> <new>", "Renames a home", rename),
        Command::new("homes", "Lists your homes", list),
    ];
    commands.map(|command| command.permission("wayhold.command.home")).into()
}

fn name(context: &CommandContext) -> String {
    context.argument("name").unwrap_or(Homes::DEFAULT_NAME).to_owned()
}

/// Changes the sender's homes, and replies with `done` or the cause.
async fn change(context: &CommandContext, change: HomeChange, done: Message) -> CommandResult {
    context.host().change_homes(context.player()?, change).await?.map_err(refusal)?;
    context.reply(done);
    Ok(())
}

fn refusal(error: HomeError) -> CommandError {
    match error {
        HomeError::TooMany(limit) => CommandError(texts::HOME_LIMIT.param("limit", limit as i64)),
        HomeError::Place(TeleportError::HomeNotFound { name, .. }) => {
            CommandError(texts::HOME_NOT_FOUND.param("name", name))
        }
        HomeError::NameTaken(name) => CommandError(texts::HOME_NAME_TAKEN.param("name", name)),
        HomeError::InvalidName(_) => CommandError(texts::INVALID_NAME.param("limit", MAX_NAME_LENGTH as i64)),
        other => other.into(),
    }
}

async fn set(context: CommandContext) -> CommandResult {
    let name = name(&context);
    let done = texts::HOME_SET.param("name", name.as_str());
    change(&context, HomeChange::Set { name, place: None, limit: Some(context.settings().max_homes) }, done).await
}

async fn remove(context: CommandContext) -> CommandResult {
    let name = name(&context);
    let done = texts::HOME_REMOVED.param("name", name.as_str());
    change(&context, HomeChange::Remove(name), done).await
}

async fn rename(context: CommandContext) -> CommandResult {
    let from = name(&context);
    let to = context.required("new").to_owned();
    let done = texts::HOME_RENAMED.message();
    let done = done.param("old", from.as_str()).param("new", to.as_str());
    change(&context, HomeChange::Rename { from, to }, done).await
}

async fn go(context: CommandContext) -> CommandResult {
    let teleport = destinations::to(Destination::Home(context.argument("name").map(Into::into)), None);
    context.teleport(context.player()?, context.landing_safely(teleport), texts::HOME_TELEPORTED.message()).await
}

async fn list(context: CommandContext) -> CommandResult {
    let homes = context.host().state_of(context.player()?).await?.homes;
    let homes: Vec<_> = homes.iter().map(|(name, place)| format!("{name} ({})", context.describe(&place))).collect();
    if homes.is_empty() {
        context.reply(texts::NO_HOMES);
    } else {
        let list = texts::HOME_LIST.message();
        context.reply(list.param("homes", homes.join(", ")));
    }
    Ok(())
}
