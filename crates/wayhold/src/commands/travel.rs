//! How every command teleports: warm-up, cool-down, safe landing, and the reply.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use uuid::Uuid;
use wayhold_world::{Message, Place, Teleport, TeleportError};

use super::{CommandContext, CommandError, CommandResult, Landing, PlayerInfo, Sender};

/// Whoever has this waits for no warm-up and no cool-down.
const NO_WAITING: &str = "wayhold.teleport.instant";

/// When each player last teleported by their own command. Logging out does not clear it.
#[derive(Default)]
pub(super) struct CoolDowns(Mutex<HashMap<Uuid, Instant>>);

impl CoolDowns {
    fn remaining(&self, player: Uuid, length: Duration, now: Instant) -> Option<Duration> {
        length.checked_sub(now - *self.0.lock().get(&player)?).filter(|remaining| !remaining.is_zero())
    }

    fn start(&self, player: Uuid, length: Duration, now: Instant) {
        let mut started = self.0.lock();
        started.retain(|_, start| now - *start < length);
        started.insert(player, now);
    }
}

impl CommandContext {
    /// Teleports a player, and replies with `success` once they have moved, or else with the cause.
    ///
    /// `success` is given the parameters `player`, `world`, `x`, `y` and `z`. A player who moves themselves has the
    /// server's warm-up and cool-down.
    pub async fn teleport(&self, player: &PlayerInfo, teleport: Teleport, success: Message) -> CommandResult {
        self.travel(player, teleport, success, self.is_sender(player)).await
    }

    /// `is_willing` says that the player themselves wanted this, as opposed to being moved by somebody else.
    pub(super) async fn travel(
        &self,
        player: &PlayerInfo,
        mut teleport: Teleport,
        success: Message,
        is_willing: bool,
    ) -> CommandResult {
        let commands = self.commands();
        let waits = is_willing && commands.permissions.get().await.decide(player.uuid(), NO_WAITING) != Some(true);
        let warm_up = if waits { self.settings().warm_up } else { Duration::ZERO };
        let cool_down = if waits { self.settings().cool_down } else { Duration::ZERO };
        if let Some(remaining) = commands.cool_downs.remaining(player.uuid(), cool_down, self.host().now()) {
            let wait =
                Message::translation("wayhold.commands.coolDown", "{player} can teleport again in {seconds} seconds.");
            let wait = wait.param("player", player.name()).param("seconds", remaining.as_secs_f64().ceil());
            return Err(self.tell_traveller(player, is_willing, CommandError(wait)));
        }
        if !warm_up.is_zero() {
            let stay = Message::translation("wayhold.commands.warmUp", "Stand still for {seconds} seconds.");
            self.host().tell(player, stay.param("seconds", warm_up.as_secs_f64()));
            teleport = teleport.with_warm_up(warm_up);
        }
        let mut landing = self.host().teleport(player, teleport);
        if !cool_down.is_zero() {
            landing = self.with_cool_down(player.uuid(), cool_down, landing);
        }

        let context = self.clone();
        let player = player.clone();
        let report = async move {
            let reply = match landing.await {
                Ok(Some(place)) => with_place(success, &place),
                Ok(None) => Message::translation("wayhold.commands.handedOver", "{player} is on the other server now."),
                Err(cause) => return Err(context.tell_traveller(&player, is_willing, refusal(cause))),
            };
            context.reply(reply.param("player", player.name()));
            Ok(())
        };
        // Otherwise the next command could slip in before the cool-down starts. A warm-up is replaced by the next.
        if !cool_down.is_zero() && warm_up.is_zero() {
            return report.await;
        }
        self.follow_up(report);
        Ok(())
    }

    /// Starts the cool-down when the player lands. A task of its own does that, since the teleport happens whether or
    /// not anybody still waits for this command: its sender may have logged out.
    fn with_cool_down(&self, player: Uuid, length: Duration, landing: Landing) -> Landing {
        let context = self.clone();
        let task = tokio::spawn(async move {
            let place = landing.await?;
            context.commands().cool_downs.start(player, length, context.host().now());
            Ok(place)
        });
        Box::pin(async { task.await.unwrap_or(Err(TeleportError::EntityGone)) })
    }

    /// Whoever asked to travel must hear why they stay, though it was another's `/tpaccept` that set them off.
    fn tell_traveller(&self, player: &PlayerInfo, is_willing: bool, error: CommandError) -> CommandError {
        if is_willing && !self.is_sender(player) {
            self.host().tell(player, error.0.clone());
        }
        error
    }

    fn is_sender(&self, player: &PlayerInfo) -> bool {
        matches!(self.sender(), Sender::Player(sender) if sender.uuid() == player.uuid())
    }

    /// For a place that may have been built over since it was remembered.
    pub(super) fn landing_safely(&self, teleport: Teleport) -> Teleport {
        if self.settings().safe_landing || self.has("safe") { teleport.with_safe_landing() } else { teleport }
    }
}

pub(super) fn with_place(message: Message, place: &Place) -> Message {
    let at = place.transform.position;
    message.param("world", &*place.world).param("x", at.x).param("y", at.y).param("z", at.z)
}

pub(super) fn refusal(cause: TeleportError) -> CommandError {
    CommandError(
        Message::translation("wayhold.commands.notTeleported", "Not teleported: {cause}")
            .param("cause", cause.to_string()),
    )
}

/// The usual reply to a teleport, under the game's key for that command.
pub(super) fn teleported(key: &'static str) -> Message {
    Message::translation(key, "Teleported {player} to {x} {y} {z} in {world}.")
}
