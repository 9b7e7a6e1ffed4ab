//! What a connection string asks of TLS. Where drivers disagree about a spelling, it gets the stricter meaning.

use std::path::PathBuf;

use rustls::crypto::{CryptoProvider, ring};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;

use super::parameters::{Parameters, invalid, simplify};
use crate::{Result, StorageError};

/// From the least protection to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum TlsMode {
    Disable,
    /// Encrypts if the server can, whoever it is.
    Prefer,
    /// Encrypts, whoever the server is.
    Require,
    /// The certificate must come from the given authority.
    VerifyCa,
    /// It must also name the host.
    VerifyFull,
}

pub struct Tls {
    pub mode: TlsMode,
    /// Without it, the public authorities are trusted.
    authority_file: Option<PathBuf>,
}

/// They choose among settings that are all safe here.
const HARMLESS: [&str; 6] =
    ["enabledtlsprotocols", "tlsversions", "enabledsslprotocols", "sslnegotiation", "sslsni", "sslcompression"];

impl Tls {
    pub fn parse(scheme: &str, parameters: &mut Parameters) -> Result<Self> {
        let authority = parameters.take(&["sslrootcert", "sslca", "serversslcert"]);
        let trusting = parameters.get("sslfactory").is_some_and(|class| class.ends_with("NonValidatingFactory"));
        if trusting {
            parameters.take(&["sslfactory"]);
        }
        let mut flag = |names: &[&str]| match parameters.take(names).map(|value| simplify(&value)).as_deref() {
            None => Ok(None),
            Some("true" | "yes" | "on" | "1") => Ok(Some(true)),
            Some("false" | "no" | "off" | "0") => Ok(Some(false)),
            Some(_) => Err(invalid(&format!("has a value for {} that is neither true nor false", names[0]))),
        };
        let used = flag(&["ssl", "usessl"])?;
        let required = flag(&["requiressl"])?;
        let trusted = flag(&["trustservercertificate"])?.or(trusting.then_some(true));
        let verified = flag(&["verifyservercertificate"])?.or(trusted.map(|trusted| !trusted));
        let mode = match parameters.take(&["sslmode"]).map(|mode| simplify(&mode)).as_deref() {
            Some("disable" | "disabled") => TlsMode::Disable,
            Some("allow" | "prefer" | "preferred") => TlsMode::Prefer,
            Some("require" | "required" | "trust") => TlsMode::Require,
            Some("verifyca") => TlsMode::VerifyCa,
            Some("verifyfull" | "verifyidentity") => TlsMode::VerifyFull,
            Some(_) => {
                return Err(invalid("has an sslmode other than disable, prefer, require, verify-ca and verify-full"));
            }
            None => match (required.filter(|required| *required).or(used), verified) {
                (Some(false), _) => TlsMode::Disable,
                (_, Some(true)) if authority.is_some() => TlsMode::VerifyCa,
                (_, Some(true)) => TlsMode::VerifyFull,
                // MySQL's JDBC driver verifies only when told to. PostgreSQL's and MariaDB's do unless told not to.
                (Some(true), None) if !scheme.starts_with("mysql") => TlsMode::VerifyFull,
                (Some(true), _) => TlsMode::Require,
                (None, _) => TlsMode::Prefer,
            },
        };
        refuse_unmet_demands(parameters)?;
        let (mode, authority_file) = match authority {
            _ if mode == TlsMode::Disable => (mode, None),
            Some(name) if name == "system" => (TlsMode::VerifyFull, None),
            Some(file) => (mode.max(TlsMode::VerifyCa), Some(file.into())),
            // Anybody can get some certificate from a public authority.
            None if mode == TlsMode::VerifyCa => (TlsMode::VerifyFull, None),
            None => (mode, None),
        };
        Ok(Self { mode, authority_file })
    }

    /// The authorities in the file, or none without a file. It is read for each connection, so it can be replaced.
    pub fn authorities(&self) -> Result<Vec<CertificateDer<'static>>> {
        let Some(file) = &self.authority_file else { return Ok(Vec::new()) };
        let unusable = |problem: &dyn std::fmt::Display| {
            StorageError::unavailable(format!("the CA file {} is unusable: {problem}", file.display()))
        };
        let bytes = std::fs::read(file).map_err(|error| unusable(&error))?;
        let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        let certificates: Vec<_> =
            CertificateDer::pem_slice_iter(text).collect::<Result<_, _>>().map_err(|error| unusable(&error))?;
        if certificates.is_empty() { Err(unusable(&"it holds no certificate in PEM form")) } else { Ok(certificates) }
    }
}

#[allow(deprecated, reason = "ring lacks only post-quantum key exchange, and needs no more than a C compiler")]
pub fn crypto_provider() -> CryptoProvider {
    ring::default_provider()
}

/// Any other parameter may be ignored, but ignoring one of these would give less protection than was asked for.
fn refuse_unmet_demands(parameters: &Parameters) -> Result<()> {
    let about_tls = |name: &str| ["ssl", "tls", "cert", "truststore"].iter().any(|word| name.contains(word));
    if parameters.names().any(|name| about_tls(name) && !HARMLESS.contains(&name)) {
        return Err(invalid("has a TLS parameter that Wayhold does not know; use sslmode, and sslrootcert=FILE.pem"));
    }
    let checks_the_server = parameters.names().any(|name| matches!(name, "requireauth" | "requirepeer"));
    if checks_the_server || parameters.get("gssencmode") == Some("require") {
        return Err(invalid(
            "has gssencmode=require, require_auth or requirepeer, which Wayhold cannot honour; use sslmode=verify-full",
        ));
    }
    Ok(())
}

/// Adds what to do to a driver's complaint, where its own words do not tell.
pub fn with_advice(complaint: String) -> String {
    // These are rustls's names for a server that has no version or cipher in common with it.
    const TOO_OLD: [&str; 4] =
        ["ProtocolVersion", "ServerDoesNotSupportTls12Or13", "HandshakeFailure", "InsufficientSecurity"];
    let advice = if complaint.contains("UnsupportedCertVersion") {
        "the server's certificate is X.509 version 1; issue it again with a subjectAltName, which makes it version 3"
    } else if TOO_OLD.iter().any(|name| complaint.contains(name)) {
        "the server's TLS is probably too old; Wayhold needs TLS 1.2 or 1.3, with ECDHE and AES-GCM or ChaCha20, so \
         turn that on or upgrade the server"
    } else {
        return complaint;
    };
    format!("{complaint}: {advice}, or do without encryption with sslmode=disable")
}

#[cfg(test)]
mod tests {
    use super::super::Address;
    use super::TlsMode::*;

    #[test]
    fn each_spelling_gives_at_least_the_protection_of_its_own_driver() {
        for (scheme, query, expected) in [
            ("postgres", "", Prefer),
            ("postgres", "sslmode=require", Require),
            ("postgres", "sslmode=require&sslrootcert=ca.pem", VerifyCa),
            ("postgres", "sslmode=verify-ca", VerifyFull),
            ("postgres", "sslrootcert=system", VerifyFull),
            ("postgres", "ssl=true", VerifyFull),
            ("postgres", "ssl=true&sslfactory=org.postgresql.ssl.NonValidatingFactory", Require),
            ("mysql", "useSSL=false&verifyServerCertificate=false&allowPublicKeyRetrieval=true", Disable),
            ("mysql", "useSSL=true&enabledTLSProtocols=TLSv1.2", Require),
            ("mysql", "requireSSL=true", Require),
            ("mysql", "useSSL=true&verifyServerCertificate=true", VerifyFull),
            ("mysql", "ssl-mode=VERIFY_IDENTITY&ssl-ca=ca.pem", VerifyFull),
            ("mysql", "sslMode=DISABLED&ssl-ca=ca.pem", Disable),
            ("mariadb", "useSsl=true&serverSslCert=ca.pem", VerifyFull),
            ("mariadb", "useSsl=true&trustServerCertificate=true", Require),
            ("mariadb", "sslMode=trust", Require),
        ] {
            assert_eq!(Address::parse(&format!("{scheme}://db/game?{query}")).unwrap().tls.mode, expected, "{query}");
        }
    }
}
