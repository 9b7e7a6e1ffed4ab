//! Several servers that hold the same data.

use std::path::Path;

use super::engine::program;
use super::process::{free_port, run, unprivileged};
use super::{Database, Engine, Server};
use crate::locate;

/// A PostgreSQL primary whose commits wait for one standby.
pub struct PostgresPair {
    /// At first the primary is number 0 and the standby number 1.
    pub servers: [Server; 2],
}

impl PostgresPair {
    /// Starts both, and waits until the standby is synchronous.
    pub fn start() -> Self {
        let pair =
            Self { servers: [Server::start(Engine::Postgres), Server::prepare(Engine::Postgres, None, |_| vec![])] };
        pair.rebuild_standby(1);
        pair
    }

    /// Creates an empty database, while number 0 is the primary. Its URL lists both servers.
    pub fn new_database(&self) -> Database<'_> {
        let database = Database { servers: self.servers.iter().collect(), ..self.servers[0].new_database() };
        // A synchronous standby has a commit on its disk at once, but shows it a moment later.
        self.servers[1].wait_for(&format!("SELECT count(*) FROM pg_database WHERE datname = '{}'", database.name), "1");
        database
    }

    /// Makes that standby the primary. Its commits wait for nobody until the other is rebuilt.
    pub fn promote(&self, standby: usize) {
        let server = &self.servers[standby];
        require_standby(server, "");
        assert_eq!(server.sql("SELECT pg_promote()"), "t");
    }

    /// Replaces that server's data with a copy of the other's, and makes it the other's synchronous standby.
    pub fn rebuild_standby(&self, standby: usize) {
        let primary = &self.servers[1 - standby];
        let standby = &self.servers[standby];
        let data = standby.folder().join("data");
        standby.kill();
        let _ = std::fs::remove_dir_all(&data);
        let mut copy = unprivileged(&program("pg_basebackup"));
        copy.args(["--write-recovery-conf", "--no-sync", "--checkpoint=fast", "-Uadmin"]);
        run(copy.arg(format!("-p{}", primary.port())).arg("-h").arg(primary.folder()).arg("-D").arg(data));
        standby.restart();
        require_standby(primary, "*");
        primary.wait_for("SELECT sync_state FROM pg_stat_replication", "sync");
    }
}

fn require_standby(server: &Server, names: &str) {
    server.sql(&format!("ALTER SYSTEM SET synchronous_standby_names = '{names}'"));
    server.sql("SELECT pg_reload_conf()");
}

/// Three MariaDB nodes, each of which takes writes. Starting them takes about 15 seconds.
pub struct Galera {
    /// The nodes. One that was killed or stopped comes back by [`rejoin`](Self::rejoin).
    pub nodes: [Server; 3],
}

impl Galera {
    /// Starts the nodes, and waits until all are in step.
    pub fn start() -> Self {
        let ports = [(); 3].map(|()| free_port());
        let nodes = ports.map(|port| Server::prepare(Engine::MySql, None, |_| node_arguments(port, &ports)));
        let first = &nodes[0];
        let data = |node: &Server| node.folder().join("data");
        Engine::MySql.install(first.folder(), None);
        for node in &nodes[1..] {
            run(unprivileged(Path::new("cp")).arg("-R").arg(data(first)).arg(data(node)));
        }
        first.launch("--wsrep-new-cluster");
        first.sql(&Engine::MySql.create_user());
        let cluster = Self { nodes };
        cluster.rejoin(1);
        cluster.rejoin(2);
        cluster
    }

    /// Creates an empty database. Its URL lists all three nodes.
    pub fn new_database(&self) -> Database<'_> {
        let database = Database { servers: self.nodes.iter().collect(), ..self.nodes[0].new_database() };
        // Logging in does not wait for replication.
        for node in self.nodes.iter() {
            _ = node.sql("SET wsrep_sync_wait = 1; SELECT COUNT(*) FROM mysql.db");
        }
        database
    }

    /// Restarts a node, and waits until it has caught up with the others.
    pub fn rejoin(&self, node: usize) {
        self.nodes[node].restart();
        self.nodes[node].wait_for("SHOW STATUS LIKE 'wsrep_local_state_comment'", "wsrep_local_state_comment\tSynced");
    }
}

fn node_arguments(port: u16, all_ports: &[u16]) -> Vec<String> {
    let members: Vec<_> = all_ports.iter().map(|port| format!("127.0.0.1:{port}")).collect();
    let provider = format!(
        "gmcast.listen_addr=tcp://127.0.0.1:{port};ist.recv_addr=127.0.0.1:{};gcache.size=16M;pc.recovery=false",
        free_port()
    );
    vec![
        "--wsrep-on=ON".into(),
        "--binlog-format=ROW".into(),
        "--innodb-autoinc-lock-mode=2".into(),
        format!("--wsrep-provider={}", locate::galera_library().expect("Galera is installed").display()),
        format!("--wsrep-provider-options={provider}"),
        format!("--wsrep-cluster-name=test{}", all_ports[0]),
        format!("--wsrep-cluster-address=gcomm://{}", members.join(",")),
        format!("--wsrep-node-name=node{port}"),
        format!("--wsrep-node-address=127.0.0.1:{port}"),
        format!("--wsrep-sst-receive-address=127.0.0.1:{}", free_port()),
    ]
}
