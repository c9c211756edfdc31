name: it runs that many replicas
site:
  metadata: {name: demo}
  spec:
    parameters: {replicas: 2}
contains:
  - kind: Deployment
    metadata: {name: demo}
    spec: {replicas: 2}
---
name: too many are refused
site:
  metadata: {name: demo}
  spec:
    parameters: {replicas: 11}
refused: must be 1 to 10
