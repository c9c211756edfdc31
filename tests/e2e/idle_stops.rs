//! An idle policy, with the real metrics-server and real containers.

use crate::{admin::Admin, harness::assert_has, member::Member};

const METRICS_SERVER: &str = r#"
"$ROOT/hack/image.sh" metrics-server.tar metrics-server:e2e "$ROOT/.local/controllers/metrics-server"
crane push metrics-server.tar "$REGISTRY/metrics-server:e2e"
sed "s|image: .*|image: $REGISTRY/metrics-server:e2e|; s|\(.*\)--metric-resolution=.*|&\n\1--kubelet-insecure-tls|" \
  "$ROOT/.local/controllers/metrics-server.yaml" | kubectl apply -f -
"#;

const POLICY: &str = r"
kubectl apply -f - <<END
{apiVersion: gsp.io/v1alpha1, kind: GspPolicy, metadata: {name: idle}, spec: {idle: {after: 20s, cpu: 20m, gpuPercent: 5}}}
END
";

/// While its API is registered and does not answer, no namespace can be deleted.
struct MetricsServer<'a>(&'a Admin);

impl Drop for MetricsServer<'_> {
    fn drop(&mut self) {
        self.0.try_run(r#"kubectl delete -f "$ROOT/.local/controllers/metrics-server.yaml""#);
    }
}

#[test]
fn a_busy_container_runs_on_and_a_sleeping_one_is_stopped() {
    let ada = Member::new();
    ada.publish_task();
    ada.0.run(POLICY);
    ada.gsp("create task busy --no-wait --set script='while :; do :; done'");
    ada.gsp("create task asleep --no-wait --set script='exec busybox sleep 3600'");
    let policy = "kubectl get gsppolicy idle -o jsonpath='{.status}'";
    ada.0.wait(policy, "CPU use is unknown for 2 of its running Sites");
    assert_has(&ada.0.run(policy), "install metrics-server");
    let busy = ada.pod_of("busy");

    let _server = MetricsServer(&ada.0);
    ada.0.run(METRICS_SERVER);
    ada.sees("asleep", "stoppedBy:Idle");
    ada.sees("asleep", "phase:Stopped");
    assert_has(&ada.gsp("status asleep"), "for being idle");
    assert_eq!(ada.0.run("kubectl get gsppolicy idle -o jsonpath='{.status.unreadableSignals}'"), "");
    assert!(!ada.gsp("status busy").contains("idle"));
    assert_eq!(ada.pod_of("busy"), busy);

    ada.gsp("start asleep");
    ada.0.wait("kubectl -n team-a logs job/asleep", "edition-1");
    assert_has(&ada.0.run("gsp usage --since 2020-01-01 --by owner,template -o csv"), "ada,task,0.0000,");
}
