//! An empty store on each backend, and the macros that run a test on all of them.

use std::sync::Arc;
use std::time::Duration;

use tempfile::TempDir;
use wayhold_storage::backend::Backend;
use wayhold_storage::backends::{self, MemoryBackend};
use wayhold_storage::{Location, Options, Run, Storage};

use crate::tap::Tap;

/// Calls `$each!` with a name, a store and test attributes for each backend that outlives a process.
macro_rules! for_lasting_backends {
    ($each:ident $($more:tt)*) => {
        $each!(sqlite, crate::store::Store::sqlite(), [#[cfg(feature = "sqlite")] #[tokio::test]] $($more)*);
        $each!(disk, crate::store::Store::disk(), [#[cfg(feature = "sqlite")] #[tokio::test]] $($more)*);
        $each!(postgres, crate::store::Store::at(wayhold_testbed::services::postgres_url()),
            [#[cfg(all(unix, feature = "postgres"))] #[wayhold_needs::needs(postgres)] #[tokio::test]] $($more)*);
        $each!(mysql, crate::store::Store::at(crate::spread::mysql_url()),
            [#[cfg(all(unix, feature = "mysql"))] #[wayhold_needs::needs(mariadb)] #[tokio::test]] $($more)*);
    };
}

macro_rules! for_all_backends {
    ($each:ident $($more:tt)*) => {
        $each!(memory, crate::store::Store::memory(), [#[tokio::test(start_paused = true)]] $($more)*);
        for_lasting_backends!($each $($more)*);
    };
}

macro_rules! one_test {
    ($backend:ident, $store:expr, [$(#[$attribute:meta])*] $test:ident) => {
        $(#[$attribute])*
        async fn $backend() {
            let store = $store;
            tokio::time::timeout(crate::store::HANG, super::$test(&store)).await.expect("the test hangs");
        }
    };
}

/// Makes each of these functions a test on every backend.
macro_rules! on_every_backend {
    ($($test:ident),* $(,)?) => { $(mod $test { for_all_backends!(one_test $test); })* };
}

macro_rules! on_lasting_backends {
    ($($test:ident),* $(,)?) => { $(mod $test { for_lasting_backends!(one_test $test); })* };
}

macro_rules! conforms {
    ($backend:ident, $store:expr, [$(#[$attribute:meta])*]) => {
        #[allow(dead_code, reason = "the backend's feature may be off")]
        mod $backend {
            wayhold_storage::conformance_tests! {
                $(#[$attribute])*
                async |check| {
                    let store = $store;
                    check(store.backend(&wayhold_storage::Options::default()).await).await
                }
            }
        }
    };
}

mod conformance {
    for_all_backends!(conforms);
    conforms!(pgbouncer, crate::store::Store::at(wayhold_testbed::services::pgbouncer_url()),
        [#[cfg(all(unix, feature = "postgres"))] #[wayhold_needs::needs(postgres, pgbouncer)] #[tokio::test]]);
}

pub const HANG: Duration = Duration::from_secs(3600);

/// For a server that a test cuts off. Others keep the default, so that a busy machine does not lose their leases.
pub const SHORT_LEASE: Duration = Duration::from_secs(1);

/// One empty store, which any number of servers can open.
pub enum Store {
    Memory(Arc<MemoryBackend>),
    Lasting { location: String, _folder: Option<TempDir> },
}

impl Store {
    pub fn memory() -> Self {
        Self::Memory(Arc::default())
    }

    pub fn sqlite() -> Self {
        let folder = TempDir::new().unwrap();
        Self::Lasting { location: format!("sqlite:{}/players.db", folder.path().display()), _folder: Some(folder) }
    }

    pub fn disk() -> Self {
        let folder = TempDir::new().unwrap();
        Self::Lasting { location: format!("{}/universe/players", folder.path().display()), _folder: Some(folder) }
    }

    pub fn at(location: impl Into<String>) -> Self {
        Self::Lasting { location: location.into(), _folder: None }
    }

    pub fn location(&self) -> &str {
        let Self::Lasting { location, .. } = self else { panic!("memory has no location") };
        location
    }

    pub async fn backend(&self, options: &Options) -> Arc<dyn Backend> {
        match self {
            Self::Memory(backend) => backend.clone(),
            Self::Lasting { location, .. } => {
                #[cfg(all(unix, feature = "mysql"))]
                if let Some(spread) = crate::spread::Spread::open(location, options).await {
                    return spread;
                }
                backends::open(&location.parse::<Location>().unwrap(), options).await.unwrap()
            }
        }
    }

    /// Opens it afresh, as another process would.
    pub async fn open(&self) -> Storage {
        self.open_with(Options::default()).await
    }

    pub async fn open_with(&self, options: Options) -> Storage {
        Storage::new(self.backend(&options).await, options)
    }

    pub async fn server(&self, name: &str) -> Run {
        self.open().await.start_run(name).await.unwrap()
    }

    /// A server whose calls to the backend the test can fail, hold and lose.
    pub async fn tapped_server(&self, name: &str, options: Options) -> (Run, Arc<Tap>) {
        let tap = Tap::on(self.backend(&options).await);
        (Storage::new(tap.clone(), options).start_run(name).await.unwrap(), tap)
    }
}

pub fn short_lease() -> Options {
    Options { lease: SHORT_LEASE, ..Options::default() }
}
