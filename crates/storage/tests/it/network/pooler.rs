//! PostgreSQL behind PgBouncer in transaction mode. The conformance checks run there too.

use wayhold_needs::needs;
use wayhold_testbed::services::{Engine, PgBouncer, Server, USER};

use super::*;

#[needs(postgres, pgbouncer)]
#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn a_shared_session_is_left_as_it_was_found() {
    let server = Server::shared(Engine::Postgres);
    let (database, pooler) = (server.new_database(), PgBouncer::start(server, 1));
    database.sql(&format!("CREATE SCHEMA game AUTHORIZATION {USER}"));
    let session = || {
        let settings = "SELECT name, setting FROM pg_settings WHERE source = 'session'
            UNION ALL SELECT name, statement FROM pg_prepared_statements";
        pooler.sql(&database, settings)
    };
    let before = session();
    let storage = open(&format!("{}?currentSchema=game", pooler.url(&database))).await;
    let run = storage.start_run("a").await.unwrap();
    playing(&run, P, 5).await.leave(with_gems(6)).await.unwrap();

    assert_eq!(past_gems(&storage, P).await, [5, 6]);
    assert_eq!(session(), before);
}

#[needs(postgres, pgbouncer)]
#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn each_client_keeps_to_its_schema_whatever_the_others_set() {
    let server = Server::shared(Engine::Postgres);
    let (database, pooler) = (server.new_database(), PgBouncer::start(server, 2));
    let schemas = [("public", ""), ("one", "?currentSchema=one"), ("two", "?options=-c%20search_path%3Dtwo")];
    for schema in ["one", "two", "other"] {
        database.sql(&format!("CREATE SCHEMA {schema} AUTHORIZATION {USER}"));
    }
    let storages = join_all(schemas.map(async |(_, query)| open(&(pooler.url(&database) + query)).await)).await;
    for _ in 0..2 {
        pooler.sql(&database, "SET search_path = other; SET default_transaction_isolation = serializable");
    }
    let use_one = async |(count, storage): (i64, &Storage)| {
        storage.save(P, with_gems(count * 10)).await.unwrap();
        storage.deliver(P, &gift("order"), PATIENCE, add_a_gem).await.unwrap();
        assert_eq!(storage.list(None, 9).await.unwrap().items.len(), 1);
    };
    join_all((1..).zip(&storages).map(use_one)).await;

    for (count, (schema, _)) in (1..).zip(schemas) {
        let direct = open(&format!("{}?currentSchema={schema}", database.url())).await;
        assert_eq!(past_gems(&direct, P).await, [count * 10, count * 10 + 1]);
    }
    assert!(refusal(&(pooler.url(&database) + "?currentSchema=it's")).await.contains("currentSchema does not exist"));
}

/// The server would otherwise confirm each save ten seconds before it writes it.
#[needs(postgres, pgbouncer)]
#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn saves_through_a_pooler_outlast_a_crash_of_the_server_behind_it() {
    let server = Server::start_with(Engine::Postgres, &["--synchronous-commit=off", "--wal-writer-delay=10s"]);
    let (database, pooler) = (server.new_database(), PgBouncer::start(&server, 2));
    let runs = [open(&pooler.url(&database)).await.start_run("a").await.unwrap()];
    play_through(&runs, || server.restart(), async || open(&database.url()).await).await;
}

/// Sessions that are prepared once are what makes saving fast, so a direct connection must not be taken for a pooled one.
#[needs(postgres)]
#[tokio::test]
async fn only_a_url_that_names_a_pooler_pays_for_one_on_a_direct_connection() {
    for (query, last_statement) in
        [("", "SELECT"), ("?ApplicationName=Lobby%201", "SELECT"), ("?pgbouncer=true", "COMMIT")]
    {
        let database = Server::shared(Engine::Postgres).new_database();
        let _storage = open(&(database.url() + query)).await;
        let sessions = "pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()";
        assert_eq!(database.sql(&format!("SELECT left(query, 6) FROM {sessions}")), last_statement, "{query}");
    }
}

#[needs(postgres, pgbouncer)]
#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn a_pooler_that_keeps_further_connections_waiting_fails_no_call() {
    let server = Server::shared(Engine::Postgres);
    let (database, pooler) = (server.new_database(), PgBouncer::start_in_session_mode(server, 1));
    let storage = open(&(pooler.url(&database) + "?connect_timeout=2")).await;
    for answer in join_all([P; 16].map(|player| storage.inbox(player))).await {
        assert!(answer.unwrap().is_empty());
    }
}
