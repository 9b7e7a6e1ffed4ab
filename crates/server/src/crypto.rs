//! The cryptography behind QUIC and HTTPS.

use std::sync::Arc;

use rustls::crypto::{CryptoProvider, ring};

#[allow(deprecated, reason = "ring lacks post-quantum key exchange, which neither the game nor Java 25 offers")]
pub(crate) fn provider() -> Arc<CryptoProvider> {
    Arc::new(ring::default_provider())
}
