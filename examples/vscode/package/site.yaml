parameters:
  flavor: {label: public_flavor}
  env: {label: env_list}
  session: {label: generated_secret}
  username: {label: gpfs_user}
  project_volume: {label: ceph_project}

resources:
  - apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: {{ site_name }}
      annotations: {gsp.io/shell: code-server}
    spec:
      replicas: 1
      # The old pod must let go of its GPU before the new one can have it.
      strategy: {type: Recreate}
      selector:
        matchLabels:
          app.kubernetes.io/instance: {{ site_name }}
      template:
        metadata:
          labels:
            app.kubernetes.io/name: vscode
            app.kubernetes.io/instance: {{ site_name }}
          annotations: {gsp.io/datasets: /datasets}
        spec:
          automountServiceAccountToken: false
          # The pod's first process then reaps what closed terminals leave behind.
          shareProcessNamespace: true
          # The notebook's user and group, so that each can write the other's files.
          securityContext:
            runAsNonRoot: true
            runAsUser: 1000
            runAsGroup: 100
            fsGroup: 100
            fsGroupChangePolicy: OnRootMismatch
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: code-server
              image: ghcr.io/coder/code-server:4.114.0
              flavor: {{ flavor }}
              command:
                - code-server
                - --bind-addr=0.0.0.0:8080
                - --auth=password
                - --disable-telemetry
                - --disable-update-check
                - --extensions-dir=/home/jovyan/.local/share/code-server/extensions
                # By default it is in the home, which may be on a network and in use by another Site.
                - --session-socket=/tmp/code-server.sock
                - /home/jovyan
              env:
                - {name: HOME, value: /home/jovyan}
                # code-server takes a cookie that equals this.
                - name: HASHED_PASSWORD
                  valueFrom:
                    secretKeyRef: {name: "{{ site_name }}-portal", key: session}
                - name: BUFFER
                  value: {{ env }}
              ports:
                - {name: http, containerPort: 8080}
              # The file browser shows only the home. A folder that the home has under such a name stays as it is.
              lifecycle:
                postStart:
                  exec:
                    command:
                      - sh
                      - -c
                      - cd /home/jovyan; for it in project datasets; do [ ! -d /$it ] || [ -e $it ] || ln -s /$it $it; done; true
              readinessProbe:
                httpGet: {path: /healthz, port: http}
              securityContext:
                allowPrivilegeEscalation: false
                capabilities: {drop: [ALL]}
              volumeMounts:
                - name: project
                  mountPath: /home/jovyan
                  subPath: home/{{ username | urlencode | replace('/', '%2F') }}
                - name: project
                  mountPath: /project
                  subPath: shared
          volumes:
            - name: project
              persistentVolumeClaim:
                claimName: {{ project_volume }}

  # The portal signs its visitors in with this. A neighbour's pod lacks it, and is refused.
  - apiVersion: v1
    kind: Secret
    metadata:
      name: {{ site_name }}-portal
    stringData:
      session: {{ session }}
      cookie: code-server-session={{ session }}

  - apiVersion: v1
    kind: Service
    metadata:
      name: {{ site_name }}
      annotations:
        gsp.io/expose: http
        gsp.io/expose-cookie: {{ site_name }}-portal/cookie
    spec:
      selector:
        app.kubernetes.io/instance: {{ site_name }}
      ports:
        - {name: http, port: 80, targetPort: http}
