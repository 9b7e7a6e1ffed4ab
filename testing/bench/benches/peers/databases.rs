//! Saves and joins on PostgreSQL and MariaDB. Both sides of a line use one server, with its default settings.

use std::sync::Arc;
use std::time::Instant;

use futures_util::future::{join_all, try_join_all};
use mysql_async::prelude::Queryable;
use tokio::runtime::Runtime;
use tokio::sync::{Mutex, MutexGuard, mpsc};
use tokio_postgres::types::Type;
use tokio_postgres::{Client, NoTls, Statement};
use wayhold::storage::{Options, Storage};
use wayhold::{Document, Uuid};
use wayhold_bench::saves::{Crowd, Online};
use wayhold_bench::{Line, interleave};
use wayhold_testbed::sample;
use wayhold_testbed::services::{Engine, Server};

use crate::tuned::{Queued, group_commit};

const ROUNDS: usize = 5;
const JOINING_AT_ONCE: usize = 64;

/// Enough that their commits share syncs.
const POOL_SIZE: usize = 16;

const POSTGRES_TABLE: &str = "CREATE TABLE players (id uuid PRIMARY KEY, data jsonb, owner text, since timestamptz)";
const POSTGRES_UPSERT: &str =
    "INSERT INTO players (id, data) VALUES ($1, $2::jsonb) ON CONFLICT (id) DO UPDATE SET data = excluded.data";
const POSTGRES_LOCK: &str = "UPDATE players SET owner = 'bench', since = now() WHERE id = $1 AND (owner IS NULL OR since < now() - interval '1 minute')";
const POSTGRES_SELECT: &str = "SELECT data::text FROM players WHERE id = $1";
/// The documents are compressed already, and fit their row.
const TUNED_TABLE: &str = "CREATE TABLE packed (id uuid PRIMARY KEY, data bytea) WITH (toast_tuple_target = 8160);
    ALTER TABLE packed ALTER data SET STORAGE EXTERNAL";
const TUNED_UPSERT: &str = "INSERT INTO packed SELECT * FROM unnest($1::uuid[], $2::bytea[])
    ON CONFLICT (id) DO UPDATE SET data = excluded.data";
const MYSQL_TABLE: &str = "CREATE TABLE players (id BINARY(16) PRIMARY KEY, data JSON) CHARACTER SET utf8mb4";
const MYSQL_UPSERT: &str = "INSERT INTO players VALUES (?, ?) ON DUPLICATE KEY UPDATE data = VALUES(data)";

/// A peer's connections. It costs nothing to take one, and none is reset or checked.
pub(super) struct Pool<C>(Vec<Mutex<C>>);

impl<C> Pool<C> {
    async fn new(connect: impl AsyncFn() -> C) -> Arc<Self> {
        Arc::new(Self(join_all((0..POOL_SIZE).map(async |_| Mutex::new(connect().await))).await))
    }

    async fn get(&self, index: usize) -> MutexGuard<'_, C> {
        self.0[index % self.0.len()].lock().await
    }
}

pub(super) struct Prepared {
    client: Client,
    upsert: Statement,
    lock: Statement,
    select: Statement,
}

async fn connect_to_postgres(url: &str) -> Client {
    let (client, connection) = tokio_postgres::connect(url, NoTls).await.unwrap();
    tokio::spawn(connection);
    client
}

pub(super) async fn postgres_pool(url: &str) -> Arc<Pool<Prepared>> {
    connect_to_postgres(url).await.batch_execute(POSTGRES_TABLE).await.unwrap();
    let prepare = async || {
        let client = connect_to_postgres(url).await;
        Prepared {
            upsert: client.prepare_typed(POSTGRES_UPSERT, &[Type::UUID, Type::TEXT]).await.unwrap(),
            lock: client.prepare(POSTGRES_LOCK).await.unwrap(),
            select: client.prepare(POSTGRES_SELECT).await.unwrap(),
            client,
        }
    };
    Pool::new(prepare).await
}

pub(super) fn postgres_upserts(runtime: &Runtime, pool: &Arc<Pool<Prepared>>, crowd: &mut Crowd) -> f64 {
    let pool = pool.clone();
    crowd.seconds_per_save(runtime, move |index, document| {
        let pool = pool.clone();
        async move {
            let (text, peer) = (document.to_json(), pool.get(index).await);
            let text = str::from_utf8(&text).unwrap();
            peer.client.execute(&peer.upsert, &[&sample::uuid(index as u64), &text]).await.unwrap();
        }
    })
}

/// One connection that commits whatever has arrived, in one statement. It keeps no history.
async fn start_group_commit(url: &str) -> mpsc::UnboundedSender<Queued> {
    let client = connect_to_postgres(url).await;
    client.batch_execute(TUNED_TABLE).await.unwrap();
    let upsert = client.prepare(TUNED_UPSERT).await.unwrap();
    let (queue, mut arrivals) = mpsc::unbounded_channel::<Queued>();
    tokio::spawn(async move {
        let mut batch = Vec::new();
        while arrivals.recv_many(&mut batch, usize::MAX).await > 0 {
            let players: Vec<_> = batch.iter().map(|(index, ..)| Uuid::from_u128(*index as u128)).collect();
            let documents: Vec<_> = batch.iter().map(|(_, packed, _)| packed).collect();
            client.execute(&upsert, &[&players, &documents]).await.unwrap();
            for (.., done) in batch.drain(..) {
                done.send(()).unwrap();
            }
        }
    });
    queue
}

pub fn save_postgres() -> Vec<Line> {
    let (server, runtime) = (Server::start(Engine::Postgres), Runtime::new().unwrap());
    let url = server.new_database().url();
    let pool = runtime.block_on(postgres_pool(&url));
    let queue = runtime.block_on(start_group_commit(&url));
    let mut online = Online::new(&runtime, &url, Crowd::usual());
    let mut pooled_crowd = Crowd::usual();
    let mut tuned_crowd = Crowd::usual();
    let [ours, pooled, tuned] = interleave(
        ROUNDS,
        [&mut || online.seconds_per_save(), &mut || postgres_upserts(&runtime, &pool, &mut pooled_crowd), &mut || {
            group_commit(&runtime, &queue, &mut tuned_crowd)
        }],
    );
    online.close();
    vec![
        Line::timed("save-postgres", "a JSONB upsert each, pooled", [ours, pooled]),
        Line::timed("save-postgres-tuned", "one upsert of zstd documents for each batch", [ours, tuned]),
    ]
}

pub fn save_mysql() -> Vec<Line> {
    let (server, runtime) = (Server::start(Engine::MySql), Runtime::new().unwrap());
    let (database, url) = (server.new_database(), |url| format!("{url}?prefer_socket=false"));
    database.sql(MYSQL_TABLE);
    let pool = runtime.block_on(Pool::new(async || mysql_async::Conn::from_url(url(database.url())).await.unwrap()));
    let upsert = move |index, document: Document| {
        let pool = pool.clone();
        async move {
            let row = (sample::uuid(index as u64).into_bytes(), document.to_json().to_vec());
            pool.get(index).await.exec_drop(MYSQL_UPSERT, row).await.unwrap();
        }
    };
    let url = format!("{}?sslmode=disable", database.url());
    let mut online = Online::new(&runtime, &url, Crowd::usual());
    let mut crowd = Crowd::usual();
    let costs = interleave(
        ROUNDS,
        [&mut || online.seconds_per_save(), &mut || crowd.seconds_per_save(&runtime, upsert.clone())],
    );
    online.close();
    vec![Line::timed("save-mysql", "a JSON upsert each, pooled", costs)]
}

/// Everybody joins, 64 at a time. Gives the seconds for one join, and what the joins gave.
fn seconds_per_join<T: Send + 'static, F: Future<Output = T> + Send>(
    runtime: &Runtime,
    players: usize,
    join: impl Fn(usize) -> F + Clone + Send + 'static,
) -> (f64, Vec<T>) {
    let started = Instant::now();
    let lanes = (0..JOINING_AT_ONCE).map(|lane| {
        let join = join.clone();
        runtime.spawn(async move {
            let mut joined = Vec::new();
            for index in (lane..players).step_by(JOINING_AT_ONCE) {
                joined.push(join(index).await);
            }
            joined
        })
    });
    let joined = runtime.block_on(try_join_all(lanes)).expect("every join succeeds");
    (started.elapsed().as_secs_f64() / players as f64, joined.into_iter().flatten().collect())
}

/// Each side ends with a parsed document. Letting the players go again is not timed.
pub fn join_postgres() -> Vec<Line> {
    let (server, runtime) = (Server::start(Engine::Postgres), Runtime::new().unwrap());
    let (database, players) = (server.new_database(), Crowd::usual().players().count());
    let (url, pool) = (database.url(), runtime.block_on(postgres_pool(&database.url())));
    postgres_upserts(&runtime, &pool, &mut Crowd::usual());
    let mut earlier = Online::new(&runtime, &url, Crowd::usual());
    // Twice, so that everybody is stored as a delta, which costs more to load.
    for _ in 0..2 {
        earlier.seconds_per_save();
    }
    earlier.close();

    let storage = runtime.block_on(Storage::open(&url.parse().unwrap(), Options::default())).unwrap();
    let run = runtime.block_on(storage.start_run("bench")).unwrap();
    let our_join = move |index| {
        let run = run.clone();
        async move {
            let joined = run.join(sample::uuid(index as u64), None).await.unwrap();
            (joined.session, joined.document.unwrap())
        }
    };
    let their_join = move |index| {
        let pool = pool.clone();
        async move {
            let (player, peer) = (sample::uuid(index as u64), pool.get(index).await);
            assert_eq!(peer.client.execute(&peer.lock, &[&player]).await.unwrap(), 1);
            Document::parse(peer.client.query_one(&peer.select, &[&player]).await.unwrap().get::<_, String>(0)).unwrap()
        }
    };
    let mut ours = || {
        let (seconds, joined) = seconds_per_join(&runtime, players, our_join.clone());
        runtime.block_on(try_join_all(joined.iter().map(|(session, _)| session.leave(None)))).unwrap();
        seconds
    };
    let mut theirs = || {
        let (seconds, _) = seconds_per_join(&runtime, players, their_join.clone());
        database.sql("UPDATE players SET owner = NULL");
        seconds
    };
    vec![Line::timed(
        "join-postgres",
        "a locking update, then a JSONB select",
        interleave(15, [&mut ours, &mut theirs]),
    )]
}
