//! A press acts once, on the Site that was shown, and warns before work is lost. Every page has a way on.

use k8s_openapi::jiff::{SignedDuration, Timestamp};

use crate::{
    browser::ENTER,
    harness::{manifests::*, portal::*, *},
    portal::signed_in,
};

fn published(resources: &str) -> (Project, Person) {
    let project = Project::new();
    project.publish("note: {default: a}, password: {hidden: true, default: ''}", resources);
    let ada = project.person("ada", "gsp-member");
    ada.wait_for(&project.name, "1");
    (project, ada)
}

#[test]
fn a_second_press_does_nothing_and_an_old_page_leaves_a_newer_site_alone() {
    let (project, ada) = published(&config_map("{{ site_name }}", "{{ note }} {{ password }}"));
    let (browser, home) = signed_in(&ada);
    // As two presses do, whichever of them the browser waits for.
    let send_twice = |more: &str| {
        let send = format!(
            "(form => Promise.all([1, 2].map(() => fetch(location.href, {{method: 'POST', body: new URLSearchParams([...new FormData(form), {more}])}})
              .then((answer) => answer.redirected && answer.ok))))(document.querySelector('main form'))"
        );
        for _ in 0..2 {
            assert_eq!(browser.evaluate(&send).unwrap(), json!([true, true]));
        }
    };
    browser.open(&format!("{home}/catalog/{}", project.name));
    browser.type_in("#name", "a");
    browser.type_in("#field-password", "hunter22");
    send_twice("['do', 'save']");
    browser.press_twice("#save", 60);
    browser.expect("#phase", "Ready");
    browser.click("#edit");
    browser.type_in("#field-password", "another one");
    send_twice("['do', 'save']");
    assert_eq!(
        (project.get("Site", "a")["metadata"]["generation"].as_i64(), project.list("Secret").len()),
        (Some(2), 1)
    );

    browser.open(&format!("{home}/sites/a"));
    browser.press_twice("#stop", 450);
    browser.expect("#phase", "Stopped");
    assert_eq!(project.get("Site", "a")["metadata"]["generation"], 3);

    browser.click("#delete");
    browser.expect("h1", "Delete a?");
    send_twice("");
    assert_eq!(project.find("Site", "a"), None);
    project.site("a", json!({}));
    browser.click("#confirm");
    browser.expect("main", "a new one has its name");
    project.get("Site", "a");
}

#[test]
fn saving_stopping_or_deleting_a_running_training_asks_first() {
    let training =
        annotated("Job", "{{ site_name }}", "gsp.io/recreate: 'true'", &job_spec("", "args: [\"{{ note }}\"]"));
    let (project, ada) = published(&training);
    let (browser, home) = signed_in(&ada);
    project.site_of(&ada.name, "a", json!({}));
    browser.open(&format!("{home}/sites/a"));
    browser.expect_while("#progress", "Its work is running.", || project.run_pods());
    let first = uid(&project.get("Job", "a")).to_owned();
    for button in ["#stop", "#delete"] {
        browser.click(button);
        browser.expect("#warning", "Its work is still running");
        browser.look(&format!("warning-{}", &button[1..]));
        browser.click("main form a");
    }
    browser.click("#edit");
    browser.type_in("#field-note", &format!("b{ENTER}"));
    browser.expect("#trouble", "This change ends that run");
    assert_eq!(project.get("Site", "a")["metadata"]["generation"], 1);
    browser.click("#warned");
    browser.click("#save");
    project.wait("Job", "a", |job| uid(job) != first);
    browser.expect_while("#progress", "Its work is running.", || project.run_pods());
    browser.click("#stop");
    browser.click("#confirm");
    browser.expect("#phase", "Stopped");

    browser.click("#start");
    project.end_pod("Succeeded");
    browser.expect("#phase", "Completed");
    browser.click("#edit");
    browser.type_in("#field-note", &format!("c{ENTER}"));
    browser.expect("#trouble", "may overwrite what that run wrote");
}

#[test]
fn a_schedule_is_shown_and_edited_and_a_stop_is_announced_on_every_page() {
    let (project, ada) = published(&deployment("{{ site_name }}", "1", ""));
    project.site_of(&ada.name, "a", json!({}));
    project.ready("a");
    let (browser, home) = signed_in(&ada);
    let set = |field: &str, minutes: i64| {
        let time = (Timestamp::now() + SignedDuration::from_mins(minutes)).strftime("%H:%M").to_string();
        browser.evaluate(&format!("document.getElementById('{field}').value = '{time}'")).unwrap();
        time
    };
    browser.open(&format!("{home}/sites/a"));
    browser.click("#edit-schedule");
    browser.type_in("#zone", "Etc/UTC");
    set("start-time", 60);
    set("stop-time", -60);
    browser.click("#save");
    browser.expect("#trouble", "it stops at once");
    browser.look("schedule");
    let start = set("start-time", -60);
    set("stop-time", 10);
    browser.click("#save");
    browser.expect("#schedule", &format!("{start} · every day"));
    browser.expect("#progress h2", "It will be stopped soon");
    browser.look("site-stops-soon");

    browser.open(&format!("{home}/usage?since=2027-02-01&until=2027-01-01"));
    browser.expect("#trouble", "This is the month so far.");
    browser.expect("#warnings", "a stops in ");
    browser.expect_that("document.title.includes('Stops soon')", true);
    browser.click("#warnings a");
    browser.click("#stop");
    browser.expect("#timing", "Starts in 22 h");
    assert_eq!(project.get("Site", "a")["spec"]["state"], "Running");
}

#[test]
fn there_is_a_way_on_from_every_page() {
    let (project, ada) = published(&config_map("{{ site_name }}", "{{ note }} {{ password }}"));
    project.site_with("theirs", json!({"owner": {"username": "bo"}}));
    let (browser, home) = signed_in(&ada);
    for page in ["edit", "delete"] {
        browser.open(&format!("{home}/sites/theirs/{page}"));
        browser.expect("main", "Only its owner and the project's admins");
        browser.expect("header nav", "Catalog");
        browser.click("#ways-on a");
        browser.expect("#phase", "Ready");
    }
    browser.evaluate("getSelection().selectAllChildren(document.querySelector('aside dd'))").unwrap();
    project.edit("Site", "theirs", json!({"spec": {"state": "Stopped"}}));
    browser.expect("#phase", "Stopped");
    browser.expect_that("getSelection().toString()", "a");

    for page in ["/sites/absent", "/nowhere"] {
        browser.open(&format!("{home}{page}"));
        browser.expect("#ways-on", "The project's Sites");
    }
    project.delete("RoleBinding", "ada");
    browser.expect_while("main", "Your role in this project", || browser.open(&format!("{home}/sites/theirs")));
    browser.expect_that("document.body.innerText.includes('forbidden')", false);
    browser.open(&PORTAL);
    browser.expect("#no-projects", &ada.name);
    browser.look("no-projects");
}
