//! What the preview of a teleport cannot see in the player alone: whether the server that it leads to can take them.

use wayhold::change::Outcome;
use wayhold::player::{StoredPlace, server_of};
use wayhold::servers::RunningServers;
use wayhold_document::Document;
use wayhold_world::Name;

use crate::context::Context;
use crate::error::Result;

/// Corrects the `preview` of a teleport from `before` to `after`, if that is on another server.
///
/// `online_on` is the server that has the player.
pub(super) async fn check_crossing(
    context: &Context,
    online_on: Option<&str>,
    [before, after]: [&Document; 2],
    preview: &mut Outcome,
) -> Result<()> {
    let Some(target) = server_of(after) else { return Ok(()) };
    if online_on.or(server_of(before)).is_some_and(|present| Name::same(present, target)) {
        return Ok(());
    }
    // Otherwise the differences name both servers.
    if server_of(before).is_none() {
        preview.message = format!("{} on {target}", preview.message);
    }
    let running = RunningServers::read(&context.storage).await?;
    if let Some(present) = online_on {
        if let Err(cause) = running.address_of(target, StoredPlace::of(after).world.as_deref(), present) {
            *preview = Outcome::refused(format_args!("they cannot go to {target}: {cause}"));
        }
    } else if running.find(target).is_err() {
        preview.warnings.push(format!("{target} is not running, and they get this place only when they join it"));
    }
    Ok(())
}
