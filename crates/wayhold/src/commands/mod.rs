//! Chat and console commands, on one table.
//!
//! A command turns a line, and what its [host](CommandHost) tells of players and worlds, into replies and changes. It
//! holds no entity, so the same table serves a [`Universe`](crate::Universe) and any other host.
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
mod error;
mod form;
mod host;
mod permissions;
mod settings;
mod table;
mod travel;

use std::collections::VecDeque;
use std::fmt;
use std::sync::Arc;

use futures_util::future::{OptionFuture, join_all};
use parking_lot::Mutex;
use tokio::sync::mpsc;
use uuid::Uuid;
use wayhold_world::Message;

use self::built_in::Requests;
pub use self::context::{CommandContext, Sender};
pub use self::error::{CommandError, CommandResult};
pub use self::host::{CommandHost, Landing, PlayerInfo, PlayerState, WorldInfo};
pub use self::permissions::Permissions;
use self::permissions::PermissionsSource;
pub use self::settings::CommandSettings;
pub use self::table::Command;
use self::table::Table;
use self::travel::CoolDowns;
use crate::folder::{FileError, ServerFolder};

/// How many of a player's commands may wait their turn. One more is answered, and not run.
pub const MAX_WAITING_COMMANDS: usize = 1024;

/// The longest command, in bytes.
pub const MAX_COMMAND_LENGTH: usize = 1024;

/// One server's commands, and what they remember between lines. A clone is another handle to the same.
#[derive(Clone)]
pub struct Commands(Arc<Shared>);

struct Shared {
    table: Table,
    settings: CommandSettings,
    permissions: PermissionsSource,
    requests: Requests,
    cool_downs: CoolDowns,
}

impl Commands {
    /// The built-in commands. Settings and permissions that are not given come from `folder`, or else are the defaults.
    pub fn new(
        settings: Option<CommandSettings>,
        permissions: Option<Permissions>,
        folder: Option<&ServerFolder>,
    ) -> Result<Self, FileError> {
        let settings = match (settings, folder) {
            (Some(settings), _) => settings,
            (None, Some(folder)) => CommandSettings::read(folder)?,
            (None, None) => CommandSettings::default(),
        };
        Ok(Self(Arc::new(Shared {
            table: Table::new(built_in::all()),
            settings,
            permissions: PermissionsSource::new(permissions, folder)?,
            requests: Requests::default(),
            cool_downs: CoolDowns::default(),
        })))
    }

    /// Adds a command, at any time. It replaces any that has the same words and needs as many arguments.
    pub fn add(&self, command: Command) {
        self.add_all(vec![command]);
    }

    /// As [`add`](Self::add), except that these do not replace each other.
    pub fn add_all(&self, commands: Vec<Command>) {
        self.0.table.add(commands);
    }

    /// Removes every form of the command that starts with this word, and tells whether there was one.
    pub fn remove(&self, name: &str) -> bool {
        self.0.table.remove(name)
    }

    /// Runs a line, with or without its `/`, and gives the replies once its teleports have happened. There is always at
    /// least one.
    pub async fn run(&self, host: Arc<dyn CommandHost>, sender: Sender, line: &str) -> Vec<Message> {
        let replies = Arc::new(Mutex::new(Vec::new()));
        let collected = replies.clone();
        let context = CommandContext::new(self.clone(), host, sender, move |reply| collected.lock().push(reply));
        join_all(table::dispatch(&context, line).await).await;
        std::mem::take(&mut replies.lock())
    }

    /// Runs the lines that one player types, in order, and tells them the replies. No line waits for the teleport of the
    /// one before, and teleports are reported in order too.
    ///
    /// Drop the sender of `lines` when the player leaves. Lines that have not begun by then are not run.
    pub async fn serve_chat(self, host: Arc<dyn CommandHost>, player: PlayerInfo, mut lines: mpsc::Receiver<String>) {
        let mut under_way = VecDeque::new();
        loop {
            let has_room = under_way.len() < MAX_WAITING_COMMANDS;
            let line = tokio::select! {
                biased;
                Some(()) = OptionFuture::from(under_way.front_mut()) => {
                    under_way.pop_front();
                    continue;
                }
                Some(line) = lines.recv(), if has_room => line,
                else => return,
            };
            if lines.is_closed() || host.player(player.uuid()).is_none() {
                continue;
            }
            let reply = {
                let host = host.clone();
                let player = player.clone();
                move |message| host.tell(&player, message)
            };
            let context = CommandContext::new(self.clone(), host.clone(), Sender::Player(player.clone()), reply);
            under_way.extend(table::dispatch(&context, &line).await);
        }
    }

    /// Closes the requests to and from a player who has left. Their cool-down goes on.
    pub fn player_left(&self, player: Uuid) {
        self.0.requests.close_all_of(player);
    }
}

impl fmt::Debug for Commands {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.0.table.commands().iter()).finish()
    }
}
