apiVersion: gsp.io/v1alpha1
kind: Site
metadata:
  name: orders
spec:
  templateRef:
    name: postgres
  parameters:
    database: orders
    login: orders-login
    storage_gib: 20
