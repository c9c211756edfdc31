# How Kubernetes' own kinds run. `rule.rs` explains the fields.

- {group: apps, kinds: [Deployment], pods: Always, health: Deployment, stop: {spec: {replicas: 0}}, podCounts: [replicas]}
- {group: apps, kinds: [ReplicaSet], pods: Always, health: ReplicaSet, stop: {spec: {replicas: 0}}, podCounts: [replicas]}
- group: apps
  kinds: [StatefulSet]
  pods: Always
  health: StatefulSet
  # With whenScaled: Delete, no replicas would mean no data.
  stop: {spec: {replicas: 0, persistentVolumeClaimRetentionPolicy: {whenScaled: Retain}}}
  podCounts: [replicas]
- group: apps
  kinds: [DaemonSet]
  pods: Always
  health: DaemonSet
  stop: {spec: {template: {spec: {nodeSelector: {gsp.io/stopped: "true"}}}}}
  podCounts: [currentNumberScheduled, numberMisscheduled]
- group: batch
  kinds: [Job]
  pods: Always
  health: Job
  ends: true
  dependentsAwaitCompletion: true
  stop: {spec: {suspend: true}}
  podCounts: [active, terminating]
- {group: batch, kinds: [CronJob], pods: OnSchedule, stop: {spec: {suspend: true}}}
- {group: "", kinds: [Pod], pods: Always, health: Pod, ends: true, stop: {delete: true}}

- {group: "", kinds: [ResourceQuota, LimitRange], pods: Never}
- {group: "", kinds: [PersistentVolumeClaim], pods: Never, health: Claim}
- {group: "", kinds: [Service], pods: Never, health: Service}
- {group: networking.k8s.io, kinds: [Ingress], pods: Never, health: Ingress}
- {group: autoscaling, kinds: [HorizontalPodAutoscaler], pods: Never}
- {group: policy, kinds: [PodDisruptionBudget], pods: Never}

- {group: "", kinds: [ConfigMap, Secret, ServiceAccount, Namespace, Node, PersistentVolume], pods: Never, health: Exists}
- {group: networking.k8s.io, kinds: [NetworkPolicy, IngressClass], pods: Never, health: Exists}
- {group: resource.k8s.io, kinds: [ResourceClaim, ResourceClaimTemplate], pods: Never, health: Exists}
- {group: rbac.authorization.k8s.io, kinds: [Role, RoleBinding, ClusterRole, ClusterRoleBinding], pods: Never, health: Exists}
- {group: storage.k8s.io, kinds: [CSIDriver, StorageClass], pods: Never, health: Exists}

# Kinds with no rule that are named for what they do, in any group
- {group: "*", kinds: [Job], dependentsAwaitCompletion: true}
- {group: "*", kinds: [CronJob], pods: OnSchedule}
