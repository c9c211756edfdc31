# What the operator knows of each kind. `rule.rs` explains the fields, and gives the defaults for any other kind.

# Workloads
- &deployment
  group: apps
  kinds: [Deployment]
  order: 4
  pods: Always
  health: Deployment
  stop: {spec: {replicas: 0}}
  podCounts: [replicas]
  restartsOnChange: true
  watchedFromStart: true
- <<: *deployment
  kinds: [StatefulSet]
  health: StatefulSet
  makesClaims: true
  # With whenScaled: Delete, no replicas would mean no data.
  stop: {spec: {replicas: 0, persistentVolumeClaimRetentionPolicy: {whenScaled: Retain}}}
  # Its pods have a label of this name and a hash.
  longestName: 52
- <<: *deployment
  kinds: [ReplicaSet]
  health: ReplicaSet
  watchedFromStart: false
- <<: *deployment
  kinds: [DaemonSet]
  health: DaemonSet
  stop: {spec: {template: {spec: {nodeSelector: {gsp.io/stopped: "true"}}}}}
  podCounts: [currentNumberScheduled, numberMisscheduled]
  watchedFromStart: false
- group: batch
  kinds: [Job]
  order: 4
  pods: Always
  health: Job
  ends: true
  dependentsAwaitCompletion: true
  stop: {spec: {suspend: true}}
  podCounts: [active, terminating]
  longestName: 63
  watchedFromStart: true
- group: batch
  kinds: [CronJob]
  order: 4
  pods: OnSchedule
  longestName: 52
  stop: {spec: {suspend: true}}
- group: ""
  kinds: [Pod]
  order: 4
  pods: Always
  health: Pod
  ends: true
  stop: delete

# What limits pods comes first, then what they refer to
- {group: "", kinds: [ResourceQuota, LimitRange], order: 0, pods: Never}
- {group: networking.k8s.io, kinds: [NetworkPolicy], order: 0, pods: Never, health: Exists}
- {group: "", kinds: [ConfigMap, Secret, ServiceAccount], order: 1, pods: Never, health: Exists, watchedFromStart: true}
- {group: "", kinds: [PersistentVolumeClaim], order: 1, pods: Never, health: Claim, kept: true, watchedFromStart: true}
- {group: rbac.authorization.k8s.io, kinds: [Role], order: 1, pods: Never, health: Exists}
- {group: rbac.authorization.k8s.io, kinds: [RoleBinding], order: 2, pods: Never, health: Exists}
- {group: "", kinds: [Service], order: 2, pods: Never, health: Service, longestName: 63, watchedFromStart: true}

# What refers to workloads comes last
- {group: networking.k8s.io, kinds: [Ingress], order: 5, pods: Never, health: Ingress}
- {group: autoscaling, kinds: [HorizontalPodAutoscaler], order: 5, pods: Never, autoscaler: true}
- {group: policy, kinds: [PodDisruptionBudget], order: 5, pods: Never}

# Custom kinds that are named for what they do, in any group
- {group: "*", kinds: [Job], dependentsAwaitCompletion: true}
- {group: "*", kinds: [CronJob], pods: OnSchedule}
- {group: "*", kinds: [StatefulSet], makesClaims: true}
- {group: "*", kinds: [HorizontalPodAutoscaler, ScaledObject], autoscaler: true}

# Kinds that no Site may make
- &cluster {group: "", kinds: [Namespace, Node, PersistentVolume], clusterScoped: true, pods: Never, health: Exists}
- {<<: *cluster, group: admissionregistration.k8s.io, kinds: [MutatingWebhookConfiguration, ValidatingWebhookConfiguration]}
- {<<: *cluster, group: apiextensions.k8s.io, kinds: [CustomResourceDefinition]}
- {<<: *cluster, group: apiregistration.k8s.io, kinds: [APIService]}
- {<<: *cluster, group: networking.k8s.io, kinds: [IngressClass]}
- {<<: *cluster, group: node.k8s.io, kinds: [RuntimeClass]}
- {<<: *cluster, group: rbac.authorization.k8s.io, kinds: [ClusterRole, ClusterRoleBinding]}
- {<<: *cluster, group: scheduling.k8s.io, kinds: [PriorityClass]}
- {<<: *cluster, group: storage.k8s.io, kinds: [CSIDriver, StorageClass]}
