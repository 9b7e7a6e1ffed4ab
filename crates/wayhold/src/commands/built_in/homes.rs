//! Named homes.

use wayhold_world::{Destination, Homes, Message, TeleportError};

use crate::change::{HomeChange, HomeError};
use crate::commands::travel::teleported;
use crate::commands::{Command, CommandContext, CommandError, CommandResult};
use crate::destinations;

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
        HomeError::TooMany(limit) => {
            let text = "You can have {limit} homes. Delete one first, with /delhome.";
            CommandError(Message::translation("wayhold.homes.limit", text).param("limit", limit as i64))
        }
        HomeError::Place(TeleportError::HomeNotFound { name, .. }) => {
            let text = "You have no home named {name}.";
            CommandError(Message::translation("wayhold.homes.notFound", text).param("name", name))
        }
        HomeError::NameTaken(name) => CommandError::new(format!("You have a home named {name} already.")),
        other => other.into(),
    }
}

async fn set(context: CommandContext) -> CommandResult {
    let name = name(&context);
    let done = Message::translation("wayhold.homes.set", "Home {name} is set.").param("name", name.as_str());
    change(&context, HomeChange::Set { name, place: None, limit: Some(context.settings().max_homes) }, done).await
}

async fn remove(context: CommandContext) -> CommandResult {
    let name = name(&context);
    let done = Message::translation("wayhold.homes.removed", "Home {name} is deleted.").param("name", name.as_str());
    change(&context, HomeChange::Remove(name), done).await
}

async fn rename(context: CommandContext) -> CommandResult {
    let from = name(&context);
    let to = context.required("new").to_owned();
    let done = Message::translation("wayhold.homes.renamed", "Home {old} is {new} now.");
    let done = done.param("old", from.as_str()).param("new", to.as_str());
    change(&context, HomeChange::Rename { from, to }, done).await
}

async fn go(context: CommandContext) -> CommandResult {
    let teleport = destinations::to(Destination::Home(context.argument("name").map(Into::into)), None);
    context.teleport(context.player()?, context.landing_safely(teleport), teleported("wayhold.homes.teleported")).await
}

async fn list(context: CommandContext) -> CommandResult {
    let homes = context.host().state_of(context.player()?).await?.homes;
    let homes: Vec<_> = homes.iter().map(|(name, place)| format!("{name} ({place})")).collect();
    if homes.is_empty() {
        context.reply(Message::translation("wayhold.homes.none", "You have no homes. Make one with /sethome."));
    } else {
        let list = Message::translation("wayhold.homes.list", "Your homes: {homes}");
        context.reply(list.param("homes", homes.join(", ")));
    }
    Ok(())
}
