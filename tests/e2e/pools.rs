//! A training that has borrowed a GPU gives it back, on a real node. The GPU is only a number in the node's status.

use crate::{
    admin::registry,
    harness::{assert_has, json},
    member::Member,
};

/// It counts to 30, saves on the signal to end, and goes on from what it has saved.
const TRAINING: &str = r#"
parameters: {steps: {type: number}}
resources:
  - apiVersion: batch/v1
    kind: Job
    metadata: {name: "{{ site_name }}"}
    spec:
      backoffLimit: 0
      template:
        spec:
          restartPolicy: Never
          securityContext: {runAsUser: 0}
          volumes: [{name: data, hostPath: {path: /var/lib/gsp-e2e/checkpoints, type: DirectoryOrCreate}}]
          containers:
            - name: main
              image: REGISTRY/busybox:e2e
              args:
                - sh
                - -c
                - |
                  saved=/data/{{ site_id }}; step=$(busybox cat $saved || echo 0); echo "from step $step"
                  trap 'busybox sleep 2; echo $step >$saved; exit 143' TERM
                  while [ $step -lt {{ steps }} ]; do busybox sleep 1; step=$((step + 1)); done
                  echo finished
              resources: {limits: {memory: 32Mi, example.com/gpu: 1}}
              volumeMounts: [{name: data, mountPath: /data}]
"#;

const POOL: &str = r#"
kubectl patch "$(kubectl get nodes -o name | head -n 1)" --subresource status --patch 'status: {capacity: {example.com/gpu: "1"}}'
kubectl create namespace team-b
kubectl apply -f training.json -f - <<END
{apiVersion: gsp.io/v1alpha1, kind: GspPool, metadata: {name: cards}, spec: {resource: example.com/gpu, warning: 5s}}
---
{apiVersion: gsp.io/v1alpha1, kind: GspProject, metadata: {name: team-b}, spec: {podSecurity: privileged, pools: [{name: cards, guaranteed: 1}]}}
END
kubectl wait --for=condition=Ready gsptemplate/training
kubectl wait --for=jsonpath='{.status.capacity}'=1 gsppool/cards --timeout 60s
"#;

#[test]
fn an_interrupted_training_gets_its_signal_saves_starts_again_and_finishes() {
    let ada = Member::new();
    let metadata = "version: 1\ncontainer_type: docker\nresource_definitions: []";
    let files = json!({"metadata.yaml": metadata, "site.yaml": TRAINING.replace("REGISTRY", &registry())});
    let template = json!({"apiVersion": "gsp.io/v1alpha1", "kind": "GspTemplate", "metadata": {"name": "training"}, "spec": {"files": files}});
    ada.0.write("training.json", &template);
    ada.0.run(POOL);
    ada.gsp("create training borrower --set steps=30 --interruptible --no-wait");
    ada.0.wait("kubectl -n team-a logs job/borrower", "from step 0");

    ada.0.run("gsp create training owner --set steps=3 -n team-b --timeout 90");
    ada.0.wait("kubectl -n team-a get events", "to give way to another Site");
    ada.sees("borrower", "phase:Completed");
    let log = ada.0.run("kubectl -n team-a logs job/borrower");
    assert_has(&log, "finished");
    assert!(log.contains("from step") && !log.contains("from step 0"), "{log}");
    assert!(!ada.gsp("status borrower -o json").contains("lastIncident"));
}
