name: it scales up to what the member allows
site:
  metadata: {name: demo}
  spec:
    parameters: {model: qwen3-8b, flavor: gpu-1, most_replicas: 4}
given:
  - kind: GspFlavor
    metadata: {name: gpu-1}
    spec:
      resources: {cpu: "4", memory: 84Gi, gpu: "1"}
contains:
  - kind: HorizontalPodAutoscaler
    metadata: {name: demo}
    spec: {minReplicas: 1, maxReplicas: 4}
outputs: {api_key_secret: demo-login}
---
name: a model must be named
site:
  metadata: {name: demo}
  spec:
    parameters: {flavor: gpu-1}
refused: parameter `model` is required
