#!/usr/bin/env bash
# controllers.sh COMMAND...: runs COMMAND beside the real controllers of the custom kinds, with their webhooks, against the
# cluster in GSP_TEST_CLUSTER. Their ports are fixed and on every address, so run it in a network namespace of its own.
# controllers.sh --only-kueue: starts Kueue for plain Jobs, with no limit on its rate of requests, and leaves it running.
set -euo pipefail
# shellcheck source=hack/lib.sh
. "$(dirname "$0")/lib.sh"
DIR=$GSP_TEST_CLUSTER
BUILT=$ROOT/.local/controllers
CERTS=/tmp/k8s-webhook-server
use_cluster
cd "$DIR"

install() { # NAME [WEBHOOK-PORT]
  sed -E "s,^( +)path: /(mutate|validate|convert).*,&\n\1port: ${2:-443}," "$BUILT/$1.yaml" | kubectl apply --server-side -f - >/dev/null
}

# Each makes its own certificate in a Secret, and then waits for a kubelet to mount that.
start_with_webhook() { # NAME PORT NAMESPACE SERVICE SECRET [OPTION...]
  local name=$1 namespace=$3 certs=$DIR/$1-certs/serving-certs key
  install "$name" "$2"
  kubectl --namespace "$namespace" delete deployments --all >/dev/null
  kubectl --namespace "$namespace" delete service "$4" >/dev/null
  kubectl --namespace "$namespace" create service externalname "$4" --external-name localhost >/dev/null
  rm -rf "$certs" && mkdir -p "$certs" "$CERTS"
  # shellcheck disable=SC2016
  spawn "$name" unshare --mount sh -c 'mount --bind "$0" "$1" && shift && exec "$@"' "$certs/.." "$CERTS" "$BUILT/$name" "${@:6}"
  await "$name" kubectl --namespace "$namespace" wait "secret/$5" --for 'jsonpath={.data.tls\.crt}' --timeout 0
  for key in key crt; do
    kubectl --namespace "$namespace" get secret "$5" -o "jsonpath={.data.tls\\.$key}" | base64 -d >"$certs/next"
    mv "$certs/next" "$certs/tls.$key"
  done
}

configuration() { # NAME API-VERSION WEBHOOK-PORT [MORE]
  echo "{apiVersion: $2, kind: Configuration, webhook: {port: $3}, health: {healthProbeBindAddress: ':1$3'},
    metrics: {bindAddress: '0'}, leaderElection: {leaderElect: false}, ${4:-}}" | sed 's/^ *//; 1i ---' >"$1.config"
  echo "--config=$DIR/$1.config"
}

start_kueue() { # MORE
  start_with_webhook kueue 9445 kueue-system kueue-webhook-service kueue-webhook-server-cert --feature-gates VisibilityOnDemand=false \
    "$(configuration kueue config.kueue.x-k8s.io/v1beta2 9445 "$1")"
  # Nothing serves these, and a namespace cannot be deleted while they are listed.
  kubectl delete apiservices --selector app.kubernetes.io/name=kueue >/dev/null
  await kueue answers 127.0.0.1:19445/readyz
}

if [ "$1" = --only-kueue ]; then
  # As many workers as its own chart gives it.
  start_kueue 'integrations: {frameworks: [batch/job]}, clientConnection: {qps: 5000, burst: 5000},
    controller: {groupKindConcurrency: {Job.batch: 5, Workload.kueue.x-k8s.io: 5}}'
  exit
fi
trap 'halt kueue keda kuberay training jobset lws' EXIT

install kuberay
# It reaches each Ray dashboard through the tests' stand-in.
HTTP_PROXY=http://127.0.0.1:8265 NO_PROXY='' no_proxy='' spawn kuberay "$BUILT/kuberay" \
  --enable-leader-election=false --metrics-addr 0 --health-probe-bind-address :19440 --reconcile-concurrency 4

install keda
mkdir -p keda-certs && cp ca.crt keda-certs && cp server.crt keda-certs/tls.crt && cp server.key keda-certs/tls.key
WATCH_NAMESPACE='' POD_NAMESPACE=default KEDA_CLUSTER_OBJECT_NAMESPACE=default spawn keda "$BUILT/keda" \
  --cert-dir keda-certs --metrics-bind-address 0 --health-probe-bind-address :19441

start_with_webhook training 9442 kubeflow training-operator training-operator-webhook-cert \
  --webhook-server-port 9442 --metrics-bind-address 0 --health-probe-bind-address :19442
start_with_webhook jobset 9443 jobset-system jobset-webhook-service jobset-webhook-server-cert \
  "$(configuration jobset config.jobset.x-k8s.io/v1alpha1 9443)"
await jobset answers 127.0.0.1:19443/readyz
start_with_webhook lws 9444 lws-system lws-webhook-service lws-webhook-server-cert \
  "$(configuration lws config.lws.x-k8s.io/v1alpha1 9444)"
await lws answers 127.0.0.1:19444/readyz
frameworks='batch/job, ray.io/rayjob, ray.io/raycluster, ray.io/rayservice, jobset.x-k8s.io/jobset, kubeflow.org/pytorchjob,
  kubeflow.org/tfjob, leaderworkerset.x-k8s.io/leaderworkerset, pod, deployment, statefulset'
start_kueue "integrations: {frameworks: [$frameworks]}"
await kuberay answers 127.0.0.1:19440/readyz
await keda answers 127.0.0.1:19441/readyz
await training answers 127.0.0.1:19442/readyz

helm template gsp-operator "$ROOT/charts/gsp-operator" --namespace gsp-system --kube-version 1.31.0 \
  --set 'rbac.families={ray,kubeflow,jobset,lws,keda}' --show-only templates/operator-rbac.yaml |
  kubectl apply --server-side -f - >/dev/null
# The garbage collector looks for new kinds only every 30 s, but knows at once those that came before it.
"$ROOT/hack/control-plane.sh" restart-controller-manager "$DIR"
cd "$ROOT"
"$@"
