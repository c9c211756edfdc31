//! Changing a running Site, and sharing its objects with others.

use crate::harness::{manifests::*, *};

fn running(parameters: &str, resources: &str) -> Project {
    let project = Project::new();
    project.publish(parameters, resources);
    project.site("a", json!({}));
    project.ready("a");
    project
}

fn change(project: &Project, parameters: Value) {
    project.site("a", parameters);
    project.ready("a");
}

#[test]
fn pods_restart_when_a_config_map_or_secret_that_they_use_changes() {
    let uses = "envFrom: [configMapRef: {name: m}], secretvolumes: [{secret: s, mountPath: /s}]";
    let resources = [
        config_map("m", "{{ m }}"),
        object("Secret", "s", "stringData: {k: \"{{ s }}\"}"),
        deployment("user", "0", uses),
        deployment("other", "0", ""),
        annotated(
            "Deployment",
            "opted-out",
            "gsp.io/restart-on-change: 'false'",
            &workload_spec("o", "replicas: 0,", uses),
        ),
    ];
    let project = running("m: {default: a}, s: {default: a}", &resources.concat());
    let templates =
        || ["user", "other", "opted-out"].map(|name| project.get("Deployment", name)["spec"]["template"].clone());
    for parameters in [json!({"m": "b"}), json!({"m": "b", "s": "b"})] {
        let before = templates();
        change(&project, parameters);
        assert_ne!(templates()[0], before[0]);
        assert_eq!(templates()[1..], before[1..]);
    }
    project.expect_event("Updated", "ConfigMap/m data.key: a -> b");
    project.expect_event("Updated", "Secret/s data.k: changed");
}

#[test]
fn an_event_shows_no_old_text_where_a_value_is_hidden() {
    let project = running(
        "p: {hidden: true, default: old-canary}, n: {default: 0}",
        &deployment("d", "{{ n }}", "args: [\"{{ p }}\"]"),
    );
    change(&project, json!({"p": "new-canary", "n": 2}));
    project.expect_event("Updated", "Deployment/d spec.replicas: 0 -> 2");
    project.expect_event("Updated", "args[0]: changed");
    assert!(!format!("{}{}", json!(project.list("Event")), operator::log()).contains("-canary"));
}

#[test]
fn only_an_object_that_opts_in_is_recreated_and_only_for_an_immutable_field() {
    let opt = "gsp.io/recreate: \"{{ opt }}\"";
    let resources = [
        annotated("Job", "j", opt, &job_spec("suspend: true,", "args: [\"{{ x }}\"], imagePullPolicy: \"{{ pull }}\"")),
        annotated("StatefulSet", "s", opt, &workload_spec("s", "replicas: 0, serviceName: \"{{ x }}\",", "")),
        annotated("PersistentVolumeClaim", "c", opt, &CLAIM_SPEC.replace("ReadWriteOnce", "\"{{ mode }}\"")),
    ];
    let project = running(
        "x: {default: a}, opt: {default: 'false'}, pull: {default: Always}, mode: {default: ReadWriteOnce}",
        &resources.concat(),
    );
    let uids = || {
        [("Job", "j"), ("StatefulSet", "s"), ("PersistentVolumeClaim", "c")]
            .map(|(kind, name)| uid(&project.get(kind, name)).to_owned())
    };
    let before = uids();
    project.site("a", json!({"x": "b"}));
    project.expect("a", "ApplyFailed", true, "Job/j: spec.template is immutable");
    project.expect("a", "ApplyFailed", true, "StatefulSet/s: spec is immutable");
    project.site("a", json!({"x": "b", "opt": "true", "pull": "immutable"}));
    project.expect("a", "ApplyFailed", true, "imagePullPolicy");
    project.site("a", json!({"opt": "true", "mode": "ReadWriteMany"}));
    project.expect("a", "ApplyFailed", true, "PersistentVolumeClaim/c: spec is immutable");
    assert_eq!(uids(), before);

    change(&project, json!({"x": "b", "opt": "true"}));
    let after = uids();
    assert!(after[0] != before[0] && after[1] != before[1] && after[2] == before[2]);
    project.expect_event("Replaced", "Job/j");
}

#[test]
fn an_ignored_field_is_set_at_creation_and_then_left_to_others() {
    let project = running(
        "x: {default: a}",
        &annotated(
            "ConfigMap",
            "m",
            "gsp.io/ignore: '/data/theirs, /data/first'",
            "data: {ours: \"{{ x }}\", theirs: \"{{ x }}\", first: \"{{ x }}\"}",
        ),
    );
    project.edit("ConfigMap", "m", json!({"data": {"theirs": "edited", "ours": "edited"}}));
    project.wait("ConfigMap", "m", |map| map["data"]["ours"] == "a");
    change(&project, json!({"x": "b"}));
    assert_eq!(project.get("ConfigMap", "m")["data"], json!({"ours": "b", "theirs": "edited", "first": "a"}));
}

#[test]
fn replicas_are_left_to_an_autoscaler_whoever_made_it() {
    let autoscaler = |name: &str| json!({"minReplicas": 3, "maxReplicas": 5, "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": name}});
    let args = "args: [\"{{ x }}\"]";
    let resources = [
        deployment("own", "2", args),
        deployment("theirs", "2", args),
        object("HorizontalPodAutoscaler", "own", &format!("spec: {}", autoscaler("own"))),
    ];
    let project = running("x: {default: a}", &resources.concat());
    project.apply("HorizontalPodAutoscaler", "theirs", json!({"spec": autoscaler("theirs")}));
    let scaled = |name: &str| {
        project.wait("Deployment", name, |deployment| deployment["spec"]["replicas"] == 3)["metadata"]["generation"]
            .as_i64()
            .unwrap()
    };
    let before = ["own", "theirs"].map(scaled);
    project.wait_until_idle();
    assert_eq!(["own", "theirs"].map(scaled), before);
    change(&project, json!({"x": "b"}));
    assert_eq!(
        ["own", "theirs"].map(scaled),
        before.map(|generation| generation + 1),
        "one write, which left replicas alone"
    );
}

#[test]
fn a_service_port_changed_with_kubectl_edit_is_repaired() {
    let project = running("", &object("Service", "s", "spec: {clusterIP: None, ports: [{name: http, port: 80}]}"));
    for _ in 0..2 {
        project.edit("Service", "s", json!({"spec": {"ports": [{"name": "http", "port": 81}]}}));
        project.wait("Service", "s", |service| {
            items(&service["spec"]["ports"]).len() == 1 && service["spec"]["ports"][0]["port"] == 80
        });
    }
    project.expect_event("Repaired", "Service/s spec.ports[0].port: 81 -> 80");
    project.ready("a");
}

#[test]
fn a_deployment_can_change_to_the_recreate_strategy() {
    let spec = workload_spec("d", "replicas: 0, {% if x %}strategy: {type: Recreate},{% endif %}", "");
    let project = running("x: {default: ''}", &(object("Deployment", "d", &spec) + &config_map("m", "{{ x }}")));
    change(&project, json!({"x": "yes"}));
    assert_eq!(project.get("Deployment", "d")["spec"]["strategy"], json!({"type": "Recreate"}));
}

#[test]
fn a_fight_with_another_controller_is_slowed_and_named_and_no_repair_is_dropped() {
    let project = running("", &config_map("m", "ours"));
    for _ in 0..9 {
        project.wait("ConfigMap", "m", |map| map["data"]["key"] == "ours");
        project.apply("ConfigMap", "m", json!({"data": {"key": "theirs"}}));
    }
    project.expect_event("Contested", "ConfigMap/m keeps being changed by test");
    project.wait("ConfigMap", "m", |map| map["data"]["key"] == "ours");
    project.ready("a");
}

#[test]
fn an_event_shows_no_value_that_used_to_come_from_a_secret() {
    let project = Project::new();
    project.publish(
        "n: {default: 0}",
        &deployment("d", "{{ n | int % 2 }}", "args: [\"{{ n }}\"], ports: [containerPort: {{ n | int + 1 }} ]"),
    );
    project.apply("Secret", "s", json!({"stringData": {"k": "48152"}}));
    project.site_with("a", json!({"parametersFrom": [{"name": "n", "secretKeyRef": {"name": "s", "key": "k"}}]}));
    project.ready("a");
    change(&project, json!({}));
    project.expect_event("Updated", "args[0]: changed");
    assert!(
        project.list("Event").iter().all(|event| !event["message"]
            .as_str()
            .unwrap()
            .replace(&project.name, "")
            .contains(": 4815"))
    );
}

/// Takes the operator's rights on autoscalers away until it is dropped.
struct WithoutAutoscalers<'a>(&'a Project, Value);

impl<'a> WithoutAutoscalers<'a> {
    fn new(project: &'a Project) -> Self {
        let this = Self(project, project.get("ClusterRole", "gsp-operator-kinds")["rules"].clone());
        let others: Vec<_> = items(&this.1).iter().filter(|rule| rule["apiGroups"] != json!(["autoscaling"])).collect();
        this.set_rules(&json!(others), "no");
        this
    }

    fn set_rules(&self, rules: &Value, may_list: &str) {
        self.0.edit("ClusterRole", "gsp-operator-kinds", json!({"rules": rules}));
        let question = "kubectl auth can-i list hpa --as system:serviceaccount:gsp-system:gsp-operator";
        eventually(|| {
            Some(self.0.shell(question).stdout).filter(|answer| answer.trim() == may_list).ok_or(question.into())
        });
    }
}

impl Drop for WithoutAutoscalers<'_> {
    fn drop(&mut self) {
        self.set_rules(&self.1, "yes");
    }
}

#[test]
fn scaled_replicas_stay_while_autoscalers_cannot_be_listed() {
    let project = Project::alone();
    let args = "args: [\"{{ x }}\"]";
    project.publish("x: {default: a}, n: {default: 1}", &deployment("{{ site_name }}", "{{ n }}", args));
    for name in ["scaled", "plain"] {
        project.site(name, json!({}));
        project.ready(name);
    }
    project.shell("kubectl autoscale deployment scaled --min=3 --max=5").ok();
    project.wait("Deployment", "scaled", |deployment| deployment["spec"]["replicas"] == 3);

    let refusal = WithoutAutoscalers::new(&project);
    project.site("scaled", json!({"x": "b"}));
    project.expect("scaled", "ApplyFailed", false, "cannot tell whether an autoscaler sets its replicas");
    project.site("plain", json!({"n": 2}));
    project.ready("plain");
    drop(refusal);
    project.ready("scaled");
    assert_eq!(["scaled", "plain"].map(|name| project.get("Deployment", name)["spec"]["replicas"].clone()), [3, 2]);
}

#[test]
fn a_renamed_service_gets_its_node_port_and_one_that_is_refused_costs_the_old_one_nothing() {
    let project = Project::new();
    let service = |port: u16| json!({"spec": {"type": "NodePort", "ports": [{"port": 80, "nodePort": port}]}});
    project.apply("Service", "theirs", service(30072));
    let ports = "spec: {type: NodePort, ports: [{port: 80, nodePort: {{ port }} }]}";
    project.publish(
        "name: {}, port: {type: number}",
        &(config_map("m", "{{ name }}") + &object("Service", "{{ name }}", ports)),
    );
    project.site("a", json!({"name": "old", "port": 30071}));
    project.ready("a");
    project.site("a", json!({"name": "new", "port": 30072}));
    project.expect("a", "ApplyFailed", true, "already allocated");
    project.get("Service", "old");

    project.site("a", json!({"name": "new", "port": 30071}));
    project.ready("a");
    assert_eq!(
        (&project.get("Service", "new")["spec"]["ports"][0]["nodePort"], project.find("Service", "old")),
        (&json!(30071), None)
    );
}
