//! Signing in at a real provider that the API server trusts: by the portal itself, and behind the real oauth2-proxy.

use std::fs;

use crate::{
    browser::Browser,
    common::ROOT,
    harness::{portal::*, *},
};

fn issuer() -> String {
    fs::read_to_string(format!("{}/issuer", *api::FOLDER)).unwrap().trim().to_owned()
}

/// Returns the portal, and its address in the browser.
fn with_provider(more: &str) -> (Replica, String) {
    let client = format!(
        "--oidc-client-id gsp --oidc-client-secret for-tests --oidc-ca-bundle \"$(cat {}/ca.crt)\"",
        *api::FOLDER
    );
    let replica = Replica::start(&format!("--oidc-issuer-url {} {client} {more}", issuer()));
    let url = replica.url.replace("127.0.0.1", "localhost");
    (replica, url)
}

fn project_of(user: &str) -> Project {
    let project = Project::new();
    project.publish_app();
    project.shell_as(user, "true").ok();
    project
}

fn refreshes(user: &str) -> usize {
    fs::read_to_string(format!("{}/provider.log", *api::FOLDER))
        .unwrap()
        .matches(&format!("granted refresh_token to {user}\n"))
        .count()
}

/// Returns once the browser's token has expired.
fn wait_for_expiry(browser: &Browser, project: &Project) {
    let ask = format!("fetch('/api/v1/projects/{}/sites').then((answer) => answer.status)", project.name);
    eventually(|| (browser.evaluate(&ask)? == 401).then_some(()).ok_or("it is still signed in".to_owned()));
}

#[test]
fn a_sign_in_outlasts_its_tokens_and_signing_out_closes_the_apps_and_the_provider() {
    let (project, (_replica, portal), browser) = (project_of("brief-ada"), with_provider(""), Browser::start());
    let [lab, other] = ["lab", "other"].map(|name| {
        let label = project.app_of("brief-ada", name, json!({}));
        portal.replace("localhost", &format!("{}.localhost", label.split('.').next().unwrap()))
    });
    browser.open(&format!("{lab}/page"));
    browser.expect("#provider", "Sign in with your account");
    browser.sign_in_at_provider("brief-ada");
    browser.expect("h1", "The app");
    browser.open(&format!("{other}/page"));
    browser.expect("h1", "The app");

    let delete = format!(
        "fetch('{portal}/projects/{}/sites/lab/delete', {{method: 'POST', mode: 'no-cors', credentials: 'include'}})",
        project.name
    );
    browser.evaluate(&format!("{delete}.catch(() => 0)")).unwrap();
    assert!(project.find("Site", "lab").is_some());

    browser.open(&format!("{portal}/projects/{}/sites/lab", project.name));
    browser.expect("#open", "Open");
    browser.look("site-open");
    browser.click_into_tab("#open");
    browser.expect("body", "GET /");
    browser.open(&format!("{portal}/projects/{}/sites/lab", project.name));
    // Several at once, as a page does. The provider ends the session if a refresh token comes twice.
    let ask = format!(
        "Promise.all([1, 2, 3].map(() => fetch('/api/v1/projects/{}/sites').then((answer) => answer.status)))",
        project.name
    );
    eventually(|| {
        assert_eq!(browser.evaluate(&ask)?, json!([200, 200, 200]));
        (refreshes("brief-ada") >= 3).then_some(()).ok_or("too few renewals".to_owned())
    });

    browser.click("#stop");
    browser.expect("#phase", "Stopped");
    browser.expect_while("#phase", "Stopped", || browser.open(&format!("{lab}/page")));
    browser.click("#start");
    project.run_app("lab");
    browser.expect("h1", "The app");

    browser.open(&portal);
    browser.click("#sign-out");
    browser.expect_that("[location.pathname, location.search.includes('hint')]", json!(["/session/end", false]));
    browser.click("[name=logout][value=yes]");
    browser.expect("#provider", "Sign in");
    for app in [&lab, &other] {
        browser.open(&format!("{app}/page"));
        browser.expect("#provider", "Sign in");
    }
    browser.click("#provider");
    browser.expect("h1", "Sign-in");
}

#[test]
fn a_link_arrives_whole_and_two_tabs_may_sign_in_at_once() {
    let (project, (_replica, portal), browser) = (project_of("eve"), with_provider(""), Browser::start());
    let app = |name: &str| {
        let label = project.app_of("eve", name, json!({}));
        portal.replace("localhost", &format!("{}.localhost", label.split('.').next().unwrap()))
    };
    let long = "%E9%99%B3".repeat(700);
    let links = [
        format!("{}/page?a=%2F&b=c+d#/experiments/7?e=%23", app("short")),
        format!("{}/page?q={long}#end", app("long")),
        format!("{}//twice?q=a\\b#c", app("odd")),
        format!("{portal}/projects/{}/catalog?q={long}#main", project.name),
    ];
    let tabs = links.each_ref().map(|link| {
        browser.open_tab(link);
        browser.click("#provider");
        browser.expect("h1", "Sign-in");
        browser.tab()
    });
    for (tab, link) in tabs.iter().zip(&links) {
        browser.switch_to(tab);
        browser.sign_in_at_provider("eve");
        browser.expect_that("location.href", link.as_str());
    }
    let later = format!("{}/page#/signed/in", app("later"));
    browser.open(&later);
    browser.expect("h1", "The app");
    browser.expect_that("location.href", later);
}

#[test]
fn two_replicas_renew_a_rotating_token_once_and_a_sign_out_needs_no_provider() {
    let (project, (one, portal), browser) = (project_of("brief-eli"), with_provider(""), Browser::start());
    let (two, _) = with_provider("");
    browser.open(&portal);
    browser.sign_in_at_provider("brief-eli");
    browser.expect(".user", "brief-eli");
    let (cookie, path) = (browser.cookies(&portal), format!("/api/v1/projects/{}/sites", project.name));
    let headers = [("cookie", cookie.as_str()), ("host", portal.trim_start_matches("http://"))];
    let ask = |replica: &Replica| fetch("GET", &format!("{}{path}", replica.url), &headers, String::new()).code;
    // Its open page would have the token renewed before the requests can race for it.
    drop(browser);
    // If a refresh token came twice, the provider would grant no more.
    for _ in 0..3 {
        let before = refreshes("brief-eli");
        std::thread::sleep(std::time::Duration::from_secs(7));
        let codes = std::thread::scope(|scope| {
            [&one, &two, &one, &two].map(|it| scope.spawn(|| ask(it))).map(|it| it.join().unwrap())
        });
        assert_eq!((codes, refreshes("brief-eli") > before), ([200; 4], true));
    }
    let cut_off = Replica::start("--oidc-issuer-url https://127.0.0.1:1 --oidc-client-id gsp");
    let page = fetch("POST", &format!("{}/sign-out", cut_off.url), &headers, String::new()).is(200).text;
    assert!(page.contains("Your provider could not be told") && page.contains("Try again"), "{page}");
    eventually(|| ([ask(&one), ask(&two)] == [401; 2]).then_some(()).ok_or("it is still signed in".to_owned()));
}

#[test]
fn an_apps_tab_says_when_its_sign_in_ends_and_goes_on_after_a_new_one() {
    let (project, (_replica, portal), browser) = (project_of("brief-once-fay"), with_provider(""), Browser::start());
    let label = project.app_of("brief-once-fay", "lab", json!({}));
    browser.open(&format!(
        "{}/page",
        portal.replace("localhost", &format!("{}.localhost", label.split('.').next().unwrap()))
    ));
    browser.sign_in_at_provider("brief-once-fay");
    browser.expect("#gsp-notice", "Your sign-in has expired");
    let (app, status) = (browser.tab(), "fetch('/').then((answer) => answer.status)");
    browser.expect_that(&format!("(window.unsaved = 'text', {status})"), 503);
    browser.click_into_tab("#gsp-notice a");
    browser.click("#provider");
    browser.expect("h1", "You are signed in again");
    browser.switch_to(&app);

    browser.expect_that(&format!("{status}.then((status) => [status, unsaved])"), json!([200, "text"]));
}

#[test]
fn an_expired_sign_in_says_so_and_returns_to_what_was_typed() {
    let (project, (_replica, portal), browser) = (project_of("brief-once"), with_provider(""), Browser::start());
    browser.open(&format!("{portal}/projects/{}/catalog/{}", project.name, project.name));
    browser.sign_in_at_provider("brief-once");
    browser.type_in("#name", "thesis");
    browser.type_in("#field-password", "陳 hunter22");
    wait_for_expiry(&browser, &project);
    browser.click("#save");
    browser.expect("h1", "Your sign-in has expired");
    browser.look("expired");
    browser.click("#sign-in-again");
    browser.click("#provider");
    let typed = "['#name', '#field-password'].map((field) => document.querySelector(field)?.value)";
    eventually(|| {
        browser
            .evaluate(typed)
            .and_then(|values| (values == json!(["thesis", "陳 hunter22"])).then_some(()).ok_or(values.to_string()))
    });
    assert_eq!(project.find("Site", "thesis"), None);

    browser.open(&format!("{portal}/sign-in/callback?code=stolen&state=guessed"));
    browser.expect("#notice", "began in another browser");
}

#[test]
fn a_sign_in_that_only_a_script_uses_ends_however_often_it_is_renewed() {
    let (project, (_replica, portal), browser) =
        (project_of("brief-bo"), with_provider("--session-lifetime 10s"), Browser::start());
    browser.open(&format!("{portal}/projects/{}", project.name));
    browser.sign_in_at_provider("brief-bo");
    browser.expect("h1", "Sites");
    wait_for_expiry(&browser, &project);
    assert!(refreshes("brief-bo") > 0);
    browser.open(&format!("{portal}/projects/{}", project.name));
    browser.expect("#notice", "Your sign-in has expired");
}

/// Returns the portal, and the proxy's address.
fn behind_proxy(more: &str) -> (Replica, String) {
    let replica = Replica::start("--sign-out-url /oauth2/sign_out");
    let flags = format!(
        "--provider oidc --oidc-issuer-url {} --provider-ca-file {}/ca.crt --client-id gsp --client-secret for-tests \
         --code-challenge-method S256 --email-domain '*' --cookie-secret 0123456789abcdef --cookie-secure=false --skip-provider-button \
         --pass-authorization-header --upstream {} {more}",
        issuer(),
        *api::FOLDER,
        replica.url
    );
    let url = replica.shell(&format!(
        "address=127.0.0.1:$(free_port); no_proxy='*' spawn proxy {ROOT}/.local/web-tools/bin/oauth2-proxy --http-address $address {flags}
        await proxy answers $address/ping; printf http://$address"
    ));
    (replica, url)
}

#[test]
fn behind_oauth2_proxy_a_sign_in_is_renewed_and_can_be_ended() {
    let (project, (replica, proxy), browser) =
        (project_of("brief-cy"), behind_proxy("--cookie-refresh 3s"), Browser::start());
    let home = format!("{proxy}/projects/{}/usage", project.name);
    browser.open(&home);
    browser.sign_in_at_provider("brief-cy");
    browser.expect(".user", "brief-cy");
    eventually(|| {
        browser.open(&home);
        assert_eq!(browser.evaluate("document.querySelector('.user')?.innerText")?, "brief-cy");
        (refreshes("brief-cy") >= 3).then_some(()).ok_or("too few renewals".to_owned())
    });
    browser.click("#sign-out");
    eventually(|| {
        replica
            .shell("cat proxy.log")
            .contains("/oauth2/sign_out")
            .then_some(())
            .ok_or("the proxy was not told".to_owned())
    });
}

#[test]
fn a_proxy_that_sends_an_expired_token_traps_nobody() {
    let (project, (_replica, proxy), browser) = (project_of("brief-di"), behind_proxy(""), Browser::start());
    let home = format!("{proxy}/projects/{}/usage", project.name);
    browser.open(&home);
    browser.sign_in_at_provider("brief-di");
    browser.expect(".user", "brief-di");
    wait_for_expiry(&browser, &project);
    browser.open(&home);
    browser.click("#proxy");
    browser.expect(".user", "brief-di");
    wait_for_expiry(&browser, &project);
    browser.open(&home);
    browser.expect("#notice", "Your sign-in has expired");
    browser.type_in("#token", &format!("{}\u{E007}", project.person("robot", "gsp-member").token));
    browser.expect(".user", "robot");
}

#[test]
fn a_tabs_own_traffic_is_no_use_and_scrolling_is() {
    let (project, (_replica, portal), browser) = (project_of("gil"), with_provider(""), Browser::start());
    let visit = |site: &str| {
        let key = uid(&project.get("Site", site)).to_owned();
        let time = project
            .shell(&format!("kubectl -n gsp-system get configmap gsp-visits -o jsonpath='{{.data.{key}}}'"))
            .ok();
        Some(time).filter(|time| !time.is_empty()).ok_or("no visit".to_owned())
    };
    let [left, read] = ["left", "read"].map(|name| {
        let label = project.app_of("gil", name, json!({}));
        portal.replace("localhost", &format!("{}.localhost", label.split('.').next().unwrap())) + "/page"
    });
    browser.open(&portal);
    browser.sign_in_at_provider("gil");
    browser.expect(".user", "gil");
    let tabs = [left, read].map(|page| {
        browser.open_tab(&page);
        browser.expect("h1", "The app");
        browser.expect_that("document.cookie", "__Host-gsp-tab=1");
        browser.tab()
    });
    let opened = ["left", "read"].map(|site| eventually(|| visit(site)));
    browser.switch_to(&tabs[0]);
    browser.evaluate("fetch(`/${Math.random()}`, {method: 'POST'}).then(() => 0)").unwrap();
    browser.switch_to(&tabs[1]);
    browser.scroll([100, 100]);
    eventually(|| (visit("read")? != opened[1]).then_some(()).ok_or("reading is not use".to_owned()));
    assert_eq!(visit("left").unwrap(), opened[0]);
}
