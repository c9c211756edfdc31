# KubeRay
apiVersion: v1
kind: List
items:
  - apiVersion: gsp.io/v1alpha1
    kind: GspKind
    metadata: {name: rayclusters.ray.io}
    spec:
      health:
        ready: >-
          status.conditions.exists(c, c.type == 'HeadPodReady' && c.status == 'True')
          && status.?readyWorkerReplicas.orValue(0) >= status.?desiredWorkerReplicas.orValue(0)
        message: >-
          (status.conditions.filter(c, c.type == 'ReplicaFailure' && c.status == 'True').map(c, c.message)
          + [status.conditions.exists(c, c.type == 'HeadPodReady' && c.status == 'True')
          ? string(status.?readyWorkerReplicas.orValue(0)) + ' of ' + string(status.desiredWorkerReplicas) + ' workers are ready'
          : 'its head is not ready'])[0]
        # KubeRay does not write a status whose only news is that.
        ignoreObservedGeneration: true
      stop:
        spec: {suspend: true}
        resume: {suspend: false}
      # The autoscaler's sidecar and a job's submitter have the sizes that KubeRay gives them.
      pods: &pods >-
        (kind == 'RayCluster' ? [spec] : [?spec.?rayClusterSpec, ?spec.?rayClusterConfig]).map(cluster,
          [{'count': 1, 'template': !cluster.?enableInTreeAutoscaling.orValue(false) ? cluster.headGroupSpec.template : {'spec': {
            'initContainers': cluster.headGroupSpec.template.spec.?initContainers.orValue([]),
            'containers': cluster.headGroupSpec.template.spec.containers + [{'resources':
              cluster.?autoscalerOptions.?resources.orValue({'limits': {'cpu': '500m', 'memory': '512Mi'}})}]}}}]
          + cluster.?workerGroupSpecs.orValue([]).filter(group, !group.?suspend.orValue(false)).map(group, {
            'template': group.template,
            'atLeast': cluster.?enableInTreeAutoscaling.orValue(false) && !has(group.maxReplicas),
            'count': group.?numOfHosts.orValue(1) * math.least(
              math.greatest(group.?replicas.orValue(0), group.?minReplicas.orValue(0)), group.?maxReplicas.orValue(2147483647))})
        ).flatten()
        + (kind != 'RayJob' || spec.?submissionMode.orValue('K8sJobMode') != 'K8sJobMode' ? [] : [{'count': 1,
          'template': spec.?submitterPodTemplate.orValue({'spec': {'containers': [{'resources':
            {'requests': {'cpu': '500m', 'memory': '200Mi'}, 'limits': {'cpu': '1', 'memory': '1Gi'}}}]}})}])
      ignore:
        fields: >-
          spec.enableInTreeAutoscaling ? ['/spec/workerGroupSpecs/*/replicas', '/spec/workerGroupSpecs/*/scaleStrategy'] : []
        # The second is the name that Ray's autoscaler writes under.
        managers: [kuberay-operator, python-requests]

  - apiVersion: gsp.io/v1alpha1
    kind: GspKind
    metadata: {name: rayjobs.ray.io}
    spec:
      health:
        # A job that was stopped within Ray is Complete too, without having done its work.
        failed: >-
          status.jobDeploymentStatus in ['Failed', 'ValidationFailed']
          || status.jobDeploymentStatus == 'Complete' && status.jobStatus in ['FAILED', 'STOPPED']
        completed: status.jobDeploymentStatus == 'Complete'
        ready: status.jobDeploymentStatus == 'Running'
        message: >-
          has(status.reason) ? status.reason + ': ' + status.?message.orValue('')
          : status.?message.orValue('it is ' + status.jobDeploymentStatus)
        # Its time to live is only its cluster's.
        removesItself: has(spec.deletionStrategy)
        ignoreObservedGeneration: true
      stop:
        # KubeRay fails any other job for good when it is suspended.
        when: spec.shutdownAfterJobFinishes && size(spec.?clusterSelector.orValue({})) == 0
        spec: {suspend: true}
      pods: *pods
      ignore:
        managers: [kuberay-operator]

  - apiVersion: gsp.io/v1alpha1
    kind: GspKind
    metadata: {name: rayservices.ray.io}
    spec:
      health:
        failed: >-
          status.conditions.exists(c, c.type == 'Ready' && c.status == 'False' && c.reason in ['InitializingTimeout', 'ValidationFailed'])
        ready: >-
          status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')
          && !status.conditions.exists(c, c.type == 'UpgradeInProgress' && c.status == 'True')
        ignoreObservedGeneration: true
      stop:
        spec: {suspend: true}
      pods: *pods
      ignore:
        managers: [kuberay-operator]
