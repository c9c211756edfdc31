apiVersion: gsp.io/v1alpha1
kind: Site
metadata:
  name: lab
spec:
  templateRef:
    name: notebook
  owner:
    username: ada
  parameters:
    flavor: gpu-1
