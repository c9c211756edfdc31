name: each worker is one pod of the Job
site:
  metadata: {name: demo}
  spec:
    parameters: {script: train.py, flavor: gpu-1, workers: 4}
given:
  - kind: GspFlavor
    metadata: {name: gpu-1}
    spec:
      resources: {cpu: "4", memory: 84Gi, gpu: "1"}
contains:
  - kind: Job
    metadata: {name: demo}
    spec:
      completions: 4
      parallelism: 4
      template:
        spec:
          containers:
            - name: worker
              resources:
                limits: {nvidia.com/gpu: "1"}
---
name: too many workers are refused
site:
  metadata: {name: demo}
  spec:
    parameters: {script: train.py, flavor: gpu-1, workers: 33}
refused: must be 1 to 32
---
name: it mounts its owner's home where the notebook does
site:
  metadata: {name: demo}
  spec:
    owner: {username: ada@example.edu}
    parameters: {script: train.py, flavor: gpu-1}
given:
  - kind: GspFlavor
    metadata: {name: gpu-1}
    spec:
      resources: {cpu: "4", memory: 84Gi, gpu: "1"}
contains:
  - kind: Job
    metadata: {name: demo}
    spec:
      template:
        spec:
          containers:
            - name: worker
              volumeMounts: [{mountPath: /project, subPath: shared}, {mountPath: /home/jovyan, subPath: home/ada%40example.edu}]
