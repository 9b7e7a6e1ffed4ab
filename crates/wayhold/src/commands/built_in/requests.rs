//! `/tpa` and its answers.

use std::time::Instant;

use parking_lot::Mutex;
use uuid::Uuid;
use wayhold_world::Message;

use crate::commands::travel::teleported;
use crate::commands::{Command, CommandContext, CommandError, CommandResult, PlayerInfo};
use crate::destinations;

/// A player who must say whom they answer is shown this many of those who have asked.
const MAX_NAMED_ASKERS: usize = 10;

/// The open requests, oldest first. A player has one at most, so there are never more than players.
#[derive(Default)]
pub(in crate::commands) struct Requests(Mutex<Vec<Request>>);

struct Request {
    from: PlayerInfo,
    to: PlayerInfo,
    /// Whether it is the asked player who would move.
    is_invitation: bool,
    expires: Instant,
}

impl Requests {
    /// Opens a request in place of the asker's earlier one, unless it is the same. Tells whether it did.
    fn open(&self, request: Request, now: Instant) -> bool {
        let mut requests = self.0.lock();
        requests.retain(|open| open.expires > now);
        if let Some(index) = requests.iter().position(|open| open.from == request.from) {
            let earlier = &requests[index];
            if earlier.to == request.to && earlier.is_invitation == request.is_invitation {
                return false;
            }
            requests.remove(index);
        }
        requests.push(request);
        true
    }

    /// Closes the request that `to` means. With several open they must name one, or a late one could catch their yes.
    fn take(&self, to: &PlayerInfo, from: Option<&PlayerInfo>, now: Instant) -> CommandResult<Request> {
        let mut requests = self.0.lock();
        requests.retain(|open| open.expires > now);
        let is_meant = |request: &Request| request.to == *to && from.is_none_or(|from| request.from == *from);
        let meant: Vec<_> = (0..requests.len()).filter(|index| is_meant(&requests[*index])).collect();
        match meant[..] {
            [] => {
                let text = "You have no such request. It may have expired.";
                Err(CommandError(Message::translation("wayhold.requests.none", text)))
            }
            [only] => Ok(requests.remove(only)),
            _ => {
                let askers: Vec<_> =
                    meant.iter().take(MAX_NAMED_ASKERS).map(|index| requests[*index].from.name()).collect();
                Err(CommandError::new(format!("Name whom you answer: {}.", askers.join(", "))))
            }
        }
    }

    pub fn close_all_of(&self, player: Uuid) {
        self.0.lock().retain(|request| request.from.uuid() != player && request.to.uuid() != player);
    }
}

pub(super) fn commands() -> Vec<Command> {
    vec![
        Command::new("tpa <target>", "Asks to go to a player", |context| ask(context, false))
            .permission("wayhold.command.tpa"),
        Command::new("tpahere <target>", "Asks a player to come to you", |context| ask(context, true))
            .permission("wayhold.command.tpa"),
        // Whoever may be asked may answer.
        Command::new("tpaccept [asker]", "Accepts a request", accept).for_everyone(),
        Command::new("tpdeny [asker]", "Declines a request", deny).for_everyone(),
    ]
}

async fn ask(context: CommandContext, is_invitation: bool) -> CommandResult {
    let from = context.player()?;
    let to = context.find_player(context.required("target"))?;
    if *from == to {
        return Err(CommandError::new("You are with yourself already."));
    }
    let now = context.host().now();
    let time_to_answer = context.settings().request_time;
    let request = Request { from: from.clone(), to: to.clone(), is_invitation, expires: now + time_to_answer };
    // Asking again must not flood the other player's chat.
    if !context.commands().requests.open(request, now) {
        return Err(CommandError::new(format!("{} has not answered your last request yet.", to.name())));
    }
    let question = if is_invitation {
        let text = "{player} asks you to come to them. Answer with /tpaccept or /tpdeny.";
        Message::translation("wayhold.requests.invited", text)
    } else {
        let text = "{player} asks to come to you. Answer with /tpaccept or /tpdeny.";
        Message::translation("wayhold.requests.asked", text)
    };
    context.host().tell(&to, question.param("player", from.name()));
    let sent = Message::translation("wayhold.requests.sent", "{player} has {seconds} seconds to answer.");
    context.reply(sent.param("player", to.name()).param("seconds", time_to_answer.as_secs_f64()));
    Ok(())
}

/// The request that the sender answers.
fn take(context: &CommandContext) -> CommandResult<Request> {
    let to = context.player()?;
    let from = context.argument("asker").map(|name| context.find_player(name)).transpose()?;
    context.commands().requests.take(to, from.as_ref(), context.host().now())
}

async fn accept(context: CommandContext) -> CommandResult {
    let Request { from, to, is_invitation, .. } = take(&context)?;
    let accepted = Message::translation("wayhold.requests.accepted", "{player} accepted your request.");
    context.host().tell(&from, accepted.param("player", to.name()));
    let (traveller, target) = if is_invitation { (to, from) } else { (from, to) };
    let teleport = destinations::to_player(target.name(), context.place_of(&target).await?);
    context.travel(&traveller, context.landing_safely(teleport), teleported("wayhold.requests.teleported"), true).await
}

async fn deny(context: CommandContext) -> CommandResult {
    let Request { from, to, .. } = take(&context)?;
    let denied = Message::translation("wayhold.requests.denied", "{player} declined your request.");
    context.host().tell(&from, denied.param("player", to.name()));
    let reply = Message::translation("wayhold.requests.youDenied", "You declined the request of {player}.");
    context.reply(reply.param("player", from.name()));
    Ok(())
}
