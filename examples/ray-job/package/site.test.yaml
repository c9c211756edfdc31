name: it runs the script on that many workers
site:
  metadata: {name: demo}
  spec:
    parameters: {script: tune.py, flavor: gpu-1, workers: 2}
given:
  - kind: GspFlavor
    metadata: {name: gpu-1}
    spec:
      resources: {cpu: "4", memory: 84Gi, gpu: "1"}
contains:
  - kind: RayJob
    metadata: {name: demo}
    spec:
      entrypoint: python /project/tune.py
      rayClusterSpec:
        workerGroupSpecs: [{replicas: 2}]
---
name: too many workers are refused
site:
  metadata: {name: demo}
  spec:
    parameters: {script: tune.py, flavor: gpu-1, workers: 33}
refused: must be 1 to 32
