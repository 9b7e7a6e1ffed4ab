//! Login methods, old TLS, and handshakes that a MySQL server counts against its client.

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use wayhold_needs::needs;
use wayhold_testbed::services::{Engine, PASSWORD, Server, USER};

use super::*;

#[needs(mariadb)]
#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn refused_logins_to_a_server_without_tls_abort_no_more_handshakes() {
    let server = Server::start_mariadb_with(&["--performance-schema=ON", "--skip-name-resolve=OFF"]);
    let url = server.new_database().url();
    // The server counts aborted handshakes only for other addresses than 127.0.0.1.
    let relay = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let relayed = url.replace(&format!(":{}/", server.port()), &format!(":{}/", relay.local_addr().unwrap().port()));
    tokio::spawn(relay_from_another_address(relay, server.port()));
    let storage = open(&relayed).await;
    storage.save(P, with_gems(5)).await.unwrap();

    server
        .sql(&format!("SET GLOBAL max_connect_errors = 5; ALTER USER {USER} IDENTIFIED BY 'other'; KILL USER {USER}"));
    for _ in 0..20 {
        let error = storage.load(P).await.unwrap_err().to_string();
        assert!(error.contains("Access denied"), "{error}");
    }
    server.sql(&format!("ALTER USER {USER} IDENTIFIED BY '{PASSWORD}'"));
    assert_eq!(stored_gems(&storage, P).await, Some(5));
    assert_eq!(server.sql("SELECT ip FROM performance_schema.host_cache"), "127.0.0.2");
}

async fn relay_from_another_address(relay: TcpListener, port: u16) {
    while let Ok((mut client, _)) = relay.accept().await {
        let socket = tokio::net::TcpSocket::new_v4().unwrap();
        socket.bind("127.0.0.2:0".parse().unwrap()).unwrap();
        let mut server = socket.connect(([127, 0, 0, 1], port).into()).await.unwrap();
        tokio::spawn(async move { tokio::io::copy_bidirectional(&mut client, &mut server).await });
    }
}

#[needs(mariadb)]
#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn mariadb_logs_in_with_ed25519_and_a_method_that_will_not_do_is_not_tried_again_and_again() {
    let server = Server::start_mariadb_with(&["--plugin-load-add=auth_ed25519", "--secure-auth=OFF"]);
    let url = server.new_database().url() + "?sslmode=disable";
    let change_to = |method: &str| {
        server.sql(&format!("ALTER USER {USER} IDENTIFIED VIA {method} USING PASSWORD('{PASSWORD}'); KILL USER {USER}"))
    };
    change_to("ed25519");
    let storage = open(&url).await;
    storage.save(P, with_gems(5)).await.unwrap();
    assert!(refusal(&url.replace(PASSWORD, "wrong")).await.contains("Access denied"));

    change_to("mysql_old_password");
    let connections = || server.sql("SELECT CONNECTION_ID()").parse::<u64>().unwrap();
    let before = connections();
    for _ in 0..20 {
        let error = storage.load(P).await.unwrap_err().to_string();
        assert!(error.contains("logs in with mysql_old_password"), "{error}");
    }
    assert!(connections() - before < 5);
}

/// The MariaDB of these tests is too old for `parsec`, and the others need the machine's own accounts.
#[tokio::test]
async fn every_other_mysql_method_is_answered_or_refused_by_name() {
    for (method, password, expected) in [
        ("parsec", PASSWORD, "an answer of 96 bytes"),
        ("parsec", "", "parsec needs one"),
        ("mysql_clear_password", PASSWORD, "mysql_clear_password, which needs TLS"),
        ("dialog", PASSWORD, "logs in with dialog"),
        ("sha256_password", PASSWORD, "logs in with sha256_password"),
    ] {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("mysql://me:{password}@{}/game?sslmode=disable", listener.local_addr().unwrap());
        tokio::spawn(async move { ask_for(method, listener.accept().await?.0).await });
        let refusal = refusal(&url).await;
        assert!(refusal.contains(expected), "{method}: {refusal}");
    }
}

/// A server's side of a login, as far as the client's answer for `method`. It refuses that, and tells its length.
async fn ask_for(method: &str, mut client: TcpStream) -> std::io::Result<()> {
    let mut exchange = async |number: u8, parts: &[&[u8]]| {
        let packet = parts.concat();
        client.write_all(&[&[packet.len() as u8, 0, 0, number], &packet[..]].concat()).await?;
        let mut answer = vec![0; client.read_u32_le().await? as usize & 0xff_ffff];
        client.read_exact(&mut answer).await
    };
    // The version, the session's number and a nonce; protocol 4.1 with plugins; the rest of the nonce.
    let capabilities = b"\x01\x82\x21\x02\0\x08\0\x15";
    exchange(
        0,
        &[b"\x0a8.0.0\0\x01\0\0\0nonce-01\0", capabilities, &[0; 10], b"nonce-part-2\0mysql_native_password\0"],
    )
    .await?;
    exchange(2, &[b"\xfe", method.as_bytes(), b"\0", &[7; 32]]).await?;
    let length = exchange(4, &[b"\x01P\0", &[9; 18]]).await?;
    exchange(6, &[b"\xff\x15\x04#28000", format!("an answer of {length} bytes").as_bytes()]).await.map(drop)
}

#[needs(postgres)]
#[tokio::test]
async fn each_postgres_method_works_or_is_refused_by_name() {
    let server = Server::start(Engine::Postgres);
    let methods = ["password", "md5", "scram-sha-256", "gss"];
    let databases = methods.map(|_| server.new_database());
    let mut rules = "local all all trust\n".to_owned();
    for (database, method) in databases.iter().zip(methods) {
        rules += &format!("host {} all 127.0.0.1/32 {method}\n", database.name);
    }
    std::fs::write(server.folder().join("data/pg_hba.conf"), rules).unwrap();
    server.restart();

    open(&databases[0].url()).await;
    open(&databases[1].url()).await;
    server.sql(&format!("ALTER USER {USER} PASSWORD '{PASSWORD}'"));
    open(&databases[2].url()).await;
    assert!(refusal(&databases[3].url()).await.contains("logs in with gss"));
}

on_both_engines!(a_server_with_too_old_a_tls_gets_advice);

async fn a_server_with_too_old_a_tls_gets_advice(engine: Engine) {
    let server = Server::start_with_old_tls(engine);
    let url = server.new_database().url();
    let refusal = refusal(&url).await;
    assert!(refusal.contains("needs TLS 1.2 or 1.3") && refusal.contains("sslmode=disable"), "{refusal}");
    open(&format!("{url}?sslmode=disable")).await;
}
