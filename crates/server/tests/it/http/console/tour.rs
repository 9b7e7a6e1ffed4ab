//! Whole errands, from the login on.

use std::fs;
use std::time::Duration;

use serde_json::json;
use wayhold::Document;
use wayhold::player::Inventory;
use wayhold_server::bots::{self, Bots, Schedule, Travel};
use wayhold_server::quic::{ListenOptions, Listener};
use wayhold_testbed::browser::Browser;
use wayhold_testbed::sample;

use super::GO_AHEAD;
use crate::http::{Site, until};

/// Whether nothing sticks out sideways.
const FITS: &str =
    "[...document.querySelectorAll('html, .scroller, .card')].every((it) => it.scrollWidth <= it.clientWidth)";

#[wayhold_needs::needs(chromium)]
#[test]
fn an_operator_finds_a_player_sees_a_loss_restores_it_and_teleports_a_bot_from_the_map() {
    let site = Site::start(40);
    let (whole, mut robbed) = (sample::player(17), sample::player(17));
    robbed.set_at("Components.Player.Inventory.Storage.Items", Document::new()).unwrap();
    let stored_items = || Inventory::of(&Document::parse(site.text(17)).unwrap()).totals().values().sum::<i64>();
    site.save(17, &whole);
    let had = stored_items();
    site.save(17, &robbed);
    let lost = had - stored_items();

    let mut browser = Browser::open(&site.http.login_link());
    browser.sees("h1", "Players");
    browser.types("/yer17\n");
    browser.sees("h1", "Player17");
    browser.click(".tabs a", "Timeline");
    browser.sees(".chart .loss text", &format!("{:03}", lost % 1000));
    browser.click("button", "Restore from before this");
    browser.sees("dialog .gained h3", "Gained");
    assert_eq!(stored_items(), had - lost, "a preview changes nothing");
    browser.click(GO_AHEAD, "Restore");
    browser.sees(".toast", "gained");
    assert_eq!(stored_items(), had);
    browser.click(".toast button", "Undo");
    browser.click(GO_AHEAD, "Undo");
    browser.sees(".toast", "lost");
    assert_eq!(stored_items(), had - lost);
    assert_eq!(site.get("/api/players/Player17/history")["revisions"][0]["by"], "console");

    let _context = site.runtime.enter();
    let listener = Listener::bind("127.0.0.1:0".parse().unwrap(), ListenOptions::default()).unwrap();
    let listener = listener.serve(&site.universe).unwrap();
    let mut schedule = Schedule::default();
    (schedule.teleport_every, schedule.rest) = (Duration::from_secs(1 << 24), Duration::from_secs(3600));
    let _bots = Bots::start(listener.local_addr(), 1..=1, Travel::Universe(site.universe.clone()), schedule).unwrap();
    until("the bot is listed", || site.get("/api/players?search=bot")["players"][0]["server"].is_string());
    browser.click("nav a", "Map");
    browser.sees("h1", "Map");
    browser.types("/bot");
    until("the search has narrowed", || browser.evaluate("document.querySelectorAll('.picks li').length") == 1);
    browser.click(".picks button", "bot_0001");
    browser.sees(".chosen-player", "bot_0001");
    browser.selects("[name=world]", "hub");
    browser.click(".pin.warp", "Send bot_0001 to the warp market");
    browser.click(GO_AHEAD, "Teleport");
    browser.sees("main", "hub (20, 70, -9)");
    let bot = site.universe.player(bots::uuid(1)).unwrap();
    assert_eq!(bot.world().unwrap().name(), "hub");
    assert_eq!(site.runtime.block_on(bot.holder()).unwrap().position(), Some([20.5, 70.0, -8.5].into()));
}

#[wayhold_needs::needs(chromium)]
#[test]
fn on_a_phone_names_stay_text_no_page_overflows_and_the_console_asks_before_it_overwrites() {
    const MARKUP: &str = "<img src=x onerror=alert(1)>\"'&amp;</script>WWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWW";
    let site = Site::start(2);
    let mut player = sample::player(0);
    // A week of saves, so that the timeline offers every range.
    let token = format!("Bearer {}", site.http.tokens().operator.expose());
    for hours in [400, 100, 10, 5] {
        player.set_at("Components.Mod_Karma.Points", hours).unwrap();
        let line = format!("POST /api/import?player={}&history_only=true&date={hours}h%20ago", sample::uuid(0));
        site.request(&line, &[("authorization", &token)], player.to_json()).ok();
    }
    for points in 0..3 {
        player.set_at("Components.Mod_Karma.Points", points).unwrap();
        site.save(0, &player);
    }
    for path in ["Nameplate.Text", "Player.Inventory.HotBar.Items.0.Id", "Player.PlayerData.World"] {
        player.set_at(&format!("Components.{path}"), MARKUP).unwrap();
    }
    site.save(0, &player);
    site.send("PUT /api/warps/%3Cimg%20src=x%3E", json!({"world": "default", "point": [0, 80, 0]})).ok();
    site.beside_a_stock_server();

    let mut browser = Browser::open(&site.url("/"));
    browser.resize(360, 740);
    browser.click("input", "");
    browser.types(&format!("{}\n", site.http.login_link()));
    browser.sees("h1", "Players");
    let own = format!("players/{}", sample::uuid(0));
    for (page, selector, text) in [
        ("players", ".who", MARKUP),
        (&own, ".slot", MARKUP),
        (&format!("{own}/timeline"), ".items", MARKUP),
        (&format!("{own}/timeline?at=1"), ".switcher", "Last hourLast dayLast weekAll"),
        (&format!("{own}/document"), ".source", "<img src=x"),
        ("map", ".pin.warp", "<img src=x>"),
        ("problems", ".problems", MARKUP),
        ("find?where=Mod_Karma", ".players", MARKUP),
        ("servers", ".notice", "stock server"),
        ("players/%3Cimg%20src=x%3E", ".empty", "<img src=x>"),
    ] {
        browser.go(&site.url(&format!("/#/{page}")));
        browser.sees(selector, text);
        assert_eq!(browser.evaluate("document.querySelectorAll('main img').length"), 0, "{page}");
        assert_eq!(browser.evaluate(FITS), true, "{page}");
    }

    browser.go(&site.url("/#/players/Player1"));
    browser.click("button", "Give");
    browser.types("Gem");
    browser.click(GO_AHEAD, "Give");
    browser.sees("dialog .notice", "Is Player1 offline?");
    let saved_meanwhile = site.text(1).replace("Adventure", "Creative");
    fs::write(site.file(1), &saved_meanwhile).unwrap();
    browser.click("dialog .choice", "Yes, Player1 is offline");
    browser.click(GO_AHEAD, "Go ahead");
    browser.sees("dialog .notice", "was saved meanwhile");
    assert!(site.text(1) == saved_meanwhile);
    browser.click(GO_AHEAD, "Give");
    // A save is a sign that they are online after all, so the question comes again.
    browser.click("dialog .choice", "Yes, Player1 is offline");
    browser.click(GO_AHEAD, "Go ahead");
    browser.sees(".slot", "Gem 1");

    browser.go(&site.page("map?player=Player1"));
    browser.sees(".toast", "gained 1 Gem");
    browser.sees(".chosen-player", "Player1");
    let edge = |browser: &mut Browser, selector: &str, side: &str| {
        browser
            .evaluate(&format!("document.querySelector('{selector}').getBoundingClientRect().{side}"))
            .as_f64()
            .unwrap()
    };
    assert!(edge(&mut browser, ".plane", "bottom") <= edge(&mut browser, "#toasts", "top") + 1.0, "it covers the map");
}
