//! What a running command has: its sender, its arguments, and a way to reply.

use std::fmt::Display;
use std::str::FromStr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use wayhold_world::{Message, Waypoint};

use super::form::{Arguments, TypedLine};
use super::permissions::creative_mode_grants;
use super::texts::{self, Text};
use super::{CommandError, CommandHost, CommandResult, CommandSettings, Commands, PlayerInfo, WorldInfo, requests};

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
    /// As they were when the command began.
    settings: Arc<CommandSettings>,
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
            settings: commands.settings(),
            commands,
            host,
            sender,
            reply: Box::new(reply),
            has_replied: false.into(),
            follow_ups: Mutex::default(),
        };
        Self { shared: shared.into(), arguments: Arc::default() }
    }

    /// For a player, who reads the replies in their chat.
    pub(super) fn in_chat(commands: Commands, host: Arc<dyn CommandHost>, player: PlayerInfo) -> Self {
        Self::new(commands, host.clone(), Sender::Player(player.clone()), move |reply| host.tell(&player, reply))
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
        &self.shared.settings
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
            Sender::Console => Err(texts::PLAYERS_ONLY.into()),
        }
    }

    /// Answers the sender.
    #[doc(alias = "sendMessage")]
    pub fn reply(&self, message: impl Into<Message>) {
        self.shared.has_replied.store(true, Relaxed);
        (self.shared.reply)(self.settings().translate(message.into()));
    }

    /// Shows another player of this server a line of chat.
    pub fn tell(&self, player: &PlayerInfo, message: impl Into<Message>) {
        self.host().tell(player, self.settings().translate(message.into()));
    }

    /// A message as players read it here, to be a part of another.
    pub(super) fn text(&self, message: impl Into<Message>) -> String {
        self.settings().translate(message.into()).to_string()
    }

    /// The items as one text. `joint` joins each to those before it.
    pub(super) fn joined(&self, joint: Text, items: impl Iterator<Item = String>) -> String {
        items.reduce(|first, second| self.text(joint.param("first", first).param("second", second))).unwrap_or_default()
    }

    /// A place as players read it.
    pub(super) fn describe(&self, place: &Waypoint) -> String {
        let within_server = match place.position {
            Some(at) => {
                let [x, y, z] = at.to_array().map(|blocks| format!("{blocks:.1}"));
                texts::PLACE.param("x", x).param("y", y).param("z", z)
            }
            None => texts::SPAWN_OF.into(),
        };
        self.on_server(self.text(within_server.param("world", place.world.as_str())), place.server.as_deref())
    }

    /// A place with its server, if it names one.
    pub(super) fn on_server(&self, place: String, server: Option<&str>) -> String {
        match server {
            Some(server) => self.text(texts::ON_SERVER.param("place", place).param("server", server)),
            None => place,
        }
    }

    /// Has this server look out for answers to its players' requests.
    pub(super) fn watch_requests(&self) {
        requests::watch(&self.shared.commands, &self.shared.host);
    }

    /// An argument or an option, by the name in the usage line, if it was given.
    pub fn argument(&self, name: &str) -> Option<&str> {
        self.arguments.get(name)?.first().map(String::as_str)
    }

    /// An argument that the usage line has in `<>`. Any other name is a mistake in the command, and panics.
    pub fn required(&self, name: &str) -> &str {
        self.argument(name).unwrap_or_else(|| panic!("the usage line has no <{name}>"))
    }

    /// The words of an argument that takes the rest of the line. Double quotes keep words together.
    pub fn words(&self, name: &str) -> Vec<String> {
        TypedLine::split(self.argument(name).unwrap_or_default()).into_words()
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
        let invalid =
            |cause: T::Err| CommandError(texts::INVALID_ARGUMENT.param("name", name).param("cause", cause.to_string()));
        self.arguments.get(name).into_iter().flatten().map(|value| value.parse().map_err(invalid)).collect()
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

    /// Whether the sender was granted `node`: by the host, else in `permissions.json`, else by being in creative mode.
    #[doc(alias = "hasPermission")]
    pub async fn has_permission(&self, node: &str) -> CommandResult<bool> {
        match self.sender() {
            Sender::Player(player) => self.player_has_permission(player, node).await,
            Sender::Console => Ok(true),
        }
    }

    pub(super) async fn player_has_permission(&self, player: &PlayerInfo, node: &str) -> CommandResult<bool> {
        if let Some(decision) = self.host().has_permission(player, node).await? {
            return Ok(decision);
        }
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
            Ok(()) if follow_ups.is_empty() && !self.shared.has_replied.load(Relaxed) => self.reply(texts::DONE),
            Ok(()) => {}
        }
        follow_ups
    }
}
