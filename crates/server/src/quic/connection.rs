//! One client, from its handshake to its close: packets become a player's events, and events become packets.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::pin::pin;
use std::time::SystemTime;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Fuse};
use quinn::Incoming;
use rustls::pki_types::CertificateDer;
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep_until, timeout_at};
use tokio_util::sync::CancellationToken;
use wayhold::servers::drained_notice;
use wayhold::storage::StorageError;
use wayhold::{ClientEvent, Login, PlayerRef, Printable, ServerEvent, Universe};
use wayhold_protocol::packets::{
    ChatType, ClientReferral, ClientTeleport, FormattedMessage, HostAddress, JoinWorld, ServerInfo, ServerMessage,
};
use wayhold_protocol::{CloseCode, FromClient, Goodbye, Hello, ServerSession};

use super::access::{Attempt, Origin};
use super::link::{self, Link};
use super::shared::Shared;

/// How many events a world may queue before this connection's task has turned any into bytes.
const MAX_QUEUED_EVENTS: usize = 16_384;

/// The launch dialect allows megabytes, and later ones 255 bytes.
const MAX_CHAT_BYTES: usize = 4096;

/// With a `refusal`, the client is told that as soon as its dialect is known.
pub(super) async fn run(incoming: Incoming, shared: &Shared, refusal: Option<&str>) {
    let address = incoming.remote_address();
    let session = ServerSession::new(shared.options.limits, Instant::now().into_std(), SystemTime::now());
    let Some(link) = Box::pin(open(incoming, shared, session.poll_timeout().into())).await else { return };
    let mut connection = Connection {
        shared,
        address,
        refusal,
        link,
        session,
        hello: None,
        origin: None,
        player: None,
        stalled_since: None,
    };
    let Err(ending) = tokio::select! {
        goodbye = shared.stop.announced() => Err(Ending::Orderly(goodbye)),
        ending = connection.serve() => ending,
    };
    let name = connection.hello.as_ref().map_or("a client", |hello| &hello.name);
    let goodbye = match ending {
        Ending::Orderly(goodbye) => goodbye,
        Ending::Dropped(goodbye) => {
            tracing::info!("dropped {name} at {address}: {}", Printable(&goodbye.reason));
            goodbye
        }
        Ending::NotJoined(error) => {
            tracing::warn!("refused {name} at {address}: {}", Printable(&error.to_string()));
            Goodbye::new(explain(&error, &shared.universe))
        }
    };
    // The save does not wait for the client to take its goodbye.
    if let Some(player) = connection.player.take() {
        player.disconnect(goodbye.reason.as_str());
    }
    drop(connection.origin.take());
    connection.session.say_goodbye(&goodbye);
    connection.link.close(connection.session.output(), &goodbye).await;
}

/// The handshake and the client's stream, which count towards its time to send Connect.
async fn open(incoming: Incoming, shared: &Shared, deadline: Instant) -> Option<Link> {
    let limit = shared.options.limits.connect_timeout;
    let connection = tokio::select! {
        _ = shared.stop.announced() => return None,
        handshake = timeout_at(deadline, incoming.into_future()) => handshake.ok()?.ok()?,
    };
    let goodbye = tokio::select! {
        goodbye = shared.stop.announced() => goodbye,
        () = sleep_until(deadline) => Goodbye::new(format!("Timed out: no Connect within {limit:?}")),
        streams = connection.accept_bi() => return Some(Link::new(connection.clone(), streams.ok()?)),
    };
    link::close(&connection, &goodbye);
    None
}

/// The error itself is for the log: it can name files and database hosts.
fn explain(error: &StorageError, universe: &Universe) -> String {
    match error {
        StorageError::Damaged { .. } => {
            "Your saved player is damaged. It was left as it is for an operator to repair.".into()
        }
        StorageError::Owned { server, .. } => format!("You are still online on {server}. Try again in a moment."),
        StorageError::Drained { .. } => universe.commands().settings().translate(drained_notice()).to_string(),
        StorageError::RunEnded { .. } => "The server is stopping.".into(),
        _ => "Your player could not be loaded from storage. Nothing is lost; try again in a moment.".into(),
    }
}

enum Ending {
    /// The client left, or the universe or the listener let it go.
    Orderly(Goodbye),
    /// It was refused or broke a rule, which is worth a line in the log.
    Dropped(Goodbye),
    /// Its player could not be loaded.
    NotJoined(StorageError),
}

impl Ending {
    fn left() -> Self {
        Self::Orderly(Goodbye::new("Left the server."))
    }

    fn dropped(reason: impl Into<String>) -> Self {
        Self::Dropped(Goodbye::new(reason))
    }

    fn not_reading() -> Self {
        Self::dropped("Too slow: the client does not read what the server sends")
    }
}

impl From<Goodbye> for Ending {
    fn from(goodbye: Goodbye) -> Self {
        Self::Dropped(goodbye)
    }
}

impl From<wayhold_protocol::Error> for Ending {
    fn from(error: wayhold_protocol::Error) -> Self {
        Self::dropped(format!("The server could not write a packet: {error}"))
    }
}

type Joining<'a> = Fuse<BoxFuture<'a, Result<PlayerRef, Ending>>>;

struct Connection<'a> {
    shared: &'a Shared,
    /// The one that the handshake proved. The connection's own follows a client that moves, before any proof.
    address: SocketAddr,
    refusal: Option<&'a str>,
    link: Link,
    session: ServerSession,
    hello: Option<Box<Hello>>,
    origin: Option<Origin<'a>>,
    player: Option<PlayerRef>,
    /// Since when there has been output of which the client has taken nothing.
    stalled_since: Option<Instant>,
}

impl<'a> Connection<'a> {
    async fn serve(&mut self) -> Result<Infallible, Ending> {
        let (sender, mut events) = mpsc::channel(MAX_QUEUED_EVENTS);
        let overflow = CancellationToken::new();
        let mut overflowed = pin!(overflow.cancelled());
        let mut joining = Joining::terminated();
        let mut timer = pin!(sleep_until(self.session.poll_timeout().into()));
        loop {
            while let Some(event) = self.session.handle_input(&mut self.link.input, Instant::now().into_std())? {
                match event {
                    FromClient::Hello(hello) => Box::pin(self.admit(hello)).await?,
                    FromClient::SetUp => joining = self.join(sender.clone(), overflow.clone()),
                    FromClient::Left => return Err(Ending::left()),
                    FromClient::Ready(ready) => {
                        self.forward(ClientEvent::Ready {
                            chunks: ready.ready_for_chunks,
                            gameplay: ready.ready_for_gameplay,
                        });
                    }
                    FromClient::Movement(movement) => self.forward(ClientEvent::Movement(movement.into())),
                    FromClient::Chat(line) if line.len() > MAX_CHAT_BYTES => {
                        self.show(format!("That line is too long: the limit is {MAX_CHAT_BYTES} bytes."))?;
                    }
                    FromClient::Chat(line) => self.forward(ClientEvent::Chat(line)),
                }
            }
            let unsent = self.check_reading()?;
            let due = self.session.poll_timeout().into();
            if timer.deadline() != due {
                timer.as_mut().reset(due);
            }
            tokio::select! {
                open = self.link.exchange(self.session.output()) => {
                    open.map_err(|link::Closed| Ending::left())?;
                    if self.session.output().len() < unsent {
                        self.stalled_since = None;
                    }
                }
                joined = &mut joining => self.player = Some(joined?),
                // Not before there is a player to take the client's answers.
                Some(event) = events.recv(), if self.player.is_some() => {
                    self.send_event(event)?;
                    for _ in 0..events.len() {
                        events.try_recv().map_or(Ok(()), |event| self.send_event(event))?;
                    }
                }
                () = &mut timer => self.session.handle_timeout(Instant::now().into_std())?,
                () = &mut overflowed => return Err(Ending::not_reading()),
            }
        }
    }

    async fn admit(&mut self, hello: Box<Hello>) -> Result<(), Ending> {
        let Shared { universe, options, .. } = self.shared;
        let hello = self.hello.insert(hello);
        if let Some(reason) = self.refusal {
            return Err(Ending::dropped(reason));
        }
        if let Some(authenticator) = options.access.authenticator() {
            let chain = self.link.connection.peer_identity().and_then(|it| it.downcast::<Vec<CertificateDer>>().ok());
            let certificate = chain.and_then(|chain| Some(chain.first()?.to_vec())).unwrap_or_default();
            let attempt = Attempt { hello: (**hello).clone(), address: self.address, certificate };
            let verdict = timeout_at(self.session.poll_timeout().into(), authenticator.authenticate(&attempt)).await;
            let verdict = verdict.unwrap_or_else(|_| Err("Timed out: the login could not be checked".into()));
            verdict.map_err(|reason| Goodbye::new(reason).with_code(CloseCode::AuthFailed))?;
        }
        universe.admits(hello.uuid).map_err(|refusal| Ending::dropped(refusal.to_string()))?;
        let origin = self.shared.origins.claim(hello.uuid, self.address.ip());
        self.origin = Some(origin.ok_or_else(|| Ending::dropped("You are already logged in from another address"))?);
        let settings = universe.settings();
        Ok(self.session.accept(ServerInfo {
            max_players: settings.max_players.try_into().unwrap_or(i32::MAX),
            server_name: Some(settings.server_name.clone()),
            motd: Some(settings.motd.clone()),
            fallback_server: None,
        })?)
    }

    fn join(&self, events: mpsc::Sender<ServerEvent>, overflow: CancellationToken) -> Joining<'a> {
        let hello = self.hello.as_deref().expect("the setup follows the hello");
        let login = Login::new(hello.uuid, &hello.name).with_ticket(hello.referral_data.clone());
        let sink = move |event| events.try_send(event).unwrap_or_else(|_| overflow.cancel());
        let universe = &self.shared.universe;
        async move { universe.join(login, sink).await.map_err(Ending::NotJoined) }.boxed().fuse()
    }

    /// As in the game, what a client does before it has a player is lost.
    fn forward(&self, event: ClientEvent) {
        if let Some(player) = &self.player {
            player.receive(event);
        }
    }

    fn send_event(&mut self, event: ServerEvent) -> Result<(), Ending> {
        Ok(match event {
            ServerEvent::JoinWorld { uuid, replaces_world, .. } => self.session.send(JoinWorld {
                clear_world: replaces_world,
                fade_in_out: replaces_world,
                world_uuid: uuid,
                ..JoinWorld::default()
            }),
            ServerEvent::Entered { entity_id, pose } => self.session.send_entered(entity_id, pose.into()),
            ServerEvent::Teleport { id, pose, reset_velocity } => self.session.send(ClientTeleport {
                teleport_id: id.0.cast_signed(),
                model_transform: Some(pose.into()),
                reset_velocity,
                ..ClientTeleport::default()
            }),
            ServerEvent::Message(message) => self.show(message.to_string()),
            ServerEvent::Referral { host, port, ticket } => {
                let data = Some(ticket).filter(|ticket| !ticket.is_empty());
                let sent = self.session.send(ClientReferral { host_to: Some(HostAddress { host, port }), data });
                sent.or_else(|error| self.show(format!("You cannot be sent to that server: {error}")))
            }
            ServerEvent::Disconnect(reason) => return Err(Ending::Orderly(Goodbye::new(reason.to_string()))),
        }?)
    }

    /// As raw text, since Wayhold sends no translations.
    fn show(&mut self, text: String) -> Result<(), wayhold_protocol::Error> {
        self.session.send(ServerMessage { kind: ChatType::Chat, message: Some(FormattedMessage::raw(text)) })
    }

    /// How many bytes wait for the client, unless that is too many or they have waited too long.
    fn check_reading(&mut self) -> Result<usize, Ending> {
        let unsent = self.session.output().len();
        let options = &self.shared.options;
        let is_stalled =
            unsent > 0 && self.stalled_since.get_or_insert_with(Instant::now).elapsed() > options.max_stall;
        if is_stalled || unsent > options.max_unsent_bytes { Err(Ending::not_reading()) } else { Ok(unsent) }
    }
}
