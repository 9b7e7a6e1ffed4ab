//! A headless player.

use std::collections::VecDeque;
use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use bytes::BytesMut;
use parking_lot::Mutex;
use quinn::{Connection, ConnectionError};
use tokio::sync::Notify;
use tokio::time::timeout;
use wayhold_protocol::packets::{ChatMessage, ClientMovement, ClientTeleport, Position};
use wayhold_protocol::{ClientPlace, ClientSession, FromServer, Goodbye, Hello, Packet, Referral};

use super::Connector;
use super::link::{self, Link};

/// Events that nobody has asked for are kept up to this many; then the oldest go.
const MAX_EVENTS: usize = 4096;

/// Sending fails while this many bytes are waiting for the server to read them.
const MAX_UNSENT_BYTES: usize = 16 << 20;

/// How long the server gets to close the connection after a goodbye.
const CLOSE_TIMEOUT: Duration = Duration::from_secs(3);

/// Why a [`Client`] cannot do something.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ClientError {
    /// No connection came about.
    #[error("cannot connect to {server}: {source}")]
    Unreachable {
        /// The address that was tried.
        server: String,
        /// What went wrong.
        source: io::Error,
    },
    /// The server did not put the player into a world in time.
    #[error("not in a world {0:?} after connecting")]
    LoginTimedOut(Duration),
    /// The connection is over.
    #[error("disconnected: {}", .0.reason.escape_debug())]
    Disconnected(Disconnected),
    /// A packet was not sent, because it cannot be written in this dialect.
    #[error("not sent: {0}")]
    Unwritable(#[from] wayhold_protocol::Error),
    /// A packet was not sent, because the server has not read the earlier ones.
    #[error("not sent: the server has yet to read {} MiB", MAX_UNSENT_BYTES >> 20)]
    Backlog,
}

/// How a connection ended.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Disconnected {
    /// The server's reason if it gave one, and otherwise what became of the connection.
    pub reason: String,
    /// The server's [close code](wayhold_protocol::CloseCode), if it closed the connection.
    pub code: Option<u64>,
}

/// A headless player, connected over QUIC in any dialect.
///
/// A task of its own answers pings, acknowledges teleports and follows changes of world, whether or not you are
/// waiting for anything. Each call that waits takes the oldest event of its kind and leaves the others; all of them
/// can be cancelled. Dropping the client closes the connection without a goodbye.
///
/// Like the game's, it cannot check who the server is: servers make up their certificates at each start.
#[derive(Debug)]
pub struct Client {
    shared: Arc<Shared>,
    connection: Connection,
    connector: Connector,
}

#[derive(Debug)]
struct Shared {
    state: Mutex<State>,
    has_output: Notify,
    has_news: Notify,
}

#[derive(Debug)]
struct State {
    session: ClientSession,
    events: VecDeque<FromServer>,
    ended: Option<Disconnected>,
}

impl Client {
    /// Logs in from a socket of its own, and returns once the player stands in a world.
    ///
    /// A [`Connector`] lets many clients share a socket, or acknowledge teleports by hand.
    pub async fn connect(server: SocketAddr, hello: Hello) -> Result<Self, ClientError> {
        let unreachable = |source| ClientError::Unreachable { server: server.to_string(), source };
        Connector::towards(server).map_err(unreachable)?.connect(server, hello).await
    }

    pub(super) fn start(connector: Connector, link: Link, session: ClientSession) -> Self {
        let state = Mutex::new(State { session, events: VecDeque::new(), ended: None });
        let shared = Arc::new(Shared { state, has_output: Notify::new(), has_news: Notify::new() });
        let connection = link.connection.clone();
        tokio::spawn(Arc::clone(&shared).run(link));
        Self { shared, connection, connector }
    }

    /// What this client said about itself.
    pub fn hello(&self) -> Hello {
        self.shared.state.lock().session.hello().clone()
    }

    /// Where the player is as far as the client knows, unless they are between worlds.
    pub fn place(&self) -> Option<ClientPlace> {
        self.shared.state.lock().session.place()
    }

    /// Whether the connection is still there.
    pub fn is_connected(&self) -> bool {
        self.shared.state.lock().ended.is_none()
    }

    /// Walks to a point, in one step.
    pub fn walk_to(&self, position: Position) -> Result<(), ClientError> {
        self.walk(|_| ClientMovement { absolute_position: Some(position), ..ClientMovement::default() })
    }

    /// Sends the movement that `step` makes of the present place. Between worlds it does nothing.
    ///
    /// No teleport can arrive between the two, so a step never undoes one.
    pub fn walk(&self, step: impl FnOnce(ClientPlace) -> ClientMovement) -> Result<(), ClientError> {
        self.write(|session| session.place().map_or(Ok(()), |place| session.send(step(place))))
    }

    /// Sends a line of chat, or a command if it starts with `/`.
    pub fn chat(&self, line: impl Into<String>) -> Result<(), ClientError> {
        self.send(ChatMessage { message: Some(line.into()) })
    }

    /// Confirms a teleport, for a client that does so [by hand](Connector::acknowledging).
    pub fn acknowledge(&self, teleport: &ClientTeleport) -> Result<(), ClientError> {
        self.write(|session| {
            session.acknowledge(teleport);
            Ok(())
        })
    }

    /// Sends any packet.
    pub fn send(&self, packet: impl Into<Packet>) -> Result<(), ClientError> {
        self.write(|session| session.send(packet))
    }

    /// Waits for anything that the player would notice.
    pub async fn next_event(&self) -> Result<FromServer, ClientError> {
        self.wait_for(|event| Some(event.clone())).await
    }

    /// Waits until the player has entered a world.
    pub async fn entered(&self) -> Result<ClientPlace, ClientError> {
        self.wait_for(|event| if let FromServer::Entered(place) = event { Some(*place) } else { None }).await
    }

    /// Waits for a teleport within the world.
    pub async fn teleported(&self) -> Result<ClientTeleport, ClientError> {
        self.wait_for(|event| if let FromServer::Teleported(teleport) = event { Some(*teleport) } else { None }).await
    }

    /// Waits for text from the server.
    pub async fn message(&self) -> Result<String, ClientError> {
        self.wait_for(|event| if let FromServer::Message(text) = event { Some(text.clone()) } else { None }).await
    }

    /// Waits to be sent to another server. It is up to you to [`follow`](Self::follow).
    pub async fn referred(&self) -> Result<Referral, ClientError> {
        self.wait_for(|event| if let FromServer::Referred(to) = event { Some(to.clone()) } else { None }).await
    }

    /// Waits for the oldest event that `pick` makes something of. Events that came before a disconnect still count.
    pub async fn wait_for<T>(&self, mut pick: impl FnMut(&FromServer) -> Option<T>) -> Result<T, ClientError> {
        loop {
            let news = self.shared.has_news.notified();
            {
                let mut state = self.shared.state.lock();
                if let Some((at, picked)) = state.events.iter().enumerate().find_map(|(at, it)| Some((at, pick(it)?))) {
                    state.events.remove(at);
                    return Ok(picked);
                }
                state.check_connected()?;
            }
            news.await;
        }
    }

    /// Waits until the connection is over.
    pub async fn disconnected(&self) -> Disconnected {
        _ = self.wait_for(|_| None::<()>).await;
        self.shared.state.lock().ended.clone().expect("nothing else ends a wait for no event")
    }

    /// Logs in where a referral points, and then closes this connection. If that fails, this one is left as it is.
    pub async fn follow(&self, referral: Referral) -> Result<Self, ClientError> {
        let Referral { to, data } = referral;
        let unreachable = |source| ClientError::Unreachable { server: to.to_string(), source };
        let mut addresses = tokio::net::lookup_host((to.host.as_str(), to.port)).await.map_err(unreachable)?;
        let server = addresses.find(|address| self.connector.can_reach(address));
        let server = server.ok_or_else(|| unreachable(io::ErrorKind::AddrNotAvailable.into()))?;
        let referral_source = Some(self.connection.remote_address().into());
        let arrived =
            self.connector.connect(server, Hello { referral_data: data, referral_source, ..self.hello() }).await?;
        self.close();
        Ok(arrived)
    }

    /// Says goodbye, and waits for the server to close the connection.
    pub async fn leave(&self) {
        // It fails if the connection is over already, which is as good.
        _ = self.write(|session| {
            session.leave();
            Ok(())
        });
        _ = timeout(CLOSE_TIMEOUT, self.connection.closed()).await;
        self.close();
    }

    fn close(&self) {
        link::close(&self.connection, &Goodbye::new(""));
    }

    fn write(
        &self,
        packets: impl FnOnce(&mut ClientSession) -> Result<(), wayhold_protocol::Error>,
    ) -> Result<(), ClientError> {
        let mut state = self.shared.state.lock();
        state.check_connected()?;
        if state.session.output().len() >= MAX_UNSENT_BYTES {
            return Err(ClientError::Backlog);
        }
        packets(&mut state.session)?;
        self.shared.has_output.notify_one();
        Ok(())
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.close();
    }
}

impl State {
    fn check_connected(&self) -> Result<(), ClientError> {
        self.ended.clone().map_or(Ok(()), |ended| Err(ClientError::Disconnected(ended)))
    }
}

impl Shared {
    async fn run(self: Arc<Self>, mut link: Link) {
        let mut sending = BytesMut::new();
        let goodbye = loop {
            if let Err(goodbye) = self.handle(&mut link.input, &mut sending) {
                break Some(goodbye);
            }
            tokio::select! {
                open = link.exchange(&mut sending) => if open.is_err() { break None },
                () = self.has_output.notified() => {}
            }
        };
        let (code, reason) = match timeout(CLOSE_TIMEOUT, link.connection.closed()).await {
            Ok(ConnectionError::ApplicationClosed(close)) => {
                (Some(close.error_code.into()), String::from_utf8_lossy(&close.reason).into_owned())
            }
            Ok(failure) => (None, failure.to_string()),
            Err(_) => (None, "the server ended the stream".into()),
        };
        let goodbye = goodbye.unwrap_or_else(|| Goodbye::new(reason));
        link::close(&link.connection, &goodbye);
        self.state.lock().ended = Some(Disconnected { reason: goodbye.reason, code });
        self.has_news.notify_waiters();
    }

    fn handle(&self, input: &mut BytesMut, sending: &mut BytesMut) -> Result<(), Goodbye> {
        let mut state = self.state.lock();
        while let Some(event) = state.session.handle_input(input)? {
            if state.events.len() == MAX_EVENTS {
                state.events.pop_front();
            }
            state.events.push_back(event);
            self.has_news.notify_waiters();
        }
        if sending.is_empty() {
            std::mem::swap(sending, state.session.output());
        }
        Ok(())
    }
}
