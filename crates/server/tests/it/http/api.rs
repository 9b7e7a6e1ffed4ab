//! Changing players, and bringing them back.

use serde_json::{Value, json};
use wayhold_testbed::sample;

use super::{Site, column};

fn owned(site: &Site, item: &str) -> Vec<Value> {
    column(&site.get(&format!("/api/find?item={item}"))["players"], "count")
}

#[test]
fn each_change_has_a_dry_run_that_leaves_the_file_and_a_revision_that_restores_it() {
    let site = Site::start(2);
    let original = site.text(0);
    for (line, body) in [
        ("POST teleport", json!({"to": {"point": [1, 80, -5.5]}, "world": "hub", "yaw": 90})),
        ("POST teleport", json!({"to": {"offset": [0, 10, 0]}})),
        ("POST teleport", json!({"to": {"warp": "MARKET"}})),
        ("POST teleport", json!({"to": {"player": "Player1"}})),
        ("POST teleport", json!({"to": "spawn", "world": "mines"})),
        ("POST set", json!({"path": "Mod_Karma.Points", "value": 9_007_199_254_740_993_i64})),
        ("POST unset", json!({"path": "Mod_Karma"})),
        ("POST give", json!({"item": "Gem", "count": 150})),
        ("PUT homes/my%20base", json!({})),
        ("POST remove", json!(null)),
    ] {
        let line = line.replace(' ', " /api/players/Player0/");
        let preview = site.send(&format!("{line}?dry_run=true"), body.clone()).ok();
        assert!(preview["dry_run"] == true && site.text(0) == original, "{line}");
        let report = site.send(&line, body).ok();
        assert_eq!(report["message"], preview["message"]);
        assert!(!site.file(0).exists() || site.text(0) != original, "{line}");
        site.send("POST /api/players/player0/restore?confirm=true", json!({"at": report["previous_revision"]})).ok();
        assert!(site.text(0) == original, "{line}");
    }
    assert_eq!(site.get("/api/players/Player0/history?limit=1")["revisions"][0]["by"], "api");
    assert!(*site.send("GET /api/players/Player0/document?at=1", json!(null)).response.body() == original);
}

#[test]
fn an_edit_based_on_a_stale_revision_is_a_conflict_online_and_offline() {
    let site = Site::start(2);
    let _client = site.join(1);
    for player in ["/api/players/Player0", "/api/players/Player1"] {
        let set = |query: &str, points| {
            site.send(&format!("POST {player}/set{query}"), json!({"path": "Mod_Karma.Points", "value": points}))
        };
        let seen = format!("?based_on={}", set("", 1).ok()["revision"]);
        set(&seen, 2).ok();
        set(&seen, 3).fails(409, "conflict");
        assert_eq!(site.get(&format!("{player}/value?path=Mod_Karma.Points")), 2);
    }
}

#[test]
fn a_file_that_the_game_saves_after_it_was_shown_is_a_conflict_too() {
    let site = Site::start(1);
    let seen = site.get("/api/players/Player0")["revision"].take();
    std::fs::write(site.file(0), site.text(0).replace("Adventure", "Creative")).unwrap();
    site.send(&format!("POST /api/players/Player0/remove?based_on={seen}"), json!(null)).fails(409, "conflict");
}

#[test]
fn a_name_that_two_players_have_just_come_to_share_changes_nobody() {
    let site = Site::start(2);
    assert_eq!(site.get("/api/players/PLAYER1")["uuid"], json!(sample::uuid(1)));
    std::fs::write(site.file(0), site.text(0).replace("Player0", "player1")).unwrap();
    site.send("POST /api/players/Player1/remove", json!(null)).fails(409, "ambiguous");
    super::until("a look is ambiguous too", || site.send("GET /api/players/Player1", json!(null)).status == 409);
}

#[test]
fn a_gift_with_an_id_is_given_once_and_one_without_room_waits() {
    let site = Site::start(1);
    let give = |id: &str, count| {
        site.send(&format!("POST /api/players/Player0/give?id={id}"), json!({"item": "Gem", "count": count}))
    };
    assert_eq!([(); 2].map(|()| give("order-1", 5).ok()["repeated"].take()), [false, true]);
    assert_eq!(give("order-2", 3000).status, 202);
    assert_eq!(column(&site.get("/api/players/Player0/inbox"), "id"), ["order-2"]);
    assert_eq!(site.send("POST /api/players/Player0/retry", json!({"cancel": "order-2"})).ok(), json!([]));
    assert_eq!(owned(&site, "Gem"), [5]);
}

#[test]
fn a_connected_player_is_teleported_live_and_the_metrics_count_it() {
    let site = Site::start(1);
    let (player, _client) = site.join(0);
    site.send("POST /api/players/Player0/teleport", json!({"to": {"warp": "market"}})).ok();
    assert_eq!(player.world().unwrap().name(), "hub");
    let lost = site.send("POST /api/players/Player0/teleport", json!({"to": "spawn", "world": "nowhere"}));
    assert!(lost.fails(409, "refused").contains("mines"));
    site.send("POST /api/players/Player0/erase", json!(null)).fails(409, "online");

    let metrics = || site.send("GET /metrics", json!(null)).response.into_body();
    let value = |text: &str, name: &str| -> f64 {
        let line = text.lines().find_map(|line| line.strip_prefix("wayhold_")?.strip_prefix(name)?.strip_prefix(' '));
        line.unwrap_or_else(|| panic!("no {name} in {text}")).parse().unwrap()
    };
    for counter in ["teleports_total{outcome=\"arrived\"}", "tick_seconds_count", "save_seconds_count"] {
        super::until(counter, || value(&metrics(), counter) >= 1.0);
    }
    let text = metrics();
    let names = ["players", "storage_up", "save_failures_total", "leases_lost_total"];
    assert_eq!(names.map(|name| value(&text, name)), [1.0, 1.0, 0.0, 0.0]);
    for times in ["tick_seconds", "save_seconds"] {
        let count = value(&text, &format!("{times}_count"));
        assert!(count >= 1.0 && value(&text, &format!("{times}_bucket{{le=\"+Inf\"}}")) == count, "{text}");
    }
}

#[cfg(unix)]
#[test]
fn beside_a_stock_server_a_change_waits_for_the_operators_word() {
    let site = Site::start(1);
    site.beside_a_stock_server();
    let before = site.text(0);
    for line in ["POST /api/players/Player0/remove", "POST /api/players/Player0/erase", "DELETE /api/warps/market"] {
        site.send(line, json!(null)).fails(409, "stock_server");
        site.send(&format!("{line}?dry_run=true"), json!(null)).ok();
    }
    assert!(site.text(0) == before);
    site.send("POST /api/players/Player0/remove?assume_offline=true", json!(null)).ok();
    site.send("GET /api/players/Player0", json!(null)).fails(404, "removed");
}

#[test]
fn an_uploaded_file_goes_into_history_by_its_date_and_everybody_can_be_rolled_back_to_it() {
    let site = Site::start(2);
    let token = format!("Bearer {}", site.http.tokens().operator.expose());
    let upload = |query: &str, body: &[u8]| {
        site.request(&format!("POST /api/import?{query}"), &[("authorization", &token)], body).ok()
    };
    let (mut old, before) = (sample::player(0), site.text(0));
    old.set_at("Components.Mod_Karma.Points", 7).unwrap();
    let query = format!("player={}&date=2026-01-15T10:00:00Z", sample::uuid(0));
    assert_eq!([(); 2].map(|()| upload(&query, &old.to_json())["added"].take()), [1, 0]);
    assert_eq!(upload("", b"no zip")["failed"].as_array().unwrap().len(), 1);
    assert!(site.text(0) == before);
    assert_eq!(column(&site.get("/api/players/Player0/blame?path=Mod_Karma.Points"), "after")[1], 7);

    site.send("POST /api/players/Player0/rekey", json!({"to": sample::uuid(0)})).fails(409, "refused");
    site.send("POST /api/restore", json!({"at": "2026-02-01T00:00:00Z"})).ok();
    assert!(site.text(0).as_bytes() == old.to_json());
}

#[test]
fn warps_and_worlds_are_listed_and_a_name_stays_a_name() {
    let site = Site::start(0);
    let spot = json!({"world": "MINES", "point": [1, 2, 3]});
    assert_eq!(site.send("PUT /api/warps/..%2F%3Cb%3E", spot).ok()["world"], "mines");
    assert_eq!(column(&site.get("/api/warps"), "name"), ["../<b>", "market"]);
    site.send("DELETE /api/warps/market", json!(null)).ok();
    site.send("DELETE /api/warps/market", json!(null)).fails(404, "not_found");
    let worlds = site.get("/api/worlds");
    assert_eq!(column(&worlds, "name"), sample::WORLDS);
    assert_eq!(worlds[1]["spawns"], json!([{"x": 0.5, "y": 80.0, "z": 0.5}]));
}

#[test]
fn a_whole_number_may_have_a_decimal_point_and_a_players_value_keeps_it() {
    let site = Site::start(1);
    let post = |route: &str, body| site.send(&format!("POST /api/players/Player0/{route}"), body).ok();
    assert_eq!(post("give", json!({"item": "Gem", "count": 2.0, "stack": 1.0}))["message"], "gained 2 Gem");
    post("teleport", json!({"to": {"point": [1.0, 80.0, 1.5]}}));
    post("teleport", json!({"to": {"back": 1.0}}));
    post("restore?confirm=true", json!({"at": 1.0}));
    post("set", json!({"path": "Mod_Karma.Weight", "value": 2.0}));
    assert!(site.text(0).contains(r#""Weight": 2.0"#));
}

#[test]
fn a_restore_that_takes_items_names_the_parameter_to_go_ahead_and_take_and_undo_have_routes() {
    let site = Site::start(1);
    let post = |route: &str, body| site.send(&format!("POST /api/players/Player0/{route}"), body);
    let gift = post("give", json!({"item": "Gem", "count": 9})).ok();
    assert!(post("restore", json!({"at": 1})).fails(409, "confirm").contains("9 Gem"));
    post("take", json!({"item": "Gem", "count": 4})).ok();
    post("restore", json!({"at": gift["revision"], "only": "lost-items", "items": ["Gem=1"]})).ok();
    assert_eq!(owned(&site, "Gem"), [6]);
    post("undo", json!(null)).ok();
    site.send("POST /api/undo", json!({"id": gift["id"]})).ok();
    assert!(owned(&site, "Gem").is_empty());
    post("give", json!({"item": "A".repeat(500_000)})).fails(409, "refused");
}

#[test]
fn a_repair_moves_only_those_whom_its_preview_listed_and_can_be_undone() {
    let site = Site::start(2);
    let strand = |index| {
        std::fs::write(site.file(index), site.text(index).replace(r#""World": "default""#, r#""World": "gone""#))
    };
    strand(0).unwrap();
    let preview = site.send("POST /api/repair?dry_run=true", json!(null)).ok();
    strand(1).unwrap();
    let repaired = site.send("POST /api/repair", json!({"problems": preview["problems"]})).ok();
    assert_eq!(column(&repaired["repairs"], "name"), ["Player0"]);

    site.send("POST /api/players/Player0/undo", json!({"id": repaired["repairs"][0]["id"]})).ok();
    assert_eq!(site.get("/api/players/Player0")["world"], "gone");
}

#[test]
fn an_uploaded_file_says_whose_it_is_and_replaces_them_only_if_that_is_confirmed() {
    let site = Site::start(1);
    let token = format!("Bearer {}", site.http.tokens().operator.expose());
    let file = sample::split_player(0).to_json();
    let upload = |query: &str| {
        site.request(&format!("POST /api/import?date=now{query}"), &[("authorization", &token)], &file[..])
    };
    assert!(upload("").fails(409, "confirm").contains("confirm=true"));
    assert_eq!(upload("&confirm=true").ok()["made_current"], json!([sample::uuid(0)]));
    assert!(site.text(0).as_bytes() == file);
}

#[test]
fn each_kind_of_change_that_the_game_has_overwritten_is_listed_and_is_made_again_once() {
    let site = Site::start(4);
    let with_gems = |index| {
        let mut player = sample::player(index);
        let stack = wayhold::Document::new().with("Id", "Gem").with("Quantity", 9);
        player.set_at("Components.Player.Inventory.Storage.Items.35", stack).unwrap();
        player
    };
    let gems = |index| {
        let player = wayhold::Document::parse(site.text(index)).unwrap();
        wayhold::player::Inventory::of(&player).totals().get("Gem").copied().unwrap_or(0)
    };
    for (index, route, body, expected) in [
        (0, "give", json!({"item": "Gem", "count": 2}), 11),
        (1, "take", json!({"item": "Gem"}), 0),
        (2, "restore", json!({"at": 1, "only": "inventory"}), 0),
        (3, "undo", json!({"id": "gift"}), 0),
    ] {
        let path = format!("/api/players/Player{index}");
        site.save(index, &sample::player(index));
        if route == "undo" {
            site.send(&format!("POST {path}/give?id=gift"), json!({"item": "Gem", "count": 9})).ok();
        }
        site.save(index, &with_gems(index));
        site.send(&format!("POST {path}/{route}?confirm=true"), body).ok();
        site.save(index, &with_gems(index).with("Played", true));

        let listed = site.get("/api/inboxes")["players"].take();
        assert_eq!(column(&listed, "name"), [sample::name(index)], "{route}");
        assert_eq!(column(&listed[0]["pending"], "status"), ["overwritten"], "{route}");
        let repeat = |query: &str| {
            site.send(&format!("POST {path}/repeat?{query}"), json!({"id": listed[0]["pending"][0]["id"]}))
        };
        let preview = repeat("dry_run=true").ok();
        assert!(preview["status"] == "changed" && gems(index) == 9, "{route}: {preview}");
        if route == "restore" {
            repeat("").fails(409, "confirm");
        }
        assert_eq!([(); 2].map(|()| repeat("confirm=true").ok()["repeated"].take()), [false, true], "{route}");
        assert_eq!((gems(index), site.get(&format!("{path}/inbox"))), (expected, json!([])), "{route}");
    }
}

#[test]
fn the_preview_of_a_repair_says_what_was_wrong() {
    let site = Site::start(2);
    std::fs::write(site.file(0), site.text(0).replace("\"World\": \"default\"", "\"World\": \"gone\"")).unwrap();
    std::fs::write(site.file(1), site.text(1).replace("Adventure", "Spectator")).unwrap();
    let preview = site.send("POST /api/repair?dry_run=true", json!(null)).ok();
    let messages = json!(column(&preview["repairs"], "message")).to_string();
    assert!(
        messages.contains("stranded in the missing world gone") && messages.contains("would refuse it"),
        "{messages}"
    );
}
