use crate::{
    Service,
    harness::{manifests::*, *},
};

#[test]
fn a_project_mounts_only_its_own_buckets() {
    let project = Project::alone();
    let ceph = Service::start("ceph.sh");
    ceph.shell("for pair in one/datasets one/models.v2 two/theirs; do curl -fsS -X PUT --aws-sigv4 aws:amz:us-east-1:s3 -u ${pair%/*}:${pair%/*}-secret $url/${pair#*/}; done");
    let volume = "capacity: {storage: 1Ti}\naccessModes: [ReadWriteMany]\ncsi:\n  driver: ru.yandex.s3.csi\n  volumeHandle: '{{ bucket }}'\n  \
                  nodePublishSecretRef: {name: gsp-s3, namespace: {{ project_name }} }";
    project.set_platform(&json!({"ceph": {"s3Endpoint": ceph.url(), "bucketVolume": volume}}));
    project.publish(
        "bucket: {label: bucket_list}, n: {default: 0}",
        &deployment("{{ site_name }}", "{{ n }}", "buckets: {{ bucket }}"),
    );
    let set_keys = |secret: &str| {
        project.apply(
            "Secret",
            "gsp-s3",
            json!({"stringData": {"AWS_ACCESS_KEY_ID": "one", "AWS_SECRET_ACCESS_KEY": secret}}),
        )
    };
    let chosen = json!([{"name": "datasets"}, {"name": "models.v2", "mountpath": "/models"}]);

    project.site("a", json!({"bucket": chosen}));
    project.expect("a", "ReferenceNotFound", false, "needs a Secret gsp-s3");
    set_keys("wrong");
    project.expect("a", "SourceUnavailable", false, "403 Forbidden");
    set_keys("one-secret");
    project.ready("a");
    let offered = ["datasets", "models.v2"].map(|name| json!({"name": name, "mountpath": format!("/mnt/s3/{name}")}));
    assert_eq!(project.form("-o flat")["bucket"], json!(offered));
    let heat = "heat_template_version: rocky\nparameters: {bucket: {type: string, label: bucket_list} }";
    let vm = project.neighbour();
    vm.publish_spec(&json!({"files": {"metadata.yaml": "version: 1", "site.yaml": heat}}));
    assert_has(&project.shell(&format!("gsp form {} -o flat", vm.name)).ok(), "/mnt/s3/models.v2");

    let pod = &project.get("Deployment", "a")["spec"]["template"]["spec"];
    let mounts = &pod["containers"][0]["volumeMounts"];
    assert_eq!([&mounts[0]["mountPath"], &mounts[1]["mountPath"]], ["/mnt/s3/datasets", "/models"]);
    let name = pod["volumes"][1]["persistentVolumeClaim"]["claimName"].as_str().unwrap();
    let claim = project.wait("PersistentVolumeClaim", name, |claim| claim["status"]["phase"] == "Bound");
    assert_eq!(
        project.get("PersistentVolume", claim["spec"]["volumeName"].as_str().unwrap())["spec"]["csi"]["volumeHandle"],
        "models.v2"
    );

    let other = project.neighbour();
    other.apply("Secret", "gsp-s3", json!({"stringData": {"accessKeyID": "one", "secretAccessKey": "one-secret"}}));
    other.site_with("a", json!({"templateRef": {"name": project.name}, "parameters": {"bucket": chosen}}));
    other.expect("a", "Conflict", true, "another project already mounts a bucket by the handle");

    project.site("b", json!({"bucket": [{"name": "theirs"}]}));
    project.expect("b", "ReferenceNotFound", false, "\"theirs\" is not a choice");
    ceph.control("stop").ok();
    project.expect("b", "SourceUnavailable", false, "Connection refused");
    project.site("a", json!({"bucket": chosen, "n": 1}));
    project.ready("a");
    assert!(!operator::log().contains("X-Amz-Signature"));
}
