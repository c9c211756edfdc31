//! A sign-in is the server's to end. `make test-services` has a provider and a browser.

use std::{io::Read, time::Duration};

use crate::harness::{app::*, portal::*, *};

fn portal_of(app: &str) -> &str {
    app.split_once('.').unwrap().1
}

fn signed_in(person: &Person, host: &str) -> Visitor {
    let mut visitor = Visitor::new(person);
    visitor.paste_token(portal_of(host), &person.token);
    visitor.enter(host, "/");
    visitor
}

/// Until its cookies get these answers from the API and from the app.
#[track_caller]
fn expect(visitor: &Visitor, project: &Project, host: &str, codes: [u16; 2]) {
    let sites = format!("/api/v1/projects/{}/sites", project.name);
    eventually(|| {
        let found = [(portal_of(host), &*sites), (host, "/")]
            .map(|(host, path)| visitor.clone().send("GET", host, path, &[]).code);
        (found == codes).then_some(()).ok_or(format!("{found:?}"))
    });
}

#[test]
fn signing_out_ends_copied_cookies_and_open_connections_on_every_replica_for_good() {
    let ((project, ada, host), other) = (lab(), Replica::start(""));
    let (mut visitor, at_home) = (signed_in(&ada, &host), signed_in(&ada, &host));
    let mut copy = visitor.clone();
    copy.portal.clone_from(&other.url);
    expect(&copy, &project, &host, [200, 200]);
    let streams = [
        copy.socket(&host, &format!("http://{host}"), " 101 "),
        copy.connect(&host, "/endless", "", "first\n\r\n"),
        copy.connect(portal_of(&host), &format!("/projects/{}/changes", project.name), "", " 200 "),
    ];
    visitor.send("POST", portal_of(&host), "/sign-out", &[]).is(303);
    for mut stream in streams {
        // Well short of the 30 s for which a replica that was not told would go on.
        stream.set_read_timeout(Some(Duration::from_secs(20))).unwrap();
        stream.read_to_end(&mut Vec::new()).unwrap();
    }
    expect(&copy, &project, &host, [401, 401]);
    visitor.paste_token(portal_of(&host), &ada.token);
    let restarted = Replica::start("");
    copy.portal.clone_from(&restarted.url);
    expect(&copy, &project, &host, [401, 401]);
    expect(&at_home, &project, &host, [200, 200]);
}

#[test]
fn someone_elses_sign_in_ends_the_last_ones_by_a_token_or_behind_a_proxy() {
    let (project, ada, host) = lab();
    let eve = project.neighbour().person("eve", "gsp-member");
    let mut visitor = signed_in(&ada, &host);
    let copy = visitor.clone();
    visitor.paste_token(portal_of(&host), &eve.token);
    visitor.go(&host, "/").is(403);
    expect(&copy, &project, &host, [401, 401]);

    let mut visitor = Visitor::new(&ada);
    visitor.enter(&host, "/");
    visitor.token = eve.token;
    visitor.go(portal_of(&host), "/");
    visitor.go(&host, "/").is(403);
}

#[test]
fn an_admin_signs_one_person_out_everywhere() {
    let (project, ada, host) = lab();
    let teacher = signed_in(&project.person("teacher", "gsp-project-admin"), &host);
    let browsers = [signed_in(&ada, &host), signed_in(&ada, &host)];
    let command = format!("gsp sign-out {}", ada.name);
    assert_has(&project.shell_with_token(&ada.token, &command).failed(), "cannot end the sign-ins");
    assert_has(&project.shell(&command).ok(), "tokens ended: 2");
    for browser in &browsers {
        expect(browser, &project, &host, [401, 401]);
    }
    expect(&teacher, &project, &host, [200, 200]);
    assert_has(&project.shell(&command).failed(), "has no sign-in");
}

#[test]
fn a_sign_in_lasts_while_it_is_used_and_its_tabs_go_on_after_a_new_one() {
    let ((project, ada, host), replica) = (lab(), Replica::start("--session-lifetime 8s"));
    let (mut visitor, by_script) = (signed_in(&ada, &host), [("sec-fetch-site", "same-origin")]);
    visitor.portal.clone_from(&replica.url);
    visitor.paste_token(portal_of(&host), &ada.token);
    for _ in 0..24 {
        assert_eq!(visitor.send("POST", &host, "/.gsp/tab?used", &by_script).json(200), Value::Null);
        std::thread::sleep(Duration::from_millis(500));
    }
    eventually(|| {
        let notice = visitor.send("POST", &host, "/.gsp/tab", &by_script).text;
        notice.contains("Keep this tab open").then_some(()).ok_or(notice)
    });
    expect(&visitor, &project, &host, [401, 401]);
    visitor.send("GET", &host, "/api/kernels", &by_script).is(503);
    assert_has(&visitor.go(&host, "/.gsp/again").text, "id=\"sign-out\"");
    let copy = visitor.clone();
    visitor.portal.clone_from(&PORTAL);
    visitor.paste_token(portal_of(&host), &ada.token);
    expect(&visitor, &project, &host, [200, 200]);
    expect(&copy, &project, &host, [401, 200]);

    project.delete("ServiceAccount", "ada");
    expect(&visitor, &project, &host, [401, 401]);
}
