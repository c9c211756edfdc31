#!/usr/bin/env bash
# copy.sh GSP: times 1 GiB into and out of a real pod, with gsp cp through the portal and with kubectl cp. Run it under hack/e2e.sh.
set -euo pipefail
# shellcheck source=hack/lib.sh
. "$(dirname "$0")/../hack/lib.sh"
gsp=$(realpath "$1") DIR=$GSP_TEST_CLUSTER
cd "$DIR"
trap 'halt portal operator; rm -f large small back' EXIT

prepare() {
  "$ROOT/hack/image.sh" busybox.tar busybox:e2e /bin/busybox
  crane push busybox.tar "$REGISTRY/busybox:e2e"
  "$ROOT/hack/tools.sh" shell
  "$ROOT/hack/conda-image.sh" shell "$REGISTRY/busybox:e2e" "$REGISTRY/shell:e2e"
  "$gsp" crds | kubectl apply --server-side -f -
  kubectl wait --for condition=Established crd --all
  kubectl create clusterrolebinding copier --clusterrole cluster-admin --serviceaccount default:default
  spawn operator "$gsp" operator
  spawn portal "$gsp" portal --listen 127.0.0.1:8088 --host portal.example.com
  mkdir -p box
  echo '{version: 1, container_type: docker, resource_definitions: []}' >box/metadata.yaml
  cat >box/site.yaml <<END
resources:
  - {apiVersion: v1, kind: Pod, metadata: {name: box, annotations: {gsp.io/shell: main} },
    spec: {containers: [{name: main, image: "$REGISTRY/shell:e2e", command: [sleep, "3600"]}]} }
END
  "$gsp" pack box | kubectl apply -f -
  kubectl wait --for condition=Ready gsptemplate/box
  await portal answers 127.0.0.1:8088/readyz
  kubectl create token default | "$gsp" login http://127.0.0.1:8088 --token - -n default
  "$gsp" create box box
  head -c 1G /dev/urandom >large
  head -c 64M large >small
}
prepare >&2

# Prints its seconds and its peak memory in KiB.
measure() {
  kubectl exec box -- rm -f /tmp/new
  rm -f back
  sync
  "$ROOT/.local/test-tools/bin/python" -c 'import resource, subprocess, sys, time
start = time.monotonic()
subprocess.run(sys.argv[1:], check=True, stdout=sys.stderr)
print(time.monotonic() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)' "$@"
}
portal_kib() { awk '/VmHWM/ {print $2}' "/proc/$(cut -d ' ' -f 1 portal.pid)/status"; }

# In turns, so that a busy moment of the machine falls on both.
compare() { # DIRECTION FROM TO
  for _ in 1 2 3; do echo "$(measure kubectl cp "$2" "$3") $(measure "$gsp" cp "$2" "$3")"; done |
    awk '{print $1 / $3, $0}' | sort -n | sed -n 2p |
    awk -v way="$1" '{printf "| 1 GiB %s through the portal, beside kubectl cp | %.0f against %.0f MiB/s: **%.2f x**, in %.0f MiB | at least 0.8 x |\n", way, 1024 / $4, 1024 / $2, $1, $5 / 1024}'
}

read -r _ small_kib <<<"$(measure "$gsp" cp small box:/tmp/new)"
before=$(portal_kib)
compare up large box:/tmp/new
kubectl exec box -- mv /tmp/new /tmp/large
compare down box:/tmp/large back
cmp large back
echo "| Memory for 64 MiB | gsp $((small_kib / 1024)) MiB; the portal $((before / 1024)) MiB, and $(($(portal_kib) / 1024)) MiB after 6 GiB | no growth |"
