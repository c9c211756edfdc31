apiVersion: gsp.io/v1alpha1
kind: Site
metadata:
  name: grades
spec:
  templateRef:
    name: postgres
---
apiVersion: gsp.io/v1alpha1
kind: Site
metadata:
  name: grades-browser
spec:
  templateRef:
    name: sql-browser
  parameters:
    database: grades
