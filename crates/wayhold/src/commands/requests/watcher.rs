//! Acts on the answers that were given on other servers.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use futures_util::future::join_all;
use wayhold_storage::StorageError;

use super::{Request, RequestList, Stage, travel};
use crate::commands::shared_state::network_of;
use crate::commands::{CommandContext, CommandHost, CommandResult, Commands, PlayerInfo, texts};

/// How often storage is asked, while one of this server's players waits for an answer.
const POLL_INTERVAL: Duration = Duration::from_millis(200);

/// Makes sure that the requests of this server's players are watched. One task does that, and ends with the last of them.
pub(in crate::commands) fn watch(commands: &Commands, host: &Arc<dyn CommandHost>) {
    if network_of(&**host).is_some() && commands.0.requests.calls_to_watch.fetch_add(1, SeqCst) == 0 {
        tokio::spawn(run(commands.clone(), host.clone()));
    }
}

async fn run(commands: Commands, host: Arc<dyn CommandHost>) {
    let calls = &commands.0.requests.calls_to_watch;
    loop {
        let calls_seen = calls.load(SeqCst);
        let goes_on = match look(&commands, &host).await {
            Ok(awaits_news) => awaits_news,
            Err(error) => error.is_transient() && !host.players().is_empty(),
        };
        // A call that came during the look may be about a request that the look did not see.
        if !goes_on && calls.compare_exchange(calls_seen, 0, SeqCst, SeqCst).is_ok() {
            return;
        }
        tokio::time::sleep(POLL_INTERVAL).await;
    }
}

/// Starts each step that is this server's to take, and tells whether more can come.
async fn look(commands: &Commands, host: &Arc<dyn CommandHost>) -> Result<bool, StorageError> {
    let is_here = |player| host.player(player).is_some();
    let take = |list: &mut RequestList, _| (list.claim_answered(is_here), list.awaits_news(is_here));
    let (answered, awaits_news) = commands.0.requests.update(&**host, take).await?;
    for request in answered {
        let Some(player) = request.waits_for().and_then(|player| host.player(player)) else { continue };
        let context = CommandContext::in_chat(commands.clone(), host.clone(), player.clone());
        tokio::spawn(async move {
            let result = take_step(&context, &player, request).await;
            join_all(context.conclude(result)).await;
        });
    }
    Ok(awaits_news)
}

async fn take_step(context: &CommandContext, player: &PlayerInfo, request: Request) -> CommandResult {
    if player.uuid() == request.asker.uuid {
        let news = if request.stage == Stage::Denied { texts::REQUEST_DENIED } else { texts::REQUEST_ACCEPTED };
        context.reply(news.param("player", request.asked.name.as_str()));
    }
    match &request.stage {
        Stage::Open | Stage::Locating | Stage::Denied => Ok(()),
        Stage::Accepted => {
            let place = context.place_of(player).await?;
            context.commands().requests.update(context.host(), |list, _| list.locate(player.uuid(), &place)).await?;
            Ok(())
        }
        Stage::Ready(place) => travel(context, &request, player, place.clone()).await,
    }
}
