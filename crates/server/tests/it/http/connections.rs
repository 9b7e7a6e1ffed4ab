//! Clients that stall. The command line's tests have a server that is full of them.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::routing::{get, post};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::sync::Notify;
use tokio::time::{self, timeout};
use wayhold_server::http::{Audience, Certificate, HttpServer, Listening, Tokens};

async fn listen(server: HttpServer) -> Listening {
    server.listen("127.0.0.1:0".parse().ok()).await.unwrap()
}

async fn sent(http: &Listening, text: &str) -> TcpStream {
    let mut stream = TcpStream::connect(http.address()).await.unwrap();
    stream.write_all(text.as_bytes()).await.unwrap();
    stream
}

fn with_token(http: &Listening, line: &str, body_length: usize) -> String {
    let token = http.tokens().plugin.expose();
    format!("{line} HTTP/1.1\r\nauthorization: Bearer {token}\r\ncontent-length: {body_length}\r\n\r\n")
}

/// What the server sends next, which is nothing if it closes the connection.
async fn heard(stream: &mut TcpStream) -> String {
    let mut bytes = [0; 4096];
    let read = timeout(Duration::from_secs(5), stream.read(&mut bytes)).await.expect("no answer, and still open");
    String::from_utf8_lossy(&bytes[..read.unwrap_or(0)]).into_owned()
}

/// Moves the clock, once the server has read what was sent before.
async fn let_pass(http: &Listening, seconds: u64) {
    heard(&mut sent(http, "GET / HTTP/1.1\r\n\r\n").await).await;
    time::pause();
    time::advance(Duration::from_secs(seconds)).await;
    time::resume();
}

#[tokio::test]
async fn a_client_without_a_token_has_ten_seconds() {
    let plain = listen(HttpServer::new(Tokens::random())).await;
    let tls = listen(HttpServer::new(Tokens::random()).with_certificate(Certificate::self_signed().unwrap())).await;
    let mut refused = sent(&plain, "GET /api/status HTTP/1.1\r\nauthorization: Bearer wrong\r\n\r\n").await;
    assert!(heard(&mut refused).await.starts_with("HTTP/1.1 401"));
    let stalled = [refused, sent(&plain, "").await, sent(&plain, "GET / HTT").await, sent(&tls, "\x16").await];

    let_pass(&tls, 0).await;
    let_pass(&plain, 11).await;
    for mut stream in stalled {
        assert_eq!(heard(&mut stream).await, "");
    }
}

#[tokio::test]
async fn a_token_keeps_a_long_request_for_good_and_an_idle_connection_for_five_minutes() {
    let news = Arc::new(Notify::new());
    let awaited = news.clone();
    let routes = Router::new()
        .route("/news", get(move || async move { awaited.notified().await }))
        .route("/echo", post(async |body: String| body));
    let http = listen(HttpServer::new(Tokens::random()).mount(Audience::Plugins, routes)).await;
    let echo = with_token(&http, "POST /echo", 4);
    let mut waiting = sent(&http, &with_token(&http, "GET /news", 0)).await;
    let mut unfinished = sent(&http, &format!("{echo}pi")).await;
    let mut idle = sent(&http, &format!("{echo}ping")).await;
    assert!(heard(&mut idle).await.ends_with("ping"));

    let_pass(&http, 240).await;
    assert!(heard(&mut unfinished).await.starts_with("HTTP/1.1 400"));
    idle.write_all(format!("{echo}pong").as_bytes()).await.unwrap();
    assert!(heard(&mut idle).await.ends_with("pong"));

    let_pass(&http, 3600).await;
    assert_eq!(heard(&mut idle).await, "");
    news.notify_one();
    assert!(heard(&mut waiting).await.starts_with("HTTP/1.1 200"));
}
