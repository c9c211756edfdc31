//! A member's day in Chromium: Keycloak, nginx with TLS and its default buffers, two replicas of the portal, `JupyterLab`
//! and code-server. Run it with `make e2e-day`.

use std::time::{Duration, Instant};

use crate::{
    browser::{Browser, ENTER},
    harness::{Value, assert_has, eventually, json, within},
    member::Member,
    notebook::{PUBLISH, RUN, portal_values, wait_for},
};

const PORTAL: &str = "https://portal.gsp.test";
const KEYCLOAK: &str = r#""$ROOT/hack/keycloak.sh""#;
const F1: &str = "\u{E031}";

const PREPARE: &str = r#"
"$ROOT/hack/keycloak.sh" start "$ROOT/.local/node" https://portal.gsp.test
"$ROOT/hack/conda-image.sh" vscode "$REGISTRY/busybox:e2e" "$REGISTRY/code-server:e2e"
cp -r "$ROOT/examples/vscode/package" vscode
sed -i "s|ghcr.io/coder/code-server:.*|$REGISTRY/code-server:e2e|" vscode/site.yaml
gsp pack vscode | kubectl apply -f -
# Both are members only by the last of the groups.
kubectl -n team-a delete rolebinding ada
kubectl -n team-a create rolebinding class --clusterrole gsp-member --group 00000000-0000-4000-8000-000000000500

openssl req -x509 -newkey rsa:2048 -nodes -keyout tls.key -out tls.crt -subj /CN=gsp -addext 'subjectAltName=DNS:portal.gsp.test,DNS:*.apps.test'
pass="proxy_pass http://$(kubectl -n gsp-system get service gsp-portal -o jsonpath='{.spec.clusterIP}');"
cat >nginx.conf <<END
daemon off; user root root; master_process off; pid $DIR/nginx.lock; events {}
http {
  access_log $DIR/access.log; ssl_certificate tls.crt; ssl_certificate_key tls.key;
  client_body_temp_path $DIR; proxy_temp_path $DIR; fastcgi_temp_path $DIR; uwsgi_temp_path $DIR; scgi_temp_path $DIR;
  map \$http_upgrade \$hop { default upgrade; '' close; }
  proxy_http_version 1.1; proxy_set_header Host \$http_host; proxy_set_header X-Forwarded-For \$remote_addr;
  proxy_set_header Upgrade \$http_upgrade; proxy_set_header Connection \$hop;
  server { listen 10.200.0.1:443 ssl; server_name portal.gsp.test; location / { $pass } }
  # As the chart's annotations have it.
  server { listen 10.200.0.1:443 ssl; server_name *.apps.test;
    location / { $pass client_max_body_size 0; proxy_request_buffering off; proxy_read_timeout 3600; } }
}
END
spawn nginx "$ROOT/.local/web-tools/bin/nginx" -e stderr -c "$DIR/nginx.conf"
await nginx curl --fail --noproxy '*' --cacert tls.crt --connect-to ::10.200.0.1: https://portal.gsp.test/readyz
"#;

/// In pieces, as `JupyterLab` itself sends a large file.
const UPLOAD: &str = "void (async () => {
  const content = btoa('gsp-test'.repeat(1 << 20));
  for (let chunk = 1; chunk <= 128; chunk++) {
    const body = JSON.stringify({type: 'file', format: 'base64', content, chunk: chunk === 128 ? -1 : chunk});
    const answer = await fetch('/api/contents/big.bin', {method: 'PUT', body});
    if (!answer.ok) throw answer.status;
  }
})().then(() => 'whole', String).then((outcome) => { window.upload = outcome; })";

/// The text of VS Code's webviews, which need its service worker.
const WEBVIEWS: &str = "(function text(frame) {
  try { return [...Array(frame.length).keys()].map((at) => frame[at].document.body?.innerText + text(frame[at])).join(); } catch { return ''; }
})(window)";

struct Day {
    ada: Member,
    browser: Browser,
    notebook: Value,
    editor: Value,
}

#[test]
fn a_member_works_through_renewals_and_an_expiry_and_leaves_no_way_back() {
    let mut values = portal_values();
    values["portal"]["replicas"] = 2.into();
    values["platform"]["portal"] = json!({"url": PORTAL, "appsDomain": "apps.test"});
    values["flavors"]["small"]["resources"] = json!({"cpu": "800m", "memory": "3Gi"});
    let ada = Member::with(&values);
    ada.open_volume();
    ada.0.run(&format!("{PUBLISH}{PREPARE}"));
    let day = Day::begin(ada);
    for (name, step) in [
        ("works in both apps", Day::works as fn(&Day)),
        ("uploads 1 GiB", Day::uploads),
        ("is idle only when away", Day::rests),
        ("signs in again", Day::outlasts_the_sign_in),
        ("signs out", Day::signs_out),
    ] {
        let start = Instant::now();
        step(&day);
        println!("{name}: {:.0?}", start.elapsed());
    }
    let log = day.ada.0.run("cat access.log");
    let is_proxys_refusal =
        |line: &&str| [" 400 ", " 414 ", " 502 "].iter().any(|code| line.contains(&format!("HTTP/1.1\"{code}")));
    assert_eq!(
        log.lines().filter(|line| line.contains("/sign-") || line.contains("/.gsp/e")).find(is_proxys_refusal),
        None
    );
}

impl Day {
    fn begin(ada: Member) -> Self {
        let browser = Browser::start();
        // The API server looks for its provider only every 10 s.
        std::thread::sleep(Duration::from_secs(11));
        browser.open(&format!("{PORTAL}/projects/team-a/catalog/notebook"));
        browser.sign_in_at_provider("ada");
        let [notebook, editor] = [("notebook", "lab"), ("vscode", "code")].map(|(template, name)| {
            browser.expect(".user", "ada");
            browser.open(&format!("{PORTAL}/projects/team-a/catalog/{template}"));
            browser.type_in("#name", name);
            browser.click("#field-flavor [value=small]");
            browser.click("#save");
            wait_for(&browser, "#open");
            let portal = browser.tab();
            browser.click_into_tab("#open");
            browser.be(1280, "light");
            wait_for(&browser, ".jp-LauncherCard, .monaco-workbench .statusbar-item");
            let app = browser.tab();
            browser.switch_to(&portal);
            app
        });
        Self { ada, browser, notebook, editor }
    }

    fn run_cell(&self, code: &str) {
        self.browser.switch_to(&self.notebook);
        self.browser.click(".jp-mod-active.jp-Cell .cm-content");
        self.browser.send_keys(".jp-mod-active.jp-Cell .cm-content", &format!("{code}{RUN}"));
    }

    fn command(&self, name: &str) {
        self.browser.press(F1);
        self.browser.send_keys(".quick-input-box input", name);
        self.browser.expect(".quick-input-list .focused", name);
        self.browser.press(ENTER);
    }

    fn home(command: &str) -> String {
        format!("kubectl -n team-a exec prepare -- /bin/busybox sh -c 'cd /data/team-a/home/ada; {command}'")
    }

    /// What the notebook has saved, VS Code shows.
    fn works(&self) {
        let browser = &self.browser;
        browser.switch_to(&self.notebook);
        browser.click(".jp-LauncherCard[data-category=Notebook]");
        browser.expect("#jp-main-statusbar", "Idle");
        self.run_cell("kept = 41");
        self.run_cell("!echo from-the-x | busybox tr x N | busybox tee notes.md");
        browser.expect(".jp-Notebook", "from-the-N");

        browser.switch_to(&self.editor);
        wait_for(browser, ".monaco-dialog-box");
        browser.press(ENTER);
        browser.click(".explorer-item[aria-label*='notes.md']");
        browser.expect(".editor-instance .view-lines", "from-the-N");
        self.command("Markdown: Open Locked Preview to the Side");
        within(Duration::from_mins(2), || {
            let text = browser.evaluate(WEBVIEWS)?.to_string();
            text.contains("from-the-N").then_some(()).ok_or(text)
        });
        browser.photograph("day-vscode", &json!({}));
    }

    fn uploads(&self) {
        self.browser.switch_to(&self.notebook);
        self.browser.evaluate(UPLOAD).unwrap();
        let outcome = within(Duration::from_mins(15), || {
            Some(self.browser.evaluate("window.upload")?).filter(Value::is_string).ok_or("it goes on".to_owned())
        });
        assert_eq!(outcome, "whole");
        let expected = self.ada.0.run("(yes gsp-test || true) | (tr -d '\\n' || true) | head -c 1G | md5sum");
        assert_eq!(self.ada.0.run(&Self::home("busybox md5sum <big.bin; busybox rm big.bin")), expected);
    }

    /// When the portal last saw someone use the notebook, and the editor.
    fn visits(&self) -> [String; 2] {
        ["lab", "code"].map(|site| {
            let uid = format!("$(kubectl -n team-a get site {site} -o jsonpath='{{.metadata.uid}}')");
            self.ada.0.run(&format!("kubectl -n gsp-system get configmap gsp-visits -o jsonpath=\"{{.data.{uid}}}\""))
        })
    }

    /// VS Code's traffic alone looks like use at least every 50 s.
    fn rests(&self) {
        self.browser.switch_to(&self.editor);
        std::thread::sleep(Duration::from_secs(25));
        let before = self.visits();
        std::thread::sleep(Duration::from_secs(100));
        assert_eq!(self.visits(), before);
        // The second spot is in the preview.
        for (place, (tab, spot)) in [(&self.notebook, [700, 400]), (&self.editor, [850, 400])].into_iter().enumerate() {
            self.browser.switch_to(tab);
            self.browser.scroll(spot);
            eventually(|| (self.visits()[place] != before[place]).then_some(()).ok_or("reading is not use".to_owned()));
            assert_eq!(self.browser.evaluate("!!document.querySelector('#gsp-notice')").unwrap(), false);
        }
    }

    /// The provider ends the session while a cell runs and text is unsaved.
    fn outlasts_the_sign_in(&self) {
        let browser = &self.browser;
        self.run_cell(
            "!until busybox test -e go; do sleep 1; done; echo meanwhile-x | busybox tr x M; busybox touch said",
        );
        browser.switch_to(&self.editor);
        browser.click(".editor-instance .view-lines");
        self.ada.0.run(&format!("{KEYCLOAK} end-sessions $ROOT/.local/node"));
        browser.switch_to(&self.notebook);
        browser.expect("#gsp-notice", "Your sign-in has expired");
        browser.switch_to(&self.editor);
        browser.expect("#gsp-notice", "Your sign-in has expired");
        browser.photograph("day-vscode-expired", &json!({}));
        browser.press("unsaved");
        browser.switch_to(&self.notebook);
        std::thread::sleep(Duration::from_secs(5));
        self.ada.0.wait(&Self::home("busybox touch go; busybox ls"), "said");
        std::thread::sleep(Duration::from_secs(20));
        browser.photograph("day-notebook-expired", &json!({}));
        assert_eq!(browser.evaluate("/meanwhile-M|died/.test(document.body.innerText)").unwrap(), false);

        browser.click_into_tab("#gsp-notice a");
        browser.expect("#provider", "Sign in");
        browser.sign_in_at_provider("ada");
        browser.expect("h1", "You are signed in again");
        browser.switch_to(&self.notebook);
        browser.expect(".jp-Notebook", "meanwhile-M");
        browser.expect_that("!!document.querySelector('#gsp-notice')", false);
        // JupyterLab has said that it could not connect, and perhaps that it could not save.
        browser.expect_that("(document.querySelector('.jp-Dialog-footer button')?.click(), new Promise((go) => setTimeout(go, 1000)).then(() => !document.querySelector('.jp-Dialog')))", true);
        self.run_cell("kept * 1001");
        browser.expect(".jp-Notebook", "41041");
        browser.switch_to(&self.editor);
        within(Duration::from_mins(2), || {
            let saved = self.ada.0.run(&Self::home("busybox cat notes.md"));
            saved.contains("unsaved").then_some(()).ok_or(saved)
        });
    }

    fn signs_out(&self) {
        let browser = &self.browser;
        let [lab, code] =
            ["lab", "code"].map(|site| self.ada.0.run(&format!("gsp open {site} -n team-a")).trim().to_owned());
        let addresses = [
            format!("{PORTAL}/api/v1/projects/team-a/sites"),
            format!("{lab}/api/contents"),
            format!("{code}/healthz"),
        ];
        let copied = addresses.map(|url| (browser.cookies(&url), url));
        let statuses = || {
            // Several times, for both replicas.
            let curl = "curl -s -m 5 -o /dev/null -w '%{http_code} ' --noproxy '*' --cacert tls.crt --connect-to ::10.200.0.1:";
            let each = copied.iter().map(|(cookies, url)| {
                format!("for _ in 1 2 3 4 5 6; do {curl} -H 'Cookie: {cookies}' {url} || true; done")
            });
            self.ada.0.run(&each.collect::<Vec<_>>().join("\n"))
        };
        let restart = "kubectl -n gsp-system rollout restart deployment/gsp-portal; kubectl -n gsp-system rollout status deployment/gsp-portal";
        let expect = |status: &str| {
            within(Duration::from_mins(2), || {
                let all = statuses();
                (all == status.repeat(18)).then_some(()).ok_or(all)
            });
        };
        self.ada.0.run(restart);
        expect("200 ");
        browser.switch_to(&self.notebook);
        browser.evaluate("void (window.socket = new WebSocket('/api/events/subscribe'))").unwrap();
        browser.expect_that("socket.readyState", 1);

        // As JupyterLab's own Log Out does.
        browser.open_tab(&format!("{lab}/logout"));
        browser.expect("#notice", "You are still signed in");
        browser.click("#sign-out");
        let (at, provider) = (Instant::now(), browser.tab());
        browser.switch_to(&self.notebook);
        browser.expect_that("socket.readyState", 3);
        assert_eq!(statuses(), "401 ".repeat(18));
        println!("every way was closed within {:.1?}", at.elapsed());
        for tab in [&self.notebook, &self.editor] {
            browser.switch_to(tab);
            browser.expect("#gsp-notice", "You are signed out");
        }
        self.ada.0.run(restart);
        expect("401 ");

        // She has walked away from whatever Keycloak shows.
        browser.switch_to(&provider);
        browser.photograph("day-signed-out", &json!({}));
        browser.open(&lab);
        browser.click("#provider");
        wait_for(browser, "[name=password]");
        browser.photograph("day-next-person", &json!({}));
        browser.sign_in_at_provider("bob");
        browser.expect("main", "only if its owner shares it");
        assert_has(&self.ada.0.run("gsp sign-out bob"), "Sign-ins and tokens ended: 1");
        browser.open(PORTAL);
        browser.expect("#provider", "Sign in");
    }
}
