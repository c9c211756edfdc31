parameters:
  message:
    type: string
    default: Hello
  replicas:
    type: number
    default: 1
    constraints:
      - range: {min: 0, max: 5}
      - allowed_pattern: '\d+'
        description: a whole number

# Every template also sees site_name, site_id and project_name.
resources:
  - apiVersion: v1
    kind: ConfigMap
    metadata:
      name: {{ site_name }}
    data:
      index.html: <h1>{{ message | escape }}</h1>

  - apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: {{ site_name }}
    spec:
      replicas: {{ replicas }}
      selector:
        matchLabels:
          app: {{ site_name }}
      template:
        metadata:
          labels:
            app: {{ site_name }}
        spec:
          containers:
            - name: web
              image: nginxinc/nginx-unprivileged:1.27-alpine
              ports:
                - containerPort: 8080
              volumeMounts:
                - name: pages
                  mountPath: /usr/share/nginx/html
          volumes:
            - name: pages
              configMap:
                name: {{ site_name }}

  - apiVersion: v1
    kind: Service
    metadata:
      name: {{ site_name }}
    spec:
      selector:
        app: {{ site_name }}
      ports:
        - port: 80
          targetPort: 8080

outputs:
  url:
    value: http://{{ site_name }}.{{ project_name }}.svc
