//! A project's volume and its datasets.

use crate::harness::{manifests::*, *};

const ASKS: &str = "template: {metadata: {annotations: {gsp.io/datasets: /datasets}, ";

fn datasets(names: &[&str]) -> Value {
    let dataset = |name: &&str| json!({"name": name, "volume": {"nfs": {"server": "nfs.example.edu", "path": format!("/{name}")}}});
    json!({"datasets": names.iter().map(dataset).collect::<Value>()})
}

fn mounts(workload: &Value) -> Vec<&str> {
    let pod = &workload["spec"]["template"]["spec"];
    assert!(items(&pod["volumes"]).iter().all(|volume| volume["persistentVolumeClaim"]["readOnly"] == true));
    let read_only = items(&pod["containers"][0]["volumeMounts"]).iter().filter(|mount| mount["readOnly"] == true);
    read_only.map(|mount| mount["mountPath"].as_str().unwrap()).collect()
}

#[test]
fn a_dataset_serves_two_projects_and_a_change_to_them_restarts_no_pod_and_repeats_no_work() {
    let project = Project::new();
    let server = deployment("lab", "{{ count }}", "").replace("template: {metadata: {", ASKS);
    let work = job("work", "", "").replace("template: {", &format!("{ASKS}}}, "));
    project.publish("count: {type: number, default: 1}", &(server + &work));
    let other = project.neighbour();
    for it in [&project, &other] {
        it.manage(&datasets(&["mnist"]));
        let claim = it.list("PersistentVolumeClaim").remove(0)["metadata"]["name"].take();
        it.wait("PersistentVolumeClaim", claim.as_str().unwrap(), |claim| claim["status"]["phase"] == "Bound");
    }
    project.site_of("ada", "lab", json!({}));
    let look = || [("Deployment", "lab"), ("Job", "work")].map(|(kind, name)| project.wait(kind, name, |_| true));
    let before = look();
    assert_eq!(before.each_ref().map(mounts), [["/datasets/mnist"]; 2]);

    project.manage(&datasets(&["cifar", "coco"]));
    project.project_says(&project.name, "Ready", "the old dataset mnist stays");
    project.site_of("ada", "lab", json!({"count": 2}));
    project.wait("Deployment", "lab", |it| it["spec"]["replicas"] == 2);
    let templates = |all: [Value; 2]| all.map(|it| json!([uid(&it), it["spec"]["template"]]));
    assert_eq!(templates(look()), templates(before));

    project.shell("gsp restart lab").ok();
    for (kind, name) in [("Deployment", "lab"), ("Job", "work")] {
        project.wait(kind, name, |it| mounts(it) == ["/datasets/cifar", "/datasets/coco"]);
    }
    let volumes = || {
        project.list("PersistentVolume").into_iter().filter(|it| it["spec"]["claimRef"]["namespace"] == project.name)
    };
    eventually(|| {
        project.run_pods();
        (volumes().count() == 2).then_some(()).ok_or("the old dataset's volume is still there".to_owned())
    });

    let claim = other.list("PersistentVolumeClaim").remove(0);
    let name = claim["metadata"]["name"].as_str().unwrap();
    other.delete("PersistentVolumeClaim", name);
    other.wait("PersistentVolumeClaim", name, |it| uid(it) != uid(&claim) && it["status"]["phase"] == "Bound");
}

#[test]
fn a_dataset_whose_claim_is_refused_holds_up_no_site_and_no_member() {
    let project = Project::new();
    project.publish("", &deployment("lab", "1", "").replace("template: {metadata: {", ASKS));
    project.shell("kubectl create quota none --hard persistentvolumeclaims=0").ok();
    project.propose(&project.name, &datasets(&["mnist"]));
    project.project_says(&project.name, "ApplyFailed", "exceeded quota");
    project.shell("gsp member add ada").ok();
    project.site("lab", json!({}));
    assert_eq!(mounts(&project.wait("Deployment", "lab", |_| true)), [""; 0]);
    project.delete("GspProject", &project.name);
}

#[test]
fn a_storage_class_gives_new_projects_their_volume_and_an_old_one_keeps_its_own() {
    let old = Project::alone();
    old.shell("kubectl apply -f examples/platform.yaml").ok();
    old.publish("volume: {label: ceph_project}", &config_map("{{ site_name }}", "{{ volume }}"));
    old.site("a", json!({}));
    old.ready("a");
    let static_volume = old.wait("PersistentVolumeClaim", "gsp-project", |it| it["status"]["phase"] == "Bound");
    old.edit("GspPlatform", "default", json!({"spec": {"projectStorage": {"storageClassName": "nfs", "size": "1Ti"}}}));
    old.wait_until_idle();
    old.delete("PersistentVolumeClaim", "gsp-project");
    let again = old.wait("PersistentVolumeClaim", "gsp-project", |it| uid(it) != uid(&static_volume));
    assert_eq!(again["spec"]["volumeName"], static_volume["spec"]["volumeName"]);

    let (managed, plain) = (old.neighbour(), old.neighbour());
    managed.manage(&json!({"quota": {"requests.storage": "2Ti"}}));
    plain.site_with("a", json!({"templateRef": {"name": old.name}}));
    for project in [managed, plain] {
        let spec = project.wait("PersistentVolumeClaim", "gsp-project", |_| true)["spec"].take();
        let asked = json!([spec["storageClassName"], spec["accessModes"], spec["resources"]["requests"]["storage"]]);
        assert_eq!(asked, json!(["nfs", ["ReadWriteMany"], "1Ti"]));
    }
}

#[test]
fn a_new_project_never_gets_an_earlier_ones_homes_by_its_name() {
    let project = Project::alone();
    project.shell("kubectl apply -f examples/platform.yaml").ok();
    project.publish("volume: {label: ceph_project}", &config_map("{{ site_name }}", "{{ volume }}"));
    project.manage(&json!({}));
    project.wait("PersistentVolumeClaim", "gsp-project", |it| it["status"]["phase"] == "Bound");
    project.shell(&format!("kubectl delete gspproject {0}; kubectl delete namespace {0}", project.name)).ok();

    project.propose(&project.name, &json!({}));
    project.project_says(&project.name, "Conflict", "has the homes of an earlier project");
    project.site("a", json!({}));
    let site = project.expect("a", "Conflict", true, "has the homes of an earlier project");
    assert_eq!(project.find("PersistentVolumeClaim", "gsp-project"), None);
    project.shell(condition(&site, "Ready")["message"].as_str().unwrap().split_once("hands it over: ").unwrap().1).ok();
    project.wait("PersistentVolumeClaim", "gsp-project", |it| it["status"]["phase"] == "Bound");
    project.project_says(&project.name, "Ready", "");
}
