//! Who gets in.

use std::net::UdpSocket;
use std::time::Duration;

use async_trait::async_trait;
use wayhold::Universe;
use wayhold_server::quic::{
    Access, Attempt, Authenticator, Client, ClientError, Dialect, Hello, ListenError, ListenOptions, Listener,
};
use wayhold_testbed::sample;

use super::raw::{B51_CRC, Certificate, Raw, connect_frame};
use super::{ANY_PORT, Server, hello, soon, until};

struct Token(&'static str);

#[async_trait]
impl Authenticator for Token {
    async fn authenticate(&self, attempt: &Attempt) -> Result<(), String> {
        assert!(attempt.address.ip().is_loopback() && !attempt.certificate.is_empty());
        if attempt.hello.identity_token.as_deref() == Some(self.0) { Ok(()) } else { Err("Wrong token".into()) }
    }
}

#[tokio::test]
async fn an_address_that_others_can_reach_is_refused_before_it_is_bound() {
    for address in ["0.0.0.0:0", "[::]:0"] {
        let refusal = Listener::bind(address.parse().unwrap(), ListenOptions::default()).unwrap_err();
        assert!(matches!(refusal, ListenError::NotLoopback(_)), "{refusal}");
    }
}

#[tokio::test]
async fn a_folder_with_a_password_is_served_only_with_an_authenticator() {
    let folder = sample::server(0);
    std::fs::write(folder.path().join("config.json"), r#"{"Password": "swordfish"}"#).unwrap();
    let universe = Universe::builder().folder(folder.path()).open().await.unwrap();
    let serve = |access: Access| Listener::bind(ANY_PORT, access).unwrap().serve(&universe);
    assert!(matches!(serve(Access::Loopback), Err(ListenError::PasswordNotChecked)));
    assert!(matches!(serve(Access::TrustAnyUuid), Err(ListenError::PasswordNotChecked)));
    assert!(serve(Access::authenticated(Token("open"))).is_ok());
}

#[tokio::test]
async fn a_login_that_the_authenticator_refuses_does_not_push_the_real_player_out() {
    let server = Server::with(Access::authenticated(Token("open"))).await;
    for dialect in Dialect::ALL {
        let with = |token: &str| Hello { identity_token: Some(token.into()), ..hello(0, dialect) };
        let real = soon(Client::connect(server.address(), with("open"))).await.unwrap();
        let Err(ClientError::Disconnected(ended)) = soon(Client::connect(server.address(), with("shut"))).await else {
            panic!("the wrong token was let in");
        };
        assert_eq!((ended.reason.as_str(), ended.code), ("Wrong token", Some(2)));
        assert!(real.is_connected());
    }
}

#[tokio::test]
async fn any_certificate_will_do_but_there_must_be_one() {
    let server = Server::start().await;
    let mut odd = Raw::connect_with(server.address(), Certificate::Unreadable).await;
    odd.log_in(0).await;

    let none = Raw::connect_with(server.address(), Certificate::None).await;
    assert!(matches!(soon(none.connection.closed()).await, quinn::ConnectionError::ConnectionClosed(_)));
}

#[tokio::test]
async fn with_an_authenticator_a_client_must_prove_that_the_certificate_is_its_own() {
    let server = Server::with(Access::authenticated(Token("open"))).await;
    let borrowed = Raw::connect_with(server.address(), Certificate::SomebodyElses).await;
    assert!(matches!(soon(borrowed.connection.closed()).await, quinn::ConnectionError::ConnectionClosed(_)));
}

#[tokio::test]
async fn a_full_server_says_so_and_has_room_again_when_somebody_leaves() {
    let mut options = ListenOptions::default();
    options.max_connections = 2;
    let server = Server::with(options).await;
    let (first, _second) = (server.join(0, Dialect::B51).await, server.join(1, Dialect::B51).await);
    let third = async || Client::connect(server.address(), hello(2, Dialect::LAUNCH)).await;
    assert_eq!(
        soon(third()).await.unwrap_err().to_string(),
        "disconnected: The server is full: it takes 2 connections"
    );
    first.leave().await;
    until(async || third().await.is_ok()).await;
}

#[tokio::test]
async fn one_address_has_only_so_many_connections_logged_in_or_not() {
    let mut options = ListenOptions::default();
    (options.max_connections_per_address, options.limit_local_addresses) = (2, true);
    options.limits.connect_timeout = Duration::MAX;
    let server = Server::with(options).await;
    let (playing, mute) = (server.join(0, Dialect::B51).await, Raw::connect(server.address()).await);
    let third = async || Client::connect(server.address(), hello(2, Dialect::B101)).await;
    assert_eq!(
        soon(third()).await.unwrap_err().to_string(),
        "disconnected: Too many connections from one address: the limit is 2"
    );
    mute.connection.close(0_u8.into(), b"");
    until(async || third().await.is_ok()).await;
    assert!(playing.is_connected());
}

#[tokio::test]
async fn an_authenticator_is_told_the_address_that_the_handshake_proved() {
    struct RefusesWithTheAddress;

    #[async_trait]
    impl Authenticator for RefusesWithTheAddress {
        async fn authenticate(&self, attempt: &Attempt) -> Result<(), String> {
            Err(attempt.address.to_string())
        }
    }

    let server = Server::with(Access::authenticated(RefusesWithTheAddress)).await;
    let mut client = Raw::connect(server.address()).await;
    let proven = client.endpoint.local_addr().unwrap();
    until(async || client.connection.stats().frame_rx.handshake_done > 0).await;
    client.endpoint.rebind(UdpSocket::bind(ANY_PORT).unwrap()).unwrap();
    client.write(&connect_frame(B51_CRC, 51, 0, "Wren")).await;
    assert_eq!(client.goodbye().await.0, proven.to_string());
}

#[tokio::test]
async fn a_damaged_player_is_refused_with_a_reason_that_names_no_path() {
    let folder = sample::server(2);
    let file = folder.path().join(format!("universe/players/{}.json", sample::uuid(0)));
    std::fs::write(&file, "{\"Components\": {").unwrap();
    let server = Server::on(folder, ListenOptions::default()).await;
    let refusal = soon(Client::connect(server.address(), hello(0, Dialect::B101))).await.unwrap_err().to_string();
    assert!(refusal.contains("damaged") && !refusal.contains(".json"), "{refusal}");
    assert_eq!(std::fs::read_to_string(file).unwrap(), "{\"Components\": {");
    server.join(1, Dialect::B101).await;
}

#[tokio::test]
async fn a_banned_player_is_told_why_and_joins_once_the_ban_is_lifted() {
    let server = Server::start().await;
    let bans = server.folder.path().join("bans.json");
    std::fs::write(&bans, format!(r#"[{{"target": "{}", "reason": "Lava"}}]"#, wayhold_testbed::sample::uuid(0)))
        .unwrap();
    let refusal = soon(Client::connect(server.address(), hello(0, Dialect::B258))).await.unwrap_err().to_string();
    assert!(refusal.contains("You are banned: Lava"), "{refusal}");
    server.join(1, Dialect::B258).await;
    std::fs::write(&bans, "[]").unwrap();
    server.join(0, Dialect::B258).await;
}
