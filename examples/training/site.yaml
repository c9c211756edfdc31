apiVersion: gsp.io/v1alpha1
kind: Site
metadata:
  name: finetune
spec:
  templateRef:
    name: training
  parameters:
    script: train.py
    flavor: gpu-1
    workers: 4
