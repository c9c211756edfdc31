name: it mounts its owner's home where the notebook does
site:
  metadata: {name: demo}
  spec:
    owner: {username: ada}
    parameters: {flavor: cpu-2}
given:
  - kind: GspFlavor
    metadata: {name: cpu-2}
    spec:
      resources: {cpu: "2", memory: 8Gi}
contains:
  - kind: Deployment
    metadata: {name: demo}
    spec:
      template:
        spec:
          containers:
            - name: code-server
              volumeMounts: [{mountPath: /home/jovyan, subPath: home/ada}, {mountPath: /project, subPath: shared}]
