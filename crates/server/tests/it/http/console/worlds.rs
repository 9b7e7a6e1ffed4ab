//! Terrain, chests and the game's items in the console.

use serde_json::json;
use wayhold::Document;
use wayhold_needs::needs;
use wayhold_sample_worlds::World;
use wayhold_sample_worlds::assets::Pack;
use wayhold_testbed::sample;

use super::{GO_AHEAD, player_at};
use crate::http::Site;
use crate::http::worlds::save;

/// The red, green and blue of the terrain at the middle of the map, once there is some.
const COLOUR: &str = "((canvas) => {
    const [red, green, blue, opacity] = canvas.getContext('2d').getImageData(canvas.width / 2, canvas.height / 2, 1, 1).data;
    return opacity > 0 && { red, green, blue };
})(document.querySelector('.plane canvas'))";

#[needs(chromium)]
#[test]
fn the_map_follows_the_games_saves_a_click_finds_safe_ground_and_a_loss_points_to_its_chest() {
    let folder = sample::server(0);
    Pack::game().write_zip(folder.path().join("Assets.zip"));
    let mut world = World::flat(0..64, 0..64, 20);
    save(&world, folder.path(), 2);
    let site = Site::on(folder);
    let mut player = player_at(0, 8.0, 8.0);
    player.set_at("Components.Transform.Position.Y", 21.0).unwrap();
    let ingots = Document::new().with("Id", "Ingredient_Bar_Iron").with("Quantity", 40);
    let mut rich = player.clone();
    rich.set_at("Components.Player.Inventory.Storage.Items.35", ingots).unwrap();
    site.save(0, &rich);
    // The map begins halfway between its markers.
    site.send("PUT /api/warps/corner", json!({"world": "default", "point": [55, 21, 55]})).ok();

    let mut browser = site.browse("players/Player0");
    browser.sees(".slot:has(img)", "Iron Ingot 40");
    browser.until("document.querySelector('.slot img').naturalWidth > 0");

    browser.click(".heading a", "Map");
    let grass = browser.until(COLOUR);
    assert!(grass["green"].as_u64() > grass["red"].as_u64(), "{grass}");
    world.flood(26..38, 20..21, 26..38, "Lava");
    world.chest([10, 21, 8], &[("Ingredient_Bar_Iron", 40)]);
    save(&world, site.folder.path(), 1);
    site.save(0, &player);
    browser.until(&format!("((now) => now && now.red > now.green)({COLOUR})"));

    // The middle of the map is the middle of the lava.
    browser.click(".plane", "");
    browser.sees("dialog h2", "safe ground at 31, 31");
    browser.click(GO_AHEAD, "Teleport");
    browser.sees(".toast", "moved");
    let position = &site.get("/api/players/Player0")["position"];
    let is_over_lava = ["x", "z"].iter().all(|axis| (26.0..38.0).contains(&position[axis].as_f64().unwrap()));
    assert!(position["y"] == 21.0 && !is_over_lava, "{position}");

    browser.go(&site.page("players/Player0/timeline?at=2"));
    browser.sees(".moment .hint", "put into the chest at 10 21 8");
    browser.sees(".moment .lost", "Iron Ingot−40");
    browser.go(&site.page("find?item=iron%20ingot"));
    browser.click("td a", "default (10, 21, 8)");
    browser.sees(".opened-chest", "Iron Ingot40");
    browser.click(".opened-chest button", "Close");
    browser.click(".pin.chest", "the chest with 40 Iron Ingot");
    browser.sees(".opened-chest h2", "10, 21, 8");
}
