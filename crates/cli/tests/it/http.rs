//! The HTTP side of the commands that keep running.

use std::fs;
use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::process::{Child, Command, Stdio};

use serde_json::Value;
use wayhold_server::http::DEFAULT_ADDRESS;
use wayhold_testbed::sample;

use crate::binary::{At, list};

pub struct Running(Child);

impl Running {
    /// With its first line.
    pub fn start(command: &mut Command) -> (Self, String) {
        let mut running = Self(command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
        let line = BufReader::new(running.0.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
        (running, line)
    }

    #[cfg(unix)]
    pub fn signal(&self, signal: nix::sys::signal::Signal) {
        nix::sys::signal::kill(nix::unistd::Pid::from_raw(self.0.id() as i32), signal).unwrap();
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        _ = (self.0.kill(), self.0.wait());
    }
}

fn get(address: &str, path: &str, token: &str) -> Result<Value, ureq::Error> {
    let request = ureq::get(format!("http://{address}{path}")).config().proxy(None).build();
    request.header("authorization", format!("Bearer {}", token.trim())).call()?.body_mut().read_json()
}

#[test]
fn the_ready_line_has_a_new_token_at_each_start_and_the_read_only_one_stays() {
    let server = sample::server(3);
    let (at, mut earlier) = (At(server.path()), None::<(String, String)>);
    for command in ["watch", "serve --listen 127.0.0.1:0"] {
        let (_running, ready) =
            Running::start(at.command(&format!("{command} --http 0 --json")).env_remove("WAYHOLD_TOKEN"));
        let ready: Value = serde_json::from_str(&ready).unwrap();
        let [address, token] = ["http", "token"].map(|key| ready[key].as_str().unwrap());
        assert_eq!(list(&get(address, "/api/players", token).unwrap()["players"]), list(&at.json("list")));
        let read_only = fs::read_to_string(server.path().join(".wayhold/read-only.token")).unwrap();
        if let Some((token, read_only)) = earlier.replace((token.to_owned(), read_only)) {
            assert!(matches!(get(address, "/api/status", &token), Err(ureq::Error::StatusCode(401))));
            assert_eq!(get(address, "/api/status", &read_only).unwrap()["role"], "read_only");
        }
    }
}

#[test]
fn a_taken_default_port_gives_a_link_to_a_free_one_and_a_taken_named_port_is_an_error() {
    const TOKEN: &str = "chosen-by-the-operator";
    let server = sample::server(1);
    let at = At(server.path());
    // Whoever has it, it is taken.
    let _default = TcpListener::bind(DEFAULT_ADDRESS);
    let (_running, line) = Running::start(at.command("watch").env("WAYHOLD_TOKEN", TOKEN));
    let address =
        line.strip_prefix("Console: http://").unwrap().strip_suffix(&format!("/login?token={TOKEN}")).unwrap();
    assert!(address.starts_with("127.0.0.1:"), "{address}");
    assert_eq!(get(address, "/api/status", TOKEN).unwrap()["role"], "operator");
    at.fails(&format!("watch --http {address}"), "cannot serve HTTP on");

    let weak = at.command("watch --http 0").env("WAYHOLD_TOKEN", "hunter2").output().unwrap();
    let said = String::from_utf8_lossy(&weak.stderr);
    assert!(weak.status.code() == Some(1) && said.contains("at least 16") && !said.contains("hunter2"), "{said}");
}

/// `watch --http`, allowed 128 open files. With its address and token.
#[cfg(unix)]
fn watch_with_few_files(at: &At) -> (Running, [String; 2]) {
    let watch = at.command("watch --http 0 --json");
    let mut limited = Command::new("sh");
    limited.args(["-c", r#"ulimit -n 128 && exec "$@""#, "sh"]).arg(watch.get_program()).args(watch.get_args());
    let (running, ready) = Running::start(limited.env_remove("WAYHOLD_STORAGE").stdin(Stdio::null()));
    let ready: Value = serde_json::from_str(&ready).unwrap();
    (running, ["http", "token"].map(|key| ready[key].as_str().unwrap().to_owned()))
}

#[cfg(unix)]
#[test]
fn a_burst_of_reads_does_not_use_up_the_open_files() {
    use std::io::Write;
    use std::net::TcpStream;

    let server = sample::server(1);
    let (_running, [address, token]) = watch_with_few_files(&At(server.path()));
    let player = sample::uuid(0);
    let request = format!(
        "GET /api/players/{player}/history HTTP/1.1\r\nconnection: close\r\nhost: {address}\r\nauthorization: Bearer {token}\r\n\r\n"
    );
    for _ in 0..10 {
        let mut streams: Vec<_> = (0..60).map(|_| TcpStream::connect(&address).unwrap()).collect();
        for stream in &mut streams {
            stream.write_all(request.as_bytes()).unwrap();
        }
        for stream in &streams {
            let answer = std::io::read_to_string(stream).unwrap();
            assert!(answer.starts_with("HTTP/1.1 200"), "{answer}");
        }
    }
}

#[cfg(unix)]
#[test]
fn more_stalled_clients_than_there_are_files_stop_neither_recording_nor_a_caller_with_a_token() {
    use std::io::Write;
    use std::net::TcpStream;

    let server = sample::server(1);
    let at = At(server.path());
    let (_running, [address, token]) = &watch_with_few_files(&at);

    let without_token = "GET /healthz HTTP/1.1\r\n".to_owned();
    let then_idle = format!("GET /healthz HTTP/1.1\r\nauthorization: Bearer {token}\r\n\r\n");
    for (round, text) in [without_token, then_idle].iter().enumerate() {
        let mut stalled = Vec::new();
        for _ in 0..200 {
            let mut stream = TcpStream::connect(address).unwrap();
            stream.write_all(text.as_bytes()).unwrap();
            stalled.push(stream);
        }
        let player = sample::uuid(0);
        fs::write(at.file(player), at.document(player).with("Round", round as i64).to_json()).unwrap();
        let path = format!("/api/players/{player}/history");
        let is_recorded =
            || get(address, &path, token).unwrap().to_string().contains(&format!(r#""revision":{}"#, round + 2));
        crate::binary::wait_until("the save is recorded", is_recorded);
        // The newest is still open, so nobody was let in only because the others had timed out.
        let newest = stalled.last_mut().unwrap();
        newest.write_all(b"\r\n").unwrap();
        let status = BufReader::new(newest).lines().next().unwrap().unwrap();
        assert!(status.starts_with("HTTP/1.1 200"), "round {round}: {status}");
    }
}

/// A limit on the size of files stands in for a full disk: reads work, and so do small writes.
#[cfg(unix)]
#[test]
fn health_and_the_log_tell_when_saves_fail() {
    let server = sample::server(1);
    let at = At(server.path());
    let watch = at.command("watch --http 0 --json");
    let mut limited = Command::new("sh");
    limited.args(["-c", "trap '' XFSZ; ulimit -f 512; exec \"$0\" \"$@\" 2>log"]).current_dir(server.path());
    let (_running, ready) = Running::start(limited.arg(watch.get_program()).args(watch.get_args()));
    let ready: Value = serde_json::from_str(&ready).unwrap();
    let health = || get(ready["http"].as_str().unwrap(), "/healthz", "none");
    assert_eq!(health().unwrap()["status"], "ok");

    let noise: String = (0..40_000).map(|_| wayhold::Uuid::new_v4().to_string()).collect();
    fs::write(at.file(sample::uuid(0)), sample::player(0).with("Noise", noise.as_str()).to_json()).unwrap();
    crate::binary::wait_until("health fails", || matches!(health(), Err(ureq::Error::StatusCode(503))));
    assert_eq!(fs::read_to_string(server.path().join("log")).unwrap().matches("saves are failing").count(), 1);
}
