//! Saves through the gateway's HTTP, token check included, on the same PostgreSQL server as the peer.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use futures_util::future::join_all;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use tokio::runtime::Runtime;
use tokio::sync::Mutex;
use wayhold::document::Bytes;
use wayhold_bench::saves::Crowd;
use wayhold_bench::{Line, interleave};
use wayhold_operator::{OpenMode, Operator};
use wayhold_server::gateway::{self, Gateway};
use wayhold_server::http::{Audience, HttpServer, Tokens};
use wayhold_testbed::services::{Engine, Server};

use crate::databases::{postgres_pool, postgres_upserts};

/// One for each of the crowd's writers.
const CONNECTIONS: usize = 64;

/// Stands for the plugin. A real one spends its own server's processors, so this one is as light as the peer's driver.
struct Plugin {
    common_headers: String,
    connections: Vec<Mutex<BufReader<TcpStream>>>,
}

impl Plugin {
    async fn connect(address: SocketAddr, token: &str) -> Self {
        let connect = async |_| {
            let stream = TcpStream::connect(address).await.unwrap();
            stream.set_nodelay(true).unwrap();
            Mutex::new(BufReader::new(stream))
        };
        let common_headers = format!("host: {address}\r\nauthorization: Bearer {token}");
        Self { common_headers, connections: join_all((0..CONNECTIONS).map(connect)).await }
    }

    /// Gives the headers of the answer, which must be a yes.
    async fn request(&self, index: usize, method: &str, path: &str, body: Bytes) -> HashMap<String, String> {
        let mut stream = self.connections[index % CONNECTIONS].lock().await;
        let (headers, length) = (&self.common_headers, body.len());
        let head = format!(
            "{method} /gateway/v1{path}&server=bench HTTP/1.1\r\n{headers}\r\ncontent-length: {length}\r\n\r\n"
        );
        stream.write_all(&[head.as_bytes(), &body].concat()).await.unwrap();
        let mut head = String::new();
        while stream.read_line(&mut head).await.unwrap() > "\r\n".len() {}
        assert!(head.starts_with("HTTP/1.1 200"), "{path}: {head}");
        let headers = head.lines().filter_map(|line| line.split_once(": "));
        let headers: HashMap<_, _> = headers.map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
        stream.read_exact(&mut vec![0; headers["content-length"].parse().unwrap()]).await.unwrap();
        headers
    }
}

pub fn lines() -> Vec<Line> {
    let (database, folder) = (Server::start(Engine::Postgres), tempfile::tempdir().unwrap());
    let (url, runtime) = (database.new_database().url(), Runtime::new().unwrap());
    let (mut our_crowd, mut their_crowd) = (Crowd::usual(), Crowd::usual());
    let (gateway, _http, plugin, run, paths) = runtime.block_on(async {
        let options = gateway::storage_options(gateway::MAX_LEASE);
        let operator = Operator::open_with(folder.path(), url.parse().ok(), OpenMode::Create, options).await.unwrap();
        let gateway = Gateway::new(operator);
        let server = HttpServer::new(Tokens::random()).mount(Audience::Plugins, gateway.routes());
        let http = server.listen("127.0.0.1:0".parse().ok()).await.unwrap();
        let plugin = Arc::new(Plugin::connect(http.address(), http.tokens().plugin.expose()).await);
        let run = plugin.request(0, "POST", "/runs?", Bytes::new()).await["wayhold-run"].clone();
        let join = async |(index, (player, _))| {
            let path = format!("/players/{player}/join?run={run}&own_file=true");
            let session = &plugin.request(index, "POST", &path, Bytes::new()).await["wayhold-session"];
            format!("/players/{player}/save?run={run}&session={session}")
        };
        let paths: Arc<[String]> = join_all(our_crowd.players().enumerate().map(join)).await.into();
        (gateway, http, plugin, run, paths)
    });
    let online: Bytes = our_crowd.players().map(|(player, _)| format!("{player}\n")).collect::<String>().into();
    let (pool, sequence) = (runtime.block_on(postgres_pool(&url)), Arc::new(AtomicU64::new(1)));

    let mut ours = || {
        runtime.block_on(plugin.request(0, "PUT", &format!("/runs/{run}?"), online.clone()));
        let (plugin, paths, sequence) = (plugin.clone(), paths.clone(), sequence.clone());
        our_crowd.seconds_per_save(&runtime, move |index, document| {
            let path = format!("{}&sequence={}", paths[index], sequence.fetch_add(1, Ordering::Relaxed));
            let plugin = plugin.clone();
            async move { drop(plugin.request(index, "POST", &path, document.to_json()).await) }
        })
    };
    let costs = interleave(9, [&mut ours, &mut || postgres_upserts(&runtime, &pool, &mut their_crowd)]);
    runtime.block_on(gateway.stop());
    vec![Line::timed("gateway", "a JSONB upsert each, pooled", costs)]
}
