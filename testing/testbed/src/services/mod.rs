//! Throwaway database servers on loopback. They and their folders go when they are dropped or the process ends, even
//! by SIGKILL. Every call blocks.
//!
//! [`Engine::MySql`] is MariaDB, unless `WAYHOLD_MYSQL_BIN` names the folder of Oracle's `mysqld`. [`Galera`] is always
//! MariaDB.

mod clusters;
mod engine;
mod pgbouncer;
mod process;
mod server;

pub use self::clusters::{Galera, PostgresPair};
pub use self::engine::Engine;
pub use self::pgbouncer::PgBouncer;
pub use self::server::{Database, PASSWORD, Server, USER};

/// The URL of a new, empty database on the process's shared PostgreSQL server.
pub fn postgres_url() -> String {
    Server::shared(Engine::Postgres).new_database().url()
}

/// As [`postgres_url`], through the process's shared [`PgBouncer`].
pub fn pgbouncer_url() -> String {
    static POOLER: std::sync::OnceLock<PgBouncer> = std::sync::OnceLock::new();
    let server = Server::shared(Engine::Postgres);
    POOLER.get_or_init(|| PgBouncer::start(server, 2)).url(&server.new_database())
}

/// The URL of a new, empty database on the process's shared MariaDB or MySQL server.
pub fn mysql_url() -> String {
    Server::shared(Engine::MySql).new_database().url()
}
