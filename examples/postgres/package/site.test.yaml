name: without a Secret of the member's, a password is generated
site:
  metadata: {name: demo}
  spec:
    parameters: {storage_gib: 20}
contains:
  - kind: PersistentVolumeClaim
    metadata: {name: demo-data}
    spec:
      resources:
        requests: {storage: 20Gi}
outputs: {password_secret: demo-password}
---
name: with one, no other is made
site:
  metadata: {name: demo}
  spec:
    parameters: {login: mine}
absent: [Secret/demo-password]
outputs: {password_secret: mine}
