#!/usr/bin/env bash
# Builds kro and Flux's kustomize-controller from their Go modules, into .local/peers with their kinds, for the benchmark.
set -euo pipefail
root=$(realpath "$(dirname "$0")/..")
kro=github.com/kubernetes-sigs/kro@v0.9.4
flux=github.com/fluxcd/kustomize-controller@v1.9.6
sources=github.com/fluxcd/source-controller@v1.9.6
out=$root/.local/peers
if [ "$(cat "$out/built" 2>/dev/null)" = "$kro $flux $sources" ]; then exit 0; fi
"$root/hack/tools.sh" go
PATH=$root/.local/go-tools/bin:$PATH
export CGO_ENABLED=0
folder() { (cd / && go mod download "$1" && go list -m -f '{{.Dir}}' "$1"); }

rm -rf "$out"
mkdir -p "$out/kro-crds" "$out/flux-crds"
echo "Building $kro and $flux" >&2
(cd "$(folder $kro)" && go build -mod=readonly -ldflags=-s -o "$out/kro" ./cmd/controller && cp helm/crds/* "$out/kro-crds")

# Its go.mod points at a folder that the module leaves out, and that is published as a module of its own.
cp -r --no-preserve=mode "$(folder $flux)" "$out/source"
cd "$out/source"
go mod edit -dropreplace "${flux%@*}/api"
go build -mod=mod -ldflags=-s -o "$out/flux" .
cp config/crd/bases/* "$(folder $sources)"/config/crd/bases/* "$out/flux-crds"
rm -rf "$out/source"
echo "$kro $flux $sources" >"$out/built"
