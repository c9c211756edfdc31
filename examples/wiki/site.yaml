apiVersion: gsp.io/v1alpha1
kind: Site
metadata:
  name: handbook
spec:
  templateRef:
    name: wiki
  parameters:
    flavor: 0 GPU + 02 cores + 008GB memory
