use crate::{
    harness::{manifests::*, *},
    lab::*,
};

/// Each has two pods with a GPU each, and `ttl` where its kind wants a time to live.
pub fn pytorch_job(ttl: &str) -> String {
    let role = format!("{{replicas: 1, restartPolicy: Never, {} }}", template("pytorch", ""));
    let spec = format!("spec: {{runPolicy: {{ {ttl} }}, pytorchReplicaSpecs: {{Master: {role}, Worker: {role} }} }}");
    object("PyTorchJob", "{{ site_name }}", &spec)
}

fn tf_job(ttl: &str) -> String {
    let role = format!("{{replicas: 2, restartPolicy: Never, {} }}", template("tensorflow", ""));
    object(
        "TFJob",
        "{{ site_name }}",
        &format!("spec: {{runPolicy: {{ {ttl} }}, tfReplicaSpecs: {{Worker: {role} }} }}"),
    )
}

pub fn job_set(ttl: &str) -> String {
    let job = format!("{{spec: {{backoffLimit: 0, {} }} }}", template("main", "restartPolicy: Never,"));
    let spec = format!("spec: {{replicatedJobs: [{{name: w, replicas: 2, template: {job} }}], {ttl} }}");
    object("JobSet", "{{ site_name }}", &spec)
}

fn goes_through_its_whole_life(kind: &str, manifest: fn(&str) -> String) {
    let project = Project::with_gpus(2);
    let after = format!("gsp.io/depends-on: '{kind}/{{{{ site_name }}}}'");
    let publish = |ttl| project.publish("", &(manifest(ttl) + &annotated("ConfigMap", "{{ site_name }}", &after, "")));
    project.publish("", &manifest(""));
    project.site("a", json!({}));
    project.runs("a", 2);
    project.stop_and_check("a");
    project.as_project_admin("gsp start a");
    let pods = project.runs("a", 2);

    project.publish("", &manifest("ttlSecondsAfterFinished: 1"));
    project.wait("Site", "a", |site| site["status"]["availableVersion"] == "2");
    assert_eq!(project.live_pods(), pods);
    project.end_pods(|pod| uid(pod) == pods[0], "Failed");
    project.expect("a", "Unhealthy", true, &format!("{kind}/a: it failed"));
    project.stop_and_check("a");
    project.as_project_admin("gsp start a");
    project.runs("a", 2);

    let failed_run = project.get(kind, "a");
    project.as_project_admin("gsp restart a");
    project.wait(kind, "a", |again| uid(again) != uid(&failed_run));
    project.runs("a", 2);
    publish("");
    project.site("b", json!({}));
    project.expect("b", "QuotaExceeded", false, "requests.nvidia.com/gpu");
    project.end_pods(|_| true, "Succeeded");
    project.wait_gone(kind, "a");
    project.in_phase("a", "Completed");

    project.expect("b", "Progressing", false, &format!("ConfigMap/b waits for {kind}/b"));
    eventually(|| (project.live_pods().len() == 2).then_some(()).ok_or("no pods".into()));
    project.end_pods(|_| true, "Succeeded");
    project.in_phase("b", "Completed");
    project.get("ConfigMap", "b");
    project.assert_no_repairs();
    assert_eq!(project.find(kind, "a"), None);
}

#[test]
fn a_pytorch_job() {
    goes_through_its_whole_life("PyTorchJob", pytorch_job);
}

#[test]
fn a_tf_job() {
    goes_through_its_whole_life("TFJob", tf_job);
}

#[test]
fn a_job_set() {
    goes_through_its_whole_life("JobSet", job_set);
}
