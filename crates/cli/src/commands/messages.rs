//! `tell` and `kick`.

use clap::Args;
use wayhold_operator::OpenMode;

use crate::context::{CommandResult, Context, PlayerCommand};
use crate::options::WriteOptions;

/// Show a player who is online a line of chat
#[derive(Args)]
#[command(after_help = "Example:\n  wayhold tell Ada 'Your items are back.'")]
pub struct Tell {
    /// A name or a UUID
    player: String,
    /// What to say
    #[arg(required = true)]
    text: Vec<String>,
    #[command(flatten)]
    write: WriteOptions,
}

impl PlayerCommand for Tell {
    fn open_mode(&self) -> OpenMode {
        self.write.open_mode()
    }

    async fn run(&self, context: &Context<'_>) -> CommandResult {
        let player = context.player(&self.player).await?;
        let text = self.text.join(" ");
        context.report(&context.operator.messages().tell(player, &text, &self.write.to_delivery()).await?)
    }
}

/// Disconnect a player who is online
#[derive(Args)]
#[command(after_help = "Example:\n  wayhold kick Ada 'Back in five minutes.'")]
pub struct Kick {
    /// A name or a UUID
    player: String,
    /// What they are told
    reason: Vec<String>,
    #[command(flatten)]
    write: WriteOptions,
}

impl PlayerCommand for Kick {
    fn open_mode(&self) -> OpenMode {
        self.write.open_mode()
    }

    async fn run(&self, context: &Context<'_>) -> CommandResult {
        let player = context.player(&self.player).await?;
        let reason = self.reason.join(" ");
        let reason = if reason.is_empty() { None } else { Some(reason.as_str()) };
        context.report(&context.operator.messages().kick(player, reason, &self.write.to_delivery()).await?)
    }
}
