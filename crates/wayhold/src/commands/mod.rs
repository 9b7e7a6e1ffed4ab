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
mod cool_downs;
mod error;
mod form;
mod host;
mod lookup;
mod names;
mod permissions;
mod requests;
mod settings;
mod shared_state;
mod table;
pub(crate) mod texts;
mod travel;

use std::collections::{BTreeSet, VecDeque};
use std::fmt;
use std::sync::Arc;

use futures_util::future::{OptionFuture, join_all};
use parking_lot::{Mutex, RwLock};
use tokio::sync::mpsc;
use uuid::Uuid;
use wayhold_world::Message;

pub use self::context::{CommandContext, Sender};
use self::cool_downs::CoolDowns;
pub use self::error::{CommandError, CommandResult};
pub use self::host::{CommandHost, Landing, PlayerInfo, PlayerState, WorldInfo};
pub use self::names::{CommandNames, ROOT_COMMAND};
pub use self::permissions::Permissions;
use self::permissions::PermissionsSource;
pub(crate) use self::permissions::{PERMISSIONS_FILE, with_user_moved};
use self::requests::Requests;
pub use self::settings::CommandSettings;
pub use self::table::Command;
use self::table::Table;
pub use self::texts::Texts;
use crate::folder::{FileError, ServerFolder};

/// How many of a player's commands may wait their turn. One more is answered, and not run.
pub const MAX_WAITING_COMMANDS: usize = 1024;

/// The longest command, in bytes.
pub const MAX_COMMAND_LENGTH: usize = 1024;

/// What a host answers to a line that it has no room for, or cannot run yet.
pub fn not_now() -> Message {
    texts::NOT_NOW.into()
}

/// One server's commands, and what they remember between lines. A clone is another handle to the same.
#[derive(Clone)]
pub struct Commands(Arc<Shared>);

struct Shared {
    table: Table,
    settings: RwLock<Arc<CommandSettings>>,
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
        Ok(Self::with(built_in::all(), settings, PermissionsSource::new(permissions, folder)?))
    }

    /// The commands that a stock server lacks. Its host answers for permissions.
    #[doc(hidden)]
    pub fn for_stock_server() -> Self {
        Self::with(built_in::for_stock_server(), CommandSettings::default(), PermissionsSource::Given(Mutex::default()))
    }

    fn with(commands: Vec<Command>, settings: CommandSettings, permissions: PermissionsSource) -> Self {
        Self(Arc::new(Shared {
            table: Table::new(commands),
            settings: RwLock::new(settings.into()),
            permissions,
            requests: Requests::new(),
            cool_downs: CoolDowns::new(),
        }))
    }

    /// The first word of each command, as the table has it.
    pub fn names(&self) -> BTreeSet<String> {
        self.0.table.commands().iter().map(|command| command.form.name().to_owned()).collect()
    }

    /// The settings as they are now.
    pub fn settings(&self) -> Arc<CommandSettings> {
        self.0.settings.read().clone()
    }

    /// Changes the settings, at any time. A command that has begun keeps those that it began with.
    pub fn set_settings(&self, settings: CommandSettings) {
        *self.0.settings.write() = settings.into();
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
        // They may have come from another server with a request open.
        requests::watch(&self, &host);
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
            let context = CommandContext::in_chat(self.clone(), host.clone(), player.clone());
            under_way.extend(table::dispatch(&context, &line).await);
        }
    }

    /// Call this once a player has left, and their last save is done. It closes the requests to and from them, unless
    /// they have only changed server. Their cool-down goes on.
    pub fn player_left(&self, host: Arc<dyn CommandHost>, player: Uuid) {
        let commands = self.clone();
        tokio::spawn(async move {
            if let Err(error) = commands.0.requests.close_if_offline(&*host, player).await {
                tracing::debug!("the requests of player {player} are left to expire: {error}");
            }
        });
    }
}

impl fmt::Debug for Commands {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.0.table.commands().iter()).finish()
    }
}
