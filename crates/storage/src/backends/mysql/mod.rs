//! A session with MySQL, MariaDB or one node of a Galera cluster.

mod batch;
mod commit;
mod handshakes;
mod login;
mod sql;

use std::collections::HashMap;
use std::sync::Arc;

use async_trait::async_trait;
use mysql_async::prelude::Queryable;
use mysql_async::{Conn, Error, Value};

use self::handshakes::Handshakes;
use self::login::log_in;
use super::network::{Address, Cell, Connection, Failure, Host, PATIENCE_SECONDS, Parameter, Row};
use crate::StorageError;
use crate::backend::Write;
use crate::error::within_limit;

/// How long the server keeps a silent connection that has no transaction open.
const IDLE_SECONDS: u32 = 3600;

const SESSION: &str = "
    SET NAMES binary; SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED;
    SET sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION', autocommit = 1, completion_type = 'NO_CHAIN',
        time_zone = '+00:00', sql_select_limit = 18446744073709551615, sql_safe_updates = 0";

/// Each statement first waits until this node has applied what the cluster had committed.
const GALERA_SESSION: &str = "SET wsrep_sync_wait = 7, wsrep_dirty_reads = OFF";

const SETTINGS: &str = "
    SHOW VARIABLES WHERE Variable_name IN
        ('max_allowed_packet', 'wsrep_on', 'innodb_flush_log_at_trx_commit', 'log_bin', 'sync_binlog')";

const DUPLICATE_KEY: u16 = 1062;
const NO_SUCH_TABLE: u16 = 1146;
/// Also how Galera reports a conflict with another node.
const DEADLOCK: u16 = 1213;
/// The server's limit on connections, that for each account, and an account's own limits.
const TOO_MANY_CONNECTIONS: [u16; 3] = [1040, 1203, 1226];
const ROW_TOO_LARGE: u16 = 1118;

pub struct MySql {
    connection: Conn,
    max_packet: usize,
    galera: bool,
    unsafe_setting: Option<&'static str>,
}

#[async_trait]
impl Connection for MySql {
    const MIGRATIONS: &[&str] = &[include_str!("schema-1.sql")];

    type Memory = Handshakes;

    async fn open(address: &Address, host: &Host, handshakes: &Handshakes) -> Result<Self, Failure> {
        let mut connection = log_in(address, host, handshakes).await?;
        let patience = format!(
            "innodb_lock_wait_timeout = {PATIENCE_SECONDS}, net_read_timeout = {PATIENCE_SECONDS}, wait_timeout = {IDLE_SECONDS}"
        );
        connection.query_drop(format!("{SESSION}, {patience}")).await?;
        let settings: HashMap<String, String> = connection.query(SETTINGS).await?.into_iter().collect();
        let setting = |name: &str| settings.get(name).map_or("", String::as_str);
        let galera = setting("wsrep_on") == "ON";
        if galera {
            let patience = format!("/*M! , idle_transaction_timeout = {PATIENCE_SECONDS} */");
            connection.query_drop(format!("{GALERA_SESSION} {patience}")).await?;
        }
        let unsafe_setting = match setting("innodb_flush_log_at_trx_commit") {
            "0" | "2" => Some("innodb_flush_log_at_trx_commit is not 1"),
            // InnoDB then syncs only the prepared transaction, and recovery rolls it back unless the binary log has it.
            "1" if setting("log_bin") == "ON" && setting("sync_binlog") != "1" => {
                Some("the binary log is on and sync_binlog is not 1")
            }
            _ => None,
        };
        let max_packet = setting("max_allowed_packet").parse().map_err(Failure::unavailable)?;
        Ok(Self { connection, max_packet, galera, unsafe_setting })
    }

    async fn check(&mut self) -> Result<(), Failure> {
        let sql = "SELECT @@read_only, @@innodb_read_only";
        let flags: Vec<(String, String)> = self.connection.query(sql).await?;
        if flags.iter().flat_map(|(one, other)| [one, other]).any(|flag| flag != "0" && flag != "OFF") {
            return Err(Failure::unavailable("it is read-only, as a replica is"));
        }
        if self.galera {
            let ready: Option<(String, String)> = self.connection.query_first("SHOW STATUS LIKE 'wsrep_ready'").await?;
            if ready.is_none_or(|(_, ready)| ready != "ON") {
                return Err(Failure::unavailable("it is not part of the cluster's primary component"));
            }
        }
        Ok(())
    }

    async fn query(&mut self, sql: &'static str, parameters: &[Parameter<'_>]) -> Result<Vec<Row>, Failure> {
        let text = sql::translate(sql, parameters);
        self.check_size(&text)?;
        Ok(self.connection.query_map(text, row).await?)
    }

    async fn execute(&mut self, sql: &'static str, parameters: &[Parameter<'_>]) -> Result<u64, Failure> {
        let text = sql::translate(sql, parameters);
        self.check_size(&text)?;
        match self.connection.query_drop(text).await {
            Ok(()) => Ok(self.connection.affected_rows()),
            Err(Error::Server(error)) if error.code == DUPLICATE_KEY => Ok(0),
            Err(error) => Err(error.into()),
        }
    }

    async fn migrate(&mut self, script: &'static str) -> Result<(), Failure> {
        Ok(self.connection.query_drop(script).await?)
    }

    async fn commit(&mut self, writes: &[Arc<Write>]) -> Result<(), Failure> {
        self.commit_writes(writes).await
    }

    /// InnoDB frees a transaction's rows before it syncs its log. On Galera, every node has the commit by then.
    fn shows_unsafe_commits(&self) -> bool {
        !self.galera
    }

    fn unsafe_setting(&self) -> Option<&'static str> {
        self.unsafe_setting
    }

    async fn close(self) {
        let _ = self.connection.disconnect().await;
    }
}

impl MySql {
    /// The server would hang up without a word, and the write would be tried for ever.
    fn check_size(&self, packet: &[u8]) -> Result<(), Failure> {
        let what = "a value, in bytes, for this server's max_allowed_packet,";
        within_limit(packet.len() + 2, self.max_packet, what).map_err(Failure::Other)
    }
}

fn row(row: mysql_async::Row) -> Row {
    let columns = row.columns();
    let cell = |(value, column): (Value, &mysql_async::Column)| match value {
        Value::Bytes(text) if column.column_type().is_numeric_type() => str::from_utf8(&text)
            .ok()
            .and_then(|text| text.parse().ok())
            .map_or(Cell::Bytes(text.into()), Cell::Integer),
        Value::Bytes(bytes) => Cell::Bytes(bytes.into()),
        _ => Cell::Null,
    };
    Row::new(row.unwrap().into_iter().zip(columns.iter()).map(cell).collect())
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let refusal = match error {
            Error::Server(refusal) => refusal,
            Error::Io(mysql_async::IoError::Io(error)) => return Self::unavailable(error),
            Error::Driver(error) => return Self::unavailable(error),
            error => return Self::unavailable(error),
        };
        let message = format!("{} ({})", refusal.message, refusal.code);
        match (refusal.code, refusal.state.get(..2)) {
            (DEADLOCK, _) => Self::Race,
            (NO_SUCH_TABLE, _) => Self::NoTable(StorageError::unavailable(message)),
            (code, _) if TOO_MANY_CONNECTIONS.contains(&code) => Self::Full(StorageError::unavailable(message)),
            // Only a fault of the data is final: a bad value, or a broken constraint. A right or a table can come back,
            // and until then a server must keep its saves.
            (ROW_TOO_LARGE, _) | (_, Some("22" | "23")) => Self::Other(StorageError::rejected(message)),
            _ => Self::unavailable(message),
        }
    }
}
