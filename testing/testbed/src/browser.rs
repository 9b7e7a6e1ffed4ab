//! Drives Chromium with the DevTools protocol, over a pipe: it opens no port, and ends when the test does.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tempfile::TempDir;

const FLAGS: &str = "--headless --remote-debugging-pipe --disable-gpu --disable-quic --no-first-run --no-proxy-server \
    --disable-background-networking --disable-component-update --disable-sync --disable-dev-shm-usage \
    --force-prefers-reduced-motion --window-size=1280,900 --lang=en-US";

/// Far longer than anything takes, so that a test fails instead of hanging.
const PATIENCE: Duration = Duration::from_secs(60);
const POLL_INTERVAL: Duration = Duration::from_millis(30);

/// One tab, used as a person would. What looks for something waits until it is there.
///
/// An element is named by a selector, and a text that is in it or in its label. When it is dropped, the browser checks
/// that no page has thrown an exception or broken the content security policy.
pub struct Browser {
    process: Child,
    replies: BufReader<ChildStdout>,
    session: Option<Value>,
    calls: u64,
    complaints: Vec<String>,
    _profile: TempDir,
}

impl Browser {
    /// Starts Chromium on this page. It can reach nothing but 127.0.0.1.
    pub fn open(url: &str) -> Self {
        let profile = tempfile::tempdir().expect("a temporary folder");
        let is_root = profile.path().metadata().expect("it was just made").uid() == 0;
        // Chromium reads commands from descriptor 3, and answers on 4.
        let mut process = Command::new("sh")
            .args(["-c", "exec \"$@\" 3<&0 4>&1 </dev/null >/dev/null 2>&1", "sh"])
            .arg(crate::locate::program("chromium").expect("Chromium on the PATH"))
            .args(FLAGS.split_whitespace().chain(is_root.then_some("--no-sandbox")))
            .arg("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
            .arg(format!("--user-data-dir={}", profile.path().display()))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .expect("Chromium starts");
        let replies = BufReader::new(process.stdout.take().expect("piped"));
        let mut browser = Self { process, replies, session: None, calls: 0, complaints: Vec::new(), _profile: profile };
        let page = browser.call("Target.createTarget", json!({"url": "about:blank"}))["targetId"].take();
        let mut attached = browser.call("Target.attachToTarget", json!({"targetId": page, "flatten": true}));
        browser.session = Some(attached["sessionId"].take());
        browser.call("Runtime.enable", json!({}));
        browser.call("Log.enable", json!({}));
        browser.go(url);
        browser
    }

    /// One command of the protocol. `null` if it fails, as it does while a page is being replaced.
    pub fn call(&mut self, method: &str, params: Value) -> Value {
        self.calls += 1;
        let mut message = json!({"id": self.calls, "method": method, "params": params});
        if let Some(session) = &self.session {
            message["sessionId"] = session.clone();
        }
        let commands = self.process.stdin.as_mut().expect("piped");
        commands.write_all(format!("{message}\0").as_bytes()).expect("Chromium listens");
        loop {
            let mut bytes = Vec::new();
            self.replies.read_until(0, &mut bytes).expect("Chromium answers");
            let text = bytes.strip_suffix(&[0]).expect("Chromium has not ended");
            let mut reply: Value = serde_json::from_slice(text).expect("Chromium answers in JSON");
            if reply["id"] == self.calls {
                return reply["result"].take();
            }
            if reply["method"] == "Runtime.exceptionThrown" || reply["params"]["entry"]["source"] == "security" {
                self.complaints.push(reply["params"].to_string());
            }
        }
    }

    /// As if it were typed into the address bar.
    pub fn go(&mut self, url: &str) {
        self.call("Page.navigate", json!({"url": url}));
    }

    /// The value of a JavaScript expression, right now.
    pub fn evaluate(&mut self, script: &str) -> Value {
        self.call("Runtime.evaluate", json!({"expression": script, "returnByValue": true}))["result"]["value"].take()
    }

    /// Waits until an expression is neither `null`, `undefined` nor `false`, and gives it.
    #[track_caller]
    pub fn until(&mut self, script: &str) -> Value {
        let deadline = Instant::now() + PATIENCE;
        loop {
            let value = self.evaluate(script);
            if !value.is_null() && value != false {
                return value;
            }
            if Instant::now() > deadline {
                let page = self.evaluate("document.body.innerText");
                panic!("gave up waiting for {script}\ncomplaints: {:?}\npage: {page}", self.complaints);
            }
            std::thread::sleep(POLL_INTERVAL);
        }
    }

    /// Waits for an element that is visible and not disabled, scrolls to it, and gives its centre.
    #[track_caller]
    pub fn sees(&mut self, selector: &str, text: &str) -> [f64; 2] {
        let centre = "(it) => {
            it.scrollIntoView({ block: 'nearest' });
            const { x, y, width, height } = it.getBoundingClientRect();
            return [x + width / 2, y + height / 2];
        }";
        let found = self.until(&format!("{}.slice(0, 1).map({centre})[0]", matching(selector, text)));
        serde_json::from_value(found).expect("two numbers")
    }

    /// Waits until there is no such element.
    #[track_caller]
    pub fn sees_no(&mut self, selector: &str, text: &str) {
        self.until(&format!("{}.length === 0", matching(selector, text)));
    }

    /// The texts of those that are there now, and are not disabled.
    pub fn texts(&mut self, selector: &str) -> Vec<String> {
        let texts = self.evaluate(&format!("{}.map((it) => it.textContent)", matching(selector, "")));
        serde_json::from_value(texts).expect("a page that is not being replaced")
    }

    /// With the mouse, so that what is covered cannot be clicked. Gives where that was.
    #[track_caller]
    pub fn click(&mut self, selector: &str, text: &str) -> [f64; 2] {
        let centre = self.sees(selector, text);
        self.click_at(centre, 1);
        centre
    }

    /// `count` is 2 for the second half of a double click.
    pub fn click_at(&mut self, [x, y]: [f64; 2], count: u32) {
        for kind in ["mousePressed", "mouseReleased"] {
            let event = json!({"type": kind, "x": x, "y": y, "button": "left", "clickCount": count});
            self.call("Input.dispatchMouseEvent", event);
        }
    }

    /// Both halves at once.
    #[track_caller]
    pub fn double_click(&mut self, selector: &str, text: &str) {
        let centre = self.click(selector, text);
        self.click_at(centre, 2);
    }

    /// A line break is the Enter key.
    pub fn types(&mut self, text: &str) {
        for letter in text.chars() {
            if letter == '\n' {
                self.presses("Enter");
            } else {
                self.call("Input.dispatchKeyEvent", json!({"type": "keyDown", "key": letter, "text": letter}));
            }
        }
    }

    /// A key that has a name, such as `Tab`.
    pub fn presses(&mut self, key: &str) {
        let (code, text) = match key {
            "Tab" => (9, ""),
            "Enter" => (13, "\r"),
            "Escape" => (27, ""),
            " " => (32, " "),
            "End" => (35, ""),
            "ArrowLeft" => (37, ""),
            "ArrowUp" => (38, ""),
            "ArrowDown" => (40, ""),
            _ => panic!("add the code of {key}"),
        };
        for kind in ["keyDown", "keyUp"] {
            let event = json!({"type": kind, "key": key, "windowsVirtualKeyCode": code, "text": text});
            self.call("Input.dispatchKeyEvent", event);
        }
    }

    /// Presses Tab until the element has the focus.
    #[track_caller]
    pub fn tabs_to(&mut self, selector: &str, text: &str) {
        const MAX_STOPS: usize = 100;
        self.sees(selector, text);
        for _ in 0..MAX_STOPS {
            if self.evaluate(&format!("{}.includes(document.activeElement)", matching(selector, text))) == true {
                return;
            }
            self.presses("Tab");
        }
        panic!("Tab does not lead to {selector} with {text:?}");
    }

    /// Types over what a field holds.
    #[track_caller]
    pub fn fills(&mut self, selector: &str, text: &str) {
        self.click(selector, "");
        self.evaluate("document.activeElement.select()");
        self.types(text);
    }

    /// Chooses the option that has this text. A headless browser shows no list to click in.
    #[track_caller]
    pub fn selects(&mut self, selector: &str, text: &str) {
        let option = format!(
            "[...document.querySelectorAll({})].find((it) => it.textContent.includes({}))",
            json!(format!("{selector} option")),
            json!(text)
        );
        self.until(&format!(
            "((option) => {{
                if (!option) return false;
                option.selected = true;
                const select = option.closest('select');
                return ['input', 'change'].map((kind) => select.dispatchEvent(new Event(kind, {{ bubbles: true }})));
            }})({option})"
        ));
    }

    /// Puts a file into a field for one.
    #[track_caller]
    pub fn attaches(&mut self, selector: &str, file: &Path) {
        self.sees(selector, "");
        let expression = format!("document.querySelector({})", json!(selector));
        let field = self.call("Runtime.evaluate", json!({"expression": expression}))["result"]["objectId"].take();
        self.call("DOM.setFileInputFiles", json!({"objectId": field, "files": [file]}));
    }

    /// In CSS pixels.
    pub fn resize(&mut self, width: u32, height: u32) {
        let screen = json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false});
        self.call("Emulation.setDeviceMetricsOverride", screen);
    }

    /// From now on, each answer takes this long to come.
    pub fn slow_down(&mut self, latency: Duration) {
        self.call("Network.enable", json!({}));
        let link =
            json!({"offline": false, "latency": latency.as_millis(), "downloadThroughput": -1, "uploadThroughput": -1});
        self.call("Network.emulateNetworkConditions", link);
    }

    /// Keeps the page's next change from leaving the browser until [`release_change`](Self::release_change).
    pub fn hold_change(&mut self) {
        self.evaluate(
            "{
                const plain = fetch;
                const released = new Promise((resume) => (window.release = resume));
                window.fetch = async (path, options) => {
                    if (options.method !== 'GET' && !path.includes('dry_run')) await released;
                    return plain(path, options);
                };
            }",
        );
    }

    /// Lets the change that was held go on.
    pub fn release_change(&mut self) {
        self.evaluate("release()");
    }

    /// Moves the page's `Date.now` forward, so that a test need not wait out a timeout.
    pub fn skip(&mut self, time: Duration) {
        self.evaluate(&format!("((before) => (Date.now = () => before() + {}))(Date.now)", time.as_millis()));
    }
}

/// An expression for the list of such elements.
fn matching(selector: &str, text: &str) -> String {
    format!(
        "[...document.querySelectorAll({})]
            .filter((it) => it.checkVisibility() && !it.matches(':disabled') && (it.textContent + (it.ariaLabel ?? '')).includes({}))",
        json!(selector),
        json!(text),
    )
}

impl Drop for Browser {
    fn drop(&mut self) {
        // Waiting closes the pipe first, at which Chromium shuts down.
        _ = self.process.wait();
        if !std::thread::panicking() {
            assert_eq!(self.complaints, [""; 0], "the pages' exceptions");
        }
    }
}
