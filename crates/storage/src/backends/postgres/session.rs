//! Runs statements under Wayhold's settings, on a session of its own or on whichever one a pooler lends.
//!
//! Behind a pooler such as PgBouncer, each transaction may get another session, which other clients use before and
//! after. Nothing can be left in it: no setting, and no prepared statement. So each call is one transaction that first
//! makes its settings for itself alone. Either way a call is sent all at once, and takes one round trip.

use std::collections::HashMap;

use futures_util::future::{join_all, join3};
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{Client, Error, Row, Statement};

use crate::backends::network::{Address, Failure, PATIENCE_SECONDS};

const NOW: &str = "(extract(epoch FROM clock_timestamp()) * 1000)::bigint";

/// Every statement goes by a key. Left to choose, the planner would plan each batch anew, and might lock heads in
/// another order than that of the batch.
const PLANNING: [&str; 8] = [
    "enable_seqscan = off",
    "enable_bitmapscan = off",
    "enable_hashjoin = off",
    "enable_mergejoin = off",
    "enable_material = off",
    "plan_cache_mode = force_generic_plan",
    "jit = off",
    "max_parallel_workers_per_gather = 0",
];

/// A session that was started for this client got the client's `application_name` with the login, which it records as
/// the source `client`. A pooler logs in with its own name or none, and passes the client's on with `SET` or not at all.
/// The server alters a name that is not plain ASCII, so such a one counts as a pooler's, which is only slower.
const IS_OWN_SESSION: &str =
    "SELECT source = 'client' AND setting = $1 FROM pg_settings WHERE name = 'application_name'";

/// A value for `$1`, `$2` and so on.
pub type Argument<'a> = (Box<dyn ToSql + Send + Sync + 'a>, Type);

/// A statement and its values.
pub type Step<'a> = (&'static str, Vec<Argument<'a>>);

pub struct Session {
    client: Client,
    mode: Mode,
}

enum Mode {
    Direct {
        statements: HashMap<&'static str, Statement>,
    },
    /// `begin` starts a transaction and makes the settings for it.
    Pooled {
        begin: String,
    },
}

impl Session {
    pub async fn start(client: Client, address: &Address) -> Result<Self, Failure> {
        let name = application_name(address);
        let is_own: bool = client.query_typed_one(IS_OWN_SESSION, &[(&name, Type::TEXT)]).await?.try_get(0)?;
        let schema = ["currentschema", "schema"].iter().find_map(|name| address.parameters.get(name));
        let mode = if is_own && address.parameters.get("pgbouncer") != Some("true") {
            let settings = settings(false, schema);
            client.batch_execute(&format!("SET default_transaction_isolation = 'read committed'; {settings}")).await?;
            Mode::Direct { statements: HashMap::new() }
        } else {
            // A pooler may drop `options` in silence. And with no schema at all, another client's must not be inherited.
            let schema = schema.or(address.parameters.get("options").and_then(search_path_in));
            let settings = settings(true, schema);
            let begin = format!("BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL search_path TO DEFAULT; {settings}");
            Mode::Pooled { begin }
        };
        Ok(Self { client, mode })
    }

    /// The rows of one statement.
    pub async fn query(&mut self, step: &Step<'_>) -> Result<Vec<Row>, Failure> {
        let (sql, arguments) = step;
        match &mut self.mode {
            Mode::Direct { statements } => {
                let statement = prepare(&self.client, statements, step).await?;
                Ok(self.client.query(&statement, &values(arguments)).await?)
            }
            Mode::Pooled { begin } => {
                transact(&self.client, begin, self.client.query_typed(&translate(sql), &typed(arguments))).await
            }
        }
    }

    /// Commits the steps together, and counts the rows that they matched.
    ///
    /// Each is sent when it is first polled, so all go out together and in order. After an error the server skips the
    /// rest, and takes COMMIT for ROLLBACK.
    pub async fn execute(&mut self, mut steps: Vec<Step<'_>>) -> Result<u64, Failure> {
        let client = &self.client;
        match &mut self.mode {
            Mode::Direct { statements } => {
                if steps.len() > 1 {
                    steps.insert(0, ("BEGIN", Vec::new()));
                    steps.push(("COMMIT", Vec::new()));
                }
                let mut prepared = Vec::with_capacity(steps.len());
                for step in &steps {
                    prepared.push((prepare(client, statements, step).await?, values(&step.1)));
                }
                Ok(total(prepared.iter().map(|(statement, values)| client.execute(statement, values)).collect())
                    .await?)
            }
            Mode::Pooled { begin } => {
                let texts: Vec<_> = steps.iter().map(|(sql, arguments)| (translate(sql), typed(arguments))).collect();
                let counts = texts.iter().map(|(sql, arguments)| client.execute_typed(sql, arguments)).collect();
                transact(client, begin, total(counts)).await
            }
        }
    }

    /// Runs several statements that take no values, as one transaction.
    pub async fn run_script(&self, script: &str) -> Result<(), Failure> {
        match &self.mode {
            Mode::Direct { .. } => Ok(self.client.batch_execute(script).await?),
            Mode::Pooled { begin } => transact(&self.client, begin, self.client.batch_execute(script)).await,
        }
    }

    /// As [`query`](Self::query). In the same round trip, it has the prepared statements planned afresh.
    pub async fn query_and_replan(&mut self, step: &Step<'_>) -> Result<Vec<Row>, Failure> {
        let Mode::Direct { statements } = &mut self.mode else { return self.query(step).await };
        let statement = prepare(&self.client, statements, step).await?;
        let values = values(&step.1);
        let (rows, ()) =
            tokio::try_join!(self.client.query(&statement, &values), self.client.batch_execute("DISCARD PLANS"))?;
        Ok(rows)
    }
}

pub fn application_name(address: &Address) -> &str {
    address.parameters.get("applicationname").unwrap_or("wayhold")
}

/// The statements that make the settings: for one transaction if `is_local`, and otherwise for the session.
fn settings(is_local: bool, schema: Option<&str>) -> String {
    let set = if is_local { "SET LOCAL" } else { "SET" };
    let mut statements = Vec::from(PLANNING.map(|setting| format!("{set} {setting}")));
    for timeout in ["lock_timeout", "idle_in_transaction_session_timeout"] {
        statements.push(format!("{set} {timeout} = '{PATIENCE_SECONDS}s'"));
    }
    // Whatever the server's or the account's defaults are, a commit waits for the disk and for any synchronous standby,
    // and the client hears if that wait is cut short.
    statements.push(format!("{set} client_min_messages = warning"));
    statements.push(format!(
        "SELECT set_config('synchronous_commit', 'on', {is_local})
         WHERE current_setting('synchronous_commit') <> 'remote_apply'"
    ));
    if let Some(schema) = schema {
        let schema = schema.replace('\\', r"\\").replace('\'', "''");
        statements.push(format!("SELECT set_config('search_path', E'{schema}', {is_local})"));
    }
    statements.join("; ")
}

/// The value of `-c search_path=…` among a server's command-line options.
fn search_path_in(options: &str) -> Option<&str> {
    options.split_whitespace().rev().find_map(|option| Some(option.split_once("search_path=")?.1))
}

/// Sends `work` between `begin` and COMMIT, without waiting for any answer in between.
async fn transact<T>(client: &Client, begin: &str, work: impl Future<Output = Result<T, Error>>) -> Result<T, Failure> {
    let (begun, outcome, committed) = join3(client.batch_execute(begin), work, client.batch_execute("COMMIT")).await;
    begun?;
    let outcome = outcome?;
    committed?;
    Ok(outcome)
}

/// Waits for all, and gives their sum or the first error.
async fn total(counts: Vec<impl Future<Output = Result<u64, Error>>>) -> Result<u64, Error> {
    join_all(counts).await.into_iter().sum()
}

async fn prepare(
    client: &Client,
    statements: &mut HashMap<&'static str, Statement>,
    (sql, arguments): &Step<'_>,
) -> Result<Statement, Error> {
    if let Some(statement) = statements.get(sql) {
        return Ok(statement.clone());
    }
    let types: Vec<_> = arguments.iter().map(|(_, kind)| kind.clone()).collect();
    let statement = client.prepare_typed(&translate(sql), &types).await?;
    statements.insert(sql, statement.clone());
    Ok(statement)
}

fn translate(sql: &str) -> String {
    sql.replace("{now}", NOW).replace("{then}", "JOIN")
}

fn values<'a>(arguments: &'a [Argument<'_>]) -> Vec<&'a (dyn ToSql + Sync)> {
    arguments.iter().map(|(value, _)| &**value as _).collect()
}

fn typed<'a>(arguments: &'a [Argument<'_>]) -> Vec<(&'a (dyn ToSql + Sync), Type)> {
    arguments.iter().map(|(value, kind)| (&**value as _, kind.clone())).collect()
}
