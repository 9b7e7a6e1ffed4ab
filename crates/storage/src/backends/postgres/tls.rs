//! libpq's degrees of trust in a server's certificate.

use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::backends::network::{Address, TlsMode, crypto_provider};
use crate::{Result, StorageError};

pub fn requires_channel_binding(address: &Address) -> bool {
    address.parameters.get("channelbinding") == Some("require")
}

pub fn connector(address: &Address) -> Result<MakeRustlsConnect> {
    let provider = crypto_provider();
    let given = address.tls.authorities()?;
    let mut authorities = RootCertStore::empty();
    authorities.add_parsable_certificates(given.iter().cloned());
    if given.is_empty() {
        authorities.extend(webpki_roots::TLS_SERVER_ROOTS.iter().cloned());
    }
    let algorithms = provider.signature_verification_algorithms;
    let mode = address.tls.mode;
    let trusts_anybody = mode < TlsMode::VerifyCa && !requires_channel_binding(address);
    let verifier = Arc::new(Verifier { mode, trusts_anybody, given, authorities, algorithms });
    let config = ClientConfig::builder_with_provider(provider.into()).with_safe_default_protocol_versions();
    let config = config.map_err(StorageError::unavailable)?.dangerous().with_custom_certificate_verifier(verifier);
    Ok(MakeRustlsConnect::new(config.with_no_client_auth()))
}

#[derive(Debug)]
struct Verifier {
    mode: TlsMode,
    trusts_anybody: bool,
    given: Vec<CertificateDer<'static>>,
    authorities: RootCertStore,
    algorithms: WebPkiSupportedAlgorithms,
}

impl Verifier {
    /// The recipe in PostgreSQL's manual can give an X.509 version 1 certificate, whose key rustls cannot read. Where any
    /// certificate will do, holding its key proves nothing.
    fn excuse(&self, certificate: &CertificateDer<'_>, error: Error) -> Result<HandshakeSignatureValid, Error> {
        let is_excused = self.trusts_anybody && ParsedCertificate::try_from(certificate).is_err();
        if is_excused { Ok(HandshakeSignatureValid::assertion()) } else { Err(error) }
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        host: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        // PostgreSQL's manual has people make a self-signed certificate, and give clients that as their CA file.
        if self.mode >= TlsMode::VerifyCa && !self.given.contains(certificate) {
            let parsed = ParsedCertificate::try_from(certificate)?;
            let algorithms = self.algorithms.all;
            verify_server_cert_signed_by_trust_anchor(&parsed, &self.authorities, intermediates, now, algorithms)?;
        }
        if self.mode == TlsMode::VerifyFull {
            verify_server_name(&ParsedCertificate::try_from(certificate)?, host)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
            .or_else(|error| self.excuse(certificate, error))
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
            .or_else(|error| self.excuse(certificate, error))
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
