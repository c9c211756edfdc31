//! The webhook, called by the real API server.

use crate::harness::{manifests::*, operator::*, *};

/// The shared operator with its webhook, until this is dropped.
struct Webhook<'a>(&'a Project);

impl<'a> Webhook<'a> {
    fn start(project: &'a Project, mode: &str) -> Self {
        let webhook = Self(project);
        crate::common::run(FIRST.script("start").env("ADMISSION", mode), "").ok();
        webhook
    }
}

impl Drop for Webhook<'_> {
    fn drop(&mut self) {
        self.0.shell("kubectl delete validatingwebhookconfiguration gsp-operator");
        start();
    }
}

fn apply(project: &Project, kind: &str, name: &str, spec: &Value) -> crate::common::Outcome {
    let object = json!({"apiVersion": "gsp.io/v1alpha1", "kind": kind, "metadata": {"name": name}, "spec": spec});
    project.shell(&format!("kubectl apply -f - <<'END'\n{object}\nEND"))
}

fn site(project: &Project, name: &str, parameters: &Value) -> crate::common::Outcome {
    apply(project, "Site", name, &json!({"templateRef": {"name": project.name}, "parameters": parameters}))
}

const PARAMETERS: &str = "flavor: {default: small}, key: {hidden: true, default: long-enough, constraints: [length: {min: 9}]}, \
    login: {label: native_resource, default: '', description: [allowed_values: [Secret]]}, made: {label: generated_secret}";

fn published() -> Project {
    let project = Project::alone();
    project.publish(PARAMETERS, &config_map("{{ site_name }}", "{{ flavor }} {{ key }} {{ login }} {{ made }}"));
    project
}

#[test]
fn by_default_it_only_warns_and_shows_no_hidden_value() {
    let project = published();
    let _webhook = Webhook::start(&project, "warn");
    let typo = site(&project, "a", &json!({"flavour": "large", "key": "hunter22"}));
    assert_has(&typo.stderr, "Warning: Site a: parameter `flavour`");
    assert_has(&typo.stderr, "did you mean `flavor`?\nWarning: Site a: parameter `key`");
    assert!(!typo.stderr.contains("hunter22"), "{typo:?}");
    assert_has(&typo.ok(), "site.gsp.io/a created");
    assert_eq!(site(&project, "a", &json!({"flavor": "large"})).stderr, "");

    let owned = json!({"templateRef": {"name": project.name}, "owner": {"username": "ada"}, "parameters": {"key": "long-enough"}});
    assert_has(&apply(&project, "Site", "c", &owned).stderr, "Warning: Site c: the whole project can read `key` here");
    let oversize =
        json!({"spec": {"templateRef": {"name": project.name}, "parameters": {"flavor": "x".repeat(200_000)}}});
    assert_has(&project.try_apply("Site", "d", oversize).unwrap_err().1, "past the limit of 128 KiB");

    let files = project.files("", &deployment("a", "1", "volumeMount: []"));
    let private = json!({"files": files, "namespaceSelector": {"matchLabels": {"tier": "gold"}}});
    assert_has(&apply(&project, "GspTemplate", &project.name, &private).stderr, "did you mean `volumeMounts`?");
    project.wait("GspTemplate", &project.name, |it| it["status"]["warnings"][0].to_string().contains("volumeMounts"));
    assert_has(&site(&project, "b", &json!({})).stderr, "only for namespaces with the labels tier=gold");
    assert_has(
        &apply(&project, "GspTemplate", &project.name, &json!({"files": files})).stderr,
        "every project may use it",
    );
}

#[test]
fn deny_refuses_only_what_can_never_work_and_reads_no_secret() {
    let project = published();
    project.site("old", json!({"flavour": "large"}));
    project.expect("old", "InvalidParameters", true, "flavour");
    let _webhook = Webhook::start(&project, "deny");
    assert_has(&site(&project, "a", &json!({"flavour": "large"})).failed(), "did you mean `flavor`?");
    assert!(project.find("Site", "a").is_none());
    project.shell("gsp stop old; kubectl label site old a=b").ok();

    let waits = apply(&project, "Site", "early", &json!({"templateRef": {"name": "not-yet"}}));
    assert_has(&waits.stderr, "Warning: Site early: there is no GspTemplate");
    waits.ok();
    let from_secret = json!([{"name": "key", "secretKeyRef": {"name": "unread", "key": "k"}}]);
    let spec = json!({"templateRef": {"name": project.name}, "parameters": {"login": "unread"}, "parametersFrom": from_secret});
    let dry = json!({"apiVersion": "gsp.io/v1alpha1", "kind": "Site", "metadata": {"name": "unread"}, "spec": spec});
    project.shell(&format!("kubectl create --dry-run=server --warnings-as-errors -f - <<'END'\n{dry}\nEND")).ok();
    assert_eq!(requests("/secrets/unread"), [""; 0]);

    // A value that only the newest version takes is for a Site that has yet to move.
    site(&project, "moving", &json!({})).ok();
    project.ready("moving");
    let newer = project.files("size: {default: 1}", &config_map("{{ site_name }}", "{{ size }}"));
    project.publish_spec(&json!({"files": newer, "rollout": {"strategy": "OnRestart"}}));
    site(&project, "moving", &json!({"size": 2})).ok();

    assert_has(&site(&project, "restored", &json!({"flavor": "large"})).ok(), "created");

    let mut files = newer.clone();
    files["site.yaml"] = format!("{}# changed\n", newer["site.yaml"].as_str().unwrap()).into();
    assert_has(&apply(&project, "GspTemplate", &project.name, &json!({"files": files})).failed(), "raise `version`");
    let broken = json!({"files": project.files("", &config_map("a", "{{ sise }}"))});
    assert_has(
        &apply(&project, "GspTemplate", &project.name, &broken).failed(),
        "site.yaml:3: nothing declares `sise`",
    );

    kill();
    site(&project, "unjudged", &json!({"flavour": "large"})).ok();
}

#[test]
fn a_standby_answers_too_and_each_replica_has_its_certificate_trusted_again() {
    let project = published();
    let _webhook = Webhook::start(&project, "warn");
    let _second = Second;
    crate::common::run(SECOND.script("start").env("ADMISSION", "warn"), "").ok();
    assert!(!SECOND.leads());
    let configuration = "validatingwebhookconfiguration gsp-operator";
    let removal = r#"[{"op": "remove", "path": "/webhooks/0/clientConfig/caBundle"}]"#;
    project.shell(&format!("kubectl patch {configuration} --type json --patch '{removal}'")).ok();
    eventually(|| {
        let bundle =
            format!("kubectl get {configuration} -o jsonpath='{{.webhooks[0].clientConfig.caBundle}}' | base64 -d");
        let (trusted, said) =
            (project.shell(&bundle).ok(), site(&project, "a", &json!({"flavour": rand::random::<u32>()})));
        (trusted.matches("BEGIN").count() == 2 && said.stderr.contains("did you mean")).then_some(()).ok_or(trusted)
    });
}
