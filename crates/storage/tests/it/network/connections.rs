//! Logging in, and losing the server.

use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use wayhold_needs::needs;
use wayhold_storage::{InboxEntry, Options, StorageError};
use wayhold_testbed::services::{Engine, PASSWORD, Server, USER};

use super::*;

on_both_engines!(
    a_jdbc_string_works_as_pasted,
    a_unix_socket_can_stand_for_the_host,
    a_refused_login_names_the_cause_and_not_the_password,
    play_goes_on_through_a_crash_a_restart_and_a_freeze,
    odd_server_settings_change_nothing,
);

async fn a_jdbc_string_works_as_pasted(engine: Engine) {
    let (server, password) = (Server::shared(engine), "p@ss/w?rd+#1%");
    let (database, port) = (server.new_database(), server.port());
    let name = &database.name;
    let (account, scheme, usual) = match engine {
        Engine::Postgres => (
            format!("CREATE USER {name} PASSWORD '{password}'; CREATE SCHEMA game AUTHORIZATION {name}"),
            "postgresql",
            "currentSchema=game&ApplicationName=lobby&reWriteBatchedInserts=true&connectTimeout=30",
        ),
        Engine::MySql => (
            format!("CREATE USER {name} IDENTIFIED BY '{password}'; GRANT ALL ON {name}.* TO {name}"),
            "mysql",
            "useSSL=false&autoReconnect=true&characterEncoding=UTF-8&serverTimezone=UTC&allowPublicKeyRetrieval=true",
        ),
    };
    database.sql(&account);
    let storage =
        open(&format!("jdbc:{scheme}://127.0.0.1:{port}/{name}?user={name}&password={password}&{usual}")).await;
    storage.save(P, with_gems(5)).await.unwrap();

    let same = open(&format!("{scheme}://{name}:{password}@127.0.0.1:{port}/{name}?{usual}")).await;
    assert_eq!(stored_gems(&same, P).await, Some(5));
}

async fn a_unix_socket_can_stand_for_the_host(engine: Engine) {
    let server = Server::shared(engine);
    let (url, folder) = (server.new_database().url(), server.folder().display());
    let socket = match engine {
        Engine::Postgres => format!("socket={folder}&port={}", server.port()),
        Engine::MySql => format!("socket={folder}/socket"),
    };
    open(&format!("{url}?{socket}")).await.save(P, with_gems(5)).await.unwrap();
    assert_eq!(stored_gems(&open(&url).await, P).await, Some(5));
}

async fn a_refused_login_names_the_cause_and_not_the_password(engine: Engine) {
    let database = Server::shared(engine).new_database();
    let wrong_password = refusal(&database.url().replace(PASSWORD, "wrong-secret")).await;
    assert!(wrong_password.contains("password") && wrong_password.contains(USER), "{wrong_password}");
    let no_database = refusal(&database.url().replace(&database.name, "elsewhere")).await;
    assert!(no_database.contains("elsewhere") && no_database.contains("127.0.0.1"), "{no_database}");
    assert!(!(wrong_password + &no_database).contains("secret"));
}

async fn play_goes_on_through_a_crash_a_restart_and_a_freeze(engine: Engine) {
    let server = Server::start(engine);
    let url = server.new_database().url();
    let options = Options { timeout: Duration::from_secs(2), ..Options::default() };
    let storage = Storage::open(&url.parse().unwrap(), options).await.unwrap();
    let runs = [storage.start_run("a").await.unwrap()];
    storage.save(P, with_gems(5)).await.unwrap();
    play_through(&runs, || server.restart(), async || open(&url).await).await;

    until(|| runs[0].holds_lease()).await;
    let session = playing(&runs[0], Q, 1).await;
    let faults: [[fn(&Server); 2]; 2] = [[Server::stop, Server::restart], [Server::pause, Server::resume]];
    for (count, [begin, end]) in (2..).zip(faults) {
        begin(&server);
        let saving = session.save(with_gems(count));
        assert!(matches!(storage.load(P).await, Err(StorageError::Unavailable(_))));
        assert!(saving.first_attempt().await.unwrap_err().is_transient());
        end(&server);
        saving.await.unwrap();
    }
    assert_eq!(past_gems(&open(&url).await, Q).await, [1, 2, 3]);
    assert_eq!(stored_gems(&storage, P).await, Some(5));
}

async fn odd_server_settings_change_nothing(engine: Engine) {
    let settings: &[_] = match engine {
        Engine::Postgres => &["--synchronous-commit=off", "--wal-writer-delay=10s", "--timezone=Asia/Kathmandu"],
        Engine::MySql => &[
            "--autocommit=0",
            "--sql-mode=ANSI,NO_BACKSLASH_ESCAPES",
            "--default-time-zone=+05:45",
            "--character-set-server=gbk",
            "--default-storage-engine=MyISAM",
        ],
    };
    let server = Server::start_with(engine, settings);
    let url = server.new_database().url();
    let (storage, sly) = (open(&url).await, "縗\\'); DROP TABLE wayhold_heads; -- $1 {now} \"\\");
    storage.save(P, with_gems(5)).await.unwrap();
    storage.submit(P, &InboxEntry::new(sly, sly)).await.unwrap();
    storage.swap_record(sly, None, sly).await.unwrap();
    server.restart();

    assert_eq!(stored_gems(&storage, P).await, Some(5));
    assert!(storage.change_status(P, sly).await.unwrap().is_some());
    assert_eq!(storage.record(sly).await.unwrap().unwrap().value, sly);
}

/// MySQL leaves a transaction open after an error, with its locks, until the client rolls it back.
#[needs(mariadb)]
#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn a_server_that_freezes_inside_a_transaction_does_not_keep_its_rows() {
    let server = Server::shared(Engine::MySql);
    let (database, relay) = (server.new_database(), TcpListener::bind("127.0.0.1:0").await.unwrap());
    let url = database.url();
    let relayed = url.replace(&format!(":{}/", server.port()), &format!(":{}/", relay.local_addr().unwrap().port()));
    let (frozen, mut freezes) = tokio::sync::mpsc::unbounded_channel();
    tokio::spawn(async move {
        while let Ok((client, _)) = relay.accept().await {
            tokio::spawn(relay_until_rollback(client, server.port(), frozen.clone()));
        }
    });
    let a = open(&format!("{relayed}?useSSL=false")).await.start_run("a").await.unwrap();
    let (stale, other) = (playing(&a, P, 5).await, open(&url).await);
    database.sql("DELETE FROM wayhold_runs");
    let session = playing(&other.start_run("b").await.unwrap(), P, 9).await;

    let _refused = stale.save(with_gems(6));
    freezes.recv().await;
    timeout(Duration::from_secs(30), session.save(with_gems(10))).await.unwrap().unwrap();
}

async fn relay_until_rollback(mut client: TcpStream, port: u16, frozen: tokio::sync::mpsc::UnboundedSender<()>) {
    let mut server = TcpStream::connect(("127.0.0.1", port)).await.unwrap();
    let ((mut from_client, mut to_client), (mut from_server, mut to_server)) = (client.split(), server.split());
    let forward = async {
        let mut buffer = vec![0; 1 << 16];
        while let Ok(length @ 1..) = from_client.read(&mut buffer).await {
            if buffer[..length].windows(8).any(|word| word == b"ROLLBACK") {
                frozen.send(()).unwrap();
                std::future::pending::<()>().await;
            }
            let _ = to_server.write_all(&buffer[..length]).await;
        }
    };
    let _ = tokio::join!(forward, tokio::io::copy(&mut from_server, &mut to_client));
}
