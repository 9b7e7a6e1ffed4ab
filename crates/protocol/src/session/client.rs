//! The client's end of one connection.

use bytes::BytesMut;
use uuid::Uuid;

use super::goodbye::Goodbye;
use super::hello::{Hello, Referral};
use crate::packets::{
    ClientDisconnect, ClientMovement, ClientReady, ClientTeleport, ComponentUpdate, Connect, Direction, Disconnect,
    EntityUpdates, InsecurePlayerOptions, ModelTransform, PlayerOptions, Pong, PongType, Position, RequestAssets,
    SetupFinalize,
};
use crate::{Error, Frame, Identity, Packet, SizeLimits};

/// Who acknowledges a teleport.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Acknowledge {
    /// The session, as soon as it arrives.
    #[default]
    AtOnce,
    /// The caller, with [`ClientSession::acknowledge`], or nobody.
    ByHand,
}

/// Where a client believes that it is.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct ClientPlace {
    /// The world. The protocol never tells its name.
    pub world: Uuid,
    /// The player's entity in that world.
    pub entity_id: i32,
    /// The player's feet.
    pub position: Position,
    /// Which way the body faces.
    pub body: Direction,
    /// Which way the head faces.
    pub look: Direction,
}

impl ClientPlace {
    fn apply(&mut self, transform: ModelTransform) {
        self.position = transform.position.unwrap_or(self.position);
        self.body = transform.body_orientation.unwrap_or(self.body);
        self.look = transform.look_orientation.unwrap_or(self.look);
    }
}

/// What a server did that a player would notice.
#[derive(Debug, Clone, PartialEq)]
pub enum FromServer {
    /// The player now stands in a world, after logging in or after a change of world.
    Entered(ClientPlace),
    /// The player was moved within the world.
    Teleported(ClientTeleport),
    /// Text for the player.
    Message(String),
    /// The player should go to another server.
    Referred(Referral),
}

/// The client's end of one connection: it logs in, answers pings, follows changes of world and knows where it is.
///
/// Give what arrives to [`handle_input`](Self::handle_input) until it returns `None`, and send what gathers in
/// [`output`](Self::output).
#[derive(Debug)]
pub struct ClientSession {
    hello: Hello,
    acknowledge: Acknowledge,
    output: BytesMut,
    /// Whether it has answered `WorldSettings`, which it does once.
    set_up: bool,
    place: ClientPlace,
    in_world: bool,
}

impl ClientSession {
    /// Starts a login. Fails if the name, token or referral data does not fit into its field.
    pub fn new(hello: Hello, acknowledge: Acknowledge) -> Result<Self, Error> {
        let Hello { dialect, uuid, name: username, identity_token, referral_data, referral_source } = hello.clone();
        let mut connect = Connect {
            client_version: "wayhold".into(),
            uuid,
            username,
            language: Some("en-US".into()),
            identity_token,
            referral_data,
            referral_source,
            ..Connect::default()
        };
        match dialect.identity {
            Identity::Hash(hash) => connect.protocol_hash = hash.into(),
            Identity::Crc { crc, build } => {
                connect.protocol_crc = crc;
                connect.protocol_build_number = build;
            }
        }
        let output = BytesMut::new();
        let mut session =
            Self { hello, acknowledge, output, set_up: false, place: ClientPlace::default(), in_world: false };
        session.send(connect)?;
        Ok(session)
    }

    /// What this client said about itself.
    pub fn hello(&self) -> &Hello {
        &self.hello
    }

    /// Where the player is, unless they are between worlds.
    pub fn place(&self) -> Option<ClientPlace> {
        self.in_world.then_some(self.place)
    }

    /// The bytes to send. Remove those that were sent.
    pub fn output(&mut self) -> &mut BytesMut {
        &mut self.output
    }

    /// Takes packets off `input` until one is news for the player, or no whole one is left.
    ///
    /// A [`Goodbye`] is the server's reason for ending the connection, or ours for not going on.
    pub fn handle_input(&mut self, input: &mut BytesMut) -> Result<Option<FromServer>, Goodbye> {
        while let Some(frame) = Frame::split_from(input, SizeLimits::FROM_SERVER.frame)? {
            if let Some(event) = self.handle_packet(frame.decode(&self.hello.dialect, SizeLimits::FROM_SERVER)?)? {
                return Ok(Some(event));
            }
        }
        Ok(None)
    }

    /// Queues any packet. Movement also changes [`place`](Self::place), unless it acknowledges a teleport.
    pub fn send(&mut self, packet: impl Into<Packet>) -> Result<(), Error> {
        let packet = packet.into();
        if let Packet::ClientMovement(movement @ ClientMovement { teleport_ack: None, .. }) = &packet {
            let ClientMovement { absolute_position: position, body_orientation, look_orientation, .. } = *movement;
            self.place.apply(ModelTransform { position, body_orientation, look_orientation });
        }
        packet.encode(&self.hello.dialect, &mut self.output)
    }

    /// Confirms a teleport. Servers want them confirmed in the order in which they came.
    pub fn acknowledge(&mut self, teleport: &ClientTeleport) {
        let destination = teleport.model_transform.and_then(|transform| transform.position);
        self.send_fixed(ClientMovement {
            absolute_position: destination.or(Some(self.place.position)),
            teleport_ack: Some(teleport.teleport_id),
            ..ClientMovement::default()
        });
    }

    /// Queues the goodbye.
    pub fn leave(&mut self) {
        if self.hello.dialect.separate_goodbyes {
            self.send_fixed(ClientDisconnect::default());
        } else {
            self.send_fixed(Disconnect::default());
        }
    }

    fn send_fixed(&mut self, packet: impl Into<Packet>) {
        self.send(packet).expect("the packet has no text or list that could be too long");
    }

    fn handle_packet(&mut self, packet: Packet) -> Result<Option<FromServer>, Goodbye> {
        match packet {
            Packet::Disconnect(goodbye) => return Err(Goodbye::new(goodbye.reason.unwrap_or_default())),
            Packet::ServerDisconnect(goodbye) => {
                return Err(Goodbye::new(goodbye.reason.unwrap_or_default().to_string()));
            }
            Packet::ConnectAccept(accept) if accept.password_challenge.is_some() => {
                return Err(Goodbye::new("The server wants a password, which this client cannot give"));
            }
            Packet::RequestInsecurePlayerOptions(_) => {
                let Hello { uuid, name, .. } = &self.hello;
                self.send(InsecurePlayerOptions { uuid: *uuid, username: name.clone(), skin: None })?;
            }
            Packet::WorldSettings(_) if !self.set_up => {
                self.set_up = true;
                self.send(RequestAssets { assets: Some(Vec::new()) })?;
                if self.hello.dialect.player_in_connect {
                    self.send(PlayerOptions::default())?;
                } else {
                    self.send(SetupFinalize {})?;
                }
            }
            Packet::Ping(ping) => {
                for &kind in PongType::ALL {
                    self.send(Pong { id: ping.id, time: ping.time, kind, packet_queue_size: 0 })?;
                }
            }
            Packet::JoinWorld(join) => {
                self.place.world = join.world_uuid;
                self.in_world = false;
                self.send(ClientReady { ready_for_chunks: true, ready_for_gameplay: false })?;
            }
            Packet::SetClientId(id) => self.place.entity_id = id.client_id,
            // A server says where the player stands in a new world by updating their own entity.
            Packet::EntityUpdates(updates) if !self.in_world => {
                let Some(transform) = transform_of(self.place.entity_id, updates) else { return Ok(None) };
                self.place.apply(transform);
                self.in_world = true;
                self.send(ClientReady { ready_for_chunks: true, ready_for_gameplay: true })?;
                return Ok(Some(FromServer::Entered(self.place)));
            }
            Packet::ClientTeleport(teleport) => {
                let teleport = teleport.resolved(self.place.position, self.place.body, self.place.look);
                self.place.apply(teleport.model_transform.unwrap_or_default());
                if self.acknowledge == Acknowledge::AtOnce {
                    self.acknowledge(&teleport);
                }
                return Ok(Some(FromServer::Teleported(teleport)));
            }
            Packet::ServerMessage(said) => return Ok(said.message.map(|text| FromServer::Message(text.to_string()))),
            Packet::ClientReferral(referral) => {
                return Ok(referral.host_to.map(|to| FromServer::Referred(Referral { to, data: referral.data })));
            }
            _ => {}
        }
        Ok(None)
    }
}

fn transform_of(entity_id: i32, updates: EntityUpdates) -> Option<ModelTransform> {
    let own = updates.updates?.into_iter().find(|entity| entity.network_id == entity_id)?;
    let ComponentUpdate::Transform(transform) = own.updates?.pop()?;
    Some(transform)
}
