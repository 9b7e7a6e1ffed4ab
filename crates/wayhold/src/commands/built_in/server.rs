//! Commands about the server itself, and the way to others.

use std::num::NonZeroU16;

use wayhold_world::Message;

use super::game;
use super::subject::Subject;
use crate::commands::texts::Text;
use crate::commands::{Command, CommandContext, CommandError, CommandResult, texts};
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

fn listing(text: Text, names: Vec<String>) -> Message {
    let more = if names.len() > MOST_LISTED { ", …" } else { "" };
    let shown = names[..names.len().min(MOST_LISTED)].join(", ");
    text.param("count", names.len() as i64).param("names", shown + more)
}

/// This server's name, and the servers that share its storage.
async fn network(context: &CommandContext) -> CommandResult<(&str, RunningServers)> {
    let (Some(own), Some(storage)) = (context.host().server_name(), context.host().storage()) else {
        return Err(texts::NO_NETWORK.into());
    };
    Ok((own, RunningServers::read(storage).await?))
}

async fn list_servers(context: CommandContext) -> CommandResult {
    let (own, servers) = network(&context).await?;
    context.reply(listing(texts::SERVER_LIST, servers.names().map(str::to_owned).collect()).param("server", own));
    Ok(())
}

async fn change_server(context: CommandContext) -> CommandResult {
    let typed = context.required("name");
    let (own, servers) = network(&context).await?;
    // Nothing else checks the name for a player who is offline.
    let Ok(server) = servers.find(typed) else {
        return Err(CommandError(texts::NO_SUCH_SERVER.param("name", typed)));
    };
    let subject = Subject::of(&context).await?;
    if server.name == own && matches!(subject, Subject::Here(_)) {
        return Err(CommandError(texts::SAME_SERVER.param("server", own)));
    }
    subject.teleport(&context, destinations::to_server(&server.name), texts::HANDED_OVER).await
}

async fn refer(context: CommandContext) -> CommandResult {
    let player = match context.argument("player") {
        Some(name) => context.find_player(name)?,
        None => context.player()?.clone(),
    };
    let host = context.required("host");
    let port = context.parse::<NonZeroU16>("port")?.expect("the usage line has it").get();
    if host.is_empty() || host.len() > MAX_HOST_LENGTH {
        return Err(CommandError(texts::INVALID_HOST.param("limit", MAX_HOST_LENGTH as i64)));
    }
    let sent = texts::REFERRED.message();
    context.reply(sent.param("player", player.name()).param("host", host).param("port", u32::from(port)));
    context.host().refer(&player, host, port);
    Ok(())
}

async fn who(context: CommandContext) -> CommandResult {
    let mut names: Vec<_> = context.host().players().iter().map(|player| player.name().to_owned()).collect();
    names.sort();
    context.reply(listing(texts::PLAYER_LIST, names));
    Ok(())
}

async fn worlds(context: CommandContext) -> CommandResult {
    context.reply(listing(
        texts::WORLD_LIST,
        context.host().atlas().all().iter().map(|world| world.name.to_string()).collect(),
    ));
    Ok(())
}

async fn set_operator(context: CommandContext, is_operator: bool) -> CommandResult {
    let typed = context.required("player");
    // The start of a name would give `/op Bob` to Bobby whenever Bob is away.
    let (uuid, name) = match (context.player_named_exactly(typed)?, parse_uuid(typed)) {
        (Some(player), _) => (player.uuid(), player.name().to_owned()),
        (None, Some(uuid)) => (uuid, uuid.to_string()),
        (None, None) => {
            return Err(CommandError(texts::OPERATOR_NOT_FOUND.param("name", typed)));
        }
    };
    context.commands().permissions.set_operator(uuid, is_operator).await?;
    if !is_operator && context.commands().permissions.get().await.decide(uuid, "*") == Some(true) {
        return Err(CommandError(texts::OPERATOR_STILL.param("player", name)));
    }
    let done = if is_operator { texts::OPERATOR_ADDED } else { texts::OPERATOR_REMOVED };
    context.reply(done.param("player", name));
    Ok(())
}

async fn help(context: CommandContext) -> CommandResult {
    let table = context.commands().table.commands();
    let names = &context.settings().names;
    let Some(typed) = context.argument("command").map(|name| name.trim_start_matches('/')) else {
        let mut shown = Vec::new();
        for command in table.iter() {
            let name = names.shown(command.form.name());
            if !shown.contains(&name) && command.missing_permission(&context).await?.is_none() {
                shown.push(name);
            }
        }
        context.reply(texts::HELP_LIST.param("commands", shown.join(", ")));
        return Ok(());
    };
    let asked = names.command_named(typed).unwrap_or(typed);
    let forms: Vec<_> = table.iter().filter(|command| command.form.is_named(asked)).collect();
    if forms.is_empty() {
        return Err(CommandError(texts::HELP_NOT_FOUND.param("command", typed)));
    }
    for Command { form, summary, .. } in forms {
        let summary = context.text(Message::translation(form.help_key(), summary.clone()));
        context.reply(texts::HELP_FORM.param("usage", form.usage_as_named(names)).param("summary", summary));
    }
    Ok(())
}
