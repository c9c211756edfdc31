parameters:
  flavor: {label: public_flavor}
  image:
    # With a registry in the GspPlatform, use harbor_image to offer the project's own images.
    label: limited_options
    default: quay.io/jupyter/pytorch-notebook:cuda12-pytorch-2.5.1
    description:
      - allowed_values:
          - quay.io/jupyter/pytorch-notebook:cuda12-pytorch-2.5.1
          - quay.io/jupyter/scipy-notebook:python-3.12
  password:
    label: generated_secret
    reveal: true
    constraints:
      - length: {min: 12}
  env: {label: env_list}
  username: {label: gpfs_user}
  project_volume: {label: ceph_project}
  # Only a Site that has had a public port since version 1.0 keeps it.
  address: {label: public_ip, retired: true}
  port: {label: ipvs, type: number, retired: true}

resources:
  - apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: {{ site_name }}
      annotations: {gsp.io/shell: jupyter}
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
            app.kubernetes.io/name: notebook
            app.kubernetes.io/instance: {{ site_name }}
          annotations: {gsp.io/datasets: /datasets}
        spec:
          automountServiceAccountToken: false
          securityContext:
            runAsNonRoot: true
            runAsUser: 1000
            fsGroup: 100
            # Or each start would change the group and mode of every member's files.
            fsGroupChangePolicy: OnRootMismatch
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: jupyter
              image: {{ image }}
              flavor: {{ flavor }}
              env:
                - name: JUPYTER_TOKEN
                  valueFrom:
                    secretKeyRef: {name: "{{ site_name }}-login", key: password}
                - name: BUFFER
                  value: {{ env }}
              ports:
                - {name: http, containerPort: 8888}
              # The file browser shows only the home. A folder that the home has under such a name stays as it is.
              lifecycle:
                postStart:
                  exec:
                    command:
                      - sh
                      - -c
                      - cd /home/jovyan; for it in project datasets; do [ ! -d /$it ] || [ -e $it ] || ln -s /$it $it; done; true
              readinessProbe:
                httpGet: {path: /api, port: http}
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

  - apiVersion: v1
    kind: Secret
    metadata:
      name: {{ site_name }}-login
    stringData:
      password: {{ password }}

  # The portal signs its visitors in with this. A neighbour's pod lacks it, and is refused.
  - apiVersion: v1
    kind: Secret
    metadata:
      name: {{ site_name }}-portal
    stringData:
      authorization: token {{ password }}

  - apiVersion: v1
    kind: Service
    metadata:
      name: {{ site_name }}
      annotations:
        gsp.io/expose: http
        gsp.io/expose-authorization: {{ site_name }}-portal/authorization
    spec:
      {% if port %}
      externalIPs: ["{{ address }}"]
      {% endif %}
      selector:
        app.kubernetes.io/instance: {{ site_name }}
      ports:
        - name: http
          port: {{ port or 80 }}
          targetPort: http

outputs:
  {% if port %}
  url:
    value: http://{{ address }}:{{ port }}
  {% endif %}
  password_secret:
    value: {{ site_name }}-login
