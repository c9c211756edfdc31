//! Many Sites, and the data that they leave.

use crate::{
    browser::{ENTER, TAB},
    harness::{manifests::*, *},
    portal::{campus, look_every_way, signed_in},
};

const ROWS: &str = "document.querySelectorAll('.sites tbody tr').length";

#[test]
fn a_member_opens_on_their_own_and_a_teacher_finds_stops_and_starts_a_selection() {
    let project = Project::new();
    project.publish("", &config_map("{{ site_name }}", "1"));
    let (ada, grace) = (project.person("ada", "gsp-member"), project.person("grace", "gsp-project-admin"));
    for number in 0..60 {
        project.site_with(
            &format!("lab-{number:02}"),
            json!({"owner": {"username": if number == 7 { &ada.name } else { "bo" }}}),
        );
    }
    let stopped = || project.list("Site").iter().filter(|site| site["spec"]["state"] == "Stopped").count();
    let (browser, _) = signed_in(&ada);
    browser.expect("h1", "My Sites");
    browser.expect("#everyones", "(60)");
    browser.expect_that(ROWS, 1);
    ada.submit("?whose=all", &[("all", "on"), ("state", "Stopped"), ("warned", "on")]).is(403);
    drop(browser);

    let (browser, home) = signed_in(&grace);
    browser.expect("h1", "Everyone's Sites");
    browser.expect("#range", "1 to 25 of 60");
    look_every_way(&browser, "class");
    browser.be(375, "light");
    browser.expect_that("document.documentElement.scrollHeight < 2500", true);
    browser.click("#tick-lab-02");
    browser.click("#next");
    browser.click("#tick-lab-49");
    browser.type_in("#search", "lab-3");
    browser.expect_that(ROWS, 10);
    browser.expect("#ticked", "2 ticked");
    browser.click("#stop");
    browser.expect("#chosen", "lab-02, lab-49");
    browser.click("#confirm");
    browser.expect("h1", "Everyone's Sites");
    browser.back();
    browser.expect("h1", "Everyone's Sites");
    browser.open(&format!("{home}?page=abc"));
    browser.click("#all");
    browser.type_in("#search", "lab");
    browser.expect_that("all.checked || ticked.textContent", "");
    project.site_of(&grace.name, "own", json!({}));
    browser.open(&format!("{home}?whose=all&state=idle"));
    browser.click("#all");
    browser.click("#start");
    browser.click("#confirm");
    browser.expect("h1", "Everyone's Sites");
    browser.open(&format!("{home}?whose=all"));
    browser.type_in("#search", "lab-1");
    browser.expect_that(ROWS, 10);
    browser.send_keys("#all", &format!(" {TAB}{TAB}{ENTER}"));
    browser.expect("h1", "Stop 10 Sites?");
    browser.look("stop-many");
    project.site("lab-1-late", json!({}));
    browser.click("#confirm");
    browser.expect("h1", "Everyone's Sites");
    assert_eq!(stopped(), 10);

    browser.click("#state [value=idle]");
    browser.expect_that(ROWS, 10);
    browser.click("#tick-lab-12");
    project.edit("Site", "lab-10", json!({"spec": {"state": "Running"}}));
    browser.expect_that(ROWS, 9);
    browser.click("#start");
    browser.expect("#chosen", "lab-12");
    browser.click("#confirm");
    browser.expect_that(ROWS, 8);
    assert_eq!((stopped(), browser.complaints()), (8, Vec::new()));
}

#[test]
fn kept_data_is_listed_reused_at_its_size_and_removed() {
    let (project, ada) = campus();
    let (browser, home) = signed_in(&ada);
    ada.call(
        "POST",
        "/sites",
        &json!({"name": "orders", "solution": "postgres", "parameters": {"storage_gib": 20, "database": "accounts"}}),
    )
    .is(201);
    project.ready("orders");
    let data = || {
        [project.get("PersistentVolumeClaim", "orders-data"), project.get("Secret", "orders-gsp-generated")]
            .map(|it| uid(&it).to_owned())
    };
    let before = data();
    let delete = || {
        browser.open(&format!("{home}/sites/orders/delete"));
        browser.click("#confirm");
        browser.expect_while("#kept", "Remove", || browser.open(&format!("{home}/kept")));
    };
    delete();
    browser.expect("#kept", "ada\t20 GiB");
    look_every_way(&browser, "kept");
    browser.click(".reuse");
    browser.expect("#name-notes", "takes the kept data back");
    browser.click("#save");
    browser.expect_while("main", "/accounts", || project.run_pods());
    assert_eq!(project.get("Site", "orders")["spec"]["parameters"], json!({"database": "accounts", "storage_gib": 20}));
    assert_eq!((&project.ready("orders")["status"]["phase"], data()), (&json!("Ready"), before));

    delete();
    browser.click(".remove");
    look_every_way(&browser, "remove-kept");
    browser.click("#confirm");
    browser.expect("main", "No deleted Site has left anything");
    project.wait_gone("PersistentVolumeClaim", "orders-data");
    assert_eq!(project.find("Secret", "orders-gsp-generated"), None);
}
