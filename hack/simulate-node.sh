#!/usr/bin/env bash
# Marks each new pod Running and Ready, in a cluster that has no node. Nothing really runs.
set -euo pipefail
status='{"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}}'
while :; do
  kubectl get pods --all-namespaces --watch --field-selector status.phase=Pending \
    --output 'jsonpath={.metadata.namespace} {.metadata.name} {.status.phase}{"\n"}' |
    while read -r namespace name phase; do
      [ "$phase" = Pending ] || continue
      kubectl patch pod "$name" --namespace "$namespace" --subresource status --patch "$status" || true
    done || sleep 1
done
