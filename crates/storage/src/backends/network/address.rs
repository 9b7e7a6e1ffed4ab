//! Connection strings, as libpq, the MySQL client and the JDBC drivers spell them.
//!
//! No error here repeats any part of the string: where a password is badly escaped, any part may belong to it.

use std::fmt;
use std::net::Ipv6Addr;
use std::time::Duration;

use super::parameters::{Parameters, decode, invalid, split_query};
use super::tls::Tls;
use crate::Result;

const DEFAULT_CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

/// Where a database is, and how to log in.
pub struct Address {
    pub hosts: Vec<Host>,
    pub user: Option<String>,
    pub password: Option<String>,
    pub database: Option<String>,
    pub tls: Tls,
    pub connect_timeout: Duration,
    /// Those that only one driver reads, and those that mean nothing here.
    #[cfg_attr(not(feature = "postgres"), allow(dead_code))]
    pub parameters: Parameters,
}

#[derive(Debug, PartialEq)]
pub struct Host {
    /// A name, an IP address, or the path of a Unix socket.
    pub name: String,
    pub port: u16,
}

impl Address {
    pub fn parse(url: &str) -> Result<Self> {
        let (scheme, rest) = url.split_once("//").ok_or_else(|| invalid("lacks the // before its host"))?;
        let postgres = scheme.starts_with("postgres");
        let (rest, mut parameters) = split_query(rest);
        let (login, rest) = rest.rsplit_once('@').unwrap_or(("", rest));
        let (user, password) = login.split_once(':').unwrap_or((login, ""));
        let (hosts, database) = rest.split_once('/').unwrap_or((rest, ""));
        let given = |text: &str| Some(decode(text)).filter(|text| !text.is_empty());

        let default_port =
            parameters.take(&["port"]).map_or(Ok(if postgres { 5432 } else { 3306 }), |text| port(&text))?;
        let hosts = parameters.take(&["host", "hostaddr", "socket", "localsocket"]).unwrap_or_else(|| decode(hosts));
        let connect_timeout = match parameters.take(&["connecttimeout"]).map(|text| text.parse::<u32>()) {
            None | Some(Ok(0)) => DEFAULT_CONNECT_TIMEOUT,
            // JDBC counts milliseconds for MySQL, and everything else counts seconds.
            Some(Ok(number)) if !postgres && number >= 100 => Duration::from_millis(number.into()),
            Some(Ok(number)) => Duration::from_secs(number.into()),
            Some(Err(_)) => return Err(invalid("has a connection timeout that is not a whole number")),
        };
        let from_environment = || std::env::var(if postgres { "PGPASSWORD" } else { "MYSQL_PWD" }).ok();
        let address = Self {
            hosts: hosts.split(',').map(|host| Host::parse(host.trim(), default_port)).collect::<Result<_>>()?,
            user: parameters.take(&["user", "username"]).or(given(user)),
            password: parameters.take(&["password", "pwd"]).or(given(password)).or_else(from_environment),
            database: parameters.take(&["dbname", "database"]).or(given(database.trim_end_matches(['/', '?']))),
            tls: Tls::parse(scheme, &mut parameters)?,
            connect_timeout,
            parameters,
        };
        if address.database.is_none() && !postgres {
            return Err(invalid("names no database; write mysql://HOST/DATABASE"));
        }
        Ok(address)
    }
}

impl Host {
    fn parse(text: &str, default_port: u16) -> Result<Self> {
        let (name, number) = match text.rsplit_once(':') {
            _ if text.ends_with(']') || text.parse::<Ipv6Addr>().is_ok() => (text, default_port),
            Some((_, end)) if text.starts_with('/') && port(end).is_err() => (text, default_port),
            Some((name, number)) => (name, port(number)?),
            None => (text, default_port),
        };
        let name = if name.is_empty() { "localhost" } else { name.trim_matches(['[', ']']) };
        if !name.starts_with('/') && !name.chars().all(|letter| letter.is_alphanumeric() || ".-_:%".contains(letter)) {
            return Err(invalid("has a host that is not a name or an address"));
        }
        Ok(Self { name: name.into(), port: number })
    }

    pub fn is_socket(&self) -> bool {
        self.name.starts_with('/')
    }
}

impl fmt::Display for Host {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_socket() {
            formatter.write_str(&self.name)
        } else if self.name.contains(':') {
            write!(formatter, "[{}]:{}", self.name, self.port)
        } else {
            write!(formatter, "{}:{}", self.name, self.port)
        }
    }
}

fn port(text: &str) -> Result<u16> {
    text.parse().map_err(|_| invalid("has a port that is not a number up to 65535"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parts(url: &str) -> String {
        let Address { hosts, user, password, database, .. } = Address::parse(url).unwrap();
        let hosts: Vec<_> = hosts.iter().map(Host::to_string).collect();
        [hosts.join(","), user.unwrap(), password.unwrap(), database.unwrap()].join(" ")
    }

    #[test]
    fn strings_are_read_as_people_paste_them() {
        for (url, expected) in [
            ("postgres://me:pw@db/game", "db:5432 me pw game"),
            (
                "postgresql://a,b:6432,[::1]/game?user=me@azure&password=a@b+c",
                "a:5432,b:6432,[::1]:5432 me@azure a@b+c game",
            ),
            ("postgres://me:p@ss/w:#?d@[::1]:1/game/?sslmode=disable", "[::1]:1 me p@ss/w:#?d game"),
            ("postgres://me:100%25%26%@/game?host=/run/postgresql", "/run/postgresql me 100%&% game"),
            ("postgres://me:pw@/game?host=::1,2001:db8::5&port=1", "[::1]:1,[2001:db8::5]:1 me pw game"),
            ("postgres://me:pw@/game?host=/cloudsql/project:region:db", "/cloudsql/project:region:db me pw game"),
            ("postgres://me:pw@/game?hostaddr=192.0.2.1&gssencmode=disable", "192.0.2.1:5432 me pw game"),
            ("mysql://db:3307/game?useUnicode=true&amp;user=me&amp;password=pw==", "db:3307 me pw== game"),
            ("mariadb:sequential://a, b/game?autoReconnect&User=me&PASSWORD=pw", "a:3306,b:3306 me pw game"),
        ] {
            assert_eq!(parts(url), expected);
        }
    }

    #[test]
    fn a_bad_string_is_refused_without_being_repeated() {
        for url in [
            "postgres://me:secret/game",
            "postgres://me:secret?a=b@db/game",
            "postgres://db;password=secret/game",
            "postgres://me:secret@db/game?gssencmode=require",
            "postgres://me:secret@db/game?require_auth=scram-sha-256",
            "mysql://me:secret@db",
            "mysql://db/game?connectTimeout=secret",
            "mysql://db/game?password=x&sslsecret=1",
            "mysql://db/game?sslMode=secret",
        ] {
            let error = Address::parse(url).err().expect(url).to_string();
            assert!(error.starts_with("the database's URL") && !error.contains("secret"), "{error}");
        }
    }
}
