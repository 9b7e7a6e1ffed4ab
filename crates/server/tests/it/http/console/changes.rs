//! The dialog that previews and confirms, under a hasty hand and on a slow link.

use std::fs;
use std::time::Duration;

use serde_json::json;
use wayhold::Document;
use wayhold_needs::needs;
use wayhold_testbed::browser::Browser;
use wayhold_testbed::sample;

use super::{GO_AHEAD, with_gems};
use crate::http::{Site, until};

/// From now on, `sent` lists the page's requests that change something.
const COUNT_CHANGES: &str = "{
    const plain = fetch;
    window.sent = [];
    window.fetch = (path, options) => {
        if (options.method !== 'GET' && !path.includes('dry_run')) sent.push(path);
        return plain(path, options);
    };
}";

/// Double-clicks a button that opens a dialog, types into that, and double-clicks its main button.
#[track_caller]
fn confirm_twice(browser: &mut Browser, opener: &str, typed: &str, preview: &str, outcome: &str) {
    browser.double_click("main button", opener);
    browser.sees("dialog", "");
    browser.types(typed);
    browser.sees("dialog .preview", preview);
    assert_eq!(browser.texts("dialog").len(), 1, "{opener}");
    let button = browser.click(GO_AHEAD, "");
    browser.click_at(button, 2);
    browser.sees_no("dialog", "");
    browser.sees(".toast:last-child", outcome);
    // Nor does a slow second click reach what the dialog had covered.
    browser.click_at(button, 2);
    assert_eq!(
        browser.evaluate("[sent.splice(0).length, document.querySelector('dialog')]"),
        json!([1, null]),
        "{opener}"
    );
}

#[needs(chromium)]
#[test]
fn a_double_click_on_each_confirmation_of_a_stored_player_sends_it_once() {
    let site = Site::start(3);
    site.save(0, &sample::player(0));
    for index in [1, 2] {
        fs::write(site.file(index), site.text(index).replace("\"World\": \"default\"", "\"World\": \"gone\"")).unwrap();
    }
    let browser = &mut site.browse("players/Player0");
    browser.evaluate(COUNT_CHANGES);

    confirm_twice(browser, "Give", "Gem", "Gem+1", "gained 1 Gem");
    assert_eq!(site.owned(0, "Gem"), 1);
    confirm_twice(browser, "Take", "Gem", "Gem−1", "lost 1 Gem");
    confirm_twice(browser, "Undo the last change", "", "Gem+1", "gained 1 Gem");
    confirm_twice(browser, "Mana", "5", "Mana.Value", "Mana.Value");
    confirm_twice(browser, "Teleport", "", "to default (spawn)", "moved from");
    confirm_twice(browser, "Remove player", "", "Removed", "removed");
    confirm_twice(browser, "Restore from before this", "", "Gained", "brought back");
    assert_eq!(site.owned(0, "Gem"), 1);

    browser.go(&site.page("players/Player2"));
    confirm_twice(browser, "Repair", "", "was: stranded in the missing world gone", "was: stranded");
    browser.click("nav a", "Problems");
    let remedy = "stranded in the missing world gone. This moves them to the spawn";
    confirm_twice(browser, "Repair what is safe", "", remedy, "1 problem repaired");
}

#[needs(chromium)]
#[test]
fn a_double_click_on_each_confirmation_of_a_running_server_sends_it_once() {
    let site = Site::start(1);
    let join = || site.runtime.block_on(wayhold::testing::join(&site.universe, sample::uuid(0), "Player0"));
    let (player, client) = join().unwrap();
    site.send("POST /api/players/Player0/give", json!({"item": "Filler", "count": 1400})).ok();
    assert_eq!(site.send("POST /api/players/Player0/give", json!({"item": "Gem"})).status, 202);
    let browser = &mut site.browse("players/Player0");
    browser.evaluate(COUNT_CHANGES);

    confirm_twice(browser, "Discard", "", "leaves the inbox", "was discarded");
    assert_eq!(site.get("/api/players/Player0/inbox"), json!([]));
    confirm_twice(browser, "Set a home here", "", "Home home set", "home home set");
    confirm_twice(browser, "Remove home", "", "Home home removed", "home home removed");
    confirm_twice(browser, "Tell", "<b>Hello</b>", "They", "told");
    assert_eq!(client.messages().iter().filter(|message| message.to_string() == "<b>Hello</b>").count(), 1);
    confirm_twice(browser, "Kick", "", "They", "disconnected");
    until("they are gone", || !player.is_connected());

    browser.click("nav a", "Servers");
    confirm_twice(browser, "Keep players out", "", "Nobody can join", "Nobody can join");
    assert!(join().is_err());
    confirm_twice(browser, "Let players in", "", "can join it again", "can join it again");
    join().unwrap();
}

#[needs(chromium)]
#[test]
fn neither_a_second_click_nor_a_second_enter_answers_whether_the_player_is_offline_and_escape_hides_no_failure() {
    let site = Site::start(1);
    site.beside_a_stock_server();
    let before = site.text(0);
    let mut browser = site.browse("players/Player0");
    browser.click("button", "Give");
    browser.types("Gem");
    browser.fills("[name=count]", "99999999999");
    browser.sees("dialog .notice", "How many: Value must be less than or equal to 2147483647");
    browser.fills("[name=count]", "1");
    browser.fills("[name=durability]", "40");
    browser.sees(GO_AHEAD, "Give");
    browser.presses("Enter");
    browser.sees("dialog .notice", "Is Player0 offline?");
    browser.presses("Enter");
    browser.presses(" ");
    // The second half of a double click may land on the box, which has come where the button was.
    let question = browser.sees("dialog .choice", "Yes");
    browser.click_at(question, 2);
    assert_eq!(browser.evaluate("document.querySelector('dialog .choice input').checked"), false);
    assert!(browser.texts(GO_AHEAD).is_empty() && site.text(0) == before);
    browser.click_at(question, 1);
    browser.click(GO_AHEAD, "Go ahead");
    browser.click(".slot", "Gem 1");
    browser.sees(".stack-detail", "durability 40 of 40");

    browser.click("button", "Teleport");
    browser.selects("[name=target]", "The warp market");
    browser.sees("dialog .preview", "to hub");
    browser.sees(GO_AHEAD, "Teleport");
    site.send("DELETE /api/warps/market?assume_offline=true", json!(null)).ok();
    browser.hold_change();
    browser.click(GO_AHEAD, "Teleport");
    browser.sees("dialog[data-state=sending]", "");
    browser.presses("Escape");
    browser.presses("Escape");
    browser.release_change();
    browser.sees("dialog[open] .notice.bad", "No warp is named market");
    browser.presses("Escape");
    browser.sees_no("dialog", "");
    browser.slow_down(Duration::from_millis(200));
    browser.double_click("main button", "Teleport");
    browser.sees("dialog select", "");
    assert_eq!(browser.evaluate("document.querySelectorAll('dialog').length"), 1);
}

#[needs(chromium)]
#[test]
fn a_change_whose_answer_is_lost_is_not_called_done_and_can_be_sent_again_and_lost_items_can_be_chosen() {
    let site = Site::start(1);
    let whole = with_gems(sample::player(0), 50);
    let mut robbed = whole.clone();
    robbed.set_at("Components.Player.Inventory.Storage.Items", Document::new()).unwrap();
    site.save(0, &whole);
    site.save(0, &robbed);
    let mut browser = site.browse("players/Player0/timeline");
    browser.click("button", "Restore from before this");
    browser.click("dialog summary", "Only some");
    browser.click("dialog button", "None");
    browser.sees("dialog .notice", "Tick at least one item");
    browser.click(".lost-items label", "Gem");
    browser.fills("[aria-label='How many Gem']", "20");
    browser.sees("dialog .gained", "Gained 20 items");
    browser.sees(GO_AHEAD, "Restore");

    browser.evaluate(
        "{ const plain = fetch;
           window.fetch = async (path, options) => {
               const response = await plain(path, options);
               if (options.method === 'GET') return response;
               window.fetch = plain;
               throw new TypeError('the link broke on the way back');
           }; }",
    );
    browser.click(GO_AHEAD, "Restore");
    browser.sees("dialog .notice", "It is not known whether this was done");
    browser.click(GO_AHEAD, "Send again");
    browser.sees(".toast", "gained 20 Gem");
    assert_eq!(site.owned(0, "Gem"), 20);
}
