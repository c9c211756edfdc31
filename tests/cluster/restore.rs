//! A Site comes back with a new UID and no status.

use crate::harness::{manifests::*, *};

#[test]
fn a_restored_site_takes_everything_back_and_no_pod_restarts() {
    let project = Project::alone();
    project.set_platform(&json!({"publicIPs": ["203.0.113.7"]}));
    project.apply("GspFlavor", "f", json!({"spec": {"public": true, "resources": {"cpu": 1, "memory": "1Gi"}}}));
    project.apply("ResourceQuota", "q", json!({"spec": {"hard": {"cpu": 1}}}));
    let parameters =
        "port: {label: ipvs}, ip: {label: public_ip}, secret: {label: generated_secret}, f: {label: public_flavor}";
    let publish = |version: &str| {
        let container = format!(
            "flavor: {{{{ f }}}}, args: [{version}, \"{{{{ port }}}} {{{{ ip }}}} {{{{ secret }}}} {{{{ site_id }}}}\"]"
        );
        let files = project.files(parameters, &(deployment("d", "1", &container) + &claim("data")));
        project.publish_spec(&json!({"files": files, "rollout": {"strategy": "OnRestart"}}));
    };
    publish("one");
    project.site("a", json!({"f": "f"}));
    let before = project.ready("a");
    let (pods, workload) = (project.list("Pod"), project.get("Deployment", "d"));
    publish("two");
    project.set_platform(&json!({"publicIPs": ["203.0.113.8"]}));
    project.edit("GspFlavor", "f", json!({"spec": {"retired": true}}));

    operator::kill();
    project.delete_with("Site", "a", "Orphan");
    project.wait_gone("Site", "a");
    let lease = format!("gsp-port-{}", before["status"]["parameters"]["port"].as_str().unwrap());
    project.shell(&format!("kubectl delete lease -n gsp-system {lease}")).ok();
    project.site("a", json!({"f": "f"}));
    operator::start();

    let after = project.ready("a");
    assert_ne!(uid(&after), uid(&before));
    assert_eq!(
        [&after["status"]["parameters"], &after["status"]["templateVersion"]],
        [&before["status"]["parameters"], &json!("1")]
    );
    let adopted = project.get("Deployment", "d");
    assert_eq!((uid(&adopted), &adopted["spec"]), (uid(&workload), &workload["spec"]));
    assert_eq!(
        [&adopted["metadata"]["ownerReferences"][0]["uid"], &adopted["metadata"]["labels"]["geminiopencloud.com/uuid"]],
        [uid(&after), uid(&after)]
    );
    assert_eq!(project.list("Pod"), pods);
    project.shell(&format!("kubectl get lease -n gsp-system {lease}")).ok();
    project.expect_event("Adopted", "Deployment/d");
}

#[test]
fn a_site_deleted_for_good_and_made_again_starts_afresh_with_its_data() {
    let project = Project::new();
    let publish = || {
        project.publish_spec(&json!({"files": project.files("", &(config_map("m", "{{ site_id }}") + &claim("data"))), "rollout": {"strategy": "OnRestart"}}));
    };
    publish();
    project.site("a", json!({}));
    let before = project.ready("a");
    publish();
    project.delete_with("Site", "a", "Foreground");
    project.wait_gone("Site", "a");
    project.wait_gone("ConfigMap", "m");
    project.site("a", json!({}));
    let after = project.ready("a");
    assert_eq!(
        [&after["status"]["templateVersion"], &project.get("ConfigMap", "m")["data"]["key"]],
        ["2", uid(&after)]
    );
    assert_eq!(after["status"]["resources"][1]["uid"], before["status"]["resources"][1]["uid"]);
}

#[test]
fn a_site_restored_while_stopped_owns_its_objects_and_starts() {
    let project = Project::new();
    project.publish("", &(config_map("m", "1") + &deployment("d", "1", "")));
    project.site("a", json!({}));
    project.ready("a");
    let restore_stopped = || {
        project.site_with("a", json!({"state": "Stopped"}));
        project.wait("Site", "a", |site| site["status"]["phase"] == "Stopped");
        project.delete_with("Site", "a", "Orphan");
        project.wait_gone("Site", "a");
        let site = project.site_with("a", json!({"state": "Stopped"}));
        for (kind, name) in [("ConfigMap", "m"), ("Deployment", "d")] {
            project.wait(kind, name, |object| object["metadata"]["ownerReferences"][0]["uid"] == uid(&site));
        }
        assert_eq!(project.get("Deployment", "d")["spec"]["replicas"], 0);
    };
    restore_stopped();
    project.site("a", json!({}));
    project.ready("a");
    assert_eq!(project.get("Deployment", "d")["spec"]["replicas"], 1);
    restore_stopped();
    project.delete("Site", "a");
    project.wait_gone("ConfigMap", "m");
}

/// One Site of each way to end, with and without a time to live.
fn finished_work(project: &Project) -> [(&'static str, &'static str); 4] {
    project.publish("ttl: {type: number}", &job("{{ site_name }}", "ttlSecondsAfterFinished: {{ ttl }},", ""));
    let sites = [("done", "Completed"), ("done-gone", "Completed"), ("failed", "Error"), ("failed-gone", "Error")];
    for (name, phase) in sites {
        project.site(name, json!({"ttl": if name.ends_with("gone") { 0 } else { 9999 }}));
        project.end_pod(if phase == "Completed" { "Succeeded" } else { "Failed" });
        project.in_phase(name, phase);
    }
    // A restored Site must not take this, which would be other work.
    project.publish("ttl: {type: number}", &job("{{ site_name }}", "", "args: [newer]"));
    project.wait_until_idle();
    sites
}

#[test]
fn finished_work_does_not_run_again_when_only_sites_and_config_maps_come_back() {
    let project = Project::alone();
    let sites = finished_work(&project);
    let before = project.list("Site");
    operator::kill();
    project.shell("kubectl delete sites --all --cascade=orphan; kubectl delete jobs --all").ok();
    for site in &before {
        project.apply("Site", site["metadata"]["name"].as_str().unwrap(), json!({"spec": site["spec"]}));
    }
    let saved = project.get("ConfigMap", "done.gsp-clocks")["data"].take();
    project.edit("ConfigMap", "done.gsp-clocks", json!({"data": {"ended": "[{"}}));
    operator::start();
    project.expect_event("ApplyFailed", "ConfigMap/done.gsp-clocks: it cannot be read");
    assert_eq!(project.get("Site", "done")["status"]["phase"], "Error");
    project.edit("ConfigMap", "done.gsp-clocks", json!({"data": saved}));

    for (name, phase) in sites {
        assert_eq!(project.in_phase(name, phase)["status"]["templateVersion"], "1");
    }
    project.wait_until_idle();
    assert_eq!(project.list("Job"), [] as [Value; 0]);
    project.shell("gsp restart done").ok();
    project.wait("Job", "done", |_| true);
}

/// A fresh control plane in a folder of its own.
struct SecondCluster(tempfile::TempDir);

impl SecondCluster {
    fn run(&self, script: &str) -> crate::common::Outcome {
        let folder = self.0.path().display();
        api::shell(&format!("DIR={folder}; {script}"), crate::common::ROOT, &format!("{folder}/kubeconfig"))
    }
}

impl Drop for SecondCluster {
    fn drop(&mut self) {
        self.run("hack/control-plane.sh stop $DIR");
    }
}

#[test]
fn a_backup_comes_back_whole_in_a_fresh_cluster_and_repeats_nothing() {
    let (_turn, [first, second]) = (Project::alone(), [(); 2].map(|()| SecondCluster(tempfile::tempdir().unwrap())));
    let start = "hack/control-plane.sh start $DIR";
    let operator = r#"hack/operator.sh start $DIR "$(command -v gsp)""#;
    let backup = format!("{}/backup.json", second.0.path().display());
    let look = r"kubectl -n lab get sites -o jsonpath='{range .items[*]}{.metadata.name} {.status.phase} {.status.templateVersion} {.status.parameters} {.status.outputs} {.status.exposed.label}{end}'
        gsp reveal orders password -n lab; gsp reveal notes password -n lab";
    let before = first.run(&format!(
        r#"{start} >/dev/null; {operator}; . hack/lib.sh; spawn simulator hack/simulate-node.sh
        {{ kubectl apply -f examples/platform.yaml; kubectl create namespace lab; kubectl -n lab create quota gpus --hard requests.nvidia.com/gpu=9
        for example in notebook postgres training; do gsp pack examples/$example/package | kubectl apply -f -; done
        kubectl wait --for condition=Ready gsptemplates --all
        gsp create postgres orders -n lab --set database=shop
        gsp create notebook notes -n lab --set flavor=cpu-2 --set password=a-long-password
        gsp create notebook asleep -n lab --set flavor=cpu-2; gsp stop asleep -n lab
        for run in done unseen going; do gsp create training $run -n lab --set flavor=gpu-1 --set script=a.py --set workers=1 --no-wait; done
        kubectl -n lab wait --for jsonpath={{.status.phase}}=Running site/done site/unseen site/going
        finish() {{ kubectl -n lab patch "$(kubectl -n lab get pods -l job-name=$1 -o name)" --subresource status -p 'status: {{phase: Succeeded}}'
          kubectl -n lab wait --for condition=Complete job/$1; }}
        finish done; kubectl -n lab wait --for jsonpath={{.status.phase}}=Completed site/done
        hack/operator.sh stop $DIR; finish unseen; gsp backup {backup}
        {operator}; kubectl -n lab wait --for jsonpath={{.status.phase}}=Completed site/unseen; }} >/dev/null
        {look}"#
    ));
    let before = before.ok();
    assert_has(&first.run(&format!("gsp restore {backup}")).stderr, "the operator is running");
    drop(first);

    let restored =
        second.run(&format!("{start}; gsp restore {backup}; gsp restore {backup}; stat -c %a {backup}")).ok();
    assert!(restored.contains("Made 0 objects") && restored.ends_with("600\n"), "{restored}");
    second.run(&format!("{operator}; . hack/lib.sh; spawn simulator hack/simulate-node.sh")).ok();
    eventually(|| {
        Some(second.run(look))
            .filter(|now| now.stdout == before)
            .ok_or_else(|| format!("{before}\n{:?}", second.run(look)))
    });
    assert_eq!(second.run("kubectl -n lab get jobs,quota -o name").ok(), "job.batch/going\nresourcequota/gpus\n");
}
