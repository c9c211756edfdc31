apiVersion: gsp.io/v1alpha1
kind: Site
metadata:
  name: sweep
spec:
  templateRef:
    name: ray-job
  parameters:
    script: tune.py
    flavor: gpu-1
    workers: 2
