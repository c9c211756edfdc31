//! The portal in a real browser, and its API under Schemathesis.

use crate::{
    browser::{Browser, ENTER, TAB},
    common::ROOT,
    harness::{portal::*, *},
};

/// A project with the examples in its catalog, and a member who may write Sites and nothing else.
pub fn campus() -> (Project, Person) {
    let mut project = Project::alone();
    project.name = format!("vision-lab-{}", project.name.rsplit('-').next().unwrap().parse::<u32>().unwrap());
    project.apply("Namespace", &project.name, json!({}));
    project.wait("ServiceAccount", "default", |_| true);
    project
        .shell(
            "kubectl apply -f examples/platform.yaml -f examples/web-server/with-mounts/project.yaml
            kubectl create quota share --hard requests.cpu=16,requests.memory=256Gi,requests.nvidia.com/gpu=2
            for package in examples/*/package; do gsp pack $package | kubectl apply -f -; done
            kubectl wait --for=condition=Ready gsptemplate/{notebook,postgres,training,web-server,wiki}",
        )
        .ok();
    let ada = project.person("ada", "gsp-member");
    ada.wait_for("wiki", "1.1.0");
    (project, ada)
}

/// A browser that is signed in, on the project's first page, and that page's address.
pub fn signed_in_at(portal: &str, person: &Person) -> (Browser, String) {
    let (browser, home) = (Browser::start(), format!("{portal}/projects/{}", person.project));
    browser.open(&home);
    browser.type_in("#token", &format!("{}{ENTER}", person.token));
    browser.expect("h1", "Sites");
    (browser, home)
}

pub fn signed_in(person: &Person) -> (Browser, String) {
    signed_in_at(&PORTAL, person)
}

/// The page on a desktop and a phone, in both languages. The phone is in the dark.
pub fn look_every_way(browser: &Browser, name: &str) {
    for language in ["en", "zh-TW"] {
        browser.expect_that("document.documentElement.lang", language);
        for (screen, width, scheme) in [("phone", 375, "dark"), ("desktop", 1280, "light")] {
            browser.be(width, scheme);
            browser.look(&format!("{name}-{screen}-{language}"));
        }
        browser.click("#language");
    }
    browser.expect_that("document.documentElement.lang", "en");
}

fn fill_in_the_form(browser: &Browser) {
    browser.look("no-sites");
    browser.click("#browse");
    browser.expect("#results", "PostgreSQL");
    look_every_way(browser, "catalog");
    browser.type_in("#search", "資料庫");
    browser.expect_that(
        "[...document.querySelectorAll('.choice h3')].map((it) => it.innerText)",
        json!(["PostgreSQL", "SQL browser", "Wiki.js"]),
    );
    browser.type_in("#search", "jupyterlab");
    browser.expect_that("document.querySelectorAll('.choice').length", 1);
    browser.press(&format!("{TAB}{TAB}{ENTER}"));
    browser.expect("h1", "GPU notebook");

    browser.type_in("#name", "thesis");
    browser.type_in("#field-password", &format!("short{ENTER}"));
    browser.expect("#notes-password", "at least 12");
    browser.expect("#notes-flavor", "This is required.");
    assert_eq!(browser.evaluate("document.activeElement.id").unwrap(), "trouble");
    browser.look("form-errors");

    browser.click("#field-flavor [value=gpu-1]");
    browser.type_in("#field-password", "correct horse battery");
    browser.type_in("#field-env .row input", &format!("EPOCHS{TAB}20"));
    browser.click("#field-env .add-row");
    browser.press(&format!("UNWANTED{TAB}1"));
    browser.click("#field-env .row:last-child .remove-row");
    browser.expect(".estimate", "84 GiB\t256 GiB");

    browser.click("#save");
}

#[test]
fn a_member_makes_a_site_from_the_form_sees_it_go_ready_stops_it_and_deletes_it() {
    let (project, ada) = campus();
    let (browser, home) = signed_in(&ada);
    fill_in_the_form(&browser);
    browser.expect("#progress", "0 of 1 pods are ready");
    eventually(|| project.list("Pod").pop().ok_or("no pod".to_owned()));
    browser.look("site-starting");
    project.set_pods(
        &json!({"phase": "Running", "podIP": "127.0.0.1", "conditions": [{"type": "Ready", "status": "True"}]}),
    );
    browser.expect("#open", "Open");
    browser.expect("#sharing", "Its owner, and");
    look_every_way(&browser, "site");
    let pods = json!(project.list("Pod")).to_string();
    assert!(pods.contains("EPOCHS") && !pods.contains("UNWANTED"), "{pods}");

    browser.click("#edit");
    browser.expect("h1", "Edit thesis");
    look_every_way(&browser, "edit");
    browser.click("#field-flavor [value=cpu-2]");
    browser.click("#save");
    browser.expect_while("aside", "2 CPU", || project.run_pods());

    browser.open(&home);
    browser.expect("#live", "thesis");
    let hers = format!("sed 's/^spec:/&\\n  owner: {{username: \"{}\"}}/' examples/postgres/site.yaml", ada.name);
    project.shell(&format!("{hers} | kubectl apply -f - -f examples/web-server/site.yaml")).ok();
    browser.open(&format!("{home}?whose=all"));
    browser.expect_while("tr:has(#site-orders)", "1/1", || project.run_pods());
    look_every_way(&browser, "sites");
    browser.expect_while("main", "notebook", || browser.open(&format!("{home}/usage")));
    look_every_way(&browser, "usage");

    browser.open(&format!("{home}/catalog/web-server"));
    look_every_way(&browser, "form");
    browser.open(&format!("{home}/sites/orders/delete"));
    browser.expect("#kept", "The files under /data");
    browser.open(&format!("{home}/sites/thesis"));
    browser.click("#reveal-password");
    browser.expect("#revealed", "correct horse battery");
    browser.look("revealed");
    browser.expect_while(".links", "thesis-", || browser.open(&format!("{home}/sites/thesis")));
    browser.click(".links a");
    browser.expect("h1", "Log of");
    look_every_way(&browser, "log");
    browser.open(&format!("{home}/sites/thesis"));
    browser.click("#stop");
    browser.expect("#phase", "Stopped");
    browser.click("#delete");
    browser.expect("#deleted", "Its address");
    browser.expect("#kept", "The files under /home/jovyan");
    look_every_way(&browser, "delete");
    browser.click("#confirm");
    browser.expect("h1", "Sites");
    assert_eq!(project.find("Site", "thesis"), None);

    browser.open(&format!("{}/?all", *PORTAL));
    look_every_way(&browser, "projects");
    browser.open(&format!("{}/projects/default", *PORTAL));
    browser.expect("h1", "You may not");
    look_every_way(&browser, "refused");
    browser.open(&home);
    browser.click("#sign-out");
    browser.expect("h1", "Sign in");
    browser.open(&home);
    browser.expect("h1", "Sign in");
    look_every_way(&browser, "sign-in");
    assert_eq!(browser.complaints(), [] as [Value; 0]);
}

#[test]
fn saving_a_form_that_was_not_touched_changes_no_value() {
    let (project, browser) = (Project::new(), Browser::start());
    let parameters = "unset: {type: boolean}, switch: {type: boolean, default: true}, lines: {}, lone: {}, empty: {}, \
        number: {type: number}, data: {type: json}, odd: {type: comma_delimited_list}, none: {type: comma_delimited_list}, \
        ticked: {type: comma_delimited_list, label: limited_options, description: [allowed_values: [a, b, c]]}, \
        unseen: {type: comma_delimited_list, hidden: true, default: [d]}, left: {default: x}";
    let mut files = project.files(parameters, &manifests::config_map("m", "1"));
    let names = ["switch", "lines", "lone", "empty", "number", "data", "odd", "none", "ticked", "unseen", "left"];
    let fields = names
        .map(|name| json!({"parameter": name}))
        .into_iter()
        .chain([json!({"parameter": "unset", "required": false})]);
    files["forms.yaml"] = json!({"create_site": fields.collect::<Value>()}).to_string().replace("}]}", "} ] }").into();
    project.publish_spec(&json!({"files": files}));
    let values = json!({"switch": false, "lines": "\none\r\ntwo\n", "lone": "a\rb", "empty": "", "number": 0.5, "data": {"a": [1, "<b>"]},
        "odd": [" p ", "", "q,r"], "none": [], "ticked": ["c", "a"], "unseen": []});
    let ada = project.person("ada", "gsp-member");
    project.site_of(&ada.name, "a", values.clone());
    project.ready("a");
    ada.wait_for(&project.name, "1");
    browser.open(&format!("{}/projects/{}/sites/a/edit", *PORTAL, project.name));
    browser.type_in("#token", &format!("{}{ENTER}", ada.token));
    browser.click("#save");
    browser.expect("#phase", "Ready");
    assert_eq!(project.get("Site", "a")["spec"]["parameters"], values);
}

#[test]
fn schemathesis_finds_no_server_error_and_no_answer_outside_the_document() {
    let (project, ada) = campus();
    ada.call("POST", "/sites", &json!({"name": "thesis", "solution": "notebook", "parameters": {"flavor": "cpu-2"}}))
        .is(201);
    let folder = tempfile::tempdir().unwrap();
    let run = |fixed: &str, more: &str| {
        std::fs::write(folder.path().join("schemathesis.toml"), format!("[parameters]\n{fixed}")).unwrap();
        let checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance";
        let command = format!(
            "NO_PROXY='*' {ROOT}/.local/test-tools/bin/schemathesis run {}/api/v1/openapi.json --header 'Authorization: Bearer {}' \
             --checks {checks} --seed 1 --max-examples 25 --phases coverage,fuzzing --exclude-operation-id watch_sites {more}",
            *PORTAL, ada.token
        );
        let outcome = project.shell_in(folder.path().to_str().unwrap(), &command);
        assert_eq!(outcome.code, 0, "{}{}", outcome.stdout, outcome.stderr);
        outcome.stdout
    };
    // Made-up names end at 403 or 404, so one run has the project's own, and one a Site's as well.
    assert_has(&run("", ""), "Tested: 27");
    run(&format!("\"path.project\" = \"{}\"", project.name), "");
    run(&format!("\"path.project\" = \"{}\"\n\"path.name\" = \"thesis\"", project.name), "--exclude-method DELETE");
}
