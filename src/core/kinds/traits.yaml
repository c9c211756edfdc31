# `traits.rs` explains the fields, and gives the defaults for any other kind.

# Workloads
- {group: apps, kinds: [Deployment], order: 4, restartsOnChange: true, watchedFromStart: true}
# Its pods have a label of its name and a hash.
- {group: apps, kinds: [StatefulSet], order: 4, restartsOnChange: true, watchedFromStart: true, makesClaims: true, longestName: 52}
- {group: apps, kinds: [ReplicaSet, DaemonSet], order: 4, restartsOnChange: true}
- {group: batch, kinds: [Job], order: 4, longestName: 63, watchedFromStart: true}
- {group: batch, kinds: [CronJob], order: 4, longestName: 52}
- {group: "", kinds: [Pod], order: 4}

# What limits pods comes first, then what they refer to
- {group: "", kinds: [ResourceQuota, LimitRange], order: 0}
- {group: networking.k8s.io, kinds: [NetworkPolicy], order: 0}
- {group: "", kinds: [ConfigMap, Secret, ServiceAccount], order: 1, watchedFromStart: true}
- {group: "", kinds: [PersistentVolumeClaim], order: 1, kept: true, watchedFromStart: true}
- {group: rbac.authorization.k8s.io, kinds: [Role], order: 1}
- {group: resource.k8s.io, kinds: [ResourceClaim, ResourceClaimTemplate], order: 1}
- {group: rbac.authorization.k8s.io, kinds: [RoleBinding], order: 2}
- {group: "", kinds: [Service], order: 2, longestName: 63, watchedFromStart: true}

# What refers to workloads comes last
- {group: networking.k8s.io, kinds: [Ingress], order: 5}
- {group: policy, kinds: [PodDisruptionBudget], order: 5}
- {group: "*", kinds: [HorizontalPodAutoscaler, ScaledObject], order: 5, autoscaler: true}

# Custom kinds
- {group: "*", kinds: [StatefulSet], makesClaims: true}
- {group: ray.io, kinds: [RayJob, RayService], longestName: 47, takesPodLabels: true, calledBy: &kuberay {app.kubernetes.io/component: kuberay-operator}}
- {group: ray.io, kinds: [RayCluster], longestName: 53, takesPodLabels: true, calledBy: *kuberay}
- {group: kubeflow.org, kinds: [MPIJob, PyTorchJob, TFJob], takesPodLabels: true}
- {group: jobset.x-k8s.io, kinds: [JobSet], takesPodLabels: true}
- {group: leaderworkerset.x-k8s.io, kinds: [LeaderWorkerSet], takesPodLabels: true}
- {group: batch.volcano.sh, kinds: [Job], takesPodLabels: true}
- {group: keda.sh, kinds: [ScaledObject], order: 5, autoscaler: true, calledBy: {app: keda-operator}}
- {group: postgresql.cnpg.io, kinds: [Cluster], inheritedMetadata: inheritedMetadata, calledBy: {app.kubernetes.io/name: cloudnative-pg}}
- {group: kubevirt.io, kinds: [VirtualMachine], inheritedMetadata: template.metadata}
- {group: cert-manager.io, kinds: [Certificate], inheritedMetadata: secretTemplate}
- {group: serving.kserve.io, kinds: [InferenceService], inlinePods: [predictor, transformer, explainer]}

# Kinds that no Site may make
- {group: "", kinds: [Namespace, Node, PersistentVolume], clusterScoped: true}
- {group: admissionregistration.k8s.io, kinds: [MutatingWebhookConfiguration, ValidatingWebhookConfiguration], clusterScoped: true}
- {group: apiextensions.k8s.io, kinds: [CustomResourceDefinition], clusterScoped: true}
- {group: apiregistration.k8s.io, kinds: [APIService], clusterScoped: true}
- {group: networking.k8s.io, kinds: [IngressClass], clusterScoped: true}
- {group: node.k8s.io, kinds: [RuntimeClass], clusterScoped: true}
- {group: rbac.authorization.k8s.io, kinds: [ClusterRole, ClusterRoleBinding], clusterScoped: true}
- {group: scheduling.k8s.io, kinds: [PriorityClass], clusterScoped: true}
- {group: storage.k8s.io, kinds: [CSIDriver, StorageClass], clusterScoped: true}
