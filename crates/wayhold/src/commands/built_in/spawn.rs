//! `/spawn`.

use wayhold_world::{
    Coordinate, Destination, Message, Place, Rotation, SpawnProvider, TeleportError, Turn, is_in_bounds,
};

use super::subject::Subject;
use super::{game, world_meant};
use crate::commands::travel::with_place;
use crate::commands::{Command, CommandContext, CommandResult, WorldInfo, texts};
use crate::destinations;

pub(super) fn commands() -> Vec<Command> {
    let own = game("spawn.self");
    vec![
        Command::new("spawn [--spawnIndex N]", "Takes you to this world's spawn", go).permission(&own),
        Command::new("spawn <player> [--spawnIndex N]", "Takes a player to their world's spawn", go)
            .permission(game("spawn.other")),
        Command::new(
            "spawn set [--position X Y Z] [--rotation PITCH YAW ROLL] [--world W]",
            "Sets a world's spawn",
            set,
        )
        .permission(&own)
        .permission(game("spawn.self.set")),
        Command::new("spawn default [--world W]", "Leaves a world's spawn to its generator", unset)
            .permission(&own)
            .permission(game("spawn.self.default")),
    ]
}

async fn go(context: CommandContext) -> CommandResult {
    let subject = Subject::of(&context).await?;
    let world = match &subject {
        Subject::Here(player) => Some(context.place_of(player).await?.world),
        Subject::Stored(_) => None,
    };
    let teleport = destinations::to(Destination::Spawn(context.parse("spawnIndex")?), world.as_deref());
    subject.teleport(&context, teleport, texts::SPAWN_TELEPORTED).await
}

async fn set(context: CommandContext) -> CommandResult {
    let (world, here) = world_meant(&context).await?;
    let mut spawn = here.unwrap_or_default();
    if here.is_none() && !context.has("position") {
        return Err(texts::SPAWN_NEEDS_POSITION.into());
    }
    for (axis, coordinate) in context.parse_all("position")?.into_iter().enumerate() {
        spawn.position[axis] = match coordinate {
            Coordinate::Absolute(blocks) => blocks,
            Coordinate::Relative(blocks) if here.is_some() => spawn.position[axis] + blocks,
            Coordinate::Relative(_) => return Err(texts::SPAWN_NOT_RELATIVE.into()),
            Coordinate::AboveGround(_) => return Err(texts::SPAWN_NEEDS_HEIGHT.into()),
        };
    }
    let Rotation { pitch, yaw, roll } = &mut spawn.rotation;
    for (angle, turn) in [pitch, yaw, roll].into_iter().zip(context.parse_all::<Turn>("rotation")?) {
        *angle = turn.apply(*angle);
    }
    if !is_in_bounds(spawn.position) {
        return Err(TeleportError::OutOfBounds.into());
    }
    let done = texts::SPAWN_SET.message();
    let done = with_place(done, &Place { world: world.name().into(), transform: spawn });
    store_spawn(&context, world, Some(spawn.into()), done).await
}

async fn unset(context: CommandContext) -> CommandResult {
    let (world, _) = world_meant(&context).await?;
    let done = texts::SPAWN_UNSET.message();
    let done = done.param("world", world.name());
    store_spawn(&context, world, None, done).await
}

async fn store_spawn(
    context: &CommandContext,
    world: WorldInfo,
    spawn: Option<SpawnProvider>,
    done: Message,
) -> CommandResult {
    let lasts = context.host().set_spawn(world.name(), spawn).await?;
    context.reply(done);
    if !lasts {
        context.reply(texts::SPAWN_NOT_KEPT);
    }
    Ok(())
}
