#!/usr/bin/env bash
# demo.sh start GSP | stop: a local control plane, the operator, the portal, the web-server example as a Ready Site, and a queue for simulated GPUs.
set -euo pipefail
# shellcheck source=hack/lib.sh
. "$(dirname "$0")/lib.sh"
DIR=${DEMO_DIR:-$ROOT/.local/demo}
use_cluster

if [ "${1:-}" = stop ]; then exec "$ROOT/hack/control-plane.sh" stop "$DIR"; fi
gsp=$(realpath "${2:?usage: $0 start GSP | stop}")
PATH=$(dirname "$gsp"):$PATH
cd "$ROOT"

show() {
  printf '\n$ %s\n' "$1"
  bash -o pipefail -c "$1"
}

if ! alive apiserver; then
  echo "Starting etcd, kube-apiserver, kube-controller-manager and kube-scheduler on loopback."
  hack/control-plane.sh stop "$DIR"
  SCHEDULER=1 hack/control-plane.sh start "$DIR"
fi
ADMISSION=${ADMISSION:-warn} hack/operator.sh start "$DIR" "$gsp"
kubectl apply -f - >/dev/null <<END
{apiVersion: v1, kind: ServiceAccount, metadata: {name: demo}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: demo},
 roleRef: {kind: ClusterRole, name: gsp-project-admin}, subjects: [{kind: ServiceAccount, name: demo, namespace: default}]}
END
kubectl label --overwrite namespace default gsp.io/project=true >/dev/null
GSP_LINK_TOKEN=$(kubectl create token demo --duration 720h) hack/portal.sh start "$DIR" "$gsp" private
alive simulator || spawn simulator hack/simulate-node.sh
hack/simulate-gpus.sh A100 2 4
echo "This cluster's two nodes and their GPUs are made up: a simulator marks pods Running and Ready, and no container really runs."

show "kubectl apply -f examples/platform.yaml"
kubectl patch gspplatform default --type merge --patch "spec: {portal: {url: 'http://$(cat "$DIR/portal.address")'}}" >/dev/null
show "for package in examples/*/package; do gsp pack \$package | kubectl apply -f -; done"
show "kubectl apply -f examples/web-server/site.yaml"
show "kubectl wait --for=condition=Ready site/docs --timeout=90s"
show "kubectl get sites"
show "kubectl get deployments,pods,services,persistentvolumeclaims"
show "kubectl apply -f examples/pool.yaml"
kubectl wait --for=condition=Ready gsppool/gpus gsptemplate/training >/dev/null
for run in "ada-large 6 2h ada" "bob-large 8 4h bob" "cyd-long 2 12h cyd" "cyd-short 1 30m cyd"; do
  read -r name workers limit owner <<<"$run"
  kubectl get site "$name" >/dev/null 2>&1 ||
    show "gsp create training $name --owner $owner --set script=train.py --set flavor=gpu-1 --set workers=$workers --time $limit --no-wait >/dev/null"
  kubectl wait --for=jsonpath='{.status.phase}' "site/$name" >/dev/null
done
kubectl wait --for=create gspqueue/default >/dev/null
kubectl wait --for=jsonpath='{.spec.waiting}'=2 gspqueue/default >/dev/null || true
show "gsp queue"

mkdir -p "$DIR/bin"
ln -sf "$gsp" "$(command -v kubectl)" "$DIR/bin/"
# shellcheck disable=SC2016 # PATH is expanded by the shell that reads the file
printf 'export KUBECONFIG=%q KUBECACHEDIR=%q GSP_CONFIG_DIR=%q PATH=%q:"$PATH"\n' "$KUBECONFIG" "$KUBECACHEDIR" "$GSP_CONFIG_DIR" "$DIR/bin" >"$DIR/env"
cat <<END

The portal is running, and this private link signs you in as a project admin:

  $(grep '^http' "$DIR/portal.log")&back=/projects/default

To use the cluster from this shell:

  source $(printf %q "${DIR#"$ROOT"/}")/env
  kubectl describe site docs
  kubectl delete deployment docs    # the operator puts it back

The operator's log is ${DIR#"$ROOT"/}/operator.log. To end it all: make demo-stop
END
