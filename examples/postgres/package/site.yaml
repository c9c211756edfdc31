{% macro labels() -%}
app.kubernetes.io/name: postgres
app.kubernetes.io/instance: {{ site_name }}
{%- endmacro %}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ site_name }}
spec:
  serviceName: {{ site_name }}
  replicas: 1
  selector:
    matchLabels:
      {{ labels() | indent(6) }}
  template:
    metadata:
      labels:
        {{ labels() | indent(8) }}
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        fsGroup: 999
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: postgres
          image: postgres:17
          args: [-c, "max_connections={{ max_connections }}"]
          env:
            - {name: PGDATA, value: /data/postgres}
            # A forwarded port comes from the pod's own loopback, which would otherwise need no password.
            - {name: POSTGRES_INITDB_ARGS, value: --auth-host=scram-sha-256}
            - name: POSTGRES_DB
              value: {{ database }}
            - name: POSTGRES_PASSWORD
              valueFrom:
                secretKeyRef:
                  name: {{ login or site_name ~ "-password" }}
                  key: password
          ports:
            - {name: postgres, containerPort: 5432}
          readinessProbe:
            exec:
              command: [pg_isready, -U, postgres]
          resources:
            requests: {cpu: 250m, memory: 512Mi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
      volumes:
        - name: data
          persistentVolumeClaim:
            claimName: {{ site_name }}-data
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ site_name }}-data
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: {{ storage_gib }}Gi
{% if not login %}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ site_name }}-password
stringData:
  password: {{ password }}
{% endif %}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ site_name }}
  annotations: {gsp.io/forward: postgres}
spec:
  clusterIP: None
  selector:
    {{ labels() | indent(4) }}
  ports:
    - {name: postgres, port: 5432}
---
outputs:
  url:
    value: postgres://postgres@{{ site_name }}.{{ project_name }}.svc/{{ database }}
  password_secret:
    value: {{ login or site_name ~ "-password" }}
