apiVersion: gsp.io/v1alpha1
kind: Site
metadata:
  name: docs
spec:
  templateRef:
    name: web-server
  parameters:
    replicas: 2
