//! Commands about the server itself, and the way to others.

use std::num::NonZeroU16;

use wayhold_world::Message;

use super::game;
use super::subject::Subject;
use crate::commands::{Command, CommandContext, CommandError, CommandResult};
use crate::destinations;
use crate::player::parse_uuid;
use crate::servers::RunningServers;

/// The most that the packet can carry.
const MAX_HOST_LENGTH: usize = 256;

/// More would not fit a chat window.
const MOST_LISTED: usize = 50;

pub(super) fn commands() -> Vec<Command> {
    vec![
        Command::new("server", "Lists the servers that share players with this one", list_servers),
        Command::new("server <name>", "Takes you to another server", change_server),
        Command::new("server <name> <player>", "Takes a player to another server", change_server)
            .permission("wayhold.command.server.other"),
        Command::new("refer|transfer <host> <port>", "Tells your client to connect elsewhere", refer)
            .permission(game("refer.self")),
        Command::new("refer|transfer <player> <host> <port>", "Tells a player's client to", refer)
            .permission(game("refer.other")),
        Command::new("who", "Lists the players who are online", who).permission(game("who")),
        Command::new("worlds", "Lists the worlds", worlds),
        Command::new("op <player>", "Gives a player every permission", |context| set_operator(context, true))
            .permission(game("op.add")),
        Command::new("deop <player>", "Takes that back", |context| set_operator(context, false))
            .permission(game("op.remove")),
        Command::new("help|? [command]", "Lists the commands that you can use, or explains one", help).for_everyone(),
    ]
}

fn listing(what: &str, names: Vec<String>) -> String {
    let more = if names.len() > MOST_LISTED { ", …" } else { "" };
    format!("{what} ({}): {}{more}", names.len(), names[..names.len().min(MOST_LISTED)].join(", "))
}

/// This server's name, and the servers that share its storage.
async fn network(context: &CommandContext) -> CommandResult<(&str, RunningServers)> {
    let (Some(own), Some(storage)) = (context.host().server_name(), context.host().storage()) else {
        return Err(CommandError::new("This server shares its storage with no other."));
    };
    Ok((own, RunningServers::read(storage).await?))
}

async fn list_servers(context: CommandContext) -> CommandResult {
    let (own, servers) = network(&context).await?;
    context.reply(format!("This is {own}. {}", listing("Servers", servers.names().map(str::to_owned).collect())));
    Ok(())
}

async fn change_server(context: CommandContext) -> CommandResult {
    let typed = context.required("name");
    let (own, servers) = network(&context).await?;
    // Nothing else checks the name for a player who is offline.
    let Ok(server) = servers.find(typed) else {
        return Err(CommandError::new(format!("No server named {typed} is running. Try /server.")));
    };
    let subject = Subject::of(&context).await?;
    if server.name == own && matches!(subject, Subject::Here(_)) {
        return Err(CommandError::new(format!("This is {own} already.")));
    }
    subject.teleport(&context, destinations::to_server(&server.name), "wayhold.commands.handedOver").await
}

async fn refer(context: CommandContext) -> CommandResult {
    let player = match context.argument("player") {
        Some(name) => context.find_player(name)?,
        None => context.player()?.clone(),
    };
    let host = context.required("host");
    let port = context.parse::<NonZeroU16>("port")?.expect("the usage line has it").get();
    if host.is_empty() || host.len() > MAX_HOST_LENGTH {
        return Err(CommandError::new(format!("A host has 1 to {MAX_HOST_LENGTH} bytes.")));
    }
    let sent =
        Message::translation("server.commands.refer.success", "Told {player} to connect to {host} on port {port}.");
    context.reply(sent.param("player", player.name()).param("host", host).param("port", u32::from(port)));
    context.host().refer(&player, host, port);
    Ok(())
}

async fn who(context: CommandContext) -> CommandResult {
    let mut names: Vec<_> = context.host().players().iter().map(|player| player.name().to_owned()).collect();
    names.sort();
    context.reply(listing("Online", names));
    Ok(())
}

async fn worlds(context: CommandContext) -> CommandResult {
    context.reply(listing("Worlds", context.host().atlas().all().iter().map(|world| world.name.to_string()).collect()));
    Ok(())
}

async fn set_operator(context: CommandContext, is_operator: bool) -> CommandResult {
    let typed = context.required("player");
    // The start of a name would give `/op Bob` to Bobby whenever Bob is away.
    let (uuid, name) = match (context.player_named_exactly(typed)?, parse_uuid(typed)) {
        (Some(player), _) => (player.uuid(), player.name().to_owned()),
        (None, Some(uuid)) => (uuid, uuid.to_string()),
        (None, None) => {
            return Err(CommandError::new(format!("No player named {typed} is online. Give a whole name or a UUID.")));
        }
    };
    context.commands().permissions.set_operator(uuid, is_operator).await?;
    context.reply(format!("{name} is {} operator now.", if is_operator { "an" } else { "no" }));
    Ok(())
}

async fn help(context: CommandContext) -> CommandResult {
    let table = context.commands().table.commands();
    let Some(asked) = context.argument("command").map(|name| name.trim_start_matches('/')) else {
        let mut names = Vec::new();
        for command in table.iter() {
            if !names.contains(&command.form.name()) && command.missing_permission(&context).await?.is_none() {
                names.push(command.form.name());
            }
        }
        context.reply(format!("Commands: {}. Try /help and one of them.", names.join(", ")));
        return Ok(());
    };
    let forms: Vec<_> = table.iter().filter(|command| command.form.is_named(asked)).collect();
    if forms.is_empty() {
        return Err(CommandError::new(format!("There is no command /{asked}.")));
    }
    for command in forms {
        context.reply(format!("{}: {}", command.form.usage, command.summary));
    }
    Ok(())
}
