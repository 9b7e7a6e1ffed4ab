//! One server, and the databases on it.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};

use super::Engine;
use super::engine::oracle_mysqld;
use super::process::{Supervisor, free_port, hand_over, output};

/// The account in every URL. It owns its databases and has no other rights.
pub const USER: &str = "wayhold";

/// The password of [`USER`].
pub const PASSWORD: &str = "hunter2secret";

/// A running server.
pub struct Server {
    engine: Engine,
    port: u16,
    pub(super) supervisor: Supervisor,
}

impl Server {
    /// The one that all tests of this process share. Do not stop or pause it.
    pub fn shared(engine: Engine) -> &'static Self {
        static SERVERS: [OnceLock<Server>; 2] = [OnceLock::new(), OnceLock::new()];
        SERVERS[engine as usize].get_or_init(|| Self::start(engine))
    }

    /// A server of your own.
    pub fn start(engine: Engine) -> Self {
        Self::start_with(engine, &[])
    }

    /// A server with more arguments, such as `--max-allowed-packet=1M`.
    pub fn start_with(engine: Engine, arguments: &[&str]) -> Self {
        Self::prepare(engine, oracle_mysqld(), |_| arguments.iter().map(|&argument| argument.into()).collect())
            .set_up(oracle_mysqld())
    }

    /// As [`start_with`](Self::start_with), for what Oracle's MySQL does not have.
    pub fn start_mariadb_with(arguments: &[&str]) -> Self {
        let arguments = |_: &Path| arguments.iter().map(|&argument| argument.into()).collect();
        Self::prepare(Engine::MySql, None, arguments).set_up(None)
    }

    /// A server that offers TLS, with a certificate for `localhost` (not `127.0.0.1`) signed by [`ca_file`](Self::ca_file).
    pub fn start_with_tls(engine: Engine) -> Self {
        Self::start_with_certificate(engine, oracle_mysqld(), &[])
    }

    /// A PostgreSQL or MariaDB that offers TLS, but none newer than 1.1.
    pub fn start_with_old_tls(engine: Engine) -> Self {
        let versions: &[_] = match engine {
            Engine::Postgres => &["--ssl-min-protocol-version=TLSv1", "--ssl-max-protocol-version=TLSv1.1"],
            Engine::MySql => &["--tls-version=TLSv1.1"],
        };
        Self::start_with_certificate(engine, None, versions)
    }

    fn start_with_certificate(engine: Engine, oracle: Option<PathBuf>, more: &[&str]) -> Self {
        let arguments = |folder: &Path| {
            write_certificates(folder).expect("certificates can be made");
            let mut arguments = engine.tls_arguments(&folder.join("server.pem"), &folder.join("server.key"));
            arguments.extend(more.iter().map(|&argument| argument.into()));
            arguments
        };
        Self::prepare(engine, oracle.clone(), arguments).set_up(oracle)
    }

    /// Marks the certificate of [`start_with_tls`](Self::start_with_tls) as X.509 version 1, which rcgen cannot write.
    /// That breaks the authority's signature.
    pub fn restart_with_version_1_certificate(&self) {
        const VERSION_3: [u8; 5] = [0xa0, 3, 2, 1, 2];
        let file = self.folder().join("server.pem");
        let pem = fs::read_to_string(&file).expect("the server has a certificate");
        // The first line of Base64 stands by itself, and holds the version.
        let line = pem.lines().nth(1).expect("PEM");
        let mut start = BASE64_STANDARD.decode(line).expect("PEM");
        let version = start.array_windows().position(|bytes| *bytes == VERSION_3).expect("a version");
        start[version + VERSION_3.len() - 1] = 0;
        fs::write(&file, pem.replace(line, &BASE64_STANDARD.encode(start))).expect("a writable folder");
        self.restart();
    }

    /// A server with no data that has not been started.
    pub(super) fn prepare(
        engine: Engine,
        oracle: Option<PathBuf>,
        arguments: impl FnOnce(&Path) -> Vec<String>,
    ) -> Self {
        let port = free_port();
        let supervisor = Supervisor::new(engine.signals().1, |folder| {
            let (program, usual) = engine.server(folder, port, oracle);
            (program, [usual, arguments(folder)].concat())
        });
        Self { engine, port, supervisor }
    }

    fn set_up(self, oracle: Option<PathBuf>) -> Self {
        self.engine.install(self.folder(), oracle);
        self.restart();
        self.sql(&self.engine.create_user());
        self
    }

    /// Its kind.
    pub fn engine(&self) -> Engine {
        self.engine
    }

    /// Its port on 127.0.0.1.
    pub fn port(&self) -> u16 {
        self.port
    }

    /// Its temporary folder, which holds `data` and `log`.
    pub fn folder(&self) -> &Path {
        &self.supervisor.folder
    }

    /// The certificate of the authority behind [`start_with_tls`](Self::start_with_tls). Beside it is
    /// `other-ca.pem`, which has signed nothing.
    pub fn ca_file(&self) -> PathBuf {
        self.folder().join("ca.pem")
    }

    /// Creates an empty database.
    pub fn new_database(&self) -> Database<'_> {
        let name = format!("test{:08x}", fastrand::u32(..));
        self.sql(&self.engine.create_database(&name));
        Database { name, servers: vec![self] }
    }

    /// Runs SQL as the administrator. The answer has a line for each row, and tabs between columns.
    pub fn sql(&self, sql: &str) -> String {
        self.sql_in(None, sql)
    }

    fn sql_in(&self, database: Option<&str>, sql: &str) -> String {
        self.try_sql(database, sql).unwrap_or_else(|complaint| panic!("{sql}: {complaint}"))
    }

    fn try_sql(&self, database: Option<&str>, sql: &str) -> Result<String, String> {
        output(&mut self.engine.client(self.folder(), self.port, database, sql))
    }

    /// Repeats a query until it gives `answer`.
    pub fn wait_for(&self, query: &str, answer: &str) {
        let condition = || self.try_sql(None, query).is_ok_and(|found| found == answer);
        self.supervisor.wait_until(&format!("{query} gives {answer}"), condition);
    }

    /// Shuts it down in good order.
    pub fn stop(&self) {
        self.supervisor.order(&format!("end {}", self.engine.signals().0));
    }

    /// Ends all of its processes with SIGKILL.
    pub fn kill(&self) {
        self.supervisor.order("end KILL");
    }

    /// Freezes it. Connections stay open and get no answer.
    pub fn pause(&self) {
        self.supervisor.order("signal STOP");
    }

    /// Undoes [`pause`](Self::pause).
    pub fn resume(&self) {
        self.supervisor.order("signal CONT");
    }

    /// Starts it on the same port and data, killing it first if it runs, and waits until it answers.
    pub fn restart(&self) {
        self.kill();
        // PostgreSQL would refuse to start while its killed workers, whom nobody may have reaped yet, seem alive.
        let _ = fs::remove_file(self.folder().join("data/postmaster.pid"));
        self.launch("");
    }

    pub(super) fn launch(&self, argument: &str) {
        self.supervisor.order(&format!("start {argument}"));
        self.wait_for("SELECT 1", "1");
    }
}

fn new_authority(name: &str) -> Result<CertifiedIssuer<'static, KeyPair>, rcgen::Error> {
    let mut authority = CertificateParams::default();
    authority.distinguished_name.push(DnType::CommonName, name);
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    CertifiedIssuer::self_signed(authority, KeyPair::generate()?)
}

fn write_certificates(folder: &Path) -> Result<(), Box<dyn std::error::Error>> {
    let authority = new_authority("Wayhold test authority")?;
    let key = KeyPair::generate()?;
    let certificate = CertificateParams::new(["localhost".to_owned()])?.signed_by(&key, &authority)?;
    let files = [
        ("ca.pem", authority.pem()),
        ("other-ca.pem", new_authority("Another authority")?.pem()),
        ("server.pem", certificate.pem()),
        ("server.key", key.serialize_pem()),
    ];
    for (name, text) in files {
        let path = folder.join(name);
        fs::write(&path, text)?;
        fs::set_permissions(&path, Permissions::from_mode(0o600))?;
        hand_over(&path);
    }
    Ok(())
}

/// One database, on one server or on each of a cluster.
#[derive(Clone)]
pub struct Database<'a> {
    /// Its name.
    pub name: String,
    pub(super) servers: Vec<&'a Server>,
}

impl Database<'_> {
    /// Its URL, with the user and password, listing each server.
    pub fn url(&self) -> String {
        let hosts: Vec<_> = self.servers.iter().map(|server| format!("127.0.0.1:{}", server.port)).collect();
        format!("{}://{USER}:{PASSWORD}@{}/{}", self.servers[0].engine.scheme(), hosts.join(","), self.name)
    }

    /// The same database with that server of the cluster listed first.
    pub fn starting_at(&self, server: usize) -> Self {
        let mut database = self.clone();
        database.servers.rotate_left(server);
        database
    }

    /// The same database with only that server of the cluster listed.
    pub fn only_on(&self, server: usize) -> Self {
        Self { name: self.name.clone(), servers: vec![self.servers[server]] }
    }

    /// As [`Server::sql`], in this database, on the first server listed.
    pub fn sql(&self, sql: &str) -> String {
        self.servers[0].sql_in(Some(&self.name), sql)
    }
}
