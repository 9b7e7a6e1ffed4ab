//! Commands of a user's own, and the table on a host that is no universe.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use wayhold::change::{HomeChange, HomeError};
use wayhold::commands::Sender::Console;
use wayhold::commands::*;
use wayhold::warps::Warps;
use wayhold::*;

use crate::harness::*;

fn whisper() -> Command {
    Command::new("msg <player> <text...> [--loud]", "Whispers", |context| async move {
        let mark = if context.has("loud") { "!" } else { ":" };
        context.reply(format!("{}{mark} {}", context.required("player"), context.required("text")));
        Ok(())
    })
}

#[tokio::test(start_paused = true)]
async fn the_rest_of_a_line_arrives_as_it_was_typed() {
    let universe = server().command(whisper()).open().await.unwrap();
    for (line, reply) in [
        ("msg Bo hi", "Bo: hi"),
        ("/msg \"Bo B\"   two  spaces, \"quotes\" and  --loud é ", "Bo B: two  spaces, \"quotes\" and  --loud é"),
        ("msg Bo --loud an \"open quote", "Bo! an \"open quote"),
        ("msg Bo --- a line ---", "Bo: --- a line ---"),
        ("msg Bo", "Usage: /msg <player> <text...> [--loud]"),
        ("msg --quiet Bo hi", "There is no option --quiet here. Usage: /msg <player> <text...> [--loud]"),
    ] {
        assert_eq!(say(&universe, Console, line).await, reply);
    }
}

#[tokio::test(start_paused = true)]
async fn commands_come_and_go_while_players_are_online() {
    let universe = server().open().await.unwrap();
    let (ada, client) = join(&universe, 0).await;
    let install = Command::new("install", "Adds /msg", |context| async move {
        context.universe()?.commands().add(whisper().for_everyone());
        Ok(())
    });
    universe.commands().add(install.for_everyone());
    for line in ["/msg Bo hi", "/install", "/install", "/help msg", "/msg Bo hi"] {
        ada.receive(ClientEvent::Chat(line.into()));
    }
    pass(0.1).await;
    let replies: Vec<_> = client.messages().iter().map(Message::to_string).collect();
    let help = "/msg <player> <text...> [--loud]: Whispers";
    assert_eq!(replies, ["There is no command /msg. Try /help.", "Done.", "Done.", help, "Bo: hi"]);

    assert_eq!([universe.commands().remove("MSG"), universe.commands().remove("msg")], [true, false]);
    assert!(say(&universe, &ada, "/msg Bo hi").await.starts_with("There is no command"));
}

#[tokio::test(start_paused = true)]
async fn a_command_can_reach_a_players_entity() {
    let count = Command::new("gems", "Counts your gems", |context| async move {
        let read = |store: &mut Store, entity| store.get_component::<Gems>(entity).map_or(0, |gems| gems.count);
        context.reply(context.with_player(context.player()?, read).await?.to_string());
        Ok(())
    });
    let universe = server().command(count.for_everyone()).open().await.unwrap();
    let (ada, _) = join(&universe, 0).await;
    set_gems(&ada, 7).await;
    assert_eq!(say(&universe, &ada, "/gems").await, "7");
}

/// A host with no entities: its players are documents, as those of a stock server are.
struct PaperHost {
    players: Mutex<Vec<(PlayerInfo, Document)>>,
    told: Mutex<Vec<String>>,
    worlds: StoredWorlds,
    warps: Warps,
}

impl PaperHost {
    fn holder(&self, player: &PlayerInfo) -> Holder {
        let document = self.with_document(player, |document| document.clone());
        ComponentRegistry::new().deserialize(document).unwrap()
    }

    fn with_document<T>(&self, player: &PlayerInfo, change: impl FnOnce(&mut Document) -> T) -> T {
        change(&mut self.players.lock().iter_mut().find(|(each, _)| each == player).unwrap().1)
    }
}

#[async_trait]
impl CommandHost for PaperHost {
    fn now(&self) -> Instant {
        tokio::time::Instant::now().into_std()
    }

    fn players(&self) -> Vec<PlayerInfo> {
        self.players.lock().iter().map(|(player, _)| player.clone()).collect()
    }

    fn player(&self, uuid: Uuid) -> Option<PlayerInfo> {
        self.players().into_iter().find(|player| player.uuid() == uuid)
    }

    async fn players_in(&self, world: &str) -> CommandResult<Vec<PlayerInfo>> {
        Ok(self.players().into_iter().filter(|player| self.holder(player).world() == Some(world)).collect())
    }

    async fn state_of(&self, player: &PlayerInfo) -> CommandResult<PlayerState> {
        let holder = self.holder(player);
        Ok(PlayerState::of(&holder, holder.world().unwrap()))
    }

    fn atlas(&self) -> &dyn Atlas {
        &self.worlds
    }

    fn warps(&self) -> &Warps {
        &self.warps
    }

    fn storage(&self) -> Option<&Storage> {
        None
    }

    fn server_name(&self) -> Option<&str> {
        None
    }

    async fn has_permission(&self, player: &PlayerInfo, node: &str) -> CommandResult<Option<bool>> {
        Ok(if player.name() == "Bo" && node == "wayhold.command.home" { Some(false) } else { None })
    }

    fn tell(&self, player: &PlayerInfo, message: Message) {
        self.told.lock().push(format!("{}: {message}", player.name()));
    }

    fn refer(&self, _: &PlayerInfo, _: &str, _: u16) {}

    fn teleport(&self, player: &PlayerInfo, teleport: Teleport) -> Landing {
        let moved = self.with_document(player, |document| teleport.apply_offline(document, &self.worlds));
        let place =
            |to: Waypoint| Place { world: to.world.into(), transform: (to.position.unwrap(), to.rotation).into() };
        Box::pin(std::future::ready(moved.map(|to| Some(place(to)))))
    }

    async fn change_homes(&self, player: &PlayerInfo, change: HomeChange) -> CommandResult<Result<(), HomeError>> {
        let holder = self.holder(player);
        Ok(change.apply(&holder, holder.world().unwrap(), &self.worlds).map(|homes| {
            let changed = ComponentRegistry::new().serialize(&holder.with(homes)).unwrap();
            self.with_document(player, |document| *document = changed);
        }))
    }

    async fn set_spawn(&self, _: &str, _: Option<SpawnProvider>) -> CommandResult<bool> {
        Err(CommandError::new("Not here."))
    }
}

#[tokio::test(start_paused = true)]
async fn the_built_in_commands_run_on_a_host_that_has_no_entities() {
    let [ada, bo] = [(1, "Ada"), (2, "Bo")].map(|(uuid, name)| PlayerInfo::new(Uuid::from_u128(uuid), name));
    let player = Document::parse(r#"{"Components": {"Player": {"PlayerData": {"World": "default"}}}}"#).unwrap();
    let host = Arc::new(PaperHost {
        players: Mutex::new(vec![(ada.clone(), player.clone()), (bo.clone(), player)]),
        told: Mutex::default(),
        worlds: StoredWorlds::new("default", [WorldConfig::new("hub")]),
        warps: Warps::new(None, None),
    });
    let commands = Commands::new(None, Some(Permissions::default().grant_default("*")), None).unwrap();
    commands.add(Command::new("stats", "Needs a universe", |context| async move { context.universe().map(drop) }));

    for (sender, line, reply) in [
        (&ada, "/tp 1 70 1", "Teleported Ada to 1 70 1 in default."),
        (&ada, "/sethome", "Home home is set."),
        (&bo, "/tp 5 70 5 --world HUB", "Teleported Bo to 5 70 5 in hub."),
        (&ada, "/tpa b", "Bo has 60 seconds to answer."),
        (&bo, "/tpaccept", "Teleported Ada to 5 70 5 in hub."),
        (&bo, "/tp all 9 70 9", "Teleported 2 of the 2 players in hub."),
        (&ada, "/home", "Teleported Ada to 1 70 1 in default."),
        (&ada, "/back", "Teleported Ada to 9 70 9 in hub."),
        (&bo, "/home", "You lack the permission wayhold.command.home."),
        (&ada, "/stats", "That command does not work on this kind of server."),
    ] {
        let replies = commands.run(host.clone(), Sender::Player(sender.clone()), line).await;
        assert_eq!(replies[0].to_string(), reply, "{line}");
    }
    assert_eq!(host.told.lock()[1], "Ada: Bo accepted your request.");
}

#[tokio::test(start_paused = true)]
async fn the_cool_down_starts_even_if_nobody_waits_for_the_command() {
    let settings =
        CommandSettings { warm_up: Duration::from_secs(3), cool_down: Duration::from_secs(60), ..Default::default() };
    let permissions = Permissions::default().grant_default("hytale.*");
    let universe = server().command_settings(settings).permissions(permissions).open().await.unwrap();
    let (ada, _) = join_as(&universe, 0, "Ada").await;
    tokio::time::timeout(Duration::from_secs(1), universe.run_command(&ada, "/tp 5 70 5")).await.unwrap_err();
    pass(3.0).await;
    assert!(say(&universe, &ada, "/back").await.starts_with("Ada can teleport again in"));
}
