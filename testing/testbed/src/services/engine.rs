//! The command lines of each kind of server.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use super::process::{run, unprivileged};
use super::{PASSWORD, USER};
use crate::locate;

/// A kind of database server.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Engine {
    /// PostgreSQL.
    Postgres,
    /// MariaDB, or Oracle's MySQL.
    MySql,
}

pub(super) fn program(name: &str) -> PathBuf {
    locate::program(name).unwrap_or_else(|| panic!("{name} is not installed"))
}

/// The program that is to stand in for MariaDB, if any.
pub(super) fn oracle_mysqld() -> Option<PathBuf> {
    env::var_os("WAYHOLD_MYSQL_BIN").map(|folder| Path::new(&folder).join("mysqld"))
}

impl Engine {
    /// The scheme of its URLs.
    pub fn scheme(self) -> &'static str {
        match self {
            Self::Postgres => "postgres",
            Self::MySql => "mysql",
        }
    }

    /// The signals that end it in good order, and at once. Killed, PostgreSQL would leak its shared memory.
    pub(super) fn signals(self) -> (&'static str, &'static str) {
        match self {
            Self::Postgres => ("INT", "QUIT"),
            Self::MySql => ("TERM", "KILL"),
        }
    }

    /// Fills `folder/data`.
    pub(super) fn install(self, folder: &Path, oracle: Option<PathBuf>) {
        let data = folder.join("data");
        let place = ["--no-defaults".to_owned(), format!("--datadir={}", data.display())];
        match (self, oracle) {
            (Self::Postgres, _) => {
                let options = ["--no-sync", "--username=admin", "--encoding=UTF8", "--locale=C"];
                run(unprivileged(&program("initdb")).args(options).arg(&data));
                let rules = "local all all trust\nlocal replication all trust\nhost all all 127.0.0.1/32 md5\n";
                fs::write(data.join("pg_hba.conf"), rules).expect("a writable folder");
            }
            (Self::MySql, Some(mysqld)) => run(unprivileged(&mysqld).args(place).arg("--initialize-insecure")),
            (Self::MySql, None) => {
                let options = ["--auth-root-authentication-method=normal", "--skip-test-db", "--skip-name-resolve"];
                let tmpdir = format!("--tmpdir={}", folder.display());
                run(unprivileged(&program("mariadb-install-db")).args(place).args(options).arg(tmpdir));
            }
        }
    }

    /// The server's own defaults are kept, durability above all.
    pub(super) fn server(self, folder: &Path, port: u16, oracle: Option<PathBuf>) -> (PathBuf, Vec<String>) {
        let folder = folder.display();
        let mut arguments = match self {
            Self::Postgres => vec![
                format!("-D{folder}/data"),
                format!("--unix-socket-directories={folder}"),
                "--listen-addresses=127.0.0.1".into(),
                "--dynamic-shared-memory-type=mmap".into(),
            ],
            Self::MySql => vec![
                "--no-defaults".into(),
                format!("--datadir={folder}/data"),
                format!("--socket={folder}/socket"),
                format!("--tmpdir={folder}"),
                "--bind-address=127.0.0.1".into(),
                "--skip-name-resolve".into(),
            ],
        };
        arguments.extend([format!("--port={port}"), "--max-connections=400".into()]);
        match (self, oracle) {
            (Self::Postgres, _) => (program("postgres"), arguments),
            (Self::MySql, Some(mysqld)) => (mysqld, [arguments, vec!["--mysqlx=OFF".into()]].concat()),
            (Self::MySql, None) => (program("mariadbd"), arguments),
        }
    }

    /// Runs `sql` as the administrator, over the server's own socket.
    pub(super) fn client(self, folder: &Path, port: u16, database: Option<&str>, sql: &str) -> Command {
        let mut client = unprivileged(&program(if self == Self::Postgres { "psql" } else { "mariadb" }));
        match self {
            Self::Postgres => {
                client.args(["-XAtq", "-F\t", "-Uadmin", &format!("-p{port}"), "-h"]).arg(folder);
                client.args(["-d", database.unwrap_or("postgres"), "-c", sql])
            }
            Self::MySql => {
                client.args(["--no-defaults", "-NB", "-uroot", "--protocol=socket", "-S"]).arg(folder.join("socket"));
                client.args(["--skip-ssl", "-e", sql]).args(database)
            }
        };
        client
    }

    pub(super) fn create_user(self) -> String {
        match self {
            // SCRAM takes a debug build a tenth of a second for each connection.
            Self::Postgres => format!("SET password_encryption = md5; CREATE USER {USER} PASSWORD '{PASSWORD}'"),
            Self::MySql => format!("CREATE USER {USER} IDENTIFIED BY '{PASSWORD}'"),
        }
    }

    pub(super) fn create_database(self, name: &str) -> String {
        match self {
            Self::Postgres => format!("CREATE DATABASE {name} OWNER {USER}"),
            Self::MySql => format!("CREATE DATABASE {name}; GRANT ALL ON {name}.* TO {USER}"),
        }
    }

    pub(super) fn tls_arguments(self, certificate: &Path, key: &Path) -> Vec<String> {
        let certificate = certificate.display();
        let key = key.display();
        match self {
            Self::Postgres => {
                vec!["--ssl=on".into(), format!("--ssl-cert-file={certificate}"), format!("--ssl-key-file={key}")]
            }
            Self::MySql => vec![format!("--ssl-cert={certificate}"), format!("--ssl-key={key}")],
        }
    }
}
