//! What happens under a page that is open shows on it.

use serde_json::json;
use wayhold_needs::needs;
use wayhold_testbed::browser::Browser;
use wayhold_testbed::sample;

use super::{GO_AHEAD, player_at, with_gems};
use crate::http::Site;

#[needs(chromium)]
#[test]
fn a_save_under_an_open_page_shows_at_once_and_leaves_the_focus_the_scrolling_and_the_zoom_alone() {
    let site = Site::start(3);
    site.save(0, &sample::player(0));
    // As the game does it, with nobody to take the file into history.
    let replace_file = |gems| site.replace_file(0, &with_gems(sample::player(0), gems));

    let mut browser = site.browse("players/Player0/timeline");
    browser.sees(".toolbar", "1 save");
    browser.tabs_to(".chart", "");
    replace_file(71);
    browser.sees(".toolbar", "2 saves");
    browser.sees(".moment .gained", "Gem+71");
    assert_eq!(browser.evaluate("document.activeElement.className"), "chart");

    browser.click(".tabs a", "Document");
    browser.sees(".source", "\"Quantity\": 71");
    browser.evaluate("document.querySelector('.source').scrollTop = 500");
    replace_file(1072);
    browser.sees(".source", "\"Quantity\": 1072");
    assert_eq!(browser.evaluate("document.querySelector('.source').scrollTop"), 500);

    browser.click(".tabs a", "Overview");
    browser.click(".slot", "Gem 1072");
    replace_file(73);
    browser.sees(".stack-detail", "73 items");
    assert_eq!(browser.evaluate("document.activeElement.ariaLabel"), "Gem 73");

    browser.click("nav a", "Map");
    browser.sees(".pin", "Player2");
    browser.click(".controls button", "Zoom out");
    let columns = |browser: &mut Browser| {
        browser.evaluate("[...document.querySelectorAll('.plane [x1]')].map((it) => it.x1.baseVal.value)")
    };
    let before = columns(&mut browser);
    site.send("PUT /api/warps/quarry", json!({"world": "default", "point": [5, 80, 5]})).ok();
    site.send("POST /api/players/Player2/remove", json!(null)).ok();
    site.save(1, &player_at(1, 33.0, 44.0));
    browser.sees(".pin.warp", "quarry");
    browser.sees_no(".pin", "Player2");
    browser.sees(".picks button", "Player1default (33, 80, 44)");
    browser.click(".picks button", "Player1");
    browser.click(".picks button", "The warp quarry");
    browser.click(GO_AHEAD, "Teleport");
    browser.sees(".traveller", "default (5, 80, 5)");
    browser.sees(".pin.chosen", "(5, 80, 5)");
    assert_eq!(columns(&mut browser), before, "the map has moved");
}

#[needs(chromium)]
#[test]
fn a_change_that_the_game_overwrites_is_shown_and_made_again_once_and_a_gift_waits_across_a_save() {
    let site = Site::start(2);
    site.save(0, &sample::player(0));
    site.save(1, &sample::player(1));
    let mut browser = site.browse("players/Player0");
    browser.sees("h1", "Player0");
    site.send("POST /api/players/Player0/give", json!({"item": "Gem", "count": 5})).ok();
    browser.sees(".slot", "Gem 5");
    site.save(0, &player_at(0, 1.0, 1.0));
    browser.sees(".notice.bad", "“give 5 Gem”, by api, was lost: the game overwrote it");
    browser.sees_no(".slot", "Gem 5");

    site.send("POST /api/players/Player1/give", json!({"item": "Filler", "count": 1400})).ok();
    assert_eq!(site.send("POST /api/players/Player1/give", json!({"item": "Gem"})).status, 202);
    browser.click("nav a", "Problems");
    browser.click(".inboxes button", "Make it again");
    browser.sees("dialog .gained", "Gem+5");
    browser.double_click(GO_AHEAD, "Make it again");
    browser.sees_no(".inboxes", "Player0");
    assert_eq!(site.owned(0, "Gem"), 5);

    // The game's next save has no more room than the last, and the one after it has.
    browser.click(".inboxes a", "Player1");
    let mut player = site.document(1);
    player.set_at("Components.Player.GameMode", "Creative").unwrap();
    site.save(1, &player);
    browser.sees(".facts", "Creative");
    browser.sees(".notice.warn", "“give 1 Gem”, by api, is not done yet");
    player.remove_at("Components.Player.Inventory.Storage.Items.0").unwrap();
    site.save(1, &player);
    browser.click(".notice button", "Try again");
    browser.double_click(GO_AHEAD, "Try again");
    browser.sees(".toast.good", "Nothing is waiting");
    browser.sees(".slot", "Gem 1");

    // This one waits, and fails once the game has saved an inventory that could never hold it.
    assert_eq!(site.send("POST /api/players/Player1/give", json!({"item": "Gem", "count": 2000})).status, 202);
    let mut player = site.document(1);
    player.set_at("Components.Player.Inventory.Storage.Capacity", 1).unwrap();
    site.save(1, &player);
    site.send("POST /api/players/Player1/retry", json!({})).ok();
    browser.sees(".notice.bad", "“give 2000 Gem”, by api, has failed");
    browser.click("nav a", "Problems");
    browser.click(".inboxes button", "Make it again");
    browser.sees("dialog .notice", "it needs 20 slots");
}
