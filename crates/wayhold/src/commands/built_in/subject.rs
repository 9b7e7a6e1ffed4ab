//! Finds and moves the player whom a command is about: here, on another server, or offline.

use std::time::Duration;

use uuid::Uuid;
use wayhold_storage::Head;
use wayhold_world::Teleport;

use crate::change::{Change, ChangeRequest, Outcome, Status, deliver};
use crate::commands::texts::Text;
use crate::commands::{CommandContext, CommandError, CommandResult, PlayerInfo, Sender, texts};
use crate::player::find_stored;

/// How long a command waits for another server to move one of its players.
const INBOX_PATIENCE: Duration = Duration::from_secs(5);

pub(super) enum Subject {
    Here(PlayerInfo),
    Stored(Box<Head>),
}

/// Moves the command's subject, and replies with `success`.
pub(super) async fn move_subject(context: &CommandContext, teleport: Teleport, success: Text) -> CommandResult {
    Subject::of(context).await?.teleport(context, teleport, success).await
}

impl Subject {
    /// The player whom the command names, or else its sender. Only the console reaches one who is offline.
    pub async fn of(context: &CommandContext) -> CommandResult<Self> {
        match context.argument("player") {
            Some(name) => Self::named(context, name, *context.sender() == Sender::Console).await,
            None => context.player().cloned().map(Self::Here),
        }
    }

    /// A whole name, here or in storage, comes before the start of one.
    pub async fn named(context: &CommandContext, name: &str, offline_too: bool) -> CommandResult<Self> {
        if let Some(player) = context.player_named_exactly(name)? {
            return Ok(Self::Here(player));
        }
        let host = context.host();
        if let Some(storage) = host.storage()
            && (offline_too || host.server_name().is_some())
        {
            let mut heads = find_stored(storage, name).await?;
            heads.retain(|head| offline_too || head.server.is_some());
            if heads.len() > 1 {
                let players =
                    heads.iter().map(|head| PlayerInfo::new(head.uuid, head.summary.name.as_deref().unwrap_or(name)));
                return Err(context.ambiguous(name, players));
            }
            if let Some(head) = heads.pop() {
                return Ok(match host.player(head.uuid) {
                    Some(player) => Self::Here(player),
                    None => Self::Stored(head.into()),
                });
            }
        }
        context.find_player(name).map(Self::Here)
    }

    pub async fn teleport(self, context: &CommandContext, teleport: Teleport, success: Text) -> CommandResult {
        let player = match self {
            Self::Here(player) => return context.teleport(&player, teleport, success.into()).await,
            Self::Stored(head) => head.uuid,
        };
        let host = context.host();
        let author = context.player().map_or("console", PlayerInfo::name);
        let storage = host.storage().expect("they were found in it");
        let entry = ChangeRequest::from(Change::Teleport(teleport)).inbox_entry(&Uuid::new_v4().to_string(), author);
        let Outcome { status, message, .. } =
            Outcome::from(&deliver(storage, player, &entry, INBOX_PATIENCE, host.atlas()).await?);
        match status {
            Status::Refused | Status::Conflict => {
                return Err(CommandError(texts::NOT_TELEPORTED.param("cause", message)));
            }
            Status::Queued | Status::Waiting => {
                context.reply(texts::QUEUED.param("id", entry.id).param("cause", message))
            }
            _ => context.reply(message),
        }
        Ok(())
    }
}
