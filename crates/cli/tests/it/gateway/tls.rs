//! Beyond loopback, tokens and players travel under TLS.

use std::fs;
use std::io::Read;
use std::net::TcpStream;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use wayhold_needs::needs;

use super::host::{EARLY, Host, LATER, SERVER, run};
use super::process::Gateway;
use crate::binary::wait_until;

/// The answer's headers and body. It takes any certificate.
pub fn curl(url: &str, token: &str) -> String {
    let authorization = format!("Authorization: Bearer {token}");
    run(Command::new("curl").args(["-sSik", "--noproxy", "*", "-H", &authorization, url]))
}

/// On every interface, though the test goes through loopback.
fn open_to_all(options: &str) -> Gateway {
    let mut gateway = Gateway::start();
    gateway.kill();
    gateway.options = format!("--http {} {options}", gateway.address.replace("127.0.0.1", "0.0.0.0"));
    gateway
}

fn refuses_to_start(settings: String, cause: &str) {
    let mut host = Host::launch(EARLY, &[]);
    host.configure(settings);
    host.begins(SERVER, "start");
    assert_eq!(host.await_exit(), Some(1));
    assert!(host.log().contains(cause), "{cause}");
}

#[needs(java, postgres)]
#[test]
fn one_line_gives_a_server_the_address_the_token_and_a_pin_that_outlasts_a_restart() {
    let mut gateway = open_to_all("--http-host localhost");
    gateway.revive();
    let line = gateway.plugin_link.clone();
    assert!(line.starts_with(&format!("https://{}@localhost:", gateway.plugin_token())), "{line}");
    let key = gateway.folder.path().join(".wayhold/tls.pem");
    assert_eq!(key.metadata().unwrap().permissions().mode() & 0o777, 0o600);

    // The certificate does not name this address. The pin is all that counts.
    let (ada, mut host) = (gateway.add_player(0), Host::launch(LATER, &[]));
    host.configure(format!("gateway={}", line.replace("localhost", "127.0.0.1")));
    host.does(ada, "start login earn save confirm");
    gateway.kill();
    gateway.revive();
    host.does(ada, "earn save confirm");
    assert_eq!((gateway.coins(ada), &gateway.plugin_link), (2, &line));

    let (unpinned, _) = line.split_once('#').unwrap();
    refuses_to_start(format!("gateway={unpinned}#sha256={}", "0".repeat(64)), "it is not the pinned one");
    refuses_to_start(format!("gateway={unpinned}"), "is not trusted");
    refuses_to_start(format!("gateway={}", unpinned.replace("https", "http")), "this port speaks TLS");

    // Another certificate at the same address gets no save.
    gateway.kill();
    fs::remove_file(key).unwrap();
    gateway.revive();
    host.does(ada, "earn save");
    wait_until("it says why", || host.log().contains("it is not the pinned one"));
    assert_eq!((host.does(ada, "saved").as_str(), gateway.coins(ada)), ("false", 2));
}

#[needs(postgres)]
#[test]
fn the_console_speaks_tls_while_another_client_hangs_in_its_handshake() {
    let mut gateway = open_to_all("");
    gateway.revive();
    let mut silent = TcpStream::connect(&gateway.address).unwrap();
    let answer = curl(&format!("https://{}/login?token={}", gateway.address, gateway.operator_token), "");
    assert!(answer.contains("location: ./#/login?token="), "{answer}");
    assert_eq!(silent.read(&mut [0]).unwrap(), 0, "it is dropped after ten seconds");
}

#[needs(java, postgres)]
#[test]
fn the_operator_can_bring_a_certificate_or_ask_for_plain_http() {
    let mut gateway = open_to_all("--tls-cert own.crt --tls-key own.key");
    let folder = gateway.folder.path().to_owned();
    let openssl = |arguments: &str| run(Command::new("openssl").args(arguments.split(' ')).current_dir(&folder));
    openssl("req -x509 -newkey rsa:2048 -nodes -subj /CN=gateway -keyout own.key -out own.crt");
    let fingerprint = openssl("x509 -in own.crt -noout -fingerprint -sha256").replace(':', "").to_lowercase();
    let as_notepad_saves_it = format!("\u{FEFF}{}", fs::read_to_string(folder.join("own.crt")).unwrap());
    fs::write(folder.join("own.crt"), as_notepad_saves_it.replace('\n', "\r\n")).unwrap();
    gateway.revive();
    let (_, pin) = gateway.plugin_link.split_once("#sha256=").unwrap();
    assert!(fingerprint.trim().ends_with(pin), "{fingerprint}");
    let (ada, mut host) = (gateway.add_player(0), Host::launch(EARLY, &[]));
    host.configure(format!("gateway={}@{}#sha256={pin}", gateway.plugin_token(), gateway.address));
    assert_eq!(host.does(ada, "start login"), "0");

    openssl("genrsa -out other.key 2048");
    for (files, cause) in [
        ("own.crt --tls-key other.key", "the key does not go with the certificate"),
        ("own.key --tls-key own.crt", "there is no certificate"),
        ("own.crt --tls-key own.crt", "there is no private key"),
        ("missing.crt --tls-key own.key", "missing.crt"),
    ] {
        let output = gateway.command(&format!("gateway --http 0 --tls-cert {files}")).output().unwrap();
        assert!(String::from_utf8_lossy(&output.stderr).contains(cause), "{output:?}");
    }

    let mut behind_a_proxy = open_to_all("--plain-http");
    behind_a_proxy.revive();
    assert!(curl(&format!("http://{}/healthz", behind_a_proxy.address), "").starts_with("HTTP/1.1 200"));
}

#[needs(postgres)]
#[test]
fn the_line_goes_into_a_private_file_when_the_output_may_be_a_log() {
    let gateway = Gateway::start();
    let (log, file) = (gateway.folder.path().join("log"), gateway.folder.path().join(".wayhold/plugin.properties"));
    let mut second = gateway.command("gateway --http 0").stdout(fs::File::create(&log).unwrap()).spawn().unwrap();
    wait_until("it says where the line is", || fs::read_to_string(&log).unwrap().contains("plugin.properties"));
    let _ = (second.kill(), second.wait());

    assert!(!fs::read_to_string(&log).unwrap().contains(&gateway.plugin_token()));
    assert!(fs::read_to_string(&file).unwrap().starts_with(&format!("gateway=http://{}@", gateway.plugin_token())));
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
}
