//! A form keeps what was typed, changes only that, and refuses what cannot work.

use crate::{
    browser::{Browser, ENTER},
    harness::{manifests::*, *},
    portal::{campus, signed_in, signed_in_at},
};

const PARAMETERS: &str = "size: {type: number, default: 10, constraints: [range: {min: 1, max: 500}]}, note: {default: plain}, \
    env: {label: env_list, default: []}, password: {hidden: true, default: ''}";

fn published() -> (Project, portal::Person) {
    let project = Project::new();
    let text = "{{ size }} {{ note }} {% for it in env %}{{ it.key }}={{ it.value }};{% endfor %}";
    project.publish(PARAMETERS, &config_map("{{ site_name }}", text));
    let ada = project.person("ada", "gsp-member");
    ada.wait_for(&project.name, "1");
    (project, ada)
}

fn value_of(browser: &Browser, field: &str, expected: &str) {
    browser.expect_that(&format!("document.querySelector('{field}')?.value ?? null"), expected);
}

#[test]
fn only_what_the_person_changed_is_changed() {
    let (project, ada) = published();
    let (browser, home) = signed_in(&ada);
    let renders = |text: &str| project.wait("ConfigMap", "a", |map| map["data"]["key"] == text);
    browser.open(&format!("{home}/catalog/{}", project.name));
    browser.type_in("#name", "a");
    browser.type_in("#field-env .row input", "A\u{E004}first-secret");
    for variable in ["B\u{E004}second", "C\u{E004}third"] {
        browser.click("#field-env .add-row");
        browser.press(variable);
    }
    browser.click("#language");
    browser.expect("#save", "建立");
    value_of(&browser, "#name", "a");
    browser.click("nav a");
    browser.expect("h1", "我的服務");
    browser.back();
    value_of(&browser, "#field-env .row:nth-child(3) input", "C");
    browser.click("#language");
    browser.expect("#save", "Create");
    value_of(&browser, "#name", "a");
    for (typed, complaint) in [("20-30", "This must be a number."), ("", "Enter a value. The usual one is 10.")] {
        browser.type_in("#field-size", &format!("{typed}{ENTER}"));
        browser.expect("#notes-size", complaint);
    }
    browser.type_in("#field-size", &format!("10{ENTER}"));
    renders("10 plain A=first-secret;B=second;C=third;");
    assert_eq!(project.get("Site", "a")["spec"]["parameters"], json!({}));
    browser.expect("aside", "A\nB\nC");

    browser.click("#edit");
    value_of(&browser, "#field-env .row:nth-child(2) input", "B");
    browser.expect_that("document.documentElement.outerHTML.includes('first-secret')", false);
    project.edit("Site", "a", json!({"spec": {"parameters": {"note": "theirs"}}}));
    browser.type_in("#field-env .row:nth-child(2) [name*=value]", &format!("changed{ENTER}"));
    renders("10 theirs A=first-secret;B=changed;C=third;");

    browser.click("#edit");
    browser.type_in("#field-note", "mine");
    project.edit("Site", "a", json!({"spec": {"parameters": {"note": "theirs again", "size": 7}}}));
    browser.click("#field-env .row:first-child .remove-row");
    browser.click("#save");
    browser.expect("#trouble", "Someone has changed these too");
    value_of(&browser, "#field-size", "7");
    browser.click("#save");
    renders("7 mine B=changed;C=third;");
    assert_eq!(browser.complaints(), [] as [Value; 0]);
}

#[test]
fn the_copied_yaml_works_for_its_member_or_the_button_says_why_not() {
    let (project, ada) = published();
    let (browser, home) = signed_in(&ada);
    let copy_and_apply = || {
        browser.click("#copy");
        browser.expect("#copy", "Copied");
        project.shell_with_token(&ada.token, &format!("kubectl apply -f - <<'END'\n{}\nEND", browser.clipboard())).ok();
    };
    browser.open(&format!("{home}/catalog/{}", project.name));
    browser.type_in("#name", "a");
    browser.type_in("#field-size", "900");
    browser.click("#copy");
    browser.expect("#uncopied", "These values would be refused");
    browser.expect("#copy", "Not copied");
    browser.type_in("#field-size", "200");
    copy_and_apply();
    project.wait("ConfigMap", "a", |map| map["data"]["key"] == "200 plain ");

    browser.open(&format!("{home}/sites/a/edit"));
    browser.type_in("#field-env .row input", "A\u{E004}hunter22");
    browser.expect("#uncopied", "A hidden value cannot go in YAML");
    browser.expect_that("copy.disabled", true);
    browser.click("#save");
    browser.click("#edit");
    browser.type_in("#field-size", "300");
    copy_and_apply();
    project.wait("ConfigMap", "a", |map| map["data"]["key"] == "300 plain A=hunter22;");
}

#[test]
fn a_draft_says_what_it_holds_outlasts_a_lost_save_and_ends_with_the_sign_in() {
    let (project, ada) = published();
    let portal = portal::Replica::start("");
    project.site_of(&ada.name, "a", json!({}));
    let (browser, home) = signed_in_at(&portal.url, &ada);
    let edit = || browser.open(&format!("{home}/sites/a/edit"));
    edit();
    browser.type_in("#field-password", "abandoned");
    browser.click("nav a");
    browser.expect("h1", "My Sites");
    edit();
    browser.expect("#restored", "password");
    browser.look("form-draft");
    browser.click("#drop-draft");
    browser.expect_that("!document.getElementById('restored')", true);
    value_of(&browser, "#field-password", "");

    // The press leaves the form, and never arrives.
    browser.type_in("#field-password", "hunter22");
    browser.evaluate("document.getElementById('site-form').dispatchEvent(new Event('submit'))").unwrap();
    browser.open(&format!("{home}/sites/a"));
    edit();
    value_of(&browser, "#field-password", "hunter22");

    let first = browser.open_tab(&home);
    browser.click("#sign-out");
    browser.expect("main", "Access token");
    browser.switch_to(&first);
    browser.expect_that(
        "JSON.stringify(sessionStorage).includes('hunter22') || !!document.getElementById('field-password')",
        false,
    );

    let (browser, home) = signed_in_at(&portal.url, &ada);
    browser.open(&format!("{home}/sites/a/edit"));
    portal.shell("halt portal");
    browser.type_in("#field-size", "20");
    browser.expect("#estimate", "cannot be updated");
    browser.expect_that("verdict.checkVisibility()", false);
}

#[test]
fn a_databases_form_knows_the_storage_quota_whole_numbers_and_what_cannot_change() {
    let (project, ada) = campus();
    project.apply("ResourceQuota", "disk", json!({"spec": {"hard": {"requests.storage": "200Gi"}}}));
    project.wait("ResourceQuota", "disk", |quota| quota["status"]["used"].is_object());
    let (browser, home) = signed_in(&ada);
    browser.open(&format!("{home}/catalog?q=pytorch"));
    browser.expect("#results", "Distributed training");
    browser.open(&format!("{home}/catalog/training"));
    browser.type_in("#field-workers", &format!("2.5{ENTER}"));
    browser.expect("#notes-workers", "This must be a whole number.");

    browser.open(&format!("{home}/catalog/postgres"));
    browser.type_in("#name", "orders");
    browser.type_in("#field-storage_gib", "400");
    browser.expect("#estimate", "Storage\t400 GiB\t190 GiB");
    browser.expect("#verdict", "would refuse it");
    browser.type_in("#field-storage_gib", "150");
    browser.type_in("#field-max_connections", &format!("10.5{ENTER}"));
    browser.expect("#notes-max_connections", "This must be a whole number.");
    browser.type_in("#field-max_connections", &format!("50{ENTER}"));
    browser.expect_while("#phase", "Ready", || project.run_pods());
    project.wait("ResourceQuota", "disk", |quota| quota["status"]["used"]["requests.storage"] == "160Gi");

    browser.click("#edit");
    browser.expect("#verdict", "There is room for it now.");
    browser.expect_that("['database', 'login'].every((it) => document.getElementById('field-' + it).readOnly)", true);
    browser.look("form-immutable");

    browser.open(&format!("{home}/catalog/sql-browser"));
    browser.type_in("#name", "browser");
    browser.click("#field-database [value=orders]");
    browser.expect("#verdict", "There is room for it now.");
    project.delete("Site", "orders");
    browser.click("#save");
    browser.expect("#notes-database", "There is no Site");
}

#[test]
fn every_fault_is_shown_at_once_beside_its_field_in_a_members_words() {
    let (project, ada) = campus();
    let (browser, home) = signed_in(&ada);
    let save = |expected: &[(&str, &str)]| {
        browser.click("#save");
        for (notes, words) in expected {
            browser.expect(notes, words);
        }
    };
    project.apply("Secret", "keyless", json!({"stringData": {"other": "x"}}));
    project.offer_object("Secret", "keyless");
    project.apply("Service", "clash", json!({"spec": {"ports": [{"port": 80}]}}));
    ada.call("POST", "/sites", &json!({"name": "orders", "solution": "postgres", "parameters": {"storage_gib": 25}}))
        .is(201);
    project.ready("orders");

    browser.open(&format!("{home}/catalog/web-server"));
    browser.type_in("#name", "orders");
    browser.type_in("#field-replicas", "1.5");
    browser.type_in("#field-folder", "/etc");
    browser.click("#field-secrets [value=keyless]");
    browser.type_in("#field-secrets input", "/srv/www");
    browser.type_in("#field-volumes input", "/data");
    save(&[
        ("#name-notes", "already has a Site of that name"),
        ("#notes-replicas", "This must be a whole number."),
        ("#notes-folder", "This is not in the right form: a relative path."),
        ("#notes-secrets", "/srv/www is in use already"),
        ("#notes-volumes", "Row 1: fill in “Volume”."),
    ]);
    browser.look("form-faults");
    browser.click("#language");
    value_of(&browser, "#field-replicas", "1.5");
    save(&[
        ("#name-notes", "已有同名"),
        ("#notes-replicas", "必須是整數"),
        ("#notes-folder", "須為相對路徑"),
        ("#notes-volumes", "第 1 列：請填寫「磁碟區」"),
    ]);
    browser.look("form-faults-zh-TW");
    browser.click("#language");

    browser.open(&format!("{home}/catalog/postgres"));
    browser.type_in("#name", &"a".repeat(63));
    browser.click("#field-login [value=keyless]");
    browser.type_in("#field-database", "My data");
    save(&[
        ("#name-notes", "too long"),
        ("#notes-login", "lacks the key “password”"),
        ("#notes-database", "Lower-case letters"),
    ]);
    browser.expect_that("document.body.innerText.includes('[a-z_]')", false);
    browser.type_in("#name", "clash");
    save(&[("#name-notes", "Choose another")]);

    browser.open(&format!("{home}/sites/orders/edit"));
    browser.type_in("#field-storage_gib", "5");
    save(&[("#notes-storage_gib", "Its volume has 25 GiB, and cannot be made smaller.")]);
    assert_eq!(
        (project.list("Site").len(), project.list("StatefulSet").len(), project.list("Deployment").len()),
        (1, 1, 0)
    );
}

#[test]
fn the_estimate_is_the_operators_verdict() {
    let project = Project::new();
    let job = format!(
        "spec: {{ parallelism: {{{{ n }}}}, {} }}",
        "template: {spec: {restartPolicy: Never, containers: [{name: a, image: a, args: [\"{{ script }}\"]}] } }"
    );
    project.publish(
        "n: {type: number, default: 1}, script: {constraints: [allowed_pattern: '.+[.]py']}",
        &object("Job", "{{ site_name }}", &job),
    );
    project.apply("LimitRange", "usual", json!({"spec": {"limits": [{"type": "Container", "default": {"cpu": "1"}}]}}));
    project.apply("ResourceQuota", "q", json!({"spec": {"hard": {"limits.cpu": "4"}}}));
    project.wait("ResourceQuota", "q", |quota| quota["status"]["used"].is_object());
    let ada = project.person("ada", "gsp-member");
    ada.wait_for(&project.name, "1");
    let (browser, home) = signed_in(&ada);
    project.site_of(&ada.name, "running", json!({"n": 3, "script": "a.py"}));
    project.wait("ResourceQuota", "q", |quota| quota["status"]["used"]["limits.cpu"] == "3");

    browser.open(&format!("{home}/sites/running/edit"));
    browser.expect("#estimate", "CPU cores, at most\t3\t4");
    browser.expect("#verdict", "There is room for it now.");
    browser.open(&format!("{home}/catalog/{}", project.name));
    browser.expect("#estimate", "CPU cores, at most\t1\t1");
    browser.type_in("#field-n", "8");
    browser.expect("#verdict", "It would never start at this size.");
    project.site("queued", json!({"n": 2, "script": "a.py"}));
    project.in_phase("queued", "Queueing");
    browser.expect_while("#verdict", "CPU cores, at most: Sites ahead of this one are waiting", || {
        browser.type_in("#field-n", "1");
    });
    project.site("youngest", json!({"n": 1, "script": "a.py"}));
    project.expect("youngest", "QuotaExceeded", false, "ahead of it are waiting for limits.cpu");
    browser.be(375, "light");
    browser.expect_that("estimate.getBoundingClientRect().bottom <= save.getBoundingClientRect().top", true);
}
