#!/usr/bin/env bash
# controllers-build.sh [node]: builds the controllers of the custom kinds, or else those that run on the local node, from
# their Go modules, into .local/controllers with their manifests.
set -euo pipefail
root=$(realpath "$(dirname "$0")/..")
"$root/hack/tools.sh" go cluster
PATH=$root/.local/go-tools/bin:$root/.local/cluster-tools/bin:$PATH
out=$root/.local/controllers
mkdir -p "$out"

build() { # NAME MODULE@VERSION PACKAGE [KUSTOMIZATION]
  if [ "$(cat "$out/$1.version" 2>/dev/null)" = "$*" ]; then return; fi
  echo "Building $2" >&2
  local source
  source=$(cd / && go mod download "$2" && go list -m -f '{{.Dir}}' "$2")
  # In the module's own folder, so that its go.sum pins every dependency. Without optimisation it builds sooner.
  (cd "$source" && CGO_ENABLED=0 go build -mod=readonly -gcflags='all=-N -l -dwarf=false' -ldflags=-s -o "$out/$1" "$3")
  [ -z "${4:-}" ] || kubectl kustomize "$source/$4" >"$out/$1.yaml"
  echo "$*" >"$out/$1.version"
}

build kuberay github.com/ray-project/kuberay/ray-operator@v1.7.0 . config/default
if [ "${1:-}" = node ]; then
  build kube-router github.com/cloudnativelabs/kube-router/v2@v2.1.0 ./cmd/kube-router
  build metrics-server sigs.k8s.io/metrics-server@v0.8.0 ./cmd/metrics-server manifests/base
  exit
fi
build kueue sigs.k8s.io/kueue@v0.17.8 ./cmd/kueue config/default
build jobset sigs.k8s.io/jobset@v0.12.0 . config/default
build training github.com/kubeflow/training-operator@v1.9.4 ./cmd/training-operator.v1 manifests/overlays/standalone
build lws sigs.k8s.io/lws@v0.10.0 ./cmd config/default
build keda github.com/kedacore/keda/v2@v2.20.2 ./cmd/operator config/crd
