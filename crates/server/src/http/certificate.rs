//! The certificate with which the gateway and the console speak TLS.

use std::io;
use std::path::Path;
use std::sync::Arc;

use rustls::ServerConfig;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};

use super::secret_file;

/// A certificate and its key. Clones are cheap.
#[derive(Clone)]
pub struct Certificate {
    pub(super) config: Arc<ServerConfig>,
    sha256: String,
}

impl Certificate {
    /// A new one, signed by itself. A client can trust it only by its [`sha256`](Self::sha256).
    pub fn self_signed() -> io::Result<Self> {
        let pem = new_pem()?;
        Self::from_pem(pem.as_bytes(), pem.as_bytes())
    }

    /// The one in this file, so that its pin outlasts a restart. A missing file is created, readable by its owner alone.
    pub fn kept_in(file: &Path) -> io::Result<Self> {
        let pem = secret_file::read_or_create(file, new_pem).map_err(naming(file))?;
        Self::from_pem(&pem, &pem).map_err(naming(file))
    }

    /// The operator's own, from PEM files: the chain, starting with the server's certificate, and its key.
    pub fn read(chain: &Path, key: &Path) -> io::Result<Self> {
        let chain_pem = std::fs::read(chain).map_err(naming(chain))?;
        let key_pem = std::fs::read(key).map_err(naming(key))?;
        Self::from_pem(&chain_pem, &key_pem)
            .map_err(|error| io::Error::other(format!("{} with {}: {error}", chain.display(), key.display())))
    }

    /// The SHA-256 of the certificate, in hexadecimal. A plugin pins it, and a browser shows it as the fingerprint.
    pub fn sha256(&self) -> &str {
        &self.sha256
    }

    fn from_pem(chain: &[u8], key: &[u8]) -> io::Result<Self> {
        let chain = CertificateDer::pem_slice_iter(without_byte_order_mark(chain)).collect::<Result<Vec<_>, _>>();
        let chain = chain.map_err(|error| io::Error::other(format!("the certificate is not valid PEM ({error})")))?;
        let Some(first) = chain.first() else {
            return Err(io::Error::other("there is no certificate; it starts with -----BEGIN CERTIFICATE-----"));
        };
        let sha256 = hex::encode(ring::digest::digest(&ring::digest::SHA256, first));
        // The parser's own message could quote a line of the key.
        let key = PrivateKeyDer::from_pem_slice(without_byte_order_mark(key))
            .map_err(|_| io::Error::other("there is no private key in PEM form, without a passphrase"))?;
        let config = ServerConfig::builder_with_provider(crate::crypto::provider())
            .with_safe_default_protocol_versions()
            .and_then(|builder| builder.with_no_client_auth().with_single_cert(chain, key))
            .map_err(|error| io::Error::other(format!("the key does not go with the certificate ({error})")))?;
        Ok(Self { config: Arc::new(config), sha256 })
    }
}

impl std::fmt::Debug for Certificate {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Certificate").field("sha256", &self.sha256).finish_non_exhaustive()
    }
}

fn new_pem() -> io::Result<String> {
    let key = rcgen::KeyPair::generate().map_err(io::Error::other)?;
    let mut parameters = rcgen::CertificateParams::new(["localhost".to_owned()]).map_err(io::Error::other)?;
    parameters.distinguished_name.push(rcgen::DnType::CommonName, "Wayhold");
    let certificate = parameters.self_signed(&key).map_err(io::Error::other)?;
    Ok(certificate.pem() + &key.serialize_pem())
}

/// Notepad may have put one there. The parser would pass over that line, and so over the first certificate.
fn without_byte_order_mark(pem: &[u8]) -> &[u8] {
    pem.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(pem)
}

fn naming(file: &Path) -> impl Fn(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("{}: {error}", file.display()))
}
