//! A kind of the test's own under a `GspKind`. The test plays its controller; `make test-kinds` has real ones.

use crate::harness::{custom_kinds::*, manifests::*, *};

const GPU: &str = "resources: {limits: {nvidia.com/gpu: 1}}";

struct Simulations {
    project: Project,
    kind: String,
    definition: String,
}

fn rule() -> Value {
    json!({
        "health": {
            "failed": "status.state == 'Crashed'",
            "completed": "status.state == 'Done'",
            "ready": "status.state == 'Running'",
            "message": "status.detail",
        },
        "stop": {"spec": {"suspend": true}},
        "pods": "spec.groups.map(g, {'template': g.template, 'count': g.size})",
    })
}

impl Simulations {
    /// `more` holds the template's other objects, in which KIND is the kind.
    fn new(more: &str) -> Self {
        let project = Project::new();
        let kind = own_kind(&project);
        let definition = define(&project, &kind, "Namespaced");
        grant(&project, &kind);
        let this = Self { project, kind, definition };
        this.publish(more);
        this
    }

    fn publish(&self, more: &str) {
        let version = self.project.next_version();
        let spec =
            format!("spec: {{run: {version}, groups: [{{size: 2, template: {{spec: {{ {} }} }} }}] }}", pod_spec(GPU));
        let own = annotated(&self.kind, "{{ site_name }}", "gsp.io/recreate: 'true'", &spec);
        self.project.publish("", &(own + &more.replace("KIND", &self.kind)));
    }

    fn set_rule(&self, spec: &Value) -> Value {
        let generation =
            self.project.apply("GspKind", &self.definition, json!({"spec": spec}))["metadata"]["generation"].take();
        self.project.wait("GspKind", &self.definition, |kind| kind["status"]["observedGeneration"] == generation)
    }

    fn report(&self, name: &str, status: &Value) -> Value {
        self.project.wait(&self.kind, name, |_| true);
        self.project.edit(&self.kind, &format!("{name}/status"), json!({"status": status}))
    }

    /// A Job of the object's own, whose pod is thus two steps below it.
    fn add_pod(&self, name: &str) {
        let owner = self.project.wait(&self.kind, name, |_| true);
        let owner = json!({"apiVersion": "test.example/v1", "kind": self.kind, "name": name, "uid": uid(&owner), "controller": true});
        let mut job: Value = serde_saphyr::from_str(&format!("{{ {} }}", job_spec("", GPU))).unwrap();
        job["metadata"] = json!({"ownerReferences": [owner]});
        self.project.apply("Job", "below", job);
        self.project.wait("Job", "below", |job| job["status"]["active"] == 1);
    }
}

#[test]
fn a_rule_takes_effect_as_it_is_published_changed_and_deleted() {
    let it = Simulations::new("");
    let project = &it.project;
    project.site("a", json!({}));
    it.report("a", &json!({"state": "Crashed", "detail": "out of memory"}));
    project.ready("a");

    assert_eq!(condition(&it.set_rule(&rule()), "Ready")["status"], "True");
    project.expect("a", "Unhealthy", true, "/a: it failed: out of memory");
    it.set_rule(&json!({"health": {"ready": "status.state == 'Running'", "message": "'it is ' + status.state"}}));
    project.expect("a", "Progressing", false, "/a: it is Crashed");
    project.delete("GspKind", &it.definition);
    project.ready("a");
}

#[test]
fn a_bad_expression_is_reported_on_its_rule_and_destroys_nothing() {
    let it = Simulations::new("");
    let (project, mut broken) = (&it.project, rule());
    it.set_rule(&broken);
    project.site("a", json!({}));
    let done = it.report("a", &json!({"state": "Done"}));
    project.in_phase("a", "Completed");
    project.site("b", json!({}));
    it.report("b", &json!({"state": "Running"}));
    project.ready("b");

    broken["health"]["failed"] = "stauts.state == 'Crashed'".into();
    let refused = it.set_rule(&broken);
    assert_eq!(condition(&refused, "Ready")["reason"], "InvalidRule");
    assert_has(&condition(&refused, "Ready")["message"].to_string(), "spec.health.failed does not compile");
    project.expect("b", "Progressing", false, "its health is unknown, because in GspKind");
    project.wait_until_idle();
    project.in_phase("a", "Completed");
    assert_eq!(uid(&project.get(&it.kind, "a")), uid(&done));
}

#[test]
fn work_holds_quota_once_gives_it_back_and_runs_again_only_on_a_restart() {
    let after = annotated("ConfigMap", "{{ site_name }}", "gsp.io/depends-on: 'KIND/{{ site_name }}'", "");
    let it = Simulations::new(&after);
    let project = &it.project;
    it.set_rule(&rule());
    project.shell("kubectl create quota gpus --hard requests.nvidia.com/gpu=4").ok();
    project.wait("ResourceQuota", "gpus", |quota| quota["status"]["used"].is_object());
    assert_eq!(
        (project.site("a", json!({})), project.expect("a", "Progressing", false, "")).1["status"]["estimate"]["gpu"],
        "2"
    );
    it.add_pod("a");
    it.report("a", &json!({"state": "Running"}));
    project.site("b", json!({}));
    project.wait(&it.kind, "b", |_| true);
    project.site("c", json!({}));
    project.in_phase("c", "Queueing");

    it.publish(&after);
    project.wait("Site", "a", |site| site["status"]["availableVersion"] == "2");
    assert_eq!((project.find("ConfigMap", "a"), &project.get(&it.kind, "a")["spec"]["run"]), (None, &json!(1)));
    it.report("a", &json!({"state": "Done"}));
    project.expect("a", "Progressing", false, "below-");
    project.end_pod("Succeeded");
    project.in_phase("a", "Completed");
    project.get("ConfigMap", "a");
    project.wait(&it.kind, "c", |_| true);

    project.delete(&it.kind, "a");
    project.delete("Site", "b");
    project.wait_gone(&it.kind, "b");
    project.wait_until_idle();
    assert_eq!(
        (project.find(&it.kind, "a"), &project.get("Site", "a")["status"]["phase"]),
        (None, &json!("Completed"))
    );
    project.as_project_admin("gsp restart a");
    project.wait(&it.kind, "a", |again| again["spec"]["run"] == 2);
}

#[test]
fn a_bad_version_halts_though_the_kind_still_says_that_it_is_ready() {
    let it = Simulations::new("");
    let (project, mut serving) = (&it.project, rule());
    serving["health"]["completed"].take();
    it.set_rule(&serving);
    for name in ["a", "b"] {
        project.site(name, json!({}));
        it.report(name, &json!({"state": "Running"}));
        project.ready(name);
    }
    it.publish("");
    project.expect("a", "Progressing", false, "how its last change went");
    it.add_pod("a");
    project.set_container(|_| true, &json!({"waiting": {"reason": "ImagePullBackOff", "message": "no such image"}}));
    project.wait("Site", "a", |site| site["status"]["failedVersion"] == "2");
    project.wait_until_idle();
    assert_eq!(project.get("Site", "b")["status"]["templateVersion"], "1");
}

#[test]
fn pods_below_a_kind_that_may_not_be_watched_keep_the_site_from_being_stopped() {
    let it = Simulations::new("");
    let (project, hidden) = (&it.project, format!("{}hidden", it.kind));
    it.set_rule(&rule());
    define(project, &hidden, "Namespaced");
    project.site("a", json!({}));
    it.report("a", &json!({"state": "Done"}));
    let between = project.apply(&hidden, "a-cluster", json!({}));
    let mut owner = json!({"apiVersion": "test.example/v1", "kind": hidden, "name": "a-cluster", "uid": uid(&between)});
    owner["controller"] = json!(true);
    let spec = json!({"containers": [{"name": "main", "image": "app"}]});
    project.apply("Pod", "p", json!({"metadata": {"ownerReferences": [owner]}, "spec": spec}));
    project.as_project_admin("gsp stop a");
    project.expect("a", "CannotStop", true, &format!("may not watch {hidden}/a-cluster"));
    project.as_project_admin("gsp start a");
    project.expect("a", "Progressing", false, "may not watch");
    project.delete("Pod", "p");
    project.in_phase("a", "Completed");
}

#[test]
fn a_site_is_stopped_only_once_its_pods_have_gone_and_says_when_it_cannot_be() {
    let it = Simulations::new("");
    let project = &it.project;
    project.site("a", json!({}));
    it.add_pod("a");
    project.as_project_admin("gsp stop a");
    project.expect("a", "CannotStop", true, &format!("{}/a", it.kind));

    it.set_rule(&rule());
    project.wait(&it.kind, "a", |object| object["spec"]["suspend"] == true);
    project.expect("a", "Progressing", false, "stopping");
    project.delete("Job", "below");
    project.in_phase("a", "Stopped");
    project.as_project_admin("gsp start a");
    project.wait(&it.kind, "a", |object| object["spec"]["suspend"].is_null());
}

#[test]
fn trouble_is_named_at_any_depth() {
    let it = Simulations::new("");
    it.set_rule(&rule());
    it.project.site("a", json!({}));
    it.add_pod("a");
    it.project.set_container(|_| true, &json!({"waiting": {"reason": "ImagePullBackOff", "message": "no such image"}}));
    it.project.expect("a", "Progressing", false, "no such image");
}

#[test]
fn a_kind_with_no_rule_is_not_made_again_once_its_conditions_say_that_it_ended() {
    let it = Simulations::new("");
    let project = &it.project;
    project.site("a", json!({}));
    it.report("a", &json!({"conditions": [{"type": "Succeeded", "status": "True"}]}));
    project.delete(&it.kind, "a");
    project.in_phase("a", "Completed");
    project.wait_until_idle();
    assert_eq!(project.find(&it.kind, "a"), None);
}

#[test]
fn a_slice_of_a_gpu_is_offered_estimated_and_queued_under_its_own_name() {
    let project = Project::alone();
    for (name, resource) in [("slice", json!("nvidia.com/mig-1g.10gb")), ("whole", Value::Null)] {
        let resources = json!({"cpu": "1", "memory": "1Gi", "gpu": "1", "gpuResource": resource});
        project.apply("GspFlavor", name, json!({"spec": {"public": true, "resources": resources}}));
    }
    project.shell("kubectl create quota gpus --hard requests.nvidia.com/gpu=1,requests.nvidia.com/mig-1g.10gb=1").ok();
    project.wait("ResourceQuota", "gpus", |quota| quota["status"]["used"].is_object());
    project.publish("size: {label: public_flavor}", &deployment("{{ site_name }}", "1", "flavor: '{{ size }}'"));
    assert_has(&project.form("-o json").to_string(), "slice");
    project.site("a", json!({"size": "slice"}));
    assert_eq!(project.ready("a")["status"]["estimate"]["gpuResources"], json!({"nvidia.com/mig-1g.10gb": "1"}));
    let limits = &project.list("Pod")[0]["spec"]["containers"][0]["resources"]["limits"];
    assert_eq!((&limits["nvidia.com/mig-1g.10gb"], &limits["nvidia.com/gpu"]), (&json!("1"), &Value::Null));
    project.site("b", json!({"size": "slice"}));
    project.expect("b", "QuotaExceeded", false, "requests.nvidia.com/mig-1g.10gb");
    project.site("c", json!({"size": "whole"}));
    project.ready("c");
}
