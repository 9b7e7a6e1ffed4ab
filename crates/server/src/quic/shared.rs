//! What a listener shares with its connections.

use std::sync::{Arc, OnceLock};

use tokio_util::sync::CancellationToken;
use wayhold::Universe;
use wayhold_protocol::Goodbye;

use super::ListenOptions;
use super::access::Origins;

/// What all of a listener's connections share.
pub(super) struct Shared {
    pub universe: Universe,
    pub options: ListenOptions,
    pub origins: Origins,
    pub stop: Arc<Stop>,
}

#[derive(Debug, Default)]
pub(super) struct Stop {
    pub signal: CancellationToken,
    reason: OnceLock<String>,
}

impl Stop {
    pub fn announce(&self, reason: &str) {
        self.reason.get_or_init(|| reason.into());
        self.signal.cancel();
    }

    pub async fn announced(&self) -> Goodbye {
        self.signal.cancelled().await;
        Goodbye::new(self.reason.get().cloned().unwrap_or_default())
    }
}
