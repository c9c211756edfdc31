parameters:
  database:
    label: site_list
    description:
      - allowed_values: [postgres]
  password: {label: generated_secret}

resources:
  - apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: {{ site_name }}
    spec:
      selector:
        matchLabels:
          app.kubernetes.io/instance: {{ site_name }}
      template:
        metadata:
          labels:
            app.kubernetes.io/name: sql-browser
            app.kubernetes.io/instance: {{ site_name }}
        spec:
          automountServiceAccountToken: false
          securityContext:
            runAsNonRoot: true
            runAsUser: 1000
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: pgweb
              image: sosedoff/pgweb:0.16.2
              args:
                - --url={{ database.outputs.url }}?sslmode=disable
                - --auth-user=portal
                - --auth-pass=$(LOGIN)
                - --lock-session
                - --skip-open
              env:
                # An output is never a hidden value, so the database says where its password is.
                - name: PGPASSWORD
                  valueFrom:
                    secretKeyRef:
                      name: {{ database.outputs.password_secret | required("restart the database, to take its newest version") }}
                      key: password
                - name: LOGIN
                  valueFrom:
                    secretKeyRef: {name: "{{ site_name }}-login", key: password}
              ports:
                - {name: http, containerPort: 8081}
              readinessProbe:
                tcpSocket: {port: http}
              resources:
                requests: {cpu: 50m, memory: 64Mi}
                limits: {memory: 256Mi}
              securityContext:
                allowPrivilegeEscalation: false
                capabilities: {drop: [ALL]}

  # The portal signs its visitors in with this. A neighbour's pod lacks it, and is refused.
  - apiVersion: v1
    kind: Secret
    metadata:
      name: {{ site_name }}-login
    stringData:
      password: {{ password }}
      authorization: Basic {{ ("portal:" ~ password) | b64encode }}

  - apiVersion: v1
    kind: Service
    metadata:
      name: {{ site_name }}
      annotations:
        gsp.io/expose: http
        gsp.io/expose-authorization: {{ site_name }}-login/authorization
    spec:
      selector:
        app.kubernetes.io/instance: {{ site_name }}
      ports:
        - {name: http, port: 80, targetPort: http}
