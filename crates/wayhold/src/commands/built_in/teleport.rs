//! `/tp` and its relatives.

use std::num::NonZeroUsize;

use futures_util::future::join_all;
use wayhold_world::{Coordinate, Destination, Teleport, TeleportError, Waypoint};

use super::subject::{Subject, move_subject};
use super::{game, world_meant};
use crate::commands::{Command, CommandContext, CommandError, CommandResult, texts};
use crate::destinations;

/// `/tp history` names this many places in each direction.
const MAX_LISTED_PLACES: usize = 5;

const OPTIONS: &str = "[--world W] [--yaw D] [--pitch D] [--roll D] [--safe]";

pub(super) fn commands() -> Vec<Command> {
    let tp = |form: &str| format!("tp|teleport {form}");
    let mut commands = vec![
        Command::new(&tp(&format!("<x> <y> <z> {OPTIONS}")), "Moves you to a point", to_point)
            .permission(game("teleport.self")),
        Command::new(&tp(&format!("<player> <x> <y> <z> {OPTIONS}")), "Moves a player to a point", to_point)
            .permission(game("teleport.other")),
        Command::new(&tp("<target>"), "Takes you to a player", to_player).permission(game("teleport.self")),
        Command::new(&tp("<player> <target>"), "Takes a player to another", to_player)
            .permission(game("teleport.other")),
        Command::new(&tp(&format!("all <x> <y> <z> {OPTIONS}")), "Moves everyone in a world", everyone)
            .permission(game("teleport.all")),
        Command::new(&tp("world <name>"), "Takes you to a world's spawn", to_world).permission(game("teleport.world")),
        Command::new(&tp("home"), "Takes you to your bed", |context| to(context, Destination::Respawn))
            .permission(game("teleport.home")),
        Command::new(&tp("top"), "Takes you to the surface", |context| to(context, Destination::Top))
            .permission(game("teleport.top")),
        Command::new(&tp("history"), "Tells where you can go back and forward to", history)
            .permission(game("teleport.history")),
        Command::new("rtp", "Takes you to a random safe place", |context| {
            let radius = context.settings().random_radius;
            to(context, Destination::Random { radius, seed: fastrand::u64(..) })
        }),
    ];
    for prefix in ["tp|teleport ", ""] {
        let back = Command::new(&format!("{prefix}back [steps] [--count N]"), "Returns to where you were", |context| {
            step(context, Destination::Back)
        });
        let forward = Command::new(&format!("{prefix}forward [steps] [--count N]"), "Undoes going back", |context| {
            step(context, Destination::Forward)
        });
        commands.extend([back.permission(game("teleport.back")), forward.permission(game("teleport.forward"))]);
    }
    commands
}

fn coordinates(context: &CommandContext) -> CommandResult<[Coordinate; 3]> {
    let axis = |name| context.parse(name).map(|coordinate| coordinate.expect("the usage line has it"));
    Ok([axis("x")?, axis("y")?, axis("z")?])
}

fn with_options(context: &CommandContext, point: [Coordinate; 3], world: Option<&str>) -> CommandResult<Teleport> {
    let teleport = destinations::to(point, world);
    let teleport = teleport.turning(context.parse("pitch")?, context.parse("yaw")?, context.parse("roll")?);
    Ok(if context.has("safe") { teleport.with_safe_landing() } else { teleport })
}

async fn to_point(context: CommandContext) -> CommandResult {
    let world = context.argument("world");
    let teleport = with_options(&context, coordinates(&context)?, world)?;
    if world.is_some() && !context.has_permission(&game("teleport.world")).await? {
        return Err(CommandError(texts::WORLD_NEEDS_PERMISSION.param("permission", game("teleport.world"))));
    }
    move_subject(&context, teleport, texts::TELEPORTED_TO_POINT).await
}

async fn to_player(context: CommandContext) -> CommandResult {
    let name = context.required("target");
    let place = match Subject::named(&context, name, false).await? {
        Subject::Here(target) => context.place_of(&target).await?,
        // They are on another server. This is as of their last save, a second ago at most.
        Subject::Stored(head) => {
            let storage = context.host().storage().expect("they were found in it");
            let stored = storage.load(head.uuid).await?.ok_or(TeleportError::NoPosition)?;
            let place = destinations::place_of_stored(stored.document, context.host().atlas())?;
            Waypoint { server: head.server, ..place.ok_or(TeleportError::NoPosition)? }
        }
    };
    move_subject(&context, destinations::to_player(name, place), texts::TELEPORTED_TO_PLAYER).await
}

async fn everyone(context: CommandContext) -> CommandResult {
    let (world, here) = world_meant(&context).await?;
    let origin = here.unwrap_or_default().position;
    let mut point = coordinates(&context)?;
    for (coordinate, origin) in point.iter_mut().zip(origin.to_array()) {
        if let Coordinate::Relative(offset) = *coordinate {
            *coordinate = Coordinate::Absolute(origin + offset);
        }
    }
    let teleport = with_options(&context, point, None)?;
    let players = context.host().players_in(world.name()).await?;
    let landings: Vec<_> = players.iter().map(|player| context.host().teleport(player, teleport.clone())).collect();
    let later = context.clone();
    context.follow_up(async move {
        let results = join_all(landings).await;
        let moved = results.iter().filter(|result| result.is_ok()).count();
        let reply = texts::TELEPORTED_ALL.message();
        later.reply(
            reply.param("moved", moved as i64).param("count", results.len() as i64).param("world", world.name()),
        );
        match results.into_iter().find_map(Result::err) {
            Some(first_failure) => Err(later.not_teleported(&first_failure)),
            None => Ok(()),
        }
    });
    Ok(())
}

async fn to_world(context: CommandContext) -> CommandResult {
    let teleport = destinations::to(Destination::Spawn(None), Some(context.required("name")));
    move_subject(&context, teleport, texts::TELEPORTED_TO_WORLD).await
}

async fn to(context: CommandContext, destination: Destination) -> CommandResult {
    move_subject(&context, destinations::to(destination, None), texts::TELEPORTED).await
}

async fn step(context: CommandContext, direction: fn(usize) -> Destination) -> CommandResult {
    let count = context.parse::<NonZeroUsize>("count").and_then(|count| Ok(count.or(context.parse("steps")?)));
    let count = count.map_err(|_| texts::INVALID_COUNT)?;
    to(context, direction(count.map_or(1, Into::into))).await
}

async fn history(context: CommandContext) -> CommandResult {
    let history = context.host().state_of(context.player()?).await?.history;
    let sizes = texts::HISTORY_SIZES.message();
    context
        .reply(sizes.param("backSize", history.back_size() as i64).param("forwardSize", history.forward_size() as i64));
    for (steps, place) in (1..=MAX_LISTED_PLACES).zip(history.back_places()) {
        context.reply(texts::HISTORY_BACK.param("steps", steps as i64).param("place", context.describe(&place)));
    }
    for (steps, place) in (1..=MAX_LISTED_PLACES).zip(history.forward_places()) {
        context.reply(texts::HISTORY_FORWARD.param("steps", steps as i64).param("place", context.describe(&place)));
    }
    Ok(())
}
