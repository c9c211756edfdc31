apiVersion: batch/v1
kind: Job
metadata:
  name: {{ site_name }}
  annotations:
    # A Job cannot be changed, so other values start the training again.
    gsp.io/recreate: "true"
spec:
  completionMode: Indexed
  completions: {{ workers }}
  parallelism: {{ workers }}
  backoffLimit: 0
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: {{ site_name }}
    spec:
      restartPolicy: Never
      # With the Service below, worker 0 is SITE-0.SITE.
      subdomain: {{ site_name }}
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: worker
          image: {{ image }}
          flavor: {{ flavor }}
          workingDir: /project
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
