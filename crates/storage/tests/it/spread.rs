//! With `WAYHOLD_GALERA` set, every test of the MySQL backend runs on a cluster, and each call goes to a random node.

use std::sync::{Arc, LazyLock};

use async_trait::async_trait;
use bytes::Bytes;
use futures_util::future::try_join_all;
use uuid::Uuid;
use wayhold_storage::backend::*;
use wayhold_storage::{Options, Result, Revision, RunId, backends};
use wayhold_testbed::services::{self, Galera};

static CLUSTER: LazyLock<Option<Galera>> =
    LazyLock::new(|| std::env::var_os("WAYHOLD_GALERA").map(|_| Galera::start()));

pub fn mysql_url() -> String {
    CLUSTER.as_ref().map_or_else(services::mysql_url, |cluster| cluster.new_database().url())
}

pub struct Spread(Vec<Arc<dyn Backend>>);

impl Spread {
    /// `None` unless the URL lists several hosts.
    pub async fn open(url: &str, options: &Options) -> Option<Arc<dyn Backend>> {
        let (login, rest) = url.split_once('@')?;
        let (hosts, database) = rest.split_once('/').filter(|(hosts, _)| hosts.contains(','))?;
        let open = async |host| backends::open(&format!("{login}@{host}/{database}").parse()?, options).await;
        Some(Arc::new(Self(try_join_all(hosts.split(',').map(open)).await.unwrap())))
    }

    fn any(&self) -> &dyn Backend {
        &*self.0[fastrand::usize(..self.0.len())]
    }
}

macro_rules! on_any_node {
    ($($call:ident($($name:ident: $kind:ty),*) -> $answer:ty;)*) => {
        #[async_trait]
        impl Backend for Spread {
            $(async fn $call(&self, $($name: $kind),*) -> Result<$answer> {
                self.any().$call($($name),*).await
            })*
        }
    };
}

on_any_node! {
    read(players: &[Uuid], depth: Depth) -> Snapshot;
    commit(writes: &[Arc<Write>]) -> bool;
    players(filter: Filter<'_>, after: Option<Uuid>, limit: u32) -> Vec<Uuid>;
    history(player: Uuid, from: Revision) -> Vec<RevisionRow>;
    revisions(player: Uuid, numbers: &[Revision]) -> Vec<RevisionRow>;
    enqueue(player: Uuid, row: &InboxRow) -> ();
    inbox(player: Uuid, id: Option<&str>) -> Vec<InboxRow>;
    inbox_part(player: Uuid, part: InboxPart) -> Vec<InboxRow>;
    forget_changes(player: Uuid, ids: &std::ops::Range<String>) -> bool;
    queued(run: RunId) -> Vec<(Uuid, String)>;
    begin_run(run: &RunRow) -> ();
    renew_run(run: RunId, info: &Bytes) -> bool;
    end_run(run: RunId, only_if_expired: bool) -> ();
    runs() -> Vec<RunRow>;
    records(key: Option<&str>) -> Vec<RecordRow>;
    swap_record(record: &RecordRow, expected: Option<u64>) -> bool;
}
