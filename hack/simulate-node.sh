#!/usr/bin/env bash
# Marks each new pod Running and Ready, in a cluster that has no node. Nothing really runs.
set -euo pipefail

running() { # CONTAINER...
  local containers
  containers=$(printf '{"name": "%s", "ready": true, "state": {"running": {}}},' "$@")
  echo '{"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}],
    "containerStatuses": ['"${containers%,}"']}}'
}

while :; do
  kubectl get pods --all-namespaces --watch --field-selector status.phase=Pending \
    --output 'jsonpath={.metadata.namespace} {.metadata.name} {.status.phase} {.spec.containers[*].name}{"\n"}' |
    while read -ra pod; do
      [ "${pod[2]}" = Pending ] || continue
      kubectl patch pod "${pod[1]}" --namespace "${pod[0]}" --subresource status --patch "$(running "${pod[@]:3}")" || true
    done || sleep 1
done
