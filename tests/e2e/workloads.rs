//! Jobs, Pods and a database on a real node, run by a member who holds only `gsp-member`, under a quota.

use crate::{
    admin::{Cordon, UNCORDON, registry},
    harness::{assert_has, json},
    member::Member,
};

/// A volume that the database's claim binds to, on a folder that any user may write.
const DATABASE: &str = r#"
"$ROOT/hack/postgres-image.sh" "$REGISTRY/busybox:e2e" "$REGISTRY/postgres:17"
cp -r "$ROOT/examples/postgres/package" postgres
sed -i "s|image: postgres:17|image: $REGISTRY/postgres:17|" postgres/site.yaml
kubectl -n team-a create -f - <<END
apiVersion: v1
kind: PersistentVolume
metadata: {name: gsp-e2e-orders}
spec: {capacity: {storage: 100Gi}, accessModes: [ReadWriteOnce], hostPath: {path: /var/lib/gsp-e2e/orders},
  claimRef: {namespace: team-a, name: orders-data}}
---
apiVersion: v1
kind: Pod
metadata: {name: prepare}
spec:
  restartPolicy: Never
  volumes: [{name: data, hostPath: {path: /var/lib/gsp-e2e, type: DirectoryOrCreate}}]
  containers:
    - name: work
      image: $REGISTRY/busybox:e2e
      securityContext: {runAsUser: 0}
      volumeMounts: [{name: data, mountPath: /data}]
      args: [sh, -c, "busybox rm -rf /data/orders; busybox mkdir -m 777 /data/orders"]
END
kubectl -n team-a wait pod/prepare --for jsonpath='{.status.phase}'=Succeeded --timeout 90s
gsp pack postgres | tee good.yaml | kubectl apply -f -
kubectl wait --for=condition=Ready gsptemplate/postgres
"#;

/// It is killed for memory once in each pod, and then runs well.
const SERVER: &str = r#"
resources:
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: "{{ site_name }}"}
    spec:
      progressDeadlineSeconds: 5
      selector: {matchLabels: {app: server}}
      template:
        metadata: {labels: {app: server}}
        spec:
          terminationGracePeriodSeconds: 1
          volumes: [{name: state, emptyDir: {}}]
          containers:
            - name: main
              image: REGISTRY/busybox:e2e
              args: [sh, -c, "busybox sleep 5; busybox mkdir /state/once || exec busybox sleep 3600; echo about to overeat; exec busybox tail /dev/zero"]
              resources: {limits: {memory: 32Mi}}
              volumeMounts: [{name: state, mountPath: /state}]
"#;

#[test]
fn work_says_why_it_fails_outlasts_a_rollout_and_is_restarted_by_its_member() {
    let ada = Member::new();
    ada.publish_task();
    for (site, values) in [
        ("long", "script='busybox sleep 3600'"),
        ("greedy", "script='exec busybox tail /dev/zero' --set restart=OnFailure"),
        ("typo", "script=true --set tag=absent"),
        ("unmounted", "script=true --set is_broken=true"),
        ("failing", "script='exit 3'"),
    ] {
        ada.gsp(&format!("create task {site} --no-wait --set {values}"));
    }
    ada.sees("greedy", "was killed for using too much memory (OOMKilled)");
    ada.sees("greedy", ", after ");
    ada.sees("typo", "busybox:absent");
    ada.sees("unmounted", "FailedMount");
    ada.sees("failing", "exited with code 3");
    ada.sees("failing", "phase:Error");

    let failed = ada.pod_of("failing");
    ada.gsp("stop failing");
    ada.sees("failing", "phase:Stopped");
    ada.gsp("start failing");
    ada.sees("failing", "phase:Error");
    assert_ne!(ada.pod_of("failing"), failed);

    ada.0.wait("kubectl -n team-a logs job/long", "edition-1");
    let running = ada.pod_of("long");
    ada.0.run("sed 's/version: 1/version: 2/; s/edition-1/edition-2/' task.json | kubectl apply -f -");
    ada.sees("long", "availableVersion:2");
    assert_eq!(ada.pod_of("long"), running);
    ada.gsp("restart long");
    ada.0.wait("kubectl -n team-a logs job/long", "edition-2");

    // The shell ignores the signal to end, so its pod takes the whole grace period.
    ada.gsp("stop long");
    ada.sees("long", "phase:Stopped");
    assert_eq!(
        ada.0.run("kubectl -n team-a get pods -l job-name=long --field-selector status.phase=Running -o name"),
        ""
    );
}

#[test]
fn a_databases_rows_survive_a_stop_a_bad_version_a_revert_and_a_new_site() {
    let ada = Member::new();
    ada.0.run(DATABASE);
    let create = || ada.gsp("create postgres orders --set database=shop --timeout 120");
    let sql = |statement: &str| {
        ada.0.run(&format!("kubectl -n team-a exec orders-0 -- psql -U postgres shop -Atc \"{statement}\""))
    };
    let has_its_rows = || {
        ada.sees("orders", "phase:Ready");
        assert_has(&sql("SELECT item FROM orders"), "two GPUs");
    };
    create();
    sql("CREATE TABLE orders (item text); INSERT INTO orders VALUES ('two GPUs')");

    ada.gsp("stop orders");
    ada.sees("orders", "phase:Stopped");
    ada.gsp("start orders");
    has_its_rows();

    ada.0.run("sed 's/version: 1.2.0/version: 1.3.0/; s/postgres:17/postgres:typo/' good.yaml | kubectl apply -f -");
    ada.sees("orders", "availableVersion:1.3.0");
    has_its_rows();
    ada.gsp("restart orders");
    ada.sees("orders", "failedVersion:1.3.0");
    ada.0.run("kubectl apply -f good.yaml");
    has_its_rows();

    ada.0.run(
        "kubectl --as ada -n team-a delete site orders; kubectl -n team-a wait --for=delete pod/orders-0 --timeout 60s",
    );
    assert_has(&ada.gsp("create postgres orders --timeout 120"), ".svc/shop");
    has_its_rows();
}

#[test]
fn a_memory_kill_and_a_long_wait_for_a_node_are_told_as_they_are() {
    let ada = Member::new();
    let metadata = "version: 1\ncontainer_type: docker\nresource_definitions: []";
    let files = json!({"metadata.yaml": metadata, "site.yaml": SERVER.replace("REGISTRY", &registry())});
    let template = json!({"apiVersion": "gsp.io/v1alpha1", "kind": "GspTemplate", "metadata": {"name": "server"}, "spec": {"files": files}});
    ada.0.write("server.json", &template);
    ada.0.run("kubectl apply -f server.json; kubectl wait --for=condition=Ready gsptemplate/server");
    let _cordon = Cordon::new(&ada.0);
    ada.gsp("create server app --no-wait");
    ada.0.wait("kubectl -n team-a get deployment app -o jsonpath='{.status}'", "ProgressDeadlineExceeded");
    ada.sees("app", "were unschedulable");
    let status = ada.gsp("status app");
    assert!(status.contains("and then starts by itself") && status.contains("Initializing"), "{status}");

    ada.0.run(UNCORDON);
    ada.sees("app", "cause:OutOfMemory");
    ada.sees("app", "phase:Ready");
    let status = ada.gsp("status app");
    assert!(
        status.contains("It is running.") && status.contains("too much memory") && status.contains("change its size"),
        "{status}"
    );

    ada.0.wait("kubectl -n team-a get secrets -o name", "app.gsp-log");
    ada.gsp("stop app");
    ada.sees("app", "phase:Stopped");
    ada.0.run("kubectl -n team-a wait --for=delete pods -l app=server");
    assert_has(&ada.0.run("gsp logs app -n team-a"), "about to overeat");
    ada.gsp("start app");
    ada.0.run("kubectl -n team-a wait --for=delete secret/app.gsp-log");
}
