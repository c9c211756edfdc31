parameters:
  model:
    constraints:
      - allowed_pattern: '\w[\w.-]*'
        description: Give a folder's name, with no slash.
  flavor: {label: public_flavor}
  api_key:
    label: generated_secret
    reveal: true
    constraints:
      - length: {min: 16}
  most_replicas:
    type: number
    default: 2
    constraints:
      - allowed_values: [1, 2, 3, 4, 6, 8]
  scale_on:
    label: limited_options
    default: cpu
    description:
      - allowed_values: [cpu, waiting-requests]
  project: {label: project_name}
  project_volume: {label: ceph_project}

resources:
  - apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: {{ site_name }}
    spec:
      replicas: 1
      # An old pod must let go of its GPU before a new one can have it.
      strategy:
        rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
      # Large weights load slowly.
      progressDeadlineSeconds: 1800
      selector:
        matchLabels:
          app.kubernetes.io/instance: {{ site_name }}
      template:
        metadata:
          labels:
            app.kubernetes.io/name: model-server
            app.kubernetes.io/instance: {{ site_name }}
          annotations: {prometheus.io/scrape: "true", prometheus.io/port: "8000"}
        spec:
          automountServiceAccountToken: false
          # vLLM would take the VLLM_PORT of a Service named vllm for its own.
          enableServiceLinks: false
          securityContext:
            runAsNonRoot: true
            runAsUser: 1000
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: vllm
              image: vllm/vllm-openai:v0.11.0
              flavor: {{ flavor }}
              args:
                - --model=/project/models/{{ model }}
                - --served-model-name={{ site_name }}
                - --tensor-parallel-size={{ [flavor.gpu, 1] | max }}
              env:
                - {name: HOME, value: /tmp}
                - {name: USER, value: vllm}
                - name: VLLM_API_KEY
                  valueFrom:
                    secretKeyRef: {name: "{{ site_name }}-login", key: api-key}
              ports:
                - {name: http, containerPort: 8000}
              readinessProbe:
                httpGet: {path: /health, port: http}
              securityContext:
                allowPrivilegeEscalation: false
                capabilities: {drop: [ALL]}
              volumeMounts:
                - {name: project, mountPath: /project, subPath: shared, readOnly: true}
          volumes:
            - name: project
              persistentVolumeClaim:
                claimName: {{ project_volume }}

  - apiVersion: v1
    kind: Secret
    metadata:
      name: {{ site_name }}-login
    stringData:
      api-key: {{ api_key }}

  # Through the portal, a program signs in with its user's own token instead.
  - apiVersion: v1
    kind: Secret
    metadata:
      name: {{ site_name }}-portal
    stringData:
      authorization: Bearer {{ api_key }}

  - apiVersion: v1
    kind: Service
    metadata:
      name: {{ site_name }}
      annotations:
        gsp.io/expose: http
        gsp.io/expose-authorization: {{ site_name }}-portal/authorization
    spec:
      selector:
        app.kubernetes.io/instance: {{ site_name }}
      ports:
        - {name: http, port: 80, targetPort: http}

  {% if scale_on == "cpu" %}
  - apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    metadata:
      name: {{ site_name }}
    spec:
      scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: "{{ site_name }}"}
      minReplicas: 1
      maxReplicas: {{ most_replicas }}
      metrics:
        - type: Resource
          resource:
            name: cpu
            target: {type: Utilization, averageUtilization: 70}
  {% else %}
  - apiVersion: keda.sh/v1alpha1
    kind: ScaledObject
    metadata:
      name: {{ site_name }}
    spec:
      scaleTargetRef: {name: "{{ site_name }}"}
      minReplicaCount: 1
      maxReplicaCount: {{ most_replicas }}
      triggers:
        - type: prometheus
          metadata:
            # Name your own here before you publish this.
            serverAddress: http://prometheus.monitoring:9090
            query: sum(vllm:num_requests_waiting{namespace="{{ project }}", model_name="{{ site_name }}"})
            threshold: "4"
  {% endif %}

outputs:
  url:
    value: http://{{ site_name }}.{{ project }}.svc/v1
  api_key_secret:
    value: {{ site_name }}-login
