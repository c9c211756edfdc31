#!/usr/bin/env bash
# simulate-gpus.sh CARD NODES GPUS: adds nodes that have GPUs of this card, and no kubelet.
set -euo pipefail
for number in $(seq "$2"); do
  name=${1,,}-$number amounts="{cpu: '64', memory: 1Ti, pods: '110', nvidia.com/gpu: '$3'}"
  kubectl get node "$name" >/dev/null 2>&1 || kubectl create -f - >/dev/null <<END
{apiVersion: v1, kind: Node, metadata: {name: $name, labels: {nvidia.com/gpu.product: $1, kubernetes.io/hostname: $name}},
 status: {capacity: $amounts, allocatable: $amounts, conditions: [{type: Ready, status: "True"}]}}
END
  kubectl patch node "$name" --patch 'spec: {taints: null}' >/dev/null
done
