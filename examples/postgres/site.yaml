apiVersion: gsp.io/v1alpha1
kind: Site
metadata:
  name: orders
spec:
  templateRef:
    name: postgres
  parameters:
    database: orders
    storage_gib: 20
