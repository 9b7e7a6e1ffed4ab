//! The stream that keeps the console live.

use std::io::{BufRead, BufReader};

use serde_json::{Value, json};
use wayhold_server::http::Role;

use super::Site;
use super::access::log_in;

/// Each event's name and data, until the stream ends.
fn follow(site: &Site, key: &str, query: &str) -> Result<impl Iterator<Item = (String, Value)> + use<>, ureq::Error> {
    let request = ureq::get(site.url(&format!("/api/events?{query}"))).config().proxy(None).build();
    let body = request.header("authorization", key).call()?.into_body();
    let mut lines = BufReader::new(body.into_reader()).lines().map(Result::unwrap).filter(|line| !line.is_empty());
    Ok(std::iter::from_fn(move || {
        let name = lines.next()?.strip_prefix("event: ").unwrap().to_owned();
        Some((name, serde_json::from_str(lines.next()?.strip_prefix("data: ").unwrap()).unwrap()))
    }))
}

#[test]
fn a_route_is_sent_at_first_and_then_only_when_it_changes_until_the_logout() {
    let site = Site::start(1);
    let key = log_in(&site, Role::ReadOnly);
    let mut events = follow(&site, &key, "route=/api/players/Player0").unwrap();
    assert_eq!(events.next().unwrap().1["body"], site.get("/api/players/Player0"));
    assert_eq!([(); 2].map(|()| events.next().unwrap().0), ["beat", "beat"]);

    site.send("POST /api/players/Player0/remove", json!(null)).ok();
    let (_, gone) = events.find(|(_, data)| data["status"] == 404).unwrap();
    assert_eq!((&gone["route"], &gone["body"]["error"]), (&json!(0), &json!("removed")));

    site.request("POST /logout", &[("authorization", &key)], "");
    assert!(events.take(30).count() < 30, "it outlasts its login");
}

#[test]
fn what_can_be_followed_and_by_how_many_is_limited() {
    let site = Site::start(1);
    let too_many = ["route=/api/servers"; 17].join("&");
    for query in ["", "route=/api/check", "route=/metrics", "route=http://localhost/api/servers", &too_many] {
        site.send(&format!("GET /api/events?{query}"), json!(null)).fails(400, "invalid");
    }
    let reader = log_in(&site, Role::ReadOnly);
    for (route, status) in [("/api/events", 404), ("/api/players/Player0/document", 400), ("/api/undo", 405)] {
        let mut events = follow(&site, &reader, &format!("route={route}")).unwrap();
        assert_eq!(events.find(|(name, _)| name == "answer").unwrap().1["status"], status, "{route}");
    }

    let mut open = Vec::new();
    super::until("those that have hung up have made room", || {
        open.extend(std::iter::from_fn(|| follow(&site, &reader, "route=/api/crashes").ok()).take(65));
        open.len() >= 64
    });
    assert_eq!(open.len(), 64);
    assert!(
        follow(&site, &log_in(&site, Role::Operator), "route=/api/crashes").is_ok(),
        "readers keep no operator out"
    );
}
