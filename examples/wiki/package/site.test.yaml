name: the wiki waits for its database
site:
  metadata: {name: demo}
  spec:
    parameters: {flavor: gpu-1}
given:
  - kind: GspFlavor
    metadata: {name: gpu-1}
    spec:
      resources: {cpu: "4", memory: 84Gi, gpu: "1"}
contains:
  - kind: Deployment
    metadata:
      name: demo
      annotations: {gsp.io/depends-on: StatefulSet/demo-db}
outputs: {url: "http://demo.default.svc"}
---
name: too much storage is refused
site:
  metadata: {name: demo}
  spec:
    parameters: {flavor: gpu-1, storage_gib: 201}
refused: must be 1 to 200
