//! A session with PostgreSQL.

mod commit;
mod tls;

use std::collections::HashMap;
use std::error::Error;
use std::future::poll_fn;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use futures_util::future::try_join;
use tokio_postgres::config::{ChannelBinding, SslMode};
use tokio_postgres::error::SqlState;
use tokio_postgres::types::{FromSql, ToSql, Type};
use tokio_postgres::{AsyncMessage, Client, Config, Statement};
use tokio_util::task::AbortOnDropHandle;

use super::network::{Address, Cell, Connection, Failure, Host, PATIENCE_SECONDS, Parameter, Row, TlsMode};
use crate::StorageError;
use crate::backend::Write;

const NOW: &str = "(extract(epoch FROM clock_timestamp()) * 1000)::bigint";

/// Every statement goes by a key. Left to choose, the planner would plan each batch anew, and might lock heads in
/// another order than that of the batch.
const PLANNING: &str = "
    SET enable_seqscan = off; SET enable_bitmapscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off;
    SET enable_material = off; SET plan_cache_mode = force_generic_plan; SET jit = off;
    SET max_parallel_workers_per_gather = 0";

/// Whatever the server's or the account's defaults are, a commit waits for the disk and for any synchronous standby.
const SAFETY: &str = "
    SET default_transaction_isolation = 'read committed'; SET client_min_messages = warning;
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') <> 'remote_apply'";

/// An ordinary account cannot see which standby is synchronous, but can see the names that the setting goes by.
const ROLE: &str = "
    SELECT pg_is_in_recovery(), names <> '', current_setting('fsync') = 'on', names = '' OR EXISTS (
        SELECT FROM pg_stat_replication WHERE strpos(names, '*') > 0 OR strpos(names, lower(application_name)) > 0
    ) FROM lower(current_setting('synchronous_standby_names')) AS names";

pub struct Postgres {
    client: Client,
    task: AbortOnDropHandle<()>,
    statements: HashMap<&'static str, Statement>,
    /// Set when the server reports success for a commit that its standby has not acknowledged.
    unreplicated: Arc<AtomicBool>,
    waits_for_standby: bool,
    syncs: bool,
    has_rivals: bool,
}

type Argument<'a> = Box<dyn ToSql + Send + Sync + 'a>;

#[async_trait]
impl Connection for Postgres {
    const MIGRATIONS: &[&str] = &[include_str!("schema-1.sql")];

    async fn open(address: &Address, host: &Host) -> Result<Self, Failure> {
        let tls = tls::connector(address).map_err(Failure::Other)?;
        let (client, mut connection) = config(address, host).connect(tls).await?;
        let unreplicated = Arc::new(AtomicBool::new(false));
        let flag = unreplicated.clone();
        let task = AbortOnDropHandle::new(tokio::spawn(async move {
            while let Some(Ok(message)) = poll_fn(|context| connection.poll_message(context)).await {
                // Cancelling the wait for a standby gives only this warning, ahead of an ordinary answer.
                if matches!(message, AsyncMessage::Notice(notice) if notice.routine() == Some("SyncRepWaitForLSN")) {
                    flag.store(true, Ordering::SeqCst);
                }
            }
        }));
        let patience = format!(
            "SET lock_timeout = '{PATIENCE_SECONDS}s'; SET idle_in_transaction_session_timeout = '{PATIENCE_SECONDS}s'"
        );
        client.batch_execute(&[PLANNING, &patience, SAFETY].join(";")).await?;
        if let Some(schema) = ["currentschema", "schema"].iter().find_map(|name| address.parameters.get(name)) {
            client.execute("SELECT set_config('search_path', $1, false)", &[&schema]).await?;
            // PostgreSQL passes over such a schema in silence, and a reader would find a database without players.
            if client.query_one("SELECT current_schema() IS NULL", &[]).await?.try_get(0)? {
                return Err(Failure::unavailable(
                    "the URL's currentSchema does not exist, or this account may not use it",
                ));
            }
        }
        let has_rivals = address.hosts.len() > 1;
        let statements = HashMap::new();
        Ok(Self { client, task, statements, unreplicated, waits_for_standby: true, syncs: true, has_rivals })
    }

    async fn check(&mut self) -> Result<(), Failure> {
        let statement = self.prepare(ROLE, &[]).await?;
        // A plan that was made for an almost empty table must not outlive a burst of new players.
        let (role, ()) =
            try_join(self.client.query_one(&statement, &[]), self.client.batch_execute("DISCARD PLANS")).await?;
        (self.waits_for_standby, self.syncs) = (role.try_get(1)?, role.try_get(2)?);
        if role.try_get(0)? {
            return Err(Failure::unavailable("it is a standby"));
        }
        // This is how a primary looks that comes back after its standby was promoted.
        if self.has_rivals && !role.try_get::<_, bool>(3)? {
            return Err(Failure::unavailable("its synchronous standby is not connected, and may have replaced it"));
        }
        Ok(())
    }

    async fn query(&mut self, sql: &'static str, parameters: &[Parameter<'_>]) -> Result<Vec<Row>, Failure> {
        let (statement, arguments) = self.bind(sql, parameters).await?;
        let rows = self.client.query(&statement, &borrowed(&arguments)).await?;
        let cells = |row: &tokio_postgres::Row| (0..row.len()).map(|column| row.try_get(column)).collect();
        Ok(rows.iter().map(|row| Result::map(cells(row), Row::new)).collect::<Result<_, tokio_postgres::Error>>()?)
    }

    async fn execute(&mut self, sql: &'static str, parameters: &[Parameter<'_>]) -> Result<u64, Failure> {
        let (statement, arguments) = self.bind(sql, parameters).await?;
        let rows = self.client.execute(&statement, &borrowed(&arguments)).await?;
        self.check_replicated().map(|()| rows)
    }

    async fn migrate(&mut self, script: &'static str) -> Result<(), Failure> {
        Ok(self.client.batch_execute(script).await?)
    }

    async fn commit(&mut self, writes: &[Arc<Write>]) -> Result<(), Failure> {
        commit::commit(self, writes).await?;
        self.check_replicated()
    }

    fn shows_unsafe_commits(&self) -> bool {
        self.waits_for_standby
    }

    fn unsafe_setting(&self) -> Option<&'static str> {
        (!self.syncs).then_some("fsync is off")
    }

    async fn close(self) {
        drop((self.client, self.statements));
        let _ = self.task.await;
    }
}

impl Postgres {
    async fn prepare(&mut self, sql: &'static str, types: &[Type]) -> Result<Statement, Failure> {
        if let Some(statement) = self.statements.get(sql) {
            return Ok(statement.clone());
        }
        let statement = self.client.prepare_typed(&sql.replace("{now}", NOW).replace("{then}", "JOIN"), types).await?;
        self.statements.insert(sql, statement.clone());
        Ok(statement)
    }

    async fn bind<'a>(
        &mut self,
        sql: &'static str,
        parameters: &[Parameter<'a>],
    ) -> Result<(Statement, Vec<Argument<'a>>), Failure> {
        let typed = |parameter: &Parameter<'a>| -> (Type, Argument<'a>) {
            match *parameter {
                Parameter::Integer(number) => (Type::INT8, Box::new(i64::try_from(number).unwrap_or(i64::MAX))),
                Parameter::Bytes(bytes) => (Type::BYTEA, Box::new(bytes)),
                Parameter::Player(player) => (Type::UUID, Box::new(player)),
                Parameter::Players(players) => (Type::UUID_ARRAY, Box::new(players)),
                Parameter::Integers(numbers) => (Type::INT8_ARRAY, Box::new(numbers)),
            }
        };
        let (types, arguments): (Vec<_>, _) = parameters.iter().map(typed).unzip();
        Ok((self.prepare(sql, &types).await?, arguments))
    }

    fn check_replicated(&self) -> Result<(), Failure> {
        if self.unreplicated.load(Ordering::SeqCst) {
            Err(Failure::unavailable("the synchronous standby has not acknowledged the commit"))
        } else {
            Ok(())
        }
    }
}

fn borrowed<'a>(arguments: &'a [Argument<'_>]) -> Vec<&'a (dyn ToSql + Sync)> {
    arguments.iter().map(|argument| &**argument as _).collect()
}

fn config(address: &Address, host: &Host) -> Config {
    let mut config = Config::new();
    config.host(&host.name).port(host.port).keepalives_idle(Duration::from_secs(30));
    config.application_name(address.parameters.get("applicationname").unwrap_or("wayhold"));
    config.ssl_mode(match address.tls.mode {
        _ if host.is_socket() => SslMode::Disable,
        TlsMode::Disable => SslMode::Disable,
        TlsMode::Prefer => SslMode::Prefer,
        _ => SslMode::Require,
    });
    if let Some(user) = &address.user {
        config.user(user);
    }
    if let Some(password) = &address.password {
        config.password(password);
    }
    if let Some(database) = &address.database {
        config.dbname(database);
    }
    if let Some(options) = address.parameters.get("options") {
        config.options(options);
    }
    if tls::requires_channel_binding(address) {
        config.channel_binding(ChannelBinding::Require);
    }
    config
}

impl From<tokio_postgres::Error> for Failure {
    fn from(error: tokio_postgres::Error) -> Self {
        let Some(refusal) = error.as_db_error() else {
            return Self::unavailable(
                error.source().map_or_else(|| error.to_string(), |cause| format!("{error}: {cause}")),
            );
        };
        // The details are left out, since they can quote a row.
        let state = refusal.code();
        let message = format!("{} ({})", refusal.message(), refusal.code().code());
        match state.code().get(..2) {
            _ if [SqlState::T_R_SERIALIZATION_FAILURE, SqlState::T_R_DEADLOCK_DETECTED].contains(state) => Self::Race,
            _ if *state == SqlState::UNDEFINED_TABLE => Self::NoTable(StorageError::rejected(message)),
            // Bad data, a broken constraint, a missing schema, a missing right, a size limit.
            Some("22" | "23" | "3F" | "42" | "54") => Self::Other(StorageError::rejected(message)),
            _ => Self::unavailable(message),
        }
    }
}

impl FromSql<'_> for Cell {
    fn from_sql(kind: &Type, raw: &[u8]) -> Result<Self, Box<dyn Error + Sync + Send>> {
        Ok(match *kind {
            Type::INT2 => Self::Integer(i16::from_sql(kind, raw)?.into()),
            Type::INT4 => Self::Integer(i32::from_sql(kind, raw)?.into()),
            Type::INT8 => Self::Integer(i64::from_sql(kind, raw)?),
            _ => Self::Bytes(Bytes::copy_from_slice(raw)),
        })
    }

    fn from_sql_null(_: &Type) -> Result<Self, Box<dyn Error + Sync + Send>> {
        Ok(Self::Null)
    }

    fn accepts(_: &Type) -> bool {
        true
    }
}
