#!/usr/bin/env bash
# bench-form.sh GSP: times a form that lists 5,000 Secrets, beside kubectl listing the same. Run it with `make bench`.
set -euo pipefail
gsp=$(realpath "${1:?usage: $0 GSP}")
: "${GSP_TEST_CLUSTER:?run it with make bench}"
cd "$(dirname "$0")/.."

payload=$(head -c 1024 /dev/zero | base64 -w0)
for index in $(seq 5000); do
  echo "{\"apiVersion\": \"v1\", \"kind\": \"Secret\", \"metadata\": {\"name\": \"s$index\"}, \"data\": {\"key\": \"$payload\"}}"
done | kubectl create --validate=false -f - >/dev/null
"$gsp" pack examples/web-server/package | kubectl apply -f - >/dev/null
[ "$("$gsp" form web-server -o flat | grep -c '"secret":')" = 5000 ]

median_milliseconds() {
  for _ in {1..7}; do
    start=$(date +%s%N)
    "$@" >/dev/null
    echo $((($(date +%s%N) - start) / 1000000))
  done | sort -n | sed -n 4p
}
form=$(median_milliseconds "$gsp" form web-server -o json)
list=$(median_milliseconds kubectl get secrets)
echo "With 5,000 Secrets of 1 KiB, the median of 7 runs:"
echo "  gsp form             $form ms"
echo "  kubectl get secrets  $list ms"
awk -v form="$form" -v list="$list" 'BEGIN { printf "  ratio                %.2f\n", form / list }'
