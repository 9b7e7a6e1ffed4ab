//! `/tpa` and its answers.

use wayhold_world::Message;

use crate::change::{Change, ChangeRequest};
use crate::commands::requests::{NotOpened, Party, Request, RequestList, Stage, is_online, travel};
use crate::commands::shared_state::{Moment, network_of};
use crate::commands::{Command, CommandContext, CommandError, CommandResult, PlayerInfo, texts};

/// A player who must say whom they answer is shown this many of those who have asked.
const MAX_NAMED_ASKERS: usize = 10;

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
    let asker = Party::from(context.player()?);
    let target = context.find_player_anywhere(context.required("target")).await?;
    let asked = Party::from(&target);
    if asker.uuid == asked.uuid {
        return Err(texts::REQUEST_TO_SELF.into());
    }
    let time_to_answer = context.settings().request_time;
    let open =
        |list: &mut RequestList, now: Moment| list.open(&asker, &asked, is_invitation, now.after(time_to_answer));
    match context.commands().requests.update(context.host(), open).await? {
        Ok(()) => context.watch_requests(),
        Err(NotOpened::Repeated) => return Err(CommandError(texts::REQUEST_REPEATED.param("player", asked.name))),
        Err(NotOpened::TooMany) => return Err(texts::TOO_MANY_REQUESTS.into()),
    }
    let question = if is_invitation { texts::REQUEST_INVITED } else { texts::REQUEST_ASKED };
    tell_anywhere(&context, &target, question.param("player", asker.name)).await?;
    context.reply(texts::REQUEST_SENT.param("player", asked.name).param("seconds", time_to_answer.as_secs_f64()));
    Ok(())
}

/// A player on another server is told through their inbox, in this server's words.
async fn tell_anywhere(context: &CommandContext, player: &PlayerInfo, message: Message) -> CommandResult {
    match network_of(context.host()) {
        Some(storage) if context.host().player(player.uuid()).is_none() => {
            let tell = ChangeRequest::from(Change::Tell { text: context.text(message) });
            let entry = tell.inbox_entry(&storage.temporary_id(), context.player()?.name());
            storage.submit(player.uuid(), &entry).await?;
        }
        _ => context.tell(player, message),
    }
    Ok(())
}

/// The request that the sender answers.
async fn find(context: &CommandContext) -> CommandResult<Request> {
    let asked = context.player()?.uuid();
    let find = |list: &mut RequestList, _| list.find(asked, context.argument("asker"));
    match context.commands().requests.update(context.host(), find).await? {
        // A server that dies closes no requests.
        Ok(request) if is_online(context.host(), request.asker.uuid).await? => Ok(request),
        Err(askers) if !askers.is_empty() => {
            let names: Vec<_> = askers.iter().take(MAX_NAMED_ASKERS).map(|asker| asker.name.as_str()).collect();
            Err(CommandError(texts::NAME_THE_ASKER.param("players", names.join(", "))))
        }
        _ => Err(texts::NO_REQUEST.into()),
    }
}

/// Ends a request, or with `next` leaves the answer for the asker's server. It fails if the request has ended meanwhile.
async fn answer(context: &CommandContext, request: &Request, next: Option<Stage>) -> CommandResult {
    let answer = |list: &mut RequestList, now| list.answer(request, next.clone(), now);
    if !context.commands().requests.update(context.host(), answer).await? {
        return Err(texts::NO_REQUEST.into());
    }
    if next.is_some() {
        context.watch_requests();
    }
    Ok(())
}

async fn accept(context: CommandContext) -> CommandResult {
    let asked = context.player()?;
    let request = find(&context).await?;
    let Some(asker) = context.host().player(request.asker.uuid) else {
        let next = if request.is_invitation { Stage::Accepted } else { Stage::Ready(context.place_of(asked).await?) };
        answer(&context, &request, Some(next)).await?;
        context.reply(texts::YOU_ACCEPTED.param("player", request.asker.name));
        return Ok(());
    };
    answer(&context, &request, None).await?;
    context.tell(&asker, texts::REQUEST_ACCEPTED.param("player", asked.name()));
    let (traveller, target) = if request.is_invitation { (asked, &asker) } else { (&asker, asked) };
    travel(&context, &request, traveller, context.place_of(target).await?).await
}

async fn deny(context: CommandContext) -> CommandResult {
    let request = find(&context).await?;
    match context.host().player(request.asker.uuid) {
        Some(asker) => {
            answer(&context, &request, None).await?;
            context.tell(&asker, texts::REQUEST_DENIED.param("player", request.asked.name));
        }
        None => answer(&context, &request, Some(Stage::Denied)).await?,
    }
    context.reply(texts::YOU_DENIED.param("player", request.asker.name));
    Ok(())
}
