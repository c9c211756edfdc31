//! The portal in a real browser, and its API under Schemathesis.

use crate::{
    browser::Browser,
    common::ROOT,
    harness::{portal::*, *},
};

const TAB: &str = "\u{E004}";
const ENTER: &str = "\u{E007}";

/// A project with the examples in its catalog, and a member who may write Sites and nothing else.
fn campus() -> (Project, Person) {
    let mut project = Project::alone();
    project.name = format!("vision-lab-{}", &project.name[project.name.len() - 1..]);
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

fn sign_in(browser: &Browser, person: &Person) {
    browser.open(&PORTAL);
    browser.expect("h1", "Sign in");
    browser.look("sign-in");
    browser.type_in("#token", &format!("{}{ENTER}", person.token));
    browser.expect("h1", "Sites");
}

fn fill_in_the_form(browser: &Browser) {
    browser.look("no-sites");
    browser.click("#browse");
    browser.expect("#results", "PostgreSQL");
    browser.look("catalog");
    browser.type_in("#search", "jupyter");
    eventually(|| {
        (browser.evaluate("document.querySelectorAll('.choice').length")? == 1)
            .then_some(())
            .ok_or("no search".to_owned())
    });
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
    browser.expect("#yaml", "key: env");
    browser.click("#copy");
    browser.expect("#copy", "Copied");
    browser.click("#save");
}

#[test]
fn a_member_makes_a_site_from_the_form_sees_it_go_ready_stops_it_and_deletes_it() {
    let ((project, ada), browser) = (campus(), Browser::start());
    let home = format!("{}/projects/{}", *PORTAL, project.name);
    sign_in(&browser, &ada);
    fill_in_the_form(&browser);
    browser.expect("#progress", "0 of 1 pods are ready");
    browser.look("site-starting");
    browser.expect_while("#phase", "Ready", || project.run_pods());
    browser.expect("#sharing", "Its owner, and");
    browser.look("site");
    let pods = json!(project.list("Pod")).to_string();
    assert!(pods.contains("EPOCHS") && !pods.contains("UNWANTED"), "{pods}");

    browser.click("#edit");
    browser.expect("h1", "Edit thesis");
    browser.look("edit");
    browser.click("#field-flavor [value=cpu-2]");
    browser.click("#save");
    browser.expect_while("aside", "2 CPU", || project.run_pods());

    browser.open(&home);
    browser.expect("#live", "thesis");
    project.shell("kubectl apply -f examples/postgres/site.yaml -f examples/web-server/site.yaml").ok();
    browser.expect_while("tr:has(#site-orders)", "1/1", || project.run_pods());
    browser.look("sites");
    browser.expect_while("main", "notebook", || browser.open(&format!("{home}/usage")));
    browser.look("usage");
    browser.open(&home);
    on_a_phone_in_the_dark_in_chinese(&browser, &home);

    browser.open(&format!("{home}/catalog/web-server"));
    browser.look("form");
    browser.open(&format!("{home}/sites/orders/delete"));
    browser.expect("#kept", "PersistentVolumeClaim/orders-data");
    browser.open(&format!("{home}/sites/thesis"));
    browser.click("#reveal-password");
    browser.expect("#revealed", "correct horse battery");
    browser.look("revealed");
    browser.expect_while(".links", "thesis-", || browser.open(&format!("{home}/sites/thesis")));
    browser.click(".links a");
    browser.expect("h1", "Log of");
    browser.look("log");
    browser.open(&format!("{home}/sites/thesis"));
    browser.click("#state");
    browser.expect("#phase", "Stopped");
    browser.click("#delete");
    browser.expect("#deleted", "Deployment/thesis");
    browser.look("delete");
    browser.click("#confirm");
    browser.expect("h1", "Sites");
    assert_eq!(project.find("Site", "thesis"), None);

    browser.open(&format!("{}/?all", *PORTAL));
    browser.look("projects");
    browser.open(&format!("{}/projects/default", *PORTAL));
    browser.expect("h1", "You may not");
    browser.look("refused");
    browser.open(&home);
    browser.click("#sign-out");
    browser.expect("h1", "Sign in");
    browser.open(&home);
    browser.expect("h1", "Sign in");
    assert_eq!(browser.complaints(), [] as [Value; 0]);
}

fn on_a_phone_in_the_dark_in_chinese(browser: &Browser, home: &str) {
    browser.be(375, "dark");
    browser.click("#language");
    browser.expect("h1", "我的服務");
    for (page, name) in [
        ("", "sites"),
        ("/catalog", "catalog"),
        ("/catalog/web-server", "form"),
        ("/sites/thesis", "site"),
        ("/usage", "usage"),
    ] {
        browser.open(&format!("{home}{page}"));
        browser.look(&format!("phone-{name}"));
    }
    browser.click("#language");
    browser.expect("nav", "Catalog");
    browser.be(1280, "light");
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
    project.site("a", values.clone());
    project.ready("a");
    let ada = project.person("ada", "gsp-member");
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
             --checks {checks} --seed 1 --max-examples 25 --phases coverage,fuzzing {more}",
            *PORTAL, ada.token
        );
        let outcome = project.shell_in(folder.path().to_str().unwrap(), &command);
        assert_eq!(outcome.code, 0, "{}{}", outcome.stdout, outcome.stderr);
        outcome.stdout
    };
    // Made-up names end at 403 or 404, so one run has the project's own, and one a Site's as well.
    assert_has(&run("", ""), "Tested: 12");
    run(&format!("\"path.project\" = \"{}\"", project.name), "");
    run(&format!("\"path.project\" = \"{}\"\n\"path.name\" = \"thesis\"", project.name), "--exclude-method DELETE");
}
