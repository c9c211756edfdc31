name: it gets the flavor's GPU and the member's variables
site:
  metadata: {name: demo}
  spec:
    owner: {username: ada}
    parameters: {flavor: gpu-1, env: {EPOCHS: "3"}}
given:
  - kind: GspFlavor
    metadata: {name: gpu-1}
    spec:
      resources: {cpu: "4", memory: 84Gi, gpu: "1"}
contains:
  - kind: Deployment
    metadata: {name: demo}
    spec:
      template:
        spec:
          containers:
            - name: jupyter
              env: [{name: EPOCHS, value: "3"}]
              resources:
                limits: {nvidia.com/gpu: "1"}
---
name: a short password is refused
site:
  metadata: {name: demo}
  spec:
    parameters: {flavor: gpu-1, password: short}
refused: parameter `password`
