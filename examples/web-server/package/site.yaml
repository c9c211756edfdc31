parameters:
  serves:
    type: string
    label: limited_options
    default: www
    description:
      - allowed_values: [www, shared]
  folder:
    type: string
    constraints:
      - allowed_pattern: '[\w-]+(/[\w-]+)*'
        description: a relative path
  image:
    type: string
    label: limited_options
    default: nginxinc/nginx-unprivileged:1.27-alpine
    description:
      - allowed_values:
          - nginxinc/nginx-unprivileged:1.27-alpine
          - nginxinc/nginx-unprivileged:1.26-alpine
  replicas:
    type: number
    default: 1
    constraints:
      - range: {min: 1, max: 10}
  registry_login:
    type: string
    label: pull_secret
  secrets:
    type: string
    label: secret_list
  password_file:
    type: string
    constraints:
      # It is printed into nginx's configuration, so it may hold nothing but a path.
      - allowed_pattern: '(/[\w.-]+)+'
        description: an absolute path
  volumes:
    type: string
    label: persistent_volume_list
  project_volume:
    type: string
    label: ceph_project
  service:
    type: string
    label: link_service

resources:
  - apiVersion: v1
    kind: ConfigMap
    metadata:
      name: {{ site_name }}-nginx
    data:
      default.conf: |
        server {
          listen 8080;
          absolute_redirect off;
          root /srv/www/{{ folder }};
          autoindex on;
          # Any member can put a link in the project's volume, which could lead to a mounted Secret.
          disable_symlinks on;
          {%- if password_file %}
          auth_basic "{{ site_name }}";
          auth_basic_user_file {{ password_file }};
          {%- endif %}
        }

  - apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: {{ site_name }}
    spec:
      replicas: {{ replicas }}
      selector:
        matchLabels:
          app.kubernetes.io/instance: {{ site_name }}
      template:
        metadata:
          labels:
            app.kubernetes.io/name: web-server
            app.kubernetes.io/instance: {{ site_name }}
        spec:
          automountServiceAccountToken: false
          securityContext:
            runAsNonRoot: true
            seccompProfile: {type: RuntimeDefault}
          imagePullSecrets:
            - name: {{ registry_login }}
          containers:
            - name: nginx
              image: {{ image }}
              ports:
                - {name: http, containerPort: 8080}
              readinessProbe:
                tcpSocket: {port: http}
              resources:
                requests: {cpu: 50m, memory: 32Mi}
                limits: {memory: 128Mi}
              securityContext:
                allowPrivilegeEscalation: false
                capabilities: {drop: [ALL]}
              secretvolumes: {{ secrets }}
              persistentvolumes: {{ volumes }}
              volumeMounts:
                - name: config
                  mountPath: /etc/nginx/conf.d
                - name: project
                  mountPath: /srv/www
                  # A listed path: one that a member typed could lead to others' homes.
                  subPath: {{ serves }}
          volumes:
            - name: config
              configMap:
                name: {{ site_name }}-nginx
            - name: project
              persistentVolumeClaim:
                claimName: {{ project_volume }}

  - apiVersion: v1
    kind: Service
    metadata:
      name: {{ service }}
      annotations: {gsp.io/expose: http}
    spec:
      selector:
        app.kubernetes.io/instance: {{ site_name }}
      ports:
        - {name: http, port: 80, targetPort: http}

outputs:
  url:
    value: http://{{ service }}.{{ project_name }}.svc
