//! Chat and console commands, on one table.
//!
//! ```
//! use wayhold::commands::{Command, Sender};
//! use wayhold::Universe;
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let greet = Command::new("greet <name> [--times N]", "Says hello", |context| async move {
//!     for _ in 0..context.parse::<u8>("times")?.unwrap_or(1) {
//!         context.reply(format!("Hello, {}!", context.required("name")));
//!     }
//!     Ok(())
//! });
//! let universe = Universe::builder().command(greet.permission("example.greet")).open().await?;
//!
//! let replies = universe.run_command(Sender::Console, "greet Ada --times=2").await;
//! assert_eq!(replies[1].to_string(), "Hello, Ada!");
//! # Ok(()) }
//! ```

mod built_in;
mod context;
mod form;
mod permissions;
mod settings;
mod table;
mod travel;

use std::collections::VecDeque;
use std::sync::Arc;

use futures_util::future::{OptionFuture, join_all};
use parking_lot::Mutex;
use tokio::sync::mpsc;
use wayhold_world::{Message, PlayerRef};

use self::built_in::Requests;
pub use self::context::{CommandContext, CommandError, CommandResult, Sender};
pub use self::permissions::Permissions;
use self::permissions::PermissionsSource;
pub use self::settings::CommandSettings;
pub use self::table::Command;
use self::travel::CoolDowns;
use crate::Universe;
use crate::folder::{FolderError, ServerFolder};

/// How many of a player's commands may wait their turn. One more is answered, and not run.
pub const MAX_WAITING_COMMANDS: usize = 1024;

/// The longest command, in bytes.
pub const MAX_COMMAND_LENGTH: usize = 1024;

/// A universe's commands, and what they remember.
pub(crate) struct Commands {
    table: Vec<Command>,
    settings: CommandSettings,
    permissions: PermissionsSource,
    requests: Requests,
    cool_downs: CoolDowns,
    /// Held while a world's spawn is changed, in its file and in memory.
    setting_spawn: Mutex<()>,
}

impl Commands {
    pub fn new(
        own: Vec<Command>,
        settings: Option<CommandSettings>,
        permissions: Option<Permissions>,
        folder: Option<&ServerFolder>,
    ) -> Result<Self, FolderError> {
        let mut table = built_in::all();
        table.retain(|built_in| !own.iter().any(|own| own.form.replaces(&built_in.form)));
        table.extend(own);
        Ok(Self {
            table,
            settings: settings
                .map_or_else(|| folder.map(CommandSettings::read).transpose().map(Option::unwrap_or_default), Ok)?,
            permissions: PermissionsSource::new(permissions, folder)?,
            requests: Requests::default(),
            cool_downs: CoolDowns::default(),
            setting_spawn: Mutex::default(),
        })
    }
}

impl Universe {
    /// Runs a command, with or without its `/`, and gives the replies once its teleports have happened. There is always
    /// at least one.
    pub async fn run_command(&self, sender: impl Into<Sender>, line: &str) -> Vec<Message> {
        let replies = Arc::new(Mutex::new(Vec::new()));
        let collected = replies.clone();
        let sender = sender.into();
        let running = async {
            join_all(table::dispatch(self, sender, line, move |reply| collected.lock().push(reply)).await).await
        };
        self.wait_for(running).await;
        std::mem::take(&mut replies.lock())
    }
}

/// Starts a player's commands in the order typed. None waits for the teleport of the one before, and teleports are
/// reported in that order too.
pub(crate) async fn serve_chat(universe: Universe, player: PlayerRef, mut lines: mpsc::Receiver<String>) {
    let mut under_way = VecDeque::new();
    loop {
        tokio::select! {
            biased;
            Some(()) = OptionFuture::from(under_way.front_mut()) => drop(under_way.pop_front()),
            Some(line) = lines.recv(), if under_way.len() < MAX_WAITING_COMMANDS => {
                if !player.is_connected() {
                    continue;
                }
                let chat = player.clone();
                under_way.extend(table::dispatch(&universe, player.clone().into(), &line, move |reply| chat.send_message(reply)).await);
            }
            else => return,
        }
    }
}
