//! Opening a Site through the portal. The app is a server on loopback; `make e2e` has a real notebook in a real browser.

use std::{
    io::{Read, Write},
    net::TcpStream,
};

use crate::harness::{app::*, manifests::*, portal::*, *};

fn say(socket: &mut TcpStream, opcode: u8, byte: u8) {
    let (frame, mut echo) = ([0x80 | opcode, 0x81, 0, 0, 0, 0, byte], [0; 7]);
    socket.write_all(&frame).unwrap();
    socket.read_exact(&mut echo).unwrap();
    assert_eq!(echo, frame);
}

#[test]
fn the_owner_and_admins_get_in_and_the_project_only_if_it_is_shared() {
    let (project, ada, host) = lab();
    assert_has(&Visitor::new(&ada).enter(&host, "/tree?a=%2F"), "GET /tree?a=%2F\n");
    assert_has(&ada.page("/sites/lab").is(200).text, &format!("{}.localhost:", host.split('.').next().unwrap()));
    let [bob, teacher, viewer] = [("bob", "gsp-member"), ("teacher", "gsp-project-admin"), ("viewer", "gsp-viewer")]
        .map(|(name, role)| project.person(name, role));
    Visitor::new(&teacher).enter(&host, "/");
    assert_has(&Visitor::new(&bob).go(&host, "/").is(403).text, "only if its owner shares it");
    assert!(!bob.page("/sites/lab").is(200).text.contains("id=\"open\""));
    Visitor::new(&bob).send("GET", &host, "/", &[]).is(401);
    bob.call("PATCH", "/sites/lab", &json!({"share": "Project"})).is(403);

    ada.submit("/sites/lab/share", &[("share", "Project")]).is(303);
    Visitor::new(&bob).enter(&host, "/");
    Visitor::new(&viewer).go(&host, "/").is(403);
    Visitor::new(&project.neighbour().person("eve", "gsp-project-admin")).go(&host, "/").is(403);
}

#[test]
fn a_cookie_or_a_ticket_is_good_for_one_site_in_one_browser_on_any_replica() {
    let (project, ada, host) = lab();
    let (other, mut visitor) = (project.app_of(&ada.name, "other", json!({})), Visitor::new(&ada));
    Visitor::new(&ada).enter(&other, "/");
    visitor.enter(&host, "/");
    let cookie = visitor.cookie(&host);
    let with_cookie = |url: &str, host: &str| fetch("GET", url, &[("host", host), ("cookie", &cookie)], String::new());
    with_cookie(&Replica::start("").url, &host).is(200);
    with_cookie(&PORTAL, &other).is(401);
    with_cookie(&format!("{}/api/v1/projects/{}/sites", *PORTAL, project.name), "portal.example.com").is(401);
    with_cookie(&PORTAL, &host.replace(".localhost", ".example.com")).is(404);
    let ticket = visitor
        .history
        .iter()
        .find_map(|url| url.strip_prefix(&host).filter(|path| path.contains("ticket=")))
        .unwrap()
        .to_owned();
    let mut thief = Visitor::new(&ada);
    thief.go(&host, &ticket).is(403);
    assert!(!thief.history.last().unwrap().contains("ticket"));
    visitor.cookies.insert(other.clone(), visitor.cookies[&host].clone());
    visitor.go(&other, &ticket).is(403);

    project.delete("Site", "lab");
    project.wait_gone("Service", "lab");
    assert_ne!(project.app_of(&ada.name, "lab", json!({})), host);
    eventually(|| (with_cookie(&PORTAL, &host).code == 404).then_some(()).ok_or("it is still served".to_owned()));
}

#[test]
fn an_app_gets_nothing_of_its_visitor_and_takes_no_request_from_another_page() {
    let (project, ada, host) = lab();
    let (mut visitor, bearer) = (Visitor::new(&ada), format!("Bearer {}", ada.token));
    visitor.enter(&host, "/");
    assert_eq!(visitor.send("GET", &host, "/cookie", &[]).headers["set-cookie"], "own=1");
    let tokens = [("authorization", &*bearer), ("authorization", &bearer), ("x-forwarded-access-token", &ada.token)];
    let seen = visitor.send("GET", &host, "/healthz", &tokens).is(200).text;
    assert!(seen.contains("cookie: own=1\n") && !seen.contains("gsp-") && !seen.contains(&ada.token), "{seen}");
    assert_has(
        &visitor.send("GET", &host, "/", &[("authorization", "Bearer its-own")]).text,
        "authorization: Bearer its-own",
    );
    assert!(!Visitor::new(&ada).send("POST", &host, "/", &tokens[..1]).is(200).text.contains("authorization"));

    let (neighbour, framed) =
        (("sec-fetch-site", "same-site"), [NAVIGATION[0], ("sec-fetch-dest", "iframe"), NAVIGATION[2]]);
    for (method, headers) in [
        ("GET", &[neighbour][..]),
        ("POST", &NAVIGATION),
        ("GET", &framed),
        ("GET", &[("service-worker", "script")]),
        ("PUT", &[("origin", "http://other.localhost")]),
    ] {
        visitor.send(method, &host, "/", headers).is(403);
    }
    visitor.socket(&host, "http://other.localhost", " 403 ");

    let guarded = project.app_of(&ada.name, "guarded", json!({"guarded": true, "password": "hunter22"}));
    visitor.enter(&guarded, "/");
    let seen = visitor.send("GET", &guarded, "/", &[("authorization", "Basic eA==")]).text;
    assert!(seen.contains("authorization: token hunter22\n") && !seen.contains("Basic"), "{seen}");
    assert_has(&visitor.go(&guarded, "/logout").text, "You are still signed in");
    visitor.send("GET", &host, "/static/worker.js", &[("service-worker", "script")]).is(200);
}

#[test]
fn no_value_or_edit_leads_it_to_another_sites_pods() {
    let (project, ada, host) = lab();
    let bob = project.person("bob", "gsp-member");
    let (sly, mut visitor) = (project.app_of(&bob.name, "lab-2", json!({})), Visitor::new(&bob));
    visitor.enter(&sly, "/");
    Visitor::new(&ada).enter(&host, "/");
    project.app_of(&bob.name, "lab-2", json!({"selects": "lab"}));
    eventually(|| (visitor.send("GET", &sly, "/", &[]).code == 503).then_some(()).ok_or("it still answers".to_owned()));
}

#[test]
fn sockets_and_streams_end_within_a_minute_of_the_right_to_them() {
    let (project, ada, host) = lab();
    project.edit("Site", "lab", json!({"spec": {"share": "Project"}}));
    let (mut owner, mut guest) = (Visitor::new(&ada), Visitor::new(&project.person("bob", "gsp-member")));
    let [mut owners, guests] = [&mut owner, &mut guest].map(|visitor| {
        visitor.enter(&host, "/");
        [
            visitor.socket(&host, &format!("http://{host}"), " 101 "),
            visitor.connect(&host, "/endless", "", "first\n\r\n"),
        ]
    });
    // A read that outlasts the minute fails.
    let are_closed = |streams: [TcpStream; 2]| streams.map(|mut stream| assert_eq!(stream.read(&mut [0]).unwrap(), 0));
    project.edit("Site", "lab", json!({"spec": {"share": "Owner"}}));
    are_closed(guests);
    guest.send("GET", &host, "/", &[]).is(403);
    say(&mut owners[0], 1, b'a');
    project.delete("RoleBinding", "ada");
    are_closed(owners);
}

#[test]
fn a_gigabyte_goes_through_in_little_memory() {
    let ((_project, ada, host), replica) = (lab(), Replica::start(""));
    let curl = format!(
        "curl -sS --noproxy '*' -H 'Host: {host}' -H 'Authorization: Bearer {}' -T - {}/upload",
        ada.token, replica.url
    );
    let peak = || {
        replica.shell("read -r pid _ <portal.pid; awk '/VmHWM/ {printf $2}' /proc/$pid/status").parse::<u64>().unwrap()
    };
    assert_eq!(replica.shell(&format!("echo | {curl}")), "1");
    let before = peak();
    assert_eq!(replica.shell(&format!("head -c 1G /dev/zero | {curl}")), (1 << 30).to_string());
    assert!(peak() - before < 16 << 10, "from {before} KiB to {}", peak());
}

#[test]
fn a_stopped_sites_address_leads_to_its_page_and_back() {
    let (project, ada, host) = lab();
    let mut visitor = Visitor::new(&ada);
    visitor.enter(&host, "/");
    ada.submit("/sites/lab", &[("state", "Stopped")]).is(303);
    project.in_phase("lab", "Stopped");
    eventually(|| {
        (visitor.send("GET", &host, "/", &[]).code == 503).then_some(()).ok_or("it still answers".to_owned())
    });
    assert_has(&visitor.go(&host, "/tree").is(200).text, "It is stopped");
    let page = "/sites/lab?open=%2Ftree";
    assert!(visitor.history.last().unwrap().ends_with(page));
    assert_has(ada.submit(page, &[("state", "Running")]).is(303).headers["location"].to_str().unwrap(), page);
    assert!(!ada.page(page).text.contains("data-onward"));
    project.run_app("lab");
    assert_has(
        &ada.page(page).text,
        &format!("href=\"http://{host}/tree\" target=\"_blank\" rel=\"noopener\" data-onward"),
    );
}

#[test]
fn the_address_is_the_platforms_and_one_that_the_template_was_told_stays() {
    let project = Project::alone();
    let set_domain = |domain: &str| {
        project.set_platform(&json!({"portal": {"url": "https://portal.example.com", "appsDomain": domain}}));
    };
    project.publish_app();
    let ada = project.person("ada", "gsp-member");
    let local = project.app_of(&ada.name, "lab", json!({}));
    assert_has(&project.shell("gsp open lab").failed(), "spec.portal.appsDomain");
    let told = project.neighbour();
    let service =
        annotated("Service", "s", "gsp.io/expose: web", "spec: {selector: {a: b}, ports: [{name: web, port: 80}] }");
    told.publish("url: {label: site_url}", &(service + &config_map("m", "{{ url }}")));
    told.site("a", json!({}));
    told.expect("a", "ReferenceNotFound", false, "spec.portal.appsDomain");

    set_domain("apps.example.net");
    let host = format!("{}.apps.example.net", local.split('.').next().unwrap());
    project.wait("Site", "lab", |site| site["status"]["exposed"]["url"].is_string());
    assert_eq!(project.shell_as("bo", "gsp open lab").ok(), format!("https://{host}\n"));
    assert_has(&Visitor::new(&ada).enter(&host, "/"), "x-forwarded-proto: https");
    let url = told.ready("a")["status"]["exposed"]["url"].take();
    assert_eq!(told.get("ConfigMap", "m")["data"]["key"], url);

    set_domain("apps.example.org");
    project.wait("Site", "lab", |site| site["status"]["exposed"]["url"].as_str().unwrap().contains(".example.org"));
    told.wait_until_idle();
    assert_eq!(told.get("Site", "a")["status"]["exposed"]["url"], url);
}

#[test]
fn a_persons_traffic_is_reported_and_a_forgotten_tabs_is_not() {
    let (project, ada, host) = lab();
    let (used, mut visitor) = (project.app_of(&ada.name, "used", json!({})), Visitor::new(&ada));
    let [mut forgotten, mut at_work] = [&host, &used].map(|host| {
        visitor.enter(host, "/api/kernels");
        visitor.socket(host, &format!("http://{host}"), " 101 ")
    });

    let visit = |site: &str| {
        let record =
            api::request("GET", &api::path("ConfigMap", "gsp-system", "gsp-visits"), "application/json", &Value::Null);
        record.unwrap()["data"][uid(&project.get("Site", site))]
            .as_str()
            .map(str::to_owned)
            .ok_or("no visit".to_owned())
    };
    let opened = ["lab", "used"].map(|site| eventually(|| visit(site)));
    say(&mut forgotten, 10, b'p');
    say(&mut at_work, 1, b'x');
    eventually(|| (visit("used")? != opened[1]).then_some(()).ok_or("no new visit".to_owned()));
    assert_eq!(visit("lab").unwrap(), opened[0]);
}

#[test]
fn sign_ins_and_writes_are_limited_for_each_caller() {
    let ((project, ada, _), replica) =
        (lab(), Replica::start("--writes-per-minute 1 --sign-ins-per-minute 1 --trusted-proxy 127.0.0.1/32"));
    let send = |person: &Person, method: &str| {
        let headers = [("authorization", &*format!("Bearer {}", person.token)), ("content-type", "application/json")];
        fetch(method, &format!("{}/api/v1/projects/{}/sites/lab", replica.url, project.name), &headers, "{}".into())
    };
    send(&ada, "PATCH").is(200);
    let refused = send(&ada, "PATCH").is(429);
    assert!(refused.headers.contains_key("retry-after") && refused.text.contains("try again in"), "{refused:?}");
    send(&ada, "GET").is(200);
    send(&project.person("bob", "gsp-member"), "PATCH").is(200);
    let sign_in = |replica: &Replica, forwarded: &str| {
        let headers = [("content-type", "application/x-www-form-urlencoded"), ("x-forwarded-for", forwarded)];
        fetch("POST", &format!("{}/sign-in", replica.url), &headers, "token=guess".into())
    };
    sign_in(&replica, "192.0.2.1").is(401);
    assert_has(&sign_in(&replica, "192.0.2.9, 192.0.2.1").is(429).text, "Too many sign-ins from 192.0.2.1");
    sign_in(&replica, "192.0.2.2").is(401);
    let unlisted = Replica::start("--sign-ins-per-minute 1");
    sign_in(&unlisted, "192.0.2.1").is(401);
    let form = [("content-type", "application/x-www-form-urlencoded")];
    fetch("POST", &format!("{}/sign-in", unlisted.url), &form, format!("token={}", ada.token)).is(303);
    assert_has(&sign_in(&unlisted, "192.0.2.2").is(429).text, "Too many sign-ins from 127.0.0.1");
}
