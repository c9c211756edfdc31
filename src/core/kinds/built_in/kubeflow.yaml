# Kubeflow
apiVersion: v1
kind: List
items:
  - apiVersion: gsp.io/v1alpha1
    kind: GspKind
    metadata: {name: pytorchjobs.kubeflow.org}
    spec: &training
      health:
        failed: status.conditions.exists(c, c.type == 'Failed' && c.status == 'True')
        completed: status.conditions.exists(c, c.type == 'Succeeded' && c.status == 'True')
        ready: status.conditions.exists(c, c.type == 'Running' && c.status == 'True')
      stop:
        spec: {runPolicy: {suspend: true}}
      pods: >-
        [?spec.?pytorchReplicaSpecs, ?spec.?tfReplicaSpecs, ?spec.?mpiReplicaSpecs].map(roles, roles.map(role, {
          'template': roles[role].template,
          'count': roles[role].?replicas.orValue(kind == 'MPIJob' && role == 'Worker' ? 0 : 1)})).flatten()

  - apiVersion: gsp.io/v1alpha1
    kind: GspKind
    metadata: {name: tfjobs.kubeflow.org}
    spec: *training

  - apiVersion: gsp.io/v1alpha1
    kind: GspKind
    metadata: {name: mpijobs.kubeflow.org}
    spec: *training

  - apiVersion: gsp.io/v1alpha1
    kind: GspKind
    metadata: {name: trainjobs.trainer.kubeflow.org}
    spec:
      health:
        failed: status.conditions.exists(c, c.type == 'Failed' && c.status == 'True')
        completed: status.conditions.exists(c, c.type == 'Complete' && c.status == 'True')
        ready: status.jobsStatus.exists(job, job.ready > 0)
      stop:
        spec: {suspend: true}
      # Its runtime decides what it leaves out, and GPUs above all.
      pods: >-
        [{'count': spec.?trainer.?numNodes.orValue(1),
          'atLeast': !spec.?trainer.?numNodes.hasValue()
            || !spec.?trainer.?resourcesPerNode.?limits.orValue({}).exists(resource, resource.contains('/')),
          'template': {'spec': {'containers': [{'resources': spec.?trainer.?resourcesPerNode.orValue({})}]}}}]

  - apiVersion: gsp.io/v1alpha1
    kind: GspKind
    metadata: {name: notebooks.kubeflow.org}
    spec:
      health:
        ready: status.readyReplicas > 0
        message: >-
          'kubeflow-resource-stopped' in metadata.annotations ? 'Kubeflow has stopped it; stop and start the Site to use it again' : ''
      stop:
        annotations: {kubeflow-resource-stopped: gsp-operator}
      pods: "[{'template': spec.template, 'count': 1}]"
