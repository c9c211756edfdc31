parameters:
  flavor: {label: public_flavor}
  storage_gib:
    type: number
    default: 10
    constraints:
      - range: {min: 1, max: 200}
  database_password: {label: generated_secret}

{% from "parts.j2" import workload, service %}
resources:
  - apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: {{ site_name }}
      annotations:
        gsp.io/depends-on: StatefulSet/{{ site_name }}-db
    spec:
      {% filter indent(6) %}{% call workload("wiki", 1000) %}
        image: ghcr.io/requarks/wiki:2.5
        env:
          - {name: DB_TYPE, value: postgres}
          - {name: DB_HOST, value: "{{ site_name }}-db"}
          - {name: DB_PORT, value: "5432"}
          - {name: DB_NAME, value: postgres}
          - {name: DB_USER, value: postgres}
          - name: DB_PASS
            valueFrom:
              secretKeyRef: {name: "{{ site_name }}-db", key: password}
        readinessProbe:
          httpGet: {path: /healthz, port: 3000}
      {% endcall %}{% endfilter %}

  - apiVersion: apps/v1
    kind: StatefulSet
    metadata:
      name: {{ site_name }}-db
    spec:
      serviceName: {{ site_name }}-db
      {% filter indent(6) %}{% call workload("database", 999) %}
        image: postgres:17
        env:
          - {name: PGDATA, value: /data/postgres}
          - name: POSTGRES_PASSWORD
            valueFrom:
              secretKeyRef: {name: "{{ site_name }}-db", key: password}
        readinessProbe:
          exec: {command: [pg_isready, -U, postgres]}
        persistentvolumes:
          - {persistent_volume: "{{ site_name }}-data", mountPath: /data}
      {% endcall %}{% endfilter %}

  - apiVersion: v1
    kind: Secret
    metadata:
      name: {{ site_name }}-db
    stringData:
      password: {{ database_password }}

  - apiVersion: v1
    kind: PersistentVolumeClaim
    metadata:
      name: {{ site_name }}-data
    spec:
      accessModes: [ReadWriteOnce]
      resources:
        requests:
          storage: {{ storage_gib }}Gi

  - {{ service(site_name, "wiki", 80, 3000, exposed=true) | indent(4) }}

  - {{ service(site_name ~ "-db", "database", 5432, 5432) | indent(4) }}

outputs:
  url:
    value: http://{{ site_name }}.{{ project_name }}.svc
