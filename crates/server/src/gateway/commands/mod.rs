//! Chat and console commands on a stock server.
//!
//! `host` lets Wayhold's own table of commands see the server. `setup` reads the server's settings and decides which
//! names it registers. `admin` adds what an operator needs at the game's console.

mod admin;
mod host;
mod setup;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::{Semaphore, mpsc};
use tokio::time::{sleep, timeout};
use uuid::Uuid;
use wayhold::commands::{Commands, MAX_WAITING_COMMANDS, Sender, not_now};
use wayhold::online::TICKET_LIFETIME;
use wayhold::storage::Fence;

pub use self::admin::{AdminCommand, AdminCommands, AdminRequest};
use self::host::{StockHost, info_of};
use self::setup::Setup;
use super::Gateway;
use super::servers::StockServer;
use super::visit::Visit;

/// How many lines from a server's console can be under way. One more is answered, and not run.
const MAX_CONSOLE_COMMANDS: usize = 64;

/// A player's first command can come before the first report of their place, which is also what tells their name.
const PRESENCE_WAIT: Duration = Duration::from_secs(2);

/// The commands of one stock server.
pub(super) struct Chat {
    commands: Commands,
    setup: Mutex<Setup>,
    /// Where each visit's lines wait their turn.
    queues: Mutex<HashMap<(Uuid, Fence), mpsc::Sender<String>>>,
    console_turns: Arc<Semaphore>,
}

impl Chat {
    pub fn new(gateway: &Gateway) -> Self {
        let commands = Commands::for_stock_server();
        let mut for_players = commands.names();
        // The game has its own, and this one lists only Wayhold's commands.
        for_players.remove("help");
        commands.add_all(admin::commands(gateway));
        let setup = Setup::new(for_players);
        commands.set_settings(setup.settings_for(&commands));
        Self {
            commands,
            setup: Mutex::new(setup),
            queues: Mutex::default(),
            console_turns: Arc::new(Semaphore::new(MAX_CONSOLE_COMMANDS)),
        }
    }
}

impl StockServer {
    /// Runs a line that a player has typed, or with `None` the server's console.
    pub fn run_command(self: &Arc<Self>, sender: Option<Uuid>, line: &str) {
        let Some(player) = sender else { return self.run_at_console(line.to_owned()) };
        let not_seen_yet = || self.visits().into_iter().find(|visit| visit.player() == player);
        let Some(visit) = self.playing(player).or_else(not_seen_yet) else { return };
        if self.open_chat(&visit).try_send(line.to_owned()).is_err() {
            visit.tell(&not_now());
        }
    }

    fn run_at_console(self: &Arc<Self>, line: String) {
        let Ok(turn) = self.chat.console_turns.clone().try_acquire_owned() else { return self.plugin.log(not_now()) };
        let server = self.clone();
        tokio::spawn(async move {
            for reply in server.chat.commands.run(StockHost::of(&server), Sender::Console, &line).await {
                server.plugin.log(reply);
            }
            drop(turn);
        });
    }

    /// Starts to serve a visit's commands and requests, unless that has begun, and gives the way in for its lines.
    pub fn open_chat(self: &Arc<Self>, visit: &Arc<Visit>) -> mpsc::Sender<String> {
        let key = (visit.player(), visit.session.fence());
        let mut queues = self.chat.queues.lock();
        if let Some(queue) = queues.get(&key) {
            return queue.clone();
        }
        let (queue, lines) = mpsc::channel(MAX_WAITING_COMMANDS);
        queues.insert(key, queue.clone());
        let server = self.clone();
        let visit = visit.clone();
        tokio::spawn(async move {
            visit.ended.run_until_cancelled(server.serve_chat(&visit, lines)).await;
            server.chat.queues.lock().remove(&key);
        });
        queue
    }

    async fn serve_chat(self: &Arc<Self>, visit: &Visit, lines: mpsc::Receiver<String>) {
        _ = timeout(PRESENCE_WAIT, visit.presence.subscribe().wait_for(Option::is_some)).await;
        match info_of(visit) {
            Some(player) => self.chat.commands.clone().serve_chat(StockHost::of(self), player, lines).await,
            None => visit.tell(&not_now()),
        }
    }

    /// Closes the requests of a player who has been released. One who has a ticket is first given the time to arrive.
    pub fn close_requests(self: &Arc<Self>, player: Uuid, has_ticket: bool) {
        let server = self.clone();
        tokio::spawn(self.plugin.closed.clone().run_until_cancelled_owned(async move {
            if has_ticket {
                sleep(TICKET_LIFETIME).await;
            }
            server.chat.commands.player_left(StockHost::of(&server), player);
        }));
    }
}
