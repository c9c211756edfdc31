apiVersion: batch/v1
kind: Job
metadata:
  name: {{ site_name }}
  annotations:
    # A Job cannot be changed, so other values start the training again.
    gsp.io/recreate: "true"
    gsp.io/shell: worker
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
      # With the Service below, worker 0 is SITE-0.SITE.
      subdomain: {{ site_name }}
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
        - name: worker
          image: {{ image }}
          flavor: {{ flavor }}
          workingDir: /project
          {% if username %}
          env: [{name: HOME, value: /home/jovyan}]
          {% endif %}
          command:
            - torchrun
            - --nnodes={{ workers }}
            - --nproc-per-node={{ [flavor.gpu, 1] | max }}
            - --node-rank=$(JOB_COMPLETION_INDEX)
            - --master-addr={{ site_name }}-0.{{ site_name }}
            - --master-port=29500
            - {{ script }}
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
---
apiVersion: v1
kind: Service
metadata:
  name: {{ site_name }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/instance: {{ site_name }}
