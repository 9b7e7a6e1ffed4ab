//! What the server tells the person who runs it.

use std::fmt::Display;
use std::net::SocketAddr;

use wayhold::Universe;
use wayhold_server::bots;

use crate::options::Global;
use crate::terminal;
use crate::terminal::quoted;
use crate::text::counted;

/// Standard output, unless that is kept for the one line of JSON.
#[derive(Clone, Copy)]
pub struct Output {
    is_json: bool,
}

impl Output {
    pub fn new(global: &Global) -> Self {
        Self { is_json: global.json }
    }

    /// A closed pipe is no reason to stop a server.
    pub fn say(self, text: impl Display) {
        if self.is_json { terminal::note(text) } else { _ = terminal::line(text) }
    }

    /// Says what is running, and what to try. `bots` is the first one's number, and how many there are.
    pub fn welcome(self, global: &Global, universe: &Universe, address: SocketAddr, bots: Option<(u32, u32)>) {
        let worlds = universe.worlds();
        let names: Vec<_> = worlds.iter().take(8).map(|world| world.name()).collect();
        let more = if names.len() < worlds.len() { ", ..." } else { "" };
        let called = universe.server_name().map(|name| format!(" as {name}")).unwrap_or_default();
        self.say(format_args!("Serving {} ({}{more}){called}.", counted(worlds.len(), "world"), names.join(", ")));
        self.say(format_args!("Listening on {address} (QUIC) for headless clients. The retail game cannot join."));
        let Some((first, count)) = bots else {
            return self.say("Type `help` for the commands, and `stop` or Ctrl-C to save everyone and exit.");
        };
        let (bot, bots) = (bots::name(first), counted(count as usize, "bot"));
        self.say(format_args!("{bots} will walk, teleport and change worlds, and be saved every second."));
        self.try_these(
            "Type here:",
            [
                (format!("tp {bot} 10 80 -5"), "move a bot; it then stands still for a while"),
                ("who".into(), "see who is online"),
                ("help".into(), "list every command"),
                ("stop".into(), "save everyone and exit, as Ctrl-C does"),
            ],
        );
        let wayhold = global.invocation();
        let world = quoted(names.last().copied().unwrap_or_default());
        self.try_these(
            "Or in another terminal, now or after stopping:",
            [
                (format!("{wayhold} list"), "every stored player"),
                (format!("{wayhold} tp {bot} --spawn --world {world}"), "online or not"),
                (format!("{wayhold} history {bot}"), "saves that can be brought back"),
            ],
        );
        self.say("");
    }

    fn try_these<const N: usize>(self, heading: &str, examples: [(String, &str); N]) {
        self.say("");
        self.say(heading);
        let width = examples.iter().map(|(command, _)| command.chars().count()).max().unwrap_or(0);
        for (command, effect) in examples.iter() {
            self.say(format_args!("  {command:width$}  # {effect}"));
        }
    }
}
