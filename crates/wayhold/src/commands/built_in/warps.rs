//! `/warp`.

use std::num::NonZeroUsize;

use wayhold_world::{TeleportError, Transform};

use super::game;
use crate::commands::{Command, CommandContext, CommandError, CommandResult, texts};
use crate::destinations::lasting_world;
use crate::warps::{Warp, WarpError};

const WARPS_ON_A_PAGE: usize = 8;

pub(super) fn commands() -> Vec<Command> {
    vec![
        Command::new("warp <name> [--safe]", "Takes you to a warp", go).permission(game("warp.go")),
        Command::new("warp go <name> [--safe]", "Takes you to a warp", go).permission(game("warp.go")),
        Command::new("warp set <name> [--shared]", "Makes a warp here; --shared is for all servers", set)
            .permission(game("warp.set")),
        Command::new("warp list [number] [--page N]", "Lists the warps, newest first", list)
            .permission(game("warp.list")),
        Command::new("warp remove <name> [--confirm]", "Deletes a warp", remove).permission(game("warp.remove")),
        Command::new("warp reload", "Reads the warps again", reload).permission(game("warp.reload")),
    ]
}

fn refusal(error: WarpError) -> CommandError {
    match error {
        WarpError::NotFound(name) => CommandError(texts::WARP_NOT_FOUND.param("name", name)),
        other => other.into(),
    }
}

async fn go(context: CommandContext) -> CommandResult {
    let player = context.player()?;
    let warp = context.host().warps().get(context.required("name")).await.map_err(refusal)?;
    let success = texts::WARPED.param("name", &*warp.name);
    context.teleport(player, context.landing_safely(warp.teleport()), success).await
}

async fn set(context: CommandContext) -> CommandResult {
    let player = context.player()?;
    let name = context.required("name");
    let place = context.place_of(player).await?;
    let here = Transform::new(place.position.ok_or(TeleportError::NoPosition)?, place.rotation);
    let mut warp = Warp::new(name, &lasting_world(&place.world, context.host().atlas())?, here, player.name());
    if context.host().warps().sets_only_shared() {
        warp.server = context.host().server_name().map(str::to_owned);
    } else if context.has("shared") {
        warp.server = Some(place.server.ok_or(texts::NO_NETWORK)?);
    }
    context.host().warps().set(&warp).await?;
    context.reply(texts::WARP_SET.param("name", name));
    Ok(())
}

async fn list(context: CommandContext) -> CommandResult {
    let page = context.parse::<NonZeroUsize>("page")?.or(context.parse("number")?).map_or(1, usize::from);
    let warps = context.host().warps().list().await?;
    let pages = warps.len().div_ceil(WARPS_ON_A_PAGE);
    let Some(shown) = warps.chunks(WARPS_ON_A_PAGE).nth(page - 1) else {
        return Err(CommandError(if pages == 0 {
            texts::NO_WARPS.into()
        } else {
            texts::LAST_PAGE.param("pages", pages as i64)
        }));
    };
    let describe =
        |warp: &Warp| format!("{} ({})", warp.name, context.on_server(warp.world.clone(), warp.server.as_deref()));
    let listing = texts::WARP_LIST.message();
    let names: Vec<_> = shown.iter().map(describe).collect();
    context.reply(listing.param("page", page as i64).param("pages", pages as i64).param("warps", names.join(", ")));
    Ok(())
}

async fn remove(context: CommandContext) -> CommandResult {
    let name = context.required("name");
    if context.host().warps().get(name).await.map_err(refusal)?.is_of_a_teleporter() && !context.has("confirm") {
        return Err(CommandError(texts::WARP_OF_TELEPORTER.param("name", name)));
    }
    context.host().warps().remove(name).await.map_err(refusal)?;
    context.reply(texts::WARP_REMOVED.param("name", name));
    Ok(())
}

async fn reload(context: CommandContext) -> CommandResult {
    let count = context.host().warps().list().await?.len() as i64;
    context.reply(texts::WARPS_RELOADED.param("count", count));
    Ok(())
}
