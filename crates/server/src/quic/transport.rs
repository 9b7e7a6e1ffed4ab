//! QUIC and TLS, set up as the game sets them up.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use quinn::crypto::rustls::{QuicClientConfig, QuicServerConfig};
use quinn::{Endpoint, EndpointConfig, TokioRuntime, TransportConfig};
use rcgen::{CertificateParams, KeyPair, PKCS_ECDSA_P256_SHA256};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::{DigitallySignedStruct, DistinguishedName, SignatureScheme};
use socket2::{Domain, Socket, Type};
use wayhold_protocol::Dialect;

use crate::crypto::provider;

/// The name in the certificate of every server.
pub(super) const SERVER_NAME: &str = "localhost";

const CONNECTION_WINDOW: u32 = 512 << 10;
const STREAM_WINDOW: u32 = 128 << 10;

/// One socket carries every connection, and the usual 200 KiB overflows when thousands send in the same moment.
const SOCKET_BUFFER: usize = 4 << 20;

const SERVER_IDLE_TIMEOUT: Duration = Duration::from_secs(75);
const CLIENT_IDLE_TIMEOUT: Duration = Duration::from_secs(10);

/// Pings start only with play, and a login can wait for storage for longer than a client waits for a packet.
const KEEP_ALIVE: Duration = Duration::from_secs(3);

pub(super) fn bind(address: SocketAddr, server: Option<quinn::ServerConfig>) -> io::Result<Endpoint> {
    let socket = Socket::new(Domain::for_address(address), Type::DGRAM, None)?;
    // A wish: systems cut it down to their own limit, or refuse it, and QUIC works all the same.
    _ = socket.set_recv_buffer_size(SOCKET_BUFFER);
    socket.bind(&address.into())?;
    Endpoint::new(EndpointConfig::default(), server, socket.into(), Arc::new(TokioRuntime))
}

fn transport(idle_timeout: Duration) -> TransportConfig {
    let mut config = TransportConfig::default();
    config
        .max_idle_timeout(idle_timeout.try_into().ok())
        .receive_window(CONNECTION_WINDOW.into())
        .stream_receive_window(STREAM_WINDOW.into())
        .send_window(CONNECTION_WINDOW.into())
        .datagram_receive_buffer_size(None)
        .mtu_discovery_config(None);
    config
}

/// With `prove_keys`, a client must hold the key of its certificate, which limits it to the kinds that rustls reads.
pub(super) fn server_config(prove_keys: bool) -> io::Result<quinn::ServerConfig> {
    let certificate = SelfSigned::new()?;
    let mut tls = rustls::ServerConfig::builder_with_provider(provider())
        .with_protocol_versions(&[&rustls::version::TLS13])
        .map_err(io::Error::other)?
        .with_client_cert_verifier(AnyCertificate::new(prove_keys))
        .with_single_cert(vec![certificate.certificate], certificate.key)
        .map_err(io::Error::other)?;
    tls.alpn_protocols = Dialect::ALL.iter().rev().map(|dialect| dialect.alpn.into()).collect();
    tls.send_tls13_tickets = 0;

    let mut transport = transport(SERVER_IDLE_TIMEOUT);
    transport.max_concurrent_bidi_streams(1_u8.into()).max_concurrent_uni_streams(0_u8.into());
    transport.keep_alive_interval(Some(KEEP_ALIVE));
    let mut config =
        quinn::ServerConfig::with_crypto(Arc::new(QuicServerConfig::try_from(tls).map_err(io::Error::other)?));
    config.transport_config(Arc::new(transport));
    Ok(config)
}

pub(super) fn client_config(certificate: &SelfSigned, alpn: &str) -> io::Result<quinn::ClientConfig> {
    let mut tls = rustls::ClientConfig::builder_with_provider(provider())
        .with_protocol_versions(&[&rustls::version::TLS13])
        .map_err(io::Error::other)?
        .dangerous()
        .with_custom_certificate_verifier(AnyCertificate::new(true))
        .with_client_auth_cert(vec![certificate.certificate.clone()], certificate.key.clone_key())
        .map_err(io::Error::other)?;
    tls.alpn_protocols = vec![alpn.into()];
    tls.resumption = rustls::client::Resumption::disabled();

    // The game's later servers open two streams of their own, for terrain and the map.
    let mut transport = transport(CLIENT_IDLE_TIMEOUT);
    transport.max_concurrent_bidi_streams(0_u8.into()).max_concurrent_uni_streams(2_u8.into());
    let mut config = quinn::ClientConfig::new(Arc::new(QuicClientConfig::try_from(tls).map_err(io::Error::other)?));
    config.transport_config(Arc::new(transport));
    Ok(config)
}

#[derive(Debug)]
pub(super) struct SelfSigned {
    certificate: CertificateDer<'static>,
    key: PrivateKeyDer<'static>,
}

impl SelfSigned {
    pub fn new() -> io::Result<Self> {
        // The one kind of key that every TLS 1.3 library must know.
        let key = KeyPair::generate_for(&PKCS_ECDSA_P256_SHA256).map_err(io::Error::other)?;
        let certificate = CertificateParams::new([SERVER_NAME.into()]).and_then(|params| params.self_signed(&key));
        Ok(Self { certificate: certificate.map_err(io::Error::other)?.into(), key: key.into() })
    }
}

/// Both sides of the game make their certificates afresh, so there is no chain to check.
#[derive(Debug)]
struct AnyCertificate {
    prove_keys: bool,
    provider: Arc<CryptoProvider>,
}

impl AnyCertificate {
    fn new(prove_keys: bool) -> Arc<Self> {
        Arc::new(Self { prove_keys, provider: provider() })
    }
}

/// The part that rustls's two verifier traits have in common.
macro_rules! signature_checks {
    () => {
        fn verify_tls12_signature(
            &self,
            _: &[u8],
            _: &CertificateDer<'_>,
            _: &DigitallySignedStruct,
        ) -> Result<HandshakeSignatureValid, rustls::Error> {
            Err(rustls::PeerIncompatible::Tls13RequiredForQuic.into())
        }

        fn verify_tls13_signature(
            &self,
            message: &[u8],
            certificate: &CertificateDer<'_>,
            signature: &DigitallySignedStruct,
        ) -> Result<HandshakeSignatureValid, rustls::Error> {
            if !self.prove_keys {
                return Ok(HandshakeSignatureValid::assertion());
            }
            let algorithms = &self.provider.signature_verification_algorithms;
            rustls::crypto::verify_tls13_signature(message, certificate, signature, algorithms)
        }

        fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
            let mut schemes = self.provider.signature_verification_algorithms.supported_schemes();
            if !self.prove_keys {
                schemes.extend([SignatureScheme::ECDSA_NISTP521_SHA512, SignatureScheme::ED448]);
            }
            schemes
        }
    };
}

impl ClientCertVerifier for AnyCertificate {
    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        &[]
    }

    fn verify_client_cert(
        &self,
        _: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: UnixTime,
    ) -> Result<ClientCertVerified, rustls::Error> {
        Ok(ClientCertVerified::assertion())
    }

    signature_checks!();
}

impl ServerCertVerifier for AnyCertificate {
    fn verify_server_cert(
        &self,
        _: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: &ServerName<'_>,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        Ok(ServerCertVerified::assertion())
    }

    signature_checks!();
}
