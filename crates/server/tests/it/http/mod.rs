//! The HTTP API and the console.

mod access;
mod api;
mod connections;
#[cfg(unix)]
mod console;
mod events;
mod listing;
mod worlds;

use std::fs;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use axum::Router;
use axum::routing::post;
use serde_json::Value;
use tempfile::TempDir;
use tokio::runtime::Runtime;
use ureq::http::{Request, Response};
use wayhold::testing::{self, MockClient};
use wayhold::{Document, PlayerRef, Universe};
use wayhold_operator::Operator;
use wayhold_server::http::{Audience, Console, HttpServer, Listening, Tokens};
use wayhold_testbed::sample;

/// A running server with its console, for tests that block.
struct Site {
    http: Listening,
    universe: Universe,
    runtime: Runtime,
    folder: TempDir,
}

struct Reply {
    status: u16,
    response: Response<String>,
}

impl Site {
    fn start(players: u64) -> Self {
        Self::on(sample::server(players))
    }

    fn on(folder: TempDir) -> Self {
        let runtime = Runtime::new().unwrap();
        let (universe, http) = runtime.block_on(async {
            let universe = Universe::builder().folder(folder.path()).open().await.unwrap();
            let (files, storage) = (universe.folder().unwrap(), universe.storage().unwrap());
            let operator = Operator::new(files.clone(), storage.clone(), files.storage_location().ok());
            let http = HttpServer::new(Tokens::random())
                .console(Console::new(operator).with_universe(universe.clone()))
                .mount(Audience::Plugins, Router::new().route("/plugin", post(async || "hello")));
            (universe, http.listen("127.0.0.1:0".parse().ok()).await.unwrap())
        });
        Self { http, universe, runtime, folder }
    }

    fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.http.address())
    }

    /// `line` is a method and a path.
    fn request(&self, line: &str, headers: &[(&str, &str)], body: impl AsRef<[u8]>) -> Reply {
        let (method, path) = line.split_once(' ').unwrap();
        let request = Request::builder().method(method).uri(self.url(path));
        let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
        let config = ureq::config::Config::builder().http_status_as_error(false).max_redirects(0).proxy(None);
        let agent = config.timeout_global(Some(Duration::from_secs(60))).build().new_agent();
        let response = match body.as_ref() {
            [] if method == "GET" || method == "DELETE" => agent.run(request.body(()).unwrap()),
            body => agent.run(request.body(body).unwrap()),
        };
        let response = response.unwrap().map(|mut body| body.read_to_string().unwrap());
        Reply { status: response.status().as_u16(), response }
    }

    /// As the operator. `null` is no body.
    fn send(&self, line: &str, body: Value) -> Reply {
        let token = format!("Bearer {}", self.http.tokens().operator.expose());
        let body = if body.is_null() { String::new() } else { body.to_string() };
        self.request(line, &[("authorization", &token), ("content-type", "application/json")], body)
    }

    #[track_caller]
    fn get(&self, path: &str) -> Value {
        self.send(&format!("GET {path}"), Value::Null).ok()
    }

    fn file(&self, index: u64) -> PathBuf {
        self.folder.path().join(format!("universe/players/{}.json", sample::uuid(index)))
    }

    fn text(&self, index: u64) -> String {
        fs::read_to_string(self.file(index)).unwrap()
    }

    /// In one step, so that an open page never reads half of it.
    fn replace_file(&self, index: u64, player: &Document) {
        let draft = self.folder.path().join("draft");
        fs::write(&draft, player.to_json()).unwrap();
        fs::rename(draft, self.file(index)).unwrap();
    }

    /// As the game would save them, with `watch` beside it.
    fn save(&self, index: u64, player: &Document) {
        self.replace_file(index, player);
        self.runtime.block_on(self.universe.storage().unwrap().take_in(sample::uuid(index))).unwrap();
    }

    fn join(&self, index: u64) -> (PlayerRef, MockClient) {
        self.runtime.block_on(testing::join(&self.universe, sample::uuid(index), &sample::name(index))).unwrap()
    }

    /// Leaves a stock server's lock that cannot be tested. A process would not see a real lock of its own.
    #[cfg(unix)]
    fn beside_a_stock_server(&self) {
        let logs = self.folder.path().join("logs");
        fs::create_dir(&logs).unwrap();
        std::os::unix::fs::symlink("server.log.lck", logs.join("server.log.lck")).unwrap();
    }
}

impl Reply {
    #[track_caller]
    fn json(&self) -> Value {
        serde_json::from_str(self.response.body()).unwrap_or_else(|_| panic!("no JSON: {:?}", self.response))
    }

    #[track_caller]
    fn ok(&self) -> Value {
        assert_eq!(self.status, 200, "{}", self.response.body());
        self.json()
    }

    /// Checks the status and the word for programs, and gives the message.
    #[track_caller]
    fn fails(&self, status: u16, error: &str) -> String {
        let json = self.json();
        assert_eq!((self.status, json["error"].as_str()), (status, Some(error)), "{json}");
        json["message"].as_str().unwrap().to_owned()
    }

    fn header(&self, name: &str) -> Option<&str> {
        self.response.headers().get(name).map(|value| value.to_str().unwrap())
    }
}

#[track_caller]
fn until(what: &str, mut happened: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(30);
    while !happened() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// One key of each object in a list.
#[track_caller]
fn column(list: &Value, key: &str) -> Vec<Value> {
    list.as_array().unwrap().iter().map(|row| row[key].clone()).collect()
}
