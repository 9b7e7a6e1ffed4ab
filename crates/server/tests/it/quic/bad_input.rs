//! A client that misbehaves is dropped with a reason, is saved, and bothers nobody else.

use std::time::Duration;

use wayhold_server::quic::{Dialect, ListenOptions};

use super::raw::{B51_CRC, Raw, chat_frame, connect_frame, frame, movement_frame, zstd_frame};
use super::{Server, soon, teleport, until};

async fn playing(server: &Server) -> Raw {
    let mut client = Raw::connect(server.address()).await;
    client.log_in(0).await;
    client
}

#[tokio::test]
async fn the_independent_bots_deviations_are_served() {
    let server = Server::start().await;
    let mut bot = playing(&server).await;
    bot.write(&chat_frame("/tp 100.5 64 -200.25")).await;
    let id = bot.expect(&[109]).await[1];
    bot.write(
        &[movement_frame([100.5, 64.0, -200.25], Some(id)), movement_frame([101.0, 64.0, -200.0], None)].concat(),
    )
    .await;
    server.until_at(0, [101.0, 64.0, -200.0]).await;
}

#[tokio::test]
async fn whatever_a_player_sends_they_get_a_reason_and_are_saved() {
    let server = Server::start().await;
    let bystander = server.join(1, Dialect::B101).await;
    let header = |length: i32| [length, 211].map(i32::to_le_bytes).concat();
    let cases = [
        (header(1 << 30), "frame length: a size of 1073741824 is above the limit of 262144", 0),
        (header(-5), "frame length: -5 is negative", 0),
        (b"GET / HTTP/1.1\r\n\r\n".to_vec(), "Bad packet", 0),
        (frame(108, &[0xff; 20]), "the packet ends too early", 0),
        (frame(211, &[0]), "The chat message is empty", 0),
        (frame(4, &[0; 20]), "A pong answers the wrong ping", 0),
        (connect_frame(B51_CRC, 51, 0, "Again"), "Did not expect Connect", 0),
        (movement_frame([f64::NAN, 0.0, 0.0], None), "impossible position", 0),
        (frame(32, &[6, 0, 0, 0]).repeat(200_000), "Too many packets", 1),
    ];
    for (step, (bytes, reason, code)) in (0..).map(f64::from).zip(cases) {
        let mut client = playing(&server).await;
        client.write(&[movement_frame([step, 80.0, 0.0], None), bytes].concat()).await;
        let goodbye = client.goodbye().await;
        assert!(goodbye.0.contains(reason) && goodbye.1 == code, "{goodbye:?} is not {reason:?}");
        server.until_stored_at(0, [step, 80.0, 0.0]).await;
        teleport(&bystander, "/tp ~1 ~ ~").await;
    }
}

#[tokio::test]
async fn a_wrong_acknowledgement_is_refused_in_the_games_words_and_moves_nobody() {
    let server = Server::start().await;
    for (x, id, reason) in [(5.0, 9, "Incorrect teleportId"), (500.0, 0, "Invalid teleport")] {
        let mut client = playing(&server).await;
        client.write(&chat_frame("/tp 5 80 5")).await;
        client.expect(&[109]).await;
        client.write(&movement_frame([x, 80.0, 5.0], Some(id))).await;
        assert_eq!(client.goodbye().await, (reason.into(), 0));
        server.until_stored_at(0, [5.0, 80.0, 5.0]).await;
    }
}

#[tokio::test]
async fn a_login_that_goes_wrong_stores_nobody() {
    let server = Server::start().await;
    let mut bomb = Raw::connect(server.address()).await;
    bomb.say_hello(9).await;
    bomb.write(&frame(23, &zstd_frame(1 << 30, &[0]))).await;
    assert!(bomb.goodbye().await.0.ends_with("decompressed: a size of 1073741824 is above the limit of 1048576"));

    let mut escape = Raw::connect(server.address()).await;
    escape.write(&connect_frame(B51_CRC, 51, 9, "\x1b[2Jroot")).await;
    assert!(escape.goodbye().await.0.contains("printable"));

    let mut hasty = Raw::connect(server.address()).await;
    hasty.write(&chat_frame("/tp 0 0 0")).await;
    assert_eq!(hasty.close().await, ("The first packet must be Connect, not packet 211".into(), 0));
    assert_eq!(server.universe.player_storage().players().await.unwrap().len(), Dialect::ALL.len());
}

#[tokio::test]
async fn an_unknown_build_is_closed_with_the_known_ones() {
    let server = Server::start().await;
    for (crc, build, expected) in [(-1_356_075_132, 20, 5), (-1_710_988_393, 272, 6)] {
        let mut client = Raw::connect(server.address()).await;
        client.write(&connect_frame(crc, build, 0, "Wren")).await;
        let (reason, code) = client.close().await;
        assert!(code == expected && Dialect::ALL.iter().all(|known| reason.contains(known.name)), "{code} {reason}");
    }
}

#[tokio::test]
async fn a_client_that_stalls_at_any_step_of_the_login_is_dropped() {
    let mut options = ListenOptions::default();
    (options.limits.connect_timeout, options.limits.login_timeout) = (Duration::from_secs(2), Duration::from_secs(2));
    let server = Server::with(options).await;
    let mute = Raw::connect(server.address()).await;
    let mut halfway = Raw::connect(server.address()).await;
    halfway.write(&connect_frame(B51_CRC, 51, 0, "Wren")[..20]).await;
    let mut idle = Raw::connect(server.address()).await;
    idle.say_hello(0).await;

    assert_eq!(mute.close().await.0, "Timed out: no Connect within 2s");
    assert_eq!(halfway.close().await.0, "Timed out: no Connect within 2s");
    assert_eq!(idle.goodbye().await, ("Timed out: no finished login within 2s".into(), 4));
}

#[tokio::test]
async fn a_client_that_stops_reading_is_dropped_and_saved() {
    let dropped_after = async |lines: usize, max_stall: Duration| {
        let mut options = ListenOptions::default();
        options.max_stall = max_stall;
        let server = Server::with(options).await;
        let (mut deaf, bystander) = (playing(&server).await, server.join(1, Dialect::B101).await);
        deaf.write(&movement_frame([3.0, 80.0, 3.0], None)).await;
        server.until_at(0, [3.0, 80.0, 3.0]).await;
        let player = server.player(0);
        (0..lines).for_each(|_| player.send_message("a".repeat(1000)));
        teleport(&bystander, "/tp ~1 ~ ~").await;
        assert!(deaf.close().await.0.starts_with("Too slow"));
        until(async || server.universe.players().len() == 1).await;
        server.until_stored_at(0, [3.0, 80.0, 3.0]).await;
    };
    tokio::join!(dropped_after(2000, Duration::MAX), dropped_after(20, Duration::from_millis(100)));
}

#[tokio::test]
async fn a_huge_chat_line_gets_a_reply_and_no_reply_repeats_a_control_character() {
    let server = Server::start().await;
    let client = server.join(0, Dialect::LAUNCH).await;
    client.chat("a".repeat(100_000)).unwrap();
    assert!(soon(client.message()).await.unwrap().contains("too long"));
    client.chat("/tp \x1b[2J\u{9b}\x07").unwrap();
    assert!(!soon(client.message()).await.unwrap().contains(['\x1b', '\u{9b}', '\x07']));
}
