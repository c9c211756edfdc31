# JobSet and Volcano
apiVersion: v1
kind: List
items:
  - apiVersion: gsp.io/v1alpha1
    kind: GspKind
    metadata: {name: jobsets.jobset.x-k8s.io}
    spec:
      health:
        failed: status.conditions.exists(c, c.type == 'Failed' && c.status == 'True')
        completed: status.conditions.exists(c, c.type == 'Completed' && c.status == 'True')
        ready: status.replicatedJobsStatus.exists(job, job.ready > 0)
      stop:
        spec: {suspend: true}
      pods: >-
        spec.replicatedJobs.map(job, {
          'template': job.template.spec.template,
          'count': job.?replicas.orValue(1)
            * math.least(job.template.spec.?parallelism.orValue(1), job.template.spec.?completions.orValue(2147483647))})

  - apiVersion: gsp.io/v1alpha1
    kind: GspKind
    metadata: {name: jobs.batch.volcano.sh}
    spec:
      health:
        failed: status.state.phase in ['Failed', 'Terminated']
        completed: status.state.phase == 'Completed'
        ready: status.state.phase == 'Running'
        message: "status.state.?message.orValue('it is ' + status.state.phase)"
      stop:
        # It has no switch. The claims that it makes itself would go with it.
        when: "!spec.?volumes.orValue([]).exists(volume, has(volume.volumeClaim))"
        delete: true
      pods: "spec.tasks.map(task, {'template': task.template, 'count': task.?replicas.orValue(0)})"
      ignore:
        managers: [vc-controller-manager]
