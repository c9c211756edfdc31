# Run these with: gsp test
name: the form's values reach the objects
site:
  metadata: {name: demo}
  spec:
    parameters: {message: Good morning, replicas: 2}
contains:
  - kind: ConfigMap
    metadata: {name: demo}
    data: {index.html: <h1>Good morning</h1>}
  - kind: Deployment
    metadata: {name: demo}
    spec: {replicas: 2}
---
name: too many replicas are refused
site:
  spec:
    parameters: {replicas: 6}
refused: must be 0 to 5
