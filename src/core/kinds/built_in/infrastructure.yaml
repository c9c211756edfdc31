# CloudNativePG, KubeVirt, the Gateway API and cert-manager
apiVersion: v1
kind: List
items:
  - apiVersion: gsp.io/v1alpha1
    kind: GspKind
    metadata: {name: clusters.postgresql.cnpg.io}
    spec:
      health:
        failed: >-
          ['unrecoverable', 'Invalid cluster definition', 'image catalog', 'plugin', 'Unable to create', 'cannot execute']
          .exists(words, status.phase.contains(words))
        # Its phase and its Ready condition stay as they were while it hibernates.
        ready: >-
          status.conditions.exists(c, c.type == 'Ready' && c.status == 'True') && status.readyInstances > 0
          && !status.conditions.exists(c, c.type == 'cnpg.io/hibernation' && c.status == 'True')
        message: "status.phase + (has(status.phaseReason) ? ': ' + status.phaseReason : '')"
      stop:
        annotations: {cnpg.io/hibernation: "on"}
      pods: >-
        [{'count': spec.?instances.orValue(1), 'template': {'spec': {'containers': [{'resources': spec.?resources.orValue({})}]}}}]

  - apiVersion: gsp.io/v1alpha1
    kind: GspKind
    metadata: {name: virtualmachines.kubevirt.io}
    spec:
      health:
        failed: >-
          status.printableStatus in ['CrashLoopBackOff', 'DataVolumeError']
          || status.conditions.exists(c, c.type == 'Failure' && c.status == 'True')
        ready: status.ready || status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')
        message: >-
          (status.?conditions.orValue([]).filter(c, c.type == 'Failure').map(c, c.message) + ['it is ' + status.printableStatus])[0]
        # It is the generation that the running instance has.
        ignoreObservedGeneration: true
      # It may not have both fields.
      stop:
        when: "!has(spec.running)"
        spec: {runStrategy: Halted}
        otherwise:
          - spec: {running: false}
      # KubeVirt's own overhead, and an instance type's size, count once its pod exists.
      pods: >-
        [spec.template.spec.?domain.orValue({})].map(domain, {'count': 1, 'atLeast': has(spec.instancetype), 'template': {'spec': {'containers':
          [{'resources': domain.?resources.orValue({})}]
          + (domain.?resources.?requests.?memory.hasValue() ? [] : [?domain.?memory.?guest].map(guest, {'resources': {'requests': {'memory': guest}}}))
          + (domain.?devices.?gpus.orValue([]) + domain.?devices.?hostDevices.orValue([]))
            .filter(device, has(device.deviceName)).map(device, {'resources': {'limits': {device.deviceName: 1}}})}}})

  - apiVersion: gsp.io/v1alpha1
    kind: GspKind
    metadata: {name: httproutes.gateway.networking.k8s.io}
    spec:
      health:
        failed: >-
          status.parents.exists(parent, parent.conditions.exists(c, c.type in ['Accepted', 'ResolvedRefs'] && c.status == 'False'
            && c.reason != 'Pending' && c.?observedGeneration.orValue(metadata.generation) == metadata.generation))
        ready: >-
          size(status.parents) > 0 && status.parents.all(parent,
            parent.conditions.exists(c, c.type == 'Accepted' && c.status == 'True'
              && c.?observedGeneration.orValue(metadata.generation) == metadata.generation)
            && !parent.conditions.exists(c, c.type == 'ResolvedRefs' && c.status != 'True'))
        message: >-
          (status.parents.map(parent, parent.conditions.filter(c, c.type in ['Accepted', 'ResolvedRefs'] && c.status != 'True')
            .map(c, c.reason + ': ' + c.?message.orValue(''))).flatten() + ['no gateway has accepted it yet'])[0]

  - apiVersion: gsp.io/v1alpha1
    kind: GspKind
    metadata: {name: certificates.cert-manager.io}
    spec:
      health:
        # One that fails to renew still serves until it expires.
        failed: >-
          has(status.lastFailureTime) && status.conditions.exists(c, c.type == 'Issuing' && c.status == 'False')
          && !status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')
        ready: >-
          status.conditions.exists(c, c.type == 'Ready' && c.status == 'True'
            && c.?observedGeneration.orValue(metadata.generation) == metadata.generation)
        message: status.conditions.filter(c, c.type == 'Issuing').map(c, c.message)[0]
