//! Logging in and out.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::mpsc;

use wayhold_needs::needs;
use wayhold_testbed::browser::Browser;

use super::GO_AHEAD;
use crate::http::Site;

/// Serves a page on another port of the same host, and passes on the head of each request.
fn neighbour() -> (String, mpsc::Receiver<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap());
    let (sender, heads) = mpsc::channel();
    std::thread::spawn(move || {
        // A browser may open a connection in advance, and never use it.
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let head: String = lines.take_while(|line| !line.is_empty()).collect();
            _ = stream.write_all(b"HTTP/1.1 200 OK\r\ncontent-type: text/html\r\n\r\n<h1>Neighbour</h1>");
            if !head.is_empty() {
                return sender.send(head).unwrap();
            }
        }
    });
    (url, heads)
}

#[needs(chromium)]
#[test]
fn a_login_reaches_no_other_port_and_ends_for_good_and_the_pages_say_why_they_offer_less() {
    let site = Site::start(1);
    let mut browser = Browser::open(&site.url("/login?token=of-an-earlier-start-0123456789"));
    browser.sees(".login .notice", "from an earlier start");

    browser.go(&site.http.login_link());
    browser.sees("h1", "Players");
    assert_eq!(browser.evaluate("location.hash"), "#/players", "the token stays in the address bar");
    let key = browser.evaluate("localStorage.getItem('session /')").as_str().unwrap().to_owned();
    let status = || site.request("GET /api/status", &[("authorization", &format!("Bearer {key}"))], "").status;

    let (url, heads) = neighbour();
    browser.go(&url);
    browser.sees("h1", "Neighbour");
    let head = heads.recv().unwrap().to_lowercase();
    assert!(!head.contains("cookie") && !head.contains(&key), "{head}");
    assert_eq!(browser.evaluate("localStorage.length"), 0);

    browser.go(&site.page("players/Player0"));
    browser.click("button", "Give");
    browser.types("Gem");
    browser.click(GO_AHEAD, "Give");
    browser.sees(".toast", "Gem");
    assert_eq!(status(), 200);
    browser.click("button", "Log out");
    browser.sees("h1", "Log in");
    assert_eq!((status(), browser.texts(".toast").len()), (401, 0));

    browser.click("input", "");
    browser.types(&format!("{}\n", site.http.tokens().read_only.expose()));
    browser.sees(".notice", "read-only token, so there are no buttons");
    browser.sees("h1", "Player0");
    assert_eq!((browser.texts(".heading button").len(), browser.texts(".toast").len()), (0, 0));
}
