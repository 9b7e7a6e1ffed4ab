//! A session with PostgreSQL.

mod commit;
mod session;
mod tls;

use std::error::Error;
use std::future::poll_fn;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use tokio_postgres::config::{ChannelBinding, SslMode};
use tokio_postgres::error::SqlState;
use tokio_postgres::types::{FromSql, Type};
use tokio_postgres::{AsyncMessage, Config};
use tokio_util::task::AbortOnDropHandle;

use self::session::{Argument, Session, application_name};
use super::network::{Address, Cell, Connection, Failure, Host, Parameter, Row, TlsMode};
use crate::StorageError;
use crate::backend::Write;

/// An ordinary account cannot see which standby is synchronous, but can see the names that the setting goes by.
const ROLE: &str = "
    SELECT pg_is_in_recovery(), names <> '', current_setting('fsync') = 'on', names = '' OR EXISTS (
        SELECT FROM pg_stat_replication WHERE strpos(names, '*') > 0 OR strpos(names, lower(application_name)) > 0
    ), current_schema() IS NULL FROM lower(current_setting('synchronous_standby_names')) AS names";

/// The driver does not say which of them the server asked for.
const UNSUPPORTED_LOGIN: &str = "the account logs in with gss (Kerberos) or sspi, which Wayhold does not support; give it \
    scram-sha-256 in pg_hba.conf";

pub struct Postgres {
    session: Session,
    task: AbortOnDropHandle<()>,
    /// Set when the server reports success for a commit that its standby has not acknowledged.
    unreplicated: Arc<AtomicBool>,
    waits_for_standby: bool,
    syncs: bool,
    has_rivals: bool,
}

#[async_trait]
impl Connection for Postgres {
    const MIGRATIONS: &[&str] = &[include_str!("schema-1.sql")];

    type Memory = ();

    async fn open(address: &Address, host: &Host, (): &()) -> Result<Self, Failure> {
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
        let session = Session::start(client, address).await?;
        let has_rivals = address.hosts.len() > 1;
        Ok(Self { session, task, unreplicated, waits_for_standby: true, syncs: true, has_rivals })
    }

    async fn check(&mut self) -> Result<(), Failure> {
        // A plan that was made for an almost empty table must not outlive a burst of new players.
        let mut rows = self.session.query_and_replan(&(ROLE, Vec::new())).await?;
        let role = rows.pop().ok_or_else(|| Failure::unavailable("it does not say whether it is a standby"))?;
        (self.waits_for_standby, self.syncs) = (role.try_get(1)?, role.try_get(2)?);
        if role.try_get(0)? {
            return Err(Failure::unavailable("it is a standby"));
        }
        // This is how a primary looks that comes back after its standby was promoted.
        if self.has_rivals && !role.try_get::<_, bool>(3)? {
            return Err(Failure::unavailable("its synchronous standby is not connected, and may have replaced it"));
        }
        // PostgreSQL passes over such a schema in silence, and a reader would find a database without players.
        if role.try_get(4)? {
            return Err(Failure::unavailable(
                "the URL's currentSchema does not exist, or this account may not use it or its default schema",
            ));
        }
        Ok(())
    }

    async fn query(&mut self, sql: &'static str, parameters: &[Parameter<'_>]) -> Result<Vec<Row>, Failure> {
        let rows = self.session.query(&(sql, parameters.iter().map(argument).collect())).await?;
        let cells = |row: &tokio_postgres::Row| (0..row.len()).map(|column| row.try_get(column)).collect();
        Ok(rows.iter().map(|row| Result::map(cells(row), Row::new)).collect::<Result<_, tokio_postgres::Error>>()?)
    }

    async fn execute(&mut self, sql: &'static str, parameters: &[Parameter<'_>]) -> Result<u64, Failure> {
        let rows = self.session.execute(vec![(sql, parameters.iter().map(argument).collect())]).await?;
        self.check_replicated().map(|()| rows)
    }

    async fn migrate(&mut self, script: &'static str) -> Result<(), Failure> {
        self.session.run_script(script).await
    }

    async fn commit(&mut self, writes: &[Arc<Write>]) -> Result<(), Failure> {
        commit::commit(&mut self.session, writes).await?;
        self.check_replicated()
    }

    fn shows_unsafe_commits(&self) -> bool {
        self.waits_for_standby
    }

    fn unsafe_setting(&self) -> Option<&'static str> {
        (!self.syncs).then_some("fsync is off")
    }

    async fn close(self) {
        drop(self.session);
        let _ = self.task.await;
    }
}

impl Postgres {
    fn check_replicated(&self) -> Result<(), Failure> {
        if self.unreplicated.load(Ordering::SeqCst) {
            Err(Failure::unavailable("the synchronous standby has not acknowledged the commit"))
        } else {
            Ok(())
        }
    }
}

fn argument<'a>(parameter: &Parameter<'a>) -> Argument<'a> {
    match *parameter {
        Parameter::Integer(number) => (Box::new(i64::try_from(number).unwrap_or(i64::MAX)), Type::INT8),
        Parameter::Bytes(bytes) => (Box::new(bytes), Type::BYTEA),
        Parameter::Player(player) => (Box::new(player), Type::UUID),
        Parameter::Players(players) => (Box::new(players), Type::UUID_ARRAY),
        Parameter::Integers(numbers) => (Box::new(numbers), Type::INT8_ARRAY),
    }
}

fn config(address: &Address, host: &Host) -> Config {
    let mut config = Config::new();
    config.host(&host.name).port(host.port).keepalives_idle(Duration::from_secs(30));
    config.application_name(application_name(address));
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
            return Self::unavailable(match error.source().map(ToString::to_string) {
                Some(cause) if cause == "unsupported authentication method" => UNSUPPORTED_LOGIN.to_owned(),
                Some(cause) => format!("{error}: {cause}"),
                None => error.to_string(),
            });
        };
        // The details are left out, since they can quote a row.
        let state = refusal.code();
        let message = format!("{} ({})", refusal.message(), refusal.code().code());
        match state.code().get(..2) {
            _ if [SqlState::T_R_SERIALIZATION_FAILURE, SqlState::T_R_DEADLOCK_DETECTED].contains(state) => Self::Race,
            _ if *state == SqlState::UNDEFINED_TABLE => Self::NoTable(StorageError::unavailable(message)),
            // PgBouncer has no code for it, and names its setting.
            _ if *state == SqlState::TOO_MANY_CONNECTIONS || message.contains("max_client_conn") => {
                Self::Full(StorageError::unavailable(message))
            }
            // Only a fault of the data is final: a bad value, a broken constraint, or a size limit. A right, a schema or
            // a table can come back, and until then a server must keep its saves.
            Some("22" | "23" | "54") => Self::Other(StorageError::rejected(message)),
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
