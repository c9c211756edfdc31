apiVersion: gsp.io/v1alpha1
kind: Site
metadata:
  name: code
spec:
  templateRef:
    name: vscode
  owner:
    username: ada
  parameters:
    flavor: cpu-2
