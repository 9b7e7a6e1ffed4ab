//! How every command teleports: warm-up, cool-down, safe landing, and the reply.

use std::time::Duration;

use uuid::Uuid;
use wayhold_world::{Message, Place, Teleport, TeleportError};

use super::{CommandContext, CommandError, CommandResult, CommandSettings, Landing, PlayerInfo, Sender, texts};

/// Whoever has this waits for no warm-up and no cool-down.
const NO_WAITING: &str = "wayhold.teleport.instant";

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
        let (warm_up, cool_down) = self.waits_of(player, is_willing).await?;
        if !cool_down.is_zero() {
            let remaining = self.commands().cool_downs.remaining(self.host(), player.uuid()).await?;
            if !remaining.is_zero() {
                let wait = texts::COOL_DOWN.param("player", player.name());
                let wait = wait.param("seconds", remaining.as_secs_f64().ceil());
                return Err(self.tell_traveller(player, is_willing, CommandError(wait)));
            }
        }
        if !warm_up.is_zero() {
            self.tell(player, texts::WARM_UP.param("seconds", warm_up.as_secs_f64()));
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
                Ok(None) => texts::HANDED_OVER.into(),
                Err(cause) => return Err(context.tell_traveller(&player, is_willing, context.not_teleported(&cause))),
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

    /// The warm-up and the cool-down of a teleport.
    async fn waits_of(&self, player: &PlayerInfo, is_willing: bool) -> CommandResult<(Duration, Duration)> {
        let CommandSettings { warm_up, cool_down, .. } = *self.settings();
        let has_waits = !warm_up.is_zero() || !cool_down.is_zero();
        if is_willing && has_waits && !self.player_has_permission(player, NO_WAITING).await? {
            return Ok((warm_up, cool_down));
        }
        Ok((Duration::ZERO, Duration::ZERO))
    }

    pub(super) fn not_teleported(&self, cause: &TeleportError) -> CommandError {
        CommandError(texts::NOT_TELEPORTED.param("cause", self.settings().texts.cause(cause)))
    }

    /// Starts the cool-down when the player lands. A task of its own does that, since the teleport happens whether or
    /// not anybody still waits for this command: its sender may have logged out.
    fn with_cool_down(&self, player: Uuid, length: Duration, landing: Landing) -> Landing {
        let context = self.clone();
        let task = tokio::spawn(async move {
            let place = landing.await?;
            if let Err(error) = context.commands().cool_downs.start(context.host(), player, length).await {
                tracing::warn!("player {player} has teleported, and gets no cool-down: {error}");
            }
            Ok(place)
        });
        Box::pin(async { task.await.unwrap_or(Err(TeleportError::EntityGone)) })
    }

    /// Whoever asked to travel must hear why they stay, though it was another's `/tpaccept` that set them off.
    fn tell_traveller(&self, player: &PlayerInfo, is_willing: bool, error: CommandError) -> CommandError {
        if is_willing && !self.is_sender(player) {
            self.tell(player, error.0.clone());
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
