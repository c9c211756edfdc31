name: it connects to the chosen database with that Site's password
site:
  metadata: {name: demo}
  spec:
    parameters: {database: grades}
set:
  database.outputs.url: postgres://postgres@grades/app
  database.outputs.password_secret: grades-password
contains:
  - kind: Deployment
    metadata: {name: demo}
    spec:
      template:
        spec:
          containers:
            - name: pgweb
              env:
                - name: PGPASSWORD
                  valueFrom:
                    secretKeyRef: {name: grades-password}
---
name: a database must be chosen
site:
  metadata: {name: demo}
  spec:
    parameters: {}
refused: parameter `database` is required
