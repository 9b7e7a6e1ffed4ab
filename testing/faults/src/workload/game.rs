//! A small game on a [`Universe`]: three chat commands, and a witness of whom the server has.
//!
//! `/note N`, `/trade N` and `/hop N SERVER` each answer `N done` or `N failed`.

use std::collections::BTreeMap;
use std::time::Duration;

use tokio::runtime::Handle;
use tokio_util::task::TaskTracker;
use wayhold::commands::{Command, CommandContext, Permissions};
use wayhold::{PlayerRef, Rotation, Storage, TeleportOutcome, Transform, Universe, Uuid, WorldConfig};

use super::{Fact, Journal, SERVERS, WORLDS, belongings, height_of, teleport_to};

const LOOKS_PER_LEASE: u32 = 10;

/// Play is to stop at once when the server ceases to be sure of a player. This allows for a busy machine.
const MAX_LOOKS_IN_DOUBT: u32 = 4;

/// One run of one server.
pub struct Game {
    /// Its worlds and players.
    pub universe: Universe,
    deeds: Deeds,
}

#[derive(Clone)]
struct Deeds {
    run: u32,
    journal: Journal,
    /// A command ends with its player's visit, and its outcome must be noted even so.
    under_way: TaskTracker,
}

impl Game {
    /// Starts server number `server`. The caller is to advertise it, and to bring it clients.
    pub async fn open(storage: Storage, server: usize, run: u32, journal: Journal) -> anyhow::Result<Self> {
        let lease = storage.options().lease;
        let deeds = Deeds { run, journal, under_way: TaskTracker::new() };
        let mut builder = belongings::register(Universe::builder())
            .storage(storage)
            .server_name(SERVERS[server])
            .worlds_on(Handle::current())
            .permissions(Permissions::default().grant_default("*"))
            .save_interval(lease / 10)
            .hand_over_deadline(lease / 2)
            .command(deeds.command("note <number>", Deeds::note))
            .command(deeds.command("trade <number>", Deeds::trade))
            .command(deeds.command("hop <number> <server>", Deeds::hop));
        for world in WORLDS {
            let spawn = Transform::new([0.0, height_of(server), 0.0], Rotation::ZERO);
            builder = builder.world(WorldConfig::new(world).with_spawn(spawn));
        }
        let universe = builder.open().await?;
        tokio::spawn(deeds.clone().witness(universe.clone(), lease));
        Ok(Self { universe, deeds })
    }

    /// Shuts down, and tells whether that was done `within` this time.
    pub async fn stop(self, within: Duration) -> bool {
        let started = tokio::time::Instant::now();
        // Those who were not saved were never told that they had been.
        drop(self.universe.shutdown_with("The server is stopping.", within).await);
        self.deeds.under_way.close();
        drop(tokio::time::timeout_at(started + within, self.deeds.under_way.wait()).await);
        started.elapsed() < within
    }
}

impl Deeds {
    fn command<F: Future<Output = Option<()>> + Send + 'static>(
        &self,
        usage: &str,
        deed: fn(Self, CommandContext, PlayerRef, i64) -> F,
    ) -> Command {
        let deeds = self.clone();
        let start = move |context: CommandContext| {
            let player = context.player_ref(context.player()?)?;
            let number = context.required("number").parse()?;
            let deed = deed(deeds.clone(), context.clone(), player.clone(), number);
            deeds.under_way.spawn(async move {
                player.send_message(format!("{number} {}", if deed.await.is_some() { "done" } else { "failed" }));
            });
            // The task replies.
            context.follow_up(async { Ok(()) });
            Ok(())
        };
        Command::new(usage, "Part of the workload", move |context| std::future::ready(start(context)))
    }

    async fn note(self, context: CommandContext, player: PlayerRef, deed: i64) -> Option<()> {
        note_unsaved(&player, deed).await?;
        context.universe().ok()?.save(&player).await.ok()?;
        self.journal.note(Fact::Saved { player: player.uuid(), deed });
        Some(())
    }

    async fn trade(self, context: CommandContext, player: PlayerRef, deed: i64) -> Option<()> {
        let mut others = context.universe().ok()?.players();
        others.retain(|other| *other != player && other.world() == player.world());
        let other = others.get(deed as usize % others.len().max(1))?;
        let trade = context.universe().ok()?.trade(&player, other, move |payer, payee| {
            belongings::trade(payer, -deed);
            belongings::trade(payee, deed);
            Ok::<_, ()>(())
        });
        trade.await.ok()?;
        [&player, other]
            .map(PlayerRef::uuid)
            .into_iter()
            .for_each(|player| self.journal.note(Fact::Saved { player, deed }));
        Some(())
    }

    async fn hop(self, context: CommandContext, player: PlayerRef, hop: i64) -> Option<()> {
        let to = SERVERS.iter().position(|name| *name == context.required("server"))?;
        note_unsaved(&player, hop).await?;
        self.journal.note(Fact::Sent { run: self.run, hop, player: player.uuid(), to });
        let failure = match player.teleport(teleport_to(to, hop)).await {
            TeleportOutcome::HandedOver(_) => None,
            TeleportOutcome::Failed(error) => Some(error.to_string()),
            other => Some(format!("it stayed on this server: {other:?}")),
        };
        self.journal.note(Fact::Ended { hop, failure: failure.clone() });
        failure.is_none().then_some(())
    }

    async fn witness(self, universe: Universe, lease: Duration) {
        struct Visit {
            player: PlayerRef,
            number: u32,
            looks_in_doubt: u32,
        }
        let (mut visits, mut numbers) = (BTreeMap::<Uuid, Visit>::new(), 0..);
        loop {
            tokio::time::sleep(lease / LOOKS_PER_LEASE).await;
            let since = self.journal.now();
            let mut sure_of = Vec::new();
            for player in universe.players() {
                let known = visits.remove(&player.uuid()).filter(|visit| visit.player == player);
                let number = numbers.next().expect("the range has no end");
                let mut visit = known.unwrap_or(Visit { player, number, looks_in_doubt: 0 });
                let player = visit.player.uuid();
                let is_sure = universe.may_play(&visit.player);
                sure_of.extend(is_sure.then_some((player, visit.number)));
                visit.looks_in_doubt =
                    if is_sure || visit.player.world().is_none() { 0 } else { visit.looks_in_doubt + 1 };
                if visit.looks_in_doubt == MAX_LOOKS_IN_DOUBT {
                    self.journal.note(Fact::Overstayed { run: self.run, player });
                }
                visits.insert(player, visit);
            }
            if !sure_of.is_empty() {
                self.journal.note(Fact::Playing { run: self.run, since, visits: sure_of });
            }
        }
    }
}

async fn note_unsaved(player: &PlayerRef, deed: i64) -> Option<()> {
    player
        .execute(move |store, entity| store.holder_mut(entity).map(|holder| belongings::note(holder, deed)))
        .await
        .ok()?
}
