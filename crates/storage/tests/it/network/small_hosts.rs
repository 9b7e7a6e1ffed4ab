//! Accounts with few connections, and rights that come and go.

use wayhold_needs::needs;
use wayhold_testbed::services::{Database, Engine, PASSWORD, Server, USER};

use super::*;

on_both_engines!(
    a_migration_and_a_server_make_do_with_few_connections,
    a_last_save_waits_for_a_right_or_a_table_to_come_back,
);

/// Makes an account that is named as the database, and gives its URL.
fn own_account(engine: Engine, database: &Database<'_>, connections: usize) -> String {
    let name = &database.name;
    database.sql(&match engine {
        Engine::Postgres => format!(
            "SET password_encryption = md5; CREATE USER {name} PASSWORD '{PASSWORD}' CONNECTION LIMIT {connections};
             GRANT ALL ON SCHEMA public TO {name}; REVOKE ALL ON SCHEMA public FROM PUBLIC"
        ),
        Engine::MySql => format!(
            "CREATE USER {name} IDENTIFIED BY '{PASSWORD}' WITH MAX_USER_CONNECTIONS {connections};
             GRANT ALL ON {name}.* TO {name}"
        ),
    });
    database.url().replacen(USER, name, 1)
}

async fn a_migration_and_a_server_make_do_with_few_connections(engine: Engine) {
    let source = Storage::in_memory();
    for index in 1..=40 {
        source.save(Uuid::from_u128(index), with_gems(5)).await.unwrap();
    }
    for connections in [1, 3] {
        let url = own_account(engine, &Server::shared(engine).new_database(), connections);
        let storage = open(&url).await;
        assert_eq!(source.migrate(&storage, |_| ()).await.unwrap().players, 40);
        assert_eq!(storage.migrate(&Storage::in_memory(), |_| ()).await.unwrap().players, 40);
        let runs = [storage.start_run("a").await.unwrap()];
        play_through(&runs, || (), async || storage.clone()).await;
        runs[0].renew().await.unwrap();
        if connections == 1 {
            let refusal = refusal(&format!("{url}?connect_timeout=1")).await;
            assert!(refusal.contains("connections"), "{refusal}");
        }
    }
}

async fn a_last_save_waits_for_a_right_or_a_table_to_come_back(engine: Engine) {
    let database = Server::shared(engine).new_database();
    let (url, name) = (own_account(engine, &database, 20), &database.name);
    if engine == Engine::MySql {
        // A session keeps the rights on a database that it had at its login. Those on a table change at once.
        open(&database.url()).await;
        database.sql(&format!("REVOKE ALL ON {name}.* FROM {name}"));
        for table in database.sql("SHOW TABLES").lines() {
            database.sql(&format!("GRANT ALL ON {table} TO {name}"));
        }
    }
    let storage = open(&url).await;
    let run = storage.start_run("a").await.unwrap();
    let rename = |from, to| format!("ALTER TABLE {from} RENAME TO {to}");
    let mut faults = vec![[rename("wayhold_revisions", "aside"), rename("aside", "wayhold_revisions")]];
    let mut rights = vec!["INSERT ON wayhold_revisions"];
    if engine == Engine::Postgres {
        rights.push("USAGE ON SCHEMA public");
    }
    faults
        .extend(rights.iter().map(|right| [format!("REVOKE {right} FROM {name}"), format!("GRANT {right} TO {name}")]));

    for (count, [take, give_back]) in (1..).zip(faults) {
        let session = playing(&run, P, 0).await;
        database.sql(&take);
        let saving = session.leave(with_gems(count));
        assert!(saving.first_attempt().await.unwrap_err().is_transient(), "{take}");
        database.sql(&give_back);
        saving.await.expect(&take);
        assert_eq!(stored_gems(&storage, P).await, Some(count));
    }
}

#[needs(postgres)]
#[tokio::test]
async fn a_schema_that_may_not_be_used_is_not_an_empty_one() {
    let database = Server::shared(Engine::Postgres).new_database();
    let url = own_account(Engine::Postgres, &database, 20);
    open(&url).await.save(P, with_gems(5)).await.unwrap();
    database.sql(&format!("REVOKE USAGE ON SCHEMA public FROM {}", database.name));
    let error = Storage::open(&url.parse().unwrap(), Options::read_only()).await.unwrap_err();
    assert!(error.to_string().contains("may not use"), "{error}");
}
