//! Connects and logs in, with as much TLS as the address asks for.

use std::time::Duration;

use mysql_async::{Conn, DriverError, Error, OptsBuilder, SslOpts};

use super::IDLE_SECONDS;
use crate::backends::network::{Address, Failure, Host, TlsMode, crypto_provider};

/// The protocol's own limit. What is read may have been written under a higher `max_allowed_packet` than today's.
const MAX_ANSWER_BYTES: usize = 1 << 30;

pub async fn log_in(address: &Address, host: &Host) -> Result<Conn, Failure> {
    let options = OptsBuilder::default()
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
        .client_found_rows(true);
    let tls = if host.is_socket() { None } else { tls(address).map_err(Failure::Other)? };
    Ok(match Conn::new(options.clone().ssl_opts(tls.clone())).await {
        Err(Error::Driver(DriverError::NoClientSslFlagFromServer)) if address.tls.mode == TlsMode::Prefer => {
            Conn::new(options).await?
        }
        // The driver overlooks a wrong name only if the error's text holds this word, which rustls no longer puts
        // there. It does quote the name asked for. The real name goes first, since some proxies route by it.
        Err(Error::Io(error)) if address.tls.mode == TlsMode::VerifyCa && error.to_string().contains("for name") => {
            let tls = tls.map(|tls| tls.with_danger_tls_hostname_override(Some("NotValidForName")));
            Conn::new(options.ssl_opts(tls)).await?
        }
        connection => connection?,
    })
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
