//! Finding a player, a place or a moment.

use std::collections::BTreeSet;

use serde_json::json;
use wayhold_needs::needs;
use wayhold_testbed::sample;

use super::{GO_AHEAD, player_at, with_gems};
use crate::http::Site;

#[needs(chromium)]
#[test]
fn paging_lists_each_player_once_while_they_are_saved_and_going_back_finds_the_page() {
    let site = Site::start(70);
    let mut browser = site.browse("players");
    let mut seen = Vec::new();
    for page in 1..=3 {
        browser.sees(".pager", &format!("Page {page}"));
        seen.extend(browser.texts(".who bdi"));
        if page < 3 {
            browser.double_click("button", "Next");
            browser.sees(".pager", &format!("Page {}", page + 1));
            for index in (0..70).step_by(page + 1) {
                site.save(index, &player_at(index, page as f64, 0.0));
            }
        }
    }
    assert_eq!((seen.len(), BTreeSet::from_iter(&seen).len()), (70, 70));

    let last = seen.last().unwrap();
    browser.click(".who", last);
    browser.sees("h1", last);
    browser.evaluate("history.back()");
    browser.sees(".pager", "Page 3");
    assert_eq!(browser.evaluate("document.activeElement.querySelector('bdi').textContent"), json!(last));
}

#[needs(chromium)]
#[test]
fn markers_that_overlap_have_a_chooser_and_the_keyboard_alone_reaches_every_destination() {
    let site = Site::start(0);
    for index in 0..60 {
        site.save(index, &player_at(index, if index < 3 { 300.0 } else { index as f64 * -10.0 }, 300.0));
    }
    for (warp, x) in [("east", 0.0), ("west", -0.5)] {
        site.send(&format!("PUT /api/warps/{warp}"), json!({"world": "default", "point": [x, 80, 0]})).ok();
    }
    let mut browser = site.browse("map");
    browser.click(".pin", "Player1 ");
    browser.sees(".overlap", "Player2");
    assert_eq!(browser.texts(".overlap bdi"), ["Player0", "Player1", "Player2"]);
    browser.click(".overlap button", "Player1");
    browser.sees(".chosen-player", "Player1");
    let labelled = browser.until("document.querySelector('.pin.warp:not([data-crowded])')?.textContent");
    browser.click(".pin.warp bdi", "");
    browser.sees("dialog h2", &format!("the warp {}", labelled.as_str().unwrap()));
    browser.presses("Escape");

    browser.types("/Player59");
    browser.tabs_to(".picks button", "Player59");
    browser.presses("Enter");
    browser.tabs_to(GO_AHEAD, "Teleport");
    browser.presses("Enter");
    browser.sees(".traveller", "(-590, 80, 300)");

    browser.tabs_to(".chosen-player a", "Player1");
    browser.presses("Enter");
    browser.tabs_to(".heading button", "Teleport");
    browser.presses("Enter");
    browser.sees("dialog select:focus", "");
    browser.presses("End");
    browser.presses("ArrowUp");
    browser.presses("Tab");
    browser.types("Player42");
    browser.sees("dialog .preview", "to default (-420, 80, 300)");
    browser.sees(GO_AHEAD, "Teleport");
    browser.presses("Enter");
    browser.sees(".heading", "(-420, 80, 300)");
    assert_eq!(browser.evaluate("document.activeElement.textContent"), "Teleport", "the focus is back");
}

#[needs(chromium)]
#[test]
fn the_timeline_charts_one_item_marks_pinned_saves_and_widens_its_range_for_an_older_save() {
    let site = Site::start(0);
    let token = format!("Bearer {}", site.http.tokens().operator.expose());
    for (minutes, gems) in [(300, 2), (200, 3), (30, 90), (20, 89), (10, 88), (5, 87)] {
        let line = format!("POST /api/import?player={}&confirm=true&date={minutes}m%20ago", sample::uuid(0));
        site.request(&line, &[("authorization", &token)], with_gems(sample::player(0), gems).to_json()).ok();
    }
    let mut browser = site.browse("players/Player0/timeline");
    browser.sees(".badge", "No large loss");
    browser.fills(".charted input", "gem");
    browser.sees(".chart .gain", "+87");
    browser.sees(".moment", "Revision 3");

    browser.double_click("button", "Pin");
    browser.sees(".moments [aria-current] .pinned", "");
    browser.sees(".chart .pinned", "");
    assert_eq!(site.get("/api/players/Player0/history")["revisions"][3]["pinned"], true);

    browser.click(".switcher label", "Last hour");
    browser.sees(".chart[aria-valuemax='3']", "");
    browser.click(".moments button", "2 · import");
    browser.sees(".chart[aria-valuemax='5'][aria-valuenow='1'][aria-valuetext^='3 items']", "");
    browser.sees(".switcher label:has(:checked)", "All");
}
