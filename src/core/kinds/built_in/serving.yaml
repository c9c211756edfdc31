# LeaderWorkerSet, KServe and KEDA
apiVersion: v1
kind: List
items:
  - apiVersion: gsp.io/v1alpha1
    kind: GspKind
    metadata: {name: leaderworkersets.leaderworkerset.x-k8s.io}
    spec:
      health:
        ready: >-
          status.?readyReplicas.orValue(0) >= spec.?replicas.orValue(1)
          && !status.?conditions.orValue([]).exists(c, c.type == 'UpdateInProgress' && c.status == 'True')
      stop:
        # With no replicas, this policy would delete its data.
        when: spec.leaderWorkerTemplate.?persistentVolumeClaimRetentionPolicy.?whenScaled.orValue('Retain') == 'Retain'
        spec: {replicas: 0}
      pods: >-
        [spec.leaderWorkerTemplate].map(group, [
          {'template': group.?leaderTemplate.orValue(group.workerTemplate), 'count': spec.?replicas.orValue(1)},
          {'template': group.workerTemplate, 'count': spec.?replicas.orValue(1) * (group.?size.orValue(1) - 1)}])[0]

  - apiVersion: gsp.io/v1alpha1
    kind: GspKind
    metadata: {name: inferenceservices.serving.kserve.io}
    spec:
      health:
        failed: status.modelStatus.transitionStatus in ['BlockedByFailedLoad', 'InvalidSpec']
        ready: status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')
        message: "status.modelStatus.lastFailureInfo.reason + ': ' + status.modelStatus.lastFailureInfo.?message.orValue('')"
        # It is copied from its Deployment.
        ignoreObservedGeneration: true
      stop:
        annotations: {serving.kserve.io/stop: "true"}
      # A model's container is under `model`, or under its format's name.
      pods: >-
        [?spec.?predictor, ?spec.?transformer, ?spec.?explainer].map(part, [{
          'count': math.greatest(part.?minReplicas.orValue(1), 1),
          'atLeast': part.?maxReplicas.orValue(0) == 0,
          'template': {'spec': {'containers': part.?containers.orValue([])
            + part.filter(key, type(part[key]) == map && has(part[key].resources)).map(key, part[key])}}}]
          + [?part.?workerSpec].map(workers, {
            'count': workers.?pipelineParallelSize.orValue(2) - 1, 'template': {'spec': workers}})).flatten()

  - apiVersion: gsp.io/v1alpha1
    kind: GspKind
    metadata: {name: scaledobjects.keda.sh}
    spec:
      health:
        ready: status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')
      stop:
        # Not paused-replicas: KEDA would scale a StatefulSet down before its claims are safe.
        annotations: {autoscaling.keda.sh/paused: "true"}
