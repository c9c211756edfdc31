//! Limits hold while the operator cannot see, and while pods are on their way out.

use crate::harness::{manifests::*, *};

const GPU: &str = "resources: {limits: {nvidia.com/gpu: 1}}";

fn one_gpu_each(project: &Project, container: &str) {
    project.publish("note: {default: a}", &deployment("{{ site_name }}", "1", container));
    project.set_policy(json!({"maxRunTime": "1h", "perOwner": {"hard": {"requests.nvidia.com/gpu": "1"}}}));
    project.site_of("ada", "first", json!({}));
}

/// A role's rules, to put back.
struct Rules<'a>(&'a Project, &'static str, Value);

impl<'a> Rules<'a> {
    fn without(project: &'a Project, role: &'static str, kind: &str) -> Self {
        let rules = project.get("ClusterRole", role)["rules"].take();
        let fewer: Value = rules.to_string().replace(&format!("\"{kind}\""), "\"nothing\"").parse().unwrap();
        project.edit("ClusterRole", role, json!({"rules": fewer}));
        Self(project, role, rules)
    }
}

impl Drop for Rules<'_> {
    fn drop(&mut self) {
        self.0.edit("ClusterRole", self.1, json!({"rules": self.2}));
    }
}

#[test]
fn without_a_kind_that_decisions_need_the_operator_is_not_ready_and_changes_nothing() {
    let project = Project::alone();
    one_gpu_each(&project, GPU);
    project.ready("first");
    project.site_of("ada", "second", json!({}));
    project.in_phase("second", "Queueing");
    project.wait_until_idle();
    let before = project.list("Site");

    for kind in ["gsppolicies", "gspkinds", "limitranges"] {
        let rights = ["gsp-operator-core", "gsp-catalog"].map(|role| Rules::without(&project, role, kind));
        let may = format!("kubectl auth can-i list {kind} -A --as system:serviceaccount:gsp-system:gsp-operator");
        eventually(|| (project.shell(&may).code == 1).then_some(()).ok_or(may.clone()));
        operator::kill();
        let mut starting = None;
        operator::FIRST.logs_after("not ready, so nothing is changed", || {
            starting = operator::FIRST.script("start").spawn().ok();
        });
        let (code, why) = operator::FIRST.get("/readyz");
        assert!(code == "503" && why.contains(kind), "{code} {why}");
        drop(rights);
        assert!(starting.unwrap().wait().unwrap().success());
        project.wait_until_idle();
        assert_eq!(project.list("Site"), before);
    }
}

#[test]
fn with_a_crd_that_lacks_a_field_the_operator_is_not_ready_and_says_which() {
    let project = Project::alone();
    let field = "/spec/versions/0/schema/openAPIV3Schema/properties/status/properties/queued";
    let served = "kubectl get --raw /openapi/v3/apis/gsp.io/v1alpha1 | grep -c 'Its place in the queue'";
    operator::kill();
    project
        .shell(&format!(r#"kubectl patch crd sites.gsp.io --type json -p '[{{"op": "remove", "path": "{field}"}}]'"#))
        .ok();
    eventually(|| (project.shell(served).code == 1).then_some(()).ok_or("it is still served".to_owned()));
    let mut starting = None;
    operator::FIRST.logs_after("cannot start yet", || starting = operator::FIRST.script("start").spawn().ok());
    let (code, why) = operator::FIRST.get("/readyz");
    project.shell("gsp crds | kubectl apply --server-side --force-conflicts -f -").ok();
    assert!(code == "503" && why.contains("the CRDs lack Site.status.queued; run: gsp crds"), "{code} {why}");
    assert!(starting.unwrap().wait().unwrap().success());
}

#[test]
fn an_update_starts_no_pod_beside_the_old_one() {
    let project = Project::new();
    one_gpu_each(&project, &format!("args: [\"{{{{ note }}}}\"], {GPU}"));
    let pod = project.only_pod();
    project.place_pods();
    project.ready("first");
    project.site_of("ada", "first", json!({"note": "b"}));
    project.wait("Pod", &pod, |pod| pod["metadata"]["deletionTimestamp"].is_string());
    assert_eq!(
        (project.list("Pod").len(), &project.get("Deployment", "first")["spec"]["strategy"]["type"]),
        (1, &json!("Recreate"))
    );
    project.let_go(&pod);
    project.ready("first");
}

#[test]
fn a_deleted_sites_pod_counts_and_is_recorded_until_it_has_gone_even_across_a_restart() {
    let project = Project::alone();
    one_gpu_each(&project, GPU);
    let pod = project.only_pod();
    project.place_pods();
    project.ready("first");
    let open_spans = |count: usize| {
        eventually(|| {
            let pages = project.list("GspUsage").into_iter().filter(|page| page["spec"]["project"] == *project.name);
            let spans: Vec<_> = pages.flat_map(|page| items(&page["spec"]["spans"]).to_vec()).collect();
            let open = spans.iter().filter(|span| span["site"] == "first" && span["until"].is_null()).count();
            (open == count).then_some(spans.clone()).ok_or(format!("{spans:?}"))
        })
    };
    open_spans(1);
    project.delete("Site", "first");
    project.wait("Pod", &pod, |pod| pod["metadata"]["deletionTimestamp"].is_string());
    operator::start();
    project.site_of("ada", "second", json!({}));
    project.expect("second", "QuotaExceeded", false, "leave room: first (deleted)");

    // A span of another Site shows that the new operator has brought the record up to date.
    project.site_of("bo", "bos", json!({}));
    project.ready("bos");
    eventually(|| open_spans(1).iter().any(|span| span["site"] == "bos").then_some(()).ok_or("no span".to_owned()));
    project.let_go(&pod);
    open_spans(0);
    project.ready("second");
}
