//! The shipped examples whose pods call each other, with the real KubeRay, Ray and PyTorch, behind their NetworkPolicies.

use std::time::Duration;

use crate::{
    admin::{Admin, Cordon, values},
    harness::{assert_has, json, within},
    member::Member,
};

const PREPARE: &str = r#"
"$ROOT/hack/conda-image.sh" ml "$REGISTRY/busybox:e2e" "$REGISTRY/ml:e2e" --env HOME=/tmp --env RAY_USAGE_STATS_ENABLED=0
cp "$ROOT/.local/controllers/kuberay" manager
"$ROOT/hack/image.sh" kuberay.tar kuberay:e2e manager
crane push kuberay.tar "$REGISTRY/kuberay:e2e"
sed "s|image: quay.io/kuberay.*|image: $REGISTRY/kuberay:e2e|; s|- /manager|- /bin/manager|; s|cpu: 100m|cpu: 200m|" \
  "$ROOT/.local/controllers/kuberay.yaml" | kubectl apply --server-side -f -
kubectl -n default rollout status deployment/kuberay-operator --timeout 3m
kubectl -n team-a delete quota small
for example in training ray-job; do
  cp -r "$ROOT/examples/$example/package" $example
  sed -i -E "s#(pytorch/pytorch:2.5|rayproject/ray:2.52.0-gpu)[a-z0-9.-]*#$REGISTRY/ml:e2e#" $example/forms.yaml
  # The node has two cores.
  sed -i 's/cpu: "1"/cpu: 600m/' $example/site.yaml
  gsp pack $example | kubectl apply -f -
  kubectl wait --for condition=Ready gsptemplate/$example
done
write() { kubectl -n team-a exec -i prepare -- busybox sh -c "busybox mkdir -p /data/team-a/shared; busybox cat >/data/team-a/shared/$1"; }
write train.py <<END
import os, time, torch, torch.distributed as dist
dist.init_process_group("gloo")
print("past the checkpoint" if os.path.exists("/project/drained") else "before the drain", flush=True)
while not os.path.exists("/project/drained"):
    dist.barrier()
    time.sleep(0.2)
total = torch.tensor([dist.get_rank() + 20.5])
dist.all_reduce(total)
print("the sum is", int(total))
END
write tune.py <<END
import os, ray, time
print("the worker says", ray.get(ray.remote(lambda: 6 * 7).remote()), flush=True)
while not os.path.exists("/project/done"):
    time.sleep(1)
END
"#;

struct KubeRay<'a>(&'a Admin);

impl Drop for KubeRay<'_> {
    fn drop(&mut self) {
        self.0.try_run(
            r#"kubectl -n team-a delete sites,rayjobs --all --timeout 60s
            kubectl delete -f "$ROOT/.local/controllers/kuberay.yaml""#,
        );
    }
}

/// The image takes a while to unpack.
#[track_caller]
fn prints(admin: &Admin, selector: &str, text: &str) {
    within(Duration::from_mins(6), || {
        let log = admin.try_run(&format!("kubectl -n team-a logs --tail 40 -l {selector}"));
        log.stdout.contains(text).then_some(()).ok_or(format!("{log:#?}"))
    });
}

#[test]
fn a_members_training_and_ray_job_run_and_are_closed_to_others() {
    let mut values = values();
    values["rbac"]["families"] = json!(["ray"]);
    values["flavors"]["worker"] = json!({"public": true, "resources": {"cpu": "400m", "memory": "2Gi"}});
    let ada = Member::with(&values);
    let _kuberay = KubeRay(&ada.0);
    ada.open_volume();
    ada.0.run(PREPARE);

    ada.gsp("create training finetune --no-wait --set script=train.py --set flavor=worker --set workers=2");
    prints(&ada.0, "job-name=finetune,batch.kubernetes.io/job-completion-index=1", "before the drain");
    ada.sees("finetune", "phase:Running");
    let cordon = Cordon::new(&ada.0);
    ada.0.run(
        "kubectl get nodes -o name | xargs kubectl drain --pod-selector batch.kubernetes.io/job-completion-index=1",
    );
    ada.sees("finetune", "were unschedulable");
    assert_has(&ada.gsp("status finetune"), "as when its node is drained");
    assert_has(&ada.0.run("gsp logs finetune -n team-a"), "before the drain");
    ada.0.run("kubectl -n team-a exec prepare -- busybox touch /data/team-a/shared/drained");
    drop(cordon);
    prints(&ada.0, "job-name=finetune", "the sum is 42");
    ada.sees("finetune", "phase:Completed");

    ada.gsp("create ray-job sweep --no-wait --set script=tune.py --set flavor=worker --set workers=1");
    prints(&ada.0, "job-name=sweep", "the worker says 42");
    let head = ada.0.run("kubectl -n team-a get pods -l ray.io/node-type=head -o jsonpath='{.items[0].status.podIP}'");
    let ask_from = |pod: &str| {
        ada.0
            .try_run(&format!(
                "kubectl -n team-a exec {pod} -- busybox timeout 5 busybox wget -O - http://{head}:8265/api/jobs/"
            ))
            .stderr
    };
    assert_has(&ask_from("prepare"), "Connection refused");
    assert_has(&ask_from("job/sweep"), "401");
    // Only KubeRay's own calls to the head tell it how the job has ended.
    ada.0.run("kubectl -n team-a exec prepare -- busybox touch /data/team-a/shared/done");
    ada.sees("sweep", "Completed");
}
