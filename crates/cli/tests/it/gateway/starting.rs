//! The jar, its settings, and what happens when it cannot start.

use std::os::unix::fs::PermissionsExt;

use wayhold_needs::needs;

use super::host::{BUILT, DATA_FOLDER, EARLY, Host, SERVER, jdk, run};
use super::process::Gateway;

#[needs(java)]
#[test]
fn the_jar_has_this_releases_manifest_and_none_of_the_games_classes() {
    let listing = run(jdk("jar").arg("-tf").arg(BUILT.join("wayhold-plugin.jar")));
    let foreign = listing.lines().filter(|entry| !entry.starts_with("wayhold/") && !entry.starts_with("META-INF/"));
    assert_eq!(foreign.collect::<Vec<_>>(), ["manifest.json"]);
    let manifest = std::fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/../../plugin/manifest.json")).unwrap();
    assert_eq!(serde_json::from_slice::<serde_json::Value>(&manifest).unwrap()["Version"], env!("CARGO_PKG_VERSION"));
}

#[needs(java, postgres)]
#[test]
fn a_plugin_that_cannot_start_stops_the_server_with_an_error_and_says_why() {
    let gateway = Gateway::start();
    let (address, token) = (&gateway.address, gateway.plugin_token());
    for (settings, cause) in [
        (None, "this jar has no gateway for"),
        (Some(format!("gateway={address}")), "`token` is missing"),
        (Some(format!("token={token}")), "`gateway` is missing"),
        (Some(format!("gatway=http://{token}@{address}")), "line 1 sets none of"),
        (Some(format!("gateway={address}\ntoken=not-the-right-token")), "does not accept this token"),
        (Some(format!("gateway={address}/elsewhere\ntoken={token}")), "no such route"),
        (Some(format!("gateway=two words\ntoken={token}")), "`gateway` is not valid"),
        (Some(format!("gateway=http://{token}@{address}:99999")), "`gateway` is not valid"),
        (Some(format!("gateway={address}\ntoken={token}\nconsole=25570")), "`console` is for"),
        (Some("console=75570".to_owned()), "`console` is not valid"),
        (Some("console=everywhere".to_owned()), "`console` is not valid"),
        (Some(format!("gateway={address}\ntoken={token}\nname={}", "a".repeat(5000))), "too large"),
    ] {
        let mut host = Host::launch(EARLY, &[]);
        if let Some(settings) = &settings {
            host.configure(settings);
        }
        host.begins(SERVER, "start");
        assert_eq!(host.await_exit(), Some(1), "{cause}");
        let log = host.log();
        assert!(log.contains(cause), "{cause}");
        assert!(!log.contains(&token) && !log.contains("not-the-right-token"));
        if settings.is_none() {
            let template = host.path(DATA_FOLDER).join("wayhold.properties");
            assert_eq!(template.metadata().unwrap().permissions().mode() & 0o777, 0o600);
        }
    }
}

#[needs(java, postgres)]
#[test]
fn a_server_that_has_lost_its_settings_does_not_go_on_by_itself() {
    let gateway = Gateway::start();
    let mut host = Host::start(&gateway, "lobby");
    host.configure("");
    host.begins(SERVER, "reload");
    assert_eq!(host.await_exit(), Some(1));
    assert!(host.log().contains("`gateway` is missing, though this server has had one"));
}

/// Docker names a container after its project and its service, with underscores between.
#[needs(java, postgres)]
#[test]
fn the_gateways_host_name_may_have_an_underscore() {
    let gateway = Gateway::start();
    let (ada, mut host) =
        (gateway.add_player(0), Host::launch(EARLY, &[("JDK_JAVA_OPTIONS", "-Djdk.net.hosts.file=hosts")]));
    host.write("hosts", "127.0.0.1 my_gateway_1\n");
    let address = gateway.address.replace("127.0.0.1", "my_gateway_1");
    host.configure(format!("gateway=http://{address}\ntoken={}\nname=lobby", gateway.plugin_token()));
    assert_eq!(host.does(ada, "start login"), "0");
}

#[needs(java, postgres)]
#[test]
fn settings_are_read_as_people_save_them_and_the_environment_wins() {
    let gateway = Gateway::start();
    let text = format!("\u{FEFF}Gateway = \"http://{}/\" \r\nNAME: Café \r\ntoken=old\r\n", gateway.address);
    let utf16 = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (index, settings) in [(0, text.into_bytes()), (1, utf16)] {
        let ada = gateway.add_player(index);
        let mut host = Host::launch(EARLY, &[("WAYHOLD_PLUGIN_TOKEN", &gateway.plugin_token())]);
        host.configure(settings);
        host.does(ada, "start login");
        assert_eq!(gateway.owner(ada).as_deref(), Some("Café"));
        host.does(ada, "quit shutdown");
    }
    assert_eq!(gateway.wayhold("servers --json").trim(), "[]");
}

#[needs(java, postgres)]
#[test]
fn a_server_that_starts_before_the_gateway_refuses_logins_until_it_is_there() {
    let mut gateway = Gateway::start();
    gateway.kill();
    let (ada, mut host) = (gateway.add_player(0), Host::start(&gateway, "lobby"));
    host.fails(ada, "login", "refused: This server cannot reach its player storage");
    host.fails(ada, "copy", "cannot be reached");
    assert_eq!(host.does(SERVER, "stopping"), "false");

    gateway.revive();
    host.awaits_login(ada);
}
