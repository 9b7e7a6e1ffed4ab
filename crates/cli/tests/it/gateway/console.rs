//! A gateway's console in a real browser, with a player on a stock server.

use wayhold_needs::needs;
use wayhold_testbed::browser::Browser;

use super::host::{Host, LATER, SERVER};
use super::process::Gateway;

#[needs(chromium, java, postgres)]
#[test]
fn the_console_follows_a_player_on_a_stock_server_and_their_gifts_wait_across_the_games_saves() {
    let gateway = Gateway::start();
    let ada = gateway.add_player(0);
    let mut host = Host::of_build(LATER, &gateway, "lobby");
    let mut browser = Browser::open(&format!("http://{}/login?token={}", gateway.address, gateway.operator_token));
    host.does(ada, "login go:default move:1,64,1 fill:Test_Rock save confirm");
    gateway.await_description("lobby");
    browser.click(".who", "Player0");
    browser.sees(".heading", "Online on lobby");

    gateway.wayhold("give Player0 Test_Sword 1");
    browser.click("button", "Give");
    browser.types("Test_Gem");
    browser.click("dialog .go", "Give");
    browser.sees(".toast.warn", "not all done yet");
    host.does(ada, "discard:Test_Rock,1 save confirm");
    browser.sees(".slot", "Test Rock 99");
    browser.sees("main .notice", "“give 1 Test_Gem”, by console, is not done yet");
    browser.click(".notice button", "Discard");
    browser.click("dialog .go", "Discard");
    browser.sees(".toast", "“give 1 Test_Sword” was discarded");

    host.does(ada, "discard:Test_Rock");
    browser.sees(".slot", "Test Gem 1");
    browser.sees_no("main .notice", "");
    assert_eq!(["count:Test_Gem", "count:Test_Sword"].map(|step| host.does(ada, step)), ["1", "0"]);

    // The game has not saved this step.
    browser.click(".heading a", "Map");
    host.does(ada, "move:30,64,-20");
    browser.sees(".pin.chosen", "(30, 64, -20)");
    browser.click("nav a", "Servers");
    browser.sees("tr", "a stock server");
    host.does(SERVER, "shutdown");
    browser.sees(".empty", "No Wayhold server");
    assert_eq!(browser.texts(".news .notice"), [""; 0], "a server that stops in good order has not crashed");
}
