//! Listing, searching and finding.

use std::collections::BTreeSet;
use std::fs;

use serde_json::{Value, json};
use wayhold_testbed::sample;

use super::{Site, column, until};

/// The names on every page.
fn walk(site: &Site, path: &str) -> Vec<String> {
    let (mut names, mut after) = (Vec::new(), String::new());
    loop {
        let page = site.get(&format!("{path}{after}"));
        names.extend(column(&page["players"], "name").iter().map(|name| name.as_str().unwrap().to_owned()));
        match &page["next"] {
            Value::Null => return names,
            next => after = format!("&after={}", next.to_string().trim_matches('"')),
        }
    }
}

#[test]
fn pages_hold_everybody_once_in_each_order() {
    let site = Site::start(23);
    let everybody: BTreeSet<_> = (0..23).map(sample::name).collect();
    for path in [
        "players?order=uuid",
        "players?order=name",
        "players?order=recent",
        "players?world=DEFAULT",
        "find?world=default",
    ] {
        let names = walk(&site, &format!("/api/{path}&limit=5"));
        assert!(names.len() == 23 && BTreeSet::from_iter(names) == everybody, "{path}");
    }
    assert!(walk(&site, "/api/players?order=name&limit=7").is_sorted());
    let entry = &site.get("/api/players?limit=1")["players"][0];
    assert!(entry["server"].is_null() && entry["position"]["y"].is_f64() && entry["world"] == "default", "{entry}");
}

#[test]
fn a_search_puts_names_that_start_with_it_first_and_soon_sees_a_new_player() {
    let site = Site::start(13);
    assert_eq!(walk(&site, "/api/players?search=PLAYER1&limit=2"), ["Player1", "Player10", "Player11", "Player12"]);
    let uuid = sample::uuid(7);
    for search in [&uuid.to_string()[..11], &uuid.simple().to_string().to_uppercase()] {
        assert_eq!(walk(&site, &format!("/api/players?search={search}")), ["Player7"]);
    }
    let mut newcomer = sample::player(50);
    newcomer.set_at("Components.Nameplate.Text", "Yer12").unwrap();
    site.save(50, &newcomer);
    until("they are found", || walk(&site, "/api/players?search=yer12&limit=1") == ["Yer12", "Player12"]);
    site.save(60, &sample::player(60));
    assert_eq!(walk(&site, "/api/players?search=player60"), ["Player60"], "an index is no proof that nobody matches");
}

#[test]
fn those_online_are_listed_at_once() {
    let site = Site::start(6);
    let _clients = [1, 4, 5].map(|index| site.join(index));
    let mut online = walk(&site, "/api/players?online=true&limit=2");
    online.sort();
    assert_eq!(online, ["Player1", "Player4", "Player5"]);
    assert_eq!(walk(&site, "/api/players?online=false&order=name&limit=2"), ["Player0", "Player2", "Player3"]);
    assert_eq!(walk(&site, "/api/players?online=true&world=hub"), [""; 0]);
    assert_eq!(column(&site.get("/api/servers"), "players"), [3]);
}

#[test]
fn damaged_and_stranded_players_are_flagged_and_a_repair_mends_what_is_safe() {
    let site = Site::start(3);
    fs::write(site.file(0), "{\"Components\": {").unwrap();
    fs::write(site.file(1), site.text(1).replace("\"World\": \"default\"", "\"World\": \"gone\"")).unwrap();
    let listed =
        |index| site.get(&format!("/api/players?problems=true&search={}", sample::uuid(index)))["players"][0].take();
    assert!(listed(0)["unreadable"].is_string() && listed(2)["problems"].is_null());
    assert!(listed(1)["problems"][0].as_str().unwrap().contains("gone"));
    site.send(&format!("GET /api/players/{}", sample::uuid(0)), json!(null)).fails(409, "damaged");
    assert_eq!(site.get("/api/check")["total"], 2);

    site.send("POST /api/repair", json!(null)).ok();
    assert_eq!(column(&site.get("/api/check")["problems"], "uuid"), [json!(sample::uuid(0))]);
    assert_eq!(column(&site.get("/api/find?where=Mod_Karma")["unreadable"], "uuid"), [json!(sample::uuid(0))]);
}

#[test]
fn pages_of_the_last_saved_hold_everybody_once_though_all_are_saved_between_them() {
    let site = Site::start(12);
    let mut names = Vec::new();
    let mut after = String::new();
    for round in 0..3 {
        let page = site.get(&format!("/api/players?order=recent&limit=4{after}"));
        names.extend(column(&page["players"], "name").iter().map(Value::to_string));
        after = format!("&after={}", page["next"].as_str().unwrap_or_default());
        // The last of this page is saved last, so a fresh order would start all over behind them.
        let last = page["players"][3]["name"].as_str().unwrap().trim_start_matches("Player").parse().unwrap();
        for index in (0..12).filter(|index| *index != last).chain([last]) {
            site.save(index, &sample::player(index).with("Round", round));
            std::thread::sleep(std::time::Duration::from_millis(2));
        }
        let newest = || site.get("/api/players?order=recent&limit=1")["players"][0]["name"].take();
        until("the index has the new order", || newest() == sample::name(last));
    }
    assert_eq!((BTreeSet::from_iter(&names).len(), after.as_str()), (12, "&after="));
}

#[test]
fn those_who_are_offline_are_on_the_map_however_many_are_online() {
    let site = Site::start(3);
    let _clients: Vec<_> = (100..310).map(|index| site.join(index)).collect();
    until("all are saved, and so are the most recent", || site.get("/api/status")["stored_players"] == 213);
    let occupants = site.get("/api/worlds/default/players");
    assert_eq!((&occupants["online_count"], occupants["offline"].as_array().unwrap().len()), (&json!(210), 3));
    assert_eq!(walk(&site, "/api/players?online=false&order=recent&limit=3").len(), 3);
    assert_eq!(site.get("/api/players?order=online_first&limit=1")["players"][0]["name"], "Player100");
}
