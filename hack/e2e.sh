#!/usr/bin/env bash
# e2e.sh COMMAND...: runs COMMAND beside a cluster with a node, and a registry that the node pulls from.
# With E2E_CONTEXT and E2E_REGISTRY they are those; otherwise both are started here.
set -euo pipefail
# shellcheck source=hack/lib.sh
. "$(dirname "$0")/lib.sh"
DIR=$ROOT/.local/e2e

if [ -z "${E2E_CONTEXT:-}" ]; then
  node=("$ROOT/hack/node.sh" exec "$ROOT/.local/node")
  "$ROOT/hack/node.sh" stop "$ROOT/.local/node"
  OIDC=${OIDC:-1} "$ROOT/hack/node.sh" start "$ROOT/.local/node"
  trap '"$ROOT/hack/node.sh" stop "$ROOT/.local/node"' EXIT
  "${node[@]}" "$ROOT/hack/registry.sh" start "$ROOT/.local/node"
  E2E_CONTEXT=local E2E_REGISTRY=$(sed 's|http://||' "$ROOT/.local/node/url") KUBECONFIG=$ROOT/.local/node/kubeconfig \
    "${node[@]}" "$0" "$@"
  exit
fi

export REGISTRY=${E2E_REGISTRY:?name a registry that you can push to and the cluster can pull from}
rm -rf "$DIR"
mkdir -p "$DIR"
(umask 077 && kubectl config view --context "$E2E_CONTEXT" --minify --flatten >"$DIR/kubeconfig")
use_cluster
# The tests remove the operator and Argo CD with all that they hold.
in_use=$(kubectl get crd/sites.gsp.io crd/applications.argoproj.io namespace/{gsp-system,argocd,team-a,team-b,cs101} --ignore-not-found -o name)
[ -z "$in_use" ] || fail "use a cluster that can be thrown away; $E2E_CONTEXT has ${in_use//$'\n'/, }"
GSP_TEST_CLUSTER=$DIR "$@"
