//! The commands that every server has.

mod homes;
mod requests;
mod server;
mod spawn;
mod subject;
mod teleport;
mod warps;

use wayhold_world::{Transform, Waypoint};

use super::{Command, CommandContext, CommandResult, Sender, WorldInfo};

pub(super) fn all() -> Vec<Command> {
    [
        teleport::commands(),
        spawn::commands(),
        warps::commands(),
        homes::commands(),
        requests::commands(),
        server::commands(),
    ]
    .concat()
}

/// Those that a stock server gets. The game has its own of the others.
pub(super) fn for_stock_server() -> Vec<Command> {
    let others = ["back", "forward", "rtp", "warp", "server", "help"];
    let mut commands = [teleport::commands(), warps::commands(), server::commands()].concat();
    commands.retain(|command| others.contains(&command.form.name()));
    [homes::commands(), requests::commands(), commands].concat()
}

/// A permission of one of the game's own commands.
fn game(node: &str) -> String {
    format!("hytale.command.{node}")
}

/// The world that the command is about, and where its sender stands if that is there.
async fn world_meant(context: &CommandContext) -> CommandResult<(WorldInfo, Option<Transform>)> {
    let sender = match context.sender() {
        Sender::Player(player) => Some(context.place_of(player).await?),
        Sender::Console => None,
    };
    let named = context.argument("world").or(sender.as_ref().map(|place| place.world.as_str()));
    let world = context.find_world(named.unwrap_or(context.host().atlas().default_world()))?;
    let here = match sender {
        Some(Waypoint { world: own, position: Some(position), rotation, .. }) if own == world.name() => {
            Some(Transform::new(position, rotation))
        }
        _ => None,
    };
    Ok((world, here))
}
