//! Servers that went silent without closing. Their rows are deleted as soon as somebody needs one of their players, so a
//! shared record remembers them for operators.

use std::cmp::Reverse;

use jiff::{SignedDuration, Timestamp};
use wayhold_document::{Array, Document, Value};

use super::{Record, Storage};
use crate::Result;
use crate::backend::RunRow;

const RECORD_KEY: &str = "wayhold.crashes";

/// The record keeps the newest so many, and none is listed for longer than this.
const MAX_CRASHES: usize = 32;
const LISTED_FOR: SignedDuration = SignedDuration::from_hours(7 * 24);

/// A try fails only because another server has just written the record, most likely about the same crash.
const MAX_TRIES: usize = 3;

/// A run of a server whose lease ran out: it crashed, hung, or lost the storage.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Crash {
    /// Tells it from the same server's other runs.
    pub run: String,
    /// The server's name.
    pub server: String,
    /// When it was last heard from.
    pub last_heartbeat: Timestamp,
}

impl Storage {
    /// The crashes of the last week, newest first. At most 32 are remembered.
    pub async fn crashes(&self) -> Result<Vec<Crash>> {
        // A row is noted before it is deleted, so in this order a crash is in at least one of the two.
        let runs = self.runs().await?;
        let mut crashes = decode(self.record(RECORD_KEY).await?.as_ref());
        for run in runs.iter().filter(|run| run.silent_for > run.lease) {
            let crash = self.crash_of(run);
            if crashes.iter().all(|known| known.run != crash.run) {
                crashes.push(crash);
            }
        }
        crashes.retain(|crash| self.now().duration_since(crash.last_heartbeat) < LISTED_FOR);
        crashes.sort_by_key(|crash| Reverse(crash.last_heartbeat));
        Ok(crashes)
    }

    /// Deletes the row of a run whose lease has run out, unless it has been renewed since.
    pub(crate) async fn end_silent_run(&self, run: &RunRow) -> Result<()> {
        // Its players must be set free even if the note cannot be written.
        if let Err(error) = self.note_crash(self.crash_of(run)).await {
            tracing::debug!("the crash of a server was not noted: {error}");
        }
        self.answered(self.0.backend.end_run(run.id, true)).await
    }

    async fn note_crash(&self, crash: Crash) -> Result<()> {
        for _ in 0..MAX_TRIES {
            let record = self.record(RECORD_KEY).await?;
            let mut crashes = decode(record.as_ref());
            if crashes.iter().any(|known| known.run == crash.run) {
                break;
            }
            crashes.insert(0, crash.clone());
            crashes.truncate(MAX_CRASHES);
            if self.swap_record(RECORD_KEY, record.as_ref(), encode(&crashes).to_json()).await? {
                break;
            }
        }
        Ok(())
    }

    fn crash_of(&self, run: &RunRow) -> Crash {
        let last_heartbeat = self.now().checked_sub(run.silent_for).unwrap_or_default();
        Crash { run: run.id.to_string(), server: run.name.clone(), last_heartbeat }
    }
}

fn encode(crashes: &[Crash]) -> Document {
    let entry = |crash: &Crash| {
        Document::new()
            .with("Run", crash.run.as_str())
            .with("Server", crash.server.as_str())
            .with("LastHeartbeat", crash.last_heartbeat.to_string())
    };
    Document::new().with("Version", 1).with("Crashes", crashes.iter().map(entry).collect::<Array>())
}

/// Nothing depends on the record, so what cannot be read of it is passed over.
fn decode(record: Option<&Record>) -> Vec<Crash> {
    let document = record.and_then(|record| Document::parse(record.value.clone()).ok()).unwrap_or_default();
    let crash = |entry: &Value| {
        let text = |key| entry.get(key)?.as_str();
        Some(Crash {
            run: text("Run")?.to_owned(),
            server: text("Server")?.to_owned(),
            last_heartbeat: text("LastHeartbeat")?.parse().ok()?,
        })
    };
    document.get("Crashes").and_then(Value::as_array).unwrap_or_default().iter().filter_map(crash).collect()
}
