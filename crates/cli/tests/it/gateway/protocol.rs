//! The gateway's requests by themselves: repeats, lost answers, bad input, and what the token opens.

use std::os::unix::fs::PermissionsExt;

use ureq::http::{HeaderMap, Request};
use uuid::Uuid;
use wayhold::document::MAX_DOCUMENT_BYTES;
use wayhold_needs::needs;
use wayhold_testbed::sample;

use super::host::Host;
use super::process::{Gateway, with_coins};
use crate::binary::wait_until;

struct Answer {
    status: u16,
    headers: HeaderMap,
    body: String,
}

impl Answer {
    #[track_caller]
    fn header(&self, name: &str) -> &str {
        self.headers.get(format!("wayhold-{name}")).expect(&self.body).to_str().unwrap()
    }
}

fn send(gateway: &Gateway, token: &str, request: &str, body: &[u8]) -> Answer {
    let (method, path) = request.split_once(' ').unwrap();
    let agent = ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().new_agent();
    let request = Request::builder().method(method).uri(format!("http://{}{path}", gateway.address));
    let response = agent.run(request.header("authorization", format!("Bearer {token}")).body(body).unwrap());
    let (head, mut body) = response.unwrap().into_parts();
    Answer { status: head.status.as_u16(), headers: head.headers, body: body.read_to_string().unwrap() }
}

fn post(gateway: &Gateway, path: &str, body: &[u8]) -> Answer {
    send(gateway, &gateway.plugin_token(), &format!("POST /gateway/v1{path}&server=lobby"), body)
}

/// Starts a run and takes the player. Gives the query that names both.
fn join(gateway: &Gateway, player: Uuid) -> String {
    let run = format!("run={}", post(gateway, "/runs?", b"").header("run"));
    format!("{run}&session={}", post(gateway, &format!("/players/{player}/join?{run}"), b"").header("session"))
}

fn state(coins: i32) -> Vec<u8> {
    with_coins(sample::player(0), coins).to_json().into()
}

#[needs(postgres)]
#[test]
fn every_write_can_be_repeated_even_across_a_restart() {
    let mut gateway = Gateway::start();
    let ada = gateway.add_player(0);
    let session = join(&gateway, ada);
    let save = |gateway: &Gateway, number: i32| {
        post(gateway, &format!("/players/{ada}/save?{session}&sequence={number}"), &state(number)).status
    };
    assert_eq!([1, 1, 3, 2].map(|number| save(&gateway, number)), [200; 4]);
    gateway.kill();
    gateway.revive();
    assert_eq!([3, 1].map(|number| save(&gateway, number)), [200; 2]);
    assert_eq!([(); 2].map(|()| post(&gateway, &format!("/players/{ada}/leave?{session}"), b"").status), [200; 2]);
    assert_eq!(save(&gateway, 3), 200);
    assert_eq!((gateway.coins(ada), gateway.history(ada).len()), (3, 3));

    let edit = |id: u32| post(&gateway, &format!("/players/{ada}/edit?based_on=3&id={id}"), &state(4));
    assert_eq!([edit(7).header("revision"), edit(7).header("revision")], ["4", "4"]);
    assert_eq!(edit(8).status, 409, "somebody else's equal edit is not a repeat");
}

#[needs(postgres)]
#[test]
fn a_join_under_a_run_that_is_dead_is_refused_for_good() {
    let gateway = Gateway::start();
    let ada = gateway.add_player(0);
    let run = post(&gateway, "/runs?", b"").header("run").to_owned();
    send(&gateway, &gateway.plugin_token(), &format!("DELETE /gateway/v1/runs/{run}?server=lobby"), b"");
    assert_eq!(post(&gateway, &format!("/players/{ada}/join?run={run}"), b"").status, 410);
}

#[needs(java, postgres)]
#[test]
fn a_join_whose_answer_was_lost_locks_nobody_out() {
    let gateway = Gateway::with_lease(10);
    let (ada, mut host) = (gateway.add_player(0), Host::start(&gateway, "lobby"));
    let run = gateway.with_storage(async |it| it.servers().await)[0].run;
    let join_unheard = || assert_eq!(post(&gateway, &format!("/players/{ada}/join?run={run}"), b"").status, 200);

    join_unheard();
    gateway.await_release(ada);
    join_unheard();
    assert_eq!(host.does(ada, "login earn quit login"), "1");
    wait_until("the server has kept its run", || gateway.with_storage(async |it| it.players_of(run).await) == [ada]);
}

#[needs(postgres)]
#[test]
fn bad_requests_are_refused_and_change_nothing() {
    let gateway = Gateway::start();
    let ada = gateway.add_player(0);
    let (session, good) = (join(&gateway, ada), state(1));
    let save = format!("/players/{ada}/save?{session}&sequence=1");
    for (path, body, status) in [
        (save.clone(), &good[..500], 400),
        (save.clone(), b"", 400),
        (save.clone(), br#"{"Components": 5}"#, 400),
        (save.clone(), br#"{"Warps": []}"#, 400),
        (format!("/players/{}/edit?based_on=0&id=1", sample::uuid(1)), br#"{"Components": []}"#, 400),
        (format!("/players/{}/load?own_file=true", sample::uuid(1)), br#"{"Components": null}"#, 400),
        (format!("/players/{ada}/own-file?based_on=1&modified=0"), br#"{"Components": "x"}"#, 400),
        (save.clone(), &vec![b' '; MAX_DOCUMENT_BYTES + 1], 413),
        (save.replace("sequence=1", "sequence=0"), b"{}", 400),
        (save.replace("session=", "session=x"), b"{}", 400),
        (save.replace(&ada.to_string(), "Player0"), b"{}", 400),
        (format!("/players/{ada}/edit?id=1"), b"{}", 400),
        (format!("/players/{ada}/edit?based_on=1&id=1"), b"{}", 409),
        (format!("/players/{}/load?own_file=true", sample::uuid(1)), &good[..500], 400),
    ] {
        assert_eq!(post(&gateway, &path, body).status, status, "{path}");
    }
    assert_eq!((gateway.history(ada).len(), gateway.history(sample::uuid(1)).len()), (1, 0));

    let large = with_coins(sample::sized_player(0, 3 << 20), 2).to_json();
    assert_eq!((post(&gateway, &save, &large).status, gateway.coins(ada)), (200, 2));
    let newer = send(&gateway, &gateway.plugin_token(), "POST /gateway/v2/runs?server=lobby", b"");
    assert_eq!((newer.status, newer.header("protocol")), (404, "1"));
    assert!(newer.body.contains("speaks protocol 1"));
}

#[needs(postgres)]
#[test]
fn the_plugins_token_is_private_and_opens_only_the_plugins_routes() {
    let mut gateway = Gateway::start();
    let (ada, token) = (gateway.add_player(0), gateway.plugin_token());
    let file = gateway.folder.path().join(".wayhold/plugin.token");
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);

    assert!(send(&gateway, &gateway.operator_token, "GET /api/players", b"").body.contains("Player0"));
    for request in ["GET /api/players", "GET /metrics", &format!("GET /api/players/{ada}/history")] {
        assert_eq!(send(&gateway, &token, request, b"").status, 403);
    }
    assert_eq!(send(&gateway, "not-the-right-token", "POST /gateway/v1/players", b"").status, 401);
    assert_eq!(send(&gateway, &gateway.operator_token, "POST /gateway/v1/players", b"").body, format!("{ada}\n"));

    let native = gateway.with_storage(async |it| it.start_run("native").await);
    assert_eq!(send(&gateway, &token, &format!("DELETE /gateway/v1/runs/{}?server=a", native.id()), b"").status, 400);
    assert!(gateway.wayhold("servers").contains("native"));

    gateway.kill();
    gateway.revive_with(&[("WAYHOLD_PLUGIN_TOKEN", "given-by-the-operator")]);
    let statuses =
        [&token, "given-by-the-operator"].map(|it| send(&gateway, it, "POST /gateway/v1/players", b"").status);
    assert_eq!(statuses, [401, 200]);
}
