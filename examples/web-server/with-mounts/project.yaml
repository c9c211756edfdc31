# What the project already has, and the Site picks from. The label offers each to every member.
apiVersion: v1
kind: Secret
metadata:
  name: docs-readers
  labels: {gsp.io/selectable: "true"}
stringData:
  htpasswd: "reader:{PLAIN}change-me"
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: datasets
  labels: {gsp.io/selectable: "true"}
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 10Gi}
