//! Connects and logs in, with as much TLS as the address asks for.

use std::io;
use std::panic::AssertUnwindSafe;
use std::time::Duration;

use futures_util::FutureExt;
use mysql_async::{Conn, DriverError, Error, IoError, OptsBuilder, SslOpts};

use super::IDLE_SECONDS;
use super::handshakes::{Aborted, Handshakes};
use crate::backends::network::{Address, Failure, Host, TlsMode, crypto_provider};

/// The protocol's own limit. What is read may have been written under a higher `max_allowed_packet` than today's.
const MAX_ANSWER_BYTES: usize = 1 << 30;

pub async fn log_in(address: &Address, host: &Host, handshakes: &Handshakes) -> Result<Conn, Failure> {
    let tls = if host.is_socket() { None } else { tls(address).map_err(Failure::Other)? };
    let mut aborted = handshakes.recall();
    loop {
        let tls = match &aborted {
            None => tls.clone(),
            Some(Aborted::NoTls) => None,
            // The driver overlooks a wrong name only if the error's text holds this word, which rustls no longer puts
            // there. It does quote the name asked for. The real name goes first, since some proxies route by it.
            Some(Aborted::OtherName) => {
                tls.clone().map(|tls| tls.with_danger_tls_hostname_override(Some("NotValidForName")))
            }
            Some(Aborted::Unusable(problem)) => return Err(Failure::unavailable(problem.as_str())),
        };
        let error = match connect(options(address, host, tls)).await {
            Ok(connection) => {
                handshakes.note_login(aborted.is_some());
                return Ok(connection);
            }
            Err(error) => error,
        };
        let mode = address.tls.mode;
        let cause = match error {
            Error::Driver(DriverError::NoClientSslFlagFromServer) if mode == TlsMode::Prefer => Aborted::NoTls,
            Error::Io(error)
                if mode == TlsMode::VerifyCa && aborted.is_none() && error.to_string().contains("for name") =>
            {
                Aborted::OtherName
            }
            error => match why_unusable(&error) {
                Some(problem) => Aborted::Unusable(problem),
                None => return Err(error.into()),
            },
        };
        handshakes.note_abort(&cause);
        aborted = Some(cause);
    }
}

/// The driver panics where it cannot work out an answer: for `parsec` with no password, and for `caching_sha2_password`
/// without TLS if the password is too long for the server's key.
async fn connect(options: OptsBuilder) -> Result<Conn, Error> {
    let problem = "the account's login method cannot take this password: parsec needs one, and caching_sha2_password \
                   needs TLS for a very long one";
    AssertUnwindSafe(Conn::new(options)).catch_unwind().await.unwrap_or_else(|_| Err(Error::Other(problem.into())))
}

/// What stands in the way, if this error ended the handshake half-way and will do so again.
fn why_unusable(error: &Error) -> Option<String> {
    let unsupported = |method: &str| {
        format!(
            "the account logs in with {method}, which Wayhold does not support; give it caching_sha2_password, \
             mysql_native_password, ed25519 or parsec"
        )
    };
    Some(match error {
        Error::Driver(DriverError::NoClientSslFlagFromServer) => "it does not support TLS".to_owned(),
        Error::Driver(DriverError::UnknownAuthPlugin { name }) => unsupported(&name.escape_debug().to_string()),
        Error::Driver(DriverError::MysqlOldPasswordDisabled) => unsupported("mysql_old_password"),
        Error::Driver(DriverError::CleartextPluginDisabled) => {
            "the account logs in with mysql_clear_password, which needs TLS or a Unix socket".to_owned()
        }
        // This is how tokio-rustls passes on a refused certificate, version or cipher.
        Error::Io(IoError::Io(error)) if error.kind() == io::ErrorKind::InvalidData => error.to_string(),
        Error::Io(IoError::Tls(error)) => error.to_string(),
        Error::Other(problem) => problem.to_string(),
        _ => return None,
    })
}

fn options(address: &Address, host: &Host, tls: Option<SslOpts>) -> OptsBuilder {
    OptsBuilder::default()
        .ip_or_hostname(&host.name)
        .tcp_port(host.port)
        .socket(host.is_socket().then_some(&host.name))
        .prefer_socket(false)
        .user(address.user.as_ref())
        .pass(address.password.as_ref())
        .db_name(address.database.as_ref())
        .tcp_keepalive(Some(Duration::from_secs(30)))
        .max_allowed_packet(Some(MAX_ANSWER_BYTES))
        .wait_timeout(Some(IDLE_SECONDS as usize))
        .client_found_rows(true)
        // PAM and LDAP need the password itself. `caching_sha2_password` sends it under the same condition.
        .enable_cleartext_plugin(tls.is_some() || host.is_socket())
        .ssl_opts(tls)
}

fn tls(address: &Address) -> crate::Result<Option<SslOpts>> {
    // The driver uses the process's provider. Left to choose one, rustls panics in a program that also builds it with
    // aws-lc-rs. One that the program has installed stays.
    _ = crypto_provider().install_default();
    let mode = address.tls.mode;
    let authorities = address.tls.authorities()?;
    let options = SslOpts::default()
        .with_disable_built_in_roots(!authorities.is_empty())
        .with_root_certs(authorities.iter().map(|certificate| certificate.to_vec().into()).collect())
        .with_danger_accept_invalid_certs(mode < TlsMode::VerifyCa)
        .with_danger_skip_domain_validation(mode < TlsMode::VerifyFull);
    Ok((mode != TlsMode::Disable).then_some(options))
}
