#!/usr/bin/env bash
# operator.sh start DIR GSP [OPTION...] | stop DIR | kill DIR: the operator, with only its own rights, against the cluster in DIR.
# OPERATOR=second-operator runs another beside it. With ADMISSION=warn or deny, the API server calls its webhook.
set -euo pipefail
# shellcheck source=hack/lib.sh
. "$(dirname "$0")/lib.sh"
DIR=$(realpath "${2:?usage: $0 start DIR GSP | stop DIR | kill DIR}")

name=${OPERATOR:-operator}

# The chart's configuration, with an address in place of its Service.
call_webhook() {
  use_cluster
  sed -n '/^kind: ValidatingWebhookConfiguration/,/^---/p' "$ROOT/deploy/operator.yaml" |
    sed "1i apiVersion: admissionregistration.k8s.io/v1
      s|service: .*|url: $1|" | kubectl apply -f - >/dev/null
  await "$name" warns
}

warns() {
  echo '{apiVersion: gsp.io/v1alpha1, kind: Site, metadata: {generateName: a}, spec: {templateRef: {name: no-such-template}}}' |
    kubectl create --dry-run=server -f - 2>&1 | grep -q Warning
}

case $1 in
  start)
    halt "$name"
    address=127.0.0.1:$(free_port)
    [ -z "${ADMISSION:-}" ] || { webhook=127.0.0.1:$(free_port) && set -- "$@" --admission-listen "$webhook"; }
    echo "$address" >"$DIR/$name.address"
    # What the cluster has given it the rights for.
    [ ! -f "$DIR/features" ] || { read -ra features <"$DIR/features" && export "${features[@]}"; }
    # As the chart sets it.
    MALLOC_ARENA_MAX=1 spawn "$name" "$3" operator --kubeconfig "${OPERATOR_KUBECONFIG:-$DIR/operator.kubeconfig}" --namespace gsp-system --listen "$address" "${@:4}"
    await "$name" answers "$address/readyz"
    [ -z "${ADMISSION:-}" ] || call_webhook "https://$webhook/$ADMISSION"
    ;;
  stop) halt "$name" ;;
  kill) SIGNAL=KILL halt "$name" ;;
  *) echo "usage: $0 start DIR GSP | stop DIR | kill DIR" >&2; exit 2 ;;
esac
