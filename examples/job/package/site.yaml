parameters:
  command: {type: string}
  arguments: {type: json, default: []}
  image:
    default: quay.io/jupyter/pytorch-notebook:cuda12-pytorch-2.5.1
    constraints:
      - allowed_pattern: '[a-zA-Z0-9][\w.:/@-]*'
        description: Give an image's name, as in python:3.13.
  flavor: {label: public_flavor}
  workers:
    type: number
    default: 1
    constraints:
      - range: {min: 1, max: 32}
      - modulo: {step: 1, offset: 0}
  index: {type: number, default: 0}
  env: {label: env_list}
  # So that a Site with no owner runs too, with no home.
  username: {label: gpfs_user, default: ""}
  project_volume: {label: ceph_project}

resources:
  - apiVersion: batch/v1
    kind: Job
    metadata:
      name: {{ site_name }}
      annotations:
        # A Job cannot be changed, so other values start it again.
        gsp.io/recreate: "true"
        gsp.io/shell: main
    spec:
      completionMode: Indexed
      completions: {{ workers }}
      parallelism: {{ workers }}
      backoffLimit: 0
      template:
        metadata:
          labels:
            app.kubernetes.io/instance: {{ site_name }}
          annotations: {gsp.io/datasets: /datasets}
        spec:
          restartPolicy: Never
          # As process 1, a command with no handler of its own would ignore the signal to stop.
          shareProcessNamespace: true
          {% if workers > 1 %}
          # With the Service below, worker 0 is SITE-0.SITE.
          subdomain: {{ site_name }}
          {% endif %}
          automountServiceAccountToken: false
          # The notebook's user and group, so that each can write the other's files.
          securityContext:
            runAsNonRoot: true
            runAsUser: 1000
            runAsGroup: 100
            fsGroup: 100
            fsGroupChangePolicy: OnRootMismatch
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: main
              image: "{{ image }}"
              flavor: {{ flavor }}
              workingDir: {{ "/home/jovyan" if username else "/project" }}
              # Kubernetes would replace $(NAME) in these, and makes $ of $$.
              command:
                {% if not arguments and command | regex_search('[^\\w./-]') %}
                - sh
                - -c
                {% endif %}
                {% for word in [command] + arguments | list %}
                - "{{ word | string | replace('$', '$$') }}"
                {% endfor %}
              env:
                - {name: HOME, value: {{ "/home/jovyan" if username else "/tmp" }} }
                # Or Python's output would reach the log only when it ends.
                - {name: PYTHONUNBUFFERED, value: "1"}
                - {name: GSP_ARRAY_INDEX, value: "{{ index }}"}
                {% if workers > 1 %}
                # torchrun reads these, and any other program can.
                - {name: PET_NNODES, value: "{{ workers }}"}
                - {name: PET_NPROC_PER_NODE, value: "{{ [flavor.gpu, 1] | max }}"}
                - {name: PET_MASTER_ADDR, value: "{{ site_name }}-0.{{ site_name }}"}
                - {name: PET_MASTER_PORT, value: "29500"}
                - name: PET_NODE_RANK
                  valueFrom:
                    fieldRef: {fieldPath: "metadata.annotations['batch.kubernetes.io/job-completion-index']"}
                {% endif %}
                - name: BUFFER
                  value: {{ env }}
              securityContext:
                allowPrivilegeEscalation: false
                capabilities: {drop: [ALL]}
              volumeMounts:
                - {name: project, mountPath: /project, subPath: shared}
                {% if username %}
                - name: project
                  mountPath: /home/jovyan
                  subPath: home/{{ username | urlencode | replace('/', '%2F') }}
                {% endif %}
          volumes:
            - name: project
              persistentVolumeClaim:
                claimName: {{ project_volume }}

  {% if workers > 1 %}
  - apiVersion: v1
    kind: Service
    metadata:
      name: {{ site_name }}
    spec:
      clusterIP: None
      publishNotReadyAddresses: true
      selector:
        app.kubernetes.io/instance: {{ site_name }}
  {% endif %}
