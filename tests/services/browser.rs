//! Headless Chromium, driven through `WebDriver`.

use std::{fs, net::TcpListener, os::unix::fs::MetadataExt};

use base64::{Engine, prelude::BASE64_STANDARD};

use crate::{
    common::ROOT,
    harness::{Value, api, eventually, items, json, portal::fetch},
};

pub const TAB: &str = "\u{E004}";
pub const ENTER: &str = "\u{E007}";

pub struct Browser {
    folder: tempfile::TempDir,
    session: String,
}

impl Browser {
    pub fn start() -> Self {
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let mut browser = Self { folder: tempfile::tempdir().unwrap(), session: format!("http://{address}/session") };
        let start =
            format!("spawn driver chromedriver --port={}; await driver answers {address}/status", address.port());
        let binary = browser.shell(&format!("{start}; command -v chromium"));
        let mut arguments = vec![
            "--headless",
            "--disable-gpu",
            "--disable-quic",
            "--no-first-run",
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-sync",
            "--no-proxy-server",
            // 10.200.0.1 is the local node.
            "--host-resolver-rules=MAP *.test 10.200.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost, EXCLUDE *.localhost, EXCLUDE 10.200.0.1",
            // The provider's is signed by the test cluster.
            "--ignore-certificate-errors",
            "--disable-dev-shm-usage",
            "--hide-scrollbars",
        ];
        // Chromium does not start as root without it.
        arguments.extend((browser.folder.path().metadata().unwrap().uid() == 0).then_some("--no-sandbox"));
        let wanted = json!({"goog:chromeOptions": {"binary": binary.trim(), "args": arguments}, "goog:loggingPrefs": {"browser": "ALL"}});
        let session = browser.post("", &json!({"capabilities": {"alwaysMatch": wanted}})).unwrap();
        browser.session = format!("{}/{}", browser.session, session["sessionId"].as_str().unwrap());
        browser.be(1280, "light");
        browser
    }

    fn shell(&self, script: &str) -> String {
        api::shell(&format!("DIR=.; . {ROOT}/hack/lib.sh; {script}"), self.folder.path().to_str().unwrap(), "").ok()
    }

    fn post(&self, path: &str, body: &Value) -> Result<Value, String> {
        let answer = fetch(
            "POST",
            &format!("{}{path}", self.session),
            &[("content-type", "application/json")],
            body.to_string(),
        );
        if answer.code == 200 { Ok(answer.json(200)["value"].take()) } else { Err(answer.text) }
    }

    fn devtools(&self, command: &str, parameters: &Value) -> Value {
        self.post("/goog/cdp/execute", &json!({"cmd": command, "params": parameters})).unwrap()
    }

    /// A screen of this width, in the light or the dark.
    pub fn be(&self, width: u32, scheme: &str) {
        let screen = json!({"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": false});
        self.devtools("Emulation.setDeviceMetricsOverride", &screen);
        self.devtools(
            "Emulation.setEmulatedMedia",
            &json!({"features": [{"name": "prefers-color-scheme", "value": scheme}]}),
        );
    }

    pub fn open(&self, url: &str) {
        self.post("/url", &json!({"url": url})).unwrap();
    }

    /// Follows a link that opens a tab, and stays in that.
    pub fn click_into_tab(&self, selector: &str) {
        let tabs = || {
            items(&fetch("GET", &format!("{}/window/handles", self.session), &[], String::new()).json(200)["value"])
                .to_vec()
        };
        let before = tabs();
        self.click(selector);
        let new =
            eventually(|| tabs().into_iter().find(|tab| !before.contains(tab)).ok_or("no tab was opened".to_owned()));
        self.switch_to(&new);
    }

    /// Goes to a new tab, and returns the one that it was in.
    pub fn open_tab(&self, url: &str) -> Value {
        let before = self.tab();
        self.switch_to(&self.post("/window/new", &json!({})).unwrap()["handle"]);
        self.open(url);
        before
    }

    pub fn switch_to(&self, tab: &Value) {
        self.post("/window", &json!({"handle": tab})).unwrap();
    }

    /// From the portal's sign-in page, or the provider's.
    pub fn sign_in_at_provider(&self, name: &str) {
        if self.evaluate("!!document.querySelector('#provider')").unwrap() == true {
            self.click("#provider");
        }
        self.type_in("[name=login], [name=username]", name);
        self.type_in("[name=password]", "any\u{E007}");
    }

    pub fn evaluate(&self, expression: &str) -> Result<Value, String> {
        self.post("/execute/sync", &json!({"script": format!("return {expression}"), "args": []}))
    }

    /// Again until it works, since a live page replaces its elements.
    #[track_caller]
    fn act(&self, selector: &str, action: &str, body: &Value) {
        eventually(|| {
            let element = self.post("/element", &json!({"using": "css selector", "value": selector}))?;
            let id = element.as_object().unwrap().values().next().unwrap().as_str().unwrap();
            self.post(&format!("/element/{id}/{action}"), body)
        });
    }

    #[track_caller]
    pub fn click(&self, selector: &str) {
        self.act(selector, "click", &json!({}));
    }

    #[track_caller]
    pub fn type_in(&self, selector: &str, text: &str) {
        self.act(selector, "clear", &json!({}));
        self.send_keys(selector, text);
    }

    #[track_caller]
    pub fn send_keys(&self, selector: &str, text: &str) {
        self.act(selector, "value", &json!({"text": text}));
    }

    /// To whatever has the focus.
    pub fn press(&self, keys: &str) {
        let strokes: Vec<_> = keys
            .chars()
            .flat_map(|key| ["keyDown", "keyUp"].map(|type_| json!({"type": type_, "value": key})))
            .collect();
        self.post("/actions", &json!({"actions": [{"type": "key", "id": "keys", "actions": strokes}]})).unwrap();
    }

    #[track_caller]
    pub fn expect_while(&self, selector: &str, text: &str, meanwhile: impl Fn()) {
        eventually(|| {
            meanwhile();
            let shown = self.evaluate(&format!("document.querySelector({selector:?})?.innerText ?? ''"))?;
            let page = || self.evaluate("document.body.innerText");
            shown
                .as_str()
                .unwrap()
                .contains(text)
                .then_some(())
                .ok_or_else(|| format!("no {text:?} in {selector}: {:?}", page()))
        });
    }

    #[track_caller]
    pub fn expect(&self, selector: &str, text: &str) {
        self.expect_while(selector, text, || {});
    }

    pub fn photograph(&self, name: &str, options: &Value) {
        let picture = self.devtools("Page.captureScreenshot", options);
        fs::create_dir_all(format!("{ROOT}/.local/screenshots")).unwrap();
        let bytes = BASE64_STANDARD.decode(picture["data"].as_str().unwrap()).unwrap();
        fs::write(format!("{ROOT}/.local/screenshots/{name}.png"), bytes).unwrap();
    }

    /// One of the portal's pages. It is saved to `.local/screenshots`, and must fit its screen, pass axe-core and work by keyboard.
    #[track_caller]
    pub fn look(&self, name: &str) {
        let size = self
            .evaluate("[innerWidth, document.documentElement.scrollWidth, document.documentElement.scrollHeight]")
            .unwrap();
        self.photograph(name, &json!({"captureBeyondViewport": true, "clip": {"x": 0, "y": 0, "width": size[0], "height": size[2], "scale": 1}}));
        assert_eq!(size[0], size[1], "{name} is wider than its screen");
        let axe = fs::read_to_string(format!("{ROOT}/.local/web-tools/npm/node_modules/axe-core/axe.min.js")).unwrap();
        let ask = "return axe.run().then((found) => found.violations.map((it) => [it.id, it.nodes.map((node) => node.html)]))";
        let violations =
            self.post("/execute/sync", &json!({"script": format!("if (!window.axe) {{ {axe} }}\n{ask}"), "args": []}));
        assert_eq!(violations.unwrap(), json!([]), "axe-core on {name}");
        assert_eq!(self.missed_by_keyboard(), json!([]), "on {name}");
    }

    /// The controls that the Tab key does not reach, or not visibly.
    fn missed_by_keyboard(&self) -> Value {
        let count = self.evaluate(
            "(() => {
              window.began = document.activeElement;
              const all = document.querySelectorAll('a[href], button:enabled, input, select, textarea, summary, [tabindex=\"0\"]');
              window.missed = new Set([...all].filter((it) => it.checkVisibility()));
              addEventListener('keyup', ({ target }) => getComputedStyle(target).outlineStyle === 'none' || missed.delete(target));
              document.querySelector('.skip').focus();
              missed.delete(document.activeElement);
              return missed.size + 3 * document.querySelectorAll('[type=date], [type=month], [type=time]').length;
            })()",
        );
        self.press(&TAB.repeat(usize::try_from(count.unwrap().as_u64().unwrap()).unwrap()));
        self.evaluate("(began.focus(), [...missed].filter((it) => it.isConnected).map((it) => it.outerHTML))").unwrap()
    }

    /// What it would send to this address, as the header `Cookie`.
    pub fn cookies(&self, url: &str) -> String {
        let all = self.devtools("Network.getCookies", &json!({"urls": [url]}));
        let pair = |it: &Value| format!("{}={}", it["name"].as_str().unwrap(), it["value"].as_str().unwrap());
        items(&all["cookies"]).iter().map(pair).collect::<Vec<_>>().join("; ")
    }

    /// Turns the wheel over this spot.
    pub fn scroll(&self, [x, y]: [u32; 2]) {
        let turn = json!({"type": "scroll", "x": x, "y": y, "deltaX": 0, "deltaY": 120});
        self.post("/actions", &json!({"actions": [{"type": "wheel", "id": "wheel", "actions": [turn]}]})).unwrap();
    }

    pub fn tab(&self) -> Value {
        fetch("GET", &format!("{}/window", self.session), &[], String::new()).json(200)["value"].take()
    }

    pub fn back(&self) {
        self.post("/back", &json!({})).unwrap();
    }

    pub fn clipboard(&self) -> String {
        self.devtools(
            "Browser.grantPermissions",
            &json!({"permissions": ["clipboardReadWrite", "clipboardSanitizedWrite"]}),
        );
        self.evaluate("navigator.clipboard.readText()").unwrap().as_str().unwrap().to_owned()
    }

    /// Presses the spot where the element is, and after the pause presses that spot again.
    pub fn press_twice(&self, selector: &str, pause: u32) {
        let find = format!(
            "(it => (it.scrollIntoView({{block: 'center'}}), it.getBoundingClientRect()))(document.querySelector({selector:?}))"
        );
        let spot = self.evaluate(&format!("(it => [it.x + 8, it.y + 8].map(Math.round))({find})")).unwrap();
        let press = [json!({"type": "pointerDown", "button": 0}), json!({"type": "pointerUp", "button": 0})];
        let to = json!({"type": "pointerMove", "x": spot[0], "y": spot[1]});
        let steps = [&[to][..], &press, &[json!({"type": "pause", "duration": pause})], &press].concat();
        self.post("/actions", &json!({"actions": [{"type": "pointer", "id": "mouse", "actions": steps}]})).unwrap();
    }

    #[track_caller]
    pub fn expect_that(&self, expression: &str, expected: impl Into<Value>) {
        let expected = expected.into();
        eventually(|| {
            self.evaluate(expression)
                .and_then(|found| (found == expected).then_some(()).ok_or(format!("{expression} is {found}")))
        });
    }

    /// Script errors and breaches of the content security policy. A refusal's status is not one.
    pub fn complaints(&self) -> Vec<Value> {
        let log = self.post("/se/log", &json!({"type": "browser"})).unwrap();
        items(&log).iter().filter(|entry| entry["level"] == "SEVERE" && entry["source"] != "network").cloned().collect()
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        if std::thread::panicking()
            && let Ok(picture) = self.post("/goog/cdp/execute", &json!({"cmd": "Page.captureScreenshot", "params": {}}))
        {
            let bytes = BASE64_STANDARD.decode(picture["data"].as_str().unwrap_or_default());
            drop(fs::write(format!("{ROOT}/.local/screenshots/failure.png"), bytes.unwrap_or_default()));
        }
        fetch("DELETE", &self.session, &[], String::new());
        self.shell("halt driver");
    }
}
