apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: {{ site_name }}
  annotations:
    # Ray ignores a change to a job, so other values start it again.
    gsp.io/recreate: "true"
spec:
  entrypoint: python /project/{{ script }}
  # This frees the GPUs at the end, and without it the job cannot be stopped.
  shutdownAfterJobFinishes: true
  rayClusterSpec:
    # Without a token, whoever reaches the head runs any code there.
    authOptions: {mode: token}
    rayVersion: 2.52.0
    headGroupSpec:
      # It schedules the work, and does none.
      rayStartParams: {num-cpus: "0"}
      template:
        spec:
          automountServiceAccountToken: false
          securityContext: &pod
            runAsNonRoot: true
            runAsUser: 1000
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: head
              image: {{ image }}
              resources:
                limits: {cpu: "1", memory: 4Gi}
              securityContext: &container
                allowPrivilegeEscalation: false
                capabilities: {drop: [ALL]}
              volumeMounts: &mounts
                - {name: project, mountPath: /project, subPath: shared}
          volumes: &volumes
            - name: project
              persistentVolumeClaim:
                claimName: {{ project_volume }}
    workerGroupSpecs:
      - groupName: workers
        replicas: {{ workers }}
        minReplicas: {{ workers }}
        maxReplicas: {{ workers }}
        # Kueue's webhook makes the job invalid without this.
        rayStartParams: {}
        template:
          spec:
            automountServiceAccountToken: false
            securityContext: *pod
            containers:
              - name: worker
                image: {{ image }}
                flavor: {{ flavor }}
                securityContext: *container
                volumeMounts: *mounts
            volumes: *volumes
  submitterPodTemplate:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext: *pod
      containers:
        - name: submitter
          image: {{ image }}
          resources:
            limits: {cpu: 500m, memory: 512Mi}
          securityContext: *container
