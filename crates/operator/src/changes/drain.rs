//! Emptying a server.

use std::collections::HashSet;

use wayhold::change::Change;
use wayhold::servers::RunningServers;
use wayhold_world::{Destination, Teleport};

use super::Sender;
use crate::context::Context;
use crate::delivery::Delivery;
use crate::error::{InvalidRequest, Result};
use crate::report::Report;
use crate::servers::Servers;

pub(super) async fn drain(
    context: &Context,
    from: &str,
    to: &str,
    delivery: &Delivery,
    progress: impl Fn(),
) -> Result<Vec<Report>> {
    let running = RunningServers::read(&context.storage).await?;
    let from = running.find(from)?;
    let to = running.find(to)?;
    if from.run == to.run {
        return Err(InvalidRequest::DrainToItself(to.name.clone()).into());
    }
    if running.is_drained(to) {
        return Err(InvalidRequest::DrainToDrained(to.name.clone()).into());
    }
    Servers::new(context).set_drained(&from.name, true, delivery).await?;

    let change = Change::Teleport(Teleport::to(Destination::LastPlace).on_server(to.name.as_str()));
    let sender = Sender::new(context, delivery)?;
    let mut tried = HashSet::new();
    let mut reports = Vec::new();
    // Whoever was joining as the drain began turns up in a later round. Nobody is tried twice, so the rounds end.
    loop {
        let mut players = context.storage.players_of(from.run).await?;
        players.retain(|player| tried.insert(*player));
        if players.is_empty() {
            return Ok(reports);
        }
        reports.extend(sender.for_each(players, &progress, |player| sender.send(player, change.clone())).await?);
    }
}
