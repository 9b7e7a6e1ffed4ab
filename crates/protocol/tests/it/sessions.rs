//! The two state machines, on a clock that the test moves.

use std::time::{Duration, Instant, SystemTime};

use bytes::BytesMut;
use uuid::Uuid;
use wayhold_protocol::packets::*;
use wayhold_protocol::*;

use crate::encode;

struct Pair {
    dialect: Dialect,
    now: Instant,
    server: ServerSession,
    client: ClientSession,
    /// The name of each packet that the client has received.
    received: Vec<&'static str>,
}

impl Pair {
    fn new(hello: Hello) -> Self {
        let now = Instant::now();
        let server = ServerSession::new(SessionLimits::default(), now, SystemTime::now());
        let dialect = hello.dialect;
        let client = ClientSession::new(hello, Acknowledge::AtOnce).unwrap();
        Self { dialect, now, server, client, received: Vec::new() }
    }

    fn playing(dialect: Dialect) -> Self {
        let mut pair = Self::new(hello(dialect));
        assert_eq!(pair.exchange(), Ok(vec![FromClient::Hello(Box::new(hello(dialect)))]));
        pair.server.accept(ServerInfo::default()).unwrap();
        assert_eq!(pair.exchange(), Ok(vec![FromClient::SetUp]));
        pair
    }

    /// Passes bytes both ways until both ends are quiet.
    fn exchange(&mut self) -> Result<Vec<FromClient>, Goodbye> {
        let mut events = Vec::new();
        while !(self.client.output().is_empty() && self.server.output().is_empty()) {
            while let Some(event) = self.server.handle_input(self.client.output(), self.now)? {
                events.push(event);
            }
            let mut copy = self.server.output().clone();
            while let Some(frame) = Frame::split_from(&mut copy, usize::MAX)? {
                self.received.push(frame.decode(&self.dialect, SizeLimits::FROM_SERVER)?.name());
            }
            while self.client.handle_input(self.server.output())?.is_some() {}
        }
        Ok(events)
    }

    fn client_sends(&mut self, packet: impl Into<Packet>) -> Result<Vec<FromClient>, Goodbye> {
        self.client.send(packet).unwrap();
        self.exchange()
    }

    /// Lets time pass, with nothing sent, until the server gives up.
    fn wait_for_goodbye(&mut self) -> (u64, Goodbye) {
        let start = self.now;
        loop {
            self.now = self.server.poll_timeout();
            if let Err(goodbye) = self.server.handle_timeout(self.now) {
                return ((self.now - start).as_secs(), goodbye);
            }
        }
    }
}

fn hello(dialect: Dialect) -> Hello {
    Hello::new(dialect, Uuid::from_u128(7), "Wren")
}

fn ready(ready_for_gameplay: bool) -> FromClient {
    FromClient::Ready(ClientReady { ready_for_chunks: true, ready_for_gameplay })
}

#[test]
fn a_login_has_the_games_order_of_packets() {
    for dialect in Dialect::ALL {
        let mut pair = Pair::playing(dialect);
        let (world_uuid, position) = (Uuid::from_u128(9), Position::new(1.5, 80.0, -3.0));
        pair.server.send(JoinWorld { world_uuid, ..JoinWorld::default() }).unwrap();
        assert_eq!(pair.exchange(), Ok(vec![ready(false)]));
        assert_eq!(pair.client.place(), None);
        pair.server.send_entered(41, ModelTransform { position: Some(position), ..Default::default() }).unwrap();
        assert_eq!(pair.exchange(), Ok(vec![ready(true)]));

        assert_eq!(
            pair.client.place(),
            Some(ClientPlace { world: world_uuid, entity_id: 41, position, ..ClientPlace::default() })
        );
        let asks_who = if dialect.build() >= 100 { "RequestInsecurePlayerOptions " } else { "" };
        let rest = "ConnectAccept WorldSettings ServerInfo WorldLoadProgress WorldLoadFinished JoinWorld ViewRadius \
                    SetClientId SetUpdateRate EntityUpdates";
        assert_eq!(pair.received.join(" "), format!("{asks_who}{rest}"));
    }
}

#[test]
fn an_unknown_build_is_told_the_known_ones() {
    let refusal = |identity, like: Dialect| {
        let mut dialect = like;
        dialect.identity = identity;
        let mut pair = Pair::new(hello(dialect));
        let goodbye = pair.exchange().unwrap_err();
        assert!(Dialect::ALL.iter().all(|known| goodbye.reason.contains(known.name)), "{goodbye}");
        pair.server.say_goodbye(&goodbye);
        (goodbye.code, pair.exchange().is_err_and(|heard| heard.reason == goodbye.reason))
    };
    assert_eq!(refusal(Identity::Crc { crc: 1, build: 20 }, Dialect::B51), (CloseCode::ClientTooOld, false));
    assert_eq!(refusal(Identity::Crc { crc: 1, build: 272 }, Dialect::B101), (CloseCode::ServerTooOld, false));
    assert_eq!(refusal(Identity::Hash("0123abcd"), Dialect::LAUNCH), (CloseCode::Normal, true));
}

#[test]
fn a_name_that_is_empty_or_could_drive_a_terminal_is_refused() {
    for (dialect, name) in Dialect::ALL.into_iter().zip(["", "a\x1b[2J", "two\nlines", "  "]) {
        let goodbye = Pair::new(Hello { name: name.into(), ..hello(dialect) }).exchange().unwrap_err();
        assert_eq!(goodbye.reason, "A name must have 1 to 16 printable ASCII characters");
    }
}

#[test]
fn referral_data_needs_a_source_after_launch() {
    let accepted = |dialect| Pair::new(Hello { referral_data: Some(vec![1]), ..hello(dialect) }).exchange().is_ok();
    assert_eq!(Dialect::ALL.map(accepted), [true, false, false, false, false]);
}

#[test]
fn a_packet_in_the_wrong_phase_ends_the_connection() {
    let mut pair = Pair::new(hello(Dialect::B51));
    pair.exchange().unwrap();
    pair.server.accept(ServerInfo::default()).unwrap();
    assert_eq!(
        pair.client_sends(PlayerOptions::default()).unwrap_err().reason,
        "Did not expect PlayerOptions at this point"
    );

    let goodbye = Pair::playing(Dialect::B51).client_sends(JoinWorld::default()).unwrap_err();
    assert_eq!(goodbye.reason, "Did not expect JoinWorld at this point");
}

#[test]
fn an_unknown_play_packet_is_passed_over_but_an_empty_chat_line_is_not() {
    let mut pair = Pair::playing(Dialect::B51);
    assert_eq!(pair.client_sends(Packet::Other(Frame { id: 106, payload: vec![0].into() })), Ok(vec![]));
    assert!(pair.client_sends(ChatMessage { message: Some(String::new()) }).is_err());
}

#[test]
fn each_wait_has_its_deadline() {
    let (seconds, goodbye) = Pair::new(hello(Dialect::B51)).wait_for_goodbye();
    assert_eq!((seconds, goodbye.reason.as_str()), (10, "Timed out: no Connect within 10s"));

    let (seconds, goodbye) = Pair::playing(Dialect::B51).wait_for_goodbye();
    assert_eq!((seconds, goodbye.code), (60, CloseCode::Timeout));

    let mut stalling = Pair::new(hello(Dialect::LAUNCH));
    stalling.exchange().unwrap();
    stalling.server.accept(ServerInfo::default()).unwrap();
    for _ in 0..2 {
        stalling.now += Duration::from_secs(50);
        stalling.server.handle_input(&mut encode(ViewRadius { value: 6 }, &Dialect::LAUNCH), stalling.now).unwrap();
    }
    assert_eq!(stalling.wait_for_goodbye(), (20, Goodbye::new("Timed out: no finished login within 120s")));
}

#[test]
fn answering_pings_keeps_a_client_connected_and_a_wrong_answer_does_not() {
    let mut pair = Pair::playing(Dialect::B101);
    for _ in 0..50 {
        for _ in 0..3 {
            pair.now = pair.server.poll_timeout();
            pair.server.handle_timeout(pair.now).unwrap();
        }
        pair.exchange().unwrap();
    }
    assert_eq!(pair.received.iter().filter(|name| **name == "Ping").count(), 150);
    assert!(pair.client_sends(Pong::default()).unwrap_err().crash);
}

#[test]
fn the_games_packet_rate_is_allowed_and_a_flood_is_not() {
    let mut pair = Pair::playing(Dialect::B51);
    let mut burst = |count: usize, after: Duration| {
        pair.now += after;
        let packets = encode(ViewRadius { value: 6 }, &Dialect::B51).repeat(count);
        pair.server.handle_input(&mut BytesMut::from(&packets[..]), pair.now)
    };
    for _ in 0..20 {
        assert_eq!(burst(500, Duration::from_millis(250)), Ok(None));
    }
    assert_eq!(burst(2001, Duration::from_secs(30)).unwrap_err().code, CloseCode::RateLimited);
}

#[test]
fn goodbyes_are_understood_in_both_directions() {
    for dialect in Dialect::ALL {
        let mut pair = Pair::playing(dialect);
        pair.client.leave();
        assert_eq!(pair.exchange(), Ok(vec![FromClient::Left]));

        let mut pair = Pair::playing(dialect);
        pair.server.say_goodbye(&Goodbye::new("Back soon"));
        assert_eq!(pair.exchange(), Err(Goodbye::new("Back soon")));
    }
}
