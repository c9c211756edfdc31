name: each argument stays as it is
site:
  metadata: {name: demo}
  spec:
    parameters:
      flavor: small
      command: printf
      arguments: ["", "007", "true", " a, b ", "$(HOME)", "x: \"y\"\n\\"]
given:
  - kind: GspFlavor
    metadata: {name: small}
    spec:
      resources: {cpu: "1", memory: 1Gi}
contains:
  - kind: Job
    metadata: {name: demo}
    spec:
      template:
        spec:
          containers:
            - name: main
              command: [printf, "", "007", "true", " a, b ", "$$(HOME)", "x: \"y\"\n\\"]
---
name: one line goes to the shell
site:
  metadata: {name: demo}
  spec:
    parameters:
      flavor: small
      command: python a.py && python b.py
given:
  - kind: GspFlavor
    metadata: {name: small}
    spec:
      resources: {cpu: "1", memory: 1Gi}
contains:
  - kind: Job
    metadata: {name: demo}
    spec:
      template:
        spec:
          containers:
            - name: main
              command: [sh, -c, python a.py && python b.py]
