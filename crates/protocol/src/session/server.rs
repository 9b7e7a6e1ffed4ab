//! The server's end of one connection.

use std::time::{Duration, Instant, SystemTime};

use bytes::BytesMut;

use super::goodbye::{CloseCode, Goodbye};
use super::hello::Hello;
use super::pings::Pings;
use super::rate::TokenBucket;
use crate::packets::{
    CONNECT_ID, ClientMovement, ClientReady, ComponentUpdate, Connect, ConnectAccept, Disconnect, DisconnectType,
    EntityUpdate, EntityUpdates, FormattedMessage, ModelTransform, RequestInsecurePlayerOptions, ServerDisconnect,
    ServerInfo, SetClientId, SetUpdateRate, ViewRadius, WorldLoadFinished, WorldLoadProgress, WorldSettings,
};
use crate::{Dialect, Error, Frame, Packet, SizeLimits, UnknownDialect};

const PING_INTERVAL: Duration = Duration::from_secs(1);
/// A longer timeout, such as [`Duration::MAX`] for none, could not be added to an [`Instant`].
const LONGEST_TIMEOUT: Duration = Duration::from_secs(10 * 365 * 24 * 3600);
const WORLD_HEIGHT: i32 = 320;
const VIEW_RADIUS: i32 = 1024;
const TICKS_PER_SECOND: i32 = 30;

/// What one client may do before it is dropped. No default is tighter than the game's, except the sizes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct SessionLimits {
    /// The size of one packet.
    pub sizes: SizeLimits,
    /// How many packets may come at once. The game allows 500.
    pub packet_burst: u32,
    /// How many packets may come each second after that.
    pub packets_per_second: u32,
    /// From the start until Connect.
    pub connect_timeout: Duration,
    /// From the start until the setup is over.
    pub login_timeout: Duration,
    /// Between any two packets.
    pub silence_timeout: Duration,
}

impl Default for SessionLimits {
    fn default() -> Self {
        Self {
            sizes: SizeLimits::FROM_CLIENT,
            packet_burst: 2_000,
            packets_per_second: 2_000,
            connect_timeout: Duration::from_secs(10),
            login_timeout: Duration::from_secs(120),
            silence_timeout: Duration::from_secs(60),
        }
    }
}

/// What a client did that the server must act on.
#[derive(Debug, Clone, PartialEq)]
pub enum FromClient {
    /// It said who it is. Answer with [`ServerSession::accept`] or [`ServerSession::say_goodbye`].
    Hello(Box<Hello>),
    /// The setup is over. Load the player, then send [`JoinWorld`](crate::packets::JoinWorld).
    SetUp,
    /// It is ready for chunks, or for gameplay.
    Ready(ClientReady),
    /// It moved, or acknowledged a teleport.
    Movement(ClientMovement),
    /// It sent a line of chat, which is not empty and may hold any character.
    Chat(String),
    /// It said goodbye.
    Left,
}

/// How far the login has got. The phases come in this order, and any can lead to `Ended`.
#[derive(Debug)]
enum Phase {
    AwaitingConnect,
    /// Only in the dialects whose Connect does not name the player.
    AwaitingPlayer(Box<Hello>),
    /// Input is left unread until the caller has accepted the client.
    Deciding,
    AwaitingAssetRequest,
    AwaitingOptions,
    Playing {
        next_ping: Instant,
    },
    Ended,
}

/// When a client is given up on. The earlier of two is the lesser.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Deadline {
    at: Instant,
    /// What it has to send by then.
    missing: &'static str,
    /// The limit that sets it.
    limit: Duration,
}

/// The server's end of one connection: the login, pings and limits, in whichever dialect the client speaks.
///
/// Give what arrives to [`handle_input`](Self::handle_input) until it returns `None`, call
/// [`handle_timeout`](Self::handle_timeout) at [`poll_timeout`](Self::poll_timeout), and send what gathers in
/// [`output`](Self::output). When a call returns a [`Goodbye`], pass it to [`say_goodbye`](Self::say_goodbye), let the
/// output arrive, and close with its code.
#[derive(Debug)]
pub struct ServerSession {
    limits: SessionLimits,
    phase: Phase,
    dialect: Option<Dialect>,
    output: BytesMut,
    started_at: Instant,
    heard_at: Instant,
    packet_rate: TokenBucket,
    pings: Pings,
}

impl ServerSession {
    /// A connection that has just been opened. `now` and `wall_clock` are the same moment.
    pub fn new(limits: SessionLimits, now: Instant, wall_clock: SystemTime) -> Self {
        Self {
            limits,
            phase: Phase::AwaitingConnect,
            dialect: None,
            output: BytesMut::new(),
            started_at: now,
            heard_at: now,
            packet_rate: TokenBucket::full(limits.packet_burst, limits.packets_per_second, now),
            pings: Pings::new(now, wall_clock.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default()),
        }
    }

    /// The bytes to send. Remove those that were sent.
    pub fn output(&mut self) -> &mut BytesMut {
        &mut self.output
    }

    /// Takes packets off `input` until one needs the caller, or no whole one is left.
    pub fn handle_input(&mut self, input: &mut BytesMut, now: Instant) -> Result<Option<FromClient>, Goodbye> {
        while !matches!(self.phase, Phase::Deciding | Phase::Ended)
            && let Some(frame) = Frame::split_from(input, self.limits.sizes.frame)?
        {
            self.heard_at = now;
            if !self.packet_rate.take(now) {
                let reason = format!("Too many packets: the limit is {} a second", self.limits.packets_per_second);
                return Err(Goodbye::new(reason).with_code(CloseCode::RateLimited));
            }
            let dialect = match self.dialect {
                Some(dialect) => dialect,
                None => self.identify(&frame)?,
            };
            let packet = frame.decode(&dialect, self.limits.sizes)?;
            if let Some(event) = self.handle_packet(packet, &dialect, now)? {
                return Ok(Some(event));
            }
        }
        Ok(None)
    }

    /// Lets the client of [`FromClient::Hello`] go on to the setup.
    pub fn accept(&mut self, info: ServerInfo) -> Result<(), Error> {
        assert!(matches!(self.phase, Phase::Deciding), "only a client that has just said hello can be accepted");
        self.phase = Phase::AwaitingAssetRequest;
        self.send(ConnectAccept::default())?;
        self.send(WorldSettings { world_height: WORLD_HEIGHT, required_assets: Some(Vec::new()) })?;
        self.send(info)
    }

    /// Queues a packet. Before Connect there is no dialect to write it in, and it is dropped.
    pub fn send(&mut self, packet: impl Into<Packet>) -> Result<(), Error> {
        match &self.dialect {
            Some(dialect) => packet.into().encode(dialect, &mut self.output),
            None => Ok(()),
        }
    }

    /// Tells a client that is ready for chunks which entity it is and where it stands.
    pub fn send_entered(&mut self, entity_id: i32, transform: ModelTransform) -> Result<(), Error> {
        self.send(ViewRadius { value: VIEW_RADIUS })?;
        self.send(SetClientId { client_id: entity_id })?;
        self.send(SetUpdateRate { updates_per_second: TICKS_PER_SECOND })?;
        let updates = Some(vec![ComponentUpdate::Transform(transform)]);
        let own = EntityUpdate { network_id: entity_id, removed: None, updates };
        self.send(EntityUpdates { removed: None, updates: Some(vec![own]) })
    }

    /// Ends the session, and queues the reason if the client can read one.
    pub fn say_goodbye(&mut self, goodbye: &Goodbye) {
        if matches!(self.phase, Phase::Ended) {
            return;
        }
        self.phase = Phase::Ended;
        let kind = if goodbye.crash { DisconnectType::Crash } else { DisconnectType::Disconnect };
        // Only a reason of megabytes fails to encode, and the close carries its start all the same.
        _ = if self.dialect.is_some_and(|dialect| dialect.separate_goodbyes) {
            self.send(ServerDisconnect { kind, reason: Some(FormattedMessage::raw(&goodbye.reason)) })
        } else {
            self.send(Disconnect { kind, reason: Some(goodbye.reason.clone()) })
        };
    }

    /// When [`handle_timeout`](Self::handle_timeout) is next due.
    pub fn poll_timeout(&self) -> Instant {
        let deadline = self.deadline().at;
        match self.phase {
            Phase::Playing { next_ping } => deadline.min(next_ping),
            _ => deadline,
        }
    }

    /// Sends a ping if one is due, and gives up on a client that takes too long.
    pub fn handle_timeout(&mut self, now: Instant) -> Result<(), Goodbye> {
        let Deadline { at, missing, limit } = self.deadline();
        if now >= at {
            let has_code = self.dialect.is_some_and(|dialect| dialect.timeout_close_code);
            let code = if has_code { CloseCode::Timeout } else { CloseCode::Normal };
            return Err(Goodbye::new(format!("Timed out: no {missing} within {limit:?}")).with_code(code));
        }
        if let Phase::Playing { next_ping } = &mut self.phase
            && now >= *next_ping
        {
            *next_ping = now + PING_INTERVAL;
            let ping = self.pings.next(now);
            self.send(ping)?;
        }
        Ok(())
    }

    fn deadline(&self) -> Deadline {
        let SessionLimits { connect_timeout, login_timeout, silence_timeout, .. } = self.limits;
        let after = |start: Instant, missing, limit: Duration| Deadline {
            at: start + limit.min(LONGEST_TIMEOUT),
            missing,
            limit,
        };
        let silence = after(self.heard_at, "packet", silence_timeout);
        match self.phase {
            Phase::AwaitingConnect => after(self.started_at, "Connect", connect_timeout),
            Phase::Playing { .. } | Phase::Ended => silence,
            _ => silence.min(after(self.started_at, "finished login", login_timeout)),
        }
    }

    /// Learns the dialect from the first frame.
    fn identify(&mut self, first: &Frame) -> Result<Dialect, Goodbye> {
        if first.id != CONNECT_ID {
            return Err(Goodbye::new(format!("The first packet must be Connect, not packet {}", first.id)));
        }
        let unknown = match Dialect::of_connect(&first.payload) {
            Ok(dialect) => return Ok(*self.dialect.insert(dialect)),
            Err(unknown) => unknown,
        };
        let goodbye = Goodbye::new(unknown.to_string());
        Err(match unknown {
            UnknownDialect::Crc { build, .. } if build < Dialect::NEWEST.build() => {
                goodbye.with_code(CloseCode::ClientTooOld)
            }
            UnknownDialect::Crc { .. } => goodbye.with_code(CloseCode::ServerTooOld),
            UnknownDialect::Hash => {
                // Clients of that age expect the refusal in a packet.
                self.dialect = Some(Dialect::LAUNCH);
                goodbye
            }
            UnknownDialect::Unnamed => goodbye,
        })
    }

    fn handle_packet(
        &mut self,
        packet: Packet,
        dialect: &Dialect,
        now: Instant,
    ) -> Result<Option<FromClient>, Goodbye> {
        match (&mut self.phase, packet) {
            (_, Packet::Disconnect(_) | Packet::ClientDisconnect(_)) => {
                self.phase = Phase::Ended;
                return Ok(Some(FromClient::Left));
            }
            (Phase::AwaitingConnect, Packet::Connect(connect)) => {
                let hello = Box::new(hello_in(connect, dialect)?);
                if dialect.player_in_connect {
                    return self.await_decision(hello).map(Some);
                }
                self.phase = Phase::AwaitingPlayer(hello);
                self.send(RequestInsecurePlayerOptions {})?;
            }
            (Phase::AwaitingPlayer(hello), Packet::InsecurePlayerOptions(player)) => {
                let hello = Box::new(Hello { uuid: player.uuid, name: player.username, ..(**hello).clone() });
                return self.await_decision(hello).map(Some);
            }
            (Phase::AwaitingAssetRequest, Packet::RequestAssets(_)) => {
                self.phase = Phase::AwaitingOptions;
                let status = Some(FormattedMessage::raw("Loading world"));
                self.send(WorldLoadProgress { percent_complete: 100, percent_complete_subitem: 100, status })?;
                self.send(WorldLoadFinished {})?;
            }
            (Phase::AwaitingOptions, Packet::PlayerOptions(_) | Packet::SetupFinalize(_)) => {
                self.phase = Phase::Playing { next_ping: now + PING_INTERVAL };
                return Ok(Some(FromClient::SetUp));
            }
            (Phase::AwaitingAssetRequest | Phase::AwaitingOptions | Phase::Playing { .. }, Packet::ViewRadius(_))
            | (Phase::Playing { .. }, Packet::Other(_)) => {}
            (Phase::Playing { .. }, Packet::ClientReady(ready)) => return Ok(Some(FromClient::Ready(ready))),
            (Phase::Playing { .. }, Packet::ClientMovement(movement)) => {
                return Ok(Some(FromClient::Movement(movement)));
            }
            (Phase::Playing { .. }, Packet::ChatMessage(chat)) => {
                return match chat.message {
                    Some(line) if !line.is_empty() => Ok(Some(FromClient::Chat(line))),
                    _ => Err(Goodbye::new("The chat message is empty")),
                };
            }
            (Phase::Playing { .. }, Packet::Pong(pong)) => {
                if !self.pings.accept(&pong, now) {
                    return Err(Goodbye { crash: true, ..Goodbye::new("A pong answers the wrong ping") });
                }
            }
            (_, packet) => return Err(Goodbye::new(format!("Did not expect {} at this point", packet.name()))),
        }
        Ok(None)
    }

    fn await_decision(&mut self, hello: Box<Hello>) -> Result<FromClient, Goodbye> {
        // Names end up in terminals and logs.
        if hello.name.trim().is_empty() || !hello.name.chars().all(|letter| (' '..='~').contains(&letter)) {
            return Err(Goodbye::new("A name must have 1 to 16 printable ASCII characters"));
        }
        self.phase = Phase::Deciding;
        Ok(FromClient::Hello(hello))
    }
}

fn hello_in(connect: Connect, dialect: &Dialect) -> Result<Hello, Goodbye> {
    let Connect { uuid, username: name, identity_token, referral_data, referral_source, .. } = connect;
    let has_source = referral_source.as_ref().is_some_and(|source| !source.host.is_empty());
    if dialect.referral_needs_source && referral_data.is_some() && !has_source {
        return Err(Goodbye::new("Referral data must come with the server that it is from"));
    }
    Ok(Hello { dialect: *dialect, uuid, name, identity_token, referral_data, referral_source })
}
