apiVersion: gsp.io/v1alpha1
kind: Site
metadata:
  name: chat
spec:
  templateRef:
    name: model-server
  parameters:
    model: qwen3-8b
    flavor: gpu-1
    most_replicas: 4
