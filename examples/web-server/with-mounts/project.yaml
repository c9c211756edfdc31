# What the project already has, and the Site picks from.
apiVersion: v1
kind: Secret
metadata:
  name: docs-readers
stringData:
  htpasswd: "reader:{PLAIN}change-me"
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: datasets
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 10Gi}
