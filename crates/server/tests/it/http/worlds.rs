//! Terrain, chests and items.

use std::fs::File;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};
use wayhold_sample_worlds::World;
use wayhold_sample_worlds::assets::{Pack, icon};
use wayhold_testbed::sample;

use super::{Site, column};

/// Writes the default world, dated so long ago that the date is to be trusted.
pub fn save(world: &World, server: &std::path::Path, minutes_ago: u64) {
    let folder = server.join("universe/worlds/default");
    world.write(&folder);
    let file = File::options().write(true).open(folder.join("chunks/0.0.region.bin")).unwrap();
    file.set_modified(SystemTime::now() - Duration::from_secs(60 * minutes_ago)).unwrap();
}

/// The status, the `ETag` and the bytes of a picture.
fn picture(site: &Site, path: &str, known: &str) -> (u16, String, Vec<u8>) {
    let token = format!("Bearer {}", site.http.tokens().operator.expose());
    let request = ureq::get(site.url(path)).config().proxy(None).build();
    let mut response = request.header("authorization", token).header("if-none-match", known).call().unwrap();
    let tag = response.headers().get("etag").map_or("", |tag| tag.to_str().unwrap()).to_owned();
    (response.status().as_u16(), tag, response.body_mut().read_to_vec().unwrap())
}

#[test]
fn tiles_and_chests_follow_the_games_saves() {
    let folder = sample::server(1);
    let mut world = World::flat(0..32, 0..32, 20);
    world.chest([5, 21, 7], &[("Ore_Gold", 3)]);
    save(&world, folder.path(), 2);
    let site = Site::on(folder);

    let terrain = site.get("/api/worlds/DEFAULT/terrain");
    assert_eq!(terrain["bounds"], json!({"min_x": 0, "min_z": 0, "max_x": 31, "max_z": 31}));
    assert_eq!(site.get("/api/worlds/hub/terrain")["readable"], false);
    let (status, tag, before) = picture(&site, "/api/worlds/default/tiles/0/0/0", "");
    assert!(status == 200 && before.starts_with(b"\x89PNG"));
    assert_eq!(picture(&site, "/api/worlds/default/tiles/0/0/0", &tag).0, 304);
    assert_eq!(site.get("/api/chests?item=ore_gold")["chests"][0]["items"], json!([{"id": "Ore_Gold", "quantity": 3}]));

    world.chest([6, 21, 7], &[("Ore_Gold", 4)]);
    save(&world, site.folder.path(), 1);
    assert_ne!(site.get("/api/worlds/default/terrain")["version"], terrain["version"]);
    let (status, _, after) = picture(&site, "/api/worlds/default/tiles/0/0/0", &tag);
    assert!(status == 200 && after != before);
    assert_eq!(column(&site.get("/api/chests")["chests"], "block").len(), 2);
    assert_eq!(site.get("/api/find?item=Ore_Gold&in_worlds=true")["in_worlds"]["in_chests"], 7);

    assert_eq!(picture(&site, "/api/worlds/default/tiles/4/2147483647/-2147483648", "").0, 200);
    assert_eq!(picture(&site, "/api/worlds/default/map", "").0, 200);
    site.send("GET /api/worlds/default/tiles/5/0/0", Value::Null).fails(409, "refused");
    site.send("GET /api/worlds/..%2F..%2Funiverse/terrain", Value::Null).fails(404, "not_found");
}

#[test]
fn a_teleport_heeds_the_ground_whether_the_player_is_online_or_not() {
    let folder = sample::server(2);
    save(&World::flat(0..32, 0..32, 20), folder.path(), 1);
    let site = Site::on(folder);
    let _online = site.join(1);
    for player in ["Player0", "Player1"] {
        let teleport = |body| site.send(&format!("POST /api/players/{player}/teleport"), body);
        let height = |body| teleport(body).ok()["differences"]["moved"]["to"]["position"]["y"].clone();
        let refusal = teleport(json!({"to": {"point": [5, 5, 5]}})).fails(409, "refused");
        assert!(refusal.ends_with("the nearest safe spot is 5.5 21 5.5"), "{refusal}");
        assert_eq!(height(json!({"to": {"point": [5, 5, 5]}, "landing": "exact"})), 5.0);
        assert_eq!(height(json!({"to": {"ground": [9, 9]}, "landing": "safe"})), 21.0);
        let warnings = teleport(json!({"to": {"point": [500, 5, 5]}})).ok()["warnings"].to_string();
        assert!(warnings.contains("could not check the ground"), "{player}: {warnings}");
    }
}

#[test]
fn items_have_their_names_and_icons_and_a_bad_icon_is_refused() {
    let folder = sample::server(0);
    let mut huge = icon([0; 3]);
    huge[16..20].copy_from_slice(&50_000_u32.to_be_bytes());
    let mut pack = Pack::game().item("Secret", r#"{"Icon": "../manifest.json"}"#);
    for (id, bytes) in [("Huge", huge), ("Page", b"<script>".to_vec())] {
        pack =
            pack.item(id, &format!(r#"{{"Icon": "Icons/{id}.png"}}"#)).file(&format!("Common/Icons/{id}.png"), bytes);
    }
    pack.write_zip(folder.path().join("Assets.zip"));
    let site = Site::on(folder);

    let sword =
        json!({"id": "Weapon_Sword_Iron", "name": "Iron Sword", "max_stack": 1, "max_durability": 120.0, "icon": true});
    assert_eq!(site.get("/api/items?search=iron%20SW"), json!([sword]));
    assert_eq!(picture(&site, "/api/items/Weapon_Sword_Iron/icon", "").2, icon([150, 160, 190]));
    for (id, status, error) in [("Huge", 409, "damaged"), ("Page", 409, "damaged"), ("Secret", 404, "not_found")] {
        site.send(&format!("GET /api/items/{id}/icon"), Value::Null).fails(status, error);
    }
}
