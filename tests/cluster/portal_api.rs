//! The portal's REST API.

use crate::harness::{manifests::*, portal::*, *};

const PARAMETERS: &str = "size: {type: number, default: 1, constraints: [range: {max: 3}]}, user_note: {default: ''}, \
    password: {hidden: true, default: ''}, keys: {label: secret_list, default: []}, env: {label: env_list, default: []}";

pub fn published() -> (Project, Person) {
    let project = Project::new();
    let map = config_map(
        "{{ site_name }}",
        "{{ size }} {{ user_note }} {{ password }} {{ env | map(attribute='value') | join }} {{ keys | length }}",
    );
    project.publish(PARAMETERS, &(map + "outputs: {url: {value: '{{ user_note }}'}}"));
    project.apply("Secret", "ssh", json!({"stringData": {"key": "contents"}}));
    project.offer_object("Secret", "ssh");
    let ada = project.person("ada", "gsp-member");
    ada.wait_for(&project.name, "1");
    (project, ada)
}

pub fn new_site(project: &Project, name: &str, parameters: Value) -> Value {
    let mut body = json!({"name": name, "solution": project.name});
    body["parameters"] = parameters;
    body
}

pub fn expect_rendered(project: &Project, site: &str, text: &str) {
    project.ready(site);
    assert_eq!(project.get("ConfigMap", site)["data"]["key"], text);
}

#[test]
fn a_member_makes_changes_stops_and_deletes_a_site() {
    let (project, ada) = published();
    let headers = [("X-Extra-Property-User-Note", "你好"), ("x-extra-property-size", "2")];
    let made = ada.call_with("POST", "/sites", &headers, &new_site(&project, "a", json!({"password": "hunter22"})));
    assert_eq!(made.headers["location"], format!("/api/v1/projects/{}/sites/a", project.name));
    assert_eq!(made.json(201)["owner"], ada.name);
    expect_rendered(&project, "a", "2 你好 hunter22  0");
    ada.call("POST", "/sites", &new_site(&project, "a", json!({"password": "other-one"}))).is(409);

    let site = ada.get("/sites/a").json(200);
    assert_eq!(
        (&site["phase"], &site["objects"][0]["health"], &site["outputs"]["url"]),
        (&json!("Ready"), &json!("Healthy"), &json!("你好"))
    );
    assert_eq!(ada.get("/sites").json(200)["items"], json!([site]));
    assert_eq!(ada.get("/sites/a/parameters").json(200), json!({"size": 2, "user_note": "你好", "keys": []}));

    ada.call("PATCH", "/sites/a", &json!({"parameters": {"size": null, "user-note": "hi"}})).is(200);
    expect_rendered(&project, "a", "1 hi hunter22  0");
    for (state, phase) in [("Stopped", "Stopped"), ("Running", "Ready")] {
        assert_eq!(ada.call("PATCH", "/sites/a", &json!({"state": state})).json(200)["state"], state);
        assert_eq!(project.ready("a")["status"]["phase"], phase);
    }
    ada.call("DELETE", "/sites/a", &json!({})).is(204);
    ada.get("/sites/a").is(404);
    eventually(|| (project.list("Secret").len() == 1).then_some(()).ok_or("its Secret is still there".to_owned()));
}

#[test]
fn hidden_values_live_in_a_secret_of_the_sites_own_and_are_never_returned() {
    let (project, ada) = published();
    ada.call("POST", "/sites", &new_site(&project, "a", json!({"password": "hunter22", "env": {"A": "canary-1"}})))
        .is(201);
    expect_rendered(&project, "a", "1  hunter22 canary-1 0");
    project.site_of(&ada.name, "inline", json!({"password": "hunter22", "pasword": "hunter22"}));
    let stored = || json!([project.get("Site", "a"), project.list("Event")]).to_string();
    let answers =
        ["/sites", "/sites/a/parameters", "/sites/inline/parameters"].map(|route| ada.get(route).is(200).text);
    let pages =
        ["/sites/a", "/sites/a/edit", "/sites/inline", "/sites/inline/edit"].map(|page| ada.page(page).is(200).text);
    for text in answers.iter().chain(&pages).chain([&stored()]) {
        assert!(!text.contains("hunter22") && !text.contains("canary-1"), "{text}");
    }
    assert!(!stored().contains("ReferenceNotFound"), "the Secret came after the Site");

    let keys = || {
        project.shell("kubectl get secrets -o go-template='{{range .items}}{{range $key, $_ := .data}}{{$key}}\n{{end}}{{end}}' | sort | xargs").ok()
    };
    ada.call("PATCH", "/sites/a", &json!({"parameters": {"password": "rotated-1"}})).is(200);
    expect_rendered(&project, "a", "1  rotated-1 canary-1 0");
    assert_eq!(keys(), "env key password\n");
    ada.call("PATCH", "/sites/a", &json!({"parameters": {"env": null}})).is(200);
    assert_eq!((keys().as_str(), project.list("Secret").len()), ("key password\n", 2));
    let form = project.person("bob", "gsp-member").get(&format!("/solutions/{}", project.name)).is(200).text;
    assert!(form.contains("ssh") && !form.contains("gsp-values") && !form.contains("contents"), "{form}");
}

#[test]
fn a_value_that_came_from_a_secret_stays_in_one_when_it_is_replaced() {
    let (project, ada) = published();
    project.site_with(
        "a",
        json!({"owner": {"username": ada.name}, "parametersFrom": [{"name": "user_note", "secretKeyRef": {"name": "ssh", "key": "key"}}]}),
    );
    ada.call("PATCH", "/sites/a", &json!({"parameters": {"user_note": "rotated-1"}})).is(200);
    expect_rendered(&project, "a", "1 rotated-1   0");
    assert!(!project.get("Site", "a").to_string().contains("rotated-1"));
    project.get("Secret", "ssh");
}

#[test]
fn every_fault_is_listed_before_anything_is_made() {
    let (project, ada) = published();
    let values = json!({"size": 9, "sise": 1, "password": "size", "keys": [{"secret": "shh", "mountPath": "/k"}]});
    let refusal = ada.call("POST", "/sites", &new_site(&project, "Not A Name", values)).json(422);
    let named: Vec<_> = items(&refusal["faults"]).iter().map(|fault| fault["parameter"].clone()).collect();
    assert_eq!(json!(named), json!([null, "sise", "size", "keys"]));
    assert_has(&refusal.to_string(), "the nearest choices are: ssh");
    assert_eq!((project.list("Site").len(), project.list("Secret").len()), (0, 1));

    ada.call("POST", "/sites", &new_site(&project, "a", json!({}))).is(201);
    assert_eq!(
        ada.call("PATCH", "/sites/a", &json!({"parameters": {"size": 4}})).json(422)["faults"][0]["parameter"],
        "size"
    );
    assert_eq!(project.get("Site", "a")["metadata"]["generation"], 1);
    assert_has(ada.call("POST", "/sites", &json!({"name": "b"})).json(422)["message"].as_str().unwrap(), "solution");
    ada.call("POST", "/sites", &new_site(&project, "b", json!({"user_note": "x".repeat(600_000)}))).json(413);
}

#[test]
fn a_form_has_the_formats_shapes_and_only_allowed_templates_are_offered() {
    let (project, ada) = published();
    let route = format!("/solutions/{}", project.name);
    assert_eq!(ada.get(&route).json(200), project.form("-o json"));
    assert_eq!(ada.get(&format!("{route}?shape=flat")).json(200), project.form("-o flat"));

    let files = project.files("", &config_map("m", "1"));
    project.publish_spec(&json!({"files": files, "namespaceSelector": {"matchLabels": {"tier": project.name}}}));
    eventually(|| (ada.get(&route).code == 404).then_some(()).ok_or("it is still offered".to_owned()));
    ada.call("POST", "/sites", &new_site(&project, "a", json!({}))).is(404);
    project.edit("Namespace", &project.name, json!({"metadata": {"labels": {"tier": project.name}}}));
    ada.wait_for(&project.name, "2");
}

#[test]
fn columns_are_filled_for_a_member_and_hold_no_hidden_value() {
    let project = Project::new();
    let files = json!({
        "metadata.yaml": "{version: 1, container_type: docker, module: NativeResource, goc_template_version: 3}",
        "site.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: m}, data: {login: '{{ password | reverse | b64encode }}'}}",
        "forms.yaml": "create: [{components: [{key: password, type: password}]}]\n\
            list: [{key: login, label: '${lang.username}', value: '{{ raw.metadata.name }} {{ raw.data.login }}'}]",
    });
    project.publish_spec(&json!({"files": files}));
    let ada = project.person("ada", "gsp-member");
    ada.wait_for(&project.name, "1");
    assert!(ada.get(&format!("/solutions/{}", project.name)).json(200)["create"].is_array());
    ada.call("POST", "/sites", &new_site(&project, "a", json!({"password": "hunter22"}))).is(201);
    project.ready("a");
    let sites = ada.call_with("GET", "/sites", &[("accept-language", "zh-TW,en;q=0.5")], &json!({})).json(200);
    assert_eq!(sites["items"][0]["columns"], json!([{"key": "login", "label": "使用者名稱", "value": "m [hidden]"}]));
}

#[test]
fn rbac_and_the_owner_policy_decide() {
    let (project, ada) = published();
    ada.call("POST", "/sites", &new_site(&project, "a", json!({}))).is(201);
    let (bob, viewer) = (project.person("bob", "gsp-member"), project.person("vi", "gsp-viewer"));
    let stranger = Person { project: project.name.clone(), ..project.neighbour().person("eve", "gsp-member") };
    let forged = Person { token: "forged".into(), project: project.name.clone(), name: String::new() };
    let form = format!("/solutions/{}", project.name);
    let reads = ["/solutions", "/sites", "/sites/a", "/sites/a/parameters"].map(|route| ("GET", route, json!({})));
    let creates =
        [("GET", form.as_str(), json!({})), ("POST", "/sites", new_site(&project, "b", json!({"password": "x"})))];
    let changes = [
        ("PATCH", "/sites/a", json!({"state": "Stopped"})),
        ("PATCH", "/sites/a", json!({"parameters": {"password": "taken"}})),
        ("PATCH", "/sites/a", json!({"parameters": {"size": null}})),
        ("DELETE", "/sites/a", json!({})),
    ];
    for (method, route, body) in reads.iter().chain(&creates).chain(&changes) {
        stranger.call(method, route, body).is(403);
        forged.call(method, route, body).is(401);
        let url = format!("{}/api/v1/projects/{}{route}", *PORTAL, project.name);
        assert_eq!(fetch(method, &url, &[], body.to_string()).is(401).headers["www-authenticate"], "Bearer");
    }
    for (method, route, body) in creates.iter().chain(&changes) {
        viewer.call(method, route, body).is(403);
    }
    for (method, route, body) in &changes {
        assert_has(&bob.call(method, route, body).is(403).text, "act-as");
    }
    viewer.get("/sites/a").is(200);
    assert_eq!(
        (project.get("Site", "a")["metadata"]["generation"].as_i64(), project.list("Secret").len()),
        (Some(1), 1)
    );

    let sites = format!("{}/api/v1/projects/{}/sites", *PORTAL, project.name);
    fetch("GET", &sites, &[("x-forwarded-access-token", &ada.token)], String::new()).is(200);
    stranger.call_with("GET", "/sites", &[("impersonate-user", &ada.name)], &json!({})).is(403);
    ada.get("/sites/..%2F..%2Fsecrets").is(404);
    Person { project: "a%2F..".into(), ..ada }.get("/sites").is(404);
}

#[test]
fn a_value_that_reads_like_a_refusal_of_rights_is_still_checked() {
    let (project, ada) = published();
    for size in ["is forbidden: User", "its choices are being looked up"] {
        let refusal = ada.call("POST", "/sites", &new_site(&project, "a", json!({"size": size}))).json(422);
        assert_eq!(refusal["faults"][0]["parameter"], "size");
    }
}
