//! What a running command has: its sender, its arguments, and a way to reply.

use std::fmt::Display;
use std::str::FromStr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use uuid::Uuid;
use wayhold_world::{Message, Name, Waypoint};

use super::form::Arguments;
use super::permissions::creative_mode_grants;
use super::{CommandError, CommandHost, CommandResult, CommandSettings, Commands, PlayerInfo, WorldInfo};
use crate::player::parse_uuid;

/// A reply names this many of the players that a name could mean.
const MAX_NAMED_CANDIDATES: usize = 5;

/// Who gave a command.
#[derive(Debug, Clone, PartialEq)]
pub enum Sender {
    /// The operator, who has every permission and no position.
    Console,
    /// A connected player.
    Player(PlayerInfo),
}

/// What is left of a command once its teleports are asked for.
pub(super) type FollowUp = BoxFuture<'static, ()>;

/// A running command. A clone is the same one.
#[derive(Clone)]
pub struct CommandContext {
    shared: Arc<Shared>,
    arguments: Arc<Arguments>,
}

struct Shared {
    commands: Commands,
    host: Arc<dyn CommandHost>,
    sender: Sender,
    reply: Box<dyn Fn(Message) + Send + Sync>,
    has_replied: AtomicBool,
    follow_ups: Mutex<Vec<FollowUp>>,
}

impl CommandContext {
    pub(super) fn new(
        commands: Commands,
        host: Arc<dyn CommandHost>,
        sender: Sender,
        reply: impl Fn(Message) + Send + Sync + 'static,
    ) -> Self {
        let shared = Shared {
            commands,
            host,
            sender,
            reply: Box::new(reply),
            has_replied: false.into(),
            follow_ups: Mutex::default(),
        };
        Self { shared: shared.into(), arguments: Arc::default() }
    }

    pub(super) fn with_arguments(&self, arguments: Arguments) -> Self {
        Self { shared: self.shared.clone(), arguments: arguments.into() }
    }

    /// The server that the command runs on.
    pub fn host(&self) -> &dyn CommandHost {
        &*self.shared.host
    }

    /// How the teleport commands are set up there.
    pub fn settings(&self) -> &CommandSettings {
        &self.commands().settings
    }

    pub(super) fn commands(&self) -> &super::Shared {
        &self.shared.commands.0
    }

    /// Who gave the command.
    pub fn sender(&self) -> &Sender {
        &self.shared.sender
    }

    /// The player who gave the command. The console is told to name one.
    pub fn player(&self) -> CommandResult<&PlayerInfo> {
        match self.sender() {
            Sender::Player(player) => Ok(player),
            Sender::Console => Err(CommandError::new("Only a player can use that form, since the console is nowhere.")),
        }
    }

    /// Answers the sender.
    #[doc(alias = "sendMessage")]
    pub fn reply(&self, message: impl Into<Message>) {
        self.shared.has_replied.store(true, Relaxed);
        (self.shared.reply)(message.into());
    }

    /// An argument or an option, by the name in the usage line, if it was given.
    pub fn argument(&self, name: &str) -> Option<&str> {
        self.arguments.get(name)?.first().map(String::as_str)
    }

    /// An argument that the usage line has in `<>`. Any other name is a mistake in the command, and panics.
    pub fn required(&self, name: &str) -> &str {
        self.argument(name).unwrap_or_else(|| panic!("the usage line has no <{name}>"))
    }

    /// Whether an option was given.
    pub fn has(&self, name: &str) -> bool {
        self.arguments.contains_key(name)
    }

    /// An argument or an option as a `T`, if it was given.
    pub fn parse<T: FromStr<Err: Display>>(&self, name: &str) -> CommandResult<Option<T>> {
        Ok(self.parse_all(name)?.into_iter().next())
    }

    /// Each value of an option that takes several.
    pub fn parse_all<T: FromStr<Err: Display>>(&self, name: &str) -> CommandResult<Vec<T>> {
        let invalid = |cause: T::Err| {
            let invalid = Message::translation("wayhold.commands.invalidArgument", "Invalid {name}: {cause}");
            CommandError(invalid.param("name", name).param("cause", cause.to_string()))
        };
        self.arguments.get(name).into_iter().flatten().map(|value| value.parse().map_err(invalid)).collect()
    }

    /// The connected player with this name or UUID, else the only one whose name starts so. Case is ignored.
    pub fn find_player(&self, name: &str) -> CommandResult<PlayerInfo> {
        if let Some(player) = self.player_named_exactly(name)? {
            return Ok(player);
        }
        let start = Name::fold(name);
        let found =
            self.only_player(name, |player| !start.is_empty() && Name::fold(player.name()).starts_with(&*start))?;
        found.ok_or_else(|| {
            let text = "No player named {name} is online.";
            CommandError(Message::translation("server.commands.errors.noSuchPlayer", text).param("name", name))
        })
    }

    /// The connected player with this UUID or this whole name.
    pub(super) fn player_named_exactly(&self, name: &str) -> CommandResult<Option<PlayerInfo>> {
        match parse_uuid(name) {
            Some(uuid) => Ok(self.host().player(uuid)),
            None => self.only_player(name, |player| Name::same(player.name(), name)),
        }
    }

    fn only_player(&self, typed: &str, is_meant: impl Fn(&PlayerInfo) -> bool) -> CommandResult<Option<PlayerInfo>> {
        let mut candidates = self.host().players();
        candidates.retain(is_meant);
        if candidates.len() > 1 {
            return Err(ambiguous(typed, candidates.iter().map(|player| (player.name(), player.uuid()))));
        }
        Ok(candidates.pop())
    }

    /// The world with this name, in any letter case.
    pub fn find_world(&self, name: &str) -> CommandResult<WorldInfo> {
        let atlas = self.host().atlas();
        Ok(WorldInfo(atlas.find(name).ok_or_else(|| atlas.not_found(name))?))
    }

    /// Where a player stands and looks.
    pub async fn place_of(&self, player: &PlayerInfo) -> CommandResult<Waypoint> {
        Ok(self.host().state_of(player).await?.place)
    }

    /// Whether the sender was granted `node`, in `permissions.json` or by being in creative mode.
    #[doc(alias = "hasPermission")]
    pub async fn has_permission(&self, node: &str) -> CommandResult<bool> {
        let Sender::Player(player) = self.sender() else { return Ok(true) };
        match self.commands().permissions.get().await.decide(player.uuid(), node) {
            None if creative_mode_grants(node) => Ok(self.host().state_of(player).await?.is_creative),
            decision => Ok(decision == Some(true)),
        }
    }

    /// Goes on with `rest` without holding up the sender's next command.
    pub fn follow_up(&self, rest: impl Future<Output = CommandResult> + Send + 'static) {
        let context = self.clone();
        self.shared.follow_ups.lock().push(Box::pin(async move {
            if let Err(CommandError(reply)) = rest.await {
                context.reply(reply);
            }
        }));
    }

    /// Makes sure that the sender gets a reply, and gives what is left to do.
    pub(super) fn conclude(&self, result: CommandResult) -> Vec<FollowUp> {
        let follow_ups = std::mem::take(&mut *self.shared.follow_ups.lock());
        match result {
            Err(CommandError(reply)) => self.reply(reply),
            Ok(()) if follow_ups.is_empty() && !self.shared.has_replied.load(Relaxed) => self.reply("Done."),
            Ok(()) => {}
        }
        follow_ups
    }
}

pub(super) fn ambiguous<'a>(name: &str, players: impl Iterator<Item = (&'a str, Uuid)>) -> CommandError {
    let players: Vec<_> = players.take(MAX_NAMED_CANDIDATES).map(|(name, uuid)| format!("{name} ({uuid})")).collect();
    let ambiguous = Message::translation(
        "wayhold.commands.ambiguousPlayer",
        "{name} could be {players}. Give a whole name or a UUID.",
    );
    CommandError(ambiguous.param("name", name).param("players", players.join(" or ")))
}
