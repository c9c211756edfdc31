#!/usr/bin/env bash
# Stands in for a kubelet: marks each new pod Running and Ready, and lets a deleted one go. Nothing really runs.
set -euo pipefail

running() { # CONTAINER...
  local containers
  containers=$(printf '{"name": "%s", "ready": true, "state": {"running": {}}},' "$@")
  echo '{"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}],
    "containerStatuses": ['"${containers%,}"']}}'
}

while :; do
  kubectl get pods --all-namespaces --watch \
    --output 'jsonpath={.metadata.namespace} {.metadata.name} {.status.phase}/{.metadata.deletionGracePeriodSeconds} {.spec.containers[*].name}{"\n"}' |
    while read -ra pod; do
      case ${pod[2]} in
        Pending/) kubectl patch pod "${pod[1]}" --namespace "${pod[0]}" --subresource status --patch "$(running "${pod[@]:3}")" ;;
        */[1-9]*) kubectl delete pod "${pod[1]}" --namespace "${pod[0]}" --force --wait=false --ignore-not-found ;;
      esac || true
    done || sleep 1
done
