//! The console, in a real browser.

use std::fs;
use std::time::Duration;

use serde_json::json;
use wayhold::Document;
use wayhold::player::Inventory;
use wayhold_server::bots::{self, Bots, Schedule, Travel};
use wayhold_server::quic::{ListenOptions, Listener};
use wayhold_testbed::sample;

use super::browser::Browser;
use super::{Site, until};

const GO_AHEAD: &str = "dialog .primary";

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
    browser.evaluate("document.querySelector('select').focus()");
    browser.types("h");
    browser.click(".pin.warp", "Send bot_0001 to the warp market");
    browser.click(GO_AHEAD, "Teleport");
    browser.sees("main", "hub (21, 70, -8)");
    let bot = site.universe.player(bots::uuid(1)).unwrap();
    assert_eq!(bot.world().unwrap().name(), "hub");
    assert_eq!(site.runtime.block_on(bot.holder()).unwrap().position(), Some([20.5, 70.0, -8.5].into()));
    assert_eq!(browser.complaints, [""; 0]);
}

#[wayhold_needs::needs(chromium)]
#[test]
fn on_a_phone_names_stay_text_no_page_overflows_and_the_console_asks_before_it_overwrites() {
    const MARKUP: &str = "<img src=x onerror=alert(1)>\"'&amp;</script>WWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWW";
    let site = Site::start(2);
    let mut player = sample::player(0);
    site.save(0, &player);
    for path in ["Nameplate.Text", "Player.Inventory.HotBar.Items.0.Id", "Player.PlayerData.World"] {
        player.set_at(&format!("Components.{path}"), MARKUP).unwrap();
    }
    site.save(0, &player);
    site.send("PUT /api/warps/%3Cimg%20src=x%3E", json!({"world": "default", "point": [0, 80, 0]})).ok();
    site.beside_a_stock_server();

    let mut browser = Browser::open(&site.url("/"));
    browser.narrow_to(360);
    browser.click("input", "");
    browser.types(&format!("{}\n", site.http.login_link()));
    browser.sees("h1", "Players");
    let own = format!("players/{}", sample::uuid(0));
    for (page, selector, text) in [
        ("players", ".who", MARKUP),
        (&own, ".slot", MARKUP),
        (&format!("{own}/timeline"), ".items", MARKUP),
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
        assert_eq!(browser.evaluate("document.documentElement.scrollWidth <= innerWidth"), true, "{page}");
    }

    browser.go(&site.url("/#/players/Player1"));
    browser.click("button", "Give");
    browser.types("Gem");
    browser.click(GO_AHEAD, "Give");
    browser.sees("dialog .notice", "Is Player1 offline?");
    let saved_meanwhile = site.text(1).replace("Adventure", "Creative");
    fs::write(site.file(1), &saved_meanwhile).unwrap();
    browser.click(GO_AHEAD, "Yes, go ahead");
    browser.sees("dialog .notice", "was saved meanwhile");
    assert!(site.text(1) == saved_meanwhile);
    browser.click(GO_AHEAD, "Yes, go ahead");
    browser.sees(".slot", "Gem 1");
    assert_eq!(browser.complaints, [""; 0]);
}

#[wayhold_needs::needs(chromium)]
#[test]
fn a_waiting_gift_can_be_tried_again_and_discarded() {
    let site = Site::start(1);
    site.send("POST /api/players/Player0/give", json!({"item": "Filler", "count": 1400}));
    site.send("POST /api/players/Player0/give", json!({"item": "Gem"}));
    let mut browser = Browser::open(&site.http.login_link());
    browser.click("a", "Player0");
    browser.click(".notice button", "Try again");
    browser.click(GO_AHEAD, "Try again");
    browser.sees(".toast", "1 change still waiting");
    browser.click(".notice button", "Discard");
    browser.click("dialog .danger", "Discard");
    browser.sees(".toast", "Nothing is waiting");
    assert_eq!(site.get("/api/players/Player0/inbox"), json!([]));
}

#[wayhold_needs::needs(chromium)]
#[test]
fn an_operator_tells_and_kicks_a_player_and_keeps_them_out_for_a_while() {
    let site = Site::start(1);
    let join = || site.runtime.block_on(wayhold::testing::join(&site.universe, sample::uuid(0), "Player0"));
    let (player, client) = join().unwrap();
    let mut browser = Browser::open(&site.http.login_link());
    browser.click("main a", "Player0");
    browser.click("button", "Tell");
    browser.sees("dialog", "Message");
    browser.types("<b>Hello</b>");
    browser.click(GO_AHEAD, "Send");
    browser.sees(".toast", "told");
    assert_eq!(client.messages().last().unwrap().to_string(), "<b>Hello</b>");

    browser.click("button", "Remove player");
    // The buttons move when the preview arrives.
    browser.sees("dialog", "Preview");
    browser.click("dialog .choice", "Disconnect them");
    browser.click("dialog button", "Cancel");
    browser.click("button", "Kick");
    browser.click("dialog .danger", "Kick");
    browser.sees(".toast", "disconnected");
    until("they are gone", || !player.is_connected());

    browser.click("nav a", "Servers");
    browser.click("button", "Keep players out");
    browser.click(GO_AHEAD, "Keep them out");
    browser.sees("main", "Drained");
    assert!(join().is_err());
    browser.click("button", "Let players in");
    browser.click(GO_AHEAD, "Let them in");
    browser.sees("main", "Running");
    join().unwrap();
    assert_eq!(browser.complaints, [""; 0]);
}
