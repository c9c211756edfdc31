//! Each label against the live cluster.

use crate::harness::{manifests::*, *};

fn pod_of(project: &Project, name: &str) -> Value {
    project.get("Deployment", name)["spec"]["template"]["spec"].clone()
}

fn create_claim(project: &Project, name: &str) -> Value {
    project.apply(
        "PersistentVolumeClaim",
        name,
        json!({"spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}}),
    )
}

#[test]
fn project_name_site_id_and_link_service_are_filled_in() {
    let project = Project::new();
    let resources = config_map("m", "{{ p }} {{ i }} {{ s }}") + "outputs: {url: {value: \"http://{{ s }}\"}}";
    project.publish("p: {label: project_name}, i: {label: site_id}, s: {label: link_service}", &resources);
    project.site("lab", json!({}));
    let site = project.ready("lab");
    assert_eq!(project.get("ConfigMap", "m")["data"]["key"], format!("{} {} lab", project.name, uid(&site)));
    assert_eq!(site["status"]["parameters"], json!({"p": project.name, "i": uid(&site), "s": "lab"}));
    assert_eq!(site["status"]["outputs"], json!({"url": "http://lab"}));

    project.site("lab", json!({"p": "kube-system"}));
    project.expect("lab", "InvalidParameters", true, "`p` is filled in automatically");
}

#[test]
fn limited_options_takes_only_its_own_list() {
    let project = Project::new();
    project
        .publish("n: {label: limited_options, description: [allowed_values: [0, 2]]}", &deployment("d", "{{ n }}", ""));
    project.site("a", json!({"n": 3}));
    project.expect("a", "InvalidParameters", true, "parameter `n`: 3 must be one of: 0, 2");
    project.site("a", json!({"n": "2"}));
    project.ready("a");
    assert_eq!(project.get("Deployment", "d")["spec"]["replicas"], 2);
}

#[test]
fn pull_secret_waits_for_a_docker_registry_secret() {
    let project = Project::new();
    project.publish("s: {label: pull_secret}", &deployment("d", "0", "imagePullSecrets: [name: {{ s }} ]"));
    project.apply("Secret", "opaque", json!({}));
    project.site("a", json!({"s": "opaque"}));
    project.expect("a", "ReferenceNotFound", false, "Secret/opaque is not a docker-registry Secret");
    project.site("a", json!({"s": "login"}));
    project.expect("a", "ReferenceNotFound", false, "parameter `s`: there is no Secret \"login\"");
    project.apply(
        "Secret",
        "login",
        json!({"type": "kubernetes.io/dockerconfigjson", "stringData": {".dockerconfigjson": "{}"}}),
    );
    project.ready("a");
    assert_eq!(pod_of(&project, "d")["imagePullSecrets"], json!([{"name": "login"}]));
}

#[test]
fn secret_list_mounts_secrets_and_notices_one_going() {
    let project = Project::new();
    project.publish("s: {label: secret_list}", &deployment("d", "0", "secretvolumes: {{ s }}"));
    project.neighbour().apply("Secret", "tls", json!({}));
    project.site("a", json!({"s": [{"secret": "tls", "mountPath": "/tls", "readOnly": true}]}));
    project.expect("a", "ReferenceNotFound", false, "\"tls\"");
    project.apply("Secret", "tls", json!({}));
    project.ready("a");
    let pod = pod_of(&project, "d");
    assert_eq!(pod["volumes"][0]["secret"]["secretName"], "tls");
    assert_eq!(
        pod["containers"][0]["volumeMounts"],
        json!([{"name": pod["volumes"][0]["name"], "mountPath": "/tls", "readOnly": true}])
    );

    project.delete("Secret", "tls");
    project.expect("a", "ReferenceNotFound", false, "\"tls\"");
    assert_eq!(pod_of(&project, "d"), pod);
}

#[test]
fn persistent_volume_list_waits_for_its_claim() {
    let project = Project::new();
    project.publish("v: {label: persistent_volume_list}", &deployment("d", "0", "persistentvolumes: {{ v }}"));
    project.site("a", json!({"v": [{"persistent_volume": "data", "mountPath": "/data"}]}));
    project.expect("a", "ReferenceNotFound", false, "PersistentVolumeClaim \"data\"");
    create_claim(&project, "data");
    project.ready("a");
    assert_eq!(pod_of(&project, "d")["volumes"][0]["persistentVolumeClaim"]["claimName"], "data");
}

#[test]
fn native_resource_takes_an_object_of_any_listed_kind() {
    let project = Project::new();
    let forms = "create: [components: [{key: source, type: select, options: {type: native_resource, description: [allowed_values: [Secret, ConfigMap]]} }]]";
    project.publish_spec(&json!({"files": {
        "metadata.yaml": "version: 1\ncontainer_type: docker\nmodule: NativeResource\ngoc_template_version: 3",
        "forms.yaml": forms,
        "site.yaml": config_map("m", "{{ source }}"),
    }}));
    project.site("a", json!({"source": "settings"}));
    project.expect("a", "ReferenceNotFound", false, "no Secret or ConfigMap \"settings\"");
    project.apply("ConfigMap", "settings", json!({}));
    project.ready("a");
    assert_eq!(project.get("ConfigMap", "m")["data"]["key"], "settings");
}

#[test]
fn private_secrets_cannot_be_chosen() {
    let project = Project::new();
    project.publish("s: {label: secret_list}", &deployment("d", "0", "secretvolumes: {{ s }}"));
    let token = json!({"type": "kubernetes.io/service-account-token", "metadata": {"annotations": {"kubernetes.io/service-account.name": "default"}}});
    let private = [
        ("token", token),
        ("release", json!({"type": "helm.sh/release.v1"})),
        ("gsp-s3", json!({})),
        ("gsp-openstack", json!({})),
        ("marked", json!({"metadata": {"labels": {"gsp.io/selectable": "false"}}})),
    ];
    for (name, secret) in private {
        project.apply("Secret", name, secret);
        project.site("a", json!({"s": [{"secret": name, "mountPath": "/x"}]}));
        project.expect("a", "ReferenceNotFound", false, name);
    }
    assert_eq!(project.find("Deployment", "d"), None);
    project.edit("Secret", "marked", json!({"metadata": {"labels": null}}));
    project.ready("a");
}

#[test]
fn ceph_project_makes_one_volume_that_outlives_sites_and_binds_again() {
    let project = Project::alone();
    let bound = || project.wait("PersistentVolumeClaim", "gsp-project", |claim| claim["status"]["phase"] == "Bound");
    project.publish("v: {label: ceph_project}", &config_map("{{ site_name }}", "{{ v }}"));
    project.site("a", json!({}));
    project.site("b", json!({}));
    project.expect("a", "ReferenceNotFound", false, "has no spec.ceph.projectVolume");
    project.shell("kubectl apply -f examples/platform.yaml").ok();
    project.ready("a");
    project.ready("b");
    assert_eq!(project.get("ConfigMap", "b")["data"]["key"], "gsp-project");
    let claim = bound();
    let volume = project.get("PersistentVolume", claim["spec"]["volumeName"].as_str().unwrap());
    assert_eq!(volume["spec"]["csi"]["volumeAttributes"]["rootPath"], format!("/projects/{}", project.name));
    assert_eq!(volume["spec"]["persistentVolumeReclaimPolicy"], "Retain");

    project.delete("PersistentVolumeClaim", "gsp-project");
    project.wait("PersistentVolumeClaim", "gsp-project", |again| uid(again) != uid(&claim));
    let again = bound();
    assert_eq!(again["spec"]["volumeName"], claim["spec"]["volumeName"]);
    for name in ["a", "b"] {
        project.delete_with("Site", name, "Foreground");
        project.wait_gone("Site", name);
    }
    assert_eq!(uid(&bound()), uid(&again));

    let other = project.neighbour();
    create_claim(&other, "gsp-project");
    other.site_with("a", json!({"templateRef": {"name": project.name}}));
    other.expect("a", "Conflict", true, "PersistentVolumeClaim/gsp-project already exists");
}
