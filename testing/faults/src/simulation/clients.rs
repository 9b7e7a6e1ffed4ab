//! Connections between simulated clients and servers.

use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use wayhold::testing::MockClient;
use wayhold::{ClientEvent, ClientSink, Login, Movement, ServerEvent, Universe};
use wayhold_testbed::sample;

use crate::workload::{Connection, Heard, Network, SERVERS};

/// The way in to each server. A server's port is its number.
#[derive(Default)]
pub(super) struct Doors {
    doors: Mutex<[Option<UnboundedSender<Knock>>; SERVERS.len()]>,
    /// Each server's connections, oldest first, kept open here until [`hang_up`](Self::hang_up).
    lines: [Arc<Mutex<Vec<UnboundedSender<ServerEvent>>>>; SERVERS.len()],
}

struct Knock {
    login: Login,
    input: UnboundedReceiver<ClientEvent>,
    output: UnboundedSender<ServerEvent>,
}

pub(super) struct Client {
    output: UnboundedSender<ClientEvent>,
    input: UnboundedReceiver<ServerEvent>,
}

impl Doors {
    pub async fn serve(&self, server: usize, universe: &Universe) {
        let (door, mut knocks) = unbounded_channel();
        self.doors.lock()[server] = Some(door);
        while let Some(knock) = knocks.recv().await {
            let universe = universe.clone();
            let lines = self.lines[server].clone();
            let line = knock.output.clone();
            lines.lock().push(line.clone());
            tokio::spawn(async move {
                converse(universe, knock).await;
                lines.lock().retain(|other| !other.same_channel(&line));
            });
        }
    }

    /// Lets the clients of a server that has gone notice, in the same order at every replay. Tokio drops a runtime's
    /// tasks in an order that depends on what other threads have spawned.
    pub fn hang_up(&self, server: usize) {
        self.lines[server].lock().clear();
    }
}

/// As the QUIC listener does, it drops a join whose client has gone.
async fn converse(universe: Universe, Knock { login, mut input, output }: Knock) {
    let (sink, mut events) = unbounded_channel();
    let player = tokio::select! {
        biased;
        () = output.closed() => return,
        joined = universe.join(login, move |event| drop(sink.send(event))) => joined,
    };
    let (Ok(player), client) = (player, MockClient::new()) else { return };
    loop {
        tokio::select! {
            biased;
            event = input.recv() => match event {
                Some(event) => player.receive(event),
                None => return player.disconnect("Left the server."),
            },
            Some(event) = events.recv() => {
                client.send(event.clone());
                client.answer(&player);
                drop(output.send(event));
            }
        }
    }
}

impl Network for Doors {
    type Connection = Client;

    async fn connect(&self, server: usize, player: u64, ticket: Option<Vec<u8>>) -> Option<(Client, [f64; 3])> {
        let login = Login::new(sample::uuid(player), sample::name(player)).with_ticket(ticket);
        let (to_server, from_client) = unbounded_channel();
        let (to_client, mut from_server) = unbounded_channel();
        self.doors.lock()[server].as_ref()?.send(Knock { login, input: from_client, output: to_client }).ok()?;
        loop {
            match from_server.recv().await? {
                ServerEvent::Entered { pose, .. } => {
                    return Some((Client { output: to_server, input: from_server }, pose.position.to_array()));
                }
                ServerEvent::Disconnect(_) => return None,
                _ => {}
            }
        }
    }
}

impl Connection for Client {
    fn chat(&self, line: String) {
        drop(self.output.send(ClientEvent::Chat(line)));
    }

    fn walk(&self) {
        drop(self.output.send(Movement { offset: Some([0.0, 0.0, 1.0].into()), ..Movement::default() }.into()));
    }

    async fn hear(&mut self) -> Option<Heard> {
        loop {
            match self.input.recv().await? {
                ServerEvent::Message(message) => return Some(Heard::Message(message.to_string())),
                ServerEvent::Referral { port, ticket, .. } => return Some(Heard::Referral(port.into(), ticket)),
                ServerEvent::Disconnect(_) => return None,
                _ => {}
            }
        }
    }
}
