//! PgBouncer, by default in transaction mode, as hosted databases hand it out.

use std::fs;
use std::net::TcpStream;

use super::engine::program;
use super::process::{Supervisor, free_port, hand_over, output, unprivileged};
use super::{Database, PASSWORD, Server, USER};

/// A pooler in front of every database of one PostgreSQL server.
pub struct PgBouncer {
    port: u16,
    _supervisor: Supervisor,
}

impl PgBouncer {
    /// The clients of each database take turns at this many sessions, and are given them in rotation.
    pub fn start(server: &Server, sessions: usize) -> Self {
        Self::start_in("transaction", server, sessions)
    }

    /// A client keeps its session for as long as it is connected, and one more than `sessions` has to wait.
    pub fn start_in_session_mode(server: &Server, sessions: usize) -> Self {
        Self::start_in("session", server, sessions)
    }

    fn start_in(mode: &str, server: &Server, sessions: usize) -> Self {
        let port = free_port();
        let supervisor = Supervisor::new("KILL", |folder| {
            let users = folder.join("users.txt");
            let config = folder.join("pgbouncer.ini");
            let settings = [
                "[databases]".to_owned(),
                format!("* = host=127.0.0.1 port={}", server.port()),
                "[pgbouncer]".to_owned(),
                format!("listen_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir ="),
                format!("auth_type = md5\nauth_file = {}", users.display()),
                format!("pool_mode = {mode}\ndefault_pool_size = {sessions}\nserver_round_robin = 1"),
                "ignore_startup_parameters = options\nmax_client_conn = 400\nserver_login_retry = 1\n".to_owned(),
            ];
            for (file, text) in [(&users, format!("\"{USER}\" \"{PASSWORD}\"\n")), (&config, settings.join("\n"))] {
                fs::write(file, text).expect("a writable folder");
                hand_over(file);
            }
            (program("pgbouncer"), vec![config.display().to_string()])
        });
        supervisor.order("start");
        supervisor.wait_until("PgBouncer listens", || TcpStream::connect(("127.0.0.1", port)).is_ok());
        Self { port, _supervisor: supervisor }
    }

    /// The URL that reaches `database` through it.
    pub fn url(&self, database: &Database<'_>) -> String {
        format!("postgres://{USER}:{PASSWORD}@127.0.0.1:{}/{}", self.port, database.name)
    }

    /// Runs SQL as another program that shares the account would.
    pub fn sql(&self, database: &Database<'_>, sql: &str) -> String {
        let mut client = unprivileged(&program("psql"));
        client.args(["-XAtq", "-F\t", "-d", &self.url(database), "-c", sql]);
        output(&mut client).unwrap_or_else(|complaint| panic!("{sql}: {complaint}"))
    }
}
