apiVersion: gsp.io/v1alpha1
kind: Site
metadata:
  name: evaluate
spec:
  templateRef:
    name: job
  parameters:
    command: python evaluate.py --split test
    flavor: gpu-1
