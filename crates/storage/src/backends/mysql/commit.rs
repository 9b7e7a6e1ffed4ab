//! Runs a batch as one transaction.

use std::sync::Arc;

use mysql_async::Error;
use mysql_async::prelude::Queryable;

use super::batch::{Batch, batch};
use super::{IDLE_SECONDS, MySql};
use crate::backend::Write;
use crate::backends::network::{Failure, PATIENCE_SECONDS};

/// The errors for a NULL stamp and for a subquery with two rows, which are how a batch says that it is stale.
const STALE: [u16; 2] = [1048, 1242];

impl MySql {
    pub(super) async fn commit_writes(&mut self, writes: &[Arc<Write>]) -> Result<(), Failure> {
        let batch = batch(writes, self.max_packet);
        for statement in batch.heads.iter().chain(&batch.others) {
            self.check_size(statement)?;
        }
        let outcome = if self.galera { self.step_by_step(batch).await } else { self.all_at_once(batch).await };
        if outcome.as_ref().is_err_and(|failure| !failure.is_unavailable()) {
            for undo in ["ROLLBACK".to_owned(), format!("SET wait_timeout = {IDLE_SECONDS}")] {
                match self.run(undo.into_bytes()).await {
                    // Galera reports here that it has rolled the transaction back already.
                    Ok(()) | Err(Failure::Race) => {}
                    Err(failure) => return Err(Failure::unavailable(crate::StorageError::from(failure))),
                }
            }
        }
        outcome
    }

    /// One round trip, unless the batch is larger than a packet. The server stops at the first error, and leaves the
    /// transaction open. If this client freezes then, the short `wait_timeout` frees the rows.
    async fn all_at_once(&mut self, Batch { heads, count, others }: Batch) -> Result<(), Failure> {
        let mut statements = vec![format!("SET wait_timeout = {PATIENCE_SECONDS}, @rows = 0; BEGIN").into_bytes()];
        for mut statement in heads {
            statement.extend(b"; SET @rows = @rows + ROW_COUNT()");
            statements.push(statement);
        }
        statements.push(format!("SET @rows = (SELECT 0 UNION ALL SELECT 1 FROM DUAL WHERE @rows <> {count})").into());
        statements.extend(others);
        statements.push(format!("COMMIT; SET wait_timeout = {IDLE_SECONDS}").into());

        let mut packet = Vec::new();
        for statement in statements {
            if packet.len() + statement.len() + 3 > self.max_packet && !packet.is_empty() {
                self.run(std::mem::take(&mut packet)).await?;
            }
            packet.extend((!packet.is_empty()).then_some(b';'));
            packet.extend(statement);
        }
        self.run(packet).await
    }

    /// When a write from another node aborts a transaction between two statements of one packet, MariaDB loses the
    /// error, runs the rest outside the transaction, and answers COMMIT with success. So each goes by itself.
    async fn step_by_step(&mut self, Batch { heads, count, others }: Batch) -> Result<(), Failure> {
        self.run("BEGIN".into()).await?;
        let mut counted = 0;
        for statement in heads {
            self.run(statement).await?;
            counted += self.connection.affected_rows();
        }
        if counted != count {
            return Err(Failure::Race);
        }
        for statement in others {
            self.run(statement).await?;
        }
        self.run("COMMIT".into()).await
    }

    async fn run(&mut self, packet: Vec<u8>) -> Result<(), Failure> {
        match self.connection.query_drop(packet).await {
            Err(Error::Server(error)) if STALE.contains(&error.code) => Err(Failure::Race),
            outcome => Ok(outcome?),
        }
    }
}
