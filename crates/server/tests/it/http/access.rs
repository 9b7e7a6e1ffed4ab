//! Who gets in.

use std::fs;
use std::path::Path;

use serde_json::json;
use wayhold_server::http::{HttpServer, MAX_BODY_BYTES, Role, Token, Tokens};
use wayhold_testbed::files_in;

use super::Site;

fn bearer(site: &Site, role: Role) -> String {
    format!("Bearer {}", site.http.tokens().of(role).expose())
}

/// The `authorization` header of a browser that has logged in.
pub fn log_in(site: &Site, role: Role) -> String {
    let reply = site.request("POST /login", &[("authorization", &bearer(site, role))], "");
    assert_eq!(reply.header("set-cookie"), None, "a browser would send it to every port");
    format!("Bearer {}", reply.ok()["session"].as_str().unwrap())
}

#[test]
fn every_documented_route_needs_a_token_and_the_read_only_one_changes_nothing() {
    let site = Site::start(2);
    let document = site.request("GET /openapi.json", &[], "").ok();
    let before = files_in(&site.folder.path().join("universe"));
    let mut routes = 0;
    for (path, methods) in document["paths"].as_object().unwrap().iter().filter(|(path, _)| *path != "/healthz") {
        for method in methods.as_object().unwrap().keys() {
            let path = path.replace("{player}", "Player1").replace("{name}", "market").replace("{world}", "hub");
            let line = format!("{} {path}", method.to_uppercase());
            let with = |token: &str| site.request(&line, &[("authorization", token)], "");
            site.request(&line, &[], "").fails(401, "unauthorized");
            with("Bearer 00000000000000000000000000000000").fails(401, "unauthorized");
            with(&bearer(&site, Role::Plugin)).fails(403, "forbidden");
            assert_eq!(with(&bearer(&site, Role::ReadOnly)).status == 403, method != "get", "{line}");
            routes += 1;
        }
    }
    assert!(routes > 30 && files_in(&site.folder.path().join("universe")) == before);
    site.request("GET /api/nothing", &[], "").fails(401, "unauthorized");
    assert_eq!(site.request("GET /healthz", &[], "").ok(), json!({"status": "ok"}));
}

#[test]
fn a_plugins_route_is_closed_to_dashboards() {
    let site = Site::start(0);
    let status = |role| site.request("POST /plugin", &[("authorization", &bearer(&site, role))], "").status;
    assert_eq!([Role::Plugin, Role::Operator, Role::ReadOnly].map(status), [200, 200, 403]);
}

#[test]
fn the_link_hands_its_token_to_the_page_and_nothing_else() {
    let site = Site::start(0);
    let token = site.http.tokens().operator.expose();
    assert_eq!(site.http.login_link(), site.url(&format!("/login?token={token}")));
    let reply = site.request(&format!("GET /login?token={token}"), &[], "");
    assert_eq!(
        (reply.header("location"), reply.header("set-cookie")),
        (Some(&*format!("./#/login?token={token}")), None)
    );
    let odd = site.request("GET /login?token=%0D%0Ax:%20aaaaaaaaaaaaaaaaaaaa", &[], "");
    assert_eq!(odd.header("location"), Some("./#/login?token="));
}

#[test]
fn a_session_has_its_tokens_role_and_ends_alone_at_its_logout() {
    let site = Site::start(1);
    let status = |key: &str| site.request("GET /api/status", &[("authorization", key)], "");
    for (role, name) in [(Role::Operator, "operator"), (Role::ReadOnly, "read_only")] {
        let [key, colleagues] = [(); 2].map(|()| log_in(&site, role));
        assert!(key != bearer(&site, role) && status(&key).ok()["role"] == name);
        site.request("POST /login", &[("authorization", &key)], "").fails(403, "forbidden");
        assert_eq!(site.request("POST /logout", &[("authorization", &key)], "").status, 204);
        status(&key).fails(401, "unauthorized");
        status(&colleagues).ok();
    }
    site.request("POST /login", &[("authorization", &bearer(&site, Role::Plugin))], "").fails(403, "forbidden");
}

#[test]
fn too_many_logins_end_the_oldest_of_their_own_role() {
    let site = Site::start(0);
    let operator = log_in(&site, Role::Operator);
    let readers: Vec<_> = (0..257).map(|_| log_in(&site, Role::ReadOnly)).collect();
    let status = |key: &String| site.request("GET /api/servers", &[("authorization", key)], "").status;
    assert_eq!([&operator, &readers[0], &readers[1]].map(status), [200, 401, 200]);
}

#[test]
fn a_page_from_another_origin_can_do_nothing_even_with_a_sessions_key() {
    let site = Site::start(1);
    let (key, before) = (log_in(&site, Role::Operator), site.text(0));
    let foreign = [("origin", "http://127.0.0.1:1"), ("origin", "null"), ("sec-fetch-site", "same-site")];
    for line in ["POST /api/players/Player0/remove", "GET /api/players", "OPTIONS /api/players", "POST /logout"] {
        if !line.starts_with("OPTIONS") {
            for header in foreign {
                site.request(line, &[("authorization", &key), header], "").fails(403, "origin");
            }
        }
        assert_eq!(site.request(line, &[foreign[0]], "").header("access-control-allow-origin"), None);
        site.request(line, &[("authorization", &key), ("host", "rebound.example")], "").fails(403, "host");
    }
    assert!(site.text(0) == before);
    site.request("POST /api/players/Player0/remove", &[("authorization", &key), ("origin", &site.url(""))], "").ok();
}

#[test]
fn a_proxys_name_is_answered_once_it_is_known() {
    let mut site = Site::start(0);
    let server = HttpServer::new(Tokens::random()).known_as(["Panel.example".to_owned()]);
    site.http = site.runtime.block_on(server.listen("127.0.0.1:0".parse().ok())).unwrap();
    let status = |host| site.request("GET /login?token=x", &[("host", host)], "").status;
    let hosts = ["panel.example:8443", "LOCALHOST:9", "[::1]:9", "panel.example.other.example", "localhost.example"];
    assert_eq!(hosts.map(status), [303, 303, 303, 403, 403]);
}

#[test]
fn bad_requests_get_json_that_says_what_is_wrong() {
    let site = Site::start(1);
    let (token, before) = (bearer(&site, Role::Operator), site.text(0));
    let post = |kind, body: &str| {
        site.request("POST /api/players/Player0/give", &[("authorization", &token), ("content-type", kind)], body)
    };
    post("application/json", "{").fails(400, "invalid");
    post("application/json", r#"["Gem", 1, 1]"#).fails(400, "invalid");
    post("application/json", &"[".repeat(100_000)).fails(400, "invalid");
    post("text/plain", r#"{"item": "Gem"}"#).fails(415, "invalid");
    post("application/json", &" ".repeat(MAX_BODY_BYTES + 1)).fails(413, "too_large");
    assert!(post("application/json", r#"{"item": "Gem", "count": 0}"#).fails(400, "invalid").starts_with("count"));
    let too_many = post("application/json", r#"{"item": "Gem", "count": 99999999999}"#).fails(400, "invalid");
    assert!(too_many.ends_with("expected a whole number from 1 to 4294967295"), "{too_many}");
    let mistyped = site.send("POST /api/players/Player0/remove?dryrun=true", json!(null));
    assert!(mistyped.fails(400, "invalid").contains("dry_run"));
    site.send("GET /api/players?limit=1001", json!(null)).fails(400, "invalid");
    site.send("GET /api/nothing", json!(null)).fails(404, "not_found");
    site.send("DELETE /api/players", json!(null)).fails(405, "method");
    assert!(site.text(0) == before);
}

#[test]
fn every_file_of_the_console_is_served_under_the_strict_policy_and_nothing_else_is() {
    let (site, console) = (Site::start(0), Path::new(env!("CARGO_MANIFEST_DIR")).join("console"));
    let below = |folder| files_in(&console.join(folder)).into_keys().map(move |file| Path::new(folder).join(file));
    let files = ["lib", "styles", "ui", "views"]
        .into_iter()
        .flat_map(below)
        .chain(["main.js", "frame.js", "icon.svg"].map(Into::into));
    for file in files {
        let reply = site.request(&format!("GET /{}", file.to_str().unwrap().replace('\\', "/")), &[], "");
        assert!(*reply.response.body() == fs::read_to_string(console.join(&file)).unwrap(), "{file:?} is not served");
    }
    let page = site.request("GET /", &[], "");
    assert!(page.header("content-security-policy").unwrap().starts_with("default-src 'none'; script-src 'self';"));
    site.request("GET /package.json", &[], "").fails(404, "not_found");
}

#[test]
fn a_kept_token_outlasts_a_restart_and_any_editor() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join(".wayhold/read-only.token");
    let token = Token::kept_in(&file).unwrap();
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&file.metadata().unwrap()) & 0o077, 0);
    assert_eq!(Token::kept_in(&file).unwrap().expose(), token.expose());
    let text = format!("\u{feff}{}\r\n", token.expose());
    for saved in [text.clone().into_bytes(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        fs::write(&file, saved).unwrap();
        assert_eq!(Token::kept_in(&file).unwrap().expose(), token.expose());
    }
    fs::write(&file, "").unwrap();
    assert!(Token::kept_in(&file).unwrap_err().to_string().contains("read-only.token: a token is at least"));
    assert!(!format!("{token:?}").contains(token.expose()));
}
